"""Sorted units and their trials, from an NWB file or store, or from a Kilosort or Phy folder."""

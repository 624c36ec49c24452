"""Spike trains and trials from NWB files."""

from pathlib import Path

from brian_caputron.io.nwb.samples import read_new_recording, read_recording

__all__ = ["is_nwb", "read_new_recording", "read_recording"]


def is_nwb(path: Path) -> bool:
    return path.suffix.lower() == ".nwb"

"""Finds the first stage of a trial that a record gets wrong, and measures what it computes instead."""

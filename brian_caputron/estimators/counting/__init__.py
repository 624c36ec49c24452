"""What ``CaputronCounter`` does around a back end: check the counts, pick the timing, start and train."""

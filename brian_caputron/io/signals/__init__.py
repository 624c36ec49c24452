"""A recording and a signal in time, read for ``decode_signal``. Times are in seconds."""

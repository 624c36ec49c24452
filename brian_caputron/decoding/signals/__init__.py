"""The parts of ``decode_signal``."""

"""The Brian2 engine, and the way back from a script's blocks to a ``Network``."""

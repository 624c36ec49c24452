"""A fitted model for others to run: as a Brian2 script, or as a NIR graph."""

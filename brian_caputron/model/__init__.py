"""The description of a network, the meaning of a step, and what a run leaves behind."""

"""The loops that are tuned for the paper's network and its rule."""

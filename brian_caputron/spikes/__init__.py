"""A network's input: spike patterns, their sources, and the encoders that turn rows into spikes."""

"""The forms in which users hold spikes. Each module checks one and lays it out for ``SpikePatterns``."""

import numpy as np

from brian_caputron import SpikePatterns


def planted(trials=60, seed=0):
    """Units 2 and 5 burst 200 ms after the event in one class and 300 ms in the other. Unit 7 is mute."""
    rng, y = np.random.default_rng(seed), np.arange(trials) % 2
    rates = np.full((trials, 8, 50), 0.1)
    rates[:, 7] = 0
    for unit in (2, 5):
        rates[y == 0, unit, 30:34] = rates[y == 1, unit, 40:44] = 1.5
    names = [f"u{unit}" for unit in range(8)]
    patterns = SpikePatterns.from_counts(rng.poisson(rates), dt=10, names=names, start=-100)
    return patterns, np.array(["left", "right"])[y]

"""Simulated place cells and head-direction cells, with the signal that they follow."""

import numpy as np

from brian_caputron import CaputronRegressor, Recurrent

SPACING = 0.05  # s


def place_cells(seconds=100, units=12, seed=0, wraps=False, clock=0.0):
    """Trains and times in s, and a position from 0 to 100, or an angle from 0 to 2π."""
    rng, times = np.random.default_rng(seed), SPACING * np.arange(1, round(seconds / SPACING) + 1)
    phase = np.cumsum(0.04 + 0.05 * np.sin(times / 3.1) + 0.02 * rng.normal(size=len(times)))
    if wraps:
        signal = phase % (2 * np.pi)
        tuning = np.exp(4 * (np.cos(signal[:, None] - 2 * np.pi * np.arange(units) / units) - 1))
    else:
        signal = 50 + 50 * np.sin(phase)
        tuning = np.exp(-((signal[:, None] - np.linspace(0, 100, units)) ** 2) / 200)
    counts = rng.poisson(SPACING * (1 + 40 * tuning))
    trains = [np.sort(np.repeat(times, own) - SPACING * rng.random(own.sum())) for own in counts.T]
    return [clock + own for own in trains], clock + times, signal


def small(**settings):
    return CaputronRegressor(**{"hidden": [Recurrent(16)], "epochs": 12, "random_state": 0} | settings)

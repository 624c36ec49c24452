"""The recipe for a stream. Its step follows from how fast the signal changes."""

import math
from typing import Any

import numpy as np

from brian_caputron.core.grid import TimeGrid
from brian_caputron.estimators.layered.recipe import LOOP_STEPS_PER_TAU, Recipe
from brian_caputron.model.depression import Depression
from brian_caputron.model.hidden import Hidden
from brian_caputron.model.kernel import Kernel
from brian_caputron.model.network import Array

STRETCH, BATCH, RATE, LOST = 192, 8, 0.07, 0.3  # steps; stretches; as in ``Recipe``
SETTLING = 0.25  # the share of a stretch that teaches nothing, as the network starts it from rest
UPDATES, MOST_EPOCHS = 1200, 100
USE, RECOVERY = 1.0, 16  # steps
CHANGED = 0.25  # half the mean square of the signal's change, over its variance
QUICKEST = 1.0  # ms: a neuron's own time scale. The step is its geometric mean with the signal's.


def time_to_change(times: Array, points: Array) -> float:
    """The lag after which the signal has ``CHANGED``, beyond its noise. ``times`` are sorted and distinct."""
    lag, noise, variance = float(np.median(np.diff(times))), None, points.var(axis=0).sum()
    while lag < np.ptp(times) / 8 and variance:
        later = np.searchsorted(times, times + 0.9 * lag).clip(max=len(times) - 1)
        if (paired := abs(times[later] - times - lag) < lag / 2).any():
            change = ((points[later] - points)[paired] ** 2).sum(axis=1).mean() / (2 * variance)
            noise = min(change, 1 - CHANGED) if noise is None else noise
            if change >= noise + CHANGED * (1 - noise):
                break
        lag *= math.sqrt(2) if lag > 2 * np.median(np.diff(times)) else 2
    return lag


def step_for(times: Array, points: Array, source_dt: float | None) -> float:
    """In ms. It goes evenly into the samples' spacing, or that into it, and so does a simulation's dt."""
    times, first = np.unique(times, return_index=True)
    if len(times) < 2:
        return source_dt or QUICKEST
    spacing = float(f"{np.median(np.diff(times)):.6g}")
    wanted = max(math.sqrt(QUICKEST * time_to_change(times, points[first])), spacing / (SETTLING * STRETCH))
    step = spacing * 2.0 ** round(math.log2(wanted / spacing))
    return step if source_dt is None else source_dt * max(round(step / source_dt), 1)


def stream_recipe(hidden: Hidden, times: Array, dt: float, lookahead: float, given: dict[str, Any]) -> Recipe:
    """``given`` holds the user's settings, or None."""
    grid = given["grid"] or TimeGrid(max(STRETCH, round(2 * lookahead / dt / SETTLING)), dt)
    tau_m, use = LOOP_STEPS_PER_TAU * grid.dt, USE if given["depression"] is None else given["depression"]
    kernel, batch = given["kernel"] or Kernel.normalized(tau_m, tau_m / 4), given.get("batch_size", BATCH)
    taught = (1 - SETTLING) * grid.steps
    stretches = 1 + np.minimum(np.diff(np.sort(times)) / grid.dt, taught).sum() / taught
    epochs = int(np.clip(round(UPDATES * BATCH / stretches), 1, MOST_EPOCHS))
    return Recipe(
        hidden,
        kernel,
        grid,
        spacing=max(round(kernel.tau_m / grid.dt / 2), 1),
        epochs=given.get("epochs", epochs),
        batch_size=batch,
        learning_rate=given.get("learning_rate", RATE),
        lost=LOST,
        depression=Depression(use, RECOVERY * grid.dt) if use else None,
        lookahead=lookahead,
    )

"""The recipe for a stream. Its step follows from how fast the signal changes."""

import math
from typing import Any

import numpy as np

from brian_caputron.core.grid import TimeGrid
from brian_caputron.errors import InputError
from brian_caputron.estimators.layered.recipe import LOOP_STEPS_PER_TAU, Recipe
from brian_caputron.model.depression import Depression
from brian_caputron.model.hidden import Hidden, Recurrent
from brian_caputron.model.kernel import Kernel
from brian_caputron.model.network import Array

STRETCH, BATCH, RATE, LOST = 192, 8, 0.1, 0.3  # steps; stretches; the last two as in ``Recipe``
SETTLING = 0.25  # the share of a stretch that teaches nothing, as the network starts it from rest
NEURONS, UPDATES, MOST_EPOCHS = 128, 1200, 100
USE, RECOVERY = 1.0, 16  # steps
CHANGED, UNRELATED = 0.25, 0.9  # half the mean square of the signal's change, over its variance
# The time in which the signal changes takes the most steps, unless they would be shorter than the usual one.
MOST_STEPS, FEWEST_STEPS, USUAL_STEP = 120, 10, 10.0


def time_to_change(times: Array, points: Array, spacing: float) -> float:
    """The lag after which the signal has ``CHANGED``, beyond its noise. ``times`` are sorted and distinct."""
    lag, noise, variance = spacing, None, points.var(axis=0).sum()
    while lag < np.ptp(times) / 8 and variance:
        later = np.searchsorted(times, times + lag - spacing / 2).clip(max=len(times) - 1)
        if (paired := abs(times[later] - times - lag) < lag / 2).any():
            change = ((points[later] - points)[paired] ** 2).sum(axis=1).mean() / (2 * variance)
            noise = change if noise is None else noise
            if change >= min(noise + CHANGED * (1 - noise), UNRELATED):
                break
        lag += spacing * math.ceil(lag / spacing / 8)
    return lag


def _pace(times: Array, points: Array) -> tuple[float, float] | None:
    """The usual spacing of the samples, and the ``time_to_change``. None if they share one time."""
    times, first = np.unique(times, return_index=True)
    if len(times) < 2:
        return None
    spacing = float(f"{np.median(np.diff(times)):.6g}")
    return spacing, time_to_change(times, points[first], spacing)


def count_changes(times: Array, points: Array) -> float:
    """About how many independent values the signal takes."""
    spacing, slowness = _pace(times, points) or (0, 1)
    return len(np.unique(times)) * spacing / slowness


def step_for(times: Array, points: Array, source_dt: float | None) -> float:
    """In ms. It goes evenly into the samples' spacing, or that into it, and so does a simulation's dt."""
    if (pace := _pace(times, points)) is None:
        return source_dt or USUAL_STEP
    spacing, slowness = pace
    wanted = np.clip(USUAL_STEP, slowness / MOST_STEPS, slowness / FEWEST_STEPS)
    wanted = max(wanted, spacing / (SETTLING * STRETCH))
    step = spacing * 2.0 ** round(math.log2(wanted / spacing))
    return step if source_dt is None else source_dt * max(round(step / source_dt), 1)


def stream_recipe(
    hidden: Hidden | None, times: Array, dt: float, lookahead: float, given: dict[str, Any]
) -> Recipe:
    """``given`` holds the user's settings, or None."""
    while given["kernel"] and dt > given["kernel"].tau_m:
        dt /= 2
    grid = given["grid"] or TimeGrid(max(STRETCH, round(2 * lookahead / dt / SETTLING)), dt)
    if lookahead >= grid.steps * grid.dt / 2:
        raise InputError(
            f"lookahead={lookahead:g} ms needs a grid that lasts over twice as long, not {grid}."
        )
    tau_m, use = LOOP_STEPS_PER_TAU * grid.dt, USE if given["depression"] is None else given["depression"]
    kernel, batch = given["kernel"] or Kernel.normalized(tau_m, tau_m / 4), given.get("batch_size", BATCH)
    taught = (1 - SETTLING) * grid.steps
    stretches = 1 + np.minimum(np.diff(np.sort(times)) / grid.dt, taught).sum() / taught
    epochs = int(np.clip(round(UPDATES * BATCH / stretches), 1, MOST_EPOCHS))
    return Recipe(
        (Recurrent(NEURONS),) if hidden is None else hidden,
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

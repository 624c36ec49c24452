"""A counter's time constant and delays. Counts do not say how long an event lasts, so short trainings try.

They always run on the fast simulator, and leave out some of the training samples.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cache

import numpy as np
from numpy.typing import NDArray

from brian_caputron.core.grid import MAX_STEPS, in_steps
from brian_caputron.core.progress import Tally
from brian_caputron.engines.fast.engine import FastEngine
from brian_caputron.errors import InputError
from brian_caputron.estimators.counting.counts import check_reachable
from brian_caputron.estimators.counting.training import Timing, new_counter
from brian_caputron.estimators.one_layer.weights import MAX_WEIGHTS
from brian_caputron.learning.schedule import Examples, Schedule, Training
from brian_caputron.model.kernel import Kernel
from brian_caputron.model.lengths import last_spikes
from brian_caputron.spikes.patterns import SpikePatterns

TAUS = [digit * 10.0**power for power in range(-3, 9) for digit in (1, 2, 5)]
TRIALS, MOST_SPIKES_SHOWN, FEWEST_EPOCHS, MOST_EPOCHS = 15_000, 1e9, 10, 500
USUAL_TAU = 20.0  # ms, as in cortex
MOST_TAUS = 6
STEPS_IN_TAU = 10
TAPS = 6
HELD_OUT = 4  # one sample in so many
FEWEST_SAMPLES, MOST_SAMPLES, MOST_OUTPUTS = 20, 2000, 3


@dataclass(frozen=True)
class Plan:
    """How the counter will be trained, which the trial runs follow."""

    alpha: float
    schedule: Schedule
    seed: int
    importance: NDArray[np.float64]
    tally: Tally


def choose_epochs(patterns: SpikePatterns) -> int:
    epochs = min(TRIALS / len(patterns), MOST_SPIKES_SHOWN / len(patterns.times), MOST_EPOCHS)
    return max(math.ceil(epochs), FEWEST_EPOCHS)


def choose_timing(
    patterns: SpikePatterns,
    counts: NDArray[np.int64],
    given: tuple[Kernel | None, float | None, int | None],
    plan: Plan,
) -> Timing:
    """``given`` holds the user's kernel, dt and number of delays, or None for each."""
    kernel, dt, taps = given
    kernels = (
        [kernel]
        if kernel
        else [Kernel.normalized(tau, tau / 4) for tau in _taus(patterns, counts, dt or patterns.dt)]
    )
    timings = [Timing(each, dt or _dt_for(each, patterns.dt), taps or 1) for each in kernels]
    timings = _possible(timings, patterns, counts)
    if kernel or len(patterns) < FEWEST_SAMPLES:
        return timings[0]
    errors = _trial_runs(patterns, counts, plan)
    best = _best(timings, lambda timing: errors(timing).sum())
    if taps:
        return best
    delayed = [replace(each, taps=TAPS) for each in timings]
    delayed = [each for each in delayed if not _obstacle(each, patterns, counts.shape[1])]
    # More weights learn more by heart, so only the samples that were left out can speak for delays.
    return _best([best, *delayed], lambda timing: errors(timing)[0])


def _dt_for(kernel: Kernel, source_dt: float | None) -> float:
    """For spikes from a simulation, a whole number of its steps."""
    dt = kernel.tau_m / STEPS_IN_TAU
    return dt if source_dt is None else max(int(in_steps(dt, source_dt)), 1) * source_dt


def _taus(patterns: SpikePatterns, counts: NDArray[np.int64], dt: float | None) -> list[float]:
    """Those that span a few spikes, and end well before the next event. The most usual comes first."""
    gaps = np.concatenate([np.diff(np.unique(times[:10_000])) for _, times in patterns[:50]])
    gap = float(np.median(gaps)) if len(gaps) else 0.0
    between_events = float(np.median(last_spikes(patterns) / np.maximum(counts.max(axis=1), 1)))
    longest = max(between_events / 5 or USUAL_TAU, min(gap, USUAL_TAU), 10 * (dt or 0), TAUS[0])
    shortest = max(min(4 * gap, longest / 10), 4 * (dt or 0))
    taus = [tau for tau in TAUS if shortest <= tau <= longest] or TAUS[-1:]
    return sorted(taus, key=lambda tau: abs(math.log(tau / USUAL_TAU)))[:MOST_TAUS]


def _possible(timings: list[Timing], patterns: SpikePatterns, counts: NDArray[np.int64]) -> list[Timing]:
    """Those within the limits. If there is none, say what stands against the first."""
    obstacles = [_obstacle(each, patterns, counts.shape[1]) for each in timings]
    if all(obstacles):
        raise InputError(obstacles[0])
    possible = [each for each, obstacle in zip(timings, obstacles, strict=True) if not obstacle]
    dt = possible[0].dt
    window = max(math.ceil(patterns.duration / dt), int(in_steps(patterns.times.max(), dt)) + 1)
    check_reachable(counts, np.minimum(possible[0].lengths(patterns), window), dt)
    return possible


def _obstacle(timing: Timing, patterns: SpikePatterns, outputs: int) -> str | None:
    if outputs * patterns.n_inputs * timing.taps > MAX_WEIGHTS:
        return (
            f"{outputs:,} outputs × {patterns.n_inputs:,} inputs × {timing.taps:,} delays is past the limit "
            f"of {MAX_WEIGHTS:,} weights. Use fewer of one of them."
        )
    lengths = timing.lengths(patterns)
    if lengths.max() > MAX_STEPS:
        return (
            f"Sample {lengths.argmax()} lasts {lengths.max():,.0f} steps of {timing.dt:g} ms; the limit for "
            f"training is {MAX_STEPS:,}. Cut it into shorter samples, or give a grid with a larger dt."
        )
    return None


def _trial_runs(
    patterns: SpikePatterns, counts: NDArray[np.int64], plan: Plan
) -> Callable[[Timing], NDArray[np.float64]]:
    """A function that trains with a timing, and sums its errors: on the samples left out, and on the rest."""
    generator, engine = np.random.default_rng(plan.seed), FastEngine()
    samples = generator.permutation(len(patterns))[:MOST_SAMPLES]
    outputs = generator.permutation(counts.shape[1])[:MOST_OUTPUTS]
    shown, wanted, cut = patterns[samples], counts[np.ix_(samples, outputs)], len(samples) // HELD_OUT
    short = replace(plan.schedule, epochs=math.ceil(plan.schedule.epochs / 2))
    plan.tally.expect(2 * MOST_TAUS * short.epochs * len(samples) + plan.schedule.epochs * len(patterns))

    @cache
    def errors(timing: Timing) -> NDArray[np.float64]:
        if not np.diff(shown.offsets)[cut:].any():
            return np.zeros(2)
        streams = timing.streams(shown)
        learner = new_counter(streams[cut:], wanted[cut:], timing, plan.alpha, plan.seed)
        examples = Examples(streams[cut:], wanted[cut:], plan.importance[samples[cut:]])
        Training(learner, examples, short, plan.tally.of_a_trial_run()).run(engine)
        off = abs(engine.run(learner.network, streams).scores - wanted)
        return np.array([off[:cut].sum(), off[cut:].sum()], dtype=np.float64)

    return errors


def _best(timings: list[Timing], errors: Callable[[Timing], float]) -> Timing:
    """The first, unless another has fewer errors by more than chance would explain."""
    first, *others = timings
    if not others:
        return first
    to_beat = errors(first) - 1.5 * math.sqrt(errors(first))
    if to_beat <= 0:
        return first
    best = min(others, key=errors)
    return best if errors(best) < to_beat else first

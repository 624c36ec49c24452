"""The steps of ``CaputronCounter.fit``, on any back end."""

import math
from typing import Any

import numpy as np
from numpy.typing import NDArray

from brian_caputron.core.checks import check_count, check_positive, check_type, make_generator
from brian_caputron.core.counting import CountingBackend
from brian_caputron.core.grid import TimeGrid
from brian_caputron.core.kernel import Kernel
from brian_caputron.core.patterns import SpikePatterns
from brian_caputron.core.progress import Progress
from brian_caputron.core.rule import Rule
from brian_caputron.errors import InputError, TrainingWarning, warn
from brian_caputron.fitting.counting.counts import checked_counts
from brian_caputron.fitting.counting.timing import choose_timing
from brian_caputron.fitting.counting.training import Plan, train
from brian_caputron.fitting.samples import drafting, learn_samples

TRIALS = 15_000
FEWEST_EPOCHS, MOST_EPOCHS = 10, 500
MOST_SPIKES_SHOWN = 1e9


def check_patterns(X: Any) -> SpikePatterns:
    if not isinstance(X, SpikePatterns):
        raise InputError(
            f"A counter takes SpikePatterns, not a {type(X).__name__}. Build them with "
            "SpikePatterns.from_events, from_trains or from_counts."
        )
    return X


def fit_counter(model: Any, backend: CountingBackend, X: Any, y: Any, progress: Progress | None) -> None:
    """If this fails or is interrupted, the model stays as it was."""
    alpha, rate = Rule(model.alpha).alpha, check_positive("learning_rate", model.learning_rate)
    kernel, grid = check_type("kernel", model.kernel, Kernel), check_type("grid", model.grid, TimeGrid)
    taps = None if model.delays is None else check_count("delays", model.delays)
    with drafting(model) as draft:
        learn_samples(draft, check_patterns(X))
        counts = checked_counts(y, len(X))
        if not len(X.times):
            raise InputError("X holds no spikes, so there is nothing to count.")
        draft.encoder_, draft.count_shape_ = None, counts.shape[1:]
        counts = counts.reshape(len(X), -1)
        epochs = _choose_epochs(X) if model.epochs is None else check_count("epochs", model.epochs)
        seed = int(make_generator(model.random_state).integers(2**63))
        plan = Plan(alpha, rate, epochs, may_stop=model.epochs is None, seed=seed)
        timing = choose_timing(X, counts, (kernel, grid and grid.dt, taps), plan)
        draft.network_, draft.history_ = train(backend, timing.streams(X), counts, timing, plan, progress)
        draft.epochs_ = len(draft.history_)
        _warn_if_no_better_than_a_guess(counts, draft.history_["loss"][-1])


def _choose_epochs(patterns: SpikePatterns) -> int:
    epochs = min(TRIALS / len(patterns), MOST_SPIKES_SHOWN / len(patterns.times), MOST_EPOCHS)
    return max(math.ceil(epochs), FEWEST_EPOCHS)


def _warn_if_no_better_than_a_guess(counts: NDArray[np.int64], loss: float) -> None:
    guess = abs(counts - np.median(counts, axis=0)).mean()
    if not counts.any(axis=0).all():
        warn(
            f"Every count of output {counts.any(axis=0).argmin()} is 0, so it learns only to stay silent.",
            TrainingWarning,
        )
    elif loss >= (0.9 * guess or 0.5):
        warn(
            f"In the last epoch a count was off by {loss:.3g} on average; always giving the median count is "
            f"off by {guess:.3g}. Unless X says nothing about y, raise epochs, change learning_rate, or "
            "with very few inputs set alpha=1: below that, the lowest weight never moves.",
            TrainingWarning,
        )

"""The counting estimator: samples of any length, and Gütig's rule for their number of spikes."""

from dataclasses import replace
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.base import RegressorMixin
from sklearn.utils import Tags

from brian_caputron.core.checks import check_alpha, check_count, check_positive, make_generator
from brian_caputron.core.grid import TimeGrid
from brian_caputron.core.progress import Tally
from brian_caputron.errors import InputError
from brian_caputron.estimators.base import SpikingEstimator, engine_of, inputs_of, run
from brian_caputron.estimators.counting.counts import checked_counts, warn_if_no_better_than_a_guess
from brian_caputron.estimators.counting.timing import Plan, choose_epochs, choose_timing
from brian_caputron.estimators.counting.training import new_counter
from brian_caputron.intake.samples import Samples
from brian_caputron.learning.counting_rule import CountingRule
from brian_caputron.learning.schedule import Examples, Schedule, falling
from brian_caputron.model.kernel import Kernel
from brian_caputron.model.lengths import as_streams
from brian_caputron.model.network import Array
from brian_caputron.model.record import MAX_TRACE_VALUES, Keep
from brian_caputron.spikes.inputs import Raster, lengths_of
from brian_caputron.spikes.patterns import SpikePatterns

if TYPE_CHECKING:
    from brian_caputron.engines.brian.blocks.network import NetworkLayers


class CaputronCounter(RegressorMixin, SpikingEstimator[CountingRule]):
    """Multi-spike Tempotrons. Told how often something occurs in each sample, they fire at each occurrence.

    ``X`` is ``SpikePatterns``, whose samples may differ in length. ``y`` holds whole numbers, of shape
    (samples,) or (samples, outputs). A parameter left at None is picked from the training data.

    Parameters
    ----------
    alpha
        The order of the derivative, in (0, 1]. 1 is plain gradient descent.
    learning_rate
        About how far the first update moves a peak, in thresholds. The rate falls linearly to 0.
    epochs
        Passes over the training samples. With None, training also ends once an epoch changes nothing.
    kernel
        A ``Kernel``. Its τm should be about half as long as what is counted.
    grid
        A ``TimeGrid``, of which only ``dt`` is used: each sample runs for as long as it has spikes.
    delays
        The number of synapses from each input to each output, with delays τm apart. If ``kernel`` is given,
        None stands for 1.
    backend
        ``"fast"`` or ``"brian2"``.
    random_state
        The seed of the start and of the shuffling.

    Attributes
    ----------
    network_
        One layer with the reset ``"zero"`` and the read-out ``"count"``.
    history_
        One record for each epoch: the ``loss``, by how much a count was off on average, and the
        ``accuracy``, the share of exact counts. Both are counted as the epoch went by.
    kernel_, grid_, epochs_
        What was given or picked. The grid spans the longest training sample.

    Examples
    --------
    Input 0 fires at each event, and input 1 at other times:

    >>> events = [([0, 1], [10, 300]), ([1, 0, 0], [50, 200, 400]), ([1, 1], [100, 350])]
    >>> counter = CaputronCounter(random_state=0).fit(SpikePatterns.from_events(events), [1, 2, 0])
    >>> counter.predict(SpikePatterns.from_events([([0, 1, 0, 0], [100, 400, 700, 9000])]))
    array([3])
    """

    has_trials = False

    epochs_: int
    count_shape_: tuple[int, ...]  # of one sample's counts: () or (outputs,)

    def __init__(
        self,
        alpha: float = 0.8,
        *,
        learning_rate: float = 0.2,
        epochs: int | None = None,
        kernel: Kernel | None = None,
        grid: TimeGrid | None = None,
        delays: int | None = None,
        backend: str = "fast",
        random_state: Any = None,
    ) -> None:
        self.alpha = alpha
        self.learning_rate = learning_rate
        self.epochs = epochs
        self.kernel = kernel
        self.grid = grid
        self.delays = delays
        self.backend = backend
        self.random_state = random_state

    def predict(self, X: SpikePatterns) -> NDArray[np.int64]:
        """Each output's number of spikes, in the shape that ``y`` had."""
        return self._answers(run(self, X).scores)

    def detect(self, X: SpikePatterns) -> SpikePatterns:
        """The output spikes: when each occurrence was seen. An index is the number of an output."""
        fired = run(self, X, Keep.SPIKES).spikes[-1]
        times = fired.steps * self.grid_.dt
        duration = float(times.max(initial=X.duration)) or None
        return SpikePatterns(fired.offsets, fired.indices, times, fired.n_inputs, duration, start=X.start)

    def score(self, X: SpikePatterns, y: Any, sample_weight: ArrayLike | None = None) -> float:
        """The share of counts that are exactly right."""
        is_exact = run(self, X).scores == self._targets(y, len(X))
        return float(np.average(is_exact.mean(axis=1), weights=sample_weight))  # type: ignore[arg-type]

    def potentials(self, X: SpikePatterns) -> list[Array]:
        """For each sample, an array of shape (outputs, steps). An output fires where it is 1 or more."""
        streams, network, engine = inputs_of(self, X), self.network_, engine_of(self)
        if (steps := lengths_of(streams, network.grid).sum()) * network.n_outputs > MAX_TRACE_VALUES:
            raise InputError(
                f"The potentials of {steps:,} steps × {network.n_outputs:,} outputs are past the limit of "
                f"{MAX_TRACE_VALUES:,} values. Ask for fewer or shorter samples."
            )
        return [
            engine.run(network, streams[n : n + 1], Keep.POTENTIALS).potentials[0][0] for n in range(len(X))
        ]

    def to_brian(self, X: SpikePatterns) -> "NetworkLayers":
        """The fitted network as Brian2 objects that show ``X``. Their ``trial`` spans its longest sample."""
        from brian_caputron.engines.brian.blocks.network import build_network

        streams = inputs_of(self, X)
        grid = TimeGrid(int(lengths_of(streams, self.grid_).max()), self.grid_.dt)
        return build_network(streams, replace(self.network_, grid=grid))

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.two_d_array = tags.input_tags.allow_nan = False
        tags.target_tags.multi_output = tags.target_tags.positive_only = True
        return tags

    def _learn_targets(self, y: Any, samples: int, classes: None) -> NDArray[np.int64]:
        self.count_shape_ = checked_counts(y, samples).shape[1:]
        return self._targets(y, samples)

    def _targets(self, y: Any, samples: int) -> NDArray[np.int64]:
        counts = checked_counts(y, samples).reshape(samples, -1)
        if counts.shape[1] != (outputs := int(np.prod(self.count_shape_))):
            raise InputError(f"y has {counts.shape[1]} outputs, but the counter has {outputs}.")
        return counts

    def _start(self, samples: Samples, targets: NDArray[np.int64], importance: Array, tally: Tally) -> Raster:
        assert isinstance(samples, SpikePatterns)
        if not len(samples.times):
            raise InputError("X holds no spikes, so there is nothing to count.")
        self.encoder_, taps = None, None if self.delays is None else check_count("delays", self.delays)
        self.epochs_ = choose_epochs(samples) if self.epochs is None else check_count("epochs", self.epochs)
        seed = int(make_generator(self.random_state).integers(2**63))
        plan = Plan(check_alpha(self.alpha), self._schedule(), seed, importance, tally)
        timing = choose_timing(
            samples, targets, (self.kernel, self.grid.dt if self.grid else None, taps), plan
        )
        streams = timing.streams(samples)
        self.learner_ = new_counter(streams, targets, timing, plan.alpha, seed)
        return streams

    def _schedule(self) -> Schedule:
        rate = check_positive("learning_rate", self.learning_rate)
        return Schedule(self.epochs_, rate, falling, may_stop=self.epochs is None)

    def _plan(self, examples: Examples, is_partial: bool = False) -> tuple[Examples, Schedule]:
        return examples, self._schedule()

    def _review(self, examples: Examples) -> None:
        self.epochs_ = len(self.learner_.history)
        warn_if_no_better_than_a_guess(examples.targets, self.learner_.history[-1]["loss"])

    def _answers(self, scores: Array) -> NDArray[np.int64]:
        return scores.astype(np.int64).reshape(-1, *self.count_shape_)

    def _inputs(self, samples: Samples) -> Raster:
        assert isinstance(samples, SpikePatterns)
        return as_streams(samples, self.kernel_, self.grid_.dt, self.network_.layers[0].delays[-1])

"""The counting estimator. ``fitting.counting`` trains it, and a back end runs its ``network_``."""

from dataclasses import replace
from typing import TYPE_CHECKING, Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.base import RegressorMixin
from sklearn.utils.validation import check_is_fitted

from brian_caputron.base import SpikingEstimator
from brian_caputron.core.counting import (
    CountingBackend,
    Streams,
    Stretch,
    as_streams,
    count_spikes,
    whole_sample,
)
from brian_caputron.core.dynamics import MAX_TRACE_VALUES
from brian_caputron.core.grid import TimeGrid
from brian_caputron.core.kernel import Kernel
from brian_caputron.core.network import Network
from brian_caputron.core.patterns import SpikePatterns
from brian_caputron.core.progress import Progress
from brian_caputron.errors import InputError
from brian_caputron.fitting.backends import counting_backend_named
from brian_caputron.fitting.counting.counts import checked_counts
from brian_caputron.fitting.counting.fit import check_patterns, fit_counter
from brian_caputron.fitting.samples import samples_of

if TYPE_CHECKING:
    from brian_caputron.brian.layered import NetworkLayers


class CaputronCounter(RegressorMixin, SpikingEstimator):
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

    network_: Network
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

    def fit(self, X: SpikePatterns, y: Any, *, progress: Progress | None = None) -> Self:
        """Train from the start. If that fails or is interrupted, the model stays as it was.

        ``progress(done, total)`` is called with the number of trials.
        """
        fit_counter(self, self._backend(), X, y, progress)
        return self

    def predict(self, X: SpikePatterns) -> NDArray[np.int64]:
        """Each output's number of spikes, in the shape that ``y`` had."""
        return count_spikes(self._backend(), self._streams(X), self.network_).reshape(-1, *self.count_shape_)

    def detect(self, X: SpikePatterns) -> SpikePatterns:
        """The output spikes: when each occurrence was seen. An index is the number of an output."""
        streams, found = self._streams(X), [np.empty((3, 0), np.int64)]

        def keep(stretch: Stretch) -> None:
            steps, outputs = np.nonzero(stretch.fired.T)
            if len(steps):
                found.append(
                    np.stack([np.full_like(steps, stretch.sample), outputs, stretch.first_step + steps])
                )

        self._backend().simulate(streams, self.network_, keep)
        spikes = np.hstack(found)
        samples, outputs, steps = spikes[:, np.argsort(spikes[0], kind="stable")]
        offsets, times = np.searchsorted(samples, np.arange(len(X) + 1)), steps * self.grid_.dt
        duration = float(times.max(initial=X.duration)) or None
        n_outputs = self.network_.n_outputs
        return SpikePatterns(offsets, outputs.astype(np.int32), times, n_outputs, duration, start=X.start)

    def score(self, X: SpikePatterns, y: Any, sample_weight: ArrayLike | None = None) -> float:
        """The share of counts that are exactly right."""
        predicted = self.predict(X).reshape(len(X), -1)
        counts = checked_counts(y, len(X)).reshape(len(X), -1)
        if counts.shape != predicted.shape:
            raise InputError(f"y has {counts.shape[1]} outputs, but the counter has {predicted.shape[1]}.")
        return float(np.average((predicted == counts).mean(axis=1), weights=sample_weight))  # type: ignore[arg-type]

    def potentials(self, X: SpikePatterns) -> list[NDArray[np.float64]]:
        """For each sample, an array of shape (outputs, steps). An output fires where it is 1 or more."""
        streams, backend = self._streams(X), self._backend()
        if streams.lengths.sum() * self.network_.n_outputs > MAX_TRACE_VALUES:
            raise InputError(
                f"The potentials of {streams.lengths.sum():,} steps × {self.network_.n_outputs:,} outputs "
                f"are past the limit of {MAX_TRACE_VALUES:,} values. Ask for fewer or shorter samples."
            )
        return [whole_sample(backend, streams, self.network_, n).potentials for n in range(len(X))]

    def encode(self, X: SpikePatterns) -> SpikePatterns:
        """The input spikes of each sample, at the times of their steps."""
        X = self._patterns(X)
        times = self._on_grid(X).raster.steps.astype(np.float64) * self.grid_.dt
        return X.replace(times=times)

    def to_brian(self, X: SpikePatterns) -> "NetworkLayers":
        """The fitted network as Brian2 objects that show ``X``. Their ``trial`` spans its longest sample."""
        from brian_caputron.brian.layered import build_network

        streams = self._streams(X)
        grid = TimeGrid(int(streams.lengths.max()), self.grid_.dt)
        return build_network(streams.raster, replace(self.network_, grid=grid))

    @property
    def kernel_(self) -> Kernel:
        check_is_fitted(self)
        return self.network_.layers[0].kernel

    @property
    def grid_(self) -> TimeGrid:
        check_is_fitted(self)
        return self.network_.grid

    def __sklearn_is_fitted__(self) -> bool:
        return "network_" in vars(self)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.two_d_array = tags.input_tags.allow_nan = False
        tags.target_tags.multi_output = tags.target_tags.positive_only = True
        return tags

    def _patterns(self, X: Any) -> SpikePatterns:
        """Checked, and with named inputs in the order of training."""
        check_is_fitted(self)
        return check_patterns(samples_of(self, check_patterns(X)))

    def _streams(self, X: Any) -> Streams:
        return self._on_grid(self._patterns(X))

    def _on_grid(self, patterns: SpikePatterns) -> Streams:
        return as_streams(patterns, self.kernel_, self.grid_.dt, self.network_.layers[0].delays[-1])

    def _backend(self) -> CountingBackend:
        return counting_backend_named(self.backend)

"""One training of a counter, from its start to its last epoch."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from brian_caputron.core.backend import Batch
from brian_caputron.core.counting import CountingBackend, Streams, as_streams, lengths_of
from brian_caputron.core.counting_rule import CountingRule
from brian_caputron.core.grid import TimeGrid
from brian_caputron.core.kernel import Kernel
from brian_caputron.core.network import Layer, Network
from brian_caputron.core.patterns import SpikePatterns
from brian_caputron.core.progress import Progress
from brian_caputron.errors import DivergenceError
from brian_caputron.fitting.counting.start import activity_of, draw_start

HISTORY = np.dtype([("loss", np.float64), ("accuracy", np.float64)])


@dataclass(frozen=True)
class Timing:
    """Each input reaches each output through ``taps`` synapses, whose delays lie τm apart."""

    kernel: Kernel
    dt: float
    taps: int

    @property
    def delays(self) -> NDArray[np.int64]:
        return np.arange(self.taps) * max(1, round(self.kernel.tau_m / self.dt))

    def lengths(self, patterns: SpikePatterns) -> NDArray[np.float64]:
        return lengths_of(patterns, self.kernel, self.dt, self.delays[-1])

    def streams(self, patterns: SpikePatterns) -> Streams:
        return as_streams(patterns, self.kernel, self.dt, self.delays[-1])


@dataclass(frozen=True)
class Plan:
    """The rate falls linearly from ``learning_rate`` to 0 over ``epochs``.

    With ``may_stop``, training ends after an epoch without an update, since no later one would make any.
    """

    alpha: float
    learning_rate: float
    epochs: int
    may_stop: bool
    seed: int


def train(
    backend: CountingBackend,
    streams: Streams,
    counts: NDArray[np.int64],
    timing: Timing,
    plan: Plan,
    progress: Progress | None = None,
) -> tuple[Network, NDArray[np.void]]:
    """The trained network, and a record of each epoch."""
    samples, outputs = counts.shape
    weights = np.empty((outputs, streams.raster.n_inputs, timing.taps))
    layer = Layer(weights, timing.delays, np.zeros(outputs), timing.kernel, reset="zero")
    network = Network(TimeGrid(int(streams.lengths.max()), timing.dt), (layer,), readout="count")
    rule, generator = (
        CountingRule.of(network, plan.alpha, activity_of(streams)),
        np.random.default_rng(plan.seed),
    )
    weights[:] = draw_start(streams, counts, rule, timing.taps, generator)
    size, totals, done = backend.batch_size(streams, network), np.zeros((plan.epochs, 2)), 0

    def batches() -> Iterator[Batch]:
        for epoch in range(plan.epochs):
            order, before = generator.permutation(samples), weights.copy()
            rates = plan.learning_rate * (1 - (epoch + np.arange(samples) / samples) / plan.epochs)
            for start in range(0, samples, size):
                own = slice(start, start + size)
                yield Batch(order[own], counts[order[own]], rates[own])
            if plan.may_stop and np.array_equal(weights, before):
                return

    def on_batch(batch: Batch, fired: NDArray[np.int64]) -> None:
        nonlocal done
        if not abs(weights).max() < np.sqrt(np.finfo(np.float64).max):  # or a sum of them could overflow
            raise DivergenceError("The weights overflowed during training. Lower learning_rate.")
        errors = abs(fired - batch.targets)
        totals[done // samples] += errors.sum(), (errors == 0).sum()
        done += len(fired)
        if progress is not None:
            progress(done, plan.epochs * samples)

    backend.train(streams, network, rule, batches(), on_batch)
    if progress is not None and done < plan.epochs * samples:
        progress(done, done)
    return network, (totals[: done // samples] / counts.size).view(HISTORY).ravel()

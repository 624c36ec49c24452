"""What the estimators' ``simulate`` returns."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from brian_caputron.core.grid import NO_STEP, TimeGrid
from brian_caputron.model.network import Array
from brian_caputron.model.record import Record
from brian_caputron.spikes.inputs import Raster
from brian_caputron.spikes.patterns import SpikePatterns


@dataclass(frozen=True)
class Trials:
    """What the outputs of a ``CaputronClassifier`` did, in arrays of shape (samples, outputs).

    Attributes
    ----------
    spike_steps
        The step at which each output fired, or −1.
    peaks
        Each output's highest potential in the trial; 0 if it never rose above rest.
    peak_steps
        The first step at which that peak was reached, or −1.
    traces
        If requested, the potentials, of shape (samples, outputs, steps). They cover the whole grid:
        winner-take-all stops spikes and peaks, not the potentials.
    """

    spike_steps: NDArray[np.int32]
    peaks: Array
    peak_steps: NDArray[np.int32]
    traces: Array | None = None

    @classmethod
    def of(cls, record: Record) -> "Trials":
        assert record.first_spikes is not None
        peak_steps = np.where(record.scores > 0, record.score_steps, NO_STEP)
        return cls(record.first_spikes, record.scores, peak_steps, *record.potentials)

    def __len__(self) -> int:
        return len(self.peaks)

    def __getitem__(self, samples: slice) -> "Trials":
        traces = None if self.traces is None else self.traces[samples]
        return Trials(self.spike_steps[samples], self.peaks[samples], self.peak_steps[samples], traces)


@dataclass(frozen=True)
class Activity:
    """What the layers of a ``CaputronNetwork`` did.

    Attributes
    ----------
    scores
        Of shape (samples, outputs): what the network's ``readout`` takes of each output's potential.
    score_steps
        The step of each peak; the first, if the potential is as high at several. Else the last step.
    hidden
        Each hidden layer's spikes, as ``SpikePatterns`` at the times of their steps.
    traces
        If requested, the outputs' potentials, of shape (samples, outputs, steps).
    hidden_traces
        Likewise for each hidden layer. A potential is taken before the reset of its step.
    """

    scores: Array
    score_steps: NDArray[np.int32]
    hidden: tuple[SpikePatterns, ...] = ()
    traces: Array | None = None
    hidden_traces: tuple[Array, ...] = ()

    @classmethod
    def of(cls, record: Record, grid: TimeGrid) -> "Activity":
        hidden = tuple(as_patterns(raster, grid) for raster in record.spikes[:-1])
        traces = record.potentials[-1] if record.potentials else None
        return cls(record.scores, record.score_steps, hidden, traces, record.potentials[:-1])

    def __len__(self) -> int:
        return len(self.scores)


def as_patterns(raster: Raster, grid: TimeGrid, like: SpikePatterns | None = None) -> SpikePatterns:
    """The same spikes, at the times of their steps, with the names, the start and the bins of ``like``."""
    duration = grid.dt * (grid.steps if raster.lengths is None else int(raster.lengths.max()))
    times = np.multiply(raster.steps, grid.dt, dtype=np.float64)
    if like is not None and raster.lengths is not None:  # its trials end where they did
        return like.replace(times=times)
    known = {} if like is None else {name: getattr(like, name) for name in ("names", "start", "bin_width")}
    return SpikePatterns(raster.offsets, raster.indices, times, raster.n_inputs, duration, **known)

"""What the output layer does in one trial, and what is kept of it."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from brian_caputron.core.grid import NO_STEP, TimeGrid
from brian_caputron.core.kernel import Kernel
from brian_caputron.core.network import Layer, Network
from brian_caputron.errors import InputError

THRESHOLD = 1.0
"""Every neuron rests at 0 and fires, once in a trial, at the first step at which V ≥ THRESHOLD."""

MAX_TRACE_VALUES = 250_000_000


@dataclass(frozen=True)
class Dynamics:
    """Everything but inputs and weights that decides a trial (Equations 2 and 9).

    With ``winner_take_all`` the trial ends at the first step at which any output fires.
    With ``shunting`` an output ignores the input spikes of all steps after its own spike.
    """

    grid: TimeGrid
    kernel: Kernel
    winner_take_all: bool = True
    shunting: bool = False


def as_network(dynamics: Dynamics, weights: NDArray[np.float64], readout: str) -> Network:
    """One layer with these weights, of shape (outputs, inputs), which it shares."""
    delays, bias = np.zeros(1, np.int64), np.zeros(len(weights))
    layer = Layer(weights[:, :, None], delays, bias, dynamics.kernel, "once", dynamics.shunting)
    return Network(dynamics.grid, (layer,), readout, dynamics.winner_take_all)


def is_one_layer(network: Network) -> bool:
    """Whether ``as_one_layer`` loses nothing of ``network``."""
    first = network.layers[0]
    is_plain = first.reset in ("once", None) and not (first.delays.any() or first.bias.any())
    return len(network.layers) == 1 and is_plain and network.readout != "end"


def as_one_layer(network: Network) -> tuple[Dynamics, NDArray[np.float64]]:
    """The dynamics and the weights that ``as_network`` was given, which is what a ``Backend`` takes."""
    (layer,) = network.layers
    dynamics = Dynamics(network.grid, layer.kernel, network.winner_take_all, layer.shunting)
    return dynamics, layer.weights[:, :, 0]


@dataclass(frozen=True)
class Trials:
    """What the outputs did, in arrays of shape (samples, outputs).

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
    peaks: NDArray[np.float64]
    peak_steps: NDArray[np.int32]
    traces: NDArray[np.float64] | None = None

    @classmethod
    def blank(cls, samples: int, outputs: int, trace_steps: int = 0) -> "Trials":
        """Silent trials for a simulator to fill in, with traces if ``trace_steps`` is not 0."""
        shape = (samples, outputs)
        if samples * outputs * trace_steps > MAX_TRACE_VALUES:
            raise InputError(
                f"Traces of {samples:,} samples × {outputs:,} outputs × {trace_steps:,} steps are past the "
                f"limit of {MAX_TRACE_VALUES:,} values. Ask for fewer samples, or use a coarser grid."
            )
        return cls(
            spike_steps=np.full(shape, NO_STEP, dtype=np.int32),
            peaks=np.zeros(shape),
            peak_steps=np.full(shape, NO_STEP, dtype=np.int32),
            traces=np.zeros((*shape, trace_steps)) if trace_steps else None,
        )

    def __len__(self) -> int:
        return len(self.peaks)

    def __getitem__(self, samples: slice) -> "Trials":
        traces = None if self.traces is None else self.traces[samples]
        return Trials(self.spike_steps[samples], self.peaks[samples], self.peak_steps[samples], traces)

    def fill(self, source: "Trials") -> None:
        """Copy the spikes and peaks of the first samples of ``source`` into these arrays."""
        self.spike_steps[:] = source.spike_steps[: len(self)]
        self.peaks[:] = source.peaks[: len(self)]
        self.peak_steps[:] = source.peak_steps[: len(self)]

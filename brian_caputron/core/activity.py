"""What a layered network did in its trials."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from brian_caputron.core.dynamics import MAX_TRACE_VALUES
from brian_caputron.core.network import Network
from brian_caputron.core.patterns import SpikePatterns
from brian_caputron.errors import InputError


@dataclass(frozen=True)
class Activity:
    """What ``CaputronNetwork.simulate`` returns.

    Attributes
    ----------
    scores
        Of shape (samples, outputs): each output's highest potential, or with the read-out ``"end"`` its last.
    score_steps
        The step of each score; the first, if the potential is as high at several.
    hidden
        Each hidden layer's spikes, as ``SpikePatterns`` at the times of their steps.
    traces
        If requested, the outputs' potentials, of shape (samples, outputs, steps).
    hidden_traces
        Likewise for each hidden layer. A potential is taken before the reset of its step.
    """

    scores: NDArray[np.float64]
    score_steps: NDArray[np.int32]
    hidden: tuple[SpikePatterns, ...] = ()
    traces: NDArray[np.float64] | None = None
    hidden_traces: tuple[NDArray[np.float64], ...] = ()

    def __len__(self) -> int:
        return len(self.scores)


def check_trace_size(network: Network, samples: int) -> None:
    neurons, steps = sum(layer.n_neurons for layer in network.layers), network.grid.steps
    if samples * neurons * steps > MAX_TRACE_VALUES:
        raise InputError(
            f"Traces of {samples:,} samples × {neurons:,} neurons × {steps:,} steps are past the limit of "
            f"{MAX_TRACE_VALUES:,} values. Ask for fewer samples."
        )

"""The poster's model in Brian2, which keeps running moments, against NumPy, which has the whole series."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from brian2 import Clock, Network, NetworkOperation, NeuronGroup, TimedArray, ms
from numpy.typing import NDArray

from brian_caputron.brian.moments import CumulantGroup, CumulantSynapses
from brian_caputron.compare.differences import TOLERANCE
from brian_caputron.cumulants.base import fitted_series
from brian_caputron.cumulants.perceptron import CumulantPerceptron
from brian_caputron.engines.brian.support import runtime_target

VALUES_SIDE_BY_SIDE = 20_000_000


@dataclass(frozen=True)
class SeriesReport:
    """Z from both sides, of shape (samples, classes)."""

    in_brian: NDArray[np.float64]
    in_numpy: NDArray[np.float64]

    @property
    def trials(self) -> int:
        return len(self.in_numpy)

    @property
    def max_output_error(self) -> float:
        return float(abs(self.in_brian - self.in_numpy).max())

    @property
    def disagreements(self) -> int:
        same = abs(self.in_brian - self.in_numpy) <= TOLERANCE * max(1.0, abs(self.in_numpy).max())
        return int((~same.all(axis=1)).sum())

    @property
    def agree(self) -> bool:
        return self.disagreements == 0

    def __str__(self) -> str:
        verdict = "agree on all" if self.agree else f"DISAGREE on {self.disagreements:,} of"
        return (
            f"Brian2 and NumPy {verdict} {self.trials:,} series.\n"
            f"Largest difference: {self.max_output_error:.1e} in an output Z."
        )


def crosscheck_series(model: CumulantPerceptron, X: Any) -> SeriesReport:
    """Compare the outputs of a fitted ``CumulantPerceptron.from_poster``. Gaps are filled once, for both."""
    series = fitted_series(model, X)
    size = max(1, VALUES_SIDE_BY_SIDE // max(x.size for x in series))
    with runtime_target():
        parts = [_outputs_in_brian(model, series[n : n + size]) for n in range(0, len(series), size)]
    return SeriesReport(np.concatenate(parts), model.outputs(X))


def _outputs_in_brian(model: CumulantPerceptron, series: list[NDArray[np.float64]]) -> NDArray[np.float64]:
    lengths, clock = np.array([x.shape[1] for x in series]), Clock(1 * ms)
    padded = np.concatenate([np.pad(x, ((0, 0), (0, lengths.max() - x.shape[1])), "edge") for x in series])
    namespace = {"stimulus": TimedArray(padded.T, dt=clock.dt)}
    source = NeuronGroup(len(padded), "x = stimulus(t, i) : 1", namespace=namespace, clock=clock)
    units = CumulantGroup(model, copies=len(series), clock=clock, namespace={})
    outputs = np.full((len(series), len(model.classes_)), np.nan)

    def read_those_that_end() -> None:
        ending = lengths == clock.timestep[:] + 1
        if ending.any():
            outputs[ending] = units.outputs[ending]

    reader = NetworkOperation(read_those_that_end, clock=clock, when="after_end")
    network = Network(source, units, CumulantSynapses(source, units, "x"), reader)
    network.run(lengths.max() * clock.dt, namespace={})
    return outputs

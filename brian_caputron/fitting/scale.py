"""How strongly the training samples drive an output, which sets the scale of the start and of the rate."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from brian_caputron.core.dynamics import THRESHOLD, Dynamics
from brian_caputron.core.inputs import EncodedRows, Inputs
from brian_caputron.core.rule import Rule
from brian_caputron.errors import TrainingWarning, warn
from brian_caputron.fast.backend import FastBackend

SAMPLES_MEASURED = 200
MOST_VALUES = 20_000_000  # held at once
EQUAL_OUTPUTS = 12  # one would do, but would be compiled apart from the default recipe's usual width
START_SPREAD = 0.1
USUAL_HEIGHT = 4.0  # of w − c in a trained network, in units of the even weight that reaches the threshold


@dataclass(frozen=True)
class Scale:
    """Means over samples of ΣK and ΣK² over the inputs, at the peak of an output whose weights are all 1."""

    potential: float
    squared_kernel: float

    def starting_weights(self, uniform: NDArray[np.float64]) -> NDArray[np.float64]:
        """Spread numbers from [0, 1) around the weight that brings an average sample to the threshold."""
        return THRESHOLD / self.potential * (1 + START_SPREAD * (2 * uniform - 1))

    def rate(self, peak_shift: float, rule: Rule) -> float:
        """The λ at which an update moves an average peak by about ``peak_shift``.

        That holds for ``gamma="equation"``; the authors' factor keeps its larger step.
        """
        factor = Rule(rule.alpha).fractional_factor(USUAL_HEIGHT * THRESHOLD / self.potential)
        return float(peak_shift / (self.squared_kernel * factor))


def measure_scale(inputs: Inputs, dynamics: Dynamics) -> Scale:
    count = min(len(inputs), SAMPLES_MEASURED, most_samples(inputs.n_inputs))
    k = kernels_at_peak(inputs.take(np.linspace(0, len(inputs) - 1, count).astype(np.int64)), dynamics)
    driven = np.count_nonzero(k.any(axis=1))
    return Scale(float(k.sum() / driven), float((k**2).sum() / driven)) if driven else Scale(1.0, 1.0)


def most_samples(n_inputs: int) -> int:
    """How many samples to give ``kernels_at_peak`` at once."""
    return max(2, MOST_VALUES // n_inputs)


def kernels_at_peak(inputs: Inputs, dynamics: Dynamics) -> NDArray[np.float64]:
    """K under equal weights, as (samples, inputs). From the fast path, so all back ends share one start."""
    backend, free = FastBackend(), Dynamics(dynamics.grid, dynamics.kernel, winner_take_all=False)
    raster, kernel = backend.prepare(inputs, free), dynamics.kernel(dynamics.grid.times)
    weights = np.ones((min(EQUAL_OUTPUTS, most_samples(raster.n_inputs)), raster.n_inputs))
    peak_steps = backend.simulate(raster, free, weights).peak_steps[:, 0]
    samples = np.repeat(np.arange(len(raster)), np.diff(raster.offsets))
    own = slice(raster.offsets[0], raster.offsets[-1])
    k = kernel[np.maximum(peak_steps[samples] - raster.steps[own], 0)]
    sums = np.bincount(samples * raster.n_inputs + raster.indices[own], k, len(raster) * raster.n_inputs)
    return sums.astype(np.float64, copy=False).reshape(len(raster), -1)


def warn_if_no_input_fires(inputs: Inputs, dynamics: Dynamics) -> bool:
    """Whether it warned. The first sample usually settles the question."""
    for start, stop in ((0, 1), *((n, n + 1000) for n in range(1, len(inputs), 1000))):
        raster = FastBackend().prepare(inputs[start:stop], dynamics)
        if raster.offsets[-1] > raster.offsets[0]:
            return False
    remedy = (
        "Scale the values up (the paper's MNIST recipe wants pixels from 0 to 255), or use another encoder."
        if isinstance(inputs, EncodedRows)
        else "Check the spike times against the grid."
    )
    warn(f"No input ever fires, so the network has nothing to learn from. {remedy}", TrainingWarning)
    return True

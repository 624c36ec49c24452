"""How strongly the training samples drive an output, which sets the scale of the start and of the rate."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from brian_caputron.engines.fast.engine import FastEngine
from brian_caputron.learning.paper_rule import Rule
from brian_caputron.model.network import THRESHOLD, Network, one_layer_network
from brian_caputron.spikes.inputs import Raster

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


def measure_scale(raster: Raster, blank: Network) -> Scale:
    count = min(len(raster), SAMPLES_MEASURED, most_samples(raster.n_inputs))
    k = kernels_at_peak(raster.take(np.linspace(0, len(raster) - 1, count).astype(np.int64)), blank)
    driven = np.count_nonzero(k.any(axis=1))
    return Scale(float(k.sum() / driven), float((k**2).sum() / driven)) if driven else Scale(1.0, 1.0)


def most_samples(n_inputs: int) -> int:
    """How many samples to give ``kernels_at_peak`` at once."""
    return max(2, MOST_VALUES // n_inputs)


def kernels_at_peak(raster: Raster, blank: Network) -> NDArray[np.float64]:
    """K under equal weights, as (samples, inputs). From the fast engine, so that all share one start."""
    kernel, weights = (
        blank.layers[0].kernel,
        np.ones((min(EQUAL_OUTPUTS, most_samples(raster.n_inputs)), raster.n_inputs)),
    )
    peak_steps = FastEngine().run(one_layer_network(weights, kernel, blank.grid), raster).score_steps[:, 0]
    samples, indices, steps = raster.listed()
    k = kernel(blank.grid.times)[np.maximum(peak_steps[samples] - steps, 0)]
    sums = np.bincount(samples * raster.n_inputs + indices, k, len(raster) * raster.n_inputs)
    return sums.astype(np.float64, copy=False).reshape(len(raster), -1)

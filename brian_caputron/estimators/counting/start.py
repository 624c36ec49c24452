"""The weights from which a counter sets out."""

import numpy as np
from numpy.typing import NDArray

from brian_caputron.learning.counting_rule import CountingRule
from brian_caputron.model.network import Array
from brian_caputron.spikes.inputs import Raster

MEAN_POTENTIAL = 0.45  # from well above zero, a reset holds the neuron back from firing twice for one event
SPREAD = 0.15  # of the potential around that mean, for Poisson input
LARGEST_BUMP = 0.5  # sparse input would ask for weights so large that any one spike fires the neuron
FADING = 0.5  # from one delay to the next, so that the neuron learns to fire as early as it can
CHANCE = 0.2  # the random part of the weights, beside the part that the counts suggest


def activity_of(streams: Raster) -> Array:
    """Each input's mean number of spikes in a step."""
    assert streams.lengths is not None
    return _weighted_counts(streams, np.ones((len(streams), 1)))[0] / streams.lengths.sum()


def draw_start(
    streams: Raster, counts: NDArray[np.int64], rule: CountingRule, taps: int, generator: np.random.Generator
) -> Array:
    """Of shape (outputs, inputs, taps), tilted towards the inputs that fire more where the count is high.

    From random weights, a neuron may spend thousands of trials on the wrong peaks.
    """
    activity, is_active = rule.activity, rule.activity > 0
    sizes = np.column_stack([np.ones(len(streams)), np.diff(streams.offsets)])
    surprises = counts - sizes @ np.linalg.lstsq(sizes, counts)[0]  # a long sample has more of everything
    surprises[abs(surprises) < 1e-9] = 0
    tilt = _weighted_counts(streams, surprises) / (activity + activity.mean())
    noise = generator.normal(size=(*tilt.shape, taps))
    weights = _standardized(tilt[:, :, None], activity) + CHANCE * _standardized(noise, activity)
    shares = FADING ** np.arange(taps)
    weights = (
        _standardized(weights, activity)
        * shares
        * SPREAD
        / np.sqrt((shares @ shares) * (rule.kernel @ rule.kernel))
    )
    mean = MEAN_POTENTIAL / (taps * activity.sum() * rule.kernel.sum())
    largest = LARGEST_BUMP / rule.kernel.max()
    return (np.clip(weights, -largest, largest) + min(mean, largest / 4)) * is_active[:, None]


def _weighted_counts(streams: Raster, factors: Array) -> Array:
    """Each input's spikes, summed over the samples with each column of ``factors``."""
    totals = np.zeros((factors.shape[1], streams.n_inputs))
    for sample, own in enumerate(factors):
        totals += own[:, None] * np.bincount(streams.spikes(sample)[0], minlength=streams.n_inputs)
    return totals


def _standardized(weights: Array, activity: Array) -> Array:
    """So that a step's input through each tap has a mean of 0 and a variance of 1, or else is 0."""
    centred = weights - np.average(weights, axis=1, weights=activity, keepdims=True)
    spread = np.sqrt((centred**2 * activity[:, None]).sum(axis=1, keepdims=True))
    is_spread = spread > 1e-9 * abs(weights).max(axis=1, keepdims=True) * np.sqrt(activity.sum())
    return np.divide(centred, spread, out=np.zeros_like(centred), where=is_spread)

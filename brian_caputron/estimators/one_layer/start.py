"""The random starting weights, which give each of a class's neurons its own part of the class.

Only a class's highest neuron learns. From an even start, the first one to be raised would win most later
samples too, and the rest would stay idle.
"""

import numpy as np
from numpy.typing import NDArray

from brian_caputron.estimators.one_layer.scale import Scale, kernels_at_peak, most_samples
from brian_caputron.model.network import Network
from brian_caputron.spikes.inputs import Raster

# Over all samples, a neuron's first peaks have about this mean and standard deviation, in thresholds.
# The deviation grows with the fourth root of the number of neurons, whose clusters then lie closer together.
MEAN_PEAK, PEAK_SPREAD = 0.5, 0.3
SAMPLES_PER_NEURON = 30
BACKGROUND_SAMPLES = 300
CLUSTERING_ROUNDS = 5


def draw_start(
    blank: Network,
    neurons_per_class: int,
    scale: Scale | None,
    raster: Raster,
    targets: NDArray[np.int64],
    generator: np.random.Generator,
) -> NDArray[np.float64]:
    """Without a ``scale``, the paper's start: uniform on [0, 1)."""
    shape = blank.n_outputs, blank.n_inputs
    if scale is None:
        return generator.random(shape)
    weights = scale.starting_weights(generator.random(shape))
    if neurons_per_class == 1:
        return weights
    by_class = weights.reshape(-1, neurons_per_class, shape[1])
    return _specialise(by_class, raster, targets, blank, generator).reshape(shape)


def _specialise(
    weights: NDArray[np.float64],
    inputs: Raster,
    targets: NDArray[np.int64],
    blank: Network,
    generator: np.random.Generator,
) -> NDArray[np.float64]:
    """Tilt even ``weights``, of shape (classes, neurons, inputs), each towards one cluster of its class."""
    _, neurons, n_inputs = weights.shape
    order, most = generator.permutation(len(targets)), most_samples(n_inputs)

    def patterns_of(samples: NDArray[np.int64]) -> NDArray[np.float64]:
        return kernels_at_peak(inputs.take(samples[:most]), blank)

    background = patterns_of(order[:BACKGROUND_SAMPLES])
    usual = background.mean(axis=0)
    tilted = MEAN_PEAK * weights
    for group, rows in enumerate(tilted):
        own = order[targets[order] == group][: SAMPLES_PER_NEURON * neurons]
        if len(own) == 0 or not usual.any():
            continue
        tilts = _cluster_centres(patterns_of(own), neurons) - usual
        tilts -= (tilts @ usual / usual.sum())[:, None]  # so that the usual sample's peak stays as it is
        spreads = (background @ tilts.T).std(axis=0)
        varies = spreads > 1e-9 * (usual @ usual)
        rows[: len(tilts)][varies] += PEAK_SPREAD * neurons**0.25 * tilts[varies] / spreads[varies, None]
    return tilted


def _cluster_centres(patterns: NDArray[np.float64], clusters: int) -> NDArray[np.float64]:
    """k-means from the first patterns. scikit-learn's sums in threads, so a seed would not fix its result."""
    centres = patterns[:clusters].copy()
    for _ in range(CLUSTERING_ROUNDS):
        nearest = ((centres**2).sum(axis=1) - 2 * patterns @ centres.T).argmin(axis=1)
        for cluster in np.unique(nearest):
            centres[cluster] = patterns[nearest == cluster].mean(axis=0)
    return centres

"""Where a regressor's outputs stand, and how far to trust their spread."""

import numpy as np
from numpy.typing import NDArray
from scipy.cluster.vq import vq
from scipy.spatial.distance import cdist
from scipy.stats import norm

from brian_caputron.learning.places import Places, Space
from brian_caputron.model.network import Array

PLACES, PLACES_PER_COORDINATE = 32, 4
OUTWARD = 1.3  # a mean of places could never reach the outermost values otherwise
WIDTH = 1.5  # of a field, in distances between neighbours
NARROWEST = 2  # a column counts as at least 1/2 as wide as the others, whatever its unit
MOST_CLUSTERED, ROUNDS = 5000, 20
COVERED = np.array([1.0, 2.0])  # spreads, within which the truth should lie as often as for a normal error


def space_of(values: Array, periods: Array) -> Space:
    """Columns share their scale as far as they can, so that a distance is one in the target's own space."""
    wraps, spreads = periods > 0, values.std(axis=0)
    shared = np.sqrt(np.mean(spreads[~wraps] ** 2)) if not wraps.all() else 0
    scales = np.minimum(NARROWEST * spreads, shared)
    lowest = np.where(values.min(axis=0) < 0, -periods / 2, 0)
    return Space(
        np.where(wraps, lowest, values.mean(axis=0)),
        np.where(wraps, periods / (2 * np.pi), np.where(scales > 0, scales, 1)),
        periods,
    )


def find_places(space: Space, values: Array, pull: float, generator: np.random.Generator) -> Places:
    """With no time to ``settle``, which depends on the stretches that they are to judge."""
    points = space.points(values)
    centres = OUTWARD * clusters(points, max(PLACES, PLACES_PER_COORDINATE * points.shape[1]), generator)[0]
    neighbours = np.sort(cdist(centres, centres))[:, 1] if len(centres) > 1 else np.ones(1)
    width = WIDTH * float(np.median(neighbours)) * min(len(centres) / PLACES, 1) ** 0.5
    return Places(space, centres, width, pull, settle=0, widening=np.ones(values.shape[1]))


def clusters(points: Array, most: int, generator: np.random.Generator) -> tuple[Array, NDArray[np.int64]]:
    """By k-means, the centres and each point's. scikit-learn's would depend on the number of threads."""
    some = generator.permutation(points)[:MOST_CLUSTERED]
    centres, distances = [some[0]], ((some - some[0]) ** 2).sum(axis=1)
    while len(centres) < most and distances.max() > 1e-12:
        centres.append(generator.choice(some, p=distances / distances.sum()))
        distances = np.minimum(distances, ((some - centres[-1]) ** 2).sum(axis=1))
    for _ in range(ROUNDS):
        nearest = vq(some, np.array(centres))[0]
        centres = [some[nearest == own].mean(axis=0) for own in np.unique(nearest)]
    return np.array(centres), vq(points, np.array(centres))[0].astype(np.int64)


def widening_of(places: Places, potentials: Array, truth: Array) -> Array:
    """The ``widening`` at which the spreads cover these held-out samples."""
    misses, spreads = (
        abs(places.space.misses(places.estimates(potentials), truth)),
        places.spreads(potentials),
    )
    ratios = np.quantile(misses / np.where(spreads > 0, spreads, np.inf), 2 * norm.cdf(COVERED) - 1, axis=0)
    varies = np.median(spreads, axis=0) > 1e-9 * places.space.scales  # a constant has shown nothing
    return places.widening * np.where(varies, (ratios / COVERED[:, None]).mean(axis=0), 1)

"""The objective of a network that estimates numbers. It is the paper's receptive fields, turned round.

Each output stands for a place in the target's space. The estimate is the mean of the places under the softmax
of the potentials. The loss is the cross-entropy with the places' fields, plus the estimate's distance from
the truth. A column that wraps is a point on a circle.
"""

from dataclasses import dataclass

import numpy as np
from scipy.spatial.distance import cdist

from brian_caputron.learning.backpropagation import through_readout
from brian_caputron.learning.cross_entropy import softmax
from brian_caputron.model.network import Array, Network
from brian_caputron.model.record import Record

ROUNDED_WITHIN = 0.1  # of the target's spread: a smaller miss costs its square


@dataclass(frozen=True, eq=False)
class Space:
    """From the columns of y to points with a spread of about 1, and back.

    ``periods`` is 0 for a column that does not wrap, which is then taken from its ``origin`` in units of its
    ``scale``. One that wraps runs from its ``origin`` on, and adds its sine as a further coordinate.
    """

    origins: Array
    scales: Array
    periods: Array

    def points(self, values: Array) -> Array:
        points, wraps = (values - self.origins) / self.scales, self.periods > 0
        sines, points[:, wraps] = np.sin(points[:, wraps]), np.cos(points[:, wraps])
        return np.hstack([points, sines])

    def values(self, points: Array) -> Array:
        values, sines = points[:, : len(self.periods)].copy(), points[:, len(self.periods) :]
        if sines.size:
            wraps = self.periods > 0
            values[:, wraps] = np.arctan2(sines, values[:, wraps]) % (2 * np.pi)
        return self.origins + self.scales * values

    def misses(self, estimates: Array, truth: Array) -> Array:
        """The signed differences, by the shorter way round."""
        return shorter_way(estimates - truth, self.periods)


@dataclass(frozen=True, eq=False)
class Places:
    """``centres`` are points of the ``space``, with fields of this ``width``. ``pull`` weighs the distance.

    The target of a trial is a row of values. That of a stretch of a stream holds, for each step, the values
    and then their weight: (columns + 1, steps). Its first ``settle`` steps teach nothing. ``widening`` is
    each column's factor on the spread of the places, as measured on held-out samples.
    """

    space: Space
    centres: Array
    width: float
    pull: float
    settle: int
    widening: Array

    def estimates(self, potentials: Array) -> Array:
        """From the outputs' potentials, of shape (samples, places), to (samples, columns)."""
        shares = softmax(potentials)
        return self.space.values(np.einsum("sp,pc->sc", shares, self.centres))  # the same for any batch

    def spreads(self, potentials: Array) -> Array:
        shares, estimates = softmax(potentials), self.estimates(potentials)
        variance = np.zeros_like(estimates)
        for share, place in zip(shares.T, self.space.values(self.centres), strict=True):
            variance += share[:, None] * self.space.misses(estimates, place) ** 2
        return self.widening * np.sqrt(variance)

    def slopes(self, network: Network, record: Record, targets: Array) -> Array:
        potentials, values, weights = self._judged(record, targets)
        shares, points = softmax(potentials), self.space.points(values)
        estimates = shares @ self.centres
        away = (estimates - points) / _rounded_length(estimates - points)[:, None]
        in_distance = shares * (away @ self.centres.T - (away * estimates).sum(axis=1, keepdims=True))
        errors = weights[:, None] * (shares - self._tuning(points) + self.pull * in_distance)
        if targets.ndim == 2:
            return through_readout(network, record, errors)
        slopes = np.zeros_like(record.potentials[-1]).swapaxes(1, 2)
        slopes[:, self.settle :][targets[:, -1, self.settle :] > 0] = errors
        return slopes.swapaxes(1, 2)

    def figures(self, network: Network, record: Record, targets: Array) -> dict[str, float]:
        return {
            name: len(targets) * own
            for name, own in self.mean_figures(*self._judged(record, targets)).items()
        }

    def mean_figures(
        self, potentials: Array, values: Array, weights: Array | None = None
    ) -> dict[str, float]:
        """The loss, and the ``"error"``: the distance from the truth, in the target's units."""
        below_best, points = potentials - potentials.max(axis=1, keepdims=True), self.space.points(values)
        total = (shares := np.exp(below_best)).sum(axis=1, keepdims=True)
        estimates = shares / total @ self.centres
        losses = (self._tuning(points) * (np.log(total) - below_best)).sum(axis=1)
        losses += self.pull * _rounded_length(estimates - points)
        errors = np.linalg.norm(self.space.misses(self.space.values(estimates), values), axis=1)
        return {"loss": np.average(losses, weights=weights), "error": np.average(errors, weights=weights)}

    def _judged(self, record: Record, targets: Array) -> tuple[Array, Array, Array]:
        """The potentials that have a target, those targets, and their weights."""
        if targets.ndim == 2:
            return record.scores, targets, np.ones(len(targets))
        potentials, wanted = (
            own.swapaxes(1, 2)[:, self.settle :] for own in (record.potentials[-1], targets)
        )
        known = wanted[is_known := wanted[:, :, -1] > 0]
        return potentials[is_known], known[:, :-1], known[:, -1]

    def _tuning(self, points: Array) -> Array:
        return softmax(cdist(points, self.centres, "sqeuclidean") / (-2 * self.width**2))


def shorter_way(differences: Array, periods: Array) -> Array:
    """Each column's differences, within half its period of 0. A period of 0 changes nothing."""
    return differences - periods * np.round(differences / np.where(periods > 0, periods, np.inf))


def _rounded_length(misses: Array) -> Array:
    return np.sqrt((misses**2).sum(axis=1) + ROUNDED_WITHIN**2)

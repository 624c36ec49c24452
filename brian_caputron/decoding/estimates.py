"""Means over held-out answers, with their 95% intervals."""

from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.special import ndtri, stdtrit

from brian_caputron.decoding.sharing import Numbers

Z = float(ndtri(0.975))

Floats = NDArray[np.float64]


class Estimate(NamedTuple):
    value: Floats
    low: Floats
    high: Floats


@dataclass(frozen=True)
class HeldOut:
    """For each answer, its true class, its trial and its block. Answers to one trial count as one.

    The values that the methods take have the answers on their last axis.
    """

    truth: Numbers
    trials: Numbers
    blocks: Numbers
    dependence: int

    def __getitem__(self, kept: NDArray[np.bool_]) -> "HeldOut":
        return HeldOut(self.truth[kept], self.trials[kept], self.blocks[kept], self.dependence)

    @property
    def classes(self) -> int:
        return len(np.unique(self.truth))

    def weights(self, is_balanced: bool) -> Floats:
        weights = 1 / np.bincount(self.truth)[self.truth] if is_balanced else np.ones(len(self.truth))
        return weights / weights.sum()

    def mean(self, values: NDArray[Any]) -> Estimate:
        """With all classes weighed alike."""
        weights = self.weights(is_balanced=True)
        value = values @ weights
        variance = np.maximum(*(_variance(values, weights, own) for own in (self.trials, self.blocks)))
        reach = Z * np.sqrt(self.dependence * variance)
        return Estimate(value, value - reach, value + reach)

    def share(self, hits: NDArray[Any], is_balanced: bool = True) -> Estimate:
        """Wilson's interval, for as many independent trials as the answers are worth."""
        weights = self.weights(is_balanced)
        value = np.average(hits, axis=-1, weights=weights) if is_balanced else hits.mean(axis=-1)
        spread = np.maximum(value * (1 - value), 1e-12)
        each = np.sum(np.bincount(self.trials, weights) ** 2)
        slack = Z**2 * self.dependence * np.maximum(each, _variance(hits, weights, self.blocks) / spread)
        centre, reach = value + slack / 2, np.sqrt(slack * spread + slack**2 / 4)
        low, high = (centre - reach) / (1 + slack), (centre + reach) / (1 + slack)
        return Estimate(value, np.clip(low, 0, value), np.clip(high, value, 1))

    def interval(self, answers: Numbers, is_significant: bool, is_balanced: bool) -> tuple[float, float]:
        """Of the accuracy. Unless that is significant, the interval reaches what guessing gets.

        Drift can lift it above that. Folds that train on each other can push it far below: a held-out block
        resembles its neighbours, which have other labels.
        """
        _, low, high = self.share(answers == self.truth, is_balanced)
        if is_significant:
            return float(low), float(high)
        answered = np.bincount(answers, minlength=self.truth.max() + 1) / len(answers)
        guess = self.weights(is_balanced) @ answered[self.truth]
        below, above = np.clip([guess - 1e-12, guess + 1e-12], 0, 1)
        return float(min(low, below)), float(max(high, above) if self.dependence > 1 else high)


def _variance(values: NDArray[Any], weights: Floats, sets: Numbers) -> Floats:
    """Of the mean, from how the sets differ. It is widened by Student's t, as for five sets at the fewest."""
    order = np.argsort(sets, kind="stable")
    firsts = np.unique(sets[order], return_index=True)[1]
    errors = (values - (values @ weights)[..., None]) * weights
    squares, freedom = np.add.reduceat(errors[..., order], firsts, axis=-1) ** 2, max(len(firsts) - 1, 1)
    return squares.sum(axis=-1) * len(firsts) / freedom * (stdtrit(max(freedom, 4), 0.975) / Z) ** 2

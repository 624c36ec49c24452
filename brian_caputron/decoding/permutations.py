"""The p-value: the model's held-out answers stay, and the labels are shuffled.

That is exact for one fold, and for folds that train only on earlier ones. Where folds train on each other,
a chance likeness of two trials helps twice, once for each of them, which up to doubles the variance of the
hits. So there the shuffled scores are spread out by √2.
"""

from functools import partial

import numpy as np
from numpy.typing import NDArray
from scipy.special import erfinv

from brian_caputron.decoding.jobs import Jobs
from brian_caputron.decoding.sharing import Numbers, crossed, first_of_each
from brian_caputron.errors import warn

LEVEL = 0.05
SHUFFLES_IN_A_JOB = 500


class Shuffles:
    """Labels move within a stratum, and the trials of a bundle, which have one label, move as one.

    Strata that hold a single class trade their labels with each other instead.
    """

    def __init__(self, y: Numbers, bundles: Numbers, strata: Numbers) -> None:
        strata = crossed(strata)
        is_pure = np.bincount(strata[first_of_each(crossed(strata, y))])[strata] == 1
        self.strata = np.where(is_pure, -1, strata)
        self.bundles = crossed(self.strata, np.where(is_pure, strata, bundles))  # in order of stratum
        first = first_of_each(self.bundles)
        self.labels, self._strata = y[first], self.strata[first]

    def draw(self, generator: np.random.Generator) -> Numbers:
        """A label for each bundle."""
        return self.labels[np.argsort(self._strata + generator.random(len(self.labels)) / 2)]


def shuffle_test(
    shuffles: Shuffles, answers: Numbers, dependence: float, count: int, seed: int, jobs: Jobs
) -> tuple[float, float]:
    """The p-value of the balanced accuracy, and its standard score.

    ``answers`` has a class for each entry of ``shuffles.bundles``.
    """
    table = np.zeros((len(shuffles.labels), max(answers.max(), shuffles.labels.max()) + 1))
    np.add.at(table, (shuffles.bundles, answers), 1)
    parts = [(first, min(SHUFFLES_IN_A_JOB, count - first)) for first in range(0, count, SHUFFLES_IN_A_JOB)]
    scores, is_unchanged = np.hstack(jobs.map(partial(_shuffled, shuffles, table, seed), parts, steps=0))
    if (is_unchanged.sum() + 1) / (count + 1) >= LEVEL:
        too_few = "permutations" if 1 / (count + 1) >= LEVEL else "trials, groups or blocks"
        warn(f"With so few {too_few}, the p-value cannot fall below {LEVEL}, whatever the spikes say.")
    lead = _score(table, table.sum(axis=1), shuffles.labels) - scores.mean()
    by_chance = np.sqrt(dependence) * (scores - scores.mean())
    p_value = (1 + np.count_nonzero(by_chance >= lead - 1e-9)) / (count + 1)
    # Accuracy stops at 100% while the classes move further apart. The score follows their distance.
    way = np.clip(lead / max(len(np.unique(shuffles.labels)) - scores.mean(), 1e-6), 1e-6, 0.98)
    stretch = erfinv(way) / way * 2 / np.sqrt(np.pi)
    return float(p_value), float(stretch * lead / max(by_chance.std(), 1e-6))


def _shuffled(
    shuffles: Shuffles, table: NDArray[np.float64], seed: int, part: tuple[int, int]
) -> NDArray[np.float64]:
    generator, sizes = np.random.default_rng([seed, part[0]]), table.sum(axis=1)
    drawn = (shuffles.draw(generator) for _ in range(part[1]))
    return np.transpose([(_score(table, sizes, own), np.array_equal(own, shuffles.labels)) for own in drawn])


def _score(table: NDArray[np.float64], sizes: NDArray[np.float64], labels: Numbers) -> float:
    """The sum of the classes' accuracies."""
    return float(np.sum(table[np.arange(len(labels)), labels] / np.bincount(labels, sizes)[labels]))

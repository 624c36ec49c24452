"""Whether slow drift could pass for the classes. It can only where the labels, too, change slowly."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy import special
from scipy.sparse import csr_array, vstack

from brian_caputron.decoding.bins import Bins
from brian_caputron.decoding.permutations import LEVEL, Shuffles
from brian_caputron.decoding.sharing import Numbers, crossed
from brian_caputron.spikes.patterns import SpikePatterns

BINS, MOST_COUNTS = 16, 5_000_000
LABEL_SHUFFLES, SPIKE_SHUFFLES = 199, 60
MOST_SHAMS = 400
CAUTION = 1.5  # the least that holds the level for a steady trend, the hardest case
TREND = 1.5  # its weight beside that of a part. Of all drifts, it shows least within the classes

Matrix = NDArray[np.float32]


class Drift(NamedTuple):
    """``score`` is the standard score of slow change within the classes. ``p_step`` tests whether the spikes
    jump more where the class changes than elsewhere, which no steady drift makes them do.
    """

    score: float
    p_step: float

    def p_value(self, model_score: float) -> float:
        """Small if the spikes step with the class, or if the model's evidence far exceeds that of drift.

        Drift that fools a decoder shows about as clearly within the classes as between them.
        """
        p_beyond = float(special.ndtr((CAUTION * max(self.score, 0) - model_score) / np.sqrt(2)))
        return min(2 * self.p_step, 2 * p_beyond, 1)


def measure(
    patterns: SpikePatterns, order: Numbers, shuffles: Shuffles, generator: np.random.Generator
) -> Drift | None:
    """None if the labels cluster in time no more than their shuffles. ``order`` lists the trials by time."""
    bundles, strata = shuffles.bundles[order], shuffles.strata[order]
    y = shuffles.labels[bundles]
    parts = _parts_that_cluster(shuffles, bundles, generator)
    if parts is None:
        return None
    views, cells = _views(patterns, order), crossed(y, strata)
    score = max(_slow_change(view, cells, min(3 * parts, len(y) // 2), generator) for view in views)
    return Drift(score, min(1, len(views) * min(_step_test(view, y, strata) for view in views)))


def runs_of(y: Numbers) -> Numbers:
    """The number of each entry's run of equal values."""
    return np.r_[0, np.cumsum(y[1:] != y[:-1])]


def _parts_that_cluster(shuffles: Shuffles, bundles: Numbers, generator: np.random.Generator) -> int | None:
    """Into how many parts the session is best cut to show that the classes are not evenly spread."""
    trials, classes = len(bundles), shuffles.labels.max() + 1
    numbers = 2 ** np.arange(1, max(int(np.log2(trials)), 2))
    places = [np.arange(trials) * number // trials * classes for number in numbers]

    def unevenness(labels: Numbers) -> list[float]:
        y = labels[bundles]
        weights = 1 / np.bincount(y)[y]
        return [np.bincount(own + y)[own + y] @ weights for own in places]

    drawn = (shuffles.draw(generator) for _ in range(LABEL_SHUFFLES))
    found = np.array([unevenness(shuffles.labels), *map(unevenness, drawn)])
    scores = (found - found.mean(axis=0)) / (found.std(axis=0) + 1e-6)
    if np.mean(scores.max(axis=1) >= scores[0].max() - 1e-6) > LEVEL:
        return None
    return int(numbers[np.argmax((found[0] - found[1:].mean(axis=0)) / (found[1:].std(axis=0) + 1e-6))])


def _views(patterns: SpikePatterns, order: Numbers) -> list[Matrix]:
    """Standardised counts of the busiest units: in the trial, and in bins, as latencies drift too."""
    fired = np.bincount(patterns.indices, minlength=patterns.n_inputs)
    units = np.argsort(-fired, kind="stable")[: max(MOST_COUNTS // (BINS * len(order)), 8)]
    binned = Bins(patterns, BINS).of_units(units)[order]
    roots = [np.sqrt(own) for own in (binned.sum(axis=2), binned.reshape(len(order), -1))]
    return [(own - own.mean(axis=0)) / (own.std(axis=0) + np.float32(1e-3)) for own in roots]


def _slow_change(view: Matrix, cells: Numbers, parts: int, generator: np.random.Generator) -> float:
    """How much the parts of the session differ and follow a trend, against shuffles within each cell."""
    trials, by_cell = np.arange(len(cells)), np.argsort(cells, kind="stable")
    means = csr_array((1 / np.bincount(cells)[cells], (cells, trials)))
    rest, trend = (own - (means @ own)[cells] for own in (view, trials))
    sums = csr_array(
        (np.full(len(cells), np.sqrt(parts / len(cells))), (trials * parts // len(cells), trials))
    )
    contrasts = vstack([sums, csr_array(TREND * trend[None] / (np.linalg.norm(trend) or 1))], "csc")[
        :, by_cell
    ]
    orders = [by_cell, *(np.argsort(cells + generator.random(len(cells)) / 2) for _ in range(SPIKE_SHUFFLES))]
    true, *shuffled = (np.sum((contrasts @ rest[own]) ** 2) for own in orders)
    return float((true - np.mean(shuffled)) / (np.std(shuffled) + 1e-3))


def _step_test(view: Matrix, y: Numbers, strata: Numbers) -> float:
    """An F test of the jumps where the class changes, against sham jumps within the runs of a class."""
    runs = runs_of(crossed(y, strata))
    width = max(len(y) // (runs[-1] + 1) // 5, 1)
    at = np.arange(width, len(y) - width + 1)
    at = at[(runs[at - width] == runs[at - 1]) & (runs[at] == runs[at + width - 1])]
    changes = _spaced(at[(y[at - 1] != y[at]) & (strata[at - 1] == strata[at])], 2 * width)
    shams = _spaced(at[runs[at - 1] == runs[at]], width)
    shams = shams[:: len(shams) // MOST_SHAMS + 1]
    if len(changes) == 0 or len(shams) < 4:
        return 1.0
    total = np.vstack([np.zeros(view.shape[1]), view.cumsum(axis=0, dtype=float)])
    jumps, usual = (total[own + width] - 2 * total[own] + total[own - width] for own in (changes, shams))
    jumps, usual = jumps - usual.mean(axis=0), usual - usual.mean(axis=0)  # a trend is no step
    before, after = y[changes - 1], y[changes]
    pairs, steps = crossed(np.minimum(before, after), np.maximum(before, after)), []
    for pair in range(pairs.max() + 1):
        signs = np.sign(after - before)[pairs == pair]
        steps.append(
            np.sum((signs @ jumps[pairs == pair]) ** 2) / (len(signs) + signs.sum() ** 2 / len(shams))
        )
    products = usual @ usual.T
    size = products.trace() / (len(shams) - 1) + 1e-9
    # Units that vary together count as fewer. Shams that share trials share noise, and count as fewer too.
    are_apart = np.abs(shams[:, None] - shams) >= 2 * width
    dimensions = np.clip(size**2 / (np.mean(products[are_apart] ** 2) + 1e-18), 1, view.shape[1])
    return float(special.fdtrc(len(steps) * dimensions, len(shams) * dimensions / 2, np.mean(steps) / size))


def _spaced(places: Numbers, gap: int) -> Numbers:
    kept: list[int] = []
    for place in places.tolist():
        if not kept or place >= kept[-1] + gap:
            kept.append(place)
    return np.array(kept, dtype=np.int64)

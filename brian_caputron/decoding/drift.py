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
DISCOUNT = 0.75  # for each class in a row. By simulation, the least that holds the level for a steady trend

Matrix = NDArray[np.float64]


class Drift(NamedTuple):
    """``score`` is the standard score of slow change within the classes. ``p_step`` tests whether the spikes
    jump more where the class changes than elsewhere, which no steady drift makes them do.
    """

    score: float
    p_step: float
    classes_in_a_row: float

    def p_value(self, model_score: float) -> float:
        """Small if the spikes step with the class, or if the model's evidence far exceeds that of drift.

        Drift that fools a decoder shows within the classes too: the less, the shorter each one's turn.
        """
        beyond = model_score / (DISCOUNT * self.classes_in_a_row) - max(self.score, 0)
        return min(2 * self.p_step, 2 * float(special.ndtr(-beyond)), 1)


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
    p_step = min(1, len(views) * min(_step_test(view, y, strata) for view in views))
    return Drift(score, p_step, max((y.max() + 1) ** 2 / (runs_of(y)[-1] + 1), 2))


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
        return [*(np.bincount(own + y)[own + y] @ weights for own in places), np.sum(y[1:] == y[:-1])]

    drawn = (shuffles.draw(generator) for _ in range(LABEL_SHUFFLES))
    found = np.array([unevenness(shuffles.labels), *map(unevenness, drawn)])
    scores = (found - found.mean(axis=0)) / (found.std(axis=0) + 1e-6)
    if np.mean(scores.max(axis=1) >= scores[0].max() - 1e-6) > LEVEL:
        return None
    best = np.argmax((found[0] - found[1:].mean(axis=0)) / (found[1:].std(axis=0) + 1e-6))
    return int([*numbers, runs_of(shuffles.labels[bundles])[-1] + 1][best])  # the last test is of neighbours


def _views(patterns: SpikePatterns, order: Numbers) -> list[Matrix]:
    """Standardised counts of the busiest units: in the trial, and in bins, as latencies drift too."""
    fired = np.bincount(patterns.indices, minlength=patterns.n_inputs)
    units = np.argsort(-fired, kind="stable")[: max(MOST_COUNTS // (BINS * len(order)), 8)]
    binned = Bins(patterns, BINS).of_units(units)[order]
    roots = [np.sqrt(own) for own in (binned.sum(axis=2), binned.reshape(len(order), -1))]
    return [(own - own.mean(axis=0, dtype=float)) / (own.std(axis=0) + 1e-3) for own in roots]


def _slow_change(view: Matrix, cells: Numbers, parts: int, generator: np.random.Generator) -> float:
    """How much the parts of the session differ and follow a trend, against shuffles within each cell."""
    trials, by_cell = np.arange(len(cells)), np.argsort(cells, kind="stable")
    means = csr_array((1 / np.bincount(cells)[cells], (cells, trials)))
    rest, trend = (own - (means @ own)[cells] for own in (view, trials))
    size, cuts = len(cells) / parts, (trials * parts / len(cells) + shift for shift in (0, 0.5))
    sums = [csr_array((np.full(len(cells), (2 * size) ** -0.5), (own.astype(int), trials))) for own in cuts]
    slope = csr_array(parts**0.25 * trend[None] / (np.linalg.norm(trend) or 1))  # weighs as all parts do
    contrasts = vstack([*sums, slope], "csc")[:, by_cell]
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
    jumps, usual = (_jumps(own, width, len(y)) for own in (changes, shams))
    trend, before, after = usual.mean(axis=0), y[changes - 1], y[changes]
    pairs, steps = crossed(np.minimum(before, after), np.maximum(before, after)), []
    for pair in range(pairs.max() + 1):
        signs = np.sign(after - before) * (pairs == pair)
        contrast = signs @ jumps - signs.sum() * trend  # a trend is no step
        steps.append(np.sum((contrast @ view) ** 2) / (contrast @ contrast) * 2 * width)
    usual = usual @ view - trend @ view
    products = usual @ usual.T
    size = products.trace() / (len(shams) - 1) + 1e-9
    # Units that vary together count as fewer. Shams that share trials share noise, and count as fewer too.
    are_apart = np.abs(shams[:, None] - shams) >= 2 * width
    dimensions = np.clip(size**2 / (np.mean(products[are_apart] ** 2) + 1e-18), 1, view.shape[1])
    return float(special.fdtrc(len(steps) * dimensions, len(shams) * dimensions / 2, np.mean(steps) / size))


def _jumps(places: Numbers, width: int, trials: int) -> csr_array:
    """A row for each place, which takes the trials just before it from those just after."""
    columns = (places[:, None] + np.arange(-width, width)).ravel()
    signs = np.tile(np.repeat([-1.0, 1.0], width), len(places))
    return csr_array((signs, columns, np.arange(len(places) + 1) * 2 * width), (len(places), trials))


def _spaced(places: Numbers, gap: int) -> Numbers:
    kept: list[int] = []
    for place in places.tolist():
        if not kept or place >= kept[-1] + gap:
            kept.append(place)
    return np.array(kept, dtype=np.int64)

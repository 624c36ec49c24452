"""Values for the gaps of a series. A line across each would be smoother than the series, and vary less."""

import numpy as np
from numpy.typing import NDArray

Array = NDArray[np.float64]
Triples = NDArray[np.intp]
"""Of shape (3, n): steps in the middle row, with an earlier and a later step around each."""

NEARBY = 4  # a gap borrows from within this fraction of the series, as a series may change over time


def fill_gaps(x: Array) -> Array:
    """Channels with the same gaps borrow from the same steps. A channel without any value stays NaN."""
    filled, alike = x.copy(), dict[bytes, list[int]]()
    for channel, missing in enumerate(np.isnan(x)):
        if missing.any() and not missing.all():
            alike.setdefault(missing.tobytes(), []).append(channel)
    for channels in alike.values():
        first, last = np.flatnonzero(~np.isnan(x[channels[0]]))[[0, -1]]
        inner = _fill_between(x[channels, first : last + 1])
        filled[channels] = np.pad(inner, ((0, 0), (first, x.shape[1] - 1 - last)), "reflect")
    return filled


def _fill_between(x: Array) -> Array:
    """Fill the middle of each gap, and then those of its halves.

    A middle borrows the value of a known step whose neighbours are about as far away. That value moves by
    the difference between the two lines through their neighbours, as far as such lines predict this series.
    So a smooth series gets nearly a line, and noise gets more noise.
    """
    known = np.flatnonzero(~np.isnan(x[0]))
    if len(known) < 3:
        return np.array([np.interp(np.arange(x.shape[1]), known, channel[known]) for channel in x])
    longest = min(int(np.diff(known).max()), (len(known) + 3) // 4)
    strides = 2 ** np.arange(longest.bit_length())
    examples = np.hstack([[known[: -2 * n], known[n:-n], known[2 * n :]] for n in strides])
    # Where lines predict little, the distance hardly matters, and more lenders are better than apt ones.
    closest = examples[:, : len(known) - 2]
    enough = int((1 - _slope(_lines(x, closest), x[:, closest[1]]).mean()) ** 2 * (len(known) - 3))
    examples = examples[:, np.argsort(examples[1], kind="stable")]
    reaches, rng = _reach(examples), np.random.default_rng(0)
    while len(known) < x.shape[1]:
        before = np.flatnonzero(np.diff(known) > 1)
        gaps = np.array([known[before], (known[before] + known[before + 1]) // 2, known[before + 1]])
        wanted = _reach(gaps)
        for reach in np.unique(wanted):
            misfit = np.abs(reaches - reach)
            own, lenders = (
                gaps[:, wanted == reach],
                examples[:, misfit <= np.partition(misfit, enough)[enough]],
            )
            values, lines, count = x[:, lenders[1]], _lines(x, lenders), lenders.shape[1]
            near, radius = np.searchsorted(lenders[1], own[1]), max(count // NEARBY, 2)
            chosen = rng.integers(np.maximum(near - radius, 0), np.minimum(near + radius, count))
            x[:, own[1]] = values[:, chosen] + _slope(lines, values) * (_lines(x, own) - lines[:, chosen])
        known = np.union1d(known, gaps[1])
    return x


def _reach(triples: Triples) -> NDArray[np.int64]:
    """How far the neighbours are, on a log scale."""
    return np.log2(np.diff(triples, axis=0).prod(axis=0)).round().astype(np.int64)


def _lines(x: Array, triples: Triples) -> Array:
    before, step, after = triples
    return x[:, before] + (x[:, after] - x[:, before]) * (step - before) / (after - before)


def _slope(lines: Array, values: Array) -> Array:
    """Of each channel's regression of values on lines, from 0 to 1."""
    lines = lines - lines.mean(axis=1, keepdims=True)
    square, product = (lines * lines).sum(axis=1), (lines * values).sum(axis=1)
    return np.divide(product, square, out=np.ones_like(square), where=square > 0).clip(0, 1)[:, None]

"""What the two kinds of training share: Ψ, running averages and Caputo's factor."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from brian_caputron.core.compiled import inlined, subroutine
from brian_caputron.engines.fast.lanes import aligned_zeros, load, store, where_greater, zeros_for
from brian_caputron.engines.fast.layered.lane_math import power
from brian_caputron.engines.fast.layered.layout import BLOCK, LANES, Layout
from brian_caputron.model.network import Parameters

LEARNED = ("weights", "bias")
WEIGHTS, BIAS = range(len(LEARNED))


class Learning(NamedTuple):
    """The first three are laid out alike, and so is each share's gradient."""

    weights: NDArray[Any]
    means: NDArray[Any]
    squares: NDArray[Any]
    # For each share of a batch
    gradient: NDArray[Any]
    touched: NDArray[np.bool_]  # whether the row that begins at this block may be other than 0
    errors: NDArray[Any]  # Ψ
    # For each layer and channel
    lowest: NDArray[Any]
    per_height: NDArray[Any]  # 1 / the mean of w − c, or 0 if all weights are equal


def learning_of(layout: Layout, means: Parameters, squares: Parameters, shares: int) -> Learning:
    size, widths, precision = layout.n_parameters, layout.plan.layers["width"], layout.precision
    return Learning(
        layout.pack_network(),
        layout.packed(means),
        layout.packed(squares),
        aligned_zeros(shares, size, precision),
        np.zeros((shares, size // LANES), bool),
        aligned_zeros(shares, widths[-1], precision),
        aligned_zeros(len(widths), widths.max(), precision),
        aligned_zeros(len(widths), widths.max(), precision),
    )


class Trials(NamedTuple):
    """The numbers of some ``Lessons``, the updates before them, and room for what each trial gives."""

    targets: NDArray[np.int64]
    importance: NDArray[np.float64]
    rates: NDArray[np.float64]
    size: int
    updates: int
    scores: NDArray[np.float64]
    spike_counts: NDArray[np.int64]


class Settings(NamedTuple):
    """The numbers of a ``NetworkRule``. ``steps`` has a row of ``LEARNED`` for each layer."""

    alpha: float
    steps: NDArray[np.float64]
    confident: float


@subroutine
def find_errors(scores: Any, target: int, importance: float, confident: float, errors: Any) -> bool:
    """Fill in Ψ. False if the trial has nothing to teach."""
    highest, total = scores[0], 0.0
    for output in range(len(scores)):
        highest = max(highest, scores[output])
    for output in range(len(scores)):
        errors[output] = np.exp(scores[output] - highest)
        total += errors[output]
    if errors[target] / total > confident:
        return False
    for output in range(len(scores)):
        errors[output] = importance * (errors[output] / total - (output == target))
    return True


@subroutine
def measure_heights(plan: Any, learning: Any, position: int, start: int, stop: int) -> None:
    """Fill in ``lowest`` and ``per_height`` for the channels from ``start`` to ``stop``."""
    layer, lowest, per_height = (
        plan.layers[position],
        learning.lowest[position],
        learning.per_height[position],
    )
    find_heights(learning.weights, layer.weights, layer.rows, layer.width, start, stop, lowest, per_height)


@subroutine
def find_heights(
    weights: Any, first: int, rows: int, width: int, start: int, stop: int, lowest: Any, per_height: Any
) -> None:
    for j in range(start, stop, LANES):
        store(lowest, j, load(BLOCK, weights, first + j))
        store(per_height, j, zeros_for(BLOCK, weights))
    # Heights above the first row sum to exactly 0 if all are equal.
    for row in range(first, first + rows * width, width):
        for j in range(start, stop, LANES):
            w, low = load(BLOCK, weights, row + j), load(BLOCK, lowest, j)
            store(lowest, j, where_greater(low, w, w, low))
            store(per_height, j, load(BLOCK, per_height, j) + (w - load(BLOCK, weights, first + j)))
    for j in range(start, stop, LANES):
        of_first = load(BLOCK, weights, first + j) - load(BLOCK, lowest, j)
        height = load(BLOCK, per_height, j) / float(rows) + of_first
        store(per_height, j, where_greater(height, 0.0, 1.0 / height, 0.0))


@inlined
def caputo_factor(w: Any, lowest: Any, per_height: Any, alpha: float) -> Any:
    return where_greater(per_height, 0.0, power((w - lowest) * per_height, 1 - alpha), 1.0)


@inlined
def averaged(averages: Any, at: int, latest: Any, memory: float) -> Any:
    average = load(BLOCK, averages, at)
    average = average + (latest - average) * (1 - memory)
    store(averages, at, average)
    return average

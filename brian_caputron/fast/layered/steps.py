"""What the two kinds of training share: Ψ, running averages and Caputo's factor."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from brian_caputron.core.compiled import inlined, subroutine
from brian_caputron.fast.lanes import load, store, where_greater, zeros_for
from brian_caputron.fast.layered.lane_math import power
from brian_caputron.fast.layered.layout import BLOCK, LANES


class Learning(NamedTuple):
    """The first four are laid out alike. The rest hold one value for each channel of the layer in hand."""

    weights: NDArray[Any]
    gradient: NDArray[Any]
    means: NDArray[Any]
    squares: NDArray[Any]
    errors: NDArray[Any]  # Ψ
    lowest: NDArray[Any]
    per_height: NDArray[Any]  # 1 / the mean of w − c, or 0 if all weights are equal


class Settings(NamedTuple):
    """The numbers of a ``NetworkRule``."""

    alpha: float
    scales: NDArray[np.float64]
    bias_scale: float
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
def measure_heights(layer: Any, weights: Any, lowest: Any, per_height: Any) -> None:
    first, stop, width = layer.weights, layer.bias, layer.width
    for j in range(0, width, LANES):
        store(lowest, j, load(BLOCK, weights, first + j))
        store(per_height, j, zeros_for(BLOCK, weights))
    for row in range(first, stop, width):  # heights above the first row sum to exactly 0 if all are equal
        for j in range(0, width, LANES):
            w, low = load(BLOCK, weights, row + j), load(BLOCK, lowest, j)
            store(lowest, j, where_greater(low, w, w, low))
            store(per_height, j, load(BLOCK, per_height, j) + (w - load(BLOCK, weights, first + j)))
    for j in range(0, width, LANES):
        of_first = load(BLOCK, weights, first + j) - load(BLOCK, lowest, j)
        height = load(BLOCK, per_height, j) / float(layer.rows) + of_first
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

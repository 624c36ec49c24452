"""Checks of the weights that users give."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from brian_caputron.errors import InputError

MAX_WEIGHTS = 100_000_000


def check_size(shape: tuple[int, int]) -> None:
    if shape[0] * shape[1] > MAX_WEIGHTS:
        raise InputError(
            f"{shape[0]:,} outputs × {shape[1]:,} inputs is past the limit of {MAX_WEIGHTS:,} weights. "
            "Use fewer neurons_per_class, fields or columns."
        )


def checked_weights(name: str, weights: Any, shape: tuple[int, ...]) -> NDArray[np.float64]:
    matrix = np.array(weights, dtype=np.float64)
    if matrix.shape != shape:
        raise InputError(f"{name} must have shape (outputs, inputs) = {shape}, not {matrix.shape}.")
    if not np.isfinite(matrix).all():
        raise InputError(f"{name} holds NaN or infinite values.")
    return matrix

"""Checks of the weights that users give: synaptic ones, and those of classes."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

from brian_caputron.core.checks import is_number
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


def class_factors(
    class_weight: Any, classes: NDArray[Any], numbers: NDArray[np.int64]
) -> NDArray[np.float64]:
    """Each class's factor on the rate. Their mean is 1, so that only the ratios of the weights matter."""
    if class_weight is None:
        return np.ones(len(classes))
    if isinstance(class_weight, str) and class_weight == "balanced":
        counts = np.bincount(numbers, minlength=len(classes))
        factors = np.divide(1, counts, out=np.zeros(len(classes)), where=counts > 0)
        return factors / factors[counts > 0].mean()
    if not (
        isinstance(class_weight, Mapping) and all(is_number(w) and w >= 0 for w in class_weight.values())
    ):
        raise InputError(
            f'class_weight must be "balanced" or a dict from labels to numbers ≥ 0, not {class_weight!r}.'
        )
    labels = classes.tolist()
    unknown = [label for label in class_weight if label not in labels]
    # A fold may lack a rare class, so an extra label is a mistake only beside a class that has no weight.
    if unknown and len(class_weight) - len(unknown) < len(labels):
        raise InputError(f"class_weight names {unknown}, but the classes are {labels}.")
    factors = np.array([class_weight.get(label, 1.0) for label in labels], dtype=np.float64)
    if not factors.any():
        raise InputError("class_weight gives every class a weight of 0.")
    return factors / factors.mean()

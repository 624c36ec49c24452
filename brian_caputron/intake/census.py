"""What a classifier has seen of each class, over ``fit`` and every batch of a stream."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from brian_caputron.core.checks import is_number
from brian_caputron.errors import InputError
from brian_caputron.model.network import Array

ClassWeight = str | Mapping[Any, float] | None


@dataclass(frozen=True)
class Census:
    """For each class: its ``samples``, the sum of their ``weights``, and the weight of the ``silent`` ones.

    ``outside`` sums, over its rows, the share of values that the encoder cannot resolve.
    """

    samples: Array
    weights: Array
    silent: Array
    outside: Array

    @classmethod
    def of_nothing(cls, classes: int) -> "Census":
        return cls(*np.zeros((4, classes)))

    def plus(self, numbers: NDArray[np.int64], **values: Array) -> "Census":
        """With a value for each sample added to that of its class."""
        sums = {name: np.bincount(numbers, own, len(self.samples)) for name, own in values.items()}
        return replace(self, **{name: getattr(self, name) + own for name, own in sums.items()})

    def class_factors(self, class_weight: ClassWeight, classes: NDArray[Any]) -> Array:
        """Each class's factor on the loss. Their mean is 1, so that only the ratios of the weights matter."""
        if class_weight is None:
            return np.ones(len(classes))
        if isinstance(class_weight, str) and class_weight == "balanced":
            factors = np.divide(1, self.weights, out=np.zeros(len(classes)), where=self.weights > 0)
            return factors / factors[self.weights > 0].mean()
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

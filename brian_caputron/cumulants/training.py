"""The loss and the optimiser that all cumulant models share."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.optimize import minimize

from brian_caputron.cumulants.series import Array

Objective = Callable[..., tuple[float, list[Array]]]
"""Takes some arrays, and gives a loss and its gradient in each of them."""


class Targets(NamedTuple):
    """Each sample's class number, and how many samples it counts as. None counts each once."""

    numbers: NDArray[np.int64]
    weights: Array | None = None

    @property
    def total(self) -> float:
        return len(self.numbers) if self.weights is None else float(self.weights.sum())

    def mean(self, values: Array) -> Array:
        """Over the samples, which are on the first axis."""
        return np.average(values, axis=0, weights=self.weights)

    def variance(self, values: Array) -> Array:
        return self.mean((values - self.mean(values)) ** 2)


def cross_entropy(Z: Array, targets: Targets) -> tuple[float, Array]:
    """The summed loss of the softmax of Z (samples, classes), and its gradient in Z."""
    shifted = Z - Z.max(axis=1, keepdims=True)
    gradient = np.exp(shifted)
    total = gradient.sum(axis=1)
    gradient /= total[:, None]
    own = np.arange(len(Z)), targets.numbers
    gradient[own] -= 1
    losses = np.log(total) - shifted[own]
    if targets.weights is None:
        return float(losses.sum()), gradient
    return float(targets.weights @ losses), targets.weights[:, None] * gradient


class Descent(NamedTuple):
    """The lowest loss, the arrays at which it was found, and the iterations that it took."""

    loss: float
    arrays: list[Array]
    iterations: int


def descend(
    objective: Objective, start: list[Array], iterations: int, on_iteration: Callable[[], None] = lambda: None
) -> Descent:
    """Minimise by L-BFGS."""
    cuts = np.cumsum([0, *(array.size for array in start)])

    def unpack(flat: Array) -> list[Array]:
        return [flat[cuts[n] : cuts[n + 1]].reshape(array.shape) for n, array in enumerate(start)]

    def flat_objective(flat: Array) -> tuple[float, Array]:
        loss, gradients = objective(*unpack(flat))
        return loss, np.concatenate(gradients, axis=None)

    result = minimize(
        flat_objective,
        np.concatenate(start, axis=None),
        jac=True,
        method="L-BFGS-B",
        callback=lambda _: on_iteration(),
        options={"maxiter": iterations, "ftol": 1e-7},
    )
    return Descent(float(result.fun), unpack(result.x), int(result.nit))


def fit_linear(
    features: Array,
    targets: Targets,
    classes: int,
    l2: float,
    iterations: int,
    bias: bool = True,
    mask: NDArray[np.bool_] | bool = True,
) -> Descent:
    """Weights (classes, features) and biases that minimise the summed cross-entropy + ``l2``·|weights|²/2.

    Weights outside ``mask`` stay at zero, and so do the biases unless ``bias``.
    """

    def objective(weights: Array, biases: Array) -> tuple[float, list[Array]]:
        loss, dZ = cross_entropy(features @ weights.T + biases, targets)
        d_weights = mask * (dZ.T @ features + l2 * weights)
        return loss + l2 / 2 * (weights**2).sum(), [d_weights, bias * dZ.sum(axis=0)]

    return descend(objective, [np.zeros((classes, features.shape[1])), np.zeros(classes)], iterations)

"""A delay line's time scale and freedom, chosen by cross-validation without training one.

The line is linear in its weights, and its rule settles where a logistic regression does whose prior is the
line's metric. That regression needs only the products of the samples with each other, which are cheap.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from brian_caputron.core.threads import in_threads
from brian_caputron.estimators.layered.metric import Moments, Windows, kernels_in_windows
from brian_caputron.learning.cross_entropy import softmax
from brian_caputron.learning.schedule import Examples
from brian_caputron.model.network import Network
from brian_caputron.spikes.inputs import Raster

FREEDOMS = (3.0, 20.0, 150.0)
SHARPNESS = np.geomspace(0.03, 30, 21, dtype=np.float32)
MOST_ROUNDS = 120

Fold = tuple[NDArray[np.int64], NDArray[np.int64]]
Floats = NDArray[np.float32]


class Products(NamedTuple):
    """Of a fold's training samples with each other and with its test samples."""

    own: Floats
    tested: Floats
    largest_eigenvalue: float


class Regression(NamedTuple):
    """Of shape (classes, training samples), and (classes, 1). NumPy sums over the first axis sooner."""

    coefficients: Floats
    bias: Floats


class Validated(NamedTuple):
    """``losses`` and ``hits`` have an entry for each held-out sample, fold after fold."""

    freedom: float
    losses: Floats
    hits: NDArray[np.bool_]
    regressions: list[Regression]

    def beats(self, other: "Validated") -> bool:
        """By more than a standard error."""
        gains = other.losses - self.losses
        return bool(gains.sum() > np.linalg.norm(gains - gains.mean()))


def validate_line(
    examples: Examples, line: Network, folds: Sequence[Fold], threads: int, like: Validated | None = None
) -> Validated:
    """At the best freedom. ``like`` is the result of a similar line, from whose freedom and fit it starts."""
    raster, targets, weights = examples.inputs, examples.targets, examples.importance.astype(np.float32)
    assert isinstance(raster, Raster)
    windows, numbers = Windows.of(line), range(len(folds))
    kernels, wanted = kernels_in_windows(raster, line, windows), targets == np.arange(line.n_outputs)[:, None]
    products = list(
        in_threads(lambda n: _products(kernels, targets, weights, windows, *folds[n]), numbers, threads)
    )
    tested = np.concatenate([test for _, test in folds])

    def validated(freedom: float, last: Validated | None) -> Validated:
        def regress(n: int) -> Regression:
            start, (train, _) = last.regressions[n] if last else None, folds[n]
            return _regress(products[n], wanted[:, train], weights[train], freedom, start, like is not None)

        found = list(in_threads(regress, numbers, threads))
        scores = np.hstack(
            [own.coefficients @ of.tested + own.bias for own, of in zip(found, products, strict=True)]
        )
        return Validated(
            freedom,
            _errors(scores, wanted[:, tested], weights[tested]),
            scores.argmax(axis=0) == targets[tested],
            found,
        )

    if like:
        return validated(like.freedom, like)
    best = validated(FREEDOMS[0], None)
    for freedom in FREEDOMS[1:]:
        if (freer := validated(freedom, best)).losses.mean() >= best.losses.mean():
            break
        best = freer
    return best


def _products(
    kernels: Floats,
    targets: NDArray[np.int64],
    weights: Floats,
    windows: Windows,
    train: NDArray[np.int64],
    test: NDArray[np.int64],
) -> Products:
    moments = Moments()
    for target in np.unique(targets[train]):
        moments.add_class([kernels[train[targets[train] == target]]])
    scaled = kernels[np.r_[train, test]]
    scaled -= moments.mean.astype(np.float32)
    scaled *= np.sqrt(moments.gains(windows), dtype=np.float32)
    taught, tested = np.split(scaled.reshape(len(scaled), -1), [len(train)])
    own = taught @ taught.T
    return Products(own, taught @ tested.T, _largest_eigenvalue(own, weights[train]))


def _largest_eigenvalue(products: Floats, weights: Floats) -> float:
    direction: NDArray[np.floating] = np.linspace(-1, 2, len(products), dtype=np.float32)
    for _ in range(10):
        direction = products @ (weights * direction) / (float(np.linalg.norm(direction)) or 1.0)
    return float(np.linalg.norm(direction))


def _regress(
    products: Products,
    wanted: NDArray[np.bool_],
    weights: Floats,
    freedom: float,
    start: Regression | None,
    is_near: bool,
) -> Regression:
    """By Nesterov's method on the samples' coefficients."""
    curvature = 1 + freedom * products.largest_eigenvalue / 2
    coefficients, bias = start or (np.zeros(wanted.shape, np.float32), np.zeros((len(wanted), 1), np.float32))
    total = float(weights.sum()) or 1.0
    momentum, previous = (curvature**0.5 - 1) / (curvature**0.5 + 1), coefficients
    for _ in range(min(10 + round(2 * curvature**0.5), MOST_ROUNDS) // (1 + is_near)):
        ahead, previous = coefficients + momentum * (coefficients - previous), coefficients
        scores = (products.own @ ahead.T).T.copy()  # BLAS is twice as fast this way round
        errors = weights * (softmax(scores + bias, axis=0) - wanted)
        coefficients = ahead - (freedom * errors + ahead) / curvature
        bias = bias - errors.sum(axis=1, keepdims=True) / total
    return Regression(coefficients, bias)


def _errors(scores: Floats, wanted: NDArray[np.bool_], weights: Floats) -> Floats:
    """Brier's score at the sharpness that suits it: like the error rate, but it varies less by chance."""
    squares = ((softmax(each * scores, axis=0) - wanted) ** 2 for each in SHARPNESS)
    return min((weights * own.sum(axis=0) for own in squares), key=np.sum)

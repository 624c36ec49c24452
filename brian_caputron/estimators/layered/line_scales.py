"""A delay line's time scale and freedom, chosen by cross-validation without training one.

The line is linear in its weights, and its rule settles where a logistic regression does whose prior is the
line's metric. That regression needs only the products of the samples with each other, which are cheap.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.special import softmax

from brian_caputron.estimators.layered.metric import Moments, Windows, kernels_in_windows
from brian_caputron.model.network import Network
from brian_caputron.spikes.inputs import Raster

FREEDOMS = (3.0, 20.0, 150.0)
SHARPNESS = np.geomspace(0.03, 30, 31)
MOST_ROUNDS = 120

Fold = tuple[NDArray[np.int64], NDArray[np.int64]]


class Validated(NamedTuple):
    """At each of ``FREEDOMS``: the loss, and whether each held-out sample was right, fold after fold."""

    losses: NDArray[np.float64]
    hits: NDArray[np.bool_]


def validate_line(
    raster: Raster, targets: NDArray[np.int64], line: Network, folds: Sequence[Fold]
) -> Validated:
    windows = Windows.over(len(line.layers[0].delays))
    kernels, scores = kernels_in_windows(raster, line, windows), []
    for train, _ in folds:
        moments = Moments()
        for target in np.unique(targets[train]):
            moments.add_class([kernels[train[targets[train] == target]]])
        scaled = kernels - moments.mean.astype(np.float32)
        scaled *= np.sqrt(moments.gains(windows), dtype=np.float32)
        flat = scaled.reshape(len(scaled), -1)
        scores.append(_regress((flat @ flat.T)[:, train], train, _one_hot(targets[train], line.n_outputs)))
    held_out = np.concatenate([own[:, test] for own, (_, test) in zip(scores, folds, strict=True)], axis=1)
    answers = np.concatenate([targets[test] for _, test in folds])
    return Validated(np.array([_error(own, answers) for own in held_out]), held_out.argmax(axis=2) == answers)


def _regress(
    products: NDArray[np.float32], train: NDArray[np.int64], wanted: NDArray[np.bool_]
) -> NDArray[np.float32]:
    """Every sample's scores at each freedom, by Nesterov's method on the training samples' coefficients."""
    own, direction = products[train], np.linspace(-1, 2, len(train), dtype=np.float32)
    for _ in range(10):
        direction = own @ direction / (np.linalg.norm(direction) or 1)
    largest_eigenvalue = float(np.linalg.norm(direction))
    coefficients, bias = np.zeros(wanted.shape, np.float32), np.zeros(wanted.shape[1], np.float32)
    scores = []
    for freedom in FREEDOMS:
        curvature = 1 + freedom * largest_eigenvalue / 2
        momentum, previous = (curvature**0.5 - 1) / (curvature**0.5 + 1), coefficients
        for _ in range(min(10 + round(2 * curvature**0.5), MOST_ROUNDS)):
            ahead, previous = coefficients + momentum * (coefficients - previous), coefficients
            errors = softmax(own @ ahead + bias, axis=1) - wanted
            coefficients, bias = ahead - (freedom * errors + ahead) / curvature, bias - errors.mean(axis=0)
        scores.append(products @ coefficients + bias)
    return np.array(scores)


def _one_hot(targets: NDArray[np.int64], classes: int) -> NDArray[np.bool_]:
    return targets[:, None] == np.arange(classes)


def _error(scores: NDArray[np.float32], answers: NDArray[np.int64]) -> float:
    """Brier's score at the sharpness that suits it: like the error rate, but it varies less by chance."""
    wanted = _one_hot(answers, scores.shape[1])
    return min(((softmax(each * scores, axis=1) - wanted) ** 2).sum(axis=1).mean() for each in SHARPNESS)

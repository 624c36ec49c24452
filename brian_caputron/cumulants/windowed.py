"""The recipe for real series: more units than classes, added channels, and cumulants in windows.

    y = B·x̃, with x̃ the standardised channels and their slopes and curvatures
    Z_c = bias_c + Σ α_ciwm · F⁽ⁱ⁾(y_m in window w)

F are the cumulants in a form that outliers do not dominate: see ``compress``.
"""

from collections.abc import Iterator
from functools import partial
from itertools import count
from typing import Any

import numpy as np
from numpy.typing import NDArray

from brian_caputron.core.progress import Progress
from brian_caputron.cumulants.added_channels import add_channels
from brian_caputron.cumulants.limits import Orders, check_memory
from brian_caputron.cumulants.propagation import Backward, Steps
from brian_caputron.cumulants.series import Array, Series
from brian_caputron.cumulants.training import Targets, cross_entropy, descend, fit_linear

VARIANCE_FLOOR = 1e-8  # of a unit whose variance over the training set is about 1
ORDER_EMPHASIS = np.array([1, 1, 0.7, 0.7])  # higher orders are noisier
WINDOW_EMPHASIS = 0.6  # so is a part of a series
BASE_EMPHASIS = 0.2  # of a feature that by itself says nothing about the class; a perfect one has 1 more
ANCHOR = 1.0  # the cost of moving B from its start, which keeps small sets from overfitting
FEATURE_NORM = 10.0  # makes the loss about as curved in α as in B, which L-BFGS needs
WARM_UP = 30  # iterations on α alone
_VALUES_AT_ONCE = 2**22


def compress(Y: Array) -> tuple[Array, Backward]:
    """Cumulants to the mean, log(variance), asinh(skewness) and log(kurtosis)."""
    variance = Y[1] + VARIANCE_FLOOR
    cube, square = variance * np.sqrt(variance), variance * variance
    skewness, excess = Y[2] / cube, Y[3] / square
    root = np.sqrt(1 + skewness**2)
    kurtosis = np.maximum(excess + 3, 1)  # no distribution has less

    def backward(dF: Array) -> Array:
        d_skewness, d_excess = dF[2] / root, dF[3] / kurtosis
        d_variance = (dF[1] - 1.5 * skewness * d_skewness - 2 * excess * d_excess) / variance
        return np.stack([dF[0], d_variance, d_skewness / cube, d_excess / square])

    asinh = np.copysign(np.log(np.abs(skewness) + root), skewness)  # several times quicker than np.arcsinh
    return np.stack([Y[0], np.log(variance), asinh, np.log(kurtosis)]), backward


def features(inputs: Steps, B: Array, orders: Orders) -> tuple[Array, Backward]:
    """F of shape (samples, orders × windows × units), and the way back to B."""
    rows = np.subtract(orders, 1)
    Y, back_to_weights = inputs.cumulants(B)
    F, back_to_cumulants = compress(Y.astype(inputs.x.dtype, copy=False))
    _, samples, windows, units = F.shape

    def backward(d_flat: Array) -> Array:
        dF = np.zeros_like(F)
        dF[rows] = d_flat.reshape(samples, len(rows), windows, units).swapaxes(0, 1)
        return back_to_weights(back_to_cumulants(dF))

    return F[rows].swapaxes(0, 1).reshape(samples, -1), backward


def objective(
    inputs: Steps,
    targets: Targets,
    orders: Orders,
    l2: float,
    start: Array,
    offset: Array,
    scale: Array,
    B: Array,
    alpha: Array,
    bias: Array,
) -> tuple[float, list[Array]]:
    """The summed cross-entropy with its penalties, and the gradients in B, α and the bias."""
    F, backward = features(inputs, B, orders)
    F -= offset
    loss, dZ = cross_entropy(F @ (alpha * scale).T + bias, targets)
    moved = B - start
    return loss + l2 / 2 * (alpha**2).sum() + ANCHOR / 2 * (moved**2).sum(), [
        backward(dZ @ (alpha * scale)) + ANCHOR * moved,
        dZ.T @ F * scale + l2 * alpha,
        dZ.sum(axis=0),
    ]


def fit(
    series: Series,
    targets: Targets,
    classes: int,
    centre: Array,
    gain: Array,
    *,
    orders: Orders,
    lags: NDArray[np.int64],
    units: int,
    windows: int,
    l2: float,
    iterations: int,
    rng: np.random.Generator,
    progress: Progress,
) -> tuple[Array, Array, Array, int]:
    """B for the centred and added channels, α (classes, orders, windows, units), biases and iterations."""
    inputs = _prepare(series, centre, gain, lags, windows, np.float32)  # twice as quick as float64
    added_gain = _standardise(inputs, targets)
    start = _starting_weights(inputs, targets, orders, units, rng)

    F, _ = features(inputs, start, orders)
    offset, scale = targets.mean(F), _feature_scale(F, targets, orders, windows, units)
    alpha, bias = fit_linear((F - offset) * scale, targets, classes, l2, WARM_UP).arrays

    done = count(1)
    _, (B, alpha, bias), taken = descend(
        partial(objective, inputs, targets, orders, l2, start, offset, scale),
        [start, alpha, bias],
        iterations,
        on_iteration=lambda: progress(next(done), iterations + 1),
    )
    progress(iterations + 1, iterations + 1)
    alpha = alpha * scale
    B = B * added_gain * np.tile(gain, 1 + 2 * len(lags))
    return B, alpha.reshape(classes, len(orders), windows, units), bias - alpha @ offset, taken


def outputs(
    series: Series, centre: Array, lags: NDArray[np.int64], orders: Orders, B: Array, alpha: Array
) -> Array:
    """Z without the bias, of shape (samples, classes)."""
    classes, _, windows, _ = alpha.shape
    parts = []
    for batch in _batches(series, _VALUES_AT_ONCE // sum(B.shape)):
        inputs = _prepare(batch, centre, np.ones_like(centre), lags, windows, np.float64)
        parts.append(features(inputs, B, orders)[0] @ alpha.reshape(classes, -1).T)
    return np.concatenate(parts)


def _prepare(
    series: Series, centre: Array, gain: Array, lags: NDArray[np.int64], windows: int, dtype: Any
) -> Steps:
    extended = (add_channels((x - centre[:, None]) * gain[:, None], lags) for x in series)
    return Steps(extended, [x.shape[1] for x in series], len(gain) * (1 + 2 * len(lags)), windows, dtype)


def _standardise(inputs: Steps, targets: Targets) -> Array:
    """Give every channel, added or not, a variance of 1, in place; returns the factors."""
    firsts = inputs.cuts[:: inputs.averaging.shape[2]]
    squares = [np.einsum("tc,tc->c", own, own, dtype=np.float64) for own in np.split(inputs.x, firsts[1:-1])]
    within = targets.mean(np.array(squares)) / targets.mean(np.diff(firsts))
    spread = np.sqrt(within + targets.variance(inputs.means))
    gain = np.divide(1, spread, out=np.zeros_like(spread), where=spread > 1e-9)
    inputs.x *= gain.astype(inputs.x.dtype)
    inputs.means *= gain
    return gain


def _starting_weights(
    inputs: Steps, targets: Targets, orders: Orders, units: int, rng: np.random.Generator
) -> Array:
    """Each unit listens to one channel, the most telling ones first; spare units listen to two."""
    F = compress(inputs.channel_cumulants())[0][np.subtract(orders, 1)]
    ranking = np.argsort(-_explained(F.swapaxes(0, 1), targets).max(axis=(0, 1)), kind="stable")

    channels = len(ranking)
    B = 0.1 / np.sqrt(channels) * rng.normal(size=(units, channels))
    B[np.arange(units), np.resize(ranking, units)] += 1
    for unit in range(channels, units):
        B[unit, rng.integers(channels)] += rng.choice([-1, 1])
    return B / np.linalg.norm(B, axis=1, keepdims=True)


def _feature_scale(F: Array, targets: Targets, orders: Orders, windows: int, units: int) -> Array:
    """Factors that standardise the features, weigh them, and give a sample the length ``FEATURE_NORM``."""
    emphasis = np.outer(ORDER_EMPHASIS[np.subtract(orders, 1)], [1] + [WINDOW_EMPHASIS] * (windows - 1))
    spread = np.sqrt(targets.variance(F))
    scale = np.repeat(emphasis, units) * (BASE_EMPHASIS + _explained(F, targets)) / (spread + 0.01)
    return FEATURE_NORM * scale / max(float(np.linalg.norm(spread * scale)), 1.0)


def _explained(F: Array, targets: Targets) -> Array:
    """The share of each feature's variance that lies between the classes; samples are on the first axis."""
    F = F - targets.mean(F)
    weights = np.ones(len(F)) if targets.weights is None else targets.weights
    between = sum(
        np.tensordot(weights[targets.numbers == c], F[targets.numbers == c], 1) ** 2 / size
        for c, size in enumerate(np.bincount(targets.numbers, weights))
    )
    return (between / (targets.total * targets.mean(F**2) + 1e-12)).astype(F.dtype)


def _batches(series: Series, steps: int) -> Iterator[Series]:
    """Runs of samples with about ``steps`` steps, so that prediction needs little memory."""
    first, total = 0, 0
    for last, x in enumerate(series, start=1):
        total += x.shape[1]
        if total >= steps or last == len(series):
            yield series[first:last]
            first, total = last, 0


def check_size(lengths: list[int], channels: int, units: int, windows: int, classes: int) -> None:
    steps, cumulants = sum(lengths), 4 * windows * units
    check_memory(
        4 * steps * (channels + units)
        + 80
        * len(lengths)
        * (cumulants + windows * channels)  # work space for the gradient, and for the start
        + 240 * (units * channels + classes * cumulants),  # L-BFGS keeps many copies of the weights
        f"Training {units:,} units in {windows:,} windows on {steps:,} steps of {channels:,} channels",
        "Use fewer units, lags, windows or samples, or resample the series.",
    )

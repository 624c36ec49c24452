"""The poster's model: one unit for each class, y = Bx and Z_m = Σ αᵢ Y_m⁽ⁱ⁾, with α shared by all units."""

from functools import partial
from itertools import product

import numpy as np

from brian_caputron.core.progress import Progress
from brian_caputron.cumulants.limits import MAX_BYTES, Orders
from brian_caputron.cumulants.propagation import Steps
from brian_caputron.cumulants.series import Array, Series
from brian_caputron.cumulants.tensors import Tensors
from brian_caputron.cumulants.training import Targets, cross_entropy, descend

STARTS = 8
SCOUTING = 25  # iterations that each start gets before the best one goes on alone


def unit_cumulants(series: Series, B: Array, orders: Orders) -> Array:
    """Y⁽ⁱ⁾ of shape (orders, samples, units)."""
    outputs = Steps((B @ x for x in series), [x.shape[1] for x in series], len(B))
    return outputs.channel_cumulants()[np.subtract(orders, 1), :, 0]


def objective(
    inputs: Steps | Tensors, targets: Targets, orders: Orders, l2: float, B: Array, alpha: Array, *bias: Array
) -> tuple[float, list[Array]]:
    """The mean cross-entropy + ``l2``·(|B|² + |α|²)/2, and its gradients in B, α and the bias, if any."""
    rows = np.subtract(orders, 1)
    Y, backward = inputs.cumulants(B)
    used = Y[rows, :, 0]
    loss, dZ = cross_entropy((alpha[:, None, None] * used).sum(axis=0) + sum(bias), targets)
    dZ /= targets.total
    dY = np.zeros_like(Y)
    dY[rows, :, 0] = alpha[:, None, None] * dZ
    return loss / targets.total + l2 / 2 * ((B**2).sum() + alpha @ alpha), [
        backward(dY) + l2 * B,
        (used * dZ).sum(axis=(1, 2)) + l2 * alpha,
        *(dZ.sum(axis=0) for _ in bias),
    ]


def fit(
    series: Series,
    targets: Targets,
    classes: int,
    centre: Array,
    gain: Array,
    *,
    orders: Orders,
    bias: bool,
    l2: float,
    iterations: int,
    rng: np.random.Generator,
    progress: Progress,
) -> tuple[Array, Array, Array, int]:
    """B, α and the biases (zeros unless ``bias``), for the channels as given; and the iterations."""
    # A bias can make up for any shift of the input, so only then may the channels be centred.
    shift = centre * bias
    inputs = _quickest_inputs([x - shift[:, None] for x in series] if bias else series, gain, orders)
    loss = partial(objective, inputs, targets, orders, l2)
    scouts = []
    for number, signs in enumerate(_starting_signs(orders)):
        B = rng.normal(size=(classes, len(gain))) / np.sqrt(len(gain))
        start = [B, 0.3 * signs, np.zeros(classes)] if bias else [B, 0.3 * signs]
        scouts.append(descend(loss, start, min(SCOUTING, iterations)))
        progress(number + 1, STARTS + 1)
    _, best, taken = min(scouts, key=lambda scout: scout.loss)
    if iterations > SCOUTING:
        _, best, more = descend(loss, best, iterations - SCOUTING)
        taken += more
    progress(STARTS + 1, STARTS + 1)

    B, alpha = _upright(best[0] * gain, best[1], orders)
    if not bias:
        return B, alpha, np.zeros(classes), taken
    return B, alpha, best[2] - (alpha[0] * (B @ shift) if 1 in orders else 0), taken


def _quickest_inputs(series: Series, gain: Array, orders: Orders) -> Steps | Tensors:
    """Tensors if they are no larger than the series themselves, or small anyway."""
    lengths, channels = [x.shape[1] for x in series], len(gain)
    entries = len(series) * sum(channels**order for order in orders)
    if entries <= min(max(channels * sum(lengths), 100_000), MAX_BYTES // 32):
        return Tensors(series, gain, orders)
    return Steps((x * gain[:, None] for x in series), lengths, channels)


def _starting_signs(orders: Orders) -> Array:
    """Training seldom takes an αᵢ through zero, so the starts try every sign that matters.

    The sign of the lowest odd order does not: B → −B turns it round.
    """
    free = next((order for order in orders if order % 2), None)
    signs = list(product(*([1.0] if order == free else [1.0, -1.0] for order in orders)))
    return np.array([signs[start % len(signs)] for start in range(STARTS)])


def _upright(B: Array, alpha: Array, orders: Orders) -> tuple[Array, Array]:
    """Of two mirror images with the same Z, the one whose lowest odd order has a positive α."""
    odd = np.mod(orders, 2) == 1
    if odd.any() and alpha[odd][0] < 0:
        return -B, np.where(odd, -alpha, alpha)
    return B, alpha

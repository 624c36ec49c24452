"""Series with known cumulants, from the poster's stochastic differential equation.

dz = −L′(z) dt + √2 dW settles at the density exp(−L). The poster's L ends with a cubic term, so it has
no lower bound and runs escape to infinity. Ours is the convex L = z²/2 + kz³/6 + k²z⁴/48, for
independent sources z that are then standardised and mixed. A linear map of z obeys an equation of the
same form, so the mixed series has the poster's j, J and K, and a quartic term.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.linalg import expm
from scipy.optimize import brentq

from brian_caputron.core.checks import check_count, is_number, make_generator
from brian_caputron.core.compiled import entry_point
from brian_caputron.cumulants.limits import MAX_ORDER, check_memory
from brian_caputron.cumulants.series import Array
from brian_caputron.errors import InputError

MAX_SKEWNESS = 0.84  # no k gives much more
MAX_CONTRAST = {1: 100.0, 2: 10.0, 3: MAX_SKEWNESS}
_K_AT_PEAK = 0.7
_DT = 0.05
_RECORD_EVERY = 10
_SETTLING = 400


@dataclass(frozen=True, eq=False)
class LangevinProcess:
    """x = ``mean`` + ``mixing`` @ z, for independent sources z of mean 0, variance 1 and one ``skewness``.

    ``mean`` has the shape (channels,) and ``mixing`` (channels, sources). A step lasts half a relaxation
    time, so neighbouring steps have a correlation of about 0.6.
    """

    mean: Array
    mixing: Array
    skewness: float = 0.0

    def __post_init__(self) -> None:
        for name in ("mean", "mixing"):
            object.__setattr__(self, name, np.asarray(getattr(self, name), dtype=np.float64))
        if self.mixing.ndim != 2 or self.mean.shape != self.mixing.shape[:1]:
            raise InputError(
                "mean must have the shape (channels,) and mixing (channels, sources), "
                f"not {self.mean.shape} and {self.mixing.shape}."
            )
        if not (is_number(self.skewness) and abs(self.skewness) <= MAX_SKEWNESS):
            raise InputError(f"skewness must be within ±{MAX_SKEWNESS}, not {self.skewness!r}.")

    def cumulant(self, order: int) -> Array:
        """The tensor that a long run approaches, with ``order`` axes of length channels."""
        if check_count("order", order) > MAX_ORDER:
            raise InputError(f"order must be from 1 to {MAX_ORDER}, not {order}.")
        if order == 1:
            return self.mean.copy()
        check_memory(8 * len(self.mean) ** order, f"A tensor of order {order}", "Use fewer channels.")
        of_source = 1.0 if order == 2 else _source_shape(_solve_k(self.skewness))[order - 1]
        axes = "ijkl"[:order]
        return of_source * np.einsum(f"{'s,'.join(axes)}s->{axes}", *[self.mixing] * order)

    def sample(self, samples: int, steps: int, random_state: Any = None) -> Array:
        """Independent stationary runs, of shape (samples, channels, steps)."""
        shape = check_count("samples", samples), self.mixing.shape[1], check_count("steps", steps)
        check_memory(16 * shape[0] * max(self.mixing.shape) * shape[2], "These runs", "Ask for fewer steps.")
        k = _solve_k(self.skewness)
        centre, spread, _, _ = _source_shape(k)
        z = _integrate(k, shape[0] * shape[1], shape[2], make_generator(random_state)).reshape(shape)
        return self.mean[:, None] + self.mixing @ ((z - centre) / spread)


def make_series(
    contrast: Mapping[int, float],
    *,
    samples: int = 200,
    channels: int = 5,
    steps: int = 500,
    classes: int = 2,
    random_state: Any = None,
) -> tuple[Array, NDArray[np.int64]]:
    """Series (samples, channels, steps) and their classes 0, 1, …, 0, 1, …, which differ by ``contrast``.

    ``contrast`` gives a size for each order in which the classes differ, such as ``{1: 0.1, 3: 0.5}``:

    1. the length of each class's mean, in a random direction;
    2. the Frobenius norm of the logarithm of each class's covariance, in a random direction;
    3. the skewness of the sources, up to 0.84, whose signs differ between the classes.

    Means and covariances are spread around 0 and the identity, so two classes lie opposite each other.
    With one order given, the classes have equal cumulants of the other orders up to 4.
    """
    samples, channels = check_count("samples", samples), check_count("channels", channels)
    steps, classes = check_count("steps", steps), check_count("classes", classes, least=2)
    if samples < classes:
        raise InputError(f"samples is {samples}, too few for {classes} classes.")
    size = 24 * channels * (samples * steps + classes * channels)
    check_memory(size, "These series", "Ask for fewer samples, channels or steps.")
    rng = make_generator(random_state)
    X, y = np.empty((samples, channels, steps)), np.arange(samples) % classes
    for label, process in enumerate(class_processes(contrast, channels, classes, rng)):
        X[y == label] = process.sample(int((y == label).sum()), steps, rng)
    return X, y


def class_processes(
    contrast: Mapping[int, float], channels: int, classes: int, rng: np.random.Generator
) -> list[LangevinProcess]:
    """One process for each class of ``make_series``."""
    _check_contrast(contrast)
    bits = (classes - 1).bit_length()
    if contrast.get(3) and channels < bits:
        raise InputError(f"{classes} classes need at least {bits} channels to differ in order 3.")
    means = contrast.get(1, 0) * _spread_out(rng.normal(size=(classes, channels)))
    square = rng.normal(size=(classes, channels, channels))
    log_covariances = contrast.get(2, 0) * _spread_out(square + square.mT)
    rotation = np.linalg.qr(rng.normal(size=(channels, channels)))[0]
    # Mirroring a source turns its skewness round and leaves the even orders alone.
    signs = 1 - 2 * (np.arange(classes)[:, None] >> np.arange(channels) % bits & 1)
    return [
        LangevinProcess(mean, expm(log_covariance / 2) @ (rotation * sign), contrast.get(3, 0))
        for mean, log_covariance, sign in zip(means, log_covariances, signs, strict=True)
    ]


def _check_contrast(contrast: Any) -> None:
    if not (isinstance(contrast, Mapping) and set(contrast) <= set(MAX_CONTRAST)):
        raise InputError(
            f"contrast must map orders 1, 2 or 3 to sizes, such as {{2: 0.3}}, not {contrast!r}."
        )
    for order, size in contrast.items():
        if not (is_number(size) and 0 <= size <= MAX_CONTRAST[order]):
            raise InputError(
                f"The contrast of order {order} must be from 0 to {MAX_CONTRAST[order]:g}, not {size!r}."
            )


def _spread_out(draws: Array) -> Array:
    """Centre the classes' draws on zero, and scale them to a mean squared length of 1."""
    centred = draws - draws.mean(axis=0)
    return centred / np.sqrt((centred**2).sum() / len(draws))


def _source_shape(k: float) -> tuple[float, float, float, float]:
    """The mean, standard deviation, skewness and excess kurtosis of exp(−L), by quadrature."""
    z = np.linspace(-16, 16, 1601)
    density = np.exp(-(z**2 / 2 + k * z**3 / 6 + k**2 * z**4 / 48))
    density /= density.sum()
    mean = density @ z
    spread = np.sqrt(density @ (z - mean) ** 2)
    standard = (z - mean) / spread
    return mean, spread, density @ standard**3, density @ standard**4 - 3


def _solve_k(skewness: float) -> float:
    return brentq(lambda k: _source_shape(k)[2] - skewness, -_K_AT_PEAK, _K_AT_PEAK)


@entry_point
def _integrate(k: float, runs: int, steps: int, rng: np.random.Generator) -> Array:
    """Averaging two successive kicks makes the stationary density right to second order in dt."""
    recorded = np.empty((runs, steps))
    for run in range(runs):
        z, kick = 0.0, rng.standard_normal()
        for step in range(-_SETTLING // _RECORD_EVERY, steps):
            for _ in range(_RECORD_EVERY):
                previous, kick = kick, rng.standard_normal()
                z += -_DT * z * (1 + k * z / 2 + (k * z) ** 2 / 12) + np.sqrt(2 * _DT) * (previous + kick) / 2
            if step >= 0:
                recorded[run, step] = z
    return recorded

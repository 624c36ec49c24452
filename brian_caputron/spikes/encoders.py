"""Encoders turn a row of numbers into a constant drive for each input neuron."""

from abc import ABC, abstractmethod
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.base import BaseEstimator

from brian_caputron.core.checks import check_count, check_positive
from brian_caputron.errors import InputError

LATEST_STEP = 16
WEAKEST = 0.05


def drive_for(strengths: NDArray[np.float64], latest: int = LATEST_STEP) -> NDArray[np.float64]:
    """Drives whose latency is linear: step 0 for a strength of 1, towards ``latest`` as it falls to 0.

    A strength of ``WEAKEST`` or less gets no drive.
    """
    return (strengths > WEAKEST) / (0.9 + latest * (1 - strengths))


def check_width(X: NDArray[Any], features: int) -> None:
    if np.shape(X)[1:] != (features,):
        raise InputError(f"The encoder was fitted on {features} features, but X has shape {np.shape(X)}.")


class Encoder(BaseEstimator, ABC):
    """Base class of encoders. A new one needs only ``drives``, and ``fit`` if it adapts to the data.

    At every step an input neuron adds its drive to its potential. It fires once, at the first step at
    which that sum reaches 1, so a strong drive fires early and a weak one late or never.
    """

    accepts_missing = False

    def fit(self, X: NDArray[Any]) -> Self:
        """Adapt to the training rows, of shape (samples, features)."""
        return self

    @abstractmethod
    def drives(self, X: NDArray[Any]) -> NDArray[np.float64]:
        """The drive of each input neuron, of shape (samples, inputs)."""


class GaussianFields(Encoder):
    """The paper's receptive fields (section 3.1.2): drive = ``gain``·exp(−½((x − μ)/σ)²).

    Each feature has ``n_fields`` centres μ, evenly spaced over its range, and σ is their spacing.
    Inputs are ordered feature by feature. The range is that of the training rows, unless
    ``limits=(low, high)`` gives it, as two numbers or as two arrays with one value for each feature.

    >>> GaussianFields(n_fields=3).fit(np.array([[0.0], [2.0]])).drives(np.array([[1.0]])).round(2)
    array([[0.18, 0.3 , 0.18]])
    """

    def __init__(
        self, n_fields: int = 15, gain: float = 0.3, limits: tuple[ArrayLike, ArrayLike] | None = None
    ) -> None:
        self.n_fields = n_fields
        self.gain = gain
        self.limits = limits

    def fit(self, X: NDArray[Any]) -> Self:
        check_count("n_fields", self.n_fields, least=2)
        check_positive("gain", self.gain)
        low, high = self._range(np.asarray(X))
        self.centres_ = np.linspace(low, high, self.n_fields, axis=1)
        # A constant feature has no spacing; any width gives it the same spikes in every training row.
        self.widths_ = np.where(high > low, (high - low) / (self.n_fields - 1), 1.0)
        return self

    def drives(self, X: NDArray[Any]) -> NDArray[np.float64]:
        check_width(X, len(self.centres_))
        with np.errstate(over="ignore"):  # a value far outside the range drives nothing
            distance = (np.asarray(X, dtype=np.float64)[:, :, None] - self.centres_) / self.widths_[:, None]
            return (self.gain * np.exp(-0.5 * distance**2)).reshape(len(X), -1)

    def _range(self, X: NDArray[Any]) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
        if self.limits is None:
            return X.min(axis=0).astype(np.float64), X.max(axis=0).astype(np.float64)
        try:
            low, high = (np.broadcast_to(np.asarray(end, np.float64), X.shape[1]) for end in self.limits)
        except (TypeError, ValueError):
            raise InputError(
                f"limits must be (low, high), each a number or {X.shape[1]} numbers, not {self.limits!r}."
            ) from None
        if not (np.isfinite(high - low) & (low <= high)).all():
            raise InputError(f"limits must be finite, with low ≤ high, not {self.limits!r}.")
        return low, high


class IntegrateAndFire(Encoder):
    """The paper's encoder for images (section 3.1.3): one input for each value, drive = value / ``scale``.

    With the paper's scale, a pixel of 255 fires at step 6, and one below 31 not within 50 steps.
    """

    def __init__(self, scale: float = 1536.0) -> None:
        self.scale = scale

    def fit(self, X: NDArray[Any]) -> Self:
        check_positive("scale", self.scale)
        return self

    def drives(self, X: NDArray[Any]) -> NDArray[np.float64]:
        return np.divide(X, self.scale, dtype=np.float64)


class LinearLatency(Encoder):
    """One input for each value, for images and other features that share a scale: the larger, the earlier.

    The top of the training values fires at step 0, and the latency grows in proportion as a value falls, up
    to step ``latest``. The lowest 5% of the range stays silent. ``low_`` and ``high_`` hold that range, which
    leaves out the most extreme thousandth of the values at either end.
    """

    def __init__(self, latest: int = LATEST_STEP) -> None:
        self.latest = latest

    def fit(self, X: NDArray[Any]) -> Self:
        check_count("latest", self.latest)
        values = np.asarray(X)[:: max(1, len(X) // 2000)].astype(np.float64)
        self.low_ = float(np.quantile(values, 0.001))
        above = values[values > self.low_]
        self.high_ = float(np.quantile(above, 0.999)) if len(above) else self.low_ + 1
        return self

    def drives(self, X: NDArray[Any]) -> NDArray[np.float64]:
        strengths = np.subtract(X, self.low_, dtype=np.float64) / (self.high_ - self.low_)
        return drive_for(strengths.clip(0, 1, out=strengths), self.latest)


def background_level(encoder: Encoder) -> float | None:
    """For an encoder that gives each value one input, in all columns alike: a value up to which none fires.

    None for other encoders, and for subclasses, which may have changed that.
    """
    if type(encoder) is LinearLatency:
        return encoder.low_
    return 0.0 if type(encoder) is IntegrateAndFire else None

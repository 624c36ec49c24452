"""The encoder that suits some rows."""

from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn.base import clone

from brian_caputron.errors import InputError
from brian_caputron.intake.columns import check_values
from brian_caputron.spikes.encoders import Encoder, LinearLatency
from brian_caputron.spikes.quantile_fields import QuantileFields

FEWEST_PIXELS = 256
WIDE_TABLE = 100  # columns


def fit_encoder(given: Encoder | None, rows: NDArray[Any], categorical: list[int], names: Any) -> Encoder:
    """A fitted copy of the ``given`` encoder, or of the one that suits the rows."""
    encoder = _choose_encoder(rows, categorical) if given is None else clone(given)
    if categorical and not hasattr(encoder, "categorical"):
        column = categorical[0] if names is None else names[categorical[0]]
        raise InputError(
            f"Column {column!r} is categorical, which {type(encoder).__name__} cannot encode. "
            "Leave it out, or fit with encoder=QuantileFields()."
        )
    if categorical:
        encoder.set_params(categorical=tuple(sorted({*categorical, *encoder.categorical})))
    check_values(rows, names, encoder.accepts_missing)
    return encoder.fit(rows)


def _choose_encoder(rows: NDArray[Any], categorical: list[int]) -> Encoder:
    if not categorical and look_like_images(rows):
        return LinearLatency()
    return QuantileFields(n_fields=10 if rows.shape[1] <= WIDE_TABLE else 5)


def look_like_images(rows: NDArray[Any]) -> bool:
    """Many columns, none missing, and most of them reach both ends of one common range."""
    if rows.shape[1] < FEWEST_PIXELS:
        return False
    lows, highs = rows.min(axis=0).astype(np.float64), rows.max(axis=0).astype(np.float64)
    low, high = lows.min(), highs.max()  # NaN, if any is missing
    return bool(
        np.median(lows) <= low + 0.02 * (high - low) and np.median(highs) >= high - 0.2 * (high - low)
    )

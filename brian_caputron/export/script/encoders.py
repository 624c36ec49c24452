"""Each built-in encoder as a few lines of NumPy, for the exported script."""

from typing import Any

import numpy as np

from brian_caputron.errors import InputError
from brian_caputron.spikes.encoders import (
    LATEST_STEP,
    WEAKEST,
    GaussianFields,
    IntegrateAndFire,
    LinearLatency,
)
from brian_caputron.spikes.quantile_fields import QuantileFields

_LINEAR_LATENCY = f"(strengths > {WEAKEST}) / (0.9 + LATEST * (1 - strengths))  # the stronger, the earlier"

_GAUSSIAN_FIELDS = '''def drives(row):
    """Gaussian receptive fields, evenly spread over each column's range."""
    return GAIN * np.exp(-0.5 * ((row[:, None] - CENTRES) / WIDTHS) ** 2).ravel()
'''
_INTEGRATE_AND_FIRE = '''def drives(row):
    """One input for each value."""
    return row / SCALE
'''
_SHARED_SCALE = f'''def drives(row):
    """One input for each value."""
    strengths = np.clip((row - LOW) / (HIGH - LOW), 0, 1)
    return {_LINEAR_LATENCY}
'''
_QUANTILE_FIELDS = f'''def drives(row):
    """Gaussian receptive fields on each value's place among the training values.

    Each line of FIELDS gives an input's column, centre and width; a centre of NaN answers to a gap. A
    column's background value fires nothing, and one more input fires for every row.
    """
    places = np.array([np.interp(*each) for each in zip(row, KNOTS, PLACES)])
    places[CODED] = row[CODED]
    places[row == BACKGROUNDS[0]] = np.inf
    columns, centres, widths = FIELDS.reshape(-1, 3).T
    seen = places[columns.astype(int)]
    strengths = np.nan_to_num(np.exp(-0.5 * ((seen - centres) / widths) ** 2))
    strengths = np.append(np.where(np.isnan(centres), np.isnan(seen), strengths), 1)
    return {_LINEAR_LATENCY}
'''


def encoder_code(encoder: Any, columns: int) -> tuple[str, dict[str, Any], list[float]]:
    """The function ``drives(row)``, the constants that it uses, and a row in the middle of their range."""
    kind = type(encoder)
    if kind is GaussianFields:
        learned = {
            "GAIN": float(encoder.gain),
            "CENTRES": encoder.centres_,
            "WIDTHS": encoder.widths_[:, None],
        }
        return _GAUSSIAN_FIELDS, learned, encoder.centres_.mean(axis=1).round(3).tolist()
    if kind is IntegrateAndFire:
        return _INTEGRATE_AND_FIRE, {"SCALE": float(encoder.scale)}, [float(encoder.scale) / 12] * columns
    if kind is LinearLatency:
        learned = {"LOW": encoder.low_, "HIGH": encoder.high_, "LATEST": int(encoder.latest)}
        return _SHARED_SCALE, learned, [encoder.high_ / 2] * columns
    if kind is QuantileFields:
        learned = {
            "LATEST": LATEST_STEP,
            "CODED": np.flatnonzero(encoder.is_categorical_).tolist(),
            "BACKGROUNDS": encoder.backgrounds_[None],
            "KNOTS": encoder.knots_,
            "PLACES": encoder.places_,
            "FIELDS": np.column_stack([encoder.columns_, encoder.centres_, encoder.widths_]),
        }
        middle = encoder.knots_[np.arange(columns), np.abs(encoder.places_ - 0.5).argmin(axis=1)]
        return _QUANTILE_FIELDS, learned, middle.tolist()
    raise InputError(f"{kind.__name__} is an encoder of your own, which a script cannot hold.")

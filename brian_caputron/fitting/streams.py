"""What ``partial_fit`` cannot make up for, since it sees one batch at a time."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from brian_caputron.core.encoders import Encoder, GaussianFields, LinearLatency
from brian_caputron.core.quantile_fields import QuantileFields
from brian_caputron.errors import TrainingWarning, warn

FEWEST_ROWS = 10
MOST_OUTSIDE = 0.4  # ten rows leave about 18% of later values outside their range

_REMEDY = "Begin with a larger batch that holds every class, or give GaussianFields its limits."


def check_batch(model: Any, rows: Any, targets: NDArray[np.int64], is_first: bool) -> None:
    """Warn if this batch of ``partial_fit`` teaches less than it seems to. Spikes have no ``rows``."""
    classes = len(np.unique(targets))
    if isinstance(model.class_weight, str) and classes < len(model.classes_):
        warn(
            'class_weight="balanced" goes by each batch alone, and this one lacks a class. Give the weights '
            "as a dict; sklearn.utils.class_weight.compute_class_weight works them out.",
            TrainingWarning,
        )
    if (ends := _learned_range(model.encoder_)) is None:
        return
    if is_first and np.ndim(ends[0]) and (len(rows) < FEWEST_ROWS or classes == 1):
        held = f"{len(rows)} row{'s' * (len(rows) > 1)}{' of one class' * (classes == 1)}"
        warn(
            f"The first batch settles the encoder for good, and this one has only {held}. The model cannot "
            f"tell apart the values that lie outside its range. {_REMEDY}",
            TrainingWarning,
        )
    elif not is_first and len(rows) >= FEWEST_ROWS and _share_outside(rows, *ends) > MOST_OUTSIDE:
        warn(
            "Much of this batch lies outside the range of the first, which settled the encoder. The model "
            f"cannot tell such values apart. {_REMEDY}",
            TrainingWarning,
        )


def _learned_range(encoder: Encoder | None) -> tuple[Any, Any] | None:
    """The lowest and highest value that the encoder resolves, if it took them from the data."""
    if isinstance(encoder, QuantileFields):
        is_ranged = encoder.knots_[:, 0] < encoder.knots_[:, -1]
        ends = np.where(is_ranged, encoder.knots_[:, [0, -1]].T, [[-np.inf], [np.inf]])
        return np.minimum(ends[0], encoder.backgrounds_), ends[1]
    if isinstance(encoder, GaussianFields) and encoder.limits is None:
        return encoder.centres_[:, 0], encoder.centres_[:, -1]
    return (encoder.low_, encoder.high_) if isinstance(encoder, LinearLatency) else None


def _share_outside(rows: NDArray[Any], low: Any, high: Any) -> float:
    some = rows[:: len(rows) // 1000 + 1]
    return float(((some < low) | (some > high)).mean())

"""The first batch of ``partial_fit`` settles the encoder. A stream that this would blind is refused."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from brian_caputron.errors import InputError
from brian_caputron.intake.census import Census
from brian_caputron.model.network import Array
from brian_caputron.spikes.encoders import Encoder, GaussianFields, LinearLatency
from brian_caputron.spikes.quantile_fields import QuantileFields

FEWEST_ROWS = 10
MOST_OUTSIDE = 0.4  # ten rows leave about 18% of later values outside their range
WHOLLY_OUTSIDE = 0.8  # of a class's values; two such classes may look the same

_REMEDY = "Begin with a larger batch that holds every class, or give GaussianFields its limits."


def check_first_batch(encoder: Encoder | None, rows: int) -> None:
    if (ends := _learned_range(encoder)) is not None and np.ndim(ends[0]) and rows < FEWEST_ROWS:
        raise InputError(
            f"The first batch settles the encoder, and needs {FEWEST_ROWS} rows, not {rows}. {_REMEDY}"
        )


def checked_census(census: Census, encoder: Encoder | None, rows: Any, numbers: NDArray[np.int64]) -> Census:
    """``census``, which already counts these ``rows``, with their values outside the encoder's range."""
    if (ends := _learned_range(encoder)) is None:
        return census
    outside: Array = ((rows < ends[0]) | (rows > ends[1])).mean(axis=1)
    census = census.plus(numbers, outside=outside)
    lost_classes = (census.samples >= FEWEST_ROWS) & (census.outside > WHOLLY_OUTSIDE * census.samples)
    if (
        (len(rows) >= FEWEST_ROWS and outside.mean() > MOST_OUTSIDE)
        or census.outside.sum() > MOST_OUTSIDE * max(census.samples.sum(), FEWEST_ROWS)
        or lost_classes.sum() > 1
    ):
        raise InputError(
            "Much of this stream lies outside the range of its first batch, which settled the encoder. The "
            f"model cannot tell such values apart. {_REMEDY}"
        )
    return census


def _learned_range(encoder: Encoder | None) -> tuple[Any, Any] | None:
    """The lowest and highest value that the encoder resolves, if it took them from the data."""
    if isinstance(encoder, QuantileFields):
        is_ranged = encoder.knots_[:, 0] < encoder.knots_[:, -1]
        ends = np.where(is_ranged, encoder.knots_[:, [0, -1]].T, [[-np.inf], [np.inf]])
        return np.minimum(ends[0], encoder.backgrounds_), ends[1]
    if isinstance(encoder, GaussianFields) and encoder.limits is None:
        return encoder.centres_[:, 0], encoder.centres_[:, -1]
    return (encoder.low_, encoder.high_) if isinstance(encoder, LinearLatency) else None

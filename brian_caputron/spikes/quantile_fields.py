"""Receptive fields that follow the distribution of each column."""

from collections.abc import Sequence
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from scipy.special import ndtri

from brian_caputron.core.checks import check_count
from brian_caputron.core.compiled import in_place
from brian_caputron.errors import InputError
from brian_caputron.spikes.encoders import Encoder, check_width, drive_for

KNOTS = 65
ROWS_RANKED = 100_000
BACKGROUND_SHARE = 0.9
WIDTH = 1.4  # of a field, in spacings, when a column has all its fields
EXACT = 1e-9  # the width of a field that answers to one value
OUTERMOST_RANK = 0.02


class QuantileFields(Encoder):
    """Gaussian receptive fields on each column's quantiles, so that its scale and its outliers do not matter.

    A value's rank among the training rows gives its place on a normal distribution, over which
    ``n_fields`` fields are spread. The nearer a field's centre, the earlier its input fires. Besides:

    - A value beyond the training range counts as the nearest end of it.
    - A column with fewer distinct values has only that many fields.
    - A ``categorical`` column, given by position, has one input for each value; a new value fires none.
    - A column with missing values (NaN) in training has one more input, which fires for them.
    - A value that fills 90% of a column is its background and fires nothing; a constant column has no inputs.
    - The last input fires for every row, so that none is without a spike.

    Attributes
    ----------
    columns_, centres_, widths_
        The column and field of each input but the last; NaN has a NaN centre.
    knots_, places_
        For each column, the values and their places between which it is interpolated.
    is_categorical_, backgrounds_
        For each column; the background is infinite where there is none.
    """

    accepts_missing = True

    def __init__(self, n_fields: int = 10, categorical: Sequence[int] = ()) -> None:
        self.n_fields = n_fields
        self.categorical = categorical

    def fit(self, X: NDArray[Any]) -> Self:
        check_count("n_fields", self.n_fields, least=2)
        X = np.asarray(X)
        n_columns = X.shape[1]
        if not set(self.categorical) <= set(range(n_columns)):
            raise InputError(f"categorical must list positions below {n_columns}, not {self.categorical!r}.")
        if len(X) > ROWS_RANKED:
            X = X[np.random.default_rng(0).choice(len(X), ROWS_RANKED, replace=False)]
        self.is_categorical_ = np.isin(np.arange(n_columns), self.categorical)
        self.backgrounds_ = np.full(n_columns, np.inf)
        self.knots_, self.places_ = np.zeros((2, n_columns, KNOTS))
        fields = [self._fit_column(column, X[:, column].astype(np.float64)) for column in range(n_columns)]
        sizes = [len(centres) for centres, _ in fields]
        self.columns_ = np.repeat(np.arange(n_columns), sizes)
        self.centres_ = np.concatenate([centres for centres, _ in fields])
        self.widths_ = np.repeat([width for _, width in fields], sizes)
        return self

    def drives(self, X: NDArray[Any]) -> NDArray[np.float64]:
        check_width(X, len(self.knots_))
        values = np.array(X, dtype=np.float64, order="C")
        places, strengths = np.empty_like(values), np.ones((len(values), len(self.columns_) + 1))
        _interpolate(values, self.knots_, self.places_, places)
        places = np.where(self.is_categorical_, values, places)
        places[values == self.backgrounds_] = np.inf
        _fill_strengths(places, self.columns_, self.centres_, self.widths_, strengths)
        return drive_for(strengths)

    def _fit_column(self, column: int, cells: NDArray[np.float64]) -> tuple[NDArray[np.float64], float]:
        """The centres of the column's fields, and their width."""
        values, counts = np.unique(cells, return_counts=True)  # all NaNs count as one value, the last
        is_background = counts >= BACKGROUND_SHARE * len(cells)
        if is_background.any():
            self.backgrounds_[column] = values[is_background][0]
        for_missing = values[np.isnan(values) & ~is_background]
        kept = ~np.isnan(values) & ~is_background
        values, counts = values[kept], counts[kept]
        if self.is_categorical_[column]:
            return np.concatenate([values, for_missing]), EXACT
        if len(values) < 2:
            return np.concatenate([np.zeros(len(values)), for_missing]), EXACT
        ranks = (np.cumsum(counts) - counts / 2) / counts.sum()
        scores = ndtri(OUTERMOST_RANK + (1 - 2 * OUTERMOST_RANK) * ranks)
        scores = (scores - scores[0]) / (scores[-1] - scores[0])
        nearest = np.searchsorted(scores, np.linspace(0, 1, KNOTS))
        knots = nearest if len(values) > KNOTS else np.minimum(np.arange(KNOTS), len(values) - 1)
        self.knots_[column], self.places_[column] = values[knots], scores[knots]
        count = min(self.n_fields, len(values))
        width = WIDTH * count / self.n_fields / (count - 1)
        return np.concatenate([np.linspace(0, 1, count), for_missing]), width


@in_place
def _interpolate(values: Any, xs: Any, ys: Any, places: Any) -> None:
    """``numpy.interp`` for each column, without a call for each. NaN stays NaN."""
    last = xs.shape[1] - 1
    for row in range(values.shape[0]):
        for column in range(values.shape[1]):
            value, below, above = values[row, column], 0, last
            if value <= xs[column, 0]:
                value = ys[column, 0]
            elif value >= xs[column, last]:
                value = ys[column, last]
            else:
                while above - below > 1:  # numba's searchsorted takes a second to compile
                    middle = (below + above) >> 1
                    below, above = (middle, above) if xs[column, middle] < value else (below, middle)
                share = (value - xs[column, below]) / (xs[column, above] - xs[column, below])
                value = ys[column, below] + share * (ys[column, above] - ys[column, below])
            places[row, column] = value


@in_place
def _fill_strengths(places: Any, columns: Any, centres: Any, widths: Any, strengths: Any) -> None:
    for row in range(len(places)):
        for field in range(len(columns)):
            place, centre = places[row, columns[field]], centres[field]
            distance = abs(place - centre) / widths[field]
            if distance < 3:  # further out, the input would not fire
                strengths[row, field] = np.exp(-0.5 * (distance * distance))
            else:
                strengths[row, field] = np.isnan(place) and np.isnan(centre)

"""What ``decode_signal`` found, as numbers and in words."""

import textwrap
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np

from brian_caputron.decoding.folds import Fold
from brian_caputron.decoding.permutations import LEVEL
from brian_caputron.decoding.signals.signal import Signal
from brian_caputron.decoding.summary import listed
from brian_caputron.decoding.table import as_plain, rows
from brian_caputron.estimators.regressor import r_squared
from brian_caputron.intake.values import as_columns
from brian_caputron.model.network import Array

if TYPE_CHECKING:
    import pandas as pd

FIELDS = "error linear_error chance_error r2 p_value coverage fold_errors importance names gap models"
SMALLEST_P = 1e-4  # that is written out: the far tail of a t-test is not to be taken at its word


@dataclass(frozen=True, eq=False, repr=False)
class SignalReport:
    """The result of ``decode_signal``. Print it for a summary; ``plots.decoding_figure`` draws it.

    Attributes
    ----------
    predicted, spreads, linear_predicted
        Held out, in the shape of ``y``: the model's estimates, their spreads, and a tuned linear decoder's
        estimates. They are NaN only outside recorded time.
    error, linear_error
        The mean distance of each from the truth, in the units of ``y``.
    chance_error
        That of the training mean or, if less, of the model's estimates when moved in time within their fold.
    fold_errors
        The errors of the model and the linear decoder in each fold, of shape (2, folds).
    r2
        The model's R², as in ``CaputronRegressor.score``.
    p_value
        Of the model's estimates following the signal's ups and downs. Shared drift does not count.
    coverage
        How often the truth lies within one spread, and within two.
    importance, names
        For each unit, how much the model's error grows when it fires steadily at its mean rate; and its name.
    folds, gap, models
        Each fold's training and test samples, the ms between the two, and each fold's model in words.
    """

    predicted: Array
    spreads: Array
    linear_predicted: Array
    chance_error: float
    p_value: float
    importance: Array
    folds: list[Fold]
    gap: float
    models: tuple[str, ...]
    signal: Signal

    @property
    def error(self) -> float:
        return self._error(self.predicted, np.flatnonzero(self.signal.known))

    @property
    def linear_error(self) -> float:
        return self._error(self.linear_predicted, np.flatnonzero(self.signal.known))

    @property
    def fold_errors(self) -> Array:
        tests = [self.signal.known_among(fold.test) for fold in self.folds]
        both = self.predicted, self.linear_predicted
        return np.array([[self._error(estimates, test) for test in tests] for estimates in both])

    @property
    def r2(self) -> float:
        return r_squared(as_columns(self.predicted), self.signal.truth, self.signal.space)

    @property
    def coverage(self) -> tuple[float, float]:
        signal = self.signal
        misses = abs(signal.space.misses(as_columns(self.predicted), signal.truth))[signal.known]
        spreads = as_columns(self.spreads)[signal.known]
        return float(np.mean(misses <= spreads)), float(np.mean(misses <= 2 * spreads))

    @property
    def names(self) -> tuple[str, ...]:
        return self.signal.stream.names or tuple(map(str, range(len(self.importance))))

    def to_dict(self) -> dict[str, Any]:
        """The findings as plain values, for JSON."""
        found = {name: as_plain(getattr(self, name)) for name in FIELDS.split()}
        return found | {"summary": " ".join(self._paragraphs())}

    def to_frame(self) -> "pd.DataFrame":
        """A row for each number: its ``measure``, ``decoder`` and ``value``, and its ``fold`` or ``unit``."""
        import pandas as pd

        folds, (ours, linear) = range(len(self.folds)), self.fold_errors
        parts = [
            rows("error", "model", [self.error]),
            rows("linear_error", "linear", [self.linear_error]),
            rows("chance_error", "chance", [self.chance_error]),
            rows("r2", "model", [self.r2]),
            rows("p_value", "model", [self.p_value]),
            rows("coverage", "model", [self.coverage], spreads=[1, 2]),
            rows("fold_errors", "model", [ours], fold=folds),
            rows("fold_errors", "linear", [linear], fold=folds),
            rows("importance", "model", [self.importance], unit=self.names),
        ]
        return pd.concat(parts, ignore_index=True)

    def __repr__(self) -> str:
        return "\n".join(textwrap.fill(paragraph, 100) for paragraph in self._paragraphs())

    def _error(self, estimates: Array, samples: Any) -> float:
        return self.signal.error(as_columns(estimates)[samples], samples)

    def _paragraphs(self) -> list[str]:
        test, (one, two) = p_in_words(self.p_value), self.coverage
        result = (
            f"The decoder misses {self.signal.known.sum():,} held-out samples by {self.error:.3g} on average "
            f"(R² = {self.r2:.2f}). A linear decoder misses by {self.linear_error:.3g}, and chance by "
            f"{self.chance_error:.3g}."
        )
        method = (
            f"Method: {len(self.folds)} stretches of time held out in turn, with gaps of "
            f"{self.gap / 1000:.3g} s, on {len(self.names):,} unit{'s' * (len(self.names) > 1)}. "
            f"Model in the first: {self.models[0].split('. ')[0].rstrip('.')}."
        )
        if self.p_value >= LEVEL:
            drift = " Slow drift could give as low an error." * (self.error < 0.9 * self.chance_error)
            return [
                f"{result} This model gives no evidence that the spikes tell the signal ({test}).{drift}",
                method,
            ]
        details = (
            f"The truth lies within one spread in {one:.0%} of the samples, and within two in {two:.0%}."
        )
        least = max(self.importance.max() / 5, self.error / 100)
        named = [
            self.names[unit] for unit in np.argsort(-self.importance)[:5] if self.importance[unit] > least
        ]
        if named and len(self.names) > 1:
            which = "unit that matters most is" if len(named) == 1 else "units that matter most are"
            details += f" The {which} {listed(named)}."
        return [f"{result} The spikes carry information about the signal ({test}).", details, method]


def p_in_words(p_value: float) -> str:
    return f"p < {SMALLEST_P:g}" if p_value < SMALLEST_P else f"p = {p_value:.2g}"

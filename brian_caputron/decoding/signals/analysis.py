"""``decode_signal``: hold out each stretch of time in turn, and estimate the signal there."""

from functools import partial
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import clone

from brian_caputron.core.checks import check_count, make_generator
from brian_caputron.core.progress import Progress
from brian_caputron.core.units import time_ms
from brian_caputron.decoding.folds import Fold
from brian_caputron.decoding.jobs import Brake, running
from brian_caputron.decoding.signals.chance import chance_error, p_value
from brian_caputron.decoding.signals.importance import importance_of
from brian_caputron.decoding.signals.report import SignalReport
from brian_caputron.decoding.signals.signal import Signal
from brian_caputron.decoding.signals.stretches import gap_for, held_out_stretches
from brian_caputron.decoding.signals.wiener import wiener_estimates
from brian_caputron.engines.by_name import count_threads
from brian_caputron.errors import InputError, InputTypeError
from brian_caputron.estimators.regressor import CaputronRegressor
from brian_caputron.intake.values import as_columns
from brian_caputron.model.network import Array
from brian_caputron.spikes.stream import SpikeStream

FOLDS = 4


class Answers(NamedTuple):
    """Of one fold: columns for its test samples, each unit's importance, and the model in words."""

    estimates: Array
    spreads: Array
    linear: Array
    importance: Array
    model: str


def decode_signal(
    X: SpikeStream,
    y: ArrayLike,
    period: Any = None,
    random_state: int | np.random.Generator | np.random.RandomState | None = 0,
    *,
    model: CaputronRegressor | None = None,
    cv: int | None = None,
    n_jobs: int | None = None,
    progress: Progress | None = None,
) -> SignalReport:
    """Find how well the spikes tell a signal, such as a position, and which units do.

    Parameters
    ----------
    X, y
        The stream, and the signal at its times: (samples,) or (samples, columns), with NaN where unknown.
    period
        After which ``y`` wraps, as in ``CaputronRegressor``.
    random_state
        The seed of the model, unless it has its own.
    model
        In place of ``CaputronRegressor()``. The linear decoder gets its ``lookahead`` too.
    cv
        The number of stretches of time that are held out in turn; 4 by default.
    n_jobs, progress
        As in ``decode``.
    """
    model = _prepared(model, period, random_state)
    signal, lookahead = Signal.checked(X, y, model.period), time_ms(model.lookahead, "lookahead")
    count = FOLDS if cv is None else check_count("cv", cv, least=2)
    count_threads(n_jobs)
    gap = gap_for(signal, count, model.grid) + max(lookahead, 0)
    folds = held_out_stretches(signal, count, gap)
    with running(n_jobs, progress, len(folds)) as jobs:
        answers = jobs.map(partial(_answer, model, signal, lookahead, gap, jobs.brake), folds)
    found = np.full((3, *signal.truth.shape), np.nan)
    for fold, own in zip(folds, answers, strict=True):
        found[:, fold.test] = own.estimates, own.spreads, own.linear
    predicted, spreads, linear = found.reshape(3, *signal.shape)
    return SignalReport(
        predicted=predicted,
        spreads=spreads,
        linear_predicted=linear,
        chance_error=chance_error(signal, found[0], folds),
        p_value=p_value(signal, found[0], folds, gap),
        importance=np.mean([own.importance for own in answers], axis=0),
        folds=folds,
        gap=gap,
        models=tuple(own.model for own in answers),
        signal=signal,
    )


def _answer(
    model: CaputronRegressor, signal: Signal, lookahead: float, gap: float, brake: Brake, fold: Fold
) -> Answers:
    fitted = clone(model).fit(signal.stream[fold.train], signal.truth[fold.train], progress=brake)
    estimates, spreads = map(as_columns, fitted.predict(signal.stream[fold.test], return_std=True))
    return Answers(
        signal.in_own_turn(estimates),
        spreads,
        wiener_estimates(signal, fold, lookahead),
        importance_of(fitted, signal, signal.known_among(fold.test), gap, brake),
        " ".join(fitted.summary_.split()),
    )


def _prepared(model: CaputronRegressor | None, period: Any, random_state: Any) -> CaputronRegressor:
    if not isinstance(model, CaputronRegressor | None):
        raise InputTypeError(f"model must be a CaputronRegressor, not {model!r:.60}.")
    own = CaputronRegressor() if model is None else clone(model)
    if not (period is None or own.period is None or np.array_equal(period, own.period)):
        raise InputError(f"period={period!r}, but the model has period={own.period!r}. Give only one.")
    seed = int(make_generator(random_state).integers(2**32))
    return own.set_params(
        period=own.period if period is None else period,
        random_state=seed if own.random_state is None else own.random_state,
    )

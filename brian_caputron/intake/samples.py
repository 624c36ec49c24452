"""The boundary: a user's X is checked here, once, and trusted from here on.

A fit calls ``learn_samples`` and ``learn_encoder``. New data goes through ``samples_of``.
"""

from typing import Any, ClassVar

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.base import BaseEstimator
from sklearn.utils import _safe_indexing, get_tags
from sklearn.utils.validation import check_is_fitted, validate_data

from brian_caputron.core.checks import check_type
from brian_caputron.core.grid import TimeGrid
from brian_caputron.errors import InputError, input_errors
from brian_caputron.intake.columns import Categories, Kinds, check_values, find_categories, read_rows
from brian_caputron.intake.encoding import fit_encoder
from brian_caputron.intake.images import as_rows, check_same_shape
from brian_caputron.intake.spike_checks import SpikeProfile, check_new, check_not_trains, check_training
from brian_caputron.intake.stream_checks import check_new_stream, profile_of
from brian_caputron.model.network import Array
from brian_caputron.spikes.encoders import Encoder
from brian_caputron.spikes.inputs import EncodedRows, Inputs, Raster
from brian_caputron.spikes.patterns import SpikePatterns, rasterize
from brian_caputron.spikes.stream import SpikeStream

Samples = NDArray[Any] | SpikePatterns
"""Checked: rows of numbers, of shape (samples, features), or spike patterns. A stream passes as one."""


class SampleReader(BaseEstimator):
    """What an estimator remembers of its training samples, so that it reads new ones alike."""

    has_trials: ClassVar[bool] = True  # else a sample may last any time, and be silent
    takes_streams: ClassVar[bool] = False

    grid: TimeGrid | None
    n_features_in_: int
    input_shape_: tuple[int, ...]
    categories_: Categories
    column_kinds_: Kinds | None
    encoder_: Encoder | None
    spike_profile_: SpikeProfile | None


def without_weightless(X: Any, y: Any, sample_weight: ArrayLike | None) -> tuple[Any, Any, Array | None]:
    """A sample of weight 0 shapes nothing: not the encoder, the time scales or the start."""
    if sample_weight is None:
        return X, y, None
    X, y = (
        own if hasattr(own, "shape") or isinstance(own, list | tuple) else np.asarray(own) for own in (X, y)
    )
    with input_errors():
        weights = np.array(sample_weight, dtype=np.float64)
        weights = np.full(len(y), weights) if weights.ndim == 0 else weights
    if weights.shape != (len(y),) or not (np.isfinite(weights) & (weights >= 0)).all():
        raise InputError(
            f"sample_weight must hold {len(y)} numbers of at least 0, not {sample_weight!r:.60}."
        )
    if not weights.any():
        raise InputError("Every sample_weight is zero, so there is nothing to learn from.")
    if weights.all() or len(weights) != (X.shape[0] if hasattr(X, "shape") else len(X)):  # refused later
        return X, y, weights
    kept = np.flatnonzero(weights)
    return _safe_indexing(X, kept), _safe_indexing(y, kept), weights[kept]


def learn_samples(model: SampleReader, X: Any) -> Samples:
    """Check the training samples, and remember their columns, their shape or what their spikes are like."""
    model.categories_, model.column_kinds_, model.spike_profile_ = find_categories(X), None, None
    return _checked(model, X, reset=True)


def learn_encoder(model: SampleReader, samples: Samples, given: Encoder | None) -> None:
    """Set ``encoder_``: a fitted copy of ``given``, or the one that suits the rows; None for spikes."""
    if isinstance(samples, SpikePatterns):
        model.encoder_ = None
        return
    given, names = check_type("encoder", given, Encoder), getattr(model, "feature_names_in_", None)
    model.encoder_ = fit_encoder(given, samples, sorted(model.categories_), names)


def samples_of(model: SampleReader, X: Any) -> Samples:
    """New samples, checked against those that the model was fitted on."""
    check_is_fitted(model)
    if isinstance(X, SpikePatterns | SpikeStream) != (model.encoder_ is None):
        fitted_on = "SpikePatterns or a SpikeStream" if model.takes_streams else "SpikePatterns"
        fitted_on = fitted_on if model.encoder_ is None else "rows of features"
        raise InputError(f"This model was fitted on {fitted_on}, and takes the same kind of X.")
    samples = _checked(model, X, reset=False)
    if model.encoder_ is not None and not isinstance(samples, SpikePatterns):
        check_values(samples, getattr(model, "feature_names_in_", None), model.encoder_.accepts_missing)
    return samples


def as_inputs(samples: Samples, encoder: Encoder | None, grid: TimeGrid) -> Inputs:
    if isinstance(samples, SpikePatterns):
        return rasterize(samples, grid)
    assert encoder is not None
    return EncodedRows(encoder, samples)


def check_some_spike(raster: Raster, encoder: Encoder | None) -> None:
    if raster.offsets[-1] == raster.offsets[0]:
        remedy = (
            "Check the spike times against the grid."
            if encoder is None
            else "Scale the values up (the paper's MNIST recipe wants pixels of 0 to 255), or change encoder."
        )
        raise InputError(f"No input ever fires, so the network has nothing to learn from. {remedy}")


def _checked(model: SampleReader, X: Any, reset: bool) -> Any:
    takes, image_shape = get_tags(model).input_tags, None
    if isinstance(X, SpikeStream):
        X = _stream(model, X, reset)
        _check_columns(model, X, reset)
    elif isinstance(X, SpikePatterns):
        X = _patterns(model, X, reset)
        _check_columns(model, X, reset)
    elif not takes.two_d_array:
        raise InputError(
            f"A {type(model).__name__} takes SpikePatterns, not a {type(X).__name__}. Build them with "
            "SpikePatterns.from_events, from_trains or from_counts."
        )
    elif hasattr(X, "columns"):  # a missing or misplaced column explains more than what stands in its place
        _check_columns(model, X, reset)
        X = _rows(model, X, reset)
    else:
        check_not_trains(X)
        X, image_shape = as_rows(X) if takes.three_d_array else (X, None)
        if not reset:
            check_same_shape(image_shape, model.input_shape_)
        X = _rows(model, X, reset)
        _check_columns(model, X, reset)
    if reset:
        model.input_shape_ = image_shape or (model.n_features_in_,)
    return X


def _patterns(model: SampleReader, X: SpikePatterns, reset: bool) -> SpikePatterns:
    if len(X) == 0:
        raise InputError("X holds no samples.")
    if reset:
        X, model.spike_profile_ = check_training(X, model.has_trials, model.grid)
        return X
    X = check_new(X, model.spike_profile_, are_trials=model.has_trials)
    if X.n_inputs != model.n_features_in_:
        raise InputError(
            f"X has {X.n_inputs} inputs, but the model was fitted on {model.n_features_in_}. "
            f"Build the patterns with n_inputs={model.n_features_in_}."
        )
    return X


def _stream(model: SampleReader, X: SpikeStream, reset: bool) -> SpikeStream:
    if not model.takes_streams:
        raise InputError(
            f"A {type(model).__name__} takes trials, not a SpikeStream. Cut them with "
            "SpikePatterns.from_recording, or follow a signal with a CaputronRegressor."
        )
    if len(X) == 0:
        raise InputError("X holds no samples.")
    if reset:
        model.spike_profile_ = profile_of(X)
        return X
    X = X if model.spike_profile_ is None else check_new_stream(X, model.spike_profile_)
    if X.n_inputs != model.n_features_in_:
        raise InputError(f"X has {X.n_inputs} units, but the model was fitted on {model.n_features_in_}.")
    return X


def _check_columns(model: SampleReader, X: Any, reset: bool) -> None:
    with input_errors():
        validate_data(model, X, reset=reset, skip_check_array=True)


def _rows(model: SampleReader, X: Any, reset: bool) -> NDArray[Any]:
    rows, kinds = read_rows(X, model.categories_, model.column_kinds_)
    if reset:
        model.column_kinds_ = kinds
    return rows

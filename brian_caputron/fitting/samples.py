"""From a user's X and y to a back end's input, for every spiking estimator.

A fit runs inside ``drafting``. It calls ``learn_samples``, ``learn_classes`` and ``learn_encoder``, picks a
grid, and calls ``as_inputs``. New data goes through ``inputs_of`` or ``examples_of``.
"""

import copy
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray
from sklearn.base import is_classifier
from sklearn.utils.validation import check_is_fitted, validate_data

from brian_caputron.core.checks import check_type
from brian_caputron.core.encoders import Encoder
from brian_caputron.core.grid import TimeGrid
from brian_caputron.core.inputs import EncodedRows, Inputs
from brian_caputron.core.labels import as_labels, class_numbers, find_classes
from brian_caputron.core.patterns import SpikePatterns, rasterize
from brian_caputron.errors import InputError, input_errors
from brian_caputron.fitting.choices import fit_encoder
from brian_caputron.fitting.columns import check_values, find_categories, read_rows
from brian_caputron.fitting.spike_checks import check_new, check_not_trains, check_training

Samples = NDArray[Any] | SpikePatterns
"""Checked: rows of numbers, of shape (samples, features), or spike patterns."""

Model = TypeVar("Model")


@dataclass(frozen=True)
class Examples:
    inputs: Inputs
    classes: NDArray[np.int64]


@contextmanager
def drafting(model: Model) -> Iterator[Model]:
    """A shallow copy to fit. The model takes its attributes only if no error or Ctrl-C comes between."""
    draft = copy.copy(model)
    yield draft
    model.__dict__ = draft.__dict__


def learn_samples(model: Any, X: Any) -> Samples:
    """Check the training samples, and set ``n_features_in_``, ``feature_names_in_`` and ``categories_``."""
    model.categories_, model.column_kinds_ = find_categories(X), None
    return _checked(model, X, reset=True)


def learn_classes(model: Any, y: Any, samples: int, classes: Any = None) -> NDArray[np.int64]:
    """Set ``classes_``, to those of ``y`` unless ``classes`` lists them. Gives each sample's class number."""
    labels = as_labels(y, samples)
    model.classes_ = find_classes(labels if classes is None else as_labels(classes))
    return class_numbers(labels, model.classes_)


def learn_encoder(model: Any, samples: Samples, given: Any) -> None:
    """Set ``encoder_``: a fitted copy of ``given``, or the one that suits the rows; None for spikes."""
    if isinstance(samples, SpikePatterns):
        model.encoder_ = None
        return
    given, names = check_type("encoder", given, Encoder), getattr(model, "feature_names_in_", None)
    model.encoder_ = fit_encoder(given, samples, sorted(model.categories_), names)


def as_inputs(samples: Samples, encoder: Encoder | None, grid: TimeGrid) -> Inputs:
    if isinstance(samples, SpikePatterns):
        return rasterize(samples, grid)
    assert encoder is not None
    return EncodedRows(encoder, samples)


def samples_of(model: Any, X: Any) -> Samples:
    """New samples, checked against those that the model was fitted on."""
    check_is_fitted(model)
    if isinstance(X, SpikePatterns) != (model.encoder_ is None):
        fitted_on = "SpikePatterns" if model.encoder_ is None else "rows of features"
        raise InputError(f"This model was fitted on {fitted_on}, and takes the same kind of X.")
    samples = _checked(model, X, reset=False)
    if not isinstance(samples, SpikePatterns):
        check_values(samples, getattr(model, "feature_names_in_", None), model.encoder_.accepts_missing)
    return samples


def inputs_of(model: Any, X: Any) -> Inputs:
    """New samples as the fitted model's back end takes them."""
    return as_inputs(samples_of(model, X), model.encoder_, model.network_.grid)


def examples_of(model: Any, X: Any, y: Any, classes: Any = None) -> Examples:
    """New samples with their class numbers. ``classes``, if given, must be the fitted ones."""
    known = None if classes is None else find_classes(as_labels(classes)).tolist()
    if known not in (None, model.classes_.tolist()):
        raise InputError(f"classes={known} differs from the fitted {model.classes_.tolist()}.")
    inputs = inputs_of(model, X)
    return Examples(inputs, class_numbers(as_labels(y, len(inputs)), model.classes_))


def validation_of(model: Any, validation: Any) -> Examples | None:
    if validation is None:
        return None
    if not (isinstance(validation, tuple | list) and len(validation) == 2):
        raise InputError("validation must be a pair (X, y).")
    return examples_of(model, *validation)


def _checked(model: Any, X: Any, reset: bool) -> Samples:
    if hasattr(X, "columns"):  # a missing or misplaced column explains more than what stands in its place
        _check_columns(model, X, reset)
        return _rows(model, X, reset)
    if not isinstance(X, SpikePatterns):
        check_not_trains(X)
        X = _rows(model, X, reset)
    elif len(X) == 0:
        raise InputError("X holds no samples.")
    elif reset:
        X, model.spike_profile_ = check_training(X, is_classifier(model), model.grid)
    else:
        X = check_new(X, getattr(model, "spike_profile_", None), are_trials=is_classifier(model))
        if X.n_inputs != model.n_features_in_:
            raise InputError(
                f"X has {X.n_inputs} inputs, but the model was fitted on {model.n_features_in_}. "
                f"Build the patterns with n_inputs={model.n_features_in_}."
            )
    _check_columns(model, X, reset)
    return X


def _check_columns(model: Any, X: Any, reset: bool) -> None:
    with input_errors():
        validate_data(model, X, reset=reset, skip_check_array=True)


def _rows(model: Any, X: Any, reset: bool) -> NDArray[Any]:
    rows, kinds = read_rows(X, model.categories_, model.column_kinds_)
    if reset:
        model.column_kinds_ = kinds
    return rows

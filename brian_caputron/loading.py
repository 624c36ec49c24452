"""Loading a saved model."""

from pathlib import Path
from typing import Any

import numpy as np

from brian_caputron.archive.model_file import read_model
from brian_caputron.classifier import CaputronClassifier
from brian_caputron.core.quantile_fields import QuantileFields
from brian_caputron.cumulants import CumulantPerceptron
from brian_caputron.errors import InputError
from brian_caputron.fitting.columns import MAX_COLUMNS
from brian_caputron.fitting.one_layer import readout_of
from brian_caputron.io.layout import Layout


def load(path: str | Path) -> Any:
    """The ``CaputronClassifier`` or ``CumulantPerceptron`` that ``save`` wrote. The file runs no code."""
    path = Path(path).expanduser()
    try:
        model = read_model(path, (CaputronClassifier, CumulantPerceptron))
        if not _is_whole(model):
            raise InputError("the model in it is damaged: its parts do not fit together.")
    except ValueError as error:
        raise InputError(f"{path.name}: {error}") from None
    return model


def _is_whole(model: Any) -> bool:
    """The compiled code checks no index, so the sizes that it relies on are checked here."""
    try:
        Layout.of(model)
        fits = _caputron_fits(model) if isinstance(model, CaputronClassifier) else _perceptron_fits(model)
        return fits and model.classes_.ndim == 1 and bool(np.isfinite(model.weights_).all())
    except (AttributeError, LookupError, TypeError, ValueError):
        return False


def _caputron_fits(model: CaputronClassifier) -> bool:
    columns, encoder, plastic = model.n_features_in_, model.encoder_, model.learner_.plastic
    if encoder is not None and not 0 < columns <= MAX_COLUMNS:
        return False
    if isinstance(encoder, QuantileFields) and not (
        encoder.columns_.shape == encoder.centres_.shape == encoder.widths_.shape
        and np.isin(encoder.columns_, np.arange(columns)).all()
        and encoder.columns_.dtype.kind == "i"
        and encoder.knots_.shape == encoder.places_.shape == (columns, max(encoder.knots_.shape[1], 1))
    ):
        return False
    inputs = columns if encoder is None else encoder.drives(np.zeros((1, columns))).shape[1]
    shape = (readout_of(model).groups * model.neurons_per_class_, inputs)
    return (
        model.network_.grid.steps > 0 < model.kernel_.peak_time
        and model.weights_.shape == plastic.weights.shape == shape
        and plastic.last_update.shape in (shape, (shape[0], 0))
        and plastic.weights.dtype == plastic.last_update.dtype == np.float64
    )


def _perceptron_fits(model: CumulantPerceptron) -> bool:
    probe = np.broadcast_to(np.arange(8.0), (1, len(model.centre_), 8))
    return model.outputs(probe).shape == (1, len(model.classes_))

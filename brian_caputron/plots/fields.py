"""What an encoder makes of one feature. It is probed through ``drives``, so any encoder will do."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes
from numpy.typing import NDArray
from sklearn.base import clone

from brian_caputron.errors import InputError
from brian_caputron.estimators.base import SpikingEstimator
from brian_caputron.intake.columns import as_matrix, find_categories
from brian_caputron.intake.images import as_rows
from brian_caputron.intake.samples import samples_of
from brian_caputron.model.network import THRESHOLD
from brian_caputron.plots.style import COLOURS, GREY, axes, plain
from brian_caputron.spikes.encoders import Encoder

POINTS = 200
VALUES_AT_ONCE = 500_000
MOST_CATEGORIES_NAMED = 30


def plot_fields(
    model: Encoder | SpikingEstimator, X: Any, feature: int | str = 0, ax: Axes | None = None
) -> Axes:
    """The drive of each input that responds to ``feature``, over the values that it takes in ``X``.

    ``model`` is a fitted model or an ``Encoder``; an encoder that has not been fitted is copied and
    fitted to ``X``. ``feature`` is a position or a column's name. The others keep the first row's values.
    """
    encoder, rows, categories = _encoder_and_rows(model, X)
    names = list(getattr(X, "columns", getattr(model, "feature_names_in_", ())))
    column = _position(feature, names, rows.shape[1])
    known = categories.get(column)
    values = np.arange(len(known), dtype=np.float64) if known else _sweep(rows[:, column], feature)
    ax = axes(ax)
    for number, drive in enumerate(_responses(encoder, rows[0], column, values).T):
        ax.plot(values, drive, "o" if known else "-", color=COLOURS[number % len(COLOURS)])
    if known and len(known) <= MOST_CATEGORIES_NAMED:
        ax.set_xticks(values, [plain(name, 14) for name in known], rotation=30, ha="right")
    if hasattr(model, "grid_"):
        weakest = THRESHOLD / model.grid_.steps
        ax.axhline(weakest, color=GREY, linewidth=0.8, linestyle=":", label="weakest drive that fires")
        ax.legend(frameon=False, fontsize="small", loc="upper right")
        ax.margins(y=0.15)
    name = plain(names[column], 40) if names else f"Feature {column} (units of the data)"
    ax.set(xlabel=name, ylabel="Drive (thresholds per step)")
    return ax


def _encoder_and_rows(
    model: Encoder | SpikingEstimator, X: Any
) -> tuple[Encoder, NDArray[Any], dict[int, list[Any]]]:
    if isinstance(model, Encoder):
        categories = find_categories(X)
        rows = as_matrix(X, categories)
        is_fitted = any(name.endswith("_") for name in vars(model))
        return model if is_fitted else clone(model).fit(rows), rows, categories
    if not hasattr(model, "encoder_"):
        raise InputError(
            f"plot_fields needs an Encoder or a fitted CaputronClassifier or network, not {model!r:.60}."
        )
    if model.encoder_ is None:
        raise InputError("This model was fitted on SpikePatterns or a SpikeStream, so it has no fields.")
    return model.encoder_, np.asarray(samples_of(model, as_rows(X)[0])), model.categories_


def _position(feature: Any, names: list[Any], columns: int) -> int:
    if isinstance(feature, int | np.integer) and -columns <= feature < columns:
        return int(feature) % columns
    if feature in names:
        return names.index(feature)
    or_name = f" or one of {names!r:.200}" if names else ""
    raise InputError(f"feature must be a position from 0 to {columns - 1}{or_name}, not {feature!r}.")


def _sweep(column: NDArray[Any], feature: Any) -> NDArray[np.float64]:
    """Evenly spaced values, and more where the data is dense, since fields may be narrow there."""
    seen = column[np.isfinite(column)].astype(np.float64)
    if len(seen) == 0:
        raise InputError(f"Feature {feature!r} has only missing values in X.")
    pad = float(seen.min() == seen.max())
    even = np.linspace(seen.min() - pad, seen.max() + pad, POINTS)
    return np.union1d(even, np.quantile(seen, np.linspace(0, 1, POINTS)))


def _responses(encoder: Encoder, row: NDArray[Any], column: int, values: NDArray[Any]) -> NDArray[np.float64]:
    """Of shape (values, inputs whose drive changes). Wide tables go in parts, to bound the memory."""

    def drives(part: NDArray[Any]) -> NDArray[np.float64]:
        rows = np.tile(row.astype(np.float64), (len(part), 1))
        rows[:, column] = part
        return encoder.drives(rows)

    parts = np.array_split(values, min(len(values), 1 + len(values) * len(row) // VALUES_AT_ONCE))
    first = drives(values[:1])
    responds = np.any([~np.isclose(drives(part), first).all(axis=0) for part in parts], axis=0)
    return np.concatenate([drives(part)[:, responds] for part in parts])

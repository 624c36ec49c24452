"""A fitted Caputron as a Brian2 script that stands alone. Its text is in the files beside this one."""

import textwrap
from importlib.resources import files
from pprint import pformat
from string import Template
from typing import Any

import numpy as np

from brian_caputron.classifier import CaputronClassifier
from brian_caputron.core.units import MILLISECONDS
from brian_caputron.errors import InputError
from brian_caputron.export.script.encoders import encoder_code
from brian_caputron.io.layout import layout_of
from brian_caputron.io.notation import MISSING_TEXT

MAX_WEIGHTS = 5_000_000
WIDTH = 110

_READOUTS = {
    "peak": '''"""The class of the output with the highest peak."""
winners = simulate(samples)[1].argmax(axis=1) // NEURONS_PER_CLASS''',
    "spike": '''"""The class of the first output to fire. Ties and silence go to the lowest class."""
spike_steps = simulate(samples)[0]
winners = np.where(spike_steps == -1, STEPS, spike_steps).argmin(axis=1) // NEURONS_PER_CLASS''',
    "single": '''"""The second class if an output fires, and otherwise the first."""
winners = (simulate(samples)[0] != -1).any(axis=1).astype(int)''',
}
_USAGE = """    python SCRIPT            classifies a made-up example
    python SCRIPT data.csv   prints one label for each {}

A sample is {}."""


def brian_script(model: CaputronClassifier) -> str:
    """Users' labels and names enter the script through ``repr`` only, and never a Brian2 code string."""
    if model.weights_.size > MAX_WEIGHTS:
        raise InputError(
            f"The model has {model.weights_.size:,} weights; a script holds {MAX_WEIGHTS:,} at most."
        )
    usage, input_layer, constants = (_for_spikes if model.encoder_ is None else _for_rows)(model)
    constants["WEIGHTS"] = model.weights_
    return _template("network").substitute(
        usage=usage,
        classes=_literal(
            [label if type(label) in (int, float, bool) else str(label) for label in model.classes_.tolist()]
        ),
        neurons_per_class=model.neurons_per_class_,
        **vars(model.grid_),
        **vars(model.kernel_),
        winner_take_all=bool(model.winner_take_all),
        shunting=bool(model.shunting),
        readout=textwrap.indent(_READOUTS[model.readout], "    "),
        input_layer=input_layer,
        numbers="\n".join(f"{name} = {_literal(value)}" for name, value in constants.items()),
    )


def _for_rows(model: CaputronClassifier) -> tuple[str, str, dict[str, Any]]:
    drives, learned, example = encoder_code(model.encoder_, model.n_features_in_)
    categories = {column: [str(value) for value in values] for column, values in model.categories_.items()}
    names = getattr(model, "feature_names_in_", range(1, model.n_features_in_ + 1))
    layout = layout_of(model)
    constants = {
        "COLUMNS": [name if isinstance(name, int) else str(name) for name in names],
        "POSITIONS": [own.position for own in layout.fields],
        "WIDTH": layout.width,
        "CATEGORIES": categories,
        "MISSING": sorted({*MISSING_TEXT, "None", "NaT", *layout.missing}),
        "EXAMPLE": [[next(iter(categories[n]), "") if n in categories else x for n, x in enumerate(example)]],
        **learned,
    }
    usage = _USAGE.format("row", "a row with one value for each of COLUMNS")
    return usage, _template("rows").substitute(drives=drives), constants


def _for_spikes(model: CaputronClassifier) -> tuple[str, str, dict[str, Any]]:
    layout, indices = layout_of(model), list(range(min(model.n_features_in_, 10)))
    constants = {
        "COLUMNS": [own.name or own.kind for own in layout.fields],
        "INPUTS": layout.inputs,
        "MS_PER_UNIT": MILLISECONDS[layout.fields[2].unit],
        "ORIGIN": layout.origin,
        "EXAMPLE": [(indices, [round(n * model.grid_.dt, 3) for n in indices])],
    }
    usage = _USAGE.format("trial", "a pair (indices, times), with the times in ms")
    return usage, _template("spikes").substitute(), constants


def _template(name: str) -> Template:
    return Template((files(__name__) / f"{name}.txt").read_text(encoding="utf-8"))


def _literal(value: Any) -> str:
    """Python code for a value. A matrix is written row by row, with all the digits of each number."""
    if not isinstance(value, np.ndarray):
        return pformat(value, width=WIDTH, compact=True)
    lines = (" ".join(map(repr, row)) for row in value.tolist())
    return 'table("""\n' + "\n".join(lines) + '\n""")'

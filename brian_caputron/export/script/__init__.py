"""A fitted spiking model as a Brian2 script that stands alone. Its text is in the files beside this one."""

import inspect
import math
import textwrap
from importlib.resources import files
from pathlib import Path
from pprint import pformat
from string import Template
from typing import Any

import numpy as np

from brian_caputron import writing
from brian_caputron.core.units import MILLISECONDS
from brian_caputron.errors import InputError
from brian_caputron.estimators.base import SpikingEstimator
from brian_caputron.export.script.encoders import encoder_code
from brian_caputron.intake.column_kinds import REMARK_NAME
from brian_caputron.intake.notation import MISSING_NUMBER, MISSING_TEXT
from brian_caputron.io.cells import as_cell
from brian_caputron.io.columns.roles import BLOCK_NAME
from brian_caputron.io.layout import layout_of
from brian_caputron.model.lengths import lengths_of
from brian_caputron.model.network import Layer, Network
from brian_caputron.spikes.patterns import SpikePatterns

MAX_WEIGHTS = 5_000_000
WIDTH = 110

_ONE_LAYER_READOUTS = {
    "peak": '''"""The class of the output with the highest peak, if any rises above rest."""
peaks = simulate(samples)[1]
winners = np.where(peaks.any(axis=1), peaks.argmax(axis=1) // NEURONS_PER_CLASS, RESTING_CLASS)''',
    "spike": '''"""The class of the first output to fire. Ties and silence go to the lowest class."""
spike_steps = simulate(samples)[0]
winners = np.where(spike_steps == -1, STEPS, spike_steps).argmin(axis=1) // NEURONS_PER_CLASS''',
    "single": '''"""The second class if an output fires, and otherwise the first."""
winners = (simulate(samples)[0] != -1).any(axis=1).astype(int)''',
}
_READOUTS = {
    "peak": '''"""The class of the output with the highest peak."""
return [CLASSES[v.max(axis=1).argmax()] for v, _ in simulate(samples)]''',
    "end": '''"""The class of the output that is highest at the last step."""
return [CLASSES[v[:, -1].argmax()] for v, _ in simulate(samples)]''',
    "mean": '''"""The class of the output with the highest mean potential."""
return [CLASSES[v.mean(axis=1).argmax()] for v, _ in simulate(samples)]''',
    "count": '''"""Each output's number of spikes."""
counts = [np.bincount(spikes[-1][0], minlength=len(v)) for v, spikes in simulate(samples)]
return np.reshape(counts, (-1, *COUNT_SHAPE)).tolist()''',
}
_UNTIL_QUIET = '''"""A sample runs until the potential of its last spike is well past its peak."""
return step_of(sample[1]).max(initial=0) + TAIL'''

Parts = tuple[dict[str, Any], dict[str, Any]]
"""What fills the frame's gaps, and the constants at the end of the script."""


def brian_script(model: SpikingEstimator) -> str:
    """Users' labels and names enter the script through ``repr`` only, and never a Brian2 code string."""
    network = model.network_
    if (size := sum(values.size for values in network.parameters.values())) > MAX_WEIGHTS:
        raise InputError(f"The model has {size:,} weights; a script holds {MAX_WEIGHTS:,} at most.")
    is_one_layer = hasattr(model, "neurons_per_class_")
    if model.encoder_ is None:
        inputs, of_inputs = _for_spikes(model, "replay" if is_one_layer else "generator")
    else:
        inputs, of_inputs = _for_rows(model)
    neurons, learned = _one_layer(model, network) if is_one_layer else _layers(model, network)
    constants = {"N_INPUTS": network.n_inputs, **of_inputs, **learned}
    return _filled(
        "frame",
        **inputs,
        **neurons,
        as_cell=inspect.getsource(as_cell),
        numbers="\n".join(f"{name} = {_literal(value)}" for name, value in constants.items()),
    )


def is_script(path: Path) -> bool:
    """Whether the file is an unchanged export. Those of the first release have no seal, but this title."""
    with path.open("rb") as file:
        return b", exported by brian-caputron. It needs" in file.readline(200) or writing.is_sealed(path)


def _one_layer(model: SpikingEstimator, network: Network) -> Parts:
    layer, weights = network.layers[0], network.layers[0].weights[:, :, 0]
    code = _filled(
        "one_layer",
        classes=_classes(model),
        neurons_per_class=model.neurons_per_class_,
        **vars(network.grid),
        **vars(layer.kernel),
        winner_take_all=network.winner_take_all,
        shunting=layer.shunting,
        resting_class=network.resting_class,
        readout=textwrap.indent(_ONE_LAYER_READOUTS[network.readout], "    "),
    )
    names = "Clock, Network, NetworkOperation, NeuronGroup, Synapses"
    title = "A trained Caputron (one layer of Tempotrons)"
    return {"title": title, "brian_names": names, "network": code}, {"WEIGHTS": weights}


def _layers(model: SpikingEstimator, network: Network) -> Parts:
    counts, first, tiring = network.readout == "count", network.layers[0], network.depression
    if counts:
        silence = SpikePatterns.from_events([([], [])])
        tail = int(lengths_of(silence, first.kernel, network.grid.dt, first.delays[-1])[0])
        answers = f"COUNT_SHAPE = {tuple(model.count_shape_)}\nTAIL = {tail}  # steps after the last spike"
    else:
        answers = f"CLASSES = {_classes(model)}\nSTEPS = {network.grid.steps}  # of one trial"
    code = _filled(
        "layers",
        answers=answers,
        dt=network.grid.dt,
        depression=tiring and f"dict(use={tiring.use!r}, recovery={tiring.recovery!r}*ms)",
        layers="\n".join(_layer_entry(network.name_of(n), own) for n, own in enumerate(network.layers)),
        steps_of=textwrap.indent(_UNTIL_QUIET if counts else "return STEPS", "    "),
        readout=textwrap.indent(_READOUTS[network.readout], "    "),
    )
    names = "Clock, Network, NetworkOperation, NeuronGroup, SpikeGeneratorGroup, SpikeMonitor\n"
    names += "from brian2 import StateMonitor, Synapses"
    title = "A trained counter (multi-spike Tempotrons)" if counts else "A trained network of Tempotrons"
    return {"title": title, "brian_names": names, "network": code}, {"PARAMETERS": network.layers}


def _layer_entry(name: str, layer: Layer) -> str:
    kernel = layer.kernel
    parts = [f"tau_m={kernel.tau_m!r}*ms", f"tau_s={kernel.tau_s!r}*ms", f"v_0={kernel.v0!r}"]
    parts += [f"reset={layer.reset!r}", f"delays={layer.delays.tolist()}"]
    if layer.input_shape is not None:
        shape = tuple(map(int, layer.input_shape))
        parts += [f"input_shape={shape}", f"filter={layer.weights.shape[1:]}", f"stride={int(layer.stride)}"]
    call = textwrap.fill(
        f"dict({', '.join(parts)}),", WIDTH, initial_indent=" " * 4, subsequent_indent=" " * 9
    )
    return f"    # {name.capitalize()}: {' x '.join(map(str, layer.shape))} neurons\n{call}"


def _for_rows(model: SpikingEstimator) -> Parts:
    drives, learned, example = encoder_code(model.encoder_, model.n_features_in_)
    categories = {column: [str(value) for value in values] for column, values in model.categories_.items()}
    names = getattr(model, "feature_names_in_", range(1, model.n_features_in_ + 1))
    layout = layout_of(model)
    constants = {
        "COLUMNS": [name if isinstance(name, int) else str(name) for name in names],
        "POSITIONS": [own.position for own in layout.fields],
        "WIDTH": layout.width,
        "CATEGORIES": categories,
        "NO_CATEGORY": sorted({"", "nan", "<NA>", "NaT", *(layout.missing or MISSING_TEXT)}),
        "MISSING": _missing(layout.missing),
        "EXAMPLE": [[next(iter(categories[n]), "") if n in categories else x for n, x in enumerate(example)]],
        **learned,
    }
    return {
        "sample_is": "row\n\nA sample is a row with one value for each of COLUMNS, or an image.",
        "input_layer": _filled("rows", drives=drives).rstrip() + "\n",
        "reading": _text("read_rows"),
    }, constants


def _for_spikes(model: SpikingEstimator, input_layer: str) -> Parts:
    layout, indices = layout_of(model), list(range(min(model.n_features_in_, 10)))
    length = getattr(getattr(model, "spike_profile_", None), "length", None) or math.inf
    constants = {
        "COLUMNS": [None if own.position < 0 else own.name or own.kind for own in layout.fields],
        "BLOCK": BLOCK_NAME.pattern,
        "REMARK": REMARK_NAME.pattern,
        "GAPS": sorted({"", *map(str.casefold, layout.missing or MISSING_TEXT)}),
        "INPUTS": layout.inputs,
        "MS_PER_UNIT": MILLISECONDS[layout.fields[2].unit],
        "ORIGIN": layout.origin,
        "STOP": layout.origin + length + 1e-6 if layout.stop is None else layout.stop,
        "MISSING": _missing(layout.missing),
        "EXAMPLE": [(indices, [round(n * model.network_.grid.dt, 3) for n in indices])],
    }
    return {
        "sample_is": "trial\n\nA sample is a pair (indices, times), with the times in ms.",
        "input_layer": _text(input_layer),
        "reading": _text("read_events"),
    }, constants


def _classes(model: SpikingEstimator) -> str:
    return _literal([own if type(own) in (int, float, bool) else str(own) for own in model.classes_.tolist()])


def _missing(markers: list[str]) -> list[str]:
    return sorted({*MISSING_NUMBER, *map(str.casefold, markers)})


def _text(name: str) -> str:
    return (files(__name__) / f"{name}.txt").read_text(encoding="utf-8")


def _filled(name: str, **gaps: Any) -> str:
    return Template(_text(name)).substitute(gaps)


def _literal(value: Any) -> str:
    """Python code for a value. A matrix is written row by row, with all the digits of each number."""
    if isinstance(value, tuple):
        return f"[{', '.join(map(_literal, value))}]"
    if isinstance(value, Layer):
        return f"dict({', '.join(f'{name}={_literal(own)}' for name, own in value.parameters.items())})"
    if not isinstance(value, np.ndarray):
        return "np.inf" if value == math.inf else pformat(value, width=WIDTH, compact=True)
    rows = value.reshape(len(value) if value.ndim > 1 else 1, -1)
    lines = (" ".join(map(repr, row)) for row in rows.tolist())
    return 'table("""\n' + "\n".join(lines) + '\n""")'

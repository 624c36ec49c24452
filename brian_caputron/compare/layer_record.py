"""The ``layers`` of a record of version 2 or 3, to and from a network."""

from typing import Any

import numpy as np

from brian_caputron.compare.fields import Fields, refuse_unknown, unboxed
from brian_caputron.compare.trials import Floats
from brian_caputron.core.checks import check_choice, check_positive
from brian_caputron.core.grid import MAX_STEPS, TimeGrid
from brian_caputron.errors import InputError
from brian_caputron.model.depression import Depression
from brian_caputron.model.kernel import Kernel
from brian_caputron.model.network import Layer, Network

LAYER_FIELDS = ("tau_m", "tau_s", "v0", "reset", "delays", "bias", "input_shape", "stride", "weights")
# From version 3 on. A layer without one of them has this value throughout, and None is no array at all.
LATER_PARAMETERS = {"recurrent": None, "time_scales": 1.0, "drive": 0.0}
TIRING = ("depression", "recovery")
NEVER = "never"  # a null would count as an absent field
MAX_CELLS = 2_000_000  # steps × neurons
MAX_SYNAPSES = 20_000_000


def fields_of_layer(layer: Layer) -> dict[str, Any]:
    wiring: dict[str, Any] = {"delays": layer.delays.tolist()}
    if layer.input_shape is not None:
        wiring = {"input_shape": list(layer.input_shape), "stride": layer.stride}
    neurons = {**vars(layer.kernel), "reset": layer.reset or NEVER, "bias": layer.bias.tolist()}
    later = {name: values.tolist() for name, values in later_parameters(layer).items()}
    return {**neurons, **wiring, "weights": layer.weights.tolist(), **later}


def later_parameters(layer: Layer) -> dict[str, Floats]:
    """Those of its parameters that need version 3."""
    return {
        name: values
        for name, values in layer.parameters.items()
        if name not in LAYER_FIELDS and np.any(values != LATER_PARAMETERS[name])
    }


def later_fields(entries: Any) -> set[str]:
    """The same for ``layers`` as a file has them, which may be malformed."""
    layers = [own for own in (entries if isinstance(entries, list) else [entries]) if isinstance(own, dict)]
    return {name for name in LATER_PARAMETERS for own in layers if own.get(name) is not None}


def read_network(fields: Fields, grid: TimeGrid) -> Network:
    entries = fields["layers"]
    entries = [entries] if isinstance(entries, dict) else entries  # MATLAB's list of one
    if not (isinstance(entries, list) and entries and all(isinstance(entry, dict) for entry in entries)):
        raise InputError("'layers' must be a list of one or more objects.")
    layers: list[Layer] = []
    for position, entry in enumerate(entries):
        refuse_unknown(entry, (*LAYER_FIELDS, *LATER_PARAMETERS), f"layers[{position}]")
        try:
            layer = _layer(Fields({name: value for name, value in entry.items() if value is not None}))
            if layers and layer.n_inputs != layers[-1].n_neurons:
                raise InputError(
                    f"'weights' are for {layer.n_inputs} inputs, but the layer below has "
                    f"{layers[-1].n_neurons} neurons."
                )
        except InputError as error:
            raise InputError(f"layers[{position}]: {error}") from None
        layers.append(layer)
    network = Network(grid, tuple(layers), readout="peak", depression=_depression(fields))
    check_size(network)
    return network


def read_update(entries: Any, network: Network) -> list[Floats]:
    if not isinstance(entries, list) or len(entries) != len(network.layers):
        raise InputError(
            f"'update' must be a list with an entry for each of the {len(network.layers)} layers."
        )
    updates = [Fields(update=entry).numbers("update", gaps=True) for entry in entries]
    for position, (update, layer) in enumerate(zip(updates, network.layers, strict=True)):
        if update.shape + (1,) * (layer.weights.ndim - update.ndim) != layer.weights.shape:
            raise InputError(
                f"'update'[{position}] must be of shape {layer.weights.shape}, not {update.shape}."
            )
    return updates


def check_size(network: Network) -> None:
    neurons = sum(layer.n_neurons for layer in network.layers)
    if network.grid.steps * neurons > MAX_CELLS:
        raise InputError(f"'steps' times the neurons of 'layers' is past the limit of {MAX_CELLS:,}.")
    synapses = sum(layer.n_inputs + layer.n_neurons * layer.weights[0].size for layer in network.layers)
    if (
        synapses + sum(own.recurrent.size for own in network.layers if own.recurrent is not None)
        > MAX_SYNAPSES
    ):
        raise InputError(f"'layers' are past the limit of {MAX_SYNAPSES:,} inputs and synapses.")


def _depression(fields: Fields) -> Depression | None:
    if not any(name in fields for name in TIRING) or fields.number("depression") == 0:
        return None
    return Depression(*(check_positive(name, fields.number(name)) for name in TIRING))


def _layer(fields: Fields) -> Layer:
    kernel = Kernel(*map(fields.number, ("tau_m", "tau_s", "v0")))
    reset = unboxed(fields["reset"])
    check_choice("reset", reset, ("once", "subtract", "zero", NEVER))
    is_convolution = "input_shape" in fields
    for stray in sorted(fields.keys() & ({"delays", "recurrent"} if is_convolution else {"stride"})):
        raise InputError(f"{stray!r} has no meaning {'with' if is_convolution else 'without'} 'input_shape'.")
    weights, axes = fields.numbers("weights"), 4 if is_convolution else 3
    if weights.ndim > axes or not weights.size:
        shape = "(channels, input channels, height, width)" if is_convolution else "(neurons, inputs, delays)"
        raise InputError(f"'weights' must be of shape {shape}, not {weights.shape}.")
    weights = weights.reshape(weights.shape + (1,) * (axes - weights.ndim))  # MATLAB drops last axes of 1
    fields = Fields({"delays": 0, "stride": 1, "bias": [0] * len(weights), **fields})
    taps = 1 if is_convolution else len(weights[0, 0])
    delays = fields.whole("delays", 0, MAX_STEPS, taps, ", as the last axis of 'weights' has")
    if (np.diff(delays) <= 0).any():
        raise InputError(f"'delays' must rise, not {delays.tolist()!r:.60}.")
    parameters: dict[str, Any] = {
        name: _parameter(fields, name, len(weights)) for name in ("bias", *LATER_PARAMETERS) if name in fields
    }
    return Layer(
        weights,
        delays,
        **parameters,
        kernel=kernel,
        reset=None if reset == NEVER else reset,
        input_shape=_input_shape(fields, weights.shape) if is_convolution else None,
        stride=fields.integer("stride", 1, MAX_CELLS),
    )


def _parameter(fields: Fields, name: str, rows: int) -> Floats:
    if name == "recurrent":
        values = np.atleast_2d(fields.numbers(name))
        if values.shape != (rows, rows):
            raise InputError(f"'recurrent' must be of shape {rows, rows}, to by from, not {values.shape}.")
        return values
    values = fields.flat(name, rows, ", as 'weights' has")
    if name == "time_scales" and values.min() <= 0:
        raise InputError(f"'time_scales' must be above 0, not {values.min():g}.")
    return values


def _input_shape(fields: Fields, filters: tuple[int, ...]) -> tuple[int, int, int]:
    shape = fields.whole("input_shape", 1, MAX_CELLS, 3, ": channels, height and width").tolist()
    if shape[0] != filters[1] or shape[1] < filters[2] or shape[2] < filters[3]:
        raise InputError(
            f"'weights' hold filters of shape {filters[1:]}, which do not fit 'input_shape' {shape}."
        )
    return shape[0], shape[1], shape[2]

"""A fitted model's ``network_`` in the Neuromorphic Intermediate Representation."""

import json
from contextlib import suppress
from io import BytesIO
from pathlib import Path
from types import ModuleType
from typing import Any

import numpy as np

from brian_caputron import writing
from brian_caputron.errors import InputError
from brian_caputron.estimators.base import SpikingEstimator
from brian_caputron.model.network import THRESHOLD, Layer, Network

READERS_STEP = 1e-4  # seconds: the one step that snnTorch takes, and the one that Rockpool derives from r
OUT_OF_REACH = 1e6  # a threshold that makes a CubaLI of a CubaLIF, which is all that these two read
ANSWERS = {
    "peak": "the class of the output whose potential peaks highest",
    "end": "the class of the output that is highest at the last step",
    "spike": "the class of the first output to fire; ties and silence go to the lowest",
    "single": "the second class if an output fires, and otherwise the first",
    "count": "each output's number of spikes",
}


def nir_file(model: SpikingEstimator) -> bytes:
    """Made in memory: HDF5 does not survive a disk that fills up under it."""
    graph, file = nir_graph(model), BytesIO()
    _nir().write(file, graph)
    return file.getvalue()


def is_graph(path: Path) -> bool:
    """Whether the file is an unchanged export. Those of the first release have neither seal nor writer."""
    if writing.is_sealed(path):
        return True
    _nir()  # which brings h5py
    import h5py

    with suppress(OSError, KeyError), h5py.File(path) as file:
        fields = set(file["node/metadata"])
        return {"readout", "dt", "steps"} <= fields and "writer" not in fields
    return False


def _nir() -> ModuleType:
    try:
        import nir
    except ImportError:
        raise InputError("NIR graphs need the nir package: pip install 'brian-caputron[nir]'.") from None
    return nir


def nir_graph(model: SpikingEstimator) -> Any:
    """The layers by NIR's definition: in seconds, and with every spike a pulse of unit area."""
    nir, network = _nir(), model.network_
    _check_expressible(network)
    shape: tuple[int, ...] = network.layers[0].input_shape or (network.n_inputs,)
    nodes, below = {"input": nir.Input(np.array(shape))}, "input"
    edges: list[tuple[str, str]] = []

    def add(name: str, node: Any, *sources: str) -> str:
        nodes[name] = node
        edges.extend((source, name) for source in sources)
        return name

    for position, layer in enumerate(network.layers):
        prefix = "" if layer is network.layers[-1] else f"hidden{position}_"
        if len(shape) == 3 and not layer.is_convolution:
            below = add(f"{prefix}flatten", nir.Flatten({"input": np.array(shape)}, start_dim=0), below)
        synapses = []
        for tap, delay in enumerate(layer.delays.tolist()):
            seconds = np.full(layer.n_inputs, delay * network.grid.dt / 1000)
            source = add(f"{prefix}delay_{delay}", nir.Delay(seconds), below) if delay else below
            name = f"{prefix}synapses_{delay}" if delay else f"{prefix}synapses"
            synapses.append(add(name, _synapses(nir, layer, tap), source))
        below, shape = add(f"{prefix}neurons", _neurons(nir, layer, network), *synapses), layer.shape
    if network.layers[-1].reset is None:
        below = add("bias", nir.Affine(np.eye(network.n_outputs), network.layers[-1].bias.copy()), below)
    add("output", nir.Output(np.array(shape)), below)
    return nir.NIRGraph(nodes, edges, metadata=_metadata(model, network))


def what_nir_lacks(model: SpikingEstimator) -> str:
    network = model.network_
    return (
        f"NIR has no encoder and no time step: integrate exactly, {network.grid.dt:g} ms a step.\n"
        f"The answer is {ANSWERS[network.readout]}."
    )


def _check_expressible(network: Network) -> None:
    for position, layer in enumerate(network.layers):
        where, is_last = network.name_of(position), layer is network.layers[-1]
        if layer.reset == "subtract" or (not is_last and layer.reset != "zero"):
            remedy = f'Train it with {"Conv" if layer.is_convolution else "Dense"}(…, reset="zero")'
            raise InputError(
                f"NIR's neurons return to a fixed potential after each spike, but {where} has "
                f"reset={layer.reset!r}. {remedy}, or export with --brian2."
            )
        if is_last and network.readout in ("peak", "end") and layer.reset is not None:
            if layer.reset != "once" or layer.bias.any():
                raise InputError("NIR cannot score the potential of outputs that fire. Give them reset=None.")
            if network.winner_take_all or layer.shunting:
                cause = "winner_take_all" if network.winner_take_all else "shunting"
                raise InputError(
                    f"NIR has nothing like {cause}=True, which changes the peaks that this model compares. "
                    f'Train it with {cause}=False or readout="spike", or export with --brian2.'
                )
        below = network.layers[position - 1].shape if position else layer.input_shape
        if layer.is_convolution and (layer.input_shape != below or len(set(layer.weights.shape[2:])) > 1):
            raise InputError(
                f"NIR needs square filters in {where}, and its input_shape from the layer below."
            )


def _synapses(nir: ModuleType, layer: Layer, tap: int) -> Any:
    if layer.input_shape is None:
        return nir.Linear(layer.weights[:, :, tap].copy())
    no_bias = np.zeros(len(layer.weights))  # NIR's would be a current, and take time to build up
    return nir.Conv2d(layer.input_shape[1:], layer.weights.copy(), int(layer.stride), 0, 1, 1, no_bias)


def _neurons(nir: ModuleType, layer: Layer, network: Network) -> Any:
    """Their v is our potential without its bias, so that every state starts from 0.

    A pulse of unit area adds r·w_in/(τm − τs)·(exp(−t/τm) − exp(−t/τs)) to v. The definition thus fixes only
    the product r·w_in, and leaves r free for the readers that take it to be τm over their step.
    """
    tau_m, tau_s, each = layer.kernel.tau_m / 1000, layer.kernel.tau_s / 1000, np.ones(layer.shape)
    r = tau_m / READERS_STEP
    w_in = layer.kernel.v0 * (tau_m - tau_s) / r
    shared = {"tau_syn": tau_s, "tau_mem": tau_m, "r": r, "v_leak": 0.0, "w_in": w_in}
    leaky = {name: value * each for name, value in shared.items()}
    if layer.reset is None:
        return nir.CubaLI(**leaky)
    threshold = THRESHOLD - layer.neuron_bias.reshape(layer.shape)
    if layer.reset == "once" and network.readout in ("peak", "end"):  # a reset would cut the potential off
        threshold = OUT_OF_REACH * each
    return nir.CubaLIF(**leaky, v_threshold=threshold, v_reset=0 * each)


def _metadata(model: SpikingEstimator, network: Network) -> dict[str, Any]:
    metadata = {"readout": network.readout, "dt": network.grid.dt / 1000, "steps": network.grid.steps}
    metadata["writer"] = "brian-caputron"
    if hasattr(model, "classes_"):
        metadata["classes"] = json.dumps([str(label) for label in model.classes_.tolist()])
        metadata["neurons_per_class"] = getattr(model, "neurons_per_class_", 1)
        metadata["resting_class"] = network.resting_class
    return metadata

"""A fitted model's ``network_`` in the Neuromorphic Intermediate Representation."""

import json
from collections.abc import Iterator
from contextlib import suppress
from io import BytesIO
from pathlib import Path
from types import ModuleType
from typing import Any

import numpy as np

from brian_caputron import writing
from brian_caputron.errors import InputError
from brian_caputron.estimators.base import SpikingEstimator
from brian_caputron.model.network import THRESHOLD, Array, Layer, Network

READERS_STEP = 1e-4  # seconds: the one step that snnTorch takes, and the one that Rockpool derives from r
OUT_OF_REACH = 1e6  # a threshold that makes a CubaLI of a CubaLIF, which is all that these two read
OF_POTENTIAL = ("peak", "end", "mean")
ANSWERS = {
    "peak": "the class of the output whose potential peaks highest",
    "end": "the class of the output that is highest at the last step",
    "mean": "the class of the output with the highest mean potential",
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
    if obstacles := list(_obstacles(network)):
        raise InputError(f"{' '.join(obstacles)} Or export with --brian2.")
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
        synapses, (current, leak) = [], _steady_drive(layer, network.grid.dt)
        for tap, delay in enumerate(layer.delays.tolist()):
            seconds = np.full(layer.n_inputs, delay * network.grid.dt / 1000)
            source = add(f"{prefix}delay_{delay}", nir.Delay(seconds), below) if delay else below
            name = f"{prefix}synapses_{delay}" if delay else f"{prefix}synapses"
            synapses.append(add(name, _synapses(nir, layer, tap, current * (tap == 0)), source))
        below, shape = add(f"{prefix}neurons", _neurons(nir, layer, network, leak), *synapses), layer.shape
        if layer.recurrent is not None:
            edges.append((add(f"{prefix}recurrent", nir.Linear(layer.recurrent.copy()), below), below))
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


def _obstacles(network: Network) -> Iterator[str]:
    """All that NIR cannot express, each with its remedy, so that one more training is enough."""
    if network.depression is not None:
        yield (
            f"NIR has no synapses that tire, but the model has depression={network.depression.use:g}. "
            "Train it with depression=0."
        )
    for position, layer in enumerate(network.layers):
        where, is_last = network.name_of(position), layer is network.layers[-1]
        if layer.reset == "subtract" or (not is_last and layer.reset != "zero"):
            kind = "Conv" if layer.is_convolution else "Dense" if layer.recurrent is None else "Recurrent"
            yield (
                f"NIR's neurons return to a fixed potential after each spike, but {where} has "
                f'reset={layer.reset!r}. Train it with {kind}(…, reset="zero").'
            )
        if is_last and network.readout in OF_POTENTIAL and layer.reset is not None:
            if layer.reset != "once" or layer.bias.any():
                yield "NIR cannot score the potential of outputs that fire. Give them reset=None."
            if network.winner_take_all or layer.shunting:
                cause = "winner_take_all" if network.winner_take_all else "shunting"
                yield (
                    f"NIR has nothing like {cause}=True, which changes the peaks that this model compares. "
                    f'Train it with {cause}=False or readout="spike".'
                )
        below = network.layers[position - 1].shape if position else layer.input_shape
        if layer.is_convolution and (layer.input_shape != below or len(set(layer.weights.shape[2:])) > 1):
            yield f"NIR needs square filters in {where}, and its input_shape from the layer below."


def _time_constants(layer: Layer) -> tuple[Array, Array]:
    """Each channel's τm and τs, in seconds."""
    return layer.time_scales * layer.kernel.tau_m / 1000, layer.time_scales * layer.kernel.tau_s / 1000


def _steady_drive(layer: Layer, dt: float) -> tuple[Array, Array]:
    """For each channel, the constant input and the v_leak that give the drive's potential at every step.

    The drive's pulses bring a part of v to its limit with τm, and another with τs. So does a constant input,
    but in another proportion. It is sized for the fast part, and v_leak makes up the rest of the slow one.
    """
    tau_m, tau_s = _time_constants(layer)
    slow, fast = (layer.drive * decay / np.where(layer.drive, 1 - decay, 1) for decay in layer.decays(dt))
    return fast / tau_s, layer.kernel.v0 * (slow - fast * tau_m / tau_s)


def _synapses(nir: ModuleType, layer: Layer, tap: int, current: Array) -> Any:
    if layer.input_shape is not None:
        return nir.Conv2d(layer.input_shape[1:], layer.weights.copy(), int(layer.stride), 0, 1, 1, current)
    weights = layer.weights[:, :, tap].copy()
    return nir.Affine(weights, current) if current.any() else nir.Linear(weights)


def _neurons(nir: ModuleType, layer: Layer, network: Network, leak: Array) -> Any:
    """Their v is our potential without its bias, so that every state starts from 0.

    A pulse of unit area adds r·w_in/(τm − τs)·(exp(−t/τm) − exp(−t/τs)) to v. The definition thus fixes only
    the product r·w_in, and leaves r free for the readers that take it to be τm over their step.
    """
    (tau_m, tau_s), each = _time_constants(layer), np.ones(layer.shape)
    r = tau_m / READERS_STEP
    w_in = layer.kernel.v0 * (tau_m - tau_s) / r
    of_channels = {"tau_syn": tau_s, "tau_mem": tau_m, "r": r, "v_leak": leak, "w_in": w_in}
    leaky = {name: np.repeat(own, each[0].size).reshape(layer.shape) for name, own in of_channels.items()}
    if layer.reset is None:
        return nir.CubaLI(**leaky)
    threshold = THRESHOLD - layer.neuron_bias.reshape(layer.shape)
    if layer.reset == "once" and network.readout in OF_POTENTIAL:  # a reset would cut the potential off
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

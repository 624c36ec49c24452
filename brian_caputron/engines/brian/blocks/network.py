"""The blocks, put together into a layered network."""

import math
from collections.abc import Iterator
from typing import Any

import numpy as np
from brian2 import BrianObject, Clock, Synapses, get_device, ms
from brian2.codegen.runtime.numpy_rt import NumpyCodeObject
from brian2.devices.device import RuntimeDevice

from brian_caputron.engines.brian.blocks.inputs import InputGroup, input_group
from brian_caputron.engines.brian.blocks.synapses import TempotronSynapses
from brian_caputron.engines.brian.blocks.tempotron import SCORES, TempotronGroup, WinnerTakeAll
from brian_caputron.errors import InputError
from brian_caputron.model.network import Layer, Network
from brian_caputron.spikes.inputs import Inputs
from brian_caputron.spikes.stream import StreamRaster

MAX_SYNAPSES = 10_000_000


class NetworkLayers(BrianObject):
    """A layered network in Brian2. Hand it to a ``Network``, or keep it in a variable for a magic ``run()``.

    It unpacks into its inputs, its groups, its synapses, and winner-take-all where the model uses it.

    Attributes
    ----------
    inputs
        An ``EncoderGroup`` or a ``PatternGroup``.
    hidden, outputs
        A ``TempotronGroup`` for each hidden layer, and that of the outputs.
    synapses
        The ``TempotronSynapses`` onto each of those groups. Each delay, and each place of a convolution's
        filter, has a synapse of its own.
    loops
        The ``TempotronSynapses`` of each recurrent layer onto itself, by the layer's position.
    winner_take_all
        A ``WinnerTakeAll``, or None.
    trial
        The length of a trial.
    """

    add_to_magic_network = True

    def __init__(
        self,
        inputs: Any,
        network: Network,
        *,
        clock: Any,
        copies: int = 1,
        plastic: bool = True,
        scaled: bool = False,
        suffix: str = "*",
    ) -> None:
        """``scaled`` gives every neuron a time scale and a drive, though none differs from the usual yet."""
        check_synapses(network)
        super().__init__(clock=clock, name=f"layers{suffix}")
        self.inputs, self.trial = inputs, network.grid.steps * network.grid.dt * ms
        self._dt = network.grid.dt
        groups, synapses, self.loops = [inputs], [], dict[int, TempotronSynapses]()
        is_plain = not scaled and all(layer.is_plain for layer in network.layers)
        for position, layer in enumerate(network.layers):
            is_last = position == len(network.layers) - 1
            name = "outputs" if is_last else f"hidden{position}"
            options = {"clock": self.clock, "namespace": {}}
            group = self._group(
                copies * layer.n_neurons,
                kernel=layer.kernel,
                reset=layer.reset,
                bias=np.tile(layer.neuron_bias, copies),
                time_scales=None if is_plain else np.tile(layer.of_neurons("time_scales"), copies),
                drive=None if is_plain else np.tile(layer.of_neurons("drive"), copies),
                readout=network.readout if is_last and network.readout in SCORES else "peak",
                shunting=layer.shunting,
                name=f"{name}{suffix}",
                **options,
            )
            if layer.recurrent is not None:
                self.loops[position] = self._synapses(
                    group, group, plastic=plastic, name=f"loop{position}{suffix}", **options
                )
                _connect(self.loops[position], _loop_as_layer(layer), copies)
            options["depression"] = network.depression if position == 0 else None
            onto = self._synapses(groups[-1], group, plastic=plastic, name=f"onto_{name}{suffix}", **options)
            _connect(onto, layer, copies)
            groups.append(group)
            synapses.append(onto)
        self.hidden, self.outputs, self.synapses = tuple(groups[1:-1]), groups[-1], tuple(synapses)
        self.contained_objects.extend([*groups, *synapses, *self.loops.values()])
        self.winner_take_all = None
        if network.winner_take_all:
            name = f"winner_take_all{suffix}"
            self.winner_take_all = WinnerTakeAll(
                self.outputs, size=network.n_outputs, name=name, namespace={}
            )
            self.contained_objects.append(self.winner_take_all)

    def before_run(self, run_namespace: dict[str, Any]) -> None:
        if not math.isclose(self.clock.dt_, self._dt / 1000):
            raise InputError(
                f"The dt of {self.name!r} is {self.clock.dt}, but the model's is {self._dt * ms}."
            )
        if not isinstance(get_device(), RuntimeDevice):  # it declares only a Network's own synapses
            get_device().synapses.update(one for one in self.contained_objects if isinstance(one, Synapses))
        super().before_run(run_namespace)

    def _group(self, neurons: int, **options: Any) -> TempotronGroup:
        return TempotronGroup(neurons, **options)

    def _synapses(self, source: Any, target: TempotronGroup, **options: Any) -> TempotronSynapses:
        return TempotronSynapses(source, target, **options)

    def reset_trial(self) -> None:
        """Return every layer to rest, drop the spikes that delays still hold, and show the next sample."""
        for block in (*self.hidden, self.outputs, *self.synapses, *self.loops.values()):
            block.reset_trial()
        if isinstance(self.inputs, InputGroup):
            self.inputs.reset_trial()

    def __iter__(self) -> Iterator[Any]:
        return iter(self.contained_objects)

    def __del__(self) -> None:
        """Brian2 would warn that this was never run, also when its unpacked blocks were."""

    def __repr__(self) -> str:
        sizes = " → ".join(f"{len(group):,}" for group in (self.inputs, *self.hidden, self.outputs))
        return f"{type(self).__name__}({sizes} neurons, trials of {self.trial})"


def build_network(
    inputs: Inputs, network: Network, *, copies: int = 1, plastic: bool = True, suffix: str = "*"
) -> NetworkLayers:
    """``copies`` equal networks side by side, which show ``inputs``, on a clock of their own.

    Synapses run copy by copy, each in the order of ``Layer.wiring``. Names end in ``suffix``: Brian2's ``*``
    makes them unique, and fixed ones let Cython reuse compiled code.
    """
    check_synapses(network)  # before there is a group that Brian2 would warn of as unused
    clock = Clock(network.grid.dt * ms, name=f"trial_clock{suffix}")
    source = input_group(inputs, copies=copies, clock=clock, name=f"inputs{suffix}", namespace={})
    layers = NetworkLayers(source, network, clock=clock, copies=copies, plastic=plastic, suffix=suffix)
    if isinstance(inputs, StreamRaster):
        layers.trial = (inputs.reads.max() + 1) * clock.dt
    return layers


def count_synapses(layer: Layer) -> int:
    return layer.n_neurons * (layer.weights[0].size + layer.n_neurons * (layer.recurrent is not None))


def check_synapses(network: Network) -> None:
    counts = [count_synapses(layer) for layer in network.layers]
    if sum(counts) > MAX_SYNAPSES:
        raise InputError(
            f"In Brian2 this network has {sum(counts):,} synapses, {max(counts):,} of them in "
            f"{network.name_of(int(np.argmax(counts)))}; the limit is {MAX_SYNAPSES:,}. Give that layer "
            'fewer neurons, delays or channels, or stay with backend="fast".'
        )


def _loop_as_layer(layer: Layer) -> Layer:
    assert layer.recurrent is not None
    return Layer(layer.recurrent[:, :, None], np.zeros(1, np.int64), layer.bias, layer.kernel, layer.reset)


def _connect(synapses: TempotronSynapses, layer: Layer, copies: int) -> None:
    wiring, copy = layer.wiring(), np.arange(copies)[:, None]
    # Brian2 2.11 warns of a local variable named `sources` or `targets` where connect() is called.
    pre, post = wiring.source + copy * layer.n_inputs, wiring.target + copy * layer.n_neurons
    if isinstance(get_device(), RuntimeDevice):  # listed pairs are not worth compiling for
        synapses.codeobj_class = NumpyCodeObject
    synapses.connect(i=pre.ravel(), j=post.ravel())
    synapses.codeobj_class = None
    synapses.w = np.tile(layer.weights.ravel()[wiring.weight], copies)
    if wiring.delay.any():
        synapses.delay = np.tile(wiring.delay, copies) * synapses.clock.dt

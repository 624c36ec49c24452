"""The description of a network: a plain value that engines, cross-checks, plots, export and files read.

One step k of a layer, in Brian2's own order. Each neuron has a and b, both 0 at the start of a trial.

1. Multiply a by exp(−dt/τm) and b by exp(−dt/τs), with the neuron's own τm and τs. V = a − b + bias.
2. The neuron fires if V ≥ 1.
3. Add V₀ times what arrives to a and b. That is the drive, the weight of each spike that the layer below
   fired at step k − d through a delay d, and the recurrent weight of each spike that this layer fired
   at step k.
4. If the neuron fired, ``"subtract"`` takes 1 from a, and ``"zero"`` sets a to b.
"""

import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from brian_caputron.core.grid import TimeGrid
from brian_caputron.model.depression import Depression
from brian_caputron.model.kernel import Kernel
from brian_caputron.spikes.inputs import Raster

THRESHOLD = 1.0
RESETS = ("once", "subtract", "zero", None)
READOUTS = ("peak", "end", "mean", "spike", "single", "count")

PARAMETERS = ("weights", "bias", "time_scales", "drive", "recurrent")
"""The fields of a ``Layer`` that training changes. They are learned, saved and compared by these names."""

Array = NDArray[np.float64]
Parameters = dict[tuple[int, str], Array]
"""A value for each parameter of a network, under its layer's position and its name."""


class Wiring(NamedTuple):
    """One entry for each synapse. ``weight`` is a position in the layer's flattened weights."""

    source: NDArray[np.int64]
    target: NDArray[np.int64]
    delay: NDArray[np.int64]
    weight: NDArray[np.int64]


@dataclass(frozen=True, eq=False)
class Layer:
    """Tempotrons, and the synapses that reach them from the layer below.

    Attributes
    ----------
    weights
        Of a dense layer: (neurons, inputs, delays). Of a convolution: (channels, input channels, height,
        width).
    delays
        In steps and rising, one for each entry of a dense layer's last axis. A convolution has one, of 0.
    bias
        Of shape (neurons,), or (channels,).
    kernel
        The postsynaptic potential.
    reset
        ``"once"``: one spike in a trial. ``"subtract"`` or ``"zero"``: what a spike does to the potential of
        a neuron that can fire again. None: it never fires.
    shunting
        A neuron that has fired ``"once"`` ignores the input that follows.
    input_shape, stride
        Of a convolution only: its input's (channels, height, width), and the distance between two places of
        its filter. Its inputs and neurons are numbered channel by channel, then row by row.
    limits
        None, or the lowest and the highest value that training may give each weight. Both are 0 for a synapse
        that does not exist.
    recurrent
        The weights of a dense layer onto itself, of shape (neurons, neurons), to by from; or None.
    time_scales, drive
        In the shape of the bias. Each neuron's τm and τs are the kernel's times its time scale, and its
        drive arrives at every step, like a spike of that weight. They are 1 and 0 unless given.
    """

    weights: Array
    delays: NDArray[np.int64]
    bias: Array
    kernel: Kernel
    reset: str | None
    shunting: bool = False
    input_shape: tuple[int, int, int] | None = None
    stride: int = 1
    limits: tuple[Array, Array] | None = None
    recurrent: Array | None = None
    time_scales: Array = None  # type: ignore[assignment]
    drive: Array = None  # type: ignore[assignment]

    def __post_init__(self) -> None:
        for name, usual in (("time_scales", 1.0), ("drive", 0.0)):
            if getattr(self, name) is None:
                object.__setattr__(self, name, np.full(np.shape(self.bias), usual))

    @property
    def parameters(self) -> dict[str, Array]:
        """The arrays that training changes in place, by name."""
        return {name: values for name in PARAMETERS if (values := getattr(self, name)) is not None}

    @property
    def is_plain(self) -> bool:
        """Whether it has no loop, no drive, and one kernel for all its neurons."""
        return self.recurrent is None and not self.drive.any() and bool((self.time_scales == 1).all())

    @property
    def is_convolution(self) -> bool:
        return self.input_shape is not None

    @property
    def n_inputs(self) -> int:
        return self.weights.shape[1] if self.input_shape is None else math.prod(self.input_shape)

    @property
    def shape(self) -> tuple[int, ...]:
        """(neurons,), or (channels, height, width)."""
        if self.input_shape is None:
            return (len(self.weights),)
        sides = zip(self.input_shape[1:], self.weights.shape[2:], strict=True)
        return (len(self.weights), *((side - size) // self.stride + 1 for side, size in sides))

    @property
    def n_neurons(self) -> int:
        return math.prod(self.shape)

    @property
    def neuron_bias(self) -> Array:
        """The bias of each neuron."""
        return self.of_neurons("bias")

    def of_neurons(self, name: str) -> Array:
        """The bias, the drive or the time scale of each neuron. A convolution has one for each channel."""
        return np.repeat(self.parameters[name], self.n_neurons // len(self.bias))

    def decays(self, dt: float) -> tuple[Array, Array]:
        """Each channel's factors of one step, for a and for b."""
        # math.exp, as NumPy's may round otherwise on another processor
        scales, taus = self.time_scales.tolist(), (self.kernel.tau_m, self.kernel.tau_s)
        slow, fast = (np.array([math.exp(-dt / (tau * scale)) for scale in scales]) for tau in taus)
        return slow, fast

    def slope_in_time_scales(self, in_a: Array, in_b: Array, dt: float) -> Array:
        """From each channel's sums of a and of b, after their decay, times the loss's slopes in them."""
        return dt * (in_a / self.kernel.tau_m + in_b / self.kernel.tau_s) / self.time_scales**2

    def in_flight(self, sent: NDArray[np.int32], steps: int) -> NDArray[np.int32]:
        """Of the spikes ``sent`` (neurons, steps) to it, those that a delay still holds after ``steps``."""
        return sent[:, sent[1] >= steps - self.delays[-1]] - np.array([[0], [steps]], np.int32)

    def kernels_at_end(self, grid: TimeGrid) -> Array:
        """K at the last step, of a spike sent at each step through each delay: (steps, delays)."""
        return self.kernel(grid.dt * (np.arange(grid.steps)[::-1, None] - self.delays))

    def wiring(self, channels: int | None = None) -> Wiring:
        """Every synapse, neuron by neuron; or only those of the first ``channels`` rows of the weights."""
        rows = self.weights[:channels].shape
        if self.input_shape is None:
            target, source, tap = np.indices(rows).reshape(3, -1)
            return Wiring(source, target, np.asarray(self.delays)[tap], np.arange(len(source)))
        shape = (rows[0], *self.shape[1:])
        channel, y, x, depth, down, right = np.indices((*shape, *rows[1:])).reshape(6, -1)
        place = (depth, y * self.stride + down, x * self.stride + right)
        return Wiring(
            np.ravel_multi_index(place, self.input_shape),
            np.ravel_multi_index((channel, y, x), shape),
            np.zeros_like(channel),
            np.ravel_multi_index((channel, depth, down, right), rows),
        )


@dataclass(frozen=True, eq=False)
class Network:
    """A fitted model's ``network_``.

    Attributes
    ----------
    grid
        The steps of a trial.
    layers
        From the input's side to the output's.
    readout
        What scores a class. ``"peak"``: its output's highest potential. ``"end"``: that at the last step.
        ``"mean"``: its mean over the trial. ``"count"``: its number of spikes. ``"spike"`` and ``"single"``:
        as in ``CaputronClassifier``.
    winner_take_all
        A trial ends at the first output spike.
    resting_class
        With the read-out ``"peak"`` and no bias, the class that wins when no output rises above rest.
    depression
        None, or how the synapses from the inputs tire: their ``use``, and their time of ``recovery`` in ms.
    """

    grid: TimeGrid
    layers: tuple[Layer, ...]
    readout: str
    winner_take_all: bool = False
    resting_class: int = 0
    depression: Depression | None = None

    @property
    def parameters(self) -> Parameters:
        return {
            (position, name): values
            for position, layer in enumerate(self.layers)
            for name, values in layer.parameters.items()
        }

    @property
    def is_one_layer(self) -> bool:
        """Whether this is the paper's network: outputs that fire once, with no delay and no bias."""
        first = self.layers[0]
        is_plain = first.reset == "once" and not (
            first.delays.any() or first.bias.any() or first.is_convolution
        )
        is_alone = len(self.layers) == 1 and first.is_plain and self.depression is None
        return is_alone and is_plain and self.readout in ("peak", "spike", "single")

    def strengths(self, raster: Raster) -> Array:
        """What each input spike counts, in line with the raster's arrays. Empty if each counts 1."""
        return np.empty(0) if self.depression is None else self.depression.strengths(raster, self.grid.dt)

    def tire(self, spikes: NDArray[np.int32], steps: int, fatigue: Array) -> tuple[Array, Array]:
        """The ``strengths`` of a stretch's spikes, with those in flight, and a ``State``'s next fatigue."""
        if self.depression is None:
            return np.empty(0), fatigue
        spikes = spikes + np.array([[0], [self.layers[0].delays[-1]]], np.int32)
        raster = Raster(np.array([0, spikes.shape[1]]), spikes[0], spikes[1], self.n_inputs)
        strengths = self.depression.strengths(raster, self.grid.dt, fatigue)
        return strengths, self.depression.fatigue_at(steps, fatigue, spikes, self.grid.dt)

    @property
    def n_inputs(self) -> int:
        return self.layers[0].n_inputs

    @property
    def n_outputs(self) -> int:
        return self.layers[-1].n_neurons

    def name_of(self, position: int) -> str:
        """What messages call the layer at this position."""
        is_last = position % len(self.layers) == len(self.layers) - 1
        return "the output layer" if is_last else f"hidden layer {position}"


def one_layer_network(
    weights: Array, kernel: Kernel, grid: TimeGrid, winner_take_all: bool = False, shunting: bool = False
) -> Network:
    """The paper's network around ``weights``, of shape (outputs, inputs), which it shares."""
    layer = Layer(
        weights[:, :, None], np.zeros(1, np.int64), np.zeros(len(weights)), kernel, "once", shunting
    )
    return Network(grid, (layer,), "peak", winner_take_all)

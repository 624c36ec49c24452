"""The step of ``learning.centred_rule``, on the flat arrays of a layout."""

import math
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from brian_caputron.core.compiled import in_place, subroutine
from brian_caputron.engines.fast.lanes import aligned_zeros, lane_sum, load, store, where_greater, zeros_for
from brian_caputron.engines.fast.layered.lane_math import magnitude, root
from brian_caputron.engines.fast.layered.layout import BLOCK, LANES, Layout
from brian_caputron.engines.fast.layered.steps import averaged, caputo_factor, find_heights
from brian_caputron.learning.centred_rule import CLIP, RUNNING, TIME_SCALES, CentredRule, usual_input
from brian_caputron.learning.lessons import Plastic
from brian_caputron.learning.network_rule import EPSILON, MEAN_MEMORY, SQUARE_MEMORY, adam_correction
from brian_caputron.model.network import Parameters

LOWEST_SCALE, HIGHEST_SCALE = TIME_SCALES

# A layer's weights or its loop. ``drive`` is 0 unless the layer is centred; then ``heard`` is where the
# sources of its rows are listed.
_MATRIX = np.dtype([(name, np.int64) for name in ("first", "rows", "width", "drive", "heard")])


class Arrays(NamedTuple):
    """The first five are laid out alike. A time scale lies in the place of its slower decay."""

    values: NDArray[Any]
    steps: NDArray[Any]
    means: NDArray[Any]
    squares: NDArray[Any]
    time_scales: NDArray[Any]
    matrices: NDArray[np.void]
    paces: NDArray[np.float64]  # dt/τm and dt/τs of each layer's kernel
    rates: NDArray[np.float64]  # of the inputs, and then of the hidden neurons
    sources: NDArray[np.int64]  # positions in ``rates``
    hidden: NDArray[np.int64]  # where each hidden neuron's spikes are counted
    lowest: NDArray[Any]
    per_height: NDArray[Any]


class CentredSteps:
    """It changes ``values`` only. ``plastic`` is brought up to date by ``finish``."""

    def __init__(self, layout: Layout, values: NDArray[Any], plastic: Plastic, rule: CentredRule) -> None:
        self._layout, self._plastic, self._rule = layout, plastic, rule
        network, parameters = plastic.network, plastic.network.parameters
        self._means, self._squares = (
            _by_place({key: plastic.memory(own, key) for key in rule.steps})
            for own in (plastic.means, plastic.squares)
        )
        self._time_scales = _by_place(
            {key: own for key, own in parameters.items() if key[1] == "time_scales"}
        )
        steps = {key: np.broadcast_to(step, parameters[key].shape) for key, step in rule.steps.items()}
        self._ends = np.cumsum([len(own) for own in plastic.rates])
        numbers = np.split(np.arange(self._ends[-1]), self._ends[:-1])
        matrices, sources = [], list[int]()
        for position, entry in enumerate(layout.plan.layers):
            for name, heard in usual_input(network, numbers, position).items():
                rows = parameters[position, name][0].size
                drive = entry["drive"] * (position in rule.centred)
                matrices.append((entry[name], rows, entry["width"], drive, len(sources)))
                sources += heard.ravel().tolist() * bool(drive)
        hidden = (layout.neurons(position) for position in range(len(network.layers) - 1))
        self._arrays = Arrays(
            values,
            layout.packed(_by_place(steps)),
            layout.packed(self._means),
            layout.packed(self._squares),
            layout.packed(self._time_scales),
            np.array(matrices, _MATRIX),
            network.grid.dt / np.array([(own.kernel.tau_m, own.kernel.tau_s) for own in network.layers]),
            np.concatenate(plastic.rates),
            np.array(sources, np.int64),
            np.concatenate([np.empty(0, np.int64), *hidden]),
            *aligned_zeros(2, layout.plan.layers["width"].max(), layout.precision),
        )

    def take(self, gradients: NDArray[Any], counts: NDArray[np.int64], trials: int, rate: float) -> None:
        """From each share's gradient, which it clears, and each neuron's spikes."""
        plastic, plan = self._plastic, self._layout.plan
        plastic.updates += 1
        numbers = rate * adam_correction(plastic.updates), rate * self._rule.decay, float(self._rule.alpha)
        per_step = counts / (trials * plan.steps)
        plastic.norm = _step(
            plan.layers, plan.tiny, self._arrays, gradients, per_step, plastic.norm, *numbers
        )

    def finish(self) -> None:
        layout, arrays, plastic = self._layout, self._arrays, self._plastic
        parameters = plastic.network.parameters
        learned = [*self._rule.steps, *((position, "drive") for position in self._rule.centred)]
        for flat, own in (
            (arrays.values, {key: parameters[key] for key in learned if key[1] != "time_scales"}),
            (arrays.time_scales, {key: own for key, own in self._time_scales.items() if key in self._means}),
            (arrays.means, self._means),
            (arrays.squares, self._squares),
        ):
            layout.unpack(flat, own)
        plastic.rates[:] = np.split(arrays.rates.copy(), self._ends[:-1])


def _by_place(parameters: Parameters) -> Parameters:
    return {(n, "keep_slow" if name == "time_scales" else name): own for (n, name), own in parameters.items()}


@in_place
def _step(
    layers: Any,
    tiny: float,
    arrays: Any,
    gradients: Any,
    rates: Any,
    usual_norm: float,
    size: float,
    decay: float,
    alpha: float,
) -> float:
    """Returns the new running norm. The first share's gradient becomes the sum, and then the change."""
    total = gradients[0]
    for share in range(1, len(gradients)):
        for j in range(0, len(total), LANES):
            store(total, j, load(BLOCK, total, j) + load(BLOCK, gradients[share], j))
            store(gradients[share], j, zeros_for(BLOCK, total))
    for position in range(len(layers)):
        _slope_in_time_scales(layers[position], arrays.paces[position], arrays.time_scales, total)
    for matrix in arrays.matrices:
        if matrix.drive:
            _centre_gradient(matrix, arrays, total)
    norm = _norm(total, arrays.steps)
    clip = min(1.0, CLIP * usual_norm / norm) if usual_norm and norm else 1.0
    _adam(arrays, total, clip, tiny, size)
    for matrix in arrays.matrices:
        _move_weights(matrix, arrays, total, decay, alpha)
    for position in range(len(layers)):
        _move_neurons(layers[position], arrays.paces[position], arrays, total)
    for j in range(0, len(total), LANES):
        store(total, j, zeros_for(BLOCK, total))
    first = len(arrays.rates) - len(arrays.hidden)
    for n in range(len(arrays.hidden)):
        arrays.rates[first + n] += RUNNING * (rates[arrays.hidden[n]] - arrays.rates[first + n])
    _set_drives(arrays)
    return usual_norm + (RUNNING if usual_norm else 1) * (clip * norm - usual_norm)


@subroutine
def _slope_in_time_scales(layer: Any, pace: Any, time_scales: Any, gradient: Any) -> None:
    """In their logarithm."""
    for channel in range(layer.channels):
        at = layer.keep_slow + channel
        gradient[at] = (gradient[at] * pace[0] - gradient[layer.keep_fast + channel] * pace[1]) / time_scales[
            at
        ]


@subroutine
def _centre_gradient(matrix: Any, arrays: Any, gradient: Any) -> None:
    for row in range(matrix.rows):
        at, usual = matrix.first + row * matrix.width, arrays.rates[arrays.sources[matrix.heard + row]]
        for j in range(0, matrix.width, LANES):
            store(
                gradient,
                at + j,
                load(BLOCK, gradient, at + j) - load(BLOCK, gradient, matrix.drive + j) * usual,
            )


@subroutine
def _norm(gradient: Any, steps: Any) -> float:
    total = zeros_for(BLOCK, gradient)
    for j in range(0, len(gradient), LANES):
        scaled = load(BLOCK, gradient, j) * load(BLOCK, steps, j)
        total = total + scaled * scaled
    return math.sqrt(lane_sum(total))


@subroutine
def _adam(arrays: Any, gradient: Any, clip: float, tiny: float, size: float) -> None:
    for j in range(0, len(gradient), LANES):
        slope = load(BLOCK, gradient, j) * clip
        mean = averaged(arrays.means, j, slope, MEAN_MEMORY)
        store(arrays.means, j, where_greater(magnitude(mean), tiny, mean, 0.0))  # a silent input's stays 0
        square = averaged(arrays.squares, j, slope * slope + tiny * tiny, SQUARE_MEMORY)
        store(gradient, j, mean * -size * load(BLOCK, arrays.steps, j) / (root(square) + EPSILON))


@subroutine
def _move_weights(matrix: Any, arrays: Any, changes: Any, decay: float, alpha: float) -> None:
    values, lowest, per_height, width = arrays.values, arrays.lowest, arrays.per_height, matrix.width
    if alpha < 1:
        find_heights(values, matrix.first, matrix.rows, width, 0, width, lowest, per_height)
    for at in range(matrix.first, matrix.first + matrix.rows * width, width):
        for j in range(0, width, LANES):
            w, change = load(BLOCK, values, at + j), load(BLOCK, changes, at + j)
            if alpha < 1:
                change = change * caputo_factor(w, load(BLOCK, lowest, j), load(BLOCK, per_height, j), alpha)
            kept = where_greater(load(BLOCK, arrays.steps, at + j), 0.0, w * (1 - decay), w)
            store(values, at + j, kept + change)


@subroutine
def _move_neurons(layer: Any, pace: Any, arrays: Any, changes: Any) -> None:
    values, scales = arrays.values, arrays.time_scales
    for channel in range(layer.channels):
        values[layer.bias + channel] += changes[layer.bias + channel]
        at = layer.keep_slow + channel
        if arrays.steps[at] > 0:
            scales[at] = min(max(scales[at] * math.exp(changes[at]), LOWEST_SCALE), HIGHEST_SCALE)
            values[at] = math.exp(-pace[0] / scales[at])
            values[layer.keep_fast + channel] = math.exp(-pace[1] / scales[at])


@subroutine
def _set_drives(arrays: Any) -> None:
    """A layer's weights come just before its loop."""
    values, last = arrays.values, 0
    for matrix in arrays.matrices:
        for j in range(0, matrix.width * (matrix.drive > 0), LANES):
            drive = (
                load(BLOCK, values, matrix.drive + j) if matrix.drive == last else zeros_for(BLOCK, values)
            )
            for row in range(matrix.rows):
                usual = arrays.rates[arrays.sources[matrix.heard + row]]
                drive = drive - load(BLOCK, values, matrix.first + row * matrix.width + j) * usual
            store(values, matrix.drive + j, drive)
        last = matrix.drive

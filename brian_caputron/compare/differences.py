"""What it means for two results of a trial, or of an update, to agree."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from brian_caputron.learning.lessons import Plastic
from brian_caputron.model.network import THRESHOLD, Array, Network
from brian_caputron.model.record import Record
from brian_caputron.spikes.inputs import Raster

ROUNDING = 1e-12  # potentials this close may fall on either side of a comparison
TOLERANCE = 1e-9  # potentials and weights this close, relative to their size, are the same
# Adam divides a gradient by its size plus 1e-8. So where it is 0, its rounding becomes 1e-8 of a full step.
OF_A_STEP = 1e-6
LEAST_GRADIENT = 1e-3  # sums of larger terms that cancel leave a rounding error, however small the sum


@dataclass(frozen=True)
class Difference:
    trial: int
    sample: int
    neuron: int
    quantity: str
    values: tuple[float, float]
    layer: str | None = None
    step: int | None = None

    def __str__(self) -> str:
        layer = "" if self.layer is None else f"{self.layer}, "
        step = "" if self.step is None else f", step {self.step}"
        return (
            f"trial {self.trial} (sample {self.sample}), {layer}neuron {self.neuron}{step}: "
            f"{self.quantity} {self.values[0]:.12g} against {self.values[1]:.12g}"
        )


class Parting(NamedTuple):
    """Where two sides first differ, and whether at a comparison so close that either outcome is right."""

    layer: str
    neuron: int
    quantity: str
    values: tuple[float, float]
    step: int | None = None
    hangs_on_rounding: bool = False

    def at(self, trial: int, sample: int) -> Difference:
        return Difference(trial, sample, self.neuron, self.quantity, self.values, self.layer, self.step)


def differ(one: Array, other: Array, least_size: float) -> NDArray[np.bool_]:
    return ~(abs(one - other) <= TOLERANCE * max(least_size, float(abs(one).max())))  # NaN differs too


def parting_in_encoder(first: Raster, second: Raster, sample: int, steps: int) -> Parting | None:
    if np.array_equal(first.spikes(sample), second.spikes(sample)):
        return None
    one, other = first.counts(sample, steps), second.counts(sample, steps)
    for step, neuron in np.argwhere((one != other).T).tolist():
        return Parting("the encoder", neuron, "spikes", (one[neuron, step], other[neuron, step]), step)
    return None


def parting_in_trial(network: Network, first: Record, second: Record, trial: int) -> Parting | None:
    """From the input's side on, as a layer that differs changes all above it, while ``first`` ran."""
    assert first.lengths is not None
    length, last = first.lengths[trial], len(network.layers) - 1
    for position in range(len(network.layers)):
        spikes = [side.spikes[position].counts(trial, length) for side in (first, second)]
        potentials = [side.potentials[position][trial, :, :length] for side in (first, second)]
        competes = network.winner_take_all and position == last
        if parting := _in_layer(network.name_of(position), spikes, potentials, competes):
            return parting
    name, steps = network.name_of(last), (first.score_steps[trial], second.score_steps[trial])
    if parting := parting_in_values(name, "score", first.scores[trial], second.scores[trial]):
        return parting
    if (steps[0] == steps[1]).all():
        return None
    traces, neuron = second.potentials[-1][trial], int((steps[0] != steps[1]).argmax())
    heights = [traces[np.arange(len(traces)), own] for own in steps]
    is_tie = network.readout != "end" and bool((abs(heights[0] - heights[1]) <= _slack(traces)).all())
    return Parting(name, neuron, "step of the score", (steps[0][neuron], steps[1][neuron]), None, is_tie)


def parting_in_update(start: Plastic, first: Plastic, second: Plastic) -> Parting | None:
    """From the outputs' side on, as the gradient goes. Adam's averages show a factor that its step hides."""
    for key, before in reversed(start.network.parameters.items()):
        layer, name = start.network.name_of(key[0]), "weight" if key[1] == "weights" else key[1]
        one, other = first.network.parameters[key], second.network.parameters[key]
        allowed = TOLERANCE * max(abs(one).max(), name != "weight")
        allowed += OF_A_STEP * abs(one - before).max() * (key in first.squares)
        if parting := parting_in_values(layer, name, one, other, ~(abs(one - other) <= allowed)):
            return parting
        for average, memories, power in (
            ("mean gradient", (first.means, second.means), 1),
            ("root mean square gradient", (first.squares, second.squares), 0.5),
        ):
            if not any(key in own for own in memories):  # the paper's rule keeps none
                continue
            one, other = (own.get(key, np.zeros_like(before)) ** power for own in memories)
            if parting := parting_in_values(
                layer, f"{average} of a {name}", one, other, differ(one, other, LEAST_GRADIENT)
            ):
                return parting
    return None


def parting_in_values(
    layer: str, quantity: str, one: Array, other: Array, differs: NDArray[np.bool_] | None = None
) -> Parting | None:
    """Of arrays with an entry, or a block of them, for each neuron."""
    differs = differ(one, other, THRESHOLD) if differs is None else differs
    if not differs.any():
        return None
    where = np.unravel_index(differs.argmax(), differs.shape)
    return Parting(layer, int(where[0]), quantity, (float(one[where]), float(other[where])))


def _in_layer(
    layer: str, spikes: list[NDArray[np.int64]], potentials: list[Array], competes: bool
) -> Parting | None:
    """A neuron is excused if it first differs in a spike at the very threshold. That excuses no other."""
    in_potential = differ(potentials[0], potentials[1], THRESHOLD)
    differs = in_potential | (spikes[0] != spikes[1])
    if competes:  # another winner changes all that follows
        differs[:, differs.any(axis=0).argmax() + 1 :] = False
    neurons = np.flatnonzero(differs.any(axis=1))
    if not len(neurons):
        return None
    steps = differs[neurons].argmax(axis=1)
    is_close = abs(potentials[1][neurons, steps] - THRESHOLD) <= _slack(potentials[1])
    excused = is_close & ~in_potential[neurons, steps]
    worst = np.lexsort((steps, excused))[0]
    cell = int(neurons[worst]), int(steps[worst])
    quantity, (one, other) = ("potential", potentials) if in_potential[cell] else ("spikes", spikes)
    return Parting(
        layer, cell[0], quantity, (float(one[cell]), float(other[cell])), cell[1], bool(excused.all())
    )


def _slack(potentials: Array) -> float:
    return ROUNDING * max(1.0, float(abs(potentials).max()))

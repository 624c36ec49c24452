"""What it means for two results of a layered network's trial, or of its update, to agree."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.special import softmax

from brian_caputron.compare.differences import ROUNDING, TOLERANCE, Difference, differ
from brian_caputron.core.activity import Activity
from brian_caputron.core.dynamics import THRESHOLD
from brian_caputron.core.grid import TimeGrid
from brian_caputron.core.network import Network
from brian_caputron.core.network_rule import PlasticNetwork
from brian_caputron.core.patterns import SpikePatterns

Array = NDArray[np.float64]

# Adam divides a gradient by its size plus 1e-8. So where it is 0, its rounding becomes 1e-8 of a full step.
OF_A_STEP = 1e-6
LEAST_GRADIENT = 1e-3  # sums of larger terms that cancel leave a rounding error, however small the sum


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


def parting_in_trial(network: Network, first: Activity, second: Activity, trial: int) -> Parting | None:
    """From the input's side on, as a layer that differs changes all above it. ``second`` has all traces."""
    for position in range(len(network.layers) - 1):
        spikes = [spike_counts(side.hidden[position], trial, network.grid) for side in (first, second)]
        potentials = [side.hidden_traces[position][trial] for side in (first, second)]
        if parting := _in_hidden_layer(network.name_of(position), spikes, potentials):
            return parting
    name, steps = network.name_of(-1), (first.score_steps[trial], second.score_steps[trial])
    if parting := parting_in_values(name, "score", first.scores[trial], second.scores[trial]):
        return parting
    if (steps[0] == steps[1]).all():
        return None
    assert second.traces is not None
    traces, neuron = second.traces[trial], int((steps[0] != steps[1]).argmax())
    heights = [traces[np.arange(len(traces)), own] for own in steps]
    is_tie = network.readout == "peak" and bool((abs(heights[0] - heights[1]) <= _slack(traces)).all())
    return Parting(name, neuron, "step of the score", (steps[0][neuron], steps[1][neuron]), None, is_tie)


def parting_in_values(
    layer: str, quantity: str, one: Array, other: Array, differs: NDArray[np.bool_] | None = None
) -> Parting | None:
    """Of arrays with an entry, or a block of them, for each neuron."""
    differs = differ(one, other, THRESHOLD) if differs is None else differs
    if not differs.any():
        return None
    where = np.unravel_index(differs.argmax(), differs.shape)
    return Parting(layer, int(where[0]), quantity, (float(one[where]), float(other[where])))


def parting_in_update(start: PlasticNetwork, first: PlasticNetwork, second: PlasticNetwork) -> Parting | None:
    """From the outputs' side on, as the gradient goes. Adam's averages show a factor that its step hides."""
    for n in reversed(range(len(start.parameters))):
        layer, kind = start.network.name_of(n // 2), ("weight", "bias")[n % 2]
        one, other = first.parameters[n], second.parameters[n]
        allowed = TOLERANCE * max(abs(one).max(), n % 2) + OF_A_STEP * abs(one - start.parameters[n]).max()
        if parting := parting_in_values(layer, kind, one, other, ~(abs(one - other) <= allowed)):
            return parting
        for average, one, other in (
            ("mean gradient", first.means[n], second.means[n]),
            ("root mean square gradient", np.sqrt(first.squares[n]), np.sqrt(second.squares[n])),
        ):
            differs = differ(one, other, LEAST_GRADIENT)
            if parting := parting_in_values(layer, f"{average} of a {kind}", one, other, differs):
                return parting
    return None


def parting_in_encoder(
    first: SpikePatterns, second: SpikePatterns, sample: int, grid: TimeGrid
) -> Parting | None:
    if all(np.array_equal(one, other) for one, other in zip(first[sample], second[sample], strict=True)):
        return None
    one, other = (spike_counts(side, sample, grid) for side in (first, second))
    for step, neuron in np.argwhere((one != other).T).tolist():
        return Parting("the encoder", neuron, "spikes", (one[neuron, step], other[neuron, step]), step)
    return None


def barely_confident(scores: Array, targets: NDArray[np.int64], confident: float) -> NDArray[np.bool_]:
    """The trials of which rounding decides whether they teach."""
    return abs(softmax(scores, axis=1)[np.arange(len(targets)), targets] - confident) <= ROUNDING


def spike_counts(patterns: SpikePatterns, sample: int, grid: TimeGrid) -> NDArray[np.int64]:
    """Of shape (neurons, steps)."""
    neurons, times = patterns[sample]
    cells = neurons.astype(np.int64) * grid.steps + grid.step_of(times)
    return np.bincount(cells, minlength=patterns.n_inputs * grid.steps).reshape(-1, grid.steps)


def _in_hidden_layer(layer: str, spikes: list[NDArray[np.int64]], potentials: list[Array]) -> Parting | None:
    """A neuron is excused if it first differs in a spike at the very threshold. That excuses no other."""
    in_potential = differ(potentials[0], potentials[1], THRESHOLD)
    differs = in_potential | (spikes[0] != spikes[1])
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

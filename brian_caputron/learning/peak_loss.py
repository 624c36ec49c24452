"""The paper's objective (Equation 3), and the class that one layer answers. Ties go to the lowest class."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np
from numba.extending import register_jitable
from numpy.typing import NDArray

from brian_caputron.core.compiled import in_place, subroutine
from brian_caputron.core.grid import NO_STEP
from brian_caputron.learning.backpropagation import through_readout
from brian_caputron.model.network import THRESHOLD, Array, Network
from brian_caputron.model.record import Record

KINDS = ("peak", "spike", "single")
FIGURES = ("loss", "accuracy", "ties", "silence")
_SPIKE, _SINGLE = KINDS.index("spike"), KINDS.index("single")
_JUST_BELOW_THRESHOLD = math.nextafter(THRESHOLD, 0)
JUST_ABOVE_REST = float(np.finfo(np.float64).tiny)
_NEVER = np.int32(NO_STEP).astype(np.uint32)  # without its sign, it is later than any step


@register_jitable
def loss(peak: Any, is_target: Any, margin: float = 0.0) -> Any:
    """Equation 3: by how much a peak lies on the wrong side of the threshold, or inside the margin."""
    return np.maximum((1.0 - 2.0 * is_target) * (peak - THRESHOLD) + margin, 0.0)


def groups_of(network: Network, classes: NDArray[np.int64]) -> NDArray[np.int64]:
    """The group of outputs that should fire for each class, or −1 for none."""
    return classes - (network.readout == "single")


@dataclass(frozen=True)
class PeakLoss:
    """The outputs are ordered class by class. A target is a class number.

    The network's ``readout`` says how a class scores. ``"peak"``: the highest peak of its neurons.
    ``"spike"``: 1 if it was among the first to fire, else 0, as in the authors' program. ``"single"``: only
    the second of two classes has neurons, and the first wins when they stay silent.
    """

    margin: float = 0.0
    neurons_per_class: int = 1

    def signs(self, peaks: Array, target: int) -> Array:
        """Ψ for each output: −1 to raise its peak, +1 to lower it, otherwise 0.

        ``target`` is one of ``groups_of``. Only a class's highest neuron answers for it. An output fires
        exactly when its peak reaches the threshold, so with no margin these are the paper's signs. An output
        that never rose above rest has no peak to move.
        """
        by_class = peaks.reshape(-1, self.neurons_per_class)
        classes, highest = np.arange(len(by_class)), by_class.max(axis=1)
        too_low, too_high = highest < THRESHOLD + self.margin, highest >= THRESHOLD - self.margin
        signs = np.zeros_like(by_class)
        signs[classes, by_class.argmax(axis=1)] = np.where(classes == target, -1.0 * too_low, too_high)
        return np.where(peaks > 0, signs.ravel(), 0.0)

    def slopes(self, network: Network, record: Record, targets: NDArray[np.int64]) -> Array:
        signs = np.array(
            [self.signs(*trial) for trial in zip(record.scores, groups_of(network, targets), strict=True)]
        )
        return through_readout(network, record, signs)

    def figures(self, network: Network, record: Record, targets: NDArray[np.int64]) -> dict[str, float]:
        *arguments, classes = self._arguments(network, record)
        totals = np.zeros(len(FIGURES))
        _tally(*arguments, groups_of(network, targets), self.margin, np.empty(classes), totals)
        return dict(zip(FIGURES, totals.tolist(), strict=True))

    def scores(self, network: Network, record: Record) -> Array:
        """Of shape (samples, classes). The prediction is their argmax."""
        *arguments, classes = self._arguments(network, record)
        scores = np.empty((len(record), classes))
        _all_scores(*arguments, scores)
        return scores

    def _arguments(self, network: Network, record: Record) -> tuple[Any, ...]:
        """For ``_score``, with room for each group's first spike and highest peak; and the classes."""
        groups, kind = network.n_outputs // self.neurons_per_class, KINDS.index(network.readout)
        room = np.empty(groups, np.int64), np.empty(groups)
        return (
            (kind, network.resting_class),
            record.first_spikes,
            record.scores,
            *room,
            groups + (kind == _SINGLE),
        )


@subroutine
def _score(
    readout: Any, spike_steps: Any, peaks: Any, trial: int, firsts: Any, highest: Any, scores: Any
) -> int:
    """Fill in each group's first spike and highest peak and each class's score; count the first to fire."""
    (kind, resting_class), size, earliest = readout, peaks.shape[1] // len(firsts), _NEVER
    for group in range(len(firsts)):
        first, peak = _NEVER, 0.0
        for output in range(group * size, (group + 1) * size):
            first = min(first, np.uint32(spike_steps[trial, np.uint64(output)]))
            peak = max(peak, peaks[trial, np.uint64(output)])
        firsts[group], highest[group], earliest = first, peak, min(earliest, first)
    winners = 0
    for group in range(len(firsts)):
        won = (firsts[group] == earliest) & (earliest != _NEVER)
        scores[group] = won if kind == _SPIKE else highest[group]
        winners += won
    if kind == _SINGLE:
        scores[0], scores[1] = _JUST_BELOW_THRESHOLD, highest[0]
    elif kind != _SPIKE and resting_class > 0:
        scores[resting_class] = max(scores[resting_class], JUST_ABOVE_REST)
    return winners


@in_place
def _all_scores(readout: Any, spike_steps: Any, peaks: Any, firsts: Any, highest: Any, scores: Any) -> None:
    for trial in range(len(peaks)):
        _score(readout, spike_steps, peaks, trial, firsts, highest, scores[trial])


@in_place
def _tally(
    readout: Any, spike_steps: Any, peaks: Any, firsts: Any, highest: Any,
    targets: Any, margin: float, scores: Any, totals: Any,
) -> None:  # fmt: skip
    for trial in range(len(targets)):
        winners = _score(readout, spike_steps, peaks, trial, firsts, highest, scores)
        error, best = 0.0, 0
        for group in range(len(highest)):
            error += loss(highest[group], group == targets[trial], margin)
        for other in range(1, len(scores)):
            best = other if scores[other] > scores[best] else best
        totals[0] += error
        totals[1] += best == targets[trial] + len(scores) - len(highest)
        totals[2] += winners > 1
        totals[3] += winners == 0

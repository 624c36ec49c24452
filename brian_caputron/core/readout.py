"""From what the outputs did to a class. All ties go to the lowest class number."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from brian_caputron.core.checks import check_choice
from brian_caputron.core.compiled import in_place, subroutine
from brian_caputron.core.dynamics import THRESHOLD, Trials
from brian_caputron.core.grid import NO_STEP
from brian_caputron.core.rule import Rule, loss
from brian_caputron.errors import InputError

KINDS = ("peak", "spike", "single")
FIGURES = ("loss", "accuracy", "ties", "silence")
_SPIKE, _SINGLE = KINDS.index("spike"), KINDS.index("single")
_JUST_BELOW_THRESHOLD = math.nextafter(THRESHOLD, 0)
_NEVER = np.int32(NO_STEP).astype(np.uint32)  # without its sign, it is later than any step


@dataclass(frozen=True)
class Readout:
    """How outputs, which are ordered class by class, are scored.

    ``"peak"``: a class scores the highest peak of its neurons.
    ``"spike"``: a class scores 1 if it was among the first to fire, else 0, as in the authors' program.
    ``"single"``: only the second of two classes has neurons; the first wins when they stay silent.
    """

    kind: str
    n_classes: int

    def __post_init__(self) -> None:
        check_choice("readout", self.kind, KINDS)
        if self.kind == "single" and self.n_classes != 2:
            raise InputError(
                f'readout="single" tells two classes apart, but there are {self.n_classes}. Use "peak".'
            )

    @property
    def groups(self) -> int:
        """The number of classes that have neurons."""
        return 1 if self.kind == "single" else self.n_classes

    def targets(self, classes: NDArray[np.int64]) -> NDArray[np.int64]:
        """The group of outputs that should fire for each class number, or −1 for none."""
        return classes - (self.n_classes - self.groups)

    def scores(self, trials: Trials) -> NDArray[np.float64]:
        """Of shape (samples, classes). The prediction is their argmax."""
        scores = np.empty((len(trials), self.n_classes))
        _all_scores(KINDS.index(self.kind), trials.spike_steps, trials.peaks, *self._room(), scores)
        return scores

    def tally(
        self, trials: Trials, targets: NDArray[np.int64], rule: Rule, totals: NDArray[np.float64]
    ) -> None:
        """Add each of the ``FIGURES`` of these trials to ``totals``."""
        kind, room = KINDS.index(self.kind), (*self._room(), np.empty(self.n_classes))
        _tally(kind, trials.spike_steps, trials.peaks, targets, rule.margin, *room, totals)

    def _room(self) -> tuple[NDArray[np.int64], NDArray[np.float64]]:
        """For each group's first spike and highest peak in one trial."""
        return np.empty(self.groups, np.int64), np.empty(self.groups)


@subroutine
def _score(
    kind: int, spike_steps: Any, peaks: Any, trial: int, firsts: Any, highest: Any, scores: Any
) -> int:
    """Fill in each group's first spike and highest peak and each class's score; count the first to fire."""
    size, earliest = peaks.shape[1] // len(firsts), _NEVER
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
    return winners


@in_place
def _all_scores(kind: int, spike_steps: Any, peaks: Any, firsts: Any, highest: Any, scores: Any) -> None:
    for trial in range(len(peaks)):
        _score(kind, spike_steps, peaks, trial, firsts, highest, scores[trial])


@in_place
def _tally(
    kind: int, spike_steps: Any, peaks: Any, targets: Any, margin: float,
    firsts: Any, highest: Any, scores: Any, totals: Any,
) -> None:  # fmt: skip
    for trial in range(len(targets)):
        winners = _score(kind, spike_steps, peaks, trial, firsts, highest, scores)
        error, best = 0.0, 0
        for group in range(len(highest)):
            error += loss(highest[group], group == targets[trial], margin)
        for other in range(1, len(scores)):
            best = other if scores[other] > scores[best] else best
        totals[0] += error
        totals[1] += best == targets[trial] + len(scores) - len(highest)
        totals[2] += winners > 1
        totals[3] += winners == 0

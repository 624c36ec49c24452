"""What ``decode`` found, as numbers."""

import textwrap
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from brian_caputron.decoding import summary, table
from brian_caputron.decoding.design import Design
from brian_caputron.decoding.estimates import Estimate, Floats, HeldOut
from brian_caputron.decoding.folds import Fold
from brian_caputron.decoding.linear import StandIn
from brian_caputron.decoding.permutations import LEVEL
from brian_caputron.decoding.sharing import Numbers, first_of_each
from brian_caputron.spikes.patterns import SpikePatterns

if TYPE_CHECKING:
    import pandas as pd

MODEL, COUNTS, WINDOW = range(3)


@dataclass(frozen=True, eq=False, repr=False)
class DecodingReport:
    """The result of ``decode``. Print it for a summary; ``plots.decoding_figure`` draws it.

    Intervals are 95% ones. ``to_frame`` has one for each point of each curve.

    Attributes
    ----------
    accuracy, interval
        The share of held-out trials that the model gets right, and its (low, high).
    chance
        What always naming the largest class would get. No guess does better.
    balanced_accuracy, balanced_interval, balanced_chance
        The model's accuracy in each class, averaged over the classes. Guessing gets 1 / classes.
    confusion
        How often the model answered the row's class with the column's.
    p_value
        Of the model's answers on these folds, against ``permutations`` shuffles and against drift.
    count_accuracy, window_accuracy, windows
        The accuracy of a tuned decoder of counts in the whole trial, and in the best single window; and
        that window in each fold, in ms from the event.
    comparison
        The balanced accuracies of the model and those two, as arrays ``value``, ``low`` and ``high``.
    classes, names, conditions
        The sorted labels, the units' names (or else their indices), and the sorted conditions.
    folds, models
        Each fold's training and test trials, and what its model was, in words.
    tested, predicted, count_predicted
        The trials that were tested, in rising order (all, unless ``cv`` says otherwise), and two decoders'
        first answers to them.
    stand_in, stand_in_agrees
        The linear decoder that gives all that follows, with the number of ``trials`` that it saw; and whether
        it decodes about as the model does.
    times, time_course
        In ms from the event, and the accuracy from the spikes up to each of these times.
    moving_course, generalisation
        The balanced accuracy from a short window that ends at each time; and that when trained at the row's
        window and tested at the column's.
    importance
        For each unit, the share of the labels' variance that is no longer explained in held-out trials when
        the unit is held at its mean. It lies near 0, on either side, for a unit that says nothing.
    unit_numbers, unit_curve
        Numbers of units, and the balanced accuracy from so many, drawn at random.
    across_conditions
        The balanced accuracy when trained in the row's condition and tested in the column's, or None.
    """

    patterns: SpikePatterns
    labels: NDArray[Any]
    classes: NDArray[Any]
    groups: Numbers | None
    conditions: NDArray[Any] | None
    models: tuple[str, ...]
    windows: Floats
    permutations: int
    stand_in: StandIn
    _design: Design
    _answers: Numbers  # of the model and its two rivals, fold after fold
    _p_values: tuple[float, float]  # against shuffles, and against drift

    @property
    def accuracy(self) -> float:
        return float(self._hits[MODEL].mean())

    @property
    def interval(self) -> tuple[float, float]:
        return self._held_out.interval(self._answers[MODEL], self.p_value < LEVEL, is_balanced=False)

    @property
    def balanced_accuracy(self) -> float:
        return float(self._held_out.share(self._hits[MODEL]).value)

    @property
    def balanced_interval(self) -> tuple[float, float]:
        return self._held_out.interval(self._answers[MODEL], self.p_value < LEVEL, is_balanced=True)

    @property
    def chance(self) -> float:
        return float(np.bincount(self._held_out.truth).max() / len(self._trials))

    @property
    def balanced_chance(self) -> float:
        return 1 / self._held_out.classes

    @property
    def comparison(self) -> Estimate:
        found = np.array(self._held_out.share(self._hits))
        found[1:, MODEL] = self.balanced_interval
        return Estimate(*found)

    @property
    def confusion(self) -> Numbers:
        cells, size = self._held_out.truth * len(self.classes) + self._answers[MODEL], len(self.classes)
        return np.bincount(cells, minlength=size**2).reshape(size, size)

    @property
    def p_value(self) -> float:
        return max(self._p_values)

    @property
    def count_accuracy(self) -> float:
        return float(self._hits[COUNTS].mean())

    @property
    def window_accuracy(self) -> float:
        return float(self._hits[WINDOW].mean())

    @property
    def names(self) -> tuple[str, ...]:
        return self.patterns.names or tuple(map(str, range(self.patterns.n_inputs)))

    @property
    def folds(self) -> list[Fold]:
        return self._design.folds

    @property
    def tested(self) -> Numbers:
        return np.unique(self._trials)

    @property
    def predicted(self) -> NDArray[Any]:
        return self.classes[self._answers[MODEL, first_of_each(self._trials)]]

    @property
    def count_predicted(self) -> NDArray[Any]:
        return self.classes[self._answers[COUNTS, first_of_each(self._trials)]]

    @property
    def stand_in_agrees(self) -> bool:
        guess, course = self.balanced_chance, self.stand_in.balanced_course
        if self.p_value >= LEVEL:
            return bool(course.low[-1] <= guess)
        return bool(course.value.max() - guess >= (self.balanced_accuracy - guess) / 2)

    @property
    def times(self) -> Floats:
        return self.stand_in.times

    @property
    def time_course(self) -> Floats:
        return self.stand_in.time_course.value

    @property
    def moving_course(self) -> Floats:
        return self.stand_in.moving_course.value

    @property
    def generalisation(self) -> Floats:
        return self.stand_in.generalisation

    @property
    def importance(self) -> Floats:
        return self.stand_in.importance.value

    @property
    def unit_numbers(self) -> Numbers:
        return self.stand_in.unit_numbers

    @property
    def unit_curve(self) -> Floats:
        return self.stand_in.unit_curve.value

    @property
    def across_conditions(self) -> Floats | None:
        return None if self.stand_in.across_conditions is None else self.stand_in.across_conditions.value

    def to_dict(self) -> dict[str, Any]:
        """The findings as plain values, for JSON."""
        return table.as_dict(self) | {"summary": " ".join(self._paragraphs())}

    def to_frame(self) -> "pd.DataFrame":
        """A row for each number: its ``measure``, ``decoder`` and place, ``value``, ``low`` and ``high``."""
        rivals = self._held_out.share(self._hits[COUNTS:], is_balanced=False)
        return table.as_frame(self, rivals)

    def __repr__(self) -> str:
        return "\n".join(textwrap.fill(paragraph, 100) for paragraph in self._paragraphs())

    @cached_property
    def _trials(self) -> Numbers:
        return np.concatenate([fold.test for fold in self.folds])

    @cached_property
    def _held_out(self) -> HeldOut:
        return self._design.held_out(self._trials)

    @property
    def _hits(self) -> NDArray[np.bool_]:
        return self._answers == self._held_out.truth

    def _paragraphs(self) -> list[str]:
        hits, held_out = self._hits.astype(float), self._held_out
        gains = held_out.mean(hits[MODEL] - hits[COUNTS:])
        return summary.paragraphs(self, gains, self._p_values[0], self._design.kept_whole)

"""What ``decode`` found, as numbers and in words."""

import textwrap
from collections import Counter
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from brian_caputron.core.labels import class_numbers
from brian_caputron.core.patterns import SpikePatterns
from brian_caputron.decoding.permutations import LEVEL


@dataclass(frozen=True, eq=False, repr=False)
class DecodingReport:
    """The result of ``decode``. Print it for a summary; ``plots.decoding_figure`` draws it.

    The p-value, the importance and the time course are those of a linear relative of the delay line.

    Attributes
    ----------
    accuracy, count_accuracy
        The share of held-out trials that the model gets right, and that a tuned decoder of counts does.
    balanced_accuracy
        The model's accuracy in each class, averaged over the classes. Guessing gets 1 / classes.
    chance
        What always naming the largest class would get. No guess does better.
    p_value
        How often shuffled labels are decoded as well as the true ones, in ``permutations`` shuffles.
    importance
        For each unit, the share of the labels' variance that is no longer explained in held-out trials when
        the unit is held at its mean. It lies near 0, on either side, for a unit that says nothing.
    times, time_course
        In ms from the event, and the accuracy from the spikes up to each of these times.
    names
        Of the units. Those that have none go by their index.
    classes
        The sorted labels.
    folds
        The training and the test trials of each fold.
    tested, predicted, count_predicted
        The trials that were tested, in rising order (all, unless ``cv`` says otherwise), and the two
        decoders' answers to them.
    models
        What each fold's model was, in words.
    """

    p_value: float
    importance: NDArray[np.float64]
    times: NDArray[np.float64]
    time_course: NDArray[np.float64]
    classes: NDArray[Any]
    labels: NDArray[Any]
    groups: NDArray[np.int64] | None
    patterns: SpikePatterns
    folds: list[Any]
    tested: NDArray[np.int64]
    predicted: NDArray[Any]
    count_predicted: NDArray[Any]
    models: tuple[str, ...]
    permutations: int
    linear_trials: int  # how many the linear relative used: all, or a random part of a large set

    @property
    def accuracy(self) -> float:
        return float(self._hits(self.predicted).mean())

    @property
    def count_accuracy(self) -> float:
        return float(self._hits(self.count_predicted).mean())

    @property
    def balanced_accuracy(self) -> float:
        sizes, hits = np.bincount(self._truth), np.bincount(self._truth, self._hits(self.predicted))
        return float(np.mean(hits[sizes > 0] / sizes[sizes > 0]))

    @property
    def chance(self) -> float:
        return float(np.bincount(self._truth).max() / len(self.tested))

    @property
    def names(self) -> tuple[str, ...]:
        return self.patterns.names or tuple(map(str, range(self.patterns.n_inputs)))

    def to_dict(self) -> dict[str, Any]:
        """The findings as plain values, for JSON."""
        numbers = ("accuracy", "count_accuracy", "balanced_accuracy", "chance", "p_value", "permutations")
        return {
            **{name: getattr(self, name) for name in numbers},
            **{
                name: getattr(self, name).tolist()
                for name in ("importance", "times", "time_course", "classes")
            },
            "names": list(self.names),
            "models": list(self.models),
            "summary": " ".join(self._paragraphs()),
        }

    def __repr__(self) -> str:
        return "\n".join(textwrap.fill(paragraph, 100) for paragraph in self._paragraphs())

    @property
    def _truth(self) -> NDArray[np.int64]:
        return class_numbers(self.labels[self.tested], self.classes)

    def _hits(self, predicted: NDArray[Any]) -> NDArray[np.bool_]:
        return class_numbers(predicted, self.classes) == self._truth

    def _paragraphs(self) -> list[str]:
        findings = [self._on_timing(), self._on_time_and_units()] if self.p_value < LEVEL else []
        return [text for text in (self._on_accuracy(), *findings, self._on_method()) if text]

    def _on_accuracy(self) -> str:
        text = (
            f"The decoder tells {len(self.classes)} classes apart in {self.accuracy:.1%} of "
            f"{len(self.tested):,} held-out trials; chance is {self.chance:.1%}."
        )
        if self.chance > 1.2 / len(self.classes):
            text += (
                f" That is the share of the largest class; with all classes weighed alike, the accuracy is "
                f"{self.balanced_accuracy:.1%} against {1 / len(self.classes):.1%}."
            )
        least = ", the least that is possible" if self.p_value * (self.permutations + 1) < 1.5 else ""
        test = f"p = {self.p_value:.2g}{least} in {self.permutations:,} shuffles"
        if self.p_value < LEVEL:
            return f"{text} The spikes carry information about the class ({test})."
        return (
            f"{text} Spike counts alone give {self.count_accuracy:.1%}. The permutation test finds no "
            f"evidence that the spikes tell the class ({test})."
        )

    def _on_timing(self) -> str:
        """The two decoders are compared on the trials on which they differ, as in McNemar's test."""
        gains = self._hits(self.predicted).astype(int) - self._hits(self.count_predicted)
        counts, points = f"Spike counts alone give {self.count_accuracy:.1%}", 100 * abs(gains.mean())
        if abs(gains.sum()) <= 2 * np.sqrt(np.abs(gains).sum()):
            return f"{counts}, which is about the same: there is no sign that timing adds to them."
        if gains.sum() > 0 and self.count_accuracy <= self.chance:
            return f"{counts}, no more than chance, so the timing of the spikes adds all that is decoded."
        if gains.sum() > 0:
            return f"{counts}, so the timing of the spikes adds {points:.1f} points."
        return f"{counts}, which is {points:.1f} points better: timing does not help here."

    def _on_time_and_units(self) -> str:
        sentences, halfway = [], halfway_time(self.times, self.time_course, self.chance, len(self.tested))
        if halfway is not None:
            sentences.append(
                f"Accuracy is halfway from chance to its best with the spikes up to {halfway:.4g} ms."
            )
        ranked = np.argsort(-self.importance, kind="stable")[:5]
        named = [self.names[unit] for unit in ranked if self.importance[unit] > self.importance.max() / 5]
        if named and len(self.names) > 1:
            which = "unit that matters most is" if len(named) == 1 else "units that matter most are"
            sentences.append(f"The {which} {_listed(named)}.")
        return " ".join(sentences)

    def _on_method(self) -> str:
        fired = np.bincount(self.patterns.indices, minlength=len(self.names))
        silent = [self.names[unit] for unit in np.flatnonzero(fired == 0)]
        model, folds = Counter(own.split(". ")[0].rstrip(".") for own in self.models).most_common(1)[0]
        text = (
            f"Method: {len(self.folds)} fold{'s' * (len(self.folds) > 1)}"
            f"{' that keep groups whole' * (self.groups is not None)}, on {len(self.names):,} "
            f"unit{'s' * (len(self.names) > 1)} from {self.patterns.start:g} to {self.times[-1]:g} ms. "
            f"Model{f' in {folds} of them' * (folds < len(self.folds))}: {model.removeprefix('Chose ')}. "
            "The p-value, times and units come from a linear relative of the delay line"
            f"{f', on {self.linear_trials:,} of the trials' * (self.linear_trials < len(self.labels))}."
        )
        return (
            f"{text} No spike came from unit{'s' * (len(silent) > 1)} {_listed(silent)}." if silent else text
        )


def halfway_time(
    times: NDArray[np.float64], course: NDArray[np.float64], chance: float, trials: int
) -> float | None:
    """When the rise that leads to the best accuracy is half done. None if that best may be noise."""
    peak = int(course.argmax())
    if course[peak] - chance <= 3 * np.sqrt(chance * (1 - chance) / trials):
        return None
    below = np.flatnonzero(course[:peak] < (chance + course[peak]) / 2)
    return float(times[below.max(initial=-1) + 1])


def _listed(names: list[str]) -> str:
    *others, last = names if len(names) <= 5 else [*names[:4], f"{len(names) - 4:,} more"]
    return f"{', '.join(others)} and {last}" if others else last

"""Judges another simulator's record against the fast simulator."""

from collections import defaultdict
from dataclasses import dataclass, field, replace
from itertools import chain
from typing import Any

import numpy as np

from brian_caputron.compare.exact import solve_exactly
from brian_caputron.compare.layered_update import layered_update
from brian_caputron.compare.mismatch import Judged, Precision, first_mismatch
from brian_caputron.compare.record import read_record
from brian_caputron.compare.reference import expected_of
from brian_caputron.compare.stages.diagnosis import diagnose
from brian_caputron.compare.traits import Traits, shared, traits_of
from brian_caputron.compare.trials import Case
from brian_caputron.spikes.patterns import SpikePatterns

MOST_TRIALS, MOST_VALUES = 100, 1_000_000  # of each outcome, that the diagnosis looks at
MOST_RANGES = 20


@dataclass
class Verdict:
    """The outcome of ``judge``. ``print`` it for the report.

    Attributes
    ----------
    trials, with_traces, with_updates
        How many trials were compared, and how many of them had these.
    disagreements
        The number of trials that differed.
    borderline
        Trials that differed only in a decision that hangs on rounding. They are no disagreement.
    sample, neuron, step
        Where the first disagreement is, counted from 0; otherwise None.
    layer
        That neuron's layer, if the trial has ``layers``; otherwise None.
    stage, cause, explanation
        The first stage that is wrong, a name for what it computes instead, and the measured numbers.
    failed, shared
        The numbers of the trials that differed, and what sets them apart from the others.
    """

    trials: int = 0
    with_traces: int = 0
    with_updates: int = 0
    disagreements: int = 0
    borderline: int = 0
    sample: int | None = None
    neuron: int | None = None
    step: int | None = None
    cause: str | None = None
    explanation: str | None = None
    layer: int | None = None
    stage: str | None = None
    failed: list[int] = field(default_factory=list)
    shared: list[str] = field(default_factory=list)
    first_failure: Judged | None = field(default=None, repr=False)

    @property
    def agree(self) -> bool:
        return self.disagreements == 0

    def __str__(self) -> str:
        verdict = "agrees on all" if self.agree else f"DISAGREES on {self.disagreements:,} of"
        lines = [
            f"The record {verdict} {self.trials:,} trials "
            f"({self.with_traces:,} with traces, {self.with_updates:,} with updates)."
        ]
        if self.borderline:
            lines.append(f"{self.borderline:,} trials hung on rounding and are counted apart.")
        if self.first_failure is not None and (mismatch := self.first_failure.mismatch):
            case, passed = self.first_failure.case, sorted({*range(self.trials)} - {*self.failed})
            lines.append(f"Samples that fail: {_ranges(self.failed)}. That pass: {_ranges(passed)}.")
            if self.shared:
                lines.append(f"All that fail have: {'; '.join(self.shared)}.")
            note = f" ({case.note!r:.100})" if case.note else ""
            layer = "" if self.layer is None else f", layer {self.layer}"
            lines.append(f"First difference: sample {self.sample}{note}{layer}, {mismatch}.")
            if not case.is_layered and mismatch.quantity == "spike step":
                lines.append(_third_opinion(case, mismatch.neuron))
            lines += [f"First wrong stage: {self.stage}.", f"Likely cause: {self.cause}. {self.explanation}"]
        return "\n".join(lines)


def judge(record: Any, cases: Any = None) -> Verdict:
    """Run every trial of a record again, compare, and look for the cause of any difference.

    ``record`` is the path of a JSON file, or a dict of the same form. If it holds only the answers,
    ``cases`` is the file that it answers. A malformed record raises a ``ValueError`` that names the field.
    """
    trials = read_record(record, cases)
    verdict, kept = Verdict(len(trials)), defaultdict[str | None, list[Judged]](list)
    traits: dict[bool, list[Traits]] = {True: [], False: []}
    for sample, (case, given) in enumerate(trials):
        expected = expected_of(case)
        if case.is_layered and case.lesson is not None:
            expected = replace(expected, update=layered_update(case, case.lesson, expected))
        mismatch = first_mismatch(case, given, expected, Precision())
        trial = Judged(sample, mismatch, case, given, expected)
        verdict.with_traces += given.traces is not None
        verdict.with_updates += given.update is not None
        verdict.borderline += mismatch is not None and mismatch.borderline
        traits[trial.fails_in is None].append(traits_of(case, expected))
        alike = kept[trial.fails_in]
        if len(alike) < MOST_TRIALS and sum(other.case.size for other in alike) < MOST_VALUES:
            alike.append(trial)
        if mismatch and trial.fails_in:
            verdict.failed.append(sample)
            if verdict.first_failure is None:
                verdict.first_failure, verdict.sample = trial, sample
                verdict.neuron, verdict.step = mismatch.neuron, mismatch.step
                verdict.layer = trial.layer if case.is_layered else None
    if verdict.failed:
        verdict.disagreements, verdict.shared = len(verdict.failed), shared(traits[False], traits[True])
        verdict.stage, verdict.cause, verdict.explanation = diagnose([*chain(*kept.values())])
    return verdict


def _ranges(samples: list[int]) -> str:
    runs = np.split(samples, np.flatnonzero(np.diff(samples) > 1) + 1) if samples else []
    texts = [f"{run[0]}–{run[-1]}" if len(run) > 1 else str(run[0]) for run in runs]
    return ", ".join(texts[:MOST_RANGES] + ["…"] * (len(texts) > MOST_RANGES)) or "none"


def _third_opinion(case: Case, neuron: int) -> str:
    grid, (layer,) = case.grid, case.network.layers
    patterns = SpikePatterns.from_events([(case.input_indices, grid.times[case.input_steps])], layer.n_inputs)
    alone = solve_exactly(patterns, layer.weights[[neuron], :, 0], layer.kernel, grid.times[-1])
    time = alone.spike_times.item()
    if np.isnan(time):
        return f"In continuous time, this neuron peaks at {alone.peaks.item():.12g} and stays silent."
    return (
        f"In continuous time, this neuron on its own reaches 1 at {time:.6g} ms (step {time / grid.dt:.2f})."
    )

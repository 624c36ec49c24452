"""Judges another simulator's record against the fast simulator."""

from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np

from brian_caputron.compare.exact import solve_exactly
from brian_caputron.compare.faults import diagnose
from brian_caputron.compare.mismatch import Mismatch, Precision, first_mismatch
from brian_caputron.compare.record import read_record
from brian_caputron.compare.reference import expected_of
from brian_caputron.compare.trials import Answer, AnyCase, Case, Expected, LayeredCase
from brian_caputron.core.patterns import SpikePatterns


class FailedTrial(NamedTuple):
    sample: int
    mismatch: Mismatch
    case: AnyCase
    given: Answer
    expected: Expected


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
    cause, explanation
        The known fault that reproduces the whole record, or ``"unknown"``; otherwise None.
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
    first_failure: FailedTrial | None = field(default=None, repr=False)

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
        if self.first_failure is not None:
            case = self.first_failure.case
            note = f" ({case.note!r:.100})" if case.note else ""
            layer = "" if self.layer is None else f", layer {self.layer}"
            lines.append(
                f"First difference: sample {self.sample}{note}{layer}, {self.first_failure.mismatch}."
            )
            if isinstance(case, Case) and self.first_failure.mismatch.quantity == "spike step":
                lines.append(_third_opinion(case, self.first_failure.mismatch.neuron))
            lines.append(f"Likely cause: {self.cause}. {self.explanation}")
        return "\n".join(lines)


def judge(record: Any, cases: Any = None) -> Verdict:
    """Run every trial of a record again, compare, and look for the cause of any difference.

    ``record`` is the path of a JSON file, or a dict of the same form. If it holds only the answers,
    ``cases`` is the file that it answers. A malformed record raises a ``ValueError`` that names the field.
    """
    trials = read_record(record, cases)
    verdict, failed, others = Verdict(len(trials)), [], []
    for sample, (case, given) in enumerate(trials):
        expected = expected_of(case)
        mismatch = first_mismatch(case, given, expected, Precision())
        verdict.with_traces += given.traces is not None
        verdict.with_updates += given.update is not None
        if mismatch is None or mismatch.borderline:
            verdict.borderline += mismatch is not None
            others.append((case, given))
            continue
        failed.append((case, given))
        if verdict.first_failure is None:
            verdict.first_failure = FailedTrial(sample, mismatch, case, given, expected)
            verdict.sample, verdict.neuron, verdict.step = sample, mismatch.neuron, mismatch.step
            verdict.layer = case.layer_of(mismatch.neuron) if isinstance(case, LayeredCase) else None
    if failed:
        verdict.disagreements = len(failed)
        verdict.cause, verdict.explanation = diagnose(failed, others)
    return verdict


def _third_opinion(case: Case, neuron: int) -> str:
    grid = case.dynamics.grid
    patterns = SpikePatterns.from_events(
        [(case.input_indices, grid.times[case.input_steps])], len(case.weights.T)
    )
    alone = solve_exactly(patterns, case.weights[[neuron]], case.dynamics.kernel, grid.times[-1])
    time = alone.spike_times.item()
    if np.isnan(time):
        return f"In continuous time, this neuron peaks at {alone.peaks.item():.12g} and stays silent."
    return (
        f"In continuous time, this neuron on its own reaches 1 at {time:.6g} ms (step {time / grid.dt:.2f})."
    )

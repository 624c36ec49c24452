"""Judges another simulator's record against the fast simulator."""

from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np

from brian_caputron.compare.exact import solve_exactly
from brian_caputron.compare.faults import diagnose
from brian_caputron.compare.mismatch import Expected, Mismatch, Precision, first_mismatch
from brian_caputron.compare.record import Answer, Case, read_record
from brian_caputron.core.backend import Batch, Plastic
from brian_caputron.core.grid import NO_STEP
from brian_caputron.core.inputs import Raster
from brian_caputron.core.patterns import SpikePatterns
from brian_caputron.fast.backend import FastBackend


class FailedTrial(NamedTuple):
    sample: int
    mismatch: Mismatch
    case: Case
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
            lines.append(f"First difference: sample {self.sample}{note}, {self.first_failure.mismatch}.")
            if self.first_failure.mismatch.quantity == "spike step":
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
    if failed:
        verdict.disagreements = len(failed)
        verdict.cause, verdict.explanation = diagnose(failed + others)
    return verdict


def expected_of(case: Case) -> Expected:
    backend, dynamics, order = FastBackend(), case.dynamics, np.argsort(case.input_steps, kind="stable")
    indices, steps = (values[order].astype(np.int32) for values in (case.input_indices, case.input_steps))
    raster = Raster(np.array([0, len(order)]), indices, steps, case.weights.shape[1])
    trial = backend.simulate(raster, dynamics, case.weights, traces=True)
    assert trial.traces is not None
    update = None
    if case.lesson is not None:
        plastic = Plastic.at_rest(case.weights, case.lesson.rule)
        batch = Batch(np.array([0]), np.array([case.lesson.target]), np.array([case.lesson.rate]))
        backend.train(raster, dynamics, case.lesson.rule, plastic, [batch], lambda *_: None)
        update = plastic.weights - case.weights
    spike_steps, peak_steps = trial.spike_steps[0].astype(np.int64), trial.peak_steps[0].astype(np.int64)
    ended_early = dynamics.winner_take_all and spike_steps.max() != NO_STEP
    last_step = int(spike_steps.max()) if ended_early else dynamics.grid.steps - 1
    return Expected(spike_steps, peak_steps, last_step, trial.traces[0], update)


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

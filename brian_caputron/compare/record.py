"""The trial record: a JSON file that docs/simulators.md describes. Only this module knows its fields."""

import difflib
import json
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from brian_caputron.core.checks import check_positive
from brian_caputron.core.dynamics import THRESHOLD, Dynamics
from brian_caputron.core.grid import MAX_STEPS, NO_STEP, TimeGrid
from brian_caputron.core.kernel import Kernel
from brian_caputron.core.rule import Rule
from brian_caputron.errors import InputError, file_errors

VERSION = 1
MAX_BYTES = 500_000_000
MAX_VALUES = 20_000_000  # in one trial's steps × outputs, or steps × drives

SETTINGS = ("steps", "dt", "tau_m", "tau_s", "v0", "winner_take_all", "shunting")
LEARNING = ("target", "learning_rate", "alpha", "gamma", "margin", "neurons_per_class")
ANSWERS = ("spike_steps", "traces", "update")
FIELDS = ("note", *SETTINGS, *LEARNING, "weights", "drives", "input_indices", "input_steps", *ANSWERS)
DEFAULTS = {"note": "", "shunting": False, "margin": 0.0, "neurons_per_class": 1}

Floats = NDArray[np.float64]
Integers = NDArray[np.int64]


@dataclass(frozen=True)
class Lesson:
    """What decides the update after a trial."""

    rule: Rule
    target: int
    rate: float


@dataclass(frozen=True)
class Case:
    """One trial to run. If it has ``drives``, the input spikes are the encoder's answer to them."""

    note: str
    dynamics: Dynamics
    weights: Floats
    input_indices: Integers
    input_steps: Integers
    lesson: Lesson | None = None
    drives: Floats | None = None


@dataclass(frozen=True)
class Answer:
    """What a simulator made of a case."""

    spike_steps: Integers
    traces: Floats | None
    update: Floats | None


def encoded(drives: Floats, steps: int, reaches: Any = np.greater_equal) -> tuple[Integers, Integers]:
    """The inputs that these drives make fire, and the step of each, in order of time."""
    reached = reaches(np.cumsum(np.tile(drives, (steps, 1)), axis=0), THRESHOLD)
    return np.nonzero(np.diff(reached, axis=0, prepend=False))[::-1]  # type: ignore[return-value]


@file_errors()
def write_cases(cases: list[Case], path: Any) -> None:
    """One field to a line, in floats that read back exactly. Only earlier cases are overwritten."""
    if Path(path).is_file() and Path(path).stat().st_size and not _holds_only_cases(path):
        raise InputError(f"{path} exists, and is not a file of exported cases. Remove it, or name another.")
    trials = (
        ",\n".join(f"  {json.dumps(name)}: {json.dumps(value)}" for name, value in _fields_of(case).items())
        for case in cases
    )
    body = ",\n".join(f" {{\n{trial}\n }}" for trial in trials)
    Path(path).write_text(f'{{"version": {VERSION}, "trials": [\n{body}\n]}}\n', encoding="utf-8")


def read_record(record: Any, cases: Any = None) -> list[tuple[Case, Answer]]:
    """Each is a path, or the parsed JSON. With ``cases``, the record need hold nothing but its answers."""
    trials = _trials(record)
    if cases is not None:
        asked = _trials(cases)
        if len(asked) != len(trials):
            raise InputError(
                f"'trials' has {len(trials)} entries in {_name(record)}, but {len(asked)} in {_name(cases)}."
            )
        trials = [
            {**_only(case, set(FIELDS) - set(ANSWERS)), **_only(trial, set(ANSWERS))}
            for case, trial in zip(asked, trials, strict=True)
        ]
    parsed = []
    for number, trial in enumerate(trials):
        try:
            fields = _Fields({**DEFAULTS, **trial})
            case = _case(fields)
            parsed.append((case, _answer(fields, case)))
        except ValueError as error:
            raise InputError(f"In {_name(record)}, trials[{number}]: {error}") from None
    return parsed


def _holds_only_cases(path: Any) -> bool:
    try:
        return not any(name in trial for trial in _trials(path) for name in ANSWERS)
    except ValueError:
        return False


def _fields_of(case: Case) -> dict[str, Any]:
    dynamics, lesson = case.dynamics, case.lesson
    known = {**vars(dynamics), **vars(dynamics.grid), **vars(dynamics.kernel), **vars(case)}
    if lesson is not None:
        known.update(vars(lesson.rule), target=lesson.target, learning_rate=lesson.rate)
    return {name: np.asarray(known[name]).tolist() for name in FIELDS if known.get(name) is not None}


def _name(source: Any) -> str:
    return "the record" if isinstance(source, dict) else str(source)


def _only(fields: dict[str, Any], names: set[str]) -> dict[str, Any]:
    return {name: value for name, value in fields.items() if name in names and value is not None}


def _unboxed(value: Any) -> Any:
    """R writes every single value as a list of one."""
    return value[0] if isinstance(value, list) and len(value) == 1 else value


@file_errors()
def _load(path: Path) -> Any:
    if path.stat().st_size > MAX_BYTES:
        raise InputError(f"{path} is past the limit of {MAX_BYTES // 10**6} MB. Split its trials.")
    try:
        return json.loads(path.read_bytes())
    except (ValueError, RecursionError) as error:
        raise InputError(f"{path} is not valid JSON: {error}.") from None


def _trials(source: Any) -> list[dict[str, Any]]:
    """The fields of each trial, with those that stand at the top of the file for all of them."""
    top, where = source if isinstance(source, dict) else _load(Path(source)), f"In {_name(source)}"
    if not isinstance(top, dict):
        raise InputError(f"{where}, the outermost value must be an object with 'version' and 'trials'.")
    if _unboxed(top.get("version")) != VERSION:
        found = f"is {top['version']!r:.40}" if "version" in top else "is missing"
        raise InputError(f"{where}, 'version' {found}, but this release reads only the number {VERSION}.")
    _refuse_unknown(top, ("version", "trials", *FIELDS), where)
    trials = top.get("trials")
    trials = [trials] if isinstance(trials, dict) else trials  # MATLAB writes a list of one without brackets
    if not (isinstance(trials, list) and trials and all(isinstance(trial, dict) for trial in trials)):
        raise InputError(f"{where}, 'trials' must be a list of one or more objects.")
    for number, trial in enumerate(trials):
        _refuse_unknown(trial, FIELDS, f"{where}, trials[{number}]")
    return [{**_only(top, set(FIELDS)), **_only(trial, set(FIELDS))} for trial in trials]


def _refuse_unknown(fields: dict[str, Any], known: tuple[str, ...], where: str) -> None:
    """A misspelt optional field would otherwise pass without being compared."""
    for name in fields:
        if name not in known:
            close = difflib.get_close_matches(str(name).lower(), known, n=1)
            remedy = f"Did you mean {close[0]!r}?" if close else "Free text belongs in 'note'."
            raise InputError(f"{where}: there is no field {name!r:.40}. {remedy}")


class _Fields(dict[str, Any]):
    """One trial's fields, read by type."""

    def __missing__(self, name: str) -> Any:
        raise InputError(f"{name!r} is missing.")

    def numbers(self, name: str, gaps: bool = False) -> Floats:
        value = self[name]
        try:
            array = np.array(value)
            if array.dtype.kind in "iufO" and (gaps or np.isfinite(array.astype(np.float64)).all()):
                return array.astype(np.float64)
        except (ValueError, TypeError, OverflowError):
            pass
        rows = ", in rows of equal length" if name in ("weights", "traces", "update") else ""
        raise InputError(f"{name!r} must hold finite numbers without quotes{rows}, not {value!r:.60}.")

    def flat(self, name: str, length: int | None = None, each: str = "") -> Floats:
        array = np.atleast_1d(self.numbers(name))
        if array.ndim != 1:
            raise InputError(f"{name!r} must be a flat list, not one of shape {array.shape}.")
        if length not in (None, len(array)):
            raise InputError(f"{name!r} must have length {length}{each}, not {len(array)}.")
        return array

    def whole(self, name: str, low: int, high: int, length: int | None = None, each: str = "") -> Integers:
        """``each`` says where the length comes from or, if any length will do, the range."""
        array = self.flat(name, length, each)
        wrong = array[(array != np.floor(array)) | (array < low) | (array > high)]
        if len(wrong):
            reason = each if length is None else ""
            raise InputError(f"{name!r} takes whole numbers from {low} to {high}{reason}, not {wrong[0]:g}.")
        return array.astype(np.int64)

    def number(self, name: str) -> float:
        return self.flat(name, 1).item()

    def integer(self, name: str, low: int, high: int) -> int:
        return self.whole(name, low, high, 1).item()

    def flag(self, name: str) -> bool:
        value = _unboxed(self[name])
        if value not in (False, True):
            raise InputError(f"{name!r} must be true or false, not {value!r:.40}.")
        return bool(value)

    def by_output(self, name: str, outputs: int, widths: range, each: str) -> Floats:
        """Null and NaN pass here: they are a simulator's result, and differ from the right one."""
        array = np.atleast_2d(self.numbers(name, gaps=True))
        if array.ndim != 2 or len(array) != outputs or array.shape[1] not in widths:
            raise InputError(
                f"{name!r} must have a row for each of the {outputs} outputs, with a value for each of the "
                f"{widths[-1]} {each}; its shape is {array.shape}."
            )
        return array


def _case(fields: _Fields) -> Case:
    grid = TimeGrid(fields.integer("steps", 2, MAX_STEPS), fields.number("dt"))
    kernel = Kernel(*map(fields.number, ("tau_m", "tau_s", "v0")))
    dynamics = Dynamics(grid, kernel, fields.flag("winner_take_all"), fields.flag("shunting"))
    weights = np.atleast_2d(fields.numbers("weights"))
    if weights.ndim != 2 or not weights.size:
        raise InputError(f"'weights' must have a row for each output; its shape is {weights.shape}.")
    outputs, inputs = weights.shape
    drives = fields.flat("drives", inputs, ", as a row of 'weights' has") if "drives" in fields else None
    if grid.steps * max(outputs, 0 if drives is None else inputs) > MAX_VALUES:
        raise InputError(f"'steps' times the number of neurons is past the limit of {MAX_VALUES:,}.")
    if drives is None:
        indices = fields.whole("input_indices", 0, inputs - 1, each=", the columns of 'weights'")
        steps = fields.whole("input_steps", 0, grid.steps - 1, len(indices), ", as 'input_indices' has")
    else:
        indices, steps = encoded(drives, grid.steps)
    learns = "update" in fields or ("target" in fields and "alpha" in fields)
    lesson = _lesson(fields, outputs) if learns else None
    return Case(str(_unboxed(fields["note"])), dynamics, weights, indices, steps, lesson, drives)


def _lesson(fields: _Fields, outputs: int) -> Lesson:
    neurons = fields.integer("neurons_per_class", 1, outputs)
    if outputs % neurons:
        raise InputError(f"'neurons_per_class' ({neurons}) must divide the {outputs} rows of 'weights'.")
    rule = Rule(fields.number("alpha"), _unboxed(fields["gamma"]), fields.number("margin"), neurons)
    rate = check_positive("learning_rate", fields.number("learning_rate"))
    return Lesson(rule, fields.integer("target", -1, outputs // neurons - 1), rate)


def _answer(fields: _Fields, case: Case) -> Answer:
    (outputs, inputs), steps = case.weights.shape, case.dynamics.grid.steps
    if "spike_steps" not in fields:
        raise InputError("'spike_steps' is missing. Your simulator adds it to each exported case.")
    return Answer(
        # One step past the end is let through, so that counting from 1 gets its diagnosis.
        fields.whole("spike_steps", NO_STEP, steps, outputs, ", one for each row of 'weights'"),
        fields.by_output("traces", outputs, range(1, steps + 1), "steps") if "traces" in fields else None,
        fields.by_output("update", outputs, range(inputs, inputs + 1), "inputs")
        if "update" in fields
        else None,
    )

"""The trial record: a JSON file that docs/simulators.md describes."""

import json
from pathlib import Path
from typing import Any

import numpy as np

from brian_caputron import writing
from brian_caputron.compare.fields import Fields, refuse_unknown, unboxed
from brian_caputron.compare.layer_record import (
    TIRING,
    fields_of_layer,
    later_fields,
    later_parameters,
    read_network,
    read_update,
)
from brian_caputron.compare.trials import Answer, Case, Integers, Lesson, classifier, encoded
from brian_caputron.core.checks import check_positive
from brian_caputron.core.grid import MAX_STEPS, NO_STEP, TimeGrid
from brian_caputron.errors import InputError, file_errors
from brian_caputron.learning.paper_rule import Rule
from brian_caputron.model.kernel import Kernel

MAX_BYTES = 500_000_000
MAX_VALUES = 20_000_000  # in one trial's steps × outputs, or steps × drives

SETTINGS = ("steps", "dt", "tau_m", "tau_s", "v0", "winner_take_all", "shunting")
LEARNING = ("target", "learning_rate", "alpha", "gamma", "margin", "neurons_per_class")
ANSWERS = ("spike_steps", "traces", "update")
FIELDS = ("note", *SETTINGS, *LEARNING, "weights", "drives", "input_indices", "input_steps", *ANSWERS)
LAYERED_ANSWERS = ("spike_indices", "spike_steps", "traces")
LAYERED_FIELDS = ("note", "steps", "dt", "layers", "input_indices", "input_steps", *LAYERED_ANSWERS)
LAYERED_LEARNING = ("target", "learning_rate", "alpha", "update")
LATER_FIELDS = (*TIRING, *LAYERED_LEARNING)  # of a layered trial, from version 3 on
FIELDS_OF_VERSION = {1: FIELDS} | dict.fromkeys((2, 3), (*FIELDS, "layers", "spike_indices", *TIRING))
ANY_ANSWER = {*ANSWERS, *LAYERED_ANSWERS}
DEFAULTS = {"note": "", "shunting": False, "margin": 0.0, "neurons_per_class": 1}


def write_cases(cases: list[Case], path: writing.AnyPath, force: bool = False) -> None:
    """In the lowest version that holds them, one field to a line."""
    trials = (
        ",\n".join(f"  {json.dumps(name)}: {json.dumps(value)}" for name, value in fields_of(case).items())
        for case in cases
    )
    body = ",\n".join(f" {{\n{trial}\n }}" for trial in trials)
    version = max(map(_lowest_version, cases))
    text = f'{{"version": {version}, "trials": [\n{body}\n]}}\n'
    writing.write(path, text.encode(), holds_only_cases, force)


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
            {**_only(case, set(case) - ANY_ANSWER), **_only(trial, ANY_ANSWER)}
            for case, trial in zip(asked, trials, strict=True)
        ]
    parsed = []
    for number, trial in enumerate(trials):
        try:
            parsed.append(
                _layered_trial(Fields(trial)) if "layers" in trial else _trial(Fields(DEFAULTS | trial))
            )
        except ValueError as error:
            raise InputError(f"In {_name(record)}, trials[{number}]: {error}") from None
    return parsed


def holds_only_cases(path: Path) -> bool:
    try:
        return not any(name in trial for trial in _trials(path) for name in ANY_ANSWER)
    except ValueError:
        return False


def fields_of(case: Case) -> dict[str, Any]:
    known, first = {**vars(case.grid), **vars(case)}, case.network.layers[0]
    if case.lesson is not None:
        known.update(vars(case.lesson.rule), target=case.lesson.target, learning_rate=case.lesson.rate)
    if case.is_layered:
        known["layers"] = [fields_of_layer(layer) for layer in case.network.layers]
        if tiring := case.network.depression:
            known.update(depression=tiring.use, recovery=tiring.recovery)
    else:
        known.update(vars(case.network), **vars(first.kernel), shunting=first.shunting)
        known["weights"] = first.weights[:, :, 0]
    names = (*LAYERED_FIELDS, *LATER_FIELDS) if case.is_layered else FIELDS
    return {name: np.asarray(known[name]).tolist() for name in names if known.get(name) is not None}


def _lowest_version(case: Case) -> int:
    if not case.is_layered:
        return 1
    return (
        3 if case.lesson or case.network.depression or any(map(later_parameters, case.network.layers)) else 2
    )


def _name(source: Any) -> str:
    return "the record" if isinstance(source, dict) else str(source)


def _only(fields: dict[str, Any], names: set[str]) -> dict[str, Any]:
    return {name: value for name, value in fields.items() if name in names and value is not None}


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
    version = unboxed(top.get("version"))
    if version not in tuple(FIELDS_OF_VERSION):
        found = f"is {top['version']!r:.40}" if "version" in top else "is missing"
        raise InputError(f"{where}, 'version' {found}, but this release reads only the numbers 1, 2 and 3.")
    known = FIELDS_OF_VERSION[version]
    refuse_unknown(top, ("version", "trials", *known), where)
    trials = top.get("trials")
    trials = [trials] if isinstance(trials, dict) else trials  # MATLAB writes a list of one without brackets
    if not (isinstance(trials, list) and trials and all(isinstance(trial, dict) for trial in trials)):
        raise InputError(f"{where}, 'trials' must be a list of one or more objects.")
    for number, trial in enumerate(trials):
        if version == 1 and "layers" in trial:
            raise InputError(f"{where}, trials[{number}] has 'layers', so 'version' must be 2.")
        refuse_unknown(trial, known, f"{where}, trials[{number}]")
        later = {*_only(trial, set(LATER_FIELDS)), *_only(top, set(TIRING))}
        later |= later_fields(trial.get("layers") or top.get("layers"))
        if version == 2 and _is_layered(trial, top) and later:
            raise InputError(
                f"{where}, trials[{number}] has 'layers' and {min(later)!r}, so 'version' must be 3."
            )
    # A trial takes from the top of the file what belongs to its own kind.
    layered = {*LAYERED_FIELDS, *(LATER_FIELDS if version == 3 else ())}
    inherited = (_only(top, layered if _is_layered(trial, top) else set(FIELDS)) for trial in trials)
    return [common | _only(trial, set(known)) for common, trial in zip(inherited, trials, strict=True)]


def _is_layered(trial: dict[str, Any], top: dict[str, Any]) -> bool:
    return trial.get("layers") is not None or bool(top.get("layers") and trial.get("weights") is None)


def _layered_trial(fields: Fields) -> tuple[Case, Answer]:
    if stray := [name for name in fields if name not in (*LAYERED_FIELDS, *LATER_FIELDS)]:
        raise InputError(f"{stray[0]!r} has no meaning beside 'layers'.")
    grid = _grid(fields)
    network = read_network(fields, grid)
    inputs = _input_spikes(fields, network.n_inputs, grid.steps)
    lesson = None
    if "update" in fields:
        if network.layers[-1].is_convolution:
            raise InputError("'update' needs a dense last layer, with an output for each class.")
        if any(layer.recurrent is not None for layer in network.layers):
            raise InputError("'update' is defined for layers without 'recurrent'. Leave 'update' out.")
        rate = check_positive("learning_rate", fields.number("learning_rate"))
        target = fields.integer("target", 0, network.n_outputs - 1)
        lesson = Lesson(Rule(fields.number("alpha")), target, rate)
    case = Case(str(unboxed(fields.get("note", ""))), network, *inputs, lesson)
    neurons = int(case.first_neurons[-1])
    _need_answers(fields, "spike_steps", "spike_indices")
    indices = fields.whole("spike_indices", 0, neurons - 1, each=", the neurons of all layers in turn")
    # A step past either end is let through, so that it gets its diagnosis.
    steps = fields.whole("spike_steps", -1, grid.steps, len(indices), ", as 'spike_indices' has")
    traces = fields.by_output("traces", neurons, range(grid.steps, grid.steps + 1), "steps")
    update = None if lesson is None else case.rows(read_update(fields["update"], network))
    return case, Answer(steps, traces, update, indices)


def _grid(fields: Fields) -> TimeGrid:
    return TimeGrid(fields.integer("steps", 2, MAX_STEPS), fields.number("dt"))


def _input_spikes(fields: Fields, inputs: int, steps: int) -> tuple[Integers, Integers]:
    indices = fields.whole("input_indices", 0, inputs - 1, each=", the inputs of 'weights'")
    return indices, fields.whole("input_steps", 0, steps - 1, len(indices), ", as 'input_indices' has")


def _need_answers(fields: Fields, *names: str) -> None:
    for name in names:
        if name not in fields:
            raise InputError(f"{name!r} is missing. Your simulator adds it to each exported case.")


def _trial(fields: Fields) -> tuple[Case, Answer]:
    if "spike_indices" in fields:
        raise InputError("'spike_indices' goes with 'layers'. Here 'spike_steps' has a step for each output.")
    for name in sorted(fields.keys() & TIRING):
        raise InputError(f"{name!r} goes with 'layers'.")
    grid = _grid(fields)
    kernel = Kernel(*map(fields.number, ("tau_m", "tau_s", "v0")))
    weights = np.atleast_2d(fields.numbers("weights"))
    if weights.ndim != 2 or not weights.size:
        raise InputError(f"'weights' must have a row for each output; its shape is {weights.shape}.")
    outputs, inputs = weights.shape
    drives = fields.flat("drives", inputs, ", as a row of 'weights' has") if "drives" in fields else None
    if grid.steps * max(outputs, 0 if drives is None else inputs) > MAX_VALUES:
        raise InputError(f"'steps' times the number of neurons is past the limit of {MAX_VALUES:,}.")
    indices, steps = (
        _input_spikes(fields, inputs, grid.steps) if drives is None else encoded(drives, grid.steps)
    )
    learns = "update" in fields or ("target" in fields and "alpha" in fields)
    lesson = _lesson(fields, outputs) if learns else None
    network = classifier(weights, grid, kernel, fields.flag("winner_take_all"), fields.flag("shunting"))
    case = Case(str(unboxed(fields["note"])), network, indices, steps, lesson, drives)
    _need_answers(fields, "spike_steps")
    # One step past the end is let through, so that counting from 1 gets its diagnosis.
    spikes = fields.whole("spike_steps", NO_STEP, grid.steps, outputs, ", one for each row of 'weights'")
    traces = fields.by_output("traces", outputs, range(1, grid.steps + 1), "steps")
    update = fields.by_output("update", outputs, range(inputs, inputs + 1), "inputs")
    return case, Answer(spikes, traces, update)


def _lesson(fields: Fields, outputs: int) -> Lesson:
    neurons = fields.integer("neurons_per_class", 1, outputs)
    if outputs % neurons:
        raise InputError(f"'neurons_per_class' ({neurons}) must divide the {outputs} rows of 'weights'.")
    rule = Rule(fields.number("alpha"), unboxed(fields["gamma"]), fields.number("margin"), neurons)
    rate = check_positive("learning_rate", fields.number("learning_rate"))
    return Lesson(rule, fields.integer("target", -1, outputs // neurons - 1), rate)

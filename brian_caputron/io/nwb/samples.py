"""An NWB session, cut into one sample for each trial."""

from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from brian_caputron.core.patterns import SpikePatterns
from brian_caputron.core.units import MILLISECONDS
from brian_caputron.datasets import Dataset
from brian_caputron.errors import InputError, warn
from brian_caputron.fitting.notation import MISSING_TEXT, parse_number, shorten, some
from brian_caputron.io import events
from brian_caputron.io.hints import Hints, Window
from brian_caputron.io.label_column import warn_of_lookalikes
from brian_caputron.io.layout import Layout, event_layout
from brian_caputron.io.nwb.observation import fullest_part
from brian_caputron.io.nwb.session import Session, open_session
from brian_caputron.io.nwb.trials import START, Trials

FLAGS = ("label", "align", "window", "time_unit", "missing", "sheet", "groups")


def read_recording(path: Path, hints: Hints) -> Dataset:
    with open_session(path, hints.sheet) as session:
        label, align = hints.label or _only_label(session, hints.groups), hints.align or START
        labels = session.column(label, "--label")
        trials = Trials(session, align, _given_window(hints))
        unlabelled = _are_missing(labels, hints)
        trials.leave_out(unlabelled, f"without a label in {label!r}")
        groups = session.column(hints.groups, "--groups") if hints.groups else None
        if groups is not None:
            trials.leave_out(_are_missing(groups, hints), f"without a group in {hints.groups!r}")
        units, observed = fullest_part(trials.observed(range(len(session.unit_names))))
        trials.keep_observed(observed)
        notes = trials.notes
        if not units.all():
            lost = some(np.array(session.unit_names)[~units])
            notes.append(
                f"Left out {np.sum(~units):,} of {len(units):,} units not observed in every trial: {lost}"
            )
            warn(f"{notes[-1]}.")
        y = labels[trials.kept]
        _check_classes(y, label)
        X = trials.cut(np.flatnonzero(units).tolist())
    layout = replace(
        event_layout(label),
        inputs=list(X.names or ()),
        origin=X.start,
        stop=X.start + X.duration,
        align=align,
    )
    notes = [f"Read as NWB, aligned to {align!r}", *notes, events.describe(X), f"Label: column {label!r}"]
    facts = {
        "label": label,
        "label_was_named": hints.label is not None,
        "rows_without_label": int(unlabelled.sum()),
        "units": layout.inputs,
    }
    groups = None if groups is None else groups[trials.kept]
    return Dataset(path.name, X, y, notes=tuple(notes), layout=layout, facts=facts, groups=groups)


def read_new_recording(
    path: Path, layout: Layout, n_inputs: int, hints: Hints
) -> tuple[SpikePatterns, list[str], NDArray[np.bool_]]:
    """The trials that a model can answer, the names of all, and which of them those are."""
    with open_session(path, hints.sheet) as session:
        if given := _given_window(hints):
            layout = layout.with_window(1000 * given[0], 1000 * given[1])
        if layout.stop is None:
            raise InputError(
                "the model does not say where its trials begin and end. Pass --window START STOP."
            )
        units = _units_of_model(session.unit_names, layout.inputs, n_inputs)
        window = given or (layout.origin / 1000, layout.stop / 1000)
        trials = Trials(session, hints.align or layout.align or START, window)
        trials.keep_observed(np.logical_and.reduce(trials.observed(units)))
        return trials.cut(units), trials.names.tolist(), trials.kept


def _given_window(hints: Hints) -> Window | None:
    if foreign := hints.given_besides(FLAGS):
        raise InputError(f"{foreign} does not apply to an NWB file.")
    if hints.time_unit not in (None, "s") and hints.window is None:
        raise InputError("NWB's times are in seconds. Here --time-unit gives only the unit of --window.")
    per_second = 1000 / MILLISECONDS[hints.time_unit or "s"]
    return hints.window and (hints.window[0] / per_second, hints.window[1] / per_second)


def _units_of_model(names: list[str], wanted: list[str] | None, n_inputs: int) -> list[int]:
    """The row of each of the model's inputs."""
    if wanted is None:
        if len(names) != n_inputs:
            raise InputError(f"it has {len(names):,} units, but the model has {n_inputs:,} nameless inputs.")
        return list(range(n_inputs))
    rows = {name: row for row, name in enumerate(names)}
    if absent := [name for name in wanted if name not in rows]:
        raise InputError(f"it lacks units that the model needs: {some(absent)}. It has {some(names)}.")
    if unknown := sorted(rows.keys() - set(wanted), key=rows.__getitem__):
        warn(f"The model does not know these units, so they are ignored: {some(unknown)}.")
    return [rows[name] for name in wanted]


def _only_label(session: Session, groups: str | None) -> str:
    names = (name for name in session.columns if not name.endswith("_time") and name != groups)
    columns = {name: session.plain_column(name) for name in names}
    fitting = [
        name for name, own in columns.items() if own is not None and 1 < len(np.unique(own)) <= len(own) / 2
    ]
    if len(fitting) != 1:
        listed = some(map(shorten, fitting or session.columns), 30)
        raise InputError(f"name the column of its trials that holds the class with --label: {listed}.")
    return fitting[0]


def _are_missing(labels: NDArray[Any], hints: Hints) -> NDArray[np.bool_]:
    if labels.dtype.kind == "U":
        return np.isin(labels, ["", *(hints.missing or MISSING_TEXT)])
    marks = [number[0] for mark in hints.missing if (number := parse_number(mark, "."))]
    return ~np.isfinite(labels) | np.isin(labels, marks)


def _check_classes(y: NDArray[Any], label: str) -> None:
    classes, counts = np.unique(y, return_counts=True)
    if len(classes) < 2 or len(classes) > 0.75 * len(y):
        found = f"one class only, {classes[0]}" if len(classes) < 2 else f"{len(classes):,} different values"
        raise InputError(f"in {len(y):,} trials, {label!r} holds {found}. Name the class with --label.")
    warn_of_lookalikes(classes.astype(str).tolist(), f"column {label!r}")
    if (counts == 1).any():
        warn(f"Classes with one trial are learned but not tested: {some(classes[counts == 1])}.")

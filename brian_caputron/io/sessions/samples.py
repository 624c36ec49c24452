"""A session, cut into one sample for each trial."""

import os
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from brian_caputron.core.checks import check_choice
from brian_caputron.core.patterns import SpikePatterns
from brian_caputron.core.units import MILLISECONDS, milliseconds
from brian_caputron.datasets import Dataset
from brian_caputron.errors import InputError, warn
from brian_caputron.fitting.notation import shorten, some
from brian_caputron.io import events
from brian_caputron.io.hints import SESSION_FLAGS, Hints, Window
from brian_caputron.io.label_column import class_key, warn_of_lookalikes
from brian_caputron.io.layout import Layout, event_layout
from brian_caputron.io.limits import reading
from brian_caputron.io.sessions.choosing import are_missing, as_numbers, meet, noise
from brian_caputron.io.sessions.nwb import read_nwb
from brian_caputron.io.sessions.observation import fullest_part
from brian_caputron.io.sessions.phy import SPIKE_TIMES, read_phy
from brian_caputron.io.sessions.session import DURATION, START, STOP, Session, column
from brian_caputron.io.sessions.trials import Trials
from brian_caputron.io.sessions.trials_file import FORMAT_FLAGS, read_trials

_FLAGS = (*SESSION_FLAGS, "label", "window", "time_unit", "missing", "sheet", "groups")


def read_session(
    path: str | os.PathLike[str],
    label: str | None = None,
    *,
    align: str | None = None,
    window: Window | None = None,
    groups: str | None = None,
    units_where: str | Sequence[str] = (),
    trials_where: str | Sequence[str] = (),
    trials: str | os.PathLike[str] | pd.DataFrame | None = None,
    sheet: str | None = None,
    units: str | None = None,
    missing: float | str | Sequence[float | str] = (),
    time_unit: str = "s",
) -> Dataset:
    """Read an NWB file or Zarr store, or a Kilosort or Phy folder, as the command does.

    The result has ``X`` (``SpikePatterns``), ``y`` and ``groups``, and ``notes`` on what was left out. Each
    parameter is the command's flag of that name, by which messages call it.

    Parameters
    ----------
    label, align, groups
        Columns of the trials: the class, the event (their start unless given), and the block or condition.
    window
        (start, stop) from the event, in ``time_unit``. Unless given, from 0 to the end of the shortest trial.
    units_where, trials_where
        One condition on a column, or several that must all hold: ``"location=CA1,CA3"``, ``"snr>2"``.
    trials
        A file or data frame with a row for each trial, in seconds. A Phy folder needs it.
    sheet, units
        The names of the NWB tables of trials and of units, where the file has several.
    missing
        What marks a missing label or event, such as -1.
    """
    check_choice("time_unit", time_unit, MILLISECONDS)
    if window is not None:
        edges = milliseconds(window, "window", time_unit) / 1000
        if edges.shape != (2,) or not -np.inf < edges[0] < edges[1] < np.inf:
            raise InputError(f"window must be (start, stop), with start first, not {window!r:.60}.")
        window = tuple(edges.tolist())
    is_frame = isinstance(trials, pd.DataFrame)
    hints = Hints(
        label=label,
        align=align,
        window=window,
        groups=groups,
        units_where=_texts(units_where),
        trials_where=_texts(trials_where),
        trials=None if trials is None or is_frame else os.fspath(trials),
        sheet=sheet,
        units=units,
        missing=_texts(missing),
    )
    frame = pd.DataFrame(trials).rename(columns=str, index=str) if is_frame else None
    return read_recording(Path(path).expanduser(), hints, frame)


def is_session(path: Path) -> bool:
    return path.suffix.lower() == ".nwb" or path.is_dir()


def read_recording(path: Path, hints: Hints, own_trials: pd.DataFrame | None = None) -> Dataset:
    with reading(path, is_session=True):
        session = _open(path, hints, own_trials)
        trials = Trials(session, hints)
        label = hints.label or _only_label(trials, hints.groups)
        labels = _in_one_spelling(column(session.trials, label, "--label"), hints)
        unlabelled = are_missing(labels, hints.missing)
        trials.leave_out(unlabelled, f"without a label in {label!r}")
        groups = column(session.trials, hints.groups, "--groups") if hints.groups else None
        if groups is not None:
            trials.leave_out(are_missing(groups, hints.missing), f"without a group in {hints.groups!r}")
        _check_classes(labels[trials.kept], label, hints)
        trials.place(_given_window(hints), labels)
        units = _choose_units(trials, hints)
        X, y = trials.cut(units).replace(recording=session.identity), labels[trials.kept]
        _check_classes(y, label, hints)
    classes, counts = np.unique(y, return_counts=True)
    warn_of_lookalikes(classes.astype(str).tolist(), f"column {label!r}")
    if (counts == 1).any():
        warn(f"Classes with one trial are learned but not tested: {some(classes[counts == 1])}.")
    align, names = "/".join(filter(None, [session.table, trials.align])), list(X.names or ())
    layout = replace(
        event_layout(label), inputs=names, origin=X.start, stop=X.start + X.duration, align=align
    )
    form = f"Read as {session.form}, aligned to {align!r}"
    facts = {
        "label": label,
        "label_was_named": hints.label is not None,
        "rows_without_label": int(unlabelled.sum()),
        "units": names,
    }
    notes = (form, *trials.notes, events.describe(X), f"Label: column {label!r}")
    groups = None if groups is None else groups[trials.kept]
    return Dataset(path.name or path.resolve().name, X, y, None, notes, layout, facts, groups)


def read_new_recording(
    path: Path, layout: Layout, n_inputs: int, recording: str | None, hints: Hints
) -> tuple[SpikePatterns, list[str], NDArray[np.bool_]]:
    """The trials that a model of this ``recording`` can answer, the names of all, and which those are."""
    with reading(path, is_session=True):
        trained = layout
        if window := _given_window(hints):
            layout = layout.with_window(1000 * window[0], 1000 * window[1])
        if layout.stop is None:
            raise InputError("the model does not say where its trials lie. Pass --window START STOP.")
        align = layout.align or ""
        table, _, align = ("", "", align) if hints.trials else align.rpartition("/")
        hints = replace(
            hints, label=None, align=hints.align or align or None, sheet=hints.sheet or table or None
        )
        session = _open(path, hints, None)
        if recording not in (None, session.identity) and not hints.same_units:
            raise InputError(
                "it is another session than the model was trained on, so its units are other cells, whatever "
                "their names. If they were tracked across both and named alike, pass --same-units."
            )
        if not hints.align and len(onsets := session.trials.filter(regex="(?<!stop)_time$").columns) > 1:
            raise InputError(f"the model does not say what its event is. Pass --align: {some(onsets)}.")
        units = _units_of_model(session.units.index.tolist(), layout.inputs, n_inputs)
        trials = Trials(session, hints)
        trials.place(window or (layout.origin / 1000, layout.stop / 1000))
        trials.keep_observed(trials.observed(units).all(axis=0))
        X = trials.cut(units)
    return events.as_trained(X, trained), trials.names.tolist(), trials.kept


def _open(path: Path, hints: Hints, trials: pd.DataFrame | None) -> Session:
    if foreign := hints.given_besides((*_FLAGS, *FORMAT_FLAGS) if hints.trials else _FLAGS):
        raise InputError(f"{foreign} does not apply to an NWB file or a Phy folder.")
    if hints.trials:
        trials = read_trials(Path(os.path.expanduser(hints.trials)), hints)
    if (path / SPIKE_TIMES).exists():
        return read_phy(path, trials)
    if path.is_dir() and not any((path / mark).exists() for mark in (".zgroup", "zarr.json")):
        raise InputError(f"it is a folder, but neither Kilosort's or Phy's, with {SPIKE_TIMES}, nor Zarr's.")
    return read_nwb(path, hints, trials)


def _texts(values: float | str | Sequence[float | str]) -> tuple[str, ...]:
    return tuple(map(str, np.atleast_1d(np.asarray(values, dtype=object))))


def _given_window(hints: Hints) -> Window | None:
    if hints.time_unit not in (None, "s") and hints.window is None:
        raise InputError("its times are in seconds. Here --time-unit gives only the unit of --window.")
    per_second = 1000 / MILLISECONDS[hints.time_unit or "s"]
    return hints.window and (hints.window[0] / per_second, hints.window[1] / per_second)


def _choose_units(trials: Trials, hints: Hints) -> list[int]:
    """The rows of the units to use. The trials in which they were not all observed are left out."""
    table = trials.session.units
    kept = np.ones(len(table), dtype=bool)

    def leave_out(which: NDArray[np.bool_], why: str) -> None:
        if (lost := kept & which).any():
            trials.notes.append(
                f"Left out {lost.sum():,} of {len(lost):,} units {why}: {some(table.index[lost])}"
            )
            kept[lost] = False
        if not kept.any():
            raise InputError(f"no unit is left after leaving out those {why}. Choose with --units-where.")

    leave_out(noise(table, hints.units_where), "that the file calls noise")
    for condition in hints.units_where:
        leave_out(~meet(table, condition, "--units-where"), f"that fail {condition}")
    rows = np.flatnonzero(kept)
    units, observed = fullest_part(trials.observed(rows))
    trials.keep_observed(observed)
    if not units.all():
        leave_out(np.isin(np.arange(len(table)), rows[~units]), "not observed in every trial")
        warn(f"{trials.notes[-1]}. To keep them, choose fewer trials with --trials-where.")
    return np.flatnonzero(kept).tolist()


def _units_of_model(names: list[str], wanted: list[str] | None, n_inputs: int) -> list[int]:
    """The row of each of the model's inputs."""
    if wanted is None:
        if len(names) != n_inputs:
            raise InputError(f"it has {len(names):,} units, but the model has {n_inputs:,} nameless inputs.")
        return list(range(n_inputs))
    rows = {name: row for row, name in enumerate(names)}
    if absent := [name for name in wanted if name not in rows]:
        raise InputError(f"it lacks units that the model needs: {some(absent)}. It has {some(names)}.")
    return [rows[name] for name in wanted]


def _only_label(trials: Trials, groups: str | None) -> str:
    table = trials.session.trials[trials.kept]
    times = [name for name in table if any(own.fullmatch(name) for own in (START, STOP, DURATION))]
    others = [name for name in table if not name.endswith("_time") and name not in (groups, *times)]
    fitting = [name for name in others if 1 < table[name].nunique() <= len(table) / 2]
    if len(fitting) != 1:
        listed = some(map(shorten, fitting or table), 30)
        raise InputError(f"name the column of its trials that holds the class with --label: {listed}.")
    return fitting[0]


def _in_one_spelling(labels: NDArray, hints: Hints) -> NDArray:
    """As in a table, the commonest spelling stands for mint and Mint, or for 1 and 1.0."""
    if labels.dtype.kind != "U":
        return labels
    texts, first = np.where(are_missing(labels, hints.missing), "", labels).tolist(), dict[str, str]()
    spelled = {text: first.setdefault(class_key(text), text) for text, _ in Counter(texts).most_common()}
    return np.array([spelled[text] for text in texts])


def _check_classes(y: NDArray, label: str, hints: Hints) -> None:
    classes = np.unique(y)
    if len(classes) < 2 or len(classes) > 0.75 * len(y):
        found = f"one class only, {classes[0]}" if len(classes) < 2 else f"{len(classes):,} different values"
        raise InputError(f"in {len(y):,} trials, {label!r} holds {found}. Name the class with --label.")
    numbers = as_numbers(classes)
    marks = [f"{number:g}" for number in numbers if number < 0]
    is_mirrored = numbers.max() == -numbers.min()  # as -1, 0 and 1 are
    is_doubtful = len(marks) == 1 and len(classes) > 2 and not is_mirrored and not hints.missing
    if is_doubtful and events.PLACEHOLDER.fullmatch(marks[0]):
        raise InputError(
            f"{label!r} holds {marks[0]}, which often marks a trial without a label. If so, pass --missing "
            f"{marks[0]}. If it is a class, pass --missing ''."
        )

"""A session, cut into one sample for each trial."""

from collections import Counter
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from brian_caputron.core.labels import check_not_continuous
from brian_caputron.datasets import Dataset
from brian_caputron.errors import InputError, warn
from brian_caputron.intake.notation import shorten, some
from brian_caputron.io.columns.label import class_key, warn_of_lookalikes, warn_of_single_classes
from brian_caputron.io.events.spikes import PLACEHOLDER, describe
from brian_caputron.io.hints import Hints
from brian_caputron.io.layout import event_layout
from brian_caputron.io.limits import reading
from brian_caputron.io.sessions.choosing import UnitChoice, are_missing, as_numbers
from brian_caputron.io.sessions.observation import fullest_part
from brian_caputron.io.sessions.opening import given_window, open_session
from brian_caputron.io.sessions.session import DURATION, START, STOP, column
from brian_caputron.io.sessions.trials import Trials


def read_recording(path: Path, hints: Hints, own_trials: pd.DataFrame | None = None) -> Dataset:
    with reading(path, is_session=True):
        session = open_session(path, hints, own_trials)
        trials = Trials(session, hints)
        label = hints.label or _only_label(trials, hints.groups)
        labels = _in_one_spelling(column(session.trials, label, "--label"), hints)
        unlabelled = are_missing(labels, hints.missing)
        trials.leave_out(unlabelled, f"without a label in {label!r}")
        groups = column(session.trials, hints.groups, "--groups") if hints.groups else None
        if groups is not None:
            trials.leave_out(are_missing(groups, hints.missing), f"without a group in {hints.groups!r}")
        _check_classes(labels[trials.kept], label, hints)
        trials.place(given_window(hints), labels)
        units = _choose_units(trials, hints)
        X, y = trials.cut(units).replace(recording=session.identity), labels[trials.kept]
        _check_classes(y, label, hints)
    classes, counts = np.unique(y, return_counts=True)
    warn_of_lookalikes(classes.astype(str).tolist(), f"column {label!r}")
    warn_of_single_classes(classes[counts == 1].astype(str).tolist())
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
    notes = (form, *trials.notes, describe(X), f"Label: column {label!r}")
    groups = None if groups is None else groups[trials.kept]
    return Dataset(path.name or path.resolve().name, X, y, None, notes, layout, facts, groups)


def _choose_units(trials: Trials, hints: Hints) -> list[int]:
    """The rows of the units to use. The trials in which they were not all observed are left out."""
    units = UnitChoice(trials.session.units, hints.units_where, trials.notes)
    throughout, observed = fullest_part(trials.observed(units.kept))
    trials.keep_observed(observed)
    if not throughout.all():
        units.leave_out(~throughout, "not observed in every trial")
        warn(f"{trials.notes[-1]}. To keep them, choose fewer trials with --trials-where.")
    return units.kept.tolist()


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
    classes, counts = np.unique(y, return_counts=True)
    if np.isfinite(numbers := as_numbers(classes)).all():
        check_not_continuous(numbers.repeat(counts), f"column {label!r}", "Or name another with --label.")
    if len(classes) < 2 or len(classes) > 0.75 * len(y):
        found = f"one class only, {classes[0]}" if len(classes) < 2 else f"{len(classes):,} different values"
        raise InputError(f"in {len(y):,} trials, {label!r} holds {found}. Name the class with --label.")
    marks = [f"{number:g}" for number in numbers if number < 0]
    is_mirrored = numbers.max() == -numbers.min()  # as -1, 0 and 1 are
    is_doubtful = len(marks) == 1 and len(classes) > 2 and not is_mirrored and not hints.missing
    if is_doubtful and PLACEHOLDER.fullmatch(marks[0]):
        raise InputError(
            f"{label!r} holds {marks[0]}, which often marks a trial without a label. If so, pass --missing "
            f"{marks[0]}. If it is a class, pass --missing ''."
        )

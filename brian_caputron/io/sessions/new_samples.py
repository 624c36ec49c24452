"""The trials of a session, cut as those of a fitted model were."""

from dataclasses import replace
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from brian_caputron.errors import InputError
from brian_caputron.intake.notation import some
from brian_caputron.io.events.spikes import as_trained
from brian_caputron.io.hints import Hints
from brian_caputron.io.layout import Layout
from brian_caputron.io.limits import reading
from brian_caputron.io.sessions.opening import given_window, open_session
from brian_caputron.io.sessions.trials import Trials
from brian_caputron.spikes.patterns import SpikePatterns


def read_new_recording(
    path: Path, layout: Layout, n_inputs: int, recording: str | None, hints: Hints
) -> tuple[SpikePatterns, list[str], NDArray[np.bool_]]:
    """The trials that a model of this ``recording`` can answer, the names of all, and which those are."""
    with reading(path, is_session=True):
        trained = layout
        if window := given_window(hints):
            layout = layout.with_window(1000 * window[0], 1000 * window[1])
        if layout.stop is None:
            raise InputError("the model does not say where its trials lie. Pass --window START STOP.")
        align = layout.align or ""
        table, _, align = ("", "", align) if hints.trials else align.rpartition("/")
        hints = replace(
            hints, label=None, align=hints.align or align or None, sheet=hints.sheet or table or None
        )
        session = open_session(path, hints, None)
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
        trials.keep_observed(np.logical_and.reduce(trials.observed(units)))
        X = trials.cut(units)
    return as_trained(X, trained), trials.names.tolist(), trials.kept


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

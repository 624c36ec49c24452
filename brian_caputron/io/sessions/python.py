"""Reading a session from Python."""

import inspect
import os
import re
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import pandas as pd

from brian_caputron.core.checks import check_choice
from brian_caputron.core.units import MILLISECONDS, milliseconds
from brian_caputron.datasets import Dataset
from brian_caputron.errors import InputError, reworded
from brian_caputron.io.hints import Hints, Window
from brian_caputron.io.sessions.samples import read_recording
from brian_caputron.io.signals.recording import read_signal

_FLAG = re.compile(r"(?<!\S)--([a-z][a-z-]*)(?: (START STOP|FILE|ms\b|-\d+(?:\.\d+)?|'[^']*'))?")
_VALUES = {"START STOP": "(start, stop)", "FILE": "...", "ms": "'ms'"}


def read_session(
    path: str | os.PathLike[str],
    label: str | None = None,
    *,
    signal: str | os.PathLike[str] | None = None,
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
    parameter is the command's flag of that name.

    Parameters
    ----------
    label, align, groups
        Columns of the trials: the class, the event (their start unless given), and the block or condition.
    signal
        In place of trials: a time series of the NWB file, or a table of times and values. ``X`` is then a
        ``SpikeStream``, ``y`` the signal, and ``facts["period"]`` its period if it is seen to wrap.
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
    with reworded(_with_keywords):
        if signal is not None:
            if is_frame:
                raise InputError("`trials` does not apply to a signal.")
            return read_signal(Path(path).expanduser(), os.fspath(signal), hints)
        return read_recording(Path(path).expanduser(), hints, frame)


def _with_keywords(message: str) -> str:
    """The flags for the format of a file of trials have no keyword."""
    keywords, sentences = inspect.signature(read_session).parameters, re.split(r"(?<=\.) (?=[A-Z])", message)

    def spelled(flag: re.Match[str]) -> str:
        name, value = flag[1].replace("-", "_"), flag[2]
        return f"{name}={_VALUES.get(value, value)}" if value else f"`{name}`"

    kept = [
        own for own in sentences[1:] if all(n.replace("-", "_") in keywords for n, _ in _FLAG.findall(own))
    ]
    instead = ["Correct the file, or read it with pandas and give the data frame as `trials`."]
    return _FLAG.sub(spelled, " ".join(sentences[:1] + kept + instead * (len(kept) + 1 < len(sentences))))


def _texts(values: float | str | Sequence[float | str]) -> tuple[str, ...]:
    return tuple(map(str, np.atleast_1d(np.asarray(values, dtype=object))))

"""From a path and the flags to a session."""

import os
from pathlib import Path

import pandas as pd

from brian_caputron.core.units import MILLISECONDS
from brian_caputron.errors import InputError
from brian_caputron.io.hints import FORMAT_FLAGS, SESSION_FLAGS, Hints, Window
from brian_caputron.io.sessions.nwb import read_nwb
from brian_caputron.io.sessions.phy import SPIKE_TIMES, read_phy
from brian_caputron.io.sessions.session import Session
from brian_caputron.io.sessions.trials_file import read_trials

_FLAGS = (*SESSION_FLAGS, "label", "window", "time_unit", "missing", "sheet", "groups")


def is_session(path: Path) -> bool:
    return path.suffix.lower() == ".nwb" or path.is_dir()


def open_session(path: Path, hints: Hints, trials: pd.DataFrame | None) -> Session:
    if foreign := hints.given_besides((*_FLAGS, *FORMAT_FLAGS) if hints.trials else _FLAGS):
        raise InputError(f"{foreign} does not apply to an NWB file or a Phy folder.")
    if hints.trials:
        trials = read_trials(Path(os.path.expanduser(hints.trials)), hints)
    if (path / SPIKE_TIMES).exists():
        return read_phy(path, trials)
    if path.is_dir() and not any((path / mark).exists() for mark in (".zgroup", "zarr.json")):
        raise InputError(f"it is a folder, but neither Kilosort's or Phy's, with {SPIKE_TIMES}, nor Zarr's.")
    return read_nwb(path, hints, trials)


def given_window(hints: Hints) -> Window | None:
    if hints.time_unit not in (None, "s") and hints.window is None:
        raise InputError("its times are in seconds. Here --time-unit gives only the unit of --window.")
    per_second = 1000 / MILLISECONDS[hints.time_unit or "s"]
    return hints.window and (hints.window[0] / per_second, hints.window[1] / per_second)

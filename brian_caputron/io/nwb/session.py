"""The spikes and the trials of an NWB file, through pynwb. Times are in seconds, as NWB defines them.

pynwb reads an array only when it is indexed, so raw signals and waveforms never leave the disk.
"""

import warnings
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from brian_caputron.errors import InputError, file_errors
from brian_caputron.fitting.notation import shorten, some
from brian_caputron.io.limits import MAX_ROWS, MAX_SPIKE_TIMES, check_limit, reading

Intervals = NDArray[np.float64]
"""Of shape (intervals, 2): start and stop."""


class Session:
    """The units table, and the trials table or the table of intervals that ``table`` names."""

    def __init__(self, content: Any, table: str | None) -> None:
        self._content, self._units = content, content.units
        if self._units is None or not len(self._units):
            raise InputError("it has no units table, so no sorted spikes to learn from.")
        if "spike_times" not in self._units.colnames:
            raise InputError("its units table has no spike_times.")
        tables = {name: own for name, own in content.intervals.items() if name != "invalid_times"}
        self._trials: Any = content.trials if table is None else tables.get(table)
        if self._trials is None or not len(self._trials):
            others = some(shorten(name) for name, own in tables.items() if len(own))
            remedy = f"Name one of {others} with --sheet." if others else "Add one with pynwb's add_trial."
            raise InputError(f"it has no {table or 'trials'} table, or an empty one. {remedy}")
        check_limit(len(self._trials), MAX_ROWS, "trials")
        check_limit(len(self._units["spike_times"].target), MAX_SPIKE_TIMES, "spike times")
        self.columns: list[str] = list(self._trials.colnames)
        with _damage():
            self.trial_names = _texts(self._trials.id[:]).astype(str)
            self.unit_names = self._unit_names()

    def column(self, name: str, flag: str) -> NDArray[Any]:
        """One number or text for each trial."""
        if name not in self.columns:
            listed = some(map(shorten, self.columns), 30)
            raise InputError(f"{flag} {name!r} is no column of its trials. Give one of {listed}.")
        values = self.plain_column(name)
        if values is None:
            raise InputError(f"{flag} {name!r} does not hold one number or text for each trial.")
        return values

    def plain_column(self, name: str) -> NDArray[Any] | None:
        """None for lists or references."""
        column = self._trials[name]
        if hasattr(column, "target") or hasattr(column, "table") or len(column.data.shape) > 1:
            return None
        with _damage():
            values = _texts(column[:])
        return values if values.dtype.kind in "biufU" and values.ndim == 1 else None

    def spike_times(self, unit: int) -> NDArray[np.float64]:
        with _damage():
            return np.asarray(self._units["spike_times"][unit], dtype=np.float64)

    def observed(self, unit: int) -> Intervals | None:
        """When the unit was observed; None if the file does not say."""
        if "obs_intervals" not in self._units.colnames:
            return None
        with _damage():
            intervals = np.asarray(self._units["obs_intervals"][unit], dtype=np.float64).reshape(-1, 2)
        return intervals if len(intervals) or not len(self.spike_times(unit)) else None

    def invalid_times(self) -> Intervals:
        table = self._content.invalid_times
        with _damage():
            edges = [[], []] if table is None else [table["start_time"][:], table["stop_time"][:]]
            return np.array(edges, dtype=np.float64).T

    def _unit_names(self) -> list[str]:
        """SpikeInterface and NeuroConv number the rows, and keep the sorter's names in ``unit_name``."""
        own = [self._units["unit_name"]] if "unit_name" in self._units.colnames else []
        for column in (*own, self._units.id):
            names = _texts(column[:]).astype(str).tolist()
            if len(set(names)) == len(names):
                return names
        return [f"{name} (row {row})" for row, name in enumerate(names)]


@contextmanager
def open_session(path: Path, table: str | None) -> Iterator[Session]:
    with reading(path, any_size=True), ExitStack() as stack:
        try:
            from pynwb import NWBHDF5IO
        except ImportError:
            raise InputError('NWB files are read with pynwb: pip install "brian-caputron[nwb]".') from None
        with _damage(), warnings.catch_warnings(action="ignore"):  # they concern versions and other parts
            content = stack.enter_context(NWBHDF5IO(path, "r")).read()
        yield Session(content, table)


@contextmanager
def _damage() -> Iterator[None]:
    try:
        with file_errors():
            yield
    except (PermissionError, MemoryError):
        raise
    except Exception as error:  # pynwb passes on whatever h5py and its own checks raise
        raise InputError(f"pynwb cannot read it as an intact NWB 2 file ({error!s:.200}).") from None


def _texts(values: Any) -> NDArray[Any]:
    """HDF5's several kinds of string as NumPy's one; any other values as they are."""
    array = np.asarray(values)
    if array.dtype.kind in "OS" and all(isinstance(value, str | bytes) for value in array.flat):
        texts = [value.decode() if isinstance(value, bytes) else value for value in array.flat]
        return np.array([text.strip() for text in texts], dtype=str).reshape(array.shape)
    return array

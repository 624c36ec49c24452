"""A session from an NWB file or its Zarr store, through pynwb. Raw signals and waveforms stay on the disk."""

import hashlib
import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray

from brian_caputron.errors import InputError, file_errors
from brian_caputron.intake.notation import shorten, some
from brian_caputron.io.hints import Hints
from brian_caputron.io.limits import MAX_ROWS, MAX_SPIKE_TIMES, check_limit, check_shape
from brian_caputron.io.sessions.choosing import among
from brian_caputron.io.sessions.session import Intervals, Session

if TYPE_CHECKING:
    from hdmf.common import DynamicTable, VectorData
    from pynwb import NWBFile


def read_nwb(path: Path, hints: Hints, trials: pd.DataFrame | None) -> Session:
    """``trials`` stand in for the file's own."""
    with _opened(path) as content:
        tables = _tables(content)
        invalid = [tables.pop(name) for name in list(tables) if name.rpartition("/")[2] == "invalid_times"]
        sorted_ = [name for name, own in tables.items() if "spike_times" in own.colnames]
        if not sorted_:
            raise InputError("it has no units table with spike_times, so no sorted spikes to learn from.")
        units_name, table = _choose(sorted_, hints.units, "units", "--units"), None
        if trials is None:
            table = _table_of_trials(tables, hints)
            check_limit(len(tables[table]), MAX_ROWS, "trials")
            trials = _frame(tables[table])
        units, subject = tables[units_name], getattr(content.subject, "subject_id", None)
        trains = [own.ravel() for own in _lists(units, "spike_times")]
        spans = _lists(units, "obs_intervals") if "obs_intervals" in units.colnames else []
        marks = content.identifier, content.session_start_time.timestamp(), content.session_id, subject
        return Session(
            "NWB",
            hashlib.sha256(repr((*marks, units_name)).encode()).hexdigest()[:16],  # names no subject or day
            _units(units, content, hints),
            trains,
            trials,
            # A unit with spikes and no interval was observed, but the file does not say when.
            {n: own.reshape(-1, 2) for n, own in enumerate(spans) if len(own) or not len(trains[n])},
            np.concatenate([np.empty((0, 2)), *map(_invalid, invalid)]),
            None if table == "trials" else table,
        )


def read_time_series(
    path: Path, name: str, missing: Sequence[str]
) -> tuple[str, NDArray, NDArray, list[str]]:
    """Its path in the file, its times, its columns of values in its own unit, and their titles."""
    with _opened(path) as content:
        from pynwb import TimeSeries

        found = {_path(own): own for own in content.all_children() if isinstance(own, TimeSeries)}
        if not found:
            raise InputError("it has no time series. Give --signal the path of a table of times and values.")
        inside = [own for own in found if f"/{own}".rpartition("/")[0].endswith(f"/{name.strip('/')}")]
        name = inside[0] if len(inside) == 1 else _choose(list(found), name, "", "--signal", "time series")
        series, shape = found[name], np.shape(found[name].data)
        check_shape(shape[0], int(np.prod(shape[1:])))
        stored, times = np.asarray(series.data[:]), _flat(series.get_timestamps()[:]).astype(np.float64)
        if stored.ndim > 2 or stored.dtype.kind not in "biuf" or not stored.size or len(times) != len(stored):
            raise InputError(
                f"{name} must hold numbers, in a row for each of its {len(times):,} times, but has the shape "
                f"{shape} and the type {stored.dtype}."
            )
        stored = stored.reshape(len(times), -1)
        gains = getattr(series, "channel_conversion", None)
        values = stored.astype(np.float64) * series.conversion * (1 if gains is None else gains[:])
        values = np.where(among(stored, missing), np.nan, values + series.offset)
        numbers = [f" {n + 1}" * (values.shape[1] > 1) for n in range(values.shape[1])]
        return name, times, values, [f"{series.name}{own} ({series.unit})" for own in numbers]


@contextmanager
def _opened(path: Path) -> Iterator["NWBFile"]:
    try:
        if path.is_dir():
            from hdmf_zarr import NWBZarrIO as Reader
        else:
            from pynwb import NWBHDF5IO as Reader
    except ImportError:
        form, extra = ("a Zarr store", "zarr") if path.is_dir() else ("an NWB file", "nwb")
        raise InputError(f'to read {form}, pip install "brian-caputron[{extra}]".') from None
    try:
        # pynwb's warnings concern versions, and parts of the file that are not read.
        with file_errors(), warnings.catch_warnings(action="ignore"), Reader(str(path), "r") as file:
            yield file.read()
    except (InputError, PermissionError, MemoryError):
        raise
    except Exception as error:  # pynwb passes on whatever h5py and its own checks raise
        cause = error.__cause__ or error
        raise InputError(f"pynwb cannot read it as an intact NWB 2 file ({cause!s:.400}).") from None


def _tables(content: "NWBFile") -> dict[str, "DynamicTable"]:
    """All that have rows, wherever they lie. The usual two keep their names if others have the same."""
    tables: dict[str, DynamicTable] = {}
    for own in sorted(
        content.all_children(), key=lambda own: own is not content.units and own is not content.trials
    ):
        if hasattr(own, "colnames") and len(own):
            name = _path(own)
            tables[name if name not in tables else f"{name}.{len(tables)}"] = own
    return tables


def _path(table: "DynamicTable") -> str:
    """Its name, after those of the modules that it lies in."""
    return f"{_path(table.parent)}/{table.name}" if table.parent.parent else table.name


def _choose(names: list[str], given: str | None, usual: str, flag: str, kind: str = "table") -> str:
    wanted = (given or usual).strip("/")
    found = [name for name in names if f"/{name}".endswith(f"/{wanted}") or wanted.endswith(f"/{name}")]
    found = [wanted] if wanted in names else found if found or given else names
    if len(found) != 1:
        problem = f"it has no one {kind} {wanted!r}"
        raise InputError(f"{problem}. Name one of {some(map(shorten, names), 30)} with {flag}.")
    return found[0]


def _table_of_trials(tables: dict[str, "DynamicTable"], hints: Hints) -> str:
    """Any table of intervals or events can serve. The label's column tells which."""
    times = {"start_time", "timestamp", hints.align}
    timed = [name for name, own in tables.items() if times & set(own.colnames) or name == hints.sheet]
    if not timed:
        raise InputError("it has no trials table, nor other intervals or events. Give one with --trials.")
    labelled = [name for name in timed if not hints.sheet and hints.label in tables[name].colnames]
    return _choose(labelled or timed, hints.sheet, "trials", "--sheet")


def _frame(table: "DynamicTable") -> pd.DataFrame:
    columns = {name: _plain(table[name], len(table)) for name in table.colnames}
    index = pd.Index(_flat(table.id[:]).astype(str), dtype=object)
    return pd.DataFrame({name: own for name, own in columns.items() if own is not None}, index)


def _plain(column: "VectorData", rows: int) -> NDArray | None:
    """One number or text for each row, also from lists that hold one at most, as tags often do."""
    from hdmf.query import ReferenceResolver

    data = getattr(column, "target", column)
    if hasattr(data, "target") or hasattr(data, "table") or isinstance(data.data, ReferenceResolver):
        return None  # Zarr keeps references as pickles, which numcodecs loads only at the user's word.
    if np.prod(np.shape(data.data)) > rows:
        return None
    values = _flat(data[:] if hasattr(data, "elements") else data.data[:])
    if values.dtype.kind not in "biufU":
        return None
    if data is column:
        return values if len(values) == rows else None
    counts = np.diff(_flat(column.data[:]).astype(np.int64), prepend=0)
    if not np.isin(counts, (0, 1)).all() or not 0 < counts.sum() == len(values):
        return None
    gap = "" if values.dtype.kind == "U" else np.nan
    return values if counts.all() else np.where(counts, values[counts.cumsum() - 1], gap)


def _flat(values: ArrayLike) -> NDArray:
    """MatNWB writes rows and columns for vectors. HDF5's several kinds of string become NumPy's one."""
    array = np.asarray(values).ravel()
    if array.dtype.kind in "OSUT" and all(isinstance(value, str | bytes) for value in array):
        texts = [own.decode(errors="backslashreplace") if isinstance(own, bytes) else own for own in array]
        return np.array([text.strip() for text in texts], dtype=str)
    return array


def _lists(units: "DynamicTable", name: str) -> list[NDArray]:
    """For each unit, its spike times or its intervals."""
    column = units[name]
    data = getattr(column, "target", column).data
    check_limit(int(np.prod(data.shape)), MAX_SPIKE_TIMES, "spike times")
    values = np.asarray(data[:])
    if not hasattr(column, "target"):
        if values.size == len(units):
            raise InputError(f"its {name} have no {name}_index, so each unit would have a single spike.")
        return list(values)
    if name == "spike_times":
        values = values.ravel()
    elif values.shape[-1] != 2:  # MATLAB's order of dimensions
        values = values.T
    ends = _flat(column.data[:]).astype(np.int64)
    if (np.diff(ends, prepend=0) < 0).any() or ends[-1] != len(values):
        raise InputError(
            f"its {name}_index must rise to the number of {name}, {len(values):,}, but does not."
        )
    return np.split(values, ends[:-1])


def _units(table: "DynamicTable", content: "NWBFile", hints: Hints) -> pd.DataFrame:
    """SpikeInterface and NeuroConv number the rows, and keep the sorter's names in ``unit_name``."""
    units = _frame(table).drop(columns="spike_times", errors="ignore")
    is_wanted = "location" not in units and any("location" in own for own in hints.units_where)
    if is_wanted and (places := _locations(table, units, content)) is not None:
        units["location"] = places
    choices = units.get("unit_name", units.index), units.index
    names = next((own for own in choices if own.is_unique), None)
    numbered = [f"{name} (row {row})" for row, name in enumerate(units.index)]
    return units.set_axis(pd.Index(numbered if names is None else list(map(str, names)), dtype=object))


def _locations(table: "DynamicTable", units: pd.DataFrame, content: "NWBFile") -> list[str] | None:
    """The brain area of each unit's first electrode, its peak channel or its group of electrodes."""
    if content.electrodes is not None and {"electrodes", "peak_channel_id"} & set(table.colnames):
        areas = dict(enumerate(_flat(content.electrodes["location"].data[:])))
        if "peak_channel_id" in units:
            by_id = dict(zip(_flat(content.electrodes.id[:]), areas.values(), strict=True))
            return [by_id.get(channel, "") for channel in units["peak_channel_id"]]
        return [areas.get(np.r_[own, -1][0], "") for own in table["electrodes"].get(slice(None), index=True)]
    if "electrode_group" in table.colnames:
        return [getattr(group, "location", "") for group in table["electrode_group"][:]]
    return None


def _invalid(table: "DynamicTable") -> Intervals:
    """An interval without a start or a stop reaches to that end of the recording."""
    starts, stops = (_flat(table[name].data[:]) for name in ("start_time", "stop_time"))
    return np.sort(np.c_[np.nan_to_num(starts, nan=-np.inf), np.nan_to_num(stops, nan=np.inf)])

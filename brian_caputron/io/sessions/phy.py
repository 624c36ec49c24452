"""A session from the folder that Kilosort writes and Phy edits."""

import csv
import hashlib
import re
from pathlib import Path

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from brian_caputron.errors import InputError
from brian_caputron.io.limits import MAX_SPIKE_TIMES, check_limit
from brian_caputron.io.sessions.session import Session, Times

SPIKE_TIMES = "spike_times.npy"
_RATE = re.compile(rb"^(?:\xef\xbb\xbf)?sample_rate *= *([^#\r\n]*)", re.MULTILINE)


def read_phy(folder: Path, trials: pd.DataFrame | None) -> Session:
    if trials is None:
        raise InputError("a Kilosort or Phy folder holds no trials. Give a table of them with --trials FILE.")
    curated = folder / "spike_clusters.npy"  # which older versions of Kilosort leave to Phy
    samples = _whole_numbers(folder / SPIKE_TIMES)
    clusters = _whole_numbers(curated if curated.exists() else folder / "spike_templates.npy")
    if len(clusters) != len(samples):
        raise InputError(f"it has {len(samples):,} spike times, but clusters for {len(clusters):,}.")
    ids, counts = np.unique(clusters, return_counts=True)
    times = samples[np.argsort(clusters, kind="stable")] / _sample_rate(folder / "params.py")
    units = pd.DataFrame(index=ids)
    # cluster_info.tsv is a summary, which the file of each column may have outdated.
    files = [*folder.glob("cluster_*.tsv"), *folder.glob("cluster_groups.csv")]
    for path in sorted(files, key=lambda own: (own.stem != "cluster_info", own.stem == "cluster_group", own)):
        units = units.assign(**dict(_cluster_table(path).reindex(ids).items()))
    identity = hashlib.sha256(samples.data).hexdigest()[:16]  # Phy gives new ids to what it splits or merges
    trains: list[Times] = np.split(times, counts.cumsum()[:-1])
    return Session("a Phy folder", identity, units.set_axis(ids.astype(str)), trains, trials)


def _whole_numbers(path: Path) -> NDArray[np.int64]:
    try:
        values = np.lib.format.open_memmap(path, mode="r")
    except (ValueError, EOFError) as error:
        raise InputError(f"{path.name} is no intact array of numbers ({error}).") from None
    check_limit(values.size, MAX_SPIKE_TIMES, "spike times")
    if not values.size or values.dtype.kind not in "iuf" or (values.dtype.kind == "f" and (values % 1).any()):
        raise InputError(f"{path.name} must hold whole numbers: samples, not seconds, or clusters' ids.")
    return np.array(values, dtype=np.int64).ravel()


def _sample_rate(path: Path) -> float:
    """Phy runs this file as Python. Here it is only searched."""
    stated = [own.decode(errors="replace").strip("; \t") for own in _RATE.findall(path.read_bytes())]
    rate = float(pd.to_numeric(stated[-1].replace("_", ""), errors="coerce")) if stated else 0
    if not 0 < rate < np.inf:
        raise InputError("params.py is not run, so it needs a plain line such as sample_rate = 30000.")
    return rate


def _cluster_table(path: Path) -> pd.DataFrame:
    try:
        table = pd.read_csv(path, sep=None, engine="python", index_col=0, encoding="utf-8-sig")
        return table.set_axis(table.index.astype(np.int64)).groupby(level=0).last()
    except (ValueError, TypeError, csv.Error) as error:
        raise InputError(f"{path.name} is no table of clusters by their ids ({error}).") from None

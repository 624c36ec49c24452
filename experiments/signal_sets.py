"""Six recordings with a continuous target, from their published files.

The files are in the folder ``signals`` of ``$BRIAN_CAPUTRON_DATA``. results/signals.md credits them.
"""

import io
import os
import zipfile
from pathlib import Path
from typing import NamedTuple

import numpy as np
from scipy.io import loadmat

DATA = Path(os.environ.get("BRIAN_CAPUTRON_DATA", Path(__file__).parents[2] / "shared/data"), "signals")


class Recording(NamedTuple):
    trains: list  # each unit's spike times, in s
    times: np.ndarray  # evenly spaced
    target: np.ndarray  # (times, columns): the mean over the step that ends at each time; NaN where unknown
    circular: bool  # the target is an angle, in radians

    @property
    def n_train(self):
        return int(0.8 * len(self.times))

    @property
    def step(self):
        return self.times[1] - self.times[0]

    @property
    def points(self):
        """The target, with an angle as a point on the circle."""
        return np.c_[np.cos(self.target), np.sin(self.target)] if self.circular else self.target

    def counts(self):
        edges = np.r_[self.times[0] - self.step, self.times]
        return np.transpose([np.diff(np.searchsorted(train, edges)) for train in self.trains]).astype(float)

    def error(self, estimates, rows=None):
        """The mean distance of the test rows' estimates, as angles or points. For an angle, in degrees."""
        truth = self.target[rows or slice(self.n_train, None)]
        if not self.circular:
            return np.nanmean(np.linalg.norm(estimates - truth, axis=1))
        angles = np.arctan2(estimates[:, 1], estimates[:, 0]) if estimates.shape[1] == 2 else estimates[:, 0]
        return np.degrees(np.nanmean(np.abs((angles - truth[:, 0] + np.pi) % (2 * np.pi) - np.pi)))


def in_steps(trains, times, target, step, circular=False):
    start = times[0] - np.median(np.diff(times)) / 2
    rows = ((times - start) / step).astype(int)
    points = np.c_[np.cos(target), np.sin(target)] if circular else target
    with np.errstate(invalid="ignore"):
        means = np.transpose([np.bincount(rows, column) / np.bincount(rows) for column in points.T])
    ends = start + step * np.arange(1, len(means) + 1)
    trains = [np.sort(train[(train >= start) & (train < ends[-1])]) for train in trains]
    means = np.arctan2(means[:, 1:], means[:, :1]) if circular else means
    return Recording([train for train in trains if len(train)], ends, means, circular)


def spread(counts, width):
    """Trains and bin centres, for (bins, units) counts. No timing finer than a bin is real."""
    trains = []
    for unit in counts.astype(int).T:
        bins = np.repeat(np.arange(len(unit)), unit)
        trains.append(
            (bins + (np.arange(len(bins)) - (unit.cumsum() - unit)[bins] + 0.5) / unit[bins]) * width
        )
    return trains, (np.arange(len(counts)) + 0.5) * width


def mat(file):
    return loadmat(file, simplify_cells=True)


def open_field():
    """Hippocampus; position in cm."""
    position = np.loadtxt(DATA / "R2192_1x200_at5_step200_bin100-RAW_pos.dat")
    trains, _ = spread(mat(DATA / "R2192_20ms.mat")["mm"].T, 0.02)
    return in_steps(trains, 0.2 * (np.arange(len(position)) + 0.5), position, 0.2)


def linear_track(folder=DATA / "linear-track", run=(4425, 5375)):
    """Hippocampus; position in pixels. The tracking is frozen outside the run."""

    def units(node):
        if node.dtype.names:
            yield node["time"].item().ravel().astype(float)
        elif node.dtype == object:
            for child in node.ravel():
                yield from units(child)

    raw = (folder / "trajectory.videoPositionTracking").read_bytes().split(b"<End settings>\n", 1)[1]
    frames = np.frombuffer(raw, [("tick", "<u4"), ("xy", "<u2", 4)])
    times, first = np.unique(frames["tick"] / 30_000, return_index=True)
    running = (times >= run[0]) & (times < run[1])
    trains = list(units(loadmat(folder / "spikes.mat")["spikes"]))
    return in_steps(trains, times[running], frames["xy"][first[running], :2].astype(float), 0.2)


def grid_cells():
    """Entorhinal cortex; position, midway between two lamps, in the tracker's units."""
    with zipfile.ZipFile(DATA / "Flekken_Data.zip") as files:
        read = lambda name: mat(io.BytesIO(files.read(name)))  # noqa: E731
        trains = [
            read(name)["cellTS"]
            for name in sorted(files.namelist())
            if name.startswith("Flekken_Data/BEN/BEN_T")
        ]
        track = read("Flekken_Data/BEN/BEN_pos.mat")
    position = np.c_[track["posx"] + track["posx2"], track["posy"] + track["posy2"]] / 2
    return in_steps(trains, track["post"], position, 0.2)


def head_direction():
    """Thalamus and postsubiculum. The angles have no clock: their start is that which matches the counts."""
    areas = mat(DATA / "spikes.Mouse28-140313.mat")
    trains = [cell["tsd"]["t"] for area in ("ADn", "Pos") for cell in areas[area]["C"]]
    angle = mat(DATA / "boosted_tree.Mouse28-140313.mat")["Ang"][:, None]
    times, pooled = 5565.1365 + 0.025 * (np.arange(len(angle)) + 0.5), np.sort(np.concatenate(trains))
    after = np.searchsorted(pooled, times).clip(1, len(pooled) - 1)
    angle[pooled[after] - pooled[after - 1] > 0.2] = np.nan  # holes in the file of spikes
    return in_steps(trains, times, angle, 0.05, circular=True)


def motor_cortex():
    """Hand velocity in cm/s."""
    saved = mat(DATA / "m1_stevenson_2011.mat")
    return in_steps(*spread(saved["spikes"].T, 0.05), 100 * saved["handVel"][:2].T, 0.05)


def sensory_cortex():
    """Hand velocity."""
    saved = mat(DATA / "s1_data.mat")
    return in_steps(*spread(saved["spikes"], 0.05), saved["vel"], 0.05)


SETS = {
    f.__name__: f
    for f in (open_field, linear_track, grid_cells, head_direction, motor_cortex, sensory_cortex)
}

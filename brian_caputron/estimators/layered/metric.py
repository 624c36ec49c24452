"""What a delay line expects of its weights, from the training samples.

Each input is seen through windows of time of several widths, so that a rate code and a timing code share
their strength and no bin width has to be chosen. A window gains where the classes differ by more than noise:
in that input, over all times, and at that time and width, over all inputs. Weak differences call for that
focus. Strong ones show themselves, so then every time and width keeps its usual share.
"""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from brian_caputron.learning.network_rule import Metric
from brian_caputron.model.network import Network
from brian_caputron.spikes.inputs import Raster

WIDENING = 4  # each width of window is this many times the last
WHOLE_TRIAL_SHARE = 0.1  # of a score's prior variance; the other widths share the rest
NOISE_FLOOR = 0.2  # of the mean variance, so that an input that hardly fires is not blown up
INPUT_FLOOR, TIME_FLOOR = 0.3, 0.15  # of the mean relevance, so that no input or time is ruled out
STRONG = 2.0  # a mean excess at which the usual shares count as much as the measured ones
LEAST_USUAL = 0.02
LATITUDE, ROUNDS = 0.5, 50  # the prior spread of a window's share, as a part of it; steps to solve for them
VALUES_AT_ONCE = 5_000_000


@dataclass(frozen=True, eq=False)
class Windows:
    """``basis`` is of shape (delays, windows), and ``widths`` numbers each window's width.

    ``by_step`` holds what a spike of each step leaves in each window.
    """

    basis: NDArray[np.float64]
    widths: NDArray[np.int64]
    by_step: NDArray[np.float64]

    @classmethod
    def of(cls, line: Network) -> "Windows":
        delays = len(line.layers[0].delays)
        groups, width = [np.eye(delays)], WIDENING
        while 2 * width <= delays:
            count = round(delays / width)
            distance = (np.arange(delays)[:, None] + 0.5 - (np.arange(count) + 0.5) * delays / count) / width
            groups.append(np.exp(-(distance**2)) * (abs(distance) < 2))
            width *= WIDENING
        groups.append(np.ones((delays, 1)))
        by_step = line.layers[0].kernels_at_end(line.grid) @ (basis := np.hstack(groups))
        by_step[by_step < 1e-12] = 0  # or their squares would be subnormal, and slow
        return cls(basis, np.repeat(np.arange(len(groups)), [own.shape[1] for own in groups]), by_step)

    @cached_property
    def overlaps(self) -> NDArray[np.float64]:
        """The squared correlation of each two windows, under Poisson spikes."""
        shapes = self.by_step / np.linalg.norm(self.by_step, axis=0).clip(1e-12)
        return (shapes.T @ shapes) ** 2

    @property
    def shares(self) -> NDArray[np.float64]:
        """Each window's share of the prior variance."""
        whole = self.widths[-1]
        of_width = np.where(self.widths == whole, WHOLE_TRIAL_SHARE, (1 - WHOLE_TRIAL_SHARE) / whole)
        return of_width / np.bincount(self.widths)[self.widths]

    def mean_by_width(self, values: NDArray[np.float64]) -> NDArray[np.float64]:
        """Each entry of the last axis, replaced by the mean over the windows of its width."""
        same = self.widths[:, None] == self.widths
        return values @ (same / same.sum(axis=0))


def kernels_in_windows(raster: Raster, line: Network, windows: Windows) -> NDArray[np.float32]:
    """Equation 4 at the last step, summed over each window's delays: (samples, inputs, windows)."""
    samples, indices, steps = raster.listed()
    rows = samples * raster.n_inputs + indices
    shape = (len(raster) * raster.n_inputs, line.grid.steps)
    strengths = (
        line.strengths(raster)[raster.offsets[0] : raster.offsets[-1]]
        if line.depression
        else np.ones(len(rows))
    )
    spikes = csr_array((strengths.astype(np.float32), (rows, steps)), shape)
    return (spikes @ windows.by_step.astype(np.float32)).reshape(len(raster), raster.n_inputs, -1)


class Moments:
    """Sums over samples, from which the gains follow. Samples are added one class at a time."""

    def __init__(self) -> None:
        self.samples = self.classes = 0
        self.total = self.squares = self.of_classes = np.zeros(())

    def add_class(self, parts: Iterable[NDArray[np.float32]]) -> None:
        count, total = 0, np.zeros(())
        for kernels in parts:
            count, total = count + len(kernels), total + kernels.sum(axis=0, dtype=np.float64)
            self.squares = self.squares + np.einsum("niw,niw->iw", kernels, kernels, dtype=np.float64)
        self.samples, self.classes = self.samples + count, self.classes + 1
        self.total, self.of_classes = self.total + total, self.of_classes + total**2 / count

    @property
    def mean(self) -> NDArray[np.float64]:
        return self.total / self.samples

    def gains(self, windows: Windows) -> NDArray[np.float64]:
        """Scaled so that a step of 1 moves the score of an average sample by 1."""
        variance = np.maximum(self.squares / self.samples - self.mean**2, 0)
        if not (variance > 1e-9 * self.mean**2).any():  # the samples are all alike; later ones may not be
            variance = np.ones_like(variance) * (self.mean**2).mean(axis=0) + 1e-6
        pooled = windows.mean_by_width(variance)
        noise = pooled + NOISE_FLOOR * pooled.mean(axis=0) + 1e-12
        between = (self.of_classes - self.samples * self.mean**2) / max(self.classes - 1, 1)
        excess = (between - variance) / noise  # 0 on average, if the classes do not differ
        of_time = _shares_of_time(
            windows, np.maximum(excess.mean(axis=0), 0), len(excess) * (self.classes - 1)
        )
        of_input = np.maximum(excess @ of_time, 0)
        own_noise = np.sqrt(noise * (variance + INPUT_FLOOR * noise))
        gains = np.outer(np.sqrt(_relative(of_input, of_input.mean(), INPUT_FLOOR)), of_time) / own_noise
        return gains / (gains * variance).sum()


def _shares_of_time(windows: Windows, excess: NDArray[np.float64], measures: int) -> NDArray[np.float64]:
    """The shares that explain each window's ``excess``, which is a mean of so many ``measures``.

    A difference in one window also shows in those that overlap it. Least squares traces it back, with no
    share below 0, and with a pull towards a first guess that weakens as the measures grow in number.
    """
    guess = windows.shares * _relative(excess, windows.mean_by_width(excess), TIME_FLOOR)
    shares = guess = guess * (excess @ guess + 1e-9) / (guess @ windows.overlaps @ guess + 1e-12)
    pull = 2 / max(measures, 1) * ((1 + excess) / (LATITUDE * guess)) ** 2
    for _ in range(ROUNDS):
        shares = shares * (excess + pull * guess) / (windows.overlaps @ shares + pull * shares)
    return shares / shares.sum() + windows.shares * (LEAST_USUAL + (excess @ windows.shares / STRONG) ** 2)


def _relative(values: NDArray[np.float64], usual: Any, floor: float) -> NDArray[np.float64]:
    return values / (usual + 1e-12) + floor


def measure_metric(raster: Raster, targets: NDArray[np.int64], line: Network, freedom: float) -> Metric:
    delays = len(line.layers[0].delays)
    windows, moments = Windows.of(line), Moments()
    size = VALUES_AT_ONCE // (raster.n_inputs * len(windows.widths)) + 1
    for target in np.unique(targets):
        own = np.flatnonzero(targets == target)
        parts = (raster.take(own[start : start + size]) for start in range(0, len(own), size))
        moments.add_class(kernels_in_windows(part, line, windows) for part in parts)
    return Metric(
        moments.mean[:, :delays], windows.basis, moments.gains(windows), 1 / (freedom * len(targets))
    )

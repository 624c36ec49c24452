"""The figure of a ``DecodingReport``."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure, SubFigure
from matplotlib.layout_engine import ConstrainedLayoutEngine
from matplotlib.ticker import MaxNLocator
from numpy.typing import NDArray
from scipy.ndimage import gaussian_filter1d

from brian_caputron.core.labels import class_numbers
from brian_caputron.core.patterns import SpikePatterns
from brian_caputron.plots.style import COLOURS, GREY, axes, legend_beside, plain
from brian_caputron.plots.training import plot_confusion

if TYPE_CHECKING:  # the other figures need no estimator
    from brian_caputron.decoding import DecodingReport

UNITS_DRAWN, UNITS_RANKED = 3, 10
RASTER_ROWS, RATE_BINS = 140, 400


def decoding_figure(report: DecodingReport) -> Figure:
    """The best units' rasters and mean rates by class, the confusion, the time course and the best units."""
    figure = Figure(figsize=(13, 8.5), layout=ConstrainedLayoutEngine(h_pad=0.08, w_pad=0.08))
    figure.suptitle(
        f"{report.accuracy:.1%} of {len(report.tested):,} held-out trials decoded "
        f"(counts alone {report.count_accuracy:.1%}, chance {report.chance:.1%}, p = {report.p_value:.2g})",
        fontsize="x-large",
    )
    above, below = figure.subfigures(2, 1, squeeze=False, height_ratios=(1.15, 1), hspace=0.04)[:, 0]
    ranked = np.argsort(-report.importance, kind="stable")
    _draw_units(report, ranked[:UNITS_DRAWN], above)
    confusion, course, ranking = below.subplots(1, 3, width_ratios=(1, 1.3, 0.9))
    plot_confusion(report.labels[report.tested], report.predicted, ax=confusion).set_title("Held-out trials")
    for count in confusion.texts:  # this panel is larger than the one that they were sized for
        count.set_fontsize("medium" if len(report.classes) < 9 else "small")
    _draw_time_course(report, axes(course))
    _draw_importance(report, ranked[:UNITS_RANKED], axes(ranking))
    return figure


def _draw_units(report: DecodingReport, units: NDArray[np.intp], figure: SubFigure) -> None:
    patterns, y = report.patterns, class_numbers(report.labels, report.classes)
    shown = _classes_to_show(report, y)
    trials = [np.flatnonzero(y == number) for number in shown]
    panels = figure.subplots(2, len(units), sharex=True, squeeze=False, height_ratios=(3, 2))
    for unit, (raster, rates) in zip(units, panels.T, strict=True):
        own = np.flatnonzero(patterns.indices == unit)
        spikes = np.searchsorted(patterns.offsets, own, side="right") - 1, patterns.times[own]
        _draw_raster(*spikes, trials, patterns.start, axes(raster))
        _draw_rates(*spikes, trials, patterns, axes(rates))
        name = plain(report.names[unit])
        raster.set_title(name if name.lower().startswith("unit") else f"Unit {name}")
        for ax in (raster, rates):
            _mark_event(patterns, ax)
    panels[0, 0].set_ylabel("Trials, by class")
    panels[1, 0].set_ylabel("Mean rate (Hz)")
    legend_beside(panels[0, -1], panels[1, -1].lines[: len(shown)], report.classes[shown])
    if len(shown) < len(report.classes):
        title = f"Best {len(shown)} of\n{len(report.classes)} classes"
        panels[0, -1].get_legend().set_title(title, prop={"size": "small"})


def _classes_to_show(report: DecodingReport, y: NDArray[np.int64]) -> NDArray[np.intp]:
    """As many as there are colours: those that are decoded best."""
    true, classes = y[report.tested], len(report.classes)
    hits = np.bincount(true, class_numbers(report.predicted, report.classes) == true, classes)
    recall = hits / np.maximum(np.bincount(true, minlength=classes), 1)
    return np.sort(np.argsort(-recall, kind="stable")[: len(COLOURS)])


def _draw_raster(
    owners: NDArray[np.intp],
    times: NDArray[np.float64],
    trials: list[NDArray[np.intp]],
    start: float,
    ax: Axes,
) -> None:
    top = 0
    for members, colour in zip(trials, COLOURS, strict=False):
        drawn = members[:: -(-len(members) * len(trials) // RASTER_ROWS)]
        kept = np.isin(owners, drawn)
        rows = top + np.searchsorted(drawn, owners[kept])
        ax.vlines(start + times[kept], rows, rows + 1, color=colour, linewidth=1.1, capstyle="projecting")
        top += len(drawn) + 1
    ax.set(ylim=(top, -1), yticks=[])


def _draw_rates(
    owners: NDArray[np.intp],
    times: NDArray[np.float64],
    trials: list[NDArray[np.intp]],
    patterns: SpikePatterns,
    ax: Axes,
) -> None:
    edges, width = np.linspace(0, patterns.duration, RATE_BINS + 1, retstep=True)
    distinct = np.unique(patterns.times[:100_000])
    resolution = np.diff(distinct).min() if len(distinct) > 1 else 0.0  # of spikes that came in bins
    blur = max(patterns.duration / 50, 0.6 * resolution) / width
    for members, colour in zip(trials, COLOURS, strict=False):
        counts = np.histogram(times[np.isin(owners, members)] + resolution / 2, edges)[0]
        rate = gaussian_filter1d(counts * 1000 / (width * len(members)), blur)
        ax.plot(patterns.start + edges[1:] - width / 2, rate, color=colour)
    ax.set(xlabel="Time (ms)", ylim=(0, None))


def _draw_time_course(report: DecodingReport, ax: Axes) -> None:
    ax.plot(report.times, 100 * report.time_course, color=COLOURS[0], linewidth=2, label="linear decoder")
    for accuracy, label, marker, colour in (
        (report.accuracy, "model", "o", COLOURS[1]),
        (report.count_accuracy, "counts alone", "x", "black"),
    ):
        ax.plot(report.times[-1], 100 * accuracy, marker, color=colour, label=label, clip_on=False, zorder=3)
    ax.axhline(100 * report.chance, color=GREY, linestyle="--", linewidth=1, label="chance")
    _mark_event(report.patterns, ax)
    ax.set(title="Accuracy as time goes on", xlabel="Spikes up to (ms)", ylabel="Accuracy (%)", ylim=(0, 102))
    ax.legend(frameon=False, fontsize="small")


def _draw_importance(report: DecodingReport, units: NDArray[np.intp], ax: Axes) -> None:
    ax.barh(range(len(units)), 100 * report.importance[units], color=COLOURS[0])
    ax.set_yticks(range(len(units)), [plain(report.names[unit], 18) for unit in units])
    ax.set(title="Units that matter most", ylabel="Unit", ylim=(max(len(units), 4) - 0.4, -0.6))
    ax.set_xlabel("Lost without it (% of label variance)")
    ax.xaxis.set_major_locator(MaxNLocator(5))


def _mark_event(patterns: SpikePatterns, ax: Axes) -> None:
    ax.set_xlim(patterns.start, patterns.start + patterns.duration)
    if patterns.start < 0:
        ax.axvline(0, color=GREY, linewidth=0.8, zorder=0)

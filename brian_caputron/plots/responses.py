"""Single units' rasters and mean rates, class by class: the first panel of the decoding figure."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import SubFigure
from numpy.typing import NDArray
from scipy.ndimage import gaussian_filter1d

from brian_caputron.core.labels import class_numbers
from brian_caputron.plots.style import COLOURS, GREY, axes, plain
from brian_caputron.spikes.patterns import SpikePatterns

if TYPE_CHECKING:  # the other figures need no estimator
    from brian_caputron.decoding import DecodingReport

UNITS_DRAWN, RASTER_ROWS, RATE_BINS = 3, 140, 400

Numbers = NDArray[np.intp]


def draw_responses(report: DecodingReport, figure: SubFigure) -> Axes:
    """Of the most important units, and the classes that are decoded best. Returns the first axes."""
    patterns, y = report.patterns, class_numbers(report.labels, report.classes)
    recall = report.confusion.diagonal() / np.maximum(report.confusion.sum(axis=1), 1)
    shown = np.sort(np.argsort(-recall, kind="stable")[: len(COLOURS)])
    trials = [np.flatnonzero(y == number) for number in shown]
    units = np.argsort(-report.importance, kind="stable")[:UNITS_DRAWN]
    panels = figure.subplots(2, len(units), sharex=True, squeeze=False, height_ratios=(3, 2))
    for unit, (raster, rates) in zip(units, panels.T, strict=True):
        own = np.flatnonzero(patterns.indices == unit)
        spikes = np.searchsorted(patterns.offsets, own, side="right") - 1, patterns.times[own]
        _draw_raster(*spikes, trials, patterns.start, axes(raster))
        _draw_rates(*spikes, trials, patterns, axes(rates))
        name = plain(report.names[unit])
        raster.set_title(name if name.lower().startswith("unit") else f"Unit {name}")
        for ax in (raster, rates):
            mark_event(patterns, ax)
    panels[0, 0].set_ylabel("Trials, by class")
    panels[1, 0].set_ylabel("Rate (Hz)")
    title = f"Best {len(shown)} of {len(report.classes)}" if len(shown) < len(report.classes) else None
    lines = panels[1, -1].lines[: len(shown)]
    legend = figure.legend(lines, [" "] * len(shown), loc="outside right center", title=title)
    for text, label in zip(legend.get_texts(), report.classes[shown], strict=True):
        text.set_text(plain(label, 14))
    return panels[0, 0]


def mark_event(patterns: SpikePatterns, ax: Axes) -> None:
    ax.set_xlim(patterns.start, patterns.start + patterns.duration)
    if patterns.start < 0:
        ax.axvline(0, color=GREY, linewidth=0.6, zorder=0)


def _draw_raster(
    owners: Numbers, times: NDArray[np.float64], trials: list[Numbers], start: float, ax: Axes
) -> None:
    top = 0
    for members, colour in zip(trials, COLOURS, strict=False):
        drawn = members[:: -(-len(members) * len(trials) // RASTER_ROWS)]
        kept = np.isin(owners, drawn)
        rows = top + np.searchsorted(drawn, owners[kept])
        ax.vlines(start + times[kept], rows, rows + 1, color=colour, linewidth=0.6, capstyle="projecting")
        top += len(drawn) + 1
    ax.set(ylim=(top, -1), yticks=[])


def _draw_rates(
    owners: Numbers, times: NDArray[np.float64], trials: list[Numbers], patterns: SpikePatterns, ax: Axes
) -> None:
    edges, width = np.linspace(0, patterns.duration, RATE_BINS + 1, retstep=True)
    distinct = np.unique(patterns.times[:100_000])
    resolution = patterns.bin_width or (np.diff(distinct).min() if len(distinct) > 1 else 0.0)
    blur = max(patterns.duration / 50, 0.6 * resolution) / width
    for members, colour in zip(trials, COLOURS, strict=False):
        own = np.minimum(times[np.isin(owners, members)] + resolution / 2, patterns.duration)
        rate = gaussian_filter1d(np.histogram(own, edges)[0] * 1000 / (width * len(members)), blur)
        ax.plot(patterns.start + edges[1:] - width / 2, rate, color=colour)
    ax.set(xlabel="Time (ms)", ylim=(0, None))

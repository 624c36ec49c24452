"""The figure of a ``SignalReport``."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from brian_caputron.decoding.permutations import LEVEL
from brian_caputron.decoding.signals.report import p_in_words
from brian_caputron.intake.values import as_columns
from brian_caputron.plots.panels import draw_ranks, panels_among
from brian_caputron.plots.style import COLOURS, GREY, axes, plain

if TYPE_CHECKING:
    from brian_caputron.decoding import SignalReport
    from brian_caputron.decoding.sharing import Numbers

PANELS = ("path", "error", "importance")
MOST_COLUMNS = 4
GAPS_SHOWN, FEWEST_SHOWN, MOST_DRAWN = 10, 200, 3000  # the path's length; its samples


def draw_signal(report: SignalReport, panels: Sequence[str] | None) -> tuple[Figure, list[Axes]]:
    """The figure, and the first axes of each panel."""
    has_ranks = report.p_value < LEVEL and len(report.names) > 1
    names = PANELS[: 2 + has_ranks] if panels is None else panels_among(PANELS, panels)
    small, columns = [name for name in names if name != "path"], min(len(report.signal.titles), MOST_COLUMNS)
    heights = [0.7 + 1.1 * columns] * ("path" in names) + [2.0] * bool(small)
    figure = Figure((7.2 if "path" in names else 3.0 * len(small), sum(heights)), 200, layout="constrained")
    parts, lettered = figure.subfigures(len(heights), squeeze=False, height_ratios=heights)[:, 0], []
    if "path" in names:
        lettered.append(
            _draw_paths(report, list(parts[0].subplots(columns, sharex=True, squeeze=False)[:, 0]))
        )
    if small:
        places = parts[-1].add_gridspec(1, 2 if "path" in names else len(small))
        for position, name in enumerate(small):
            lettered.append(axes(parts[-1].add_subplot(places[position])))
            (_draw_error if name == "error" else _draw_importance)(report, lettered[-1])
    return figure, lettered


def _draw_paths(report: SignalReport, axs: list[Axes]) -> Axes:
    signal, rows = report.signal, _shown(report)
    times = signal.stream.times[rows] / 1000
    pauses = np.diff(times) > 10 * np.median(np.diff(np.unique(times)))
    for column, ax in enumerate(map(axes, axs)):
        period, lowest = signal.space.periods[column], signal.space.origins[column]
        truth, estimate, spread = (
            as_columns(own)[rows, column] for own in (signal.truth, report.predicted, report.spreads)
        )

        def broken(values: np.ndarray, at: np.ndarray, period: float = period) -> np.ndarray:
            """No line crosses a pause, or the whole axis where an angle wraps."""
            breaks = pauses | (abs(np.diff(at)) > (period or np.inf) / 2)
            return np.insert(values, np.flatnonzero(breaks) + 1, np.nan)

        for turn in (-period, 0, period) if period else (0,):
            low, high = (broken(estimate + turn + side * spread, estimate) for side in (-1, 1))
            label = None if turn else "± one spread"
            ax.fill_between(
                broken(times, estimate), low, high, color=COLOURS[1], alpha=0.25, lw=0, label=label
            )
        truth = lowest + (truth - lowest) % period if period else truth
        for values, colour, label in ((estimate, COLOURS[1], "decoded"), (truth, "black", "true")):
            ax.plot(broken(times, values), broken(values, values), color=colour, linewidth=0.8, label=label)
        ax.set(ylabel=plain(signal.titles[column]), xlim=times[[0, -1]])
        ax.ticklabel_format(axis="x", useOffset=False)
        if period:
            ax.set(ylim=(lowest, lowest + period), yticks=lowest + period * np.arange(3) / 2)
            ax.yaxis.set_major_formatter("{x:.3g}")
    hidden = len(signal.titles) > len(axs)
    axs[0].set_title("Held-out path" + f", {len(axs)} of {len(signal.titles)} columns" * hidden, loc="left")
    axs[0].legend(loc="lower right", bbox_to_anchor=(1, 1), ncols=3, borderaxespad=0.2, reverse=True)
    axs[-1].set_xlabel("Time (s)")
    return axs[0]


def _shown(report: SignalReport) -> Numbers:
    """The part of the recording with the most known samples, and the earliest of such. It is not the best."""
    signal = report.signal
    rows = signal.in_order(signal.stream.recorded)
    times, known = signal.stream.times[rows], np.r_[0, signal.known[rows].cumsum()]
    length = max(GAPS_SHOWN * report.gap, FEWEST_SHOWN * np.median(np.diff(np.unique(times))))
    ends = np.searchsorted(times, times + length)
    counts = known[ends] - known[:-1]
    first = int(np.argmax(counts >= 0.98 * counts.max()))
    return rows[first : ends[first] : 1 + (ends[first] - first) // MOST_DRAWN]


def _draw_error(report: SignalReport, ax: Axes) -> None:
    errors = report.error, report.linear_error, report.chance_error
    ax.bar(range(3), errors, 0.6, color=(COLOURS[1], GREY, "#CCCCCC"))
    offsets = np.linspace(-0.15, 0.15, len(report.folds))
    for place, own in enumerate(report.fold_errors):
        ax.plot(place + offsets, own, "o", color="black", markersize=2)
    names = ("Model", "Linear", "Chance")
    ax.set_xticks(range(3), [f"{name}\n{error:.3g}" for name, error in zip(names, errors, strict=True)])
    title = f"Held-out error (dots: folds)\nmodel: R² = {report.r2:.2f}, {p_in_words(report.p_value)}"
    ax.set(title=title, ylabel="Mean distance")


def _draw_importance(report: SignalReport, ax: Axes) -> None:
    draw_ranks(report.importance, report.names, ax)
    ax.set(title="Importance\nto the model", xlabel="Error added when the unit fires steadily")

"""The figure of a ``DecodingReport``."""

from __future__ import annotations

from collections.abc import Sequence
from string import ascii_lowercase
from typing import TYPE_CHECKING, Any

import numpy as np
from matplotlib import rc_context
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator
from numpy.typing import NDArray

from brian_caputron.plots.panels import draw_ranks, panels_among
from brian_caputron.plots.responses import draw_responses, mark_event
from brian_caputron.plots.style import COLOURS, GREY, axes, plain

if TYPE_CHECKING:  # the other figures need no estimator
    from brian_caputron.decoding import DecodingReport, SignalReport
    from brian_caputron.decoding.estimates import Estimate

COLUMNS, PANEL_INCHES, POINTS = 3, 2.4, 7  # three panels fill a journal's page of 183 mm
MOST_WRITTEN, MOST_NAMED = 8, 20
STYLE: dict[Any, Any] = {
    **dict.fromkeys(("font.size", "axes.titlesize", "axes.labelsize", "legend.fontsize"), POINTS),
    **{"axes.linewidth": 0.6, "lines.linewidth": 1, "lines.markersize": 3},
    **{"legend.frameon": False, "legend.handlelength": 1.2, "legend.borderpad": 0.1},
}
BALANCED = "Balanced accuracy (%)"


def decoding_figure(report: DecodingReport | SignalReport, panels: Sequence[str] | None = None) -> Figure:
    """A figure at the size of print, with 95% intervals as bands and bars.

    ``panels`` are any of ``"units"``, ``"accuracy"``, ``"confusion"``, ``"time"``, ``"generalisation"``,
    ``"importance"``, ``"population"`` and ``"conditions"``. Unless given, they are all that apply: those of
    the linear stand-in only if it agrees with the model. The report of ``decode_signal`` has ``"path"``, with
    one spread as a band, ``"error"`` and ``"importance"``.
    """
    from brian_caputron.decoding import SignalReport
    from brian_caputron.plots.signal import draw_signal

    with rc_context(STYLE):
        figure, lettered = (
            draw_signal(report, panels) if isinstance(report, SignalReport) else _draw_trials(report, panels)
        )
    place: dict[str, Any] = {"xycoords": "axes fraction", "textcoords": "offset points"}
    for letter, ax in zip(ascii_lowercase, lettered, strict=False):
        ax.annotate(letter, (0, 1), (-22, 6), weight="bold", size=POINTS + 2, **place)
    for ax in figure.axes:
        for own in (ax, *ax.child_axes):
            own.tick_params(labelsize=POINTS - 0.5, width=0.6, length=2.5)
    return figure


def _draw_trials(report: DecodingReport, panels: Sequence[str] | None) -> tuple[Figure, list[Axes]]:
    names = _usual_panels(report) if panels is None else checked_panels(panels, report.conditions is not None)
    small = [name for name in names if name != "units"]
    rows = [list(row) for row in np.array_split(small, -(-len(small) // COLUMNS))] if small else []
    if len(small) > 2 * COLUMNS:
        rows = [small[:-4], small[-4:]]
    rows, lettered = [["units"]] * ("units" in names) + rows, []
    columns = COLUMNS if "units" in names else min(len(rows[0]), COLUMNS)
    figure = Figure((PANEL_INCHES * columns, 2.15 * len(rows)), dpi=200, layout="constrained")
    for row, part in zip(rows, figure.subfigures(len(rows), squeeze=False)[:, 0], strict=True):
        if row == ["units"]:
            lettered.append(draw_responses(report, part))
            continue
        for name, ax in zip(row, part.subplots(1, len(row), squeeze=False)[0], strict=True):
            _PANELS[name](report, axes(ax))
            lettered.append(ax)
    return figure, lettered


def checked_panels(panels: Sequence[str], has_conditions: bool) -> list[str]:
    known = ["units", *(name for name in _PANELS if has_conditions or name != "conditions")]
    return panels_among(known, panels, "" if has_conditions else ", or conditions if decode was given some")


def _usual_panels(report: DecodingReport) -> list[str]:
    from brian_caputron.decoding.permutations import LEVEL

    is_found = report.stand_in_agrees and report.p_value < LEVEL
    applies = {
        "units": is_found,
        "accuracy": True,
        "confusion": True,
        "time": report.stand_in_agrees and len(report.times) > 1,
        "generalisation": is_found and len(report.times) > 1,
        "importance": is_found and len(report.names) > 1,
        "population": is_found and len(report.names) > 1,
        "conditions": report.stand_in_agrees and report.conditions is not None,
    }
    return [name for name, is_drawn in applies.items() if is_drawn]


def _draw_accuracy(report: DecodingReport, ax: Axes) -> None:
    value, low, high = 100 * np.array(report.comparison)
    for place, colour in enumerate((COLOURS[1], GREY, GREY)):
        ax.plot([place, place], [low[place], high[place]], color=colour, clip_on=False)
        ax.plot(place, value[place], "o", color=colour, markersize=4, clip_on=False)
        ax.annotate(f"{value[place]:.1f}", (place, value[place]), (4, -2.5), textcoords="offset points")
    ax.set_xticks(range(3), ["Model", "Counts,\nwhole trial", "Counts,\nbest window"])
    title = f"{len(report.tested):,} held-out trials\nmodel: p = {report.p_value:.2g}"
    ax.set(title=title, xlim=(-0.5, 2.6))
    _draw_chance(report, ax)


def _draw_confusion(report: DecodingReport, ax: Axes) -> None:
    counts = report.confusion
    shares = counts / np.where(counts.any(axis=1), counts.sum(axis=1), np.nan)[:, None]
    _draw_matrix(shares, report.classes, "Share of the true class (%)", ax)
    ax.set(title="Confusion (% of row)\nof the model", xlabel="Predicted class", ylabel="True class")


def _draw_time(report: DecodingReport, ax: Axes) -> None:
    found = report.stand_in
    _draw_curve(report.times, found.balanced_course, COLOURS[0], ax, label="all spikes so far")
    _draw_curve(report.times, found.moving_course, COLOURS[2], ax, label=f"last {found.window:.3g} ms")
    mark_event(report.patterns, ax)
    ax.set(title=_of_stand_in("Time course", report), xlabel="Time (ms)")
    _draw_chance(report, ax)
    chance = report.balanced_chance  # the legend keeps off that line
    ax.legend(loc="best", bbox_to_anchor=(0, chance, 1, 1 - chance) if chance < 0.4 else (0, 0, 1, 0.3))


def _draw_generalisation(report: DecodingReport, ax: Axes) -> None:
    edges, guess = np.r_[report.patterns.start, report.times], 100 * report.balanced_chance
    reach = max(np.abs(100 * report.generalisation - guess).max(), 10)
    image = ax.pcolormesh(
        edges, edges, 100 * report.generalisation, cmap="RdBu_r", vmin=guess - reach, vmax=guess + reach
    )
    image.set_rasterized(True)
    bar = ax.figure.colorbar(image, cax=ax.inset_axes((1.04, 0, 0.05, 1)), label=BALANCED)
    bar.ax.set_ylim(max(guess - reach, 0), min(guess + reach, 100))  # white is chance
    ax.set(xlabel="Tested at (ms)", ylabel="Trained at (ms)", aspect="equal", anchor="N")
    ax.set_title(_of_stand_in("Across time", report))
    for axis in (ax.xaxis, ax.yaxis):
        axis.set_major_locator(MaxNLocator(3))


def _draw_importance(report: DecodingReport, ax: Axes) -> None:
    value, low, high = 100 * np.array(report.stand_in.importance)
    units = draw_ranks(value, report.names, ax)
    ax.hlines(range(len(units)), low[units], high[units], color="black", linewidth=0.7)
    ax.set(title=_of_stand_in("Importance", report), xlabel="Label variance lost (%)")


def _draw_population(report: DecodingReport, ax: Axes) -> None:
    _draw_curve(report.unit_numbers, report.stand_in.unit_curve, COLOURS[0], ax, marker="o")
    ax.set(title=_of_stand_in("Population size", report), xlabel="Units, drawn at random", xscale="log")
    ticks = report.unit_numbers[:: -2 if len(report.unit_numbers) > 4 else 1]
    ax.set_xticks(ticks, map(str, ticks))
    ax.minorticks_off()
    _draw_chance(report, ax)


def _draw_conditions(report: DecodingReport, ax: Axes) -> None:
    _draw_matrix(np.asarray(report.across_conditions), np.asarray(report.conditions), BALANCED, ax)
    ax.set(title=_of_stand_in("Across conditions (%)", report), xlabel="Tested in", ylabel="Trained in")


_PANELS = {
    "accuracy": _draw_accuracy,
    "confusion": _draw_confusion,
    "time": _draw_time,
    "generalisation": _draw_generalisation,
    "importance": _draw_importance,
    "population": _draw_population,
    "conditions": _draw_conditions,
}


def _of_stand_in(title: str, report: DecodingReport) -> str:
    return f"{title}\nlinear stand-in{'' if report.stand_in_agrees else ', unlike the model'}"


def _draw_curve(places: NDArray[Any], curve: Estimate, colour: str, ax: Axes, **style: Any) -> None:
    ax.fill_between(places, 100 * curve.low, 100 * curve.high, color=colour, alpha=0.2, linewidth=0)
    ax.plot(places, 100 * curve.value, color=colour, clip_on=False, **style)


def _draw_chance(report: DecodingReport, ax: Axes) -> None:
    ax.axhline(100 * report.balanced_chance, color=GREY, linestyle="--", linewidth=0.7)
    side, shift = ("top", -2) if report.balanced_chance > 0.12 else ("bottom", 1)
    place = (1, 100 * report.balanced_chance + shift)
    ax.annotate("chance", place, xycoords=ax.get_yaxis_transform(), ha="right", va=side, color=GREY)
    ax.set(ylabel=BALANCED, ylim=(0, 100))


def _draw_matrix(shares: NDArray[np.float64], labels: NDArray[Any], meaning: str, ax: Axes) -> None:
    image = ax.imshow(100 * shares, cmap="Blues", vmin=0, vmax=100, interpolation="none")
    ax.set_anchor("N")
    if len(labels) > MOST_WRITTEN:
        ax.figure.colorbar(image, cax=ax.inset_axes((1.04, 0, 0.05, 1)), label=meaning)
    else:
        for (row, column), share in np.ndenumerate(shares):
            text, colour = (
                "–" if np.isnan(share) else f"{100 * share:.0f}",
                "white" if share > 0.55 else "black",
            )
            ax.text(column, row, text, ha="center", va="center", color=colour, size=POINTS - 1)
    places = range(0, len(labels), -(-len(labels) // MOST_NAMED) + (len(labels) > 12))
    names = [plain(labels[place], 12) for place in places]
    slant: dict[str, Any] = {"rotation": 45, "ha": "right", "rotation_mode": "anchor"}
    ax.set_xticks(places, names, **(slant if len(" ".join(names)) > 14 else {}))
    ax.set_yticks(places, names)

"""What ``decode`` found, in words."""

from __future__ import annotations

from collections import Counter
from typing import TYPE_CHECKING

import numpy as np

from brian_caputron.decoding.estimates import Estimate
from brian_caputron.decoding.permutations import LEVEL

if TYPE_CHECKING:
    from brian_caputron.decoding.report import DecodingReport


def paragraphs(
    report: DecodingReport, gains: Estimate, p_shuffles: float, kept_whole: tuple[str, ...]
) -> list[str]:
    """``gains`` are the model's over its two rivals, in balanced accuracy."""
    findings = [_on_timing(report, gains), _on_stand_in(report)] if report.p_value < LEVEL else []
    texts = (
        f"{_on_accuracy(report)} {_on_evidence(report, p_shuffles)}",
        *findings,
        _on_method(report, kept_whole),
    )
    return [text for text in texts if text]


def _is_unbalanced(report: DecodingReport) -> bool:
    return report.chance > 1.2 * report.balanced_chance


def _halfway_time(report: DecodingReport) -> float | None:
    """When the rise that leads to the stand-in's best accuracy is half done. None if that may be noise."""
    (course, low, _), guess = report.stand_in.balanced_course, report.balanced_chance
    peak = int(course.argmax())
    if low[peak] <= guess:
        return None
    return float(report.times[np.flatnonzero(course[:peak] < (guess + course[peak]) / 2).max(initial=-1) + 1])


def _on_accuracy(report: DecodingReport) -> str:
    text = (
        f"The decoder tells {len(report.classes)} classes apart in {report.accuracy:.1%} of "
        f"{len(report.tested):,} held-out trials (95% interval {_span(report.interval)}); chance is "
        f"{report.chance:.1%}."
    )
    if not _is_unbalanced(report):
        return text
    return (
        f"{text} That is the share of the largest class. With all classes weighed alike, as in the test, the "
        f"accuracy is {report.balanced_accuracy:.1%} ({_span(report.balanced_interval)}) against "
        f"{report.balanced_chance:.1%}."
    )


def _on_evidence(report: DecodingReport, p_shuffles: float) -> str:
    test = f"p = {report.p_value:.2g}"
    if report.p_value > p_shuffles:
        test += " against drift"
    else:
        is_least = p_shuffles * (report.permutations + 1) < 1.5
        test += f"{', the least that is possible' * is_least} in {report.permutations:,} shuffles"
    if report.p_value < LEVEL:
        return f"The spikes carry information about the class ({test})."
    if p_shuffles < LEVEL:
        return (
            "But trials of a class were recorded close together, and slow drift could give as much: there is "
            f"no evidence that the spikes tell the class ({test})."
        )
    return (
        f"This model gives no evidence that the spikes tell the class ({test}). Spike counts alone give "
        f"{report.count_accuracy:.1%}."
    )


def _on_timing(report: DecodingReport, gains: Estimate) -> str:
    first, last = sorted(report.windows.tolist(), key=sum)[len(report.windows) // 2]
    text = (
        f"Spike counts alone give {report.count_accuracy:.1%}, and {report.window_accuracy:.1%} in the best "
        f"window (about {first:.4g} to {last:.4g} ms)"
    )
    points = f"{100 * abs(gains.value.min()):.1f} points{' of balanced accuracy' * _is_unbalanced(report)}"
    if gains.low.min() > 0:
        return f"{text}, so the timing of the spikes adds {points}."
    if gains.high.min() < 0:
        return f"{text}. That beats the model by {points}: timing does not help it here."
    return f"{text}. The model is not clearly better, so there is no evidence that timing adds to counts."


def _on_stand_in(report: DecodingReport) -> str:
    lead = f"A linear stand-in gets {report.time_course[-1]:.1%}"
    if not report.stand_in_agrees:
        return f"{lead}. It misses most of what the model reads, so its times and units are not the model's."
    sentences, (importance, low, _) = [f"{lead}."], report.stand_in.importance
    if len(report.times) > 1 and (halfway := _halfway_time(report)) is not None:
        sentences.append(f"It is halfway from chance to its best with the spikes up to {halfway:.4g} ms.")
    ranked = np.argsort(-importance, kind="stable")[:5]
    named = [
        report.names[unit] for unit in ranked if low[unit] > 0 and importance[unit] > importance.max() / 5
    ]
    if named and len(report.names) > 1:
        which = "unit that matters most to it is" if len(named) == 1 else "units that matter most to it are"
        sentences.append(f"The {which} {listed(named)}.")
    if (across := report.across_conditions) is not None:
        is_same = np.eye(len(across), dtype=bool)
        sides = {"within a condition": across[is_same], "across conditions": across[~is_same]}
        found = [f"{np.nanmean(own):.1%} {name}" for name, own in sides.items() if not np.isnan(own).all()]
        sentences += [f"Trained in one condition, it gets {' and '.join(found)}."] if found else []
    return " ".join(sentences)


def _on_method(report: DecodingReport, kept_whole: tuple[str, ...]) -> str:
    patterns, names, folds = report.patterns, report.names, len(report.folds)
    silent = [
        names[unit] for unit in np.flatnonzero(np.bincount(patterns.indices, minlength=len(names)) == 0)
    ]
    model, chosen = Counter(own.split(". ")[0].rstrip(".") for own in report.models).most_common(1)[0]
    whole = f" that keep{'s' * (folds == 1)} {listed(list(kept_whole))} whole" if kept_whole else ""
    text = (
        f"Method: {folds} fold{'s' * (folds > 1)}{whole}, on {len(names):,} unit{'s' * (len(names) > 1)} "
        f"from {patterns.start:g} to {report.times[-1]:g} ms. "
        f"Model{f' in {chosen} of them' * (chosen < folds)}: {model.removeprefix('Chose ')}."
    )
    if report.stand_in.trials < len(patterns):
        text += f" The stand-in ran on {report.stand_in.trials:,} of the trials."
    return f"{text} No spike came from unit{'s' * (len(silent) > 1)} {listed(silent)}." if silent else text


def _span(interval: tuple[float, float]) -> str:
    return f"{100 * interval[0]:.1f} to {interval[1]:.1%}"


def listed(names: list[str]) -> str:
    *others, last = names if len(names) <= 5 else [*names[:4], f"{len(names) - 4:,} more"]
    return f"{', '.join(others)} and {last}" if others else last

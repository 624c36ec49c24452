"""What a record's spikes say of its threshold, its winner and its firing again."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial

import numpy as np

from brian_caputron.compare.mismatch import Finding, Judged
from brian_caputron.compare.sheet import Sheet
from brian_caputron.compare.stages.potentials import FORMULAS, steps_off
from brian_caputron.model.network import THRESHOLD


def in_spikes(failed: list[Judged], trials: list[Judged], tolerance: float) -> Finding:
    findings = [_after_another_spike(trial) for trial in failed]
    unexplained = [trial for trial, finding in zip(failed, findings, strict=True) if finding is None]
    if not unexplained:
        return next(filter(None, findings))
    layer, has_traces = min(trial.layer for trial in unexplained), unexplained[0].given.traces is not None
    sheets = [(t, Sheet.of(t.case, t.given, layer)) for t in trials if layer < len(t.case.network.layers)]

    def levels(change: Callable[[Sheet], Sheet]) -> tuple[float, float, bool]:
        bounds = np.array([_levels(trial, change(sheet)) for trial, sheet in sheets])
        silent, firing = bounds[:, 0].max(), bounds[:, 1].min()
        return silent, firing, silent - tolerance < THRESHOLD <= firing + tolerance

    stage, (silent, firing, is_1) = (
        "threshold" if has_traces else "input, decay or threshold",
        levels(replace),
    )
    advice = "" if has_traces else " Add traces to tell these stages apart."
    if silent == THRESHOLD and is_1:
        return Finding("threshold", "> for >=", "A neuron stays silent when its V is exactly 1.")
    for lag in (1, -1):
        if levels(partial(replace, lag=lag))[2]:
            text = f"First spikes are {steps_off(lag)}. Steps count from 0, and V is tested after the decay."
            return Finding(stage, "off-by-one step", text + advice)
    for (of_stage, name), formula in FORMULAS.items():
        if not has_traces and levels(formula)[2]:
            return Finding(of_stage, name, f"That gives each first spike of layer {layer}.")
    text = f"Neurons stay silent where V is as high as {silent:.7g}, and fire where it is {firing:.7g}."
    if silent < firing and (has_traces or np.isfinite(firing)):
        return Finding(stage, "wrong level", f"{text} A threshold between these fits.{advice}")
    return Finding(stage, "wrong threshold" if has_traces else "unknown", f"{text} No level fits.{advice}")


def _levels(trial: Judged, sheet: Sheet) -> tuple[float, float]:
    """The highest V before a neuron's first spike, and the lowest at one."""
    potentials, firsts = sheet.potentials(), sheet.first_spikes(trial.given)
    steps, end = np.arange(potentials.shape[1]), trial.case.grid.steps - 1 + min(sheet.lag, 0)
    end = min(end, firsts.min()) if trial.case.network.winner_take_all else end
    may_fire = (
        (steps < firsts[:, None]) & (steps >= sheet.lag) & (steps <= end) & (sheet.layer.reset is not None)
    )
    return potentials[may_fire].max(initial=-np.inf), potentials[steps == firsts[:, None]].min(initial=np.inf)


def _after_another_spike(trial: Judged) -> Finding | None:
    """The finding, unless the threshold alone should have decided the first spike that differs."""
    assert trial.mismatch is not None
    neuron, step = trial.mismatch.neuron, trial.mismatch.step
    reset = trial.case.network.layers[trial.layer].reset
    own, where = trial.given.spikes_of(neuron), f"In {trial.place}, neuron {neuron}"
    if reset is None or (own < step).any():
        text = f"{where} {'fires' if step in own else 'is silent'} in step {step}, after {sum(own < step)}"
        return Finding("reset", "wrong reset", f"{text} earlier spikes. Its reset is {reset or 'never'!r}.")
    if trial.expected.last_step < step < trial.case.grid.steps:
        text = f"{where} fires in step {step}, but the first spike ends the trial in step"
        return Finding("winner", "no winner-take-all", f"{text} {trial.expected.last_step}.")
    first = min(trial.given.events(), default=[step + 1])[0]
    if trial.case.is_layered or len(own) or first > step:
        return None
    text = f"{where} reaches 1 in step {step} and does not fire."
    if first == step:
        return Finding("winner", "one winner in a tie", f"{text} All that reach 1 in one step must fire.")
    return Finding("winner", "always winner-take-all", f"{text} This trial goes on after the first spike.")

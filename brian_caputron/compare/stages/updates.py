"""What a record's updates say of its peak, Ψ, K and factor. An output's update is −rate·Ψ·K·factor."""

import math
from collections import defaultdict
from itertools import islice

import numpy as np
from scipy.sparse import csr_array

from brian_caputron.compare.layered_update import relative_factor
from brian_caputron.compare.mismatch import Finding, Judged
from brian_caputron.compare.sheet import Sheet
from brian_caputron.compare.stages.potentials import steps_off
from brian_caputron.compare.trials import Floats, Integers

MOST_ROWS, FARTHEST = 200, 100  # outputs that are looked at, and steps to either side of a peak


class _Row:
    """One output's update, taken apart. ``psi`` is the Ψ that would give it, if any does."""

    def __init__(self, trial: Judged, sheet: Sheet, neuron: int, tolerance: float) -> None:
        case, lesson = trial.case, trial.case.lesson
        assert lesson and trial.given.update is not None and trial.expected.update is not None  # noqa: PT018
        self.trial, self.lesson, self.where = trial, lesson, f"In {trial.place}, neuron {neuron}"
        self.recorded, self.expected = trial.given.update[neuron], trial.expected.update[neuron]
        self.sheet, self.weights = sheet, sheet.layer.weights[neuron - sheet.neurons.start].ravel()
        self.dt = (
            case.grid.dt / sheet.layer.time_scales[neuron - sheet.neurons.start]
        )  # as its kernel sees it
        self.factor = relative_factor(self.weights, lesson.rule.alpha)
        if not case.is_layered:
            self.factor = lesson.rule.fractional_factor(self.weights - self.weights.min())
        self.peak = int(trial.expected.peak_steps[neuron])
        self.spike = int(trial.given.spikes_of(neuron).min(initial=case.grid.steps))
        self.tolerance = tolerance * max(abs(self.weights).max(), abs(self.expected).max())
        self.k = self.kernels(np.array([self.peak]))[0]
        (self.psi,), (error,) = self.projected(self.recorded, self.k[None])
        self.is_scaled = error <= self.tolerance
        (self.right_psi,), _ = self.projected(self.expected, self.k[None])

    def kernels(self, steps: Integers) -> Floats:
        """K of each synapse, if the peak were at each of these steps."""
        layer, sent = self.sheet.layer, self.sheet.sent.tocoo()
        heard = sent.data * (sent.col <= (self.spike if layer.shunting else np.inf))
        by_input = csr_array((heard, (np.arange(len(heard)), sent.row)), (len(heard), layer.n_inputs))
        lags = (steps[:, None] - sent.col - delay for delay in layer.delays)
        k = [layer.kernel(self.dt * lag) @ by_input for lag in lags]
        return np.stack(k, axis=-1).reshape(len(steps), -1)

    def projected(self, update: Floats, kernels: Floats) -> tuple[Floats, Floats]:
        """For each row of ``kernels``, the Ψ that comes closest to ``update``, and by how much it misses."""
        units = -self.lesson.rate * kernels * self.factor
        psi = units @ update / np.maximum((units**2).sum(axis=1), 1e-300)
        return psi, abs(update - psi[:, None] * units).max(axis=1)

    def peak_used(self) -> int | None:
        steps = np.arange(max(self.peak - FARTHEST, 0), min(self.peak + FARTHEST, self.trial.case.grid.steps))
        psi, errors = self.projected(self.recorded, self.kernels(steps))
        sizes = np.where(errors <= self.tolerance, abs(abs(psi) - (abs(self.right_psi) or 1)), np.inf)
        return int(steps[sizes.argmin()]) if np.isfinite(sizes.min()) else None

    def power(self, lowest: float) -> float | None:
        """The power of w − ``lowest`` that the factor is, or NaN for none. None if too few weights moved."""
        moved = (abs(self.expected) > 1e3 * self.tolerance) & (self.weights > lowest)
        if len(np.unique(self.weights[moved])) < 3:
            return None
        x, y = np.log(self.weights[moved] - lowest), np.log(abs(self.recorded / self.k)[moved])
        line = np.polyfit(x, np.nan_to_num(y, posinf=0, neginf=0), 1)
        return line[0] if np.allclose(np.polyval(line, x), y, rtol=0, atol=2e-3) else math.nan

    def settings(self) -> dict[str, float]:
        """What may have been left out of the update, or put in twice, under the name of that fault."""
        alpha, rate, v0 = self.lesson.rule.alpha, self.lesson.rate, self.sheet.v0
        gammas = math.gamma(1 - alpha) / math.gamma(alpha) if alpha < 1 else 1
        swapped = gammas if self.lesson.rule.gamma == "equation" else 1 / gammas
        found = {"constant factor": 1, "K without v0": 1 / v0, "K with v0 twice": v0}
        return found | {"Γ(α) for Γ(1−α)": swapped, "ignored learning_rate": 1 / rate}


def in_updates(failed: list[Judged], trials: list[Judged], tolerance: float) -> Finding:
    at_top = [trial for trial in failed if trial.layer == len(trial.case.network.layers) - 1]
    if not at_top:
        return _in_hidden_layer(failed[0], tolerance)
    sheets = ((trial, Sheet.of(trial.case, trial.given, trial.layer)) for trial in at_top)
    outputs = (_Row(t, sheet, n, tolerance) for t, sheet in sheets for n in range(*t.case.first_neurons[-2:]))
    wrong = (row for row in outputs if not (abs(row.recorded - row.expected) <= row.tolerance).all())
    rows = list(islice(wrong, MOST_ROWS))
    if not (odd := [row for row in rows if not row.is_scaled]):
        return _in_scale(rows, tolerance**0.5)
    return _in_peak(odd) or _in_power(odd) or _in_k_or_factor(odd, tolerance**0.5)


def _in_peak(rows: list[_Row]) -> Finding | None:
    used = {row: step for row in rows if (step := row.peak_used()) is not None}
    if len(used) < len(rows):
        return None
    first, lags = rows[0], {step - row.peak for row, step in used.items()}
    text = f"{first.where} takes K at step {used[first]}, but its peak is at step {first.peak}."
    if all(step == row.spike for row, step in used.items()):
        return Finding("peak", "K at the threshold crossing", text)
    if lags in ({1}, {-1}):
        return Finding("peak", "off-by-one step", f"{text} It is always {steps_off(lags.pop())}.")
    is_late = all(step > row.trial.expected.last_step for row, step in used.items())
    return Finding("peak", "peak after the trial's end" if is_late else "wrong peak", text)


def _in_scale(rows: list[_Row], rtol: float) -> Finding:
    """Each update has the right shape, and the wrong size."""
    decided = [row for row in rows if not (row.right_psi and abs(row.recorded).max() > row.tolerance)]
    first, ratios = (decided or rows)[0], np.array([row.psi / row.right_psi for row in rows])
    in_psi = f"{first.where} has a Ψ of {first.psi + 0:.6g}, where it should have {first.right_psi + 0:.6g}."
    if decided:
        return Finding("Ψ", "wrong Ψ", in_psi)
    if np.allclose(ratios, -1, rtol):
        return Finding("Ψ", "flipped sign", f"{in_psi} An update is the new weights less the old ones.")
    text = f"{first.where}'s update is {ratios[0]:.6g} times the right one."
    if sum(np.count_nonzero(row.recorded) for row in rows) < 2:
        return Finding("peak, Ψ, K or factor", "unknown", f"{text} One number cannot tell why.")
    left = {name: ratios / [row.settings()[name] for row in rows] for name in first.settings()}
    for name in left:
        if np.allclose(left[name], 1, rtol):
            return Finding("K" if name.startswith("K") else "factor", name, text)
    for name in ("constant factor", "ignored learning_rate"):
        if np.allclose(left[name], left[name][0], rtol):
            return Finding("factor", name, f"{text} The same goes for all {len(rows)} that were measured.")
    if ratios.min() < 0:
        return Finding("Ψ", "wrong Ψ", in_psi)
    stage = "Ψ or factor" if first.trial.case.is_layered else "factor"
    return Finding(stage, "wrong size", f"{text} Others are {ratios.min():.4g} to {ratios.max():.4g} times.")


def _in_power(rows: list[_Row]) -> Finding | None:
    for name, of_row in (("wrong power", True), ("c of the whole matrix", False)):
        powers = {row: row.power((row.weights if of_row else row.sheet.layer.weights).min()) for row in rows}
        found = {row: power for row, power in powers.items() if power is not None}
        wrong = [row for row in found if not (of_row and abs(found[row] - 1 + row.lesson.rule.alpha) < 1e-3)]
        if wrong and np.isfinite(list(found.values())).all():
            row, c = wrong[0], "c" if of_row else "the lowest weight of all outputs"
            text = f"{row.where}'s factor goes with w less {c}, to the power {round(found[row], 4) + 0:g}."
            text += f" c is its own lowest weight, and 1 − alpha is {1 - row.lesson.rule.alpha:g}."
            return Finding("factor", "ignored alpha" if max(map(abs, found.values())) < 1e-3 else name, text)
    return None


def _in_k_or_factor(rows: list[_Row], rtol: float) -> Finding:
    """K depends on the spikes alone. So if equal Ks are wrong by different ratios, the factor is to blame."""
    ratios = defaultdict(list)
    for row in rows:
        for synapse in np.flatnonzero(abs(row.expected) > row.tolerance / rtol):
            ratios[round(row.k[synapse], 12)].append(row.recorded[synapse] / row.expected[synapse])
    row = next((row for row in rows if row.right_psi), rows[0])
    synapse = abs(row.recorded - row.expected).argmax()
    product = row.recorded[synapse] / (-row.lesson.rate * row.right_psi)
    is_k = all(np.allclose(same, same[0], 3 * rtol) for same in ratios.values()) and row.factor[synapse]
    stage, right, other = ("K", row.k, row.factor) if is_k else ("factor", row.factor, row.k)
    values = f"a {stage} of {product / other[synapse] + 0:.6g}, where it should have {right[synapse]:.6g}"
    return Finding(stage, f"wrong {stage}", f"{row.where}'s weight {synapse} has {values}.")


def _in_hidden_layer(trial: Judged, tolerance: float) -> Finding:
    assert trial.given.update is not None and trial.expected.update is not None  # noqa: PT018
    own = slice(*trial.case.first_neurons[trial.layer : trial.layer + 2])
    recorded, right = np.ravel(trial.given.update[own]), np.ravel(trial.expected.update[own])
    ratio = recorded @ right / (right @ right)
    left = np.linalg.norm(recorded - ratio * right) / (np.linalg.norm(recorded) or 1)
    text = f"In {trial.place}, the layers above learn rightly, but this one's update is {ratio:.6g} times its"
    if left <= tolerance**0.5:
        return Finding("backward pass", "constant factor", f"{text} right one.")
    advice = "Check the surrogate slope, and the way back through the weights and delays."
    return Finding("backward pass", "wrong gradient", f"{text} right one, give or take {left:.0%}. {advice}")

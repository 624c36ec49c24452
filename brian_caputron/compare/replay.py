"""A trial of the classifier in plain NumPy, with the mistakes of a ``Variant``."""

from dataclasses import replace

import numpy as np
from numpy.typing import NDArray
from scipy.signal import lfilter

from brian_caputron.compare.trials import Case, Expected, Floats, encoded
from brian_caputron.compare.variant import Variant, delayed
from brian_caputron.core.dynamics import THRESHOLD
from brian_caputron.core.grid import NO_STEP


def replay(case: Case, variant: Variant) -> Expected:
    dynamics = variant.with_fixed(case.dynamics)
    weights = case.weights.astype(variant.weight_type).astype(np.float64)
    steps, indices, arrivals = case.grid.steps, case.input_indices, case.input_steps
    if case.drives is not None:
        indices, arrivals = encoded(case.drives, steps, variant.encoder_test)
        arrivals = arrivals + variant.encoder_lag
    if variant.merges_spikes:
        indices, arrivals = np.unique([indices, arrivals], axis=1)

    def potentials(heard: Floats) -> Floats:
        inflow = np.zeros((len(weights), steps + 1))
        np.add.at(inflow.T, arrivals, (weights[:, indices] * heard).T)
        return delayed(_filtered(inflow, case, variant), variant.input_lag)[:, :steps]

    heard = np.ones((len(weights), len(indices)))
    traces = potentials(heard)
    reached = variant.output_test(delayed(traces, variant.threshold_lag), THRESHOLD)
    firsts = np.where(reached.any(axis=1), reached.argmax(axis=1), steps)
    last_step = min(int(firsts.min()) if dynamics.winner_take_all else steps, steps - 1)
    if dynamics.shunting:
        heard = 1.0 * ((arrivals <= firsts[:, None] + variant.shunting_lag) | (firsts[:, None] > last_step))
        traces = potentials(heard)
    peaks, peak_steps = traces[:, : last_step + 1].max(axis=1), traces[:, : last_step + 1].argmax(axis=1)

    impulse = np.eye(1, steps + 1)
    kernel = _filtered(impulse, case, Variant() if variant.true_kernel_in_update else variant)[0]
    lags = np.maximum(peak_steps[:, None] - arrivals - variant.update_lag, 0)
    k_max = np.zeros_like(weights)
    np.add.at(k_max.T, indices, (kernel[lags] * heard).T)
    return Expected(
        spike_steps=np.where(firsts <= last_step, firsts + variant.spike_lag, NO_STEP),
        traces=delayed(traces, variant.trace_lag),
        update=_update(case, variant, weights, k_max, peaks, is_silent=firsts > last_step),
        peak_steps=np.where(peaks > 0, peak_steps, NO_STEP),
        last_step=last_step,
    )


def _update(
    case: Case, variant: Variant, weights: Floats, k_max: Floats, peaks: Floats, is_silent: NDArray[np.bool_]
) -> Floats | None:
    if case.lesson is None:
        return None
    lesson, rule = variant.with_fixed(case.lesson), variant.with_fixed(case.lesson.rule)
    if variant.other_gamma:
        rule = replace(rule, gamma="authors" if rule.gamma == "equation" else "equation")
    if not rule.margin:  # the sign follows the spike, which a fault can part from the peak
        peaks = np.where(is_silent, np.minimum(peaks, np.nextafter(THRESHOLD, 0)), peaks)
    classes = len(weights) // rule.neurons_per_class
    signs = rule.signs(peaks, lesson.target % classes if variant.silence_is_last_class else lesson.target)
    c = weights.min() if variant.lowest_of_all else weights.min(axis=1, keepdims=True)
    factor = 1.0 if variant.update_factor is None else variant.update_factor
    return -factor * lesson.rate * signs[:, None] * k_max * rule.fractional_factor(weights - c)


def _filtered(inflow: Floats, case: Case, variant: Variant) -> Floats:
    v0, decays = variant.constants(variant.with_fixed(case.dynamics.kernel), variant.with_fixed(case.grid).dt)
    slow, fast = (lfilter([v0], [1, -decay], inflow) for decay in decays)
    return slow - fast

"""The rule of ``learning/counting_rule.py``, whose names it keeps. A peak is (height, step, reset)."""

import math
from typing import Any

from brian_caputron.core.compiled import in_place, inlined, subroutine
from brian_caputron.core.grid import NO_STEP
from brian_caputron.engines.fast.counting.neuron import advance, first_at
from brian_caputron.engines.fast.power import power_in_place
from brian_caputron.learning.counting_rule import CENTRING, MARGIN, MARGIN_STEP
from brian_caputron.model.network import THRESHOLD


@in_place
def train(weights: Any, neuron: Any, streams: Any, schedule: Any, rule: Any, room: Any, counts: Any) -> None:
    """``room`` is scratch: a state, the longest sample's potentials, and two values for each weight."""
    offsets, all_indices, all_steps, lengths = streams
    samples, wanted, rates = schedule
    state, potentials, kernels, factors = room
    for trial in range(len(samples)):
        sample = samples[trial]
        start, stop = offsets[sample], offsets[sample + 1]
        indices, steps, v = all_indices[start:stop], all_steps[start:stop], potentials[: lengths[sample]]
        for output in range(len(weights)):
            state[0] = state[1] = 0.0
            count = counts[trial, output] = advance(weights[output], neuron, indices, steps, 0, state, v)
            sign, (_, step, reset) = _correction(v, count, wanted[trial, output], neuron[1])
            if sign != 0 and step != NO_STEP:
                _kernels_at(step, reset, indices, steps, neuron, rule[1], kernels)
                _caputo_factors(weights[output], rule[0], factors)
                _move(weights[output], sign * rates[trial], kernels, factors, rule)


@inlined
def _correction(v: Any, count: int, wanted: int, decay: float) -> Any:
    missed, weakest = _closest_peaks(v, decay)
    if count != wanted:
        return (1.0, missed) if count < wanted else (-1.0, weakest)
    below, above = THRESHOLD - missed[0], weakest[0] - THRESHOLD
    if min(below, above) >= MARGIN:
        return 0.0, missed
    return (-MARGIN_STEP, missed) if below < above else (MARGIN_STEP, weakest)


@subroutine
def _closest_peaks(v: Any, decay: float) -> Any:
    """The highest miss and the weakest spike, in one pass."""
    missed, weakest, reset = (-math.inf, NO_STEP, NO_STEP), (math.inf, NO_STEP, NO_STEP), NO_STEP
    for step in range(1, len(v)):
        if v[step] >= THRESHOLD:
            height, top = _free_peak(v, step, decay)
            if height < weakest[0]:
                weakest = (height, top, reset)
            reset = step
        elif v[step] > missed[0] and step + 1 < len(v) and v[step - 1] < v[step] >= v[step + 1]:
            missed = (v[step], step, reset)
    return missed, weakest


@inlined
def _free_peak(v: Any, spike: int, decay: float) -> Any:
    height, top, debt = v[spike], spike, v[spike]
    for step in range(spike + 1, len(v)):
        debt *= decay
        if v[step] + debt > height:
            height, top = v[step] + debt, step
        if v[step] + debt < THRESHOLD or v[step] >= THRESHOLD:
            break
    return height, top


@subroutine
def _kernels_at(step: int, reset: int, indices: Any, steps: Any, neuron: Any, kernel: Any, out: Any) -> None:
    delays, fast_decay = neuron[0], neuron[2]
    for tap in range(len(delays)):
        for source in range(len(out)):
            out[source, tap] = 0.0
        sent = step - delays[tap]
        for spike in range(first_at(steps, sent - len(kernel) + 1), first_at(steps, sent)):
            arrival = steps[spike] + delays[tap]
            start = max(arrival, reset)
            out[indices[spike], tap] += kernel[step - start] * fast_decay ** (start - arrival)


@subroutine
def _caputo_factors(weights: Any, alpha: float, out: Any) -> None:
    lowest, mean = math.inf, 0.0
    for weight in weights.flat:
        lowest = min(lowest, weight)
    for weight in weights.flat:
        mean += (weight - lowest) / len(out)
    is_flat = alpha == 1 or not mean > 0
    for synapse in range(len(out)):
        out[synapse] = 1.0 if is_flat else (weights.flat[synapse] - lowest) / mean
    if not is_flat:
        power_in_place(out, len(out), 1 - alpha)


@subroutine
def _move(weights: Any, distance: float, kernels: Any, factors: Any, rule: Any) -> None:
    """Add ``direction``. Its reach follows from three sums, so the step itself is never stored."""
    _, _, activity, scales, usual_reach = rule
    inputs, taps = weights.shape
    overlap = activity_square = kernel_square = 0.0
    for source in range(inputs):
        for tap in range(taps):
            overlap += scales[source] * activity[source] * kernels[source, tap]
            activity_square += scales[source] * activity[source] ** 2
            kernel_square += scales[source] * kernels[source, tap] ** 2
    common = CENTRING * overlap / activity_square
    size = distance / max(kernel_square - common * overlap, usual_reach * taps)
    for source in range(inputs):
        for tap in range(taps):
            step = scales[source] * (kernels[source, tap] - common * activity[source])
            weights[source, tap] += size * step * factors[source * taps + tap]

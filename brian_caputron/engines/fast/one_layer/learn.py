"""The update of Equation 13 in sparse form: only wrong outputs, and only inputs that fired."""

from typing import Any, NamedTuple

import numpy as np

from brian_caputron.core.compiled import in_place, inlined
from brian_caputron.core.grid import NO_STEP
from brian_caputron.engines.fast.lanes import prefetch
from brian_caputron.engines.fast.one_layer.trial import (
    PEAK,
    PEAK_STEP,
    SPIKE_STEP,
    Constants,
    record,
    run_trial,
)
from brian_caputron.engines.fast.power import power_in_place
from brian_caputron.learning.paper_rule import Rule
from brian_caputron.model.network import THRESHOLD

SPIKES_PER_CACHE_LINE = 16


class RuleConstants(NamedTuple):
    exponent: float
    gain: float
    margin: float
    neurons_per_class: int
    momentum: float


def rule_constants_of(rule: Rule) -> RuleConstants:
    return RuleConstants(1 - rule.alpha, rule.gain, rule.margin, rule.neurons_per_class, rule.momentum)


@inlined
def _judge(state: Any, group: int, target: int, rule: RuleConstants) -> tuple[int, float]:
    """The neuron that answers for one class, and its sign Ψ."""
    best, highest = group * rule.neurons_per_class, 0.0
    for output in range(best, best + rule.neurons_per_class):
        highest = max(highest, state[PEAK, np.uint64(output)])
    if group == target:
        sign = -1.0 if highest < THRESHOLD + rule.margin else 0.0
    else:
        sign = 1.0 if highest >= THRESHOLD - rule.margin else 0.0
    while sign != 0 and state[PEAK, best] < highest:  # most classes need no update, and are spared the search
        best += 1
    return best, sign


@inlined
def _update(
    weights: Any, lowest: float, spikes: Any, peak_step: int, until: int, kernel: Any, size: float,
    rule: RuleConstants, last_update: Any, factors: Any,
) -> float:  # fmt: skip
    """Change one output's ``weights`` for the spikes before step ``until``; return the new minimum.

    All factors (w − c)^(1 − α) are taken before any weight moves, so the several spikes of one input
    simply add up (Equation 4).
    """
    indices, steps, start, stop = spikes
    count = 0
    while start + count < stop and steps[np.uint64(start + count)] < until:
        factors[np.uint64(count)] = weights[np.uint64(indices[np.uint64(start + count)])] - lowest
        count += 1
    if rule.exponent > 0:
        power_in_place(factors, count, rule.exponent)
    else:
        factors[:count] = 1.0

    if rule.momentum > 0:
        for index in range(len(weights)):
            last_update[index] *= rule.momentum
    for n in range(count):
        source, step = np.uint64(indices[np.uint64(start + n)]), steps[np.uint64(start + n)]
        change = size * kernel[np.uint64(peak_step - step)] * factors[n]
        if rule.momentum > 0:
            last_update[source] += change
        else:
            # The minimum itself has a factor of 0 and stays, so it only has to be followed downwards.
            weights[source] += change
            lowest = min(lowest, weights[source])
    if rule.momentum > 0:
        lowest = np.inf
        for index in range(len(weights)):
            weights[index] += last_update[index]
            lowest = min(lowest, weights[index])
    return lowest


@in_place
def train(
    width: Any, layer: Any, raster: Any, batch: Any, constants: Constants, kernel: Any,
    rule: RuleConstants, factors: Any, trials: Any,
) -> None:  # fmt: skip
    """Run the trials of ``batch`` in order, each followed by its update.

    ``kernel`` is K at each step, and ``factors`` has room for the spikes of any sample.
    """
    padded, state, lowest, last_update = layer
    offsets, indices, steps = raster
    samples, targets, rates = batch

    for trial, sample in enumerate(samples):
        # Shuffled samples lie far apart in memory, so fetch them early: first the offset, then the spikes.
        prefetch(offsets, samples[min(trial + 4, len(samples) - 1)])
        upcoming = samples[min(trial + 2, len(samples) - 1)]
        for spike in range(offsets[upcoming], offsets[upcoming + 1], SPIKES_PER_CACHE_LINE):
            prefetch(indices, spike)
            prefetch(steps, spike)
        spikes = (indices, steps, offsets[sample], offsets[sample + 1])
        run_trial(width, padded, spikes, constants, state)
        record(state, trial, *trials)
        for group in range(len(lowest) // rule.neurons_per_class):
            output, sign = _judge(state, group, targets[trial], rule)
            peak_step = until = int(state[PEAK_STEP, output])
            if sign == 0 or peak_step == NO_STEP:
                continue
            if constants.shunting:
                until = int(min(until, state[SPIKE_STEP, output] + 1))
            size = -rates[trial] * sign * rule.gain
            lowest[output] = _update(
                padded[:, output], lowest[output], spikes, peak_step, until, kernel, size,
                rule, last_update[output], factors,
            )  # fmt: skip

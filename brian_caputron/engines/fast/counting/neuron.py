"""One neuron that is reset to zero, over any stretch of its input."""

from typing import Any

import numpy as np

from brian_caputron.core.compiled import in_place, subroutine
from brian_caputron.model.network import THRESHOLD


@subroutine
def first_at(steps: Any, step: int) -> int:
    """The position of the first spike at ``step`` or later."""
    low, high = 0, len(steps)
    while low < high:
        middle = (low + high) // 2
        low, high = (middle + 1, high) if steps[middle] < step else (low, middle)
    return low


@subroutine
def advance(weights: Any, neuron: Any, indices: Any, steps: Any, first: int, state: Any, v: Any) -> int:
    """Fill ``v`` with the potentials from step ``first`` on, and count the spikes. ``state`` is a and b.

    ``v`` first gathers each step's input. A loop over the spikes of each step would be mispredicted in most.
    """
    delays, slow_decay, fast_decay, v0 = neuron
    for step in range(len(v)):
        v[step] = 0.0
    for tap in range(len(delays)):
        sent = first - delays[tap]
        for spike in range(np.uint64(first_at(steps, sent)), np.uint64(first_at(steps, sent + len(v)))):
            v[np.uint64(steps[spike] - sent)] += weights[np.uint64(indices[spike]), tap]
    a, b, count = state[0], state[1], 0
    for step in range(len(v)):
        arriving = v0 * v[step]
        a, b = a * slow_decay, b * fast_decay
        v[step] = a - b
        a, b = a + arriving, b + arriving
        if v[step] >= THRESHOLD:
            a, count = b, count + 1
    state[0], state[1] = a, b
    return count


@in_place
def simulate(weights: Any, neuron: Any, indices: Any, steps: Any, first: int, states: Any, v: Any) -> None:
    """``advance`` each output."""
    for output in range(len(weights)):
        advance(weights[output], neuron, indices, steps, first, states[output], v[output])

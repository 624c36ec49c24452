"""One trial, compiled (Equations 2 and 9).

V = slow − fast. Each step multiplies both by their decay, and a spike adds w·V₀ to both.

The weights are laid out as (inputs, outputs), so that an input spike reaches many outputs by one load.
A narrow layer stays in registers for the whole trial. A wide one does not fit, so it first sums each step's
inflow, and then integrates a few outputs at a time. Both do the same arithmetic in the same order.
"""

import math
from typing import Any, NamedTuple

import numpy as np
from numba.extending import overload

from brian_caputron.core.compiled import in_place, inlined, subroutine
from brian_caputron.core.grid import NO_STEP
from brian_caputron.engines.fast.lanes import aligned_zeros, any_at_least, filled, load, store, where_greater
from brian_caputron.errors import InputTypeError
from brian_caputron.model.network import THRESHOLD, Network

SLOW, FAST, PEAK, PEAK_STEP, SPIKE_STEP, INFLOW = range(6)  # the rows of a state; INFLOW is the first of many
STEPS_AT_ONCE = 32  # of a wide layer's inflow
WIDE = 16
FEW = (0,) * 8
JUST_BELOW_THRESHOLD = math.nextafter(THRESHOLD, 0)  # V ≥ threshold is V > this


class Constants(NamedTuple):
    steps: int
    slow_decay: float
    fast_decay: float
    v0: float
    winner_take_all: bool
    shunting: bool


def constants_of(network: Network) -> Constants:
    grid, kernel = network.grid, network.layers[0].kernel
    slow_decay, fast_decay = math.exp(-grid.dt / kernel.tau_m), math.exp(-grid.dt / kernel.tau_s)
    return Constants(
        grid.steps, slow_decay, fast_decay, kernel.v0, network.winner_take_all, network.layers[0].shunting
    )


def width_for(outputs: int) -> tuple[int, ...]:
    """Each width is compiled apart, so there are only three."""
    return (0,) * (4 if outputs <= 4 else 12 if outputs <= 12 else WIDE)


def by_input(weights: Any, width: Any) -> Any:
    """The weights transposed, and padded with outputs that never leave rest to a multiple of ``width``."""
    outputs, inputs = weights.shape
    padded = aligned_zeros(inputs, outputs + -outputs % len(width))
    padded[:, :outputs] = weights.T
    return padded


def blank_state(padded: Any) -> Any:
    return aligned_zeros(INFLOW + STEPS_AT_ONCE, padded.shape[1])


@inlined
def _at_rest(width: Any) -> Any:
    zero = filled(width, 0.0)
    return zero, zero, zero, filled(width, NO_STEP), filled(width, np.inf)


@inlined
def _advance(width: Any, neurons: Any, step: int, constants: Constants) -> Any:
    """Decay, follow the peak and test the threshold. Also tells whether any of the neurons is over it."""
    slow, fast, peak, peak_step, spike_step = neurons
    now = filled(width, step)
    slow, fast = slow * filled(width, constants.slow_decay), fast * filled(width, constants.fast_decay)
    potential = slow - fast
    peak_step = where_greater(potential, peak, now, peak_step)
    peak = where_greater(potential, peak, potential, peak)
    over = any_at_least(potential, filled(width, THRESHOLD))
    if over:
        crossing = where_greater(potential, filled(width, JUST_BELOW_THRESHOLD), now, spike_step)
        spike_step = where_greater(spike_step, crossing, crossing, spike_step)
    return (slow, fast, peak, peak_step, spike_step), over


@inlined
def _receive(width: Any, neurons: Any, inflow: Any, step: int, constants: Constants) -> Any:
    slow, fast, peak, peak_step, spike_step = neurons
    if constants.shunting:
        inflow = where_greater(filled(width, step), spike_step, filled(width, 0.0), inflow)
    inflow = inflow * filled(width, constants.v0)
    return slow + inflow, fast + inflow, peak, peak_step, spike_step


@inlined
def _put(state: Any, first: int, neurons: Any) -> None:
    row = state.shape[1]
    store(state, SLOW * row + first, neurons[SLOW])
    store(state, FAST * row + first, neurons[FAST])
    store(state, PEAK * row + first, neurons[PEAK])
    store(state, PEAK_STEP * row + first, neurons[PEAK_STEP])
    store(state, SPIKE_STEP * row + first, neurons[SPIKE_STEP])


@inlined
def _take(state: Any, first: int) -> Any:
    row = state.shape[1]
    return (
        load(FEW, state, SLOW * row + first),
        load(FEW, state, FAST * row + first),
        load(FEW, state, PEAK * row + first),
        load(FEW, state, PEAK_STEP * row + first),
        load(FEW, state, SPIKE_STEP * row + first),
    )


def _run_narrow(width: Any, padded: Any, spikes: Any, constants: Constants, state: Any) -> None:
    indices, steps, spike, stop = spikes
    neurons = _at_rest(width)
    start = steps[spike] if spike < stop else constants.steps  # nothing moves before the first spike
    for step in range(start, constants.steps):
        neurons, over = _advance(width, neurons, step, constants)
        if over and constants.winner_take_all:
            break
        inflow = filled(width, 0.0)
        while spike < stop and steps[np.uint64(spike)] == step:
            inflow = inflow + load(width, padded, indices[np.uint64(spike)] * len(width))
            spike += 1
        neurons = _receive(width, neurons, inflow, step, constants)
    _put(state, 0, neurons)


def _run_wide(width: Any, padded: Any, spikes: Any, constants: Constants, state: Any) -> None:
    indices, steps, spike, stop = spikes
    row = padded.shape[1]
    for first in range(0, row, len(width)):
        _put(state, first, _at_rest(width))
    stretch = 1 if constants.winner_take_all else STEPS_AT_ONCE  # any step might end the trial
    for start in range(steps[spike] if spike < stop else constants.steps, constants.steps, stretch):
        length, ended = min(stretch, constants.steps - start), False
        for offset in range(length):
            earliest = spike
            while spike < stop and steps[np.uint64(spike)] == start + offset:
                spike += 1
            for first in range(0, row, len(width)):
                inflow = filled(width, 0.0)
                for arriving in range(earliest, spike):
                    inflow = inflow + load(width, padded, indices[np.uint64(arriving)] * row + first)
                store(state, (INFLOW + offset) * row + first, inflow)
        for first in range(0, row, len(FEW)):
            neurons = _take(state, first)
            for offset in range(length):
                neurons, over = _advance(FEW, neurons, start + offset, constants)
                arrived = load(FEW, state, (INFLOW + offset) * row + first)
                neurons = _receive(FEW, neurons, arrived, start + offset, constants)
                ended |= over
            _put(state, first, neurons)
        if ended and constants.winner_take_all:
            break


def run_trial(width: Any, padded: Any, spikes: Any, constants: Constants, state: Any) -> None:
    """Leave in ``state`` how the outputs end a trial of ``spikes`` = (indices, steps, start, stop)."""
    raise InputTypeError("run_trial can be called from compiled code only.")


@overload(run_trial, jit_options={"_nrt": False})  # type: ignore[typeddict-unknown-key]
def _by_width(width: Any, padded: Any, spikes: Any, constants: Constants, state: Any) -> Any:
    return _run_wide if len(width) == WIDE else _run_narrow


@subroutine
def record(state: Any, trial: int, spike_steps: Any, peaks: Any, peak_steps: Any) -> None:
    for output in range(peaks.shape[1]):
        step = state[SPIKE_STEP, output]
        spike_steps[trial, output] = np.int32(step if step < np.inf else NO_STEP)
        peaks[trial, output] = state[PEAK, output]
        peak_steps[trial, output] = np.int32(max(state[PEAK_STEP, output], 0))


@in_place
def simulate(width: Any, padded: Any, state: Any, raster: Any, constants: Constants, trials: Any) -> None:
    offsets, indices, steps = raster
    for sample in range(len(offsets) - 1):
        run_trial(width, padded, (indices, steps, offsets[sample], offsets[sample + 1]), constants, state)
        record(state, sample, *trials)


@in_place
def trace(weights: Any, raster: Any, constants: Constants, spike_steps: Any, traces: Any) -> None:
    """The potentials over the whole grid, by the same arithmetic as ``run_trial``."""
    offsets, indices, steps = raster
    for sample in range(spike_steps.shape[0]):
        for output in range(spike_steps.shape[1]):
            slow = fast = 0.0
            spike, fired = offsets[sample], spike_steps[sample, output]
            for step in range(constants.steps):
                slow, fast = slow * constants.slow_decay, fast * constants.fast_decay
                traces[sample, output, step] = slow - fast
                inflow = 0.0
                while spike < offsets[sample + 1] and steps[spike] == step:
                    inflow += weights[output, indices[spike]]
                    spike += 1
                if not (constants.shunting and NO_STEP < fired < step):
                    slow, fast = slow + inflow * constants.v0, fast + inflow * constants.v0

"""Synapses that tire, in Brian2's code. Each keeps the fatigue of its own input, as of its last spike."""

from typing import Any

import numpy as np
from brian2 import Function

from brian_caputron.model.depression import Depression

FATIGUE = """
fatigue : 1
fatigue_step : integer
fatigue_trial : integer
"""
TIRE = """
recovered = exp(-clip(step_post - fatigue_step, 0, inf)*dt_post/({recovery!r}*ms))
fatigue *= int(fatigue_trial == trial_count_post)*recovered
arriving = {strength}
fatigue += spikes_heard
fatigue_step = step_post
fatigue_trial = trial_count_post
"""
BURST_IN_CYTHON = """
cdef double burst(double fatigue, double spikes, double use):
    cdef double total = 0
    cdef int earlier
    for earlier in range(<int>spikes):
        total += 1/sqrt(1 + use*(fatigue + earlier))
    return total
"""


def tiring_code(depression: Depression, in_bursts: bool) -> str:
    """From ``spikes_heard`` to ``arriving``. Only a source ``in_bursts`` has several spikes in one step."""
    use = depression.use
    strength = (
        f"burst(fatigue, 1.0*spikes_heard, {use!r})"
        if in_bursts
        else f"spikes_heard/sqrt(1 + {use!r}*fatigue)"
    )
    return TIRE.format(recovery=depression.recovery, strength=strength)


def _burst(fatigue: Any, spikes: Any, use: Any) -> Any:
    """What so many spikes count, one after the other."""
    total, more = (spikes > 0) / np.sqrt(1 + use * fatigue), np.flatnonzero(spikes > 1)
    for earlier in range(1, int(np.max(spikes, initial=1))):
        more = more[spikes[more] > earlier]
        total[more] += 1 / np.sqrt(1 + use * (fatigue[more] + earlier))
    return total


BURST = Function(_burst, arg_units=[1, 1, 1], return_unit=1)
BURST.implementations.add_implementation("cython", BURST_IN_CYTHON, name="burst")
BURST.implementations.add_numpy_implementation(_burst, discard_units=True)

"""Warnings of a network that cannot learn, each with a remedy that works."""

import numpy as np
from numpy.typing import NDArray

from brian_caputron.brian.training.teacher import Teacher
from brian_caputron.core.grid import NO_STEP
from brian_caputron.engines.brian.blocks.synapses import TempotronSynapses
from brian_caputron.engines.brian.circuit import Circuit, names
from brian_caputron.engines.brian.support import state
from brian_caputron.errors import TrainingWarning, warn
from brian_caputron.learning.paper_rule import Rule

RANDOM_START = 'Start from random, positive weights, such as synapses.w = "0.1*rand()"'
SILENT_TRIALS = 10


class Adviser:
    """Looks at each trial that teaches, and warns once at most."""

    def __init__(self) -> None:
        self._trials, self._is_done = 0, False

    def look(self, circuit: Circuit, teacher: Teacher, rule: Rule) -> None:
        if self._is_done:
            return
        self._trials += 1
        fault = _fault_of_start(circuit, teacher, rule) if self._trials == 1 else None
        has_risen = (state(circuit.outputs, "peak_step") != NO_STEP).any() or circuit.outputs.readout == "end"
        if not has_risen and self._trials == SILENT_TRIALS:
            fault = _fault_of_silence(circuit)
        self._is_done = has_risen or fault is not None
        if fault is not None:
            warn(fault, TrainingWarning)


def _fault_of_start(circuit: Circuit, teacher: Teacher, rule: Rule) -> str | None:
    is_dead, weights = _never_rises(circuit), teacher.weights()
    if is_dead.any():
        return (
            f"Output {is_dead.argmax()} has no weight above 0, so it never rises above rest, and has no "
            f"peak to learn from at any alpha. {RANDOM_START}."
        )
    for group in circuit.stack if rule.alpha < 1 else []:
        rows = [row for row in teacher.rows.get(group.id, []) if len(row)]
        if rows and all((weights[row] == weights[row[0]]).all() for row in rows):
            return (
                f"Each neuron of {group.name!r} starts with weights that are all equal, so with alpha < 1 it "
                f"cannot learn: its update is proportional to a power of w − min(w). {RANDOM_START}."
            )
    return None


def _never_rises(circuit: Circuit) -> NDArray[np.bool_]:
    """For each output: it stayed at rest, and lacks the positive weight that alone could lift it."""
    outputs = circuit.outputs
    is_dead = (state(outputs, "peak_step") == NO_STEP) & (not outputs.term and outputs.readout == "peak")
    for synapses in circuit.onto(outputs):
        lifts = state(synapses, "w") > 0 if isinstance(synapses, TempotronSynapses) else slice(None)
        is_dead[state(synapses, "_synaptic_post")[lifts]] = False
    return is_dead


def _fault_of_silence(circuit: Circuit) -> str:
    silent = [group for group in circuit.stack[1:] if (state(group, "spike_step") == NO_STEP).all()]
    remedy = (
        f"No neuron of {names(silent)} fired: start its synapses from larger weights."
        if silent
        else f"Check that the source fires within the trials. {RANDOM_START}."
    )
    return f"No output rose above rest in the first {SILENT_TRIALS} trials, so nothing is learned. {remedy}"

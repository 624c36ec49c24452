"""The classifier and its learning rule, all in Brian2's own code strings.

Two custom events do the work of the trainer's hook. When a trial ends, ``wrong`` occurs in each output
that has to learn, and ``over`` in all of them. Samples, targets and rates come from tables.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np
from brian2 import Clock, EventMonitor, Network, NeuronGroup, TimedArray, check_units, implementation, ms

from brian_caputron.core.grid import TimeGrid
from brian_caputron.engines.brian.blocks.inputs import CROSSING, ENCODER, INTEGRATE
from brian_caputron.engines.brian.blocks.synapses import SETTLE_KERNEL, TempotronSynapses
from brian_caputron.engines.brian.blocks.tempotron import RETURN_TO_REST, TempotronGroup, WinnerTakeAll
from brian_caputron.model.kernel import Kernel
from brian_caputron.model.network import THRESHOLD

RECORDED = ("spike_step", "peak", "peak_step")

LEARNER = f"""
trial : integer
c : 1  # the lowest weight of this output
is_target = i == labels(trial*dt) : boolean
too_low = is_target and peak < {THRESHOLD} + margin : boolean
too_high = not is_target and peak >= {THRESHOLD} - margin : boolean
psi = int(too_high) - int(too_low) : 1
alpha : 1 (shared, constant)
gain : 1 (shared, constant)  # 1/(Gamma(1 - alpha)*(1 - alpha)), or the authors' factor
margin : 1 (shared, constant)
trials : integer (shared, constant)
"""
EVENTS = {
    "over": "step == last_step or not live",
    "wrong": "(step == last_step or not live) and peak > 0 and psi != 0",
}
FIND_LOWEST = "c_post = clip(w, -inf, c_post)"
EQUATION_13 = "w -= rates(trial_post*dt)*psi_post*k_settled*gain_post*(w - c_post)**(1 - alpha_post)"
FORGET_SPIKES = """
slow_trace = 0
fast_trace = 0
trace_step = 0
k_settled = 0
"""
NEXT_TRIAL = """
c = inf
trial += 1 + stop_if(trial + 1 == trials and i == N - 1)
"""

LOAD_DRIVES = """
drive_pre = drives((trial_post + 1)*dt, i)
charge_pre = 0
"""
# Each input reads its own run of (step, spikes) entries, which ends in a step that never comes.
LOAD_SPIKES = """
entry_pre = int(first_entries((trial_post + 1)*dt, i))
step_pre = -1
"""
REPLAY_SPIKES = """
step += 1
spikes_in_step = int(entries(entry*dt, 0) == step)*int(entries(entry*dt, 1))
"""


@dataclass(frozen=True)
class Blueprint:
    """All that is fixed at compilation. Weights, samples and the rule's settings are given at each run.

    The tables have room for ``trials`` samples: as drives, or as spikes if there is room for ``entries``.
    """

    grid: TimeGrid
    kernel: Kernel
    winner_take_all: bool
    shunting: bool
    outputs: int
    inputs: int
    trials: int
    entries: int = 0

    @property
    def tables(self) -> dict[str, tuple[int, ...]]:
        by_input = (self.trials, self.inputs)
        samples = {"first_entries": by_input, "entries": (self.entries, 2)}
        return {
            "labels": (self.trials,),
            "rates": (self.trials,),
            **(samples if self.entries else {"drives": by_input}),
        }


@implementation(
    "cpp",
    "int stop_if(bool done) { if (done) { brian_end(); std::exit(0); } return 0; }",
    headers=['"run.h"', "<cstdlib>"],
)
@check_units(done=bool, result=1)
def stop_if(done: bool) -> int:
    """Write the results and leave: trials that end at the first spike have no length known in advance."""
    raise NotImplementedError("This function exists in C++ only.")


def build_network(blueprint: Blueprint) -> Network:
    """A network that begins with an empty trial of one step, whose end loads the first sample."""
    clock = Clock(blueprint.grid.dt * ms, name="trial_clock")
    tables = {
        name: TimedArray(np.zeros(shape), clock.dt, name=name) for name, shape in blueprint.tables.items()
    }
    namespace = {**tables, "stop_if": stop_if, "last_step": blueprint.grid.steps - 1}
    options = {"clock": clock, "namespace": namespace}
    inputs, load_sample = (_spike_inputs if blueprint.entries else _encoder_inputs)(blueprint.inputs, options)

    outputs = TempotronGroup(
        blueprint.outputs,
        kernel=blueprint.kernel,
        shunting=blueprint.shunting,
        equations=LEARNER,
        events=dict(EVENTS),  # Brian2 adds "spike" to it
        method="exact",
        name="outputs",
        **options,
    )
    outputs.trial, outputs.live = -1, False
    for event in EVENTS:
        outputs.set_event_schedule(event, when="after_resets")

    pathways = {  # in the order in which they run
        "find_lowest": ("wrong", FIND_LOWEST),
        "learn": ("wrong", SETTLE_KERNEL + EQUATION_13),
        "load_next": ("over", FORGET_SPIKES + load_sample),
    }
    synapses = TempotronSynapses(
        inputs,
        outputs,
        on_post={name: code for name, (_, code) in pathways.items()},
        on_event={"pre": "spike", **{name: event for name, (event, _) in pathways.items()}},
        name="weights",
        **options,
    )
    post, pre = np.divmod(np.arange(blueprint.outputs * blueprint.inputs), blueprint.inputs)
    synapses.connect(i=pre, j=post)
    for order, name in enumerate(pathways):
        getattr(synapses, name).when, getattr(synapses, name).order = "end", order

    records = EventMonitor(outputs, "over", RECORDED, when="end", name="records")
    outputs.run_on_event("over", RETURN_TO_REST + NEXT_TRIAL, when="after_end")

    network = Network(inputs, outputs, synapses, records)
    if blueprint.winner_take_all:
        network.add(WinnerTakeAll(outputs, name="winner_take_all", **options))
    return network


def _encoder_inputs(size: int, options: dict[str, Any]) -> tuple[NeuronGroup, str]:
    inputs = NeuronGroup(size, ENCODER, events={"spike": CROSSING}, name="inputs", **options)
    inputs.run_regularly(INTEGRATE, when="groups")
    return inputs, LOAD_DRIVES


def _spike_inputs(size: int, options: dict[str, Any]) -> tuple[NeuronGroup, str]:
    model = "entry : integer\nstep : integer\nspikes_in_step : integer"
    inputs = NeuronGroup(
        size, model, threshold="spikes_in_step > 0", reset="entry += 1", name="inputs", **options
    )
    inputs.run_regularly(REPLAY_SPIKES, when="groups")
    return inputs, LOAD_SPIKES

"""The synapses onto Tempotrons, and the traces from which they learn."""

from textwrap import dedent
from typing import Any

import numpy as np
from brian2 import Equations, SpikeSource, Subgroup, Synapses
from numpy.typing import NDArray

from brian_caputron.core.checks import check_flag, check_type
from brian_caputron.core.grid import NO_STEP
from brian_caputron.engines.brian.blocks.inputs import EncoderGroup, PatternGroup
from brian_caputron.engines.brian.blocks.repeats import RepeatedSpikes
from brian_caputron.engines.brian.blocks.tempotron import TempotronGroup
from brian_caputron.engines.brian.blocks.tiring import BURST, FATIGUE, tiring_code
from brian_caputron.engines.brian.order import firing_of, require_order
from brian_caputron.engines.brian.shared_code import share_code
from brian_caputron.engines.brian.support import on_clock_of, parent_of, state
from brian_caputron.errors import InputTypeError
from brian_caputron.model.depression import Depression
from brian_caputron.model.network import Wiring

# Equation 4 needs the kernel at the output's peak, which is known only afterwards. So each spike first
# settles K for a peak since the previous spike, and then joins the traces: no work between spikes.
TRACES = """
slow_trace : 1
fast_trace : 1
trace_step : integer
k_settled : 1
last_update : 1  # for momentum
"""
SETTLE_KERNEL = """
is_newer = int(peak_step_post >= trace_step)
to_peak = is_newer*(peak_step_post - trace_step)*dt_post
k_newer = V_0_post*(slow_trace*exp(-to_peak/tau_m_post) - fast_trace*exp(-to_peak/tau_s_post))
k_settled = is_newer*k_newer + (1 - is_newer)*k_settled
"""
ADVANCE_TRACES = """
slow_trace = slow_trace*exp(-(step_post - trace_step)*dt_post/tau_m_post) + arriving
fast_trace = fast_trace*exp(-(step_post - trace_step)*dt_post/tau_s_post) + arriving
trace_step = step_post
"""
# An encoder's neuron fires once in a trial, so there is nothing earlier to settle or to decay.
START_TRACES = """
slow_trace = arriving
fast_trace = arriving
trace_step = step_post
"""
TRANSMIT = """
slow_post += arriving*w*V_0_post
fast_post += arriving*w*V_0_post
"""


class TempotronSynapses(Synapses):
    """Synapses from any spiking group onto a ``TempotronGroup``. A spike adds ``w`` kernels to ``v``.

    Call ``connect`` and set ``w`` and ``delay`` as for any ``Synapses``. With ``plastic=False`` they keep no
    traces for learning, and run faster. ``depression`` is that of a model's ``network_``.
    Further options are those of ``Synapses``. A ``model`` and ``on_pre`` are added to those of the block,
    and the clock is the target's.
    """

    def __init__(
        self,
        source: Any,
        target: TempotronGroup,
        *,
        plastic: bool = True,
        depression: Depression | None = None,
        **options: Any,
    ) -> None:
        if not isinstance(target, TempotronGroup):
            raise InputTypeError(
                f"The target must be a whole TempotronGroup, not a {type(target).__name__}. "
                'To reach some of its neurons, use a condition: connect("j < 2").'
            )
        check_source(source)
        self.plastic = check_flag("plastic", plastic)
        self._given_source = source  # a subgroup that stands in for it would not keep it alive
        fires_once = isinstance(parent_of(source), EncoderGroup)
        traces = START_TRACES if fires_once else SETTLE_KERNEL + ADVANCE_TRACES
        self.depression, repeats = (
            check_type("depression", depression, Depression),
            isinstance(parent_of(source), PatternGroup),
        )
        on_pre = f"arriving = {self._arriving(source, target)}"
        if depression is not None:
            on_pre = f"spikes_heard = {self._arriving(source, target)}" + tiring_code(depression, repeats)
        on_pre += target.with_time_scales(traces, "_post") * plastic + TRANSMIT
        options.setdefault("name", "tempotronsynapses*")
        model = "w : 1" + "\nextra_spikes : integer" * repeats + TRACES * plastic + FATIGUE * bool(depression)
        theirs = options.pop("on_pre", None) or {}
        pathways = {"pre": theirs} if isinstance(theirs, str) else dict(theirs)
        self.has_own_code = bool(pathways or options.get("model") or options.get("on_post"))
        pathways["pre"] = on_pre + dedent(pathways.get("pre", ""))
        model = Equations(model) + (options.pop("model", None) or "")
        super().__init__(_without_w(source), target, model, on_pre=pathways, **on_clock_of(target, options))
        if depression is not None and repeats:
            self.variables._variables["burst"] = BURST
        if target.has_bias:  # it stays bias_post, so that a script's own ``bias`` is not shadowed
            del self.variables._variables["bias"]
        self._repeats = [RepeatedSpikes(self)] if repeats else []
        self.contained_objects.extend(self._repeats)

    def before_run(self, run_namespace: Any) -> None:
        target = self.target
        require_order(firing_of(self.source), self.pre)
        require_order(firing_of(target), self.pre, target.resetter["spike"] if target.shunting else None)
        share_code(self)
        super().before_run(run_namespace)

    def weight_matrix(self) -> NDArray[np.float64]:
        """The weights in shape (outputs, inputs), with 0 where there is no synapse."""
        matrix = np.zeros((len(self.target), len(self.source)))
        np.add.at(matrix, (self.j[:], self.i[:]), self.w[:])
        return matrix

    def reset_trial(self) -> None:
        """Forget the spikes of the trial that has ended, also those that a delay still holds back."""
        longest = state(self.pre, "delay").max(initial=0)
        if longest and self.pre.queue is not None:
            for carrier in (self.pre, *self._repeats):
                for _ in range(int(longest / self.source.clock.dt_) + 2):
                    carrier.queue.advance()
        if self.plastic:
            for name in ("slow_trace", "fast_trace", "trace_step", "k_settled"):
                state(self, name)[:] = 0

    def _arriving(self, source: Any, target: TempotronGroup) -> str:
        """The number of spikes that one event of the source stands for."""
        if isinstance(parent_of(source), PatternGroup):
            factors = ["(1 + extra_spikes)"]
        else:
            factors = ["spikes_in_step_pre" if "spikes_in_step" in source.variables else "1"]
        if target.shunting:  # a finer clock still ticks within the step of the spike, after its reset
            same_step = " or spike_step_post == step_post" * (source.clock is not target.clock)
            factors.append(f"int(spike_step_post == {NO_STEP}{same_step})")
        if source.clock is not target.clock:  # a finer clock still ticks after the last step of a trial
            factors.append("int(step_post >= 0)")
        return "*".join(factors)


def send_earlier(synapses: TempotronSynapses, neurons: NDArray[np.int32], steps: NDArray[np.int32]) -> None:
    """Within a run: fill the empty queues as if the source had fired at these ``steps``, up to −1."""
    for step in range(int(steps.min(initial=0)), 0):
        fired, counts = np.unique(neurons[steps == step], return_counts=True)
        for carrier, spikes in zip(
            (synapses.pre, *synapses._repeats), (fired, np.repeat(fired, counts - 1)), strict=False
        ):
            if len(spikes):
                carrier.queue.push(spikes.astype(np.int32))
            carrier.queue.advance()


def check_source(source: Any) -> None:
    if not (isinstance(source, SpikeSource) and "spike" in source.events):
        raise InputTypeError(
            "The source must be a group that spikes, such as a PoissonGroup or a NeuronGroup with a "
            f"threshold, not {source!r:.60}."
        )


def _without_w(source: Any) -> Any:
    """Brian2 refuses a synaptic ``w`` if the source has one too, as adaptive neurons usually do."""
    if "w" not in source.variables:
        return source
    view = Subgroup(parent_of(source), source.start, source.stop)
    del view.variables._variables["w"]
    return view


def wiring_of(synapses: TempotronSynapses) -> Wiring:
    """Sources are counted within their whole group, and delays in its steps, rounded as Brian2 does."""
    source, target = (state(synapses, name).astype(np.int64) for name in ("_synaptic_pre", "_synaptic_post"))
    delay = (state(synapses.pre, "delay") / synapses.source.clock.dt_ + 0.5).astype(np.int64)
    return Wiring(source, target, np.broadcast_to(delay, source.shape), np.arange(len(source)))


def kernel_at_peak(synapses: TempotronSynapses, chosen: NDArray[np.intp]) -> NDArray[np.float64]:
    """Equation 4 for the ``chosen`` synapses: ``SETTLE_KERNEL``, once more at the end of the trial."""
    outputs = synapses.target
    lag = state(outputs, "peak_step" if outputs.readout == "peak" else "step")[
        state(synapses, "_synaptic_post")[chosen]
    ]
    lag -= state(synapses, "trace_step")[chosen]
    to_peak = (
        np.maximum(lag, 0)
        * outputs.clock.dt_
        / outputs.time_scales[state(synapses, "_synaptic_post")[chosen]]
    )
    slow = state(synapses, "slow_trace")[chosen] * np.exp(-to_peak / state(outputs, "tau_m"))
    fast = state(synapses, "fast_trace")[chosen] * np.exp(-to_peak / state(outputs, "tau_s"))
    return np.where(lag >= 0, state(outputs, "V_0") * (slow - fast), state(synapses, "k_settled")[chosen])

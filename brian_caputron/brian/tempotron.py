"""The output layer, its synapses and winner-take-all, as Brian2 objects."""

from typing import Any

import numpy as np
from brian2 import Equations, NeuronGroup, SpikeSource, Subgroup, Synapses, check_units, ms, second
from numpy.typing import NDArray

from brian_caputron.brian.inputs import EncoderGroup
from brian_caputron.brian.support import on_clock_of, parent_of, state
from brian_caputron.core.checks import check_count, check_flag, check_type
from brian_caputron.core.dynamics import THRESHOLD, Trials
from brian_caputron.core.grid import NO_STEP
from brian_caputron.core.kernel import Kernel
from brian_caputron.errors import InputError, InputTypeError

KERNEL = """
dslow/dt = -slow/tau_m : 1
dfast/dt = -fast/tau_s : 1
"""
# A group has one method of integration. Beside a user's equations, which may need Euler's, the kernel is
# solved apart so that it stays exact.
KERNEL_APART = """
slow : 1
fast : 1
"""
DECAY = """
slow *= exp(-dt/tau_m)
fast *= exp(-dt/tau_s)
"""
NEURON = """
v = slow - fast {term} : 1  # Equation 2
peak : 1
peak_step : integer
spike_step : integer
step : integer  # counted from the start of the trial
live : boolean  # cleared by winner-take-all
tau_m : second (shared, constant)
tau_s : second (shared, constant)
V_0 : 1 (shared, constant)
"""
TRACK_PEAK = """
step += 1
rising = int(live and v > peak)
peak_step += rising*(step - peak_step)
peak = rising*v + (1 - rising)*peak
"""
AT_REST = {
    "slow": 0,
    "fast": 0,
    "peak": 0,
    "peak_step": NO_STEP,
    "spike_step": NO_STEP,
    "step": -1,
    "live": True,
}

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


class TempotronGroup(NeuronGroup):
    """Neurons whose potential ``v`` is a weighted sum of kernels, and which fire once in a trial, at v ≥ 1.

    Besides ``v``, each has its ``peak`` so far, and the ``peak_step`` and ``spike_step`` of the present trial
    (−1 for none).

    Parameters
    ----------
    N
        The number of neurons.
    tau_m, tau_s
        The kernel's time constants; 15 ms and 5 ms unless given.
    kernel
        A ``Kernel``, in place of the time constants.
    shunting
        Ignore the input that comes after the neuron's own spike.
    term
        An expression of your own, without unit, that is added to ``v``.
    equations
        The equations of that term's variables. They are not reset between trials. ``method`` then applies to
        them alone: the kernel stays exact.
    **options
        As for ``NeuronGroup``: ``dt``, ``clock``, ``name``, ``namespace``, ``method``…
    """

    @check_units(tau_m=second, tau_s=second)
    def __init__(
        self,
        N: int,
        tau_m: Any = None,
        tau_s: Any = None,
        *,
        kernel: Kernel | None = None,
        shunting: bool = False,
        term: str = "",
        equations: Any = "",
        **options: Any,
    ) -> None:
        times = {name: tau for name, tau in (("tau_m", tau_m), ("tau_s", tau_s)) if tau is not None}
        if kernel is not None and times:
            raise InputError("Give either kernel or tau_m and tau_s, not both.")
        kernel = check_type("kernel", kernel, Kernel) or Kernel(**times)
        self.shunting, self._term = check_flag("shunting", shunting), term
        model = Equations(NEURON.format(term=f"+ ({term})" if term else "")) + equations
        apart = bool(model.diff_eq_names)
        model += KERNEL_APART if apart else KERNEL
        if not apart:
            options.setdefault("method", "exact")
        options.setdefault("name", "tempotrongroup*")
        threshold = f"live and spike_step == {NO_STEP} and v >= {THRESHOLD}"
        super().__init__(N, model, threshold=threshold, reset="spike_step = step", **options)
        if apart:
            self.run_regularly(DECAY, when="groups", order=self.order + 1, name=f"{self.name}_decay")
        self.run_regularly(TRACK_PEAK, when="before_thresholds", name=f"{self.name}_peak")
        self.tau_m, self.tau_s, self.V_0 = kernel.tau_m * ms, kernel.tau_s * ms, kernel.v0
        for name, value in AT_REST.items():
            setattr(self, name, value)

    @property
    def kernel(self) -> Kernel:
        """The kernel of the present ``tau_m``, ``tau_s`` and ``V_0``, which can be set between runs."""
        tau_m, tau_s, v0 = (state(self, name).item() for name in ("tau_m", "tau_s", "V_0"))
        return Kernel(tau_m * second, tau_s * second, v0)

    def resolve_all(
        self, identifiers: Any, run_namespace: Any, user_identifiers: Any = None, *args: Any, **kwargs: Any
    ) -> Any:
        """Spare the user Brian2's warning when their script has a ``tau_m`` or a ``step`` of its own."""
        theirs = set(identifiers if user_identifiers is None else user_identifiers)
        theirs -= {*AT_REST, "tau_m", "tau_s", "V_0"}
        return super().resolve_all(identifiers, run_namespace, theirs, *args, **kwargs)

    def reset_trial(self) -> None:
        """Return to rest, ready for the next trial."""
        for name, value in AT_REST.items():
            state(self, name)[:] = value


class TempotronSynapses(Synapses):
    """Synapses from any spiking group onto a ``TempotronGroup``. A spike adds ``w`` kernels to ``v``.

    Call ``connect`` and set ``w`` and ``delay`` as for any ``Synapses``. With ``plastic=False`` they keep no
    traces for learning, and run faster. Further options are those of ``Synapses``; the clock is the target's.
    """

    def __init__(self, source: Any, target: TempotronGroup, *, plastic: bool = True, **options: Any) -> None:
        if not isinstance(target, TempotronGroup):
            raise InputTypeError(
                f"The target must be a whole TempotronGroup, not a {type(target).__name__}. "
                'To reach some of its neurons, use a condition: connect("j < 2").'
            )
        if not (isinstance(source, SpikeSource) and "spike" in source.events):
            raise InputTypeError(
                "The source must be a group that spikes, such as a PoissonGroup or a NeuronGroup with a "
                f"threshold, not {source!r:.60}."
            )
        self.plastic = check_flag("plastic", plastic)
        self._given_source = source  # a subgroup that stands in for it would not keep it alive
        fires_once = isinstance(parent_of(source), EncoderGroup)
        traces = START_TRACES if fires_once else SETTLE_KERNEL + ADVANCE_TRACES
        on_pre = f"arriving = {_arriving(source, target)}" + (traces if plastic else "") + TRANSMIT
        options.setdefault("name", "tempotronsynapses*")
        model = "w : 1" + (TRACES if plastic else "")
        super().__init__(_without_w(source), target, model, on_pre=on_pre, **on_clock_of(target, options))

    def weight_matrix(self) -> NDArray[np.float64]:
        """The weights in shape (outputs, inputs), with 0 where there is no synapse."""
        matrix = np.zeros((len(self.target), len(self.source)))
        np.add.at(matrix, (self.j[:], self.i[:]), self.w[:])
        return matrix

    def reset_trial(self) -> None:
        """Forget the spikes of the trial that has ended, also those that a delay still holds back."""
        longest = state(self.pre, "delay").max(initial=0)
        if longest and self.pre.queue is not None:
            for _ in range(int(longest / self.source.clock.dt_) + 2):
                self.pre.queue.advance()
        if self.plastic:
            for name in ("slow_trace", "fast_trace", "trace_step", "k_settled"):
                state(self, name)[:] = 0


def _arriving(source: Any, target: TempotronGroup) -> str:
    """The number of spikes that one event of the source stands for."""
    factors = ["spikes_in_step_pre" if "spikes_in_step" in source.variables else "1"]
    if target.shunting:
        factors.append(f"int(spike_step_post == {NO_STEP})")
    if source.clock is not target.clock:  # a finer clock still ticks after the last step of a trial
        factors.append("int(step_post >= 0)")
    return "*".join(factors)


def _without_w(source: Any) -> Any:
    """Brian2 refuses a synaptic ``w`` if the source has one too, as adaptive neurons usually do."""
    if "w" not in source.variables:
        return source
    view = Subgroup(parent_of(source), source.start, source.stop)
    del view.variables._variables["w"]
    return view


class WinnerTakeAll(Synapses):
    """The first spike in a ``TempotronGroup`` ends the trial for all its neurons: no more spikes or peaks.

    Neurons that reach the threshold in the same step all fire. With ``size``, each run of that many
    neurons competes on its own.
    """

    def __init__(self, group: TempotronGroup, *, size: int | None = None, **options: Any) -> None:
        if not isinstance(group, TempotronGroup):
            raise InputTypeError(f"WinnerTakeAll needs a whole TempotronGroup, not a {type(group).__name__}.")
        size = len(group) if size is None else check_count("size", size)
        if len(group) % size:
            raise InputError(f"size ({size}) must divide the number of neurons ({len(group)}).")
        options.setdefault("name", "winnertakeall*")
        super().__init__(group, group, on_pre="live_post = False", **on_clock_of(group, options))
        winners, rivals = np.divmod(np.arange(len(group) * size), size)
        self.connect(i=winners, j=winners // size * size + rivals)


def trials_of(outputs: TempotronGroup, copies: int = 1) -> Trials:
    """The present trial of each of ``copies`` networks that share the group."""
    names = ("spike_step", "peak", "peak_step")
    return Trials(*(state(outputs, name).reshape(copies, -1).copy() for name in names))


def kernel_at_peak(synapses: TempotronSynapses, chosen: NDArray[np.intp]) -> NDArray[np.float64]:
    """Equation 4 for the ``chosen`` synapses: ``SETTLE_KERNEL``, once more at the end of the trial."""
    outputs = synapses.target
    lag = state(outputs, "peak_step")[state(synapses, "_synaptic_post")[chosen]]
    lag -= state(synapses, "trace_step")[chosen]
    to_peak = np.maximum(lag, 0) * outputs.clock.dt_
    slow = state(synapses, "slow_trace")[chosen] * np.exp(-to_peak / state(outputs, "tau_m"))
    fast = state(synapses, "fast_trace")[chosen] * np.exp(-to_peak / state(outputs, "tau_s"))
    return np.where(lag >= 0, state(outputs, "V_0") * (slow - fast), state(synapses, "k_settled")[chosen])

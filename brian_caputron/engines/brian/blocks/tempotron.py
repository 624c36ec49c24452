"""A layer of Tempotrons, and winner-take-all, as Brian2 objects."""

import re
from typing import Any

import numpy as np
from brian2 import Equations, NeuronGroup, Synapses, check_units, ms, second
from brian2.utils.stringtools import get_identifiers
from numpy.typing import NDArray

from brian_caputron.core.checks import check_choice, check_count, check_flag, check_type
from brian_caputron.core.grid import NO_STEP
from brian_caputron.engines.brian.order import require_order
from brian_caputron.engines.brian.shared_code import share_code
from brian_caputron.engines.brian.support import on_clock_of, state
from brian_caputron.errors import InputError, InputTypeError
from brian_caputron.model.kernel import Kernel
from brian_caputron.model.network import THRESHOLD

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
v = slow - fast {terms} : 1  # Equation 2
v_seen : 1  # by the threshold, in the latest step: before any reset
peak : 1
peak_step : integer
spike_step : integer  # of the first spike
step : integer  # counted from the start of the trial
trial_count : integer  # rises as a trial begins
live : boolean  # cleared by winner-take-all
tau_m : second (shared, constant)
tau_s : second (shared, constant)
V_0 : 1 (shared, constant)
"""
PEAK_STARTS_AT_BIAS = "peak += int(step < 0)*bias"
TRACK_PEAK = """
trial_count += int(step < 0)
step += 1
v_seen = v
rising = int(live and v_seen > peak)
peak_step += rising*(step - peak_step)
peak = rising*v_seen + (1 - rising)*peak
"""
TRACK_MEAN = "v_mean = (v_mean*step + v_seen)/(step + 1)"
DRIVE = """
slow += drive*V_0
fast += drive*V_0
"""
SCORES = {"peak": "peak", "end": "v_seen", "mean": "v_mean"}
"""The variable that each read-out takes."""

NOTE_FIRST_SPIKE = f"spike_step += int(spike_step == {NO_STEP})*(step - spike_step)\n"
RESET_CODES = {"once": "", "subtract": f"slow -= {THRESHOLD}", "zero": "slow = fast"}
AT_REST = {
    "slow": 0,
    "fast": 0,
    "v_seen": 0,
    "peak": 0,
    "peak_step": NO_STEP,
    "spike_step": NO_STEP,
    "step": -1,
    "live": True,
}
RETURN_TO_REST = "\n".join(f"{name} = {value}" for name, value in AT_REST.items())
NOT_REFRACTORY = {"lastspike": -1e4, "not_refractory": True}  # as Brian2 starts them


class TempotronGroup(NeuronGroup):
    """Neurons whose potential ``v`` is a weighted sum of kernels plus a ``bias``, and which fire at v ≥ 1.

    Besides ``v``, each has its ``peak`` so far, and the ``peak_step`` and first ``spike_step`` of the present
    trial (−1 for none).

    Parameters
    ----------
    N
        The number of neurons.
    tau_m, tau_s
        The kernel's time constants; 15 ms and 5 ms unless given.
    kernel
        A ``Kernel``, in place of the time constants.
    reset
        ``"once"``: one spike in a trial. ``"subtract"``: a spike takes 1 from ``v``. ``"zero"``: it returns
        ``v`` to the bias. None: no spikes. Or Brian2 code of your own, such as ``"v = 0.2; tired += 0.1"``.
    bias
        The potential at rest: a number, or one for each neuron.
    time_scales, drive
        Likewise: a factor on both time constants, and a weight that arrives at every step. They become the
        variables ``time_scale`` and ``drive``.
    readout
        What ``scores`` holds: the ``"peak"``, the ``"mean"``, or with ``"end"`` the latest potential.
    shunting
        Ignore the input that comes after the neuron's one spike.
    term
        An expression of your own, without unit, that is added to ``v``.
    equations
        The equations of your own variables. They are not reset between trials. ``method`` then applies to
        them alone: the kernel stays exact.
    **options
        As for ``NeuronGroup``: ``refractory``, ``dt``, ``clock``, ``name``, ``namespace``, ``method``…
    """

    @check_units(tau_m=second, tau_s=second, bias=1)
    def __init__(
        self,
        N: int,
        tau_m: Any = None,
        tau_s: Any = None,
        *,
        kernel: Kernel | None = None,
        reset: str | None = "once",
        bias: Any = None,
        time_scales: Any = None,
        drive: Any = None,
        readout: str = "peak",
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
        self._reset, self._readout = reset, check_choice("readout", readout, SCORES)
        if shunting and reset != "once":
            raise InputError(f'shunting is for neurons that fire once: use reset="once", not {reset!r}.')
        model, self.has_bias = _model(term, equations)
        if bias is not None and not self.has_bias:
            raise InputError(
                "Your term or equations have a bias of their own. Rename it, or leave out bias=."
            )
        apart = bool(model.diff_eq_names)
        self.is_scaled, self.is_driven = time_scales is not None, drive is not None
        model += KERNEL_APART if apart else self.with_time_scales(KERNEL)
        model += (
            "time_scale : 1 (constant)\n" * self.is_scaled
            + "drive : 1\n" * self.is_driven
            + "v_mean : 1" * (readout == "mean")
        )
        if not apart:
            options.setdefault("method", "exact")
        options.setdefault("name", "tempotrongroup*")
        super().__init__(N, model, **_with_firing(reset, options))
        if apart:
            self.run_regularly(
                self.with_time_scales(DECAY), when="groups", order=self.order + 1, name=f"{self.name}_decay"
            )
        tracking = PEAK_STARTS_AT_BIAS * self.has_bias + TRACK_PEAK + TRACK_MEAN * (readout == "mean")
        self._tracker = self.run_regularly(tracking, when="before_thresholds", name=f"{self.name}_peak")
        self.tau_m, self.tau_s, self.V_0 = kernel.tau_m * ms, kernel.tau_s * ms, kernel.v0
        for name, value in AT_REST.items():
            setattr(self, name, value)
        if bias is not None:
            self.bias = _for_each("bias", bias, len(self))
        if self.is_scaled:
            self.time_scale = _for_each("time_scales", time_scales, len(self), above=0)
        self._driver = None
        if self.is_driven:
            self.drive = _for_each("drive", drive, len(self))
            self._driver = self.run_regularly(DRIVE, when="before_synapses", name=f"{self.name}_drive")

    def before_run(self, run_namespace: Any = None) -> None:
        for last in (self.resetter.get("spike"), self._driver):
            require_order(self.state_updater, self._tracker, self.thresholder["spike"], last)
        share_code(self)
        super().before_run(run_namespace)

    def with_time_scales(self, code: str, suffix: str = "") -> str:
        """``code``, with each neuron's own time constants. In synapses, their names have a ``suffix``."""
        return (
            re.sub(rf"\btau_[ms]{suffix}\b", rf"(\g<0>*time_scale{suffix})", code) if self.is_scaled else code
        )

    @property
    def time_scales(self) -> NDArray[np.float64]:
        return np.array(state(self, "time_scale"), np.float64) if self.is_scaled else np.ones(len(self))

    @property
    def kernel(self) -> Kernel:
        """The kernel of the present ``tau_m``, ``tau_s`` and ``V_0``, which can be set between runs."""
        tau_m, tau_s, v0 = (state(self, name).item() for name in ("tau_m", "tau_s", "V_0"))
        return Kernel(tau_m * second, tau_s * second, v0)

    @property
    def reset(self) -> str | None:
        return self._reset

    @property
    def term(self) -> str:
        return self._term

    @property
    def readout(self) -> str:
        return self._readout

    @property
    def scores(self) -> NDArray[np.float64]:
        """Each neuron's peak in the present trial, or what else ``readout`` names."""
        return state(self, SCORES[self._readout]).copy()

    def resolve_all(
        self, identifiers: Any, run_namespace: Any, user_identifiers: Any = None, *args: Any, **kwargs: Any
    ) -> Any:
        """Spare the user Brian2's warning when their script has a ``tau_m`` or a ``step`` of its own."""
        theirs = set(identifiers if user_identifiers is None else user_identifiers)
        theirs -= {*AT_REST, "tau_m", "tau_s", "V_0", "bias", "drive", "time_scale", "trial_count", "v_mean"}
        return super().resolve_all(identifiers, run_namespace, theirs, *args, **kwargs)

    def reset_trial(self) -> None:
        """Return to rest and end any refractory period, ready for the next trial."""
        for name, value in (AT_REST if self._refractory is False else AT_REST | NOT_REFRACTORY).items():
            state(self, name)[:] = value


def _model(term: str, equations: Any) -> tuple[Equations, bool]:
    """The equations without the kernel's, and whether they have our bias. A user's own goes first."""
    theirs = Equations("") + equations
    has_bias = "bias" not in get_identifiers(term) | theirs.names | theirs.identifiers
    terms = "+ bias " * has_bias + (f"+ ({term})" if term else "")
    return Equations(NEURON.format(terms=terms) + "bias : 1" * has_bias) + theirs, has_bias


def _for_each(name: str, given: Any, neurons: int, above: float = -np.inf) -> NDArray[np.float64]:
    values = np.asarray(given)
    if (
        values.shape not in ((), (neurons,))
        or values.dtype.kind not in "iuf"
        or not (np.isfinite(values) & (values > above)).all()
    ):
        number = "a number" if above == -np.inf else f"a number above {above}"
        raise InputError(
            f"{name} must be {number}, or one for each of the {neurons} neurons, not {given!r:.60}."
        )
    return values.astype(np.float64)


def _with_firing(reset: Any, options: dict[str, Any]) -> dict[str, Any]:
    """``options``, with the threshold and the reset that ``NeuronGroup`` takes."""
    if "threshold" in options:
        raise InputTypeError("A Tempotron's threshold is 1. To move it, give the group a bias or a term.")
    if reset is None:  # an event that never occurs, so that monitors and synapses still attach
        return {**options, "events": {**options.get("events", {}), "spike": "False"}}
    if not (isinstance(reset, str) and (reset in RESET_CODES or "=" in reset)):
        raise InputError(
            f'reset must be "once", "subtract", "zero", None, or Brian2 code such as "v = 0", not {reset!r}.'
        )
    unspent = f"spike_step == {NO_STEP} and " if reset == "once" else ""
    code = RESET_CODES[reset] if reset in RESET_CODES else _assigning_slow(reset)
    return {**options, "threshold": f"live and {unspent}v >= {THRESHOLD}", "reset": NOTE_FIRST_SPIKE + code}


def _assigning_slow(code: str) -> str:
    """``v`` is a subexpression, which Brian2 cannot assign. So ``v = x`` moves the membrane's part of it."""

    def rewritten(match: re.Match[str]) -> str:
        operator, value = match["operator"], match["value"].strip()
        return f"slow += (v {operator} ({value})) - v" if operator else f"slow += ({value}) - v"

    return re.sub(
        r"(?:^|(?<=;))[ \t]*v[ \t]*(?P<operator>[-+*/]?)=(?P<value>[^;#\n]+)", rewritten, code, flags=re.M
    )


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

    def before_run(self, run_namespace: Any) -> None:
        require_order(self.source.thresholder["spike"], self.pre)
        super().before_run(run_namespace)


def score_steps(group: TempotronGroup) -> NDArray[np.int32]:
    """The step of each of ``group.scores``. A neuron that never rose was at its highest from the start."""
    return np.maximum(state(group, "peak_step" if group.readout == "peak" else "step"), 0)

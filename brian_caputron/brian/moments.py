"""A fitted poster's model in Brian2: synapses that mix the input, and a group that keeps its moments."""

from typing import Any

import numpy as np
from brian2 import NeuronGroup, Synapses, ms
from numpy.typing import NDArray

from brian_caputron.core.checks import check_count
from brian_caputron.core.units import duration_ms
from brian_caputron.cumulants.perceptron import CumulantPerceptron
from brian_caputron.engines.brian.order import firing_of, require_order
from brian_caputron.engines.brian.support import on_clock_of, state
from brian_caputron.errors import InputError, InputTypeError

UNIT = """
v = drive + psp : 1  # the poster's y, a name that most scripts use for their labels
drive : 1  # from a continuous source
dpsp/dt = -psp/tau : 1  # from spikes
origin : 1  # the first v; moments about it do not cancel where v lies far from 0
m1 : 1  # the running means of v - origin and of its powers
m2 : 1
m3 : 1
m4 : 1
steps : integer
Y1 = origin + m1 : 1
Y2 = m2 - m1**2 : 1
Y3 = m3 - 3*m1*m2 + 2*m1**3 : 1
Y4 = m4 - 4*m1*m3 - 3*m2**2 + 12*m1**2*m2 - 6*m1**4 : 1
Z = alpha1*Y1 + alpha2*Y2 + alpha3*Y3 + alpha4*Y4 + bias : 1
bias : 1 (constant)
alpha1 : 1 (shared, constant)
alpha2 : 1 (shared, constant)
alpha3 : 1 (shared, constant)
alpha4 : 1 (shared, constant)
tau : second (shared, constant)
"""
ACCUMULATE = """
origin += int(steps == 0)*(v - origin)
steps += 1
m1 += (v - origin - m1)/steps
m2 += ((v - origin)**2 - m2)/steps
m3 += ((v - origin)**3 - m3)/steps
m4 += ((v - origin)**4 - m4)/steps
"""


class CumulantGroup(NeuronGroup):
    """One unit for each class. Each keeps the cumulants ``Y1`` … ``Y4`` of its input ``v`` so far, and ``Z``.

    Parameters
    ----------
    model
        A fitted ``CumulantPerceptron.from_poster``.
    copies
        The number of samples that run side by side.
    **options
        As for ``NeuronGroup``. To classify spikes, use the model's ``dt``.
    """

    def __init__(self, model: CumulantPerceptron, *, copies: int = 1, **options: Any) -> None:
        if np.ndim(getattr(model, "alpha_", 0)) != 1:
            raise InputError("CumulantGroup needs a fitted model from CumulantPerceptron.from_poster().")
        self.copies = check_count("copies", copies)
        self.classes, self.weights = model.classes_, np.array(model.weights_)
        self.fitted_dt = duration_ms(model.dt, "dt") * ms
        options.setdefault("method", "exact")
        options.setdefault("name", "cumulantgroup*")
        super().__init__(copies * len(self.classes), UNIT, **options)
        # At the end of a step, so that the spikes of this step are in v.
        self._accumulator = self.run_regularly(
            ACCUMULATE, when="end", order=-1, name=f"{self.name}_accumulate"
        )
        self.tau, self.bias = duration_ms(model.tau, "tau") * ms, np.tile(model.bias_, copies)
        for order, alpha in zip(model.orders_, model.alpha_, strict=True):
            setattr(self, f"alpha{order}", alpha)

    @property
    def outputs(self) -> NDArray[np.float64]:
        """Z so far, of shape (copies, classes)."""
        return np.array(self.Z[:]).reshape(self.copies, -1)

    @property
    def predictions(self) -> NDArray[Any]:
        """The label with the highest Z so far, for each copy."""
        return self.classes[self.outputs.argmax(axis=1)]

    def reset_trial(self) -> None:
        """Forget the input so far, ready for the next sample."""
        for name in ("psp", "origin", "m1", "m2", "m3", "m4", "steps"):
            state(self, name)[:] = 0


class CumulantSynapses(Synapses):
    """y = Bx: already connected, with the model's B in ``w``.

    ``source`` has one neuron for each channel, copy after copy. With ``variable``, x is that variable of
    the source, such as one that reads a ``TimedArray``. Without it, x is the source's spike trains, filtered
    with the model's ``tau``. Further options are those of ``Synapses``; the clock is the target's.
    """

    def __init__(
        self, source: Any, target: CumulantGroup, variable: str | None = None, **options: Any
    ) -> None:
        if not isinstance(target, CumulantGroup):
            raise InputTypeError(f"The target must be a whole CumulantGroup, not a {type(target).__name__}.")
        units, channels = target.weights.shape
        if len(source) != target.copies * channels:
            raise InputError(
                f"The source has {len(source)} neurons, but {target.copies} × {channels} channels need "
                f"{target.copies * channels}."
            )
        if variable is not None and variable not in source.variables:
            raise InputError(f"The source has no variable {variable!r}.")
        self._filters_spikes = variable is None
        if self._filters_spikes:
            count = "spikes_in_step_pre" if "spikes_in_step" in source.variables else "1"
            equations = {"model": "w : 1", "on_pre": f"psp_post += {count}*w"}
        else:
            equations = {"model": f"w : 1\ndrive_post = w*{variable}_pre : 1 (summed)"}
            # Brian2 looks up the names in a source's subexpression here, not in the source.
            options.setdefault("namespace", getattr(source, "namespace", None))
        options.setdefault("name", "cumulantsynapses*")
        super().__init__(source, target, **equations, **on_clock_of(target, options))
        copy, unit, channel = np.indices((target.copies, units, channels)).reshape(3, -1)
        self.connect(i=copy * channels + channel, j=copy * units + unit)
        self.w = target.weights[unit, channel]

    def before_run(self, run_namespace: Any) -> None:
        fitted, actual = self.target.fitted_dt, self.target.clock.dt
        if self._filters_spikes and abs(actual - fitted) > 1e-6 * fitted:
            raise InputError(
                f"The model was fitted on spikes filtered at dt = {fitted}, but the CumulantGroup runs at "
                f"{actual}, which shifts every cumulant. Use one dt for both."
            )
        if self._filters_spikes:
            require_order(firing_of(self.source), self.pre)
            require_order(self.target.state_updater, self.pre, self.target._accumulator)
        super().before_run(run_namespace)

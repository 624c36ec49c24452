"""The list of known mistakes: what each is called, how to mend it, and how to make it."""

from typing import Any, NamedTuple

import numpy as np

from brian_caputron.core.grid import TimeGrid
from brian_caputron.core.kernel import Kernel


class Fault(NamedTuple):
    """``changes`` are fields of ``Variant``."""

    name: str
    explanation: str
    changes: dict[str, Any]


def _ways(name: str, *ways: tuple[Any, ...]) -> list[Fault]:
    """Each way is an explanation, followed by the variants that it covers."""
    return [Fault(name, explanation, changes) for explanation, *variants in ways for changes in variants]


def _fixed(**settings: Any) -> dict[str, Any]:
    return {"fixed": tuple(settings.items())}


def _resets(instead: str, *of: str | None) -> dict[str, Any]:
    return {"resets": tuple((reset, instead) for reset in of)}


OFF_BY_ONE, STRICT, NORMALISED, EULER = "off-by-one step", "> for >=", "normalised kernel", "forward Euler"
FLOAT32, FEW_DIGITS, FACTOR = "float32 rounding", "too few digits", "constant factor"
_LATE = "Input spikes arrive one step late: a spike at step k first shows in V at step k + 1."
_EARLY = "Input spikes act one step early: decay first, then add them, so that K(0) = 0."
_PEAK_OF_1 = "The kernel is scaled to a peak of 1. Multiply by the record's v0 instead."
_LINEAR = "Each step multiplies by 1 − dt/τ. Multiply by exp(−dt/τ) instead."
_GAMMAS = 'gamma "equation" divides by Γ(1−α), and "authors" by Γ(α).'

IN_ANY_TRIAL = (
    *_ways(
        OFF_BY_ONE,
        ("Spike steps are one too high: count them from 0.", {"spike_lag": 1}),
        ("Spike steps are one too low: step k is at time k·dt.", {"spike_lag": -1}),
        (_LATE, {"input_lag": 1, "update_lag": 1, "shunting_lag": -1}, {"input_lag": 1, "update_lag": 1}),
        (_LATE, {"input_lag": 1}),
        (_EARLY, {"input_lag": -1, "update_lag": -1}, {"input_lag": -1}),
        ("The threshold is tested on the V of the step before.", {"threshold_lag": 1}),
        ("Traces are one step late: record V after the decay, not before.", {"trace_lag": 1}),
    ),
    *_ways(STRICT, ("An output must fire when its V is exactly 1.", {"output_test": np.greater})),
    *_ways(NORMALISED, (_PEAK_OF_1, {"normalised": True})),
    *_ways(EULER, (_LINEAR, {"euler": True})),
    *_ways(
        FLOAT32,
        ("The weights are held in single precision.", {"weight_type": np.float32}),
        ("The differences are no larger than single precision makes them.", {"coarse": FLOAT32}),
    ),
    *_ways(
        FEW_DIGITS,
        ('The numbers were rounded when written. Print them with "%.17g".', {"coarse": FEW_DIGITS}),
    ),
    *_ways(
        "merged spikes",
        ("Two spikes of one input in one step count as one. Add both.", {"merges_spikes": True}),
    ),
    *_ways("ignored v0", ("Each weight that arrives must be multiplied by v0.", _fixed(v0=1.0))),
    *_ways("ignored dt", ("The step is always the paper's 15/49 ms.", _fixed(dt=TimeGrid().dt))),
    *_ways(
        "ignored time constants",
        ("They are always the paper's 15 and 5 ms.", _fixed(tau_m=Kernel().tau_m, tau_s=Kernel().tau_s)),
    ),
)

IN_THE_CLASSIFIER = (
    *_ways(
        OFF_BY_ONE,
        ("The encoder fires one step late: its first addition is at step 0.", {"encoder_lag": 1}),
        ("The update takes K one step beside the peak.", {"update_lag": 1}, {"update_lag": -1}),
        ("Shunting begins a step early: input in the step of the spike still counts.", {"shunting_lag": -1}),
    ),
    *_ways(
        STRICT,
        ("The encoder must fire when its sum is exactly 1.", {"encoder_test": np.greater}),
        (
            "Encoder and outputs must both fire at exactly 1.",
            {"encoder_test": np.greater, "output_test": np.greater},
        ),
    ),
    *_ways(NORMALISED, (_PEAK_OF_1, {"normalised": True, "true_kernel_in_update": True})),
    *_ways(EULER, (_LINEAR, {"euler": True, "true_kernel_in_update": True})),
    *_ways(
        "Γ(α) for Γ(1−α)",
        (_GAMMAS, {"other_gamma": True}),
        (f"Γ(α) is used whatever the case says. {_GAMMAS}", _fixed(gamma="authors")),
    ),
    *_ways("ignored gamma", (f"Γ(1−α) is used whatever the case says. {_GAMMAS}", _fixed(gamma="equation"))),
    *_ways(
        "no winner-take-all",
        (
            "The first output spike must end the trial: no later spike or peak counts.",
            _fixed(winner_take_all=False),
        ),
    ),
    *_ways(
        "always winner-take-all",
        ("With winner_take_all false, the trial runs to its end.", _fixed(winner_take_all=True)),
    ),
    *_ways(
        "ignored shunting",
        ("With shunting, an output hears nothing after the step of its spike.", _fixed(shunting=False)),
        ("Without shunting, an output hears all input, after its spike too.", _fixed(shunting=True)),
    ),
    *_ways("ignored margin", ("A peak within margin of the threshold gets an update too.", _fixed(margin=0))),
    *_ways(
        "ignored neurons_per_class",
        ("A class has that many outputs, and only its highest learns.", _fixed(neurons_per_class=1)),
    ),
    *_ways("ignored alpha", ("The update is plain gradient descent, without the power.", _fixed(alpha=1))),
    *_ways("ignored learning_rate", ("The rate is always the paper's 0.05.", _fixed(rate=0.05))),
    *_ways(
        "target −1 as a class",
        ("A target of −1 asks for silence, not for the last class.", {"silence_is_last_class": True}),
    ),
    *_ways(
        "flipped sign",
        ("The update must be new weights less old ones, and raise a silent target.", {"update_factor": -1.0}),
    ),
    *_ways(
        "c of the whole matrix",
        ("c must be the lowest weight of each output's own row.", {"lowest_of_all": True}),
    ),
    *_ways(FACTOR, ("Every update is {factor:.6g} times the right one.", {"update_factor": None})),
)

IN_LAYERS = (
    *_ways(
        OFF_BY_ONE,
        ("Hidden spikes arrive one step late: pass them on in their own step.", {"layer_lag": 1}),
    ),
    *_ways("ignored delays", ("Every spike arrives at once.", {"delay_unit": "none"})),
    *_ways("delays in ms", ("Delays are numbers of steps.", {"delay_unit": "ms"})),
    *_ways(
        "wrong reset",
        ('"zero" must set a to b, not subtract 1.', _resets("subtract", "zero")),
        ('"subtract" must take 1 from a, not set V to 0.', _resets("zero", "subtract")),
        (
            '"zero" must set a to b and keep b, so that earlier input flows on.',
            _resets("clear", "zero"),
            _resets("clear before input", "zero"),
        ),
        ('"zero" must set a to b, which leaves V at the bias.', _resets("zero with the bias", "zero")),
        ("A spike must reset its neuron.", _resets("nothing", "subtract", "zero")),
        ('With "subtract" or "zero", a neuron fires again.', _resets("once", "subtract", "zero")),
        (
            'With "once", a neuron fires once and is not reset.',
            *(_resets(instead, "once") for instead in ("nothing", "subtract", "zero")),
        ),
        ('With "never", a neuron does not fire.', _resets("once", None), _resets("subtract", None)),
    ),
    *_ways("V after the reset", ("Record V before the reset of its step.", {"records_after_reset": True})),
    *_ways("ignored bias", ("The potential is a − b + bias.", {"ignores_bias": True})),
    *_ways(
        "one kernel for all layers", ("Each layer has its own tau_m, tau_s and v0.", {"first_kernel": True})
    ),
    *_ways(
        "flipped filter",
        ("A filter's first weight meets the top left of its patch, as in PyTorch.", {"flips_filters": True}),
    ),
)

# The order in which a report names them: time, then dynamics and learning, and precision last.
_ALL = (*IN_ANY_TRIAL, *IN_THE_CLASSIFIER, *IN_LAYERS)
NAMES = sorted(dict.fromkeys(fault.name for fault in _ALL), key=lambda name: name in (FLOAT32, FEW_DIGITS))

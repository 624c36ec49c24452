"""What the trials that fail have in common, and most of the others have not."""

import numpy as np

from brian_caputron.compare.layered_cases import features_of
from brian_caputron.compare.record import LEARNING, SETTINGS, fields_of
from brian_caputron.compare.trials import Case, Expected

Traits = dict[str, object]
MOST, SHOWN = 3, (*SETTINGS, *LEARNING)


def traits_of(case: Case, expected: Expected) -> Traits:
    spikes = [step for step, _ in expected.events()]
    inputs = case.input_indices * case.grid.steps + case.input_steps
    events = {
        "drives": case.drives is not None,
        "an input that fires again": len(np.unique(case.input_indices)) < len(inputs),
        "two spikes of one input in one step": len(np.unique(inputs)) < len(inputs),
        "a neuron that fires": len(spikes) > 0,
        "two neurons that fire in one step": len(np.unique(spikes)) < len(spikes),
        "a negative weight": any(layer.weights.min() < 0 for layer in case.network.layers),
    }
    present = [*(name for name in events if events[name]), *sorted(features_of(case.network))]
    settings = {name: value for name, value in fields_of(case).items() if name in SHOWN}
    return dict.fromkeys(present, True) | settings


def shared(failing: list[Traits], passing: list[Traits]) -> list[str]:
    """Each such trait, with how many passing trials have it too. The most telling come first."""
    found = []
    if all("alpha" in trial for trial in failing):  # without an update, a trial could not fail as these do
        passing = [trial for trial in passing if "alpha" in trial]
    for name in (name for name in failing[0] if all(name in trial for trial in failing)):
        own, others = {trial[name] for trial in failing}, [trial[name] for trial in passing if name in trial]
        usual = max(dict.fromkeys(others), key=others.count, default=None)
        if len(own) == 1:
            value = own.pop()
            found.append((others.count(value), f"{name} = {_shown(value)}" if name in SHOWN else name))
        elif usual is not None and usual not in own:
            found.append((len(others) - others.count(usual), f"{name} ≠ {_shown(usual)}"))
    telling = sorted((count, text) for count, text in found if count < len(passing) / 3)
    return [f"{text} (as have {count} of {len(passing)} that pass)" for count, text in telling[:MOST]]


def _shown(value: object) -> str:
    return f"{value:.6g}" if isinstance(value, float) else str(value).lower()

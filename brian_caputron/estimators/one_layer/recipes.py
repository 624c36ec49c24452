"""Published recipes, as parameters of ``CaputronClassifier``."""

from typing import Any

from brian_caputron.core.checks import check_choice
from brian_caputron.core.grid import TimeGrid
from brian_caputron.model.kernel import Kernel
from brian_caputron.spikes.encoders import GaussianFields, IntegrateAndFire

PAPER_ALPHA = {"iris": 0.947, "liver": 0.768, "sonar": 0.810, "mnist": 0.800}  # Table 1

_PLAIN_RULE = {"margin": 0.0, "neurons_per_class": 1, "average": False, "decay": False}


def paper_recipe(dataset: str) -> dict[str, Any]:
    is_mnist = check_choice("dataset", str(dataset).lower(), PAPER_ALPHA) == "mnist"
    return {
        **_PLAIN_RULE,
        "alpha": PAPER_ALPHA[dataset.lower()],
        "learning_rate": 0.01 if is_mnist else 0.05,
        "gamma": "authors",
        "epochs": 30,
        "scaled": False,
        "encoder": IntegrateAndFire() if is_mnist else GaussianFields(),
        "kernel": Kernel(),
        "grid": TimeGrid(),
        "winner_take_all": True,
        "readout": "spike",
    }


def tempotron_recipe(tau_m: Any, tau_s: Any) -> dict[str, Any]:
    return {
        **_PLAIN_RULE,
        "alpha": 1.0,
        "learning_rate": 0.003,
        "momentum": 0.99,
        "kernel": Kernel.normalized(tau_m, tau_s),
        "shunting": True,
        "readout": "single",
    }

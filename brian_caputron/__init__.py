"""Spiking classifiers that learn from spike timing."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from brian_caputron import errors as errors

if TYPE_CHECKING:
    from brian_caputron.archive.loading import load
    from brian_caputron.compare.lockstep import crosscheck
    from brian_caputron.core.grid import TimeGrid
    from brian_caputron.cumulants import CumulantPerceptron
    from brian_caputron.decoding import decode, decode_signal
    from brian_caputron.estimators.classifier import CaputronClassifier
    from brian_caputron.estimators.counter import CaputronCounter
    from brian_caputron.estimators.network import CaputronNetwork
    from brian_caputron.estimators.regressor import CaputronRegressor
    from brian_caputron.model.hidden import Conv, Dense, Recurrent
    from brian_caputron.model.kernel import Kernel
    from brian_caputron.search import SwarmSearchCV
    from brian_caputron.spikes.encoders import Encoder, GaussianFields, IntegrateAndFire, LinearLatency
    from brian_caputron.spikes.patterns import SpikePatterns
    from brian_caputron.spikes.quantile_fields import QuantileFields
    from brian_caputron.spikes.stream import SpikeStream

# Each name is imported on first use, so that the command starts without numba or scikit-learn.
_HOMES = {
    "CaputronClassifier": "estimators.classifier",
    "CaputronCounter": "estimators.counter",
    "CaputronNetwork": "estimators.network",
    "CaputronRegressor": "estimators.regressor",
    "Conv": "model.hidden",
    "CumulantPerceptron": "cumulants",
    "Dense": "model.hidden",
    "Encoder": "spikes.encoders",
    "GaussianFields": "spikes.encoders",
    "IntegrateAndFire": "spikes.encoders",
    "Kernel": "model.kernel",
    "LinearLatency": "spikes.encoders",
    "QuantileFields": "spikes.quantile_fields",
    "Recurrent": "model.hidden",
    "SpikePatterns": "spikes.patterns",
    "SpikeStream": "spikes.stream",
    "SwarmSearchCV": "search",
    "TimeGrid": "core.grid",
    "crosscheck": "compare.lockstep",
    "decode": "decoding",
    "decode_signal": "decoding",
    "load": "archive.loading",
}
__all__ = [
    "CaputronClassifier",
    "CaputronCounter",
    "CaputronNetwork",
    "CaputronRegressor",
    "Conv",
    "CumulantPerceptron",
    "Dense",
    "Encoder",
    "GaussianFields",
    "IntegrateAndFire",
    "Kernel",
    "LinearLatency",
    "QuantileFields",
    "Recurrent",
    "SpikePatterns",
    "SpikeStream",
    "SwarmSearchCV",
    "TimeGrid",
    "crosscheck",
    "decode",
    "decode_signal",
    "load",
]


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return __all__

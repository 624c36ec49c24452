"""What the figures need to know of a fitted spiking model, beside its ``network_``."""

from typing import Any

import numpy as np
from matplotlib.ticker import MaxNLocator
from numpy.typing import NDArray
from sklearn.utils import _safe_indexing
from sklearn.utils.validation import check_is_fitted

from brian_caputron.errors import InputError, InputTypeError
from brian_caputron.estimators.base import SpikingEstimator
from brian_caputron.model.network import Network
from brian_caputron.plots.style import plain
from brian_caputron.spikes.patterns import SpikePatterns


def network_of(model: object, plot: str) -> Network:
    if not isinstance(model, SpikingEstimator):
        hint = " Pass its best_estimator_." if hasattr(model, "best_estimator_") else ""
        raise InputTypeError(f"{plot} draws a spiking model, not a {type(model).__name__}.{hint}")
    check_is_fitted(model)
    return model.network_


def is_layered(network: Network) -> bool:
    """Its outputs never fire, and are scored by their potential."""
    return network.layers[-1].reset is None


def output_names(model: SpikingEstimator) -> NDArray[Any]:
    """The classes that have neurons: only the second, for a Tempotron that answers by firing or not."""
    network = model.network_
    if not hasattr(model, "classes_"):
        return np.arange(network.n_outputs)
    return model.classes_[1:] if network.readout == "single" else model.classes_


def input_names(model: SpikingEstimator, X: Any = None) -> tuple[str, ...] | None:
    """In the order of training, which the model gives to any later patterns."""
    return getattr(getattr(model, "spike_profile_", None), "names", None) or getattr(X, "names", None)


def neuron_ticks(neurons: int, names: tuple[str, ...] | None, most: int) -> tuple[list[int], list[str]]:
    """As many of the names as there is room for, or else a few round numbers."""
    if names is not None:
        places = list(range(0, neurons, -(-neurons // most)))
        return places, [plain(names[place], 14) for place in places]
    ticks = MaxNLocator(min(most, 4), integer=True).tick_values(0, max(neurons - 1, 1))
    places = [int(tick) for tick in ticks if 0 <= tick < neurons]
    return places, list(map(str, places))


def start_of(X: Any) -> float:
    """Times count from the event, in a trial that was cut from a recording."""
    return X.start if isinstance(X, SpikePatterns) else 0.0


def one_sample(X: Any, sample: int) -> Any:
    if not (isinstance(sample, int | np.integer) and -len(X) <= sample < len(X)):
        raise InputError(f"sample must be a position in X, from 0 to {len(X) - 1}, not {sample!r}.")
    return _safe_indexing(X, [sample % len(X)])

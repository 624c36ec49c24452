"""How a user asks for hidden layers."""

from collections.abc import Sequence
from dataclasses import MISSING, dataclass, fields
from itertools import pairwise
from typing import Any

import numpy as np

from brian_caputron.core.checks import check_choice, check_count
from brian_caputron.errors import InputError

REPEATED_RESETS = ("subtract", "zero")


def _as_typed(layer: Any) -> str:
    """The call that makes ``layer``, without what is at its default."""
    values = ((field, getattr(layer, field.name)) for field in fields(layer))
    arguments = (
        repr(value) if field.default is MISSING else f"{field.name}={value!r}"
        for field, value in values
        if value != field.default
    )
    return f"{type(layer).__name__}({', '.join(arguments)})"


@dataclass(frozen=True)
class Dense:
    """A hidden layer in which every input reaches every neuron.

    Parameters
    ----------
    neurons
        Their number.
    delays
        How many synapses lead from each input to each neuron, with delays half a τm apart. Or the delays
        themselves, in steps.
    reset
        What a spike does to the neuron's potential: ``"subtract"`` the threshold, or return it to ``"zero"``.

    Examples
    --------
    >>> Dense(128, delays=[0, 2, 8])
    Dense(128, delays=(0, 2, 8))
    """

    neurons: int
    delays: int | Sequence[int] = 1
    reset: str = "subtract"

    def __post_init__(self) -> None:
        object.__setattr__(self, "neurons", check_count("neurons", self.neurons))
        check_choice("reset", self.reset, REPEATED_RESETS)
        delays: Any = self.delays
        if not isinstance(delays, list | tuple | range | np.ndarray):
            object.__setattr__(self, "delays", check_count("delays", delays))
            return
        steps = tuple(check_count("Each of the delays, in steps,", delay, least=0) for delay in delays)
        if not steps or any(earlier >= later for earlier, later in pairwise(steps)):
            raise InputError(f"delays must be a number of synapses, or steps that rise, not {delays!r}.")
        object.__setattr__(self, "delays", steps)

    __repr__ = _as_typed


@dataclass(frozen=True, repr=False)
class Recurrent(Dense):
    """A ``Dense`` layer whose neurons also hear each other, and learn their own time constants.

    It takes the parameters of ``Dense``. A network with such a layer scores a class by its output's mean
    potential.

    >>> Recurrent(128)
    Recurrent(128)
    """


@dataclass(frozen=True)
class Conv:
    """A hidden layer that slides filters over an image, without padding.

    Parameters
    ----------
    channels
        The number of filters. Each has a neuron at every place.
    size
        A filter's height and width.
    stride
        The distance between two places.
    reset
        As in ``Dense``.
    """

    channels: int
    size: int
    stride: int = 1
    reset: str = "subtract"

    def __post_init__(self) -> None:
        for name in ("channels", "size", "stride"):
            object.__setattr__(self, name, check_count(name, getattr(self, name)))
        check_choice("reset", self.reset, REPEATED_RESETS)

    __repr__ = _as_typed


Hidden = tuple[Dense | Conv, ...]


def check_hidden(hidden: Any) -> Hidden | None:
    if hidden is None:
        return None
    if not (isinstance(hidden, list | tuple) and all(isinstance(layer, Dense | Conv) for layer in hidden)):
        raise InputError(
            f"hidden must be a list of Dense, Recurrent and Conv layers, such as [Dense(128)], not "
            f"{hidden!r:.80}. [] is the delay line, and None lets the model choose."
        )
    return tuple(hidden)

"""What the blocks share: access to state, clocks and devices."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np
from brian2 import Group, Subgroup, get_device, prefs
from brian2.devices.device import RuntimeDevice
from numpy.typing import NDArray

from brian_caputron.errors import UnsupportedError


def state(group: Any, name: str) -> NDArray[Any]:
    """A variable's own array. Access by attribute would inspect the call stack, once in every trial."""
    return group.variables[name].get_value()


def parent_of(group: Any) -> Any:
    """The whole group, if ``group`` is a slice of one."""
    return group.source if isinstance(group, Subgroup) else group


def fired(group: Group) -> NDArray[np.int32]:
    """The neuron of each spike of ``group`` in its latest step. A ``PatternGroup``'s may have several."""
    whole = parent_of(group)
    space = state(whole, "_spikespace")
    neurons = space[: space[-1]].copy()
    if "spikes_in_step" in whole.variables:
        neurons = np.repeat(neurons, state(whole, "spikes_in_step")[neurons])
    return (
        neurons
        if whole is group
        else neurons[(neurons >= group.start) & (neurons < group.stop)] - group.start
    )


def on_clock_of(group: Any, options: dict[str, Any]) -> dict[str, Any]:
    """``options``, with the clock of ``group`` unless they name a ``dt`` or a ``clock``."""
    has_own = options.get("dt") is not None or options.get("clock") is not None
    return options if has_own else {**options, "clock": group.clock}


def require_runtime(what: str) -> None:
    if not isinstance(get_device(), RuntimeDevice):
        raise UnsupportedError(
            f"{what} needs a NetworkOperation, which a standalone device never calls. Use Brian2's runtime "
            'device, or train with CaputronClassifier(backend="standalone").'
        )


@contextmanager
def runtime_target() -> Iterator[None]:
    """The preferences under which the engine builds and runs its network.

    Brian2's own choice of target would compile for a minute first; only a chosen target is followed.
    A model is defined in float64, whatever the user's own networks run in.
    """
    require_runtime('backend="brian2"')
    target, dtype = prefs.codegen.target, prefs.core.default_float_dtype
    prefs.codegen.target = "numpy" if target == "auto" else target
    prefs.core.default_float_dtype = np.float64
    try:
        yield
    finally:
        prefs.codegen.target, prefs.core.default_float_dtype = target, dtype

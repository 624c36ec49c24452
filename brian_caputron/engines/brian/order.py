"""The order within a step. A script may change it, and a model would then compute something else."""

import traceback
from itertools import pairwise

from brian2 import BrianObject, Group, Network

from brian_caputron.engines.brian.support import parent_of
from brian_caputron.errors import InputError


def running_network() -> Network:
    """The one that is calling ``before_run``. Brian2 does not pass it on."""
    callers = (frame.f_locals.get("self") for frame, _ in traceback.walk_stack(None))
    return next(caller for caller in callers if isinstance(caller, Network))


def firing_of(source: Group) -> BrianObject:
    """What makes the spikes of ``source``. A ``SpikeGeneratorGroup`` does so itself."""
    whole = parent_of(source)
    return getattr(whole, "thresholder", {}).get("spike", whole)


def require_order(*objects: BrianObject | None) -> None:
    """In ``before_run``: refuse unless those that are not None run in this order."""
    network = running_network()
    place = {one.id: number for number, one in enumerate(network.sorted_objects)}
    for first, second in pairwise(one for one in objects if one is not None and one.id in place):
        if place[first.id] > place[second.id]:
            raise InputError(
                f"In each step {first.name!r} (when={first.when!r}) must run before {second.name!r} "
                f"(when={second.when!r}), or the answers would not be the model's. With the schedule "
                f"{network.schedule} it runs after. Use Brian2's usual schedule, when and order for these."
            )

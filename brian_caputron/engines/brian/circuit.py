"""Finds all that leads to a group of outputs, by following the synapses of a user's script upstream."""

from collections import defaultdict
from collections.abc import Callable
from contextlib import suppress
from typing import Any

from brian2 import Synapses

from brian_caputron.engines.brian.blocks.synapses import TempotronSynapses
from brian_caputron.engines.brian.blocks.tempotron import TempotronGroup, WinnerTakeAll
from brian_caputron.engines.brian.support import parent_of
from brian_caputron.errors import InputError, InputTypeError


class Circuit:
    """The groups and synapses, ours and the user's, that lead to ``outputs`` within their ``Network``.

    Brian2 tells an object its network only once a run has begun. Before that, all synapses count that have
    not run yet. ``groups`` and ``synapses`` come from the outputs' side first.
    """

    def __init__(self, outputs: TempotronGroup) -> None:
        self.outputs, self._onto = outputs, defaultdict(list)
        alive = [reference() for reference in list(Synapses.__instances__())]
        for synapses in sorted(filter(_is_built, alive), key=lambda one: one.name):
            with suppress(ReferenceError):  # it ends on a slice of a group that is gone
                if synapses.active and synapses._network == outputs._network:
                    self._onto[parent_of(synapses.target).id].append(synapses)
        self.groups = self._upstream(lambda _: True)
        self.synapses = [synapses for group in self.groups for synapses in self.onto(group)]

    def onto(self, group: Any) -> list[Synapses]:
        """The synapses that end on ``group``, but for winner-take-all."""
        return [synapses for synapses in self._onto[group.id] if not isinstance(synapses, WinnerTakeAll)]

    def winner_take_all(self, group: Any) -> list[WinnerTakeAll]:
        return [synapses for synapses in self._onto[group.id] if isinstance(synapses, WinnerTakeAll)]

    @property
    def stack(self) -> list[TempotronGroup]:
        """The outputs, and the Tempotrons that reach them through ``TempotronSynapses`` alone."""
        reached = self._upstream(lambda synapses: isinstance(synapses, TempotronSynapses))
        return [group for group in reached if isinstance(group, TempotronGroup)]

    def _upstream(self, follows: Callable[[Synapses], bool]) -> list[Any]:
        """Each group comes after all that it feeds, unless they form a loop."""
        seen, found = set(), []

        def visit(group: Any) -> None:
            seen.add(group.id)
            for synapses in filter(follows, self.onto(group)):
                if parent_of(synapses.source).id not in seen:
                    visit(parent_of(synapses.source))
            found.append(group)

        visit(self.outputs)
        return found[::-1]


def as_list(synapses: Any, user: str) -> list[TempotronSynapses]:
    """``synapses``, which are one ``TempotronSynapses`` or several."""
    given = list(synapses) if isinstance(synapses, list | tuple) else [synapses]
    for one in given or [synapses]:
        if not isinstance(one, TempotronSynapses):
            raise InputTypeError(f"{user} needs TempotronSynapses, or a list of them, not {one!r:.60}.")
    if len({one.id for one in given}) < len(given):
        raise InputError(f"{user} was given the same synapses twice.")
    return given


def outputs_of(given: list[TempotronSynapses]) -> TempotronGroup:
    """The group that all of ``given`` lead to. In a loop, it is the target of the last."""
    targets = {synapses.target.id: synapses.target for synapses in reversed(given)}
    for candidate in targets.values():
        if len(targets) == 1 or targets.keys() <= {group.id for group in Circuit(candidate).stack}:
            return candidate
    raise InputError(
        f"The synapses end on {names(targets.values())}, which do not lead to one group of outputs through "
        "TempotronSynapses alone. List only the synapses of one stack."
    )


def names(objects: Any) -> str:
    return ", ".join(repr(one.name) for one in objects)


def _is_built(synapses: Any) -> bool:
    return synapses is not None and "target" in vars(synapses)

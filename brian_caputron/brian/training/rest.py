"""What happens to our blocks from the end of one trial to the start of the next."""

from brian_caputron.brian.moments import CumulantGroup
from brian_caputron.engines.brian.blocks.inputs import InputGroup, is_partial, pause
from brian_caputron.engines.brian.blocks.synapses import TempotronSynapses
from brian_caputron.engines.brian.blocks.tempotron import TempotronGroup
from brian_caputron.engines.brian.circuit import Circuit
from brian_caputron.engines.brian.support import parent_of, state


class Rest:
    """Resets each block of ours in ``circuit``. Several trainers may do so to the same blocks.

    The input groups of the ``taught`` synapses go on to their next sample as a trial ends. Other input groups
    do as the next begins, and only if the user's own code has not moved them on since.
    """

    def __init__(self, circuit: Circuit, taught: list[TempotronSynapses], longest_trial: int) -> None:
        kinds = TempotronGroup | TempotronSynapses | CumulantGroup
        self._blocks = [block for block in (*circuit.groups, *circuit.synapses) if isinstance(block, kinds)]
        self._tempotrons = [group for group in circuit.groups if isinstance(group, TempotronGroup)]
        sources = {parent_of(synapses.source).id for synapses in taught}
        inputs = [group for group in circuit.groups if isinstance(group, InputGroup)]
        longest = longest_trial * circuit.outputs.clock.dt_
        self._own = [group for group in inputs if group.id in sources]
        self._others = [group for group in inputs if not (group.id in sources or is_partial(group, longest))]

    def mark_inputs(self) -> None:
        """Before any trainer resets anything, so that each input group moves on only once."""
        for group in (*self._own, *self._others):
            state(group, "is_spent")[:] = True

    def end_trial(self) -> None:
        for block in self._blocks:
            block.reset_trial()
        _move_on(self._own)

    def leave_trial(self) -> None:
        """In the first step after a trial."""
        _move_on(self._others)

    def begin_gap(self) -> None:
        for group in self._tempotrons:
            state(group, "live")[:] = False
        for source in (*self._own, *self._others):
            pause(source)

    def end_gap(self) -> None:
        for block in self._blocks:
            block.reset_trial()
        for source in (*self._own, *self._others):
            source.show(int(state(source, "sample")[0]))


def _move_on(inputs: list[InputGroup]) -> None:
    for group in inputs:
        if state(group, "is_spent")[0]:
            group.reset_trial()

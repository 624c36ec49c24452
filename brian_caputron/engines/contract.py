"""What a simulator has to offer. Estimators train and predict through it, as the lockstep does."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable

from brian_caputron.core.grid import TimeGrid
from brian_caputron.learning.lessons import LearningRule, Lessons, Plastic, learn
from brian_caputron.model.network import Network
from brian_caputron.model.record import Keep, Record, State
from brian_caputron.spikes.inputs import Inputs

OnLessons = Callable[[Lessons, Record], None]


class Engine(ABC):
    @abstractmethod
    def encode(self, inputs: Inputs, grid: TimeGrid) -> Inputs:
        """The spikes that rows make, worked out once for all epochs."""

    @abstractmethod
    def run(
        self, network: Network, inputs: Inputs, keep: Keep = Keep.NOTHING, state: State | None = None
    ) -> Record:
        """Run each sample from rest, without learning. Or run one sample on from ``state``.

        The record then has the new state. Any split of a run gives the spikes and potentials of the whole.
        """

    def batches_at_once(self, network: Network, rule: LearningRule, inputs: Inputs, size: int) -> int:
        """How many batches of ``size`` trials to hand to ``train`` together. Results do not depend on it."""
        return 1

    def train(
        self, plastic: Plastic, rule: LearningRule, schedule: Iterable[Lessons], on_lessons: OnLessons
    ) -> None:
        """Learn from ``schedule`` in order, and tell of each batch, or run of batches, once it is learned.

        This is what training means. An engine may take a quicker way to the same result.
        """
        for lessons in schedule:
            for batch in lessons.batches():
                record = self.run(plastic.network, batch.shown, Keep.ALL)
                learn(plastic, rule, batch, record)
                on_lessons(batch, record)

"""The objective of a network that classifies: one output for each class, and the softmax of their scores."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from brian_caputron.learning.backpropagation import through_readout
from brian_caputron.model.network import Array, Network
from brian_caputron.model.record import Record


@dataclass(frozen=True)
class CrossEntropy:
    """A trial in which the right class has a probability above ``confident`` teaches nothing.

    The share ``smoothing`` of the wanted probability is spread over all classes.
    """

    confident: float = 0.995
    smoothing: float = 0.0

    def errors(self, scores: Array, targets: NDArray[np.int64]) -> Array:
        """Ψ: the loss's slope in each score."""
        errors, right = softmax(scores), (np.arange(len(targets)), targets)
        is_learned = errors[right] > self.confident
        errors -= self.smoothing / scores.shape[1]
        errors[right] -= 1 - self.smoothing
        errors[is_learned] = 0
        return errors

    def slopes(self, network: Network, record: Record, targets: NDArray[np.int64]) -> Array:
        return through_readout(network, record, self.errors(record.scores, targets))

    def figures(self, network: Network, record: Record, targets: NDArray[np.int64]) -> dict[str, float]:
        below_best = record.scores - record.scores.max(axis=1, keepdims=True)
        losses = np.log(np.exp(below_best).sum(axis=1)) - below_best[np.arange(len(targets)), targets]
        return {"loss": losses.sum(), "accuracy": (record.scores.argmax(axis=1) == targets).sum()}


def softmax(scores: NDArray[Any], axis: int = 1) -> NDArray[Any]:
    """SciPy's takes longer to check a batch than to work on it."""
    shares = np.exp(scores - scores.max(axis=axis, keepdims=True))
    return shares / shares.sum(axis=axis, keepdims=True)

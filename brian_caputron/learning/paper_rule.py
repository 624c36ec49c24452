"""The paper's rule in matrix form (Equation 13)."""

import math
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike, NDArray

from brian_caputron.core.checks import check_alpha, check_choice, check_count, check_fraction
from brian_caputron.errors import DivergenceError, TrainingWarning, warn
from brian_caputron.learning.backpropagation import gradients
from brian_caputron.learning.lessons import Lessons, Plastic
from brian_caputron.learning.peak_loss import PeakLoss
from brian_caputron.model.record import Record

WEIGHTS = (0, "weights")


@dataclass(frozen=True)
class Rule:
    """The settings of the update. ``CaputronClassifier`` describes each one."""

    alpha: float
    gamma: str = "equation"
    margin: float = 0.0
    neurons_per_class: int = 1
    momentum: float = 0.0

    def __post_init__(self) -> None:
        object.__setattr__(self, "alpha", check_alpha(self.alpha))
        check_choice("gamma", self.gamma, ("equation", "authors"))
        object.__setattr__(self, "margin", check_fraction("margin", self.margin))
        object.__setattr__(self, "momentum", check_fraction("momentum", self.momentum))
        object.__setattr__(
            self, "neurons_per_class", check_count("neurons_per_class", self.neurons_per_class)
        )

    @property
    def objective(self) -> PeakLoss:
        return PeakLoss(self.margin, self.neurons_per_class)

    @property
    def gain(self) -> float:
        """1 / (G·(1 − α)), where G is Γ(1 − α) in Equation 13 and Γ(α) in the authors' program."""
        if self.alpha == 1:
            return 1.0
        g = math.gamma(1 - self.alpha) if self.gamma == "equation" else math.gamma(self.alpha)
        return 1 / (g * (1 - self.alpha))

    def fractional_factor(self, height: ArrayLike) -> NDArray[np.float64]:
        """L_α of Equation 16: the step relative to gradient descent, at ``height`` = w − c."""
        return self.gain * np.asarray(height, dtype=np.float64) ** (1 - self.alpha)

    def update(
        self,
        weights: NDArray[np.float64],
        k_max: NDArray[np.float64],
        signs: NDArray[np.float64],
        rate: float,
    ) -> NDArray[np.float64]:
        """ΔW of Equation 13, for ``weights`` and ``k_max`` of shape (outputs, inputs).

        ``k_max[j, i]`` is the kernel of input i's spikes, summed at output j's peak (Equation 4).
        """
        c = weights.min(axis=1, keepdims=True)
        return -rate * signs[:, None] * k_max * self.fractional_factor(weights - c)

    def apply(self, plastic: Plastic, batch: Lessons, record: Record) -> None:
        """Only the outputs that were wrong change, and only their momentum goes on."""
        network, slopes = plastic.network, self.objective.slopes(plastic.network, record, batch.targets)
        if not (wrong := slopes.any(axis=(0, 2))).any():
            return
        weights, psi_k = network.layers[0].weights, gradients(network, batch.shown, record, slopes)[WEIGHTS]
        change = self.update(
            weights[wrong], psi_k[wrong], np.ones((1, 1)), batch.rates[0] * batch.importance[0]
        )
        if self.momentum:
            last_update = plastic.memory(plastic.means, WEIGHTS)
            change = last_update[wrong] = change + self.momentum * last_update[wrong]
        weights[wrong] += change


def check_finite(weights: NDArray[np.float64]) -> None:
    if not np.isfinite(weights).all():
        raise DivergenceError(
            "The weights overflowed during training. Lower learning_rate or any momentum, or raise alpha."
        )


def warn_if_stuck(weights: NDArray[np.float64], rule: Rule) -> None:
    equal = weights[(weights == weights[:, :1]).all(axis=1), :1]
    if (equal <= 0).any():
        warn(
            "The starting weights of an output are all equal and not above 0, so it never rises above rest, "
            "and has no peak to learn from at any alpha. Start from random, positive weights.",
            TrainingWarning,
        )
    elif rule.alpha < 1 and equal.size:
        warn(
            "The starting weights of an output are all equal, so with alpha < 1 it cannot learn: its "
            "update is proportional to a power of w − min(w). Start from random weights, or set alpha=1.",
            TrainingWarning,
        )

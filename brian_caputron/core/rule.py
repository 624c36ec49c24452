"""The learning rule in matrix form: the loss (Equation 3) and the Caputron update (Equation 13)."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np
from numba.extending import register_jitable
from numpy.typing import ArrayLike, NDArray

from brian_caputron.core.checks import check_choice, check_count, check_fraction, is_number
from brian_caputron.core.dynamics import THRESHOLD
from brian_caputron.errors import DivergenceError, InputError, TrainingWarning, warn


@register_jitable
def loss(peak: Any, is_target: Any, margin: float = 0.0) -> Any:
    """Equation 3: by how much a peak lies on the wrong side of the threshold, or inside the margin."""
    return np.maximum((1.0 - 2.0 * is_target) * (peak - THRESHOLD) + margin, 0.0)


@dataclass(frozen=True)
class Rule:
    """The settings of the update. ``CaputronClassifier`` describes each one."""

    alpha: float
    gamma: str = "equation"
    margin: float = 0.0
    neurons_per_class: int = 1
    momentum: float = 0.0

    def __post_init__(self) -> None:
        if not (is_number(self.alpha) and 0 < self.alpha <= 1):
            raise InputError(
                f"alpha, the order of the derivative, must lie in (0, 1], not {self.alpha!r}. "
                "Use 1 for plain gradient descent."
            )
        object.__setattr__(self, "alpha", float(self.alpha))
        check_choice("gamma", self.gamma, ("equation", "authors"))
        object.__setattr__(self, "margin", check_fraction("margin", self.margin))
        object.__setattr__(self, "momentum", check_fraction("momentum", self.momentum))
        object.__setattr__(
            self, "neurons_per_class", check_count("neurons_per_class", self.neurons_per_class)
        )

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

    def signs(self, peaks: NDArray[np.float64], target: int) -> NDArray[np.float64]:
        """Ψ for each output: −1 to raise its peak, +1 to lower it, otherwise 0.

        Only a class's highest neuron answers for it. An output fires exactly when its peak reaches
        the threshold, so with no margin these are the paper's signs. A ``target`` of −1 asks for silence.
        An output that never rose above rest has no peak to move.
        """
        by_class = peaks.reshape(-1, self.neurons_per_class)
        classes, highest = np.arange(len(by_class)), by_class.max(axis=1)
        too_low, too_high = highest < THRESHOLD + self.margin, highest >= THRESHOLD - self.margin
        signs = np.zeros_like(by_class)
        signs[classes, by_class.argmax(axis=1)] = np.where(classes == target, -1.0 * too_low, too_high)
        return np.where(peaks > 0, signs.ravel(), 0.0)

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

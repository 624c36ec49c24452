"""Equation 13, applied to ``TempotronSynapses`` at the end of a trial."""

from itertools import pairwise
from typing import Any

import numpy as np
from brian2 import is_dimensionless
from numpy.typing import NDArray

from brian_caputron.brian.training.stack import Stack
from brian_caputron.core.grid import NO_STEP
from brian_caputron.engines.brian.blocks.synapses import TempotronSynapses, kernel_at_peak
from brian_caputron.engines.brian.blocks.tempotron import TempotronGroup
from brian_caputron.engines.brian.support import state
from brian_caputron.errors import InputError
from brian_caputron.learning.paper_rule import Rule, check_finite

Array = NDArray[np.float64]
Bounds = tuple[Array, Array]
JUST_ABOVE_ZERO = np.finfo(np.float64).tiny


class Teacher:
    """Teaches ``synapses``, whose connections must not change meanwhile.

    Those onto ``outputs`` learn from their own traces. Those onto hidden groups need a ``stack``.
    """

    def __init__(
        self,
        synapses: list[TempotronSynapses],
        outputs: TempotronGroup,
        rule: Rule,
        bounds: Bounds | None = None,
        stack: Stack | None = None,
    ) -> None:
        self._synapses, self._outputs, self._rule = synapses, outputs, rule
        self._bounds, self._stack = bounds, stack
        self._starts = np.cumsum([0, *map(len, synapses)])
        self.rows = _rows(synapses)

    def weights(self) -> Array:
        """Those of all the synapses, end to end. ``rows`` holds each neuron's places among them, by group."""
        return self._read("w")

    def teach(self, target: int, rate: float) -> None:
        signs = self._signs(target)
        if not signs.any():
            return
        w, last_update, slopes = self.weights(), self._read("last_update"), self._slopes(signs)
        with np.errstate(over="ignore", invalid="ignore"):
            for group, rows in self.rows.items():
                for neuron, row in enumerate(rows):  # one by one: rows of sparse synapses differ in length
                    sign = signs[neuron] if group == self._outputs.id else float(slopes[row].any())
                    if sign and len(row):
                        change = self._rule.update(w[row][None], slopes[row][None], np.array([sign]), rate)[0]
                        last_update[row] = change + self._rule.momentum * last_update[row]
                        w[row] += last_update[row]
        if self._bounds is not None:
            np.clip(w, *self._bounds, out=w)
        for synapses, (start, stop) in zip(self._synapses, pairwise(self._starts), strict=True):
            state(synapses, "w")[:], state(synapses, "last_update")[:] = (
                w[start:stop],
                last_update[start:stop],
            )
        check_finite(w)

    def _signs(self, target: int) -> Array:
        """To the rule, a score above 0 is one that can move. Under a bias the two are not the same."""
        outputs = self._outputs
        can_move = (state(outputs, "peak_step") != NO_STEP) | (outputs.readout == "end")
        scores = np.maximum(outputs.scores, JUST_ABOVE_ZERO, dtype=np.float64)
        return self._rule.objective.signs(np.where(can_move, scores, 0.0), target)

    def _slopes(self, signs: Array) -> Array:
        """For each synapse: K at the peak (Equation 4), or what backpropagation puts in the place of Ψ·K."""
        hidden = {} if self._stack is None else self._stack.gradients(signs)
        parts = []
        for synapses in self._synapses:
            parts.append(hidden.get(synapses.id, np.zeros(len(synapses))))
            if synapses.target.id == self._outputs.id:
                wrong = np.flatnonzero(signs[state(synapses, "_synaptic_post")])
                parts[-1][wrong] = kernel_at_peak(synapses, wrong)
        return np.concatenate(parts)

    def _read(self, name: str) -> Array:
        return np.concatenate([state(synapses, name) for synapses in self._synapses])


def _rows(synapses: list[TempotronSynapses]) -> dict[Any, list[NDArray[np.intp]]]:
    rows = {}
    for group in {one.target.id: one.target for one in synapses}.values():
        posts = np.concatenate(
            [np.where(one.target.id == group.id, state(one, "_synaptic_post"), -1) for one in synapses]
        )
        order = np.argsort(posts, kind="stable")
        rows[group.id] = np.split(order, np.searchsorted(posts[order], np.arange(len(group))))[1:]
    return rows


def checked_bounds(bounds: Any) -> Bounds:
    try:
        low, high = bounds
        has_units = not all(is_dimensionless(end) for end in bounds if end is not None)
        low = np.asarray(-np.inf if low is None else low, dtype=np.float64)
        high = np.asarray(np.inf if high is None else high, dtype=np.float64)
        if (low <= high).all() and not has_units:
            return low, high
    except (TypeError, ValueError):
        pass
    raise InputError(f"bounds must be (low, high) with low ≤ high and no unit, not {bounds!r:.60}.")

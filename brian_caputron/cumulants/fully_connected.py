"""The poster's rival: a weight for every entry of the input's cumulant tensors."""

from collections.abc import Sequence
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from brian_caputron.core.checks import check_choice, check_count, check_flag, check_positive, make_generator
from brian_caputron.core.progress import Progress
from brian_caputron.cumulants.base import SeriesClassifier
from brian_caputron.cumulants.limits import Orders, check_memory, check_orders
from brian_caputron.cumulants.series import Array, Series, channel_scales, fill_absent
from brian_caputron.cumulants.tensors import Tensors, distinct_entries
from brian_caputron.cumulants.training import Descent, fit_linear


class FullyConnectedClassifier(SeriesClassifier):
    """Z_m = Σᵢ Σ B⁽ⁱ⁾_m,n1…ni ⟪x_n1 … x_ni⟫: the same statistics as the perceptron, without shared weights.

    The tensors are symmetric, so each distinct entry counts once. X is as for ``CumulantPerceptron``.

    Parameters
    ----------
    orders
        The cumulants to use, from 1 to 4.
    keep
        How many weights may differ from zero. None is all of them.
    pruning
        "magnitude" fits all weights, keeps the largest and fits those again; "random" draws a mask.
    bias, l2, max_iter, tau, dt, random_state
        As for ``CumulantPerceptron.from_poster``.

    Attributes
    ----------
    weights_, mask_
        Of shape (classes, entries), for the channels multiplied by ``gain_``. The entries go order by order,
        and within one as ``itertools.combinations_with_replacement`` lists them.
    classes_, orders_, bias_, centre_, n_iter_
        As for ``CumulantPerceptron``.
    """

    def __init__(
        self,
        orders: Sequence[int] = (1, 2, 3),
        *,
        keep: int | None = None,
        pruning: str = "magnitude",
        bias: bool = False,
        l2: float = 1e-3,
        max_iter: int = 300,
        tau: Any = 5.0,
        dt: Any = 1.0,
        random_state: Any = None,
    ) -> None:
        self.orders = orders
        self.keep = keep
        self.pruning = pruning
        self.bias = bias
        self.l2 = l2
        self.max_iter = max_iter
        self.tau = tau
        self.dt = dt
        self.random_state = random_state

    def fit(self, X: Any, y: Any, *, progress: Progress | None = None) -> Self:
        """Minimise the mean cross-entropy + ``l2``·|weights|²/2, on entries scaled to a variance of 1."""
        orders, bias = check_orders(self.orders), check_flag("bias", self.bias)
        l2, iterations = check_positive("l2", self.l2), check_count("max_iter", self.max_iter)
        keep = None if self.keep is None else check_count("keep", self.keep)
        check_choice("pruning", self.pruning, ("magnitude", "random"))
        rng = make_generator(self.random_state)
        series, targets, classes, profile = self._training_set(X, y)
        centre, gain = channel_scales(series)

        entries = _entries(fill_absent(series, centre), gain, orders)
        shape = len(classes), entries.shape[1]
        check_memory(240 * shape[0] * shape[1], "Training a weight for every entry", "Use lower orders.")
        offset, spread = entries.mean(axis=0) * bias, entries.std(axis=0)
        scale = np.divide(1, spread, out=np.zeros_like(spread), where=spread > 1e-9)
        entries = (entries - offset) * scale

        def train(mask: NDArray[np.bool_]) -> Descent:
            return fit_linear(entries, targets, len(classes), l2 * len(series), iterations, bias, mask)

        mask = np.ones(shape, dtype=bool)
        if keep is not None and keep < mask.size:
            merit = rng.random(shape) if self.pruning == "random" else np.abs(train(mask).arrays[0])
            mask.flat[np.argsort(-merit, axis=None, kind="stable")[keep:]] = False
        _, (weights, biases), taken = train(mask)
        self.n_iter_ = np.array([taken])
        self.weights_, self.bias_, self.mask_ = weights * scale, biases - weights @ (offset * scale), mask
        self.classes_, self.orders_, self.centre_, self.gain_ = classes, np.array(orders), centre, gain
        self._keep_profile(profile)
        if progress:
            progress(1, 1)
        return self

    @property
    def n_parameters_(self) -> int:
        """How many numbers training has set."""
        return int(self.mask_.sum()) + (self.bias_.size if self.bias else 0)

    def _outputs(self, series: Series) -> Array:
        return _entries(series, self.gain_, tuple(self.orders_.tolist())) @ self.weights_.T + self.bias_


def _entries(series: Series, gain: Array, orders: Orders) -> Array:
    tensors = Tensors(series, gain, orders).flat
    return np.hstack([tensors[order][:, distinct_entries(len(gain), order)] for order in orders])

"""Which orders carry the class: what the poster's model uses, and what the data need."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.polynomial import Polynomial
from numpy.typing import ArrayLike, NDArray

from brian_caputron.core.checks import check_count, make_generator
from brian_caputron.core.labels import as_labels
from brian_caputron.core.progress import Progress
from brian_caputron.cumulants.base import fitted_series
from brian_caputron.cumulants.limits import check_orders
from brian_caputron.cumulants.perceptron import CumulantPerceptron
from brian_caputron.cumulants.poster import unit_cumulants
from brian_caputron.cumulants.series import Array
from brian_caputron.errors import InputError

ORDER_NAMES = {1: "mean", 2: "covariance", 3: "skewness", 4: "kurtosis"}

# Polynomials whose average over a standardised signal is its cumulant (order 1 adds the mean instead).
_POLYNOMIALS = {1: [0, 1], 2: [0, 0, 1], 3: [0, 0, 0, 1], 4: [0, 0, -3, 0, 1]}


@dataclass(frozen=True)
class Explanation:
    """The result of ``explain``. ``print`` shows a table; ``to_dict`` suits JSON.

    Attributes
    ----------
    shares
        Each order's share of the decision; see ``order_shares``.
    accuracies
        For each order, the held-out accuracy of a refit with the orders up to it.
    chance
        The accuracy of always naming the commonest class.
    coefficients
        αᵢ·σⁱ, with σ the standard deviation of y. Unlike α, it is free of the scale of B.
    samples
        How many samples these figures rest on.
    """

    shares: dict[int, float]
    accuracies: dict[int, float]
    chance: float
    coefficients: dict[int, float]
    samples: int

    def gain(self, y: ArrayLike, order: int | None = None) -> Array:
        """The learned gain function, or one order's term of it, at ``y`` standard deviations.

        Z is the average of this function over time, for a unit of mean 0 and the typical variance.
        """
        orders = self.coefficients if order is None else [order]
        terms = [self.coefficients[i] * Polynomial(_POLYNOMIALS[i])(np.asarray(y, float)) for i in orders]
        return np.sum(terms, axis=0)

    def to_dict(self) -> dict[str, Any]:
        orders = [
            {
                "order": order,
                "name": ORDER_NAMES[order],
                "share": share,
                "accuracy": self.accuracies[order],
                "coefficient": self.coefficients[order],
            }
            for order, share in self.shares.items()
        ]
        return {"orders": orders, "chance": self.chance, "samples": self.samples}

    def __str__(self) -> str:
        lines = ["Order         Share of the decision  Held-out accuracy up to this order"]
        for order, share in self.shares.items():
            lines.append(f"{order} {ORDER_NAMES[order]:<11} {share:>z21.2f}  {self.accuracies[order]:>34.2f}")
        lines.append(
            f"The poster's model on the raw channels of {self.samples} samples; chance is {self.chance:.2f}."
        )
        standard_error = np.sqrt(self.chance * (1 - self.chance) / self.samples)
        if max(self.accuracies.values()) <= self.chance + 2 * standard_error:
            lines.append("No accuracy is clearly above chance, so the shares may describe noise.")
        return "\n".join(lines)


def explain(
    X: Any,
    y: Any,
    orders: Sequence[int] = (1, 2, 3),
    *,
    groups: Any = None,
    folds: int = 3,
    max_samples: int = 1000,
    tau: Any = 5.0,
    dt: Any = 1.0,
    random_state: Any = None,
    progress: Progress | None = None,
) -> Explanation:
    """Fit the poster's model to the raw channels, and say which orders carry the class.

    The accuracies come from stratified cross-validation in ``folds`` parts, with each of ``groups`` in one.
    A set of more than ``max_samples`` samples is thinned at random, class by class. The fits have a bias for
    each class: without one, a higher order may stand in for it and seem to be needed.
    """
    orders, rng = check_orders(orders), make_generator(random_state)
    folds, max_samples = (
        check_count("folds", folds, least=2),
        check_count("max_samples", max_samples, least=4),
    )

    def model(highest: int) -> CumulantPerceptron:
        used = [order for order in orders if order <= highest]
        return CumulantPerceptron.from_poster(used, bias=True, tau=tau, dt=dt, random_state=rng)

    series, (targets, _), _, _ = model(orders[-1])._training_set(X, y)
    rows = _class_by_class(targets, max_samples, rng)
    shared = rows if groups is None else as_labels(groups, len(series))[rows]
    series, targets = [series[row] for row in rows], targets[rows]
    turn = {group: n for n, group in enumerate(dict.fromkeys(shared.tolist()))}
    folds = min(folds, len(turn))
    fold_of = np.array([turn[group] for group in shared.tolist()]) % folds

    fits, right = len(orders) * folds + 1, dict.fromkeys(orders, 0)
    for done, (order, fold) in enumerate(((order, fold) for order in orders for fold in range(folds)), 1):
        train, test = np.flatnonzero(fold_of != fold), np.flatnonzero(fold_of == fold)
        refit = model(order).fit([series[n] for n in train], targets[train])
        right[order] += int((refit.predict([series[n] for n in test]) == targets[test]).sum())
        if progress:
            progress(done, fits)
    full = model(orders[-1]).fit(series, targets)
    if progress:
        progress(fits, fits)

    spread = np.sqrt(unit_cumulants(fitted_series(full, series), full.weights_, (2,)).mean())
    return Explanation(
        shares=order_shares(full, series),
        accuracies={order: right[order] / len(series) for order in orders},
        chance=float(np.bincount(targets).max() / len(series)),
        coefficients={i: float(alpha * spread**i) for i, alpha in zip(orders, full.alpha_, strict=True)},
        samples=len(series),
    )


def order_shares(model: CumulantPerceptron, X: Any) -> dict[int, float]:
    """Each order's share of the decisions that a fitted poster's model takes on ``X``.

    α alone misleads, since B → cB with αᵢ → αᵢ/cⁱ changes nothing. So take cᵢ = αᵢY⁽ⁱ⁾, less what is
    common to all samples or all classes; the share is ⟨cᵢ, Σc⟩ / ‖Σc‖². The shares sum to 1, and one
    is negative if its order works against the others. If no decision depends on the sample, all are 0.
    """
    series = fitted_series(model, X)
    if model.alpha_.ndim != 1:
        raise InputError(
            "Shares need a model from CumulantPerceptron.from_poster(): added channels and windows blur "
            "the orders. explain(X, y) fits one."
        )
    orders = tuple(model.orders_.tolist())
    terms = model.alpha_[:, None, None] * unit_cumulants(series, model.weights_, orders)
    rounding = (1e-12 * np.linalg.norm(terms)) ** 2
    terms -= terms.mean(axis=1, keepdims=True)
    terms -= terms.mean(axis=2, keepdims=True)
    overlaps = (terms * terms.sum(axis=0)).sum(axis=(1, 2))
    shares = overlaps / overlaps.sum() if overlaps.sum() > rounding else np.zeros(len(orders))
    return dict(zip(orders, shares.tolist(), strict=True))


def _class_by_class(targets: NDArray[np.int64], most: int, rng: np.random.Generator) -> NDArray[np.int64]:
    """At most ``most`` samples, sorted by class and shuffled within it: dealt out in turn, they stratify."""
    rows = np.lexsort((rng.random(len(targets)), targets))
    if len(rows) > most:
        rows = rows[np.arange(most) * len(rows) // most]
    if (np.bincount(targets[rows]) >= 2).sum() < 2:
        raise InputError("An explanation holds samples out, so it needs two classes of at least two samples.")
    return rows

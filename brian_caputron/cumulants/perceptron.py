"""The cumulant selective perceptron as a scikit-learn classifier."""

from collections.abc import Sequence
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike

from brian_caputron.core.checks import check_choice, check_count, check_flag, check_positive, make_generator
from brian_caputron.core.progress import Progress
from brian_caputron.cumulants import poster, windowed
from brian_caputron.cumulants.added_channels import choose_lags
from brian_caputron.cumulants.base import SeriesClassifier
from brian_caputron.cumulants.limits import check_orders
from brian_caputron.cumulants.series import Array, Series, channel_scales, fill_absent, stated_shapes
from brian_caputron.errors import InputError
from brian_caputron.writing import AnyPath

MAX_LAGS = 1000

# What each recipe leaves no choice about.
_FIXED: dict[str, dict[str, Any]] = {
    "windowed": {"bias": True},
    "poster": {"units": None, "windows": 1, "lags": 0},
}


class CumulantPerceptron(SeriesClassifier):
    """Classifies time series by the cumulants over time of learned mixtures y = Bx of their channels.

    With no arguments it is the best recipe we know for real series. ``from_poster`` gives the
    model of Nestler, Helias and Gilson.

    X is an array (samples, channels, steps), a list of (channels, steps) arrays of any lengths, or
    ``SpikePatterns``. An array (samples, steps) has one channel. NaN marks a gap.

    Parameters
    ----------
    orders
        The cumulants to use, from 1 (the mean) to 4.
    recipe
        "windowed", or "poster", for which ``from_poster`` sets the other parameters.
    units
        The rows of B. None is four for each class, but from 32 to 96.
    windows
        Cumulants are taken over the whole series and in ``windows`` − 1 overlapping parts of it.
    lags
        At how many time scales each channel's slope and curvature are added. None decides by the number of
        channels.
    bias
        Whether each class adds a constant to Z.
    l2
        The penalty on the squared weights.
    max_iter
        Iterations of L-BFGS.
    tau, dt
        For ``SpikePatterns``, the time constant and step (ms) of the filter that makes traces.
    random_state
        The seed of the starting weights.

    Attributes
    ----------
    classes_, orders_, lags_
        The labels, the orders and the lags (in steps), each sorted.
    weights_
        B, of shape (units, channels × (1 + 2 × lags)), in the units of the data.
    alpha_
        α, of shape (classes, orders, windows, units); in the poster's model, (orders,).
    bias_
        Of shape (classes,).
    centre_
        Each channel's mean over the training set.
    n_iter_
        The iterations that L-BFGS took, of shape (1,) as in ``LogisticRegression``.

    Examples
    --------
    >>> from brian_caputron.cumulants import make_series
    >>> X, y = make_series({2: 1.0}, samples=60, random_state=0)
    >>> CumulantPerceptron(random_state=0).fit(X[:40], y[:40]).score(X[40:], y[40:])
    1.0
    """

    def __init__(
        self,
        orders: Sequence[int] = (1, 2, 3, 4),
        *,
        recipe: str = "windowed",
        units: int | None = None,
        windows: int = 5,
        lags: int | None = None,
        bias: bool = True,
        l2: float = 0.4,
        max_iter: int = 15,
        tau: Any = 5.0,
        dt: Any = 1.0,
        random_state: Any = None,
    ) -> None:
        self.orders = orders
        self.recipe = recipe
        self.units = units
        self.windows = windows
        self.lags = lags
        self.bias = bias
        self.l2 = l2
        self.max_iter = max_iter
        self.tau = tau
        self.dt = dt
        self.random_state = random_state

    @classmethod
    def from_poster(cls, orders: Sequence[int] = (1, 2, 3), **overrides: Any) -> Self:
        """The poster's model: y = Bx, Z_m = Σ αᵢ Y_m⁽ⁱ⁾ and class = argmax Z, with Y⁽ⁱ⁾ the cumulants of y.

        ``orders=(2,)`` is the covariance perceptron. The poster names no loss or optimiser; those are ours.
        """
        settings = {"recipe": "poster", **_FIXED["poster"], "bias": False, "l2": 1e-3, "max_iter": 300}
        return cls(orders, **(settings | overrides))

    def fit(
        self, X: Any, y: Any, sample_weight: ArrayLike | None = None, *, progress: Progress | None = None
    ) -> Self:
        """Train B and α together. ``progress(done, total)`` is called as the work goes on.

        A sample of weight 2 counts as two samples, and one of weight 0 as none.
        """
        self._check_settings()
        orders = check_orders(self.orders)
        if self.recipe == "windowed" and (shapes := stated_shapes(X)):
            self._check_size(shapes, classes=2)  # with the fewest classes, before X is copied
        series, targets, classes, profile = self._training_set(X, y, sample_weight)
        centre, gain = channel_scales(series, targets.weights)
        lags = choose_lags(self.lags, len(centre), _median([x.shape[1] for x in series], targets.weights))

        data = fill_absent(series, centre), targets, len(classes), centre, gain
        settings: dict[str, Any] = {
            "orders": orders,
            "l2": self.l2,
            "iterations": self.max_iter,
            "rng": make_generator(self.random_state),
            "progress": progress or (lambda done, total: None),
        }
        if self.recipe == "poster":
            fitted = poster.fit(*data, bias=bool(self.bias), **settings)
        else:
            self._check_size([x.shape for x in series], len(classes))
            units = self._units(len(classes))
            fitted = windowed.fit(*data, lags=lags, units=units, windows=int(self.windows), **settings)
        self.weights_, self.alpha_, self.bias_, iterations = fitted
        self.n_iter_ = np.array([iterations])
        self._keep_profile(profile)
        self.classes_, self.orders_, self.lags_, self.centre_ = classes, np.array(orders), lags, centre
        return self

    def save(self, path: AnyPath, *, force: bool = False) -> None:
        """Write the fitted model to an ``.npz`` file, which ``brian_caputron.load`` reads.

        An earlier model there is replaced, and any other file only with ``force``.
        """
        from brian_caputron.archive import save_model

        save_model(self, path, force)

    @property
    def n_parameters_(self) -> int:
        """How many numbers training has set."""
        return self.weights_.size + self.alpha_.size + (self.bias_.size if self.bias else 0)

    def _outputs(self, series: Series) -> Array:
        orders, B, alpha = tuple(self.orders_), self.weights_, self.alpha_
        if alpha.ndim == 1:
            return np.tensordot(alpha, poster.unit_cumulants(series, B, orders), axes=1) + self.bias_
        return windowed.outputs(series, self.centre_, self.lags_, orders, B, alpha) + self.bias_

    def _units(self, classes: int) -> int:
        return int(self.units or min(max(4 * classes, 32), 96))

    def _check_size(self, shapes: list[tuple[int, ...]], classes: int) -> None:
        channels, lengths = shapes[0][0], [steps for _, steps in shapes]
        lags = choose_lags(self.lags, channels, float(np.median(lengths)))
        windowed.check_size(
            lengths, channels * (1 + 2 * len(lags)), self._units(classes), self.windows, classes
        )

    def _check_settings(self) -> None:
        check_flag("bias", self.bias)
        check_positive("l2", self.l2)
        check_count("max_iter", self.max_iter)
        check_count("windows", self.windows)
        if self.units is not None:
            check_count("units", self.units)
        if self.lags is not None and check_count("lags", self.lags, least=0) > MAX_LAGS:
            raise InputError(f"lags is {self.lags:,}; the limit is {MAX_LAGS:,}.")
        for name, value in _FIXED[check_choice("recipe", self.recipe, _FIXED)].items():
            if getattr(self, name) != value:
                raise InputError(
                    f"The {self.recipe} recipe needs {name}={value}, not {getattr(self, name)!r}. Start from "
                    "CumulantPerceptron.from_poster() for the poster's model, or else CumulantPerceptron()."
                )


def _median(lengths: list[int], weights: Array | None) -> float:
    below, above = (
        sign * np.quantile(sign * np.array(lengths), 0.5, weights=weights, method="inverted_cdf")
        for sign in (1, -1)
    )
    return float(below + above) / 2

"""What the classifiers of time series share: their input, their labels, and the step from Z to a class."""

from abc import ABC, abstractmethod
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy.special import softmax
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted

from brian_caputron.core.labels import accuracy, as_labels, check_not_continuous, class_numbers, find_classes
from brian_caputron.core.units import duration_ms
from brian_caputron.cumulants.limits import check_orders
from brian_caputron.cumulants.series import Array, Series, as_series, check_axes, fill_absent, filter_spikes
from brian_caputron.cumulants.training import Targets
from brian_caputron.intake.samples import without_weightless
from brian_caputron.intake.spike_checks import SpikeProfile, check_new, check_not_trains, check_training
from brian_caputron.spikes.patterns import SpikePatterns


class SeriesClassifier(ClassifierMixin, BaseEstimator, ABC):
    orders: Any
    tau: Any
    dt: Any
    classes_: NDArray[Any]
    centre_: Array
    orders_: NDArray[np.int64]

    def outputs(self, X: Any) -> Array:
        """Z, of shape (samples, classes). The highest entry of a row is the predicted class."""
        return self._outputs(fitted_series(self, X))

    def decision_function(self, X: Any) -> Array:
        """Z; for two classes Z₁ − Z₀, of shape (samples,), as everywhere in scikit-learn."""
        Z = self.outputs(X)
        return Z[:, 1] - Z[:, 0] if len(self.classes_) == 2 else Z

    def predict_proba(self, X: Any) -> Array:
        """The softmax of Z, of shape (samples, classes)."""
        return softmax(self.outputs(X), axis=1)

    def predict(self, X: Any) -> NDArray[Any]:
        """One label for each sample."""
        numbers = self.outputs(X).argmax(axis=1)
        return self.classes_[numbers]

    def score(self, X: Any, y: Any, sample_weight: Any = None) -> float:
        """The share of samples that get the label ``y``, which may be of any type."""
        return accuracy(self.predict(X), y, self.classes_, sample_weight)

    @abstractmethod
    def _outputs(self, series: Series) -> Array: ...

    def _training_set(
        self, X: Any, y: Any, sample_weight: ArrayLike | None = None
    ) -> tuple[Series, Targets, NDArray[Any], SpikeProfile | None]:
        """The series, their targets, the classes and the spikes' profile. Samples of weight 0 are absent."""
        order, profile = check_orders(self.orders)[-1], None
        X, y, weights = without_weightless(X, y, sample_weight)
        if isinstance(X, SpikePatterns):
            X, profile = check_training(X)
        series = as_series(self._traces(X), order)
        check_not_continuous(labels := as_labels(y, len(series)))
        if not isinstance(X, SpikePatterns):
            check_axes(series)
        classes = find_classes(labels)
        return series, Targets(class_numbers(labels, classes), weights), classes, profile

    def _keep_profile(self, profile: SpikeProfile | None) -> None:
        self.__dict__.pop("spike_profile_", None)
        if profile is not None:
            self.spike_profile_ = profile

    def _traces(self, X: Any) -> Any:
        check_not_trains(X)
        tau, dt = duration_ms(self.tau, "tau"), duration_ms(self.dt, "dt")
        return filter_spikes(X, tau, dt) if isinstance(X, SpikePatterns) else X

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.three_d_array = tags.input_tags.allow_nan = True
        return tags


def fitted_series(model: SeriesClassifier, X: Any) -> Series:
    """New samples as the fitted model sees them: checked, and with their gaps filled."""
    check_is_fitted(model)
    if isinstance(X, SpikePatterns):
        X = check_new(X, getattr(model, "spike_profile_", None))
    return fill_absent(as_series(model._traces(X), model.orders_[-1], len(model.centre_)), model.centre_)

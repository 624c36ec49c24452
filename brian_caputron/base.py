"""What the spiking estimators share. The steps of their ``fit`` are in ``fitting.samples``."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.base import BaseEstimator, ClassifierMixin

from brian_caputron.core.encoders import Encoder
from brian_caputron.core.labels import accuracy
from brian_caputron.core.patterns import SpikePatterns
from brian_caputron.fast.encode import as_patterns
from brian_caputron.fitting.backends import count_threads
from brian_caputron.fitting.columns import Categories, Kinds
from brian_caputron.fitting.samples import inputs_of
from brian_caputron.writing import AnyPath


class SpikingEstimator(BaseEstimator):
    """A fitted one has ``network_``, and as ``learner_`` all else that ``partial_fit`` needs to go on."""

    n_features_in_: int
    categories_: Categories
    column_kinds_: Kinds | None
    encoder_: Encoder | None

    def encode(self, X: Any) -> SpikePatterns:
        """The input spikes of each sample, at the times of their steps."""
        threads = count_threads(getattr(self, "n_jobs", None))
        spikes = as_patterns(inputs_of(self, X), self.network_.grid, threads)
        if isinstance(X, SpikePatterns):  # whose units and window are now those of training
            like = getattr(self, "spike_profile_", None) or X
            return spikes.replace(names=like.names or X.names, start=like.start, bin_width=like.bin_width)
        return spikes

    def save(self, path: AnyPath, *, force: bool = False) -> None:
        """Write the fitted model to an ``.npz`` file, which ``brian_caputron.load`` reads.

        An earlier model there is replaced, and any other file only with ``force``.
        """
        from brian_caputron.archive import save_model

        save_model(self, path, force)

    def __sklearn_is_fitted__(self) -> bool:
        return "learner_" in vars(self)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = getattr(getattr(self, "encoder", None), "accepts_missing", True)
        return tags


class SpikingClassifier(ClassifierMixin, SpikingEstimator):
    classes_: NDArray[Any]

    def predict(self, X: Any) -> NDArray[Any]:
        """The class with the highest score, for each sample."""
        best = self._scores(X).argmax(axis=1)
        return self.classes_[best]

    def decision_function(self, X: Any) -> NDArray[np.float64]:
        """Scores of shape (samples, classes). For two classes, the second score minus the first."""
        scores = self._scores(X)
        return scores[:, 1] - scores[:, 0] if len(self.classes_) == 2 else scores

    def score(self, X: Any, y: Any, sample_weight: ArrayLike | None = None) -> float:
        """The share of samples that are predicted correctly. Labels may be of any type."""
        return accuracy(self.predict(X), y, self.classes_, sample_weight)

    def _scores(self, X: Any) -> NDArray[np.float64]:
        """Of shape (samples, classes)."""
        raise NotImplementedError

"""The one ``fit`` of the spiking estimators. They differ in their targets, their start and their schedule."""

import copy
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, ClassVar, Generic, Self, TypeVar

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.base import ClassifierMixin
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted

from brian_caputron.core.checks import check_type
from brian_caputron.core.grid import TimeGrid
from brian_caputron.core.labels import accuracy, as_labels, check_not_continuous, class_numbers, find_classes
from brian_caputron.core.progress import Progress, Tally
from brian_caputron.engines.by_name import count_threads, engine_named
from brian_caputron.engines.contract import Engine
from brian_caputron.engines.fast.engine import FastEngine
from brian_caputron.errors import InputError
from brian_caputron.intake.batches import check_first_batch, checked_census
from brian_caputron.intake.census import Census, ClassWeight
from brian_caputron.intake.samples import (
    SampleReader,
    Samples,
    as_inputs,
    learn_samples,
    samples_of,
    without_weightless,
)
from brian_caputron.learning.learner import AnyRule, Learner
from brian_caputron.learning.schedule import Examples, Schedule, Training, Validator
from brian_caputron.model.kernel import Kernel
from brian_caputron.model.network import Array, Network
from brian_caputron.model.record import Keep, Record
from brian_caputron.model.results import as_patterns
from brian_caputron.spikes.inputs import Inputs
from brian_caputron.spikes.patterns import SpikePatterns
from brian_caputron.writing import AnyPath

Model = TypeVar("Model")

ENOUGH_TO_JUDGE = 50  # trials, in which a layer that is alive would fire


class SpikingEstimator(SampleReader, Generic[AnyRule]):
    """A fitted one has ``network_``, and as ``learner_`` all that it needs to learn on."""

    _backends: ClassVar[tuple[str, ...]] = ("fast", "brian2")
    _figures: ClassVar[tuple[str, ...]] = ("loss", "accuracy")

    backend: str | Engine
    kernel: Kernel | None
    learner_: Learner[AnyRule]

    def fit(
        self,
        X: Any,
        y: Any,
        sample_weight: ArrayLike | None = None,
        *,
        validation: tuple[Any, Any] | None = None,
        progress: Progress | None = None,
    ) -> Self:
        """Train from the start. If that fails or is interrupted, the model stays as it was.

        ``sample_weight`` scales each sample's loss; only the ratios matter, and 0 leaves a sample out.
        ``validation=(X, y)`` is scored into ``history_`` after each epoch, and changes nothing else.
        ``progress(done, total)`` is called with the number of trials; ``total`` falls as choices are made.
        With ``n_jobs``, other threads may call it.
        """
        if not (validation is None or (isinstance(validation, tuple | list) and len(validation) == 2)):
            raise InputError("validation must be a pair (X, y).")
        with drafting(self) as model:
            engine, tally = engine_of(model), Tally(progress)
            examples = start(model, X, y, sample_weight, tally=tally)
            model._train(
                examples, tally, None if validation is None else model._validator(*validation, engine)
            )
            model._review(examples)
        return self

    def encode(self, X: Any) -> SpikePatterns:
        """The input spikes of each sample, at the times of their steps."""
        samples, engine = samples_of(self, X), FastEngine(count_threads(getattr(self, "n_jobs", None)))
        raster = engine.encode(self._inputs(samples), self.grid_)
        return as_patterns(raster, self.grid_, samples if isinstance(samples, SpikePatterns) else None)

    def save(self, path: AnyPath, *, force: bool = False) -> None:
        """Write the fitted model to an ``.npz`` file, which ``brian_caputron.load`` reads.

        An earlier model there is replaced, and any other file only with ``force``.
        """
        from brian_caputron.archive import save_model

        save_model(self, path, force)

    @property
    def network_(self) -> Network:
        check_is_fitted(self)
        return self.learner_.network

    @property
    def history_(self) -> NDArray[np.void]:
        check_is_fitted(self)
        return self.learner_.history_table(self._figures)

    @property
    def kernel_(self) -> Kernel:
        return self.network_.layers[0].kernel

    @property
    def grid_(self) -> TimeGrid:
        return self.network_.grid

    def __sklearn_is_fitted__(self) -> bool:
        return "learner_" in vars(self)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = getattr(getattr(self, "encoder", None), "accepts_missing", True)
        return tags

    def _usable(self, X: Any, y: Any, sample_weight: ArrayLike | None) -> tuple[Any, Any, Array | None]:
        """The samples that teach something."""
        return without_weightless(X, y, sample_weight)

    def _validator(self, X: Any, y: Any, engine: Engine) -> Validator:
        inputs = engine.encode(inputs_of(self, X), self.grid_)
        targets, objective = self._targets(y, len(inputs)), self.learner_.rule.objective

        def figures(network: Network) -> dict[str, float]:
            totals = objective.figures(network, engine.run(network, inputs), targets)
            return {name: total / len(inputs) for name, total in totals.items()}

        return figures

    def _learn_targets(self, y: Any, samples: int, classes: Any) -> NDArray[Any]:
        """Remember what kind of answer is wanted, and give ``_targets``."""
        raise NotImplementedError

    def _targets(self, y: Any, samples: int) -> NDArray[Any]:
        """``y`` as the objective takes it."""
        raise NotImplementedError

    def _importance(self, targets: NDArray[Any], weights: Array) -> Array:
        """Each sample's factor on its loss."""
        return weights / weights.mean()

    def _start(self, samples: Samples, targets: NDArray[Any], importance: Array, tally: Tally) -> Inputs:
        """Pick what the user left open, set ``learner_`` to its start, and give the engine's inputs."""
        raise NotImplementedError

    def _start_for_one_pass(self, samples: Samples, targets: NDArray[Any], rows: list[int]) -> Inputs:
        """``_start`` on a few ``rows`` of the trials that a Brian2 script will show once each."""
        return self._start(samples, targets[rows], np.ones(len(rows)), Tally(None))

    def _plan(self, examples: Examples, is_partial: bool = False) -> tuple[Examples, Schedule]:
        """What to show and how. It brings the rule up to date, as settings may change within a stream."""
        raise NotImplementedError

    def _train(self, examples: Examples, tally: Tally, validate: Validator | None) -> None:
        Training(self.learner_, *self._plan(examples), tally.of_training, validate).run(engine_of(self))

    def _review(self, examples: Examples) -> None:
        """Warn if the training came to nothing."""

    def _shape(self) -> dict[str, Any]:
        """The parameters with which ``_start`` builds this network's neurons and synapses on other spikes."""
        return {"kernel": self.kernel_, "grid": self.grid_}

    def _scores_in(self, record: Record) -> Array:
        """What the answer of each trial is read from."""
        return record.scores

    def _answers(self, scores: Array) -> NDArray[Any]:
        """What ``predict`` gives for these ``_scores_in``. A Brian2 script answers through it too."""
        raise NotImplementedError

    def _inputs(self, samples: Samples) -> Inputs:
        return as_inputs(samples, self.encoder_, self.grid_)


class SpikingClassifier(ClassifierMixin, SpikingEstimator[AnyRule]):
    class_weight: ClassWeight
    classes_: NDArray[Any]
    census_: Census

    def partial_fit(
        self, X: Any, y: Any, classes: Any = None, sample_weight: ArrayLike | None = None
    ) -> Self:
        """Train for one more epoch on these samples, at a steady rate.

        The first call settles all that is picked from the data, and the classes: those of ``y``, unless
        ``classes`` lists them all. Rows that lie far outside the range of the first batch are refused.
        """
        with drafting(self) as model:
            if hasattr(self, "learner_"):
                examples = model._next_examples(*without_weightless(X, y, sample_weight), classes)
            else:
                examples = start(model, X, y, sample_weight, classes)
                check_first_batch(model.encoder_, len(examples.targets))
            Training(model.learner_, *model._plan(examples, is_partial=True)).run(engine_of(model))
            if len(examples.targets) >= ENOUGH_TO_JUDGE:
                model._review(examples)
        return self

    def predict(self, X: Any) -> NDArray[Any]:
        """The class with the highest score, for each sample."""
        return self._answers(self._scores(X))

    def decision_function(self, X: Any) -> Array:
        """Scores of shape (samples, classes). For two classes, the second score minus the first."""
        scores = self._scores(X)
        return scores[:, 1] - scores[:, 0] if len(self.classes_) == 2 else scores

    def score(self, X: Any, y: Any, sample_weight: ArrayLike | None = None) -> float:
        """The share of samples that are predicted correctly. Labels may be of any type."""
        return accuracy(self.predict(X), y, self.classes_, sample_weight)

    def _learn_targets(self, y: Any, samples: int, classes: Any) -> NDArray[np.int64]:
        labels = as_labels(y, samples)
        if classes is None:
            check_not_continuous(labels)
        self.classes_ = find_classes(labels if classes is None else as_labels(classes))
        self.census_ = Census.of_nothing(len(self.classes_))
        return self._targets(labels, samples)

    def _targets(self, y: Any, samples: int) -> NDArray[np.int64]:
        return class_numbers(as_labels(y, samples), self.classes_)

    def _importance(self, targets: NDArray[np.int64], weights: Array) -> Array:
        census = self.census_ = self.census_.plus(targets, samples=np.ones(len(targets)), weights=weights)
        factors = census.class_factors(self.class_weight, self.classes_)
        return factors[targets] * (weights * (census.samples.sum() / census.weights.sum()))

    def _next_examples(self, X: Any, y: Any, weights: Array | None, classes: Any) -> Examples:
        known = None if classes is None else find_classes(as_labels(classes)).tolist()
        if known not in (None, self.classes_.tolist()):
            raise InputError(f"classes={known} differs from the fitted {self.classes_.tolist()}.")
        self.learner_, samples = copy.deepcopy(self.learner_), samples_of(self, X)
        targets = self._targets(y, len(samples))
        importance = self._importance(targets, np.ones(len(targets)) if weights is None else weights)
        self.census_ = checked_census(self.census_, self.encoder_, samples, targets)
        return Examples(engine_of(self).encode(self._inputs(samples), self.grid_), targets, importance)

    def _answers(self, scores: Array) -> NDArray[Any]:
        return self.classes_[scores.argmax(axis=1)]

    def _scores(self, X: Any) -> Array:
        """Of shape (samples, classes)."""
        raise NotImplementedError


@contextmanager
def drafting(model: Model) -> Iterator[Model]:
    """A shallow copy to fit. The model takes its attributes only if no error or Ctrl-C comes between."""
    draft = copy.copy(model)
    yield draft
    model.__dict__ = draft.__dict__


def start(
    model: SpikingEstimator,
    X: Any,
    y: Any,
    sample_weight: ArrayLike | None = None,
    classes: Any = None,
    tally: Tally | None = None,
) -> Examples:
    """The first half of ``fit``: settle all that the training data decides, and draw the starting weights."""
    check_type("kernel", model.kernel, Kernel)
    check_type("grid", model.grid, TimeGrid)
    X, y, weights = model._usable(X, y, sample_weight)
    samples = learn_samples(model, X)
    try:
        targets = model._learn_targets(y, len(samples), classes)
    except InputError as error:
        if sample_weight is None or np.all(sample_weight):
            raise
        raise InputError(f"{error} Samples whose sample_weight is 0 do not count.") from None
    importance = model._importance(targets, np.ones(len(targets)) if weights is None else weights)
    return Examples(model._start(samples, targets, importance, tally or Tally(None)), targets, importance)


def engine_of(model: SpikingEstimator) -> Engine:
    return engine_named(model.backend, getattr(model, "n_jobs", None), model._backends)


def inputs_of(model: SpikingEstimator, X: Any) -> Inputs:
    """New samples as the fitted model's engine takes them."""
    return model._inputs(samples_of(model, X))


def run(model: SpikingEstimator, X: Any, keep: Keep = Keep.NOTHING) -> Record:
    return engine_of(model).run(model.network_, inputs_of(model, X), keep)


def scores_in(model: SpikingEstimator, record: Record) -> Array:
    return model._scores_in(record)


def answers_of(model: SpikingEstimator, scores: Array) -> NDArray[Any]:
    """What ``predict`` gives for these ``scores_in``."""
    return model._answers(scores)

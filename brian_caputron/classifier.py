"""The scikit-learn estimator. It checks the data and picks a back end; the dynamics are elsewhere."""

import copy
from dataclasses import replace
from typing import TYPE_CHECKING, Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils.validation import check_is_fitted, validate_data

from brian_caputron.core.backend import Backend, Plastic
from brian_caputron.core.checks import check_count, check_flag, check_positive, check_type, make_generator
from brian_caputron.core.dynamics import Dynamics, Trials
from brian_caputron.core.encoders import Encoder
from brian_caputron.core.grid import TimeGrid
from brian_caputron.core.inputs import EncodedRows, Inputs
from brian_caputron.core.kernel import Kernel
from brian_caputron.core.labels import as_labels, class_numbers, find_classes
from brian_caputron.core.patterns import SpikePatterns, rasterize
from brian_caputron.core.progress import Progress
from brian_caputron.core.readout import Readout
from brian_caputron.core.rule import Rule, warn_if_stuck
from brian_caputron.core.units import duration_ms
from brian_caputron.errors import InputError, TrainingWarning, warn
from brian_caputron.fast.encode import as_patterns
from brian_caputron.fitting import choices
from brian_caputron.fitting.backends import backend_named, count_threads
from brian_caputron.fitting.columns import as_matrix, check_values, find_categories
from brian_caputron.fitting.learner import Examples, Learner, Plan, Training, history_table
from brian_caputron.fitting.recipes import paper_recipe, tempotron_recipe
from brian_caputron.fitting.scale import measure_scale, warn_if_no_input_fires
from brian_caputron.fitting.start import draw_start
from brian_caputron.fitting.weights import check_size, checked_weights, class_factors

if TYPE_CHECKING:
    from brian_caputron.brian.layers import Layers

PEAKS_AT_ONCE = 2_000_000


class CaputronClassifier(ClassifierMixin, BaseEstimator):
    """One layer of Tempotrons, trained with the Caputo derivative of their loss.

    ``X`` is an array or DataFrame of shape (samples, features), or ``SpikePatterns``. With no arguments
    this is the best recipe we know; ``from_paper`` and ``tempotron`` give the published ones. A parameter
    left at None is picked from the training data, and stands afterwards under its name with a ``_``.

    Parameters
    ----------
    alpha
        The order of the derivative, in (0, 1]. 1 is plain gradient descent.
    learning_rate
        With ``scaled``, about how far one update moves a peak, in thresholds. Without, the paper's λ.
    gamma
        ``"equation"`` divides by Γ(1 − α), as in Equation 13; ``"authors"`` by Γ(α), as in their program.
    epochs
        Passes over the training samples.
    margin
        A target is raised while its peak is below 1 + margin, and any other class lowered while its peak is
        at least 1 − margin. With a margin above 0, training runs without winner-take-all.
    neurons_per_class
        A class scores the highest peak of its neurons, and only that neuron learns.
    momentum
        The share of a neuron's previous update that it adds to its next.
    decay
        Let the rate fall linearly to 0 over ``fit``.
    average
        Predict with a running average of the weights.
    scaled
        Fit the random start and the rate to how strongly the data drives the outputs, and tilt each of a
        class's neurons towards its own cluster of the class. Without, the start is uniform on [0, 1).
    initial_weights
        Of shape (outputs, inputs), in place of a random start.
    class_weight
        ``"balanced"``, or a dict from label to a factor on the rate of that class's trials.
    shuffle
        Take the samples in a new order in every epoch.
    encoder
        An ``Encoder`` that turns rows into spikes. ``SpikePatterns`` need none.
    kernel, grid
        A ``Kernel`` and a ``TimeGrid``.
    winner_take_all
        End each trial at the first output spike.
    shunting
        An output ignores the input that follows its own spike.
    readout
        ``"peak"``: the highest peak wins. ``"spike"``: the first spike wins, and ties and silence go to the
        lowest class. ``"single"``: one class of two has neurons, which fire or not.
    backend
        ``"fast"``, ``"brian2"`` or ``"standalone"``.
    n_jobs
        Threads for encoding and prediction on the fast back end. Results do not depend on it.
    random_state
        The seed of the start and of the shuffling.

    Attributes
    ----------
    classes_
        The sorted labels.
    weights_
        Of shape (outputs, inputs), with the outputs ordered class by class. It can be assigned.
    history_
        One record for each epoch: ``loss``, ``accuracy``, and the shares of trials in which several classes
        fired first (``ties``) or none fired (``silence``), all counted as the epoch went by. With validation
        data, also ``validation_loss`` and so on, from the weights at the epoch's end.
    encoder_, kernel_, grid_, neurons_per_class_, epochs_
        What was given or picked.
    learning_rate_
        λ of Equation 13.

    Examples
    --------
    >>> from sklearn.datasets import load_iris
    >>> X, y = load_iris(return_X_y=True)
    >>> CaputronClassifier(random_state=0).fit(X, y).predict(X[[0, 50, 100]])
    array([0, 1, 2])
    """

    _learner: Learner

    def __init__(
        self,
        alpha: float = 0.8,
        *,
        learning_rate: float = 0.25,
        gamma: str = "equation",
        epochs: int | None = None,
        margin: float = 0.3,
        neurons_per_class: int | None = None,
        momentum: float = 0.0,
        decay: bool = True,
        average: bool = False,
        scaled: bool = True,
        initial_weights: ArrayLike | None = None,
        class_weight: Any = None,
        shuffle: bool = True,
        encoder: Encoder | None = None,
        kernel: Kernel | None = None,
        grid: TimeGrid | None = None,
        winner_take_all: bool = False,
        shunting: bool = False,
        readout: str = "peak",
        backend: str = "fast",
        n_jobs: int | None = None,
        random_state: Any = None,
    ) -> None:
        self.alpha = alpha
        self.learning_rate = learning_rate
        self.gamma = gamma
        self.epochs = epochs
        self.margin = margin
        self.neurons_per_class = neurons_per_class
        self.momentum = momentum
        self.decay = decay
        self.average = average
        self.scaled = scaled
        self.initial_weights = initial_weights
        self.class_weight = class_weight
        self.shuffle = shuffle
        self.encoder = encoder
        self.kernel = kernel
        self.grid = grid
        self.winner_take_all = winner_take_all
        self.shunting = shunting
        self.readout = readout
        self.backend = backend
        self.n_jobs = n_jobs
        self.random_state = random_state

    @classmethod
    def from_paper(cls, dataset: str, **overrides: Any) -> Self:
        """The paper's recipe for ``"iris"``, ``"liver"``, ``"sonar"`` or ``"mnist"`` (pixels 0 to 255)."""
        return cls(**{**paper_recipe(dataset), **overrides})

    @classmethod
    def tempotron(cls, tau_m: Any = 15.0, tau_s: Any = 3.75, **overrides: Any) -> Self:
        """Gütig and Sompolinsky's Tempotron: one neuron that fires for the second of two classes.

        Its kernel peaks at 1, its inputs are shunted after its spike, and it learns by gradient descent
        with momentum. The time constants are in ms, or Brian2 times.
        """
        return cls(**{**tempotron_recipe(tau_m, tau_s), **overrides})

    @classmethod
    def from_brian(cls, synapses: Any, trial: Any, classes: Any = None, **parameters: Any) -> Self:
        """A fitted model for ``SpikePatterns``, from ``TempotronSynapses`` and the length of a trial.

        It takes their weights (0 where there is no synapse) and their outputs' kernel, dt and shunting.
        ``classes`` names the labels, sorted, in the order of the outputs; they default to 0, 1, …
        """
        from brian_caputron.brian.layers import check_convertible

        check_convertible(synapses)
        outputs, weights = synapses.target, synapses.weight_matrix()
        dt = duration_ms(outputs.clock.dt, "dt")
        grid = TimeGrid(round(duration_ms(trial, "trial") / dt), dt)
        settings = {"kernel": outputs.kernel, "grid": grid, "shunting": outputs.shunting, "scaled": False}
        groups = len(weights) // (parameters.get("neurons_per_class") or 1)
        settings["readout"] = "single" if groups == 1 else "peak"
        model = cls(**{**settings, "initial_weights": weights, **parameters})
        labels = as_labels(np.arange(max(groups, 2)) if classes is None else classes)
        if find_classes(labels).tolist() != labels.tolist():
            raise InputError(
                f"classes must be distinct and sorted, as the outputs are, not {labels.tolist()}."
            )
        empty = SpikePatterns.from_events([([], [])] * len(labels), weights.shape[1])
        model._start(empty, labels, None, model._backend())
        return model

    def fit(
        self, X: Any, y: Any, *, validation: tuple[Any, Any] | None = None, progress: Progress | None = None
    ) -> Self:
        """Train from the start. If that fails or is interrupted, the model stays as it was.

        ``validation=(X, y)`` is scored into ``history_`` after each epoch, and changes nothing else.
        ``progress(done, total)`` is called with the number of trials.
        """
        return self._fit_on(self._backend(), X, y, validation, progress)

    def partial_fit(self, X: Any, y: Any, classes: Any = None) -> Self:
        """Train for one more epoch on these samples.

        The first call settles the encoder, the scale and the classes: those of ``y``, unless ``classes``
        lists them all.
        """
        draft = copy.copy(self)
        known = None if classes is None else find_classes(as_labels(classes))
        if self.__sklearn_is_fitted__():
            if known is not None and known.tolist() != self.classes_.tolist():
                raise InputError(
                    f"classes={known.tolist()} differs from the fitted {self.classes_.tolist()}."
                )
            draft._learner = copy.deepcopy(self._learner)
            examples = draft._examples(X, y, self._backend())
        else:
            examples = draft._start(X, y, known, self._backend())
        plan = draft._plan(examples, epochs=1, decay=False)
        Training(draft._learner, plan, self._backend(), examples).run()
        self.__dict__ = draft.__dict__
        return self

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
        predicted = self.predict(X)
        correct = predicted.astype(object) == as_labels(y, len(predicted)).astype(object)
        return float(np.average(correct, weights=sample_weight))  # type: ignore[arg-type]

    def simulate(self, X: Any, traces: bool = False) -> Trials:
        """Each output's ``spike_steps``, ``peaks`` and ``peak_steps``, and on request its potential."""
        inputs = self._inputs(X)
        return self._backend().simulate(inputs, self._dynamics(), self.weights_, traces)

    def encode(self, X: Any) -> SpikePatterns:
        """The input spikes of each sample, at the times of their steps."""
        return as_patterns(self._inputs(X), self.grid_, count_threads(self.n_jobs))

    def to_brian(self, X: Any) -> "Layers":
        """The fitted network as Brian2 objects that show ``X``: inputs, outputs, synapses, winner-take-all.

        To bring weights back, assign ``model.weights_ = synapses.weight_matrix()``.
        """
        from brian_caputron.brian.layers import build_layers

        return build_layers(self._inputs(X), self._dynamics(), self.weights_)

    def save(self, path: Any) -> None:
        """Write the fitted model to an ``.npz`` file, which ``brian_caputron.load`` reads."""
        from brian_caputron.archive import save_model

        save_model(self, path)

    @property
    def weights_(self) -> NDArray[np.float64]:
        check_is_fitted(self)
        return self._learner.weights

    @weights_.setter
    def weights_(self, weights: Any) -> None:
        plastic = Plastic.at_rest(checked_weights("weights_", weights, self.weights_.shape), self._rule())
        self._learner = replace(self._learner, plastic=plastic, averaged=None)

    @property
    def history_(self) -> NDArray[np.void]:
        check_is_fitted(self)
        return history_table(self._learner.history)

    @property
    def learning_rate_(self) -> float:
        check_is_fitted(self)
        rate = check_positive("learning_rate", self.learning_rate)
        return rate if self._scale is None else self._scale.rate(rate, self._rule())

    def __sklearn_is_fitted__(self) -> bool:
        return "_learner" in vars(self)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = getattr(self.encoder, "accepts_missing", True)
        tags.classifier_tags.multi_class = self.readout != "single"
        return tags

    def _fit_on(self, backend: Backend, X: Any, y: Any, validation: Any, progress: Progress | None) -> Self:
        draft = copy.copy(self)
        examples = draft._start(X, y, None, backend)
        if validation is not None:
            if not (isinstance(validation, tuple | list) and len(validation) == 2):
                raise InputError("validation must be a pair (X, y).")
            validation = draft._examples(validation[0], validation[1], backend)
        plan = draft._plan(examples, draft.epochs_, check_flag("decay", self.decay))
        has_input = not warn_if_no_input_fires(examples.inputs, plan.dynamics)
        Training(draft._learner, plan, backend, examples, validation, progress).run()
        if has_input and draft._learner.history[-1]["silence"] == 1:
            warn(
                "The outputs stayed silent in every trial of the last epoch. Unless X says nothing about y, "
                "raise learning_rate or epochs, or start from larger, positive weights: an output that never "
                "rises above rest cannot learn.",
                TrainingWarning,
            )
        self.__dict__ = draft.__dict__
        return self

    def _start(self, X: Any, y: Any, classes: NDArray[Any] | None, backend: Backend) -> Examples:
        """Settle all that the training data decides, and draw the starting weights."""
        Rule(self.alpha, self.gamma, self.margin, 1, self.momentum)  # a bad setting fails before any work
        self._categories = find_categories(X)
        samples = self._samples(X, reset=True)
        labels = as_labels(y, len(samples))
        self.classes_ = find_classes(labels) if classes is None else classes
        kernel, grid = check_type("kernel", self.kernel, Kernel), check_type("grid", self.grid, TimeGrid)
        if isinstance(samples, SpikePatterns):
            self.encoder_ = None
            self.kernel_, self.grid_ = choices.timing_for_patterns(samples, kernel, grid)
        else:
            given, names = check_type("encoder", self.encoder, Encoder), vars(self).get("feature_names_in_")
            self.encoder_ = choices.fit_encoder(given, samples, sorted(self._categories), names)
            self.kernel_, self.grid_ = choices.timing_for_rows(self.encoder_, kernel, grid)
        self._settle_sizes(len(samples))
        inputs = self._as_inputs(samples)
        shape = (self._readout().groups * self.neurons_per_class_, inputs.n_inputs)
        check_size(shape)
        inputs = backend.prepare(inputs, self._dynamics())
        self._scale = measure_scale(inputs, self._dynamics()) if check_flag("scaled", self.scaled) else None
        examples = Examples(inputs, class_numbers(labels, self.classes_))
        generator = make_generator(self.random_state)
        if self.initial_weights is None:
            weights = draw_start(shape, self._scale, examples, self._readout(), self._dynamics(), generator)
        else:
            weights = checked_weights("initial_weights", self.initial_weights, shape)
            warn_if_stuck(weights, self._rule())
        self._learner = Learner(Plastic.at_rest(weights, self._rule()), generator)
        return examples

    def _settle_sizes(self, samples: int) -> None:
        neurons, groups = self.neurons_per_class, self._readout().groups
        if neurons is None and np.ndim(self.initial_weights) == 2:  # type: ignore[arg-type]
            neurons = max(1, len(np.asarray(self.initial_weights)) // groups)
        if neurons is None:
            several = self.backend != "standalone"  # which trains one neuron for each class
            neurons = choices.choose_neurons_per_class(samples, len(self.classes_)) if several else 1
        self.neurons_per_class_ = check_count("neurons_per_class", neurons)
        self.epochs_ = (
            choices.choose_epochs(samples) if self.epochs is None else check_count("epochs", self.epochs)
        )

    def _samples(self, X: Any, reset: bool) -> NDArray[Any] | SpikePatterns:
        if hasattr(X, "columns"):  # a missing or misplaced column explains more than what stands in its place
            validate_data(self, X, reset=reset, skip_check_array=True)
            return as_matrix(X, self._categories)
        if not isinstance(X, SpikePatterns):
            X = as_matrix(X, self._categories)
        elif len(X) == 0:
            raise InputError("X holds no samples.")
        elif not reset and X.n_inputs != self.n_features_in_:
            raise InputError(
                f"X has {X.n_inputs} inputs, but the model was fitted on {self.n_features_in_}. "
                f"Build the patterns with n_inputs={self.n_features_in_}."
            )
        validate_data(self, X, reset=reset, skip_check_array=True)
        return X

    def _inputs(self, X: Any) -> Inputs:
        check_is_fitted(self)
        if isinstance(X, SpikePatterns) != (self.encoder_ is None):
            fitted_on = "SpikePatterns" if self.encoder_ is None else "rows of features"
            raise InputError(f"This model was fitted on {fitted_on}, and takes the same kind of X.")
        samples = self._samples(X, reset=False)
        if self.encoder_ is not None and not isinstance(samples, SpikePatterns):
            check_values(samples, getattr(self, "feature_names_in_", None), self.encoder_.accepts_missing)
        return self._as_inputs(samples)

    def _as_inputs(self, samples: Any) -> Inputs:
        if self.encoder_ is None:
            return rasterize(samples, self.grid_)
        return EncodedRows(self.encoder_, samples)

    def _examples(self, X: Any, y: Any, backend: Backend) -> Examples:
        inputs = backend.prepare(self._inputs(X), self._dynamics())
        return Examples(inputs, class_numbers(as_labels(y, len(inputs)), self.classes_))

    def _scores(self, X: Any) -> NDArray[np.float64]:
        inputs = self._inputs(X)
        backend, dynamics = self._backend(), self._dynamics()
        readout, weights = self._readout(), self.weights_
        size = max(1, PEAKS_AT_ONCE // len(weights))
        parts = (inputs[start : start + size] for start in range(0, len(inputs), size))
        return np.concatenate([readout.scores(backend.simulate(part, dynamics, weights)) for part in parts])

    def _plan(self, examples: Examples, epochs: int, decay: bool) -> Plan:
        rates = self.learning_rate_ * class_factors(self.class_weight, self.classes_, examples.classes)
        shuffle, average = check_flag("shuffle", self.shuffle), check_flag("average", self.average)
        return Plan(self._dynamics(), self._rule(), self._readout(), epochs, rates, shuffle, decay, average)

    def _backend(self) -> Backend:
        return backend_named(self.backend, self.n_jobs)

    def _dynamics(self) -> Dynamics:
        winner_take_all = check_flag("winner_take_all", self.winner_take_all)
        return Dynamics(self.grid_, self.kernel_, winner_take_all, check_flag("shunting", self.shunting))

    def _rule(self) -> Rule:
        return Rule(self.alpha, self.gamma, self.margin, self.neurons_per_class_, self.momentum)

    def _readout(self) -> Readout:
        return Readout(self.readout, len(self.classes_))

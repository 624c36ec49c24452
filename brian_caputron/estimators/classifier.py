"""The one-layer estimator: the paper's network, objective and rule."""

from dataclasses import replace
from typing import TYPE_CHECKING, Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted

from brian_caputron.core.checks import check_choice, check_count, check_flag, check_positive, make_generator
from brian_caputron.core.grid import TimeGrid
from brian_caputron.core.labels import labels_of_outputs
from brian_caputron.core.progress import Tally
from brian_caputron.engines.by_name import BACKENDS
from brian_caputron.engines.fast.engine import FastEngine
from brian_caputron.errors import InputError, TrainingWarning, warn
from brian_caputron.estimators.base import SpikingClassifier, engine_of, inputs_of, run
from brian_caputron.estimators.layered.adoption import as_adoptable
from brian_caputron.estimators.network import CaputronNetwork, adopt
from brian_caputron.estimators.one_layer import choices
from brian_caputron.estimators.one_layer.recipes import paper_recipe, tempotron_recipe
from brian_caputron.estimators.one_layer.scale import Scale, measure_scale
from brian_caputron.estimators.one_layer.start import draw_start
from brian_caputron.estimators.one_layer.weights import check_size, checked_weights
from brian_caputron.intake.census import Census, ClassWeight
from brian_caputron.intake.samples import Samples, as_inputs, check_some_spike, learn_encoder, learn_samples
from brian_caputron.learning.learner import Learner
from brian_caputron.learning.lessons import Plastic
from brian_caputron.learning.paper_rule import Rule, warn_if_stuck
from brian_caputron.learning.peak_loss import FIGURES, KINDS
from brian_caputron.learning.schedule import Examples, Schedule, falling, steady
from brian_caputron.model.kernel import Kernel
from brian_caputron.model.network import Array, Network, one_layer_network
from brian_caputron.model.record import Keep, Record
from brian_caputron.model.results import Trials
from brian_caputron.spikes.encoders import Encoder
from brian_caputron.spikes.inputs import Inputs
from brian_caputron.spikes.patterns import SpikePatterns

if TYPE_CHECKING:
    from brian_caputron.engines.brian.blocks.one_layer import Layers

PEAKS_AT_ONCE = 2_000_000


class CaputronClassifier(SpikingClassifier[Rule]):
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
        Threads for encoding and prediction on the fast simulator. Results do not depend on it.
    random_state
        The seed of the start and of the shuffling.

    Attributes
    ----------
    classes_
        The sorted labels.
    network_
        The ``Network`` that predicts: one layer, with one delay of 0 and no bias, whose neurons fire once.
    weights_
        Of shape (outputs, inputs), with the outputs ordered class by class. It can be assigned.
    history_
        One record for each epoch: ``loss``, ``accuracy``, and the shares of trials in which several classes
        fired first (``ties``) or none fired (``silence``), all counted as the epoch went by. With validation
        data, also ``validation_loss`` and so on, from the weights at the epoch's end.
    categories_
        For each categorical column, by position, its values in the order of their codes.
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

    _backends, _figures = BACKENDS, FIGURES

    neurons_per_class_: int
    epochs_: int
    scale_: Scale | None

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
        class_weight: ClassWeight = None,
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
    def from_brian(
        cls, synapses: Any, trial: Any, classes: Any = None, **parameters: Any
    ) -> "Self | CaputronNetwork":
        """A fitted model for ``SpikePatterns``, from ``TempotronSynapses`` and the length of a trial.

        ``synapses`` is one, or a list of all that lead to the outputs. Populations become one input, in that
        order. Delays, a bias or a stack give a ``CaputronNetwork``, and what no model can hold is refused.
        ``classes`` names the labels, sorted, in the order of the outputs; they default to 0, 1, …
        """
        from brian_caputron.engines.brian.reading import read_network

        network = read_network(synapses, trial)
        layer = replace(network.layers[0], reset=network.layers[0].reset or "once")
        if not replace(network, layers=(layer, *network.layers[1:])).is_one_layer:
            network = as_adoptable(network, parameters)
            return adopt(CaputronNetwork(**parameters), network, classes)
        neurons = parameters.get("neurons_per_class") or 1
        settings: dict[str, Any] = {
            "grid": network.grid,
            "kernel": layer.kernel,
            "shunting": layer.shunting,
            "scaled": False,
        }
        settings |= {
            "winner_take_all": network.winner_take_all,
            "initial_weights": layer.weights[:, :, 0].copy(),
        }
        settings["readout"] = "single" if layer.n_neurons == neurons else "peak"
        model = cls(**settings | parameters)
        learn_samples(model, SpikePatterns.from_events([([], [])], layer.n_inputs))
        model.classes_ = labels_of_outputs(classes, max(layer.n_neurons // neurons, 2))
        model.census_, model.encoder_, model.scale_ = Census.of_nothing(len(model.classes_)), None, None
        blank = model._blank(
            model.kernel or layer.kernel, model.grid or network.grid, len(model.classes_), layer.n_inputs
        )
        weights = checked_weights("initial_weights", model.initial_weights, (blank.n_outputs, blank.n_inputs))
        layer = replace(blank.layers[0], weights=weights[:, :, None], limits=layer.limits)
        model.learner_ = Learner(
            Plastic(replace(blank, layers=(layer,))), model._rule(), make_generator(model.random_state)
        )
        return model

    def simulate(self, X: Any, traces: bool = False) -> Trials:
        """Each output's ``spike_steps``, ``peaks`` and ``peak_steps``, and on request its potential."""
        return Trials.of(run(self, X, Keep.POTENTIALS if traces else Keep.NOTHING))

    def to_brian(self, X: Any) -> "Layers":
        """The fitted network as Brian2 objects that show ``X``: inputs, outputs, synapses, winner-take-all.

        To bring weights back, assign ``model.weights_ = synapses.weight_matrix()``.
        """
        from brian_caputron.engines.brian.blocks.one_layer import build_layers

        return build_layers(inputs_of(self, X), self.network_)

    @property
    def network_(self) -> Network:
        return self._as_set(super().network_)

    @property
    def weights_(self) -> Array:
        return self.network_.layers[0].weights[:, :, 0]

    @weights_.setter
    def weights_(self, weights: ArrayLike) -> None:
        given, network = checked_weights("weights_", weights, self.weights_.shape)[:, :, None], self.network_
        limits = network.layers[0].limits
        layer = replace(
            network.layers[0],
            weights=given,
            limits=limits if limits and (given.clip(*limits) == given).all() else None,
        )
        self.learner_ = replace(
            self.learner_, plastic=Plastic(replace(network, layers=(layer,))), averaged=None
        )

    @property
    def learning_rate_(self) -> float:
        check_is_fitted(self)
        rate = check_positive("learning_rate", self.learning_rate)
        return rate if self.scale_ is None else self.scale_.rate(rate, self._rule())

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.classifier_tags.multi_class = self.readout != "single"
        return tags

    def _start(self, samples: Samples, targets: NDArray[np.int64], importance: Array, tally: Tally) -> Inputs:
        Rule(self.alpha, self.gamma, self.margin, 1, self.momentum)  # a bad setting fails before any work
        learn_encoder(self, samples, self.encoder)
        if isinstance(samples, SpikePatterns):
            kernel, grid = choices.timing_for_patterns(samples, self.kernel, self.grid)
        else:
            assert self.encoder_ is not None
            kernel, grid = choices.timing_for_rows(self.encoder_, self.kernel, self.grid)
        inputs = as_inputs(samples, self.encoder_, grid)
        blank, generator = (
            self._blank(kernel, grid, len(samples), inputs.n_inputs),
            make_generator(self.random_state),
        )
        inputs = engine_of(self).encode(inputs, grid)
        check_some_spike(raster := FastEngine().encode(inputs, grid), self.encoder_)
        self.scale_ = measure_scale(raster, blank) if check_flag("scaled", self.scaled) else None
        if self.initial_weights is None:
            groups = targets - (self.readout == "single")
            weights = draw_start(blank, self.neurons_per_class_, self.scale_, raster, groups, generator)
        else:
            weights = checked_weights(
                "initial_weights", self.initial_weights, (blank.n_outputs, blank.n_inputs)
            )
            warn_if_stuck(weights, self._rule())
        self.learner_ = Learner(Plastic(one_layer_network(weights, kernel, grid)), self._rule(), generator)
        return inputs

    def _blank(self, kernel: Kernel, grid: TimeGrid, samples: int, inputs: int) -> Network:
        """Settle the sizes. The network's weights are zeros that take no memory."""
        if check_choice("readout", self.readout, KINDS) == "single" and len(self.classes_) != 2:
            raise InputError(
                f'readout="single" tells two classes apart, but there are {len(self.classes_)}. Use "peak".'
            )
        neurons, groups = self.neurons_per_class, len(self.classes_) - (self.readout == "single")
        if neurons is None and np.asarray(self.initial_weights).ndim == 2:
            neurons = max(1, len(np.asarray(self.initial_weights)) // groups)
        if neurons is None:  # standalone trains one neuron for each class
            neurons = (
                1
                if self.backend == "standalone"
                else choices.choose_neurons_per_class(samples, len(self.classes_))
            )
        self.neurons_per_class_ = check_count("neurons_per_class", neurons)
        self.epochs_ = (
            choices.choose_epochs(samples) if self.epochs is None else check_count("epochs", self.epochs)
        )
        check_size(shape := (groups * self.neurons_per_class_, inputs))
        return one_layer_network(np.broadcast_to(0.0, shape), kernel, grid)

    def _as_set(self, network: Network) -> Network:
        """With the settings that may change after ``fit``."""
        layer = replace(network.layers[0], shunting=check_flag("shunting", self.shunting))
        winner_take_all, readout = (
            check_flag("winner_take_all", self.winner_take_all),
            check_choice("readout", self.readout, KINDS),
        )
        return replace(network, layers=(layer,), readout=readout, winner_take_all=winner_take_all)

    def _rule(self) -> Rule:
        return Rule(self.alpha, self.gamma, self.margin, self.neurons_per_class_, self.momentum)

    def _plan(self, examples: Examples, is_partial: bool = False) -> tuple[Examples, Schedule]:
        learner, raster = self.learner_, FastEngine().encode(examples.inputs, self.grid_)
        self.census_ = self.census_.plus(
            examples.targets, silent=examples.importance * (np.diff(raster.offsets) == 0)
        )
        network, learner.rule = self._as_set(learner.plastic.network), self._rule()
        # A margin is measured on whole peaks, which winner-take-all would cut short.
        competes, resting_class = (
            network.winner_take_all and not learner.rule.margin,
            int(self.census_.silent.argmax()),
        )
        learner.plastic.network = replace(network, winner_take_all=competes, resting_class=resting_class)
        if not learner.rule.momentum:
            learner.plastic.means.clear()
        curve = falling if check_flag("decay", self.decay) and not is_partial else steady
        shuffle, average = check_flag("shuffle", self.shuffle), check_flag("average", self.average)
        # Each trial has a λ of its own, of which the schedule takes a share.
        examples = replace(examples, importance=self.learning_rate_ * examples.importance)
        return examples, Schedule(
            1 if is_partial else self.epochs_, 1.0, curve, shuffle=shuffle, average=average
        )

    def _review(self, examples: Examples) -> None:
        if self.learner_.history[-1]["silence"] == 1:
            warn(
                "The outputs stayed silent in every trial of the last epoch. Unless X says nothing about y, "
                "raise learning_rate or epochs, or start from larger, positive weights: an output that never "
                "rises above rest cannot learn.",
                TrainingWarning,
            )

    def _shape(self) -> dict[str, Any]:
        return super()._shape() | {"neurons_per_class": self.neurons_per_class_}

    def _scores_in(self, record: Record) -> Array:
        return self.learner_.rule.objective.scores(self.network_, record)

    def _scores(self, X: Any) -> Array:
        inputs, network, engine = inputs_of(self, X), self.network_, engine_of(self)
        size = max(1, PEAKS_AT_ONCE // network.n_outputs)
        parts = (inputs[start : start + size] for start in range(0, len(inputs), size))
        return np.concatenate([self._scores_in(engine.run(network, part)) for part in parts])

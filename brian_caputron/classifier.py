"""The one-layer estimator. ``fitting.one_layer`` trains it, and a back end runs its ``network_``."""

from dataclasses import replace
from typing import TYPE_CHECKING, Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.utils.validation import check_is_fitted

from brian_caputron.base import SpikingClassifier
from brian_caputron.core.backend import Backend, Plastic
from brian_caputron.core.checks import check_positive
from brian_caputron.core.dynamics import Trials, as_network, as_one_layer, is_one_layer
from brian_caputron.core.encoders import Encoder
from brian_caputron.core.grid import TimeGrid
from brian_caputron.core.kernel import Kernel
from brian_caputron.core.labels import labels_of_outputs
from brian_caputron.core.network import Network
from brian_caputron.core.patterns import SpikePatterns
from brian_caputron.core.progress import Progress
from brian_caputron.fitting import one_layer
from brian_caputron.fitting.backends import backend_named
from brian_caputron.fitting.layered.adoption import adopt, as_adoptable
from brian_caputron.fitting.learner import Learner, history_table
from brian_caputron.fitting.recipes import paper_recipe, tempotron_recipe
from brian_caputron.fitting.samples import inputs_of
from brian_caputron.fitting.weights import checked_weights
from brian_caputron.network import CaputronNetwork

if TYPE_CHECKING:
    from brian_caputron.brian.layers import Layers

PEAKS_AT_ONCE = 2_000_000


class CaputronClassifier(SpikingClassifier):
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

    learner_: Learner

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
    def from_brian(cls, synapses: Any, trial: Any, classes: Any = None, **parameters: Any) -> Any:
        """A fitted model for ``SpikePatterns``, from ``TempotronSynapses`` and the length of a trial.

        Of one ``TempotronSynapses`` it takes the weights (0 where there is no synapse) and the outputs'
        kernel, dt and shunting, and warns of what it leaves out. A list of them is taken whole: populations
        become one input, in that order, and delays, a bias or a stack give a ``CaputronNetwork``.
        ``classes`` names the labels, sorted, in the order of the outputs; they default to 0, 1, …
        """
        from brian_caputron.brian.layers import read_layers
        from brian_caputron.brian.reading import read_network

        is_whole = isinstance(synapses, list | tuple)
        network = read_network(synapses, trial) if is_whole else read_layers(synapses, trial, parameters)
        if not is_one_layer(network):
            network = as_adoptable(network, parameters)
            return adopt(CaputronNetwork(**parameters), network, classes)
        dynamics, weights = as_one_layer(network)
        settings = {**vars(dynamics), "scaled": False}
        groups = len(weights) // (parameters.get("neurons_per_class") or 1)
        settings["readout"] = "single" if groups == 1 else "peak"
        model = cls(**{**settings, "initial_weights": weights, **parameters})
        labels = labels_of_outputs(classes, max(groups, 2))
        empty = SpikePatterns.from_events([([], [])] * len(labels), weights.shape[1])
        one_layer.start(model, model._backend(), empty, labels)
        return model

    def fit(
        self, X: Any, y: Any, *, validation: tuple[Any, Any] | None = None, progress: Progress | None = None
    ) -> Self:
        """Train from the start. If that fails or is interrupted, the model stays as it was.

        ``validation=(X, y)`` is scored into ``history_`` after each epoch, and changes nothing else.
        ``progress(done, total)`` is called with the number of trials.
        """
        one_layer.fit_on(self, self._backend(), X, y, validation, progress)
        return self

    def partial_fit(self, X: Any, y: Any, classes: Any = None) -> Self:
        """Train for one more epoch on these samples.

        The first call settles the encoder, the scale and the classes: those of ``y``, unless ``classes``
        lists them all.
        """
        one_layer.partial_fit_on(self, self._backend(), X, y, classes)
        return self

    def simulate(self, X: Any, traces: bool = False) -> Trials:
        """Each output's ``spike_steps``, ``peaks`` and ``peak_steps``, and on request its potential."""
        return self._backend().simulate(inputs_of(self, X), *as_one_layer(self.network_), traces)

    def to_brian(self, X: Any) -> "Layers":
        """The fitted network as Brian2 objects that show ``X``: inputs, outputs, synapses, winner-take-all.

        To bring weights back, assign ``model.weights_ = synapses.weight_matrix()``.
        """
        from brian_caputron.brian.layers import build_layers

        return build_layers(inputs_of(self, X), *as_one_layer(self.network_))

    @property
    def network_(self) -> Network:
        weights = self.weights_
        return as_network(one_layer.dynamics_of(self), weights, self.readout)

    @property
    def weights_(self) -> NDArray[np.float64]:
        check_is_fitted(self)
        return self.learner_.weights

    @weights_.setter
    def weights_(self, weights: Any) -> None:
        weights = checked_weights("weights_", weights, self.weights_.shape)
        plastic = Plastic.at_rest(weights, one_layer.rule_of(self))
        self.learner_ = replace(self.learner_, plastic=plastic, averaged=None)

    @property
    def history_(self) -> NDArray[np.void]:
        check_is_fitted(self)
        return history_table(self.learner_.history)

    @property
    def learning_rate_(self) -> float:
        check_is_fitted(self)
        rate, scale = check_positive("learning_rate", self.learning_rate), self.learner_.scale
        return rate if scale is None else scale.rate(rate, one_layer.rule_of(self))

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.classifier_tags.multi_class = self.readout != "single"
        return tags

    def __setstate__(self, state: dict[str, Any]) -> None:
        if "_learner" in state:  # pickled by release 0.1.0, as a model with an encoder of one's own has to be
            state["learner_"] = replace(state.pop("_learner"), scale=state.pop("_scale"))
            state["categories_"], state["column_kinds_"] = state.pop("_categories"), None
        super().__setstate__(state)

    def _scores(self, X: Any) -> NDArray[np.float64]:
        inputs, (dynamics, weights) = inputs_of(self, X), as_one_layer(self.network_)
        backend, readout = self._backend(), one_layer.readout_of(self)
        size = max(1, PEAKS_AT_ONCE // len(weights))
        parts = (inputs[start : start + size] for start in range(0, len(inputs), size))
        return np.concatenate([readout.scores(backend.simulate(part, dynamics, weights)) for part in parts])

    def _backend(self) -> Backend:
        return backend_named(self.backend, self.n_jobs)

"""The layered estimator: cross-entropy, backpropagation, and a shape that it chooses by validation."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.special import softmax

from brian_caputron.core.checks import check_alpha, make_generator
from brian_caputron.core.grid import TimeGrid
from brian_caputron.core.labels import labels_of_outputs
from brian_caputron.core.progress import Tally
from brian_caputron.errors import InputError
from brian_caputron.estimators.base import SpikingClassifier, run
from brian_caputron.estimators.layered.adoption import learner_around
from brian_caputron.estimators.layered.estimator import LayeredEstimator
from brian_caputron.estimators.layered.one_pass import for_one_pass
from brian_caputron.estimators.layered.shapes import blank_network
from brian_caputron.estimators.layered.start import new_learner
from brian_caputron.intake.census import Census, ClassWeight
from brian_caputron.intake.samples import Samples, learn_samples
from brian_caputron.learning.centred_rule import CentredRule
from brian_caputron.learning.network_rule import NetworkRule
from brian_caputron.learning.schedule import Examples, Schedule
from brian_caputron.model.hidden import Conv, Dense
from brian_caputron.model.kernel import Kernel
from brian_caputron.model.network import Array, Network
from brian_caputron.spikes.encoders import Encoder
from brian_caputron.spikes.inputs import Inputs
from brian_caputron.spikes.patterns import SpikePatterns


class CaputronNetwork(LayeredEstimator, SpikingClassifier[NetworkRule | CentredRule]):
    """Layers of Tempotrons with delays and repeated firing, trained by backpropagation and the Caputo rule.

    ``X`` is ``SpikePatterns``, images of shape (samples, height, width) or (samples, channels, height,
    width), or rows of features. A parameter left at None is picked from the training data.

    Parameters
    ----------
    hidden
        A list of ``Dense``, ``Recurrent`` and ``Conv`` layers. ``[]`` is the delay line: each input reaches
        the outputs through many delays, and they are read at the end. None chooses by validation within the
        training samples.
    input_shape
        (channels, height, width), for a convolution on rows or on ``SpikePatterns``.
    depression
        How much the synapses from the inputs tire: a spike counts 1/√(1 + ``depression``·x), where x is the
        input's recent spikes. With 0 every spike counts 1.
    alpha
        The order of the derivative, in (0, 1]. 1 leaves Caputo's factor out.
    learning_rate
        The highest rate; it rises over the first twentieth of ``fit`` and then falls to 0. With hidden
        layers, about how far a batch moves a weight, in units of its layer's starting spread. In a delay
        line, about how far a wholly wrong trial moves its score. ``partial_fit`` keeps to a quarter of it.
    epochs
        Passes over the training samples.
    batch_size
        The trials between two updates.
    kernel, grid
        A ``Kernel`` for all layers, and a ``TimeGrid``.
    encoder
        An ``Encoder`` that turns rows and images into spikes. ``SpikePatterns`` need none.
    class_weight
        ``"balanced"``, or a dict from label to a factor on the loss of that class's trials.
    backend
        ``"fast"`` or ``"brian2"``. What is left at None is chosen on the fast path in either case.
    n_jobs
        Threads for encoding, choosing, prediction and the training of hidden layers. Results do not depend
        on it.
    random_state
        The seed of the choice, the start and the order of the samples.

    Attributes
    ----------
    classes_
        The sorted labels.
    network_
        The fitted ``Network``: its grid, and each layer's weights, delays, bias, kernel and reset.
    summary_
        What was chosen, and against what, in a sentence.
    history_
        One record for each epoch: ``loss`` and ``accuracy``, counted as the epoch went by, and the mean
        firing rate in Hz of each hidden layer: ``rate_0``, ``rate_1``… With validation data, also
        ``validation_loss`` and ``validation_accuracy``, from the weights at the epoch's end.
    hidden_, encoder_, kernel_, grid_, epochs_, batch_size_, learning_rate_
        What was given or picked.

    Examples
    --------
    >>> early, late = ([0, 1], [2.0, 8.0]), ([0, 1], [8.0, 2.0])
    >>> patterns = SpikePatterns.from_events([early, late] * 5)
    >>> CaputronNetwork(random_state=0).fit(patterns, ["ab", "ba"] * 5).predict(patterns[:2]).tolist()
    ['ab', 'ba']
    """

    def __init__(
        self,
        hidden: Sequence[Dense | Conv] | None = None,
        *,
        input_shape: tuple[int, ...] | None = None,
        depression: float | None = None,
        alpha: float = 0.8,
        learning_rate: float | None = None,
        epochs: int | None = None,
        batch_size: int | None = None,
        kernel: Kernel | None = None,
        grid: TimeGrid | None = None,
        encoder: Encoder | None = None,
        class_weight: ClassWeight = None,
        backend: str = "fast",
        n_jobs: int | None = None,
        random_state: Any = None,
    ) -> None:
        self.hidden = hidden
        self.input_shape = input_shape
        self.depression = depression
        self.alpha = alpha
        self.learning_rate = learning_rate
        self.epochs = epochs
        self.batch_size = batch_size
        self.kernel = kernel
        self.grid = grid
        self.encoder = encoder
        self.class_weight = class_weight
        self.backend = backend
        self.n_jobs = n_jobs
        self.random_state = random_state

    def predict_proba(self, X: Any) -> Array:
        """The softmax of the scores, of shape (samples, classes)."""
        return softmax(self._scores(X), axis=1)

    def _importance(self, targets: NDArray[np.int64], weights: Array) -> Array:
        importance, census = super()._importance(targets, weights), self.census_
        if not isinstance(self.class_weight, str):
            return importance
        # Balanced weights would otherwise shrink every step, as the common classes' are far below 1.
        return importance / np.average(
            census.class_factors("balanced", self.classes_), weights=census.weights
        )

    def _start(self, samples: Samples, targets: NDArray[np.int64], importance: Array, tally: Tally) -> Inputs:
        generator, classes = make_generator(self.random_state), len(self.classes_)
        raster = self._choose(samples, targets, classes, importance, generator, tally)
        blank = blank_network(self.recipe_, self.input_shape_, classes)
        self.learner_ = new_learner(blank, self.recipe_, check_alpha(self.alpha), raster, targets, generator)
        return raster

    def _start_for_one_pass(self, samples: Samples, targets: NDArray[np.int64], rows: list[int]) -> Inputs:
        inputs = super()._start_for_one_pass(samples, targets, rows)
        self.learner_, self.recipe_ = for_one_pass(self.learner_, self.recipe_, inputs)
        return inputs

    def _plan(self, examples: Examples, is_partial: bool = False) -> tuple[Examples, Schedule]:
        if is_partial:
            self._take_settings()
        return examples, self.recipe_.schedule(is_partial)

    def _scores(self, X: Any) -> Array:
        return run(self, X).scores


def adopt(model: CaputronNetwork, given: Network, classes: Any = None) -> CaputronNetwork:
    """``model``, fitted for ``SpikePatterns`` with a copy of ``given``. ``partial_fit`` goes on from it."""
    generator = make_generator(model.random_state)
    model.learner_, model.recipe_ = learner_around(given, check_alpha(model.alpha), generator, model._given())
    labels = labels_of_outputs(classes, given.n_outputs)
    if len(labels) != given.n_outputs:
        raise InputError(f"classes must be {given.n_outputs} distinct labels, not {labels.tolist()}.")
    learn_samples(model, SpikePatterns.from_events([([], [])], given.n_inputs))
    model.classes_, model.census_, model.encoder_ = labels, Census.of_nothing(len(labels)), None
    model.input_shape_ = given.layers[0].input_shape or (given.n_inputs,)
    model.summary_ = f"A network that was given, with {len(given.layers) - 1} hidden layers."
    return model

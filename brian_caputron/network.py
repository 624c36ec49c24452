"""The layered estimator. ``fitting.layered`` trains it, and a back end runs its ``network_``."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, Self

import numpy as np
from numpy.typing import NDArray
from scipy.special import softmax
from sklearn.utils.validation import check_is_fitted

from brian_caputron.base import SpikingClassifier
from brian_caputron.core.activity import Activity
from brian_caputron.core.encoders import Encoder
from brian_caputron.core.grid import TimeGrid
from brian_caputron.core.hidden import Conv, Dense
from brian_caputron.core.inputs import Inputs
from brian_caputron.core.kernel import Kernel
from brian_caputron.core.network import Network
from brian_caputron.core.network_backend import NetworkBackend
from brian_caputron.core.patterns import SpikePatterns
from brian_caputron.core.progress import Progress
from brian_caputron.fitting.backends import network_backend_named
from brian_caputron.fitting.layered import steps
from brian_caputron.fitting.layered.training import NetworkLearner
from brian_caputron.fitting.learner import history_table
from brian_caputron.fitting.samples import inputs_of

if TYPE_CHECKING:
    from brian_caputron.brian.layered import NetworkLayers


class CaputronNetwork(SpikingClassifier):
    """Layers of Tempotrons with delays and repeated firing, trained by backpropagation and the Caputo rule.

    ``X`` is ``SpikePatterns``, images of shape (samples, height, width) or (samples, channels, height,
    width), or rows of features. A parameter left at None is picked from the training data.

    Parameters
    ----------
    hidden
        A list of ``Dense`` and ``Conv`` layers. ``[]`` is the delay line: each input reaches the outputs
        through many delays, and they are read at the end. None chooses by validation within the training
        samples.
    input_shape
        (channels, height, width), for a convolution on rows or on ``SpikePatterns``.
    alpha
        The order of the derivative, in (0, 1]. 1 leaves Caputo's factor out.
    learning_rate
        The highest rate; it rises over the first twentieth of ``fit`` and then falls to 0. With hidden
        layers, about how far a batch moves a weight, in units of its layer's starting spread. In a delay
        line, about how far a wholly wrong trial moves its score.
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

    learner_: NetworkLearner
    summary_: str
    input_shape_: tuple[int, ...]

    def __init__(
        self,
        hidden: Sequence[Dense | Conv] | None = None,
        *,
        input_shape: tuple[int, ...] | None = None,
        alpha: float = 0.8,
        learning_rate: float | None = None,
        epochs: int | None = None,
        batch_size: int | None = None,
        kernel: Kernel | None = None,
        grid: TimeGrid | None = None,
        encoder: Encoder | None = None,
        class_weight: Any = None,
        backend: str = "fast",
        n_jobs: int | None = None,
        random_state: Any = None,
    ) -> None:
        self.hidden = hidden
        self.input_shape = input_shape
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

    def fit(
        self, X: Any, y: Any, *, validation: tuple[Any, Any] | None = None, progress: Progress | None = None
    ) -> Self:
        """Train from the start. If that fails or is interrupted, the model stays as it was.

        ``validation=(X, y)`` is scored into ``history_`` after each epoch, and changes nothing else.
        ``progress(done, total)`` is called with the number of trials; ``total`` falls as choices are made.
        """
        steps.fit_on(self, self._backend(), X, y, validation, progress)
        return self

    def partial_fit(self, X: Any, y: Any, classes: Any = None) -> Self:
        """Train for one more epoch on these samples, at a quarter of ``learning_rate_``.

        The first call settles the encoder, the shape, the time scales and the classes: those of ``y``, unless
        ``classes`` lists them all.
        """
        steps.partial_fit_on(self, self._backend(), X, y, classes)
        return self

    def predict_proba(self, X: Any) -> NDArray[np.float64]:
        """The softmax of the scores, of shape (samples, classes)."""
        return softmax(self._scores(X), axis=1)

    def simulate(self, X: Any, traces: bool = False) -> Activity:
        """The outputs' ``scores``, each ``hidden`` layer's spikes, and on request all potentials."""
        return self._backend().simulate(self._inputs(X), self.network_, hidden=True, traces=traces)

    def encode(self, X: Any) -> SpikePatterns:
        """The input spikes of each sample, at the times of their steps."""
        return super().encode(steps.rows_of(self, X))

    def to_brian(self, X: Any) -> "NetworkLayers":
        """The fitted network as Brian2 objects that show ``X``: its inputs, groups and synapses."""
        from brian_caputron.brian.layered import build_network

        return build_network(self._inputs(X), self.network_)

    @property
    def network_(self) -> Network:
        return self._fitted().plastic.network

    @property
    def history_(self) -> NDArray[np.void]:
        history = self._fitted().history
        return history_table(history or [{"loss": 0, "accuracy": 0}])[: len(history)]

    @property
    def hidden_(self) -> list[Dense | Conv]:
        return list(self._fitted().recipe.hidden)

    @property
    def kernel_(self) -> Kernel:
        return self.network_.layers[0].kernel

    @property
    def grid_(self) -> TimeGrid:
        return self.network_.grid

    @property
    def epochs_(self) -> int:
        return self._fitted().recipe.epochs

    @property
    def batch_size_(self) -> int:
        return self._fitted().recipe.batch_size

    @property
    def learning_rate_(self) -> float:
        return self._fitted().recipe.learning_rate

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.three_d_array = True
        return tags

    def _fitted(self) -> NetworkLearner:
        check_is_fitted(self)
        return self.learner_

    def _inputs(self, X: Any) -> Inputs:
        return inputs_of(self, steps.rows_of(self, X))

    def _scores(self, X: Any) -> NDArray[np.float64]:
        return self._backend().simulate(self._inputs(X), self.network_).scores

    def _backend(self) -> NetworkBackend:
        return network_backend_named(self.backend, self.n_jobs)

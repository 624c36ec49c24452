"""What the network that classifies and the one that estimates numbers have in common."""

from collections.abc import Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted

from brian_caputron.core.checks import check_alpha, check_count, check_positive
from brian_caputron.core.grid import TimeGrid
from brian_caputron.core.progress import Tally
from brian_caputron.engines.by_name import count_threads
from brian_caputron.engines.fast.engine import FastEngine
from brian_caputron.estimators.base import SpikingEstimator, engine_of, inputs_of
from brian_caputron.estimators.layered.choosing import Chooser
from brian_caputron.estimators.layered.idle import warn_of_idle_layers
from brian_caputron.estimators.layered.recipe import Recipe, Task
from brian_caputron.estimators.layered.task import measure_input
from brian_caputron.intake.images import encoder_for, settle_shape
from brian_caputron.intake.samples import Samples, as_inputs, check_some_spike, learn_encoder
from brian_caputron.learning.centred_rule import CentredRule
from brian_caputron.learning.network_rule import NetworkRule
from brian_caputron.learning.schedule import Examples
from brian_caputron.model.hidden import Conv, Dense, check_hidden
from brian_caputron.model.network import Array
from brian_caputron.model.record import Keep, check_traces
from brian_caputron.model.results import Activity
from brian_caputron.spikes.encoders import Encoder
from brian_caputron.spikes.inputs import Raster
from brian_caputron.spikes.stream import StreamRaster

if TYPE_CHECKING:
    from brian_caputron.engines.brian.blocks.network import NetworkLayers


class LayeredEstimator(SpikingEstimator[NetworkRule | CentredRule]):
    hidden: Sequence[Dense | Conv] | None
    input_shape: tuple[int, ...] | None
    depression: float | None
    alpha: float
    encoder: Encoder | None
    n_jobs: int | None
    recipe_: Recipe
    summary_: str

    def simulate(self, X: Any, traces: bool = False) -> Activity:
        """The outputs' ``scores``, each ``hidden`` layer's spikes, and on request all potentials.

        A stream is one long trial, from its start to its last sample.
        """
        inputs, network = inputs_of(self, X), self.network_
        if isinstance(inputs, StreamRaster):  # an engine holds every potential of a trial
            check_traces(1, sum(layer.n_neurons for layer in network.layers), int(inputs.reads.max()) + 1)
        return Activity.of(
            engine_of(self).run(network, inputs, Keep.ALL if traces else Keep.SPIKES), self.grid_
        )

    def to_brian(self, X: Any) -> "NetworkLayers":
        """The fitted network as Brian2 objects that show ``X``: its inputs, groups and synapses."""
        from brian_caputron.engines.brian.blocks.network import build_network

        return build_network(inputs_of(self, X), self.network_)

    @property
    def hidden_(self) -> list[Dense | Conv]:
        return list(self._recipe().hidden)

    @property
    def epochs_(self) -> int:
        return self._recipe().epochs

    @property
    def batch_size_(self) -> int:
        return self._recipe().batch_size

    @property
    def learning_rate_(self) -> float:
        return self._recipe().learning_rate

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.three_d_array = True
        return tags

    def _recipe(self) -> Recipe:
        check_is_fitted(self)
        return self.recipe_

    def _given(self) -> dict[str, Any]:
        """The settings of training that the user has not left open."""
        checks = {"epochs": check_count, "batch_size": check_count, "learning_rate": check_positive}
        return {
            name: check(name, own)
            for name, check in checks.items()
            if (own := getattr(self, name)) is not None
        }

    def _take_settings(self) -> None:
        """Before learning on, as they may have changed."""
        given, learner = self._given(), self.learner_
        given.pop("epochs", None)
        self.recipe_ = replace(self.recipe_, **given)
        learner.rule = rule = replace(learner.rule, alpha=check_alpha(self.alpha))
        if isinstance(rule, NetworkRule) and rule.metric and not learner.history:
            # The decay follows the number of samples.
            learner.rule = replace(rule, metric=replace(rule.metric, decay=0.0))

    def _settings(self) -> dict[str, Any]:
        """The fields of a ``Task`` that come from the user."""
        if self.depression is not None and self.depression != 0:
            check_positive("depression", self.depression)
        as_given = {name: getattr(self, name) for name in ("kernel", "grid", "depression")}
        return self._given() | as_given | {"alpha": check_alpha(self.alpha)}

    def _choose(
        self,
        samples: Samples,
        targets: NDArray[np.int64],
        classes: int,
        importance: Array,
        generator: np.random.Generator,
        tally: Tally,
    ) -> Raster:
        """Set the encoder and the recipe that tell these classes apart, and give the samples' spikes.

        The recipe is chosen on the fast engine, whichever engine then trains it.
        """
        settings, hidden = self._settings(), check_hidden(self.hidden)
        of_images = self.input_shape_ if len(self.input_shape_) == 3 else None
        is_open = self.encoder is None and not self.categories_
        encoder = encoder_for(samples, of_images, self.input_shape) if is_open else self.encoder
        learn_encoder(self, samples, encoder)
        inputs, spikes = measure_input(samples, self.encoder_, self.grid)
        convolves = any(isinstance(own, Conv) for own in hidden or ())
        self.input_shape_ = settle_shape(self.input_shape, of_images, inputs, convolves)
        task = Task(len(samples), classes, self.input_shape_, **spikes, **settings)
        fast = FastEngine(count_threads(self.n_jobs))

        def spikes_of(chosen: NDArray[np.int64], grid: TimeGrid) -> Raster:
            return fast.encode(as_inputs(samples[chosen], self.encoder_, grid), grid)

        chooser = Chooser(task, spikes_of, targets, importance, generator.spawn(1)[0], fast.threads, tally)
        choice = chooser.choose(hidden)
        self.recipe_, self.summary_, grid = choice.recipe, str(choice), choice.recipe.grid
        raster = fast.encode(engine_of(self).encode(as_inputs(samples, self.encoder_, grid), grid), grid)
        check_some_spike(raster, self.encoder_)
        return raster

    def _review(self, examples: Examples) -> None:
        warn_of_idle_layers(self.learner_, examples.inputs)

    def _shape(self) -> dict[str, Any]:
        tiring = self.network_.depression
        return super()._shape() | {"hidden": self.hidden_, "depression": tiring.use if tiring else 0}

"""The layered estimator for numbers: a signal along a stream, or a value for each trial or row."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import MultiOutputMixin, RegressorMixin
from sklearn.metrics import r2_score
from sklearn.utils.validation import check_is_fitted

from brian_caputron.core.checks import check_alpha, make_generator
from brian_caputron.core.grid import TimeGrid
from brian_caputron.core.progress import Tally
from brian_caputron.core.units import time_ms
from brian_caputron.engines.by_name import count_threads
from brian_caputron.engines.contract import Engine
from brian_caputron.errors import InputError
from brian_caputron.estimators.base import engine_of
from brian_caputron.estimators.layered.estimator import LayeredEstimator
from brian_caputron.estimators.layered.one_pass import for_one_pass
from brian_caputron.estimators.signals.course import (
    ROUGH_CLASSES,
    Course,
    Member,
    plan,
    potentials_of,
    summary_of,
)
from brian_caputron.estimators.signals.following import Live
from brian_caputron.estimators.signals.places import clusters, space_of
from brian_caputron.estimators.signals.team import companions_of, joined
from brian_caputron.estimators.signals.timing import step_for, stream_recipe
from brian_caputron.intake.images import settle_shape
from brian_caputron.intake.samples import Samples, samples_of, without_weightless
from brian_caputron.intake.stream_checks import check_own_times, recorded_samples
from brian_caputron.intake.values import are_known, as_columns, as_values, periods_of, whole_samples
from brian_caputron.learning.places import Places, Space
from brian_caputron.learning.schedule import Examples, Schedule, Validator
from brian_caputron.model.hidden import Conv, Dense, check_hidden
from brian_caputron.model.kernel import Kernel
from brian_caputron.model.network import Array
from brian_caputron.spikes.encoders import Encoder
from brian_caputron.spikes.inputs import Inputs
from brian_caputron.spikes.stream import SpikeStream, StreamRaster


class CaputronRegressor(MultiOutputMixin, RegressorMixin, LayeredEstimator):
    """Layers of Tempotrons that follow a signal, such as a position, or give a number for each trial.

    ``X`` is a ``SpikeStream``, ``SpikePatterns``, or rows. ``y`` has the shape (samples,) or (samples,
    columns), with NaN where it is unknown. Each output stands for a place in the space of ``y``, and the
    estimate is the mean of those places under the softmax of the outputs' potentials.

    Parameters
    ----------
    period
        After which ``y`` wraps, such as 2π or 360. Or one for each column, with None for those that do not.
    lookahead
        On a stream, the ms of later spikes that an estimate may use.
    hidden, input_shape, depression, alpha, learning_rate, epochs, batch_size, kernel, grid, encoder, backend, n_jobs, random_state
        As in ``CaputronNetwork``. A stream is learned in stretches, which are then the trials: ``grid`` is
        that of one stretch. Unless ``hidden`` is given, a stream gets three ``Recurrent`` layers that learn
        apart, each for so many ``epochs``, and are then joined into one.

    Attributes
    ----------
    places_
        What each output stands for, of shape (outputs, columns).
    history_
        As in ``CaputronNetwork``, with the mean ``error`` in the units of ``y`` in place of the accuracy.
        Of layers that learn apart, it holds the mean of their own figures.
    network_, summary_, hidden_, encoder_, kernel_, grid_, epochs_, batch_size_, learning_rate_
        As in ``CaputronNetwork``.

    Examples
    --------
    One unit fires in the even seconds, and one in the odd:

    >>> from brian_caputron import Recurrent
    >>> spikes, times = np.arange(0, 40, 0.02), np.arange(0.5, 40, 1.0)
    >>> X = SpikeStream([spikes[spikes % 2 < 1], spikes[spikes % 2 >= 1]], times)
    >>> model = CaputronRegressor([Recurrent(16)], random_state=0).fit(X[:36], 10 * (times[:36] // 1 % 2))
    >>> (model.predict(X[36:]) > 5).tolist()
    [False, True, False, True]
    """  # noqa: E501

    takes_streams = True
    _figures = ("loss", "error")

    target_shape_: tuple[int, ...]  # of one sample's y

    def __init__(
        self,
        hidden: Sequence[Dense | Conv] | None = None,
        *,
        period: Any = None,
        lookahead: Any = 0,
        input_shape: tuple[int, ...] | None = None,
        depression: float | None = None,
        alpha: float = 0.8,
        learning_rate: float | None = None,
        epochs: int | None = None,
        batch_size: int | None = None,
        kernel: Kernel | None = None,
        grid: TimeGrid | None = None,
        encoder: Encoder | None = None,
        backend: str = "fast",
        n_jobs: int | None = None,
        random_state: Any = None,
    ) -> None:
        self.hidden = hidden
        self.period = period
        self.lookahead = lookahead
        self.input_shape = input_shape
        self.depression = depression
        self.alpha = alpha
        self.learning_rate = learning_rate
        self.epochs = epochs
        self.batch_size = batch_size
        self.kernel = kernel
        self.grid = grid
        self.encoder = encoder
        self.backend = backend
        self.n_jobs = n_jobs
        self.random_state = random_state

    def predict(self, X: Any, return_std: bool = False) -> Any:
        """The estimates, in the shape and the units of ``y``. They are NaN where a stream was not recorded.

        ``return_std`` adds their spreads. The truth lies within one about two times in three, and within two
        about 19 times in 20, as far as the training samples can tell.
        """
        samples = samples_of(self, X)
        potentials = potentials_of(engine_of(self), self.network_, self._inputs(samples))
        found = [self._answers(potentials)]
        if return_std:
            found.append(self._places.spreads(potentials).reshape(found[0].shape))
        if isinstance(samples, SpikeStream):
            for own in found:
                own[~samples.recorded] = np.nan
        return tuple(found) if return_std else found[0]

    def score(self, X: Any, y: Any, sample_weight: ArrayLike | None = None) -> float:
        """R², as the mean over the columns, where ``y`` is known. What wraps is compared the shorter way."""
        check_own_times(X, y)
        estimates = as_columns(self.predict(X))
        return r_squared(estimates, self._targets(y, len(estimates)), self._places.space, sample_weight)

    def live(self, start: Any = 0.0, unit: str = "s") -> Live:
        """The network at rest at the time ``start``, ready to ``advance``. Plain numbers are in ``unit``."""
        if not self._recipe().follows:
            raise InputError("Only a model that was fitted on a SpikeStream can run live.")
        names = self.spike_profile_.names if self.spike_profile_ else None
        usual_gap = self.grid_.dt / (self.learner_.plastic.rates[0].sum() or 1e-12)
        return Live(self.network_, self._places, self.target_shape_, names, usual_gap, start, unit)

    @property
    def places_(self) -> Array:
        return self._places.space.values(self._places.centres)

    @property
    def _places(self) -> Places:
        check_is_fitted(self)
        places = self.learner_.rule.objective
        assert isinstance(places, Places)
        return places

    def _usable(self, X: Any, y: Any, sample_weight: ArrayLike | None) -> tuple[Any, Any, Array | None]:
        check_own_times(X, y)
        X, y, weights = without_weightless(X, as_values(y), sample_weight)
        known = recorded_samples(X, whole_samples(y)) if isinstance(X, SpikeStream) else whole_samples(y)
        if known.all():
            return X, y, weights
        return without_weightless(X, y, known * (1 if weights is None else weights))

    def _learn_targets(self, y: Any, samples: int, classes: Any) -> Array:
        self.target_shape_ = as_values(y, samples).shape[1:]
        return self._targets(y, samples)

    def _targets(self, y: Any, samples: int) -> Array:
        columns, fitted = as_columns(as_values(y, samples)), int(np.prod(self.target_shape_))
        if columns.shape[1] != fitted:
            raise InputError(f"y has {columns.shape[1]} columns, but the model was fitted on {fitted}.")
        return columns

    def _start(self, samples: Samples, targets: Array, importance: Array, tally: Tally) -> Inputs:
        space = space_of(targets, periods_of(self.period, targets))
        course, examples = self._course(samples, targets, importance, space, tally)
        self.learner_ = course.begin(self.recipe_, examples)
        return examples.inputs

    def _train(self, examples: Examples, tally: Tally, validate: Validator | None) -> None:
        """Beside the training, a trial run learns how far to trust the spreads."""
        recipe, first, engine = self.recipe_, self.learner_, engine_of(self)
        course = Course(
            self._places.space, self.input_shape_, check_alpha(self.alpha), first.generator, tally
        )
        is_team, members = recipe.follows and self.hidden is None, [Member(recipe, first)]
        if is_team:
            members += companions_of(members[0], course, examples, may_lengthen=self.grid is None)
        rehearsed = course.run(members, examples, engine, count_threads(self.n_jobs), validate)
        if is_team:
            self.recipe_, self.learner_ = joined(members)
        if rehearsed:
            places = replace(self._places, widening=rehearsed.widening)
            self.learner_.rule = replace(self.learner_.rule, objective=places)
        self.summary_ = summary_of(self.recipe_, is_team, rehearsed)

    def _start_for_one_pass(self, samples: Samples, targets: Array, rows: list[int]) -> Inputs:
        """The places cover all the ``targets``. A second start keeps them: Brian2 has built the outputs."""
        known = self._places if hasattr(self, "learner_") else None
        space = known.space if known else space_of(targets, periods_of(self.period, targets))
        course, examples = self._course(samples, targets[rows], np.ones(len(rows)), space, Tally(None))
        learner = course.begin(self.recipe_, examples, places=known or course.places(self.recipe_, targets))
        self.learner_, self.recipe_ = for_one_pass(learner, self.recipe_, examples.inputs)
        self.summary_ = summary_of(self.recipe_, False, None)
        return examples.inputs

    def _course(
        self, samples: Samples, targets: Array, importance: Array, space: Space, tally: Tally
    ) -> tuple[Course, Examples]:
        """Set the encoder and the recipe."""
        generator = make_generator(self.random_state)
        lookahead, points = time_ms(self.lookahead, "lookahead"), space.points(targets)
        if lookahead < 0 or (lookahead and not isinstance(samples, SpikeStream)):
            raise InputError(
                f"lookahead={self.lookahead!r} must be at least 0, and is for a SpikeStream only."
            )
        inputs: Inputs
        if isinstance(samples, SpikeStream):
            hidden = check_hidden(self.hidden)
            convolves = any(isinstance(own, Conv) for own in hidden or ())
            self.encoder_, self.input_shape_ = (
                None,
                settle_shape(self.input_shape, None, samples.n_inputs, convolves),
            )
            step = step_for(samples.times, points, samples.source_dt)
            self.recipe_ = stream_recipe(hidden, samples.times, step, lookahead, self._settings())
            inputs = StreamRaster.of_stream(samples, self.recipe_.grid.dt, lookahead)
        else:
            centres, rough = clusters(points, ROUGH_CLASSES, generator)
            inputs = self._choose(samples, rough, max(len(centres), 2), importance, generator, tally)
        course = Course(space, self.input_shape_, check_alpha(self.alpha), generator, tally)
        return course, Examples(inputs, targets, importance)

    def _plan(self, examples: Examples, is_partial: bool = False) -> tuple[Examples, Schedule]:
        if is_partial:
            self._take_settings()
        return plan(self.recipe_, self._places, examples, is_partial)

    def _validator(self, X: Any, y: Any, engine: Engine) -> Validator:
        X, y, _ = self._usable(X, y, None)
        samples = samples_of(self, X)
        inputs, targets = self._inputs(samples), self._targets(y, len(samples))
        return lambda network: self._places.mean_figures(potentials_of(engine, network, inputs), targets)

    def _inputs(self, samples: Samples) -> Inputs:
        lookahead = self.recipe_.lookahead
        if isinstance(samples, SpikeStream) != (lookahead is not None):
            fitted_on = "SpikePatterns" if lookahead is None else "a SpikeStream"
            raise InputError(f"This model was fitted on {fitted_on}, and takes the same kind of X.")
        if isinstance(samples, SpikeStream) and lookahead is not None:
            return StreamRaster.of_stream(samples, self.grid_.dt, lookahead)
        return super()._inputs(samples)

    def _answers(self, scores: Array) -> Array:
        return self._places.estimates(scores).reshape(len(scores), *self.target_shape_)


def r_squared(estimates: Array, truth: Array, space: Space, weights: ArrayLike | None = None) -> float:
    """Of columns, in the rows where both are known. One that wraps is first cut open opposite its mean."""
    if not (known := are_known(estimates + truth)).any():
        raise InputError("No sample has both a known y and an estimate.")
    estimates, truth = estimates[known], truth[known]
    usual = space.values(space.points(truth).mean(axis=0, keepdims=True))
    opened, weights = space.misses(truth, usual), None if weights is None else np.asarray(weights)[known]
    return float(r2_score(opened, opened + space.misses(estimates, truth), sample_weight=weights))

"""``decode``: check the trials, and put each question to the decoder that answers it."""

import warnings
from functools import partial
from numbers import Integral

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn import get_config
from sklearn.base import BaseEstimator, clone, is_classifier
from sklearn.utils.metadata_routing import get_routing_for_object
from sklearn.utils.validation import has_fit_parameter

from brian_caputron.core.checks import check_count, make_generator
from brian_caputron.core.labels import class_numbers
from brian_caputron.core.progress import Progress
from brian_caputron.decoding import counts, linear
from brian_caputron.decoding.design import plan
from brian_caputron.decoding.folds import Fold, Splits
from brian_caputron.decoding.jobs import Brake, running
from brian_caputron.decoding.report import DecodingReport
from brian_caputron.decoding.sharing import Numbers
from brian_caputron.decoding.trials import (
    checked_conditions,
    checked_groups,
    checked_labels,
    checked_patterns,
)
from brian_caputron.engines.by_name import count_threads
from brian_caputron.errors import DataWarning, InputTypeError
from brian_caputron.estimators.network import CaputronNetwork
from brian_caputron.spikes.patterns import SpikePatterns

STEPS_OF_A_FIT = 40


def decode(
    patterns: SpikePatterns,
    y: ArrayLike,
    groups: ArrayLike | None = None,
    random_state: int | np.random.Generator | np.random.RandomState | None = None,
    *,
    model: BaseEstimator | None = None,
    cv: Splits = None,
    repeats: int = 1,
    conditions: ArrayLike | None = None,
    permutations: int = 999,
    n_jobs: int | None = None,
    progress: Progress | None = None,
) -> DecodingReport:
    """Find how well the spikes tell each trial's label, whether timing matters, and which units and times do.

    Parameters
    ----------
    patterns, y
        The trials, and the label of each. Unless they have onsets, their order is taken as that of recording.
    groups
        The session, block or animal of each trial. No group is split between training and testing.
    random_state
        The seed of the folds, the shuffles, and the model unless it has its own.
    model
        A classifier that takes ``SpikePatterns``, in place of ``CaputronNetwork(class_weight="balanced")``.
    cv
        A number of stratified folds (5 by default), a scikit-learn splitter, or (training, test) pairs.
    repeats
        How often that number of folds is drawn.
    conditions
        A second label of each trial, such as a position, across which the decoding may generalise.
    permutations
        The number of shuffles behind the p-value.
    n_jobs
        joblib's workers: threads, unless ``joblib.parallel_config`` says otherwise. Results do not depend on
        them.
    progress
        Called as ``progress(done, total)``, in place of the bar that a terminal shows.
    """
    patterns = checked_patterns(patterns)
    labels, classes = checked_labels(y, len(patterns))
    numbers, group_numbers = class_numbers(labels, classes), checked_groups(groups, len(labels))
    condition_numbers, condition_names = checked_conditions(conditions, len(labels))
    permutations, repeats = check_count("permutations", permutations), check_count("repeats", repeats)
    count_threads(n_jobs)
    # A number stays as it is, so that the folds are those of scikit-learn's splitter with that seed.
    generator, is_seed = make_generator(random_state), isinstance(random_state, Integral)
    seed = int(random_state if is_seed and random_state < 2**32 else generator.integers(2**32))  # type: ignore[arg-type, operator]
    model = _seeded(model, seed)
    design = plan(patterns, numbers, classes.tolist(), group_numbers, cv, repeats, seed)
    folds, total = design.folds, linear.count_steps(patterns, design)
    with running(n_jobs, progress, total + len(folds) * (STEPS_OF_A_FIT + 1)) as jobs:
        with warnings.catch_warnings(action="ignore", category=DataWarning):  # a fold misnumbers the trials
            warnings.filterwarnings("ignore", "The number of unique classes")  # in an inner fold
            fit = partial(_answer, model, patterns, labels, group_numbers, jobs.brake)
            predicted, models = zip(*jobs.map(fit, folds, STEPS_OF_A_FIT), strict=True)
            rival = partial(
                counts.predict_from_counts, counts.rival_bins(patterns), numbers, design.blocks, seed
            )
            whole, windowed, windows = zip(*jobs.map(rival, folds), strict=True)
        answers = class_numbers(np.concatenate(predicted), classes)
        p_shuffles, p_drift = design.test(answers, permutations, seed, jobs)
        stand_in = linear.examine(patterns, design, condition_numbers, seed, jobs)
    return DecodingReport(
        patterns=patterns,
        labels=labels,
        classes=classes,
        groups=group_numbers,
        conditions=condition_names,
        models=models,
        windows=patterns.start + np.array(windows),
        permutations=permutations,
        stand_in=stand_in,
        _design=design,
        _answers=np.array([answers, np.concatenate(whole), np.concatenate(windowed)]),
        _p_values=(p_shuffles, p_drift),
    )


def _answer(
    model: BaseEstimator,
    patterns: SpikePatterns,
    labels: NDArray[np.generic],
    groups: Numbers | None,
    brake: Brake,
    fold: Fold,
) -> tuple[NDArray[np.generic], str]:
    """The model's labels for the fold's test trials, and what the model was, in words."""
    options: dict[str, object] = {"progress": brake} if has_fit_parameter(model, "progress") else {}
    asker = (
        (model, "fit") if get_config()["enable_metadata_routing"] else (getattr(model, "cv", None), "split")
    )
    if groups is not None and get_routing_for_object(asker[0]).consumes(asker[1], ["groups"]):
        options["groups"] = groups[fold.train]
    fitted = clone(model).fit(patterns[fold.train], labels[fold.train], **options)
    in_words = " ".join(str(getattr(fitted, "summary_", fitted)).split())
    return np.asarray(fitted.predict(patterns[fold.test])), in_words


def _seeded(model: BaseEstimator | None, seed: int) -> BaseEstimator:
    if model is None:
        return CaputronNetwork(class_weight="balanced", random_state=seed)
    if not (isinstance(model, BaseEstimator) and is_classifier(model)):
        raise InputTypeError(
            f"model must be a classifier, such as CaputronNetwork(), not {model!r:.60}. A CaputronRegressor "
            "goes to decode_signal."
        )
    settings = model.get_params().items()
    unset = [name for name, value in settings if name.split("__")[-1] == "random_state" and value is None]
    return clone(model).set_params(**dict.fromkeys(unset, seed))

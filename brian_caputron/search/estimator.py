"""The scikit-learn search object. It runs the steps of a search in order, and holds the result."""

import os
from collections.abc import Callable
from contextlib import AbstractContextManager
from typing import Any, Self

import numpy as np
from joblib import effective_n_jobs
from numpy.typing import NDArray
from sklearn.base import BaseEstimator, ClassifierMixin, MetaEstimatorMixin, clone
from sklearn.metrics import check_scoring
from sklearn.model_selection import GridSearchCV
from sklearn.utils import Tags, get_tags, indexable
from sklearn.utils.metadata_routing import MetadataRouter
from sklearn.utils.metaestimators import available_if
from sklearn.utils.validation import check_is_fitted

from brian_caputron.core.checks import make_generator
from brian_caputron.core.labels import as_labels, check_not_continuous
from brian_caputron.core.progress import Progress
from brian_caputron.errors import InputError, input_errors
from brian_caputron.estimators.classifier import CaputronClassifier
from brian_caputron.search.bounds import PAPER_BOUNDS, Interval, checked_bounds
from brian_caputron.search.fingerprint import open_journal
from brian_caputron.search.journal import Journal
from brian_caputron.search.local import local_workers
from brian_caputron.search.results import (
    Candidate,
    best_candidate,
    curves_of,
    report_failures,
    results_table,
    scores_of,
)
from brian_caputron.search.rows import Rows, stratified_splits, validation_splits
from brian_caputron.search.settings import check_settings
from brian_caputron.search.swarm import Swarm
from brian_caputron.search.training import Job, Run, Task


def _estimator_has(method: str) -> Callable[[Any], bool]:
    return lambda search: hasattr(getattr(search, "best_estimator_", search._estimator()), method)


class SwarmSearchCV(ClassifierMixin, MetaEstimatorMixin, BaseEstimator):
    """Search continuous parameters of a classifier with the paper's particle swarm.

    ``fit`` sets test rows aside, chooses on validation rows drawn from the rest, scores that choice once on
    the test rows, and then refits it on all rows. The swarm's defaults are the paper's.

    Parameters
    ----------
    estimator
        Any scikit-learn classifier or pipeline. None stands for ``CaputronClassifier()``.
    bounds
        A dict from a parameter's name to ``(low, high)`` or ``(low, high, "log")``. None stands for
        ``{"alpha": (0.001, 1)}``.
    members
        The size of the swarm.
    generations
        How often the swarm moves. Its starting positions are scored too.
    starts
        Trainings whose mean score is a candidate's fitness. Each has its own seed and its own stratified
        quarter of validation rows, and every candidate gets the same ones.
    c_p, c_g
        The strongest pull towards a member's own best position, and towards the swarm's (Equation 14).
    cv
        A scikit-learn splitter or a number of folds, in place of ``starts``: one training for each split.
    scoring
        A scikit-learn scorer or its name. None stands for accuracy.
    test_size
        The share of rows set aside for ``test_score_``, or None for no test.
    optimistic
        Follow the paper's protocol, in which fitness is the accuracy of the best epoch on the test rows.
        These rows then choose both the epoch and the parameters, so the scores are too high.
    refit
        Train ``best_estimator_``.
    n_jobs
        Processes on this machine; −1 for one on each core.
    scheduler
        The address of a dask.distributed scheduler, whose workers then do the training.
    journal
        A file that records every finished training, and from which the same search resumes.
    random_state
        The seed of the splits, the starts and the swarm. With a journal, None stands for 0.

    Attributes
    ----------
    best_params_, best_score_, best_index_
        The fittest candidate; of several, the most central.
    test_score_
        The score on the test rows of one model with ``best_params_``, trained on the other rows. It is None
        without test rows, and ``best_score_`` itself if ``optimistic``.
    best_estimator_
        The model that ``predict`` uses.
    cv_results_
        scikit-learn's columns, with one row for each member in each generation, and also ``generation``,
        ``member`` and ``n_failed``. A candidate with a diverged training scores NaN.
    curves_
        If ``optimistic``, the test accuracies, of shape (candidates, starts, epochs); otherwise None.
    n_splits_
        The trainings for each candidate.

    Examples
    --------
    >>> from sklearn.datasets import load_iris
    >>> search = SwarmSearchCV(generations=1, starts=2, random_state=0).fit(*load_iris(return_X_y=True))
    >>> len(search.cv_results_["params"]), search.test_score_ > 0.85
    (16, True)
    """

    def __init__(
        self,
        estimator: BaseEstimator | None = None,
        bounds: dict[str, Any] | None = None,
        *,
        members: int = 8,
        generations: int = 20,
        starts: int = 10,
        c_p: float = 0.3,
        c_g: float = 0.2,
        cv: Any = None,
        scoring: Any = None,
        test_size: float | None = 0.25,
        optimistic: bool = False,
        refit: bool = True,
        n_jobs: int | None = None,
        scheduler: str | None = None,
        journal: str | os.PathLike[str] | None = None,
        random_state: Any = None,
    ) -> None:
        self.estimator = estimator
        self.bounds = bounds
        self.members = members
        self.generations = generations
        self.starts = starts
        self.c_p = c_p
        self.c_g = c_g
        self.cv = cv
        self.scoring = scoring
        self.test_size = test_size
        self.optimistic = optimistic
        self.refit = refit
        self.n_jobs = n_jobs
        self.scheduler = scheduler
        self.journal = journal
        self.random_state = random_state

    def fit(
        self,
        X: Any,
        y: Any,
        *,
        test: Any = None,
        groups: Any = None,
        progress: Progress | None = None,
        **params: Any,
    ) -> Self:
        """Run the search. ``progress(done, total)`` is called with the number of trainings.

        ``test=(X, y)`` gives the test rows, in place of ``test_size``; no model trains on them.
        ``groups`` and ``params``, such as ``sample_weight``, go where ``GridSearchCV`` sends them.
        """
        check_settings(self, self._estimator(), test is not None, groups is not None)
        params |= {} if groups is None else {"groups": groups}
        template = clone(self._estimator())
        intervals = checked_bounds(PAPER_BOUNDS if self.bounds is None else self.bounds, template)
        seed = 0 if self.random_state is None and self.journal is not None else self.random_state
        generator = make_generator(seed)
        test_seed, split_seed, first_start = generator.integers(2**31, size=3).tolist()
        with input_errors():
            scorer = check_scoring(template, self.scoring)
            routed = self._as_grid()._get_routed_params_for_fit(params)

        everything = rows = _as_rows(X, y, routed.estimator.fit, routed.scorer.score)
        check_not_continuous(rows.y)
        if test is not None:
            test = _checked_test(test, rows)
        elif self.test_size is not None:
            (split,) = stratified_splits(rows.y, self.test_size, 1, test_seed, 1 if self.optimistic else 2)
            rows, test = everything.divided(split, template)
        splits = []
        if not self.optimistic:
            splits = validation_splits(rows, self.cv, routed.splitter.split, self.starts, split_seed)
        seeded = [name for name in template.get_params() if name.rpartition("__")[2] == "random_state"]
        seeds = [dict.fromkeys(seeded, first_start + start) for start in range(len(splits) or self.starts)]
        job = Job(template, scorer, rows, seeds, splits, peek=test if self.optimistic else None)

        journal = open_journal(self, job, test, intervals, seed)
        swarm = Swarm(self.members, len(intervals), self.c_p, self.c_g, generator)
        candidates = self._fly(swarm, intervals, job, journal, progress or (lambda done, total: None))
        results = results_table(candidates, self.members)
        report_failures(results, len(seeds))

        best = best_candidate(results)
        best_params, best_score = results["params"][best], float(results["mean_test_score"][best])
        unseeded = {name: first_start for name in seeded if template.get_params()[name] is None}
        model = clone(template).set_params(**best_params, **unseeded)
        test_score, is_tested = best_score if self.optimistic else None, test and not self.optimistic
        if is_tested:
            test_score = test.score(rows.fit(model), scorer)
        self.__dict__.pop("best_estimator_", None)
        if self.refit:
            self.best_estimator_ = model if is_tested and rows is everything else everything.fit(clone(model))
        self.best_index_, self.best_params_, self.best_score_ = best, best_params, best_score
        self.cv_results_, self.test_score_, self.n_splits_ = results, test_score, len(seeds)
        self.curves_ = curves_of(candidates) if self.optimistic else None
        return self

    def _fly(
        self, swarm: Swarm, intervals: dict[str, Interval], job: Job, journal: Journal, progress: Progress
    ) -> list[Candidate]:
        """Algorithm 1 of the paper. A resumed search takes the same path, through its journal."""
        candidates: list[Candidate] = []
        size = self.members * len(job.seeds)
        total = size * (self.generations + 1)
        with self._workers(job, at_once=size) as run:
            for end in range(size, total + 1, size):
                points = [
                    tuple((name, intervals[name].at(x)) for name, x in zip(intervals, position, strict=True))
                    for position in swarm.positions.tolist()
                ]
                tasks = {point: [Task(point, start) for start in range(len(job.seeds))] for point in points}
                missing = [task for own in tasks.values() for task in own if task.key not in journal.results]
                progress(end - len(missing), total)
                for done, (task, outcome) in enumerate(run(missing) if missing else (), 1):
                    journal.record(task.key, outcome)
                    progress(end - len(missing) + done, total)
                scored = [(dict(own), [journal.results[task.key] for task in tasks[own]]) for own in points]
                swarm.move(scores_of(scored).mean(axis=1))
                candidates += scored
        return candidates

    def predict(self, X: Any) -> NDArray[Any]:
        return self._best().predict(X)

    @available_if(_estimator_has("predict_proba"))
    def predict_proba(self, X: Any) -> NDArray[np.float64]:
        return self._best().predict_proba(X)

    @available_if(_estimator_has("decision_function"))
    def decision_function(self, X: Any) -> NDArray[np.float64]:
        return self._best().decision_function(X)

    def score(self, X: Any, y: Any, sample_weight: Any = None) -> float:
        """The score of ``best_estimator_``, by ``scoring``."""
        weights = {} if sample_weight is None else {"sample_weight": sample_weight}
        return float(check_scoring(self._best(), self.scoring)(self._best(), X, y, **weights))

    @property
    def classes_(self) -> NDArray[Any]:
        return self._best().classes_

    @property
    def n_features_in_(self) -> int:
        return self._best().n_features_in_

    @property
    def feature_names_in_(self) -> NDArray[Any]:
        return self._best().feature_names_in_

    def get_metadata_routing(self) -> MetadataRouter:
        return self._as_grid().get_metadata_routing()

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags = get_tags(self._estimator()).input_tags
        return tags

    def _as_grid(self) -> GridSearchCV:
        """The scikit-learn search that routes parameters for this one."""
        return GridSearchCV(self._estimator(), {}, scoring=self.scoring, cv=self.cv)

    def _workers(self, job: Job, at_once: int) -> AbstractContextManager[Run]:
        if self.scheduler is None:
            return local_workers(job, min(effective_n_jobs(self.n_jobs), at_once))
        from brian_caputron.search.cluster import cluster_workers

        return cluster_workers(job, self.scheduler)

    def _estimator(self) -> BaseEstimator:
        return CaputronClassifier() if self.estimator is None else self.estimator

    def _best(self) -> BaseEstimator:
        check_is_fitted(self, "best_estimator_", msg="Call fit first, with refit=True.")
        return self.best_estimator_


def _as_rows(X: Any, y: Any, *params: dict[str, Any]) -> Rows:
    (X,) = indexable(X)
    return Rows(X, as_labels(y, X.shape[0] if hasattr(X, "shape") else len(X)), *params)


def _checked_test(test: Any, rows: Rows) -> Rows:
    """A fault in the test rows would otherwise show only after the whole search."""
    if not (isinstance(test, tuple | list) and len(test) == 2):
        raise InputError("test must be a pair (X, y).")
    theirs, ours = (tuple(getattr(X, "shape", ())[1:]) for X in (test[0], rows.X))
    if len(theirs) == len(ours) == 1 and theirs != ours:
        raise InputError(f"The test rows have {theirs[0]} columns, but X has {ours[0]}.")
    return _as_rows(*test)

"""Which settings of a ``SwarmSearchCV`` make sense, alone and together."""

from collections.abc import Iterable
from numbers import Integral

from sklearn.base import BaseEstimator
from sklearn.model_selection import PredefinedSplit, TimeSeriesSplit

from brian_caputron.core.checks import check_count, check_flag, check_positive, is_number
from brian_caputron.errors import InputError
from brian_caputron.estimators.base import SpikingClassifier
from brian_caputron.estimators.regressor import CaputronRegressor

MAX_TRAININGS = 10_000_000


def check_settings(search: BaseEstimator, estimator: BaseEstimator, has_test: bool, has_groups: bool) -> None:
    if isinstance(estimator, type) or not hasattr(estimator, "get_params"):
        raise InputError(f"estimator must be a model, such as CaputronClassifier(), not {estimator!r}.")
    if any(isinstance(own, CaputronRegressor) for own in (estimator, *estimator.get_params().values())):
        raise InputError(
            "SwarmSearchCV splits the samples by class, which a CaputronRegressor has not. Use GridSearchCV, "
            "and on a SpikeStream with cv=TimeSeriesSplit(gap=...)."
        )
    _check_swarm(search)
    _check_workers(search, estimator)
    _check_protocol(search, estimator, has_test, has_groups)


def _check_swarm(search: BaseEstimator) -> None:
    trainings = (
        check_count("members", search.members, least=2)
        * (check_count("generations", search.generations, least=0) + 1)
        * check_count("starts", search.starts)
    )
    if trainings > MAX_TRAININGS:
        raise InputError(
            f"members × generations × starts is {trainings:,} trainings; the limit is {MAX_TRAININGS:,}."
        )
    for name in ("c_p", "c_g"):
        if getattr(search, name) != 0:
            check_positive(name, getattr(search, name))


def _check_workers(search: BaseEstimator, estimator: BaseEstimator) -> None:
    if not (search.n_jobs is None or (isinstance(search.n_jobs, Integral) and search.n_jobs != 0)):
        raise InputError(f"n_jobs must be a number of processes, or −1 for all cores, not {search.n_jobs!r}.")
    parts = (estimator, *estimator.get_params().values())
    if search.scheduler is not None and any(
        isinstance(part, SpikingClassifier) and part.backend != "fast" for part in parts
    ):
        raise InputError("A cluster trains on the fast back end only: Brian2 cannot run in dask's threads.")


def _check_protocol(
    search: BaseEstimator, estimator: BaseEstimator, has_test: bool, has_groups: bool
) -> None:
    check_flag("refit", search.refit)
    if not (search.test_size is None or (is_number(search.test_size) and 0 < search.test_size < 1)):
        raise InputError(f"test_size must be a share between 0 and 1, or None, not {search.test_size!r}.")
    if isinstance(search.scoring, list | tuple | set | dict):
        raise InputError(f"The swarm follows one score, but scoring is {search.scoring!r}.")
    if has_groups and search.cv is None:
        raise InputError("groups needs a splitter that reads them, such as cv=GroupKFold().")
    names_rows = has_groups or isinstance(search.cv, Iterable | PredefinedSplit | TimeSeriesSplit)
    if names_rows and not has_test and search.test_size is not None:
        raise InputError(
            "Random test rows would break up the groups, splits or order. Pass test=(X, y) or test_size=None."
        )
    if check_flag("optimistic", search.optimistic) and not (
        isinstance(estimator, SpikingClassifier)
        and (has_test or search.test_size is not None)
        and search.cv is None
        and search.scoring is None
    ):
        raise InputError(
            "optimistic=True needs a CaputronClassifier or a network, test rows, and no cv or scoring."
        )

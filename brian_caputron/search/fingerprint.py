"""Text that identifies data and settings from one process to the next, for the journal's first line."""

import dataclasses
import inspect
from numbers import Integral
from typing import Any

import joblib
import numpy as np

from brian_caputron.core.patterns import SpikePatterns
from brian_caputron.search.bounds import Interval
from brian_caputron.search.training import Job, Rows

_WITHOUT_EFFECT = ("n_jobs", "verbose", "memory", "random_state")  # each start sets its own seed
_OF_THE_SEARCH = ("optimistic", "members", "generations", "starts", "c_p", "c_g", "scoring")
# Journals hold a hash of these names and their values, so the list must stay as it is.
_OF_PATTERNS = ("offsets", "indices", "times", "n_inputs", "duration")
_ALWAYS_LISTED = ("steps", "dt", "tau_m", "tau_s", "v0")


def describe_search(
    search: Any, job: Job, test: Rows | None, intervals: dict[str, Interval], seed: Any
) -> dict[str, str]:
    """All that decides the result."""
    return {
        "seed": str(seed) if isinstance(seed, Integral) else f"drawn ({digest(job.seeds)})",
        **{name: describe(getattr(search, name)) for name in _OF_THE_SEARCH},
        "bounds": ", ".join(f"{name} in {interval}" for name, interval in intervals.items()),
        "data": describe_rows(job.rows),
        "test data": describe_rows(test),
        **describe_estimator(job.estimator, searched=intervals),
        "validation rows": digest(job.splits),
    }


def describe_defaults(search: Any, estimator: Any) -> dict[str, str]:
    """What a parameter was before it existed: a journal that lacks it was written with its default."""
    parts = {
        f"{name}__": part for name, part in estimator.get_params().items() if hasattr(part, "get_params")
    }
    own = {name: text for name, text in _defaults_of(search).items() if name in _OF_THE_SEARCH}
    return own | {
        path + name: text
        for path, part in {"": estimator, **parts}.items()
        for name, text in _defaults_of(part).items()
    }


def _defaults_of(model: Any) -> dict[str, str]:
    parameters = inspect.signature(model.__init__).parameters.values()
    return {each.name: describe(each.default) for each in parameters if each.default is not each.empty}


def describe_rows(rows: Rows | None) -> str:
    if rows is None:
        return "none"
    X, y = rows
    if hasattr(X, "columns"):  # a pickle of a DataFrame depends on how it was put together
        import pandas as pd

        X = (repr(list(X.dtypes.items())), pd.util.hash_pandas_object(X, index=False).to_numpy())
    elif isinstance(X, SpikePatterns):
        X = {name: getattr(X, name) for name in _OF_PATTERNS}
    elif isinstance(X, np.ndarray):
        X = repr(X.tolist()) if X.dtype == object else np.ascontiguousarray(X)
    return f"{len(y)} rows ({digest((X, repr(y.tolist())))})"


def describe_estimator(estimator: Any, searched: Any) -> dict[str, str]:
    settings = {
        name: describe(value)
        for name, value in estimator.get_params().items()
        if name not in searched and name.rpartition("__")[2] not in _WITHOUT_EFFECT
    }
    return {"estimator": describe(estimator), **settings}


def describe(value: Any) -> str:
    """Like ``repr``, but never abridged and free of memory addresses."""
    if inspect.isroutine(value) or inspect.isclass(value):
        return value.__qualname__
    if hasattr(value, "get_params"):  # its parameters are listed one by one
        return type(value).__name__
    if dataclasses.is_dataclass(value) and type(value).__module__.startswith("brian_caputron."):
        # Without the fields that stand at their defaults, the text outlives a new one.
        listed = (
            f"{field.name}={describe(getattr(value, field.name))}"
            for field in dataclasses.fields(value)
            if field.name in _ALWAYS_LISTED or describe(getattr(value, field.name)) != describe(field.default)
        )
        return f"{type(value).__name__}({', '.join(listed)})"
    if isinstance(value, np.ndarray):
        return f"an array ({digest(value)})"
    if isinstance(value, list | tuple):
        text = f"({', '.join(map(describe, value))})"
        return text if len(text) < 200 else f"a sequence ({digest(text)})"
    return repr(value.item() if isinstance(value, np.generic) else value)


def digest(value: Any) -> str:
    return joblib.hash(value, hash_name="sha1")[:16]

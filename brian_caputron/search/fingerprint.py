"""Text that identifies data and settings from one process to the next, for the journal's first line."""

import inspect
from numbers import Integral
from typing import Any

import joblib
import numpy as np

from brian_caputron.core.patterns import SpikePatterns
from brian_caputron.search.bounds import Interval
from brian_caputron.search.training import Job, Rows

_WITHOUT_EFFECT = ("n_jobs", "verbose", "memory", "random_state")  # each start sets its own seed


def describe_search(
    search: Any, job: Job, test: Rows | None, intervals: dict[str, Interval], seed: Any
) -> dict[str, str]:
    """All that decides the result."""
    own = ("optimistic", "members", "generations", "starts", "c_p", "c_g", "scoring")
    return {
        "seed": str(seed) if isinstance(seed, Integral) else f"drawn ({digest(job.seeds)})",
        **{name: describe(getattr(search, name)) for name in own},
        "bounds": ", ".join(f"{name} in {interval}" for name, interval in intervals.items()),
        "data": describe_rows(job.rows),
        "test data": describe_rows(test),
        **describe_estimator(job.estimator, searched=intervals),
        "validation rows": digest(job.splits),
    }


def describe_rows(rows: Rows | None) -> str:
    if rows is None:
        return "none"
    X, y = rows
    if hasattr(X, "columns"):  # a pickle of a DataFrame depends on how it was put together
        import pandas as pd

        X = (repr(list(X.dtypes.items())), pd.util.hash_pandas_object(X, index=False).to_numpy())
    elif isinstance(X, SpikePatterns):
        X = {name: getattr(X, name) for name in ("offsets", "indices", "times", "n_inputs", "duration")}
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
    if isinstance(value, np.ndarray):
        return f"an array ({digest(value)})"
    if isinstance(value, list | tuple):
        text = f"({', '.join(map(describe, value))})"
        return text if len(text) < 200 else f"a sequence ({digest(text)})"
    return repr(value.item() if isinstance(value, np.generic) else value)


def digest(value: Any) -> str:
    return joblib.hash(value, hash_name="sha1")[:16]

"""Text that identifies data and settings from one process to the next, for the journal's first line."""

import dataclasses
import dis
import inspect
import re
import sysconfig
from functools import partial
from numbers import Integral
from types import CodeType
from typing import Any

import joblib
import numpy as np
from sklearn.base import BaseEstimator

from brian_caputron.search.bounds import Interval
from brian_caputron.search.journal import Journal
from brian_caputron.search.rows import Rows
from brian_caputron.search.training import Job, is_outcome
from brian_caputron.spikes.patterns import SpikePatterns

_WITHOUT_EFFECT = ("n_jobs", "verbose", "memory", "random_state")  # each start sets its own seed
_OF_THE_SEARCH = ("optimistic", "members", "generations", "starts", "c_p", "c_g", "scoring")
# Journals hold a hash of these names and their values, so the list must stay as it is.
_OF_PATTERNS = ("offsets", "indices", "times", "n_inputs", "duration")
_ALWAYS_LISTED = ("steps", "dt", "tau_m", "tau_s", "v0")
_INSTALLED = tuple(sysconfig.get_path(name) for name in ("stdlib", "purelib", "platlib"))


def open_journal(
    search: BaseEstimator, job: Job, test: Rows | None, intervals: dict[str, Interval], seed: object
) -> Journal:
    """Its settings are all that decides the result. One that it lacks stood at its default."""
    if search.journal is None:
        return Journal(None, {})
    parameters = job.estimator.get_params()
    given = {name: getattr(search, name) for name in _OF_THE_SEARCH} | {
        name: value
        for name, value in parameters.items()
        if name not in intervals and name.rpartition("__")[2] not in _WITHOUT_EFFECT
    }
    code = {f"the code of {name}": digest(_contents(own)) for name, own in given.items() if callable(own)}
    for name in parameters.keys() & _OF_THE_SEARCH:  # the estimator's has taken its place
        code[f"the search's {name}"] = digest(_contents(getattr(search, name)))
    settings = {
        "seed": str(seed) if isinstance(seed, Integral) else f"drawn ({digest(job.seeds)})",
        "bounds": ", ".join(f"{name} in {interval}" for name, interval in intervals.items()),
        "data": describe_rows(job.rows),
        "test data": describe_rows(test),
        "estimator": describe(job.estimator),
        **{name: describe(value) for name, value in given.items()},
        **{f"fit's {name}": digest(_contents(own)) for name, own in job.rows.to_fit.items()},
        **{f"the scorer's {name}": digest(_contents(own)) for name, own in job.rows.to_score.items()},
        "validation rows": digest(job.splits),
    }
    parts = [("", search), ("", job.estimator), *((f"{name}__", own) for name, own in parameters.items())]
    defaults = {
        path + each.name: describe(each.default)
        for path, part in parts
        if hasattr(part, "get_params")
        for each in inspect.signature(part.__init__).parameters.values()
    }
    return Journal(search.journal, settings | code, is_outcome, defaults | code)


def describe_rows(rows: Rows | None) -> str:
    return (
        "none" if rows is None else f"{len(rows.y)} rows ({digest((_plain(rows.X), repr(rows.y.tolist())))})"
    )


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
    text = repr(value.item() if isinstance(value, np.generic) else value)
    return re.sub(r" at 0x\w+", "", text) if callable(value) else text


def _plain(X: Any) -> object:
    """A pickle of data depends on how it was put together."""
    if hasattr(X, "iloc"):
        import pandas as pd

        kinds = list(pd.DataFrame(X).dtypes.items())
        return repr(kinds), pd.util.hash_pandas_object(X, index=False).to_numpy()
    if isinstance(X, SpikePatterns):
        unequal = {"lengths": X.lengths} if (X.lengths < X.duration).any() else {}
        return {name: getattr(X, name) for name in _OF_PATTERNS} | unequal
    if isinstance(X, np.ndarray):
        return repr(X.tolist()) if X.dtype == object else np.ascontiguousarray(X)
    return X


def _contents(value: Any, within: tuple[int, ...] = ()) -> object:
    """A user's function by its code and the values that it uses: two lambdas have one name."""
    parts: Any
    if id(value) in within or inspect.ismodule(value):
        return None
    if isinstance(value, np.ndarray) or (hasattr(value, "iloc") and not inspect.isclass(value)):
        return digest(_plain(value))
    if inspect.isfunction(value) and not value.__code__.co_filename.startswith(_INSTALLED):
        used = {name: value.__globals__.get(name) for name in _global_names(value.__code__)}
        cells = [cell.cell_contents for cell in value.__closure__ or ()]
        parts = value.__code__, value.__defaults__, value.__kwdefaults__, cells, used
    elif isinstance(value, CodeType):
        parts = value.co_code, value.co_names, value.co_consts
    elif inspect.ismethod(value):
        parts = value.__func__, value.__self__, getattr(value.__self__, "__dict__", None)
    elif isinstance(value, partial):
        parts = value.func, value.args, value.keywords
    elif isinstance(value, list | tuple | dict | set | frozenset):
        parts = value.items() if isinstance(value, dict) else value
        parts = sorted(parts, key=repr) if isinstance(value, set | frozenset) else parts
    elif callable(value) and not (inspect.isroutine(value) or inspect.isclass(value)):
        parts = describe(value), type(value).__call__, getattr(value, "__dict__", None)
    else:
        return re.sub(r" at 0x\w+", "", describe(value))
    return digest(repr([_contents(part, (*within, id(value))) for part in parts]))


def _global_names(code: CodeType) -> list[str]:
    inner = (name for own in code.co_consts if isinstance(own, CodeType) for name in _global_names(own))
    return [*(own.argval for own in dis.get_instructions(code) if own.opname == "LOAD_GLOBAL"), *inner]


def digest(value: Any) -> str:
    return joblib.hash(value, hash_name="sha1")[:16]

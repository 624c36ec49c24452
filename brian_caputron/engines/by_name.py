"""The engines by name. Brian2 is imported only when it is asked for."""

from collections.abc import Collection
from numbers import Integral

from joblib import effective_n_jobs

from brian_caputron.core.checks import check_choice
from brian_caputron.engines.contract import Engine
from brian_caputron.engines.fast.engine import FastEngine
from brian_caputron.errors import InputError

BACKENDS = ("fast", "brian2", "standalone")


def count_threads(n_jobs: int | None) -> int:
    if n_jobs is not None and (not isinstance(n_jobs, Integral) or n_jobs == 0):
        raise InputError(f"n_jobs must be a number of threads, −1 for all cores, or None, not {n_jobs!r}.")
    return 1 if n_jobs is None else effective_n_jobs(n_jobs)


def engine_named(
    backend: str | Engine, n_jobs: int | None = None, among: Collection[str] = BACKENDS
) -> Engine:
    """The cross-check and the trial records bring an ``Engine`` of their own."""
    if isinstance(backend, Engine):
        return backend
    if backend == "standalone" and backend not in among:
        raise InputError(
            'backend="standalone" trains a CaputronClassifier only. The other rules run in a network '
            'operation, which a standalone device never calls. Use "brian2" or "fast".'
        )
    threads = count_threads(n_jobs)
    if check_choice("backend", backend, among) == "fast":
        return FastEngine(threads)
    if backend == "standalone":
        from brian_caputron.engines.brian.standalone.engine import StandaloneEngine

        return StandaloneEngine()
    from brian_caputron.engines.brian.engine import Brian2Engine

    return Brian2Engine()

"""The back ends by name. Brian2 is imported only when it is asked for."""

from numbers import Integral

from joblib import effective_n_jobs

from brian_caputron.core.backend import Backend
from brian_caputron.core.checks import check_choice
from brian_caputron.core.counting import CountingBackend
from brian_caputron.core.network_backend import NetworkBackend
from brian_caputron.errors import InputError
from brian_caputron.fast.backend import FastBackend
from brian_caputron.fast.counting import FastCountingBackend


def count_threads(n_jobs: int | None) -> int:
    if n_jobs is not None and (not isinstance(n_jobs, Integral) or n_jobs == 0):
        raise InputError(f"n_jobs must be a number of threads, −1 for all cores, or None, not {n_jobs!r}.")
    return 1 if n_jobs is None else effective_n_jobs(n_jobs)


def backend_named(name: str, n_jobs: int | None = None) -> Backend:
    check_choice("backend", name, ("fast", "brian2", "standalone"))
    threads = count_threads(n_jobs)
    if name == "fast":
        return FastBackend(threads)
    if name == "standalone":
        from brian_caputron.brian.standalone.backend import StandaloneBackend

        return StandaloneBackend()
    from brian_caputron.brian.backend import Brian2Backend

    return Brian2Backend()


def network_backend_named(name: str, n_jobs: int | None = None) -> NetworkBackend:
    if name == "standalone":
        raise InputError(
            'backend="standalone" cannot train a CaputronNetwork: its update runs in a network operation, '
            'which a standalone device never calls. Use "brian2" or "fast".'
        )
    threads = count_threads(n_jobs)
    if check_choice("backend", name, ("fast", "brian2")) == "fast":
        from brian_caputron.fast.layered import LayeredBackend

        return LayeredBackend(threads)
    from brian_caputron.brian.layered import Brian2LayeredBackend

    return Brian2LayeredBackend()


def counting_backend_named(name: str) -> CountingBackend:
    if check_choice("backend", name, ("fast", "brian2")) == "fast":
        return FastCountingBackend()
    from brian_caputron.brian.counting import Brian2CountingBackend

    return Brian2CountingBackend()

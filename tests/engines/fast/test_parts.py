import signal

import numba
import numpy as np
import pytest

from brian_caputron import IntegrateAndFire
from brian_caputron.core.compiled import entry_point
from brian_caputron.engines.fast import encode
from brian_caputron.engines.fast.power import power_in_place
from brian_caputron.spikes.inputs import EncodedRows
from tests import naive


@numba.njit
def raise_in_place(values, exponent):
    power_in_place(values, len(values), exponent)


@entry_point
def roots(values):
    return np.sqrt(values), np.sqrt(values)


def encoded(drives, steps, threads=1):
    raster = encode.as_raster(EncodedRows(IntegrateAndFire(1.0), drives), steps, threads)
    return [list(zip(*raster.spikes(n), strict=True)) for n in range(len(raster))]


@pytest.mark.parametrize("steps", [2, 24, 50, 300])
def test_encoding_is_repeated_addition_even_where_rounding_decides(steps):
    exact = 1 / np.arange(1, 310)
    near = [np.nextafter(exact, 0), exact, np.nextafter(exact, 1), exact * (1 + 1e-14)]
    drives = np.concatenate([np.arange(256) / 1536, *near, [-1, 1e-300, 7, 1e300]])
    assert encoded(drives[None], steps) == [naive.encode(drives, steps)]


@pytest.mark.parametrize("threads", [1, 2])
def test_encoding_in_pieces_loses_nothing(threads, monkeypatch):
    monkeypatch.setattr(encode, "DRIVES_AT_ONCE", 20)
    drives = np.random.default_rng(0).uniform(-0.2, 0.3, (31, 7))
    assert encoded(drives, 10, threads) == [naive.encode(row, 10) for row in drives]


@pytest.mark.parametrize("exponent", [1e-9, 0.053, 0.2, 0.5, 0.999])
def test_power_is_exact_to_a_few_units_in_the_last_place(exponent):
    values = np.concatenate([[0, 1], 10 ** np.random.default_rng(0).uniform(-300, 300, 10_000)])
    result = values.copy()
    raise_in_place(result, exponent)
    np.testing.assert_allclose(result, values**exponent, rtol=1e-15)


@pytest.mark.skipif(not hasattr(signal, "setitimer"), reason="needs POSIX timers")
def test_ctrl_c_stays_ctrl_c_when_compiled_code_returns_arrays():
    def interrupt(*_):
        raise KeyboardInterrupt

    def call_until_interrupted():
        signal.setitimer(signal.ITIMER_VIRTUAL, 0.01)
        while True:
            roots(values)

    values = np.ones(1_000_000)
    roots(values)
    previous = signal.signal(signal.SIGVTALRM, interrupt)
    try:
        for _ in range(5):
            with pytest.raises(KeyboardInterrupt):
                call_until_interrupted()
    finally:
        signal.signal(signal.SIGVTALRM, previous)

"""Cumulants against SciPy, and every gradient against finite differences."""

from functools import partial
from itertools import combinations

import numpy as np
import pytest
from scipy import stats

from brian_caputron.cumulants import poster, windowed
from brian_caputron.cumulants.added_channels import add_channels, choose_lags
from brian_caputron.cumulants.propagation import Steps, window_shapes
from brian_caputron.cumulants.tensors import Tensors, cumulant_tensor, distinct_entries
from brian_caputron.cumulants.training import Targets

ALL_ORDERS = (1, 2, 3, 4)
SUBSETS = [orders for size in ALL_ORDERS for orders in combinations(ALL_ORDERS, size)]
LENGTHS = [30, 7, 18, 41, 5, 22]
NUMBERS = np.arange(6) % 2
TARGETS = Targets(NUMBERS, 0.5 + np.arange(len(NUMBERS)))


@pytest.fixture
def rng():
    return np.random.default_rng(0)


@pytest.fixture
def series(rng):
    return [rng.exponential(size=(3, length)) + rng.normal(size=(3, 1)) for length in LENGTHS]


def by_scipy(y):
    variance = stats.moment(y, 2, axis=1)
    return [y.mean(axis=1), variance, stats.moment(y, 3, axis=1), stats.kurtosis(y, axis=1) * variance**2]


def inputs_of(kind, series, orders=ALL_ORDERS):
    return Steps(series, LENGTHS, 3) if kind == "steps" else Tensors(series, np.ones(3), orders)


def gradient_error(objective, arrays):
    errors = []
    for array, gradient in zip(arrays, objective(*arrays)[1], strict=True):
        for index in np.ndindex(array.shape):
            value, losses = array[index], []
            for step in (1e-6, -1e-6):
                array[index] = value + step
                losses.append(objective(*arrays)[0])
            array[index] = value
            errors.append(abs((losses[0] - losses[1]) / 2e-6 - gradient[index]) / (1 + abs(gradient[index])))
    return max(errors)


@pytest.mark.parametrize("kind", ["steps", "tensors"])
def test_cumulants_match_scipy(kind, series, rng):
    B = rng.normal(size=(2, 3))
    Y, _ = inputs_of(kind, series).cumulants(B)
    np.testing.assert_allclose(Y[:, :, 0].swapaxes(0, 1), [by_scipy(B @ x) for x in series], rtol=1e-9)


def test_a_large_offset_does_not_drown_the_higher_orders(series):
    near, far = (
        poster.unit_cumulants([x + shift for x in series], np.eye(3), (2, 3, 4)) for shift in (0, 1e6)
    )
    np.testing.assert_allclose(far, near, atol=1e-6)


def test_a_window_is_a_weighted_average(rng):
    x = rng.exponential(size=(1, 40))
    Y = Steps([x], [40], 1, windows=3).channel_cumulants()[:, 0, :, 0]
    for window, shape in enumerate(window_shapes(3)):
        average = partial(np.average, weights=np.repeat(shape, 10))
        u = x[0] - average(x[0])
        expected = [average(x[0]), average(u**2), average(u**3), average(u**4) - 3 * average(u**2) ** 2]
        np.testing.assert_allclose(Y[:, window], expected)


@pytest.mark.parametrize("kind", ["steps", "tensors"])
@pytest.mark.parametrize("orders", SUBSETS, ids=str)
def test_the_posters_gradient(kind, orders, series, rng):
    objective = partial(poster.objective, inputs_of(kind, series, orders), TARGETS, orders, 0.1)
    arrays = [rng.normal(size=shape) / 2 for shape in [(2, 3), len(orders), 2]]
    assert gradient_error(objective, arrays) < 1e-6
    assert gradient_error(objective, arrays[:2]) < 1e-6  # without a bias


@pytest.mark.parametrize("orders", [ALL_ORDERS, (2, 4), (3,)], ids=str)
def test_the_windowed_gradient(orders, series, rng):
    size = len(orders) * 3 * 2
    start, offset, scale = rng.normal(size=(2, 3)), rng.normal(size=size), rng.random(size)
    inputs = Steps(series, LENGTHS, 3, windows=3)
    objective = partial(windowed.objective, inputs, TARGETS, orders, 0.1, start, offset, scale)
    assert gradient_error(objective, [rng.normal(size=shape) for shape in [(2, 3), (2, size), 2]]) < 1e-5


def test_the_gradient_check_notices_a_wrong_gradient():
    assert gradient_error(lambda w: ((w**3).sum(), [2 * w**2]), [np.ones(2)]) > 0.1


def test_compressed_cumulants_match_scipy(series):
    x = series[0]
    expected = [x.mean(1), np.log(x.var(1)), np.arcsinh(stats.skew(x, 1)), np.log(stats.kurtosis(x, 1) + 3)]
    np.testing.assert_allclose(windowed.compress(np.array(by_scipy(x)))[0], expected, atol=1e-6)


def test_a_long_series_gives_the_same_tensor_block_by_block(rng):
    x = rng.exponential(size=(20, 6000))
    np.testing.assert_allclose(np.einsum("iii->i", cumulant_tensor(x, 3)), stats.moment(x, 3, axis=1))


def test_distinct_entries_are_the_upper_triangle():
    assert distinct_entries(3, 2).tolist() == [0, 1, 2, 4, 5, 8]
    assert len(distinct_entries(5, 3)) == 35


def test_added_channels_are_slope_and_curvature():
    t = np.arange(20.0)
    x, slope, curvature = add_channels(t[None] ** 2, np.array([3]))
    np.testing.assert_allclose(
        [x[5:15], slope[5:15], curvature[5:15]], [t[5:15] ** 2, 12 * t[5:15], [18] * 10]
    )


def test_lags_grow_with_the_length_and_thin_out_with_the_channels():
    assert choose_lags(None, channels=6, steps=1600).tolist() == [1, 10, 100]
    assert choose_lags(None, channels=300, steps=1600).tolist() == [1]
    assert choose_lags(0, channels=6, steps=1600).tolist() == []

import numpy as np
import pytest

from brian_caputron import Kernel, SpikePatterns, TimeGrid
from brian_caputron.compare import solve_exactly
from brian_caputron.engines.fast.engine import FastEngine
from brian_caputron.model.network import one_layer_network
from brian_caputron.model.results import Trials
from brian_caputron.spikes.patterns import rasterize

ONE_SPIKE = SpikePatterns.from_events([([0], [2.0])])


def test_one_spike_has_the_peak_and_the_crossing_of_the_closed_form():
    kernel = Kernel(tau_m=10, tau_s=5)  # V = w·(x − x²) with x = exp(−t/10): a quadratic
    trial = solve_exactly(ONE_SPIKE, [[5.0], [3.0], [-1.0]], kernel, 30, winner_take_all=False)
    crossing = 2 - 10 * np.log((1 + np.sqrt(1 - 4 / 5)) / 2)
    np.testing.assert_allclose(trial.spike_times, [[crossing, np.nan, np.nan]], rtol=1e-14)
    np.testing.assert_allclose(trial.peaks, [[5 / 4, 3 / 4, 0]], rtol=1e-14)
    np.testing.assert_allclose(trial.peak_times, [[2 + 10 * np.log(2)] * 2 + [np.nan]], rtol=1e-14)


def test_the_first_spike_ends_the_trial_and_equal_outputs_tie():
    trial = solve_exactly(ONE_SPIKE, [[5.0], [4.5], [5.0]], Kernel(10, 5), 30)
    assert np.isnan(trial.spike_times).tolist() == [[False, True, False]]
    np.testing.assert_allclose(trial.peaks, [[1, 0.9, 1]], rtol=1e-14)


def test_a_crossing_between_two_steps_is_found():
    kernel, grid = Kernel(10, 5), TimeGrid(steps=16, dt=2.0)
    weights = np.array([[4.0001]])
    on_grid = Trials.of(
        FastEngine().run(one_layer_network(weights, kernel, grid), rasterize(ONE_SPIKE, grid))
    )
    assert on_grid.spike_steps.item() == -1
    assert 8 < solve_exactly(ONE_SPIKE, weights, kernel, 30).spike_times.item() < 10


@pytest.mark.parametrize("shunting", [False, True])
@pytest.mark.parametrize("winner_take_all", [False, True])
def test_a_fine_grid_comes_within_a_step_of_it(winner_take_all, shunting):
    rng, grid, kernel = np.random.default_rng(0), TimeGrid(40_001, 0.001), Kernel(8, 2, v0=1.5)
    events = [(rng.integers(0, 12, n), rng.integers(0, 400, n) / 10) for n in range(0, 60, 2)]
    patterns, weights = SpikePatterns.from_events(events, 12), rng.normal(0.1, 0.5, (4, 12))
    network = one_layer_network(weights, kernel, grid, winner_take_all, shunting)
    fine = Trials.of(FastEngine().run(network, rasterize(patterns, grid)))
    exact = solve_exactly(patterns, weights, kernel, 40, winner_take_all=winner_take_all, shunting=shunting)
    fired = fine.spike_steps >= 0
    assert 15 < fired.sum() < fired.size - 15
    np.testing.assert_array_equal(~np.isnan(exact.spike_times), fired)
    np.testing.assert_array_equal(np.ceil(exact.spike_times[fired] / grid.dt), fine.spike_steps[fired])
    np.testing.assert_allclose(exact.peaks, fine.peaks, atol=2e-3)
    peak_times = np.where(fine.peak_steps < 0, np.nan, fine.peak_steps * grid.dt)
    np.testing.assert_allclose(exact.peak_times, peak_times, atol=grid.dt)


def test_a_long_pattern_does_not_overflow():
    late = SpikePatterns.from_events([([0, 0], [0.0, 1e6])])
    trial = solve_exactly(late, [[2.0]], Kernel(10, 5), 2e6)
    assert trial.peaks.item() == pytest.approx(0.5)


def test_bad_arguments_are_named():
    with pytest.raises(ValueError, match=r"weights.*\(outputs, 1\)"):
        solve_exactly(ONE_SPIKE, [[1.0, 2.0]], Kernel(), 15)
    with pytest.raises(ValueError, match="encode"):
        solve_exactly(np.ones((2, 2)), [[1.0, 2.0]], Kernel(), 15)

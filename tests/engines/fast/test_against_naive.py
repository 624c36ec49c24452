import numpy as np
import pytest

from brian_caputron import SpikePatterns
from tests import naive
from tests.networks import random_problem


def spikes_of(X, grid):
    if isinstance(X, SpikePatterns):
        return [list(zip(indices, (times / grid.dt + 1e-3).astype(int), strict=True)) for indices, times in X]
    return [naive.encode(row / 1536, grid.steps) for row in X]


@pytest.mark.filterwarnings("ignore:The outputs stayed silent")
@pytest.mark.parametrize(
    "seed", [*range(20), *(pytest.param(n, marks=pytest.mark.slow) for n in range(20, 60))]
)
def test_learns_as_the_naive_learner_does(seed):
    model, X, y = random_problem(seed)
    samples = spikes_of(X, model.grid)
    weights, losses = naive.train(samples, y, model)
    model.fit(X, y)
    assert not np.allclose(weights, model.initial_weights)
    np.testing.assert_allclose(model.weights_, weights, rtol=0, atol=1e-8)
    np.testing.assert_allclose(model.history_["loss"], losses, atol=1e-8)

    trials = model.set_params(margin=0).simulate(X, traces=True)
    for n, spikes in enumerate(samples):
        spike_steps, peaks, _ = naive.trial(spikes, model.weights_, model)
        np.testing.assert_array_equal(trials.spike_steps[n], spike_steps)
        np.testing.assert_allclose(trials.peaks[n], peaks, atol=1e-10)
    at_peak = np.take_along_axis(trials.traces, trials.peak_steps.clip(0)[:, :, None], axis=2)
    np.testing.assert_array_equal(at_peak[:, :, 0], trials.peaks)

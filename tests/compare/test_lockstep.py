from dataclasses import replace

import numpy as np
import pytest
from brian2 import prefs

from brian_caputron import CaputronClassifier, Kernel, crosscheck
from brian_caputron.compare.lockstep import run_in_lockstep
from brian_caputron.datasets import read_uci
from brian_caputron.fast.backend import FastBackend
from brian_caputron.fitting.backends import backend_named
from tests.networks import random_problem


def assert_agrees(seed):
    model, X, y = random_problem(seed)
    report = crosscheck(model, X, y)
    assert report.agree, str(report)
    assert (report.trials, report.borderline) == (24, 0)
    assert report.updates > 0
    assert report.max_weight_error < 1e-12
    return report.model, X


@pytest.mark.filterwarnings("ignore:The outputs stayed silent")
@pytest.mark.parametrize("seed", range(15))
def test_back_ends_agree_on_random_networks(seed):
    model, X = assert_agrees(seed)
    if seed < 5:
        fast, brian = (model.set_params(backend=name).simulate(X, traces=True) for name in ("fast", "brian2"))
        np.testing.assert_array_equal(fast.spike_steps, brian.spike_steps)
        np.testing.assert_array_equal(fast.peak_steps, brian.peak_steps)
        np.testing.assert_allclose(fast.traces, brian.traces, atol=1e-12)


@pytest.mark.slow
def test_back_ends_agree_on_the_cython_target(monkeypatch):
    monkeypatch.setitem(prefs, "codegen.target", "cython")
    for seed in (2, 11):
        assert_agrees(seed)


def test_the_default_recipe_agrees(iris):
    X, y = iris[0][::4].copy(), iris[1][::4]
    X[::5, 1] = np.nan
    model = CaputronClassifier(epochs=2, class_weight={0: 3}, average=True, random_state=0)
    report = crosscheck(model, X, y)
    assert report.agree
    assert not hasattr(model, "classes_")
    np.testing.assert_allclose(model.fit(X, y).weights_, report.model.weights_, atol=1e-9)


@pytest.mark.slow
def test_lockstep_holds_on_liver_where_free_runs_drift_apart(shared):
    X, y = read_uci(shared / "data/uci/bupa.data")
    model = CaputronClassifier.from_paper("liver", random_state=0)
    report = crosscheck(model, X, y)
    assert (report.agree, report.trials) == (True, 30 * 345)
    assert report.max_weight_error < 1e-12
    assert abs(model.fit(X, y).weights_ - report.model.weights_).max() > 0.01


class WrongTimeConstant(FastBackend):
    def train(self, inputs, dynamics, *rest):
        super().train(inputs, replace(dynamics, kernel=Kernel(tau_m=15.001)), *rest)


class OneStepLate(FastBackend):
    def prepare(self, inputs, dynamics):
        raster = super().prepare(inputs, dynamics)
        return raster if raster is inputs else replace(raster, steps=raster.steps + 1)


class WrongGamma(FastBackend):
    def train(self, inputs, dynamics, rule, *rest):
        super().train(inputs, dynamics, replace(rule, gamma="equation"), *rest)


@pytest.mark.parametrize(
    ("faulty", "quantity"), [(WrongTimeConstant, "peak"), (OneStepLate, "spike step"), (WrongGamma, "weight")]
)
def test_a_faulty_side_is_caught(faulty, quantity, iris):
    model = CaputronClassifier.from_paper("iris", epochs=1, random_state=0)
    report = run_in_lockstep(model, iris[0][::10], iris[1][::10], backend_named("brian2"), faulty())
    assert not report.agree
    assert report.borderline == 0
    assert report.first_difference.quantity == quantity
    assert "DISAGREE" in str(report)


class RoundsDown(FastBackend):
    def train(self, inputs, dynamics, *rest):
        super().train(inputs, replace(dynamics, kernel=Kernel(v0=1 - 1e-14)), *rest)


def test_a_decision_that_hangs_on_rounding_is_counted_apart():
    weights = np.array([[(1 + 4e-15) / Kernel()(10 * 15 / 49), 0], [0, 9]])
    model = CaputronClassifier.from_paper("mnist", epochs=1, shuffle=False, initial_weights=weights)
    report = run_in_lockstep(model, [[1536, 0], [0, 1536]], [0, 1], backend_named("brian2"), RoundsDown())
    assert (report.agree, report.borderline) == (True, 1)

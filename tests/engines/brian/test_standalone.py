"""Each new shape of network compiles once in a process, so most tests share the shape of Iris."""

import os
import tempfile

import brian2
import numpy as np
import pytest
from brian2.devices.device import reset_device
from joblib import Parallel, delayed
from sklearn.base import clone

from brian_caputron import CaputronClassifier
from tests.networks import random_problem
from tests.references import NAMES, assert_reproduces


def paper(backend="standalone", **overrides):
    return CaputronClassifier.from_paper(
        "iris", backend=backend, **{"epochs": 2, "random_state": 0, **overrides}
    )


def assert_same_training(model, expected):
    np.testing.assert_allclose(model.weights_, expected.weights_, rtol=0, atol=1e-9)
    assert model.history_.dtype.names == expected.history_.dtype.names
    np.testing.assert_allclose(model.history_.tolist(), expected.history_.tolist(), rtol=0, atol=1e-9)


@pytest.mark.parametrize(("name", "value"), [("momentum", 0.5), ("neurons_per_class", 2)])
def test_other_rules_are_refused_by_name(iris, name, value):
    with pytest.raises(ValueError, match=f'not {name}={value}.*backend="brian2"'):
        paper(**{name: value}).fit(*iris)


@pytest.mark.slow
@pytest.mark.parametrize("name", NAMES)
def test_reproduces_the_authors_program(name, request):
    assert_reproduces(name, request, backend="standalone")


@pytest.mark.slow
def test_the_comparison_with_the_authors_can_fail(request):
    with pytest.raises(AssertionError):
        assert_reproduces("iris_caputron", request, backend="standalone", gamma="equation")


@pytest.mark.slow
def test_history_validation_rates_and_average_match_the_fast_back_end(iris):
    X, y = iris
    options = {"decay": True, "average": True, "class_weight": {0: 2.0, 2: 0.5}, "epochs": 3}
    fitted = [
        paper(backend, **options).fit(X[::2], y[::2], validation=(X[1::2], y[1::2]))
        for backend in ("standalone", "fast")
    ]
    assert_same_training(*fitted)


@pytest.mark.slow
def test_partial_fit_goes_on_where_it_stopped(iris):
    X, y = iris
    models = paper(), paper("fast")
    for model in models:
        model.partial_fit(X[::2], y[::2]).partial_fit(X[1::2], y[1::2]).partial_fit(X[70:71], y[70:71])
    assert_same_training(*models)


@pytest.mark.slow
def test_the_default_recipe_learns_with_its_margin(iris):
    model = CaputronClassifier(backend="standalone", epochs=4, random_state=0).fit(*iris)
    assert_same_training(model, clone(model).set_params(backend="fast", neurons_per_class=1).fit(*iris))
    assert model.margin > 0
    assert model.score(*iris) > 0.9


@pytest.mark.slow
def test_spike_patterns_with_shunting_train_alike():
    model, patterns, y = random_problem(1)
    assert model.shunting
    assert_same_training(
        *(clone(model).set_params(backend=name).fit(patterns, y) for name in ("standalone", "fast"))
    )


@pytest.mark.slow
def test_fits_in_parallel_processes(iris):
    def fit(seed):
        return paper(random_state=seed).fit(*iris)

    for seed, model in enumerate(Parallel(n_jobs=2)(delayed(fit)(seed) for seed in range(2))):
        assert_same_training(model, paper("fast", random_state=seed).fit(*iris))


@pytest.mark.slow
def test_leaves_the_users_device_objects_and_folders_as_they_were(iris, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    brian2.set_device("cpp_standalone", directory="mine", build_on_run=False)
    try:
        device, preferences = brian2.get_device(), dict(brian2.prefs)
        group = brian2.NeuronGroup(3, "v : 1", name="outputs")
        group.v = [1, 2, 3]
        brian2.Network(group)
        arrays = set(device.arrays)
        model = paper().fit(*iris, validation=iris)
        assert_same_training(model, paper("fast").fit(*iris, validation=iris))
        assert brian2.get_device() is device
        assert (device.build_on_run, device.build_options) == (False, {"directory": "mine"})
        assert not device.has_been_run
        assert set(device.arrays) == arrays
        assert group.v[:].tolist() == [1, 2, 3]
        assert dict(brian2.prefs) == preferences
    finally:
        brian2.get_device().reinit()
        reset_device()
    assert os.listdir(tmp_path) == []


@pytest.mark.slow
def test_without_a_compiler_the_error_names_the_alternatives(iris, tmp_path, monkeypatch):
    monkeypatch.setenv("CXX", str(tmp_path / "no-compiler"))
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    with pytest.raises(OSError, match=r'(?s)C\+\+ compiler.*backend="brian2" or backend="fast".*no-compiler'):
        paper().fit(*iris)
    assert os.listdir(tmp_path) == []

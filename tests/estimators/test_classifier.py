import enum
import subprocess
import sys
import warnings

import numpy as np
import pytest
from sklearn.base import clone
from sklearn.exceptions import NotFittedError

from brian_caputron import CaputronClassifier, IntegrateAndFire, Kernel
from brian_caputron.engines.fast.one_layer import driver as one_layer


def paper(**overrides):
    return CaputronClassifier.from_paper("iris", **{"epochs": 3, "random_state": 0, **overrides})


def test_the_paper_recipe_learns_iris_and_keeps_a_history(iris):
    X, y = iris
    with warnings.catch_warnings(action="error"):
        model = paper(epochs=30).fit(X[::2], y[::2], validation=(X[1::2], y[1::2]))
    history, fired = model.history_, model.simulate(X[1::2]).spike_steps >= 0
    assert len(history) == 30
    assert history["loss"][-1] < history["loss"][0]
    assert history["validation_accuracy"][-1] == model.score(X[1::2], y[1::2]) > 0.85
    assert history["validation_ties"][-1] == (fired.sum(axis=1) > 1).mean()
    assert history["validation_silence"][-1] == (~fired.any(axis=1)).mean()
    np.testing.assert_array_equal(model.decision_function(X[1::2]), fired)
    np.testing.assert_array_equal(model.weights_, clone(model).fit(X[::2], y[::2]).weights_)


def test_predict_is_the_argmax_of_the_highest_peaks(iris):
    model = CaputronClassifier(epochs=2, random_state=0).fit(*iris)
    scores = model.decision_function(iris[0])
    np.testing.assert_array_equal(scores, model.simulate(iris[0]).peaks.reshape(150, 3, -1).max(axis=2))
    np.testing.assert_array_equal(model.predict(iris[0]), scores.argmax(axis=1))


def test_without_winner_take_all_later_outputs_fire_too(iris):
    model = paper(
        initial_weights=np.array([[1.0], [0.5], [0.01]]) * np.linspace(1, 2, 60), learning_rate=1e-9
    )
    first_only = model.fit(*iris).simulate(iris[0]).spike_steps
    free = model.set_params(winner_take_all=False).simulate(iris[0]).spike_steps
    assert (first_only[:, 1:] == -1).all()
    np.testing.assert_array_equal(free[:, 0], first_only[:, 0])
    assert (free[:, 1] > free[:, 0]).all()


@pytest.mark.parametrize(
    "model", [paper(momentum=0.5), CaputronClassifier(epochs=3, decay=False, average=True)]
)
def test_partial_fit_is_one_epoch(model, iris):
    model, stepwise = model.set_params(random_state=1), clone(model)
    for _ in range(3):
        stepwise.partial_fit(*iris)
    np.testing.assert_array_equal(stepwise.weights_, model.fit(*iris).weights_)
    np.testing.assert_array_equal(stepwise.history_, model.history_)


def test_partial_fit_takes_classes_that_come_later(iris):
    X, y = iris
    model = paper().partial_fit(X[:60], y[:60], classes=[2, 0, 1]).partial_fit(X[-1:], y[-1:])
    assert model.weights_.shape == (3, 60)
    with pytest.raises(ValueError, match="label 7 is not among"):
        model.partial_fit(X[:1], [7])
    with pytest.raises(ValueError, match="differs from the fitted"):
        model.partial_fit(X, y, classes=[0, 1])


def test_averaging_weighs_late_epochs_most(iris):
    ends = np.array([paper(epochs=epochs).fit(*iris).weights_ for epochs in (1, 2, 3)])
    expected = np.tensordot(np.diff(np.arange(4) ** 3) / 27, ends, axes=1)
    np.testing.assert_allclose(paper(average=True).fit(*iris).weights_, expected)


def test_results_depend_on_neither_batch_size_nor_threads(iris, monkeypatch):
    model = CaputronClassifier(epochs=3, momentum=0.3, average=True, decay=True, random_state=0).fit(*iris)
    monkeypatch.setattr(one_layer, "RECORDS_PER_CALL", 7)
    other = clone(model).set_params(n_jobs=2).fit(*iris)
    np.testing.assert_array_equal(other.weights_, model.weights_)
    np.testing.assert_array_equal(other.decision_function(iris[0]), model.decision_function(iris[0]))


Colour = enum.Enum("Colour", "RED GREEN BLUE")


@pytest.mark.parametrize(
    "names",
    [
        ["b", "Süd", "01"],
        [-1, 10**12, 3],
        [0.5, 1.5, 2.5],
        [1, "1", 2.5],
        [(1, 2), (0, 3), (5, 5)],
        list(Colour),
    ],
)
def test_labels_come_back_as_they_were(names, iris):
    X, labels = iris[0], [names[number] for number in iris[1]]
    model = CaputronClassifier(random_state=0).fit(X, labels)
    assert model.predict(X[[0, 50, 100]]).tolist() == names
    assert model.score(X, labels) > 0.95


def test_one_seed_gives_one_result_in_another_process_that_loads_no_more_than_it_needs(iris):
    script = """
import sys, numpy as np, brian_caputron
assert not {"numba", "sklearn", "brian2", "matplotlib", "pandas"} & set(sys.modules)
from sklearn.datasets import load_iris
X, y = load_iris(return_X_y=True)
state = np.random.get_state()[1].copy()
model = brian_caputron.CaputronClassifier(random_state=3).fit(X, np.array(["x", "y", "z"], object)[y])
assert not {"brian2", "matplotlib"} & set(sys.modules) and (state == np.random.get_state()[1]).all()
print(model.weights_.tobytes().hex())
"""
    result = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True)
    same, other = (
        CaputronClassifier(random_state=seed).fit(*iris).weights_.tobytes().hex() for seed in (3, 4)
    )
    assert same == result.stdout.strip() != other


def test_ctrl_c_ends_a_fit_between_batches_and_leaves_the_old_model(iris, monkeypatch):
    model, seen = paper().fit(*iris), []
    before = model.weights_.copy()
    monkeypatch.setattr(one_layer, "WORK_PER_CALL", 10_000)

    def interrupt(done, total):
        seen.append(done)
        raise KeyboardInterrupt  # not the signal, which a shell's background jobs ignore

    with pytest.raises(KeyboardInterrupt):
        model.set_params(epochs=10**9).fit(iris[0][:, :2], iris[1], progress=interrupt)
    assert seen[-1] < 150
    np.testing.assert_array_equal(model.weights_, before)
    assert model.n_features_in_ == 4


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"alpha": 0}, r"alpha.*\(0, 1\], not 0"),
        ({"alpha": 1.2}, "alpha"),
        ({"alpha": np.nan}, "alpha"),
        ({"learning_rate": -1}, "learning_rate must be a number above 0"),
        ({"epochs": 0}, "epochs"),
        ({"gamma": "paper"}, "'equation', 'authors'"),
        ({"margin": 1}, "margin"),
        ({"neurons_per_class": 0}, "neurons_per_class"),
        ({"neurons_per_class": 10**8}, "past the limit"),
        ({"backend": "gpu"}, "backend must be one of"),
        ({"n_jobs": 0}, "n_jobs"),
        ({"shuffle": "no"}, "shuffle must be True or False"),
        ({"kernel": 15}, "Kernel"),
        ({"readout": "single"}, "two classes"),
        ({"random_state": -1}, "random_state"),
        ({"class_weight": {"a": 2}}, "class_weight names"),
        ({"initial_weights": np.ones((60, 3))}, r"shape .* \(3, 60\), not \(60, 3\)"),
        ({"initial_weights": np.full((3, 60), np.nan)}, "NaN"),
        ({"learning_rate": 1e308}, "weights overflowed"),
    ],
)
def test_bad_settings_are_named(settings, message, iris):
    with pytest.raises(ValueError, match=message):
        paper(**settings).fit(*iris)


@pytest.mark.parametrize(
    ("X", "y", "message"),
    [
        ([[0, 1], [2, np.nan]], [0, 1], "NaN in row 1, column 1"),
        ([[0, -np.inf], [2, 1]], [0, 1], "infinite value in row 0, column 1"),
        ([0, 1], [0, 1], "2D array"),
        (np.zeros((2, 4, 4)), [0, 1], "Flatten images"),
        ([["a"], ["b"]], [0, 1], "DataFrame"),
        ([[0], [1]], [0, 1, 1], "2 samples but y has 3"),
        ([[0], [1]], ["a", "a"], "one class, 'a'"),
        ([[0], [1]], ["a", None], "label of sample 1"),
    ],
)
def test_bad_data_is_named(X, y, message):
    with pytest.raises(ValueError, match=message):
        paper().fit(X, y)


def test_bad_predictions_are_named(iris):
    with pytest.raises(NotFittedError):
        paper().predict(iris[0])
    model = paper().fit(*iris)
    with pytest.raises(ValueError, match="3 features"):
        model.predict(iris[0][:, :3])
    with pytest.raises(ValueError, match="NaN in row 0"):
        model.predict([[np.nan] * 4])
    with pytest.raises(ValueError, match="'iris', 'liver'"):
        CaputronClassifier.from_paper("wine")


def test_inputs_that_never_fire_are_refused(iris):
    with pytest.raises(ValueError, match="No input ever fires"):
        paper(encoder=IntegrateAndFire()).fit(*iris)


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"initial_weights": -np.arange(180).reshape(3, 60)}, "stayed silent"),
        ({"kernel": Kernel(v0=1e-6)}, "stayed silent"),
        ({"initial_weights": np.ones((3, 60))}, "all equal"),
    ],
)
def test_a_hopeless_run_draws_one_warning(settings, message, iris):
    with pytest.warns(UserWarning, match=message) as caught:
        paper(**settings).fit(*iris)
    assert len(caught) == 1

"""What scikit-learn's users expect of weights, streams and labels."""

import numpy as np
import pytest
from sklearn.base import clone

from brian_caputron import (
    CaputronClassifier,
    CaputronCounter,
    CaputronNetwork,
    Conv,
    Dense,
    Kernel,
    SpikePatterns,
)
from brian_caputron.errors import InputError

MODELS = [
    CaputronClassifier(random_state=0),
    CaputronNetwork([], random_state=0),
    CaputronCounter(epochs=10, random_state=0),
]


def poisson(rates, seed=0):
    rng = np.random.default_rng(seed)
    units = [np.repeat(np.arange(len(own)), rng.poisson(own)) for own in rates]
    return SpikePatterns.from_events(
        [(own, rng.uniform(0, 300, len(own))) for own in units], rates.shape[1], 300
    )


def weights_of(model):
    return model.network_.layers[0].weights


@pytest.mark.filterwarnings("ignore::brian_caputron.errors.TrainingWarning")
@pytest.mark.parametrize("model", MODELS, ids=lambda own: type(own).__name__)
def test_a_weight_of_zero_leaves_a_sample_out_and_only_ratios_matter(model):
    y, weights = np.arange(40) % 2, 4.0 * (np.arange(40) % 5 > 0)
    X = poisson(np.where(np.arange(6) % 2 == y[:, None], 6, 2))
    without = clone(model).fit(X[weights > 0], y[weights > 0])
    np.testing.assert_array_equal(weights_of(clone(model).fit(X, y, weights)), weights_of(without))
    assert not np.array_equal(weights_of(clone(model).fit(X, y, weights * (1 + y))), weights_of(without))


@pytest.mark.parametrize("model", MODELS[:2], ids=lambda own: type(own).__name__)
def test_heavy_samples_outweigh_many_light_ones(model):
    X, is_true = np.random.default_rng(0).normal(size=(300, 2)), np.arange(300) < 100
    y = X[:, 0] > 0
    assert clone(model).fit(X, y == is_true, np.where(is_true, 20, 1)).score(X, y) > 0.85
    assert clone(model).fit(X, y == is_true).score(X, y) < 0.5


@pytest.mark.parametrize("weights", [[1, 2], [1, -1, 1, 1], [0] * 4, [1, np.nan, 1, 1], "heavy"])
def test_bad_weights_are_refused(weights):
    with pytest.raises(InputError):
        CaputronClassifier().fit(np.eye(4), [0, 1, 0, 1], weights)


def test_a_silent_sample_gets_the_class_that_was_silent_in_training():
    y = np.arange(45) % 3
    X = poisson(6.0 * (np.arange(6) % 2 == y[:, None]))
    assert CaputronClassifier(random_state=0).fit(X, y).predict(X[y == 2]).tolist() == [2] * 15


@pytest.mark.parametrize("rows", [1, 30])
def test_a_stream_that_leaves_the_range_of_its_first_batch_is_refused(rows):
    y = np.arange(150) % 3
    X = np.random.default_rng(0).normal(size=(150, 2)) + 10 * y[:, None]

    def stream(first):
        model = CaputronClassifier(random_state=0).partial_fit(X[first], y[first], classes=[0, 1, 2])
        for start in range(0, 150, rows):
            model.partial_fit(X[start : start + rows], y[start : start + rows])
        return model.score(X, y)

    assert stream(slice(30)) > 0.9
    for first in (slice(0, 90, 3), slice(3)):
        with pytest.raises(InputError, match="first batch"):
            stream(first)


def test_balanced_weights_follow_the_whole_stream():
    y = (np.arange(100) % 10 == 0).astype(int)
    X = np.random.default_rng(0).normal(size=(100, 2)) + y[:, None]
    balanced = CaputronClassifier(class_weight="balanced", random_state=0).partial_fit(X[:91], y[:91])
    given = CaputronClassifier(class_weight={0: 10, 1: 81}, random_state=0).partial_fit(X[:91], y[:91])
    balanced.partial_fit(X[91:], y[91:])  # which lacks the rare class
    given.set_params(class_weight={0: 10, 1: 90}).partial_fit(X[91:], y[91:])
    np.testing.assert_allclose(balanced.weights_, given.weights_, atol=1e-9)


def test_labels_that_are_spelled_otherwise_are_refused_and_a_new_class_is_a_miss(iris):
    X, y = iris
    model = CaputronClassifier(epochs=2, random_state=0).fit(X[:100], y[:100])
    assert model.score(X[100:], y[100:]) == 0
    for labels in (y.astype(str), np.array(["a", "b", "c"])[y]):
        with pytest.raises(InputError, match="type and the spelling"):
            model.score(X, labels)


@pytest.mark.parametrize("scale", [1, 1 / 3])
def test_a_measurement_with_repeated_values_is_no_set_of_classes(scale):
    X, model = np.random.default_rng(0).normal(size=(400, 2)), CaputronClassifier(epochs=1, random_state=0)
    with pytest.raises(InputError, match="continuous"):
        model.fit(X, scale * np.random.default_rng(0).integers(200, size=400))
    assert len(model.fit(X, 22.5 * (np.arange(400) % 16)).classes_) == 16


@pytest.mark.slow
@pytest.mark.parametrize("seed", [1, 3])
def test_a_small_hidden_layer_starts_alive(seed):
    times = np.random.default_rng(1).uniform(0, 20, (1000, 2))
    X, y = SpikePatterns.from_array(np.c_[times, np.zeros(1000)], duration=20), (times // 10).sum(axis=1) % 2
    model = CaputronNetwork([Dense(8, delays=4)], kernel=Kernel.normalized(8, 2), random_state=seed)
    assert model.fit(X, y).score(X, y) > 0.85


@pytest.mark.slow
@pytest.mark.parametrize("shape", [None, (2, 240, 320)])
def test_the_default_network_takes_an_event_camera(shape):
    rng, y = np.random.default_rng(0), np.arange(40) % 2
    pixels = [
        (rng.integers(30, size=1500) + 100) * 640 + rng.integers(30, size=1500) + 300 * label for label in y
    ]
    X = SpikePatterns.from_events(
        [(own, rng.uniform(0, 100, 1500)) for own in pixels], np.prod(shape or (2, 480, 640)), 100
    )
    model = CaputronNetwork(input_shape=shape, epochs=2, random_state=0).fit(X[:24], y[:24])
    assert model.score(X[24:], y[24:]) == 1
    assert all(isinstance(layer, Conv) for layer in model.hidden_)

import pickle
from dataclasses import replace

import numpy as np
import pytest
from sklearn.datasets import load_digits
from sklearn.model_selection import StratifiedKFold
from sklearn.neighbors import NearestCentroid
from sklearn.utils.estimator_checks import parametrize_with_checks

from brian_caputron import CaputronNetwork, Conv, Dense, Kernel, SpikePatterns, TimeGrid
from brian_caputron.engines.fast.layered.distort import distorted
from brian_caputron.errors import DataWarning, DivergenceError, InputError, TrainingWarning
from brian_caputron.estimators.base import inputs_of
from brian_caputron.estimators.layered.distortion import moves as moves_of
from brian_caputron.estimators.layered.line_scales import validate_line
from brian_caputron.estimators.network import adopt
from brian_caputron.learning.schedule import Examples
from brian_caputron.spikes.patterns import rasterize
from tests.engines import drawn
from tests.networks import as_any_stochastic_learner

pytestmark = pytest.mark.filterwarnings("error::brian_caputron.errors.CaputronWarning")


def poisson(rates, samples, seed, duration=500):
    """``rates`` is in Hz, of shape (classes, inputs)."""
    rng, y = np.random.default_rng(seed), np.arange(samples) % len(rates)
    counts = rng.poisson(np.array(rates)[y] * duration / 1000)
    events = [(np.repeat(np.arange(len(own)), own), rng.uniform(0, duration, own.sum())) for own in counts]
    return SpikePatterns.from_events(events, counts.shape[1], duration), y


def exclusive_or(samples, seed):
    """Two inputs each fire early or late, and the class says whether they agree."""
    rng = np.random.default_rng(seed)
    late = rng.integers(2, size=(samples, 2))
    times = 10 + 25 * late + rng.normal(0, 1, late.shape)
    return SpikePatterns.from_array(times, duration=50), late[:, 0] ^ late[:, 1]


@pytest.fixture(scope="module")
def digits():
    images, y = load_digits().images, load_digits().target
    return images[:1000], y[:1000], images[1000:], y[1000:]


def small(**settings):
    return CaputronNetwork(**{"hidden": [Dense(16)], "epochs": 3, "random_state": 0, **settings})


def weights(model):
    return np.concatenate([layer.weights.ravel() for layer in model.network_.layers])


@pytest.mark.filterwarnings("ignore::brian_caputron.errors.CaputronWarning")
@parametrize_with_checks(
    [CaputronNetwork(epochs=12), CaputronNetwork([Dense(16, delays=2)], epochs=12)],
    expected_failed_checks=as_any_stochastic_learner,
)
def test_scikit_learns_checks(estimator, check):
    check(estimator)


@pytest.mark.slow
def test_one_neurons_rate_is_read_by_the_delay_line():
    model = CaputronNetwork(random_state=0).fit(*poisson([[5], [40]], 200, 0))
    assert model.score(*poisson([[5], [40]], 2000, 1)) >= 0.98
    assert model.hidden_ == []
    assert model.summary_.startswith("Chose a delay line")
    assert model.network_.readout == "end"


def test_a_hidden_layer_is_chosen_where_the_line_fails():
    train, test = exclusive_or(200, 0), exclusive_or(400, 1)
    model = CaputronNetwork(random_state=0).fit(*train)
    assert model.summary_.startswith("Chose Dense(")
    assert model.score(*test) > 0.97
    assert CaputronNetwork([], random_state=0).fit(*train).score(*test) < 0.8


def test_a_fine_latency_code_gets_a_fine_time_scale():
    rng, y = np.random.default_rng(0), np.arange(600) % 4
    patterns = SpikePatterns.from_array(100 + 4 * y[:, None] + rng.normal(0, 1, (600, 3)), duration=500)
    model = CaputronNetwork([], random_state=0).fit(patterns[:200], y[:200])
    assert model.kernel_.tau_m < 5
    assert model.score(patterns[200:], y[200:]) > 0.95


def test_ten_trials_in_a_class_are_enough():
    rates = np.random.default_rng(0).uniform(2, 20, (4, 20))
    assert CaputronNetwork(random_state=0).fit(*poisson(rates, 40, 0)).score(*poisson(rates, 400, 1)) > 0.9


@pytest.mark.parametrize(
    "hidden", [[], [Dense(64)], [Dense(32, 2, "zero"), Dense(32)], [Conv(16, 3), Conv(16, 2, 2)]], ids=str
)
def test_each_kind_of_layer_learns_digits(hidden, digits):
    model = CaputronNetwork(hidden, epochs=15, random_state=0).fit(*digits[:2])
    assert model.score(*digits[2:]) > 0.86
    probabilities = model.predict_proba(digits[2])
    np.testing.assert_allclose(probabilities.sum(axis=1), 1)
    np.testing.assert_array_equal(probabilities.argmax(axis=1), model.predict(digits[2].reshape(-1, 64)))


def test_rows_with_a_shape_are_the_same_images(digits):
    images, y = digits[0][:100], digits[1][:100]
    shaped = small(hidden=[Conv(4, 3)]).fit(images, y)
    flat = small(hidden=[Conv(4, 3)], input_shape=(1, 8, 8)).fit(images.reshape(100, -1), y)
    np.testing.assert_array_equal(weights(shaped), weights(flat))
    assert shaped.network_.layers[0].weights.shape == (4, 1, 3, 3)
    assert shaped.simulate(images[:3]).hidden[0].shape == (3, 4 * 6 * 6)
    assert shaped.encode(images[:3]).shape == (3, 64)
    with pytest.raises(InputError, match=r"shape \(1, 4, 16\)"):
        shaped.predict(images.reshape(100, 4, 16))


@pytest.mark.parametrize("seed", range(6))
def test_a_layer_of_one_filter_starts_alive(seed, digits):
    model = small(hidden=[Conv(1, 3, stride=2)], epochs=1, random_state=seed).fit(
        digits[0][:60], digits[1][:60]
    )
    assert model.history_["rate_0"][0] > 0


def test_shades_of_grey_get_more_steps_than_ink(digits):
    grey, ink = (small(epochs=1).fit(X, digits[1]) for X in (digits[0], 255 * (digits[0] > 7)))
    assert (grey.encoder_.latest, ink.encoder_.latest) == (8, 4)


def test_training_loses_spikes_and_moves_images():
    pixel = SpikePatterns.from_events([([0], [0.0])], n_inputs=126)  # the top left one of the first channel
    moves, seeds = (
        moves_of((2, 7, 9), 1),
        np.random.default_rng(0).integers(2**63, size=9000),
    )
    shown = distorted(rasterize(pixel, drawn.GRID), np.zeros(9000, int), seeds.astype(np.uint64), 0.1, moves)
    places, counts = np.unique(shown.indices, return_counts=True)
    assert places.tolist() == [0, 1, 9, 10]  # five of the nine moves take it out of the picture
    np.testing.assert_allclose(counts, 900, rtol=0.1)


def test_threads_validation_and_progress_change_nothing():
    (X, y), heard = exclusive_or(60, 0), []
    plain = small(hidden=None).fit(X, y)
    watched = small(hidden=None, n_jobs=2).fit(X, y, validation=(X, y), progress=lambda *n: heard.append(n))
    np.testing.assert_array_equal(weights(plain), weights(watched))
    assert (weights(plain) != weights(small(hidden=None, random_state=1).fit(X, y))[0]).any()
    assert watched.history_["validation_accuracy"][-1] == watched.score(X, y)
    assert [done for done, _ in heard] == sorted(done for done, _ in heard)
    assert heard[0][0] == 0  # before any work
    assert all(done <= total for done, total in heard)
    assert heard[-1][0] == heard[-1][1]


def test_the_history_has_each_layers_firing_rate():
    X, y = exclusive_or(60, 0)
    model = small(learning_rate=1e-9).fit(X, y)
    spikes = model.simulate(X).hidden[0]
    assert model.history_["rate_0"][-1] == pytest.approx(
        spikes.counts().mean() / spikes.duration * 1000, 0.01
    )


@pytest.mark.parametrize("hidden", [[], [Dense(32)]], ids=str)
def test_class_weight_moves_the_answers(hidden):
    X, y = poisson([[10, 20], [10, 20], [10, 20], [14, 16]], 400, 0)
    rare = [
        small(hidden=hidden, epochs=10, class_weight=own).fit(X, y == 3).predict(X).mean()
        for own in (None, "balanced", {True: 20})
    ]
    assert rare[0] + 0.1 < rare[1] < rare[2] - 0.1


@pytest.mark.parametrize("hidden", [None, [Dense(32)]], ids=str)
@pytest.mark.parametrize("size", [1, 20])
def test_a_stream_is_learned(hidden, size):
    X, y = poisson([[5, 40], [40, 5]], 400, 0)
    model = CaputronNetwork(hidden, random_state=0)
    for start in range(0, 300, size):
        model.partial_fit(X[start : start + size], y[start : start + size], classes=[0, 1])
    assert model.score(X[300:], y[300:]) > 0.95
    restored = pickle.loads(pickle.dumps(model))
    np.testing.assert_array_equal(weights(model.partial_fit(X, y)), weights(restored.partial_fit(X, y)))


def interrupt(done, total):
    raise KeyboardInterrupt


def test_a_failed_fit_leaves_the_model_as_it_was():
    X, y = exclusive_or(60, 0)
    model = small().fit(X, y)
    before = weights(model)
    with pytest.raises(KeyboardInterrupt):
        model.fit(X, 1 - y, progress=interrupt)
    for method in ("fit", "partial_fit"):
        with pytest.raises(DivergenceError, match="learning_rate"):
            getattr(model.set_params(learning_rate=1e300), method)(X, y)
    np.testing.assert_array_equal(weights(model), before)


@pytest.mark.parametrize(("bias", "message"), [(-50, "stayed silent"), (500, "fired at nearly every step")])
def test_an_idle_layer_is_named(bias, message):
    network = drawn.network("delays")
    idle = replace(network.layers[1], bias=np.full(5, bias))
    model = adopt(CaputronNetwork(), replace(network, layers=(network.layers[0], idle, network.layers[2])))
    X = SpikePatterns.from_array(np.random.default_rng(0).uniform(0, 5, (60, 9)))
    with pytest.warns(TrainingWarning, match=f"hidden layer 1 {message}"):
        model.partial_fit(X, np.arange(60) % 3)


def test_outputs_that_are_only_inhibited_are_named():
    hidden, outputs = drawn.network("dense").layers
    network = replace(
        drawn.network("dense"), layers=(hidden, replace(outputs, weights=-abs(outputs.weights)))
    )
    X = SpikePatterns.from_array(np.random.default_rng(0).uniform(0, 5, (60, 9)))
    with pytest.warns(TrainingWarning, match="The output layer never rises"):
        adopt(CaputronNetwork(), network).partial_fit(X, np.arange(60) % 3)


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        (
            {"hidden": [Conv(4, 5, 2), Conv(4, 3)]},
            r"Hidden layer 1, Conv\(4, 3\), .* larger than its input of 2 × 2",
        ),
        ({"hidden": [Dense(4), Conv(4, 3)]}, "Hidden layer 1.* before the dense layers"),
        ({"hidden": [Conv(4, 3)], "input_shape": (1, 4, 16)}, "input_shape is"),
        ({"hidden": [Dense(4, delays=9)], "grid": TimeGrid(8, 1.0)}, "Hidden layer 0.* longer grid"),
        ({"hidden": [Dense(4, delays=[0, 10**6])]}, "Hidden layer 0.* shorter delays"),
        ({"hidden": [Dense(4), Dense(10**12)]}, "Hidden layer 1.* memory limit"),
        ({"hidden": [Dense(4, delays=10**12)]}, "Hidden layer 0.* fewer or shorter delays"),
        ({"hidden": [Dense(1000)], "grid": TimeGrid(10**6, 1.0)}, "memory limit of .* neurons × steps"),
        ({"hidden": [128]}, r"such as \[Dense\(128\)\]"),
        ({"backend": "standalone"}, "CaputronClassifier only"),
        ({"kernel": Kernel(0.01, 0.001)}, "fades within one step"),
        ({"alpha": 0}, "alpha"),
        ({"batch_size": 0}, "batch_size"),
        ({"kernel": 3}, "kernel"),
    ],
)
def test_what_cannot_be_built_is_refused(settings, message, digits):
    with pytest.raises(InputError, match=message):
        small(**settings).fit(*digits[:2])


def test_silence_is_an_answer_for_a_delay_line():
    X, y = poisson([[0.5], [40]], 40, 0)
    silent = SpikePatterns.from_events([([], [])] * 40, 1, 500)
    assert small(hidden=[]).fit(X, y).predict(silent[:1]).tolist() == [0]
    with pytest.raises(ValueError, match="No input ever fires"):
        small(hidden=None).fit(silent, y)


def test_spikes_that_are_no_patterns_are_recognised():
    with pytest.raises(InputError, match="from_trains"):
        small().fit([[[1.0, 2.0], [3.0]]] * 4, [0, 1] * 2)
    raster = np.random.default_rng(0).random((20, 5, 100)) < 0.05
    with pytest.warns(DataWarning, match="from_counts"):
        small().fit(raster, [0, 1] * 10)
    small(input_shape=(5, 100)).fit(raster, [0, 1] * 10)


@pytest.mark.parametrize("scale", [1e-300, 1e300])
def test_times_past_all_measure_are_refused(scale):
    with pytest.raises(InputError, match="unit of its times"):
        small().fit(SpikePatterns.from_array(scale * np.random.default_rng(0).random((20, 5))), [0, 1] * 10)


def test_images_need_their_shape_and_channels_first(digits):
    with pytest.raises(InputError, match="Give input_shape"):
        small(hidden=[Conv(4, 3)]).fit(digits[0].reshape(-1, 64), digits[1])
    with pytest.raises(InputError, match="makes 81 inputs, but the data has 64"):
        small(input_shape=(9, 9)).fit(digits[0].reshape(-1, 64), digits[1])
    with pytest.raises(InputError, match="channels first"):
        small(hidden=[Conv(4, 3)]).fit(np.stack([digits[0]] * 3, axis=-1), digits[1])


@pytest.mark.parametrize(
    "make",
    [lambda: Dense(0), lambda: Dense(4, [2, 1]), lambda: Dense(4, reset="once"), lambda: Conv(4, 3, 0)],
)
def test_a_bad_layer_is_refused_at_once(make):
    with pytest.raises(InputError):
        make()


@pytest.mark.parametrize("hidden", [[], [Dense(8, delays=3)]], ids=str)
def test_given_times_are_kept(hidden):
    kernel, grid = Kernel(8, 2), TimeGrid(80, 1.0)
    model = small(hidden=hidden, kernel=kernel, grid=grid).fit(*exclusive_or(40, 0))
    assert (model.kernel_, model.grid_, model.epochs_, len(model.history_)) == (kernel, grid, 3, 3)
    assert model.network_.layers[0].delays[:3].tolist() == ([0, 4, 8] if hidden else [0, 8, 16])


def test_a_network_is_adopted_only_if_it_fits_together():
    X, y = exclusive_or(60, 0)
    model = small().fit(X, y)
    twin = adopt(CaputronNetwork(), model.network_, ["a", "b"])
    np.testing.assert_array_equal(twin.decision_function(X), model.decision_function(X))
    with pytest.raises(InputError, match="In the output layer, it takes 2 inputs"):
        adopt(CaputronNetwork(), replace(model.network_, layers=model.network_.layers[:1] * 2))


def test_the_line_is_validated_with_the_weights_that_it_will_train_with():
    rng, y = np.random.default_rng(0), (np.arange(500) % 10 == 0).astype(int)
    units = [np.repeat(np.arange(10), rng.poisson(4 + own, 10)) for own in y]
    X = SpikePatterns.from_events([(own, rng.uniform(0, 100, len(own))) for own in units], 10, 100)
    line = CaputronNetwork([], epochs=1, random_state=0).fit(X, y)
    folds, raster = list(StratifiedKFold(5).split(y, y)), inputs_of(line, X)
    is_rare = y[np.concatenate([test for _, test in folds])] == 1
    plain, balanced = (
        validate_line(Examples(raster, y, weights), line.network_, folds, 1).hits[is_rare].mean()
        for weights in (np.ones(500), np.where(y, 5, 5 / 9))
    )
    assert balanced > plain + 0.2


def test_a_line_finds_a_weak_response_in_a_short_window():
    rng, y = np.random.default_rng(0), np.arange(900) % 4

    def trial(label):
        usual = np.repeat(np.arange(100), rng.poisson(10, 100))
        tuned = np.repeat(np.arange(label, 40, 4), rng.poisson(1.2, 10))
        return np.r_[usual, tuned], np.r_[rng.uniform(0, 1000, len(usual)), rng.uniform(300, 450, len(tuned))]

    X = SpikePatterns.from_events(map(trial, y), 100, 1000)
    told = np.sqrt(X.crop(300, 450).counts())
    rival = NearestCentroid().fit(told[:200], y[:200]).score(told[200:], y[200:])
    assert CaputronNetwork([], random_state=0).fit(X[:200], y[:200]).score(X[200:], y[200:]) > rival - 0.08

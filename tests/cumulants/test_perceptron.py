import pickle
import tracemalloc

import numpy as np
import pytest
from scipy import sparse, stats
from scipy.signal import lfilter
from sklearn.base import clone
from sklearn.exceptions import NotFittedError
from sklearn.model_selection import GridSearchCV, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer

from brian_caputron.cumulants import CumulantPerceptron, FullyConnectedClassifier, make_series, windowed
from brian_caputron.cumulants.series import as_series, filter_spikes
from brian_caputron.errors import InputError
from brian_caputron.io import read_series
from brian_caputron.spikes.patterns import SpikePatterns

MODELS = {
    "default": CumulantPerceptron(random_state=0),
    "poster": CumulantPerceptron.from_poster(random_state=0),
    "biased": CumulantPerceptron.from_poster(bias=True, random_state=0),
    "rival": FullyConnectedClassifier(random_state=0),
}


@pytest.fixture(params=MODELS)
def model(request):
    return clone(MODELS[request.param])


@pytest.fixture
def data():
    return make_series({1: 1.0, 2: 1.0}, samples=60, channels=3, steps=60, classes=3, random_state=0)


def held_out(model, X, y):
    half = len(y) // 2
    return model.fit(X[:half], y[:half]).score(X[half:], y[half:])


def test_from_poster_is_the_posters_formula(data):
    X, y = data
    model = CumulantPerceptron.from_poster((4, 1, 2, 3), random_state=0).fit(X + 2, y)
    out = model.weights_ @ X
    variance = out.var(axis=2)
    Y = [out.mean(axis=2), variance, stats.moment(out, 3, axis=2), stats.kurtosis(out, axis=2) * variance**2]
    Z = np.tensordot(model.alpha_, Y, axes=1)
    np.testing.assert_allclose(model.decision_function(X), Z, atol=1e-10)
    np.testing.assert_array_equal(model.predict(X), Z.argmax(axis=1))
    assert model.n_parameters_ == 3 * 3 + 4


def test_order_two_alone_is_the_covariance_perceptron(data):
    X, y = data
    model = CumulantPerceptron.from_poster((2,), random_state=0).fit(X, y)
    B = model.weights_
    variances = [np.diag(B @ np.cov(x, bias=True) @ B.T) for x in X]
    np.testing.assert_allclose(model.outputs(X), model.alpha_ * variances)


@pytest.mark.parametrize("true_order", [1, 2, 3])
def test_each_order_sees_its_own_contrast_only(true_order):
    X, y = make_series({true_order: 0.6}, channels=3, steps=300, random_state=1)
    for order in (1, 2, 3):
        accuracy = held_out(CumulantPerceptron.from_poster((order,), random_state=0), X, y)
        assert accuracy > 0.95 if order == true_order else accuracy < 0.7


def test_order_four_tells_heavy_tails_from_light_ones():
    rng, y = np.random.default_rng(0), np.arange(80) % 2
    X = rng.normal(size=(80, 2, 400))
    X[y == 1, 0] = rng.uniform(-(3**0.5), 3**0.5, size=(40, 400))
    assert held_out(CumulantPerceptron.from_poster((4,), bias=True, random_state=0), X, y) > 0.95
    assert held_out(CumulantPerceptron.from_poster((1, 2), bias=True, random_state=0), X, y) < 0.7


def test_only_the_default_sees_the_order_of_the_steps():
    rng, y = np.random.default_rng(0), np.arange(80) % 2
    X = rng.normal(size=(80, 50)).cumsum(axis=1)
    X[y == 1] = rng.permuted(X[y == 1], axis=1)
    assert held_out(CumulantPerceptron(random_state=0), X, y) > 0.95
    assert held_out(CumulantPerceptron.from_poster(random_state=0), X, y) < 0.7


def test_the_default_finds_one_telling_channel_among_many():
    X, y = np.random.default_rng(0).normal(size=(80, 150, 100)), np.arange(80) % 2
    X[y == 1, 77] *= 2
    assert held_out(CumulantPerceptron(random_state=0), X, y) > 0.9


def test_it_is_a_scikit_learn_classifier(model, data):
    X, y = data
    labels = np.array(["walk", "Run", "rest"])[y]
    with pytest.raises(NotFittedError):
        model.predict(X)
    assert held_out(model, X, labels) > 0.9
    probabilities = model.predict_proba(X)
    np.testing.assert_allclose(probabilities.sum(axis=1), 1)
    np.testing.assert_array_equal(model.classes_[probabilities.argmax(axis=1)], model.predict(X))
    np.testing.assert_array_equal(pickle.loads(pickle.dumps(model)).outputs(X), model.outputs(X))
    np.testing.assert_array_equal(clone(model).fit(X[:30], labels[:30]).outputs(X), model.outputs(X))
    assert all(isinstance(value, np.ndarray) for name, value in vars(model).items() if name.endswith("_"))


def test_it_works_in_a_pipeline_and_a_grid_search(data):
    X, y = data
    ragged = [x[:, : 30 + n // 2] for n, x in enumerate(X[y < 2])]
    halve = FunctionTransformer(lambda series: [x / 2 for x in series])
    pipeline = make_pipeline(halve, CumulantPerceptron(random_state=0))
    grid = {"cumulantperceptron__orders": [(4,), (1, 2)]}
    search = GridSearchCV(pipeline, grid, cv=2, scoring="roc_auc").fit(ragged, y[y < 2])
    assert search.best_params_ == {"cumulantperceptron__orders": (1, 2)}
    assert search.best_score_ > 0.95


def test_a_prediction_does_not_depend_on_the_other_samples(model, data, monkeypatch):
    X, y = data
    together = model.fit(X, y).outputs(X)
    monkeypatch.setattr(windowed, "_VALUES_AT_ONCE", 10_000)
    np.testing.assert_allclose(model.outputs(X[7:19]), together[7:19], atol=1e-9)


def test_the_units_of_a_channel_do_not_matter(model, data):
    X, y = data
    scaled = X * np.array([2.0**-40, 1, 2.0**40])[:, None]
    np.testing.assert_allclose(clone(model).fit(scaled, y).outputs(scaled), model.fit(X, y).outputs(X))


@pytest.mark.parametrize("name", ["default", "biased"])
def test_with_a_bias_an_offset_does_not_matter(name, data):
    X, y = data
    assert held_out(clone(MODELS[name]), X + 1e5, y) > 0.9


def test_gaps_and_unequal_lengths(model, data):
    X, y = data
    X[np.random.default_rng(0).random(X.shape) < 0.1] = np.nan
    X[3, 1] = X[40, 0] = np.nan
    ragged = [x[:, : 60 - n % 20] for n, x in enumerate(X)]
    before = [x.copy() for x in ragged]
    assert held_out(model, ragged, y) > 0.85
    np.testing.assert_equal(ragged, before)
    padded = np.pad(ragged[5], ((0, 0), (2, 9)), constant_values=np.nan)
    np.testing.assert_allclose(model.outputs([padded]), model.outputs([ragged[5]]))


def test_a_gap_in_a_line_continues_it():
    ramp = np.arange(12.0)
    masked = np.ma.array([[ramp]], mask=np.isin(ramp, [3, 6, 7]))
    np.testing.assert_allclose(as_series(masked, order=1), [[ramp]])


@pytest.mark.parametrize("memory", [0, 0.8])
@pytest.mark.parametrize("gap", [1, 50])
def test_gaps_keep_the_covariance_of_a_series_and_of_its_slope(memory, gap):
    rng = np.random.default_rng(0)
    x = lfilter([1], [1, -memory], [[1, 0], [0.8, 0.6]] @ rng.normal(size=(2, 20_000)))
    (filled,) = as_series([np.where((rng.random(20_000 // gap) < 0.5).repeat(gap), np.nan, x)], order=2)
    np.testing.assert_allclose(np.cov(filled), np.cov(x), rtol=0.08)
    np.testing.assert_allclose(np.cov(np.diff(filled)), np.cov(np.diff(x)), rtol=0.08)


def test_any_gaps_are_filled_and_leave_the_values_alone():
    rng = np.random.default_rng(0)
    for steps in rng.integers(1, 30, 300):
        x = np.where(rng.random((2, steps)) < rng.random(), np.nan, rng.integers(3, size=(2, steps)))
        x[0, 0] = x[1, -1] = 1
        (filled,) = as_series([x], order=1)
        assert np.isfinite(filled).all()
        np.testing.assert_array_equal(filled[~np.isnan(x)], x[~np.isnan(x)])


@pytest.mark.parametrize("channels", [1, 3, 6])
def test_series_with_their_steps_first_are_refused_with_the_remedy(channels):
    rng, y = np.random.default_rng(0), np.arange(8) % 2
    X = rng.normal(size=(8, channels, 120)).cumsum(axis=2) + 100 * np.arange(channels)[:, None]
    model, ragged = CumulantPerceptron(max_iter=1), [x[:, n:].T for n, x in enumerate(X)]
    for call in (model.fit, clone(model).fit(X, y).score):
        for swapped in (X.swapaxes(1, 2), ragged):
            with pytest.raises(ValueError, match="swap those axes"):
                call(swapped, y)


def test_many_channels_of_few_steps_are_no_mistake():
    rng, y = np.random.default_rng(0), np.arange(20) % 2
    counts = rng.poisson(np.sort(rng.exponential(5, 100))[:, None] * (1 + y[:, None, None]), (20, 100, 8))
    assert held_out(CumulantPerceptron(random_state=0), counts, y) == 1


@pytest.mark.parametrize("name", ["default", "poster", "biased"])
def test_a_weight_is_a_number_of_copies(name, data):
    X, y = [x[:, : 30 + n // 2] for n, x in enumerate(data[0])], data[1]
    weights = np.random.default_rng(0).integers(4, size=60) * (y < 2)
    model, copies = clone(MODELS[name]).set_params(max_iter=5), np.repeat(np.arange(60), weights)
    wanted = clone(model).fit([X[n] for n in copies], y[copies]).outputs(X)
    np.testing.assert_allclose(model.fit(X, y, weights).outputs(X), wanted, atol=0.01)


@pytest.mark.parametrize("weights", [[1, 1], [1, -1, 1], [1, np.nan, 1], [0, 0, 0], np.ones((3, 2))], ids=str)
def test_bad_weights_are_refused(weights, data):
    with pytest.raises(InputError, match=r"(?i)sample.weight"):
        CumulantPerceptron().fit(data[0][:3], data[1][:3], weights)


@pytest.mark.filterwarnings("error")
def test_constant_and_empty_channels_give_no_nan(model, data):
    X, y = data
    extended = np.concatenate([X, np.full((60, 1, 60), 0.1), np.full((60, 1, 60), np.nan)], axis=1)
    assert held_out(model, extended, y) > 0.9
    assert np.isfinite(model.predict_proba(np.ones((1, 5, 4)))).all()
    np.testing.assert_allclose(model.fit(np.ones((6, 2, 9)), y[:6]).predict_proba(np.ones((1, 2, 9))), 1 / 3)


def test_one_sample_of_each_class_is_enough(model, data):
    X, y = data
    assert model.fit(X[:3], y[:3]).score(X[:3], y[:3]) == 1


def test_progress_rises_to_its_total(model, data):
    calls = []
    model.fit(*data, progress=lambda done, total: calls.append((done, total)))
    assert calls == sorted(set(calls))
    assert {total for _, total in calls} == {calls[-1][0]}


def test_spike_trains_become_decaying_traces():
    patterns = SpikePatterns.from_events([([0, 0, 1], [1.0, 1.4, 3.0]), ([], [])], n_inputs=2, duration=4)
    busy, silent = filter_spikes(patterns, tau=2.0, dt=1.0)
    np.testing.assert_allclose(busy, [[0, 2, 2 * np.exp(-0.5), 2 * np.exp(-1)], [0, 0, 0, 1]])
    np.testing.assert_array_equal(silent, np.zeros((2, 4)))


def test_a_spike_at_the_very_end_counts():
    (trace,) = filter_spikes(SpikePatterns.from_events([([0], [3.0])]), tau=2.0, dt=1.0)
    assert trace.tolist() == [[0, 0, 0, 1]]


def test_spike_patterns_are_input(model):
    rng, y = np.random.default_rng(0), np.arange(30) % 2
    events = [(rng.choice(2, 40, p=np.roll([0.8, 0.2], label)), rng.uniform(0, 200, 40)) for label in y]
    assert cross_val_score(model, SpikePatterns.from_events(events, duration=200), y, cv=2).mean() > 0.9


@pytest.mark.parametrize(
    ("third", "message"),
    [
        (np.ones((3, 2)), "Sample 2 is too short: it has values at 2 steps"),
        (np.full((3, 9), np.nan), "Sample 2 is too short: it has values at 0 steps"),
        (np.ones((4, 9)), "Sample 2 has 4 channels"),
        (np.full((3, 9), np.inf), "Sample 2 holds inf"),
        (np.full((3, 9), 1e200), r"Sample 2 holds 1e\+200"),
        (np.ones((3, 9)) * 1j, "Sample 2 .* complex"),
        ([[1, 2, 3], [1, 2]], "Sample 2 is not a"),
        (np.ones((3, 9, 2)), "Sample 2 has the shape"),
    ],
)
def test_a_bad_sample_is_named(third, message, data):
    X, y = data
    model = CumulantPerceptron(max_iter=1)
    with pytest.raises(ValueError, match=message):
        model.fit([X[0], X[1], third], y[:3])
    with pytest.raises(ValueError, match=message):
        model.fit(X[:3], y[:3]).predict([X[0], X[1], third])


@pytest.mark.parametrize("X", [[], None, "data.ts", sparse.eye(3), np.array(1.0)], ids=repr)
def test_other_things_than_series_are_refused(X):
    with pytest.raises(ValueError, match="SpikePatterns"):
        CumulantPerceptron().fit(X, [0, 1, 0])


@pytest.mark.parametrize(
    "setting",
    [
        *({"orders": orders} for orders in [(), 3, (0, 1), (5,), (2, 2), "12", (1.5,)]),
        *({name: -1} for name in ["units", "windows", "lags", "l2", "max_iter", "tau", "dt", "random_state"]),
        {"lags": 10**9},
        {"units": 10**9},
        {"windows": 10**6},
        {"bias": False},
        {"recipe": "best"},
        {"recipe": "poster"},
    ],
    ids=str,
)
def test_a_bad_setting_is_named(setting, data):
    with pytest.raises(ValueError, match=next(iter(setting))):
        CumulantPerceptron(**setting).fit(*data)


def test_the_rival_is_linear_in_the_tensors(data):
    X, y = data
    model = FullyConnectedClassifier((1, 2), bias=True).fit(X + 3, y)
    entries = [[*x.mean(axis=1), *np.cov(x, bias=True)[np.triu_indices(3)]] for x in X * model.gain_[:, None]]
    np.testing.assert_allclose(model.outputs(X), entries @ model.weights_.T + model.bias_)
    assert model.score(X + 3, y) == 1


def test_the_rival_keeps_as_many_weights_as_asked_and_magnitude_picks_well():
    X, y = make_series({1: 0.5}, samples=200, steps=100, random_state=0)
    largest, random = (
        FullyConnectedClassifier(keep=4, pruning=how, random_state=0) for how in ("magnitude", "random")
    )
    assert held_out(largest, X, y) > 0.9 > held_out(random, X, y)
    for model in (largest, random):
        assert np.count_nonzero(model.weights_) == model.n_parameters_ == 4


@pytest.mark.parametrize(
    ("model", "X"),
    [
        (FullyConnectedClassifier((4,)), np.arange(4000.0).reshape(2, 400, 5)),
        (CumulantPerceptron(), SpikePatterns.from_events([([0], [9e4])] * 2, n_inputs=10**6, duration=1e5)),
    ],
)
def test_what_would_not_fit_in_memory_is_refused_before_it_is_allocated(model, X):
    import scipy.signal  # noqa: F401  (its import is not what is measured)

    tracemalloc.start()
    try:
        with pytest.raises(ValueError, match="GiB of memory"):
            model.fit(X, [0, 1])
        assert tracemalloc.get_traced_memory()[1] < 10**7
    finally:
        tracemalloc.stop()


@pytest.mark.slow
def test_the_default_on_the_uea_sets(shared):
    accuracies = []
    for name in ("BasicMotions", "Epilepsy", "JapaneseVowels", "RacketSports"):
        train, test = (
            read_series(shared / f"data/uea/{name}/{name}_{part}.ts") for part in ("TRAIN", "TEST")
        )
        accuracies.append(CumulantPerceptron(random_state=0).fit(*train).score(*test))
    assert np.mean(accuracies) >= 0.94

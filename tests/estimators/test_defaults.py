"""The no-argument classifier, on the kinds of data that it is meant for."""

import pickle

import numpy as np
import pandas as pd
import pytest
from sklearn.datasets import load_breast_cancer, load_digits, load_wine
from sklearn.model_selection import GridSearchCV, cross_val_score, train_test_split
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.estimator_checks import check_dataframe_column_names_consistency, parametrize_with_checks

from brian_caputron import CaputronClassifier, GaussianFields, LinearLatency, QuantileFields, SpikePatterns
from brian_caputron.datasets import read_idx
from experiments.spike_tasks import jittered_templates, random_latencies, synchronous_pairs
from tests.networks import as_any_stochastic_learner


def default(**settings):
    return CaputronClassifier(random_state=0, **settings)


@parametrize_with_checks([CaputronClassifier()], expected_failed_checks=as_any_stochastic_learner)
def test_scikit_learn_checks(estimator, check):
    check(estimator)


def test_feature_names_are_checked():
    check_dataframe_column_names_consistency("CaputronClassifier", default(epochs=1))


def test_pipeline_grid_search_and_pickle(iris):
    pipeline = make_pipeline(StandardScaler(), default(encoder=QuantileFields()))
    grid = {"caputronclassifier__encoder__n_fields": [4, 8], "caputronclassifier__alpha": [0.7, 1]}
    search = GridSearchCV(pipeline, grid, cv=3).fit(*iris)
    assert search.best_score_ > 0.92
    copy = pickle.loads(pickle.dumps(search))
    np.testing.assert_array_equal(copy.decision_function(iris[0]), search.decision_function(iris[0]))


@pytest.mark.parametrize("load", [load_wine, load_breast_cancer, load_digits])
def test_tables(load):
    X, X_test, y, y_test = train_test_split(*load(return_X_y=True), random_state=0)
    model = default().fit(X, y)
    assert model.score(X_test, y_test) > 0.95
    assert isinstance(model.encoder_, QuantileFields)
    one_by_one = [model.decision_function(row[None])[0] for row in X_test[:20]]
    np.testing.assert_array_equal(one_by_one, model.decision_function(X_test)[:20])


def test_images_in_any_unit(shared):
    X, y = (read_idx(shared / f"data/mnist/t10k-{kind}-ubyte.gz") for kind in ("images-idx3", "labels-idx1"))
    model = default(epochs=8).fit(X[:4000] / 255, y[:4000])
    assert isinstance(model.encoder_, LinearLatency)
    assert model.score(X[4000:] / 255, y[4000:]) > 0.88


def test_class_weights_favour_a_rare_class():
    rng = np.random.default_rng(0)
    y = (np.arange(3000) % 15 == 0).astype(int)
    X = rng.normal(size=(3000, 2)) + y[:, None]
    plain, balanced = (
        default(class_weight=w).fit(X, y).predict(X)[y == 1].mean() for w in (None, "balanced")
    )
    assert balanced > plain + 0.3


@pytest.fixture
def frame():
    rng = np.random.default_rng(0)
    return pd.DataFrame(
        {
            "text": rng.choice(["ash", "elm", "oak", None], 200),
            "coded": pd.Categorical(rng.choice([3, 1, 2], 200)),
            "flag": pd.array(rng.choice([True, False, None], 200), dtype="boolean"),
            "count": pd.array(rng.choice([1, 2, 9, None], 200), dtype="Int64"),
            "boxed": rng.normal(size=200).astype(object),
            "day": pd.Timestamp("2020-01-01") + pd.to_timedelta(rng.integers(0, 999, 200), "D"),
            "constant": 1.0,
            "empty": np.nan,
        }
    )


@pytest.mark.parametrize(
    "label",
    [
        lambda frame: frame["text"] == "elm",
        lambda frame: frame["text"].isna(),
        lambda frame: frame["coded"] == 2,
        lambda frame: frame["flag"].fillna(False),
        lambda frame: frame["count"].isna(),
        lambda frame: frame["boxed"] > 0,
        lambda frame: frame["day"] > "2021-06-01",
    ],
)
def test_every_kind_of_column_carries_information(label, frame):
    y = label(frame).astype(bool)
    assert default().fit(frame[:150], y[:150]).score(frame[150:], y[150:]) >= 0.88


def test_categories_are_matched_by_value_and_new_ones_are_borne(frame):
    model = default().fit(frame, frame["coded"] == 2)
    recoded = frame.assign(coded=frame["coded"].astype(float), text=frame["text"].astype("category"))
    np.testing.assert_array_equal(model.decision_function(recoded), model.decision_function(frame))
    assert model.score(frame.assign(text="yew", boxed=1e300), frame["coded"] == 2) > 0.95
    with pytest.raises(ValueError, match="column 'boxed': 'many'"):
        model.predict(frame.assign(boxed="many"))
    with pytest.raises(ValueError, match="'text' is categorical"):
        default(encoder=GaussianFields()).fit(frame, frame["coded"])


@pytest.mark.parametrize("task", [jittered_templates, synchronous_pairs])
def test_spike_timing_under_cross_validation(task):
    patterns, y = task(300, 30, 2.0, np.random.default_rng(0))
    assert (patterns.counts() == patterns.counts()[0]).all()
    assert cross_val_score(default(), patterns, y, cv=3).mean() > 0.95


@pytest.mark.parametrize("stretch", [1e-3, 1e4])
def test_the_grid_and_the_kernel_follow_the_duration(stretch):
    patterns, y = jittered_templates(40, 10, 5.0, np.random.default_rng(0))
    stretched = SpikePatterns.from_events([(i, stretch * t) for i, t in patterns], duration=500 * stretch)
    expected = default(epochs=2).fit(patterns, y).decision_function(patterns)
    np.testing.assert_allclose(default(epochs=2).fit(stretched, y).decision_function(stretched), expected)


def test_late_spikes_and_empty_samples_do_not_stop_a_prediction():
    patterns, y = jittered_templates(40, 10, 5.0, np.random.default_rng(0))
    model, (indices, times) = default().fit(patterns, y), patterns[0]
    late = SpikePatterns.from_events([([*indices, 0, 1], [*times, 9e3, 9e9]), ([], [])], n_inputs=10)
    with pytest.warns(UserWarning, match="1 of 2 samples hold no spike"):
        assert model.predict(late).tolist() == [y[0], 0]
    with pytest.raises(ValueError, match="n_inputs=10"):
        model.predict(SpikePatterns.from_events([([0], [1])]))
    with pytest.raises(ValueError, match="fitted on SpikePatterns"):
        model.predict(np.zeros((1, 10)))


def test_the_original_tempotron_is_one_neuron_that_fires_or_not():
    patterns, y = random_latencies(100, 100, np.random.default_rng(0))
    model = CaputronClassifier.tempotron(epochs=150, random_state=0).fit(patterns, y)
    assert model.weights_.shape == (1, 100)
    np.testing.assert_array_equal(model.simulate(patterns).spike_steps[:, 0] >= 0, y)
    np.testing.assert_array_equal(model.predict(patterns), y)


@pytest.mark.parametrize("alpha", [0.001, 0.05, 0.5, 1])
def test_the_scaled_rate_suits_every_order(alpha, iris):
    assert CaputronClassifier(alpha, random_state=0).fit(*iris).score(*iris) > 0.95

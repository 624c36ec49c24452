import pickle

import numpy as np
import pandas as pd
import pytest
from sklearn import config_context
from sklearn.base import clone
from sklearn.exceptions import FitFailedWarning, NotFittedError
from sklearn.linear_model import LogisticRegression, RidgeClassifier
from sklearn.model_selection import GridSearchCV, GroupKFold, TimeSeriesSplit, cross_val_score, cross_validate
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC
from sklearn.utils.estimator_checks import check_estimator

from brian_caputron import CaputronClassifier, CumulantPerceptron, SpikePatterns, SwarmSearchCV
from tests.search.small import X, result_of, small_search, y


def test_the_defaults_are_the_papers():
    search = SwarmSearchCV()
    assert (search.members, search.generations, search.starts, search.c_p, search.c_g) == (
        8,
        20,
        10,
        0.3,
        0.2,
    )
    first = search.set_params(estimator=CaputronClassifier(epochs=1), generations=0, starts=1).fit(X, y)
    assert first.cv_results_["param_alpha"] == pytest.approx(np.linspace(0.001, 1, 8))


def test_results_are_laid_out_as_in_scikit_learn():
    steps = []
    search = small_search().fit(X, y, progress=lambda *step: steps.append(step))
    table = pd.DataFrame(search.cv_results_)
    best = table.iloc[search.best_index_]
    assert len(table) == 9
    assert best.mean_test_score == (best.split0_test_score + best.split1_test_score) / 2 == search.best_score_
    assert (best.rank_test_score, search.best_score_) == (1, table.mean_test_score.max())
    assert best.params == search.best_params_ == {"alpha": search.best_estimator_.alpha}
    assert np.array_equal(search.best_estimator_.weights_, clone(search.best_estimator_).fit(X, y).weights_)
    assert search.score(X, y) == (pickle.loads(pickle.dumps(search)).predict(X) == y).mean()
    assert steps == sorted(steps)
    assert steps[-1] == (18, 18)


def test_of_equally_fit_candidates_the_most_central_is_chosen():
    search = small_search(RidgeClassifier(), bounds={"alpha": (1, 5)}, members=5, generations=0)
    search.fit(X[:100], y[:100])
    assert set(search.cv_results_["mean_test_score"]) == {1}
    assert search.best_params_ == {"alpha": 3}


def test_one_seed_gives_one_result():
    first, again, other = (result_of(small_search(random_state=seed).fit(X, y)) for seed in (1, 1, 2))
    assert first == again != other


def test_test_rows_are_seen_once_after_the_choice():
    seen = []

    class Spy(RidgeClassifier):
        def fit(self, X, y):
            seen.append(set(X[:, 0]))
            return super().fit(X, y)

        def predict(self, X):
            seen.append(set(X[:, 0]))
            return super().predict(X)

    small_search(Spy(), bounds={"alpha": (1, 100)}).fit(np.column_stack([np.arange(150), X]), y)
    *searched, trained, tested, refitted = seen
    assert (len(trained), len(tested), len(refitted)) == (114, 36, 150)
    assert not tested & trained.union(*searched)
    assert not any(fitted & scored for fitted, scored in zip(searched[::2], searched[1::2], strict=True))


@pytest.mark.parametrize("optimistic", [False, True])
def test_test_labels_sway_only_an_optimistic_search(optimistic):
    tests = ((X[1::2], y[1::2]), (X[1::2], y[1::2][::-1]))
    true, wrong = (small_search(optimistic=optimistic).fit(X[::2], y[::2], test=test) for test in tests)
    assert true.test_score_ > wrong.test_score_
    assert (result_of(true)[0] != result_of(wrong)[0]) == optimistic


def test_optimistic_fitness_is_the_mean_of_the_best_test_epochs():
    search = small_search(CaputronClassifier.from_paper("iris", epochs=6), optimistic=True).fit(X, y)
    assert search.curves_.shape == (9, 2, 6)
    assert search.cv_results_["mean_test_score"] == pytest.approx(search.curves_.max(axis=2).mean(axis=1))
    assert search.test_score_ == search.best_score_


def test_several_parameters_at_once():
    bounds = {"alpha": np.array([0.5, 1]), "learning_rate": (0.0001, 1, "log")}
    search = small_search(bounds=bounds).fit(X, y)
    assert sorted(search.cv_results_["param_learning_rate"][:3]) == pytest.approx([0.0001, 0.01, 1])
    assert search.best_estimator_.learning_rate == search.best_params_["learning_rate"] > 0.001


def test_a_diverged_training_fails_its_candidate_and_the_search_goes_on():
    search = small_search(bounds={"learning_rate": (0.1, 1e308, "log")}, generations=1, members=2)
    with pytest.warns(FitFailedWarning, match=r"of 8 trainings diverged, the first at learning_rate=1e\+308"):
        search.fit(X, y)
    assert search.cv_results_["n_failed"][:2].tolist() == [0, 2]
    assert np.isnan(search.cv_results_["mean_test_score"][1])
    assert search.best_score_ > 0.7
    with pytest.raises(ValueError, match="No candidate is left"):
        search.set_params(bounds={"learning_rate": (1e308, 1.5e308)}).fit(X, y)


def test_a_frame_with_text_gaps_and_its_own_index():
    frame = pd.DataFrame(
        {"colour": np.array(["red", "green", "blue"])[y], "size": X[:, 1]}, index=-np.arange(150)
    )
    frame.iloc[::7, 1] = np.nan
    search = small_search(CaputronClassifier(epochs=4)).fit(frame, pd.Series(y, index=frame.index).map(str))
    assert search.test_score_ > 0.9
    assert search.classes_.tolist() == ["0", "1", "2"]


def test_spike_patterns():
    generator, labels = np.random.default_rng(0), np.arange(60) % 2
    patterns = SpikePatterns.from_array(
        generator.uniform(5, 95, (2, 60))[labels] + generator.random((60, 60))
    )
    assert small_search(CaputronClassifier(epochs=5)).fit(patterns, labels).test_score_ > 0.9


def test_a_pipeline_with_groups_and_another_score():
    pipeline = make_pipeline(StandardScaler(), CaputronClassifier(epochs=1))
    search = small_search(pipeline, cv=GroupKFold(3), scoring="neg_mean_absolute_error", generations=0)
    groups, bounds = np.arange(150) % 5, {"caputronclassifier__alpha": (0.5, 1)}
    with pytest.raises(ValueError, match="would break up the groups"):
        search.set_params(bounds=bounds).fit(X, y, groups=groups)
    search.set_params(test_size=None).fit(X, y, groups=groups)
    assert (search.n_splits_, search.test_score_) == (3, None)
    assert search.best_score_ < 0
    with pytest.raises(ValueError, match=r"must lie in \(0, 1\]"):
        search.set_params(bounds={"caputronclassifier__alpha": (0.5, 2)}).fit(X, y)


@pytest.mark.slow
@pytest.mark.filterwarnings("ignore")
def test_scikit_learns_own_checks():
    check_estimator(small_search(CaputronClassifier(epochs=3), members=2, generations=0, starts=1))


def test_time_series_of_unequal_lengths():
    generator, labels = np.random.default_rng(0), np.arange(24) % 2
    series = [generator.normal(0, 1 + 3 * label, (2, 30 + number)) for number, label in enumerate(labels)]
    search = small_search(CumulantPerceptron(), bounds={"l2": (0.01, 1, "log")}, members=2, generations=0)
    assert search.fit(series, labels).test_score_ == 1


def test_nested_cross_validation():
    assert cross_val_score(small_search(test_size=None, generations=0), X, y, cv=2).min() > 0.6


def test_routing_brings_groups_to_the_splitter_that_reads_them():
    groups, seen = np.arange(150) % 5, []

    class Spy(GroupKFold):
        def split(self, X, y, groups=None):
            seen.append(set(groups))
            return super().split(X, y, groups)

    with config_context(enable_metadata_routing=True):
        for cv in (Spy(2), None, 2):
            search = small_search(cv=cv, test_size=None, generations=0)
            cross_validate(search, X, y, cv=GroupKFold(2), params={"groups": groups}, error_score="raise")
    assert sorted(group for fold in seen for group in fold) == [0, 1, 2, 3, 4]


@pytest.mark.parametrize("routing", [False, True])
def test_weights_reach_the_fits_and_the_scores_as_in_a_grid_search(routing):
    weights, model = np.random.default_rng(0).exponential(size=150) ** 3, RidgeClassifier()
    with config_context(enable_metadata_routing=routing):
        if routing:
            model.set_fit_request(sample_weight=True).set_score_request(sample_weight=True)
        search = small_search(model, cv=3, test_size=None, generations=0).fit(X, y, sample_weight=weights)
        grid = GridSearchCV(model, {"alpha": search.cv_results_["param_alpha"]}, cv=3)
        grid.fit(X, y, sample_weight=weights)
    assert search.cv_results_["mean_test_score"] == pytest.approx(grid.cv_results_["mean_test_score"])
    wanted = RidgeClassifier(**search.best_params_).fit(X, y, weights)
    assert np.array_equal(search.best_estimator_.coef_, wanted.coef_)


def test_rows_without_weight_do_not_count_in_the_test_score():
    wrong = np.arange(100) % 5 == 0
    search = small_search(RidgeClassifier()).fit(X[:100], y[:100] ^ wrong, sample_weight=1.0 - wrong)
    assert search.test_score_ == search.best_score_ == 1


def test_a_splitter_is_given_the_rows_and_their_labels():
    class Spy(GroupKFold):
        def split(self, rows, labels, groups=None):
            return super().split(rows, labels, rows.day + (labels == "none"))

    frame, labels = pd.DataFrame({"size": X[:, 2], "day": np.arange(150) % 2}), y.astype(str)
    search = small_search(RidgeClassifier(), cv=Spy(2), test_size=None).fit(frame, labels)
    wanted = cross_val_score(search.best_estimator_, frame, labels, groups=frame.day, cv=GroupKFold(2))
    assert search.best_score_ == wanted.mean()


def test_a_precomputed_kernel_gives_the_scores_of_that_kernel():
    plain, given = (
        small_search(SVC(kernel=own), bounds={"C": (0.01, 1)}) for own in ("linear", "precomputed")
    )
    plain.fit(X, y), given.fit(X @ X.T, y)
    assert np.array_equal(given.cv_results_["mean_test_score"], plain.cv_results_["mean_test_score"])
    assert given.test_score_ == plain.test_score_


def test_it_has_the_methods_of_its_estimator():
    assert not hasattr(small_search(), "predict_proba")
    frame = pd.DataFrame(X - X.mean(axis=0), columns=list("abcd"))
    search = small_search(LogisticRegression(), bounds={"C": (0.1, 1)}, generations=0).fit(frame, y)
    assert np.array_equal(search.predict_proba(frame), search.best_estimator_.predict_proba(frame))
    assert search.feature_names_in_.tolist() == list("abcd")


@pytest.mark.parametrize(("test", "message"), [(X, "must be a pair"), ((X[:, :3], y), "have 3 columns")])
def test_faulty_test_rows_are_found_before_the_search(test, message):
    with pytest.raises(ValueError, match=message):
        small_search().fit(X, y, test=test, progress=lambda *_: pytest.fail("the search began"))


def test_without_refit_nothing_predicts():
    with pytest.raises(NotFittedError, match="refit=True"):
        small_search(generations=0).fit(X, y).set_params(refit=False).fit(X, y).predict(X)


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"bounds": {"alpha": (0.9, 0.2)}}, "0.9 and 0.2, are reversed"),
        ({"bounds": {"alpha": (0.5, 0.5)}}, "are equal"),
        ({"bounds": {"alpha": (0, 1)}}, r"must lie in \(0, 1\]"),
        ({"bounds": {"alpha": (0.5, 1.1)}}, r"must lie in \(0, 1\]"),
        ({"bounds": {"alpha": (0.5, np.nan)}}, "finite numbers"),
        ({"bounds": {"margin": (0, 0.5, "log")}}, "above 0 for a log scale"),
        ({"bounds": {"rate": (0.1, 1)}}, "no parameter 'rate'"),
        ({"bounds": {"epochs": (1, 5)}}, "epochs must be a whole number"),
        ({"bounds": {"random_state": (1, 5)}}, "not a continuous parameter"),
        ({"bounds": {"decay": (0, 1)}}, "not a continuous parameter"),
        ({"bounds": (0.1, 1)}, "must be a dict"),
        ({"estimator": {"alpha": (0.5, 1)}}, "estimator must be a model"),
        ({"scoring": ["accuracy", "f1_macro"]}, "follows one score"),
        ({"members": 1}, "members must be"),
        ({"generations": 10**9}, "the limit is"),
        ({"c_p": -1}, "c_p must be"),
        ({"test_size": 40}, "test_size must be"),
        ({"cv": TimeSeriesSplit()}, "would break up"),
        ({"n_jobs": 0}, "n_jobs must be"),
        ({"optimistic": True, "test_size": None}, "needs a CaputronClassifier or a network"),
    ],
)
def test_bad_settings_are_named(settings, message):
    with pytest.raises(ValueError, match=message):
        small_search(**settings).fit(X, y)


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize("test_size", [0.25, 0.6])
def test_a_class_needs_three_rows(seed, test_size):
    search = small_search(generations=0, starts=1, members=2, test_size=test_size, random_state=seed)
    for rows in (101, 102):
        with pytest.raises(ValueError, match="The class 2 is too small to split"):
            search.fit(X[:rows], y[:rows])
    assert search.fit(X[:103], y[:103]).classes_.tolist() == [0, 1, 2]


def test_a_continuous_target_is_refused_before_any_split():
    with pytest.raises(ValueError, match="y looks continuous"):
        small_search().fit(X, np.linspace(0, 1, len(y)))

"""What must not be significant, and what must. experiments/decoding.py measures the rates."""

import numpy as np
import pytest
from scipy.stats import binomtest, hypergeom
from sklearn.model_selection import LeaveOneOut, StratifiedKFold

from brian_caputron import SpikePatterns
from brian_caputron.decoding.design import plan
from brian_caputron.decoding.estimates import HeldOut
from brian_caputron.decoding.jobs import Jobs
from brian_caputron.decoding.sharing import originals
from brian_caputron.errors import DataWarning, InputError

TIME = np.arange(60)
SORTED, TURNS, RUNS = TIME // 30, TIME % 2, TIME // 6 % 2


def session(y, seed=0, effect=0.0, drift=0.0, offsets=0.0):
    rng = np.random.default_rng(seed)
    rates = effect * (np.arange(12) % 2 == y[:, None]) + rng.normal(0, drift, (60, 12)).cumsum(axis=0)
    rates += rng.normal(0, offsets, (10, 12))[TIME // 6]
    return SpikePatterns.from_counts(rng.poisson(3 * np.exp(rates)[:, :, None], (60, 12, 2)))


def planned(X, y, groups=None, cv=None):
    return plan(X, y, [0, 1], groups, cv, 1, 0)


def p_value(X, y, groups=None, cv=None):
    """Of a decoder that answers with the class of the nearest mean."""
    design, roots = planned(X, y, groups, cv), np.sqrt(X.counts())
    answers = []
    for train, test in design.folds:
        means = [roots[train][y[train] == own].mean(axis=0) for own in (0, 1)]
        answers += list(np.linalg.norm(roots[test][:, None] - means, axis=2).argmin(axis=1))
    return max(design.test(np.array(answers), 99, 0, Jobs(1)))


def test_one_split_gets_fishers_exact_test():
    design = planned(session(TURNS), TURNS, cv=[(TIME[:20], TIME[20:])])
    answers = np.where(TIME[:40] < 14, 1 - TURNS[20:], TURNS[20:])
    assert design.test(answers, 9999, 0, Jobs(1))[0] == pytest.approx(hypergeom.sf(12, 40, 20, 20), abs=0.008)


def test_folds_that_train_on_each_other_are_worth_half_their_trials():
    hits = np.arange(80) < 60
    wilson = binomtest(30, 40).proportion_ci(method="wilson")
    trials, dependence = np.arange(80), planned(session(TURNS), TURNS).dependence
    found = HeldOut(trials % 2, trials, trials, dependence).share(hits)
    assert found == pytest.approx((0.75, *wilson), abs=0.005)


@pytest.mark.parametrize(
    ("y", "noise", "groups"),
    [
        (RUNS, {"drift": 0.1}, None),
        (RUNS, {"offsets": 0.4}, None),
        (RUNS, {"offsets": 0.4}, TIME // 6),
        (SORTED, {"drift": 0.03}, None),
        (SORTED, {"drift": 0.04}, TIME // 6),
        ((TIME % 6 > 0) ^ RUNS, {"offsets": 0.4}, TIME // 6),
    ],
    ids=["runs", "blocks", "groups", "sorted", "sorted groups", "groups that lean"],
)
def test_noise_that_changes_slowly_is_seldom_significant(y, noise, groups):
    assert sum(p_value(session(y, seed, **noise), y, groups) < 0.05 for seed in range(8)) <= 1


@pytest.mark.parametrize(
    ("y", "drift", "options"),
    [
        (SORTED, 0, {}),
        (SORTED, 0.04, {}),
        (SORTED, 0, {"groups": TIME // 6}),
        (RUNS, 0.05, {}),
        (TURNS, 0.1, {}),
        (TURNS, 0, {"cv": LeaveOneOut()}),
    ],
)
def test_a_real_code_is_significant_in_any_order(y, drift, options):
    assert all(p_value(session(y, seed, 0.8, drift), y, **options) < 0.05 for seed in range(3))


def test_drift_that_no_fold_can_hold_out_is_refused_in_the_order_of_the_onsets():
    mixed = np.random.default_rng(0).permutation(60)
    X = session(SORTED, drift=0.15).replace(onsets=10.0 * TIME)
    with pytest.raises(InputError, match="one after the other, and the spikes drift"):
        planned(X[mixed], SORTED[mixed])
    with pytest.raises(InputError, match="hold out whole runs"):
        planned(session(RUNS, drift=0.15), RUNS, cv=StratifiedKFold(shuffle=True, random_state=0))


@pytest.mark.parametrize("cv", [None, StratifiedKFold(3, shuffle=True, random_state=0)])
def test_no_fold_trains_on_the_spikes_that_it_tests(cv):
    copied = session(TURNS)[TIME % 30]
    for train, test in planned(copied, TURNS, cv=cv).folds:
        assert not set(train % 30) & set(test % 30)
    train = np.random.default_rng(0).uniform(0, 7000, 900)
    overlapping = SpikePatterns.from_recording([train], 100.0 * TIME, (0, 150))
    for train, test in planned(overlapping, TURNS, cv=cv).folds:
        assert np.abs(train[:, None] - test).min() == 2


def test_sparse_trials_that_match_by_chance_are_no_copies():
    counts = np.random.default_rng(0).poisson(2, (60, 2, 1))
    assert originals(SpikePatterns.from_counts(counts)).tolist() == TIME.tolist()


def test_a_copy_may_have_been_rounded():
    times = np.random.default_rng(0).uniform(0, 500, (30, 4, 5))
    twice = SpikePatterns.from_array(np.r_[times, times.round(1)], duration=500)
    assert originals(twice).tolist() == (TIME % 30).tolist()


def test_too_few_groups_for_significance_are_pointed_out():
    with pytest.warns(DataWarning, match="so few trials, groups"):
        assert p_value(session(TURNS, effect=1), TURNS, TIME % 4) > 0.05

"""The closed forms against plain refits, and the p-value on labels that mean nothing."""

import numpy as np
import pytest
from sklearn.linear_model import Ridge

from brian_caputron import SpikePatterns
from brian_caputron.decoding import ridge
from brian_caputron.decoding.folds import Fold
from brian_caputron.decoding.permutations import p_value
from brian_caputron.errors import DataWarning
from tests.decoding.recordings import planted

X, LABELS = planted(24)
Y = (LABELS == "right").astype(int)
FEATURES = ridge.Features(X)
*_, KERNEL = FEATURES.kernels()
TARGETS = np.eye(2)[Y]
DESIGN = np.stack([block for _, block in FEATURES.blocks()], axis=2).astype(float)


def with_constant(design):
    return np.c_[design.reshape(len(design), -1), np.full(len(design), np.sqrt(ridge.INTERCEPT))]


@pytest.mark.parametrize("groups", [None, np.arange(24) // 5])
def test_held_out_weights_equal_refits(groups):
    scores, rows = ridge.held_out_weights(KERNEL, groups) @ TARGETS, with_constant(DESIGN)
    held = np.arange(24) == 6 if groups is None else groups == 1
    refit = Ridge(ridge.PENALTY, fit_intercept=False).fit(rows[~held], TARGETS[~held])
    np.testing.assert_allclose(scores[held], refit.predict(rows[held]), atol=1e-4)


def test_importance_is_the_error_that_a_unit_saves():
    fold = Fold(np.arange(16), np.arange(16, 24))
    model = Ridge(ridge.PENALTY, fit_intercept=False).fit(with_constant(DESIGN[:16]), TARGETS[:16] - 0.5)

    def error(unit):
        rows = with_constant(DESIGN[16:] * (np.arange(8) != unit)[:, None])
        return np.mean((model.predict(rows) + 0.5 - TARGETS[16:]) ** 2) / 0.25

    expected = [error(unit) - error(None) for unit in range(8)]
    np.testing.assert_allclose(ridge.importance(FEATURES, KERNEL, Y, [fold]), expected, atol=1e-4)


def rejections(labels_of, grouped, tested_as_grouped=True):
    """Of 100 recordings that know nothing of their labels, but whose blocks each have rates of their own."""
    rng, blocks = np.random.default_rng(0), np.arange(60) // 5
    rates = rng.uniform(1, 9, (12, 6, 1))[blocks] if grouped else np.full((60, 6, 1), 3)
    *_, kernel = ridge.Features(SpikePatterns.from_counts(rng.poisson(rates))).kernels()
    groups = blocks if grouped and tested_as_grouped else None
    weights = ridge.held_out_weights(kernel, groups)
    return sum(p_value(weights, labels_of(rng, blocks), groups, 59, rng) < 0.05 for _ in range(100))


def by_block(rng, blocks):
    return rng.permutation(np.arange(12) % 2)[blocks]


def leaning_by_block(rng, blocks):
    return (rng.random(60) < 0.2 + 0.6 * by_block(rng, blocks)).astype(int)


def unequal(rng, blocks):
    return rng.permutation(np.repeat([0, 1, 2], [48, 8, 4]))


@pytest.mark.parametrize(
    ("labels_of", "grouped"), [(unequal, False), (by_block, True), (leaning_by_block, True)]
)
def test_labels_that_mean_nothing_are_seldom_significant(labels_of, grouped):
    assert rejections(labels_of, grouped) <= 10


def test_blocks_that_are_not_declared_fool_the_test():
    assert rejections(by_block, grouped=True, tested_as_grouped=False) > 50


def test_too_few_groups_for_significance_are_pointed_out():
    groups = np.arange(24) % 4
    with pytest.warns(DataWarning, match="so few groups"):
        assert p_value(ridge.held_out_weights(KERNEL, groups), Y, groups, 99, np.random.default_rng(0)) > 0.2

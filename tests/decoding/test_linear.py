"""The stand-in's closed forms against plain refits."""

import numpy as np
import pytest
from sklearn.linear_model import Ridge
from sklearn.utils.class_weight import compute_sample_weight

from brian_caputron.decoding import ridge
from brian_caputron.decoding.folds import Fold
from tests.decoding.recordings import planted

X, LABELS = planted(30)
Y = (LABELS == "right").astype(int)
FEATURES = ridge.Features(X)
TARGETS = np.eye(2)[Y] - 0.5


def test_importance_is_the_error_that_a_unit_saves():
    train, test = fold = Fold(np.arange(15), np.arange(15, 30))
    design = np.stack([block for _, block in FEATURES.blocks()], axis=2).astype(float)

    def rows(unit=None):
        kept = design * (np.arange(8) != unit)[:, None]
        return np.c_[kept.reshape(30, -1), np.full(30, np.sqrt(ridge.INTERCEPT))]

    model = Ridge(ridge.PENALTY, fit_intercept=False)
    model.fit(rows()[train], TARGETS[train], compute_sample_weight("balanced", Y[train]))
    whole, *without = (
        np.mean((model.predict(rows(unit)[test]) - TARGETS[test]) ** 2, axis=1) / 0.25
        for unit in (None, *range(8))
    )
    *_, kernel = FEATURES.kernels()
    np.testing.assert_allclose(ridge.losses(FEATURES, kernel, Y, fold), without - whole, atol=1e-4)


@pytest.mark.parametrize("trained", [5, 15], ids=["fewer trials than units", "more"])
def test_a_window_is_tested_with_the_weights_of_another(trained):
    train, test = fold = Fold(np.arange(trained), np.arange(15, 30))
    windows, weights = list(FEATURES.windows()), compute_sample_weight("balanced", Y[train])
    own = windows[21][train]
    penalty = np.average((own - np.average(own, 0, weights)) ** 2, 0, weights).sum()
    model = Ridge(penalty).fit(own, TARGETS[train], weights)
    expected = [model.predict(window[test]).argmax(axis=1) == Y[test] for window in windows]
    np.testing.assert_array_equal(ridge.hits_across_windows(FEATURES, Y, fold)[21], expected)

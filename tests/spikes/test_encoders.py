import numpy as np
import pytest

from brian_caputron import (
    CaputronClassifier,
    Encoder,
    GaussianFields,
    LinearLatency,
    QuantileFields,
    crosscheck,
)

RNG = np.random.default_rng(0)


def column(*values):
    return np.array(values, dtype=float)[:, None]


def firing(encoder, *values):
    """Which inputs, but for the last one that always fires, answer to each value."""
    drives = encoder.drives(column(*values))
    assert drives[:, -1].all()
    return [np.flatnonzero(row).tolist() for row in drives[:, :-1]]


def test_gaussian_fields_are_those_of_figure_3_feature_by_feature():
    X = np.array([[-1.0, 10], [1, 40]])
    expected = 0.3 * np.exp(-0.5 * np.array([0, 1, 2, 3, 1, 0, 1, 2]) ** 2)
    np.testing.assert_allclose(GaussianFields(4).fit(X).drives(np.array([[-1, 20]]))[0], expected)
    given = GaussianFields(4, limits=([-1, 10], [1, 40])).fit(X * 7)
    np.testing.assert_allclose(given.drives(np.array([[-1, 20]]))[0], expected)


def test_gaussian_fields_bear_constant_columns_and_far_values():
    drives = GaussianFields(3).fit(column(5, 5)).drives(column(5, 1e300))
    assert drives.tolist() == [[0.3] * 3, [0] * 3]


def test_quantile_fields_ignore_scale_and_the_size_of_outliers():
    X = RNG.normal(size=(60, 2))
    warped = np.where(X.max(axis=0) == X, 1e200, 1e-9 * np.exp(5 * X))
    np.testing.assert_allclose(QuantileFields().fit(X).drives(X), QuantileFields().fit(warped).drives(warped))


def test_the_strongest_field_moves_with_the_value_and_stops_at_the_ends():
    encoder = QuantileFields().fit(RNG.exponential(size=(1000, 1)))
    drives = encoder.drives(column(-1e300, *np.geomspace(1e-4, 20, 200), 1e300))[:, :-1]
    strongest = drives.argmax(axis=1)
    assert (np.diff(strongest) >= 0).all()
    assert set(strongest) == set(range(10))
    np.testing.assert_array_equal(drives[[0, -1]], drives[[1, -2]])


def test_missing_values_get_an_input_only_if_training_had_them():
    assert firing(QuantileFields().fit(column(0, 1, np.nan)), 0, 1, np.nan) == [[0], [1], [2]]
    assert firing(QuantileFields().fit(column(0, 1)), np.nan) == [[]]


def test_categories_get_an_input_each_and_new_ones_none():
    encoder = QuantileFields(categorical=[0]).fit(column(10, 20, 30, np.nan))
    assert firing(encoder, 20, 30, 21, np.nan) == [[1], [2], [], [3]]


def test_backgrounds_are_silent():
    assert firing(QuantileFields().fit(column(3, 3, 3)), 3, 4) == [[], []]
    assert firing(QuantileFields().fit(column(np.nan, np.nan)), np.nan, 4) == [[], []]
    assert firing(QuantileFields().fit(column(*[0] * 19, 1)), 0, 1) == [[], [0]]


def test_linear_latency_is_free_of_the_unit_and_of_one_wild_value():
    X = RNG.choice([0, 0, 51, 153, 255], size=(100, 50)).astype(np.uint8)
    shifted = X / 255 - 0.5
    shifted[0, 0] = 1e9
    model = CaputronClassifier(encoder=LinearLatency(), epochs=1).fit(X, np.arange(100) % 2)
    indices, times = model.encode(X[1:2])[0]
    assert set(zip(X[1, indices], np.round(times / model.grid_.dt), strict=True)) == {
        (255, 0),
        (153, 7),
        (51, 13),
    }
    np.testing.assert_allclose(LinearLatency().fit(shifted).drives(shifted[1:]), model.encoder_.drives(X[1:]))


def test_a_new_encoder_is_one_class_that_both_back_ends_take():
    class OnOff(Encoder):
        def drives(self, X):
            return np.hstack([X, -X]) / 3

    X = RNG.normal(size=(40, 3))
    model = CaputronClassifier(encoder=OnOff(), random_state=0)
    assert model.fit(X, X[:, 0] > 0).score(X, X[:, 0] > 0) > 0.9
    assert crosscheck(model.set_params(epochs=1), X, X[:, 0] > 0).agree


@pytest.mark.parametrize(
    ("encoder", "message"),
    [
        (GaussianFields(1), "n_fields"),
        (GaussianFields(limits=(1, 0)), "low ≤ high"),
        (GaussianFields(limits=([0, 0], 1)), "limits must be"),
        (QuantileFields(categorical=["age"]), "positions below 1"),
    ],
)
def test_bad_settings_are_named(encoder, message):
    with pytest.raises(ValueError, match=message):
        encoder.fit(column(0, 1))


@pytest.mark.parametrize("encoder", [GaussianFields(), QuantileFields()])
@pytest.mark.parametrize("columns", [1, 3])
def test_rows_of_another_width_are_refused(encoder, columns, iris):
    with pytest.raises(ValueError, match="fitted on 2 features"):
        encoder.fit(iris[0][:, :2]).drives(iris[0][:, :columns])

"""A column's meaning decides how it is read, whichever type holds it."""

import tracemalloc
from datetime import time
from decimal import Decimal

import numpy as np
import pandas as pd
import pytest

from brian_caputron import CaputronClassifier, CaputronNetwork, CumulantPerceptron, GaussianFields, load
from brian_caputron.cumulants import FullyConnectedClassifier
from brian_caputron.errors import DataWarning, InputError, InputTypeError
from brian_caputron.intake.columns import as_matrix, find_categories

pytestmark = pytest.mark.filterwarnings("error::brian_caputron.errors.CaputronWarning")

DAYS = pd.Series(np.arange(40) * 7 % 40)
LATE = DAYS >= 20
DATES = pd.Timestamp("2024-01-01") + pd.to_timedelta(DAYS, unit="D")
SECONDS = 1_704_067_200 + 86_400 * DAYS
DOSES = DAYS % 3 + 1


def frame(column):
    return pd.DataFrame({"signal": column, "other": np.arange(len(column)) % 2})


def fitted(column, y=LATE):
    return CaputronClassifier(epochs=5, random_state=0).fit(frame(column), y)


def read(column):
    return as_matrix(frame(column), find_categories(frame(column)))[:, 0]


@pytest.mark.parametrize(
    ("column", "values"),
    [
        (DATES.dt.to_period("D"), SECONDS),
        (DATES.dt.to_period("D").astype(object), SECONDS),
        (DATES.astype(object), SECONDS),
        (DATES.dt.date, SECONDS),
        (DATES.dt.tz_localize("Etc/GMT-2"), SECONDS - 7200),
        (DATES.dt.strftime("%Y-%m-%d"), SECONDS),
        (pd.Series(np.array(["3000-01-01"] * 2, "M8[s]")), [32_503_680_000] * 2),
        ((DATES - DATES.min()).astype(object), 86_400 * DAYS),
        (DAYS.map(lambda minute: time(1, minute)), 3600 + 60 * DAYS),
        (DAYS.map("0:01:{:02}".format), 60 + DAYS),
        (DAYS.map("1:{:02}.5".format), 60.5 + DAYS),
        (DAYS.map("1h {}min".format), 3600 + 60 * DAYS),
        (DAYS.map("PT{}M1S".format), 1 + 60 * DAYS),
        (pd.to_timedelta(DAYS - 30, unit="h").astype(object).map(str), 3600 * (DAYS - 30)),
        (DATES.dt.strftime("%d/%m/%Y"), SECONDS),
        (DAYS.map("{},5".format), DAYS + 0.5),
        (DAYS.map("${},000.00".format).mask(DAYS == 0, "$0"), 1000 * DAYS),
        (DAYS.map("{} mV".format), DAYS),
        ((DAYS // 2).astype(str), DAYS // 2),
        (DAYS.map(Decimal), DAYS),
        (DAYS.astype("Int64"), DAYS),
        (DAYS.astype(str), DAYS),
        (DAYS.map(" {}.5".format).astype("string"), DAYS + 0.5),
        (DAYS.astype(object).mask(LATE, DAYS.astype(str)), DAYS),
    ],
)
def test_a_quantity_is_read_in_any_type(column, values):
    np.testing.assert_array_equal(read(column), values)
    np.testing.assert_array_equal(read(column.mask(column.index == 0)), [np.nan, *values[1:]])


@pytest.mark.parametrize(
    ("column", "kind"),
    [
        (DATES, "timestamp[ns]"),
        (DATES.dt.date, "date32"),
        (DATES - DATES.min(), "duration[ns]"),
        (DAYS.map(lambda minute: time(1, minute)), "time64[us]"),
        (DAYS, "int16"),
        (LATE, "bool"),
        (DOSES.map("dose {}".format), "large_string"),
    ],
)
def test_arrow_types_are_read_like_the_classic_ones(column, kind):
    pytest.importorskip("pyarrow")
    arrow = column.astype(f"{kind}[pyarrow]")
    np.testing.assert_array_equal(read(arrow), read(column))
    assert np.isnan(read(arrow.shift())[0])


def test_a_mark_among_numbers_held_as_text_is_a_gap():
    np.testing.assert_array_equal(read(DAYS.astype(str).replace("0", "?")), [np.nan, *DAYS[1:]])


@pytest.mark.parametrize(
    "column", [DOSES.astype(str), pd.Categorical(DAYS // 2), (DAYS // 2).map("{:03}".format)]
)
def test_grades_and_codes_stay_categories(column):
    assert list(find_categories(frame(column))) == [0]


def test_names_are_left_out_as_in_a_file():
    names = DAYS.map("mouse {}".format)
    with pytest.warns(DataWarning, match="'signal' come only once.*left out"):
        model = fitted(names)
    np.testing.assert_array_equal(*(model.decision_function(frame(own)) for own in (names, names + "b")))
    with pytest.raises(InputError, match="'signal' come only once"):
        find_categories(frame(names)[["signal"]])


@pytest.mark.parametrize(
    ("column", "cause"),
    [
        (DAYS.astype(str).replace("7", "lost"), "Row 1, column 'signal': 'lost'.*astype"),
        ((DAYS % 9 + 1).map("0{}/02/2024".format), "day or the month first.*to_datetime"),
        (DAYS.map("59:{:02}".format).mask(LATE, "1:00:30"), "or minutes and seconds"),
    ],
)
def test_text_that_could_mean_two_things_is_refused(column, cause):
    with pytest.raises(InputError, match=cause):
        read(column)


def test_a_single_row_is_read_in_the_notation_of_training(tmp_path):
    rows = frame(DATES.dt.strftime("%d/%m/%Y"))
    fitted(rows["signal"]).save(tmp_path / "model")
    model = load(tmp_path / "model")
    np.testing.assert_array_equal(model.decision_function(rows[1:2]), model.decision_function(rows)[1:2])


@pytest.mark.parametrize(
    ("old", "new"),
    [
        (DOSES.astype(str), DOSES),
        (DOSES.astype(str), DOSES.astype(float)),
        (pd.Categorical(DOSES), DOSES.map("{}.0 ".format)),
        (LATE.astype(str), LATE),
        (LATE.astype(object), LATE.astype(str).str.upper()),
        (pd.Categorical(DATES[DOSES]), DATES[DOSES].dt.date.to_numpy()),
        (DOSES.map("a{}".format), DOSES.map("A{}".format)),
        (DAYS.map("{} mV".format), DAYS),
        (DAYS, DAYS.astype(str)),
        (DAYS, pd.Categorical(DAYS)),
        (DATES, DATES.astype(str)),
    ],
)
def test_the_same_values_in_another_type_give_the_same_scores(old, new):
    model = fitted(old)
    np.testing.assert_array_equal(model.decision_function(frame(new)), model.decision_function(frame(old)))


@pytest.mark.parametrize(
    ("old", "new", "doubt"),
    [
        (DOSES.map("a{}".format), DOSES.map("b{}".format), "40 of 40 rows .* 'b1'"),
        (DOSES.map({1: "1", 2: "01", 3: "x"}), DOSES * 0 + 1.0, "has not learned"),
    ],
)
def test_what_is_new_at_predict_is_pointed_out(old, new, doubt):
    model = fitted(old)
    with pytest.warns(DataWarning, match=f"'signal'.*{doubt}"):
        model.predict(frame(new))


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        (DATES, DAYS, "dates in training, but holds numbers"),
        (DAYS, DATES - DATES.min(), "numbers in training, but holds durations"),
        (DAYS.map("{} mV".format), DAYS.map("{} V".format), "numbers in mV.*numbers in V"),
        (DAYS.map("{}%".format), DAYS / 100, "numbers in %"),
    ],
)
def test_another_quantity_than_in_training_is_refused(old, new, cause):
    with pytest.raises(InputError, match=f"'signal' held {cause}"):
        fitted(old).predict(frame(new))


def test_cells_that_are_no_values_are_refused():
    with pytest.raises(InputTypeError, match="'signal' must hold one value"):
        fitted(DAYS.map(lambda day: [day, day]))
    with pytest.raises(InputError, match="'signal' holds complex"):
        fitted(DAYS * 1j)
    with pytest.raises(InputError, match=r"'signal': 'many' is not"):
        fitted(DAYS).predict(frame(["1", "many"]))


@pytest.mark.parametrize("model", [CaputronClassifier(), CaputronNetwork([])], ids=["one layer", "network"])
def test_a_first_batch_too_small_to_settle_the_encoder_needs_its_limits(iris, model):
    batch = iris[0][::50], iris[1][::50]
    with pytest.raises(InputError, match="needs 10 rows, not 3"):
        model.partial_fit(*batch)
    assert len(model.set_params(encoder=GaussianFields(limits=(0, 8))).partial_fit(*batch).history_) == 1


@pytest.mark.parametrize(
    ("model", "X"),
    [
        (CaputronClassifier(), np.zeros((2, 1_000_001), bool)),
        (CumulantPerceptron(units=1000), np.ones((200, 1, 10_000), np.int8)),
        (CumulantPerceptron.from_poster(), np.broadcast_to(np.int8(1), (2, 1000, 300_000))),
    ],
)
def test_oversized_input_is_refused_before_it_is_copied(model, X):
    tracemalloc.start()
    try:
        with pytest.raises(InputError, match="limit"):
            model.fit(X, np.arange(len(X)) % 2)
        assert tracemalloc.get_traced_memory()[1] < 2_000_000
    finally:
        tracemalloc.stop()


@pytest.mark.parametrize(
    "make", [CumulantPerceptron, CumulantPerceptron.from_poster, FullyConnectedClassifier]
)
def test_the_series_classifiers_count_their_iterations(make):
    X, y = np.random.default_rng(0).normal(size=(12, 2, 20)), np.arange(12) % 2
    assert make(max_iter=2, random_state=0).fit(X, y).n_iter_.tolist() == [2]


@pytest.mark.parametrize(
    ("name", "label"),
    [
        ("breast-cancer-wisconsin.data", 10),
        ("bupa.data", 6),
        ("ionosphere.data", 34),
        ("iris.data", 4),
        ("sonar.all-data", 60),
        ("wdbc.data", 1),
        ("wine.data", 0),
    ],
)
def test_published_tables_draw_no_warning(shared, name, label):
    X = pd.read_csv(shared / "data/uci" / name, header=None)
    y = X.pop(label)
    model = CaputronClassifier(epochs=5, random_state=0).fit(X[::2], y[::2])
    assert model.score(X[1::2], y[1::2]) > 0.5
    model.partial_fit(X[1::2], y[1::2])

"""A table's test file."""

import gzip

import numpy as np
import pytest

from tests.io.forms import SAMPLES, columns_of, expected_columns, read, rows_of, text_of, write
from tests.io.test_arrays import npz
from tests.io.test_events import EVENTS, EXPECTED, HEADER, spikes

pytestmark = pytest.mark.filterwarnings("error")

ROWS = rows_of(SAMPLES["mixed"])


def test_it_is_read_as_the_training_file_was(tmp_path):
    write(tmp_path, "a_test.csv.gz", gzip.compress(text_of(row[::-1] for row in ROWS[:3]).encode()))
    X, y = read(tmp_path, gzip.compress(text_of(ROWS).encode()), "a_train.csv.gz").test
    assert columns_of(X) == [column[:2] for column in expected_columns(SAMPLES["mixed"])]
    assert y.tolist() == SAMPLES["mixed"]["region"][:2]


def test_series_of_the_ucr_archive(tmp_path):
    rows = [[1 + n % 2, n % 3 + 0.5, n % 5 + 0.5] for n in range(12)]
    write(tmp_path, "a_TEST.tsv", text_of(rows[3:5], delimiter="\t"))
    X, y = read(tmp_path, text_of(rows, delimiter="\t"), "a_TRAIN.tsv", kind="series", label="1").test
    assert (X.tolist(), y.tolist()) == ([[[0.5, 3.5]], [[1.5, 4.5]]], ["2", "1"])


def test_spike_events(tmp_path):
    write(tmp_path, "a_test.csv", text_of([HEADER, *EVENTS[3:9]]))
    X, y = read(tmp_path, text_of([HEADER, *EVENTS]), "a_train.csv").test
    assert (spikes(X), y.tolist()) == (EXPECTED[1:3], ["b", "a"])


@pytest.mark.parametrize(
    ("rows", "cause"),
    [
        ([row[:-1] for row in ROWS], "needs the column 'region'"),
        ([row[:-1] for row in ROWS[1:]], "no labels"),
        ([*ROWS, [*ROWS[1][:-1], "West"]], "line 38.*'West' is no class"),
    ],
)
def test_one_that_cannot_score_the_model_is_passed_over(tmp_path, rows, cause):
    write(tmp_path, "a_test.csv", text_of(rows))
    with pytest.warns(UserWarning, match=f"held out in place.*a_test.csv: .*{cause}"):
        assert read(tmp_path, text_of(ROWS), "a_train.csv").test is None


def table(name, ids):
    return text_of([[name, "x", "label"], *([own, n + 0.5, "ab"[n % 2]] for n, own in enumerate(ids))])


def events(name, ids):
    rows = ([own, n, n % 2, 10 * spike + n, "ab"[n % 2]] for n, own in enumerate(ids) for spike in range(3))
    return text_of([[name, *HEADER], *rows])


def arrays(name, ids):
    return npz(X=np.ones((len(ids), 2)), y=np.arange(len(ids)) % 2, **{name: np.array(ids)})


def with_test_file(folder, form, name, training, test, **flags):
    suffix = "npz" if form is arrays else "csv"
    write(folder, f"a_test.{suffix}", form(name, test))
    return read(folder, form(name, training), f"a_train.{suffix}", **flags)


@pytest.mark.filterwarnings("ignore:The label is given away")
@pytest.mark.parametrize("form", [table, events, arrays])
def test_no_subject_of_training_is_tested(tmp_path, form):
    training = [f"M{n // 2}" for n in range(12)]
    with pytest.warns(UserWarning, match="1 of 4 test samples have an id of training, such as 'm3'"):
        dataset = with_test_file(tmp_path, form, "mouse", training, ["M7", "m3", "M8", "M8"])
    assert (len(dataset.test[0]), dataset.test[1].tolist()) == (3, dataset.y[[0, 0, 1]].tolist())
    with pytest.raises(ValueError, match=r"4 of 4 test samples.*--groups ''"):
        with_test_file(tmp_path, form, "mouse", training, training[:4])
    assert len(with_test_file(tmp_path, form, "mouse", training, training[:4], groups="").test[1]) == 4
    assert len(with_test_file(tmp_path, form, "mouse", ["M1"] * 12, ["M1"] * 4).test[1]) == 4


@pytest.mark.parametrize("form", [table, arrays])
def test_ids_that_come_once_are_compared_unless_they_count_the_rows(tmp_path, form):
    assert len(with_test_file(tmp_path, form, "id", range(1, 13), range(1, 5)).test[1]) == 4
    for name, first in [("patient", 1), ("id", 70_001)]:
        with pytest.raises(ValueError, match="have an id of training"):
            with_test_file(tmp_path, form, name, range(first, first + 12), range(first, first + 4))


def test_the_test_arrays_of_one_file_are_checked_too(tmp_path):
    X, y, ids = np.ones((8, 2)), np.arange(8) % 2, np.arange(8) // 2
    parts = {"X_train": X, "y_train": y, "X_test": X, "y_test": y, "groups_train": ids}
    assert len(read(tmp_path, npz(**parts, groups_test=ids + 4), "a.npz").test[1]) == 8
    with pytest.raises(ValueError, match="6 of 8 test samples"):
        read(tmp_path, npz(**parts, groups_test=ids + 1), "a.npz")

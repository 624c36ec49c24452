"""A table's test file."""

import gzip

import pytest

from tests.io.forms import SAMPLES, columns_of, expected_columns, read, rows_of, text_of, write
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

from collections import Counter

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import array_shapes, arrays

from brian_caputron.io import read_series
from brian_caputron.io.arrays import series as module
from brian_caputron.io.twin import find_test_file

SAMPLE = """# two channels
@problemName Small
@timeStamps false
@univariate false
@dimensions 2
@equalLength true
@seriesLength 3
@classLabel true Up 01
@data
1,2,3:4,?,6:Up
7,NaN,9:1e-1,-2,.5:01
"""
VALUES = [[[1, 2, 3], [4, np.nan, 6]], [[7, np.nan, 9], [0.1, -2, 0.5]]]


@pytest.fixture(scope="module")
def read(tmp_path_factory):
    path = tmp_path_factory.mktemp("series") / "small.ts"

    def read(text):
        path.write_bytes(text if isinstance(text, bytes) else text.encode())
        return read_series(path)

    return read


@pytest.mark.parametrize(
    "text",
    [
        SAMPLE,
        SAMPLE.encode("utf-16"),
        "\ufeff" + SAMPLE.replace("\n", "\r\n"),
        SAMPLE.replace("\n", "\n\n% aside\n# aside\n"),
        SAMPLE.replace(",", " , ").replace(":", "\t: ").rstrip(),
        SAMPLE.replace("@data", "@DATA").replace("@classLabel true Up", "@CLASSLABEL  TRUE up"),
        SAMPLE.replace("@dimensions", "@source lab\n@dimension"),
        SAMPLE.replace("true Up 01", "true"),
    ],
)
def test_values_and_labels_are_read_as_typed(read, text):
    series, labels = read(text)
    np.testing.assert_array_equal(series, VALUES)
    assert labels.tolist() == ["Up", "01"]


def test_letter_case_splits_a_class_only_if_the_header_does(read):
    assert read("@classLabel true a\n@data\n1:a\n2:A")[1].tolist() == ["a", "a"]
    assert read("@classLabel true a A\n@data\n1:a\n2:A")[1].tolist() == ["a", "A"]


@pytest.mark.parametrize("tag", ["@classLabel false", "@targetlabel false"])
@pytest.mark.parametrize("end", ["", ":"])
def test_unequal_lengths_without_labels(read, tag, end):
    series, labels = read(f"@equalLength false\n{tag}\n@data\n1,2:3,4{end}\n5:6{end}")
    assert [x.tolist() for x in series] == [[[1, 2], [3, 4]], [[5], [6]]]
    assert labels is None


@pytest.mark.parametrize("times", [("2", "10", "11"), tuple(f"2004-08-10 {h}:00:00" for h in (18, 19, 20))])
def test_time_stamps_align_the_channels(read, times):
    a, b, c = times
    series, labels = read(f"@timestamps true\n@data\n({a},-1),({b},?),({c},3):({c},6), ({a},4):x")
    np.testing.assert_array_equal(series, [[[-1, np.nan, 3], [4, np.nan, 6]]])
    assert labels.tolist() == ["x"]


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("7,NaN", "7,x", "line 11: 'x' is not a number"),
        ("7,NaN", "7,", "line 11: '' is not a number"),
        ("7,NaN", "7,inf", "line 11: a value is infinite"),
        (":01", "", "line 11: the line does not end in a colon and a class label"),
        (":01", ":Down", "line 11: the label 'Down' is not among"),
        ("7,NaN,9:", "", "line 11: found 1 channels, but the file has 2"),
        ("4,?,6", "4,6", "line 10: channel 2 has 2 values, but channel 1 has 3"),
        ("Length 3", "Length 4", "line 10: found 3 steps"),
        ("@dimensions 2", "@dimensions two", "line 5: @dimensions must be followed by a whole number"),
        ("Stamps false", "Stamps no", "line 3: @timeStamps must be followed by true or false"),
        ("Stamps false", "Stamps true", r"line 10: .* \(time,value\)"),
        ("@classLabel true Up 01", "@targetLabel true", "line 8: .* regression"),
        ("@data\n", "", "line 9: expected a line that begins with # or @"),
        (SAMPLE, "", "there is no @data line"),
        (SAMPLE, "@data", "no sample follows"),
    ],
)
def test_a_broken_line_is_named(read, old, new, message):
    with pytest.raises(ValueError, match=f"small.ts: {message}"):
        read(SAMPLE.replace(old, new))


def test_too_many_values_are_refused(read, monkeypatch):
    monkeypatch.setattr(module, "MAX_CELLS", 10)
    with pytest.raises(ValueError, match=r"line 11: .* the limit is"):
        read(SAMPLE)
    monkeypatch.delattr(module, "_parse")
    with pytest.raises(ValueError, match="the limit is 10"):
        read(SAMPLE + "1,2,3:4,5,6:Up")


@given(arrays(float, array_shapes(min_dims=3, max_dims=3), elements=st.floats(allow_infinity=False)))
def test_any_array_survives_being_written_and_read(read, X):
    lines = (":".join(",".join(map(repr, row)) for row in x) + ":a" for x in X.tolist())
    np.testing.assert_array_equal(read("@data\n" + "\n".join(lines))[0], X)


def test_a_published_file(shared):
    path = shared / "data/uea/JapaneseVowels/JapaneseVowels_TRAIN.ts"
    series, labels = read_series(find_test_file(path))
    assert {len(x) for x in series} == {12}
    assert (min(x.shape[1] for x in series), max(x.shape[1] for x in series)) == (7, 29)
    assert list(Counter(labels).values()) == [31, 35, 88, 44, 29, 24, 40, 50, 29]


def test_only_a_training_file_has_a_twin(tmp_path):
    (tmp_path / "a_TEST.npz").touch()
    assert find_test_file(tmp_path / "a_TRAIN.npz") == tmp_path / "a_TEST.npz"
    assert [find_test_file(tmp_path / name) for name in ("a_TEST.npz", "b_TRAIN.npz")] == [None, None]

import io

import numpy as np
import pytest

from brian_caputron.io.arrays.npz_samples import read_npz
from tests.io.forms import read

VALUES = [[[1, 2, 3], [4, np.nan, 6]], [[7, np.nan, 9], [0.1, -2, 0.5]]]


def npz(**arrays):
    file = io.BytesIO()
    np.savez(file, **arrays)
    return file.getvalue()


def test_arrays(tmp_path):
    rows, series, y = np.ones((4, 6)), np.ones((4, 2, 3)), np.array([b"a", b"b"] * 2)
    assert not read(tmp_path, npz(X=rows, y=y), "a.npz").holds_series
    assert read(tmp_path, npz(signal=series, kinds=y), "a.npz").holds_series
    assert read(tmp_path, npz(X=series, y=y), "a.npz", kind="table").X.shape == (4, 6)
    assert read(tmp_path, npz(X=rows, y=y), "a.npz", kind="series").X.shape == (4, 1, 6)
    split = read(tmp_path, npz(x_train=rows, y_train=y, x_test=rows[:2], y_test=y[:2]), "a.npz")
    assert (split.rows, split.test[1].tolist()) == (6, ["a", "b"])


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (npz(X=np.ones((4, 2))), "no labels"),
        (npz(X=np.ones((4, 2)), y=np.eye(4)), "one label each"),
        (npz(X=np.ones((2, 2)), y=np.array(["a", None])), "Python objects"),
        (npz(X=np.ones((2, 2)), y=[1, np.nan]), "label of sample 1"),
        (npz(X_train=np.eye(2), y_train=[1, 2], X_test=np.eye(2), y_test=[2, 3]), "training lacks: 3"),
        (npz(X=np.ones((2, 2, 2, 3)), y=[1, 2]), "--kind table"),
        (npz(a=np.ones(3), b=np.ones(3)), "numpy.savez"),
        (npz(X=np.ones((4, 2)))[:100], "cut short"),
    ],
    ids=range(8),
)
def test_wrong_arrays_are_refused(tmp_path, content, message):
    with pytest.raises(ValueError, match=message):
        read(tmp_path, content, "a.npz")


@pytest.mark.parametrize("names", [("X", "y"), ("x", "Y"), ("series", "labels"), ("arr_1", "arr_0")])
def test_arrays_are_found_by_name_or_shape(tmp_path, names):
    dataset = read(tmp_path, npz(**dict(zip(names, (VALUES, [b"Up", b"01"]), strict=True))), "a.npz")
    np.testing.assert_array_equal(dataset.X, VALUES)
    assert dataset.y.tolist() == ["Up", "01"]


def test_a_damaged_npz_is_refused_or_read_correctly(tmp_path):
    path = tmp_path / "a.npz"
    np.savez_compressed(path, X=VALUES)
    intact, refused = path.read_bytes(), 0
    for position in range(len(intact)):
        path.write_bytes(intact[:position] + b"\x63" + intact[position + 1 :])
        try:
            series = read_npz(path, None)[0][0]
        except ValueError:
            refused += 1
        else:
            np.testing.assert_array_equal(series, VALUES)
    assert refused > len(intact) / 3

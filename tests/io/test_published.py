"""The published files are clean data: they read as their authors meant, and draw no warning."""

import pytest

from brian_caputron.io.files import read_file
from brian_caputron.io.hints import Hints
from tests.io.command import run

pytestmark = pytest.mark.filterwarnings("error::UserWarning")

TABLES = [
    ("uci/iris.data", None, (150, 4)),
    ("uci/wine.data", "1", (178, 13)),
    ("uci/wdbc.data", "2", (569, 30)),
    ("uci/breast-cancer-wisconsin.data", None, (699, 9)),
    ("uci/ionosphere.data", None, (351, 33)),
    ("uci/bupa.data", None, (345, 6)),
    ("uci/sonar.all-data", None, (208, 60)),
]
SERIES = {"BasicMotions": 80, "Epilepsy": 275, "JapaneseVowels": 640, "RacketSports": 303}


@pytest.mark.parametrize(("name", "label", "shape"), TABLES)
def test_tables(shared, name, label, shape):
    assert read_file(shared / "data" / name, Hints(label=label)).X.shape == shape


@pytest.mark.parametrize("name", SERIES)
def test_series(shared, name):
    assert read_file(shared / f"data/uea/{name}/{name}_TRAIN.ts", Hints()).rows == SERIES[name]


@pytest.mark.slow
def test_a_raster_with_its_label_first(shared):
    path = shared / "data/spikes/D_E_I.csv.gz"
    assert read_file(path, Hints(label="sound_ID", ignore=("role",))).X.shape == (3618, 500)
    with pytest.raises(ValueError, match="--label"):
        read_file(path, Hints(header=True))


@pytest.mark.slow
@pytest.mark.parametrize(("name", "label", "shape"), TABLES)
def test_training_and_predicting(shared, tmp_path, name, label, shape):
    path, model = shared / "data" / name, tmp_path / "model.npz"
    run("train", path, *(["--label", label] if label else []), "--out", model, "--no-figure")
    assert len(run("predict", model, path).split()) == 1 + shape[0]

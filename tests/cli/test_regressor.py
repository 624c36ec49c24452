"""What was made for classifiers serves a regressor too, or refuses it by name."""

from types import SimpleNamespace

import numpy as np
import pytest
from matplotlib.figure import Figure

from brian_caputron import CaputronRegressor, Dense, SpikeStream, SwarmSearchCV, plots
from brian_caputron.compare import export_cases
from brian_caputron.errors import CaputronError
from tests.io.command import run
from tests.signals import place_cells, small

TRAINS, TIMES, POSITION = place_cells(20, units=4)
STREAM, ROWS = SpikeStream(TRAINS, TIMES), np.random.default_rng(0).random((40, 2))


@pytest.fixture(scope="module")
def follower():
    return small(epochs=2).fit(STREAM, POSITION, validation=(STREAM, POSITION))


@pytest.fixture(scope="module")
def of_rows():
    return CaputronRegressor([Dense(8)], epochs=2, random_state=0).fit(ROWS, ROWS @ [1, 2])


def ax():
    return Figure().subplots()


def test_figures(follower, of_rows):
    curve = plots.plot_learning_curve(follower, ax=ax())
    np.testing.assert_array_equal(curve.lines[1].get_ydata(), follower.history_["validation_error"])
    assert curve.get_ylabel() == "Error (units of y)"
    for model in (follower, of_rows):
        for layer in (0, -1):
            assert "class" not in plots.plot_weights(model, layer=layer, ax=ax()).get_ylabel().lower()
        assert plots.plot_kernel(model, ax=ax()).lines
    assert plots.plot_raster(of_rows, ROWS, ax=ax()).lines


def test_predict_prints_estimates(of_rows, tmp_path):
    of_rows.save(tmp_path / "model.npz")
    np.savetxt(tmp_path / "rows.csv", ROWS, delimiter=",")
    title, *printed = run("predict", tmp_path / "model.npz", tmp_path / "rows.csv").split()
    assert (title, list(map(float, printed))) == ("estimate", of_rows.predict(ROWS).tolist())


def test_cases_from_rows(of_rows, tmp_path):
    few, more = (export_cases(tmp_path / "a.json", of_rows, ROWS[:n], ROWS[:n, 0]) for n in (1, 3))
    assert more == few + 2


def test_refusals(follower, of_rows, tmp_path):
    follower.save(saved := tmp_path / "model.npz")
    for call in (
        lambda: plots.plot_raster(follower, STREAM),
        lambda: plots.plot_trial(of_rows, ROWS),
        lambda: plots.plot_detections(follower, STREAM),
        lambda: run("export", saved, "--brian2", tmp_path / "script.py"),
        lambda: run("export", saved, "--nir", tmp_path / "graph.nir"),
        lambda: run("predict", saved, saved),
        lambda: export_cases(tmp_path / "cases.json", follower, STREAM, POSITION),
        lambda: SwarmSearchCV(small()).fit(STREAM, POSITION),
    ):
        with pytest.raises(CaputronError, match="CaputronRegressor"):
            call()
    assert list(tmp_path.iterdir()) == [saved]


def test_the_figure_of_a_script_that_follows_a_signal(follower):
    learner = SimpleNamespace(model=follower, losses=np.array([3.0, 2.0]))
    assert plots.plot_script(learner, ax=ax()).get_xlabel() == "Half stretch"
    with pytest.raises(CaputronError, match="CaputronRegressor"):
        plots.plot_script(learner, "scores")

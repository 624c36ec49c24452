from dataclasses import replace

import numpy as np
import pytest
from brian2 import prefs

from brian_caputron import (
    CaputronClassifier,
    CaputronNetwork,
    Conv,
    Dense,
    Kernel,
    SpikePatterns,
    TimeGrid,
    crosscheck,
)
from brian_caputron.compare.lockstep import Lockstep, run_in_lockstep
from brian_caputron.compare.report import CrosscheckReport
from brian_caputron.datasets import read_uci
from brian_caputron.learning.lessons import Plastic
from brian_caputron.model.network import Layer, Network
from brian_caputron.spikes.patterns import rasterize
from tests.compare.faulty import Faulty
from tests.engines import drawn
from tests.engines.drawn import SAMPLES, adam, lessons_of, random_network
from tests.networks import random_problem


def assert_agrees(seed):
    model, X, y = random_problem(seed)
    report = crosscheck(model, X, y)
    assert report.agree, str(report)
    assert (report.trials, report.borderline) == (24, 0)
    assert report.updates > 0
    assert report.max_weight_error < 1e-12
    return report.model, X


@pytest.mark.filterwarnings("ignore:The outputs stayed silent")
@pytest.mark.parametrize("seed", range(15))
def test_back_ends_agree_on_random_networks(seed):
    model, X = assert_agrees(seed)
    if seed < 5:
        fast, brian = (model.set_params(backend=name).simulate(X, traces=True) for name in ("fast", "brian2"))
        np.testing.assert_array_equal(fast.spike_steps, brian.spike_steps)
        np.testing.assert_array_equal(fast.peak_steps, brian.peak_steps)
        np.testing.assert_allclose(fast.traces, brian.traces, atol=1e-12)


@pytest.mark.slow
def test_back_ends_agree_on_the_cython_target(monkeypatch):
    monkeypatch.setitem(prefs, "codegen.target", "cython")
    for seed in (2, 11):
        assert_agrees(seed)


def test_the_default_recipe_agrees(iris):
    X, y = iris[0][::4].copy(), iris[1][::4]
    X[::5, 1] = np.nan
    model = CaputronClassifier(epochs=2, class_weight={0: 3}, average=True, random_state=0)
    report = crosscheck(model, X, y)
    assert report.agree
    assert not hasattr(model, "classes_")
    np.testing.assert_allclose(model.fit(X, y).weights_, report.model.weights_, atol=1e-9)


@pytest.mark.slow
def test_lockstep_holds_on_liver_where_free_runs_drift_apart(shared):
    X, y = read_uci(shared / "data/uci/bupa.data")
    model = CaputronClassifier.from_paper("liver", random_state=0)
    report = crosscheck(model, X, y)
    assert (report.agree, report.trials) == (True, 30 * 345)
    assert report.max_weight_error < 1e-12
    assert abs(model.fit(X, y).weights_ - report.model.weights_).max() > 0.01


def late(raster):
    return replace(raster, steps=raster.steps + 1)


@pytest.mark.parametrize(
    ("faulty", "layer", "quantity"),
    [
        (Faulty(layer=lambda _: {"kernel": Kernel(tau_m=15.001)}), "the output layer", "potential"),
        (Faulty(encoded=late), "the encoder", "spikes"),
        (Faulty(rule={"gamma": "equation"}), "the output layer", "weight"),
    ],
)
def test_a_faulty_side_is_caught(faulty, layer, quantity, iris):
    model = CaputronClassifier.from_paper("iris", epochs=1, random_state=0)
    report = run_in_lockstep(model, iris[0][::10], iris[1][::10], faulty)
    assert (report.agree, report.borderline) == (False, 0)
    assert (report.first_difference.layer, report.first_difference.quantity) == (layer, quantity)
    assert "DISAGREE" in str(report)


def test_a_decision_that_hangs_on_rounding_is_counted_apart():
    weights = np.array([[(1 + 4e-15) / Kernel()(10 * 15 / 49), 0], [0, 9]])
    model = CaputronClassifier.from_paper("mnist", epochs=1, shuffle=False, initial_weights=weights)
    rounds_down = Faulty(layer=lambda _: {"kernel": Kernel(v0=1 - 1e-14)})
    report = run_in_lockstep(model, [[1536, 0], [0, 1536]], [0, 1], rounds_down)
    assert (report.agree, report.borderline) == (True, 1)


def in_lockstep(network, raster, follower=None, alpha=0.8):
    report, schedule = CrosscheckReport(None), [lessons_of(raster, network)]
    Lockstep(report, follower or Faulty()).train(
        Plastic(network), adam(network, alpha), schedule, lambda *_: None
    )
    return report


def assert_layers_agree(seed):
    report = in_lockstep(*random_network(seed), alpha=(0.3, 0.8, 1)[seed % 3])
    assert report.agree, f"seed {seed}: {report}"
    assert (report.trials, report.updates, report.borderline) == (SAMPLES, 2, 0)
    return report.spikes


@pytest.mark.parametrize("seed", [0, 7, 14])
def test_engines_agree_on_layered_networks(seed):
    assert (assert_layers_agree(seed) > 50) == (seed > 0)


@pytest.mark.slow
def test_engines_agree_on_200_layered_networks():
    spikes = np.array([assert_layers_agree(seed) for seed in range(200)])
    assert (spikes > 20).sum() >= 140  # of the 150 with hidden layers


@pytest.mark.parametrize("kind", drawn.LOOP_KINDS)
def test_engines_agree_on_loops_and_a_wrong_one_is_caught(kind):
    def report_of(follower):
        report, schedule = CrosscheckReport(None), [lessons_of(drawn.raster(9), network)]
        Lockstep(report, follower).train(*drawn.centred(network), schedule, lambda *_: None)
        return report

    network = drawn.network(kind)
    report = report_of(Faulty())
    assert (report.agree, report.updates, report.borderline) == (True, 2, 0), str(report)
    assert not report_of(Faulty(lambda layer: {"recurrent": layer.recurrent.T}, position=-2)).agree


def longer_delay(layer):
    return {"delays": layer.delays + (layer.delays == layer.delays[-1])}


def other_reset(layer):
    return {"reset": "zero" if layer.reset == "subtract" else "subtract"}


@pytest.mark.parametrize(
    ("position", "change", "name"),
    [
        (0, other_reset, "hidden layer 0"),
        (1, longer_delay, "hidden layer 1"),
        (2, longer_delay, "the output layer"),
    ],
)
def test_a_wrong_delay_or_reset_is_caught_in_its_layer(position, change, name):
    report = in_lockstep(*random_network(2), Faulty(change, position))
    assert (report.agree, report.borderline, report.first_difference.layer) == (False, 0, name)
    assert name in str(report)


@pytest.mark.parametrize(
    ("faulty", "quantity"),
    [(Faulty(rule={"alpha": 0.81}), "weight"), (Faulty(importance=2), "mean gradient")],
)
def test_a_wrong_update_is_caught(faulty, quantity):
    report = in_lockstep(*random_network(0), faulty)
    assert report.disagreements == SAMPLES
    assert report.first_difference.quantity.startswith(quantity)


@pytest.mark.parametrize(("above", "borderline"), [(4e-15, 1), (1e-11, 0)])
@pytest.mark.slow
def test_only_a_spike_at_the_very_threshold_is_counted_apart(above, borderline):
    grid, kernel, now = TimeGrid(12, 1.0), Kernel(), np.zeros(1, np.int64)
    hidden = Layer(np.full((1, 1, 1), (1 + above) / kernel(4)), now, np.zeros(1), kernel, "subtract")
    network = Network(grid, (hidden, Layer(np.ones((2, 1, 1)), now, np.zeros(2), kernel, None)), "end")
    rounds_down = Faulty(lambda _: {"kernel": Kernel(v0=1 - 3 * above)})
    report = in_lockstep(network, rasterize(SpikePatterns.from_array([[0.0]]), grid), rounds_down)
    assert (report.borderline, report.disagreements) == (borderline, 1 - borderline)


IMAGES = np.random.default_rng(0).choice([0, 64, 128, 255], (12, 6, 6))
LABELS = np.arange(12) % 3


@pytest.mark.slow
def test_a_model_on_images_agrees_and_one_late_spike_of_the_encoder_does_not():
    model = CaputronNetwork(
        [Conv(8, 3, stride=2), Dense(5, delays=2)], epochs=2, batch_size=5, random_state=0
    )
    report = crosscheck(model, IMAGES, LABELS)
    assert (report.agree, report.trials, report.updates) == (True, 24, 6)
    assert report.spikes > 100
    assert "hidden spikes" in str(report)
    assert (hasattr(model, "classes_"), report.model.backend) == (False, "fast")

    def one_late(raster):
        return replace(raster, steps=raster.steps + (np.arange(len(raster.steps)) == raster.offsets[8] - 1))

    wrong = run_in_lockstep(model, IMAGES, LABELS, Faulty(encoded=one_late))
    assert (wrong.disagreements, wrong.first_difference.layer, wrong.first_difference.sample) == (
        2,
        "the encoder",
        7,
    )


def test_the_delay_line_agrees():
    patterns = SpikePatterns.from_array(np.random.default_rng(0).uniform(0, 100, (12, 4, 20)))
    report = crosscheck(CaputronNetwork([], epochs=2, batch_size=6, random_state=0), patterns, LABELS)
    assert (report.agree, report.trials) == (True, 24), str(report)
    assert len(report.model.network_.layers[0].delays) > 8

from dataclasses import replace

import numpy as np
import pytest

from brian_caputron import CaputronNetwork, Conv, Dense, Kernel, SpikePatterns, TimeGrid, crosscheck
from brian_caputron.compare import network_lockstep
from brian_caputron.compare.network_lockstep import NetworkLockstep
from brian_caputron.compare.report import CrosscheckReport
from brian_caputron.core.network import Layer, Network
from brian_caputron.core.network_rule import NetworkRule, PlasticNetwork
from brian_caputron.core.patterns import rasterize
from brian_caputron.fast.layered import LayeredBackend
from tests.layered_networks import SAMPLES, batches_of, random_network


def in_lockstep(network, raster, follower=None, alpha=0.8):
    report, rule = CrosscheckReport(None), NetworkRule(alpha, (0.05,) * len(network.layers))
    plastic, schedule = PlasticNetwork.at_rest(network), [batches_of(raster, network)]
    NetworkLockstep(report, follower).train(plastic, rule, schedule, lambda *_: None)
    return report


def assert_agrees(seed):
    report = in_lockstep(*random_network(seed), alpha=(0.3, 0.8, 1)[seed % 3])
    assert report.agree, f"seed {seed}: {report}"
    assert (report.trials, report.updates, report.borderline) == (SAMPLES, 2, 0)
    return report.spikes


@pytest.mark.parametrize("seed", [0, 7, 14])
def test_back_ends_agree_on_random_networks(seed):
    assert (assert_agrees(seed) > 50) == (seed > 0)


@pytest.mark.slow
def test_back_ends_agree_on_200_random_networks():
    spikes = np.array([assert_agrees(seed) for seed in range(200)])
    assert (spikes > 20).sum() >= 140  # of the 150 with hidden layers


class Faulty(LayeredBackend):
    """The fast path, with changes to one layer."""

    def __init__(self, position, change):
        super().__init__(precision=np.float64)
        self.position, self.change = position, change

    def changed(self, network):
        layers = list(network.layers)
        layers[self.position] = replace(layers[self.position], **self.change(layers[self.position]))
        return replace(network, layers=tuple(layers))

    def simulate(self, inputs, network, **options):
        return super().simulate(inputs, self.changed(network), **options)

    def train(self, plastic, *rest):
        super().train(replace(plastic, network=self.changed(plastic.network)), *rest)


def late(layer):
    return {"delays": layer.delays + (layer.delays == layer.delays[-1])}


def other_reset(layer):
    return {"reset": "zero" if layer.reset == "subtract" else "subtract"}


@pytest.mark.parametrize(
    ("position", "change", "name"),
    [(0, other_reset, "hidden layer 0"), (1, late, "hidden layer 1"), (2, late, "the output layer")],
)
def test_a_wrong_delay_or_reset_is_caught_in_its_layer(position, change, name):
    report = in_lockstep(*random_network(2), Faulty(position, change))
    assert (report.agree, report.borderline, report.first_difference.layer) == (False, 0, name)
    assert "DISAGREE" in str(report)
    assert name in str(report)


class WrongAlpha(LayeredBackend):
    def train(self, plastic, rule, *rest):
        super().train(plastic, replace(rule, alpha=0.81), *rest)


class TwiceTheGradient(LayeredBackend):
    def train(self, plastic, rule, schedule, on_batches):
        super().train(
            plastic, rule, [replace(one, importance=2 * one.importance) for one in schedule], on_batches
        )


@pytest.mark.parametrize(
    ("faulty", "quantity"), [(WrongAlpha, "weight"), (TwiceTheGradient, "mean gradient")]
)
@pytest.mark.slow
def test_a_wrong_update_is_caught(faulty, quantity):
    report = in_lockstep(*random_network(0), faulty(precision=np.float64))
    assert report.disagreements == SAMPLES
    assert report.first_difference.quantity.startswith(quantity)


@pytest.mark.parametrize(("above", "borderline"), [(4e-15, 1), (1e-11, 0)])
@pytest.mark.slow
def test_only_a_spike_at_the_very_threshold_is_counted_apart(above, borderline):
    grid, kernel, now = TimeGrid(12, 1.0), Kernel(), np.zeros(1, np.int64)
    hidden = Layer(np.full((1, 1, 1), (1 + above) / kernel(4)), now, np.zeros(1), kernel, "subtract")
    network = Network(grid, (hidden, Layer(np.ones((2, 1, 1)), now, np.zeros(2), kernel, None)), "end")
    rounds_down = Faulty(0, lambda _: {"kernel": Kernel(v0=1 - 3 * above)})
    report = in_lockstep(network, rasterize(SpikePatterns.from_array([[0.0]]), grid), rounds_down)
    assert (report.borderline, report.disagreements) == (borderline, 1 - borderline)


IMAGES = np.random.default_rng(0).choice([0, 64, 128, 255], (12, 6, 6))
LABELS = np.arange(12) % 3


@pytest.mark.slow
def test_a_model_on_images_agrees_and_a_late_encoder_does_not(monkeypatch):
    model = CaputronNetwork(
        [Conv(8, 3, stride=2), Dense(5, delays=2)], epochs=2, batch_size=5, random_state=0
    )
    report = crosscheck(model, IMAGES, LABELS)
    assert (report.agree, report.trials, report.updates) == (True, 24, 6)
    assert report.spikes > 100
    assert "hidden spikes" in str(report)
    assert not hasattr(model, "classes_")

    def encode_late(inputs, grid, threads):
        patterns = report.model.encode(IMAGES)
        patterns.times[patterns.offsets[8] - 1] += grid.dt
        return patterns

    monkeypatch.setattr(network_lockstep, "as_patterns", encode_late)
    wrong = crosscheck(model, IMAGES, LABELS)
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

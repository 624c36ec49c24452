"""The plots of a network hold its own numbers."""

from functools import cache

import numpy as np
import pytest
from matplotlib.figure import Figure
from sklearn.datasets import load_digits

from brian_caputron import (
    CaputronClassifier,
    CaputronCounter,
    CaputronNetwork,
    Conv,
    CumulantPerceptron,
    Dense,
    Recurrent,
    SpikePatterns,
    plots,
)
from brian_caputron.plots.explorer.practice import Practice
from brian_caputron.plots.style import plain
from brian_caputron.plots.summary import crosscheck_figure, summary_figure
from tests.plots.models import NAMES

UNITS = [*NAMES, "a", "b"]
HIDDEN = {
    "line": [],
    "loop": [Recurrent(6)],
    "deep": [Dense(14, delays=3), Dense(5)],
    "images": [Conv(3, 3), Conv(2, 2, stride=2)],
}


@cache
def fitted(kind):
    if kind == "images":
        digits = load_digits(n_class=3)
        X, y = 15 * digits.images[:30], NAMES[digits.target[:30]]
    else:
        generator = np.random.default_rng(0)
        events = [(generator.integers(0, 5, 20), generator.uniform(0, 100, 20)) for _ in range(12)]
        X, y = SpikePatterns.from_events(events, names=UNITS, start=-20), NAMES[np.arange(12) % 3]
    return (
        CaputronNetwork(HIDDEN[kind], depression=float(kind == "loop"), epochs=2, random_state=0).fit(X, y),
        X,
        y,
    )


@pytest.fixture
def ax():
    return Figure().subplots()


def texts(labels):
    return [label.get_text() for label in labels]


@pytest.mark.parametrize("kind", HIDDEN)
def test_the_summary_draws_every_kind_of_network(kind):
    model, X, y = fitted(kind)
    figure = summary_figure(model, X, y, model.predict(X), "Rows")
    figure.draw_without_rendering()
    assert [(ax if ax.axison else ax.child_axes[0]).has_data() for ax in figure.axes] == [True] * 6


def test_a_raster_has_a_band_for_each_layer_in_time_from_the_event(ax):
    model, X, _ = fitted("deep")
    lines = plots.plot_raster(model, X, 3, ax).lines
    for band, line, patterns in zip(
        (2, 1, 0), lines, (model.encode(X), *model.simulate(X).hidden), strict=True
    ):
        indices, times = patterns[3]
        assert len(times) > 0
        assert line.get_xdata() == pytest.approx(times - 20)
        assert np.array_equal(np.argsort(line.get_ydata(), stable=True), np.argsort(indices, stable=True))
        assert set(line.get_ydata() // 1) == {band}
    assert texts(ax.get_yticklabels())[:5] == list(map(plain, UNITS))


@pytest.mark.parametrize("kind", ["line", "deep"])
def test_a_trial_has_a_dot_at_each_score(kind, ax):
    model, X, _ = fitted(kind)
    dots = [
        line.get_ydata()[0] for line in plots.plot_trial(model, X, 4, ax).lines if line.get_marker() == "o"
    ]
    assert dots == pytest.approx(model.decision_function(X)[4])


def test_a_trial_has_a_level_at_each_score_that_is_a_mean(ax):
    model, X, _ = fitted("loop")
    levels = [line.get_ydata()[0] for line in plots.plot_trial(model, X, 4, ax).lines[2::2]]
    assert levels == pytest.approx(model.decision_function(X)[4])
    assert "o" not in [line.get_marker() for line in ax.lines]


def test_a_tired_spike_is_as_dark_as_it_counts(ax):
    model = fitted("loop")[0]
    burst = SpikePatterns.from_events([([0, 0, 0, 1], [50, 50, 50, 99])], names=UNITS, start=-20)
    (spikes,) = plots.plot_raster(model, burst, ax=ax).collections
    assert spikes.get_edgecolors()[:, 3] == pytest.approx(1 / np.sqrt([1, 2, 3, 1]))


def test_a_recurrent_layer_shows_its_loop_and_its_time_constants(ax):
    model = fitted("loop")[0]
    layer = model.network_.layers[0]
    weights, times, loop = plots.plot_weights(model, ax=ax).child_axes
    assert np.array_equal(weights.images[0].get_array(), layer.weights[:, :, 0])
    assert np.array_equal(loop.images[0].get_array(), layer.recurrent)
    taus = layer.time_scales * layer.kernel.tau_m
    assert times.lines[0].get_xdata() == pytest.approx(taus)
    labels = [line.get_label() for line in plots.plot_kernel(model, Figure().subplots()).lines]
    assert f"Fastest: τm = {taus.min():.3g} ms" in labels[0]
    assert f"Slowest: τm = {taus.max():.3g} ms" in labels[1]


def test_the_rate_of_each_hidden_layer(ax):
    model = fitted("deep")[0]
    rates = [line.get_ydata() for line in plots.plot_learning_curve(model, "rate", ax).lines]
    assert np.array_equal(rates, [model.history_["rate_0"], model.history_["rate_1"]])


@pytest.mark.parametrize(
    ("kind", "shown", "label"), [("line", 3, "Class;"), ("deep", 12, "Neuron (12 of 14);")]
)
def test_weights_by_delay_are_a_panel_for_each_neuron(kind, shown, label, ax):
    model = fitted(kind)[0]
    picture = plots.plot_weights(model, ax=ax).images[0].get_array()
    assert np.array_equal(np.split(picture, shown, axis=1), model.network_.layers[0].weights[:shown])
    assert ax.get_xlabel().startswith(label)
    assert texts(ax.get_yticklabels()) == list(map(plain, UNITS))


@pytest.mark.parametrize("position", [0, 1])
def test_filters_are_columns_of_their_input_channels(position, ax):
    model = fitted("images")[0]
    weights = model.network_.layers[position].weights
    mosaic = plots.plot_weights(model, ax=ax, layer=position).images[0].get_array()
    assert np.array_equal(mosaic.compressed(), weights.transpose(1, 2, 0, 3).ravel())


def test_names_follow_their_units_in_a_classifiers_plots_too(ax):
    _, X, y = fitted("line")
    model = CaputronClassifier(epochs=1, random_state=0).fit(X, y)
    one_spike = SpikePatterns.from_events([([0], [50.0])], names=UNITS[::-1], start=-20, duration=X.duration)
    (row,) = plots.plot_raster(model, one_spike, ax=ax).lines[0].get_ydata()
    assert texts(ax.get_yticklabels())[row] == "b"
    assert texts(plots.plot_weights(model).get_xticklabels()) == list(map(plain, UNITS))


def test_the_kernel_and_the_fields_of_a_network(ax):
    model, X, _ = fitted("images")
    assert plots.plot_fields(model, X, 20, ax).lines[0].get_xdata().max() == X[:, 2, 4].max()
    assert plots.plot_kernel(model).lines[0].get_ydata().max() == model.kernel_(model.kernel_.peak_time)


@pytest.mark.filterwarnings("ignore:In the last epoch")
def test_a_counter_has_weights_and_a_curve_but_its_own_trial(ax):
    X = fitted("line")[1]
    model = CaputronCounter(epochs=1, random_state=0).fit(X, np.arange(12) % 2)
    assert np.array_equal(
        plots.plot_weights(model, ax=ax).images[0].get_array(), model.network_.layers[0].weights[..., 0]
    )
    assert "spikes" in plots.plot_learning_curve(model, "loss").get_ylabel()
    with pytest.raises(TypeError, match="use plot_detections"):
        plots.plot_trial(model, X)


@pytest.mark.slow
def test_the_crosscheck_figure_lays_brian2_over_a_networks_outputs():
    model, X, y = fitted("deep")
    lines = crosscheck_figure(model, X, y).axes[-1].lines
    curves = [line.get_xydata() for line in lines if len(line.get_xdata()) == model.grid_.steps]
    assert np.array(curves[3:]) == pytest.approx(np.array(curves[:3]))


@pytest.mark.parametrize(
    ("kind", "call", "message"),
    [
        ("deep", lambda model, X, y: plots.plot_weights(model, layer=3), "from 0 to 2, the output layer"),
        ("images", lambda model, X, y: plots.plot_weights(model, (8, 8)), "Leave shape out"),
        ("line", lambda model, X, y: plots.plot_learning_curve(model, "rate"), "this model has none"),
        ("line", lambda model, X, y: Practice(model, (X, y), (X, y)), "not a CaputronNetwork"),
        ("line", lambda model, X, y: plots.plot_trial(CumulantPerceptron(), X), "draws a spiking model"),
    ],
)
def test_what_cannot_be_drawn_is_named(kind, call, message):
    with pytest.raises((ValueError, TypeError), match=message):
        call(*fitted(kind))

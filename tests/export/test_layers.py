import os
import runpy
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import nir
import numpy as np
import pytest

from brian_caputron import CaputronCounter, CaputronNetwork, Conv, Dense, Kernel, SpikePatterns, TimeGrid
from brian_caputron.estimators.network import adopt
from brian_caputron.model.network import Layer, Network
from tests.export.by_definition import run_graph
from tests.io.command import run

GRID = TimeGrid(16, 2.0)
rng = np.random.default_rng(0)
# Several spikes of an input share a step, some come in the last step, and one sample is silent.
SPIKES = SpikePatterns.from_events(
    [*((rng.integers(50, size=150), rng.uniform(0, 31.9, 150)) for _ in range(3)), ([], [])], n_inputs=50
)
IMAGES = rng.integers(256, size=(6, 6, 8))

pytestmark = pytest.mark.filterwarnings("ignore:.*hold no spike")


def layer(shape, reset, delays=(0,), **convolution):
    rng = np.random.default_rng(shape)
    weights, bias = rng.normal(0.5, 3, shape) / np.sqrt(np.prod(shape[1:])), rng.uniform(-0.3, 0.6, shape[0])
    return Layer(weights, np.array(delays), bias, Kernel(6 + shape[0], 2, 1.5), reset, **convolution)


def model_of(name, reset):
    layers, readout = {
        "line": ([layer((3, 50, 3), None, (0, 4, 11))], "end"),
        "delays": (
            [layer((9, 50, 2), reset, (0, 3)), layer((7, 9, 2), reset, (1, 5)), layer((3, 7, 1), None)],
            "peak",
        ),
        "convolutions": (
            [
                layer((4, 2, 3, 3), reset, input_shape=(2, 5, 5), stride=2),
                layer((5, 4, 2, 2), reset, input_shape=(4, 2, 2)),
                layer((3, 5, 2), None, (0, 2)),
            ],
            "peak",
        ),
    }[name]
    return adopt(CaputronNetwork(), Network(GRID, tuple(layers), readout), list("abc"))


def exported(model, flag):
    model.save("model.npz")
    run("export", "model.npz", flag, "exported")
    return nir.read("exported") if flag == "--nir" else runpy.run_path("exported")


def counts_of(indices, steps, neurons, length):
    counts = np.zeros((length, neurons))
    np.add.at(counts, (steps, indices), 1)
    return counts


def raster(patterns, sample, grid=GRID):
    indices, times = patterns[sample]
    return counts_of(indices, grid.step_of(times), patterns.n_inputs, grid.steps)


def assert_script_agrees(model, X):
    script, ours = exported(model, "--brian2"), model.simulate(X, traces=True)
    trials = script["simulate"](X)
    np.testing.assert_allclose([v for v, _ in trials], ours.traces, atol=1e-10)
    for position, hidden in enumerate(ours.hidden):
        assert len(hidden.times) > 3
        for sample, (_, spikes) in enumerate(trials):
            theirs = counts_of(*spikes[position], hidden.n_inputs, model.grid_.steps)
            np.testing.assert_array_equal(theirs, raster(hidden, sample, model.grid_))
    script["predict"].__globals__["simulate"] = lambda _: trials
    assert script["predict"](X) == model.predict(X).tolist()


@pytest.mark.parametrize(
    ("name", "reset"), [("line", None), ("delays", "subtract"), ("convolutions", "zero")]
)
def test_the_script_gives_every_layers_spikes(name, reset):
    assert_script_agrees(model_of(name, reset), SPIKES)


def test_the_script_takes_images():
    model = CaputronNetwork([Conv(3, 3, stride=2), Dense(8, delays=2)], epochs=1, random_state=0)
    assert_script_agrees(model.fit(IMAGES, np.arange(6) % 3), IMAGES)


@pytest.fixture(scope="module")
def counter():
    events = [([0, 1], [10, 300]), ([1, 0, 0], [50, 200, 400]), ([1, 1], [100, 350])]
    X = SpikePatterns.from_events(events)
    return CaputronCounter(delays=2, random_state=0).fit(X, [[1, 1], [2, 1], [0, 2]]), X


def test_the_script_counts(counter):
    model, X = counter
    script = exported(model, "--brian2")
    trials = script["simulate"](X)
    for (theirs, _), ours in zip(trials, model.potentials(X), strict=True):
        np.testing.assert_allclose(theirs, ours, atol=1e-10)
    script["predict"].__globals__["simulate"] = lambda _: trials
    assert script["predict"](X) == model.predict(X).tolist() == [[1, 1], [2, 1], [0, 2]]


@pytest.mark.slow
def test_the_script_reads_named_events_without_this_package():
    names = [f"unit {n}" for n in range(50)]
    X = SpikePatterns.from_events(list(SPIKES)[:3] * 2, names=names, start=-10)
    model = CaputronNetwork([Dense(16, delays=2)], epochs=30, random_state=0).fit(X, ["a,b", "=c", "d"] * 2)
    rows = [f"{n},{names[i]},{t - 10}\n" for n, spikes in enumerate(X) for i, t in zip(*spikes, strict=True)]
    Path("data.csv").write_text("".join(["trial,input,time\n", *rows, "0,stranger,1\n", "0,unit 0,-50\n"]))
    exported(model, "--brian2")
    Path("brian_caputron.py").write_text("raise ImportError")
    done = subprocess.run([sys.executable, "exported", "data.csv"], capture_output=True)
    assert done.stdout.decode().splitlines() == ['"a,b"', "'=c", "d"] * 2
    assert b"2 spikes are of unknown inputs" in done.stderr


def assert_graph_agrees(graph, model):
    ours = model.simulate(SPIKES, traces=True)
    for sample in range(len(SPIKES)):
        outputs = run_graph(graph, raster(SPIKES, sample), graph.metadata["dt"])
        np.testing.assert_allclose(outputs["output"].T, ours.traces[sample], atol=1e-10)
        for position, hidden in enumerate(ours.hidden):
            assert len(hidden.times) > 3
            spikes = outputs[f"hidden{position}_neurons"].reshape(GRID.steps, -1)
            np.testing.assert_array_equal(spikes, raster(hidden, sample))


@pytest.mark.parametrize("name", ["line", "delays", "convolutions"])
def test_the_graph_gives_every_layers_spikes_by_nirs_definition(name):
    model = model_of(name, "zero")
    assert_graph_agrees(exported(model, "--nir"), model)


@pytest.mark.parametrize("change", [{"reset": "subtract"}, {"delays": np.array([0, 4])}])
def test_another_network_than_the_graphs_is_caught(change):
    model = model_of("delays", "zero")
    first, *rest = model.network_.layers
    other = adopt(CaputronNetwork(), replace(model.network_, layers=(replace(first, **change), *rest)))
    with pytest.raises(AssertionError, match="Not equal to tolerance"):
        assert_graph_agrees(exported(model, "--nir"), other)


def test_the_graph_counts(counter):
    model, X = counter
    graph = exported(model, "--nir")
    for sample, potentials in enumerate(model.potentials(X)):
        grid = TimeGrid(potentials.shape[1], model.grid_.dt)
        spikes = run_graph(graph, raster(X, sample, grid), graph.metadata["dt"])["output"]
        np.testing.assert_array_equal(spikes.T, potentials >= 1)


@pytest.mark.parametrize(("name", "remedy"), [("delays", "Dense"), ("convolutions", "Conv")])
def test_a_reset_that_nir_lacks_is_refused_with_the_setting_to_change(name, remedy):
    model_of(name, "subtract").save("model.npz")
    with pytest.raises(ValueError, match=f'hidden layer 0 has reset=.subtract.*{remedy}.*reset="zero"'):
        run("export", "model.npz", "--nir", "model.nir", "--brian2", "network.py")
    assert os.listdir() == ["model.npz"]

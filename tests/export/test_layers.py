import os
import runpy
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import nir
import numpy as np
import pytest

from brian_caputron import (
    CaputronCounter,
    CaputronNetwork,
    Conv,
    Dense,
    Kernel,
    Recurrent,
    SpikePatterns,
    TimeGrid,
)
from brian_caputron.estimators.network import adopt
from brian_caputron.model.depression import Depression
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


def with_memory(plain, has_loop=False):
    rng, size = np.random.default_rng(1), len(plain.bias)
    own = {"time_scales": rng.uniform(0.5, 3, size), "drive": rng.normal(0, 0.05, size)}
    return replace(plain, **own, recurrent=rng.normal(0, 0.3, (size, size)) if has_loop else None)


def model_of(name, reset, depression=None):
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
        "loop": (
            [with_memory(layer((9, 50, 2), reset, (1, 3)), True), with_memory(layer((3, 9, 1), None))],
            "mean",
        ),
        "mixed": (
            [
                with_memory(layer((4, 2, 3, 3), reset, input_shape=(2, 5, 5), stride=2)),
                with_memory(layer((7, 16, 1), reset), True),
                with_memory(layer((3, 7, 2), None, (0, 2))),
            ],
            "mean",
        ),
    }[name]
    network = Network(GRID, tuple(layers), readout, depression=depression)
    return adopt(CaputronNetwork(), network, list("abc"))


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


def assert_script_agrees(model, X, script=None):
    script, ours = script or exported(model, "--brian2"), model.simulate(X, traces=True)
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


@pytest.mark.parametrize(("name", "reset"), [("line", None), ("loop", "subtract"), ("mixed", "zero")])
def test_the_script_has_loops_time_scales_drive_and_tiring_synapses(name, reset):
    assert_script_agrees(model_of(name, reset, Depression(0.7, 9.0)), SPIKES)


@pytest.mark.parametrize("lost", ["recurrent", "time_scales", "drive", "depression"])
def test_a_script_that_lacks_one_of_those_is_caught(lost):
    model = model_of("loop", "subtract", Depression(0.7, 9.0))
    network, (first, last) = model.network_, model.network_.layers
    change = {lost: None} if lost == "depression" else {"layers": (replace(first, **{lost: None}), last)}
    script = exported(adopt(CaputronNetwork(), replace(network, **change)), "--brian2")
    with pytest.raises(AssertionError, match="Not equal to tolerance"):
        assert_script_agrees(model, SPIKES[:1], script)


def test_the_script_scores_the_mean():
    predict = exported(model_of("loop", "zero"), "--brian2")["predict"]
    predict.__globals__["simulate"] = lambda _: [(np.array([[9, -9, 0], [2, 2, 1], [0, 0, 3]]), [])]
    assert predict(SPIKES[:1]) == ["b"]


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


@pytest.mark.parametrize("name", ["line", "delays", "convolutions", "loop", "mixed"])
def test_the_graph_gives_every_layers_spikes_by_nirs_definition(name):
    model = model_of(name, "zero")
    assert_graph_agrees(exported(model, "--nir"), model)


@pytest.mark.parametrize(
    "change", [{"reset": "subtract"}, {"delays": np.array([0, 4])}, {"recurrent": None}, {"drive": None}]
)
def test_another_network_than_the_graphs_is_caught(change):
    model = model_of("loop", "zero")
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


@pytest.mark.parametrize(
    ("name", "remedy"), [("delays", "Dense"), ("convolutions", "Conv"), ("loop", "Recurrent")]
)
def test_a_reset_that_nir_lacks_is_refused_with_the_setting_to_change(name, remedy):
    model_of(name, "subtract").save("model.npz")
    with pytest.raises(ValueError, match=f'hidden layer 0 has reset=.subtract.*{remedy}.*reset="zero"'):
        run("export", "model.npz", "--nir", "model.nir", "--brian2", "network.py")
    assert os.listdir() == ["model.npz"]


def test_all_that_nir_lacks_is_named_at_once():
    with pytest.raises(ValueError, match=r"depression=0\.7.*depression=0\. .*Recurrent.*--brian2"):
        exported(model_of("loop", "subtract", Depression(0.7, 9.0)), "--nir")


@pytest.mark.slow
@pytest.mark.filterwarnings("ignore")
def test_rockpool_loads_a_recurrent_layer():
    """Without the outputs, as it has no CubaLI."""
    torch = pytest.importorskip("torch", reason="needs the extra nir-reader")
    rockpool = pytest.importorskip("rockpool.nn.modules.torch.nir", reason="needs the extra nir-reader")

    model = CaputronNetwork([Recurrent(6, reset="zero")], depression=0, grid=GRID, epochs=3, random_state=0)
    graph = exported(model.fit(SPIKES[:3], [0, 1, 2]), "--nir")
    assert_graph_agrees(graph, model)
    nodes = {name: node for name, node in graph.nodes.items() if name.startswith(("input", "hidden0"))}
    edges = [*(edge for edge in graph.edges if set(edge) <= set(nodes)), ("hidden0_neurons", "output")]
    theirs = rockpool.from_nir(nir.NIRGraph({**nodes, "output": nir.Output(np.array([6]))}, edges))
    ours = model.network_.layers[0]
    with torch.no_grad():
        np.testing.assert_allclose(theirs.hidden0_recurrent.weight.T, ours.recurrent, atol=1e-6)
        taus = ours.time_scales * ours.kernel.tau_m / 1000
        np.testing.assert_allclose(theirs.hidden0_neurons.tau_mem, taus, rtol=1e-6)

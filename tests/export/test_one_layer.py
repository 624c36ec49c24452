import csv
import os
import runpy
import subprocess
import sys

import nir
import numpy as np
import pandas as pd
import pytest
from scipy.linalg import expm

from brian_caputron import CaputronClassifier, CumulantPerceptron, Kernel, SpikePatterns, TimeGrid
from brian_caputron.core.encoders import LinearLatency
from brian_caputron.export.script import brian_script
from tests.io.command import run
from tests.io.forms import FORMS, SAMPLES, write


def spike_problem():
    rng = np.random.default_rng(0)
    events = [(rng.integers(6, size=25), rng.uniform(0, 30, 25).round(1)) for _ in range(12)]
    return SpikePatterns.from_events(events), np.arange(12) % 2


def problem(name, iris):
    """A model, its training data, and new samples as the script takes them."""
    rng, quick = np.random.default_rng(0), {"epochs": 10, "random_state": 0}
    pixels, classes = rng.choice([0, 64, 128, 200, 255], (12, 30)), np.arange(12) % 3
    table = pd.DataFrame(SAMPLES["mixed"]).assign(rare=[0] * 34 + [1, 2], constant=1)
    rows, regions = table.drop(columns="region"), table["region"]
    return {
        "default": (CaputronClassifier(**quick), rows, regions, rows.replace("Zürich", "Bern")[-15:]),
        "paper": (CaputronClassifier.from_paper("iris", **quick), *iris, iris[0][::10]),
        "pixels": (CaputronClassifier.from_paper("mnist", **quick), pixels, classes, pixels),
        "latency": (CaputronClassifier(encoder=LinearLatency(), **quick), pixels, classes, pixels),
        "tempotron": (
            CaputronClassifier.tempotron(grid=TimeGrid(40, 1), **quick),
            *spike_problem(),
            spike_problem()[0],
        ),
    }[name]


@pytest.mark.parametrize("name", ["default", "paper", "pixels", "latency", "tempotron"])
def test_the_script_gives_the_same_spikes(name, iris, tmp_path):
    model, X, y, new = problem(name, iris)
    ours = model.fit(X, y).simulate(new)
    script = runpy.run_path(str(write(tmp_path, "network.py", brian_script(model))))
    samples = new.to_numpy() if name == "default" else new
    spike_steps, peaks = script["simulate"](samples)
    assert len(np.unique(ours.spike_steps)) > 2
    np.testing.assert_array_equal(spike_steps, ours.spike_steps)
    np.testing.assert_allclose(peaks, ours.peaks, atol=1e-12)
    script["predict"].__globals__["simulate"] = lambda _: (spike_steps, peaks)
    assert script["predict"](samples) == model.predict(new).tolist()


@pytest.mark.slow
@pytest.mark.parametrize("kind", ["rows", "nameless", "events"])
def test_the_script_runs_without_this_package(kind, tmp_path):
    events = "unit,trial,time (s),label\n" + "".join(
        f"n{index},{trial},{(time - 5) / 1000:.4f},{'ab'[trial % 2]}\n"
        for trial, spikes in enumerate(spike_problem()[0])
        for index, time in zip(*spikes, strict=True)
    )
    rows = FORMS["clean.csv"](SAMPLES["mixed"]).replace("Nord", "x''' + $y \\")
    write(tmp_path, "data.csv", {"rows": rows, "nameless": rows.partition("\n")[2], "events": events}[kind])
    run("train", "data.csv", "--out", "model.npz", "--no-figure")
    run("export", "model.npz", "--brian2", "network.py")
    for package in ("brian_caputron", "sklearn", "numba", "pandas"):
        write(tmp_path, f"{package}.py", "raise ImportError")

    def printed(*arguments):
        line, environment = [sys.executable, "network.py", *arguments], {**os.environ, "PYTHONUTF8": "1"}
        return subprocess.run(
            line, capture_output=True, encoding="utf-8", check=True, env=environment
        ).stdout.splitlines()

    expected = [line.split(",")[0] for line in run("predict", "model.npz", "data.csv").splitlines()[1:]]
    assert printed("data.csv") == expected
    assert printed()[0] in expected


def test_the_script_reads_and_writes_the_cells_that_predict_does(tmp_path, capsys, monkeypatch):
    shades = [" red", "dark\ngreen ", "Zu\u0308rich", 7.0, None]
    labels = ["big, red", '"best" grade', "two\nlines", "=1+1", "-3"]
    model = CaputronClassifier(random_state=0).fit(pd.DataFrame({" shade": shades * 6, "x": 1}), labels * 6)
    model.save("model.npz")
    write(tmp_path, "new.csv", 'x,Shade\n1,RED\n1,"dark\ngreen"\n,\n1,Zürich\n1,7.0\n1,NA\n')
    monkeypatch.setattr(sys, "argv", ["network.py", "new.csv"])
    runpy.run_path(str(write(tmp_path, "network.py", brian_script(model))), run_name="__main__")
    printed = capsys.readouterr().out
    cells = [cell for (cell,) in csv.reader(printed.splitlines(keepends=True))]
    assert cells == [*labels[:2], "", labels[2], "'=1+1", "-3"]
    assert printed == run("predict", "model.npz", "new.csv").partition("\n")[2]


def exported_graph(kernel, grid):
    """The graph from its file, the input spikes as counts (steps, samples, inputs), and our potentials."""
    X, y = spike_problem()
    model = CaputronClassifier(kernel=kernel, grid=grid, epochs=5, random_state=0).fit(X, y)
    model.save("model.npz")
    assert "winner-take-all" in run("export", "model.npz", "--nir", "model.nir")
    counts = np.zeros((grid.steps, *X.shape))
    for sample, (indices, times) in enumerate(X):
        np.add.at(counts[:, sample], (grid.step_of(times), indices), 1)
    return nir.read("model.nir"), counts, model.simulate(X, traces=True).traces.transpose(2, 0, 1)


def test_the_equations_of_the_nir_graph_give_our_potentials():
    graph, counts, ours = exported_graph(Kernel.normalized(10, 2.5), TimeGrid(80, 0.5))
    neurons, weights = graph.nodes["neurons"], graph.nodes["synapses"].weight
    tau_s, tau_m, r, w_in = neurons.tau_syn[0], neurons.tau_mem[0], neurons.r[0], neurons.w_in[0]
    one_step = expm(np.array([[-1 / tau_s, 0], [r / tau_m, -1 / tau_m]]) * graph.metadata["dt"])
    state = np.zeros((2, *ours.shape[1:]))
    for spikes, potentials in zip(counts, ours, strict=True):
        state = np.tensordot(one_step, state, 1)
        state[0] += w_in / tau_s * spikes @ weights.T
        np.testing.assert_allclose(state[1], potentials, atol=1e-12)
    assert ours.max() > neurons.v_threshold[0] == 1


@pytest.mark.slow
@pytest.mark.filterwarnings("ignore")
def test_snntorch_runs_the_nir_graph():
    torch = pytest.importorskip("torch", reason="needs the extra nir-reader")
    snntorch = pytest.importorskip("snntorch", reason="needs the extra nir-reader")
    from snntorch.import_nir import import_from_nir

    dt = 1e-4  # snnTorch's fixed step
    graph, counts, ours = exported_graph(Kernel(15, 5), TimeGrid(500, 1000 * dt))
    network = import_from_nir(graph)
    (neurons,) = (module for module in network.modules() if isinstance(module, snntorch.Synaptic))
    potentials, spikes = [], []
    with torch.no_grad():
        for step in torch.tensor(counts / dt, dtype=torch.float32):
            spikes.append(network(step)[0].numpy())
            potentials.append((neurons.mem / neurons.threshold).numpy())
    # It resets a neuron that has fired, which ours do not. And it shows a spike's effect one step sooner.
    before_spike = np.cumsum(spikes, axis=0)[:-1] == 0
    error = np.abs(np.array(potentials)[:-1] - ours[1:])[before_spike]
    assert error.max() < 0.02
    assert np.abs(np.array(potentials)[:-1] - 1.1 * ours[1:])[before_spike].max() > 0.03
    clear = np.abs(ours.max(axis=0) - 1) > 0.03
    fired = np.any(spikes, axis=0)[clear]
    np.testing.assert_array_equal(fired, (ours.max(axis=0) >= 1)[clear])
    assert 0 < fired.mean() < 1


@pytest.mark.slow
@pytest.mark.filterwarnings("ignore")
def test_rockpool_runs_the_nir_graph_with_the_settings_of_the_manual():
    torch = pytest.importorskip("torch", reason="needs the extra nir-reader")
    rockpool = pytest.importorskip("rockpool.nn.modules.torch.nir", reason="needs the extra nir-reader")

    graph, counts, ours = exported_graph(Kernel.normalized(10, 2.5), TimeGrid(80, 0.5))
    cuba, dt = graph.nodes["neurons"], graph.metadata["dt"]
    tau_m, tau_s = cuba.tau_mem[0], cuba.tau_syn[0]
    gain = cuba.r[0] * cuba.w_in[0] / (tau_m - tau_s) * (np.exp(dt / tau_s - dt / tau_m) - 1)
    network = rockpool.from_nir(graph)
    network.neurons.dt = dt
    network.neurons.threshold.data.fill_(1e9)  # so that no reset cuts a peak off

    def potentials(gain):
        network.neurons.reset_state()
        currents = gain * torch.tensor(counts).float().swapaxes(0, 1) @ network.synapses.weight
        recorded = network.neurons.evolve(currents, record=True)[2]
        return recorded["vmem"].detach().numpy().swapaxes(0, 1)

    np.testing.assert_allclose(potentials(gain)[:-1], ours[1:], atol=1e-4)  # it is one step sooner
    assert np.abs(potentials(1)[:-1] - ours[1:]).max() > 1


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["rows.npz"], "Say what to write"),
        (["rows.npz", "--brian2", "rows.npz"], "would overwrite"),
        (["rows.npz", "--brian2", "brian2.py"], "import itself"),
        (["rows.npz", "--nir", "absent/model.nir"], "no folder"),
        (["series.npz", "--nir", "model.nir"], "no spikes"),
    ],
)
def test_what_cannot_be_exported_is_refused(arguments, cause, iris):
    CaputronClassifier(epochs=1).fit(*iris).save("rows.npz")
    CumulantPerceptron(max_iter=1).fit(iris[0][::10], iris[1][::10]).save("series.npz")
    with pytest.raises((ValueError, OSError), match=cause):
        run("export", *arguments)

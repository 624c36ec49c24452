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
from brian_caputron.export.nir_graph import nir_graph
from brian_caputron.export.script import brian_script
from brian_caputron.spikes.encoders import LinearLatency
from tests.export.by_definition import run_graph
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


def exported_graph(kernel, grid, **settings):
    """The graph from its file, the input spikes as counts (steps, samples, inputs), and our potentials."""
    X, y = spike_problem()
    model = CaputronClassifier(kernel=kernel, grid=grid, epochs=5, random_state=0, **settings).fit(X, y)
    model.save("model.npz")
    assert "The answer is" in run("export", "model.npz", "--nir", "model.nir")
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
    assert 1 < ours.max() < neurons.v_threshold.min()


@pytest.mark.parametrize("readout", ["spike", "single"])
@pytest.mark.parametrize("others", [False, True])
def test_the_spikes_of_the_nir_graph_give_the_models_answers(readout, others):
    X, y = spike_problem()
    settings = {"readout": readout, "winner_take_all": others, "shunting": others, "neurons_per_class": 1}
    model = CaputronClassifier(epochs=5, random_state=0, **settings).fit(X, y > 0)
    graph, grid, answers = nir_graph(model), model.network_.grid, []
    for indices, times in model.encode(X):
        counts = np.zeros((grid.steps, X.n_inputs))
        np.add.at(counts, (grid.step_of(times), indices), 1)
        spikes = run_graph(graph, counts, graph.metadata["dt"])["output"]
        answers.append(spikes.any() if readout == "single" else spikes.argmax() % 2 == 1)
    assert answers == model.predict(X).tolist()
    assert 0 < np.mean(answers) < 1


@pytest.mark.parametrize("setting", ["winner_take_all", "shunting"])
def test_peaks_that_nir_cannot_give_are_refused(setting, iris):
    with pytest.raises(ValueError, match=f"{setting}=True"):
        nir_graph(CaputronClassifier(epochs=1, **{setting: True}).fit(*iris))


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
    potentials, threshold = [], graph.nodes["neurons"].v_threshold[0]
    with torch.no_grad():
        for step in torch.tensor(counts / dt, dtype=torch.float32):
            network(step)
            potentials.append((neurons.mem / neurons.threshold).numpy() * threshold)
    theirs = np.array(potentials)[:-1]  # it shows a spike's effect one step sooner
    assert np.abs(theirs - ours[1:]).max() < 0.02 * ours.max() < np.abs(theirs - 1.1 * ours[1:]).max()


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

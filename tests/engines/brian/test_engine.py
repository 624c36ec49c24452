import copy
import os
import subprocess
import sys
from dataclasses import replace

import brian2
import numpy as np
import pytest

from brian_caputron import CaputronClassifier, CaputronNetwork
from brian_caputron.brian import TempotronGroup, TempotronSynapses
from brian_caputron.engines.brian import copies
from brian_caputron.engines.brian.blocks import network as blocks
from brian_caputron.engines.brian.engine import Brian2Engine
from brian_caputron.model.depression import Depression
from tests.engines.drawn import random_network
from tests.engines.plain import plain_trial


@pytest.fixture
def few(iris):
    return iris[0][::10], iris[1][::10]


def paper(**overrides):
    return CaputronClassifier.from_paper("iris", **{"epochs": 3, "random_state": 0, **overrides})


def test_all_epochs_go_in_one_run_that_changes_nothing_global(few, monkeypatch):
    runs, run = [], brian2.Network.run
    monkeypatch.setattr(brian2.Network, "run", lambda *args, **kwargs: runs.append(run(*args, **kwargs)))
    before = dict(brian2.prefs), brian2.defaultclock.dt_, brian2.defaultclock.t_
    model = paper(backend="brian2").fit(*few)
    assert (len(runs), len(model.history_)) == (2, 3)  # the first run encodes
    assert before == (dict(brian2.prefs), brian2.defaultclock.dt_, brian2.defaultclock.t_)


def test_history_validation_and_partial_fit_match_the_fast_path(few):
    fast, brian = (
        paper(backend=name, epochs=2, momentum=0.5).fit(*few, validation=few).partial_fit(*few)
        for name in ("fast", "brian2")
    )
    np.testing.assert_allclose(brian.weights_, fast.weights_, atol=1e-10)
    np.testing.assert_allclose(brian.history_.tolist(), fast.history_.tolist(), atol=1e-10)


@pytest.mark.parametrize("depression", [None, Depression(0.5, 3.0)])
def test_a_line_learns_from_summed_input_as_from_every_synapse(few, depression):
    start = CaputronNetwork([], epochs=1, batch_size=4, random_state=0).fit(*few)
    start.learner_.plastic.network = replace(start.network_, depression=depression)
    summed, literal = (
        copy.deepcopy(start).set_params(backend=Brian2Engine(every_synapse)).partial_fit(*few)
        for every_synapse in (False, True)
    )
    for key, values in literal.network_.parameters.items():
        np.testing.assert_allclose(summed.network_.parameters[key], values, atol=1e-12)
    np.testing.assert_allclose(summed.history_.tolist(), literal.history_.tolist())


def test_samples_side_by_side_come_back_in_order(few, monkeypatch):
    monkeypatch.setattr(copies, "SYNAPSES_SIDE_BY_SIDE", 4 * 180)  # four rounds, the last one not full
    model = paper().fit(*few)
    fast, brian = (
        model.set_params(backend=name).simulate(few[0], traces=True) for name in ("fast", "brian2")
    )
    np.testing.assert_array_equal(brian.spike_steps, fast.spike_steps)
    np.testing.assert_allclose(brian.traces, fast.traces, atol=1e-12)


def test_a_run_that_brian2_stops_is_no_finished_fit(few):
    model = paper(backend="brian2")
    with pytest.raises(KeyboardInterrupt):
        model.fit(*few, progress=lambda *_: brian2.stop())  # as Brian2's handler of Ctrl-C does
    assert not hasattr(model, "classes_")


def test_overflow_stops_the_fit(few):
    with pytest.raises(ValueError, match="weights overflowed"):
        paper(backend="brian2", learning_rate=1e308).fit(*few)


@pytest.mark.slow
def test_works_without_a_compiler(tmp_path):
    script = (
        "from brian_caputron import CaputronClassifier as C; X = [[0], [1]];"
        "print(C.from_paper('iris', backend='brian2', random_state=0).fit(X, [3, 4]).predict(X))"
    )
    environment = {
        **os.environ,
        "PATH": str(tmp_path),
        "CC": "absent",
        "CXX": "absent",
        "HOME": str(tmp_path),
    }
    result = subprocess.run([sys.executable, "-c", script], env=environment, capture_output=True, text=True)
    assert (result.stdout, result.stderr) == ("[3 4]\n", "")


@pytest.mark.slow
@pytest.mark.usefixtures("fresh_brian2")
def test_the_layers_are_blocks_that_a_magic_run_finds():
    network, raster = random_network(1)
    layers = blocks.build_network(raster, network)
    assert [type(block) for block in layers][1:] == [TempotronGroup] * 2 + [TempotronSynapses] * 2
    for sample in range(2):
        brian2.run(layers.trial)
        expected = plain_trial(network, raster, sample)[-1][1].max(axis=1)
        np.testing.assert_allclose(layers.outputs.scores, expected, atol=1e-12)
        layers.reset_trial()


def test_too_many_synapses_are_refused_by_layer(monkeypatch):
    monkeypatch.setattr(blocks, "MAX_SYNAPSES", 50)
    network, raster = random_network(1)
    with pytest.raises(ValueError, match="of them in hidden layer 0; the limit is 50"):
        blocks.build_network(raster, network)

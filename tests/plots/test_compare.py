from pathlib import Path

import numpy as np
import pytest
from matplotlib.figure import Figure

from brian_caputron.compare import judge
from brian_caputron.plots.compare import mismatch_figure, plot_mismatch

TRIAL = {
    "steps": 3,
    "dt": 1,
    "tau_m": 15,
    "tau_s": 5,
    "v0": 1,
    "winner_take_all": True,
    "weights": [[1], [2]],
}
TRIAL.update(input_indices=[0], input_steps=[0], spike_steps=[-1, -1])
KERNEL = np.exp(-np.arange(3) / 15) - np.exp(-np.arange(3) / 5)


def lines_for(**answers):
    ax = Figure().subplots()
    verdict = judge({"version": 1, "trials": [{**TRIAL, **answers}]})
    assert plot_mismatch(verdict, ax) is ax
    return verdict, {line.get_label(): line for line in ax.lines}


def test_both_traces_of_the_neuron_that_differs_are_drawn():
    _, lines = lines_for(traces=[KERNEL, [0, 2 * KERNEL[1], 0.7]])
    np.testing.assert_allclose(lines["Expected"].get_ydata(), 2 * KERNEL)
    assert lines["Recorded"].get_ydata()[2] == 0.7
    assert lines["First difference"].get_xdata()[0] == 2


def test_a_record_without_traces_shows_its_spike():
    verdict, lines = lines_for(spike_steps=[1, -1])
    assert list(lines["Recorded spike"].get_xdata()) == [1]
    assert len(mismatch_figure(verdict).axes) == 1


def test_there_is_nothing_to_draw_of_agreement():
    with pytest.raises(ValueError, match="agrees"):
        plot_mismatch(judge(Path(__file__).parents[1] / "compare" / "samples" / "short_v1.json"))

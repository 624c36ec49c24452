from dataclasses import replace

import numpy as np

from brian_caputron import Kernel, TimeGrid
from brian_caputron.learning.peak_loss import PeakLoss
from brian_caputron.model.network import one_layer_network
from brian_caputron.model.record import Record


def trials(readout, spike_steps, peaks, **changes):
    steps, weights = np.array(spike_steps, dtype=np.int32), np.ones((len(peaks[0]), 1))
    network = replace(one_layer_network(weights, Kernel(), TimeGrid()), readout=readout, **changes)
    return network, Record(np.array(peaks), steps, steps)


# A tie, silence, and a late spike with a higher peak
THREE = [[4, 4], [-1, -1], [3, 9]], [[1.25, 1.5], [0.25, 0.5], [1.25, 2.0]]


def test_the_authors_give_ties_and_silence_to_the_first_class():
    assert PeakLoss().scores(*trials("spike", *THREE, resting_class=1)).tolist() == [[1, 1], [0, 0], [1, 0]]


def test_a_class_scores_its_highest_peak():
    assert PeakLoss(0, 2).scores(*trials("peak", [[-1] * 4], [[0.1, 0.4, 0.3, 0.2]])).tolist() == [[0.4, 0.3]]


def test_the_resting_class_wins_only_where_no_output_rises():
    scores = PeakLoss().scores(*trials("peak", [[-1] * 3] * 2, [[0.0, 0, 0], [1e-9, 0, 0]], resting_class=2))
    assert scores.argmax(axis=1).tolist() == [2, 0]


def test_a_single_neuron_answers_by_firing():
    scores = PeakLoss().scores(*trials("single", [[5], [-1]], [[1.0], [np.nextafter(1, 0)]]))
    assert scores.argmax(axis=1).tolist() == [1, 0]


def test_the_figures_count_loss_hits_ties_and_silence():
    figures = PeakLoss().figures(*trials("peak", *THREE), np.array([1, 1, 0]))
    assert figures == {"loss": 0.25 + 0.5 + 1.0, "accuracy": 2, "ties": 1, "silence": 1}

"""What the trainer resets, and trials as real experiments have them."""

import brian2 as b2
import numpy as np
import pytest
from brian2 import ms

from brian_caputron import SpikePatterns
from brian_caputron.brian import CaputronTrainer, PatternGroup, TempotronGroup
from tests.brian.blocks import DT, connected

pytestmark = pytest.mark.usefixtures("fresh_brian2")
TIMES = np.random.default_rng(0).integers(0, 10, (4, 6)) * ms
LABELS = [0, 1, 0, 1]
WEIGHTS = np.random.default_rng(1).random(12) / 2


def test_every_block_that_leads_to_the_outputs_is_reset_and_no_other():
    source = b2.SpikeGeneratorGroup(1, [0, 0], [0, 8] * ms, period=10 * ms, dt=DT)
    hidden, aside, outputs = (TempotronGroup(1, dt=DT) for _ in range(3))
    relay = b2.NeuronGroup(1, "x : 1", threshold="x > 0", reset="x = 0", dt=DT)
    relayed = b2.Synapses(hidden, relay, on_pre="x += 1")
    relayed.connect()
    blocks = connected(source, hidden, 50, delay=3 * ms), connected(source, aside, 50), relayed
    left_out, last = connected(aside, outputs, 1), connected(relay, outputs, 0.1)  # noqa: F841
    spikes, trainer = (
        [b2.SpikeMonitor(group) for group in (hidden, aside)],
        CaputronTrainer(last, [], 10 * ms),
    )
    trainer.learning = False
    b2.Network(source, hidden, aside, relay, outputs, blocks, last, spikes, trainer).run(30 * ms)
    np.testing.assert_allclose(spikes[0].t / ms, [4, 14, 24])
    assert spikes[1].num_spikes == 1


@pytest.mark.parametrize("by_hand", [False, True])
def test_an_input_group_further_up_moves_on_once(by_hand):
    source = PatternGroup(SpikePatterns.from_array(TIMES), dt=DT)
    hidden, outputs = TempotronGroup(2, dt=DT), TempotronGroup(2, dt=DT)
    first, second = connected(source, hidden, 3), connected(hidden, outputs, "rand()")
    trainer = CaputronTrainer(second, LABELS, 10 * ms, between_trials=source.reset_trial if by_hand else None)
    shown = b2.StateMonitor(source, "sample", 0, when="end")
    b2.Network(source, hidden, outputs, first, second, trainer, shown).run(40 * ms)
    assert shown.sample[0].tolist() == np.repeat(range(4), 10).tolist()


@pytest.mark.slow
def test_one_long_recording_further_up_plays_on():
    source = PatternGroup(SpikePatterns.from_events([([0, 0], [2, 15])]), dt=DT)
    hidden, outputs, spikes = TempotronGroup(1, dt=DT), TempotronGroup(2, dt=DT), b2.SpikeMonitor(source)
    first, second = connected(source, hidden, 30), connected(hidden, outputs, [0.1, 0.2])
    trainer = CaputronTrainer(second, [None] * 3, 10 * ms)
    b2.Network(source, hidden, outputs, first, second, trainer, spikes).run(30 * ms)
    np.testing.assert_allclose(spikes.t / ms, [2, 15])


def trained(source, labels, duration, **times):
    outputs = TempotronGroup(2, dt=DT)
    synapses = connected(source, outputs, WEIGHTS, delay=2 * ms)
    trainer, spikes = CaputronTrainer(synapses, labels, **times), b2.SpikeMonitor(outputs)
    network = b2.Network(source, outputs, synapses, trainer, spikes)
    network.run(duration)
    return synapses.w[:].tolist(), trainer.predictions.tolist(), spikes.t / ms


@pytest.mark.slow
def test_gaps_and_what_fires_in_them_change_nothing():
    patterns, lengths = SpikePatterns.from_array(TIMES), [12, 30, 17.4, 25] * ms
    onsets, in_gaps = [5, 17, 60, 90] * ms, [1, 4, 50, 59, 80, 89, 120] * ms
    *expected, _ = trained(PatternGroup(patterns, dt=DT), LABELS, 100 * ms, trial=lengths)
    assert len(expected[1]) == 4
    assert expected[0] != WEIGHTS.tolist()
    indices = np.r_[np.tile(range(6), 4), np.repeat(range(6), len(in_gaps))]
    times = np.r_[((TIMES + onsets[:, None]) / ms).ravel(), np.tile(in_gaps / ms, 6)] * ms
    for source in (PatternGroup(patterns, dt=DT), b2.SpikeGeneratorGroup(6, indices, times, dt=DT)):
        *found, fired = trained(source, LABELS, 140 * ms, trial=lengths, onsets=onsets)
        assert found == expected
        assert not ((fired >= 47) & (fired < 60) | (fired >= 115)).any()


def test_a_trial_without_a_label_is_answered_and_teaches_nothing():
    mixed = PatternGroup(SpikePatterns.from_array(TIMES), dt=DT)
    weights, answers, _ = trained(mixed, [0, None, np.nan, 1], 80 * ms, trial=20 * ms)
    labelled = PatternGroup(SpikePatterns.from_array(TIMES[[0, 3]]), dt=DT)
    assert weights == trained(labelled, [0, 1], 40 * ms, trial=20 * ms)[0] != WEIGHTS.tolist()
    assert len(answers) == 4


@pytest.mark.parametrize(
    ("labels", "times", "message"),
    [
        (
            [0, 1, 0],
            {"trial": 20 * ms, "onsets": [0, 20, 39] * ms},
            "sample 2 begins at 39.*sample 1 ends at 40",
        ),
        ([0, 1], {"trial": 5 * ms, "onsets": [20, 0] * ms}, "overlap.*sample 1"),
        ([0, 1], {"trial": [5, 0.1] * ms}, "sample 1 is shorter than dt"),
        ([0, 1], {"trial": 5 * ms, "onsets": [0, np.nan] * ms}, "onsets of sample 1"),
        ([0, 1], {"trial": [5, 5] * ms, "onsets": [0] * ms}, "1 onsets but 2 lengths"),
        ([0], {"trial": [5 * ms, 5 * ms]}, "2 trials but 1 labels"),
        ([-1, 1], {"trial": 5 * ms}, "None for a trial that only tests"),
    ],
)
def test_bad_trials_are_refused(labels, times, message):
    source, outputs = b2.PoissonGroup(1, 0 * b2.Hz, dt=DT), TempotronGroup(2, dt=DT)
    with pytest.raises(ValueError, match=message):
        CaputronTrainer(connected(source, outputs, 1), labels, **times)


@pytest.mark.parametrize("alpha", [0.8, 1])
def test_the_advice_for_zero_weights_works(alpha):
    source, outputs = PatternGroup(SpikePatterns.from_array(TIMES), dt=DT), TempotronGroup(2, dt=DT)
    synapses = connected(source, outputs, 0)
    network = b2.Network(source, outputs, synapses, CaputronTrainer(synapses, LABELS, 20 * ms, alpha))
    with pytest.warns(UserWarning, match="no weight above 0") as caught:
        network.run(20 * ms)
    synapses.w = next(str(one.message) for one in caught if "above 0" in str(one.message)).split('"')[1]
    start = synapses.w[:].copy()
    network.run(60 * ms)
    assert (synapses.w[:] != start).any()

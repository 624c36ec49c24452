import warnings

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from brian_caputron import CaputronClassifier
from brian_caputron.errors import TrainingWarning
from brian_caputron.io.hints import Hints
from brian_caputron.io.unlabelled import read_batches
from tests.io.forms import read, text_of, write

pytestmark = pytest.mark.filterwarnings("error")

HEADER = ["trial", "input", "time", "label"]
EVENTS = [[trial, (trial + n) % 3, 10 * n + trial, "ab"[trial % 2]] for trial in range(6) for n in range(3)]


def spikes(patterns):
    return [(indices.tolist(), times.round(9).tolist()) for indices, times in patterns]


EXPECTED = [([(t + n) % 3 for n in range(3)], [10 * n + t for n in range(3)]) for t in range(6)]


@pytest.mark.parametrize(
    ("rows", "flags"),
    [
        ([HEADER, *EVENTS], {}),
        ([row[::-1] for row in [HEADER, *EVENTS]], {}),
        ([HEADER, *sorted(EVENTS, key=lambda row: row[2])], {}),
        (
            [
                ["Trial no.", "unit_id", "Spike time (s)", "odour"],
                *([t, f"u{i}", s / 1000, y] for t, i, s, y in EVENTS),
            ],
            {},
        ),
        ([HEADER, *([t, float(i), s * 1000, y] for t, i, s, y in EVENTS)], {"time_unit": "us"}),
        ([HEADER, *([t, i, s - 200, y] for t, i, s, y in EVENTS)], {}),
        ([HEADER, *([t, i, s + 5000, y] for t, i, s, y in EVENTS)], {}),
        (EVENTS, {"kind": "events"}),
        ([["trial_idx", "synapse", "time_in_ms", "odour"], *EVENTS], {}),
        ([["", *HEADER], *([n, *row] for n, row in enumerate(EVENTS))], {}),
        ([HEADER, *([t, i, s, y if s < 10 else ""] for t, i, s, y in EVENTS)], {}),
        ([HEADER, *([t, i, s, y if s >= 20 else ""] for t, i, s, y in EVENTS)], {"label": "label"}),
    ],
)
def test_spike_events(tmp_path, rows, flags):
    dataset = read(tmp_path, text_of(rows), **flags)
    assert spikes(dataset.X) == EXPECTED
    assert dataset.y.tolist() == list("ababab")


@given(
    st.lists(st.tuples(st.integers(0, 3), st.integers(0, 20), st.integers(0, 99))), st.permutations(range(4))
)
def test_any_events_are_read_in_any_order_of_columns(tmp_path_factory, drawn, order):
    events = [(trial, 0, time) for trial in range(4) for time in (0, 50)] + drawn
    rows = [HEADER, *([*event, "ab"[event[0] % 2]] for event in events)]
    dataset = read(tmp_path_factory.mktemp("events"), text_of([row[n] for n in order] for row in rows))
    found = [
        (trial, *spike) for trial, own in enumerate(spikes(dataset.X)) for spike in zip(*own, strict=True)
    ]
    assert sorted(found) == sorted(events)
    assert dataset.y.tolist() == list("abab")


def test_a_silent_trial_is_kept(tmp_path):
    assert spikes(read(tmp_path, text_of([HEADER, *EVENTS, [9, "", "", "a"]])).X) == [*EXPECTED, ([], [])]


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        (EVENTS, "--kind events or --kind table"),
        ([["depth", *HEADER], *([7, *row] for row in EVENTS)], "--kind events or --kind table"),
        ([HEADER, *EVENTS, [0, 1, 5, "b"]], "trial '0' has the labels 'a' and 'b'"),
        ([HEADER, *EVENTS, [0, "", 5, "a"]], "line 20.*no input"),
        ([HEADER, *([t, i, s + 1000 * t, y] for t, i, s, y in EVENTS)], "start of its own trial"),
    ],
)
def test_unclear_events_are_refused(tmp_path, rows, message):
    with pytest.raises(ValueError, match=message):
        read(tmp_path, text_of(rows))


def test_a_trial_with_no_label_in_any_row_is_left_out(tmp_path):
    with pytest.warns(UserWarning, match="without a label: line 20"):
        assert spikes(read(tmp_path, text_of([HEADER, *EVENTS, [9, 0, 5, ""]])).X) == EXPECTED


def test_trial_numbers_that_start_again_draw_a_warning(tmp_path):
    content = text_of([["session", *HEADER], *([day, *row] for day in "12" for row in EVENTS)])
    with pytest.warns(UserWarning, match="trial '0' differ in column 'session'"):
        dataset = read(tmp_path, content, kind="events")
    model = CaputronClassifier(epochs=1, random_state=0).fit(dataset.X, dataset.y)
    with pytest.warns(UserWarning, match="trial '0' differ in column 'session'"):
        list(read_batches(tmp_path / "data.csv", model, Hints()))
    assert read(tmp_path, content, ignore=("session",)).rows == 6


def test_trials_are_told_apart_by_their_group(tmp_path):
    content = text_of([[*HEADER, "session"], *([*row, day] for day in "12" for row in EVENTS)])
    dataset = read(tmp_path, content, groups="session")
    assert (spikes(dataset.X), "".join(dataset.groups)) == (EXPECTED * 2, "111111222222")


def test_a_column_about_the_inputs_or_the_spikes_draws_no_warning(tmp_path):
    rows = [[row[1] > 0, n, *row] for n, row in enumerate(sorted(EVENTS, key=lambda row: row[1]))]
    assert read(tmp_path, text_of([["deep", "height", *HEADER], *rows]), kind="events").rows == 6


def test_times_that_look_like_seconds_draw_a_warning(tmp_path):
    with pytest.warns(UserWarning, match="--time-unit s"):
        read(tmp_path, text_of([HEADER, *([t, i, s / 1000, y] for t, i, s, y in EVENTS)]))


def test_a_spike_without_a_time_draws_a_warning(tmp_path):
    with pytest.warns(UserWarning, match="no spike in line 20"):
        assert spikes(read(tmp_path, text_of([HEADER, *EVENTS, [0, 1, "NA", "a"]])).X) == EXPECTED


def test_new_events_get_the_inputs_unit_and_origin_of_training(tmp_path):
    rows = [[t, f"u{i}", (s - 200) / 1000, y] for t, i, s, y in EVENTS]
    dataset = read(tmp_path, text_of([HEADER, *rows]), time_unit="s")
    model = CaputronClassifier(epochs=1, random_state=0).fit(dataset.X, dataset.y)
    dataset.layout.attach(model)
    with pytest.warns(UserWarning, match="ignored.*1 here.*'u9'"):
        (batch,) = read_batches(write(tmp_path, "new.csv", "7,u2,-0.19\n7,u9,-0.19\n"), model, Hints())
    assert (batch.trials, batch.X.n_inputs) == (["7"], 3)
    np.testing.assert_allclose(batch.X[0], [[2], [10]])


def test_inputs_keep_their_names_and_times_their_origin(tmp_path):
    X = read(tmp_path, text_of([HEADER, *([t, f"u{i}", s - 200, y] for t, i, s, y in EVENTS)])).X
    assert (X.names, X.start) == (("u0", "u1", "u2"), -200)


@pytest.mark.parametrize(
    ("header", "flags"), [(["trial", "time", "label"], {}), (["rep", "latency", "odour"], {"kind": "events"})]
)
def test_a_single_neuron_needs_no_input_column(tmp_path, header, flags):
    rows = [header, *([t, s, y] for t, _, s, y in EVENTS), [9, "", "a"]]
    dataset = read(tmp_path, text_of(rows), **flags)
    expected = [*(([0, 0, 0], times) for _, times in EXPECTED), ([], [])]
    assert spikes(dataset.X) == expected
    warnings.simplefilter("ignore", TrainingWarning)
    model = CaputronClassifier(epochs=1).fit(dataset.X, dataset.y)
    dataset.layout.attach(model)
    for new in (rows, [row[:2] for row in rows[1:]]):
        (batch,) = read_batches(write(tmp_path, "new.csv", text_of(new)), model, Hints())
        assert spikes(batch.X) == expected


@pytest.mark.parametrize(
    "rows",
    [
        [["rep", "latency", "odour"], *([t, s, y] for t, _, s, y in EVENTS)],
        [["trial", "time", "odour"], *([t // 2, s, y] for t, _, s, y in EVENTS)],
        [["trial_id", "time", "height", "odour"], *([t, s, i + 0.5, y] for t, i, s, y in EVENTS)],
    ],
)
def test_what_may_be_one_neurons_spikes_draws_a_warning(tmp_path, rows):
    warnings.filterwarnings("ignore", "The label is given away")
    with pytest.warns(UserWarning, match="looks like spike events.*--kind events"):
        read(tmp_path, text_of(rows))
    assert read(tmp_path, text_of(rows), kind="table").rows == len(EVENTS)


def test_a_window_is_cut_out_and_a_stray_early_spike_asks_for_one(tmp_path):
    content = text_of([HEADER, *EVENTS * 10, [0, 1, -999, "a"]])
    with pytest.warns(UserWarning, match="stray spike at -999 ms.*--window"):
        read(tmp_path, content)
    X = read(tmp_path, content, window=(10, 21)).X
    assert (X.start, X.duration, X.counts().sum(axis=1).tolist()) == (10, 11, [20, 10, 10, 10, 10, 10])


def test_new_events_on_the_recordings_clock_are_refused(tmp_path):
    dataset = read(tmp_path, text_of([HEADER, *EVENTS]))
    model = CaputronClassifier(epochs=1).fit(dataset.X, dataset.y)
    new = write(tmp_path, "new.csv", text_of([HEADER, *([t, i, s + 1000 * t, y] for t, i, s, y in EVENTS)]))
    with pytest.raises(ValueError, match="start of its own trial"):
        list(read_batches(new, model, Hints()))

import warnings

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from brian_caputron import CaputronClassifier
from brian_caputron.errors import TrainingWarning
from brian_caputron.io.hints import Hints
from brian_caputron.io.unlabelled import read_batches
from tests.io.forms import FORMS, ROWS, read, text_of, write

pytestmark = pytest.mark.filterwarnings("error", "ignore:It looks like `register_random`")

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
        ([[*HEADER[:3], "note"], *EVENTS], {}),
        ([[*HEADER, "notes"], *([t, i, s, y, "ok" * i] for t, i, s, y in EVENTS)], {}),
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
        ([HEADER, *EVENTS, [0, 1, 5, "b"]], "trial '0' has both 'a' and 'b' in column 'label'"),
        ([HEADER, *EVENTS, [0, "", 5, "a"]], "line 20.*no input"),
        ([HEADER, *([t, i, s + 1000 * t, y] for t, i, s, y in EVENTS)], "start of its own trial"),
        ([HEADER, *EVENTS, *EVENTS], "trial '0' begins again in line 20"),
        ([HEADER, *([t, i, s / 1000, y] for t, i, s, y in EVENTS)], "--time-unit s"),
        ([HEADER, *([t, 0, s / 5, "ab"[t % 2]] for t in range(6) for s in range(50))], "--time-unit s"),
        ([HEADER, *([t, i, s, "ab"[i > 0]] for t, i, s, _ in EVENTS)], "name the --label"),
        (
            [["day", *HEADER], *([d, t, i + 3 * d, s, y] for d in (0, 1) for t, i, s, y in EVENTS)],
            "as silent",
        ),
        (
            [["showing", "at", "odour"], *([t, s, y] for t, _, s, y in EVENTS)],
            "--kind events or --kind table",
        ),
        ([["trial", "height", "time", "odour"], *EVENTS], "--kind events or --kind table"),
    ],
)
def test_unclear_events_are_refused(tmp_path, rows, message):
    with pytest.raises(ValueError, match=message):
        read(tmp_path, text_of(rows))


def test_a_trial_with_no_label_in_any_row_is_left_out(tmp_path):
    with pytest.warns(UserWarning, match="without a label: line 20"):
        assert spikes(read(tmp_path, text_of([HEADER, *EVENTS, [9, 0, 5, ""]])).X) == EXPECTED


@pytest.mark.parametrize(("name", "flags"), [("Session", {}), ("lamp", {"kind": "events", "label": "label"})])
def test_trial_numbers_may_start_again_in_each_block(tmp_path, name, flags):
    content = text_of([[*HEADER, name], *([*row, day] for day in "12" for row in EVENTS)])
    dataset = read(tmp_path, content, **flags)
    assert (spikes(dataset.X), "".join(dataset.y)) == (EXPECTED * 2, "ab" * 6)
    model = CaputronClassifier(epochs=1, random_state=0).fit(dataset.X, dataset.y)
    (batch,) = read_batches(tmp_path / "data.csv", model, Hints())
    assert (spikes(batch.X), batch.trials[5:7]) == (EXPECTED * 2, ["1 5", "2 0"])


def test_trial_numbers_may_start_again_in_each_class(tmp_path):
    rows = [[t % 3, i, s, "ab"[t // 3] if s < 10 else ""] for t, i, s, _ in EVENTS]
    dataset = read(tmp_path, text_of([["repetition", *HEADER[1:]], *rows]))
    assert (spikes(dataset.X), "".join(dataset.y)) == (EXPECTED, "aaabbb")


def test_a_column_that_may_tell_trials_apart_is_a_question(tmp_path):
    content = text_of([["lamp", *HEADER], *([lamp, *row] for row in EVENTS for lamp in "12")])
    with pytest.raises(ValueError, match=r"both '1' and '2' in column 'lamp'.*--ignore"):
        read(tmp_path, content, kind="events")
    assert read(tmp_path, content, ignore=("lamp",)).rows == 6


def test_trials_are_told_apart_by_their_group(tmp_path):
    content = text_of([[*HEADER, "session"], *([*row, day] for day in "12" for row in EVENTS)])
    dataset = read(tmp_path, content, groups="session")
    assert (spikes(dataset.X), "".join(dataset.groups)) == (EXPECTED * 2, "111111222222")


def test_a_column_about_the_inputs_or_the_spikes_draws_no_warning(tmp_path):
    rows = [[row[1] > 0, n, *row] for n, row in enumerate(sorted(EVENTS, key=lambda row: row[1]))]
    assert read(tmp_path, text_of([["deep", "height", *HEADER], *rows]), kind="events").rows == 6


def test_a_row_without_a_time_is_no_spike(tmp_path):
    assert spikes(read(tmp_path, text_of([HEADER, *EVENTS, [0, 1, "NA", "a"]])).X) == EXPECTED


def test_a_trials_label_may_be_spelled_in_two_ways(tmp_path):
    rows = [
        [t, i, s, ("mint", "rose")[t % 2] if s < 20 else ("Mint", "ROSE")[t % 2]] for t, i, s, _ in EVENTS
    ]
    assert read(tmp_path, text_of([HEADER, *rows])).y.tolist() == ["mint", "rose"] * 3


def test_gaps_between_cells_ids_are_no_cells(tmp_path):
    rows = [[t, (4, 17, 230)[i], s, y] for t, i, s, y in EVENTS]
    X = read(tmp_path, text_of([["trial", "cluster", "time", "label"], *rows])).X
    assert (X.names, spikes(X)) == (("4", "17", "230"), EXPECTED)
    assert read(tmp_path, text_of([HEADER, *rows])).X.n_inputs == 231


def test_new_events_get_the_inputs_unit_and_origin_of_training(tmp_path):
    rows = [[t, f"u{i}", (s - 200) / 1000, y] for t, i, s, y in EVENTS]
    dataset = read(tmp_path, text_of([HEADER, *rows]), time_unit="s")
    model = CaputronClassifier(epochs=1, random_state=0).fit(dataset.X, dataset.y)
    dataset.layout.attach(model)
    with pytest.warns(UserWarning, match="ignored: 'u9'"):
        (batch,) = read_batches(write(tmp_path, "new.csv", "7,u2,-0.19\n7,u9,-0.19\n"), model, Hints())
    assert (batch.trials, batch.X.n_inputs) == (["7"], 3)
    np.testing.assert_allclose(batch.X[0], [[2], [10]])
    with pytest.raises(ValueError, match="does not know its inputs 'u9'"):
        list(read_batches(write(tmp_path, "new.csv", "7,u9,-0.19\n"), model, Hints()))


def test_inputs_keep_their_names_and_times_their_origin(tmp_path):
    X = read(tmp_path, text_of([HEADER, *([t, f"u{i}", s - 200, y] for t, i, s, y in EVENTS)])).X
    assert (X.names, X.start) == (("u0", "u1", "u2"), -200)


@pytest.mark.parametrize(
    ("header", "flags"),
    [
        (["trial", "time", "label"], {}),
        (["rep", "latency", "odour"], {}),
        (["n", "at", "odour"], {"kind": "events"}),
    ],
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
    "header", [["subject", "trial", "time", "label"], ["patient", "visit", "dose", "label"]]
)
def test_a_row_for_each_trial_of_each_subject_is_a_table(tmp_path, header):
    rows = [[n // 6, n % 6, 0.1 + n * 7 % 11, "ab"[n % 5 % 2]] for n in range(36)]
    assert read(tmp_path, text_of([header, *rows])).rows == 36


@pytest.mark.parametrize(("mark", "count"), [(-1, 1), (-999, 1), (-99999, 9), (9999, 1)])
def test_a_placeholder_does_not_set_the_window(tmp_path, mark, count):
    content = text_of([HEADER, *[[0, 1, mark, "a"]] * count, *EVENTS])
    with pytest.raises(ValueError, match=f"--missing {mark}. .*--window"):
        read(tmp_path, content)
    assert spikes(read(tmp_path, content, missing=(str(mark),)).X) == EXPECTED
    X = read(tmp_path, content, window=(10, 21)).X
    assert (X.start, X.duration, X.counts().sum(axis=1).tolist()) == (10, 11, [2, 1, 1, 1, 1, 1])


@pytest.mark.parametrize("form", FORMS)
def test_pandas_parser_reads_each_form_as_the_plain_one_does(tmp_path, monkeypatch, form):
    trials = [n // 6 for n in range(ROWS)]
    sample = {
        "trial": list(map(str, trials)),
        "unit": [f"u{n % 4}" for n in range(ROWS)],
        "time": [n * 37 % 100 + 0.25 for n in range(ROWS)],
        "odour": [("lime", "old rose")[trial % 2] for trial in trials],
    }
    monkeypatch.setattr("brian_caputron.io.tables.table.HEAD_ROWS", 14)
    found, content = [], FORMS[form](sample)
    for many in (ROWS * 2, 0):
        monkeypatch.setattr("brian_caputron.io.events.rows.MANY_LINES", many)
        try:
            dataset = read(tmp_path, content, form, kind="events")
            found.append((spikes(dataset.X), dataset.X.names, dataset.y.tolist(), dataset.notes))
        except ValueError as error:
            found.append(str(error))
    assert found[0] == found[1]
    assert form == "units.csv" or len(found[0][0]) == 6


def test_a_long_plain_file_is_left_to_pandas_and_its_lines_are_still_named(tmp_path, monkeypatch):
    rows = [[n // 2000, n % 7, f"{n % 500},5", "ab"[n // 2000 % 2]] for n in range(12_000)]
    monkeypatch.delattr("brian_caputron.io.tables.table.Table.blocks")
    assert read(tmp_path, text_of([HEADER, *rows], delimiter=";")).X.times.max() == 499.5
    with pytest.raises(ValueError, match=r"line 12003.*no input"):
        read(tmp_path, text_of([HEADER, *rows, [], [5, "", 3, "b"], rows[-1]], delimiter=";"))


def test_new_events_on_the_recordings_clock_are_refused(tmp_path):
    dataset = read(tmp_path, text_of([HEADER, *EVENTS]))
    model = CaputronClassifier(epochs=1).fit(dataset.X, dataset.y)
    new = write(tmp_path, "new.csv", text_of([HEADER, *([t, i, s + 1000 * t, y] for t, i, s, y in EVENTS)]))
    with pytest.raises(ValueError, match="start of its own trial"):
        list(read_batches(new, model, Hints()))

import json
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from brian_caputron.compare import export_cases, judge, record
from tests.compare.simulator import complete

SAMPLE = Path(__file__).with_name("samples") / "short_v1.json"


def sample(**changes):
    content = json.loads(SAMPLE.read_text())
    content["trials"][0].update(changes)
    return content


def test_the_stored_record_of_version_1_agrees():
    verdict = judge(SAMPLE)
    assert (verdict.agree, verdict.trials, verdict.with_traces, verdict.with_updates) == (True, 2, 1, 1)
    assert not judge(sample(spike_steps=[-1, -1])).agree


@pytest.mark.parametrize(
    ("field", "value"),
    [
        *((name, None) for name in ("weights", "input_indices", "input_steps", "spike_steps", "target")),
        ("steps", 2.5),
        ("steps", 10**9),
        ("dt", "0.1"),
        ("dt", -1),
        ("tau_m", [1, 2]),
        ("tau_s", 100),
        ("v0", 0),
        ("winner_take_all", "yes"),
        ("weights", [[1, 2, 3], [1, 2]]),
        ("weights", [[1, None, 3], [1, 2, 3]]),
        ("weights", [[[1]]]),
        ("weights", []),
        ("drives", [0.1]),
        ("input_indices", [1, 3]),
        ("input_steps", [0]),
        ("input_steps", [0, 0.5]),
        ("input_steps", [0, 6]),
        ("spike_steps", [1]),
        ("spike_steps", [-2, 1]),
        ("spike_steps", [None, 1]),
        ("traces", [[0, 0]] * 3),
        ("traces", [[0] * 7] * 2),
        ("update", [[0, 0]] * 3),
        ("target", 2),
        ("alpha", 1.5),
        ("gamma", 3),
        ("margin", -1),
        ("learning_rate", 0),
        ("neurons_per_class", 3),
        ("trace", [[0], [0]]),
    ],
)
def test_a_malformed_trial_gets_an_error_that_names_it_and_the_field(field, value):
    with pytest.raises(ValueError, match=rf"trials\[0\].*\b{field}\b"):
        judge(sample(**{field: value}))


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "not valid JSON"),
        ('{"version": 1, "trials": [{"traces": [[nan]]}]}', "not valid JSON.*column 40"),
        ("[" * 100_000, "not valid JSON"),
        ("[]", "'version' and 'trials'"),
        ('{"trials": []}', "'version' is missing"),
        ('{"version": 4, "trials": []}', "'version' is 4.*reads only the numbers 1, 2 and 3"),
        ('{"version": 1, "trials": []}', "'trials' must be a list of one or more"),
        ('{"version": 1, "trails": []}', "Did you mean 'trials'"),
    ],
    ids=range(8),
)
def test_a_malformed_file_is_named(tmp_path, text, message):
    (tmp_path / "mine.json").write_text(text)
    with pytest.raises(ValueError, match=f"mine.json.*{message}"):
        judge(tmp_path / "mine.json")


JSON = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.text("a1.", max_size=3),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.just("key"), inner, max_size=2),
    max_leaves=6,
)


@pytest.mark.parametrize("field", record.FIELDS)
@given(value=JSON)
def test_any_value_is_read_or_refused_by_name(field, value):
    try:
        message = None
        trials = record.read_record(sample(**{field: value}))
    except ValueError as error:
        message = str(error)
    assert len(trials) == 2 if message is None else field in message


def test_exported_cases_hold_no_answers(cases):
    with pytest.raises(ValueError, match="'spike_steps' is missing"):
        judge(cases)


def test_answers_can_stand_in_a_file_of_their_own(cases):
    def answers(*faults):
        trials = complete(cases, *faults)["trials"]
        return {"version": 1, "trials": [{name: trial[name] for name in record.ANSWERS} for trial in trials]}

    assert judge(answers(), cases).agree
    assert judge(answers("euler"), cases).cause == "forward Euler"
    with pytest.raises(ValueError, match="'trials' has 3 entries"):
        judge({"version": 1, "trials": answers()["trials"][:3]}, cases)


def test_matlabs_way_of_writing_lists_of_one_is_read(cases):
    trial = {**cases["trials"][1], "weights": [3.0, 0.5], "input_indices": 0, "input_steps": 3}
    trial.update(winner_take_all=1, steps=50.0, spike_steps=18, update=[0, 0])
    assert judge({"version": 1, "trials": trial}).agree
    assert not judge({"version": 1, "trials": {**trial, "spike_steps": 17}}).agree


def test_rs_way_of_writing_single_values_as_lists_is_read(cases):
    def boxed(*faults):
        trials = complete(cases, *faults)["trials"]
        return [{name: np.atleast_1d(value).tolist() for name, value in trial.items()} for trial in trials]

    assert judge({"version": [1], "trials": boxed()}).agree
    assert judge({"version": [1], "trials": boxed("gamma")}).cause == "Γ(α) for Γ(1−α)"
    trials = [{**trial, "winner_take_all": [False]} for trial in boxed("no winner")]
    assert judge({"version": [1], "trials": trials}).agree


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_file_saved_on_windows_is_read(tmp_path, encoding):
    (tmp_path / "r.json").write_text(SAMPLE.read_text(), encoding=encoding, newline="\r\n")
    assert judge(tmp_path / "r.json").agree


def test_sizes_past_the_limits_are_refused(monkeypatch):
    with pytest.raises(ValueError, match=r"'steps'.*limit"):
        judge(sample(steps=10**6, weights=np.ones((30, 3)).tolist()))
    monkeypatch.setattr(record, "MAX_BYTES", 100)
    with pytest.raises(ValueError, match="limit"):
        judge(SAMPLE)


def test_export_needs_the_model_and_its_data_together(tmp_path, iris):
    with pytest.raises(ValueError, match="together"):
        export_cases(tmp_path / "cases.json", None, *iris)

"""Version 2 of the record: delays, repeated firing, hidden layers and convolutions."""

import json
import re
from collections import Counter
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given

from brian_caputron import CaputronNetwork, Dense
from brian_caputron.compare import export_cases, judge
from brian_caputron.compare.layer_record import LAYER_FIELDS
from brian_caputron.compare.layered_cases import features_of
from brian_caputron.compare.record import LAYERED_ANSWERS, read_record
from tests.compare.layered_simulator import RESETS
from tests.compare.simulator import complete
from tests.compare.test_record import JSON

SAMPLE = Path(__file__).with_name("samples") / "short_v2.json"

SHOWN_BY_SPIKES = {
    **dict.fromkeys(["passes on late", "longer delays", "counts from 1"], "off-by-one step"),
    **dict.fromkeys(RESETS, "wrong reset"),
    "output >": "> for >=",
    "euler": "forward Euler",
}
CAUSES = {
    **SHOWN_BY_SPIKES,
    "monitor at end": "V after the reset",
    "no v0 in K": "K without v0",
    "K before the peak": "off-by-one step",
}
# The package has no name or formula for these.
MEASURED = {
    "no delays": ("input", "weights of 2 in step 3, where 0 should"),
    "delays in ms": ("input", "weights of 0 in step 10, where 2 should"),
    "true convolution": ("input", "weights of 2 in step 3, where -1 should"),
    "no bias": ("input", "V is 0 in step 0, not 0.45"),
    "first kernel": ("decay", "as if τ were 8 and 2 ms, not 5 and 1"),
    "faster": ("decay", f"as if τ were {8 / 1.01:.5g} and {2 / 1.01:.5g} ms"),
    "no reset": ("reset", "took 1 less from a than 'subtract' does"),
    "no softmax": ("Ψ", "has a Ψ of"),
    "factor not normalised": ("Ψ or factor", "times the right one"),
    "low surrogate": ("backward pass", "0.8 times its right one."),
    "narrow surrogate": ("backward pass", "layer 0, the layers above learn rightly"),
    "no delays on the way back": ("backward pass", "layer 0, the layers above learn rightly"),
}


def sample(layer=None, **changes):
    content = json.loads(SAMPLE.read_text())
    trial = content["trials"][0]
    (trial if layer is None else trial["layers"][layer]).update(changes)
    return content


def test_a_correct_simulator_agrees_on_both_kinds_of_trial(exported):
    cases = exported(features="all")
    verdict = judge(complete(cases))
    assert (cases["version"], verdict.agree, verdict.borderline) == (2, True, 0)
    assert 0 < verdict.with_updates < verdict.with_traces == len(cases["trials"])


@pytest.mark.parametrize("fault", CAUSES)
def test_each_fault_is_named(layered, fault):
    assert judge(complete(layered, fault)).cause == CAUSES[fault]


@pytest.mark.parametrize("fault", MEASURED)
def test_a_fault_without_a_name_gets_its_stage_and_what_it_computes(layered, fault):
    verdict, (stage, measured) = judge(complete(layered, fault)), MEASURED[fault]
    assert verdict.stage == stage
    assert measured in verdict.explanation


@pytest.mark.parametrize("features", ["learning", "learning, convolutions", "all, learning"])
def test_updates_come_in_version_3(exported, features):
    cases = exported(features=features)
    assert (cases["version"], judge(complete(cases)).agree) == (3, True)
    assert judge(complete(cases, "no softmax")).disagreements == 6
    with pytest.raises(ValueError, match="'version' must be 3"):
        judge({**complete(cases), "version": 2})


def test_the_stored_record_of_version_3_agrees_and_a_wrong_update_is_located():
    record = json.loads(SAMPLE.with_name("short_v3.json").read_text())
    assert (judge(record).agree, judge(record).with_updates) == (True, 1)
    update = record["trials"][0]["update"]
    update[0][1][0][1] += 1e-6
    assert (judge(record).layer, judge(record).neuron, judge(record).stage) == (0, 1, "backward pass")
    for malformed in (update[:1], update[::-1]):
        with pytest.raises(ValueError, match=r"trials\[0\].*'update'"):
            judge({"version": 3, "trials": {**record["trials"][0], "update": malformed}})


@pytest.mark.parametrize("fault", SHOWN_BY_SPIKES)
def test_spikes_alone_name_it(layered, fault):
    assert judge(complete(layered, fault, keep=["spike_indices", "spike_steps"])).cause == CAUSES[fault]


@pytest.mark.parametrize(
    ("feature", "fault"),
    [
        ("delays", "no delays"),
        ("subtract", "always to zero"),
        ("zero", "always subtracts"),
        ("bias", "no bias"),
        ("hidden", "passes on late"),
        ("convolutions", "true convolution"),
    ],
)
def test_a_simulator_gets_the_features_that_it_asks_for_and_no_other(exported, feature, fault):
    cases = exported(features=[feature])
    record = complete(cases)
    assert set().union(*(features_of(case.network) for case, _ in read_record(record))) == {feature}
    assert judge(record).agree
    assert judge(complete(cases, fault)).stage in ("input", "reset")


def test_a_trained_network_gives_its_own_trials_and_the_cases_of_its_features(exported, iris):
    X, y = (values[::15] for values in iris)
    model = CaputronNetwork([Dense(4, delays=2, reset="zero")], epochs=2, random_state=0)
    cases = exported(model, X, y)
    trials = read_record(complete(cases))
    assert set().union(*(features_of(case.network) for case, _ in trials)) == {
        "delays",
        "zero",
        "bias",
        "hidden",
    }
    assert judge(complete(cases)).agree
    scores = [answer.traces[4:].max(axis=1) for _, answer in trials[-len(X) :]]
    np.testing.assert_allclose(scores, model.fit(X, y).decision_function(X), atol=1e-12)


def test_by_default_the_cases_are_of_version_1(cases, tmp_path):
    assert cases["version"] == 1
    assert all("weights" in case for case in cases["trials"])
    for features in (["delay"], ""):
        with pytest.raises(ValueError, match=r"features.*'delays'"):
            export_cases(tmp_path / "cases.json", features=features)


def test_every_random_layer_fires(layered):
    for case, answer in read_record(complete(layered)):
        if case.note == "weights of both signs":
            assert set(map(case.layer_of, answer.spike_indices)) == set(range(len(case.network.layers)))
            assert max(Counter(answer.spike_indices).values()) > 1


def test_the_stored_record_of_version_2_agrees_and_a_lost_spike_is_located():
    assert (judge(SAMPLE).agree, judge(SAMPLE).trials) == (True, 3)
    trial = sample()["trials"][0]
    verdict = judge(sample(spike_indices=trial["spike_indices"][:-1], spike_steps=trial["spike_steps"][:-1]))
    assert (verdict.sample, verdict.layer, verdict.neuron, verdict.step) == (
        0,
        1,
        2,
        trial["spike_steps"][-1],
    )
    assert f"layer 1, neuron 2, step {verdict.step}: spikes 0, expected 1" in str(verdict)
    assert not judge(
        sample(spike_indices=trial["spike_indices"] * 2, spike_steps=trial["spike_steps"] * 2)
    ).agree


def test_the_manuals_records_of_both_versions_agree(pytestconfig):
    manual = (pytestconfig.rootpath / "docs" / "simulators.md").read_text(encoding="utf-8")
    records = [json.loads(block) for block in re.findall(r"```json\n(.*?)```", manual, re.DOTALL)]
    assert [(record["version"], judge(record).agree) for record in records] == [(1, True), (2, True)]


def test_a_spike_that_hangs_on_rounding_is_counted_apart():
    def judged(bias):
        layer = {"tau_m": 8, "tau_s": 2, "v0": 1, "reset": "once", "bias": bias, "weights": 0}
        silence = dict.fromkeys(("input_indices", "input_steps", "spike_indices", "spike_steps"), ())
        return judge({"version": 2, "steps": 5, "dt": 1, "trials": {"layers": layer, **silence}})

    assert (judged(1 + 1e-14).agree, judged(1 + 1e-14).borderline) == (True, 1)
    assert not judged(1 + 1e-11).agree


def test_answers_can_stand_in_a_file_of_their_own(layered):
    trials = [{name: trial[name] for name in LAYERED_ANSWERS} for trial in complete(layered)["trials"]]
    assert judge({"version": 3, "trials": trials}, layered).agree


def test_layers_can_stand_at_the_top_for_the_trials_without_weights():
    record = sample()
    record["layers"] = record["trials"][0].pop("layers")
    assert judge(record).agree


@pytest.mark.parametrize(
    ("layer", "field", "value"),
    [
        (None, "layers", []),
        (None, "spike_indices", None),
        (None, "spike_indices", [3]),
        (None, "spike_steps", [1]),
        (None, "traces", [[0] * 12] * 2),
        (None, "traces", [[0] * 5] * 3),
        (None, "update", [[0]]),
        (None, "shunting", True),
        (None, "steps", 1_000_000),
        (0, "delays", [0]),
        (0, "delays", [3, 0]),
        (0, "delays", [0, 0.5]),
        (0, "bias", [0]),
        (0, "reset", "hard"),
        (0, "reset", None),
        (0, "stride", 2),
        (0, "tau", 5),
        (1, "weights", [[[1.0]]]),
        (1, "input_shape", [1, 1, 2]),
    ],
)
def test_a_malformed_trial_gets_an_error_that_names_it_and_the_field(layer, field, value):
    with pytest.raises(ValueError, match=rf"trials\[0\].*\b{field}\b"):
        judge(sample(layer, **{field: value}))


def test_layers_in_version_1_are_refused_with_the_remedy():
    with pytest.raises(ValueError, match="'version' must be 2"):
        judge({**sample(), "version": 1})


@pytest.mark.slow
@pytest.mark.parametrize("field", LAYER_FIELDS)
@given(value=JSON)
def test_any_value_in_a_layer_is_read_or_refused_by_name(field, value):
    try:
        message = None
        trials = read_record(sample(0, **{field: value}))
    except ValueError as error:
        message = str(error)
    assert len(trials) == 3 if message is None else field in message

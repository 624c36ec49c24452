"""Version 3 of the record: loops, time scales, drive and synapses that tire."""

import json
from pathlib import Path

import numpy as np
import pytest

from brian_caputron import CaputronNetwork, Recurrent, SpikePatterns
from brian_caputron.compare import judge
from brian_caputron.compare.layered_cases import features_of
from brian_caputron.compare.record import read_record
from tests.compare.simulator import complete

SAMPLE = Path(__file__).with_name("samples") / "memory_v3.json"
FEATURES = ("recurrent", "time_scales", "drive", "depression")


@pytest.fixture(scope="module")
def everything(exported):
    return exported(features=["all", "learning", *FEATURES])


def layered_only(cases):
    return {**cases, "trials": [trial for trial in cases["trials"] if "layers" in trial]}


def test_a_correct_simulator_agrees_on_all_features_together(everything):
    verdict = judge(complete(everything))
    assert (verdict.agree, verdict.borderline) == (True, 0)


@pytest.mark.parametrize("feature", FEATURES)
def test_a_feature_comes_alone_and_a_simulator_that_ignores_it_is_told_so(exported, feature):
    cases = exported(features=feature)
    record = complete(cases)
    assert set().union(*(features_of(case.network) for case, _ in read_record(record))) == {feature}
    assert (cases["version"], judge(record).agree) == (3, True)
    for keep in (["traces"], []):
        faulty = complete(cases, f"no {feature}", keep=["spike_indices", "spike_steps", *keep])
        assert judge(faulty).cause == f"ignored {feature}"
    with pytest.raises(ValueError, match=f"'{feature}', so 'version' must be 3"):
        judge({**record, "version": 2})


@pytest.mark.parametrize(
    ("faults", "stage", "told"),
    [
        (["no drive", "no depression"], "input", "without drive and depression"),
        (["loop from by to"], "input", "gets weights of -0.4 in step 5, where 1.8 should arrive"),
        (["slow loop"], "input", "gets weights of 0 in step 5, where 1.8 should arrive"),
        (["a step's spikes count alike"], "input", "gets weights of 1.2 in step 3, where 0.985908 should"),
        (["euler"], "decay", "forward Euler"),
        (["faster"], "decay", "wrong decay"),
        (["output >"], "threshold", "> for >="),
        (["no v0 in K"], "K", "K without v0"),
    ],
)
def test_other_faults_are_measured_among_them(everything, faults, stage, told):
    verdict = judge(complete(layered_only(everything), *faults))
    assert verdict.stage == stage
    assert told in f"{verdict.cause} {verdict.explanation}"


def test_a_trained_network_gives_trials_whose_mean_potentials_are_its_scores(exported):
    X, y = SpikePatterns.from_events([([0, 1, 0], [2, 8, 9]), ([0, 1, 1], [8, 2, 3])] * 2), [0, 1, 2, 0]
    model = CaputronNetwork([Recurrent(5)], depression=1, epochs=2, random_state=0).fit(X, y)
    record = complete(exported(model, X, y))
    trials = read_record(record)[-len(y) :]
    assert features_of(trials[0][0].network) >= set(FEATURES)
    assert judge(record).agree
    scores = [answer.traces[5:].mean(axis=1) for _, answer in trials]
    np.testing.assert_allclose(scores, model.decision_function(X), atol=1e-12)


@pytest.mark.parametrize("field", FEATURES)
def test_the_stored_record_agrees_and_needs_each_field(field):
    record = json.loads(SAMPLE.read_text())
    assert judge(record).agree
    if field == "depression":
        record[field] = 0
    else:
        del record["trials"][0]["layers"][0][field]
    assert not judge(record).agree


@pytest.mark.parametrize(
    ("field", "value"),
    [
        ("recurrent", [1, 2]),
        ("time_scales", [1, 0]),
        ("drive", [0.1]),
        ("depression", -1),
        ("recovery", 0),
        ("update", [[0], [0]]),
    ],
)
def test_a_malformed_field_is_named(field, value):
    record = json.loads(SAMPLE.read_text())
    (trial,) = record["trials"]
    (trial["layers"][0] if field in FEATURES[:3] else trial)[field] = value
    with pytest.raises(ValueError, match=rf"trials\[0\].*\b{field}\b"):
        judge(record)


def test_a_trial_of_the_classifier_refuses_depression(cases):
    trial = complete({"trials": cases["trials"][:1]})["trials"][0]
    with pytest.raises(ValueError, match="'depression' goes with 'layers'"):
        judge({"version": 3, "trials": {**trial, "depression": 1, "recovery": 5}})

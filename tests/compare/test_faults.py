import numpy as np
import pytest

from brian_caputron import CaputronClassifier
from brian_caputron.compare import judge
from brian_caputron.compare.faults import simulate
from brian_caputron.compare.record import ANSWERS, FIELDS, read_record
from brian_caputron.compare.reference import expected_of
from brian_caputron.compare.variant import Variant
from tests.compare.simulator import complete
from tests.networks import random_problem

SHOWN_BY_SPIKES = {
    "counts from 1": "off-by-one step",
    "delayed input": "off-by-one step",
    "input before decay": "off-by-one step",
    "threshold before decay": "off-by-one step",
    "encoder >": "> for >=",
    "output >": "> for >=",
    "normalised": "normalised kernel",
    "euler": "forward Euler",
    "no winner": "no winner-take-all",
    "float32": "float32 rounding",
    "always a winner": "always winner-take-all",
    "double spike once": "merged spikes",
    "v0 of 1": "ignored v0",
    "the paper's dt": "ignored dt",
    "the paper's taus": "ignored time constants",
    "longer tau": "unknown",
    "higher threshold": "unknown",
}
CAUSES = {
    **SHOWN_BY_SPIKES,
    "monitor at start": "off-by-one step",
    "gamma": "Γ(α) for Γ(1−α)",
    "lowest of all rows": "c of the whole matrix",
    "descends": "flipped sign",
    "larger steps": "constant factor",
    "last class": "target −1 as a class",
    "shunts early": "off-by-one step",
    "never shunts": "ignored shunting",
    "always shunts": "ignored shunting",
    "no margin": "ignored margin",
    "always Γ(1−α)": "ignored gamma",
    "always Γ(α)": "Γ(α) for Γ(1−α)",
    "one neuron for a class": "ignored neurons_per_class",
    "α of 1": "ignored alpha",
    "the paper's rate": "ignored learning_rate",
}


def rewritten(record, number):
    """With each answer's floats passed through ``number``, as a program's printf would."""
    for trial in record["trials"]:
        for name in ("traces", "update"):
            trial[name] = [[float(number(value)) for value in row] for row in trial[name]]
    return record


def test_a_correct_simulator_agrees(cases):
    verdict = judge(complete(cases))
    assert (verdict.agree, verdict.borderline, verdict.cause, verdict.sample) == (True, 0, None, None)
    assert verdict.trials == verdict.with_traces == verdict.with_updates == len(cases["trials"])


@pytest.mark.parametrize("field", [name for name in FIELDS if name not in ANSWERS])
def test_every_field_varies_among_the_cases(cases, field):
    assert len({repr(case[field]) for case in cases["trials"] if field in case}) > 1


def test_a_constant_factor_is_measured_but_not_from_one_number(cases):
    assert judge(complete(cases, "larger steps")).explanation == "Every update is 2.5 times the right one."
    assert judge(complete({**cases, "trials": cases["trials"][:1]}, "larger steps")).cause == "unknown"


@pytest.mark.parametrize("fault", CAUSES)
def test_each_fault_is_named(cases, fault):
    verdict = judge(complete(cases, fault))
    assert (verdict.agree, verdict.cause) == (False, CAUSES[fault])
    assert f"Likely cause: {CAUSES[fault]}." in str(verdict)


@pytest.mark.slow
@pytest.mark.parametrize("fault", SHOWN_BY_SPIKES)
def test_spike_steps_alone_name_it(cases, fault):
    assert judge(complete(cases, fault, keep=["spike_steps"])).cause == SHOWN_BY_SPIKES[fault]


@pytest.mark.parametrize(
    "faults",
    [
        ("euler", "gamma"),
        ("counts from 1", "no winner"),
        ("normalised", "float32"),
        ("never shunts", "no margin"),
        ("euler", "larger steps"),
    ],
)
def test_two_faults_at_once_are_both_named(cases, faults):
    assert judge(complete(cases, *faults)).cause == " and ".join(CAUSES[fault] for fault in faults)


def test_a_known_fault_does_not_cover_for_an_unknown_one(cases):
    assert judge(complete(cases, "gamma", "higher threshold")).cause == "unknown"


def test_a_small_error_in_doubles_is_not_blamed_on_float32(cases):
    assert judge(rewritten(complete(cases), lambda value: value * (1 + 1e-7))).cause == "unknown"


@pytest.mark.parametrize(
    ("faults", "number", "cause"),
    [
        ((), "{:.15g}".format, None),
        ((), "{:g}".format, "too few digits"),
        ((), "{:f}".format, "too few digits"),
        ((), "{:.8f}".format, "too few digits"),
        (("float32",), "{:.9g}".format, "float32 rounding"),
        (("float32",), lambda value: str(np.float32(value)), "float32 rounding"),
    ],
)
def test_printing_is_told_from_arithmetic(cases, faults, number, cause):
    assert judge(rewritten(complete(cases, *faults), number)).cause == cause


def test_the_first_difference_is_located(cases):
    record = complete(cases)
    record["trials"][5]["traces"][1][12] += 1e-3
    record["trials"][5]["traces"][0][13] += 1e-3
    record["trials"][7]["spike_steps"][0] = 3
    verdict = judge(record)
    assert (verdict.sample, verdict.neuron, verdict.step, verdict.disagreements) == (5, 1, 12, 2)
    assert verdict.cause == "unknown"


def test_a_wrong_spike_gets_the_exact_solvers_opinion(cases):
    report = str(judge(complete(cases, "counts from 1")))
    assert "sample 1 ('the target fires'), neuron 0, step 18: spike step 19, expected 18." in report
    assert "reaches 1 at 5.38987 ms (step 17.61)" in report


def test_a_nan_is_a_difference(cases):
    record = complete(cases)
    record["trials"][0]["update"][1][2] = None
    assert "update of weight 2 nan, expected 0" in str(judge(record))


def test_a_decision_that_hangs_on_rounding_is_counted_apart(cases):
    case = cases["trials"][0]
    peak = np.max(complete({"trials": [case]})["trials"][0]["traces"])

    def judged(distance):
        weights = (np.array(case["weights"]) * (1 + distance) / peak).tolist()
        return judge({"version": 1, "trials": [{**case, "weights": weights, "spike_steps": [-1, -1]}]})

    assert (judged(1e-14).agree, judged(1e-14).borderline) == (True, 1)
    assert (judged(1e-11).agree, judged(1e-11).borderline) == (False, 0)


def test_a_simulator_whose_own_v_rounds_below_1_is_not_accused_of_a_strict_threshold(cases):
    record = complete(cases, "output >")
    trial = next(trial for trial in record["trials"] if trial["note"] == "V is exactly 1")
    trial["traces"][0][2] = np.nextafter(1, 0)
    assert (judge(record).agree, judge(record).borderline) == (True, 1)


def test_iris_alone_hides_a_strict_threshold_but_its_export_does_not(exported, iris, cases):
    X, y = iris
    model = CaputronClassifier.from_paper("iris", random_state=0)
    record = complete(exported(model, X[::5], y[::5]), "output >", "encoder >")
    assert judge(record).cause == "> for >="
    own = judge({**record, "trials": record["trials"][len(cases["trials"]) :]})
    assert (own.agree, own.trials) == (True, 30)


@pytest.mark.parametrize("seed", [0, 1, 4, 6, 9, 11, 13])
def test_every_option_survives_the_export_and_the_faultless_variant_is_right(exported, seed):
    record = complete(exported(*random_problem(seed)))
    assert judge(record).agree
    for case, _ in read_record(record):
        plain, fast = simulate(case, Variant()), expected_of(case)
        np.testing.assert_array_equal(plain.spike_steps, fast.spike_steps)
        np.testing.assert_allclose(plain.traces, fast.traces, rtol=0, atol=1e-12)
        np.testing.assert_allclose(plain.update, fast.update, rtol=0, atol=1e-12)

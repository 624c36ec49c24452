import math

import numpy as np
import pytest

from brian_caputron import CaputronClassifier
from brian_caputron.compare import judge
from brian_caputron.compare.record import ANSWERS, FIELDS
from tests.compare.simulator import complete
from tests.networks import random_problem

SHOWN_BY_SPIKES = {
    "counts from 1": ("threshold", "off-by-one step"),
    "delayed input": ("input", "off-by-one step"),
    "input before decay": ("input", "off-by-one step"),
    "threshold before decay": ("threshold", "off-by-one step"),
    "output >": ("threshold", "> for >="),
    "higher threshold": ("threshold", "wrong level"),
    "normalised": ("input", "normalised kernel"),
    "v0 of 1": ("input", "ignored v0"),
    "euler": ("decay", "forward Euler"),
    "backward euler": ("decay", "backward Euler"),
    "no winner": ("winner", "no winner-take-all"),
    "always a winner": ("winner", "always winner-take-all"),
    "one winner": ("winner", "one winner in a tie"),
    "float32": ("precision", "float32 rounding"),
}
CAUSES = {
    **SHOWN_BY_SPIKES,
    "monitor at start": ("input", "off-by-one step"),
    **dict.fromkeys(["shunts early", "never shunts", "always shunts"], ("input", "wrong shunting")),
    "peak at the spike": ("peak", "K at the threshold crossing"),
    "descends": ("Ψ", "flipped sign"),
    "no v0 in K": ("K", "K without v0"),
    **dict.fromkeys(["gamma", "always Γ(α)", "always Γ(1−α)"], ("factor", "Γ(α) for Γ(1−α)")),
    "lowest of all rows": ("factor", "c of the whole matrix"),
    "α of 1": ("factor", "ignored alpha"),
    "the paper's rate": ("factor", "ignored learning_rate"),
}
# The package has no name or formula for these. The numbers follow from the planted fault and the case.
MEASURED = {
    "input times dt": ("input", f"times {15 / 49:.6g}, where v0 is 1"),
    "no inhibition": ("input", "weights of 0 in step 1, where -1 should"),
    "double spike once": ("input", "weights of 1.5 in step 3, where 3 should"),
    "encoder >": ("input", "weights of 0 in step 7, where 6 should"),
    "longer tau": ("decay", "as if τ were 15.15 and 5 ms"),
    "trapezoid": ("decay", f"b by {(2 - 3 / 49) / (2 + 3 / 49):.6g}"),
    "the paper's taus": ("decay", "as if τ were 15 and 5 ms"),
    "the paper's dt": ("decay", f"a by {np.exp(-15 / 49 / 10):.6g}"),
    "resets": ("reset", "V is 0 in step 9"),
    "K at the end": ("peak", "takes K at step 49"),
    "only raises": ("Ψ", "a Ψ of 0, where it should have 1"),
    "last class": ("Ψ", "a Ψ of 0, where it should have 1"),
    "no margin": ("Ψ", "a Ψ of 0, where it should have -1"),
    "one neuron for a class": ("Ψ", "a Ψ of -1, where it should have 0"),
    "slow part as K": ("K", f"a K of {np.exp(-4 / 49):.5g}"),
    "last spike in K": ("K", "neuron 0's weight 0 has a K of"),
    "larger steps": ("factor", "2.5 times the right one"),
    "no 1 − α": ("factor", "0.2 times the right one"),
    "power of α": ("factor", "to the power 1. c is its own lowest weight, and 1 − alpha is 0."),
    "size of the weight": ("factor", f"a factor of {2**0.2 / math.gamma(1.2):.6g}"),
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


def test_one_number_is_not_taken_for_a_constant_factor(cases):
    assert judge(complete({**cases, "trials": cases["trials"][:1]}, "larger steps")).cause == "unknown"


@pytest.mark.parametrize("fault", CAUSES)
def test_each_fault_is_named(cases, fault):
    verdict = judge(complete(cases, fault))
    assert (verdict.agree, verdict.stage, verdict.cause) == (False, *CAUSES[fault])
    assert f"First wrong stage: {verdict.stage}.\nLikely cause: {verdict.cause}." in str(verdict)


@pytest.mark.parametrize("fault", MEASURED)
def test_a_fault_without_a_name_gets_its_stage_and_what_it_computes(cases, fault):
    verdict, (stage, measured) = judge(complete(cases, fault)), MEASURED[fault]
    assert verdict.stage == stage
    assert measured in verdict.explanation


@pytest.mark.parametrize("fault", SHOWN_BY_SPIKES)
def test_spike_steps_alone_name_it(cases, fault):
    verdict, (stage, cause) = judge(complete(cases, fault, keep=["spike_steps"])), SHOWN_BY_SPIKES[fault]
    assert verdict.cause == cause
    assert stage in verdict.stage


def test_spike_steps_that_cannot_tell_the_stage_ask_for_traces(cases):
    verdict = judge(complete(cases, "no inhibition", keep=["spike_steps"]))
    assert (verdict.stage, verdict.cause) == ("input, decay or threshold", "unknown")
    assert "Add traces" in verdict.explanation


@pytest.mark.parametrize(
    ("first", "later"),
    [
        ("backward euler", "gamma"),
        ("counts from 1", "no winner"),
        ("one winner", "no v0 in K"),
        ("peak at the spike", "larger steps"),
        *(
            (fault, "float32")
            for fault in ("normalised", "backward euler", "no v0 in K", "peak at the spike")
        ),
    ],
)
def test_of_two_faults_the_first_is_named(cases, first, later):
    assert judge(complete(cases, first, later)).cause == CAUSES[first][1]


@pytest.mark.parametrize(
    ("fault", "trait"),
    [
        ("double spike once", "two spikes of one input in one step"),
        ("no inhibition", "a negative weight"),
        ("peak at the spike", "winner_take_all = false"),
        ("last class", "target = -1"),
        ("one neuron for a class", "neurons_per_class ≠ 1"),
    ],
)
def test_the_report_says_what_the_failing_cases_share(cases, fault, trait):
    assert f"All that fail have: {trait} (as have 0 of" in str(judge(complete(cases, fault)))


def test_a_small_error_in_doubles_is_measured_and_not_blamed_on_float32(cases):
    assert judge(rewritten(complete(cases), lambda value: value * (1 + 1e-7))).cause == "scaled input"


@pytest.mark.parametrize("seed", range(40))
def test_any_damage_to_one_answer_gets_a_diagnosis(cases, layered, seed):
    rng = np.random.default_rng(seed)
    trials = (cases["trials"], layered["trials"][-6:])[seed % 2]
    record = complete({"version": 3, "trials": [trials[rng.integers(len(trials))]]})
    trial, name = record["trials"][0], ("traces", "update")[seed // 2 % 2]
    holder, key = (trial["update"], -(seed % 3 > 0)) if seed % 4 == 3 else (trial, name)
    values = np.array(holder[key])
    values.flat[rng.integers(values.size) :] += rng.choice([np.nan, np.inf, 1e300, -1, 0.01])
    holder[key] = values.tolist()
    verdict = judge(record)
    assert verdict.failed == [0]
    assert verdict.stage in str(verdict)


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
    assert verdict.failed == [5, 7]
    assert "Samples that fail: 5, 7. That pass: 0–4, 6, 8–43." in str(verdict)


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
    record = complete(exported(model, X[::5], y[::5]), "output >")
    assert judge(record).cause == "> for >="
    own = judge({**record, "trials": record["trials"][len(cases["trials"]) :]})
    assert (own.agree, own.trials) == (True, 30)


@pytest.mark.filterwarnings("ignore:The outputs stayed silent")
@pytest.mark.parametrize("seed", [0, 1, 4, 6, 9, 11, 13])
def test_every_option_survives_the_export(exported, cases, seed):
    model, X, y = random_problem(seed)
    record = complete(exported(model.fit(X, y), X, y))
    assert judge(record).agree
    own = record["trials"][len(cases["trials"]) :]
    assert [trial["spike_steps"] for trial in own] == model.simulate(X).spike_steps.tolist()
    silent = model.readout == "single"
    assert [model.classes_[trial["target"] + silent] for trial in own] == list(y)

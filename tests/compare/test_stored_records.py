"""Records of an earlier release are judged as that release judged them.

Release 0.1.0 exported ``cases_v1.json``, with three rows of Iris, and agreed with ``answers_v1.json``.
"""

import json
from pathlib import Path

import numpy as np

from brian_caputron.compare import judge
from tests.compare.simulator import complete

SAMPLES = Path(__file__).with_name("samples")
CASES = SAMPLES / "cases_v1.json"


def test_the_answers_of_version_1_agree():
    verdict = judge(SAMPLES / "answers_v1.json", CASES)
    assert (verdict.agree, verdict.borderline) == (True, 0)
    assert verdict.trials == verdict.with_traces == verdict.with_updates == 31


def test_a_fault_in_version_1_gets_the_place_and_the_cause_that_it_got_then():
    verdict = judge(complete(json.loads(CASES.read_text()), "euler"))
    assert (verdict.disagreements, verdict.cause) == (30, "forward Euler")
    assert "neuron 0, step 4: potential 0.0816326530612, expected 0.0783732311797." in str(verdict)


def test_the_standard_cases_still_begin_with_those_of_that_release(cases):
    for then, now in zip(json.loads(CASES.read_text())["trials"][:28], cases["trials"], strict=False):
        np.testing.assert_allclose(now["weights"], then["weights"], rtol=1e-13)
        assert {**now, "weights": None} == {**then, "weights": None}

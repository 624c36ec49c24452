"""Journals that an earlier release wrote go on in this one."""

import inspect
import json
import shutil
from dataclasses import make_dataclass
from pathlib import Path

import pytest

from brian_caputron import CaputronClassifier, GaussianFields, Kernel, SpikePatterns
from brian_caputron.search.fingerprint import describe
from brian_caputron.search.training import Job
from tests.search import stored

SAMPLES = Path(__file__).with_name("samples")
RESULTS = json.loads((SAMPLES / "results_v1.json").read_text())


@pytest.fixture
def resumed(tmp_path, monkeypatch):
    """Runs a search on a copy of a stored journal, and gives the keys of the trainings that this took."""
    keys, train = [], Job.train
    monkeypatch.setattr(Job, "train", lambda job, task: keys.append(task.key) or train(job, task))

    def run(name, search, arguments):
        search.set_params(journal=shutil.copy(SAMPLES / f"{name}_v1.jsonl", tmp_path)).fit(**arguments)
        return keys

    return run


def with_a_new_parameter(model, value):
    """The same model in a later release, whose class has gained ``novelty=0``."""
    old = type(model)

    def __init__(self, novelty=0, **others):
        old.__init__(self, **others)
        self.novelty = novelty

    signature = inspect.signature(old.__init__)
    new = inspect.Parameter("novelty", inspect.Parameter.KEYWORD_ONLY, default=0)
    __init__.__signature__ = signature.replace(parameters=[*signature.parameters.values(), new])
    return type(old.__name__, (old,), {"__init__": __init__})(value, **model.get_params(deep=False))


@pytest.mark.parametrize("make", stored.SEARCHES)
def test_half_a_journal_of_version_1_ends_as_it_did_in_its_release(resumed, make):
    (search, arguments), expected = make(), RESULTS[make.__name__]
    assert len(resumed(make.__name__, search, arguments)) == expected["trainings"] // 2
    assert search.cv_results_["mean_test_score"] == pytest.approx(expected["scores"])
    assert search.best_params_ == pytest.approx(expected["best_params"])


def test_a_whole_journal_of_version_1_needs_no_training(resumed):
    search, arguments = stored.optimistic()
    assert resumed("whole", search.set_params(generations=0), arguments) == []
    assert search.curves_[2, 0].tolist() == [18 / 36, 25 / 36]


@pytest.mark.parametrize("path", ["estimator", "estimator__encoder"])
def test_a_new_parameter_is_a_difference_only_away_from_its_default(resumed, path):
    search, arguments = stored.optimistic()
    part = search.get_params()[path]
    assert isinstance(part, CaputronClassifier | GaussianFields)
    assert (
        len(resumed("optimistic", search.set_params(**{path: with_a_new_parameter(part, 0)}), arguments)) == 5
    )
    with pytest.raises(ValueError, match="novelty was 0 and is now 1"):
        resumed("optimistic", search.set_params(**{path: with_a_new_parameter(part, 1)}), arguments)


def test_so_is_a_new_field_of_a_plain_value():
    later = make_dataclass("Kernel", [("novelty", int, 0)], bases=(Kernel,), frozen=True)
    later.__module__ = Kernel.__module__
    assert describe(later()) == "Kernel(tau_m=15.0, tau_s=5.0, v0=1.0)" != describe(later(novelty=1))


def test_what_spike_patterns_carry_beside_their_spikes_is_no_difference(resumed, monkeypatch):
    build = SpikePatterns.__init__

    def build_with_more(patterns, *arguments, **keywords):
        build(patterns, *arguments, **keywords)
        vars(patterns)["novelty"] = "anything"

    monkeypatch.setattr(SpikePatterns, "__init__", build_with_more)
    assert len(resumed("spikes", *stored.spikes())) == 5

"""Model files that release 0.1.0 wrote, and what that release went on to do with them."""

from pathlib import Path

import numpy as np
import pytest
from numpy.lib.recfunctions import structured_to_unstructured

from brian_caputron import load
from brian_caputron.learning import schedule
from tests.release.models import released_models

FOLDER = Path(__file__).parent / "0.1.0"
MODELS = released_models()


def assert_close(ours, released, atol=1e-10):
    """Another processor's exp and pow may differ in the last digit."""
    np.testing.assert_allclose(ours, released, rtol=1e-7, atol=atol)


def assert_as_released(model, name, atol=1e-10):
    _, X, y = MODELS[name]
    with np.load(FOLDER / "answers.npz") as answers:
        np.testing.assert_array_equal(model.predict(X), answers[f"{name}.labels"], strict=True)
        assert_close(model.decision_function(X), answers[f"{name}.scores"], atol)
        if f"{name}.next_weights" in answers:
            assert_close(model.partial_fit(X, y).weights_, answers[f"{name}.next_weights"])
            assert_close(*map(structured_to_unstructured, (model.history_, answers[f"{name}.next_history"])))


@pytest.mark.parametrize("name", MODELS)
def test_a_released_file_predicts_and_learns_on_as_it_did(name):
    before = (FOLDER / f"{name}.npz").read_bytes()
    assert_as_released(load(FOLDER / f"{name}.npz"), name)
    assert (FOLDER / f"{name}.npz").read_bytes() == before


@pytest.mark.parametrize("name", MODELS)
def test_a_released_file_loses_nothing_when_it_is_saved_again(name, tmp_path):
    load(FOLDER / f"{name}.npz").save(tmp_path / "model.npz")
    assert_as_released(load(tmp_path / "model.npz"), name)


def test_a_change_in_training_is_caught(monkeypatch):
    monkeypatch.setattr(schedule, "RECENCY", 2)
    with pytest.raises(AssertionError):
        assert_as_released(load(FOLDER / "table.npz"), "table")


def test_a_file_that_lost_its_momentum_is_caught():
    model = load(FOLDER / "tempotron.npz")
    model.weights_ = model.weights_
    with pytest.raises(AssertionError):
        assert_as_released(model, "tempotron")

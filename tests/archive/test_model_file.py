import json
import os
import subprocess
import sys
from dataclasses import is_dataclass
from datetime import date
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.base import BaseEstimator
from sklearn.exceptions import NotFittedError

from brian_caputron import (
    CaputronClassifier,
    CumulantPerceptron,
    Encoder,
    GaussianFields,
    SpikePatterns,
    load,
)
from brian_caputron.archive import model_file
from brian_caputron.core.encoders import LinearLatency
from tests.io.command import run
from tests.io.forms import SAMPLES

STORED = Path(__file__).parent / "samples"
rng = np.random.default_rng(0)
X, Y = rng.uniform(0, 255, (12, 5)), np.arange(12) % 2
TABLE = pd.DataFrame(SAMPLES["mixed"])
CASES = {
    "table": (CaputronClassifier(epochs=2, average=True, momentum=0.5), TABLE.iloc[:, :-1], TABLE["region"]),
    "paper": (
        CaputronClassifier.from_paper("iris", encoder=GaussianFields(limits=(0, np.full(5, 255)))),
        X,
        Y,
    ),
    "mnist": (CaputronClassifier.from_paper("mnist", random_state=np.random.RandomState(0)), X, Y),
    "latency": (CaputronClassifier(encoder=LinearLatency(), class_weight={0: 2, 1: 1}, epochs=2), X, Y),
    "spikes": (
        CaputronClassifier.tempotron(random_state=np.random.default_rng(0)),
        SpikePatterns.from_array(X),
        Y,
    ),
    "series": (CumulantPerceptron(max_iter=2), rng.normal(size=(12, 2, 20)), Y),
    "poster": (CumulantPerceptron.from_poster(max_iter=2), rng.normal(size=(12, 2, 20)), Y.astype(str)),
}


def plain(value):
    """Every attribute, however deep, in a form that can be compared."""
    if isinstance(value, BaseEstimator) or is_dataclass(value):
        return type(value), plain(vars(value))
    if isinstance(value, dict):
        return {key: plain(own) for key, own in value.items()}
    if isinstance(value, np.random.Generator | np.random.RandomState):
        return value.__getstate__() or value.bit_generator.state
    return (value.dtype, value.tolist()) if isinstance(value, np.ndarray) else value


@pytest.fixture
def saved(tmp_path):
    CaputronClassifier(epochs=1).fit(X, Y).save(tmp_path / "model.npz")
    return tmp_path / "model.npz"


def rewrite(path, change):
    with np.load(path) as archive:
        arrays = dict(archive)
    content = json.loads(arrays["json"].tobytes())
    change(content, arrays)
    np.savez(path, **arrays | {"json": np.frombuffer(json.dumps(content).encode(), np.uint8)})


@pytest.mark.parametrize("name", CASES)
def test_a_loaded_model_is_the_saved_one_and_learns_on(name, tmp_path):
    model, X, y = CASES[name]
    model.fit(X, y).save(tmp_path / "model")
    loaded = load(tmp_path / "model")
    np.testing.assert_equal(plain(loaded), plain(model))
    if isinstance(model, CaputronClassifier):
        np.testing.assert_array_equal(loaded.partial_fit(X, y).weights_, model.partial_fit(X, y).weights_)
    np.testing.assert_array_equal(loaded.decision_function(X), model.decision_function(X))


label = (
    st.text(max_size=5)
    | st.integers()
    | st.dates()
    | st.times().map(lambda time: time.replace(fold=0))
    | st.binary(max_size=3)
    | st.tuples(st.integers(), st.text())
)


@given(
    st.lists(label, min_size=2, max_size=4, unique_by=lambda own: repr(own).replace("\\x00", "")),
    st.lists(st.text(), min_size=5, max_size=5, unique=True),
    st.integers(0, 9),
)
def test_any_labels_and_names_survive(tmp_path_factory, classes, names, seed):
    path, frame = tmp_path_factory.mktemp("any") / "model.npz", pd.DataFrame(X, columns=names)
    y = np.fromiter((classes * 6)[:12], dtype=object)
    model = CaputronClassifier(epochs=1, random_state=seed).fit(frame, y)
    model.save(path)
    loaded = load(path)
    assert loaded.feature_names_in_.tolist() == names
    assert list(map(repr, loaded.predict(frame))) == list(map(repr, model.predict(frame)))


def test_bins_from_pandas_survive_as_labels_and_categories(tmp_path):
    frame, y = pd.DataFrame({"bin": pd.cut(X[:, 0], 3), "x": X[:, 1]}), pd.qcut(X[:, 2], 2)
    model = CaputronClassifier(epochs=1, random_state=0).fit(frame, y)
    model.save(tmp_path / "model.npz")
    loaded = load(tmp_path / "model.npz")
    assert set(loaded.classes_) == set(y)
    np.testing.assert_array_equal(loaded.decision_function(frame), model.decision_function(frame))


@pytest.mark.slow
def test_a_new_process_predicts_the_same(saved, tmp_path):
    np.save(tmp_path / "X.npy", X)
    code = (
        "import numpy as np; from brian_caputron import load;"
        "print(load('model.npz').decision_function(np.load('X.npy')).tolist())"
    )
    printed = subprocess.run(
        [sys.executable, "-c", code], cwd=tmp_path, capture_output=True, check=True
    ).stdout
    assert json.loads(printed) == load(saved).decision_function(X).tolist()


@pytest.mark.parametrize("name", ["table", "paper", "pixels", "latency", "events", "series", "poster"])
def test_files_of_version_1_still_predict_what_they_did(name):
    expected = json.loads((STORED / "predictions_v1.json").read_text(encoding="utf-8"))[name]
    assert (
        run("predict", STORED / f"{name}_v1.npz", STORED / expected["data"]).splitlines() == expected["lines"]
    )


@pytest.mark.parametrize("failure", [OSError(28, "No space left on device"), KeyboardInterrupt()])
def test_a_failed_write_leaves_the_old_file(saved, monkeypatch, failure):
    def fail_halfway(file, **_):
        file.write(b"half")
        file.flush()
        assert saved.read_bytes() == old  # what a kill at this moment would leave
        raise failure

    old, model = saved.read_bytes(), load(saved)
    monkeypatch.setattr(np, "savez_compressed", fail_halfway)
    with pytest.raises(type(failure)):
        model.save(saved)
    assert (saved.read_bytes(), os.listdir(saved.parent)) == (old, [saved.name])


def test_saving_keeps_links_and_permissions(saved):
    saved.chmod(0o640)
    (link := saved.with_name("link.npz")).symlink_to(saved)
    load(saved).set_params(epochs=7).save(link)
    assert (load(saved).epochs, saved.stat().st_mode & 0o777) == (7, 0o640)


def test_what_a_file_cannot_hold_is_refused(tmp_path):
    class Own(Encoder):
        def drives(self, X):
            return X / 500

    with pytest.raises(ValueError, match="Own is a class of your own"):
        CaputronClassifier(encoder=Own(), epochs=1).fit(X, Y).save(tmp_path / "model")
    with pytest.raises(ValueError, match="holds no frozenset"):
        CaputronClassifier(epochs=1).fit(X, [frozenset(), date.min] * 6).save(tmp_path / "model")
    with pytest.raises(NotFittedError):
        CaputronClassifier().save(tmp_path / "model")
    assert not os.listdir(tmp_path)


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        (lambda content, _: content.update(version=2), "version 2.*Upgrade"),
        (lambda content, _: content.pop("format"), "not a model"),
        (lambda content, _: content["model"].update(estimator="Popen"), "damaged"),
        (lambda content, _: content["model"]["state"].pop("grid_"), "do not fit"),
        (lambda _, arrays: arrays.pop("model.classes_"), "damaged"),
        (lambda _, arrays: arrays.update({"model.learner_.plastic.weights": np.ones((8, 2))}), "do not fit"),
        (lambda _, arrays: arrays["model.encoder_.columns_"].fill(10**9), "do not fit"),
        (lambda _, arrays: arrays.update(extra=np.array([None])), "Python objects"),
    ],
)
def test_a_foreign_or_newer_file_is_refused(saved, change, cause):
    rewrite(saved, change)
    with pytest.raises(ValueError, match=f"model.npz: .*{cause}"):
        load(saved)


def test_a_truncated_file_is_refused(saved):
    whole = saved.read_bytes()
    for size in range(0, len(whole), 211):
        saved.write_bytes(whole[:size])
        with pytest.raises(ValueError, match="cut short"):
            load(saved)


def test_a_file_that_unpacks_past_the_limit_is_refused(saved, monkeypatch):
    monkeypatch.setattr(model_file, "MAX_UNPACKED_BYTES", 1000)
    with pytest.raises(ValueError, match="the limit is 1,000"):
        load(saved)

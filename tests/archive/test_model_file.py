import json
import os
import re
import shutil
import subprocess
import sys
from contextlib import nullcontext
from dataclasses import fields, is_dataclass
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
    CaputronCounter,
    CaputronNetwork,
    Conv,
    CumulantPerceptron,
    Dense,
    Encoder,
    GaussianFields,
    SpikePatterns,
    load,
    writing,
)
from brian_caputron.archive import model_file, schema
from brian_caputron.spikes.encoders import LinearLatency
from tests.archive.stored import MODELS
from tests.io.command import run
from tests.io.forms import SAMPLES

STORED = Path(__file__).parent / "samples"
rng = np.random.default_rng(0)
X, Y = rng.uniform(0, 255, (12, 5)), np.arange(12) % 2
TABLE = pd.DataFrame(SAMPLES["mixed"])
SPIKES = SpikePatterns.from_events([(range(5), row) for row in X], names=list("vwxyz"), start=-100)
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
    "line": (CaputronNetwork([], epochs=2), SPIKES, Y),
    "delays": (CaputronNetwork([Dense(6, delays=2), Dense(4, [0, 3], "zero")], epochs=2), SPIKES, Y),
    "images": (CaputronNetwork([Conv(2, 3, stride=2)], epochs=2), rng.integers(256, size=(12, 7, 7)), Y),
    "columns": (CaputronNetwork([Dense(4)], epochs=2), TABLE.iloc[:, :-1], TABLE["region"]),
    "counter": (CaputronCounter(epochs=2, delays=2), SPIKES, np.column_stack([Y, 2 - Y])),
    "series": (CumulantPerceptron(max_iter=2), rng.normal(size=(12, 2, 20)), Y),
    "poster": (CumulantPerceptron.from_poster(max_iter=2), rng.normal(size=(12, 2, 20)), Y.astype(str)),
}


def plain(value):
    """Every attribute, however deep, in a form that can be compared."""
    if is_dataclass(value):
        return type(value), {own.name: plain(getattr(value, own.name)) for own in fields(value)}
    if isinstance(value, BaseEstimator):
        return type(value), plain(vars(value))
    if isinstance(value, dict):
        return {key: plain(own) for key, own in value.items()}
    if isinstance(value, list | tuple):
        return type(value), list(map(plain, value))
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
    if hasattr(model, "partial_fit"):
        np.testing.assert_equal(plain(loaded.partial_fit(X, y)), plain(model.partial_fit(X, y)))
    answer = "predict" if name == "counter" else "decision_function"
    np.testing.assert_array_equal(getattr(loaded, answer)(X), getattr(model, answer)(X))


def test_the_schema_names_every_field_of_the_classes_that_it_stores():
    for names in (own for own in vars(schema).values() if isinstance(own, schema.Names)):
        assert {own.name for own in fields(names.kind)} - {"network"} == set(names.in_code.values())


@pytest.mark.parametrize("name", ["table", "spikes", "line", "counter", "series"])
def test_the_manual_explains_every_name_in_a_file(name):
    model, X, y = CASES[name]
    manual = set(re.findall(r"`(\w+)`", (Path(__file__).parents[2] / "docs/models.md").read_text("utf-8")))

    def keys(value):
        if isinstance(value, list):
            return {key for own in value for key in keys(own)}
        return {*value, *keys(list(value.values()))} if isinstance(value, dict) else set()

    assert keys(schema.describe(model.fit(X, y), type(model).__name__) | {"settings": None}) - manual == set()


def test_a_loaded_model_still_matches_units_by_name(tmp_path):
    model = CaputronNetwork([], epochs=2).fit(SPIKES, Y)
    model.save(tmp_path / "model")
    turned = SpikePatterns.from_events([(range(5), row[::-1]) for row in X], names=list("zyxwv"), start=-100)
    np.testing.assert_array_equal(
        load(tmp_path / "model").decision_function(turned), model.decision_function(SPIKES)
    )


@pytest.mark.parametrize(
    ("version", "name"), [(n, name) for n, models in MODELS.items() for name in models()]
)
def test_stored_files_predict_and_learn_on_as_they_did(version, name):
    (_, X, y), model = MODELS[version]()[name], load(STORED / f"{name}_v{version}.npz")
    with np.load(STORED / f"answers_v{version}.npz") as answers:
        check = np.testing.assert_allclose if name == "signal" else np.testing.assert_array_equal
        check(model.predict(X), answers[f"{name}.labels"])
        if hasattr(model, "decision_function"):
            np.testing.assert_allclose(model.decision_function(X), answers[f"{name}.scores"], atol=1e-9)
        if hasattr(model, "partial_fit"):  # networks train in float32
            after = model.partial_fit(X, y).network_.layers[0].weights
            np.testing.assert_allclose(after, answers[f"{name}.next_weights"], rtol=1e-4, atol=1e-6)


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
    weeks = pd.Categorical(pd.period_range("2024-01-01", periods=3, freq="W").repeat(4))
    frame, y = pd.DataFrame({"bin": pd.cut(X[:, 0], 3), "week": weeks, "x": X[:, 1]}), pd.qcut(X[:, 2], 2)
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
    def fail_halfway(_):
        assert saved.read_bytes() == old  # what a kill at this moment would leave
        raise failure

    old, model = saved.read_bytes(), load(saved)
    monkeypatch.setattr(os, "fsync", fail_halfway)
    with pytest.raises(type(failure)):
        model.save(saved)
    assert (saved.read_bytes(), os.listdir(saved.parent)) == (old, [saved.name])


@pytest.mark.skipif(os.name == "nt", reason="needs POSIX links and permissions")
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


FOREIGN = [
    (lambda content, _: content.update(version=4), "version 4.*Upgrade"),
    (lambda content, _: content.pop("format"), "not a model"),
    (lambda _, arrays: arrays.update(extra=np.array([None])), "Python objects"),
]


def resized(name):
    return lambda _, arrays: arrays.update({name: np.repeat(arrays[name], 2, axis=-1)})


@pytest.mark.parametrize(
    ("stored", "change", "cause"),
    [
        *((stored, *case) for stored in ("table_v1", "table_v2") for case in FOREIGN),
        ("table_v1", lambda content, _: content["model"].update(estimator="Popen"), "damaged"),
        ("table_v1", lambda content, _: content["model"]["state"].pop("grid_"), "do not fit"),
        ("table_v1", lambda _, arrays: arrays.pop("model.classes_"), "damaged"),
        ("table_v1", resized("model._learner.plastic.weights"), "do not fit"),
        ("table_v1", lambda _, arrays: arrays["model.encoder_.columns_"].fill(10**9), "do not fit"),
        ("table_v2", lambda content, _: content.update(estimator="Popen"), "damaged"),
        ("table_v2", lambda content, _: content["settings"].update(future=1), "newer release"),
        ("table_v2", lambda content, _: content["network"].pop("grid"), "do not fit"),
        ("table_v2", lambda _, arrays: arrays.pop("labels"), "damaged"),
        ("table_v2", resized("training.latest_weights"), "do not fit"),
        ("table_v2", lambda _, arrays: arrays["encoder.learned.columns"].fill(10**9), "do not fit"),
        ("delays_v2", resized("network.layers.0.delays"), "do not fit"),
        ("delays_v2", resized("training.moments.means.0"), "do not fit"),
        ("delays_v2", resized("labels"), "do not fit"),
        ("delays_v2", lambda _, arrays: arrays["network.layers.1.bias"].fill(np.nan), "do not fit"),
        ("images_v2", lambda content, _: content["network"]["layers"][0].update(stride=5), "do not fit"),
        ("line_v2", resized("training.rule.metric.gains"), "do not fit"),
        ("counter_v2", lambda content, _: content["columns"].update(count=99), "do not fit"),
        ("series_v2", resized("cumulants.alpha"), "do not fit"),
    ],
)
def test_a_damaged_foreign_or_newer_file_is_refused_and_left_as_it_is(tmp_path, stored, change, cause):
    path = shutil.copy(STORED / f"{stored}.npz", tmp_path / "model.npz")
    rewrite(path, change)
    before = path.read_bytes()
    with pytest.raises(ValueError, match=f"model.npz: .*{cause}"):
        load(path)
    assert path.read_bytes() == before


@pytest.mark.parametrize("refusals", [2, 4])
def test_a_file_that_another_program_holds_open_is_waited_for(saved, monkeypatch, refusals):
    def as_on_windows(draft, target):
        if next(attempts) < refusals:
            raise PermissionError(13, "Access is denied")
        replace(draft, target)

    attempts, replace, model = iter(range(9)), os.replace, load(saved).set_params(epochs=7)
    monkeypatch.setattr(os, "replace", as_on_windows)
    monkeypatch.setattr(writing, "PAUSES", (0, 0, 0, 0))
    with pytest.raises(OSError, match="has it open") if refusals == 4 else nullcontext():
        model.save(saved)
    assert (load(saved).epochs, os.listdir(saved.parent)) == (1 if refusals == 4 else 7, [saved.name])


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

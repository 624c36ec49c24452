"""Rows that share an id stay on one side of every split."""

import json
import warnings

import numpy as np
import pandas as pd
import pytest

from brian_caputron import CumulantPerceptron
from brian_caputron.cli import setup
from brian_caputron.errors import InputError
from tests.io.command import run
from tests.io.forms import read, text_of, write
from tests.io.test_arrays import npz

pytestmark = pytest.mark.filterwarnings("error")

PEOPLE = np.arange(60).repeat(4)


def visits(name="PatientID", ids=PEOPLE, **others):
    """The class is a coin flip for each person, whose visits hardly differ. ``who`` is the person."""
    rng = np.random.default_rng(1)
    values = rng.normal(size=(60, 12))[PEOPLE] + rng.normal(0, 0.01, (len(PEOPLE), 12))
    frame = pd.DataFrame(values).add_prefix("x").assign(who=PEOPLE + 0.5, **{name: ids}, **others)
    return frame.assign(outcome=rng.choice(["ill", "well"], 60)[PEOPLE]).to_csv(index=False)


@pytest.mark.parametrize(
    ("content", "flags"),
    [
        (visits(), {}),
        (visits(), {"ignore": ("PatientID",)}),
        (visits("subject"), {}),
        (visits("Mouse no.", [f"M{n}" for n in PEOPLE]), {}),
        (visits("participant", [chr(65 + n // 26) + chr(97 + n % 26) for n in PEOPLE]), {}),
        (visits("id", [f"{n}.0" if row % 2 else f"{n:03}" for row, n in enumerate(PEOPLE)]), {}),
        (visits(stimulus_id=np.arange(240) % 4), {}),
        (visits("scan_id", np.arange(240) // 2, slide_id=PEOPLE * 9 + np.tile([0, 1, 1, 2], 60)), {}),
        (visits("cage"), {"groups": "cage"}),
    ],
    ids=range(9),
)
def test_no_person_is_on_both_sides(tmp_path, content, flags):
    part = setup.with_test_set(read(tmp_path, content, **flags), seed=0)
    assert part.X.shape[1] == 13
    assert part.test[0]["who"].nunique() == 15
    assert not set(part.X["who"]) & set(part.test[0]["who"])
    who = part.X["who"].to_numpy()
    splits = setup.grouped_splits(part, 3, seed=0)
    assert [set(who[training]) & set(who[held]) for training, held in splits] == [set()] * 3


def test_groups_may_each_hold_every_class(tmp_path):
    rows = [[n // 6, n // 6 + 0.5, "abc"[n % 3]] for n in range(48)]
    training, test = setup.hold_out(read(tmp_path, text_of([["subject", "who", "task"], *rows])), seed=0)
    assert (len(test[1]), set(training[0]["who"]) & set(test[0]["who"])) == (12, set())


def test_the_mouse_of_spike_events_is_their_group(tmp_path):
    rows = [[n // 4, n % 4, unit, 20 * unit + n, "ab"[n % 2]] for n in range(8) for unit in range(3)]
    header = ["mouse", "trial", "unit", "time", "odour"]
    assert "".join(read(tmp_path, text_of([header, *rows])).groups) == "00001111"
    assert read(tmp_path, text_of([header, *rows[:12]])).groups is None
    assert read(tmp_path, text_of([header, *rows]), groups="").groups is None


def test_series_are_scored_and_explained_by_group(tmp_path, monkeypatch):
    """Each series begins with its person's number."""
    X, who = np.random.default_rng(0).normal(size=(48, 1, 20)), PEOPLE[:48]
    X[:, 0, 0] = who
    fit, predict, seen, overlaps = CumulantPerceptron.fit, CumulantPerceptron.predict, set(), []

    def watched_fit(model, X, y, **settings):
        seen.clear()
        seen.update(x[0, 0] for x in X)
        return fit(model.set_params(max_iter=2), X, y, **settings)

    def watched_predict(model, X):
        overlaps.append(seen & {x[0, 0] for x in X})
        return predict(model, X)

    monkeypatch.setattr(CumulantPerceptron, "fit", watched_fit)
    monkeypatch.setattr(CumulantPerceptron, "predict", watched_predict)
    run("train", write(tmp_path, "a.npz", npz(X=X, y=who % 2, subject_ids=who)), "--no-figure")
    assert overlaps == [set()] * 10


def test_coin_flips_score_as_such(tmp_path):
    warnings.filterwarnings("ignore", "The label is given away")
    path, flags = write(tmp_path, "visits.csv", visits()), ["--json", "--no-figure"]
    report = json.loads(run("train", path, *flags))
    assert report["accuracy"] < 0.8
    assert report["groups"] == ["PatientID"]
    assert json.loads(run("train", path, "--groups", "", *flags))["accuracy"] > 0.9
    small = ["--members", 2, "--generations", 1, "--starts", 2, "--jobs", 1]
    report = json.loads(run("search", path, *small, *flags))
    assert max(report["accuracy"], report["validation_accuracy"]) < 0.8


@pytest.mark.parametrize("ids", [PEOPLE, [f"K{n}" for n in PEOPLE]], ids=["numbers", "text"])
def test_a_code_under_any_name_that_keeps_to_one_class_is_asked_about(tmp_path, ids):
    with pytest.raises(InputError, match=r"'Proband' keeps to one class.*--groups.*--use"):
        read(tmp_path, visits("Proband", ids))
    with pytest.warns(UserWarning, match="given away"):
        assert "Proband" in read(tmp_path, visits("Proband", ids), use=("Proband",)).X


@pytest.mark.parametrize(
    ("name", "ids", "is_used"),
    [
        ("PatientID", np.arange(240), False),
        ("session_id", 7, False),
        ("patient", ["yes", "no"] * 120, True),
        ("animal", ["cat", "dog", "hen"] * 80, True),
        ("Id", np.arange(240) % 7 / 4, True),
    ],
    ids=range(5),
)
def test_other_columns_make_no_groups(tmp_path, name, ids, is_used):
    dataset = read(tmp_path, visits(name, ids), ignore=("who",))
    assert (dataset.groups, name in dataset.X) == (None, is_used)


def test_a_class_in_one_group_is_refused_unless_the_id_is_the_labels_own(tmp_path):
    rows = "".join(f"{n % 2 + 1},{n % 7},{'ab'[n % 2]}\n" for n in range(20))
    assert read(tmp_path, "genus_id,x,genus\n" + rows).groups is None
    with pytest.raises(InputError, match=r"'mouse'.*needs two groups.*--groups"):
        setup.hold_out(read(tmp_path, "mouse,x,genus\n" + rows), seed=0)


def test_a_trial_whose_rows_lie_in_many_groups_is_no_feature(tmp_path):
    rng, trial = np.random.default_rng(0), np.arange(40).repeat(12)
    columns = {"lap": trial, "cell_id": np.arange(480) % 6, "a": rng.random(480), "b": rng.random(480)}
    content = pd.DataFrame(columns).assign(label=rng.choice(["x", "y"], 40)[trial]).to_csv(index=False)
    with pytest.raises(InputError, match="'lap' keeps to one class"):
        read(tmp_path, content)

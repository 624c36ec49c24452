import re
import subprocess
import sys
import warnings
from functools import partial

import numpy as np
import pandas as pd
import psutil
import pytest
from sklearn.linear_model import LogisticRegressionCV, RidgeClassifier
from sklearn.metrics import make_scorer

from brian_caputron import CaputronClassifier, GaussianFields, SpikePatterns
from brian_caputron.search.fingerprint import describe_rows
from brian_caputron.search.journal import Journal
from brian_caputron.search.rows import Rows
from tests.search.small import X, logged_model, logged_processes, result_of, small_search, wait_until, y

FINAL_FITS = 2  # for the test score, and on all rows


@pytest.fixture
def path(tmp_path):
    return tmp_path / "search.jsonl"


def records_in(path):
    """A record is whole once its last brace is written."""
    return path.read_bytes().partition(b"\n")[2].count(b"}}") if path.exists() else 0


def test_a_cut_at_any_byte_loses_only_the_torn_record(path):
    results = {"a": {"curve": [1.5, None]}, "b": {"α": 0.1}, "c": {"score": 3}}
    journal = Journal(path, {"seed": "0"})
    for key, result in results.items():
        journal.record(key, result)
    whole = path.read_bytes()
    for size in range(len(whole)):
        path.write_bytes(whole[:size])
        journal = Journal(path, {"seed": "0"})
        assert list(journal.results.items()) == list(results.items())[: records_in(path)]
        for key in list(results)[len(journal.results) :]:
            journal.record(key, results[key])
        assert path.read_bytes() == whole or size == len(whole) - 1


@pytest.mark.parametrize("torn", [b"", b'{"key": "c", "res', b"\0" * 40])
@pytest.mark.parametrize(
    "saved",
    [
        lambda text: b"\xef\xbb\xbf" + text.replace(b"\n", b"\r\n"),
        lambda text: text.replace(b"\n", b"\r"),
        lambda text: text.rstrip(),
        lambda text: b"\n" + text.replace(b"\n", b" \n\n") + b"\n",
    ],
)
def test_a_journal_saved_by_an_editor_keeps_every_record(path, saved, torn):
    journal = Journal(path, {"seed": "0"})
    journal.record("a", 1)
    journal.record("b", 2)
    path.write_bytes(saved(path.read_bytes() + torn))
    journal = Journal(path, {"seed": "0"})
    assert journal.results == {"a": 1, "b": 2}
    journal.record("c", 3)
    journal.record("d", 4)
    assert Journal(path, {"seed": "0"}).results == {"a": 1, "b": 2, "c": 3, "d": 4}


def test_two_searches_cannot_mix_their_records(path):
    first, second = (Journal(path, {"seed": seed}) for seed in "01")
    first.record("a", 1)
    with pytest.raises(ValueError, match="changed by another program"):
        second.record("a", 2)
    first.record("b", 3)
    assert Journal(path, {"seed": "0"}).results == {"a": 1, "b": 3}


def test_a_record_that_is_no_outcome_is_named_and_can_be_deleted(path):
    search = small_search(journal=path, generations=0)
    expected, lines = result_of(search.fit(X, y)), path.read_text().splitlines(keepends=True)
    path.write_text("".join([*lines[:2], lines[2].replace('"score"', '"skore"'), *lines[3:]]))
    with pytest.raises(ValueError, match="damaged in line 3: delete that line"):
        search.fit(X, y)
    path.write_text("".join([*lines[:2], *lines[3:]]))
    assert result_of(search.fit(X, y)) == expected


@pytest.mark.parametrize("share", [0.1, 0.7, 1])
def test_a_search_resumes_to_the_same_result_without_repeating_work(path, fit_log, share):
    search = small_search(logged_model(), journal=path, random_state=None)
    expected, trainings = result_of(search.fit(X, y)), records_in(path)
    assert len(logged_processes(fit_log)) == trainings + FINAL_FITS
    path.write_bytes(path.read_bytes()[: int(share * path.stat().st_size)])
    recorded = records_in(path)
    fit_log.unlink()
    assert result_of(search.fit(X, y)) == expected
    assert len(logged_processes(fit_log)) == trainings - recorded + FINAL_FITS


@pytest.mark.parametrize(
    ("settings", "data", "reason"),
    [
        ({}, (X + (X > 7.8), y), "data was"),
        ({}, (X, np.roll(y, 1)), "data was"),
        ({"random_state": 1}, (X, y), "seed was 0 and is now 1"),
        ({"bounds": {"alpha": (0.65, 1)}}, (X, y), r"bounds was alpha in \[0.001, 1.0\]"),
        ({"optimistic": True}, (X, y), "optimistic was False"),
        ({"cv": 2}, (X, y), "validation rows was"),
        ({"estimator__epochs": 3}, (X, y), "epochs was 2 and is now 3"),
        ({"estimator__encoder": GaussianFields(9)}, (X, y), "encoder__n_fields was 15 and is now 9"),
    ],
)
def test_a_journal_of_another_search_is_refused_untouched(path, settings, data, reason):
    search = small_search(journal=path, generations=0).fit(X, y)
    path.write_bytes(before := path.read_bytes() + b'{"key": "torn')
    with pytest.raises(ValueError, match=reason):
        search.set_params(**settings).fit(*data)
    assert path.read_bytes() == before


def recall(model, X, y, label):
    return np.mean(model.predict(X)[y == label] == label)


class Recall:
    def __init__(self, label):
        self.label = label

    def __call__(self, model, X, y):
        return recall(model, X, y, self.label)


@pytest.mark.parametrize(
    "scorer_for",
    [
        lambda label: lambda model, X, y: recall(model, X, y, label),
        lambda label: lambda model, X, y, label=label: recall(model, X, y, label),
        lambda label: eval("lambda *given: recall(*given, LABEL)", {"recall": recall, "LABEL": label}),
        lambda label: eval(f"lambda *given: recall(*given, {label})"),
        lambda label: make_scorer(lambda y, found: np.mean(found[y == label] == label)),
        lambda label: partial(recall, label=label),
        lambda label: Recall(label).__call__,
        Recall,
    ],
)
def test_a_journal_knows_its_scorer_from_another_of_the_same_name(path, scorer_for):
    search = small_search(RidgeClassifier(), journal=path, generations=0)
    first, again, other = map(scorer_for, (1, 1, 2))
    score, written = search.set_params(scoring=first).fit(X, y).best_score_, path.read_bytes()
    assert (search.set_params(scoring=again).fit(X, y).best_score_, path.read_bytes()) == (score, written)
    with pytest.raises(ValueError, match="scoring was"):
        search.set_params(scoring=other).fit(X, y)


def test_the_searchs_scoring_is_not_mistaken_for_the_estimators(path):
    search = small_search(LogisticRegressionCV(Cs=[1], cv=2), bounds={"tol": (1, 2)}, generations=0, starts=1)
    with warnings.catch_warnings(action="ignore"):
        search.set_params(journal=path).fit(X, y)
    with pytest.raises(ValueError, match="search's scoring was"):
        search.set_params(scoring="f1_macro").fit(X, y)


def test_a_journal_from_before_code_was_noted_resumes(path):
    search = small_search(
        RidgeClassifier(), journal=path, generations=0, scoring=lambda *own: recall(*own, 1)
    )
    score = search.fit(X, y).best_score_
    older, changes = re.subn(r', "the code of scoring": "\w+"', "", path.read_text())
    path.write_text(older)
    assert (changes, search.fit(X, y).best_score_, path.read_text()) == (1, score, older)


@pytest.mark.parametrize("other", [{}, {"sample_weight": 2.0 + y}])
def test_a_journal_knows_the_weights_of_its_samples(path, other):
    search = small_search(RidgeClassifier(), journal=path, generations=0).fit(X, y, sample_weight=1.0 + y)
    with pytest.raises(ValueError, match="sample_weight was"):
        search.fit(X, y, **other)


def test_a_change_in_the_test_rows_alone_is_refused_too(path):
    search = small_search(journal=path, generations=0).fit(X, y, test=(X[:60], y[:60]))
    with pytest.raises(ValueError, match="test data was 60 rows"):
        search.fit(X, y, test=(X[1:61], y[1:61]))


def test_arrays_among_the_settings_are_compared_whole(path):
    weights = np.random.default_rng(0).random((3, 400))
    model = CaputronClassifier.from_paper(
        "iris", epochs=1, encoder=GaussianFields(100), initial_weights=weights
    )
    search = small_search(model, journal=path, generations=0).fit(X, y)
    weights[1, 200] += 1e-9
    with pytest.raises(ValueError, match="initial_weights was"):
        search.fit(X, y)


@pytest.mark.parametrize(
    ("content", "reason"),
    [
        (b"5.1,3.5,setosa", "is not a journal"),
        ('{"format": "brian-caputron journal"}\n'.encode("utf-16"), "no longer in UTF-8"),
        (b'{"format": "brian-caputron journal", "version": 1}{"key": "a", "result": 1}', "on one line"),
        (b'{"format": "brian-caputron journal", "version": 1, "settings": {"seed": "1"}}', "seed was 1"),
        (b'{"format": "brian-caputron journal", "version": 2}\n', "format version 2"),
        (
            b'{"format": "brian-caputron journal", "version": 1, "settings": {}}\n\xff\n{}\n',
            "damaged in line 2",
        ),
    ],
)
def test_other_files_are_refused_untouched(path, content, reason):
    path.write_bytes(content)
    with pytest.raises(ValueError, match=reason):
        Journal(path, {})
    assert path.read_bytes() == content


def test_a_missing_folder_is_named(tmp_path):
    with pytest.raises(OSError, match="there is no folder"):
        small_search(journal=tmp_path / "absent" / "search.jsonl").fit(X, y)
    with pytest.raises(OSError, match="it is a folder"):
        small_search(journal=tmp_path).fit(X, y)


def test_equal_data_has_one_fingerprint_however_it_was_built():
    frame = pd.DataFrame({"size": X[:, 0], "name": y.astype(str)})
    rebuilt = pd.concat([frame[:70], frame[70:]]).set_axis(-np.arange(150))
    assert (
        describe_rows(Rows(frame, y))
        == describe_rows(Rows(rebuilt, y))
        != describe_rows(Rows(frame[::-1], y))
    )
    assert describe_rows(Rows(X, y)) == describe_rows(Rows(np.asfortranarray(X), y))
    first, again, other = (describe_rows(Rows(SpikePatterns.from_array(X + shift), y)) for shift in (0, 0, 1))
    assert first == again != other


@pytest.mark.slow
def test_a_killed_search_resumes_and_leaves_no_worker_behind(path, fit_log, monkeypatch):
    script = (
        "import sys; from tests.search.small import *; "
        "small_search(logged_model(), generations=10, n_jobs=2, journal=sys.argv[1]).fit(X, y)"
    )
    with monkeypatch.context() as patch:
        patch.setenv("FIT_SECONDS", "0.2")
        with subprocess.Popen([sys.executable, "-c", script, path]) as process:
            try:
                wait_until(lambda: len(set(logged_processes(fit_log))) == 2 and records_in(path) > 8)
                children = psutil.Process(process.pid).children()
            finally:
                process.kill()

    def has_ended(child):
        try:
            return child.status() == psutil.STATUS_ZOMBIE
        except psutil.NoSuchProcess:
            return True

    wait_until(lambda: all(map(has_ended, children)), seconds=30)
    recorded = records_in(path)
    fit_log.unlink()
    resumed = small_search(logged_model(), generations=10, journal=path).fit(X, y)
    assert len(logged_processes(fit_log)) - FINAL_FITS == records_in(path) - recorded > 0
    assert result_of(resumed) == result_of(small_search(generations=10).fit(X, y))

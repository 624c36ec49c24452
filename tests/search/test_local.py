import os

import psutil
import pytest
from sklearn import config_context, get_config
from sklearn.linear_model import RidgeClassifier

from tests.search.small import X, logged_model, logged_processes, result_of, small_search, y


@pytest.mark.slow
def test_workers_have_the_callers_configuration():
    search = small_search(RidgeClassifier(), scoring=lambda *_: get_config()["working_memory"], n_jobs=2)
    with config_context(working_memory=123):
        assert set(search.fit(X, y).cv_results_["mean_test_score"]) == {123}


@pytest.mark.slow
def test_a_training_that_keeps_killing_its_workers_ends_the_search(monkeypatch):
    monkeypatch.setattr("brian_caputron.search.local.ATTEMPTS", 2)
    with pytest.raises(ConnectionError, match=r"2 workers in a row died.*memory"):
        small_search(RidgeClassifier(), scoring=lambda *_: os._exit(1), n_jobs=2).fit(X, y)


@pytest.mark.slow
def test_workers_share_the_trainings_and_one_may_die(fit_log, monkeypatch):
    monkeypatch.setenv("FIT_SECONDS", "0.2")
    killed = []

    def kill_a_worker_that_has_trained(done, total):
        others = [pid for pid in logged_processes(fit_log) if pid != os.getpid()]
        if len(others) > 4 and not killed:
            killed.append(others[0])
            psutil.Process(others[0]).kill()
            monkeypatch.setenv("FIT_SECONDS", "0")

    search = small_search(logged_model(), generations=6, n_jobs=2)
    search.fit(X, y, progress=kill_a_worker_that_has_trained)
    assert killed
    assert result_of(search) == result_of(small_search(generations=6).fit(X, y))

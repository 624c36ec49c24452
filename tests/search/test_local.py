import os
import subprocess
import sys

import psutil
import pytest

from brian_caputron.search.processes import head_start, process_pool
from tests.search.small import X, logged_model, logged_processes, result_of, small_search, wait_until, y


def test_workers_can_start_before_the_heavy_imports():
    script = "import sys, brian_caputron.search.processes; print({'sklearn', 'numba'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", script], text=True).strip() == "set()"


def test_a_head_start_is_handed_over_or_else_stopped():
    def workers():
        children = psutil.Process().children()
        return {child.pid for child in children if "LokyProcess" in " ".join(child.cmdline())}

    before = workers()
    with head_start(1):
        wait_until(lambda: workers() - before)
    assert workers() == before
    with head_start(1):
        wait_until(lambda: workers() - before)
        early, taken = workers(), process_pool(1)
    left = workers()
    taken.shutdown(kill_workers=True)
    assert left == early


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

    search = small_search(logged_model(), generations=60, n_jobs=2)
    with pytest.warns(UserWarning, match="A worker process died"):
        search.fit(X, y, progress=kill_a_worker_that_has_trained)
    assert result_of(search) == result_of(small_search(generations=60).fit(X, y))

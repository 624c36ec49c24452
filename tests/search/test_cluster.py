"""A real scheduler and real worker processes, on loopback."""

import os
import socket

import psutil
import pytest
from sklearn.linear_model import RidgeClassifier

from brian_caputron import CaputronClassifier
from tests.search.small import CountedRows, X, logged_model, logged_processes, result_of, small_search, y

dask = pytest.importorskip("dask")
distributed = pytest.importorskip("distributed")


def local_cluster(workers):
    return distributed.LocalCluster(
        n_workers=workers,
        threads_per_worker=1,
        processes=True,
        host="127.0.0.1",
        dashboard_address="127.0.0.1:0",
    )


@pytest.mark.slow
def test_a_worker_killed_midway_changes_nothing_and_data_travels_once(fit_log, monkeypatch):
    monkeypatch.setenv("FIT_SECONDS", "0.05")
    killed, arrivals = [], f"{fit_log}.arrivals"

    def kill_a_worker(done, total):
        workers = set(logged_processes(fit_log))
        if done > total / 3 and len(workers) == 2 and not killed:
            killed.append(workers.pop())
            psutil.Process(killed[0]).kill()

    with local_cluster(workers=2) as cluster:
        search = small_search(logged_model(), generations=15, scheduler=cluster.scheduler_address)
        search.fit(X.view(CountedRows), y, progress=kill_a_worker)
        assert not [name for name in cluster.scheduler.worker_plugins if name.startswith("brian-caputron")]
    assert killed
    assert result_of(search) == result_of(small_search(generations=15).fit(X, y))
    received = [pid for pid in logged_processes(arrivals) if pid != os.getpid()]
    assert len(received) == len(set(received))
    assert set(logged_processes(fit_log)) - {os.getpid()} <= set(received)


@pytest.mark.slow
def test_a_training_that_keeps_killing_its_workers_ends_the_search(fit_log):
    class Fatal(RidgeClassifier):
        def fit(self, X, y):
            return os._exit(1) if self.alpha == 5 else super().fit(X, y)

    with dask.config.set({"distributed.scheduler.allowed-failures": 1}), local_cluster(workers=1) as cluster:
        search = small_search(
            Fatal(), bounds={"alpha": (1, 5)}, starts=1, scheduler=cluster.scheduler_address
        )
        with pytest.raises(ConnectionError, match=r"2 workers in a row died.*memory"):
            search.fit(X, y)


@pytest.mark.slow
def test_a_cluster_without_workers_is_an_error(monkeypatch):
    monkeypatch.setattr("brian_caputron.search.cluster.SECONDS_WITHOUT_WORKERS", 0.3)
    with local_cluster(workers=0) as cluster, pytest.raises(ConnectionError, match="had no worker"):
        small_search(scheduler=cluster.scheduler_address).fit(X, y)


def test_an_unreachable_scheduler_is_an_error(monkeypatch):
    monkeypatch.setattr("brian_caputron.search.cluster.SECONDS_TO_CONNECT", 0.3)
    with socket.socket() as unused:
        unused.bind(("127.0.0.1", 0))
        address = f"tcp://127.0.0.1:{unused.getsockname()[1]}"
        with pytest.raises(ConnectionError, match=f"No dask scheduler answered at {address}"):
            small_search(scheduler=address).fit(X, y)


@pytest.mark.parametrize("address", ["tcp://127.0.0.1:port", "", 8786])
def test_a_malformed_address_is_an_error(address):
    with pytest.raises(ValueError, match="address of a scheduler"):
        small_search(scheduler=address).fit(X, y)


def test_brian2_is_refused_before_connecting():
    with pytest.raises(ValueError, match="fast back end only"):
        small_search(CaputronClassifier(backend="brian2"), scheduler="tcp://127.0.0.1:port").fit(X, y)

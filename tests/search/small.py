"""A search that takes a fraction of a second, and models that report on how they are run."""

import os
import time
from pathlib import Path

import numpy as np
from sklearn.datasets import load_iris

from brian_caputron import CaputronClassifier, SwarmSearchCV

X, y = load_iris(return_X_y=True)


def small_search(estimator=None, **settings):
    estimator = CaputronClassifier.from_paper("iris", epochs=2) if estimator is None else estimator
    return SwarmSearchCV(
        estimator, **{"members": 3, "generations": 2, "starts": 2, "random_state": 0, **settings}
    )


def result_of(search):
    """All that must not depend on how the search was run."""
    table = {name: np.asarray(column).tolist() for name, column in search.cv_results_.items()}
    del table["mean_fit_time"]
    weights = [layer.weights.tolist() for layer in search.best_estimator_.network_.layers]
    return table, search.best_params_, search.test_score_, weights


class Logged(CaputronClassifier):
    """Notes the process of each fit in the file that FIT_LOG names, and dawdles for FIT_SECONDS."""

    def fit(self, X, y, **arguments):
        with open(os.environ["FIT_LOG"], "a") as log:
            log.write(f"{os.getpid()}\n")
        time.sleep(float(os.environ.get("FIT_SECONDS", 0)) * 2 * self.alpha)
        return super().fit(X, y, **arguments)


def logged_model():
    return Logged.from_paper("iris", epochs=2)


def logged_processes(log):
    return [int(line) for line in Path(log).read_text().split()] if Path(log).exists() else []


def wait_until(condition, seconds=120):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline, "waited in vain"
        time.sleep(0.02)


class CountedRows(np.ndarray):
    """Notes each process that receives it."""

    def __reduce_ex__(self, protocol):
        return _arrive, (np.asarray(self),)


def _arrive(rows):
    with open(os.environ["FIT_LOG"] + ".arrivals", "a") as log:
        log.write(f"{os.getpid()}\n")
    return rows

"""The searches whose journals lie in samples/. Release 0.1.0 ran each one, and its journal was cut in half.

``results_v1.json`` holds what that release went on to find.
"""

import numpy as np
import pandas as pd
from sklearn.datasets import load_iris
from sklearn.model_selection import GroupKFold

from brian_caputron import CaputronClassifier, CumulantPerceptron, Kernel, SpikePatterns, SwarmSearchCV

X, y = load_iris(return_X_y=True)


def _search(estimator, bounds=None, **settings):
    return SwarmSearchCV(estimator, bounds, members=3, generations=1, starts=2, random_state=0, **settings)


def rows():
    bounds = {"alpha": (0.5, 1), "learning_rate": (0.01, 1, "log")}
    return _search(CaputronClassifier(epochs=2), bounds), {"X": X, "y": y}


def optimistic():
    return _search(CaputronClassifier.from_paper("iris", epochs=2), optimistic=True), {"X": X, "y": y}


def table():
    bed = pd.Series(np.resize(["north", "south"], 150), dtype=object)
    frame = pd.DataFrame({"width": X[:, 1], "length": X[:, 2], "bed": bed})
    search = _search(CaputronClassifier(epochs=2), cv=GroupKFold(2), test_size=None, scoring="f1_macro")
    return search, {"X": frame, "y": np.array(["a", "b", "c"])[y], "groups": np.arange(150) // 7 % 2}


def spikes():
    model = CaputronClassifier(epochs=2, kernel=Kernel(10, 2.5))
    return _search(model), {"X": SpikePatterns.from_array(10 * X), "y": y}


def series():
    waves = np.sin(np.arange(150).reshape(5, 30)[:2] * X[::5, 2, None, None])
    return _search(CumulantPerceptron(), {"l2": (0.01, 1, "log")}), {"X": waves, "y": y[::5]}


SEARCHES = (rows, optimistic, table, spikes, series)

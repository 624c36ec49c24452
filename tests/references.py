"""The runs that were recorded from the authors' program."""

from pathlib import Path

import numpy as np
from sklearn.datasets import load_iris

from brian_caputron import CaputronClassifier
from brian_caputron.datasets import read_idx, read_uci

NAMES = ["iris_caputron", "iris_gradient", "iris_mixed_sign", "sonar_caputron", "mnist_caputron"]


def assert_reproduces(name, request, **overrides):
    dataset = name.split("_")[0]
    if dataset == "iris":
        run, (X, y) = (
            np.load(Path(__file__).with_name("reference") / f"{name}.npz"),
            load_iris(return_X_y=True),
        )
    else:
        shared = request.getfixturevalue("shared")
        run = np.load(shared / "reference" / f"{name}.npz")
        mnist = (
            read_idx(shared / f"data/mnist/train-{kind}-ubyte.gz") for kind in ("images-idx3", "labels-idx1")
        )
        X, y = mnist if dataset == "mnist" else read_uci(shared / "data/uci/sonar.all-data")
    X, y = X[run["rows"]], y[run["rows"]]
    settings = {key: run[key].item() for key in ("alpha", "learning_rate", "epochs")}
    model = CaputronClassifier.from_paper(
        dataset, shuffle=False, initial_weights=run["initial_weights"], **{**settings, **overrides}
    ).fit(X, y)
    np.testing.assert_allclose(model.weights_, run["final_weights"], rtol=0, atol=1e-7)
    np.testing.assert_array_equal(model.simulate(X).spike_steps, run["spike_steps"])

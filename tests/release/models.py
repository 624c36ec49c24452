"""A model of each kind, with data that is not random, so that NumPy's version does not matter."""

import numpy as np
import pandas as pd
from sklearn.datasets import load_iris

from brian_caputron import (
    CaputronClassifier,
    CumulantPerceptron,
    GaussianFields,
    LinearLatency,
    SpikePatterns,
)


def scattered(*shape):
    """Numbers in [0, 1) without an order."""
    return (np.arange(np.prod(shape)) ** 2 * 7919 % 1009 / 1009).reshape(shape)


def released_models():
    """By name: an estimator that is not yet fitted, X and y."""
    X, y = (part[::5] for part in load_iris(return_X_y=True))
    table = pd.DataFrame(
        {
            "length": np.where(np.arange(30) % 7, X[:, 2], np.nan),
            "site": np.array(["Zürich", " old mill", "Bern, BE"])[np.arange(30) // 2 % 3],
            "dose": pd.Categorical(np.arange(30) % 4),
            "code": np.array(["01", "2", "3.5"])[y],
            "seen": pd.Timestamp("2024-01-01") + pd.to_timedelta(np.arange(30) * 11, unit="D"),
        }
    )
    pixels, spikes = (
        (256 * scattered(30, 16)).astype(np.uint8),
        SpikePatterns.from_array(40 * scattered(30, 6, 2)),
    )
    series, quick = scattered(30, 2, 12), {"epochs": 2, "random_state": 0}
    fields = GaussianFields(limits=(0, np.full(4, 8.0)))
    return {
        "iris": (CaputronClassifier(**quick), X, y),
        "paper": (CaputronClassifier.from_paper("iris", encoder=fields, **quick), X, y),
        "table": (
            CaputronClassifier(average=True, momentum=0.5, **quick),
            table,
            np.array(["Nord", "Süd", "très loin"])[y],
        ),
        "pixels": (CaputronClassifier.from_paper("mnist", **quick), pixels, y),
        "latency": (
            CaputronClassifier(encoder=LinearLatency(), class_weight={0: 2, 1: 1}, **quick),
            pixels,
            y,
        ),
        "balanced": (CaputronClassifier(class_weight="balanced", **quick), X[:24], y[:24]),
        "spikes": (CaputronClassifier(**quick), spikes, y),
        "tempotron": (CaputronClassifier.tempotron(**quick), spikes, y == 1),
        "series": (CumulantPerceptron(max_iter=2, units=4, random_state=0), series, y),
        "poster": (CumulantPerceptron.from_poster(max_iter=2, random_state=0), series, y.astype(str)),
    }

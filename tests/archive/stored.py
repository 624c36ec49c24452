"""The models behind the samples. ``python -m tests.archive.stored`` writes a new version's, once."""

from pathlib import Path

import numpy as np

from brian_caputron import (
    CaputronCounter,
    CaputronNetwork,
    CaputronRegressor,
    Conv,
    Dense,
    Recurrent,
    SpikePatterns,
    SpikeStream,
)
from tests.release.models import released_models, scattered


def models_of_version_2():
    released, quick, y = released_models(), {"epochs": 3, "random_state": 0}, np.arange(12) % 3
    events = [([0, 1, 2, 3] * 2, times) for times in 40 * scattered(12, 8)]
    spikes = SpikePatterns.from_events(events, names=["u1", "u2", "u7", "u9"], start=-10)
    return {
        "table": released["table"],
        "series": released["series"],
        "line": (CaputronNetwork([], **quick), spikes, y),
        "delays": (CaputronNetwork([Dense(6, delays=2), Dense(4, reset="zero")], **quick), spikes, y),
        "images": (CaputronNetwork([Conv(8, 3, stride=2)], **quick), 255 * scattered(12, 7, 7), y),
        "counter": (CaputronCounter(epochs=20, delays=2, random_state=0), spikes, y),
    }


def models_of_version_3():
    earlier, quick = models_of_version_2(), {"epochs": 3, "random_state": 0}
    (_, spikes, y), times = earlier["line"], np.arange(1, 41) / 4
    stream = SpikeStream(dict(zip("abc", 10 * scattered(3, 60), strict=True)), times)
    return earlier | {
        "loop": (CaputronNetwork([Recurrent(6)], depression=1, **quick), spikes, y),
        "signal": (
            CaputronRegressor([Recurrent(6)], period=[None, 5], lookahead=50, **quick),
            stream,
            np.c_[times, times % 5],
        ),
    }


MODELS = {2: models_of_version_2, 3: models_of_version_3}

if __name__ == "__main__":
    folder, answers = Path(__file__).parent / "samples", {}
    for name, (model, X, y) in MODELS[max(MODELS)]().items():
        model.fit(X, y).save(folder / f"{name}_v{max(MODELS)}.npz")
        answers[f"{name}.labels"] = model.predict(X)
        if hasattr(model, "decision_function"):
            answers[f"{name}.scores"] = model.decision_function(X)
        if hasattr(model, "partial_fit"):
            answers[f"{name}.next_weights"] = model.partial_fit(X, y).network_.layers[0].weights
    np.savez_compressed(folder / f"answers_v{max(MODELS)}.npz", **answers)

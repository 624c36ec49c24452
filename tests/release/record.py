"""Record a release: ``python -m tests.release.record FOLDER``, with that release first on the path."""

import json
import sys
from pathlib import Path

import numpy as np

from tests.release import surface
from tests.release.models import released_models


def record(folder):
    parts = {"names": surface.names(), "results": surface.results(), "flags": surface.flags()}
    for part, entries in parts.items():
        lines = (f"{json.dumps(key)}: {json.dumps(entry)}" for key, entry in entries.items())
        (folder / f"{part}.json").write_text("{\n" + ",\n".join(lines) + "\n}\n", encoding="utf-8")
    answers = {}
    for name, (model, X, y) in released_models().items():
        model.fit(X, y).save(folder / f"{name}.npz")
        answers[f"{name}.labels"], answers[f"{name}.scores"] = model.predict(X), model.decision_function(X)
        if hasattr(model, "partial_fit"):
            answers[f"{name}.next_weights"] = model.partial_fit(X, y).weights_
            answers[f"{name}.next_history"] = model.history_
    np.savez_compressed(folder / "answers.npz", **answers)


if __name__ == "__main__":
    record(Path(sys.argv[1]))

"""Version 1 of the model file, which held an estimator's attributes as they were, turned into version 2."""

from typing import Any

import numpy as np

from brian_caputron.archive.values import ENCODERS, RECORDS


def retagged(packed: Any) -> Any:
    """The same JSON with the tags of version 2. Private classes become plain objects."""
    match packed:
        case list():
            return list(map(retagged, packed))
        case {"record": name, "fields": fields}:
            return {f"${name}": _each(fields)} if name in RECORDS else _each(fields)
        case {"estimator": name, "parameters": settings, "state": state} if name in ENCODERS:
            learned = {key.removesuffix("_"): own for key, own in _each(state).items()}
            return {f"${name}": {"settings": _each(settings), "learned": learned}}
        case {"estimator": name, "parameters": settings, "state": state}:
            return {"estimator": name, "settings": _each(settings), "state": _each(state)}
        case dict():
            return {f"${tag}": own for tag, own in _each(packed).items()}
    return packed


def rearranged(old: dict[str, Any]) -> dict[str, Any]:
    """The unpacked model in the sections of version 2."""
    settings, state = old["settings"], old["state"]
    common = old | {"labels": state["classes_"], "file_layout": state.get("_file_layout")}
    if old["estimator"] == "CumulantPerceptron":
        learned = {key.removesuffix("_"): own for key, own in state.items()}
        return common | {"cumulants": learned, "training": {"iterations": None}}
    learner, scale = state["_learner"], state["_scale"]
    latest, averaged = learner["plastic"]["weights"], learner["averaged"]
    layer = {
        "weights": (latest if averaged is None else averaged)[:, :, None],
        "delays": np.zeros(1, np.int64),
        "bias": np.zeros(len(latest)),
        "kernel": state["kernel_"],
        "reset": "once",
        "shunting": settings["shunting"],
        "input_shape": None,
        "stride": 1,
    }
    return common | {
        "columns": {
            "count": state["n_features_in_"],
            "names": state.get("feature_names_in_"),
            "kinds": None,
            "categories": [{"column": n, "values": values} for n, values in state["_categories"].items()],
        },
        "spikes": None,
        "encoder": state["encoder_"],
        "network": {
            "grid": state["grid_"],
            "layers": [layer],
            "readout": settings["readout"],
            "winner_take_all": settings["winner_take_all"],
        },
        "training": {
            "epochs": state["epochs_"],
            "neurons_per_class": state["neurons_per_class_"],
            "scale": scale
            and {"kernel_sum": scale["potential"], "squared_kernel_sum": scale["squared_kernel"]},
            "latest_weights": None if averaged is None else latest,
            "last_update": learner["plastic"]["last_update"],
            "trials": learner["trials_seen"],
            "generator": learner["generator"],
            "history": learner["history"],
        },
    }


def _each(named: dict[str, Any]) -> dict[str, Any]:
    return {key: retagged(own) for key, own in named.items()}

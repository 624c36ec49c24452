"""Version 2 of the model file, with a ``training`` of its own for each estimator, turned into version 3."""

from typing import Any

import numpy as np

Section = dict[str, Any]


def completed(sections: Section) -> Section:
    """The length of the trials is unknown, so the model reads to the end of its grid."""
    if spikes := sections.get("spikes"):
        grid, end = sections["settings"].get("grid"), spikes["earliest_end"]
        was_cut = grid is not None and grid.steps * grid.dt < end  # so late spikes are no sign of a fault
        added = {"length": grid.steps * grid.dt if was_cut else None, "least_length": 0.75 * end}
        sections = sections | {"spikes": spikes | added | {"recording": None, "bin_width": None}}
    if "network" not in sections:
        return sections
    network, old, labels = sections["network"], sections["training"], sections["labels"]
    counted = ("samples", "weights", "silent", "outside")
    training = {
        "input_shape": (sections["columns"]["count"],),
        "census": None if labels is None else {name: np.zeros(len(labels)) for name in counted},
        **{"latest": None, "means": [], "squares": [], "updates": 0, "trials": 0, "rates": [], "norm": 0.0},
        "generator": np.random.default_rng(0),
        **old,
        **_TRAINING[sections["estimator"]](old, sections),
    }
    layers = [
        layer | dict.fromkeys(["limits", "recurrent", "time_scales", "drive"]) for layer in network["layers"]
    ]
    return sections | {
        "network": network | {"layers": layers, "resting_class": 0, "depression": None},
        "training": training,
    }


def _classifier(old: Section, sections: Section) -> Section:
    rule = {name: sections["settings"][name] for name in ("alpha", "gamma", "margin", "momentum")}
    latest, last_update = old["latest_weights"], old["last_update"]
    return {
        "rule": rule | {"neurons_per_class": old["neurons_per_class"]},
        "latest": None if latest is None else [{"weights": latest[:, :, None]}],
        "means": [{"weights": last_update[:, :, None]} if last_update.size else {}],
    }


def _layered(old: Section, sections: Section) -> Section:
    rule, moments = old["rule"], old["moments"]

    def by_name(arrays: list[Any]) -> list[Section]:
        return [
            {"weights": weights, "bias": bias}
            for weights, bias in zip(arrays[::2], arrays[1::2], strict=True)
        ]

    return {
        "recipe": old["recipe"] | {"warp": 0.0, "depression": None, "lookahead": None, "units_muted": 0.0},
        "rule": rule
        | {"objective": {"confident": rule["confident"], "smoothing": 0.0}}
        | {"steps": [{"weights": step, "bias": rule["bias_step"]} for step in rule["weight_steps"]]},
        **{name: by_name(moments[name]) for name in ("means", "squares")},
        "updates": moments["updates"],
    }


def _counter(old: Section, sections: Section) -> Section:
    """The inputs' activity was not kept. Its inverse scales the steps, so all get the same."""
    activity = np.full(sections["columns"]["count"], 1 / sections["network"]["grid"].steps)
    return {"rule": {"alpha": sections["settings"]["alpha"], "activity": activity}}


_TRAINING = {"CaputronClassifier": _classifier, "CaputronNetwork": _layered, "CaputronCounter": _counter}

"""What a program can rely on, as plain data: names, signatures, the fields of results, and flags."""

import inspect
from dataclasses import fields, is_dataclass
from importlib import import_module
from pathlib import Path

import numpy as np
from brian2 import Network
from typer.main import get_command

PACKAGES = ["", ".brian", ".compare", ".cumulants", ".io", ".plots"]
TESTS = Path(__file__).parents[1]
REQUIRED = "required"


def names():
    """Each public name and member: its parameters if it can be called, and otherwise None."""
    found = {}
    for package in PACKAGES:
        module = import_module(f"brian_caputron{package}")
        for name in module.__all__:
            value, path = getattr(module, name), f"{module.__name__}.{name}"
            found[path] = parameters(value)
            if inspect.isclass(value):
                found |= {f"{path}.{own}": _member(value, own) for own in _own_members(value)}
    return found


def parameters(function):
    if not callable(function):
        return None
    return [
        [own.name, own.kind.name, REQUIRED if own.default is own.empty else repr(own.default)]
        for own in inspect.signature(function).parameters.values()
    ]


def _own_members(kind):
    ours = [base for base in kind.__mro__ if base.__module__.startswith("brian_caputron")]
    special = ("__call__", "__getitem__", "__iter__", "__len__")
    found = {name for base in ours for name in vars(base) if not name.startswith("_") or name in special}
    return sorted(name for name in found if not name.endswith("_request"))  # scikit-learn adds those


def _member(kind, name):
    return parameters(getattr(kind, name, None))


def results():
    """The public attributes of what calls return. A tuple's length and order are promised too."""
    import brian_caputron as bc
    from brian_caputron import compare, cumulants, io

    iris = io.load_dataset("iris")
    X, y = iris.X[::50], iris.y[::50]
    model = bc.CaputronClassifier(epochs=1, random_state=0).fit(X, y)
    series, labels = np.sin(np.arange(160.0) ** 2).reshape(8, 2, 10), np.arange(8) % 2
    search = bc.SwarmSearchCV(model, members=2, generations=0, cv=2, random_state=0)
    layers = model.to_brian(X)
    Network(layers)  # Brian2 warns of objects that were never in one
    values = {
        "load_dataset": iris,
        "CaputronClassifier.fit": model,
        "CaputronClassifier.simulate": model.simulate(X),
        "CaputronClassifier.encode": model.encode(X),
        "CaputronClassifier.to_brian": layers,
        "CumulantPerceptron.fit": bc.CumulantPerceptron(max_iter=1).fit(series, labels),
        "FullyConnectedClassifier.fit": cumulants.FullyConnectedClassifier(max_iter=1).fit(series, labels),
        "SwarmSearchCV.fit": search.fit(iris.X[::5], iris.y[::5]),
        "GaussianFields.fit": bc.GaussianFields().fit(X),
        "LinearLatency.fit": bc.LinearLatency().fit(X),
        "QuantileFields.fit": model.encoder_,
        "crosscheck": bc.crosscheck(model, X, y),
        "judge": compare.judge(TESTS / "compare" / "samples" / "short_v1.json"),
        "solve_exactly": compare.solve_exactly(model.encode(X), model.weights_, model.kernel_, 15),
        "explain": cumulants.explain(series, labels, (1,), folds=2, random_state=0),
    }
    found = {call: _attributes(value) for call, value in values.items()}
    found["history_"] = {"attributes": list(model.history_.dtype.names), "tuple": None}
    found["cv_results_"] = {"attributes": sorted(search.cv_results_), "tuple": None}
    return found


def _attributes(value):
    own = {*getattr(value, "__dict__", ()), *_own_members(type(value))}
    own |= {field.name for field in fields(value)} if is_dataclass(value) else set()
    return {
        "attributes": sorted(name for name in own if not name.startswith("_") and hasattr(value, name)),
        "tuple": list(value._fields) if isinstance(value, tuple) else None,
    }


def flags():
    """For each command, its arguments by position and its options by every spelling."""
    from brian_caputron.cli import app

    found = {}
    for name, command in get_command(app).commands.items():
        arguments = [own for own in command.params if own.param_type_name == "argument"]
        found[name] = {f"argument {n}": _flag(own) for n, own in enumerate(arguments)}
        for own in command.params:
            if own not in arguments:
                found[name] |= {spelling: _flag(own) for spelling in [*own.opts, *own.secondary_opts]}
    return found


def _flag(own):
    return {
        "required": own.required,
        "default": None if own.required else str(own.default),
        "values": 0 if getattr(own, "is_flag", False) else own.nargs,
        "repeats": bool(own.multiple),
    }


def broken_names(promised, present):
    return [
        name
        for name, old in promised.items()
        if name not in present or not (old is None or _takes_the_same_calls(old, present[name]))
    ]


def _takes_the_same_calls(old, new):
    if new is None:
        return False
    if [own[1] for own in old] == ["VAR_POSITIONAL", "VAR_KEYWORD"]:  # as Brian2 2.9 shows its classes
        return True
    places, known = {own[0]: place for place, own in enumerate(new)}, {own[0] for own in old}
    for place, (name, kind, default) in enumerate(old):
        if name not in places:
            return False
        _, new_kind, new_default = new[places[name]]
        same_way = new_kind == kind or (kind, new_kind) == ("KEYWORD_ONLY", "POSITIONAL_OR_KEYWORD")
        moved = kind.startswith("POSITIONAL") and places[name] != place
        if moved or not same_way or default not in (REQUIRED, new_default):
            return False
    added = [own for own in new if own[0] not in known]
    return all(default != REQUIRED or kind.startswith("VAR") for _, kind, default in added)


def broken_results(promised, present):
    lost = [
        f"{call}: {name}"
        for call, old in promised.items()
        for name in old["attributes"]
        if name not in present[call]["attributes"]
    ]
    return lost + [
        call for call, old in promised.items() if old["tuple"] not in (None, present[call]["tuple"])
    ]


def broken_flags(promised, present):
    broken = []
    for command, old in promised.items():
        new = present.get(command, {})
        broken += [
            f"{command} {flag}" for flag in old if flag not in new or not _flag_holds(old[flag], new[flag])
        ]
        broken += [f"{command} {flag}" for flag in new if flag not in old and new[flag]["required"]]
    return broken


def _flag_holds(old, new):
    return (
        (old["required"] or (not new["required"] and new["default"] == old["default"]))
        and new["values"] == old["values"]
        and new["repeats"] >= old["repeats"]
    )

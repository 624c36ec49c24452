"""No package touches another's private names. Those of other libraries are not this test's concern."""

import ast
from pathlib import Path

import pytest

SOURCE = Path(__file__).parents[1] / "brian_caputron"


def private_names(code):
    """Those that the code defines, and those that it uses."""
    defined, used = set(), set()
    for node in ast.walk(ast.parse(code)):
        match node:
            case ast.FunctionDef(name=name) | ast.ClassDef(name=name) | ast.Name(id=name, ctx=ast.Store()):
                defined.add(name)
            case ast.Attribute(value=ast.Name(id="self"), attr=name, ctx=ast.Store()):
                defined.add(name)
            case ast.Attribute(attr=name) | ast.alias(name=name):
                used.add(name)
            case ast.Call(ast.Name(id="getattr" | "hasattr" | "setattr"), [_, ast.Constant(str(name)), *_]):
                used.add(name)
    return [{name for name in names if name[0] == "_" and name[-2:] != "__"} for names in (defined, used)]


def trespasses(files):
    """``files`` maps a path inside the source to its code. A module at the top is a package of its own."""
    found = {path: private_names(code) for path, code in files.items()}
    owners = {}
    for path, (defined, _) in found.items():
        for name in defined:
            owners.setdefault(name, set()).add(path.partition("/")[0])
    return [
        f"{path}: {name}"
        for path, (_, used) in found.items()
        for name in sorted(used & owners.keys())
        if path.partition("/")[0] not in owners[name]
    ]


def test_no_package_touches_the_private_names_of_another():
    files = {path.relative_to(SOURCE).as_posix(): path.read_text("utf-8") for path in SOURCE.rglob("*.py")}
    assert len(files) > 100
    assert trespasses(files) == []


@pytest.mark.parametrize(
    "code", ["model._scale", "model._scale = 2", "getattr(model, '_scale', 0)", "from one.a import _scale"]
)
def test_a_trespass_is_caught(code):
    owner = {"one/a.py": "def fit(self): self._scale = 1"}
    assert trespasses(owner | {"two/b.py": code}) == ["two/b.py: _scale"]
    assert trespasses(owner | {"one/b.py": code}) == []

"""Programs written against release 0.1.0 keep working. Additions are free."""

import json
from pathlib import Path

import pytest
from brian2 import prefs

import brian_caputron
from brian_caputron import SpikePatterns
from brian_caputron.cli import app
from tests.release import surface


def promised(part):
    return json.loads((Path(__file__).parent / "0.1.0" / f"{part}.json").read_text(encoding="utf-8"))


@pytest.fixture(scope="module")
def results():
    with pytest.MonkeyPatch.context() as patch:
        patch.setitem(prefs, "codegen.target", "numpy")
        return surface.results()


def test_names_and_signatures_hold():
    assert surface.broken_names(promised("names"), surface.names()) == []


def test_results_keep_their_fields(results):
    assert surface.broken_results(promised("results"), results) == []


def test_flags_hold():
    assert surface.broken_flags(promised("flags"), surface.flags()) == []


@pytest.mark.parametrize(
    ("from_array", "holds"),
    [
        (lambda times, duration=None, *, more=1: None, True),
        (lambda times, duration=None, *, more: None, False),
        (lambda times, more=1, duration=None: None, False),
        (lambda times, *, duration=None: None, False),
        (lambda times, length=None: None, False),
        (lambda times, duration=100: None, False),
    ],
)
def test_a_changed_signature_is_caught(monkeypatch, from_array, holds):
    monkeypatch.setattr(SpikePatterns, "from_array", staticmethod(from_array))
    broken = surface.broken_names(promised("names"), surface.names())
    assert broken == ([] if holds else ["brian_caputron.SpikePatterns.from_array"])


def test_a_lost_name_is_caught(monkeypatch):
    monkeypatch.setattr(brian_caputron, "__all__", sorted(set(brian_caputron.__all__) - {"load"}))
    assert surface.broken_names(promised("names"), surface.names()) == ["brian_caputron.load"]


def test_a_lost_field_and_a_longer_tuple_are_caught(results):
    layers = results["CaputronClassifier.to_brian"]
    changed = results | {
        "judge": {"attributes": set(results["judge"]["attributes"]) - {"cause"}, "tuple": None},
        "CaputronClassifier.to_brian": layers | {"tuple": [*layers["tuple"], "hidden"]},
    }
    assert surface.broken_results(promised("results"), changed) == [
        "judge: cause",
        "CaputronClassifier.to_brian",
    ]


def test_a_renamed_flag_is_caught(monkeypatch):
    def export(model: Path, script: Path | None = None, nir: Path | None = None): ...

    (command,) = (own for own in app.registered_commands if own.callback.__name__ == "export")
    monkeypatch.setattr(command, "callback", export)
    assert surface.broken_flags(promised("flags"), surface.flags()) == ["export --brian2"]

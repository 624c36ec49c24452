"""How a training file was laid out. A model keeps it, so that new files are read in the same way."""

import math
from dataclasses import asdict, dataclass, field, replace
from typing import Any, NamedTuple

from sklearn.base import BaseEstimator

from brian_caputron.errors import InputError
from brian_caputron.intake.notation import Notation, parse_kind

ROLES = ("trial", "input", "time")  # the kinds of the fields of spike events
FRACTION = "fraction"  # the unit of a sheet's cells that hold 0.12 and show 12%


class Field(NamedTuple):
    """A column that the model uses. ``name`` is empty if it had none; ``position`` is −1 if it was absent."""

    position: int
    name: str
    kind: str
    unit: str = ""


@dataclass(frozen=True)
class Layout:
    """``width`` counts all columns. ``label`` is a position, and ``names`` are those of the whole header.

    For spike events the fields are trial, input and time; ``inputs`` spells out each input's name unless
    the file gave indices, ``origin`` is the time, in ms, that became 0, and ``stop`` the end of the window
    if one was cut. ``align`` is the column of a session's trials from which these two count, after its
    table and a slash if that is not NWB's usual one.
    """

    fields: list[Field]
    width: int
    label: int
    names: list[str]
    separator: str | None = None
    decimal: str | None = None
    dates: str | None = None
    missing: list[str] = field(default_factory=list)
    inputs: list[str] | None = None
    origin: float = 0.0
    stop: float | None = None
    align: str | None = None

    @property
    def usual(self) -> Notation:
        return Notation(self.separator, self.decimal, self.dates, tuple(self.missing))

    def with_window(self, start: float, stop: float) -> "Layout":
        """In ms. It may lie elsewhere than in training, but a model cannot be stretched."""
        if self.stop is not None and not math.isclose(stop - start, self.stop - self.origin, rel_tol=1e-5):
            raise InputError(
                f"--window lasts {stop - start:g} ms, but the model was trained on "
                f"{self.stop - self.origin:g} ms. Leave it out to get the window of training."
            )
        return replace(self, origin=start, stop=stop)

    def attach(self, model: BaseEstimator) -> None:
        """Plain data, which the model's file can hold without knowing this class."""
        model.file_layout_ = asdict(self) | {"fields": [list(own) for own in self.fields]}

    @classmethod
    def of(cls, model: BaseEstimator) -> "Layout | None":
        plain = getattr(model, "file_layout_", None)
        return None if plain is None else cls(**plain | {"fields": [Field(*own) for own in plain["fields"]]})


def event_layout(label: str) -> Layout:
    """That of the usual file of spike events."""
    return Layout([Field(n, role, role, "ms") for n, role in enumerate(ROLES)], 4, 3, [*ROLES, label])


def kind_of_model(model: BaseEstimator) -> str:
    return "series" if not hasattr(model, "encoder_") else "events" if model.encoder_ is None else "table"


def classes_of(model: BaseEstimator) -> list[Any]:
    """A counter has none."""
    return model.classes_.tolist() if hasattr(model, "classes_") else []


def categories_of(model: BaseEstimator) -> dict[int, list[Any]]:
    return getattr(model, "categories_", {})


def layout_of(model: BaseEstimator) -> Layout:
    """A Caputron's layout. One that was fitted in Python gets it from its columns, with the label last."""
    stored = Layout.of(model)  # outdated if the model has since been fitted to other data
    kinds = tuple(own.kind for own in stored.fields) if stored else ()
    if kind_of_model(model) == "events":
        if stored and kinds == ROLES:
            return stored
        profile = getattr(model, "spike_profile_", None)
        names, start = (profile.names, profile.start) if profile else (None, 0.0)
        return replace(event_layout(""), inputs=names and list(names), origin=start)
    names = [str(name) for name in getattr(model, "feature_names_in_", [""] * model.n_features_in_)]
    fits = len(kinds) == len(names) and kinds != ROLES
    if stored and fits and (not any(names) or names == [own.name for own in stored.fields]):
        return stored
    held = [parse_kind(own)[:2] if own else ("any", "") for own in model.column_kinds_ or [None] * len(names)]
    fields = [
        Field(n, name, *(("category", "") if n in categories_of(model) else held[n]))
        for n, name in enumerate(names)
    ]
    return Layout(fields, len(names) + 1, len(names), [*names, ""])

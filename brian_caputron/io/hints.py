"""What a user can tell the readers about a file."""

from collections.abc import Container
from dataclasses import dataclass, fields

Window = tuple[float, float]
SESSION_FLAGS = frozenset({"align", "trials", "units", "units_where", "trials_where", "same_units"})
FORMAT_FLAGS = ("header", "skip", "sheet", "separator", "encoding", "decimal", "missing")


@dataclass(frozen=True)
class Hints:
    """One field for each reading flag of the command; ``docs/command.md`` describes them."""

    label: str | None = None
    ignore: tuple[str, ...] = ()
    use: tuple[str, ...] = ()
    categorical: tuple[str, ...] = ()
    kind: str | None = None
    header: bool | None = None
    skip: int = 0
    sheet: str | None = None
    separator: str | None = None
    encoding: str | None = None
    decimal: str | None = None
    dates: str | None = None
    missing: tuple[str, ...] = ()
    time_unit: str | None = None
    align: str | None = None
    window: Window | None = None
    groups: str | None = None
    trials: str | None = None
    units: str | None = None
    units_where: tuple[str, ...] = ()
    trials_where: tuple[str, ...] = ()
    same_units: bool = False

    def of_format(self) -> "Hints":
        """Only those that say how a table is written."""
        return Hints(**{name: getattr(self, name) for name in FORMAT_FLAGS})

    def session_flag(self) -> str | None:
        """The first flag that was given of those for NWB files and Phy folders alone."""
        return self.given_besides({each.name for each in fields(self)} - SESSION_FLAGS)

    def given_besides(self, names: Container[str]) -> str | None:
        """The first flag that was given, but is none of these fields."""
        given = (own.name for own in fields(self) if getattr(self, own.name) != own.default)
        return next((f"--{name.replace('_', '-')}" for name in given if name not in names), None)

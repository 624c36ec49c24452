"""What was made of each column of a training file, told to a person or to a program."""

from collections import defaultdict
from itertools import groupby
from typing import Any

from brian_caputron.intake.notation import some

NAMES_LISTED = 60


class Account:
    def __init__(self, names: list[str]) -> None:
        self._names = names
        self.uses: dict[int, tuple[bool, str]] = {}  # by position: whether it is used, and as what or why not

    def lines(self) -> list[str]:
        groups = defaultdict(list)
        for n, (used, use) in sorted(self.uses.items(), key=lambda item: not item[1][0]):
            groups[f"Used as {use}" if used else f"Left out ({use})"].append(n)
        return [f"{use}: {self._listed(positions)}" for use, positions in groups.items()]

    def facts(self) -> list[dict[str, Any]]:
        return [
            {"column": self._names[n] or n + 1, "used": used, "as": use}
            for n, (used, use) in self.uses.items()
        ]

    def _listed(self, positions: list[int]) -> str:
        """Names as they are, and runs of nameless columns as ranges."""
        parts = []
        for (name, _), run in groupby(enumerate(positions), lambda at: (self._names[at[1]], at[1] - at[0])):
            first, *rest = (n + 1 for _, n in run)
            numbers = f"columns {first} to {rest[-1]}" if rest else f"column {first}"
            parts.append((name if name.isprintable() else repr(name)) or numbers)
        return some(parts, NAMES_LISTED)

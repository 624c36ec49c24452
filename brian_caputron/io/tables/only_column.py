"""A file of one column has no separator, though its cells may hold spaces and commas."""

from typing import NamedTuple

from brian_caputron.intake.notation import fold, kind_of
from brian_caputron.io.layout import Field


class OnlyColumn(NamedTuple):
    """The one field that a model uses, its folded categories, and the separator of its training file."""

    field: Field
    categories: frozenset[str]
    separator: str | None

    def fills(self, lines: list[str]) -> bool:
        """Whether the column's name has a line to itself, or else most lines are one of its values."""
        name, cells = fold(self.field.name), [fold(line.strip().strip('"')) for line in lines]
        naming = [cell for cell in cells if name and name in cell]
        return naming[-1:] == [name] or 2 * sum(map(self._is_value, cells)) > len(cells)

    def _is_value(self, cell: str) -> bool:
        if self.field.kind == "category":
            return cell in self.categories
        could_be_two = self.separator != ";" and "," in cell and self.field.kind != "date"  # 30,2
        return not could_be_two and kind_of(cell) == (self.field.kind, fold(self.field.unit))

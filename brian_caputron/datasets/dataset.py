"""What a published set and a user's file both become."""

from dataclasses import dataclass, field
from typing import Any

from numpy.typing import NDArray


@dataclass(frozen=True)
class Dataset:
    """Samples and labels, with the published test set if there is one.

    ``notes`` and ``facts`` tell a person and a program how a file was read. ``layout`` is what a model
    keeps of that. ``groups`` has each sample's session or block, if a column was named for it.
    """

    name: str
    X: Any
    y: NDArray[Any]
    test: tuple[Any, NDArray[Any]] | None = None
    notes: tuple[str, ...] = ()
    layout: Any = None
    facts: dict[str, Any] = field(default_factory=dict)
    groups: NDArray[Any] | None = None
    ids: dict[int | str, Any] = field(
        default_factory=dict, repr=False
    )  # by column; no test set may share them

    @property
    def holds_series(self) -> bool:
        return isinstance(self.X, list) or getattr(self.X, "ndim", 2) == 3

    @property
    def rows(self) -> int:
        return len(self.y) + (len(self.test[1]) if self.test else 0)

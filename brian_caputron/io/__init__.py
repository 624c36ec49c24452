"""For Python: the paper's four sets, ``.ts`` files and recorded sessions. The rest serves the command."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from brian_caputron.datasets import load_dataset
    from brian_caputron.io.arrays.series import read_series
    from brian_caputron.io.sessions.python import read_session

__all__ = ["load_dataset", "read_series", "read_session"]
_HOMES = {"load_dataset": "datasets", "read_series": "io.arrays.series", "read_session": "io.sessions.python"}


def __getattr__(name: str) -> Any:
    """Each name is imported on first use, since even ``--help`` imports this package."""
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"brian_caputron.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return __all__

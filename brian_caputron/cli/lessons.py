"""``brian-caputron lessons``"""

from pathlib import Path
from typing import Annotated

from typer import Argument, echo

from brian_caputron import writing
from brian_caputron.errors import InputError

PACKAGE = Path(__file__).parents[1]


def lessons(
    folder: Annotated[Path, Argument(help="Where the lessons go. It is made if need be.")] = Path("lessons"),
) -> None:
    """Copy the lessons into a folder. A file that is already there stays as it is."""
    if folder.exists() and not folder.is_dir():
        raise InputError(f"{folder} is a file. Name a folder for the lessons.")
    folder.mkdir(parents=True, exist_ok=True)
    # A wheel holds the repository's models/ inside the package.
    source = PACKAGE / "lessons" if (PACKAGE / "lessons").is_dir() else PACKAGE.parent / "models"
    for lesson in sorted(source.glob("[0-9][0-9]_*.py")):
        echo(f"{folder / lesson.name}: {_copy(lesson.read_bytes(), folder / lesson.name)}")
    echo(f"Run one with python, as in: python {folder / '01_kernel.py'}")


def _copy(content: bytes, target: Path) -> str:
    if target.exists():
        is_same = target.is_file() and target.read_bytes() == content
        return "already there" if is_same else "kept your version; rename it to get the original again"
    writing.write(target, content, is_ours=lambda _: False)
    return "copied"

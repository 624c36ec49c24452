"""``brian-caputron lessons``"""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option, echo

from brian_caputron import writing
from brian_caputron.errors import InputError

PACKAGE = Path(__file__).parents[1]


def lessons(
    folder: Annotated[Path, Argument(help="Where the lessons go. It is made if need be.")] = Path("lessons"),
    notebooks: Annotated[bool, Option("--notebooks", help="Write Jupyter notebooks, not scripts.")] = False,
) -> None:
    """Copy the lessons into a folder. A file that is already there stays as it is."""
    if folder.exists() and not folder.is_dir():
        raise InputError(f"{folder} is a file. Name a folder for the lessons.")
    # A wheel holds the repository's models/ inside the package.
    source = PACKAGE / "lessons" if (PACKAGE / "lessons").is_dir() else PACKAGE.parent / "models"
    scripts = sorted(source.glob("[0-9][0-9]_*.py"))
    files = dict(_notebook(script) if notebooks else (script.name, script.read_bytes()) for script in scripts)
    with writing.naming(folder):
        folder.mkdir(parents=True, exist_ok=True)
    for name, content in files.items():
        echo(f"{folder / name}: {_copy(content, folder / name)}")
    echo("Open one in Jupyter, or in your editor." if notebooks else "Run one with python.")


def _notebook(script: Path) -> tuple[str, bytes]:
    try:
        import jupytext
    except ImportError:
        raise InputError(
            'Notebooks are written with Jupytext: pip install "brian-caputron[notebooks]".'
        ) from None
    notebook = jupytext.read(script, fmt="py:percent")
    notebook.metadata = {"kernelspec": {"name": "python3", "display_name": "Python 3", "language": "python"}}
    for number, cell in enumerate(notebook.cells):
        cell.id = f"cell-{number}"  # random ones would make an untouched notebook look edited
    return f"{script.stem}.ipynb", jupytext.writes(notebook, "ipynb").encode()


def _copy(content: bytes, target: Path) -> str:
    if target.exists():
        is_same = target.is_file() and target.read_bytes() == content
        return "already there" if is_same else "kept your version; rename it to get the original again"
    writing.write(target, content, is_ours=lambda _: False)
    return "copied"

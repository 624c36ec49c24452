"""A figure as a file."""

import os
from pathlib import Path
from tempfile import TemporaryDirectory

from matplotlib.figure import Figure

from brian_caputron import writing

DPI = 130


def save_figure(figure: Figure, path: writing.AnyPath, force: bool = False) -> None:
    """In the format that the name gives. It is drawn in a folder, as a PGF figure may be several files."""
    path = Path(os.path.expanduser(path))
    writing.check(path, writing.is_sealed, force)
    with writing.naming(path), TemporaryDirectory(prefix=".draft-", dir=path.parent) as folder:
        figure.savefig(Path(folder, path.name), dpi=max(DPI, figure.dpi))
        parts = {path.with_name(part.name): part.read_bytes() for part in Path(folder).iterdir()}
    for place, content in parts.items():
        writing.write(place, writing.sealed(content, place), writing.is_sealed, force)

"""Whether a figure can be shown, and what to do with it otherwise."""

import os
from pathlib import Path

from matplotlib.figure import Figure

from brian_caputron import writing
from brian_caputron.plots.saving import save_figure

FILE_BACKENDS = {"agg", "cairo", "pdf", "pgf", "ps", "svg", "template"}


def can_show() -> bool:
    """Without a screen or a GUI toolkit, matplotlib settles on a back end that only writes files."""
    from matplotlib import pyplot

    return pyplot.get_backend().lower() not in FILE_BACKENDS


def show_or_save(figure: Figure, path: writing.AnyPath, *, force: bool = False) -> None:
    """Show the figure in a window or a notebook. Where there is neither, write it to ``path`` and say so.

    A file of yours at ``path`` is replaced only with ``force``. Otherwise the name gets a number.
    """
    from matplotlib import pyplot

    if can_show():
        pyplot.show()
    else:
        path = path if force else writing.spare_name(Path(os.path.expanduser(path)))
        save_figure(figure, path, force)
        print(f"No window can open here, so the figure is in {path}")

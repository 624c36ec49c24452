"""The files that one command writes. Each is checked before the work, and the figure comes last."""

import os
import re
from collections.abc import Callable
from io import BytesIO
from pathlib import Path
from typing import TYPE_CHECKING, Any

from brian_caputron import writing
from brian_caputron.cli.options import DataSource
from brian_caputron.cli.report import print_report
from brian_caputron.errors import CaputronError, InputError

if TYPE_CHECKING:
    from matplotlib.figure import Figure

    from brian_caputron.cumulants import CumulantPerceptron
    from brian_caputron.datasets import Dataset
    from brian_caputron.estimators.base import SpikingEstimator

Draw = Callable[[], "Figure"]


class Outputs:
    """``sources`` are what the command reads. Not even ``force`` replaces those."""

    def __init__(self, force: bool, *sources: DataSource | Path | None) -> None:
        self.force = force
        self.model: Path | None = None
        self.figure: Path | None = None
        self._read = [path for source in sources for path in _files_of(source) if os.path.exists(path)]
        self._flags: dict[str, str] = {}

    def claim(self, path: Path | None, flag: str, is_ours: writing.IsOurs) -> None:
        if path is None:
            return
        place = os.path.realpath(os.path.expanduser(path))
        if (other := self._flags.setdefault(os.path.normcase(place), flag)) != flag:
            raise InputError(f"{other} and {flag} are both {path}. Each needs a file of its own.")
        for read in self._read if os.path.isfile(place) else ():
            if read.samefile(place) or (read.resolve() in Path(place).parents and not is_ours(Path(place))):
                raise InputError(f"{flag} would overwrite {path}, which is being read. Name another file.")
        writing.check(path, is_ours, self.force)

    def claim_model(self, path: Path | None) -> None:
        from brian_caputron.archive.model_file import is_model

        self.claim(path, "--out", is_model)
        self.model = path

    def claim_figure(self, given: Path | None, skip: bool, default: str) -> Path | None:
        """Where the figure goes. The default name gives way to a file of the user's."""
        if skip:
            return None
        from matplotlib.backend_bases import FigureCanvasBase

        path = given or Path(re.sub(r"(\.\w+)+(?=-\w+\.png$)", "", default))  # not a.csv-train.png
        path = path if given or self.force else writing.spare_name(path)
        if path.suffix[1:].lower() not in FigureCanvasBase.get_supported_filetypes():
            raise InputError(
                f"--figure must end in .png, .pdf, .svg or another image format, not {path.name!r}."
            )
        self.claim(path, "--figure", writing.is_sealed)
        if path.suffix.lower() == ".pgf":
            _check_tex(path)
        self.figure = path
        return path

    def finish(
        self,
        lines: dict[str, Any],
        facts: dict[str, Any],
        as_json: bool,
        draw: Draw | None = None,
        trained: "tuple[SpikingEstimator | CumulantPerceptron, Dataset] | None" = None,
    ) -> None:
        """Save the model, print the report, then draw. What fails costs nothing that comes before it."""
        if trained is not None and self.model is not None:
            model, dataset = trained
            if dataset.layout is not None:
                dataset.layout.attach(model)
            try:
                model.save(self.model, force=self.force)
            except CaputronError:
                unsaved = {"Saved": None, "Figure": None}, {"out": None, "figure": None}
                print_report(lines | unsaved[0], facts | unsaved[1], as_json)
                raise
        print_report(lines, facts, as_json)
        if draw is not None and self.figure is not None:
            from brian_caputron.plots.saving import save_figure

            save_figure(draw(), self.figure, self.force)


def _files_of(source: DataSource | Path | None) -> list[Path]:
    if not isinstance(source, DataSource):
        return [Path(os.path.expanduser(source))] if source else []
    from brian_caputron.io.twin import find_test_file

    named = [Path(os.path.expanduser(source.hints.trials))] if source.hints.trials else []
    if source.name:
        path = Path(os.path.expanduser(source.name))
        twin = find_test_file(path) if os.path.isfile(path) else None
        named += [path, twin] if twin else [path]
    return named


def _check_tex(path: Path) -> None:
    """matplotlib runs TeX to measure the text of a PGF figure."""
    from matplotlib.backends.backend_pgf import LatexError
    from matplotlib.figure import Figure

    probe = Figure()
    probe.suptitle("text")
    try:
        probe.savefig(BytesIO(), format="pgf")
    except (RuntimeError, LatexError) as error:
        cause = str(error).partition("\n")[0]
        raise InputError(f"--figure {path.name} needs a working TeX; .pdf and .svg do not. {cause}") from None

"""``brian-caputron predict``"""

import re
import sys
from functools import lru_cache
from pathlib import Path
from typing import Annotated, Any

from typer import Argument

from brian_caputron.cli import options
from brian_caputron.cli.report import write_out

_PLAIN_NUMBER = re.compile(r"[-+]?(\d+[.,]?\d*|\.\d+)([eE][-+]?\d+)?")


@options.with_new_data
def predict(
    model: options.ModelFile,
    data: Annotated[Any, Argument(metavar="DATA", parser=str, help="A file of new samples.")],
) -> None:
    """Print the predicted label of each row of a file, as CSV."""
    from brian_caputron.io.layout import Layout
    from brian_caputron.io.unlabelled import read_batches
    from brian_caputron.loading import load

    fitted = load(model)
    if "backend" in fitted.get_params():  # all back ends give the same spikes
        fitted.set_params(backend="fast")
    layout = Layout.of(fitted)
    title = data.hints.label or (layout and layout.names[layout.label]) or "label"
    for number, batch in enumerate(read_batches(Path(data.name).expanduser(), fitted, data.hints)):
        answers = map(str, fitted.predict(batch.X).tolist())
        labels = (
            answers if batch.answered is None else (next(answers) if has else "" for has in batch.answered)
        )
        rows = [(title, "trial") if batch.trials else (title,)] if number == 0 else []
        rows += zip(labels, batch.trials, strict=True) if batch.trials else zip(labels)
        # UTF-8 whatever the locale, so that every label can be written
        write_out(sys.stdout.buffer, "".join(",".join(map(as_cell, row)) + "\n" for row in rows).encode())


@lru_cache(maxsize=10_000)
def as_cell(text: str) -> str:
    """A CSV cell that no spreadsheet runs as a formula, whichever separator it takes the file to have."""
    if text.lstrip().startswith(("=", "+", "-", "@")) and not _PLAIN_NUMBER.fullmatch(text):
        text = "'" + text
    return '"' + text.replace('"', '""') + '"' if re.search(r'[,;"\t\r\n]|^$', text) else text

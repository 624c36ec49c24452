"""``brian-caputron predict``"""

import os
import sys
from functools import lru_cache
from pathlib import Path
from typing import Annotated, Any

from typer import Argument

from brian_caputron.cli import options
from brian_caputron.cli.report import write_out
from brian_caputron.errors import InputError
from brian_caputron.io.cells import as_cell


@options.with_new_data
def predict(
    model: options.ModelFile,
    data: Annotated[Any, Argument(metavar="DATA", parser=str, help="A file of new samples.")],
) -> None:
    """Print the predicted label, count or estimate of each sample of a file, as CSV."""
    import numpy as np

    from brian_caputron.archive.loading import load
    from brian_caputron.estimators.regressor import CaputronRegressor
    from brian_caputron.io.layout import Layout
    from brian_caputron.io.unlabelled import read_batches

    fitted = load(model)
    is_regressor = isinstance(fitted, CaputronRegressor)
    if is_regressor and fitted.recipe_.follows:
        raise InputError(
            f"{model.name} holds a CaputronRegressor that follows a SpikeStream, but predict answers rows "
            "and trials. In Python, use load(path).predict(SpikeStream(trains, times))."
        )
    if "backend" in fitted.get_params():  # all back ends give the same spikes
        fitted.set_params(backend="fast")
    layout = Layout.of(fitted)
    title = data.hints.label or (layout and layout.names[layout.label])
    title = title or ("label" if hasattr(fitted, "classes_") else "estimate" if is_regressor else "count")
    cell, answers = lru_cache(maxsize=10_000)(as_cell), np.empty(0)
    for number, batch in enumerate(read_batches(Path(os.path.expanduser(data.name)), fitted, data.hints)):
        answers = fitted.predict(batch.X) if len(batch.X) else answers[:0]
        # A counter or a regressor may have several outputs.
        titles = [f"{title} {n}" for n in range(answers.shape[-1])] if answers.ndim > 1 else [title]
        columns = [_in_place(own, batch.answered) for own in np.atleast_2d(answers.T)]
        if batch.trials:
            titles, columns = [*titles, "trial"], [*columns, batch.trials]
        rows = [*([titles] if number == 0 else []), *zip(*columns, strict=True)]
        # UTF-8 whatever the locale, so that every label can be written
        write_out(sys.stdout.buffer, "".join(",".join(map(cell, row)) + "\n" for row in rows).encode())


def _in_place(answers: Any, answered: Any) -> list[str]:
    """With an empty text for each row that has no answer."""
    texts = map(str, answers.tolist())
    return list(texts) if answered is None else [next(texts) if has else "" for has in answered]

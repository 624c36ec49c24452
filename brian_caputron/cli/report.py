"""What the commands print."""

import errno
import json
import sys
from typing import IO, TYPE_CHECKING, Any

if TYPE_CHECKING:
    from brian_caputron.cumulants import CumulantPerceptron
    from brian_caputron.datasets import Dataset
    from brian_caputron.estimators.base import SpikingClassifier


def print_report(lines: dict[str, Any], facts: dict[str, Any], as_json: bool) -> None:
    """``lines`` for a person, or ``facts`` for a program. A line of None is left out."""
    width = max(map(len, lines), default=0) + 2
    told = (
        title.ljust(width) + str(text).replace("\n", "\n" + " " * width) + "\n"
        for title, text in lines.items()
        if text is not None
    )
    text = json.dumps(facts, default=str) + "\n" if as_json else "".join(told)
    encoding = sys.stdout.encoding or "utf-8"
    write_out(sys.stdout, text.encode(encoding, "backslashreplace").decode(encoding))


def write_out(stream: IO[Any], content: str | bytes) -> None:
    """Flushed at once, so that a closed pipe shows here and not as the interpreter ends."""
    try:
        stream.write(content)
        stream.flush()
    except OSError as error:
        if error.errno == errno.EINVAL:  # what Windows calls a closed pipe
            raise BrokenPipeError(errno.EPIPE, "The pipe is closed") from None
        raise


def describe_data(dataset: "Dataset", classes: list[Any]) -> str:
    return "\n".join([f"{dataset.name}: {dataset.rows:,} rows, {len(classes)} classes", *dataset.notes])


def data_facts(dataset: "Dataset", classes: list[Any]) -> dict[str, Any]:
    return {"rows": dataset.rows, "classes": classes, **dataset.facts, "notes": list(dataset.notes)}


def describe_perceptron(model: "CumulantPerceptron") -> str:
    return (
        f"Cumulant selective perceptron, {model.recipe} recipe, orders {', '.join(map(str, model.orders_))}\n"
        f"{len(model.weights_):,} units, {model.n_parameters_:,} parameters"
    )


def describe_caputron(model: "SpikingClassifier") -> str:
    """The one-layer classifier, or a network with what it chose."""
    network = model.network_
    source = "spike trains" if model.encoder_ is None else type(model.encoder_).__name__
    epochs = "1 epoch" if model.epochs_ == 1 else f"{model.epochs_} epochs"
    sizes = (
        f"{network.n_inputs:,} inputs ({source}), {network.n_outputs:,} outputs, {network.grid.steps:,} steps"
    )
    if hasattr(model, "summary_"):
        return f"Caputron network, alpha {model.alpha:g}, {epochs}\n{model.summary_}\n{sizes}"
    return f"Caputron, alpha {model.alpha:g}, gamma {model.gamma!r}, {epochs}\n{sizes}"

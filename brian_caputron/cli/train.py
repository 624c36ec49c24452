"""``brian-caputron train``"""

import time
from pathlib import Path
from typing import Annotated, Any

from typer import Option

from brian_caputron.cli import options
from brian_caputron.cli.console import progress_bar, show_note
from brian_caputron.cli.report import (
    data_facts,
    describe_caputron,
    describe_data,
    describe_perceptron,
    print_report,
)
from brian_caputron.cli.score import beside_accuracy
from brian_caputron.errors import CaputronWarning, InputError, warn

MOST_ROWS_WATCHED = 20_000  # for the learning curve, ties and silence; their spikes stay in memory


@options.with_data
def train(
    data: options.Data,
    paper: options.Paper = False,
    seed: options.Seed = 0,
    alpha: options.Alpha = None,
    epochs: options.Epochs = None,
    backend: Annotated[
        str | None, Option(help="The simulator: fast, brian2 or standalone.", show_default="fast")
    ] = None,
    hidden: options.Hidden = None,
    one_layer: Annotated[
        bool, Option("--one-layer", help="For spikes too, train one layer whose neurons fire once.")
    ] = False,
    out: options.Out = None,
    figure: options.FigurePath = None,
    no_figure: options.NoFigure = False,
    json: options.Json = False,
) -> None:
    """Train a classifier, and score it on rows that it has not seen."""
    from brian_caputron.cli import setup
    from brian_caputron.core.patterns import SpikePatterns

    if one_layer and hidden is not None:
        raise InputError("--one-layer has no hidden layers. Leave out --one-layer or --hidden.")
    setup.check_out(out, data)
    dataset = setup.read_data(data, flatten=one_layer or hidden is not None)
    if isinstance(dataset.X, SpikePatterns) and not (one_layer or paper or backend == "standalone"):
        hidden = "auto" if hidden is None else hidden
    figure = setup.figure_path(figure, no_figure, f"{dataset.name}-train.png")
    if out and figure and out.resolve() == figure.resolve():
        raise InputError(f"--out and the figure are both {out}. Name two files.")
    model_for = setup.perceptron_for if dataset.holds_series else setup.caputron_for
    model = model_for(dataset, paper, seed, alpha=alpha, epochs=epochs, backend=backend, hidden=hidden)
    trial = _try_perceptron if dataset.holds_series else _try_caputron
    training, test = setup.hold_out(dataset, seed)
    lines, facts = trial(model, training, test, figure)
    remarks, facts["chance"] = beside_accuracy(dataset, facts["accuracy"], test[1])
    lines["Accuracy"] += remarks
    if out is not None and dataset.test is None:
        with progress_bar("Refitting on all rows", "steps" if dataset.holds_series else "trials") as progress:
            model.fit(dataset.X, dataset.y, progress=progress)
    setup.save(model, dataset, out)
    classes = model.classes_.tolist()
    saved = (
        out
        and f"{out}, fitted on {'all' if dataset.test is None else 'the'} {len(dataset.y):,} training rows"
    )
    if saved and facts.get("summary") != getattr(model, "summary_", None):
        saved += f"\n{model.summary_}"  # it chose again
    print_report(
        {"Data": describe_data(dataset, classes), **lines, "Saved": saved, "Figure": figure},
        {**facts, **data_facts(dataset, classes), "out": out, "figure": figure},
        json,
    )


def _try_caputron(
    model: Any, training: Any, test: Any, figure: Path | None
) -> tuple[dict[str, Any], dict[str, Any]]:
    from sklearn.utils import _safe_indexing

    rows = list(range(0, len(test[1]), len(test[1]) // MOST_ROWS_WATCHED + 1))
    watched = _safe_indexing(test[0], rows), test[1][rows]
    if model.backend == "standalone":
        show_note("Compiling a C++ program, as Brian2's standalone device does for each training.")
    started = time.perf_counter()
    with progress_bar(f"Training ({model.backend})") as progress:
        model.fit(*training, validation=watched, progress=progress)
    seconds = time.perf_counter() - started
    predicted = model.predict(test[0])
    accuracy, last = float((predicted == test[1]).mean()), model.history_[-1]
    if figure is not None:
        from brian_caputron.plots.summary import summary_figure

        summary_figure(model, test[0], test[1], predicted, "Held-out rows").savefig(figure, dpi=130)
    lines = {
        "Model": describe_caputron(model),
        "Training": f"{len(training[1]):,} rows in {seconds:.1f} s on the {model.backend} back end",
        "Accuracy": f"{accuracy:.1%} on {len(predicted):,} held-out rows after the last epoch",
    }
    if hasattr(model, "summary_"):
        return lines, {"accuracy": accuracy, "summary": model.summary_}
    lines["Accuracy"] += f" (ties {last['validation_ties']:.1%}, silence {last['validation_silence']:.1%})"
    return lines, {"accuracy": accuracy}


def _try_perceptron(
    model: Any, training: Any, test: Any, figure: Path | None
) -> tuple[dict[str, Any], dict[str, Any]]:
    from brian_caputron.cumulants import explain

    started = time.perf_counter()
    with progress_bar("Training", "steps") as progress:
        model.fit(*training, progress=progress)
    seconds = time.perf_counter() - started
    predicted = model.predict(test[0])
    accuracy = float((predicted == test[1]).mean())
    try:
        with progress_bar("Explaining", "fits") as progress:
            explanation = explain(*training, random_state=model.random_state, progress=progress)
    except InputError as error:  # too few samples, or too many channels: the model itself is still good
        warn(f"There is no explanation. {error}", CaputronWarning)
        explanation = None
    if figure is not None:
        _series_figure(test[1], predicted, explanation).savefig(figure, dpi=130)
    lines = {
        "Model": describe_perceptron(model),
        "Training": f"{len(training[1]):,} series in {seconds:.1f} s",
        "Accuracy": f"{accuracy:.1%} on {len(predicted):,} held-out series",
        "Explanation": explanation,
    }
    return lines, {"accuracy": accuracy, "explanation": explanation and explanation.to_dict()}


def _series_figure(y: Any, predicted: Any, explanation: Any) -> Any:
    from matplotlib.figure import Figure

    from brian_caputron.plots.cumulants import plot_gain, plot_orders
    from brian_caputron.plots.training import plot_confusion

    figure = Figure(figsize=(12.5 if explanation else 4.5, 4), layout="constrained")
    panels = figure.subplots(1, 3 if explanation else 1, squeeze=False)[0]
    plot_confusion(y, predicted, ax=panels[0]).set_title("Held-out series")
    if explanation:
        plot_orders(explanation, ax=panels[1]).set_title("Which orders carry the class")
        plot_gain(explanation, ax=panels[2]).set_title("Gain function")
    return figure

"""``brian-caputron train``"""

import time
from functools import partial
from typing import TYPE_CHECKING, Annotated, Any

from typer import Option

from brian_caputron.cli import options
from brian_caputron.cli.console import progress_bar, show_note
from brian_caputron.cli.outputs import Draw, Outputs
from brian_caputron.cli.report import (
    data_facts,
    describe_caputron,
    describe_data,
    describe_perceptron,
)
from brian_caputron.cli.score import beside_accuracy
from brian_caputron.errors import CaputronWarning, InputError, warn

if TYPE_CHECKING:
    from matplotlib.figure import Figure

    from brian_caputron.cli.setup import Rows
    from brian_caputron.cumulants import CumulantPerceptron, Explanation
    from brian_caputron.estimators.base import SpikingClassifier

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
    depression: options.Depression = None,
    one_layer: Annotated[
        bool, Option("--one-layer", help="For spikes too, train one layer whose neurons fire once.")
    ] = False,
    out: options.Out = None,
    figure: options.FigurePath = None,
    no_figure: options.NoFigure = False,
    force: options.Force = False,
    json: options.Json = False,
) -> None:
    """Train a classifier, and score it on rows that it has not seen."""
    from sklearn.base import clone

    from brian_caputron.cli import setup
    from brian_caputron.spikes.patterns import SpikePatterns

    if one_layer and hidden is not None:
        raise InputError("--one-layer has no hidden layers. Leave out --one-layer or --hidden.")
    outputs = Outputs(force, data)
    outputs.claim_model(out)
    dataset = setup.read_data(data, flatten=one_layer or hidden is not None)
    if isinstance(dataset.X, SpikePatterns) and not (one_layer or paper or backend == "standalone"):
        hidden = "auto" if hidden is None else hidden
    figure = outputs.claim_figure(figure, no_figure, f"{dataset.name}-train.png")
    model_for = setup.perceptron_for if dataset.holds_series else setup.caputron_for
    model = model_for(
        dataset,
        paper,
        seed,
        alpha=alpha,
        epochs=epochs,
        backend=backend,
        hidden=hidden,
        depression=depression,
    )
    part = setup.with_test_set(dataset, seed)
    trial = partial(_try_perceptron, groups=part.groups) if dataset.holds_series else _try_caputron
    training, test = setup.hold_out(part, seed)
    lines, facts, draw = trial(model, training, test)
    remarks, facts["chance"] = beside_accuracy(dataset, facts["accuracy"], test[1])
    lines["Accuracy"] += remarks
    if out is not None and dataset.test is None:
        with progress_bar("Refitting on all rows", "steps" if dataset.holds_series else "trials") as progress:
            model = clone(model).fit(dataset.X, dataset.y, progress=progress)
    classes = model.classes_.tolist()
    saved = (
        out
        and f"{out}, fitted on {'all' if dataset.test is None else 'the'} {len(dataset.y):,} training rows"
    )
    if saved and facts.get("summary") != getattr(model, "summary_", None):
        saved += f"\n{model.summary_}"  # it chose again
    outputs.finish(
        {"Data": describe_data(dataset, classes), **lines, "Saved": saved, "Figure": figure},
        {**facts, **data_facts(dataset, classes), "out": out, "figure": figure},
        json,
        draw,
        (model, dataset),
    )


def _try_caputron(
    model: "SpikingClassifier", training: "Rows", test: "Rows"
) -> tuple[dict[str, Any], dict[str, Any], Draw]:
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

    def draw() -> "Figure":
        from brian_caputron.plots.summary import summary_figure

        return summary_figure(model, test[0], test[1], predicted, "Held-out rows")

    lines = {
        "Model": describe_caputron(model),
        "Training": f"{len(training[1]):,} rows in {seconds:.1f} s on the {model.backend} back end",
        "Accuracy": f"{accuracy:.1%} on {len(predicted):,} held-out rows after the last epoch",
    }
    if hasattr(model, "summary_"):
        return lines, {"accuracy": accuracy, "summary": model.summary_}, draw
    lines["Accuracy"] += f" (ties {last['validation_ties']:.1%}, silence {last['validation_silence']:.1%})"
    return lines, {"accuracy": accuracy}, draw


def _try_perceptron(
    model: "CumulantPerceptron", training: "Rows", test: "Rows", groups: Any
) -> tuple[dict[str, Any], dict[str, Any], Draw]:
    from brian_caputron.cumulants import explain

    started = time.perf_counter()
    with progress_bar("Training", "steps") as progress:
        model.fit(*training, progress=progress)
    seconds = time.perf_counter() - started
    predicted = model.predict(test[0])
    accuracy = float((predicted == test[1]).mean())
    try:
        with progress_bar("Explaining", "fits") as progress:
            explanation = explain(
                *training, groups=groups, random_state=model.random_state, progress=progress
            )
    except InputError as error:  # too few samples, or too many channels: the model itself is still good
        warn(f"There is no explanation. {error}", CaputronWarning)
        explanation = None
    lines = {
        "Model": describe_perceptron(model),
        "Training": f"{len(training[1]):,} series in {seconds:.1f} s",
        "Accuracy": f"{accuracy:.1%} on {len(predicted):,} held-out series",
        "Explanation": explanation,
    }
    facts = {"accuracy": accuracy, "explanation": explanation and explanation.to_dict()}
    return lines, facts, lambda: _series_figure(test[1], predicted, explanation)


def _series_figure(y: Any, predicted: Any, explanation: "Explanation | None") -> "Figure":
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

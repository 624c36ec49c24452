"""``brian-caputron crosscheck``"""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, Exit, Option

from brian_caputron.cli import options, records
from brian_caputron.cli.console import progress_bar
from brian_caputron.cli.outputs import Draw, Outputs
from brian_caputron.cli.report import (
    data_facts,
    describe_caputron,
    describe_data,
    describe_perceptron,
)
from brian_caputron.errors import InputError
from brian_caputron.io.hints import Hints

if TYPE_CHECKING:
    from brian_caputron.datasets import Dataset

EPOCHS_OF_DEFAULT_RECIPE = 3
ROWS = 500
COUNTS = ("agree", "trials", "disagreements")
OF_LOCKSTEP = (*COUNTS, "borderline", "max_peak_error", "max_weight_error")

_DATA = "A file, or iris, liver, sonar or mnist. A .json file is another simulator's record, to be judged."


@options.with_data
def crosscheck(
    data: Annotated[Any, Argument(metavar="DATA", parser=str, help=_DATA, show_default=False)] = None,
    paper: options.Paper = False,
    seed: options.Seed = 0,
    alpha: options.Alpha = None,
    epochs: options.Epochs = None,
    hidden: options.Hidden = None,
    depression: options.Depression = None,
    rows: Annotated[int, Option(min=2, help="Use about this many rows at most; Brian2 is slow.")] = ROWS,
    export: records.Export = None,
    features: records.Features = None,
    cases: records.Cases = None,
    figure: options.FigurePath = None,
    no_figure: options.NoFigure = False,
    force: options.Force = False,
    json: options.Json = False,
) -> None:
    """Compare Brian2, or your own simulator, with the fast one. Exits with 1 if they disagree."""
    is_record = data.name is not None and data.name.lower().endswith(".json")
    if data.name is None and export is None:
        raise InputError(
            "Name the DATA to train on or a .json record to judge, or write cases with --export."
        )
    if is_record or data.name is None:
        training = {
            "--paper": paper,
            "--seed": seed,
            "--rows": rows != ROWS,
            "--hidden": hidden is not None,
            "--depression": depression is not None,
            "A reading flag": data.hints != Hints(),
        }
        given = {**training, "--alpha": alpha is not None, "--epochs": epochs is not None}
        _refuse(given, "applies to a data set, not to a record or to the standard cases")
    _refuse({"--cases": cases and not is_record}, "goes with a .json record: crosscheck RECORD --cases FILE")
    _refuse({"--features": features is not None and not export}, "goes with --export")
    _refuse({"--export": export and is_record}, "takes a data set or no DATA, not a record")
    if export and hidden is None:  # a network is exported once it is trained
        _refuse({"--epochs": epochs is not None}, "has no effect on --export, which trains for one")
    flags: dict[str, Any] = {"alpha": alpha, "epochs": epochs, "hidden": hidden, "depression": depression}

    from brian_caputron.cli import setup

    name = "cases" if data.name is None else Path(data.name).name
    outputs, draw = Outputs(force, data, cases), None
    figure = outputs.claim_figure(figure, no_figure or export is not None, f"{name}-crosscheck.png")
    if export is not None:
        records.claim_export(export, outputs)
        own: tuple[Any, ...] = ()
        if data.name is not None:
            dataset = setup.read_data(data, flatten=hidden is not None)
            own = setup.caputron_for(dataset, paper, seed, **flags), *_some_rows(dataset, rows, seed)
        lines, facts = records.export(export, features, force, *own)
    elif is_record:
        lines, facts, draw = records.judge(Path(data.name).expanduser(), cases, figure)
    else:
        dataset = setup.read_data(data, flatten=hidden is not None)
        compare = _compare_series if dataset.holds_series else _compare_in_lockstep
        X, y = _some_rows(dataset, rows, seed)
        model, lines, facts, draw = compare(dataset, X, y, paper, seed, **flags)
        classes = model.classes_.tolist()
        used = f"\n{len(y):,} rows are used." if len(y) < dataset.rows else ""
        lines = {"Data": describe_data(dataset, classes) + used, **lines, "Figure": figure}
        facts = {**facts, **data_facts(dataset, classes), "figure": figure}
    outputs.finish(lines, facts, json, draw)
    if not facts.get("agree", True):
        raise Exit(1)


def _refuse(flags: dict[str, Any], reason: str) -> None:
    for flag, is_given in flags.items():
        if is_given:
            raise InputError(f"{flag} {reason}.")


def _some_rows(dataset: "Dataset", rows: int, seed: int) -> tuple[Any, Any]:
    from brian_caputron.cli import setup

    if len(dataset.y) <= rows:
        return dataset.X, dataset.y
    return setup.rows_of(dataset, setup.stratified_choice(dataset.y, rows / len(dataset.y), seed))


def _compare_in_lockstep(
    dataset: "Dataset", X: Any, y: Any, paper: bool, seed: int, **flags: Any
) -> tuple[Any, dict[str, Any], dict[str, Any], Draw]:
    from brian_caputron.cli import setup
    from brian_caputron.compare import lockstep
    from brian_caputron.plots.summary import crosscheck_figure

    if flags["epochs"] is None and not paper:
        flags["epochs"] = EPOCHS_OF_DEFAULT_RECIPE
    model = setup.caputron_for(dataset, paper, seed, **flags)
    with progress_bar("Brian2 and fast, in lockstep") as progress:
        report = lockstep.crosscheck(model, X, y, progress=progress)
    lines = {"Model": describe_caputron(report.model), "Result": report}
    facts = {name: getattr(report, name) for name in OF_LOCKSTEP}
    return report.model, lines, facts, lambda: crosscheck_figure(report.model, X, y)


def _compare_series(
    dataset: "Dataset", X: Any, y: Any, paper: bool, seed: int, **flags: Any
) -> tuple[Any, dict[str, Any], dict[str, Any], Draw]:
    """Always the poster's model: it is the one that exists in Brian2."""
    from brian_caputron.cli import setup
    from brian_caputron.compare.series import crosscheck_series
    from brian_caputron.plots.compare import outputs_figure

    model = setup.perceptron_for(dataset, True, seed, **flags)
    with progress_bar("Training", "steps") as progress:
        report = crosscheck_series(model.fit(X, y, progress=progress), X)
    lines = {"Model": describe_perceptron(model), "Result": report}
    facts = {name: getattr(report, name) for name in (*COUNTS, "max_output_error")}
    return model, lines, facts, lambda: outputs_figure(report)

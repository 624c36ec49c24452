"""``brian-caputron decode``"""

from typing import Annotated, Any

from typer import Argument, Option

from brian_caputron.cli import options
from brian_caputron.cli.console import progress_bar
from brian_caputron.cli.decode_signal import SignalTask
from brian_caputron.cli.outputs import Outputs
from brian_caputron.cli.report import data_facts, describe_data
from brian_caputron.cli.score import guessed_label
from brian_caputron.errors import InputError


@options.with_data
def decode(
    data: Annotated[
        Any,
        Argument(metavar="DATA", parser=str, help="An NWB file, a Phy folder, or a table of spike events."),
    ],
    signal: Annotated[
        str | None,
        Option(
            metavar="NAME|FILE",
            help="Decode this time series of the NWB file, or this table of times and values, not trials.",
            show_default=False,
        ),
    ] = None,
    period: Annotated[
        float | None,
        Option(
            min=0, help="After which the signal wraps; 0 for never.", show_default="2π or 360, if it does"
        ),
    ] = None,
    lookahead: Annotated[
        float, Option(min=0, help="The ms of later spikes that a signal's estimate uses.")
    ] = 0,
    folds: Annotated[
        int | None, Option(min=2, help="The number of folds.", show_default="5; for a signal, 4")
    ] = None,
    repeats: Annotated[int, Option(min=1, help="How often the folds are drawn.")] = 1,
    permutations: Annotated[int, Option(min=1, help="Shuffles of the labels, for the p-value.")] = 999,
    jobs: Annotated[int, Option(help="Threads; -1 for one on each core.")] = -1,
    seed: options.Seed = 0,
    figure: options.FigurePath = None,
    panel: Annotated[
        list[str] | None,
        Option(
            metavar="NAME",
            help="Draw this panel: units, accuracy, confusion, time, generalisation, importance or "
            "population; for a signal, path, error or importance. May be repeated.",
            show_default="all that apply",
        ),
    ] = None,
    no_figure: options.NoFigure = False,
    force: options.Force = False,
    json: options.Json = False,
) -> None:
    """Find how well a recording tells its trials' labels, or a signal, and which units and times do."""
    from brian_caputron import decoding, plots
    from brian_caputron.cli import setup
    from brian_caputron.plots.decoding import checked_panels
    from brian_caputron.spikes.patterns import SpikePatterns

    if signal is not None:
        if (repeats, permutations) != (1, 999):
            raise InputError(
                "--repeats and --permutations do not apply to a signal, which is never shuffled."
            )
        task = SignalTask(data, signal, period, lookahead, folds, jobs, seed)
        return task.run(panel, figure, no_figure, force, json)
    if period is not None or lookahead:
        raise InputError("--period and --lookahead are for a signal. Name one with --signal.")
    panels = checked_panels(panel, has_conditions=False) if panel else None
    dataset = setup.read_data(data, with_test=False)
    if not isinstance(dataset.X, SpikePatterns):
        raise InputError(
            f"{dataset.name} was not read as spikes. decode takes an NWB file, or a table of spike events "
            "(--kind events). For tables and series, use train."
        )
    outputs = Outputs(force, data)
    figure = outputs.claim_figure(figure, no_figure, f"{dataset.name}-decode.png")
    with progress_bar("Decoding", "steps") as progress:
        report = decoding.decode(
            dataset.X,
            dataset.y,
            dataset.groups,
            seed,
            cv=folds,
            repeats=repeats,
            permutations=permutations,
            n_jobs=jobs,
            progress=progress,
        )
    classes = report.classes.tolist()
    outputs.finish(
        {
            "Data": describe_data(dataset, classes),
            "Result": f"{report}{guessed_label(dataset)}",
            "Figure": figure,
        },
        {**data_facts(dataset, classes), **report.to_dict(), "figure": figure},
        json,
        lambda: plots.decoding_figure(report, panels),
    )

"""``brian-caputron decode``"""

from typing import Annotated, Any

from typer import Argument, Option

from brian_caputron.cli import options
from brian_caputron.cli.console import progress_bar
from brian_caputron.cli.report import data_facts, describe_data, print_report
from brian_caputron.cli.score import guessed_label
from brian_caputron.errors import InputError


@options.with_grouped_data
def decode(
    data: Annotated[
        Any, Argument(metavar="DATA", parser=str, help="An NWB file, or a table of spike events.")
    ],
    folds: Annotated[int | None, Option(min=2, help="The number of folds.", show_default="5")] = None,
    permutations: Annotated[int, Option(min=1, help="Shuffles of the labels, for the p-value.")] = 999,
    jobs: Annotated[int, Option(help="Threads; -1 for one on each core.")] = -1,
    seed: options.Seed = 0,
    figure: options.FigurePath = None,
    no_figure: options.NoFigure = False,
    json: options.Json = False,
) -> None:
    """Find how well a recording tells its trials' labels, and which units and times do."""
    from brian_caputron import decoding
    from brian_caputron.cli import setup
    from brian_caputron.core.patterns import SpikePatterns

    dataset = setup.read_data(data, with_test=False)
    if not isinstance(dataset.X, SpikePatterns):
        raise InputError(
            f"{dataset.name} was not read as spikes. decode takes an NWB file, or a table of spike events "
            "(--kind events). For tables and series, use train."
        )
    figure = setup.figure_path(figure, no_figure, f"{dataset.name}-decode.png")
    with progress_bar("Decoding", "steps") as progress:
        report = decoding.decode(
            dataset.X,
            dataset.y,
            dataset.groups,
            seed,
            cv=folds,
            permutations=permutations,
            n_jobs=jobs,
            progress=progress,
        )
    if figure is not None:
        from brian_caputron.plots import decoding_figure

        decoding_figure(report).savefig(figure, dpi=130)
    classes = report.classes.tolist()
    print_report(
        {
            "Data": describe_data(dataset, classes),
            "Result": f"{report}{guessed_label(dataset)}",
            "Figure": figure,
        },
        {**data_facts(dataset, classes), **report.to_dict(), "figure": figure},
        json,
    )

"""``brian-caputron search``"""

import time
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Option

from brian_caputron.cli import options
from brian_caputron.cli.console import progress_bar
from brian_caputron.cli.outputs import Outputs
from brian_caputron.cli.report import data_facts, describe_caputron, describe_data
from brian_caputron.cli.score import beside_accuracy
from brian_caputron.errors import InputError

if TYPE_CHECKING:
    from brian_caputron.search import SwarmSearchCV

PAPER_TEST_SHARE = 0.4


def _flag(text: str, *names: str, **settings: Any) -> Any:
    return Option(*names, help=text, rich_help_panel="The search", **settings)


Bounds = Annotated[
    tuple[float, float] | None, _flag("The interval of alpha.", metavar="LOW HIGH", show_default="0.001 1")
]
Vary = Annotated[
    list[str] | None,
    _flag("Search this too, as in learning_rate=0.01:1:log. May be repeated.", metavar="NAME=LOW:HIGH"),
]
Optimistic = Annotated[
    bool, _flag("The paper's protocol: choose the epoch and alpha on the test rows.", "--optimistic")
]
Journal = Annotated[Path | None, _flag("Record each training here, and resume from it.", metavar="FILE")]
Scheduler = Annotated[str | None, _flag("Train on this dask scheduler's workers.", metavar="ADDRESS")]


@options.with_data
def search(
    data: options.Data,
    paper: options.Paper = False,
    seed: options.Seed = 0,
    alpha: Annotated[float | None, Option(help="Fix the order, and search only what --vary names.")] = None,
    epochs: options.Epochs = None,
    hidden: options.Hidden = None,
    depression: options.Depression = None,
    backend: Annotated[str, Option(help="The simulator: fast, brian2 or standalone.")] = "fast",
    out: options.Out = None,
    figure: options.FigurePath = None,
    no_figure: options.NoFigure = False,
    force: options.Force = False,
    json: options.Json = False,
    bounds: Bounds = None,
    vary: Vary = None,
    members: Annotated[int, _flag("The size of the swarm.")] = 8,
    generations: Annotated[int, _flag("How often the swarm moves.")] = 20,
    starts: Annotated[int, _flag("Trainings for each candidate.")] = 10,
    optimistic: Optimistic = False,
    jobs: Annotated[int, _flag("Processes on this machine; -1 for one on each core.")] = -1,
    journal: Journal = None,
    scheduler: Scheduler = None,
) -> None:
    """Search the order of the derivative by particle swarm, and score the choice on unseen rows."""
    from sklearn.base import clone

    from brian_caputron.cli import setup
    from brian_caputron.plots.search import search_figure
    from brian_caputron.search import SwarmSearchCV

    if jobs == 0:
        raise InputError("--jobs must be a number of processes, or -1 for one on each core, not 0.")
    intervals = _intervals(alpha, bounds, vary or [])
    outputs = Outputs(force, data)
    outputs.claim(journal, "--journal", lambda _: True)  # which is only added to, and has its own checks
    outputs.claim_model(out)
    dataset = setup.read_data(data, flatten=True)
    figure = outputs.claim_figure(figure, no_figure, f"{dataset.name}-search.png")
    part = setup.with_test_set(dataset, seed, PAPER_TEST_SHARE if optimistic else setup.HELD_OUT_SHARE)
    training, test = setup.hold_out(part, seed)
    swarm = SwarmSearchCV(
        setup.caputron_for(
            dataset, paper, seed, hidden, alpha=alpha, epochs=epochs, backend=backend, depression=depression
        ),
        intervals,
        members=members,
        generations=generations,
        starts=starts,
        cv=None if optimistic else setup.grouped_splits(part, starts, seed),
        optimistic=optimistic,
        n_jobs=jobs,
        scheduler=scheduler,
        journal=journal,
        random_state=seed,
    )
    started = time.perf_counter()
    with progress_bar("Searching", "trainings") as progress:
        swarm.fit(*training, test=test, progress=progress)
    seconds, model = time.perf_counter() - started, swarm.best_estimator_
    saved = model if out is None or dataset.test else clone(model).fit(dataset.X, dataset.y)

    classes, results = model.classes_.tolist(), swarm.cv_results_
    trainings, failed = len(results["params"]) * starts, int(results["n_failed"].sum())
    lines = {
        "Data": describe_data(dataset, classes),
        "Search": f"{len(results['params']):,} candidates, {starts} starts each, in {seconds:.1f} s"
        + (f"; {failed:,} trainings failed" if failed else ""),
        **_describe_choice(swarm, len(test[1])),
        "Model": describe_caputron(model),
        "Saved": out,
        "Figure": figure,
    }
    remarks, chance = beside_accuracy(dataset, swarm.test_score_ or 0.0, test[1])
    lines["Accuracy"] = f"{lines['Accuracy']}{remarks}"
    facts = {
        "chance": chance,
        "alpha": model.alpha,
        "parameters": swarm.best_params_,
        "accuracy": swarm.test_score_,
        "validation_accuracy": None if optimistic else swarm.best_score_,
        "optimistic": optimistic,
        "trainings": trainings,
        "failed": failed,
    }
    facts |= {**data_facts(dataset, classes), "out": out, "figure": figure}
    outputs.finish(lines, facts, json, lambda: search_figure(swarm), (saved, dataset))


def _intervals(alpha: float | None, bounds: tuple[float, float] | None, vary: list[str]) -> dict[str, Any]:
    from brian_caputron.search.bounds import PAPER_BOUNDS

    varied = dict(map(_parse_interval, vary))
    if len(varied) < len(vary):
        raise InputError("--vary names one parameter twice.")
    if (alpha is not None) + (bounds is not None) + ("alpha" in varied) > 1:
        raise InputError("Give alpha in one way only: --alpha, --bounds or --vary.")
    if alpha is not None and not varied:
        raise InputError(
            "--alpha fixes the order, so nothing is left to search. Use --bounds, or add --vary."
        )
    return varied if alpha is not None else {"alpha": bounds or PAPER_BOUNDS["alpha"], **varied}


def _parse_interval(text: str) -> tuple[str, tuple[Any, ...]]:
    try:
        name, ends = text.split("=")
        low, high, *scale = ends.split(":")
        return name.strip().replace("-", "_"), (float(low), float(high), *scale)
    except ValueError:
        raise InputError(f"--vary must be NAME=LOW:HIGH or NAME=LOW:HIGH:log, not {text!r}.") from None


def _describe_choice(swarm: "SwarmSearchCV", test_rows: int) -> dict[str, str]:
    chosen = ", ".join(f"{name} {value:.4g}" for name, value in swarm.best_params_.items())
    if swarm.optimistic:
        accuracy = (
            f"{swarm.test_score_:.1%}, optimistic: the {test_rows:,} test rows chose the epoch and alpha"
        )
        return {"Chosen": chosen, "Accuracy": accuracy}
    return {
        "Chosen": f"{chosen}, with {swarm.best_score_:.1%} on the validation rows",
        "Accuracy": f"{swarm.test_score_:.1%} on {test_rows:,} held-out rows that the search never saw",
    }

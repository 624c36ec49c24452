"""The part of ``brian-caputron crosscheck`` that writes cases for another simulator and judges its record."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Option

from brian_caputron.cli.outputs import Draw, Outputs
from brian_caputron.errors import InputError

if TYPE_CHECKING:
    from brian_caputron.estimators.base import SpikingClassifier

FACTS = (
    *("agree", "trials", "disagreements", "borderline", "with_traces", "with_updates"),
    *("sample", "layer", "neuron", "step", "stage", "cause", "explanation", "failed", "shared"),
)

Report = tuple[dict[str, Any], dict[str, Any]]  # lines for a person, and facts for a program


def _flag(text: str, metavar: str = "FILE") -> Any:
    return Option(help=text, metavar=metavar, show_default=False, rich_help_panel="Other simulators")


Export = Annotated[Path | None, _flag("Write test cases as JSON: the standard ones, and DATA's.")]
Cases = Annotated[Path | None, _flag("The cases, for a record that holds only answers.")]
Features = Annotated[
    str | None,
    _flag(
        "What the cases may use: all, or some of classifier (the default), delays, subtract, zero, bias, "
        "hidden and convolutions. Add recurrent, time_scales, drive, depression, or learning for the "
        "updates of layered trials.",
        "A,B",
    ),
]


def claim_export(path: Path, outputs: Outputs) -> None:
    from brian_caputron.compare.record import holds_only_cases

    if path.suffix.lower() != ".json":
        raise InputError(f"--export must end in .json, not {path.name!r}.")
    outputs.claim(path, "--export", holds_only_cases)


def export(
    path: Path,
    features: str | None,
    force: bool,
    model: "SpikingClassifier | None" = None,
    X: Any = None,
    y: Any = None,
) -> Report:
    from brian_caputron.compare import export_cases

    trials = export_cases(path, model, X, y, features=features, force=force)
    lines = {
        "Cases": f"{path}: {trials:,} trials",
        "Next": "Add your simulator's answers to each, then run: brian-caputron crosscheck RECORD.json",
    }
    return lines, {"cases": path, "trials": trials}


def judge(record: Path, cases: Path | None, figure: Path | None) -> tuple[*Report, Draw | None]:
    from brian_caputron import compare
    from brian_caputron.plots.compare import mismatch_figure

    verdict = compare.judge(record, cases)
    figure = None if verdict.agree else figure
    draw = None if verdict.agree else lambda: mismatch_figure(verdict)
    facts = {name: getattr(verdict, name) for name in FACTS}
    return {"Result": verdict, "Figure": figure}, {**facts, "figure": figure}, draw

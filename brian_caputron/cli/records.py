"""The part of ``brian-caputron crosscheck`` that writes cases for another simulator and judges its record."""

from pathlib import Path
from typing import Annotated, Any

from typer import Option

from brian_caputron.errors import InputError

FACTS = (
    *("agree", "trials", "disagreements", "borderline", "with_traces", "with_updates"),
    *("sample", "layer", "neuron", "step", "cause", "explanation"),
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
        "hidden and convolutions.",
        "A,B",
    ),
]


def check_export(path: Path) -> None:
    from brian_caputron.cli import setup

    if path.suffix.lower() != ".json":
        raise InputError(f"--export must end in .json, not {path.name!r}.")
    setup.check_writable(path, "--export")


def export(path: Path, features: str | None, model: Any = None, X: Any = None, y: Any = None) -> Report:
    from brian_caputron.compare import export_cases

    trials = export_cases(path, model, X, y, features=features)
    lines = {
        "Cases": f"{path}: {trials:,} trials",
        "Next": "Add your simulator's answers to each, then run: brian-caputron crosscheck RECORD.json",
    }
    return lines, {"cases": path, "trials": trials}


def judge(record: Path, cases: Path | None, figure: Path | None) -> Report:
    from brian_caputron import compare

    verdict = compare.judge(record, cases)
    figure = None if verdict.agree else figure
    if figure is not None:
        from brian_caputron.plots.compare import mismatch_figure

        mismatch_figure(verdict).savefig(figure, dpi=130)
    facts = {name: getattr(verdict, name) for name in FACTS}
    return {"Result": verdict, "Figure": figure}, {**facts, "figure": figure}

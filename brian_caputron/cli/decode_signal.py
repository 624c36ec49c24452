"""``brian-caputron decode --signal``"""

import os
from pathlib import Path
from typing import NamedTuple

from brian_caputron.cli.console import progress_bar
from brian_caputron.cli.options import DataSource
from brian_caputron.cli.outputs import Outputs
from brian_caputron.errors import reworded


class SignalTask(NamedTuple):
    """The flags that say what to decode, and how."""

    data: DataSource
    signal: str
    period: float | None
    lookahead: float
    folds: int | None
    jobs: int
    seed: int

    def run(self, panels: list[str] | None, figure: Path | None, skip: bool, force: bool, json: bool) -> None:
        import pandas as pd

        from brian_caputron import CaputronRegressor, decode_signal, plots
        from brian_caputron.io.signals.recording import read_signal, with_flags
        from brian_caputron.plots.panels import panels_among
        from brian_caputron.plots.signal import PANELS

        panels = panels_among(PANELS, panels) if panels else None
        dataset = read_signal(Path(os.path.expanduser(self.data.name)), self.signal, self.data.hints)
        period, notes = dataset.facts["period"] if self.period is None else self.period or None, dataset.notes
        if period and self.period is None:
            notes += ("It wraps like an angle. If it is none, pass --period 0",)
        outputs = Outputs(force, self.data, Path(self.signal))
        figure = outputs.claim_figure(figure, skip, f"{dataset.name}-decode.png")
        y = pd.DataFrame(dataset.y, columns=dataset.facts["columns"])
        model = CaputronRegressor(period=period, lookahead=self.lookahead)
        with reworded(with_flags), progress_bar("Decoding", "folds") as progress:
            report = decode_signal(
                dataset.X, y, None, self.seed, model=model, cv=self.folds, n_jobs=self.jobs, progress=progress
            )
        facts = dataset.facts | {"samples": len(y), "period": period, "notes": list(notes)}
        outputs.finish(
            {"Data": "\n".join([dataset.name, *notes]), "Result": report, "Figure": figure},
            {**facts, **report.to_dict(), "figure": figure},
            json,
            lambda: plots.decoding_figure(report, panels),
        )

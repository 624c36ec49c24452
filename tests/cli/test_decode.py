import json

import pandas as pd
import pytest
from typer.testing import CliRunner

from brian_caputron.cli import app
from brian_caputron.errors import InputError
from tests.decoding.recordings import planted


def run(*arguments):
    return CliRunner().invoke(app, ["decode", *map(str, arguments)], catch_exceptions=False).stdout


@pytest.mark.slow
def test_from_spike_events_to_a_report_and_a_figure(tmp_path):
    X, y = planted()
    rows = [
        (trial, X.names[unit], time + X.start, f"day {trial // 30}", y[trial])
        for trial, spikes in enumerate(X)
        for unit, time in zip(*spikes, strict=True)
    ]
    file, figure = tmp_path / "events.csv", tmp_path / "decoded.png"
    pd.DataFrame(rows, columns=["trial", "unit", "time", "day", "side"]).to_csv(file, index=False)
    flags = ["--label", "side", "--groups", "day", "--window", -100, 400]
    facts = json.loads(run(file, *flags, "--figure", figure, "--json"))
    assert facts["accuracy"] > 0.9 > facts["count_accuracy"]
    assert (facts["chance"], facts["p_value"], facts["times"][-1]) == (0.5, 0.001, 400)
    assert len(facts["time_course"]) == len(facts["times"])
    assert set(pd.Series(facts["importance"], facts["names"]).nlargest(2).index) == {"u2", "u5"}
    assert figure.stat().st_size > 20_000
    assert "2 folds that keep groups whole" in " ".join(run(file, *flags, "--no-figure").split())


def test_a_table_is_sent_to_train():
    with pytest.raises(InputError, match=r"not read as spikes.*train"):
        run("iris")

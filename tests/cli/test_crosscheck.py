import json
import sys

import numpy as np
import pytest

from brian_caputron.cli import main
from brian_caputron.cumulants import CumulantPerceptron
from brian_caputron.learning.paper_rule import Rule
from tests.compare.simulator import complete

QUIET = ("--no-figure", "--json")


@pytest.fixture
def crosscheck(tmp_path, monkeypatch, capsys):
    """Runs the command in an empty folder, and gives its exit status, output and error text."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("warnings.showwarning", None)  # main replaces it

    def run(*arguments):
        monkeypatch.setattr(sys, "argv", ["brian-caputron", "crosscheck", *arguments])
        with pytest.raises(SystemExit) as exit:
            main()
        out, err = capsys.readouterr()
        return exit.value.code, json.loads(out) if out and "--json" in arguments else out, err

    return run


@pytest.fixture
def record(crosscheck, tmp_path):
    def write(*faults, data=()):
        assert crosscheck(*data, "--export", "cases.json")[0] == 0
        cases = json.loads((tmp_path / "cases.json").read_text())
        (tmp_path / "mine.json").write_text(json.dumps(complete(cases, *faults)))
        return "mine.json"

    return write


@pytest.fixture
def series(tmp_path):
    """Of unequal lengths, with a gap, and far from 0 as a sensor's readings are."""
    rng, lines = (
        np.random.default_rng(0),
        ["@problemName p", "@univariate false", "@classLabel true a b", "@data"],
    )
    for number in range(8):
        channels = (1000 + (1 + number % 2) * rng.exponential(size=(2, 20 + number))).round(3).astype(str)
        channels[0, 5] = "?"
        lines.append(":".join([*(",".join(channel) for channel in channels), "ab"[number % 2]]))
    (tmp_path / "series.ts").write_text("\n".join(lines))
    return "series.ts"


def test_a_right_record_exits_with_0_and_draws_nothing(crosscheck, record, tmp_path):
    status, out, _ = crosscheck(record(data=("iris", "--paper", "--rows", "12")), "--json")
    assert (status, out["agree"], out["cause"], out["figure"]) == (0, True, None, None)
    assert out["trials"] == crosscheck("--export", "standard.json", "--json")[1]["trials"] + 12
    assert not list(tmp_path.glob("*.png"))


@pytest.mark.parametrize(("fault", "cause"), [("euler", "forward Euler"), ("gamma", "Γ(α) for Γ(1−α)")])
def test_a_wrong_record_exits_with_1_and_gets_a_cause_and_a_figure(
    crosscheck, record, tmp_path, fault, cause
):
    status, out, _ = crosscheck(record(fault), "--cases", "cases.json")
    assert status == 1
    assert "First difference: sample 0" in out
    assert f"Likely cause: {cause}." in out
    assert (tmp_path / "mine-crosscheck.png").stat().st_size > 10_000


def test_a_layered_record_gets_its_layer_named_and_a_figure(crosscheck, record, tmp_path):
    status, out, _ = crosscheck(record("passes on late", data=("--features", "hidden,delays")), "--json")
    assert (status, out["layer"], out["neuron"], out["cause"]) == (1, 1, 1, "off-by-one step")
    assert (tmp_path / "mine-crosscheck.png").stat().st_size > 10_000


def test_json_locates_the_difference(crosscheck, record):
    out = crosscheck(record("counts from 1"), *QUIET)[1]
    assert [out[key] for key in ("sample", "neuron", "step", "cause")] == [1, 0, 18, "off-by-one step"]


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ((), "Name the DATA"),
        (("cases.json",), "'spike_steps' is missing"),
        (("absent.json",), "absent.json"),
        (("mine.json", "--alpha", "0.5"), "--alpha applies to a data set"),
        (("mine.json", "--export", "new.json"), "not a record"),
        (("mine.json", "--features", "all"), "--features goes with --export"),
        (("--export", "new.json", "--features", "delay"), "'delays'"),
        (("iris", "--cases", "cases.json"), "--cases goes with"),
        (("iris", "--export", "cases.csv"), "must end in .json"),
        (("--export", "mine.json"), "not an earlier output"),
        (("--export", "nowhere/cases.json"), "no folder"),
    ],
)
def test_a_mistake_exits_with_2_and_is_named(crosscheck, record, tmp_path, arguments, cause):
    before = (tmp_path / record()).read_text()
    status, out, err = crosscheck(*arguments)
    assert (status, out) == (2, "")
    assert cause in err
    assert (tmp_path / "mine.json").read_text() == before


def test_a_users_table_is_read_with_the_reading_flags(crosscheck, tmp_path):
    rows = [f"{'ab'[n % 2]},{n % 5},{n % 2 + n / 20},{'red' if n % 3 else 'blue'}" for n in range(12)]
    (tmp_path / "t.csv").write_text("\n".join(["kind,batch,size,colour", *rows]))
    status, out, _ = crosscheck("t.csv", "--label", "kind", "--ignore", "batch", "--epochs", "1", "--json")
    assert (status, out["agree"], out["trials"], out["classes"]) == (0, True, 12, ["a", "b"])
    assert (tmp_path / "t-crosscheck.png").exists()


def test_a_users_spike_events(crosscheck, tmp_path):
    rng = np.random.default_rng(0)
    rows = [
        f"{n},{rng.integers(4)},{rng.uniform(0, 20):.2f},{'ab'[n % 2]}" for n in range(4) for _ in range(9)
    ]
    (tmp_path / "e.csv").write_text("\n".join(["trial,neuron,time_ms,label", *rows]))
    status, out, _ = crosscheck("e.csv", "--epochs", "1", *QUIET)
    assert (status, out["agree"], out["trials"]) == (0, True, 4)


def test_back_ends_that_differ_exit_with_1(crosscheck, monkeypatch):
    monkeypatch.setattr(Rule, "fractional_factor", lambda self, height: np.ones_like(height))  # Brian2's side
    status, out, _ = crosscheck("iris", "--paper", "--rows", "9", "--epochs", "1", *QUIET)
    assert (status, out["agree"]) == (1, False)


def test_series_compare_the_posters_model(crosscheck, series, tmp_path):
    status, out, _ = crosscheck(series, "--json")
    assert (status, out["agree"], out["trials"]) == (0, True, 8)
    assert (tmp_path / "series-crosscheck.png").exists()


def test_series_that_differ_exit_with_1(crosscheck, series, monkeypatch):
    outputs = CumulantPerceptron.outputs
    monkeypatch.setattr(CumulantPerceptron, "outputs", lambda self, X: outputs(self, [x[:, 1:] for x in X]))
    status, out, _ = crosscheck(series, *QUIET)
    assert (status, out["disagreements"]) == (1, 8)


def test_hidden_layers_are_compared_too(crosscheck):
    status, facts, _ = crosscheck("iris", "--hidden", "6:delays=2", "--rows", "15", "--epochs", "1", *QUIET)
    assert (status, facts["agree"], facts["trials"]) == (0, True, 15)
    assert "--hidden applies to a data set" in crosscheck("--hidden", "6", "--export", "cases.json")[2]

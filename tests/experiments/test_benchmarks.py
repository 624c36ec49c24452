"""The benchmarks' quick versions run to the end. Their timings are not judged here."""

import subprocess
import sys
from importlib.util import find_spec
from pathlib import Path

import pytest

EXPERIMENTS = Path(__file__).parents[2] / "experiments"

pytestmark = pytest.mark.slow


def report(name, out, *flags):
    command = [sys.executable, EXPERIMENTS / f"{name}.py", "--quick", "--out", out, *flags]
    subprocess.run(command, check=True)
    return (out / f"{name}.md").read_text(encoding="utf-8")


def test_accuracy(published_data, tmp_path):
    if not Path("/usr/share/datasets/fashion-mnist").is_dir():
        pytest.skip("needs Debian's dataset-fashion-mnist")
    text = report("accuracy", tmp_path, "--uci", published_data / "uci")
    assert "| Caputron, defaults |" in text
    assert "| `alpha=1` |" in text
    assert (tmp_path / "capacity.png").stat().st_size > 10_000


def test_fresh_tables(tmp_path):
    if not Path("/usr/lib/R/site-library/modeldata").is_dir():
        pytest.skip("needs Debian's r-cran-modeldata")
    assert report("fresh_tables", tmp_path).count("| `penguins` |") == 3


def test_decoding(published_data, tmp_path):
    assert "| Sorted, weak drift |" in report("decoding", tmp_path)
    assert (tmp_path / "decoding.png").stat().st_size > 10_000


def test_signal_nulls(tmp_path):
    assert "| Random walks |" in report("signal_nulls", tmp_path)


def test_speed(published_data, tmp_path):
    assert "| Fitting MNIST |" in report("speed", tmp_path)


def test_first_run(tmp_path):
    assert "| First run (s) |" in report("first_run", tmp_path)


def test_counting(published_data, tmp_path):
    assert "| Poisson (%) |" in report("counting", tmp_path, "--data", published_data)
    assert (tmp_path / "counting.png").stat().st_size > 10_000


def test_peers(published_data, tmp_path):
    if not (find_spec("snntorch") and find_spec("spikingjelly")):
        pytest.skip("needs the extra `peers`")
    kept = tmp_path / "kept"
    text = report("peers", tmp_path, "--keep", kept)
    assert "| Braille, recurrent | 232 | snnTorch |" in text
    assert "| MNIST, dense | 400 | SpikingJelly |" in text
    assert (tmp_path / "peers.png").stat().st_size > 10_000
    assert report("peers", tmp_path, "--keep", kept) == text


@pytest.mark.parametrize(
    ("name", "row"),
    [
        ("default_speed", "| Default fit, `it_cortex` |"),
        ("recordings", "| `auditory_cortex` | **"),
        ("networks", "| MNIST | `Dense(256)` | **"),
        ("network_speed", "| MNIST | `Dense(256)` |"),
        ("fair_test_depth", "| MNIST | 0.8 |"),
        ("signals", "| `open_field` | **"),
        ("signal_race", "| `open_field` |"),
        ("mnist_recipe", "The pair gets **"),
    ],
)
def test_networks(name, row, published_data, tmp_path):
    assert row in report(name, tmp_path)

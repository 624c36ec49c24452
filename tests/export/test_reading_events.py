"""The script finds the same trials in a file of spike events as the command does."""

import runpy

import pytest

from brian_caputron import CaputronClassifier
from brian_caputron.export.script import brian_script
from tests.io.forms import read, text_of, write
from tests.io.test_events import EVENTS, EXPECTED, HEADER


@pytest.fixture
def script_read(tmp_path):
    dataset = read(tmp_path, text_of([HEADER, *EVENTS]))
    dataset.layout.attach(model := CaputronClassifier(epochs=5, random_state=0).fit(dataset.X, dataset.y))
    return runpy.run_path(str(write(tmp_path, "network.py", brian_script(model))))["read"]


def by_input(rows):
    return sorted(rows, key=lambda row: row[1])


BLOCKS = [[trial % 3, *rest, trial // 3] for trial, *rest in EVENTS]
CLASSES = [[trial // 2, *rest] for trial, *rest in EVENTS]


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize(
    "rows",
    [
        [[*HEADER, "Block"], *BLOCKS],
        [[*HEADER, "session"], *sorted(BLOCKS, key=lambda row: row[2])],
        [HEADER, *sorted(CLASSES, key=lambda row: row[3])],
        [HEADER, *by_input(EVENTS)],
        [HEADER, *([*row[:3], "" if n % 3 else row[3]] for n, row in enumerate(EVENTS))],
        [[*HEADER, "area", "size"], *([*row, row[1] > 0, row[2] / 7] for row in EVENTS)],
    ],
    ids=["blocks", "blocks by time", "classes", "by input", "label once", "of units and spikes"],
)
def test_trials_are_neither_merged_nor_split(tmp_path, script_read, rows):
    found = script_read(write(tmp_path, "new.csv", text_of(rows)))
    assert sorted(sorted(zip(*own, strict=True)) for own in found) == sorted(
        sorted(zip(*own, strict=True)) for own in EXPECTED
    )


@pytest.mark.parametrize("kept", [3, 2], ids=["three spikes each", "two spikes each"])
def test_a_restart_that_no_column_explains_is_refused_by_both(tmp_path, script_read, kept):
    rows = [[trial % 10, n, 10 * n + trial, "ab"[trial % 2]] for trial in range(20) for n in range(kept)]
    with pytest.raises(ValueError, match="start again"):
        script_read(write(tmp_path, "new.csv", text_of([HEADER, *rows])))
    with pytest.raises(ValueError, match="begins again"):
        read(tmp_path, text_of([HEADER, *rows]))

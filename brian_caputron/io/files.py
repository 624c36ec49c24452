"""Training data from a file of any format."""

from pathlib import Path

from brian_caputron.datasets import Dataset
from brian_caputron.intake.notation import fold
from brian_caputron.io.arrays.training import ARRAY_FORMATS, read_array_set
from brian_caputron.io.columns.labelled import LabelledTable
from brian_caputron.io.events.table import read_events
from brian_caputron.io.hints import Hints
from brian_caputron.io.sessions.opening import is_session
from brian_caputron.io.sessions.samples import read_recording
from brian_caputron.io.tables.header import Expected
from brian_caputron.io.tables.opening import open_table
from brian_caputron.io.twin import find_test_file, with_test_table


def read_file(path: Path, hints: Hints, with_test: bool = True) -> Dataset:
    """``with_test`` looks for a test file beside a table."""
    if is_session(path):
        return read_recording(path, hints)
    if path.suffix.lower() in ARRAY_FORMATS:
        return read_array_set(path, hints)
    expected = Expected(names=frozenset(fold(name) for name in (hints.label, *hints.ignore) if name))
    with open_table(path, hints, expected) as table:
        dataset = read_events(path, table, hints) or LabelledTable(table, hints).dataset(path.name)
    twin = find_test_file(path) if with_test else None
    return with_test_table(dataset, twin, hints) if twin else dataset

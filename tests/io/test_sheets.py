"""What a workbook shows, beyond the values of its cells."""

import io

import openpyxl
import pytest

from brian_caputron import CaputronClassifier
from brian_caputron.io.hints import Hints
from brian_caputron.io.unlabelled import read_batches
from tests.io.forms import read, text_of, workbook, write

pytestmark = pytest.mark.filterwarnings("error")

ROWS = [["share", "label"], *([n * 7 % 20 / 100, "xy"[n // 5 % 2]] for n in range(20))]
SHARES, LABELS = (list(column) for column in zip(*ROWS[1:], strict=True))


def changed(change, **sheets):
    book, file = openpyxl.load_workbook(io.BytesIO(workbook(**sheets))), io.BytesIO()
    change(book)
    book.save(file)
    return file.getvalue()


def test_a_visible_sheet_goes_before_a_larger_hidden_one(tmp_path):
    content = changed(
        lambda book: setattr(book["Old"], "sheet_state", "hidden"),
        Data=ROWS,
        Old=[[n % 7, n % 2] for n in range(180)],
    )
    assert read(tmp_path, content, "a.xlsx").rows == 20
    assert read(tmp_path, content, "a.xlsx", sheet="old").rows == 180


def test_a_small_table_is_not_passed_over(tmp_path):
    with pytest.raises(ValueError, match=r"'New', 'Data'.*--sheet"):
        read(tmp_path, workbook(New=ROWS[:3], Data=ROWS), "a.xlsx")


def test_a_merged_cell_counts_in_every_row_of_data_that_it_spans(tmp_path):
    def merge(book):
        for cells in ("A1:B1", "B2:B3", "B4:B8", "B9:B13", "B14:B18", "B19:B23"):
            book["Data"].merge_cells(cells)

    dataset = read(tmp_path, changed(merge, Data=[["Title"], ROWS[0], ["(g)"], *ROWS[1:]]), "a.xlsx")
    assert (dataset.X["share"].tolist(), dataset.y.tolist()) == (SHARES, LABELS)


def test_formulas_that_were_never_computed_are_no_gaps(tmp_path):
    assert read(tmp_path, workbook(Data=[*ROWS, ["=SUM(A2:A21)"]]), "a.xlsx").rows == 20
    with pytest.raises(ValueError, match="column A's formulas have no saved values"):
        read(tmp_path, workbook(Data=[["twice", *ROWS[0]], *(["=2*B2", *row] for row in ROWS[1:])]), "a.xlsx")


def as_percent(book):
    for cell in book["Data"]["A"][1:]:
        cell.number_format = "0.0%"


FILES = {
    "shown.xlsx": changed(as_percent, Data=ROWS),
    "shown.csv": text_of([ROWS[0], *([f"{share:.0%}", label] for share, label in ROWS[1:])]),
    "plain.csv": text_of(ROWS),
}


@pytest.mark.parametrize(
    ("old", "new"),
    [*(("shown.xlsx", name) for name in FILES), ("shown.csv", "shown.xlsx"), ("plain.csv", "shown.xlsx")],
)
def test_a_percentage_means_the_same_in_a_sheet_and_in_text(tmp_path, old, new):
    dataset = read(tmp_path, FILES[old], old)
    model = CaputronClassifier(epochs=1).fit(dataset.X, dataset.y)
    dataset.layout.attach(model)
    (batch,) = read_batches(write(tmp_path, new, FILES[new]), model, Hints())
    assert batch.X["share"].tolist() == dataset.X["share"].tolist()

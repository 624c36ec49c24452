import warnings

import numpy as np
import pandas as pd
import pytest

from brian_caputron import CaputronClassifier, load
from brian_caputron.io.cells import as_cell
from tests.io.command import run
from tests.io.forms import text_of, workbook, write

pytestmark = pytest.mark.filterwarnings("error")

LOW, HIGH = "01", "Süd"


@pytest.fixture(scope="module")
def models(tmp_path_factory):
    """The class follows ``size`` alone. The columns are id, label, size and colour."""
    folder, rng = tmp_path_factory.mktemp("models"), np.random.default_rng(0)
    sizes = [*rng.uniform(0, 4, 30).round(2), *rng.uniform(6, 10, 30).round(2)]
    rows = [[f"r{n}", (LOW, HIGH)[n >= 30], size, ("red", "blue")[n % 2]] for n, size in enumerate(sizes)]
    for name, header in (("named", [["id", "kind", "size", "colour"]]), ("bare", [])):
        data = write(folder, "data.csv", text_of(header + rows))
        with pytest.warns(UserWarning, match="given away"):
            run("train", data, "--label", "2", "--out", folder / name, "--no-figure")
    return folder


def predicted(models, model, content, *flags):
    return run("predict", models / model, write(models, "new.csv", content), *flags).splitlines()


@pytest.mark.parametrize(
    ("model", "content"),
    [
        ("named", "size,colour\n9,red\n1,blue\n"),
        ("named", "Colour ;extra;SIZE;kind\nred;x;9,1;01\nBlue;y;1,1;\n"),
        ("named", "\nsize,colour\n9,red\n\n1,\n"),
        ("named", "size;colour\n9,125;red\n1,250;blue\n"),
        ("named", "ＳＩＺＥ,colour\n９．５,red\n1,blue\n"),
        ("named", "a,9,red\nb,1,blue\n"),
        ("bare", "a,?,9,red\nb,?,1,blue\n"),
        ("bare", "a 9 red\nb 1 blue\n"),
        ("bare", "a,9,red,\nb,1,blue,\n"),
        ("bare", "name,length,paint\na,9,red\nb,1,blue\n"),
    ],
)
def test_columns_are_matched_by_name_or_else_by_position(models, model, content):
    assert predicted(models, model, content) == ["kind" if model == "named" else "label", HIGH, LOW]


@pytest.mark.parametrize("content", ["a,9,red", "a;01;9,5;red\n", "size,colour\n9,red", "a\t9\t\n"])
def test_a_single_row(models, content):
    assert predicted(models, "named", content) == ["kind", HIGH]


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("id,colour\na,red\n", "needs the column 'size'"),
        ("9,red\n", "2 columns, but the training data had 4"),
        ("size,colour\n9,red\nbig,red\n", "line 3, column 'size': 'big'"),
        ("size,colour\n9 cm,red\n", "'9 cm'"),
        ("size\tcolour\n9,125\tred\n", "--decimal"),
        ("a,9.5,1,red\n", "where the training data had the label"),
        ("size,colour\n", "no rows"),
        ("size,colour,size\n9,red,1\n", "two columns are called 'size'"),
        ("a,3,1,red\nb,4,9,red\n", "where the training data had the label"),
    ],
)
def test_a_file_that_does_not_fit_is_refused(models, content, cause):
    with pytest.raises(ValueError, match=cause):
        predicted(models, "named", content)


@pytest.mark.parametrize(
    ("content", "doubt"),
    [
        ("size,colour\n9,pink\n", "'colour'.*'pink'"),
        ("New samples\n\nsize,colour\n9,red\n", "above the table: 1"),
        ("size,colour\n9,red\n,\n", "below the table get no line: line 3"),
        ("size,colour\n9,red\nTotal,\n", "below the table: 3"),
    ],
)
def test_a_doubtful_row_draws_a_warning(models, content, doubt):
    with pytest.warns(UserWarning, match=doubt):
        assert len(predicted(models, "named", content)) == 2


@pytest.mark.parametrize(
    ("content", "labels"),
    [("id,size,colour\na,9,\nb,,\nc,1,\n", [HIGH, '""', LOW]), ("size,colour\nNA,pink\n", ['""'])],
)
def test_a_row_with_no_value_to_go_by_gets_no_label(models, content, labels):
    with pytest.warns(UserWarning, match="empty label|not learned"):
        assert predicted(models, "named", content)[1:] == labels


@pytest.mark.parametrize("last", [lambda n: n * 7 % 11 + 20.5, lambda n: n // 2 % 2])
def test_a_missing_column_is_not_taken_for_a_missing_label(tmp_path, last):
    rows = [[500 + n, n * 5 % 13 / 2, last(n), n % 2] for n in range(40)]
    old = write(tmp_path, "old.csv", text_of([["id", "a", "b", "label"], *rows]))
    run("train", old, "--out", tmp_path / "model", "--no-figure")
    expected = run("predict", tmp_path / "model", old).split()
    assert predicted(tmp_path, "model", text_of(row[:-1] for row in rows)) == expected
    for count in (1, 40):
        with pytest.raises(ValueError, match="column 3 looks like the label"):
            predicted(tmp_path, "model", text_of(row[1:] for row in rows[:count]))


@pytest.mark.parametrize("cells", [40, 200_000])
@pytest.mark.parametrize("name", ["new.csv", "new.xlsx"])
def test_an_empty_row_keeps_its_place(models, monkeypatch, name, cells):
    monkeypatch.setattr("brian_caputron.io.tables.table.BLOCK_CELLS", cells)
    rows = [["size", "colour"], *[[None, None], [9, "red"], [1, "red"]] * 40]
    path = write(models, name, text_of(rows) if name == "new.csv" else workbook(New=rows))
    with pytest.warns(UserWarning, match="empty label: lines 2, 5, 8"):
        assert run("predict", models / "named", path).split()[1:] == ['""', HIGH, LOW] * 40


@pytest.mark.parametrize(
    ("name", "values"),
    [
        ("weight (g)", ("20.5", "30.5")),
        ("weight, dry", ("20,5", "30,5")),
        ("coat", ("dark brown", "light grey")),
        ("seen", ("3 Jan 2024", "9 May 2024")),
        ("dose", ("3 mg", "9 mg")),
    ],
)
def test_a_file_of_one_column_is_not_split(tmp_path, name, values):
    warnings.filterwarnings("ignore", "The label is given away|A row with no value")
    old = text_of([[name, "kind"], *zip(values * 10, "xy" * 10, strict=True)], delimiter=";")
    run("train", write(tmp_path, "old.csv", old), "--out", tmp_path / "model", "--no-figure")
    x, y = values
    for lines, labels in [
        ([name, y], ["y"]),
        ([y, x, y], ["y", "x", "y"]),
        ([f'"{name}"', x, '""', "", y], ["x", '""', '""', "y"]),
        ([f"{name};kind", f"{y};", f"{x};"], ["y", "x"]),
    ]:
        assert predicted(tmp_path, "model", "\n".join(lines))[1:] == labels


def test_chunks_keep_the_order(models, monkeypatch):
    monkeypatch.setattr("brian_caputron.io.tables.table.BLOCK_CELLS", 40)
    high = np.random.default_rng(0).random(150) < 0.5
    content = text_of([["size", "colour"], *([1 + 8 * each, "red"] for each in high)])
    assert predicted(models, "named", content)[1:] == np.where(high, HIGH, LOW).tolist()


def test_a_model_from_python_reads_files_too(tmp_path):
    days = pd.date_range("2024-01-01", periods=40)
    frame = pd.DataFrame(
        {"day": days, "grade": pd.Categorical([1, 2] * 20), "wet": [True, False, False, True] * 10}
    )
    CaputronClassifier(random_state=0).fit(frame, np.arange(40) % 3 - 1).save(tmp_path / "frame")
    expected = load(tmp_path / "frame").predict(frame).astype(str).tolist()
    assert predicted(tmp_path, "frame", frame.to_csv())[1:] == expected


def test_rows_from_an_array(tmp_path, iris):
    model = CaputronClassifier(epochs=2).fit(*iris)
    model.save(tmp_path / "iris")
    np.savez(tmp_path / "new.npz", X=iris[0])
    assert (
        run("predict", tmp_path / "iris", tmp_path / "new.npz").split()[1:]
        == model.predict(iris[0]).astype(str).tolist()
    )


@pytest.mark.parametrize(
    ("label", "cell"),
    [
        ("-1", "-1"),
        ("+2.5e3", "+2.5e3"),
        ("A+", "A+"),
        ("=1+1", "'=1+1"),
        ("-ve", "'-ve"),
        ("@x", "'@x"),
        ("-1+A1", "'-1+A1"),
        ('a;=B1,"', '"a;=B1,"""'),
    ],
)
def test_a_label_stays_text_in_a_spreadsheet(label, cell):
    assert as_cell(label) == cell


def test_a_gap_is_named_if_the_encoder_takes_none(tmp_path, iris):
    CaputronClassifier.from_paper("iris", epochs=1).fit(*iris).save(tmp_path / "paper")
    with pytest.raises(ValueError, match="line 2, column 3: 'NA' is a gap"):
        predicted(tmp_path, "paper", "5,3,1,0.2\n5,3,NA,0.2\n")

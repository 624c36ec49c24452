"""What is made of each row and column, and what is refused."""

import csv

import numpy as np
import pytest

from brian_caputron.io import limits
from brian_caputron.io.files import read_file
from brian_caputron.io.hints import Hints
from tests.io.forms import columns_of, read, text_of, workbook

pytestmark = pytest.mark.filterwarnings("error")

N = 40
X = [(n * 37 % 41) / 4 + 0.1 for n in range(N)]
Y = ["ab"[n % 2] for n in range(N)]


def table(cell=None, name="extra", header=True, separator=",", y=Y):
    """A column made by ``cell(row)``, a column of numbers, and the label."""
    rows = [[name, "x", "y"]] * header + [[cell(n) if cell else n % 7, X[n], y[n]] for n in range(N)]
    return "".join(separator.join(map(str, row)) + "\n" for row in rows)


@pytest.mark.parametrize(
    ("name", "cell", "use"),
    [
        ("PassengerId", lambda n: n // 4, "an identifier"),
        ("Sample code number", lambda n: n * 7919 % 1000, "an identifier"),
        ("order", lambda n: n * 7 % N, "an identifier"),
        ("", lambda n: 842302 + n * 7919 % 1000, "an identifier"),
        ("code", lambda n: f"S{n:03}", "an identifier"),
        ("ticket", lambda n: f"PC{n * 13}" if n % 3 == 0 else n * 977, "an identifier"),
        ("subject", lambda n: 100 + n if n else "207a", "an identifier"),
        ("seat", lambda n: f"{n % 3}{'ABCDE'[n % 5]}", "categories"),
        ("age", lambda n: f"{n % 7}\x1a" if n == N - 1 else n % 7, "numbers"),
        ("remark", lambda n: f"seen on day {n}" if n < 5 else "", "free text"),
        ("Notes", lambda n: ("came late", "all fine")[n % 2], "free text"),
        ("batch", lambda n: 1, "the same in every row"),
        ("planned", lambda n: "NA", "empty"),
        ("income", lambda n: 20_000 + n * 7919 % 1000, "numbers"),
        ("acid", lambda n: n % 5, "numbers"),
        ("ticked", lambda n: "x" if n % 3 else "", "categories, with gaps"),
        ("range", lambda n: ("0-4", "5-9", "10-14")[n % 3], "categories"),
        ("pair", lambda n: f"{n % 3}_{n % 5 // 3}", "categories"),
        ("share", lambda n: f"{n % 7}%", "numbers in %"),
        ("ratio", lambda n: n % 7 if n else "#DIV/0!", "numbers, with gaps"),
        ("Anteil", lambda n: n % 7 if n else "#WERT!", "numbers, with gaps"),
        ("seen", lambda n: f"Jan {n * 7 % 15 + 4}th 2024", "dates"),
        ("month", lambda n: f"{2020 + n % 3}-{n % 11 + 1:02}", "dates"),
        ("quarter", lambda n: f"{2020 + n % 3}Q{n % 3 + 1}", "dates"),
        ("season", lambda n: ("2011-12", "2012-13", "2013-14")[n % 3], "categories"),
        ("clock", lambda n: f"{n * 7 % 23}:15", "times"),
    ],
)
def test_each_column_is_accounted_for(tmp_path, name, cell, use):
    dataset = read(tmp_path, table(cell, name))
    used = use.startswith(("numbers", "categories", "times", "dates"))
    assert dataset.facts["columns"][0] == {"column": name or 1, "used": used, "as": use}
    assert dataset.X.shape == (N, 1 + used)
    assert any(use in note and (name or "column 1") in note for note in dataset.notes)


def test_flags_choose_the_columns(tmp_path):
    content = table(lambda n: n // 4, "id")
    assert list(read(tmp_path, content, use=("ID",), ignore=("2",)).X) == ["id"]
    assert read(tmp_path, content, categorical=("id",)).X["id"].tolist()[3:5] == ["0", "1"]
    assert read(tmp_path, content, label="1").y[-1] == "9"


@pytest.mark.parametrize(
    ("content", "message", "flags", "first_value"),
    [
        (
            table(lambda n: f'"{n % 7 + 1},250"')
            .replace(".1,", ",")
            .replace(".35,", ",")
            .replace(".6,", ",")
            .replace(".85,", ","),
            "line 2.*'1,250'.*--decimal",
            {"decimal": "."},
            1250,
        ),
        (table(lambda n: f"{n % 7 + 1:02}/02/1970"), "line 2.*--dates", {"dates": "mdy"}, 86400),
        (table(lambda n: f"{n % 7 + 1:02}/02/1970"), "line 2.*--dates", {"dates": "dmy"}, 31 * 86400),
        (table(lambda n: n % 19 if n else "lost"), "line 2.*'lost'.*--missing", {"missing": ("lost",)}, None),
        (table(lambda n: n % 19 if n else "inf"), "line 2.*finite", {"missing": ("inf",)}, None),
        (
            table(lambda n: f"{n % 19} {'cm' if n else 'mm'}"),
            "'0 mm' is not a number in cm",
            {"ignore": ("1",)},
            X[0],
        ),
        (table(lambda n: f"1970-02-{n % 30 + 1:02}"), "'1970-02-29' is not a date", {"ignore": ("1",)}, X[0]),
        (table(name="400"), "line 1 could be the header.*--header", {"header": True}, 0),
        ("Study, second run\n" + table(header=False), "2 names.*--skip 1", {"skip": 1}, 0),
        (
            table(separator="~", header=False).replace(".", ""),
            "one column only.*--separator",
            {"separator": "~"},
            0,
        ),
    ],
)
def test_an_ambiguity_names_the_flag_that_settles_it(tmp_path, content, message, flags, first_value):
    with pytest.raises(ValueError, match=message):
        read(tmp_path, content)
    assert columns_of(read(tmp_path, content, **flags).X)[0][0] == first_value


@pytest.mark.parametrize(
    ("content", "flags", "message"),
    [
        ("", {}, "empty"),
        ("a,b,c\n", {}, "no rows"),
        (b"\x89PNG" + bytes(range(256)), {}, "not a text file"),
        (table() + "5,1", {}, "line 42 has 2 cells"),
        (table().replace(".", ","), {}, "header of 3 names"),
        (table(y=["a"] * N), {}, "one class only"),
        (table(y=X), {}, "looks continuous.*--label.*'extra'"),
        (table(y=["a", "b"] + [""] * N), {}, "a label in 2 of 40 rows"),
        (table(), {"label": "kind"}, "'kind' is no column.*'extra', 'x', 'y'"),
        (table(), {"label": "0"}, "from 1 to 3"),
        (table(), {"label": "y", "ignore": ("y",)}, "also to be used"),
        (table(), {"ignore": ("extra", "x")}, "no column is left"),
        (table(y=["ü", "b"] * N).encode("cp1252"), {"encoding": "utf-8"}, "--encoding"),
    ],
)
def test_a_broken_table_is_refused(tmp_path, content, flags, message):
    with pytest.raises(ValueError, match=f"data.csv: .*{message}"):
        read(tmp_path, content, **flags)


@pytest.mark.parametrize(
    ("content", "message", "rows"),
    [
        (table(y=["", "NA", *Y]), "Left out 2 of 40 rows.*lines 2, 3", 38),
        (table(lambda n: n % 2), "given away by column 'extra'", 40),
        (table(lambda n: n % 2 * 100 + n / 7), "given away by column 'extra'", 40),
        (table(lambda n: ("male", "Male", "f")[n % 3]), "'male' and 'Male' look alike", 40),
        (table(y=["c", *Y]), "one sample.*'c'", 40),
    ],
)
def test_a_doubtful_table_draws_a_warning(tmp_path, content, message, rows):
    with pytest.warns(UserWarning, match=message):
        assert read(tmp_path, content).rows == rows


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (table(y=[n % 15 / 10 for n in range(N)]), "15 values"),
        (table(name="Diagnosis"), "'Diagnosis' may be the label"),
        (table(name="tumour_class"), "'tumour_class' may be the label"),
        (table().replace(",y", ",Sex"), "seldom what one predicts"),
    ],
)
def test_a_doubtful_label_must_be_named(tmp_path, content, cause):
    with pytest.raises(ValueError, match=f"{cause}.*--label"):
        read(tmp_path, content)
    assert read(tmp_path, content, label="3").rows == N


def test_a_column_called_label_is_the_label_anywhere(tmp_path):
    assert read(tmp_path, table(name="Label")).facts["label"] == "Label"


@pytest.mark.parametrize(
    ("typed", "meant"),
    [
        (["1", "+1.0", "0", "1", "0.0e+00", "0"], ["1", "1", "0", "1", "0", "0"]),
        (["mint", "Mint", "no", "mint", "NO", "no"], ["mint", "mint", "no", "mint", "no", "no"]),
    ],
)
def test_the_spellings_of_a_label_are_one_class(tmp_path, typed, meant):
    assert read(tmp_path, table(y=typed * N)).y.tolist()[:6] == meant


@pytest.mark.parametrize("classes", [("a", "A"), ("01", "1"), ("1.1", "1.10")])
def test_labels_that_may_be_one_class_are_asked_about(tmp_path, classes):
    with pytest.raises(ValueError, match=r"may be one class.*--categorical"):
        read(tmp_path, table(y=classes * N))
    assert set(read(tmp_path, table(y=classes * N), categorical=("y",)).y) == set(classes)


@pytest.mark.parametrize("names", ["0,1,2", "1,2,3", ",0,1,2", "0,1,label"])
def test_a_numbered_header_is_no_row(tmp_path, names):
    rows = [[*[n] * names.startswith(","), X[n], X[-n], 1 + n % 2] for n in range(N)]
    content = f"{names}\n{text_of(rows)}"
    assert read(tmp_path, content, header=True if "label" in names else None).X.shape == (N, 2)


def test_a_first_row_that_may_be_names_is_asked_about(tmp_path):
    counts = text_of([[n % 7, n % 5, 1 + n % 2] for n in range(N)])
    for content in ("0,1,2\n" + counts, "400,410,kind\n" + table(header=False)):
        with pytest.raises(ValueError, match=r"line 1 could be the header.*--no-header"):
            read(tmp_path, content)
    assert read(tmp_path, "a,b,c\n0,1,2\n" + counts).rows == N + 1


def test_the_first_accent_may_come_late(tmp_path, monkeypatch):
    monkeypatch.setattr("brian_caputron.io.text.MAX_LINE_BYTES", 100)
    assert read(tmp_path, table() + "1,2,é\n" * 2).y[-1] == "é"


@pytest.mark.parametrize(
    "classes",
    [
        ("AA", "Aa", "aa"),
        ("01", "1.0e3", "007"),
        ("NA", "EU", "AS"),
        ("None", "null", "-"),
        ("Süd", "日本", "=A1"),
    ],
)
def test_labels_stay_as_typed(tmp_path, classes):
    assert read(tmp_path, table(y=classes * N)).y.tolist() == list(classes * N)[:N]


@pytest.mark.parametrize("word", ["café", "año", "Größe", "A–B"])
def test_one_accented_word_is_enough_for_a_windows_file(tmp_path, word):
    with pytest.warns(UserWarning, match="1252.*--encoding"):
        assert read(tmp_path, table(y=[word, "b"] * N).encode("cp1252")).y[0] == word


def test_another_code_page_is_named(tmp_path):
    assert read(tmp_path, table(y=["Юг", "b"] * N).encode("cp1251"), encoding="cp1251").y[0] == "Юг"


@pytest.mark.parametrize(
    "lines", ["Mice, second run, May\nextra,x,y", "extra,x,y\nmV,ms,-", "extra,x,y\n[V],[s],[k]"]
)
def test_the_header_is_told_from_a_title_or_units_of_its_width(tmp_path, lines):
    assert list(read(tmp_path, f"{lines}\n{table(header=False)}").X) == ["extra", "x"]


def test_many_numbered_classes_under_the_name_label_are_no_measurement(tmp_path):
    rows = [[n % 7, n % 36] for n in range(144)]
    assert len(set(read(tmp_path, text_of([["x", "label"], *rows])).y)) == 36


def test_classes_of_two_rows(tmp_path):
    assert len(set(read(tmp_path, table(y=[f"c{n // 2}" for n in range(N)]), ignore=("x",)).y)) == N // 2


def test_a_named_label_may_have_classes_of_one_and_two_rows(tmp_path):
    content = table(y=["alone", *(f"c{n // 2}" for n in range(N))])
    with pytest.raises(ValueError, match=r"too many for classes.*--label"):
        read(tmp_path, content)
    with pytest.warns(UserWarning, match="one sample"):
        assert len(set(read(tmp_path, content, label="y", ignore=("x",)).y)) == N // 2 + 1


def test_aligned_names_and_labels_may_hold_spaces(tmp_path):
    content = table(name="sepal length", separator="   ", y=["Type A", "Type B"] * N)
    dataset = read(tmp_path, content)
    assert (list(dataset.X), dataset.y[0]) == (["sepal length", "x"], "Type A")


@pytest.mark.parametrize("first", [range(7), ["red", "blue"] * 4])
def test_one_space_beside_a_measurement_parts_the_cells(tmp_path, first):
    content = "two names  y\n" + "".join(f"{first[n % 7]} {X[n]}  {Y[n]}\n" for n in range(N))
    assert read(tmp_path, "A  title\n" + content).X["names"].tolist() == X


@pytest.mark.parametrize("every", [1, 2, 9, N])
def test_the_cell_for_remarks_may_be_left_off(tmp_path, every):
    rows = "".join(f"{X[n]},{Y[n]}{f',seen {n}' * (n % every == 1)}\n" for n in range(N))
    dataset = read(tmp_path, "x,y,Notes\n" + rows)
    assert (columns_of(dataset.X[["x"]]), dataset.y.tolist()) == ([X], Y)


@pytest.mark.parametrize(
    ("below", "kept"),
    [("SD,1,a", 1), ("Mean,1,\nSD,2,", 0), ("Mean,1,\nSD,2,\nSEM,3,", 0), ("n = 40,,", 0)],
)
def test_a_summary_is_told_from_a_last_row(tmp_path, below, kept):
    assert read(tmp_path, table(lambda n: f"S{n}", "state") + below).rows == N + kept


def test_a_row_that_is_commented_out_is_passed_over(tmp_path):
    dataset = read(tmp_path, table() + "# 3,9.5,a\n#4,9.5,b\n#N/A,9.5,a\n")
    assert dataset.rows == N + 1
    assert "Passed over lines of comment: 42, 43" in dataset.notes


@pytest.mark.parametrize("separator", [",", ", ", "\t", " "])
@pytest.mark.parametrize("end", [5, 20, N])
def test_a_stray_quotation_mark_swallows_no_rows(tmp_path, separator, end):
    content = table(lambda n: {4: '"u', end: 'v"'}.get(n, "uvw"[n % 3]), separator=separator)
    with pytest.raises(ValueError, match=r"line 6: .*quotation mark"):
        read(tmp_path, content)


def test_a_note_may_have_several_lines_with_commas(tmp_path):
    assert (
        read(tmp_path, table(lambda n: "by eye" if n else '"wet, cold\nlate, dark, windy"', "notes")).rows
        == N
    )


@pytest.mark.parametrize("header", [True, False])
def test_the_last_of_many_bins_is_not_taken_for_the_label(tmp_path, header):
    bins = np.random.default_rng(0).poisson(0.4, (N, 8)).clip(0, 1)
    content = text_of(
        [["odour", *(f"t{n}" for n in range(8))]] * header + [[Y[n], *bins[n]] for n in range(N)]
    )
    with pytest.raises(ValueError, match=r"like the bins or steps before it.*--label"):
        read(tmp_path, content)
    assert read(tmp_path, content, label="1").y.tolist() == Y


@pytest.mark.parametrize("row", [0, 30])
@pytest.mark.parametrize("quote", ["", '"'])
def test_a_long_cell_is_read(tmp_path, row, quote):
    usual, long = csv.field_size_limit(), quote + "word " * 30_000 + quote
    assert read(tmp_path, table(lambda n: long if n == row else "by eye", "notes")).X["x"].tolist() == X
    assert csv.field_size_limit() == usual


def test_an_open_quotation_mark_cannot_swallow_a_long_file(tmp_path):
    with pytest.raises(ValueError, match=r"line 4002: .*quotation mark left open"):
        read(tmp_path, "x,y,notes\n" + "1,a,u\n2,b,v\n" * 2000 + '1,a,"u\n' + "2,b,v\n" * 30_000, label="y")


def test_repeated_names_are_numbered(tmp_path):
    assert list(read(tmp_path, table(name="x")).X) == ["x", "x.1"]


def test_tabs_mixed_with_spaces(tmp_path):
    content = "".join(f"{X[n]}  {n % 7}\t{Y[n]}\n" for n in range(N))
    assert columns_of(read(tmp_path, content).X) == [X, [n % 7 for n in range(N)]]


def test_a_long_file_is_read_across_blocks(tmp_path, monkeypatch):
    monkeypatch.setattr("brian_caputron.io.tables.table.BLOCK_CELLS", 9)
    assert read(tmp_path, table() + "Total,1,2\n").X["x"].tolist() == X


def test_the_sheet_is_chosen_only_where_one_holds_a_table(tmp_path):
    rows = [[n % 7, X[n], Y[n]] for n in range(N)]
    content = workbook(First=rows, Second=rows[:30])
    with pytest.raises(ValueError, match=r"First.*Second.*--sheet"):
        read(tmp_path, content, "book.xlsx")
    assert [read(tmp_path, content, "book.xlsx", sheet=sheet).rows for sheet in ("second", "1")] == [30, N]


@pytest.mark.parametrize("limit", ["MAX_ROWS", "MAX_COLUMNS", "MAX_CELLS"])
def test_a_table_past_a_limit_is_refused_before_it_is_parsed(tmp_path, monkeypatch, limit):
    monkeypatch.setattr(limits, limit, 2)
    monkeypatch.delattr("brian_caputron.io.tables.table.Table.blocks")
    with pytest.raises(ValueError, match=f"{limit[4:].lower()}; the limit is 2"):
        read(tmp_path, table())


def test_a_measurement_is_no_label_even_if_it_is_named(tmp_path):
    delays = np.random.default_rng(0).normal(0.5, 0.1, 200).round(2)
    content = text_of([["x", "delay"], *([n % 7 + 0.5, delay] for n, delay in enumerate(delays))])
    with pytest.raises(ValueError, match=r"'delay' looks continuous.*--categorical"):
        read(tmp_path, content, label="delay")
    with pytest.warns(UserWarning, match="one sample"):
        assert len(read(tmp_path, content, label="delay", categorical=("delay",)).y) == 200
    np.savez(tmp_path / "a.npz", X=np.ones((200, 2)), y=delays)
    with pytest.raises(ValueError, match=r"a\.npz: .*y looks continuous"):
        read_file(tmp_path / "a.npz", Hints())

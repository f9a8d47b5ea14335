import gzip

import numpy as np
import pandas as pd
import pytest

import msnb
from msnb import InputError

VALUES = np.random.default_rng(0).lognormal(2, 1, (8, 4)).round(2)
LABELS, GENES = ["Control", "Tumour é"] * 4, ["TP53", "EGFR", "MYC", "KRAS"]
NAMES = ["007", "s2", "s3", "s4", "s5", "s6", "s7", "s8"]
ROWS = [["Sample", "Group", *GENES]] + [
    [name, label, *map(str, row)] for name, label, row in zip(NAMES, LABELS, VALUES, strict=True)
]


def text(rows=ROWS, separator=","):
    return "".join(separator.join(row) + "\n" for row in rows)


def turned(rows):
    return [list(column) for column in zip(*rows, strict=True)]


def with_column(heading, cells):
    return [[*row, str(cell)] for row, cell in zip(ROWS, [heading, *cells], strict=True)]


@pytest.fixture
def read(tmp_path):
    def write_and_read(content, name="study.csv", **options):
        path = tmp_path / name
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return msnb.read(path, **options)

    return write_and_read


def assert_clean(data):
    assert data.X.tolist() == VALUES.tolist()
    assert data.y.tolist() == LABELS
    assert (data.samples.index.tolist(), data.features.tolist()) == (NAMES, GENES)


SAVED_AS = {
    "plain": text(),
    "tabs": text(separator="\t"),
    "semicolons and decimal commas": text(separator=";").replace(".", ","),
    "tabs and decimal commas": text(separator="\t").replace(".", ","),
    "quoted decimal commas": text([[f'"{c}"'.replace(".", ",") for c in row] for row in ROWS]),
    "spaces after commas": text(separator=", "),
    "byte-order mark": text().encode("utf-8-sig"),
    "windows": text().replace("\n", "\r\n").encode("cp1252"),
    "utf-16": text(separator="\t").encode("utf-16"),
    "old mac": text().replace("\n", "\r"),
    "title": "Study of 2026\nExported, at last\n\n" + text(),
    "padded title": "Study of 2026,,,,,\n,,,,,\n" + text(),
    "comments": "# made by hand\n" + text() + "# end\n",
    "excel's hint": "sep=;\n" + text(separator=";"),
    "units": text([ROWS[0], ["", "", *["ng/ml"] * 4], *ROWS[1:]]),
    "types": text([ROWS[0], ["string", "factor", *["float"] * 4], *ROWS[1:]]),
    "empty rows": text().replace("\n", "\n\n,,,,,\n"),
    "trailing separators": text().replace("\n", ",,\n"),
    "r's row names": text([ROWS[0][1:], *ROWS[1:]]),
    "lists in cells": text(with_column("Notes", ["a;1;2;3;4;5;6|7|8"] * 8), "\t"),
    "notes left off": text([[*ROWS[0], "Notes"], [*ROWS[1], '"two\nlines"'], *ROWS[2:]]),
    "grouped headings": text([["Info", "Info", *["Genes"] * 4], *ROWS]),
    "label last": text([[row[0], *row[2:], row[1]] for row in ROWS]),
    "upper-case headings": text([["SAMPLE", "GROUP", *GENES], *ROWS[1:]]),
    "samples in columns": text(turned(ROWS)),
    "columns, semicolons, title": "My study\n" + text(turned(ROWS), ";").replace(".", ","),
}


@pytest.mark.parametrize("form", SAVED_AS)
def test_a_table_reads_the_same_however_it_was_saved(read, form):
    assert_clean(read(SAVED_AS[form]))


def test_gzip_and_upper_case_extension(read):
    assert_clean(read(gzip.compress(text().encode()), "STUDY.CSV.GZ"))


@pytest.mark.parametrize("rows", [ROWS, turned(ROWS)])
def test_excel(tmp_path, rows):
    cells = pd.DataFrame(rows).map(lambda cell: float(cell) if "." in cell else cell)
    with pd.ExcelWriter(tmp_path / "study.xlsx") as book:
        pd.DataFrame(["Notes"]).to_excel(book, sheet_name="about")
        cells.to_excel(book, sheet_name="data", header=False, index=False, startrow=2, startcol=1)
    data = msnb.read(tmp_path / "study.xlsx")
    assert_clean(data)
    assert "sheet, 'data'" in data.describe()


def test_spellings_of_a_class_are_one_and_na_is_a_label(read):
    labels = ["Control", "control ", "CONTROL.", "Control", "NA", "NA", "NA", ""]
    data = read(text([[r[0], c, *r[2:]] for r, c in zip(ROWS, ["class", *labels], strict=True)]))
    assert data.y.tolist() == ["Control"] * 4 + ["NA"] * 3
    assert "no label: 's8'" in data.describe()


def test_repeated_headings_never_become_another_number(read):
    rows = [["id", "class", "1000", "1000", "1000.5", "1001"], *ROWS[1:]]
    data = read(text(rows))
    assert list(map(float, data.features)) == [1000, 1000, 1000.5, 1001]
    assert "Repeated feature headings" in data.describe()


def test_repeated_sample_names_are_kept_apart_and_listed(read):
    data = read(text().replace("s4,", "s2,"))
    assert data.samples.index[[1, 3]].tolist() == ["s2", "s2 (2)"]
    assert data.groups is None  # one repeat may be a slip of the pen
    assert "kept apart: 's2'" in data.describe()
    data = read(text().replace("s4,", "s2,").replace("s5,", "s3,"))
    assert data.groups.tolist() == [0, 1, 2, 1, 2, 3, 4, 5]


@pytest.mark.parametrize(
    ("heading", "cells"),
    [
        ("Patient ID", [11, 11, 25, 25, 31, 31, 40, 40]),
        ("batch", [1, 1, 1, 1, 2, 2, 2, 2]),
        ("Run order", [3, 1, 4, 15, 9, 2, 6, 5]),
        ("tube", range(101, 109)),
        ("Lab ID", [5123, 881, 7, 92, 1040, 6, 77, 31]),
    ],
)
def test_numeric_bookkeeping_is_no_feature(read, heading, cells):
    data = read(text(with_column(heading, cells)))
    assert_clean(data)
    assert f"'{heading}'" in data.describe()


def test_a_numeric_label_and_its_recoding(read):
    assert read(text().replace("Control", "0").replace("Tumour é", "1")).X.shape == (8, 4)
    recoded = text(with_column("code", [0, 1] * 4))
    assert "'code' only restate" in read(recoded).describe()
    assert_clean(read(recoded, drop=["code"]))


def test_missing_values_are_kept_for_the_splits(read):
    data = read(text().replace(ROWS[1][2], "NA").replace(ROWS[2][3], ""))
    assert np.argwhere(np.isnan(data.X)).tolist() == [[0, 0], [1, 1]]


def test_subjects_by_pattern_and_a_declared_split(read):
    content = text(with_column("Set", ["Training"] * 6 + ["TEST"] * 2))
    for old, new in zip(NAMES, [f"p{n // 2}_{n % 2}" for n in range(8)], strict=True):
        content = content.replace(f"\n{old},", f"\n{new},")
    data = read(content, subject=r"^(.+)_\d")
    assert data.groups.tolist() == [0, 0, 1, 1, 2, 2, 3, 3]
    assert data.is_training.tolist() == [True] * 6 + [False] * 2


def test_a_sample_sheet_is_matched_by_name(read, tmp_path):
    sheet = [["Diagnosis", "sample"], *[[r[1], r[0].upper()] for r in ROWS[:0:-1]], ["x", "gone"]]
    (tmp_path / "sheet.csv").write_text(text(sheet, ";"), "utf-8")
    for rows in ([[r[0], *r[2:]] for r in ROWS], turned([[r[0], *r[2:]] for r in ROWS])):
        data = read(text(rows), metadata=tmp_path / "sheet.csv")
        assert_clean(data)
        assert "not in the data: 'gone'" in data.describe()


def test_a_table_of_spectra_has_a_rising_axis(read):
    axis = np.linspace(1800, 900, 30)
    rows = [["", "class", *map(str, axis)]] + [[*r[:2], *map(str, axis * 2)] for r in ROWS[1:]]
    data = read(text(rows))
    assert data.kind == "spectra"
    assert (data.axis.tolist(), data.X[0].tolist()) == (sorted(axis), sorted(axis * 2))


@pytest.mark.parametrize("turn", [list, turned])
def test_a_table_needs_no_names(read, turn):
    types = ["factor", *["float"] * 4]
    rows = [row[1:] for row in ROWS]
    for each in (rows, [rows[0], types, *rows[1:]]):
        data = read(text(turn(each)))
        assert (data.X.tolist(), data.y.tolist()) == (VALUES.tolist(), LABELS)


@pytest.mark.parametrize(
    "cell", ["<LOD", "< 0.05", "<LLOQ", "BLQ", "NF", "Filtered", "Not detected"]
)
def test_not_detected_is_zero_unless_values_are_negative(read, cell):
    content = text([ROWS[0], *([*row[:-1], cell] for row in ROWS[1:7]), *ROWS[7:]])
    assert read(content).X[:, -1].tolist() == [0] * 6 + VALUES[6:, -1].tolist()
    assert np.isnan(read(content.replace(ROWS[1][2], "-1")).X[:6, -1]).all()


@pytest.mark.parametrize(
    ("cells", "decimal", "expected"),
    [
        (["2.626", "980"], ",", [2626, 980]),
        (["2.626", "980"], ".", [2.626, 980]),
        (["2.626", "980,5"], None, [2626, 980.5]),
        (["2.626", "980.5"], None, [2.626, 980.5]),
        (["2,626", "9,800"], None, [2.626, 9.8]),
        (["1.002.626", "1.980"], None, [1002626, 1980]),
        (["1 002 626,5", "1'980"], None, [1002626.5, 1980]),
        (["1,002,626.5", "1,980"], None, [1002626.5, 1980]),
        (["12,5%", ">100"], None, [0.125, 100]),
    ],
)
def test_marks_in_numbers(read, cells, decimal, expected):
    rows = [[f"s{n}", "ab"[n % 2], *(cells[::-1] if n else cells)] for n in range(4)]
    content = text([["Sample", "Group", "x1", "x2"], *rows], ";")
    assert read(content, decimal=decimal).X[0].tolist() == expected
    if decimal:
        with pytest.raises(InputError, match="--decimal"):
            read(content)


def test_sorted_identifiers_are_no_axis(read):
    for ids in (range(30), range(7_892_501, 7_892_531), np.arange(30) ** 2 + 9):
        rows = [["", "class", *map(str, ids)]] + [[*r[:2], *[r[2]] * 30] for r in ROWS[1:]]
        data = read(text(rows))
        assert (data.kind, data.features.tolist()) == ("table", list(map(str, ids)))


def test_an_axis_under_the_header(read):
    axis = np.linspace(1800, 900, 31)
    header = [["id", "class", *(f"V{n}" for n in range(31))], ["", "", *map(str, axis)]]
    rows = header + [[*r[:2], *map(str, axis % 70)] for r in ROWS[1:]]
    for each in (rows, turned(rows)):
        data = read(text(each))
        assert (data.axis.tolist(), data.X.tolist()) == (sorted(axis), [list(axis[::-1] % 70)] * 8)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "is empty"),
        (text(ROWS[:1]), "holds no table"),
        (text(ROWS[1:]), "begins with a sample"),
        (text()[:-12], "line 9 has"),
        (text().replace(ROWS[3][4], "redo"), "line 4 has 'redo' for 'MYC'"),
        (text(with_column("BRAF", ["n.m."] * 6 + [1.5, 2])), "line 2 has 'n.m.' for 'BRAF'"),
        (text().replace("s3", '"s3'), "line 4 opens a quotation mark"),
        (text().replace(ROWS[3][4], "inf"), "'s3' hold infinite"),
        (text(with_column("Diagnosis", "xxxxyyyy")), r"'Group', 'Diagnosis'.*--label"),
        (text([[r[0], *r[2:]] for r in ROWS]), "no class labels"),
        (text([ROWS[0], *[[*r[:2], *["1,234"] * 4] for r in ROWS[1:]]], "\t"), "--decimal"),
        (text([ROWS[0], ["label", "", *"aabb"], *ROWS[1:]]), "--samples-in"),
        (bytes(range(256)) * 9, "not plain text"),
    ],
    ids=lambda each: each[:20] if isinstance(each, str) and "\n" not in each else "",
)
def test_bad_tables_get_a_sentence(read, content, message):
    with pytest.raises(InputError, match=message) as caught:
        read(content)
    assert "study.csv" in str(caught.value)


@pytest.mark.parametrize("form", ["{!r}", "{:.3f}", "{:.10f}", "{:.6e}"])
def test_numbers_are_read_as_python_reads_them(read, form):
    values = np.random.default_rng(0).lognormal(0, 2, (8, 500))
    cells = [list(map(form.format, row)) for row in values.tolist()]
    rows = [row[:2] + rest for row, rest in zip(ROWS[1:], cells, strict=True)]
    data = read(text([["Sample", "Group", *(f"g{n}" for n in range(500))], *rows]))
    np.testing.assert_allclose(data.X, [list(map(float, row)) for row in cells], rtol=1e-12)

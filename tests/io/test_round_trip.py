"""A random study reads back equal however it is written, and a damaged one is only refused."""

import csv
import random
from io import StringIO

import numpy as np
import openpyxl
import pytest

import msnb

FEATURE_NAMES = [
    lambda n: f"g{n}",
    lambda n: "".join("ABCDFGHJKLMP"[(n * k + n // 12 * k * k) % 12] for k in (1, 5, 7)) + "q",
    lambda n: f"P{n * 37:05};Q{n}|x, y",
    lambda n: f"PC {30 + n // 5}:{n % 5}",
]


def random_study(rng):
    n, p = rng.randint(8, 24), rng.randint(4, 40)
    numbers = np.random.default_rng(rng.getrandbits(32))
    X = (numbers.lognormal(rng.choice([0, 7]), 1, (n, p)) - rng.choice([0, 2])).round(2)
    X[numbers.random(X.shape) < rng.choice([0, 0.1])] = np.nan
    X[0], X[:, 0] = np.nan_to_num(X[0], nan=1.5), np.nan_to_num(X[:, 0], nan=2.5)
    name = rng.choice(["S{}", "{:03}", "Patient {} é", "run_{}"])
    classes = rng.choice([["control", "case"], ["0", "1"], ["WT", "KO", "Het"]])
    labels = [classes[row % len(classes)] for row in range(n)]
    rng.shuffle(labels)
    names = [name.format(number) for number in rng.sample(range(1, 99), n)]
    return X, names, labels, list(map(rng.choice(FEATURE_NAMES), range(p)))


def random_layout(rng, X, names, labels, features):
    """The rows of the table, and those of its sample sheet if it has one."""
    label = rng.choice(["Group", "class", "Diagnosis"])
    samples = [["Sample", label], *map(list, zip(names, labels, strict=True))]
    layout, has_sheet = rng.choice(["rows", "columns", "long"]), rng.random() < 0.5
    details = [row[:1] for row in samples] if has_sheet else samples
    if layout == "long":
        rows = [[*details[0], "Analyte", "Value"]] + [
            [*sample, feature, value]
            for sample, values in zip(details[1:], X.tolist(), strict=True)
            for feature, value in zip(features, values, strict=True)
        ]
    else:
        rows = [[*a, *b] for a, b in zip(details, [features, *X.tolist()], strict=True)]
        rows[0][0] = rng.choice(["Sample", "ID", ""])
    if layout == "columns":
        rows = list(map(list, zip(*rows, strict=True)))
    sheet = [samples[0], *rng.sample(samples[1:], len(names))]
    return rows, sheet if has_sheet else None


def write_text(rng, rows, path):
    decimal, thousands = rng.choice(
        [(".", ""), (".", ","), (".", "'"), (",", ""), (",", "."), (",", " ")]
    )
    marks, gap = (
        str.maketrans({".": decimal, ",": thousands}),
        rng.choice(["", "NA", "NaN", "#N/A"]),
    )

    def spell(cell):
        if isinstance(cell, str):
            return cell
        return gap if np.isnan(cell) else f"{cell:,.2f}".translate(marks)

    stream = StringIO()
    writer = csv.writer(
        stream,
        delimiter=rng.choice(",;\t|"),
        quoting=rng.choice([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]),
        lineterminator=rng.choice(["\n", "\r\n", "\r"]),
    )
    title = rng.choice([[], [["Exported in 2026"], []], [["# version 2.1"]]])
    padding = [""] * rng.choice([0, 0, 2])
    writer.writerows([*title, *([*map(spell, row), *padding] for row in rows)])
    path = path.with_suffix(rng.choice([".csv", ".txt", ".xls"]))
    path.write_bytes(
        stream.getvalue().encode(rng.choice(["utf-8", "utf-8-sig", "utf-16", "cp1252"]))
    )
    return path


def write_workbook(rng, rows, path):
    book, margin = openpyxl.Workbook(), [None] * rng.choice([0, 2])
    for row in [*rng.choice([[], [["A title"], []]]), *rows]:
        book.active.append(margin + [None if cell != cell else cell for cell in row])
    book.save(path.with_suffix(".xlsx"))
    return path.with_suffix(".xlsx")


def write_study(rng, study, folder):
    rows, sheet = random_layout(rng, *study)
    write_table, write_sheet = rng.choices([write_text, write_workbook], [5, 1], k=2)
    table = write_table(rng, rows, folder / "study")
    return table, sheet and write_sheet(rng, sheet, folder / "samples")


@pytest.mark.parametrize("seed", range(150))
def test_a_study_reads_back_equal(tmp_path, seed):
    rng = random.Random(seed)
    X, names, labels, features = study = random_study(rng)
    table, sheet = write_study(rng, study, tmp_path)
    data = msnb.read(table, metadata=sheet)
    assert data.samples.index.tolist() == names
    assert (data.y.tolist(), data.features.tolist()) == (labels, features)
    np.testing.assert_array_equal(data.X, X)


def damage(rng, content):
    pieces = [b'"', b"\t", b",", b";", b"\n", b"#", b"-", b"inf", b"<", b"\x00", b"\xff", b"\x1f"]
    for _ in range(rng.randint(1, 6)):
        start = rng.randrange(rng.choice([min(60, len(content)), len(content)]) + 1)
        stop = start + rng.choice([0, 1, 5, 200, 10**6])
        content = content[:start] + rng.choice([b"", *pieces, content[:40]]) + content[stop:]
    return content


def test_a_damaged_table_is_read_or_refused_with_a_sentence(tmp_path):
    refusals = []
    for seed in range(150):
        rng = random.Random(seed)
        table, sheet = write_study(rng, random_study(rng), tmp_path)
        victim = rng.choice([table, sheet or table])
        victim.write_bytes(damage(rng, victim.read_bytes()))
        try:
            msnb.read(table, metadata=sheet, labelled=rng.random() < 0.8)
        except msnb.InputError as error:
            refusals.append(str(error))
    assert 20 < len(refusals) < 150
    assert all("'study." in each or "'samples." in each for each in refusals)

"""Tables as other programs write them: with a sample sheet, long, or describing themselves."""

import zipfile

import numpy as np
import openpyxl
import pytest

import msnb
from msnb import InputError

X = np.random.default_rng(1).integers(1, 9000, (6, 5)) + 0.25
NAMES, LABELS = [f"S{n}" for n in (1, 2, 3, 10, 11, 12)], ["control"] * 3 + ["case"] * 3
GENES = ["TP53", "EGFR", "MYC", "KRAS", "KIT"]
SHEET = [["Sample", "Group"], *zip(NAMES, LABELS, strict=True)]
WIDE = [["Sample", "Group", *GENES]] + [[*row, *x] for row, x in zip(SHEET[1:], X, strict=True)]


def text(rows):
    return "".join("\t".join(map(str, row)) + "\n" for row in rows)


def by_gene(headings=NAMES, corner="Gene", genes=GENES):
    return [[corner, *headings]] + [[gene, *x] for gene, x in zip(genes, X.T, strict=True)]


@pytest.fixture
def read(tmp_path):
    def write_and_read(rows, sample_sheet=None, name="study.tsv", **options):
        (tmp_path / name).write_text(text(rows))
        if sample_sheet:
            options["metadata"] = tmp_path / "samples.txt"
            options["metadata"].write_text(text(sample_sheet))
        return msnb.read(tmp_path / name, **options)

    return write_and_read


def assert_whole(data, features=GENES):
    assert (data.X.tolist(), data.y.tolist()) == (X.tolist(), LABELS)
    assert data.features.tolist() == features


@pytest.mark.parametrize(
    "form",
    [
        r"D:\runs\{label}\{name}.raw",
        "{name}.mzML Peak area",
        "LFQ intensity {name}",
        "/data/{name}/Aligned.out.bam",
        "bam/{name}Aligned.sortedByCoord.out.bam",
        "[{place}] 2024_{name}.d.PG.Quantity",
        "Abundance: F{place}: Sample, {name}",
        "{label}_{name}",
        "s-{number:03}",
    ],
)
def test_names_match_through_decoration_on_either_side(read, form):
    long = [
        form.format(name=name, label=label, place=place, number=int(name[1:]))
        for place, (name, label) in enumerate(zip(NAMES, LABELS, strict=True))
    ]
    assert_whole(read(by_gene(long), [SHEET[0], *SHEET[:0:-1]]))
    assert_whole(read(by_gene(), [SHEET[0], *zip(long, LABELS, strict=True)]))


def test_names_may_be_numbers_among_other_numbers(read):
    numbers = [6, 5, 4, 3, 2, 1]
    sheet = [["Order", "Sample", "Group"], *zip(range(1, 7), numbers, LABELS, strict=True)]
    ids = list("12345")
    assert_whole(read(by_gene([f"{n:03}" for n in numbers], "GeneID", ids), sheet), ids)
    assert_whole(
        read([["tube", *GENES], *([n, *x] for n, x in zip(numbers, X, strict=True))], sheet)
    )


def test_a_sheet_may_lie_on_its_side_but_needs_headings(read):
    assert_whole(read(by_gene(), list(zip(*SHEET, strict=True))))
    with pytest.raises(InputError, match="begins with the sample 'S1'"):
        read([[row[0], *row[2:]] for row in WIDE], SHEET[1:])


def test_a_run_order_is_not_taken_for_the_names(read):
    sheet = [["Order", "Sample", "Group"], *zip(range(1, 7), "abcdef", LABELS, strict=True)]
    with pytest.raises(InputError, match=r"No column of 'samples\.txt'.*'S12'"):
        read(by_gene(), sheet)


def with_quantities(*quantities):
    header = [f"{quantity} {name}" for quantity in quantities for name in NAMES]
    rows = [
        [gene, gene.lower(), 7.5, *np.outer(range(len(quantities), 0, -1), x).ravel(), ""]
        for gene, x in zip(GENES, X.T, strict=True)
    ]
    decoy = ["P1", "", 1, *[1] * len(header), "+"]
    return [["Protein IDs", "Gene names", "Score", *header, "Reverse"], *rows, decoy]


def test_the_best_quantity_is_read_and_another_may_be_asked_for(read):
    rows = with_quantities("Peptides", "Intensity", "LFQ intensity")
    data = read(rows, SHEET)
    assert_whole(data)
    assert data.samples.index.tolist() == NAMES
    assert data.annotations.loc["MYC", ["name", "Score"]].tolist() == ["myc", 7.5]
    assert np.array_equal(read(rows, SHEET, measurements=["Intensity"]).X, 2 * X)
    assert np.array_equal(read(rows, labelled=False).X, X)
    with pytest.raises(InputError, match=r"'raw', 'scaled'.*--measurement"):
        read(with_quantities("Raw", "Scaled"), SHEET)
    assert_whole(read(with_quantities("Raw", "Scaled"), SHEET, measurements="Scaled"))


def test_quantities_may_stand_over_repeated_headings(read):
    top = ["", "Raw abundance", *[""] * 5, "Normalised abundance", *[""] * 5]
    rows = [[gene, *np.multiply(x, 3), *x] for gene, *x in by_gene()[1:]]
    assert_whole(read([top, ["Compound", *NAMES, *NAMES], *rows], SHEET))


def test_columns_that_share_a_row_of_the_sheet_are_one_subject(read):
    headings = [f"{name}_rep{n}" for name in ("P1", "P2") for n in (1, 2, 3)]
    data = read(by_gene(headings), [SHEET[0], ["P1", "control"], ["P2", "case"]])
    assert_whole(data)
    assert data.groups.tolist() == [0, 0, 0, 1, 1, 1]


def test_counts_without_their_summary_rows(read):
    rows = [[gene, "chr1;chr1", "11;90", 1500 + len(gene), *x] for gene, *x in by_gene()[1:]]
    table = [
        ['# Program:featureCounts v2.0.1; Command:"featureCounts" "-a" "genes.gtf"'],
        ["Geneid", "Chr", "Start", "Length", *(f"{name}.bam" for name in NAMES)],
        *rows,
        ["__no_feature", "", "", "", *[5] * 6],
    ]
    assert_whole(read(table, SHEET))
    assert np.array_equal(read(table, labelled=False).X, X)
    assert "the features: 'S12.bam'" in read(table, SHEET[:-1]).describe()
    assert "the features: 'Ann'" in read(by_gene([*NAMES[:-1], "Ann"]), SHEET).describe()


def long_rows():
    return [
        [name, label, gene, gene.lower(), X[i, j]]
        for j, gene in enumerate(GENES)
        for i, (name, label) in enumerate(SHEET[1:])
    ]


@pytest.mark.parametrize(
    "header",
    [
        ["Run", "Condition", "Protein.Group", "Genes", "PG.MaxLFQ"],
        ["ID", "Group", "what", "description", "Value"],
    ],
)
def test_a_long_table_is_pivoted(read, header):
    data = read([header, *long_rows(), *long_rows()[:4]])
    assert_whole(data)
    assert data.annotations["name"].tolist() == [gene.lower() for gene in GENES]
    assert np.isnan(read([header, *long_rows()[:-1]]).X[-1, -1])


def test_a_long_table_with_two_values_for_a_cell_is_refused(read):
    rows = [["Run", "Group", "Protein", "Gene", "Intensity"], *long_rows()]
    with pytest.raises(InputError, match="long table with several values"):
        read([*rows, [*rows[1][:-1], 5]])


def test_a_long_table_may_name_its_samples_by_subject_and_visit(read):
    rows = [
        [f"p{n // 2}", n % 2, LABELS[n], gene, X[n, j]]
        for n in range(6)
        for j, gene in enumerate(GENES)
    ]
    data = read([["Subject", "Visit", "Group", "Analyte", "Value"], *rows])
    assert_whole(data)
    assert data.groups.tolist() == [0, 0, 1, 1, 2, 2]


def test_classes_may_stand_over_the_headings(read):
    assert_whole(read([["", *LABELS], *by_gene()]))
    top = [["", "Class", *LABELS], ["", "Batch ID", *"121212"]]
    data = read([*top, *([gene, "Mz" if gene == "Gene" else 99.5, *x] for gene, *x in by_gene())])
    assert_whole(data)
    assert "".join(data.samples["batch"]) == "121212"


def test_features_with_no_name_are_kept(read):
    data = read(by_gene(genes=["", "EGFR", "", "KRAS", "KIT"]), SHEET)
    assert_whole(data, ["line 2", "EGFR", "line 4", "KRAS", "KIT"])


def test_the_column_of_feature_names_may_come_last(read):
    assert_whole(read([[*row[1:], row[0]] for row in by_gene()], SHEET))


def test_repeated_visits_are_no_long_table(read):
    rows = [[f"p{n // 6}", f"day {n % 6}", "ab"[n // 12], n * n + 0.5] for n in range(24)]
    assert read([["Patient", "Visit", "Group", "CRP"], *rows]).X.shape == (24, 1)


def test_each_spectrum_may_have_its_own_axis(read):
    axes = [np.arange(400.0, 440), np.arange(404.0, 444)]
    points = np.column_stack([column for axis in axes for column in (axis, 2 * axis)])
    for header in ([["nm", "S1", "nm", "S10"]], [["S1", "", "S10", ""], ["nm", "Abs"] * 2]):
        data = read([*header, *points], SHEET)
        assert data.y.tolist() == ["control", "case"]
        assert data.X.tolist() == [list(2.0 * np.arange(404, 440))] * 2


def gct(*annotations):
    sizes = [5, 6, 1, len(annotations)] if annotations else [5, 6]
    genes = [[gene, "-666", *x] for gene, *x in by_gene()[1:]]
    header = ["id", "Description", *NAMES]
    return [["#1.3" if annotations else "#1.2"], sizes, header, *annotations, *genes]


@pytest.mark.parametrize(
    ("labels", "is_doubtful"),
    [
        ("# control case\n0 0 0 1 1 1", False),
        ("# control case\n1 1 1 2 2 2", False),
        ("# case control\nCONTROL CONTROL CONTROL CASE CASE CASE", False),
        ("# control case\nx x x y y y", False),
        ("# case control\n1 1 1 0 0 0", True),
    ],
)
def test_gct_with_cls(read, tmp_path, labels, is_doubtful):
    (tmp_path / "study.cls").write_text(f"6 2 1\n{labels}\n")
    data = read(gct(), name="study.gct")
    assert_whole(data)
    assert ("GSEA" in data.describe()) == is_doubtful


def test_gct_is_obeyed(read):
    rows = gct(["class", "na", *LABELS], ["g0", "na", 1.5, 2, 3, 4, 5, -666])
    data = read(rows, name="study.gct")
    assert_whole(data)
    assert data.covariates["g0"].isna().tolist() == [False] * 5 + [True]
    with pytest.raises(InputError, match="declares 5 genes"):
        read(rows[:-1], name="study.gct")
    with pytest.raises(InputError, match="line 10 has 7 cells"):
        read([*rows[:-1], rows[-1][:-1]], name="study.gct")


def geo(*characteristics):
    return [
        ["!Series_title", '"A study, of things"'],
        ["!Sample_geo_accession", *NAMES],
        *([f"!Sample_characteristics_ch{channel}", *cells] for channel, cells in characteristics),
        ["!series_matrix_table_begin"],
        *by_gene(corner='"ID_REF"'),
        ["!series_matrix_table_end"],
    ]


def test_geo_characteristics_never_overwrite_each_other(read):
    traits = [[f'"disease: {label}"', f'"age: {40 + n}"'] for n, label in enumerate(LABELS)]
    traits[2].reverse()
    first, second = zip(*traits, strict=True)
    data = read(
        geo((1, ["disease: pool"] * 6), (2, first), (2, second), (1, "ffmmff"), (1, "abcabc"))
    )
    assert_whole(data)
    assert data.covariates["age"].tolist() == list(range(40, 46))
    assert (
        "".join(data.samples["characteristics"] + data.samples["characteristics (2)"])
        == "fafbmcmafbfc"
    )


def test_a_zipped_table_reads_with_its_cls(tmp_path):
    with zipfile.ZipFile(tmp_path / "study.zip", "w") as archive:
        archive.writestr("data/a.gct", text(gct()))
        archive.writestr("data/a.cls", "6 2 1\n# control case\n0 0 0 1 1 1\n")
        archive.writestr("README.txt", "About the study")
    assert_whole(msnb.read(tmp_path / "study.zip"))


@pytest.fixture
def book():
    workbook = openpyxl.Workbook()
    for row in [["My study"], *WIDE]:
        workbook.active.append(row)
    return workbook


def saved(book, folder, **options):
    book.save(folder / "study.xlsx")
    return msnb.read(folder / "study.xlsx", **options)


def test_merged_cells_are_filled_and_other_sheets_only_annotate(book, tmp_path):
    for cells in ("A1:G1", "B3:B5", "B6:B8"):
        book.active.merge_cells(cells)
    hidden, notes, peaks = map(book.create_sheet, ("old", "notes", "Peak"))
    hidden.sheet_state = "hidden"
    for row in [*WIDE, *WIDE[1:]]:
        hidden.append(row)
    notes["A1"], notes["Z90"] = "To do", "Ask about S3"
    for row in [["Name", "Label"], *([gene, gene.lower()] for gene in GENES[::-1])]:
        peaks.append(row)
    data = saved(book, tmp_path)
    assert_whole(data)
    assert data.annotations["name"].tolist() == [gene.lower() for gene in GENES]
    assert len(saved(book, tmp_path, sheet="old").X) == 12


def test_the_sample_sheet_may_be_in_the_same_workbook(tmp_path):
    book = openpyxl.Workbook()
    for sheet, rows in [(book.active, by_gene()), (book.create_sheet(), SHEET)]:
        for row in rows:
            sheet.append(row)
    assert_whole(saved(book, tmp_path, metadata=tmp_path / "study.xlsx"))


def test_a_far_cell_takes_no_memory(book, tmp_path):
    book.active["XFD1048576"] = "oops"  # a rectangle of 500 GB
    data = saved(book, tmp_path)
    assert_whole(data)
    assert "'XFD1048576'" in data.describe()
    for step in range(1, 150):
        book.active.cell(900 * step, 90 * step, 1)
    with pytest.raises(InputError, match="scattered"):
        saved(book, tmp_path)


def test_text_with_thousands_marks_beside_a_workbooks_own_numbers(book, tmp_path):
    book.active["C3"], book.active["D3"], book.active["E3"] = "4.040", "1.243,5", 4.125
    assert saved(book, tmp_path).X[0, :3].tolist() == [4040, 1243.5, 4.125]


def test_errors_and_formulas_are_counted(book, tmp_path):
    book.active["C3"], book.active["D3"] = "#DIV/0!", "=1+1"
    data = saved(book, tmp_path)
    assert np.argwhere(np.isnan(data.X)).tolist() == [[0, 0], [0, 1]]
    assert "1 cells hold spreadsheet errors" in data.describe()
    assert "1 formulas have no stored value" in data.describe()

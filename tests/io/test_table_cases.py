"""Real studies and reported misreads, against the results that their READMEs give."""

import numpy as np
import pytest

import msnb
from msnb import InputError

LABELS = ["control"] * 4 + ["case"] * 4
X = [
    [100, 107, 114, 121, 128, 135],
    [200, 208, 216, 224, 232, 235],
    [300, 309, 318, 322, 331, 335],
    [400, 410, 415, 425, 430, 435],
    [500, 511, 517, 523, 529, 535],
    [600, 607, 614, 621, 628, 635],
    [700, 708, 716, 724, 732, 735],
    [800, 809, 818, 822, 831, 835],
]


@pytest.fixture
def read(shared):
    def read_shared(path, metadata=None, **options):
        path = shared / path
        return msnb.read(path, metadata=metadata and path.with_name(metadata), **options)

    return read_shared


@pytest.mark.parametrize(
    ("path", "options"),
    [
        ("decorated-sample-names/table.tsv", {"metadata": "samples.csv"}),
        ("gct13-sample-annotation-as-gene/a.gct", {}),
        ("geo-repeated-key/series_matrix.txt", {"label": "disease"}),
        ("geo-two-channel/series_matrix.txt", {"label": "tissue"}),
        ("msdial-class-rows/table.tsv", {"label": "Class", "samples_in": "columns"}),
        ("msdial-class-rows/table.tsv", {}),
        ("numeric-gene-ids/table.tsv", {"metadata": "samples.csv"}),
        ("time-as-feature/table.csv", {}),
    ],
)
def test_one_study_in_many_forms(read, path, options):
    data = read(f"cases/{path}", **options)
    assert (data.X.tolist(), data.y.tolist(), data.kind) == (X, LABELS, "table")
    assert data.set_aside is None


@pytest.mark.parametrize("sheet", ["samples.csv", "samples_full.csv"])
def test_decoys_and_contaminants_are_counted(read, sheet):
    data = read("cases/maxquant/table.tsv", sheet)
    assert data.X.tolist() == [row[:4] for row in X]
    assert "contaminants or totals: 2 features" in data.describe()


def test_what_is_no_feature(read):
    assert read("cases/barcode-column/barcode.csv").roles.loc["Barcode", "role"] == "name"
    gct = read("cases/gct13-sample-annotation-as-gene/a.gct")
    assert gct.covariates["survival_months"].tolist() == [51, 60, 58, 45, 7, 16, 8, 19]
    assert gct.annotations["name"].tolist() == [f"sym{n}" for n in range(6)]
    assert list(read("cases/numeric-gene-ids/table.tsv", "samples.csv").features) == list("123567")
    data = read("cases/qc-as-class/table.csv")
    assert (data.classes, len(data.set_aside.y)) == (("control", "case"), 12)


def test_values_under_the_limit(read):
    data = read("cases/below-lod-dropped/table.csv")
    assert data.features[0] == "gA"
    assert data.X[:, 0].tolist() == [0, 0, 0, 0, 0, 600, 700, 800]


def test_gaps_as_zeros_or_blanks(read):
    empty, zero = (read(f"cases/zeros-for-missing/gaps_{each}.csv") for each in ("empty", "zero"))
    assert np.array_equal(np.nan_to_num(empty.X), zero.X)


def test_what_is_ambiguous_is_said_or_asked(read):
    data = read("cases/cls-first-code-1/a.gct")
    assert data.y.tolist() == ["WT"] * 4 + ["KO"] * 4
    assert "GSEA" in data.describe()
    with pytest.raises(InputError, match=r"'disease', 'disease \(2\)'.*--label"):
        read("cases/geo-repeated-key/series_matrix.txt")
    with pytest.raises(InputError, match=r"'2\.626'.*--decimal"):
        read("cases/thousands-dots/de.csv")
    assert read("cases/thousands-dots/de.csv", decimal=",").X[:2].tolist() == [
        [2626, 602],
        [980, 1174],
    ]


def test_workbooks(read):
    assert "3 cells hold spreadsheet errors" in read("cases/excel-errors/err.xlsx").describe()
    said = read("cases/excel-errors/form.xlsx").describe()
    assert "10 formulas have no stored value" in said
    assert "as empty: 'f3'" in said
    assert len(read("cases/hidden-sheet/hidden_sheet.xlsx").y) == 20
    merged = read("cases/merged-labels/mergedlabel.xlsx")
    assert merged.class_table()["samples"].tolist() == [10, 10]


def test_other_shapes(read):
    assert read("cases/long-table/table.tsv").X.shape == (6, 100)
    assert read("cases/zipped-table/tab.zip").X.shape == (40, 60)
    assert len(read("cases/leading-zeros/sp5", "m5.xlsx").y) == 8
    pairs = read("cases/xy-pairs/spectra.csv", "samples.csv")
    assert pairs.axis[pairs.X.argmax(axis=1)].tolist() == [406, 406]


@pytest.mark.parametrize(
    ("name", "shape", "covariate", "first"),
    [
        ("MTBLS92", (253, 138), "Grade", "Cer(d18:1/17:0)"),
        ("MTBLS404", (184, 120), "Sex", "(2-methoxyethoxy)propanoic acid isomer"),
        ("ST000369", (80, 181), "SmokingStatus", "xylose"),
        ("ST000496", (100, 69), "PISA(mm2)", "Propylene glycol"),
        ("ST001047", (123, 149), "SampleType", "1_3-Dimethylurate"),
    ],
)
def test_metabolomics_workbooks(read, name, shape, covariate, first):
    data = read(f"studies/{name}.xlsx")
    assert data.X.shape == shape
    assert covariate in data.covariates
    assert data.annotations.loc["M1", "name"] == first
    assert "QC" not in data.classes


def test_maxquant(read):
    data = read("studies/maxquant/proteinGroups.txt", "samples.csv")
    assert (data.X.shape, data.X.sum()) == ((11, 339), 284_842_953_453)
    assert data.samples.index[0] == "C1"
    new = read("studies/maxquant/proteinGroups.txt", labelled=False, known_features=data.features)
    assert np.array_equal(new.X, data.X)


def test_mzmine(read):
    data = read("studies/mzmine/FeatureMatrix.csv", "MetaData.txt", label="Time-Point")
    assert (data.X.shape, data.set_aside.samples["role"].tolist()) == ((12, 3726), ["blank"])
    assert data.X.sum() + data.set_aside.X.sum() == pytest.approx(8_413_541_254.8, abs=0.1)
    assert data.annotations.loc["834", ["row m/z", "row retention time"]].tolist() == [
        150.1277307,
        1.051655,
    ]


def test_an_axis_under_the_header(read):
    data = read("studies/earLobe.csv", label="has_DM2")
    assert (data.kind, data.class_table()["samples"].tolist()) == ("spectra", [9, 11])
    assert data.axis.tolist() == list(range(data.X.shape[1]))
    assert data.set_aside is None


def test_clinical_columns_beside_proteins(read):
    data = read("data/csf-alzheimer/Alzheimer.xlsx", label="_primary biochemical AD classification")
    assert (data.X.shape, data.covariates.shape[1]) == ((197, 1542), 10)
    assert data.roles.loc["_collection site", "role"] == "technical"


def test_gct_files(read):
    data = read("formats/gct/test_p100.gct", label="pert_type")
    assert data.X.shape == (96, 96)
    assert data.annotations.drop(columns="name").shape[1] == 11
    assert not (data.samples == "-666").any(axis=None)
    assert read("data/cns/Dataset_A_multiple_tumor_samples.gct", labelled=False).X.shape == (
        42,
        7129,
    )
    assert read("data/cns/Dataset_C_MD_outcome2.csv", labelled=False).X.shape == (60, 7129)

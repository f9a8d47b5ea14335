"""Which columns and rows of a table are its measurements and its samples."""

import numpy as np
import pandas as pd
import pytest

import msnb
from msnb import InputError

N = 40
RNG = np.random.default_rng(0)
METABOLITES = (
    "glucose alanine betaine choline citrate creatinine formate glycine lactate leucine lysine "
    "proline pyruvate serine taurine threonine tyrosine urea valine xylose"
)
BLOCKS = {
    "numbered": [f"m{n}" for n in range(60)],
    "named": METABOLITES.split(),
    "axis": [str(400.5 + n) for n in range(60)],
}


def study(features=BLOCKS["numbered"], **columns):
    values = pd.DataFrame(RNG.lognormal(3, 1, (N, len(features))).round(3), columns=features)
    first = {"Sample": [f"s{n}" for n in range(N)], "Group": ["control", "case"] * (N // 2)}
    return pd.concat([pd.DataFrame(first | columns), values], axis=1)


@pytest.fixture
def read(tmp_path):
    def write_and_read(table, **options):
        table.to_csv(tmp_path / "study.csv", index=False)
        return msnb.read(tmp_path / "study.csv", **options)

    return write_and_read


@pytest.mark.parametrize("block", BLOCKS)
@pytest.mark.parametrize("place", [2, -1])
@pytest.mark.parametrize(
    ("heading", "values", "role"),
    [
        ("Age", RNG.integers(30, 80, N), "covariate"),
        ("BMI (kg/m2)", RNG.normal(25, 3, N).round(1), "covariate"),
        ("PSA [ng/mL]", RNG.lognormal(3, 1, N).round(3), "covariate"),
        ("ER", RNG.integers(0, 2, N), "covariate"),
        ("Months in freezer", RNG.uniform(1, 90, N).round(2), "covariate"),
        ("Site", RNG.integers(1, 4, N), "technical"),
        ("Run date", 20_240_101 + RNG.integers(0, 9, N), "technical"),
        ("Injection order", RNG.permutation(N), "technical"),
        ("Barcode", RNG.choice(10**9, N), "name"),
        ("Subject", np.arange(N), "name"),
    ],
    ids=lambda each: each if isinstance(each, str) else "",
)
def test_a_numeric_column_beside_the_block(read, block, place, heading, values, role):
    table = study(BLOCKS[block])
    table.insert(place % (table.shape[1] + 1), heading, values)
    data = read(table)
    assert list(map(str, data.features)) == BLOCKS[block]
    assert data.roles.loc[heading, "role"] == role
    assert data.groups is None
    assert role == "name" or data.covariates[heading].tolist() == values.tolist()


@pytest.mark.parametrize(
    "features",
    [
        ["Y", "Fe", "Cu", "Zn", "NO"],
        ["NO", *BLOCKS["numbered"], "Y"],
        ["valine", "leucine", *(f"Unknown {n}" for n in range(60))],
        ["AFFX-BioB-M_at", *(f"{31 * n}_at" for n in range(90))],
        ["Kit", *METABOLITES.split(), "Rack1"],
        ["TNFa", "IFNg", *(f"IL{n}" for n in (1, 2, 4, 5, 6, 7, 8, 10, 12, 13, 15, 17, 18, 23))],
        ["hsa-let-7a", "hsa-let-7b", *(f"hsa-miR-{3 * n}" for n in range(80))],
        ["Age", "BMI", "Glucose", "Insulin", "Blood pressure", "Skin fold"],
    ],
    ids=lambda features: features[0],
)
def test_measurements_with_misleading_names_stay(read, features):
    assert read(study(features)).features.tolist() == features


def test_the_order_of_the_columns_changes_no_role(read):
    table = study(Age=RNG.integers(30, 80, N), Plate=RNG.integers(1, 4, N), Sex=list("fm") * 20)
    for seed in range(5):
        data = read(table.sample(frac=1, axis=1, random_state=seed))
        assert set(data.features) == set(BLOCKS["numbered"])
        assert set(data.covariates) == {"Age", "Plate", "Sex"}
        assert data.samples.index[0] == "s0"


def test_declared_roles_outrank_guessed_ones(read):
    table = study(Age=RNG.integers(30, 80, N), Site=list("aabb") * 10, Sex=list("fm") * 20)
    data = read(table, measurements=["age"], covariates="m7", drop=["Site", "Sex", "m9"])
    assert set(data.features) == {"Age", *BLOCKS["numbered"]} - {"m7", "m9"}
    assert list(data.covariates) == ["Site", "m7"]
    assert data.roles.loc["m7", "declared"]
    assert data.roles.index[data.roles["dropped"]].sort_values().tolist() == ["Sex", "Site", "m9"]
    assert read(table, positive="control").positive == "control"
    for option in ("covariates", "measurements", "drop"):
        with pytest.raises(InputError, match="'nothing'"):
            read(table, **{option: ["nothing"]})


def test_qc_blank_and_unlabelled_rows_are_set_aside(read):
    table = study(Patient=[f"p{n // 2}" for n in range(N)], Set=["train"] * 30 + ["test"] * 10)
    table.loc[:3, ["Group", "Patient", "Set"]] = [[c, "", ""] for c in ("QC", "Blank", "N/A", "")]
    data = read(table)
    assert data.classes == ("control", "case")
    assert data.set_aside.samples["role"].tolist() == ["qc", "blank", "unlabelled", "unlabelled"]
    assert (len(set(data.groups)), data.is_training.sum()) == (18, 26)


def test_two_label_columns_that_agree_are_no_question(read):
    data = read(study(Status=[0, 1] * 20, Run=[f"r{n}" for n in range(N)]))
    assert data.classes == ("control", "case")
    assert data.roles.loc[["Status", "Run"], "role"].tolist() == ["class again", "name"]


def test_repeats_among_qcs_declare_no_subjects(read):
    table = study(Patient=[f"p{n}" for n in range(N)])
    table.loc[:3, ["Sample", "Group", "Patient"]] = [[name] * 3 for name in ["QC", "Blank"] * 2]
    assert read(table).groups is None


@pytest.mark.parametrize("cell", ["", "tset"])
def test_a_split_with_an_undecided_row_is_not_ignored(read, cell):
    with pytest.raises(InputError, match="'s39' need 'train' or 'validation'"):
        read(study(Set=["train"] * 30 + ["test"] * 9 + [cell]))


def test_new_samples_keep_empty_rows_and_known_features(read):
    table = study(Age=RNG.integers(30, 80, N)).drop(columns="Group").assign(m3=np.nan)
    table.iloc[5, 1:] = np.nan
    known = ["Age", *BLOCKS["numbered"]]
    for each in (table, table.set_index("Sample").T.reset_index()):
        data = read(each, labelled=False, known_features=known)
        assert (data.features.tolist(), len(data.X)) == (known, N)
        assert np.isnan(data.X[5]).all()

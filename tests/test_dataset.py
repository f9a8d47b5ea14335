import numpy as np
import pandas as pd
import pytest

from msnb import Dataset, InputError


@pytest.fixture
def study():
    samples = pd.DataFrame({"subject": list("ppqqrs")}, index=list("uvwxyz"))
    labels = ["ill", "ill", "control", "control", "ill", "control"]
    return Dataset(np.arange(18).reshape(6, 3), labels, [10.0, 20.0, 30.0], samples)


def test_a_control_class_comes_first(study):
    assert study.classes == ("control", "ill")
    assert study.kind == "spectra"


def test_pandas_labels_are_matched_by_name():
    X = pd.DataFrame({"gene": [1, 2, 3]}, index=["a", "b", "c"])
    data = Dataset(X, pd.Series({"c": "z", "a": "x", "b": "y"}))
    assert data.y.tolist() == ["x", "y", "z"]
    assert data.features.tolist() == ["gene"]


def test_selection_goes_by_label(study):
    part = study.select(classes=["ill"], axis_range=(15, None), samples=["y", "u", "w"])
    assert part.X.tolist() == [[13, 14], [1, 2]]
    assert study.select(features=[30.0]).X[0].tolist() == [2]
    assert study.select(feature_numbers=[1]).features.tolist() == [10.0]


@pytest.mark.parametrize(
    ("choice", "message"),
    [
        ({"classes": ["well"]}, "no class 'well'"),
        ({"features": [0]}, "no feature '0'"),
        ({"feature_numbers": [0]}, "no feature number '0'"),
        ({"axis_range": (40, 50)}, "within 10 to 30"),
    ],
)
def test_a_wrong_selection_is_named(study, choice, message):
    with pytest.raises(InputError, match=message):
        study.select(**choice)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"y": ["a", "b"]}, "needs 6 labels"),
        ({"y": ["a", None, "a", "b", "b", "b"]}, "'v' have no label"),
        ({"X": np.where(np.eye(6, 3) * [0, 0, 1], np.inf, 1)}, "'w' hold infinite"),
        ({"samples": list("uuwxyz")}, "'u' share a name"),
    ],
)
def test_bad_data_are_refused(study, change, message):
    with pytest.raises(InputError, match=message):
        study.replace(**change)


def test_a_subject_cannot_be_declared_on_both_sides(study):
    with pytest.raises(InputError, match="subjects 'p' are in both"):
        study.replace(samples=study.samples.assign(split=["validation"] + ["train"] * 5))


@pytest.mark.parametrize("seed", range(5))
def test_partition_counts_subjects(study, seed):
    train = study.partition({"ill": 1, "control": 1}, seed).training()
    assert train.class_table()["subjects"].tolist() == [1, 1]


def test_subject_means(study):
    assert study.by_subject().X[:, 0].tolist() == [1.5, 7.5, 12, 15]


def test_imputation_uses_training_rows_alone():
    samples = pd.DataFrame({"split": ["train"] * 3 + ["validation"] * 2})
    data = Dataset([[1], [3], [np.nan], [100], [np.nan]], list("ababa"), samples=samples)
    assert data.imputed().X.ravel().tolist() == [1, 3, 2, 100, 2]


def test_display_keeps_text_as_text_and_marks_simulations():
    html = Dataset(np.eye(2), ["<b>x</b>", "y"], simulated=True)._repr_html_()
    assert "<b>" not in html
    assert "Simulated" in html


@pytest.mark.parametrize(
    ("control", "disease"),
    [
        ("healthy control", "AD"),
        ("non cancer", "cancer"),
        ("HC", "CRC"),
        ("WT", "KO"),
        ("ER-", "ER+"),
        ("normal", "abnormal"),
        ("healthy", "non-small cell"),
        ("healthy", "not healthy"),
        ("biochemical control", "biochemical AD"),
        ("Control", "Benign"),
        (0, 1),
    ],
)
def test_the_disease_is_the_positive_class(control, disease):
    assert Dataset(np.eye(2), [disease, control]).positive == disease


def test_a_declared_positive_class_outlives_selection():
    data = Dataset(np.eye(3), ["a", "b", "control"]).with_positive("A")
    assert data.select(classes=["a", "b"]).positive == "a"
    assert data.take(np.array([0, 2])).positive == "a"
    with pytest.raises(InputError, match="no positive class 'c'"):
        data.with_positive("c")


@pytest.fixture
def described():
    details = {
        "RunDate": ["2020-01-01", "2020-01-02"] * 4,
        "Age": ["61", "58", "NA", "70", ">89", "44", "52,5", "60"],
        "Sex": list("FFFFMMMM"),
        "Stage": ["", "", "", "", "I", "II", "I", "I"],
        "Tumour site": list("abababab"),
    }
    return Dataset(np.eye(8, 2), list("00001111"), ["g", "h"], pd.DataFrame(details))


def test_every_column_has_a_role(described):
    assert described.roles["role"].to_dict() == {
        "RunDate": "technical",
        "Age": "covariate",
        "Sex": "class again",
        "Stage": "class again",
        "Tumour site": "covariate",
    }
    assert described.covariates["Age"].fillna(0).tolist() == [61, 58, 0, 70, 89, 44, 52.5, 60]
    named = described.replace(y=np.repeat(["well", "ill"], 4))
    assert named.roles.loc["Sex", "role"] == "covariate"


def test_a_dropped_technical_column_still_counts(described):
    data = described.without(["age", "RunDate", "h"])
    assert data.roles.index[data.roles["dropped"]].tolist() == ["RunDate", "Age", "h"]
    assert data.covariates.columns.tolist() == ["RunDate", "Sex", "Stage", "Tumour site"]
    assert data.features.tolist() == ["g"]
    with pytest.raises(InputError, match="no column 'BMI'"):
        described.without(["BMI"])


def test_qc_blank_and_unlabelled_rows_are_no_classes_unless_asked_for():
    labels = ["a", "b", "Pooled QC", "N/A", "", "a", "b"]
    details = {"Sample type": ["sample"] * 5 + ["Blank", "sample"]}
    details["subject"] = ["p", "q", None, None, None, None, "r"]
    whole = Dataset(np.arange(14).reshape(7, 2), labels, samples=pd.DataFrame(details))
    data = whole.with_rows_set_aside().select(feature_numbers=[2])
    assert data.y.tolist() == ["a", "b", "b"]
    assert data.set_aside.samples["role"].tolist() == ["qc", "unlabelled", "unlabelled", "blank"]
    assert data.set_aside.X.ravel().tolist() == [5, 7, 9, 11]
    recalled = data.select(classes=["b", "Pooled QC"]).with_rows_set_aside()
    assert recalled.X.ravel().tolist() == [3, 13, 5]
    assert Dataset(np.eye(2), ["NA", "DA"]).with_rows_set_aside().classes == ("DA", "NA")


def test_annotations_follow_their_features():
    names = pd.DataFrame({"name": ["alanine", "citrate"]})
    data = Dataset(np.eye(2), ["a", "b"], ["M1", "M2"], annotations=names)
    assert data.select(features=["M2"]).annotations["name"].to_dict() == {"M2": "citrate"}

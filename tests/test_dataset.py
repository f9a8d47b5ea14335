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

"""Notebooks 01-04, 09-11 and 13 on studies other than their own."""

import numpy as np
import pandas as pd
import pytest

from msnb.reports import _notebooks
from msnb.reports._studies import READING_OPTIONS

ONE_LESSON = "(site, age, run_order, replicates, earlier_processing, true_markers)", "[site]"
QUICK = {
    "01": {"window": 100},
    "02": {"n_splits": 4, "n_features": [2, 10], "classifiers": ["lda", "qda", "tree"]},
    "03": {"n_permutations": 9},
    "04": {"n_splits": 5, "target_error": 0.1},
    "09": {"n_splits": 2, "n_rounds": 100},
    "10": {"n_splits": 3},
    "11": {"n_splits": 6},
    "13": {"n_shuffles": 1, "edit": ONE_LESSON},
}
# Where a study cannot support a cell, and words from the reason that the notebook must give.
UNDONE = {
    ("01", "three-features"): "this study is a table",
    ("04", "three-features"): "features, and there are fewer",
    ("04", "eight-subjects"): "Class 'control' has 4 subject",
    ("09", "eight-subjects"): "Halves need 4 training subjects in each class, and one has 3",
}
FITTED = {
    "01": lambda run: [run["median"], run["peaks"].axis, run["normalised"].training().X],
    "02": lambda run: [run["result"].errors.auc, run["mistake"].errors.auc],
    "03": lambda run: [run["test"].observed, run["test"].permuted],
    "04": lambda run: [run["curve"].points, run["bumpy"].points],
    "09": lambda run: [run["model"].coef_, run["fusion"].first_error_, run["result"].errors.auc],
    "10": lambda run: [run["result"].errors.auc, run["model"].left_out_distances_, run["most"]],
    "11": lambda run: [run["doubts"].fuzzy_labels, run["fit"].r_squared, run["checks"].ks],
    "13": lambda run: [run["report"].estimate.errors.auc, run["report"].permutation.permuted],
}


@pytest.fixture
def run_on(run_notebook):
    def run(number, path, **parameters):
        own = {"reject_dataset": path, "unknown_dataset": path} if number == "10" else {}
        return run_notebook(number, dataset=path, **(QUICK[number] | own | parameters))

    return run


def test_every_notebook_that_reads_a_study_takes_every_reading_option():
    for path in _notebooks.bundled():
        parameters = _notebooks.defaults(path)
        if "dataset" in parameters:
            assert set(READING_OPTIONS) <= set(parameters), path.stem


@pytest.mark.slow
@pytest.mark.parametrize("number", QUICK)
def test_it_runs_on_an_awkward_study(run_on, awkward_study, awkward, number):
    spectra = number == "01" and awkward != "three-features"
    run = run_on(number, awkward_study(awkward, spectra))
    if (number, awkward) in UNDONE:
        assert UNDONE[number, awkward] in " ".join(run.undone)
    else:
        assert all("given every feature" in why or "as a rival" in why for why in run.undone)
        assert run.records("finding")


@pytest.mark.slow
@pytest.mark.parametrize("number", FITTED)
def test_other_validation_rows_change_nothing_that_is_fitted(run_on, awkward_study, number):
    runs = [run_on(number, awkward_study("split", True, changed)) for changed in (False, True)]
    first, second = (run["data"] for run in runs)
    if number != "11":  # which keeps only the training rows
        assert first.is_training.sum() == 20
        assert not np.allclose(first.X, second.X)
    for one, other in zip(*map(FITTED[number], runs), strict=True):
        assert pd.DataFrame(np.atleast_1d(one)).equals(pd.DataFrame(np.atleast_1d(other)))


@pytest.mark.slow
@pytest.mark.parametrize("number", ["09", "11"])
def test_a_class_that_is_left_out_is_named(run_on, awkward_study, number):
    assert "Left out: 'benign'." in run_on(number, awkward_study("three-classes")).text


@pytest.mark.slow
def test_the_positive_class_that_is_asked_for_is_the_one_spoken_of(run_on, awkward_study):
    study = awkward_study("gaps")
    usual, turned = (run_on("09", study, positive=each) for each in ("", "control"))
    assert "log-odds of 'control'" in turned.text
    assert turned["by_hand"] == pytest.approx(-usual["by_hand"])
    usual, turned = (run_on("02", study, positive=each) for each in ("", "control"))
    assert "for 'control'" in turned.text
    assert turned["best"].sensitivity == pytest.approx(usual["best"].specificity)


@pytest.mark.slow
def test_a_class_is_held_back_as_unknown_only_if_two_remain(run_on, awkward_study):
    run = run_on("10", awkward_study("three-classes"), unknown_dataset="")
    assert run["unknown"].classes == ("benign",)
    assert "benign" not in run["model"].classes_
    run = run_on("10", awkward_study("gaps"), unknown_dataset="")
    assert "needs three classes" in run.undone[0]
    assert len(run.records("finding")) == 1

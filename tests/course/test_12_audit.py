"""Notebook 12 on studies that are awkward for it."""

import numpy as np
import pandas as pd
import pytest

pytestmark = pytest.mark.slow


def test_awkward(run_notebook, awkward_study, awkward):
    run = run_notebook("12", dataset=awkward_study(awkward), panel="auto")
    assert run.records("verdict")
    assert not run.undone or awkward == "eight-subjects"


def test_a_panel_of_one_and_classes_that_are_numbers(run_notebook, tmp_path):
    codes, noise = np.repeat([0, 1], 15), np.random.default_rng(0).standard_normal((2, 30))
    table = pd.DataFrame({"class": codes, "x": 3 * codes + noise[0], "z": noise[1]})
    table.to_csv(tmp_path / "simulated.csv")
    run = run_notebook("12", dataset=str(tmp_path / "simulated.csv"), panel=1, prevalence=0.1)
    assert run["report"].verdict == "supported"
    assert "score(1) =" in run.text


@pytest.mark.parametrize(("positive", "expected"), [("", "tumour"), ("control", "control")])
def test_the_order_of_classes_does_not_make_controls_positive(
    run_notebook, awkward_study, positive, expected
):
    study, classes = awkward_study("three-features"), ["tumour", "control"]
    run = run_notebook("12", dataset=study, classes=classes, positive=positive)
    assert set(run["performance"].measures["class"]) == {expected}


def test_validation_rows_change_nothing_that_is_fitted(run_notebook, awkward_study):
    first, second = (
        run_notebook("12", dataset=awkward_study("split", other_validation=other))
        for other in (False, True)
    )
    trains = first["scores"]["set"] == "train"
    pd.testing.assert_frame_equal(first["scores"][trains], second["scores"][trains])
    pd.testing.assert_frame_equal(first["markers"].features, second["markers"].features)
    pd.testing.assert_frame_equal(first["compared"].summary, second["compared"].summary)
    pd.testing.assert_frame_equal(first["curve"].points, second["curve"].points)
    assert not first["scores"].equals(second["scores"])


@pytest.mark.usefixtures("ovarian")
def test_exercise_1_the_empty_region_makes_ovarian_suspect(run_notebook):
    report = run_notebook("12", dataset="ovarian")["report"]
    assert report.estimate.best.balanced_error < 0.02
    assert report.verdict == "suspect"
    assert "empty-region" in set(report.findings.query("status == 'serious'")["check"])


def test_exercise_2_declared_subjects_stay_on_one_side(run_notebook, awkward_study):
    report = run_notebook("12", dataset=awkward_study("replicates"), subject="Patient")["report"]
    patients = report.raw.groups
    assert all(not set(patients[a]) & set(patients[b]) for a, b in report.estimate.splits)

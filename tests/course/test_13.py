"""Notebook 13: each flaw fools a free shuffle and not a restricted one, as the audit finds too."""

import numpy as np
import pytest

pytestmark = pytest.mark.slow

FLAWS = ["site", "age", "run_order", "replicates", "earlier_processing"]


@pytest.fixture(scope="module")
def notebook(run_notebook, real_study):
    real_study("csf-alzheimer")
    return run_notebook("13")


def test_the_shuffles_by_hand_agree_with_the_audit(notebook):
    *flawed, real = notebook["lessons"].itertuples()
    assert [row.study.replace(" ", "_") for row in flawed] == FLAWS
    for row in flawed:
        assert row.free_p <= 0.01
        assert row.restricted_p > 0.05
        assert row.audit == "suspect"
    assert (real.restricted_p, real.audit) == (0.005, "supported")


@pytest.mark.parametrize("flaw", FLAWS)
def test_a_restricted_shuffle_seldom_passes_a_flaw_whatever_the_seed(notebook, flaw):
    passed = 0
    for seed in range(1, 11):
        study, restricted = notebook[flaw](1.0, np.random.default_rng(seed))
        error = notebook["held_out_error"](*notebook["arrays"](study))
        passed += notebook["p_value"](error, restricted) <= 0.05
    assert passed <= 2  # three or more of ten happens once in 87 times at a true 5%


def test_the_prose_describes_csf_alzheimer(notebook):
    data = notebook["data"]
    classes_by_site = data.covariates.assign(y=data.y).groupby("_collection site").y.unique()
    assert len(classes_by_site) == 4
    assert [list(own) for own in classes_by_site if len(own) == 1] == [["biochemical control"]]
    ages = data.covariates["_age at CSF collection"].groupby(data.y).mean()
    assert ages["biochemical AD"] > ages["biochemical control"]


def test_exercise_1_the_site_gives_four_answers_in_five(notebook):
    assert notebook["run"](notebook["site"], 2.0)[1] == pytest.approx(0.2, abs=0.03)


def test_exercise_2_one_class_to_a_site_leaves_nothing_to_shuffle(run_notebook):
    run = run_notebook("13", until="## Age", edit=('"batch-80"', '"site"'))
    _, error, shuffled = run["run"](run["site"], 1.0)
    assert set(shuffled["restricted"]) == {error}


@pytest.mark.parametrize("flaw", FLAWS)
def test_exercise_3_no_strength_leaves_no_flaw(notebook, flaw):
    _, error, shuffled = notebook["run"](notebook[flaw], 0.0)
    assert error == pytest.approx(0.5, abs=0.15)
    assert notebook["p_value"](error, shuffled["free shuffle"]) > 0.05


def test_exercise_4_the_assays_take_the_disease_away(notebook, run_notebook):
    def together(run):
        return run["rivals"].set_index("rival").status["all of these together"]

    with_assays = run_notebook("13", no_rivals=[], n_shuffles=1)
    assert (together(notebook), together(with_assays)) == ("passed", "serious")
    assert with_assays["report"].verdict == "suspect"

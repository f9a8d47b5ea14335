"""Notebooks 00-04: their plain code agrees with msnb, and their exercises' answers hold."""

import numpy as np
import pytest

import msnb
from msnb import preprocessing, validation

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def start(run_notebook):
    return run_notebook("00")


def test_00_the_loop_by_hand_makes_msnbs_errors_in_every_split(start):
    for by_hand, result in [("tempting", "outside"), ("honest", "inside")]:
        errors = start[result].errors.query("n_features == 100").counting_error
        assert start[by_hand] == pytest.approx(errors.tolist())
    assert np.mean(start["tempting"]) < 0.05
    assert 0.4 < np.mean(start["honest"]) < 0.6


def test_00_exercise_1_fewer_features_tempt_less(start, run_notebook):
    fewer = run_notebook("00", n_features=200)
    assert np.mean(start["tempting"]) + 0.05 < np.mean(fewer["tempting"]) < 0.5


def test_00_exercise_2_each_subject_halves_the_perfect_pairs(start):
    perfect = start["perfect_pairs"].set_index("subjects").perfect_pairs
    assert (perfect[14] / perfect[20]) ** (1 / 6) == pytest.approx(2, abs=0.3)
    assert perfect[40] == 0


def test_00_exercise_3_the_rows_count_and_not_the_place(run_notebook):
    run = run_notebook("00", edit=("best_features(X[train], y[train])", "best_features(X, y)"))
    assert run["honest"] == run["tempting"]


@pytest.fixture(scope="module")
def serum(run_notebook):
    return run_notebook("01")


def test_01_the_steps_are_msnbs_and_wus(serum):
    assert np.allclose(serum["by_hand"], serum["normalised"].X)
    wu = preprocessing.apply(preprocessing.wu_pipeline(serum["data"].axis), serum["data"])
    assert np.allclose(serum["peaks"].X, wu.X)


def test_01_exercise_1_a_short_window_eats_the_peaks(serum):
    def tallest_left(window):
        return msnb.plots.baselines(serum["first"], window).axes[1].lines[0].get_ydata().max()

    assert tallest_left(20) < tallest_left(100) < tallest_left(400)
    assert tallest_left(20) < tallest_left(1000) / 4


@pytest.mark.usefixtures("ovarian")
def test_01_exercise_2_the_matrix_region_has_a_large_say(run_notebook):
    run = run_notebook("01", dataset="ovarian", until="def near_tallest_peak")
    is_low, weight = run["data"].axis < 1000, run["median"] ** 2
    assert 0.2 < is_low.mean() < weight[is_low].sum() / weight.sum()


@pytest.fixture(scope="module")
def discriminants(run_notebook, ovarian):
    return run_notebook("02", until="## The cost", classifiers=["lda", "qda"], n_features=[10, 100])


def test_02_the_balanced_error_by_hand_is_msnbs(discriminants):
    assert np.mean(discriminants["by_hand"]) == pytest.approx(discriminants["best"].balanced_error)
    assert "for 'cancer'" in discriminants.text


def test_02_exercise_1_more_splits_hardly_narrow_the_intervals(discriminants, run_notebook):
    more = run_notebook("02", until="## How sure", classifiers="lda", n_features=10, n_splits=200)
    usual = discriminants["result"].summary.iloc[0]
    assert (more["best"].high - more["best"].low) / (usual.high - usual.low) == pytest.approx(
        1, abs=0.15
    )


def test_02_exercise_2_the_mistake_costs_most_at_many_features(run_notebook):
    asked = {"dataset": "yale-simulated", "preprocess": "wu", "classifiers": ["svm"]}
    no_other_scheme = '{"5-fold": "kfold", ".632+": ".632+"}', "{}"
    run = run_notebook("02", edit=no_other_scheme, n_splits=15, **asked)
    cost = (run["result"].table() - run["mistake"].table()).loc["svm"]
    assert 0.02 < cost[10] < 0.1 < cost[100]


def test_02_exercise_3_qda_needs_more_samples_than_features(discriminants):
    reasons = discriminants["result"].summary.query("classifier == 'qda'").reason.tolist()
    assert reasons[0] == ""
    assert "more samples than features in each class" in reasons[1]


def test_02_claims_a_choice_only_where_features_were_left_out(run_notebook, awkward_study):
    quick = {"classifiers": ["lda", "knn"], "n_splits": 5}
    run = run_notebook("02", dataset=awkward_study("gaps"), **quick)  # 80 features
    assert "On the top 50 of the features" in run.text
    run = run_notebook("02", dataset=awkward_study("three-features"), **quick)
    assert "chosen before splitting" not in run.text
    assert "Not done. Every classifier was given all the features. Lower n_features." in run.undone


def test_02_counts_the_peaks_that_preprocessing_left(run_notebook):
    quick = {"classifiers": ["knn"], "n_features": [10, 100_000], "n_splits": 4}
    run = run_notebook("02", dataset="serum-maldi", preprocess="wu", **quick)
    assert 300 < run["result"].summary.n_features.max() < 500
    assert "42,388 features" not in run.text
    assert "On the top 10 of the features" in run.text


@pytest.mark.parametrize(("sizes", "error"), [([93, 77], 0.25), ([100, 10], 0.3), ([7, 9], 1 / 7)])
def test_03_the_binomial_sum_by_hand_is_msnbs(run_notebook, sizes, error):
    run = run_notebook("03", until="Wu prints", class_sizes=sizes, error=error)
    assert run["by_hand"] == pytest.approx(validation.chance_p_value(error, sizes), 1e-9, 0)


@pytest.fixture(scope="module")
def tumours(run_notebook):
    return run_notebook("03", dataset="srbct")


def test_03_the_shuffle_by_hand_has_msnbs_distribution(tumours):
    shuffled, known = tumours["shuffled"], tumours["known"]
    assert shuffled.mean() == pytest.approx(known.permuted.mean(), abs=0.035)  # 3 standard errors
    assert shuffled.std() == pytest.approx(known.permuted.std(), abs=0.025)
    assert tumours["p_value"] == known.p_value == 0.01


def test_03_reproduces_wus_p_values_beside_simulated_data(run_notebook):
    run = run_notebook("03", n_permutations=1)
    assert run["data"].simulated
    assert run.text.count("They agree.") == 2
    assert "reproduce no" not in run.text


@pytest.mark.parametrize(("size", "p_value"), [(4, "0.14"), (6, "0.073"), (8, "0.038")])
def test_03_exercise_1_sixteen_samples_are_enough(run_notebook, size, p_value):
    run = run_notebook("03", until="Wu prints", class_sizes=[size, size])
    assert f"{run['exact']:.2g}" == p_value


def test_03_exercise_2_the_least_p_value(tumours):
    assert tumours["test"].p_value == 1 / 200


@pytest.fixture(scope="module")
def learning(run_notebook, ovarian):
    return run_notebook("04")


def test_04_the_fit_by_hand_is_close_to_msnbs(learning):
    by_hand = learning["a"] * learning["n"] ** -learning["alpha"] + learning["b"]
    assert by_hand == pytest.approx(learning["by_msnb"], abs=0.003)
    assert "the curve rises" in learning["verdict"]


def test_04_every_target_is_judged_by_one_curve(learning):
    curve = learning["curve"]
    floor = curve.parameters.set_index("n_features").b[curve.best_count]
    for target in np.arange(1, 20) / 100:
        title = learning["with_target"](target).get_suptitle()
        assert title.startswith(f"With {curve.best_count} features")
        assert ("floor" in title) == (target <= floor)


def test_04_exercise_1_the_upper_limit_goes_before_the_estimate(learning):
    titles = [learning["with_target"](target).get_suptitle() for target in (0.2, 0.12, 0.02)]
    assert "needs about" in titles[0]
    assert ["no upper limit" in title for title in titles] == [False, True, False]
    assert "no sample size" in titles[2]


def test_04_exercise_2_noise_gets_no_size(run_notebook):
    assert "15%: the error does not beat chance." in run_notebook("04", dataset="noise").text

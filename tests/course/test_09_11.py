"""Notebooks 09-11: their plain code agrees with msnb, and their exercises' answers hold."""

import numpy as np
import pandas as pd
import pytest

import msnb
from msnb import validation

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def stages(run_notebook, ovarian):
    """Run notebook 09 through its third stage."""
    return lambda **parameters: run_notebook("09", until="## Stage 4", **parameters)


def test_09_the_weighted_average_by_hand_is_msnbs(stages):
    run = stages()
    assert run["by_hand"] == pytest.approx(run["fifty"].coef_[0], rel=1e-4)
    assert run["weights"] == pytest.approx(run["fifty"].quality_)
    assert np.ptp(run["weights"]) > 0.1


def test_09_exercise_1_some_regions_return(stages):
    first, second = (stages(random_state=seed)["selector"].regions_ for seed in (0, 1))
    returns = [any(a < d and c < b for c, d in second) for a, b in first]
    assert any(returns)
    assert not all(returns)


def test_09_exercise_2_many_regions_fit_the_training_rows(stages):
    many = stages(n_regions=25)
    assert many["training_error"] < min(0.01, stages()["training_error"])
    assert many["validation_error"] > many["training_error"]
    assert many["model"].samples_per_feature_ < 10


@pytest.fixture(scope="module")
def pairs(run_notebook):
    return run_notebook("10", n_splits=3)


def test_10_coupling_by_hand_is_msnbs(pairs):
    assert pairs["by_hand"].to_numpy() == pytest.approx(pairs["by_msnb"], abs=1e-9)


def test_10_exercise_1_one_feature_has_less_room_to_fit(pairs, run_notebook):
    one = run_notebook("10", n_splits=3, max_features=1)
    gaps = [run["honest"].counting_error - run["report"].optimistic_error for run in (one, pairs)]
    assert gaps[0] < gaps[1] / 2
    assert one["report"].optimistic_error > 3 * pairs["report"].optimistic_error


def test_10_exercise_2_distances_in_view_of_the_selection_reject_too_many(pairs):
    model = pairs["model"]
    in_view = np.quantile(model.decide(pairs["train"].X).distance, 0.95)
    distances = pairs["familiar"].distance
    assert (distances > in_view).mean() > 0.25 > (distances > model.max_distance_).mean()


def test_10_the_order_of_the_unknown_samples_columns_changes_nothing(
    run_notebook, awkward_study, tmp_path
):
    study = awkward_study("three-classes")
    quick = {"dataset": study, "reject_dataset": study, "n_splits": 2}
    table = pd.read_csv(study, index_col=0).iloc[::3]
    runs = []
    for name, unknown in {"plain": table, "reversed": table.iloc[:, ::-1]}.items():
        unknown.to_csv(tmp_path / f"{name}.csv")
        runs.append(run_notebook("10", unknown_dataset=str(tmp_path / f"{name}.csv"), **quick))
    pd.testing.assert_frame_equal(runs[0]["curve"], runs[1]["curve"])
    n_unknown, n_held = len(table), len(runs[0]["held"].y)
    assert runs[0]["curve"].error[0] >= n_unknown / (n_unknown + n_held)


@pytest.fixture(scope="module")
def labels(run_notebook):
    return run_notebook("11")


def test_11_least_squares_finds_ldas_direction(labels):
    first, second = labels["by_regression"], labels["by_lda"]
    assert first / np.linalg.norm(first) == pytest.approx(second / np.linalg.norm(second))
    assert labels["rings"].balanced_error.round(1).tolist()[1] == 0
    assert labels["rings"].balanced_error[0] > 0.4


def test_11_exercise_1_dropping_suspects_flatters_even_noise():
    def error(data):
        return validation.compare_classifiers(data, "shrinkage-lda", 50).best.balanced_error

    noise = msnb.datasets.noise(60, 50)
    suspects = validation.doubtful_labels(noise).suspects["sample"]
    assert error(noise.select(samples=suspects[20:])) < error(noise) - 0.1


def test_11_exercise_2_permutation_surrogates_bunch_along_the_axis(labels):
    data = labels["data"]
    made = validation.make_surrogates(data, "permutation", 3)
    first, second = (data.X[data.y == each].mean(axis=0) for each in data.classes)
    for each in data.classes:
        spreads = [(part.X[part.y == each] @ (second - first)).std() for part in (made, data)]
        assert spreads[0] < spreads[1] / 2
    assert "Surrogates by permutation" in repr(labels["in_the_plane"]("permutation"))

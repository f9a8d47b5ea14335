import numpy as np
import pytest

from msnb.validation import doubtful_labels, regress


@pytest.mark.parametrize("seed", range(5))
def test_flipped_labels_head_the_suspects(shifted, seed):
    data = shifted((50, 50), 500, 3, seed)
    flips = np.random.default_rng(seed).choice(100, 10, replace=False)
    y = data.y.copy()
    y[flips] = np.where(y[flips] == "a", "b", "a")
    doubts = doubtful_labels(data.replace(y=y), random_state=seed)
    assert doubts.suspects["sample"][:10].isin(data.samples.index[flips]).sum() >= 8
    assert doubts.fuzzy_labels.sum(axis=1).to_numpy() == pytest.approx(1)


def test_regression_follows_a_continuous_target_and_exposes_an_outlier(shifted):
    data = shifted(p=100, effect=0)
    data.samples["stage"] = 3 * data.X[:, 7] + 0.1 * data.X[:, 8] + 5 * (np.arange(40) == 4)
    fit = regress(data, "stage", n_features=1)
    assert fit.r_squared > 0.85
    assert fit.predictions.query("abs(residual) > 1 and outlier")["sample"].tolist() == ["sample 5"]


def test_regression_chooses_its_features_inside_the_folds(shifted):
    assert regress(shifted(p=3000, effect=0), n_features=10).r_squared < 0.1

import numpy as np
import pytest
from scipy.optimize import nnls
from scipy.stats import ks_2samp

from msnb.validation import SURROGATES, check_surrogates, make_surrogates


@pytest.fixture
def data(shifted):
    made = shifted((60, 60), 4)
    return made.replace(X=np.exp(made.X / 3) @ np.tri(4), simulated=False)


def one_class(data, method, copies):
    made = make_surrogates(data, method, copies)
    return data.X[data.y == "a"], made.X[made.y == "a"]


def test_gaussian_keeps_mean_and_covariance(data):
    real, made = one_class(data, "gaussian", 300)
    assert made.mean(axis=0) == pytest.approx(real.mean(axis=0), abs=0.02)
    assert np.cov(made.T) == pytest.approx(np.cov(real.T), abs=0.02)


def test_convex_mixtures_stay_in_the_hull(data):
    real, made = one_class(data, "convex", 1)
    corners = np.vstack([real.T, np.ones(60)])
    assert max(nnls(corners, np.append(row, 1))[1] for row in made) < 1e-9
    assert not np.isin(made, real).any()


def test_noise_keeps_the_mean_and_moves_along_neighbours(data):
    real, made = one_class(data, "noise", 200)
    assert made.mean(axis=0) == pytest.approx(real.mean(axis=0), abs=0.01)
    offsets = real - real[0]
    towards = offsets[np.argsort(np.linalg.norm(offsets, axis=1))[1:3]]
    assert np.linalg.matrix_rank(made[::60] - real[0], 1e-9) == 2
    assert np.linalg.matrix_rank(np.vstack([made[::60] - real[0], towards]), 1e-9) == 2


@pytest.mark.parametrize("method", ["permutation", "cdf"])
def test_marginals_are_kept_and_correlations_lost(data, method):
    real, made = one_class(data, method, 50)
    assert ks_2samp(real, made).statistic.max() < (1e-12 if method == "permutation" else 0.05)
    assert np.corrcoef(made.T) == pytest.approx(np.eye(4), abs=0.07)


@pytest.mark.parametrize("method", SURROGATES)
def test_surrogates_come_from_training_rows_and_say_that_they_are_simulated(data, method):
    data = data.partition(0.5)
    data.X[~data.is_training] = 1e6
    made = make_surrogates(data, method, 2)
    assert made.simulated
    assert len(made.X) == 120
    assert made.X.max() < 100


def test_ks_tells_faithful_surrogates_from_those_that_lose_correlations(shifted):
    data = shifted((150, 150), 30, 0)
    data = data.replace(X=data.X + 2 * data.X[:, :1] + 3 * (data.y == "b")[:, None])
    p_values = check_surrogates(data, 3).groupby("method")["p_value"].min()
    assert p_values["gaussian"] > 0.05 > p_values["permutation"]

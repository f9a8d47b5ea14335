import numpy as np
import pytest
from sklearn.linear_model import Ridge

import msnb
from msnb.audit import method
from msnb.audit._spectra import Alignment
from msnb.audit._views import ridge
from msnb.datasets import simulate_design
from msnb.validation import compare_classifiers


@pytest.mark.parametrize("n_features", [5, 80])
def test_a_view_is_scikit_learns_weighted_ridge(n_features):
    rng = np.random.default_rng(0)
    Z, codes = rng.normal(size=(30, n_features)), np.repeat([0, 1, 2], [15, 10, 5])
    weights, intercepts = ridge(Z, codes, penalty=0.5)
    shares = 1 / (3 * np.bincount(codes)[codes])
    alpha = 0.5 * shares @ np.square(Z - shares @ Z).sum(axis=1) / 30
    oracle = Ridge(alpha).fit(Z, np.eye(3)[codes] - 1 / 3, sample_weight=shares)
    np.testing.assert_allclose(Z @ weights + intercepts, oracle.predict(Z), atol=1e-8)


@pytest.mark.parametrize("name", ["markers", "presence", "proportions", "maldi", "raman"])
def test_probabilities_depend_on_neither_the_unit_nor_the_other_rows(name):
    data = simulate_design(name).data
    expected = method(data).fit(data.X[:40], data.y[:40]).predict_proba(data.X[40:])
    rescaled = method(data).fit(1e-6 * data.X[:40], data.y[:40])
    singly = [rescaled.predict_proba(1e-6 * row[None])[0] for row in data.X[40:]]
    np.testing.assert_allclose(singly, expected, atol=1e-4)


def test_zeros_and_gaps_are_one_thing():
    data = simulate_design("presence").data
    with_zeros = np.nan_to_num(data.X)
    answers = [method(data).fit(X, data.y).predict_proba(X) for X in (data.X, with_zeros)]
    np.testing.assert_allclose(*answers)


def test_alignment_recovers_known_drifts():
    rng = np.random.default_rng(0)
    axis, masses = np.linspace(2000, 6000, 4000), np.linspace(2200, 5800, 30)[:, None]
    drifts = rng.normal(0, 0.001, 20)
    X = np.array([np.exp(-(((axis - masses * (1 + d)) / 3) ** 2)).sum(axis=0) for d in drifts])
    alignment = Alignment.learn(axis, X)
    assert np.ptp(alignment.drifts(X) - drifts[:, None]) < 1e-4
    assert alignment.apply(X).std(axis=0).max() < X.std(axis=0).max() / 10


def test_a_class_between_two_others_is_not_masked():
    iris = msnb.datasets.load("iris")
    assert compare_classifiers(iris, method(iris), None, 10).best.balanced_error < 0.08


def test_picked_peaks_are_a_table_whatever_their_axis():
    data = simulate_design("markers").data
    on_axis = data.replace(features=np.arange(300.0), kind="mass-spectra")
    assert list(method(on_axis).named_steps) == ["prepare", "classify"]


@pytest.mark.parametrize(("n_classes", "effect"), [(2, 0), (2, 0.6), (2, 1.2), (3, 0), (3, 1.2)])
def test_confidence_is_within_five_points_of_accuracy(n_classes, effect):
    gaps = []
    for seed in range(60):
        y = np.arange(460) % n_classes
        X = np.random.default_rng(seed).normal(size=(460, 300))
        X[y == 1, :10] += effect
        fitted = method(msnb.Dataset(X, y)).fit(X[:60], y[:60])
        probabilities = fitted.predict_proba(X[60:])
        gaps.append(probabilities.max(axis=1).mean() - np.mean(probabilities.argmax(1) == y[60:]))
    assert abs(np.mean(gaps)) < 0.05

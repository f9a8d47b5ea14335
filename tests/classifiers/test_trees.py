"""The grower's three ways of finding a cut, against trying every one."""

import numpy as np
import pytest

from msnb.classifiers import Forest, Tree


def impurity(y):
    return len(y) - (np.bincount(y) ** 2).sum() / len(y)


def left_by(values, y, threshold):
    return impurity(y[values <= threshold]) + impurity(y[values > threshold])


@pytest.mark.parametrize(("n", "n_classes"), [(9, 2), (150, 2), (1200, 2), (150, 3)])
def test_every_cut_is_the_best_and_lies_midway(n, n_classes):
    rng = np.random.default_rng(n)
    y = np.arange(n) % n_classes
    X = (rng.standard_normal((n, 3)) * [1, 3, 9] + y[:, None]).round()  # many values are tied
    nodes = Tree(min_split=2, min_leaf=1, complexity=-1).fit(X, y).trees_.nodes
    rows_at = {0: np.arange(n)}
    for node in np.flatnonzero(nodes.left):
        own, labels = X[rows_at[node]], y[rows_at[node]]
        best = min(left_by(each, labels, cut) for each in own.T for cut in np.unique(each)[:-1])
        values, threshold = own[:, nodes.feature[node]], nodes.threshold[node]
        goes_left = values <= threshold
        assert left_by(values, labels, threshold) == pytest.approx(best, abs=1e-4)
        assert threshold == (values[goes_left].max() + values[~goes_left].min()) / 2
        rows_at[nodes.left[node]] = rows_at[node][goes_left]
        rows_at[nodes.left[node] + 1] = rows_at[node][~goes_left]
    assert len(rows_at) > n / 4


def test_a_forest_of_constant_features_votes_for_the_larger_class():
    X, y = np.ones((30, 2)), np.arange(30) < 24
    assert Forest(random_state=0).fit(X, y).predict_proba(X)[:, 1].min() > 0.95

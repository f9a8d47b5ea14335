"""On replicates with meaningless labels, any analysis that parts a subject finds a signal."""

import numpy as np
import pytest

from msnb import datasets, selection, validation


@pytest.fixture(scope="module")
def replicated():
    return datasets.noise(40, 300, replicates=4)


def test_a_learning_curve_stays_at_chance(replicated):
    curve = validation.learning_curve(replicated, "knn", None, n_splits=20)
    assert curve.points["balanced_error"].min() > 0.3
    assert curve.points["n_train"].max() < 40


def test_permutations_stay_at_chance(replicated):
    test = validation.permutation_test(replicated, "knn", None, 19)
    assert test.observed > 0.3
    assert np.min(test.permuted) > 0.25


def test_permutations_move_whole_subjects(replicated, monkeypatch):
    seen, original = [], validation._chance.holdout_splits

    def spy(labels, *rest):
        seen.append(labels.reshape(40, 4))
        return original(labels, *rest)

    monkeypatch.setattr(validation._chance, "holdout_splits", spy)
    validation.permutation_test(replicated, "knn", None, 5, 2)
    assert len({labels.tobytes() for labels in seen}) == 6
    assert not np.ptp(seen, axis=2).any()


def test_regression_explains_nothing(replicated):
    assert validation.regress(replicated, n_features=20, robust=False).r_squared < 0.2


def test_no_label_is_confirmed(replicated):
    assert validation.doubtful_labels(replicated, n_splits=10).balanced_error > 0.3


def test_a_subset_search_counts_subjects(replicated):
    assert selection.search_subsets(replicated).n_train == 40

import numpy as np
import pytest

from msnb import InputError, splits

SCHEMES = [splits.holdout_splits, splits.kfold_splits, splits.bootstrap_splits]


def design(seed):
    """Unequal classes and replicates, and a few subjects that carry two labels."""
    rng = np.random.default_rng(seed)
    labels = np.arange(3).repeat(rng.integers(4, 12, 3))
    groups = np.arange(len(labels)).repeat(rng.integers(1, 4, len(labels)))
    y = labels[groups]
    paired = rng.choice(len(labels), rng.integers(4), replace=False)
    return np.append(y, (labels[paired] + 1) % 3), np.append(groups, paired)


@pytest.mark.parametrize("scheme", SCHEMES)
@pytest.mark.parametrize("seed", range(8))
def test_no_subject_is_on_both_sides(scheme, seed):
    y, groups = design(seed)
    for train, test in scheme(y, groups, random_state=seed):
        assert not set(groups[train]) & set(groups[test])
        assert set(train) | set(test) == set(range(len(y)))
        assert set(y[train]) == {0, 1, 2}


def test_holdout_is_stratified():
    y = np.repeat([0, 1], [90, 12])
    assert {tuple(np.bincount(y[test])) for _, test in splits.holdout_splits(y)} == {(30, 4)}


def test_folds_hold_each_row_out_once():
    y, groups = design(1)
    held = np.concatenate([test for _, test in splits.kfold_splits(y, groups)])
    assert sorted(held) == list(range(len(y)))


def test_permutations_move_whole_subjects():
    groups = np.arange(20).repeat(3)
    y = groups % 2
    moved = splits.permute_labels(y, groups, 1).reshape(20, 3)
    assert (moved == moved[:, :1]).all()
    assert moved.sum() == y.sum()
    assert (moved.ravel() != y).any()


def test_a_paired_design_swaps_within_subjects():
    y = np.tile([0, 1], 20)
    moved = splits.permute_labels(y, np.arange(20).repeat(2), 1).reshape(20, 2)
    assert (moved.sum(axis=1) == 1).all()
    assert 0 < moved[:, 0].sum() < 20


def test_a_class_of_one_subject_is_named():
    with pytest.raises(InputError, match="Class 'b' has 1 subject"):
        splits.holdout_splits(np.array(list("aabb")), np.array([1, 2, 3, 3]))

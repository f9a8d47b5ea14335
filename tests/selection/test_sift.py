from itertools import combinations

import numpy as np
import pytest

import msnb
from msnb.selection._children import sure_errors
from msnb.selection._loo import ScaledFeatures, score_subsets
from msnb.selection._sampling import subsets_at
from msnb.selection._sift import Sieve


def awkward_features(seed):
    """From independent to nearly collinear, with copies, constants, ties and an outlier."""
    rng = np.random.default_rng(seed)
    n = rng.integers(12, 140)
    is_second = np.arange(n) % (2 + seed % 3) == 0
    X = rng.normal(size=(n, 1)) + 10.0 ** rng.uniform(-seed / 2, 1, 30) * rng.normal(size=(n, 30))
    X += np.outer(is_second, rng.normal(size=30) * 10.0 ** rng.uniform(-3, 0.5, 30))
    X[:, 0], X[:, 1], X[:, 2], X[:, 3] = 1, X[:, 9], X[:, 2].round(), is_second
    X[0, 4] = 1e5
    return ScaledFeatures.of(X, is_second)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("seed", range(14))
def test_no_subset_is_lost_that_is_within_budget_or_singular(seed):
    features = awkward_features(seed)
    subsets = subsets_at(30, 2 + seed % 7, slice(0, 400), seed)
    errors = score_subsets(features, subsets).errors
    sieve = Sieve(features)
    for budget in range(errors.max() + 1):
        kept = set(map(tuple, sieve.survivors(subsets, budget)))
        assert set(map(tuple, subsets[errors <= budget])) <= kept


def test_most_subsets_of_noise_are_discarded():
    data = msnb.datasets.noise(80, 200)
    sieve = Sieve(ScaledFeatures.of(data.X, data.y == "B"))
    assert len(sieve.survivors(subsets_at(200, 5, slice(0, 5000), 0), 20)) < 50


def test_a_sifted_search_equals_one_that_scores_everything(shifted, monkeypatch):
    data = shifted(p=60, effect=1.5).partition(0.7)
    sifted = msnb.selection.search_subsets(data, 4, max_errors=2, n_random=150_000, keep=50)
    monkeypatch.setattr("msnb.selection._search._FEWEST_SIFTED", 10**9)
    scored = msnb.selection.search_subsets(data, 4, max_errors=2, n_random=150_000, keep=50)
    assert sifted.counts.tolist() == scored.counts.tolist() != [0, 0, 0]
    assert sifted.best.equals(scored.best)


def children_of(parents, p):
    return np.array([[*parent, added] for parent in parents for added in range(p)])


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("seed", range(14))
def test_sure_errors_are_never_too_many_and_none_if_singular(seed):
    features = awkward_features(seed)
    for size in range(1, 7):
        parents = subsets_at(30, size, slice(0, 30), seed)
        parents = parents[score_subsets(features, parents).errors >= 0]
        exact = score_subsets(features, children_of(parents, 30)).errors
        assert (sure_errors(features, parents).ravel() <= np.maximum(exact, 0)).all()


@pytest.mark.parametrize("size", [0, 1, 4])
def test_sure_errors_rule_out_most_children_of_a_good_parent(shifted, size):
    data = shifted(p=60, effect=1.5)
    features = ScaledFeatures.of(data.X, data.y == data.classes[1])
    parents = features.strongest_first()[None, :size]
    exact = score_subsets(features, children_of(parents, 60)).errors
    sure = sure_errors(features, parents).ravel()
    assert (sure <= np.maximum(exact, 0)).all()
    assert np.median(sure) > exact[exact >= 0].min()


def test_growth_equals_one_that_scores_every_child(shifted, monkeypatch):
    data = shifted(p=60, effect=1.5).partition(0.7)
    screened = msnb.selection.grow_subsets(data, 4, beam=7, max_errors=5, keep=50)
    monkeypatch.setattr("msnb.selection._children._LEAST_DETERMINANT", np.inf)
    scored = msnb.selection.grow_subsets(data, 4, beam=7, max_errors=5, keep=50)
    assert screened.counts.tolist() == scored.counts.tolist() != [0] * 6
    assert screened.best.equals(scored.best)


@pytest.mark.parametrize(("p", "size"), [(9, 1), (30, 2), (14, 5), (200, 199)])
def test_every_rank_gives_its_own_subset(p, size):
    expected = sorted(each[::-1] for each in combinations(range(p), size))
    assert list(map(tuple, subsets_at(p, size, slice(0, len(expected)), None))) == expected

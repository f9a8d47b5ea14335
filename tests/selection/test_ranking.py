import numpy as np
import pytest
from scipy import stats

from msnb.selection import TopFeatures, rank_features


@pytest.mark.parametrize(
    ("sizes", "ranker", "statistic"),
    [
        ((25, 9), "welch", lambda *parts: np.abs(stats.ttest_ind(*parts, equal_var=False)[0])),
        ((9, 12, 8), "welch", lambda *parts: stats.f_oneway(*parts)[0]),
        ((25, 9), "wilcoxon", lambda *parts: stats.kruskal(*parts)[0]),
        ((9, 12, 8), "wilcoxon", lambda *parts: stats.kruskal(*parts)[0]),
    ],
)
def test_order_equals_scipy(shifted, sizes, ranker, statistic):
    data = shifted(sizes, 1500, 1)
    X = data.X.round(1) + 1e6
    scores = statistic(*(X[data.y == label] for label in data.classes))
    chosen = TopFeatures(40, ranker).fit(X, data.y).columns_
    assert scores[chosen] == pytest.approx(np.sort(scores)[::-1][:40], rel=1e-6)


@pytest.mark.parametrize("ranker", ["welch", "wilcoxon", "forest", "each-class"])
def test_perfect_features_come_first_and_constant_ones_last(shifted, ranker):
    data = shifted(p=8, effect=0)
    codes = (data.y == "b") * 1
    data.X[:, 5], data.X[:, 0] = codes, 0.1
    assert rank_features(data.X, codes, 8, ranker)[[0, -1]].tolist() == [5, 0]


def test_each_class_gets_its_turn(shifted):
    data = shifted((20, 20, 20), 50, 2)
    data.X[20:40, 10:30] += 9
    codes = np.arange(3).repeat(20)
    assert not {3, 4, 5} & set(rank_features(data.X, codes, 6, "welch"))
    assert {3, 4, 5} & set(rank_features(data.X, codes, 6, "each-class"))

import numpy as np
import pytest
from scipy import stats
from sklearn.metrics import balanced_accuracy_score, roc_auc_score, roc_curve

from msnb import metrics


def cohort(sizes, effect, seed, decimals=9):
    codes = np.arange(len(sizes)).repeat(sizes)
    scores = np.random.default_rng(seed).standard_normal(len(codes)) + effect * codes
    return scores.round(decimals), codes


def test_ranks_equal_scipy():
    values = np.random.default_rng(0).integers(6, size=(3, 4, 15))
    assert (metrics.midranks(values) == stats.rankdata(values, axis=-1)).all()


def test_many_labellings_are_scored_at_once():
    rng = np.random.default_rng(0)
    scores, codes = cohort((9, 14), 1, 0, decimals=0)
    labellings = np.array([rng.permutation(codes) for _ in range(5)])
    expected = [roc_auc_score(labels, scores) for labels in labellings]
    assert metrics.auc(scores, labellings) == pytest.approx(expected)
    expected = [1 - balanced_accuracy_score(codes, answers) for answers in labellings]
    assert metrics.balanced_error(labellings, codes) == pytest.approx(expected)


def test_the_mean_over_pairs_equals_scikit_learn():
    codes = np.arange(4).repeat([5, 9, 7, 12])
    scores = np.random.default_rng(0).dirichlet(np.ones(4), len(codes))
    expected = roc_auc_score(codes, scores, multi_class="ovo")
    assert metrics.mean_auc(scores, codes) == pytest.approx(expected)


@pytest.mark.parametrize("decimals", [0, 9])
def test_the_roc_curve_equals_scikit_learn(decimals):
    scores, codes = cohort((20, 13), 1, 0, decimals)
    rates = np.linspace(0, 1, 101)
    expected = np.interp(rates, *roc_curve(codes, scores)[:2])
    assert metrics.roc_curve(scores, codes, rates) == pytest.approx(expected)


def test_delong_equals_proc(run_r):
    # With ties, and with an upper end that has to be cut at 1.
    cohorts = [cohort((30, 30), 1, 0), cohort((50, 10), 1, 1, 0), cohort((30, 30), 3.5, 2)]
    scores, codes = np.transpose(cohorts, (1, 0, 2))
    expected = run_r(
        """result <- t(sapply(1:3, function(i) as.numeric(pROC::ci.auc(
            codes[i, ], scores[i, ], direction = "<", method = "delong", quiet = TRUE))))""",
        scores=scores,
        codes=codes,
    )
    found = np.array([metrics.delong(*each) for each in cohorts])
    assert found[:, [1, 0, 2]] == pytest.approx(expected, abs=1e-12)
    assert found[2, 2] == 1


def test_replicates_do_not_narrow_delong():
    scores, codes = cohort((15, 15), 1, 0)
    repeated = metrics.delong(scores.repeat(4), codes.repeat(4), np.arange(30).repeat(4))
    assert repeated == pytest.approx(metrics.delong(scores, codes))


def test_a_perfect_auc_keeps_an_interval():
    small, large = (metrics.delong(*cohort((n, n), 20, 0)) for n in (5, 50))
    assert small.low < 0.8 < 0.95 < large.low < large.value == large.high == 1


def test_delong_covers_with_three_classes():
    rng = np.random.default_rng(0)
    codes = np.arange(3).repeat([20, 30, 40])
    truth = stats.norm.cdf(1 / np.sqrt(2))
    draws = rng.standard_normal((300, len(codes), 3)) + np.eye(3)[codes]
    intervals = [metrics.delong(scores, codes) for scores in draws]
    assert 0.92 <= np.mean([each.low <= truth <= each.high for each in intervals]) <= 0.98


@pytest.mark.parametrize("hits", [0, 7, 20])
def test_wilson_equals_scipy(hits):
    expected = stats.binomtest(hits, 20).proportion_ci(method="wilson")
    assert metrics.wilson(hits / 20, 20) == pytest.approx(tuple(expected))


@pytest.mark.parametrize("effect", [0, 1.5, 3.5])
def test_newcombe_covers_in_a_small_cohort(effect):
    codes = np.arange(2).repeat([15, 8])
    scores = np.random.default_rng(0).standard_normal((2000, len(codes))) + effect * codes
    low, high = metrics.newcombe(metrics.auc(scores, codes), [15, 8])
    truth = stats.norm.cdf(effect / np.sqrt(2))
    assert np.mean((low <= truth) & (truth <= high)) >= 0.93

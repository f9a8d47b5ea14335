import numpy as np
import pytest
from scipy import stats
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.decomposition import PCA
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.metrics import balanced_accuracy_score, recall_score, roc_auc_score
from sklearn.naive_bayes import GaussianNB
from sklearn.pipeline import make_pipeline

import msnb
from msnb import preprocessing as steps
from msnb.selection import RANKERS
from msnb.splits import holdout_splits
from msnb.validation import WithSurrogates, compare_classifiers

# R's mean counting error on raw ovarian from m/z 2000, ranked by Welch's t, on other splits.
OVARIAN = {
    "lda": [0.094, 0.082, 0.081, 0.081, 0.103, 0.088],
    "qda": [0.070, 0.090, 0.098, 0.123, np.nan, np.nan],
    "slda": [0.157, 0.162, 0.164, 0.160, 0.141, 0.101],
    "knn": [0.170, 0.184, 0.193, 0.203, 0.197, 0.160],
    "tree": [0.159, 0.155, 0.165, 0.157, 0.149, 0.138],
    "bagging": [0.133, 0.134, 0.134, 0.135, 0.128, 0.108],
    "svm": [0.157, 0.160, 0.159, 0.154, 0.138, 0.123],
    "forest": [0.133, 0.136, 0.135, 0.135, 0.134, 0.129],
}


def test_ovarian_reference_table(ovarian):
    result = compare_classifiers(ovarian.select(axis_range=(2000, None)), list(OVARIAN))
    expected = pytest.approx(np.array(list(OVARIAN.values())), abs=0.03, nan_ok=True)
    assert result.table("counting_error").to_numpy() == expected
    assert result.summary["reason"].str.contains("more samples than features").sum() == 2


def test_every_figure_equals_a_plain_loop(shifted):
    data, rows, misses = shifted((90, 45), 40, 0.6), [], np.zeros(135)
    for train, test in holdout_splits(data.y, None, 12):
        X, y, truth = data.X[train], data.y[train], data.y[test]
        top = np.argsort(-np.abs(stats.ttest_ind(X[y == "a"], X[y == "b"], equal_var=False)[0]))[:5]
        model, new = GaussianNB().fit(X[:, top], y), data.X[test][:, top]
        answers = model.predict(new)
        misses[test] += answers != truth
        errors = 1 - balanced_accuracy_score(truth, answers), np.mean(answers != truth)
        area = roc_auc_score(truth, model.predict_proba(new)[:, 1])
        rows.append([*errors, *recall_score(truth, answers, average=None), area])
    result = compare_classifiers(data, [GaussianNB()], [5], 12)
    columns = ["balanced_error", "counting_error", "specificity", "sensitivity", "auc"]
    assert result.best[columns].tolist() == pytest.approx(np.mean(rows, axis=0))
    rates = result.miss_rates().sort_index().fillna(0)
    assert rates.eval("miss_rate * times_held_out").tolist() == pytest.approx(misses)
    errors = np.array(rows)[:, 0]
    half = stats.t.ppf(0.975, 11) * errors.std(ddof=1) * np.sqrt(1 / 12 + 45 / 90)
    wilson = stats.binomtest(round(errors.mean() * 120), 120).proportion_ci(method="wilson")
    assert result.best.high == pytest.approx(max(errors.mean() + half, wilson.high), abs=0.004)


def test_no_errors_still_give_an_interval(shifted):
    best = compare_classifiers(shifted(effect=9), "lda", 3).best
    expected = stats.binomtest(0, 40).proportion_ci(method="wilson").high
    assert (best.balanced_error, best.low, best.high) == (0, 0, pytest.approx(expected))


def spy():
    """A classifier that keeps all that it was trained on."""
    seen = []

    class Spy(ClassifierMixin, BaseEstimator):
        def fit(self, X, y):
            seen.append(np.column_stack([X, y]))
            self.classes_ = np.unique(y)
            return self

        def predict(self, X):
            return np.zeros(len(X), dtype=int)

    return Spy(), seen


@pytest.mark.parametrize("ranker", RANKERS)
@pytest.mark.parametrize("gaps", [False, True])
def test_changing_held_out_rows_changes_nothing_that_is_fitted(ranker, gaps):
    data = msnb.datasets.simulate_spectra({"a": 9, "b": 9}, 600, n_peaks=12, replicates=2).data
    if gaps:
        data.X[::5, 40:60] = np.nan
    ((_, test),) = holdout_splits(data.y, data.groups, 1)
    changed = data.X.copy()
    changed[test] = np.roll(changed[test[::-1]], 3, axis=1) * 5
    pipeline = make_pipeline(steps.Align(5), steps.wu_pipeline(data.axis, 100))
    model, seen = spy()
    for X in (data.X, changed):
        compare_classifiers(data.replace(X=X), WithSurrogates(model), 4, 1, pipeline, ranker=ranker)
    assert len(seen) == 2
    assert (seen[0] == seen[1]).all()


def test_validation_rows_take_no_part(shifted):
    data, (model, seen) = shifted().partition(0.5), spy()
    data.X[~data.is_training] = 777
    result = compare_classifiers(data, model, None, 5)
    assert len(result.miss_rates()) == 20
    assert not any((rows == 777).any() for rows in seen)


@pytest.mark.parametrize("scheme", ["holdout", "kfold", ".632+"])
def test_noise_stays_near_chance_with_replicates(scheme):
    data = msnb.datasets.noise(60, 1000, replicates=3)
    honest = compare_classifiers(data, "knn", 50, 20, scheme=scheme).best
    assert honest.low < 0.5 < honest.high
    undeclared = data.replace(samples=data.samples.index)
    assert compare_classifiers(undeclared, "knn", 50, 20, scheme=scheme).best.balanced_error < 0.15


def test_632_plus_equals_its_formula(shifted):
    data, lda = shifted(p=8, effect=0.7), LinearDiscriminantAnalysis()
    splits = msnb.splits.bootstrap_splits(data.y, None, 30)
    out = np.mean(
        [1 - lda.fit(data.X[a], data.y[a]).score(data.X[b], data.y[b]) for a, b in splits]
    )
    apparent = 1 - lda.fit(data.X, data.y).score(data.X, data.y)
    weight = 0.632 / (1 - 0.368 * (out - apparent) / (0.5 - apparent))
    found = compare_classifiers(data, [lda], None, 30, scheme=".632+").best.counting_error
    assert found == pytest.approx((1 - weight) * apparent + weight * out)


def test_picking_the_winner_is_corrected():
    studies = [msnb.datasets.noise(40, 100, random_state=seed) for seed in range(12)]
    cells = ["lda", "knn", "tree", "svm"], [2, 5, 10, 20], 15
    winners = [compare_classifiers(data, *cells).winner for data in studies]
    apparent, corrected = np.mean([(w.apparent_error, w.balanced_error) for w in winners], axis=0)
    assert apparent < 0.475 < corrected < 0.525


def test_many_classes_and_the_tables(shifted):
    result = compare_classifiers(shifted((20, 15, 10), effect=3), ["lda", "knn"], [1, 6], 10)
    assert set(result.feature_frequency(6)["feature"][:6]) == {f"feature {n}" for n in range(1, 7)}
    assert 1 - np.trace(result.confusion()) / 3 == pytest.approx(result.best.balanced_error)
    assert result.roc()["class"].nunique() == 3
    assert (result.paired().query("n_features == 1")["p_value"] < 0.05).all()
    assert repr(result).startswith("Simulated data")


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"classifiers": ["lad"]}, "no classifier 'lad'"),
        ({"classifiers": ["qda"], "n_features": 20}, "No classifier could be fitted. QDA needs"),
        ({"n_features": [0]}, "n_features must be"),
        ({"preprocess": "wu"}, "wu_pipeline"),
    ],
)
def test_bad_settings(shifted, options, message):
    with pytest.raises(msnb.InputError, match=message):
        compare_classifiers(shifted(), **options)


def test_a_classifier_that_raises_says_why(shifted):
    class Broken(GaussianNB):
        def fit(self, X, y):
            raise KeyError("alpha")

    result = compare_classifiers(shifted(), ["lda", Broken()], [2, 5], 5)
    sentence = "No estimate for Broken with 2 or 5 features. KeyError: 'alpha'."
    assert result.failures == [sentence]
    assert sentence in result.headline()


def test_features_are_counted_after_preprocessing(shifted):
    result = compare_classifiers(shifted(), "lda", [2, 10, 20, None], 5, PCA(4))
    assert result.summary["n_features"].tolist() == [2, 4]


def test_given_splits_are_used_and_may_not_leak(shifted):
    data = shifted()
    first = compare_classifiers(data, "lda", 3, 6)
    again = compare_classifiers(data, "lda", 3, splits=first.splits)
    assert again.errors.equals(first.errors)
    with pytest.raises(msnb.InputError, match="Split 1 has a subject on both sides"):
        compare_classifiers(data, "lda", 3, splits=[(np.arange(30), np.arange(10, 40))])

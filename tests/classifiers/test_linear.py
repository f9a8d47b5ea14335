import numpy as np
import pytest
from sklearn.covariance import ledoit_wolf
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.metrics import cohen_kappa_score
from sklearn.model_selection import LeaveOneOut, cross_val_predict

from msnb import InputError
from msnb.classifiers import COLLINEAR, LDA, QDA, BootstrapLDA, RegressionClassifier, ShrinkageLDA
from msnb.rdp import census
from msnb.selection import search_subsets
from msnb.splits import holdout_splits


def direction(vector):
    return np.ravel(vector) / np.linalg.norm(vector)


@pytest.mark.parametrize("p", [10, 80])
def test_shrinkage_is_ledoit_and_wolfs(shifted, p):
    data = shifted(p=p)
    X = data.X + data.X[:, [-1]]
    first, second = X[:20], X[20:]
    residuals = np.vstack([first - first.mean(axis=0), second - second.mean(axis=0)])
    scale = residuals.std(axis=0)
    covariance, weight = ledoit_wolf(residuals / scale)
    expected = np.linalg.solve(covariance, (second.mean(axis=0) - first.mean(axis=0)) / scale)
    model = ShrinkageLDA().fit(X, data.y)
    assert model.shrinkage_ == pytest.approx(weight)
    assert direction(np.diff(model.coef_, axis=0)) == pytest.approx(direction(expected / scale))


@pytest.mark.parametrize("sizes", [(24, 16), (16, 14, 18)])
def test_bootstrap_equals_a_plain_loop(shifted, sizes):
    data = shifted(sizes, 6, 1.5)
    slopes, offsets, qualities = [], [], []
    for train, test in holdout_splits(data.y, None, 40, 0.5, 3):
        lda = LDA("equal").fit(data.X[train], data.y[train])
        crisp = np.mean(lda.predict_proba(data.X[test]).max(axis=1) >= 0.75)
        kappa = cohen_kappa_score(data.y[test], lda.predict(data.X[test]))
        qualities.append(max(kappa, 0) * np.sqrt(crisp))
        slopes.append(lda.coef_[1:] - lda.coef_[0])
        offsets.append(lda.intercept_[1:] - lda.intercept_[0])
    model, mean = BootstrapLDA(40, 3).fit(data.X, data.y), np.average(slopes, 0, qualities)
    assert model.quality_ == pytest.approx(qualities)
    assert model.coef_ == pytest.approx(mean, abs=1e-4)
    assert model.intercept_ == pytest.approx(np.average(offsets, 0, qualities), abs=1e-4)
    spread = np.sqrt(np.average((slopes - mean) ** 2, 0, qualities))
    assert model.coef_std_ == pytest.approx(spread, abs=1e-4)


@pytest.mark.parametrize("leftover", [1, 1e-3, 1e-6, 0])
def test_every_form_of_lda_agrees_with_the_plain_one(shifted, leftover):
    """The third feature is the first two, and a share of its own that may make it collinear."""
    data = shifted((14, 16), 3, 1)
    X, y = data.X.copy(), data.y
    X[:, 2] = X[:, 0] - X[:, 1] + leftover * X[:, 2]
    is_collinear = leftover**2 <= COLLINEAR
    plain = LDA("equal").fit(X, y).predict_proba(X)
    without = LDA("equal").fit(X[:, :2], y).predict_proba(X[:, :2])
    assert np.allclose(plain, without, atol=1e-4) == is_collinear

    [(half, _)] = holdout_splits(y, None, 1, 0.5, 0)
    on_half = LDA("equal").fit(X[half], y[half]).predict_proba(X)
    assert BootstrapLDA(1, 0).fit(X, y).predict_proba(X) == pytest.approx(on_half, abs=1e-4)

    study = data.replace(X=X)
    found = search_subsets(study, 3)
    assert found.n_singular == is_collinear
    if is_collinear:
        with pytest.raises(InputError, match="collinear"):
            QDA().fit(X, y)
        with pytest.raises(InputError, match="singular"):
            census(study, "anderson-bahadur")
    else:
        left_out = cross_val_predict(LDA("equal"), X, y, cv=LeaveOneOut(), method="predict_proba")
        misses = np.where(y == "a", left_out[:, 1], left_out[:, 0])
        assert found.best["loo_errors"][0] == (misses > 0.5).sum()
        assert found.best["squared_error"][0] == pytest.approx(np.mean(misses**2))


def test_bootstrap_reports_samples_per_feature(shifted):
    data = shifted(p=30)
    assert "4.0 subjects for each feature, short of" in (
        BootstrapLDA(10).fit(data.X[:, :10], data.y).describe()
    )
    with pytest.raises(InputError, match="Select fewer features"):
        BootstrapLDA(10).fit(data.X, data.y)


def test_regression_on_labels_has_ldas_direction(shifted):
    data = shifted((30, 12), 5)
    expected = LinearDiscriminantAnalysis().fit(data.X, data.y).coef_
    model = RegressionClassifier().fit(data.X, data.y)
    assert direction(model.coef_) == pytest.approx(direction(expected))
    assert (model.predict(data.X) == LDA("equal").fit(data.X, data.y).predict(data.X)).all()


def test_robust_regression_exposes_a_wrong_label(shifted):
    data = shifted(p=4, effect=4)
    y = np.where(np.arange(40) == 7, "b", data.y)
    assert np.abs(RegressionClassifier(robust=True).fit(data.X, y).residuals_).argmax() == 7

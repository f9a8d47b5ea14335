"""PLS-DA and the elastic net, against R's pls and glmnet."""

import numpy as np
import pytest

from msnb import InputError
from msnb.classifiers import PLSDA, ElasticNet, make_classifier

NAMES = ["plsda", "elastic-net"]
PLS = """Y <- model.matrix(~ factor(y) - 1)
fit <- pls::plsr(Y ~ X, ncomp = 3, scale = TRUE, method = "oscorespls", tol = 1e-14, maxit = 1e4)
"""


@pytest.fixture(params=[((30, 12), 80), ((14, 20, 9), 60), ((40, 50), 8)], ids=str)
def study(request, shifted):
    sizes, p = request.param
    train, test = (shifted(sizes, p, 1.2, seed) for seed in (1, 2))
    mixing = (np.eye(p) + 0.3 * np.eye(p, k=1)) * np.geomspace(1e-2, 1e3, p)
    return train.X @ mixing, np.unique(train.y, return_inverse=True)[1], test.X @ mixing


def test_plsda_is_lda_on_the_components_of_r(run_r, study):
    X, y, Z = study
    code = """lda <- MASS::lda(unclass(fit$scores), y, prior = rep(1, ncol(Y)) / ncol(Y))
    result <- predict(lda, predict(fit, Z, type = "scores"))$posterior"""
    expected = run_r(PLS + code, X=X, y=y, Z=Z)
    assert PLSDA(3).fit(X, y).predict_proba(Z) == pytest.approx(expected, abs=2e-3)


def test_vip_scores_follow_wolds_formula(run_r, study):
    X, y, _ = study
    code = """explained <- colSums(fit$Yloadings^2) * colSums(fit$scores^2)
    result <- sqrt(ncol(X) * unclass(fit$loading.weights)^2 %*% explained / sum(explained))"""
    assert PLSDA(3).fit(X, y).vip_ == pytest.approx(run_r(PLS + code, X=X, y=y), abs=1e-3)


@pytest.mark.parametrize(("l1_ratio", "penalty"), [(0.5, 0.1), (0.5, 0.01), (1, 0.03)])
def test_the_elastic_net_equals_glmnet(run_r, study, l1_ratio, penalty):
    X, y, Z = study
    code = f"""w <- 1 / as.vector(table(y))[y + 1]
    result <- sapply(if (max(y) == 1) 1 else 0:max(y), function(k) predict(glmnet::glmnet(
        X, y == k, "binomial", w, alpha = {l1_ratio}, lambda = {penalty}, thresh = 1e-13), Z))"""
    model = ElasticNet(l1_ratio, penalty).fit(X, y)
    log_odds = np.squeeze(Z @ model.coef_.T + model.intercept_)
    assert log_odds == pytest.approx(run_r(code, X=X, y=y, Z=Z), abs=0.02)


def test_tuning_finds_a_signal_hidden_behind_a_larger_nuisance():
    rng = np.random.default_rng(0)
    y = np.arange(80) % 2
    X = rng.standard_normal((80, 20)) + 6 * rng.standard_normal((80, 1))
    X[:, :4] += 3 * y[:, None]
    tuned = PLSDA(random_state=0).fit(X[:50], y[:50])
    assert tuned.n_components_ > 1
    assert tuned.score(X[50:], y[50:]) > PLSDA(1).fit(X[:50], y[:50]).score(X[50:], y[50:]) + 0.2


def test_replicates_do_not_talk_the_elastic_net_into_fitting_noise(shifted):
    data = shifted(p=200, effect=0)
    X, y, subjects = data.X.repeat(4, axis=0), data.y.repeat(4), np.arange(40).repeat(4)
    fooled, whole = (ElasticNet(random_state=0).fit(X, y, groups) for groups in (None, subjects))
    assert whole.penalty_ > 10 * fooled.penalty_


@pytest.mark.parametrize("name", NAMES)
def test_a_small_class_is_not_given_up(shifted, name):
    test, model = shifted((500, 500), 10, 1, seed=9), make_classifier(name)
    model.set_params(random_state=0)
    studies = [shifted((90, 10), 10, 1, seed) for seed in range(5)]
    assert np.mean([model.fit(each.X, each.y).score(test.X, test.y) for each in studies]) > 0.7


@pytest.mark.parametrize("name", NAMES)
@pytest.mark.parametrize("sizes", [(2, 2), (1, 5), (2, 3), (3, 2, 2)])
def test_a_handful_of_samples_is_enough(shifted, name, sizes):
    data = shifted(sizes, 6, 20)
    model = make_classifier(name).set_params(random_state=0)
    assert model.fit(data.X, data.y).score(data.X, data.y) == 1


def test_bad_settings_are_named(shifted):
    data = shifted()
    for model in (PLSDA(0), ElasticNet(0), ElasticNet(penalty=-1)):
        with pytest.raises(InputError, match=r"n_components|l1_ratio|penalty"):
            model.fit(data.X, data.y)
    with pytest.raises(InputError, match="No feature's mean differs"):
        PLSDA().fit(np.ones((40, 3)), data.y)

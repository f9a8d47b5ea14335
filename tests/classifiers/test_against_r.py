import numpy as np
import pytest
from sklearn.ensemble import AdaBoostClassifier
from sklearn.multiclass import OneVsRestClassifier
from sklearn.tree import DecisionTreeClassifier

from msnb import InputError, classifiers as ours
from msnb.validation import compare_classifiers

ORACLES = {
    "lda": "predict(MASS::lda(X, y), Z)$posterior",
    "qda": "predict(MASS::qda(X, y), Z)$posterior",
    "slda": "{S <- scale(X); Z <- scale(Z, colMeans(X), apply(X, 2, sd))\n"
    "predict(ipred::slda(y ~ ., data.frame(S)), data.frame(Z))$posterior}",
    "tree": "predict(rpart::rpart(y ~ ., data.frame(X), xval = 0), data.frame(Z))",
}


@pytest.fixture(params=[(70, 45), (40, 30, 35)], ids=["two classes", "three classes"])
def problem(request, shifted):
    train, test = (shifted(request.param, 8, 1.2, seed) for seed in (1, 2))
    mixing = (np.eye(8) + 0.3 * np.tri(8)) * np.geomspace(1e-2, 1e3, 8)
    return train.X @ mixing, np.unique(train.y, return_inverse=True)[1], test.X @ mixing


@pytest.mark.parametrize("name", ORACLES)
def test_probabilities_equal_r(run_r, problem, name):
    X, y, Z = problem
    expected = run_r(f"y <- factor(y); result <- {ORACLES[name]}", X=X, y=y, Z=Z)
    assert ours.make_classifier(name).fit(X, y).predict_proba(Z) == pytest.approx(
        expected, abs=1e-8
    )


@pytest.mark.parametrize(
    ("model", "oracle"),
    [
        (ours.NearestNeighbour(), "class::knn(X, Z, y)"),
        (ours.SVM(), "predict(e1071::svm(X, y), Z)"),
        (
            ours.Tree("deviance"),
            "predict(rpart::rpart(y ~ ., data.frame(X), parms = list(split = 'information')), "
            "data.frame(Z), type = 'class')",
        ),
    ],
    ids=["knn", "svm", "deviance"],
)
def test_answers_equal_r(run_r, problem, model, oracle):
    X, y, Z = problem
    expected = run_r(f"y <- factor(y); result <- as.integer({oracle}) - 1", X=X, y=y, Z=Z)
    assert (model.fit(X, y).predict(Z) == expected).all()


def test_lda_with_more_features_than_samples_equals_r(run_r, shifted):
    train, test = (shifted((12, 9), 60, 1, seed) for seed in (1, 2))
    code = "result <- predict(suppressWarnings(MASS::lda(X, factor(y))), Z)$posterior"
    expected = run_r(code, X=train.X, y=train.y == "b", Z=test.X)
    assert ours.LDA().fit(train.X, train.y).predict_proba(test.X) == pytest.approx(
        expected, abs=1e-7
    )


@pytest.mark.parametrize(
    ("model", "oracle"),
    [
        (ours.Forest, "randomForest::randomForest(y ~ ., data.frame(X), ntree = 3000)"),
        (ours.Bagging, "ipred::bagging(y ~ ., data.frame(X), nbagg = 1000)"),
    ],
)
def test_votes_agree_with_r(run_r, problem, model, oracle):
    X, y, Z = problem
    votes = f"predict({oracle}, data.frame(Z), type = 'prob')"
    expected = run_r(f"set.seed(1); y <- factor(y); result <- unclass({votes})", X=X, y=y, Z=Z)
    assert np.abs(model(3000, 0).fit(X, y).predict_proba(Z) - expected).mean() < 0.015


def test_boosting_equals_scikit_learn(problem):
    X, y, Z = problem
    stumps = AdaBoostClassifier(DecisionTreeClassifier(max_depth=1), n_estimators=30)
    theirs, boosted = OneVsRestClassifier(stumps).fit(X, y), ours.Boosting(30).fit(X, y)
    for booster, each in zip(boosted.boosters_, theirs.estimators_, strict=True):
        assert booster.says == pytest.approx(each.estimator_weights_)
    assert (boosted.predict(Z) == theirs.predict(Z)).all()


def test_boosting_does_not_stall_on_four_easy_classes(srbct):
    models = {"ours": "boosting", "SAMME": AdaBoostClassifier(n_estimators=100)}
    errors = compare_classifiers(srbct, models, 50, 10, ranker="each-class").table()[50]
    assert errors["ours"] < errors["SAMME"] - 0.15


@pytest.mark.parametrize(
    "name", sorted({*ours.WU_CLASSIFIERS, "shrinkage-lda", "plsda", "elastic-net"} - {"qda"})
)
def test_constant_copied_and_tied_features_do_no_harm(shifted, name):
    data = shifted(p=4, effect=5)
    X = np.column_stack([data.X.round(), data.X[:, 0].round(), np.full(40, 0.1)])
    assert ours.make_classifier(name).fit(X[::2], data.y[::2]).score(X[1::2], data.y[1::2]) >= 0.9


def test_qda_says_why_it_cannot_be_fitted(shifted):
    data = shifted((30, 8), 10)
    with pytest.raises(InputError, match="smallest has 8 for 10"):
        ours.QDA().fit(data.X, data.y)

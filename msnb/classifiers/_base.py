"""What msnb's classifiers share."""

from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin

from msnb._fitting import checked_classes, checked_rows, fit_clone, groups_of
from msnb.parallel import stop_if_abandoned
from msnb.splits import Split


class Classifier(ClassifierMixin, BaseEstimator):
    """Subclasses fit on class positions and score each class; the top score wins."""

    classes_: np.ndarray

    def fit(self, X: Any, y: Any) -> Self:
        self._fit(*checked_classes(self, X, y))
        return self

    def class_scores(self, X: Any) -> np.ndarray:
        """A column for each class."""
        return self._scores(checked_rows(self, X))

    def predict(self, X: Any) -> np.ndarray:
        best = self.class_scores(X).argmax(axis=1)
        return self.classes_[best]

    def _fit(self, X: np.ndarray, codes: np.ndarray) -> None:
        raise NotImplementedError

    def _scores(self, X: np.ndarray) -> np.ndarray:
        raise NotImplementedError


class ProbabilityClassifier(Classifier):
    """A classifier whose scores sum to one."""

    def predict_proba(self, X: Any) -> np.ndarray:
        return self.class_scores(X)


class MarginClassifier(Classifier):
    """A classifier whose scores are not probabilities."""

    def decision_function(self, X: Any) -> np.ndarray:
        scores = self.class_scores(X)
        return scores[:, 1] - scores[:, 0] if scores.shape[1] == 2 else scores


def predict_with_scores(model: Any, X: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Any fitted classifier's answers, and a score for each of its classes."""
    if isinstance(model, Classifier):
        scores = model.class_scores(X)
        return model.classes_[scores.argmax(axis=1)], scores
    answers = model.predict(X)
    if hasattr(model, "predict_proba"):
        return answers, model.predict_proba(X)
    margins = (
        model.decision_function(X) if hasattr(model, "decision_function") else np.empty((0, 0))
    )
    if margins.ndim == 1:
        return answers, np.column_stack([-margins, margins])
    if margins.shape[1] == len(model.classes_):
        return answers, margins
    return answers, (answers[:, None] == model.classes_).astype(float)


def out_of_fold_scores(
    estimator: Any, X: np.ndarray, codes: np.ndarray, groups: Any, folds: list[Split]
) -> np.ndarray:
    """Each row's class scores from a fit that did not see its subject."""
    scores = np.empty((len(X), codes.max() + 1))
    for train, test in folds:
        stop_if_abandoned()
        fitted = fit_clone(estimator, X[train], codes[train], groups_of(groups, train))
        scores[test] = predict_with_scores(fitted, X[test])[1]
    return scores


def softmax(scores: np.ndarray) -> np.ndarray:
    odds = np.exp(scores - scores.max(axis=1, keepdims=True))
    return odds / odds.sum(axis=1, keepdims=True)


def standardiser(X: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Means and R's standard deviations. A constant column gets an infinite one, so drops out."""
    shifted = X - X[0]
    spread = shifted.std(axis=0, ddof=1) if len(X) > 1 else np.zeros(X.shape[1])
    return X[0] + shifted.mean(axis=0), np.where(spread > 0, spread, np.inf)

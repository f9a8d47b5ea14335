"""What msnb's classifiers share."""

from typing import Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.base import BaseEstimator, ClassifierMixin

from msnb._fitting import (
    Floats,
    Integers,
    as_subjects,
    checked_classes,
    checked_rows,
    fit_clone,
    groups_of,
)
from msnb._resampling import out_of_fold
from msnb.splits import Split, Subjects, kfold_splits


class Classifier(ClassifierMixin, BaseEstimator):
    """Subclasses fit on class positions and score each class; the top score wins."""

    classes_: np.ndarray

    def fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        """Learn from training rows.

        Parameters
        ----------
        X : array-like of shape (n_samples, n_features)
            The measurements, with no gaps.
        y : array-like of shape (n_samples,)
            Each row's class.

        Returns
        -------
        self
        """
        self._fit(*checked_classes(self, X, y))
        return self

    def class_scores(self, X: ArrayLike) -> Floats:
        """Score each row for each class.

        Parameters
        ----------
        X : array-like of shape (n_samples, n_features)
            The rows to score.

        Returns
        -------
        ndarray of shape (n_samples, n_classes)
            In the order of `classes_`. Higher is likelier.
        """
        return self._scores(checked_rows(self, X))

    def predict(self, X: ArrayLike) -> np.ndarray:
        """Classify rows.

        Parameters
        ----------
        X : array-like of shape (n_samples, n_features)
            The rows to classify.

        Returns
        -------
        ndarray of shape (n_samples,)
            The class with the top score.
        """
        best = self.class_scores(X).argmax(axis=1)
        return self.classes_[best]

    def _fit(self, X: Floats, codes: Integers) -> None:
        raise NotImplementedError

    def _scores(self, X: Floats) -> Floats:
        raise NotImplementedError


class ProbabilityClassifier(Classifier):
    """A classifier whose scores sum to one."""

    def predict_proba(self, X: ArrayLike) -> Floats:
        """Give each row's probability of each class.

        Parameters
        ----------
        X : array-like of shape (n_samples, n_features)
            The rows to score.

        Returns
        -------
        ndarray of shape (n_samples, n_classes)
            In the order of `classes_`.
        """
        return self.class_scores(X)


class MarginClassifier(Classifier):
    """A classifier whose scores are not probabilities."""

    def decision_function(self, X: ArrayLike) -> Floats:
        """Give each row's margins.

        Parameters
        ----------
        X : array-like of shape (n_samples, n_features)
            The rows to score.

        Returns
        -------
        ndarray
            A column for each class; or, with two, one value that is positive for the second.
        """
        scores = self.class_scores(X)
        return scores[:, 1] - scores[:, 0] if scores.shape[1] == 2 else scores


def predict_with_scores(model: BaseEstimator, X: Floats) -> tuple[np.ndarray, Floats]:
    """Any fitted classifier's answers, and a score for each of its classes."""
    if isinstance(model, Classifier):
        scores = model.class_scores(X)
        return model.classes_[scores.argmax(axis=1)], scores
    answers = model.predict(X)
    if hasattr(model, "predict_proba"):
        return answers, model.predict_proba(X)
    if hasattr(model, "decision_function"):
        margins = model.decision_function(X)
        if margins.ndim == 1:
            return answers, np.column_stack([-margins, margins])
        if margins.shape[1] == len(model.classes_):
            return answers, margins
    return answers, (answers[:, None] == model.classes_).astype(float)


def out_of_fold_scores(
    estimator: BaseEstimator,
    X: Floats,
    codes: Integers,
    groups: ArrayLike | None,
    folds: list[Split],
) -> Floats:
    """Each row's class scores from a fit that did not see its subject."""

    def scores(train: Integers, test: Integers) -> NDArray[np.float64]:
        fitted = fit_clone(estimator, X[train], codes[train], groups_of(groups, train))
        return predict_with_scores(fitted, X[test])[1].astype(float)

    return out_of_fold(scores, folds)


def tuning_folds(codes: Integers, groups: ArrayLike | None, seed: int | None) -> list[Split]:
    """Five folds of whole subjects; or none, if a class has too few subjects to spare one."""
    subjects = as_subjects(groups)
    sizes = Subjects(codes, subjects).per_class
    if sizes.min() < 2 or sizes.max() < 3:
        return []
    return kfold_splits(codes, subjects, 5, seed)


def standardiser(X: Floats) -> tuple[Floats, Floats]:
    """Means and R's standard deviations. A constant column gets an infinite one, so drops out."""
    shifted = X - X[0]  # exactly zero in a constant column, as X less its mean may not be
    offset = shifted.mean(axis=0)
    shifted -= offset
    spread = np.sqrt(np.einsum("ij,ij->j", shifted, shifted) / max(len(X) - 1, 1))
    return X[0] + offset, np.where(spread > 0, spread, np.inf)

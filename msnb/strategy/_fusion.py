"""Classifier fusion by stacking."""

from collections.abc import Sequence
from functools import partial
from typing import Self

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import softmax
from sklearn.base import BaseEstimator
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.preprocessing import FunctionTransformer

from msnb._errors import InputError
from msnb._fitting import UsesGroups, as_subjects, checked_classes, fit_clone, seeded
from msnb.classifiers import (
    ProbabilityClassifier,
    crispness,
    make_classifier,
    out_of_fold_scores,
    predict_with_scores,
)
from msnb.metrics import balanced_error
from msnb.parallel import task_seeds
from msnb.splits import kfold_splits


class Fusion(UsesGroups, ProbabilityClassifier):
    """Train a classifier on the out-of-fold probabilities of others (Somorjai's slide 17).

    Parameters
    ----------
    estimators : sequence of names or estimators
        The members. Each hands on its probabilities of every class but the first.
    final : name or estimator, optional
        Combines them. By default a logistic regression that weighs the classes equally.
    n_folds : int
        Folds of whole subjects, for the members' probabilities.
    max_error : float, optional
        If given, the first member stands alone where its out-of-fold balanced error is within
        this and it is crisp enough.
    min_crispness : float
        The share of rows about which that member must be confident.
    random_state : int, optional
        Seeds the folds and the members.

    Attributes
    ----------
    fused_ : bool
        False if the first member stands alone.
    first_error_, first_crispness_ : float
        That member's figures, out of fold.

    Examples
    --------
    >>> import msnb
    >>> iris = msnb.datasets.load("iris")
    >>> Fusion(["lda", "knn"], max_error=0.1, random_state=0).fit(iris.X, iris.y).fused_
    False
    """

    def __init__(
        self,
        estimators: Sequence[str | BaseEstimator] = ("shrinkage-lda", "forest", "svm"),
        final: str | BaseEstimator | None = None,
        n_folds: int = 5,
        max_error: float | None = None,
        min_crispness: float = 0.8,
        random_state: int | None = None,
    ) -> None:
        self.estimators = estimators
        self.final = final
        self.n_folds = n_folds
        self.max_error = max_error
        self.min_crispness = min_crispness
        self.random_state = random_state

    def fit(self, X: ArrayLike, y: ArrayLike, groups: ArrayLike | None = None) -> Self:
        """Try the first member out of fold, and fuse it with the others if need be.

        Parameters
        ----------
        X, y : array
            The training rows and their classes.
        groups : array, optional
            Each row's subject, which inner splits keep whole.

        Returns
        -------
        self
        """
        if not len(self.estimators):
            raise InputError("Fusion needs at least one member.")
        X, codes = checked_classes(self, X, y)
        subjects = as_subjects(groups)
        seed, *member_seeds = task_seeds(self.random_state, 1 + len(self.estimators))
        members = [
            seeded(make_classifier(member), member_seed)
            for member, member_seed in zip(self.estimators, member_seeds, strict=True)
        ]
        folds = kfold_splits(codes, subjects, self.n_folds, seed)
        first = out_of_fold_scores(members[0], X, codes, subjects, folds)
        self.first_error_ = float(balanced_error(first.argmax(axis=1), codes))
        self.first_crispness_ = crispness(first)
        self.fused_ = (
            self.max_error is None
            or self.first_error_ > self.max_error
            or self.first_crispness_ < self.min_crispness
            or not hasattr(members[0], "predict_proba")
        )
        if self.fused_:
            others = [out_of_fold_scores(each, X, codes, subjects, folds) for each in members[1:]]
            final = _default_final() if self.final is None else make_classifier(self.final)
            self.final_ = fit_clone(
                seeded(final, seed), _stacked([first, *others]), codes, subjects
            )
        used = members if self.fused_ else members[:1]
        self.estimators_ = [fit_clone(member, X, codes, subjects) for member in used]
        return self

    def _scores(self, X: np.ndarray) -> np.ndarray:
        scores = [predict_with_scores(member, X)[1] for member in self.estimators_]
        return probabilities(self.final_, _stacked(scores)) if self.fused_ else scores[0]


def probabilities(model: BaseEstimator, X: np.ndarray) -> np.ndarray:
    """A fitted classifier's probabilities, or its margins squashed to look like them."""
    if hasattr(model, "predict_proba"):
        return model.predict_proba(X)
    return softmax(predict_with_scores(model, X)[1], axis=1)


def _default_final() -> Pipeline:
    # Probabilities span so little that the default penalty would flatten the fit.
    stretch = FunctionTransformer(partial(np.multiply, np.sqrt(10)))
    return make_pipeline(stretch, LogisticRegression(class_weight="balanced", max_iter=1000))


def _stacked(scores: list[np.ndarray]) -> np.ndarray:
    return np.hstack([each[:, 1:] for each in scores])

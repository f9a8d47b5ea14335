"""Classifier fusion by stacking."""

from functools import partial
from typing import Any, Self

import numpy as np
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer

from msnb._errors import InputError
from msnb._fitting import UsesGroups, checked_classes, fit_clone, seeded
from msnb.classifiers import (
    ProbabilityClassifier,
    crispness,
    make_classifier,
    out_of_fold_scores,
    predict_with_scores,
    softmax,
)
from msnb.metrics import balanced_error
from msnb.parallel import task_seeds
from msnb.splits import kfold_splits


class Fusion(UsesGroups, ProbabilityClassifier):
    """Train a `final` classifier on the members' out-of-fold probabilities, L (C - 1) columns.

    Given `max_error`, the first member stands alone if, out of fold, its balanced error is within
    that and its crispness is at least `min_crispness`. After `fit`, `fused_` says which happened,
    and `first_error_` and `first_crispness_` say why.
    """

    def __init__(
        self,
        estimators: Any = ("shrinkage-lda", "forest", "svm"),
        final: Any = None,
        n_folds: int = 5,
        max_error: float | None = None,
        min_crispness: float = 0.8,
        random_state: int | None = None,
    ) -> None:
        self.estimators, self.final, self.n_folds = estimators, final, n_folds
        self.max_error, self.min_crispness = max_error, min_crispness
        self.random_state = random_state

    def fit(self, X: Any, y: Any, groups: Any = None) -> Self:
        if not len(self.estimators):
            raise InputError("Fusion needs at least one member.")
        X, codes = checked_classes(self, X, y)
        seed, *seeds = task_seeds(self.random_state, 1 + len(self.estimators))
        members = [
            seeded(make_classifier(e), s) for e, s in zip(self.estimators, seeds, strict=True)
        ]
        folds = kfold_splits(codes, groups, self.n_folds, seed)
        first = out_of_fold_scores(members[0], X, codes, groups, folds)
        self.first_error_ = float(balanced_error(first.argmax(axis=1), codes))
        self.first_crispness_ = crispness(first)
        self.fused_ = (
            self.max_error is None
            or self.first_error_ > self.max_error
            or self.first_crispness_ < self.min_crispness
            or not hasattr(members[0], "predict_proba")
        )
        if self.fused_:
            scores = [first, *(out_of_fold_scores(m, X, codes, groups, folds) for m in members[1:])]
            final = _default_final() if self.final is None else self.final
            self.final_ = fit_clone(
                seeded(make_classifier(final), seed), _stacked(scores), codes, groups
            )
        used = members if self.fused_ else members[:1]
        self.estimators_ = [fit_clone(member, X, codes, groups) for member in used]
        return self

    def _scores(self, X: np.ndarray) -> np.ndarray:
        scores = [predict_with_scores(member, X)[1] for member in self.estimators_]
        return probabilities(self.final_, _stacked(scores)) if self.fused_ else scores[0]


def probabilities(model: Any, X: np.ndarray) -> np.ndarray:
    """A fitted classifier's probabilities, or its margins squashed to look like them."""
    scores = predict_with_scores(model, X)[1]
    return scores if hasattr(model, "predict_proba") else softmax(scores)


def _default_final() -> Any:
    # Probabilities span so little that the default penalty would flatten the fit.
    stretch = FunctionTransformer(partial(np.multiply, np.sqrt(10)))
    return make_pipeline(stretch, LogisticRegression(class_weight="balanced", max_iter=1000))


def _stacked(scores: list[np.ndarray]) -> np.ndarray:
    return np.hstack([each[:, 1:] for each in scores])

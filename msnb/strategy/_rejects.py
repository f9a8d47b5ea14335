"""Open classification: a classifier that may decline to answer."""

from typing import Any, NamedTuple, Self

import numpy as np
import pandas as pd

from msnb._errors import InputError
from msnb._fitting import UsesGroups, checked_classes, checked_rows, fit_clone, seeded
from msnb._resampling import out_of_fold
from msnb.classifiers import CRISP, ProbabilityClassifier, ShrinkageLDA, make_classifier
from msnb.parallel import task_seeds
from msnb.selection import rank_features
from msnb.splits import kfold_splits
from msnb.strategy._fusion import probabilities

_MOST_FOLDS = 100  # beyond so many subjects, leaving out a hundredth is as good as leaving one


class Neighbourhood(NamedTuple):
    """Where the known classes lie, in the features that tell them apart."""

    columns: np.ndarray
    means: np.ndarray
    whitener: np.ndarray

    def distances(self, X: np.ndarray) -> np.ndarray:
        """Each row's Mahalanobis distance to the nearest class."""
        offsets = (X[:, None, self.columns] - self.means) @ self.whitener
        return np.linalg.norm(offsets, axis=2).min(axis=1)


def reject_reasons(too_far: np.ndarray, unsure: np.ndarray) -> np.ndarray:
    """Distance goes first: probabilities mean nothing far from every class."""
    return np.where(too_far, "distance", np.where(unsure, "ambiguity", ""))


class RejectClassifier(UsesGroups, ProbabilityClassifier):
    """A classifier on the top `n_features`, with rejects for distance and for ambiguity.

    A row is too far if it is further from every class than the `quantile` of training rows are when
    left out of selection and fitting. It is ambiguous if no probability reaches `min_probability`.
    `predict` always names a class; `decide` gives the rejects too.
    """

    def __init__(
        self,
        estimator: Any = "shrinkage-lda",
        n_features: int = 30,
        ranker: str = "welch",
        quantile: float = 0.95,
        min_probability: float = CRISP,
        random_state: int | None = None,
    ) -> None:
        self.estimator, self.n_features, self.ranker = estimator, n_features, ranker
        self.quantile, self.min_probability = quantile, min_probability
        self.random_state = random_state

    def fit(self, X: Any, y: Any, groups: Any = None) -> Self:
        if not (0 <= self.quantile <= 1 and 0 <= self.min_probability <= 1):
            raise InputError("quantile and min_probability lie between 0 and 1.")
        X, codes = checked_classes(self, X, y)
        seed = task_seeds(self.random_state, 1)[0]

        def neighbourhood(rows: np.ndarray) -> Neighbourhood:
            columns = rank_features(X, codes, self.n_features, self.ranker, rows, seed)
            lda = ShrinkageLDA().fit(X[np.ix_(rows, columns)], codes[rows])
            return Neighbourhood(columns, lda.means_, lda.whitener())

        self.left_out_distances_ = out_of_fold(
            lambda train, test: neighbourhood(train).distances(X[test]),
            kfold_splits(codes, groups, _MOST_FOLDS, 0),
        )
        self.max_distance_ = float(np.quantile(self.left_out_distances_, self.quantile))
        self.neighbourhood_ = neighbourhood(np.arange(len(X)))
        model = seeded(make_classifier(self.estimator), seed)
        self.estimator_ = fit_clone(model, X[:, self.neighbourhood_.columns], codes, groups)
        return self

    def decide(self, X: Any) -> pd.DataFrame:
        """Each row's likeliest class, its probability, its distance, and any `reject`."""
        scores = self.class_scores(X)
        top, distances = scores.max(axis=1), self.neighbourhood_.distances(checked_rows(self, X))
        return pd.DataFrame(
            {
                "answer": self.classes_[scores.argmax(axis=1)],
                "probability": top,
                "distance": distances,
                "reject": reject_reasons(
                    distances > self.max_distance_, top < self.min_probability
                ),
            }
        )

    def reject_curve(self, X: Any, y: Any) -> pd.DataFrame:
        """The error among accepted rows as each rule, alone, rejects more of these held-out rows.

        A row of a class that was never trained on is an error whenever it is accepted.
        """
        decided, curves = self.decide(X), []
        wrong = decided["answer"].to_numpy() != np.asarray(y)
        for rule, doubt in [
            ("distance", decided["distance"]),
            ("ambiguity", -decided["probability"]),
        ]:
            accepted = pd.Series(wrong).groupby(doubt.to_numpy()).agg(["sum", "size"]).cumsum()
            curve = {
                "rule": rule,
                "threshold": np.abs(accepted.index),
                "rejected": 1 - accepted["size"] / len(wrong),
                "error": accepted["sum"] / accepted["size"],
            }
            curves.append(pd.DataFrame(curve)[::-1])
        return pd.concat(curves, ignore_index=True)

    def _scores(self, X: np.ndarray) -> np.ndarray:
        return probabilities(self.estimator_, X[:, self.neighbourhood_.columns])

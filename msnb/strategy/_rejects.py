"""Open classification: a classifier that may decline to answer."""

from typing import NamedTuple, Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator

from msnb._errors import InputError
from msnb._fitting import UsesGroups, as_subjects, checked_classes, checked_rows, fit_clone, seeded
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
    """A classifier that may reject a row for distance or for ambiguity (Somorjai's slides 20-22).

    `predict` always names a class; `decide` gives the rejects too.

    Parameters
    ----------
    estimator : name or estimator
        Fitted on the top features.
    n_features : int
        How many features it reads and distances are measured in.
    ranker : str
        One of `msnb.selection.RANKERS`.
    quantile : float
        A row is too far if it is further from every class than this share of training rows are
        when left out of selection and fitting. Raising it rejects fewer.
    min_probability : float
        A row is ambiguous if no class reaches this. Raising it rejects more.
    random_state : int, optional
        Seeds the ranker and the estimator.

    Attributes
    ----------
    left_out_distances_ : array
        Each training row's distance when it was left out.
    max_distance_ : float
        Their `quantile`.

    Examples
    --------
    >>> import msnb
    >>> iris = msnb.datasets.load("iris")
    >>> model = RejectClassifier().fit(iris.X, iris.y)
    >>> model.decide([iris.X[0], iris.X[0] * 10])["reject"].tolist()
    ['', 'distance']
    """

    def __init__(
        self,
        estimator: str | BaseEstimator = "shrinkage-lda",
        n_features: int = 30,
        ranker: str = "welch",
        quantile: float = 0.95,
        min_probability: float = CRISP,
        random_state: int | None = None,
    ) -> None:
        self.estimator = estimator
        self.n_features = n_features
        self.ranker = ranker
        self.quantile = quantile
        self.min_probability = min_probability
        self.random_state = random_state

    def fit(self, X: ArrayLike, y: ArrayLike, groups: ArrayLike | None = None) -> Self:
        """Fit the classifier, and learn how far from their classes new rows usually lie.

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
        if not (0 <= self.quantile <= 1 and 0 <= self.min_probability <= 1):
            raise InputError("quantile and min_probability lie between 0 and 1.")
        X, codes = checked_classes(self, X, y)
        subjects = as_subjects(groups)
        seed = task_seeds(self.random_state, 1)[0]

        def neighbourhood(rows: np.ndarray) -> Neighbourhood:
            columns = rank_features(X, codes, self.n_features, self.ranker, rows, seed)
            lda = ShrinkageLDA().fit(X[np.ix_(rows, columns)], codes[rows])
            return Neighbourhood(columns, lda.means_, lda.whitener())

        self.left_out_distances_ = out_of_fold(
            lambda train, test: neighbourhood(train).distances(X[test]),
            kfold_splits(codes, subjects, _MOST_FOLDS, 0),
        )
        self.max_distance_ = float(np.quantile(self.left_out_distances_, self.quantile))
        self.neighbourhood_ = neighbourhood(np.arange(len(X)))
        model = seeded(make_classifier(self.estimator), seed)
        self.estimator_ = fit_clone(model, X[:, self.neighbourhood_.columns], codes, subjects)
        return self

    def decide(self, X: ArrayLike) -> pd.DataFrame:
        """Answer for each row, and say where the answer should not be used.

        Parameters
        ----------
        X : array
            The rows to classify.

        Returns
        -------
        DataFrame
            The `answer`, its `probability`, the `distance` to the nearest class, and the `reject`:
            "distance", "ambiguity" or "".
        """
        scores = self.class_scores(X)
        top = scores.max(axis=1)
        distances = self.neighbourhood_.distances(checked_rows(self, X))
        reasons = reject_reasons(distances > self.max_distance_, top < self.min_probability)
        answers = self.classes_[scores.argmax(axis=1)]
        return pd.DataFrame(
            {"answer": answers, "probability": top, "distance": distances, "reject": reasons}
        )

    def reject_curve(self, X: ArrayLike, y: ArrayLike) -> pd.DataFrame:
        """The error among accepted rows as each rule, alone, rejects more of them.

        Parameters
        ----------
        X, y : array
            Held-out rows and their classes. A row of a class that was never trained on is an
            error whenever it is accepted.

        Returns
        -------
        DataFrame
            For each `rule` and `threshold`, the share `rejected` and the `error` of the rest.
        """
        decided = self.decide(X)
        wrong = decided["answer"].to_numpy() != np.asarray(y)
        doubts = {"distance": decided["distance"], "ambiguity": -decided["probability"]}
        curves = []
        for rule, doubt in doubts.items():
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

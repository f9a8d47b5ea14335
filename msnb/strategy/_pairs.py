"""Many classes as pairs, each with its own few features."""

from dataclasses import dataclass
from itertools import combinations
from typing import Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy.special import logsumexp, softmax
from sklearn.base import BaseEstimator
from sklearn.pipeline import Pipeline, make_pipeline

from msnb._dataset import Dataset
from msnb._fitting import UsesGroups, checked_classes, fit_clone, groups_of, seeded
from msnb._resampling import out_of_fold
from msnb._results import Result
from msnb.classifiers import (
    LDA,
    ProbabilityClassifier,
    make_classifier,
    out_of_fold_scores,
    quality,
)
from msnb.metrics import confusion_counts
from msnb.parallel import run_tasks, task_seeds
from msnb.selection import SubsetSelector
from msnb.splits import kfold_splits
from msnb.strategy._fusion import probabilities


def couple(pairwise: np.ndarray, weights: np.ndarray | None = None) -> np.ndarray:
    """Class probabilities from those within each pair of classes (Somorjai's slides 23-27).

    p_m = 1 / (1 + sum over n of (1 / p_mn - 1)), normalised.

    Parameters
    ----------
    pairwise : array of shape (n_samples, n_classes, n_classes)
        At [row, m, n], the probability of m when it is m or n.
    weights : array of shape (n_classes, n_classes), optional
        A pair's odds are raised to this power, so a pair of weight zero has no say.

    Returns
    -------
    array of shape (n_samples, n_classes)

    Examples
    --------
    >>> couple(np.array([[[0.5, 0.8], [0.2, 0.5]]])).round(2)
    array([[0.8, 0.2]])
    """
    logs = np.log(np.maximum(pairwise, 1e-300))
    log_odds_against = logs.transpose(0, 2, 1) - logs
    if weights is not None:
        log_odds_against *= weights
    return softmax(-logsumexp(log_odds_against, axis=2), axis=1)


def few_feature_lda(max_features: int = 5) -> Pipeline:
    """LDA on the fewest features that make no leave-one-out error.

    Parameters
    ----------
    max_features : int
        Where the search stops if errors remain.

    Returns
    -------
    Pipeline
        Unfitted, for two classes.
    """
    return make_pipeline(SubsetSelector(max_features, beam=5, shortest=True), LDA("equal"))


class PairClassifier(UsesGroups, ProbabilityClassifier):
    """Fit an estimator on each pair of classes, and `couple` their probabilities.

    Parameters
    ----------
    estimator : name or estimator, optional
        By default `few_feature_lda()`, so that each pair has its own few features.
    weighted : bool
        Weigh each pair by its out-of-fold quality Q.
    random_state : int, optional
        Seeds each pair's estimator and folds.
    n_jobs : int or None
        Cores to use; -1 for all.

    Attributes
    ----------
    pairs_, estimators_ : list
        Each pair, as positions in `classes_`, and its fitted estimator.
    weights_ : array of shape (n_classes, n_classes)
        Each pair's weight.

    Examples
    --------
    >>> import msnb
    >>> iris = msnb.datasets.load("iris")
    >>> PairClassifier("lda").fit(iris.X, iris.y).pairs_
    [(0, 1), (0, 2), (1, 2)]
    """

    def __init__(
        self,
        estimator: str | BaseEstimator | None = None,
        weighted: bool = False,
        random_state: int | None = None,
        n_jobs: int | None = -1,
    ) -> None:
        self.estimator = estimator
        self.weighted = weighted
        self.random_state = random_state
        self.n_jobs = n_jobs

    def fit(self, X: ArrayLike, y: ArrayLike, groups: ArrayLike | None = None) -> Self:
        """Fit each pair on the rows of its two classes.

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
        X, codes = checked_classes(self, X, y)
        n_classes = len(self.classes_)
        self.pairs_ = list(combinations(range(n_classes), 2))
        template = few_feature_lda() if self.estimator is None else make_classifier(self.estimator)

        def fit_pair(task: tuple[tuple[int, int], int]) -> tuple[BaseEstimator, float]:
            pair, seed = task
            rows, labels = _rows_of_pair(codes, pair)
            subjects = groups_of(groups, rows)
            model = seeded(template, seed)
            weight = _quality(model, X[rows], labels, subjects, seed) if self.weighted else 1.0
            return fit_clone(model, X[rows], labels, subjects), weight

        tasks = zip(self.pairs_, task_seeds(self.random_state, len(self.pairs_)), strict=True)
        fitted = list(run_tasks(fit_pair, tasks, n_jobs=self.n_jobs, description="Pairs"))
        self.estimators_ = [model for model, _ in fitted]
        self.weights_ = np.ones((n_classes, n_classes))
        for (m, n), (_, weight) in zip(self.pairs_, fitted, strict=True):
            self.weights_[[m, n], [n, m]] = weight
        return self

    def pairwise(self, X: np.ndarray) -> np.ndarray:
        """The probabilities within each pair, as `couple` takes them.

        Parameters
        ----------
        X : array
            The rows to score.

        Returns
        -------
        array of shape (n_samples, n_classes, n_classes)
        """
        table = np.full((len(X), *self.weights_.shape), 0.5)
        for (m, n), model in zip(self.pairs_, self.estimators_, strict=True):
            table[:, m, n], table[:, n, m] = probabilities(model, X).T
        return table

    def _scores(self, X: np.ndarray) -> np.ndarray:
        return couple(self.pairwise(X), self.weights_)


def _rows_of_pair(codes: np.ndarray, pair: tuple[int, int]) -> tuple[np.ndarray, np.ndarray]:
    """The rows of two classes, and their labels as 0 and 1."""
    rows = np.flatnonzero(np.isin(codes, pair))
    return rows, (codes[rows] == pair[1]).astype(int)


def _quality(
    model: BaseEstimator, X: np.ndarray, labels: np.ndarray, groups: np.ndarray | None, seed: int
) -> float:
    def predict(train: np.ndarray, test: np.ndarray) -> np.ndarray:
        fitted = fit_clone(model, X[train], labels[train], groups_of(groups, train))
        return probabilities(fitted, X[test])

    return quality(out_of_fold(predict, kfold_splits(labels, groups, 3, seed)), labels)


@dataclass(frozen=True, kw_only=True, repr=False, eq=False)
class PairReport(Result):
    """Each pair's features, and how they do when only the LDAs leave a subject out.

    Attributes
    ----------
    pairs : DataFrame
        The `first` and `second` class, their `features` and their `loo_errors`.
    confusion : DataFrame
        How many subjects of each true class (rows) went to each class.
    optimistic_error : float
        The share that went wrong. Every subject helped to choose the features.
    """

    pairs: pd.DataFrame
    confusion: pd.DataFrame
    optimistic_error: float

    def headline(self) -> str:
        total = self.confusion.to_numpy().sum()
        return (
            f"With features chosen on all {total} subjects, leaving one out gets "
            f"{total - np.trace(self.confusion)} wrong ({self.optimistic_error:.1%}). That is "
            "optimistic, since each of them helped to choose the features."
        )

    def table(self) -> pd.DataFrame:
        return self.pairs


def pair_report(data: Dataset, max_features: int = 5, *, n_jobs: int | None = -1) -> PairReport:
    """Somorjai's table of each pair's features, and his confusion matrix, which is optimistic.

    Parameters
    ----------
    data : Dataset
        The study, already preprocessed. Replicates are averaged.
    max_features : int
        The most that one pair may use.
    n_jobs : int or None
        Cores to use; -1 for all.

    Returns
    -------
    PairReport
    """
    data = data.training().imputed().by_subject()
    codes = pd.Index(data.classes).get_indexer(data.y)
    model = PairClassifier(few_feature_lda(max_features), n_jobs=n_jobs).fit(data.X, codes)
    pairwise = model.pairwise(data.X)
    rows = []
    for (m, n), (selector, lda) in zip(model.pairs_, model.estimators_, strict=True):
        own, labels = _rows_of_pair(codes, (m, n))
        X = data.X[np.ix_(own, selector.columns_)]
        groups = groups_of(data.groups, own)
        one_at_a_time = kfold_splits(labels, groups, len(own))
        left_out = out_of_fold_scores(lda, X, labels, groups, one_at_a_time)
        pairwise[own, m, n], pairwise[own, n, m] = left_out.T
        features = ", ".join(map(str, data.features[selector.columns_]))
        rows.append((data.classes[m], data.classes[n], features, selector.loo_errors_))
    answers = couple(pairwise).argmax(axis=1)
    counts = confusion_counts(answers, codes, len(data.classes))
    return PairReport(
        simulated=data.simulated,
        pairs=pd.DataFrame(rows, columns=["first", "second", "features", "loo_errors"]),
        confusion=pd.DataFrame(counts, pd.Index(data.classes, name="class"), list(data.classes)),
        optimistic_error=float((answers != codes).mean()),
    )

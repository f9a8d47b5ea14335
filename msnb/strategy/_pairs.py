"""Many classes as pairs, each with its own few features."""

from dataclasses import dataclass
from itertools import combinations
from typing import Any, Self

import numpy as np
import pandas as pd
from scipy.special import logsumexp
from sklearn.pipeline import Pipeline, make_pipeline

from msnb._dataset import Dataset
from msnb._fitting import UsesGroups, checked_classes, fit_clone, groups_of, seeded
from msnb._results import Result
from msnb.classifiers import (
    LDA,
    ProbabilityClassifier,
    make_classifier,
    out_of_fold_scores,
    quality,
    softmax,
)
from msnb.parallel import run_tasks, task_seeds
from msnb.selection import SubsetSelector
from msnb.splits import kfold_splits
from msnb.strategy._fusion import probabilities


def couple(pairwise: np.ndarray, weights: np.ndarray | None = None) -> np.ndarray:
    """Class probabilities from `pairwise[row, m, n]`, the probability of m when it is m or n.

    p_m = 1 / (1 + sum over n of (1 / p_mn - 1)), normalised. A pair's odds are raised to the
    power of its weight, so a pair of weight zero has no say.
    """
    logs = np.log(np.maximum(pairwise, 1e-300))
    against = (logs.transpose(0, 2, 1) - logs) * (1 if weights is None else weights)
    return softmax(-logsumexp(against, axis=2))


def few_feature_lda(max_features: int = 5) -> Pipeline:
    """LDA on the fewest features, up to a limit, that make no leave-one-out error."""
    return make_pipeline(SubsetSelector(max_features, beam=5, shortest=True), LDA("equal"))


class PairClassifier(UsesGroups, ProbabilityClassifier):
    """Fit the estimator, by default `few_feature_lda()`, on each pair of classes, and couple them.

    weighted: weigh each pair by its out-of-fold quality Q, kept in `weights_`.
    """

    def __init__(
        self,
        estimator: Any = None,
        weighted: bool = False,
        random_state: int | None = None,
        n_jobs: int | None = -1,
    ) -> None:
        self.estimator, self.weighted = estimator, weighted
        self.random_state, self.n_jobs = random_state, n_jobs

    def fit(self, X: Any, y: Any, groups: Any = None) -> Self:
        X, codes = checked_classes(self, X, y)
        self.pairs_ = list(combinations(range(len(self.classes_)), 2))
        template = few_feature_lda() if self.estimator is None else make_classifier(self.estimator)

        def fit_pair(task: tuple[tuple[int, int], int]) -> tuple[Any, float]:
            pair, seed = task
            rows, model, weight = np.flatnonzero(np.isin(codes, pair)), seeded(template, seed), 1.0
            problem = X[rows], (codes[rows] == pair[1]).astype(int), groups_of(groups, rows)
            if self.weighted:
                scores = out_of_fold_scores(model, *problem, kfold_splits(*problem[1:], 3, seed))
                has_odds = hasattr(model, "predict_proba")
                weight = quality(scores if has_odds else softmax(scores), problem[1])
            return fit_clone(model, *problem), weight

        tasks = zip(self.pairs_, task_seeds(self.random_state, len(self.pairs_)), strict=True)
        fitted = list(run_tasks(fit_pair, tasks, n_jobs=self.n_jobs, description="Pairs"))
        self.estimators_ = [each[0] for each in fitted]
        self.weights_ = np.ones((len(self.classes_),) * 2)
        for (m, n), (_, weight) in zip(self.pairs_, fitted, strict=True):
            self.weights_[m, n] = self.weights_[n, m] = weight
        return self

    def pairwise(self, X: np.ndarray) -> np.ndarray:
        table = np.full((len(X), *self.weights_.shape), 0.5)
        for (m, n), model in zip(self.pairs_, self.estimators_, strict=True):
            table[:, m, n], table[:, n, m] = probabilities(model, X).T
        return table

    def _scores(self, X: np.ndarray) -> np.ndarray:
        return couple(self.pairwise(X), self.weights_)


@dataclass(frozen=True, kw_only=True, repr=False, eq=False)
class PairReport(Result):
    """Each pair's features, and the confusion matrix when only the LDAs leave a subject out."""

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
    """Somorjai's per-pair table and confusion matrix. Its error is optimistic."""
    data = data.training().imputed().by_subject()
    codes = pd.Index(data.classes).get_indexer(data.y)
    model = PairClassifier(few_feature_lda(max_features), n_jobs=n_jobs).fit(data.X, codes)
    pairwise, rows = model.pairwise(data.X), []
    for (m, n), (selector, lda) in zip(model.pairs_, model.estimators_, strict=True):
        own = np.flatnonzero(np.isin(codes, (m, n)))
        X = data.X[np.ix_(own, selector.columns_)]
        labels = codes[own] == n
        groups = groups_of(data.groups, own)
        folds = kfold_splits(labels, groups, len(own))
        pairwise[own, m, n], pairwise[own, n, m] = out_of_fold_scores(
            lda, X, labels * 1, groups, folds
        ).T
        features = ", ".join(map(str, data.features[selector.columns_]))
        rows.append((data.classes[m], data.classes[n], features, selector.loo_errors_))
    answers, counts = couple(pairwise).argmax(axis=1), np.zeros(model.weights_.shape, dtype=int)
    np.add.at(counts, (codes, answers), 1)
    return PairReport(
        simulated=data.simulated,
        pairs=pd.DataFrame(rows, columns=["first", "second", "features", "loo_errors"]),
        confusion=pd.DataFrame(counts, pd.Index(data.classes, name="class"), list(data.classes)),
        optimistic_error=float((answers != codes).mean()),
    )

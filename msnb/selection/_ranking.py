"""Ranking features one at a time."""

from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator
from sklearn.feature_selection import SelectorMixin
from sklearn.utils.validation import check_is_fitted

from msnb._errors import check_choice, check_count
from msnb._fitting import checked_classes
from msnb._jit import kernel
from msnb.classifiers import Forest
from msnb.parallel import blocks

RANKERS = ("welch", "wilcoxon", "forest", "each-class", "each-class-peaks")


def rank_features(
    X: np.ndarray,
    codes: np.ndarray,
    count: int,
    ranker: str = "welch",
    rows: np.ndarray | None = None,
    seed: int | None = 0,
) -> np.ndarray:
    """The positions of the best `count` columns, best first, judged on `rows` alone.

    welch: |Welch t|, or F for more than two classes.
    wilcoxon: the rank-sum statistic, or Kruskal and Wallis's.
    forest: the forest's Gini importance.
    each-class: the classes take turns to pick by |t| against the rest.
    each-class-peaks: the same, but points that a neighbour outranks come last.
    """
    check_choice("ranker", ranker, RANKERS)
    rows = np.arange(len(X)) if rows is None else rows
    codes = codes[rows]
    if ranker == "forest":
        scores = Forest(random_state=seed).fit(X[rows], codes).feature_importances_[None]
    elif ranker == "wilcoxon":
        # F on ranks orders features exactly as the tie-corrected rank statistics do.
        parts = (midranks(X[rows, block]) for block in blocks(X.shape[1], 200_000 // len(rows)))
        scores = np.hstack([_f_ratio(*_moments(r, np.arange(len(r)), codes)) for r in parts])
    else:
        moments = _moments(X, rows, codes)
        if len(moments[0]) == 2:
            scores = _welch(*moments)
        else:
            scores = _f_ratio(*moments) if ranker == "welch" else _against_rest(*moments)
    if ranker == "each-class-peaks":
        padded = np.pad(scores, ((0, 0), (1, 1)))
        scores = np.where(
            (scores > padded[:, :-2]) & (scores >= padded[:, 2:]), scores, -1 / (1 + scores)
        )
    turns = np.column_stack([_largest(each, count) for each in scores]).ravel()
    return turns[np.sort(np.unique(turns, return_index=True)[1])][:count]


class Selector(SelectorMixin, BaseEstimator):
    """A selector whose `fit` sets `columns_`, best first."""

    columns_: np.ndarray
    classes_: np.ndarray

    def _get_support_mask(self) -> np.ndarray:
        check_is_fitted(self, "columns_")
        mask = np.zeros(self.n_features_in_, dtype=bool)
        mask[self.columns_] = True
        return mask

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.target_tags.required = True
        return tags


class TopFeatures(Selector):
    """Keep the best `n_features` by one of `rank_features`' rankers."""

    def __init__(
        self, n_features: int = 50, ranker: str = "welch", random_state: int | None = None
    ) -> None:
        self.n_features, self.ranker, self.random_state = n_features, ranker, random_state

    def fit(self, X: Any, y: Any) -> Self:
        check_count("n_features", self.n_features)
        X, codes = checked_classes(self, X, y)
        self.columns_ = rank_features(
            X, codes, self.n_features, self.ranker, None, self.random_state
        )
        return self


def _largest(scores: np.ndarray, count: int) -> np.ndarray:
    count = min(count, len(scores))
    contenders = np.flatnonzero(scores >= np.partition(scores, -count)[-count])
    return contenders[np.argsort(-scores[contenders], kind="stable")[:count]]


def _ratio(between: np.ndarray, within: np.ndarray) -> np.ndarray:
    # The second term keeps a perfect feature finite and first; the third, a constant one last.
    return np.atleast_2d(between / (within + 1e-30 * between + 1e-300))


def _welch(counts: np.ndarray, means: np.ndarray, scatter: np.ndarray) -> np.ndarray:
    variance = (scatter / np.maximum(counts * (counts - 1), 1)).sum(axis=0)
    return _ratio((means[0] - means[1]) ** 2, variance)


def _f_ratio(counts: np.ndarray, means: np.ndarray, scatter: np.ndarray) -> np.ndarray:
    offsets = means - (counts * means).sum(axis=0) / counts.sum()
    return _ratio((counts * offsets**2).sum(axis=0), scatter.sum(axis=0))


def _against_rest(counts: np.ndarray, means: np.ndarray, scatter: np.ndarray) -> np.ndarray:
    offsets = means - (counts * means).sum(axis=0) / counts.sum()
    explained = counts * counts.sum() / (counts.sum() - counts) * offsets**2
    total = scatter.sum(axis=0) + (counts * offsets**2).sum(axis=0)
    return _ratio(explained, np.maximum(total - explained, 0))


def _moments(
    X: np.ndarray, rows: np.ndarray, codes: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Each class's size, means (from a common origin) and sums of squares, with no copy of X."""
    counts = np.bincount(codes)[:, None]
    sums, squares = np.zeros((2, len(counts), X.shape[1]))
    _accumulate(X, rows, codes, sums, squares)
    return counts, sums / counts, np.maximum(squares - sums**2 / counts, 0)


@kernel
def _accumulate(
    X: np.ndarray, rows: np.ndarray, codes: np.ndarray, sums: np.ndarray, squares: np.ndarray
) -> None:
    for start in range(0, X.shape[1], 1024):  # the sums stay in the nearest cache
        part = slice(start, start + 1024)
        origin = X[rows[0], part]
        for i in range(len(rows)):
            values, total, square = X[rows[i], part], sums[codes[i], part], squares[codes[i], part]
            for j in range(len(values)):
                offset = values[j] - origin[j]
                total[j] += offset
                square[j] += offset * offset


def midranks(X: np.ndarray) -> np.ndarray:
    columns = X.T.copy()
    return _share_ranks(columns, columns.argsort())


@kernel
def _share_ranks(columns: np.ndarray, order: np.ndarray) -> np.ndarray:
    n = columns.shape[1]
    ranks = np.empty((n, len(columns)))
    for j in range(len(columns)):
        start = 0
        for stop in range(1, n + 1):
            if stop == n or columns[j, order[j, stop]] != columns[j, order[j, start]]:
                for tied in range(start, stop):
                    ranks[order[j, tied], j] = (start + stop + 1) / 2
                start = stop
    return ranks

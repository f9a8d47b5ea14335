"""Ranking features one at a time."""

from typing import NamedTuple, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator
from sklearn.feature_selection import SelectorMixin
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted

from msnb._errors import check_choice, check_count
from msnb._fitting import Floats, Integers, Mask, checked_classes, checked_rows
from msnb.classifiers import Forest
from msnb.metrics import midranks
from msnb.parallel import blocks

RANKERS = ("welch", "wilcoxon", "forest", "each-class", "each-class-peaks")
"""The statistics by which `rank_features` can rank."""

_BLOCK = 60_000  # values that are copied at a time, so that they stay in the processor's cache


def rank_features(
    X: Floats,
    codes: Integers,
    count: int,
    ranker: str = "welch",
    rows: Integers | None = None,
    seed: int | None = 0,
) -> Integers:
    """Find the columns that best tell the classes apart, each on its own.

    Parameters
    ----------
    X : ndarray of shape (n_samples, n_features)
        The measurements, with no gaps.
    codes : ndarray of shape (n_samples,)
        Each row's class, counted from 0.
    count : int
        How many columns to return.
    ranker : str
        "welch": |Welch t|, or F for more than two classes.
        "wilcoxon": the rank-sum statistic, or Kruskal and Wallis's.
        "forest": the forest's Gini importance.
        "each-class": the classes take turns to pick by |t| against the rest.
        "each-class-peaks": the same, but points that a neighbour outranks come last.
    rows : ndarray, optional
        The positions of the training rows. No other row is looked at. By default, all.
    seed : int, optional
        Seeds the forest.

    Returns
    -------
    ndarray
        Column positions, best first.

    Examples
    --------
    >>> X = np.array([[1.0, 0.0], [3.0, 1.0], [2.0, 8.0], [4.0, 9.0]])
    >>> rank_features(X, np.array([0, 0, 1, 1]), 2).tolist()
    [1, 0]
    """
    check_choice("ranker", ranker, RANKERS)
    rows = np.arange(len(X)) if rows is None else rows
    scores = np.atleast_2d(_score(X, rows, codes[rows], ranker, seed))
    if ranker == "each-class-peaks":
        padded = np.pad(scores, ((0, 0), (1, 1)))
        is_peak = (scores > padded[:, :-2]) & (scores >= padded[:, 2:])
        scores = np.where(is_peak, scores, -1 / (1 + scores))  # below zero, in the same order
    turns = np.column_stack([_largest(each, count) for each in scores]).ravel()
    _, first_turns = np.unique(turns, return_index=True)
    return turns[np.sort(first_turns)][:count]


class Selector(SelectorMixin, BaseEstimator):
    """A selector whose `fit` sets `columns_`, best first."""

    columns_: Integers
    classes_: np.ndarray

    def transform(self, X: ArrayLike) -> Floats:
        """Keep the chosen columns of `X`, in their order there."""
        if type(X) is np.ndarray and X.dtype == np.float64:
            # scikit-learn's own way takes as long as a small fit.
            return checked_rows(self, X).take(np.sort(self.columns_), axis=1)
        return super().transform(X)

    def _get_support_mask(self) -> Mask:
        check_is_fitted(self, "columns_")
        mask = np.zeros(self.n_features_in_, dtype=bool)
        mask[self.columns_] = True
        return mask

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.target_tags.required = True
        return tags


class TopFeatures(Selector):
    """Keep the features that rank best: `rank_features` as a step of a pipeline.

    Parameters
    ----------
    n_features : int
        How many to keep.
    ranker : str
        One of `RANKERS`; see `rank_features`.
    random_state : int, optional
        Seeds the "forest" ranker.

    Attributes
    ----------
    columns_ : ndarray
        The positions of the kept columns, best first.
    """

    def __init__(
        self, n_features: int = 50, ranker: str = "welch", random_state: int | None = None
    ) -> None:
        self.n_features = n_features
        self.ranker = ranker
        self.random_state = random_state

    def fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        """Rank the features.

        Parameters
        ----------
        X, y : array-like
            The training rows and their classes.

        Returns
        -------
        self
        """
        check_count("n_features", self.n_features)
        X, codes = checked_classes(self, X, y)
        self.columns_ = rank_features(
            X, codes, self.n_features, self.ranker, seed=self.random_state
        )
        return self


class _Moments(NamedTuple):
    """A row for each class: its size, its means from a common origin, and its sums of squares."""

    counts: Integers
    means: Floats
    scatter: Floats

    @classmethod
    def of(cls, X: Floats, rows: Integers, codes: Integers) -> Self:
        counts = np.bincount(codes)
        sums = np.zeros((len(counts), X.shape[1]))
        squares = np.zeros_like(sums)
        origin = X[rows[0]].astype(float)
        for code, count in enumerate(counts):
            members = rows[codes == code]
            for part in blocks(X.shape[1], max(_BLOCK // max(count, 1), 256)):
                values = X[members, part].astype(float, copy=False)
                values -= origin[part]
                sums[code, part] = values.sum(axis=0)
                squares[code, part] = np.einsum("ij,ij->j", values, values)
        means = sums / counts[:, None]
        return cls(counts[:, None], means, np.maximum(squares - sums * means, 0))

    def welch(self) -> Floats:
        """Welch's t, squared."""
        variances = self.scatter / np.maximum(self.counts * (self.counts - 1), 1)
        return _ratio((self.means[0] - self.means[1]) ** 2, variances.sum(axis=0))

    def f_ratio(self) -> Floats:
        """F, but for a constant factor."""
        return _ratio(self._between().sum(axis=0), self.scatter.sum(axis=0))

    def against_rest(self) -> Floats:
        """A row for each class: its squared t against all the others, but for a constant factor."""
        n = self.counts.sum()
        explained = self._between() * n / (n - self.counts)
        total = self.scatter.sum(axis=0) + self._between().sum(axis=0)
        return _ratio(explained, np.maximum(total - explained, 0))

    def _between(self) -> Floats:
        grand_mean = (self.counts * self.means).sum(axis=0) / self.counts.sum()
        return self.counts * (self.means - grand_mean) ** 2


def _score(X: Floats, rows: Integers, codes: Integers, ranker: str, seed: int | None) -> Floats:
    """A score for each feature, or a row of them for each class. Higher is better."""
    if ranker == "forest":
        return Forest(random_state=seed).fit(X[rows], codes).feature_importances_
    if ranker == "wilcoxon":
        # F on ranks orders features exactly as the tie-corrected rank statistics do.
        parts = blocks(X.shape[1], _BLOCK // len(rows))
        ranks = (midranks(X[rows, part].T).T for part in parts)
        every_row = np.arange(len(rows))
        return np.hstack([_Moments.of(each, every_row, codes).f_ratio() for each in ranks])
    moments = _Moments.of(X, rows, codes)
    if len(moments.counts) == 2:
        return moments.welch()
    return moments.f_ratio() if ranker == "welch" else moments.against_rest()


def _largest(scores: Floats, count: int) -> Integers:
    count = min(count, len(scores))
    contenders = np.flatnonzero(scores >= np.partition(scores, -count)[-count])
    return contenders[np.argsort(-scores[contenders], kind="stable")[:count]]


def _ratio(between: Floats, within: Floats) -> Floats:
    # The second term keeps a perfect feature finite and first; the third, a constant one last.
    return between / (within + 1e-30 * between + 1e-300)

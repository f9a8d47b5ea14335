"""A panel's classifier, in plain arrays: a weighted sum of a few raw features."""

from dataclasses import dataclass
from itertools import combinations
from typing import Self

import numpy as np

from msnb.audit._tables import Standardiser, TableScale
from msnb.audit._views import best_features, shares

_CANDIDATES = 500
_UNDETECTED = -4  # standard deviations from the mean
_PRIOR_ROWS = 50  # correlations are shrunk as if so many further rows had shown none


@dataclass(frozen=True, eq=False)
class PanelRule:
    """Log odds from a few features, each of which is read without regard to any other.

    Methods take the raw values of `columns` alone, in that order.

    Attributes
    ----------
    columns : ndarray
        Positions among the study's features, in the order in which they were chosen.
    logged : ndarray
        Which of them enter as their natural logarithm.
    zero_is_gap : bool
        Whether zero means "not detected".
    fill : ndarray
        What stands for each, after any logarithm, where it is missing or not detected.
    weights : ndarray of shape (n_columns, n_classes)
    intercepts : ndarray of shape (n_classes,)
        Probabilities assume that the classes are equally common.
    """

    columns: np.ndarray
    logged: np.ndarray
    zero_is_gap: bool
    fill: np.ndarray
    weights: np.ndarray
    intercepts: np.ndarray

    def gaps(self, X: np.ndarray) -> np.ndarray:
        """Which values are missing or not detected."""
        return self._scale().gaps(X)

    def values(self, X: np.ndarray) -> np.ndarray:
        """The terms of the sum, before their weights."""
        return np.where(self.gaps(X), self.fill, self._scale().unnormalised(X))

    def probabilities(self, X: np.ndarray) -> np.ndarray:
        """A column for each class."""
        return shares(self.values(X) @ self.weights + self.intercepts)

    def _scale(self) -> TableScale:
        return TableScale(self.logged, self.zero_is_gap, np.full(len(self.logged), np.nan))


@dataclass(frozen=True, eq=False)
class NestedPanels:
    """Linear discriminants on the first feature, on the first two, and so on.

    Each feature adds one axis, at right angles to those before it, so all sizes are fitted at once.

    Attributes
    ----------
    columns, fill : ndarray
        As for `PanelRule`.
    axes : ndarray of shape (n_columns, n_columns)
        Upper triangular. It takes values to where each class is a round cloud of unit spread.
    class_means : ndarray of shape (n_columns, n_classes)
        Along those axes.
    """

    columns: np.ndarray
    fill: np.ndarray
    axes: np.ndarray
    class_means: np.ndarray

    @classmethod
    def learn(cls, values: np.ndarray, codes: np.ndarray, size: int) -> Self:
        """Choose up to `size` columns of values that are on their scale, with NaN for gaps."""
        found = Standardiser.learn(values)
        spread = np.where(np.isfinite(found.spread), found.spread, 1)
        Z = found.apply(values)
        fill = _fill_gaps(Z, np.isnan(values), codes)
        candidates = best_features(Z, codes, _CANDIDATES)
        means, residuals, within = _within_classes(Z[:, candidates], codes)
        order, root = _forward_selection(means, residuals, min(size, len(candidates)))
        columns = candidates[order]
        unit = spread[columns] * within[order]
        axes = np.linalg.inv(root) / unit[:, None]
        centres = found.centre[columns] + means[:, order] * unit
        return cls(columns, (found.centre + fill * spread)[columns], axes, (centres @ axes).T)

    def log_odds(self, values: np.ndarray, sizes: np.ndarray) -> np.ndarray:
        """By size, row and class."""
        chosen = values[:, self.columns]
        places = np.where(np.isnan(chosen), self.fill, chosen) @ self.axes
        middle = self.class_means.mean(axis=1, keepdims=True)
        offsets = self.class_means - middle
        by_axis = offsets[:, None] * ((places.T - middle)[:, :, None] - offsets[:, None] / 2)
        return by_axis.cumsum(axis=0)[sizes - 1]

    def rule(self, scale: TableScale, size: int, temperature: float) -> PanelRule:
        """The panel of one size, with its log odds multiplied by `temperature`."""
        columns = self.columns[:size]
        means = self.class_means[:size]
        middle = means.mean(axis=1, keepdims=True)
        offsets = means - middle
        return PanelRule(
            columns=columns,
            logged=scale.logged[columns],
            zero_is_gap=scale.zero_is_gap,
            fill=self.fill[:size],
            weights=temperature * self.axes[:size, :size] @ offsets,
            intercepts=-temperature * (offsets * (middle + offsets / 2)).sum(axis=0),
        )


def _fill_gaps(Z: np.ndarray, gaps: np.ndarray, codes: np.ndarray) -> np.ndarray:
    """Move gaps in Z from the mean to far below it wherever that parts the classes better.

    A gap may be an accident or may mean that there was too little to detect. Returns where each
    column's gaps now stand.
    """
    fill = np.zeros(Z.shape[1])
    gappy = np.flatnonzero(gaps.any(axis=0))
    if len(gappy):
        at_mean = Z[:, gappy]
        far_below = np.where(gaps[:, gappy], _UNDETECTED, at_mean)
        as_is, lowered = (_within_classes(each, codes)[0].std(0) for each in (at_mean, far_below))
        fill[gappy[lowered > as_is]] = _UNDETECTED
        Z[:, gappy] = np.where(lowered > as_is, far_below, at_mean)
    return fill


def _within_classes(Z: np.ndarray, codes: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Class means and residuals, in units of each column's spread within classes, and that unit."""
    members = np.eye(codes.max() + 1)[codes]
    means = members.T @ Z / members.sum(axis=0)[:, None]
    residuals = Z - means[codes]
    # The small addition keeps a column that is still within classes from having no unit.
    within = np.sqrt(np.einsum("ij,ij->j", residuals, residuals) / len(Z) + 0.02)
    return means / within, residuals / within, within


def _forward_selection(
    means: np.ndarray, residuals: np.ndarray, size: int
) -> tuple[np.ndarray, np.ndarray]:
    """Add the column that most parts the classes which are still close, given those before it.

    Returns the columns and the Cholesky factor of their shrunken correlations. A near copy of a
    chosen column adds little, and one that cancels its noise, such as dilution, adds much.
    """
    n_classes, n_columns = means.shape
    first, second = np.array(list(combinations(range(n_classes), 2))).T
    unexplained = means[first] - means[second]
    variances = np.ones(n_columns)
    squared_distances = np.zeros(len(first))
    factor = np.zeros((size, n_columns))
    order = np.zeros(size, dtype=int)
    for step in range(size):
        # A pair's error falls about as exp(-D^2 / 8), for a Mahalanobis distance D.
        needs = np.exp((squared_distances.min() - squared_distances) / 8)
        gains = needs @ unexplained**2 / variances
        gains[order[:step]] = -1
        best = gains.argmax()
        order[step] = best
        correlations = residuals[:, best] @ residuals / (len(residuals) + _PRIOR_ROWS)
        spread = np.sqrt(variances[best])
        factor[step] = (correlations - factor[:step, best] @ factor[:step]) / spread
        added = unexplained[:, best] / spread
        squared_distances += added**2
        unexplained -= np.outer(added, factor[step])
        variances = np.maximum(variances - factor[step] ** 2, 1e-9)
        factor[step, best] = spread
    return order, np.triu(factor[:, order])

"""Steps that learn nothing: each output row depends on that row alone."""

from typing import Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, TransformerMixin

from msnb._errors import check_count
from msnb._fitting import checked_rows
from msnb.preprocessing._arrays import checked_axis, merge_neighbours, mirrored_log, normalise_area


class Step(TransformerMixin, BaseEstimator):
    """A transformer that is given checked arrays."""

    def fit(self, X: ArrayLike, y: ArrayLike | None = None) -> Self:
        """Learn whatever the step needs from the training rows.

        Parameters
        ----------
        X : array of shape (n_samples, n_points)
        y : ignored

        Returns
        -------
        self
        """
        self._learn(self._checked(X, fitting=True))
        return self

    def transform(self, X: ArrayLike) -> np.ndarray:
        """Apply the step.

        Parameters
        ----------
        X : array of shape (n_samples, n_points)

        Returns
        -------
        ndarray of shape (n_samples, n_features)
        """
        return self._apply(self._checked(X, fitting=False))

    def _checked(self, X: ArrayLike, fitting: bool) -> np.ndarray:
        return checked_rows(self, X, fitting)

    def _learn(self, X: np.ndarray) -> None:
        pass

    def _apply(self, X: np.ndarray) -> np.ndarray:
        raise NotImplementedError


class RowwiseStep(Step):
    """A step that cannot leak. A pipeline's leading run of them is computed once."""

    def note(self, X: np.ndarray) -> str:
        """Say what the user should know about the step's effect on these rows.

        Parameters
        ----------
        X : ndarray of shape (n_samples, n_points)

        Returns
        -------
        str
            A sentence, or nothing.
        """
        return ""


class Log(RowwiseStep):
    """Natural log, mirrored below a knee so that zeros and negative values keep their order.

    Parameters
    ----------
    knee : float, optional
        By default each row's smallest positive value, or the size of its most negative one if
        that is larger. So positive rows get the plain log, and zero counts as half the knee.

    Examples
    --------
    >>> np.exp(Log().fit_transform([[0, 4, 16]])).round(6)
    array([[ 2.,  4., 16.]])
    """

    def __init__(self, knee: float | None = None) -> None:
        self.knee = knee

    def note(self, X: np.ndarray) -> str:
        rows = int((X.min(axis=1) <= 0).sum())
        if not rows:
            return ""
        return (
            f"{rows} of {len(X)} samples hold zeros or negative values; there the log is "
            "mirrored below a knee, which keeps their order and clips nothing."
        )

    def _apply(self, X: np.ndarray) -> np.ndarray:
        return mirrored_log(X, self.knee)


class NormaliseArea(RowwiseStep):
    """Scale each spectrum to a mean absolute intensity of one, so that all have the same area.

    Parameters
    ----------
    axis : array of shape (n_points,), optional
        The positions of the columns. By default they are evenly spaced.
    """

    def __init__(self, axis: ArrayLike | None = None) -> None:
        self.axis = axis

    def _apply(self, X: np.ndarray) -> np.ndarray:
        return normalise_area(X, self.axis)


class Derivative(RowwiseStep):
    """The derivative per point, after Savitzky and Golay 1964, Anal Chem 36:1627.

    Parameters
    ----------
    order : int
        Which derivative. The local polynomial is one degree higher.
    window : int
        How many points each polynomial is fitted to.
    """

    def __init__(self, order: int = 1, window: int = 9) -> None:
        self.order = order
        self.window = window

    def _apply(self, X: np.ndarray) -> np.ndarray:
        from scipy.signal import savgol_filter  # slow to import

        check_count("The derivative's window", self.window, least=self.order + 2)
        window = min(self.window, X.shape[1])
        return savgol_filter(X, window, min(self.order + 1, window - 1), deriv=self.order)


class RankOrder(RowwiseStep):
    """Replace each intensity by its rank within the spectrum, as a share of the points."""

    def _apply(self, X: np.ndarray) -> np.ndarray:
        from scipy.stats import rankdata  # slow to import

        return rankdata(X, axis=1) / X.shape[1]


class MergeNeighbours(RowwiseStep):
    """Replace each run of adjacent points by its mean.

    Parameters
    ----------
    axis : array of shape (n_points,), optional
        The positions of the columns. By default they are evenly spaced.
    width : int
        How many points make a run. The last run may be shorter.

    Attributes
    ----------
    axis_ : ndarray of shape (n_features,)
        The mean position of each run.
    """

    def __init__(self, axis: ArrayLike | None = None, width: int = 5) -> None:
        self.axis = axis
        self.width = width

    def _learn(self, X: np.ndarray) -> None:
        self.axis_ = merge_neighbours(checked_axis(self.axis, X), self.width)

    def _apply(self, X: np.ndarray) -> np.ndarray:
        return merge_neighbours(X, self.width)

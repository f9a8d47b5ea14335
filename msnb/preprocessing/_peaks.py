"""Wu's peak rule, and one feature for each peak that the training spectra share."""

import numpy as np
from numpy.typing import ArrayLike

from msnb._errors import NotEstimableError
from msnb._jit import kernel
from msnb.preprocessing._arrays import checked_axis
from msnb.preprocessing._rowwise import Step


def find_peaks(Y: ArrayLike) -> np.ndarray:
    """Mark the peaks of spectra, by the rule of Wu et al.

    Parameters
    ----------
    Y : array of shape (n_spectra, n_points) or (n_points,)
        The intensities.

    Returns
    -------
    ndarray of bool, shaped like `Y`
        True where 4 of the 5 steps to a point's left rise and 4 of the 5 to its right fall.

    Examples
    --------
    >>> np.flatnonzero(find_peaks([0, 1, 2, 3, 4, 5, 4, 3, 2, 1, 0]))
    array([5])
    """
    rows = np.ascontiguousarray(np.atleast_2d(Y), dtype=float)
    return np.array([_peaks(y) for y in rows]).reshape(np.shape(Y))


class PeakFeatures(Step):
    """A spectrum's height in each run of points where enough training spectra have a peak.

    Parameters
    ----------
    axis : array of shape (n_points,), optional
        The positions of the columns, from which the features are named.
    tolerance : int
        A spectrum votes for every point within so many points of one of its peaks.
    min_share : float
        The share of the training spectra that must vote for a point. More gives fewer features.

    Attributes
    ----------
    runs_ : ndarray of shape (n_features, 2)
        The start and stop column of each feature.
    axis_ : ndarray of shape (n_features,)
        The position of each run's middle.
    """

    def __init__(
        self, axis: ArrayLike | None = None, tolerance: int = 5, min_share: float = 0.5
    ) -> None:
        self.axis = axis
        self.tolerance = tolerance
        self.min_share = min_share

    def _learn(self, X: np.ndarray) -> None:
        shared = _votes(X, self.tolerance) >= self.min_share * len(X)
        self.runs_ = np.flatnonzero(np.diff(shared, prepend=False, append=False)).reshape(-1, 2)
        if not len(self.runs_):
            raise NotEstimableError(
                f"No peak is shared by {self.min_share:.0%} of the training spectra. Align them, "
                "lower min_share, or keep every point with wu_pipeline(axis, peaks=False)."
            )
        self.axis_ = checked_axis(self.axis, X)[(self.runs_.sum(axis=1) - 1) // 2]

    def _apply(self, X: np.ndarray) -> np.ndarray:
        return _heights(X, self.runs_)


@kernel
def _peaks(y: np.ndarray) -> np.ndarray:
    is_peak = np.zeros(len(y), dtype=np.bool_)
    for start in range(len(y) - 10):
        rises = 0
        falls = 0
        for step in range(5):
            rises += y[start + step + 1] > y[start + step]
            falls += y[start + step + 6] < y[start + step + 5]
        is_peak[start + 5] = (rises >= 4) & (falls >= 4)
    return is_peak


@kernel
def _votes(X: np.ndarray, tolerance: int) -> np.ndarray:
    votes = np.zeros(X.shape[1], dtype=np.int64)
    for row in range(len(X)):
        is_peak = _peaks(X[row])
        voted_to = 0
        for point in range(len(votes)):
            if is_peak[point]:
                stop = min(point + tolerance + 1, len(votes))
                for near in range(max(point - tolerance, voted_to), stop):
                    votes[near] += 1
                voted_to = stop
    return votes


@kernel
def _heights(X: np.ndarray, runs: np.ndarray) -> np.ndarray:
    heights = np.empty((len(X), len(runs)))
    for row in range(len(X)):
        for run in range(len(runs)):
            top = -np.inf
            for point in range(runs[run, 0], runs[run, 1]):
                top = max(top, X[row, point])
            heights[row, run] = top
    return heights

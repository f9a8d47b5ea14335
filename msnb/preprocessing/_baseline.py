"""Estimating a baseline, and removing it."""

import numpy as np
from numpy.typing import ArrayLike

from msnb._errors import check_choice
from msnb.preprocessing._arrays import checked_axis
from msnb.preprocessing._lowess import place_windows, smooth
from msnb.preprocessing._rowwise import RowwiseStep


class RemoveBaseline(RowwiseStep):
    """Subtract each spectrum's own baseline.

    Parameters
    ----------
    axis : array of shape (n_points,), optional
        The positions of the columns. By default they are evenly spaced.
    method : {"lowess", "snip", "asls"}
        Robust local lines (see `lowess_baseline`), or pybaselines' peak clipping or asymmetric
        least squares.
    window : int
        The baseline's scale, in points. A wider window gives a stiffer baseline.
    delta : float, optional
        For LOWESS, the distance on the axis between fits, as in `lowess_baseline`.
    """

    def __init__(
        self,
        axis: ArrayLike | None = None,
        method: str = "lowess",
        window: int = 1000,
        delta: float | None = None,
    ) -> None:
        self.axis = axis
        self.method = method
        self.window = window
        self.delta = delta

    def _learn(self, X: np.ndarray) -> None:
        check_choice("baseline method", self.method, ("lowess", "snip", "asls"))
        self._windows = place_windows(checked_axis(self.axis, X), self.window, self.delta)

    def _apply(self, X: np.ndarray) -> np.ndarray:
        baselines = self._baselines(X)
        return np.subtract(X, baselines, out=baselines)

    def _baselines(self, X: np.ndarray) -> np.ndarray:
        if self.method == "lowess":
            return smooth(self._windows, X)
        from pybaselines import Baseline

        fitter = Baseline(checked_axis(self.axis, X))
        window = min(self.window, X.shape[1])
        if self.method == "snip":
            half_window = max(1, window // 10)
            return np.array([fitter.snip(y, half_window, decreasing=True)[0] for y in X])
        # Whittaker's smoother passes features wider than about 2 pi lam^(1/4) points.
        return np.array([fitter.asls(y, lam=(window / (2 * np.pi)) ** 4)[0] for y in X])


def estimate_baseline(
    axis: ArrayLike, Y: ArrayLike, method: str = "lowess", window: int = 1000
) -> np.ndarray:
    """Estimate the baselines that `RemoveBaseline` would subtract, so that they can be drawn.

    Parameters
    ----------
    axis, method, window
        As for `RemoveBaseline`.
    Y : array of shape (n_spectra, n_points) or (n_points,)
        The intensities.

    Returns
    -------
    ndarray
        The baselines, shaped like `Y`.
    """
    rows = np.atleast_2d(np.asarray(Y, dtype=float))
    return RemoveBaseline(axis, method, window).fit(rows)._baselines(rows).reshape(np.shape(Y))

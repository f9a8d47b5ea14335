"""Estimating a baseline, and removing it."""

from typing import Any

import numpy as np

from msnb._errors import check_choice
from msnb.preprocessing._lowess import make_plan, smooth
from msnb.preprocessing._rowwise import RowwiseStep, checked_axis


class RemoveBaseline(RowwiseStep):
    """Subtract a baseline by "lowess", "snip" or "asls". `window` is its scale, in points."""

    def __init__(self, axis: Any = None, method: str = "lowess", window: int = 1000) -> None:
        self.axis, self.method, self.window = axis, method, window

    def _learn(self, X: np.ndarray) -> None:
        check_choice("baseline method", self.method, ("lowess", "snip", "asls"))
        self._plan = make_plan(checked_axis(self.axis, X), self.window)

    def _apply(self, X: np.ndarray) -> np.ndarray:
        baselines = self._baselines(X)
        return np.subtract(X, baselines, out=baselines)

    def _baselines(self, X: np.ndarray) -> np.ndarray:
        if self.method == "lowess":
            return smooth(self._plan, X)
        from pybaselines import Baseline

        fitter = Baseline(self._plan.axis if self.axis is None else np.asarray(self.axis))
        window = min(self.window, X.shape[1])
        if self.method == "snip":
            half_window = max(1, window // 10)
            return np.array([fitter.snip(y, half_window, decreasing=True)[0] for y in X])
        # Whittaker's smoother passes features wider than about 2 pi lam^(1/4) points.
        return np.array([fitter.asls(y, lam=(window / (2 * np.pi)) ** 4)[0] for y in X])


def estimate_baseline(axis: Any, Y: Any, method: str = "lowess", window: int = 1000) -> np.ndarray:
    """The baselines that `RemoveBaseline` would subtract, shaped like Y."""
    rows = np.atleast_2d(np.asarray(Y, dtype=float))
    return RemoveBaseline(axis, method, window).fit(rows)._baselines(rows).reshape(np.shape(Y))

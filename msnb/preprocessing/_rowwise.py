"""Steps that learn nothing: each output row depends on that row alone."""

from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, TransformerMixin

from msnb._errors import BadRowsError, InputError, check_count
from msnb._fitting import checked_rows


class Step(TransformerMixin, BaseEstimator):
    """A transformer that is given checked arrays."""

    def fit(self, X: Any, y: Any = None) -> Self:
        self._learn(checked_rows(self, X, fitting=True))
        return self

    def transform(self, X: Any) -> np.ndarray:
        return self._apply(checked_rows(self, X))

    def _learn(self, X: np.ndarray) -> None:
        pass

    def _apply(self, X: np.ndarray) -> np.ndarray:
        raise NotImplementedError


class RowwiseStep(Step):
    """A step that cannot leak. A pipeline's leading run of them is computed once."""

    def note(self, X: np.ndarray) -> str:
        """Anything that the user should be told about what the step does to these rows."""
        return ""


def checked_axis(axis: Any, X: np.ndarray) -> np.ndarray:
    """The axis of X's columns; with none given, their positions."""
    positions = np.arange(X.shape[-1], dtype=float) if axis is None else np.asarray(axis, float)
    if positions.shape != X.shape[-1:] or not np.isfinite(positions).all():
        raise InputError(
            f"The axis has {positions.size} points and the spectra have {X.shape[-1]}. "
            "Give one finite position for each column, from the same selection of the data."
        )
    return positions


class Log(RowwiseStep):
    """Natural log, mirrored below a knee so that zeros and negative values keep their order.

    Unless given, a row's knee is its smallest positive value, or the size of its most negative
    one if that is larger. So positive rows get the plain log, and zero counts as half the knee.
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
        if self.knee is not None and self.knee <= 0:
            raise InputError(f"The log's knee must be positive, not {self.knee}.")
        with np.errstate(divide="ignore", invalid="ignore"):
            logs = np.log(X)
        lowest = X.min(axis=1)
        for row in np.flatnonzero(lowest <= (self.knee or 0)):
            values = X[row]
            smallest = values[values > 0].min() if values.max() > 0 else 1.0
            knee = self.knee or max(smallest, -lowest[row])
            below = values < knee
            logs[row, below] = np.log(knee) - np.log(2 - values[below] / knee)
        return logs


class NormaliseArea(RowwiseStep):
    """Scale each spectrum to a mean absolute intensity of one, so that all have the same area."""

    def __init__(self, axis: Any = None) -> None:
        self.axis = axis

    def _apply(self, X: np.ndarray) -> np.ndarray:
        widths = np.abs(np.gradient(checked_axis(self.axis, X))) if X.shape[1] > 1 else np.ones(1)
        areas = (np.abs(X) * widths).sum(axis=1) / widths.sum()
        if not areas.all():
            problem = "are empty, and have no area to scale. Leave them out"
            raise BadRowsError(np.flatnonzero(areas == 0).tolist(), problem)
        return X / areas[:, None]


class Derivative(RowwiseStep):
    """The Savitzky-Golay derivative of the given order, per point."""

    def __init__(self, order: int = 1, window: int = 9) -> None:
        self.order, self.window = order, window

    def _apply(self, X: np.ndarray) -> np.ndarray:
        from scipy.signal import savgol_filter  # slow to import

        check_count("The derivative's window", self.window, least=self.order + 2)
        window = min(self.window, X.shape[1])
        return savgol_filter(X, window, min(self.order + 1, window - 1), deriv=self.order)


class RankOrder(RowwiseStep):
    """Replace each intensity by its rank within the spectrum, as a share of the points."""

    def _apply(self, X: np.ndarray) -> np.ndarray:
        from scipy.stats import rankdata

        return rankdata(X, axis=1) / X.shape[1]


class MergeNeighbours(RowwiseStep):
    """The mean of each run of `width` adjacent points."""

    def __init__(self, axis: Any = None, width: int = 5) -> None:
        self.axis, self.width = axis, width

    def _learn(self, X: np.ndarray) -> None:
        check_count("width", self.width)
        self.axis_ = self._apply(checked_axis(self.axis, X)[None])[0]

    def _apply(self, X: np.ndarray) -> np.ndarray:
        starts = np.arange(0, X.shape[1], self.width)
        return np.add.reduceat(X, starts, axis=1) / np.diff(starts, append=X.shape[1])

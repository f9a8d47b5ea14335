"""What the row-wise steps do, on plain arrays. A saved model uses these without scikit-learn."""

import numpy as np
from numpy.typing import ArrayLike

from msnb._errors import BadRowsError, InputError, check_count


def checked_axis(axis: ArrayLike | None, X: np.ndarray) -> np.ndarray:
    """The axis of X's columns; with none given, their positions."""
    positions = np.arange(X.shape[-1], dtype=float) if axis is None else np.asarray(axis, float)
    if positions.shape != X.shape[-1:] or not np.isfinite(positions).all():
        raise InputError(
            f"The axis has {positions.size} points and the spectra have {X.shape[-1]}. "
            "Give one finite position for each column, from the same selection of the data."
        )
    return positions


def mirrored_log(X: np.ndarray, knee: float | None = None) -> np.ndarray:
    """The natural log of each row, mirrored below a knee, as `Log` describes."""
    if knee is not None and knee <= 0:
        raise InputError(f"The log's knee must be positive, not {knee}.")
    with np.errstate(divide="ignore", invalid="ignore"):
        logs = np.log(X)
    lowest = X.min(axis=1)
    for row in np.flatnonzero(lowest <= (knee or 0)):
        values = X[row]
        smallest_positive = values[values > 0].min() if values.max() > 0 else 1.0
        own_knee = knee or max(smallest_positive, -lowest[row])
        below = values < own_knee
        logs[row, below] = np.log(own_knee) - np.log(2 - values[below] / own_knee)
    return logs


def normalise_area(X: np.ndarray, axis: ArrayLike | None = None) -> np.ndarray:
    """Each row divided by its mean absolute intensity along the axis."""
    widths = np.abs(np.gradient(checked_axis(axis, X))) if X.shape[1] > 1 else np.ones(1)
    areas = (np.abs(X) * widths).sum(axis=1) / widths.sum()
    if not areas.all():
        problem = "are empty, and have no area to scale. Leave them out"
        raise BadRowsError(np.flatnonzero(areas == 0).tolist(), problem)
    return X / areas[:, None]


def merge_neighbours(X: np.ndarray, width: int) -> np.ndarray:
    """The mean of each run of `width` adjacent points, of spectra in rows or of their axis."""
    check_count("width", width)
    starts = np.arange(0, X.shape[-1], width)
    return np.add.reduceat(X, starts, axis=-1) / np.diff(starts, append=X.shape[-1])

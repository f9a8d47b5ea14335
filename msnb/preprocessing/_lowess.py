"""Cleveland's LOWESS as R computes it, for many spectra on one axis."""

from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from msnb._errors import InputError, check_count
from msnb._jit import kernel
from msnb.parallel import blocks, run_tasks
from msnb.preprocessing._arrays import checked_axis

_ROBUSTNESS_PASSES = 3
_WU_WINDOW = 1000


class Windows(NamedTuple):
    """Where lines are fitted and with which weights. It depends on the axis alone."""

    axis: np.ndarray  # rising
    order: np.ndarray | slice  # of the columns that makes it so
    anchors: np.ndarray  # the points at which a line is fitted
    starts: np.ndarray  # of each anchor's window
    weights: np.ndarray  # a row for each anchor, padded with zeros


def lowess_baseline(
    axis: ArrayLike,
    Y: ArrayLike,
    window: int = 1000,
    n_jobs: int | None = -1,
    *,
    delta: float | None = None,
) -> np.ndarray:
    """Estimate each spectrum's baseline by robust local lines.

    This is R's ``lowess(axis, y, f = window / length(y), delta = delta)``, after Cleveland 1979,
    J Am Stat Assoc 74:829.

    Parameters
    ----------
    axis : array of shape (n_points,)
        The positions that the spectra share.
    Y : array of shape (n_spectra, n_points) or (n_points,)
        The intensities.
    window : int
        How many neighbouring points each line is fitted to. A narrow window follows the peaks.
    n_jobs : int
        Cores to use; -1 is all.
    delta : float, optional
        The distance on the axis from one fit to the next; points between are interpolated, and
        0 fits them all. By default it is R's 1% of the range, shortened so that the window acts:
        to a quarter of a window under 1000 points, and to two windows otherwise.

    Returns
    -------
    ndarray
        The baselines, shaped like `Y`.

    Examples
    --------
    >>> y = np.arange(9.0)
    >>> y[4] += 50
    >>> lowess_baseline(np.arange(9), y, window=9).round(1)
    array([0., 1., 2., 3., 4., 5., 6., 7., 8.])
    """
    rows = np.atleast_2d(np.asarray(Y, dtype=float))
    if rows.ndim != 2 or not np.isfinite(rows.sum()):
        raise InputError("Y must be finite spectra in rows. Impute or drop the missing values.")
    windows = place_windows(checked_axis(axis, rows), window, delta)
    baselines = np.empty_like(rows)

    def fill(block: slice) -> None:
        baselines[block] = smooth(windows, rows[block])

    tasks = blocks(len(rows), 500_000 // rows.shape[1])
    list(run_tasks(fill, tasks, n_jobs=n_jobs, description="Baselines"))
    return baselines.reshape(np.shape(Y))


def place_windows(axis: np.ndarray, window: int, delta: float | None) -> Windows:
    """Give each anchor its nearest points, with tricube weights."""
    check_count("The baseline's window", window)
    if delta is not None and not delta >= 0:
        raise InputError(f"delta is a distance on the axis, so at least 0, not {delta!r}.")
    order = slice(None) if (np.diff(axis) >= 0).all() else np.argsort(axis, kind="stable")
    x = np.array(axis[order])
    size = min(len(x), max(2, window))
    anchors = _anchors(x, window, delta)
    centres = x[anchors]

    # A window slides right for as long as the point that it gains is nearer than the one it loses.
    starts = np.searchsorted(x[:-size] + x[size:], 2 * centres)
    radii = np.maximum(centres - x[starts], x[starts + size - 1] - centres)
    stops = np.maximum(starts + size, x.searchsorted(centres + radii, "right"))  # with ties
    points = starts[:, None] + np.arange((stops - starts).max())

    distances = np.abs(x.take(points, mode="clip") - centres[:, None])
    shares = distances / np.where(radii > 0, radii, 1)[:, None]
    nearness = 1 - shares * shares * shares
    weights = nearness * nearness * nearness
    weights[shares <= 0.001] = 1
    weights[(shares > 0.999) | (points >= stops[:, None])] = 0
    return Windows(x, order, anchors, starts, weights)


def _anchors(x: np.ndarray, window: int, delta: float | None) -> np.ndarray:
    """After each fit, the next is at the last point within `delta`, and at least one step on."""
    longest_step = len(x)
    if delta is None:
        delta = 0.01 * (x[-1] - x[0])
        # Wu's baseline is defined by R's spacing, which can exceed one window of his width.
        longest_step = window // 4 if window < _WU_WINDOW else 2 * window
    anchors = [0]
    while (last_tie := int(x.searchsorted(x[anchors[-1]], "right")) - 1) < len(x) - 1:
        reach = int(x.searchsorted(x[last_tie] + delta, "right")) - 1
        anchors.append(max(last_tie + 1, min(reach, last_tie + longest_step)))
    return np.array(anchors)


def smooth(windows: Windows, Y: np.ndarray) -> np.ndarray:
    """Fit each row, then refit it with less trust in the points that lie far from the fit."""
    x, order, anchors, starts, weights = windows
    fits = np.empty_like(Y)
    misfit = np.empty(len(x))
    trust = np.empty(len(x))
    for fit, row in zip(fits, Y, strict=True):
        y = np.require(row[order], requirements=["C", "W"])
        trust[:] = 1
        mean_misfit = _fit(x, y, trust, anchors, starts, weights, fit, misfit)
        for _ in range(_ROBUSTNESS_PASSES):
            scale = 6 * _median_in_place(misfit)
            if scale < 1e-7 * mean_misfit:
                break
            _bisquare(y, fit, scale, trust)
            mean_misfit = _fit(x, y, trust, anchors, starts, weights, fit, misfit)
        if not isinstance(order, slice):
            fit[order] = fit.copy()
    return fits


def _median_in_place(values: np.ndarray) -> float:
    """NumPy vectorises a partition at one place, but not the two or three that `median` asks."""
    count = len(values)
    values.partition(count // 2)
    return (values[count // 2] + values[: (count + 1) // 2].max()) / 2


@kernel(inline="always")
def _local_line(
    x: np.ndarray,
    y: np.ndarray,
    trust: np.ndarray,
    tricube: np.ndarray,
    centre: float,
    least_variance: float,
) -> float:
    """The weighted line at `centre`: level where x hardly varies, NaN where nothing is trusted."""
    total = 0.0
    sum_u = 0.0
    sum_uu = 0.0
    sum_y = 0.0
    sum_uy = 0.0
    for j in range(len(x)):
        weight = tricube[j] * trust[j]
        u = x[j] - centre
        total += weight
        sum_u += weight * u
        sum_uu += weight * u * u
        sum_y += weight * y[j]
        sum_uy += weight * u * y[j]
    mean_u = sum_u / total
    mean_y = sum_y / total
    variance = sum_uu / total - mean_u * mean_u
    if variance > least_variance:
        slope = (sum_uy / total - mean_u * mean_y) / variance
        return mean_y - slope * mean_u
    return mean_y


@kernel(fastmath={"reassoc", "contract"})
def _fit(
    x: np.ndarray,
    y: np.ndarray,
    trust: np.ndarray,
    anchors: np.ndarray,
    starts: np.ndarray,
    weights: np.ndarray,
    fit: np.ndarray,
    misfit: np.ndarray,
) -> float:
    """One pass. Fills `fit` and `misfit`, and returns the mean absolute residual."""
    previous = 0
    before = 0.0
    least_variance = (0.001 * (x[-1] - x[0])) ** 2
    for k in range(len(anchors)):
        anchor = anchors[k]
        near = slice(starts[k], starts[k] + weights.shape[1])
        value = _local_line(x[near], y[near], trust[near], weights[k], x[anchor], least_variance)
        if np.isnan(value):
            value = y[anchor]
        origin = x[previous]
        slope = (value - before) / (x[anchor] - origin)
        between = x[previous:anchor]
        line = fit[previous:anchor]
        for j in range(len(line)):
            line[j] = before + slope * (between[j] - origin)
        previous = anchor
        before = value
    fit[previous:] = before
    total = 0.0
    for j in range(len(y)):
        misfit[j] = abs(y[j] - fit[j])
        total += misfit[j]
    return total / len(y)


@kernel
def _bisquare(y: np.ndarray, fit: np.ndarray, scale: float, trust: np.ndarray) -> None:
    inverse = 1 / scale
    for j in range(len(y)):
        r = abs(y[j] - fit[j])
        weight = (1 - (r * inverse) ** 2) ** 2 if r <= 0.999 * scale else 0.0
        trust[j] = 1.0 if r <= 0.001 * scale else weight

"""Cleveland's LOWESS as R computes it, for many spectra on one axis."""

from typing import Any, NamedTuple

import numpy as np

from msnb._errors import InputError, check_count
from msnb._jit import kernel
from msnb.parallel import blocks, run_tasks
from msnb.preprocessing._rowwise import checked_axis

_ROBUSTNESS_PASSES = 3


class Plan(NamedTuple):
    """Where lines are fitted and with which weights. It depends on the axis alone."""

    axis: np.ndarray  # rising
    order: np.ndarray | slice  # of the columns that makes it so
    anchors: np.ndarray
    starts: np.ndarray  # of each anchor's window
    weights: np.ndarray  # a row for each anchor, padded with zeros


def lowess_baseline(axis: Any, Y: Any, window: int = 1000, n_jobs: int | None = -1) -> np.ndarray:
    """The baselines, shaped like Y: R's `lowess(axis, y, f = window / length(y))` of each row."""
    rows = np.atleast_2d(np.asarray(Y, dtype=float))
    if rows.ndim != 2 or not np.isfinite(rows.sum()):
        raise InputError("Y must be finite spectra in rows. Impute or drop the missing values.")
    plan, baselines = make_plan(checked_axis(axis, rows), window), np.empty_like(rows)

    def fill(block: slice) -> None:
        baselines[block] = smooth(plan, rows[block])

    tasks = blocks(len(rows), 500_000 // rows.shape[1])
    list(run_tasks(fill, tasks, n_jobs=n_jobs, description="Baselines"))
    return baselines.reshape(np.shape(Y))


def make_plan(axis: np.ndarray, window: int) -> Plan:
    check_count("The baseline's window", window)
    order = slice(None) if (np.diff(axis) >= 0).all() else np.argsort(axis, kind="stable")
    x = np.array(axis[order])
    size = min(len(x), max(2, window))
    anchors = [0]
    while (last := x.searchsorted(x[anchors[-1]], "right") - 1) < len(x) - 1:
        reach = x.searchsorted(x[last] + 0.01 * (x[-1] - x[0]), "right") - 1
        anchors.append(max(last + 1, reach))
    starts, rows = [], []
    start = 0
    for centre in x[anchors]:
        start = _slide(x, centre, start, size)
        radius = max(centre - x[start], x[start + size - 1] - centre)
        distance = np.abs(
            x[start : max(start + size, x.searchsorted(centre + radius, "right"))] - centre
        )
        near = 1 - (share := distance / (radius or 1)) * share * share
        tricube = np.where(distance <= 0.001 * radius, 1, near * near * near)
        starts.append(start)
        rows.append(np.where(distance <= 0.999 * radius, tricube, 0))
    weights = np.zeros((len(rows), max(map(len, rows))))
    for padded, row in zip(weights, rows, strict=True):
        padded[: len(row)] = row
    return Plan(x, order, np.array(anchors), np.array(starts), weights)


def smooth(plan: Plan, Y: np.ndarray) -> np.ndarray:
    n = len(plan.axis)
    fits, misfit, trust = np.empty_like(Y), np.empty(n), np.empty(n)
    for fit, row in zip(fits, Y, strict=True):
        y = np.require(row[plan.order], requirements=["C", "W"])
        trust[:] = 1
        for remaining in range(_ROBUSTNESS_PASSES, -1, -1):
            mean = _fit(plan.axis, y, trust, plan.anchors, plan.starts, plan.weights, fit, misfit)
            if not remaining:
                break
            misfit.partition(n // 2)  # NumPy's is vectorised; numba's is not
            scale = 3 * (misfit[n // 2] + misfit[: (n + 1) // 2].max())
            if scale < 1e-7 * mean:
                break
            _bisquare(y, fit, scale, trust)
        if not isinstance(plan.order, slice):
            fit[plan.order] = fit.copy()
    return fits


@kernel
def _slide(x: np.ndarray, centre: float, start: int, size: int) -> int:
    while start + size < len(x) and centre - x[start] > x[start + size] - centre:
        start += 1
    return start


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
    previous, before = 0, 0.0
    for k in range(len(anchors)):
        anchor = anchors[k]
        window = slice(starts[k], starts[k] + weights.shape[1])
        xs, ys, trusts, tricube, centre = x[window], y[window], trust[window], weights[k], x[anchor]
        total = sum_u = sum_uu = sum_y = sum_uy = 0.0
        for j in range(len(xs)):
            w, u = tricube[j] * trusts[j], xs[j] - centre
            total += w
            sum_u += w * u
            sum_uu += w * u * u
            sum_y += w * ys[j]
            sum_uy += w * u * ys[j]
        value = y[anchor]
        if total > 0:
            mean_u, value = sum_u / total, sum_y / total
            variance = sum_uu / total - mean_u * mean_u
            if variance > (0.001 * (x[-1] - x[0])) ** 2:
                value -= mean_u * (sum_uy / total - mean_u * value) / variance
        between, line, origin = x[previous:anchor], fit[previous:anchor], x[previous]
        slope = (value - before) / (centre - origin)
        for j in range(len(line)):
            line[j] = before + slope * (between[j] - origin)
        previous, before = anchor, value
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

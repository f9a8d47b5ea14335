"""The best straight separator of two classes in the plane, or in more dimensions."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from msnb._errors import InputError
from msnb._jit import kernel
from msnb.rdp._distances import check_share


class Separator(NamedTuple):
    """Points with `coordinates @ normal > offset` go to the second class."""

    normal: np.ndarray
    offset: float

    def side(self, coordinates: np.ndarray) -> np.ndarray:
        """Each point's signed distance from the separator."""
        return coordinates @ self.normal - self.offset


def place_separator(
    coordinates: np.ndarray,
    is_second: np.ndarray,
    sides: Sequence[int | None],
    length: float,
    beta: float | None,
    rotation: float | str,
) -> Separator:
    """The separator of training rows. In three or more dimensions it is always the best plane.

    `sides` says which class each reference is of, if either, and `length` is how far apart the
    first two lie.
    """
    if beta is not None:
        check_share("beta", beta)
    is_flat = coordinates.shape[1] == 2
    if is_flat:
        normals = _line_normals(rotation)
        if not _second_lies_beyond(coordinates[:, 0], is_second, sides):
            normals = -normals
    else:
        normals = _plane_normals(coordinates, is_second)
    first = normals @ coordinates[~is_second].T
    second = normals @ coordinates[is_second].T
    errors, cuts, margins = best_cuts(first, second)
    if is_flat and beta is not None:
        cuts = normals[:, 0] * ((1 - beta) * length)
        errors = errors_at(first, second, cuts)
    best = np.lexsort([-margins, errors])[0]
    return Separator(normals[best], float(cuts[best]))


def best_cuts(first: np.ndarray, second: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """For each row of the two classes' values: the fewest errors, that cut, and the margin.

    The cut lies midway in the widest gap that gives so few. The margin is negative on overlap.
    Both arrays are sorted in place.
    """
    first.sort()
    second.sort()
    # A cut beyond either end calls everything one class, and wins only if no other ties it.
    errors = np.full(len(first), min(first.shape[1], second.shape[1]))
    cuts = np.full(len(first), -np.inf if first.shape[1] < second.shape[1] else np.inf)
    # Values that differ by rounding alone are tied, and no cut parts them.
    spans = np.maximum(first[:, -1], second[:, -1]) - np.minimum(first[:, 0], second[:, 0])
    improve = _improve_cuts_plainly if len(first) == 1 else _improve_cuts  # one row needs no numba
    improve(errors, cuts, first, second, 1e-10 * spans)
    return errors, cuts, second[:, 0] - first[:, -1]


def errors_at(first: np.ndarray, second: np.ndarray, cuts: np.ndarray) -> np.ndarray:
    """For each row of the two classes' values, how many lie on the wrong side of its cut."""
    return (first > cuts[:, None]).sum(axis=1) + (second <= cuts[:, None]).sum(axis=1)


def at_most(rows: np.ndarray, levels: np.ndarray) -> np.ndarray:
    """How many values of each sorted row are at or below each of the rising levels."""
    counts = np.empty((len(rows), len(levels)), np.int32)
    _fill_counts(counts, rows, levels)
    return counts


def _second_lies_beyond(x: np.ndarray, is_second: np.ndarray, sides: Sequence[int | None]) -> bool:
    if set(sides[:2]) == {0, 1}:
        return sides[1] == 1
    return x[is_second].mean() >= x[~is_second].mean()


def _line_normals(rotation: float | str) -> np.ndarray:
    if isinstance(rotation, str) and rotation != "best":
        raise InputError(f"rotation is a number of degrees or 'best', not '{rotation}'.")
    angles = np.radians(np.arange(-89, 90) if rotation == "best" else [float(rotation)])
    return np.column_stack([np.cos(angles), np.sin(angles)])


def _plane_normals(coordinates: np.ndarray, is_second: np.ndarray) -> np.ndarray:
    """Directions to try: the reference axis, a barely penalised logistic fit, and many near it."""
    from sklearn.linear_model import LogisticRegression

    scale = coordinates.std(axis=0) + 1e-9 * coordinates.std()
    standard = (coordinates - coordinates.mean(axis=0)) / scale
    # Stretching weakens the penalty, whose parameter has no one name across scikit-learn releases.
    fitted = LogisticRegression(max_iter=2000).fit(300 * standard, is_second).coef_
    jitter = np.random.default_rng(0).standard_normal((2000, len(scale)))
    nearby = fitted + jitter * np.geomspace(0.01, 1, len(jitter))[:, None] * np.abs(fitted).max()
    axis = np.eye(len(scale))[:1]
    normals = np.vstack([axis, -axis, fitted / scale, nearby / scale])
    lengths = np.linalg.norm(normals, axis=1)
    return normals[lengths > 0] / lengths[lengths > 0, None]


def _improve_cuts_plainly(
    errors: np.ndarray, cuts: np.ndarray, first: np.ndarray, second: np.ndarray, ties: np.ndarray
) -> None:
    """Try a cut just above each first-class value. `_improve_cuts` does the same with jumps."""
    for row, (lower, upper) in enumerate(zip(first, second, strict=True)):
        below = upper.searchsorted(lower + ties[row], side="right")
        places = np.flatnonzero(below < len(upper))
        wrong = len(lower) - 1 - places + below[places]
        gaps = upper[below[places]] - lower[places]
        if len(places) and wrong.min() <= errors[row]:
            best = np.lexsort([-gaps, wrong])[0]
            errors[row] = wrong[best]
            cuts[row] = lower[places[best]] + gaps[best] / 2


@kernel
def _improve_cuts(
    errors: np.ndarray, cuts: np.ndarray, first: np.ndarray, second: np.ndarray, ties: np.ndarray
) -> None:
    last = first.shape[1] - 1
    for row in range(len(first)):
        # The best cut lies just above a first-class value. A few probes bound its errors, and
        # each step along can save one error at most, so most values are jumped over.
        bound = errors[row]
        for i in range(last, -1, -(first.shape[1] // 6 + 1)):
            bound = min(bound, last - i + _rank(second, row, first[row, i] + ties[row]))
        widest = 0.0
        i = max(0, last - bound)
        while i <= last:
            below = _rank(second, row, first[row, i] + ties[row])
            if below > bound or below == second.shape[1]:
                break
            wrong = last - i + below
            gap = second[row, below] - first[row, i]
            if wrong <= bound and (wrong < errors[row] or gap > widest):
                errors[row] = wrong
                cuts[row] = first[row, i] + gap / 2
                widest = gap
                bound = wrong
            i += max(1, wrong - bound)


@kernel
def _fill_counts(counts: np.ndarray, rows: np.ndarray, levels: np.ndarray) -> None:
    for row in range(len(rows)):
        for k in range(len(levels)):
            counts[row, k] = _rank(rows, row, levels[k])


@kernel
def _rank(rows: np.ndarray, row: int, level: float) -> int:
    """How many values of a sorted row are at or below the level."""
    # Unsigned positions spare numba its check for negative ones.
    low = np.uint64(0)
    span = np.uint64(rows.shape[1])
    while span > 1:
        half = span >> np.uint64(1)
        middle = low + half
        low = middle if rows[row, middle] <= level else low
        span -= half
    return int(np.int64(low)) + int(rows[row, low] <= level)

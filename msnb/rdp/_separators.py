"""The best straight separator of two classes in the plane, or in more dimensions."""

from typing import NamedTuple

import numpy as np

from msnb._errors import InputError
from msnb._jit import kernel


class Separator(NamedTuple):
    """Points with `coordinates @ normal > offset` go to the second class."""

    normal: np.ndarray
    offset: float

    def side(self, coordinates: np.ndarray) -> np.ndarray:
        return coordinates @ self.normal - self.offset


def best_cuts(first: np.ndarray, second: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """For each row of the two classes' values: the fewest errors, that cut, and the margin.

    The cut lies midway in the widest gap that gives so few. The margin is negative on overlap.
    Both arrays are sorted in place.
    """
    first.sort()
    second.sort()
    return *_walk(first, second), second[:, 0] - first[:, -1]


def place_separator(
    coordinates: np.ndarray,
    is_second: np.ndarray,
    towards_second: float,
    rotation: float | str = 0.0,
    through: float | None = None,
) -> Separator:
    """From training rows: in the plane, `rotation` degrees from upright, or the "best" angle.

    `towards_second` is +1 or -1, along the reference axis. `through` fixes where the separator
    crosses that axis. In three or more dimensions, the best plane is always sought.
    """
    if coordinates.shape[1] > 2:
        normals, through = _plane_normals(coordinates, is_second), None
    else:
        if isinstance(rotation, str) and rotation != "best":
            raise InputError(f"rotation is a number of degrees or 'best', not '{rotation}'.")
        angles = np.radians(np.arange(-89, 90) if rotation == "best" else [float(rotation)])
        normals = towards_second * np.column_stack([np.cos(angles), np.sin(angles)])
    first, second = (normals @ coordinates[rows].T for rows in (~is_second, is_second))
    errors, cuts, margins = best_cuts(first, second)
    if through is not None:
        cuts = normals[:, 0] * through
        errors = (first > cuts[:, None]).sum(axis=1) + (second <= cuts[:, None]).sum(axis=1)
    best = np.lexsort([-margins, errors])[0]
    return Separator(normals[best], float(cuts[best]))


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


@kernel
def _walk(first: np.ndarray, second: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    n_first, n_second = first.shape[1], second.shape[1]
    errors, cuts = np.empty(len(first), np.int64), np.empty(len(first))
    for row in range(len(first)):
        # A cut beyond either end calls everything one class, and wins only if no other ties it.
        fewest, widest = min(n_first, n_second), 0.0
        cut = -np.inf if n_first < n_second else np.inf
        # Values that differ by rounding alone are tied, and no cut parts them.
        tie = 1e-10 * (max(first[row, -1], second[row, -1]) - min(first[row, 0], second[row, 0]))
        # The best cut lies just above a first-class value. A few probes bound its errors, and
        # each step along can save one error at most, so most values are jumped over.
        bound = fewest
        for i in range(n_first - 1, -1, -(n_first // 6 + 1)):
            bound = min(bound, n_first - 1 - i + _rank(second, row, first[row, i] + tie))
        i = max(0, n_first - 1 - bound)
        while i < n_first:
            j = _rank(second, row, first[row, i] + tie)
            if j > bound or j == n_second:
                break
            wrong, gap = n_first - 1 - i + j, second[row, j] - first[row, i]
            if wrong <= bound and (wrong < fewest or gap > widest):
                fewest, widest, cut = wrong, gap, first[row, i] + gap / 2
                bound = wrong
            i += max(1, wrong - bound)
        errors[row], cuts[row] = fewest, cut
    return errors, cuts


@kernel(inline="always")
def _rank(rows: np.ndarray, row: int, level: float) -> int:
    """How many values of a sorted row are at or below the level, found without branching."""
    low, span = np.uint64(0), np.uint64(rows.shape[1])
    while span > 1:
        half = span >> np.uint64(1)
        low += half * np.uint64(rows[row, low + half] <= level)
        span -= half
    return int(np.int64(low) + (rows[row, low] <= level))


@kernel
def at_most(rows: np.ndarray, levels: np.ndarray) -> np.ndarray:
    """How many values of each sorted row are at or below each level."""
    counts = np.empty((len(rows), len(levels)), np.int32)
    for row in range(len(rows)):
        for k in range(len(levels)):
            counts[row, k] = _rank(rows, row, levels[k])
    return counts

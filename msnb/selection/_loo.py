"""The one leave-one-out kernel: two-class LDA at equal priors, with no refitting.

With W the scatter within classes, r a row's residual from its class mean, d that mean minus the
other, c = n_own / (n_own - 1), h = r'W^-1 r, t = r'W^-1 d and D = d'W^-1 d, the left-out log-odds
for the row's own class are (n - 3) / 2 * (h + 2t + D + (c (h + t)^2 - c^2 h) / (1 - c h)).
Orthogonalising the features one by one turns h, t and D into running sums.
"""

from typing import NamedTuple

import numpy as np

from msnb._errors import NotEstimableError
from msnb._jit import kernel
from msnb.parallel import blocks

SINGULAR = -1
COLLINEAR = 1e-8  # the least share of a feature's scatter that the others must leave


class Problem(NamedTuple):
    """Features in rows, each scaled to unit scatter; a feature with none is all zeros.

    Residuals of the second class change sign, so that one `gaps` serves as d for every row.
    """

    residuals: np.ndarray
    gaps: np.ndarray
    inflation: np.ndarray  # c, for each training row
    held_out: np.ndarray  # residuals of the validation rows

    @classmethod
    def of(
        cls, X: np.ndarray, is_second: np.ndarray, is_training: np.ndarray | None = None
    ) -> "Problem":
        train = np.ones(len(X), dtype=bool) if is_training is None else is_training
        sizes = np.bincount(is_second[train], minlength=2)
        if sizes.min() < 2:
            raise NotEstimableError(
                f"Leaving one out needs two training subjects in each class, and there are "
                f"{sizes[0]} and {sizes[1]}. Add subjects."
            )
        residuals, held_out = (_transposed(X, np.flatnonzero(rows)) for rows in (train, ~train))
        signs, own = np.where(is_second, -1.0, 1.0), sizes[is_second[train].astype(int)]
        gaps = _standardise(residuals, signs[train], held_out, signs[~train])
        return cls(residuals, gaps, own / (own - 1), held_out)

    def take(self, features: np.ndarray) -> "Problem":
        return Problem(
            self.residuals[features], self.gaps[features], self.inflation, self.held_out[features]
        )


class Scores(NamedTuple):
    errors: np.ndarray  # or SINGULAR
    squared_error: np.ndarray  # of the left-out probabilities, as a mean
    validation_errors: np.ndarray


def score_subsets(problem: Problem, subsets: np.ndarray, bar: float = np.inf) -> Scores:
    """Score each row of feature positions. Rows that begin alike share that part of the work.

    Errors are always exact. The squared error is 1 for a subset whose errors plus squared error
    exceed `bar`, and its validation errors are counted only if it makes no training error.
    """
    return Scores(*_score(*problem, np.ascontiguousarray(subsets, dtype=np.int32), bar))


def _transposed(X: np.ndarray, rows: np.ndarray) -> np.ndarray:
    if len(rows) == len(X):
        return X.T.copy()
    columns = np.empty((X.shape[1], len(rows)))
    for part in blocks(X.shape[1] if len(rows) else 0, 1024):
        columns[part] = X[rows, part].T
    return columns


@kernel(fastmath={"reassoc", "contract"})
def _standardise(
    trained: np.ndarray, signs: np.ndarray, held_out: np.ndarray, held_signs: np.ndarray
) -> np.ndarray:
    """Turn values into scaled residuals in place, and return the gaps."""
    (p, n), n_first = trained.shape, (len(signs) + signs.sum()) / 2
    gaps = np.empty(p)
    for j in range(p):
        origin, first, second, scatter = trained[j, 0], 0.0, 0.0, 0.0
        for i in range(n):
            trained[j, i] -= origin
        for i in range(n):
            first += trained[j, i] * (1 + signs[i])
            second += trained[j, i] * (1 - signs[i])
        first, second = first / (2 * n_first), second / (2 * (n - n_first))
        for i in range(n):
            trained[j, i] = trained[j, i] - first if signs[i] > 0 else second - trained[j, i]
            scatter += trained[j, i] ** 2
        scale = 1 / np.sqrt(scatter) if scatter > 1e-20 * (first - second) ** 2 else 0.0
        gaps[j] = (first - second) * scale
        for i in range(n):
            trained[j, i] *= scale
        for i in range(len(held_signs)):
            mean = first if held_signs[i] > 0 else second
            held_out[j, i] = held_signs[i] * (held_out[j, i] - origin - mean) * scale
    return gaps


@kernel(fastmath={"reassoc", "contract"})
def _score(
    residuals: np.ndarray,
    gaps: np.ndarray,
    inflation: np.ndarray,
    held_out: np.ndarray,
    subsets: np.ndarray,
    bar: float,
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    (count, size), n, n_held = subsets.shape, len(inflation), held_out.shape[1]
    errors, validation_errors = np.full(count, SINGULAR, np.int32), np.zeros(count, np.int32)
    squared_error = np.ones(count)
    wide = n + -n % 32  # padded with zeros, so that vector loops have no remainder
    basis, triangle, steps = np.zeros((size, wide)), np.empty((size, size)), np.empty(size)
    h, t, D = np.zeros((size + 1, wide)), np.zeros((size + 1, wide)), np.zeros(size + 1)
    odds, weights, margins = np.empty(wide), np.empty(size), np.empty(n_held)
    inflation = np.concatenate((inflation, np.ones(wide - n)))
    ready = 0
    for s in range(count):
        level = 0
        while level < ready and subsets[s, level] == subsets[s - 1, level]:
            level += 1
        while level < size:
            feature = subsets[s, level]
            gap, left = gaps[feature], 0.0
            for i in range(n):
                basis[level, i] = residuals[feature, i]
            for k in range(level):
                overlap = 0.0
                for i in range(wide):
                    overlap += basis[k, i] * basis[level, i]
                for i in range(wide):
                    basis[level, i] -= overlap * basis[k, i]
                triangle[level, k] = overlap
                gap -= overlap * steps[k]
            for i in range(wide):
                left += basis[level, i] ** 2
            if left <= COLLINEAR:
                break
            scale = 1 / np.sqrt(left)
            step = gap * scale
            triangle[level, level], steps[level], D[level + 1] = scale, step, D[level] + step**2
            for i in range(wide):
                z = basis[level, i] * scale
                basis[level, i] = z
                h[level + 1, i] = h[level, i] + z * z
                t[level + 1, i] = t[level, i] + z * step
            level += 1
        ready = level
        if level < size:
            continue

        wrong, distance = 0, D[size]
        for i in range(wide):
            c, hi, ti = inflation[i], h[size, i], t[size, i]
            value = hi + 2 * ti + distance + c * ((hi + ti) ** 2 - c * hi) / (1 - c * hi)
            # A tie is an error, and so is a row without which the scatter is singular.
            undecided = (abs(value) <= 1e-10 * (hi + distance)) | (1 - c * hi <= COLLINEAR)
            odds[i] = 0.0 if undecided else value
            wrong += (odds[i] <= 0) & (i < n)
        errors[s] = wrong
        if wrong <= bar:
            total, allowed = 0.0, (bar - wrong) * n * (1 + 1e-9) + 1e-9 * wrong
            for i in range(n):
                total += (1 / (1 + np.exp((n - 3) / 2 * odds[i]))) ** 2
                if total > allowed:
                    break
            squared_error[s] = total / n if total <= allowed else 1.0
        if n_held and (wrong == 0 or squared_error[s] < 1):
            for i in range(n_held):
                margins[i] = distance / 2
            for k in range(size - 1, -1, -1):
                weight, feature = steps[k], subsets[s, k]
                for later in range(k + 1, size):
                    weight -= triangle[later, k] * weights[later]
                weights[k] = weight = weight * triangle[k, k]
                for i in range(n_held):
                    margins[i] += weight * held_out[feature, i]
            for i in range(n_held):
                validation_errors[s] += margins[i] <= 1e-10 * distance
    return errors, squared_error, validation_errors

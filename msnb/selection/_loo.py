"""Leave-one-out errors of two-class LDA at equal priors, with no refitting.

With W the scatter within classes, r a row's residual from its class mean, d that mean minus the
other, c = n_own / (n_own - 1), h = r'W^-1 r, t = r'W^-1 d and D = d'W^-1 d, the left-out log-odds
for the row's own class are (n - 3) / 2 * (D + t (2 + c t) + h (1 - c D - c^2)) / (1 - c h).
Orthogonalising the features one by one turns h, t and D into running sums.

A tie is an error, and so is a row without which the scatter is singular.
"""

from typing import NamedTuple, Self

import numpy as np
from scipy.special import expit

from msnb._errors import NotEstimableError
from msnb._fitting import Floats, Integers, Mask
from msnb._jit import kernel
from msnb.classifiers import COLLINEAR
from msnb.parallel import blocks

SINGULAR = -1
_TIE = 1e-10  # of the terms of the log-odds
_BLOCK = 30_000  # values that NumPy works on at a time, so that they stay in the processor's cache

_inlined = kernel(forceinline=True, no_cpython_wrapper=True, fastmath={"reassoc", "contract"})


class ScaledFeatures(NamedTuple):
    """Features in rows, each scaled to unit scatter; a feature with none is all zeros.

    Residuals of the second class change sign, so that one `gaps` serves as d for every row.
    """

    residuals: Floats
    gaps: Floats
    inflation: Floats  # c, for each training row
    held_out: Floats  # residuals of the validation rows

    @classmethod
    def of(cls, X: Floats, is_second: Mask, is_training: Mask | None = None) -> Self:
        train = np.ones(len(X), dtype=bool) if is_training is None else is_training
        codes = is_second.astype(int)
        sizes = np.bincount(codes[train], minlength=2)
        if sizes.min() < 2:
            raise NotEstimableError(
                f"Leaving one out needs two training subjects in each class, and there are "
                f"{sizes[0]} and {sizes[1]}. Add subjects."
            )
        rows = np.argsort(~train, kind="stable")  # training rows first
        n, p = int(train.sum()), X.shape[1]
        members = np.eye(2)[codes[rows]]
        signs = members @ [[1], [-1]]
        own_size = sizes[codes[train]]
        scaled = cls(
            np.empty((p, n)), np.empty(p), own_size / (own_size - 1), np.empty((p, len(X) - n))
        )
        for part in blocks(p, max(_BLOCK // len(X), 64)):
            values = X[rows, part].astype(float, copy=False)
            values -= values[0].copy()  # a constant feature is now exactly zero
            means = members[:n].T @ values[:n] / sizes[:, None]
            values -= members @ means
            values *= signs
            gaps = means[0] - means[1]
            spread = np.sqrt(np.einsum("ij,ij->j", values[:n], values[:n]))
            spread[spread <= 1e-10 * np.abs(gaps)] = np.inf
            values *= 1 / spread
            scaled.gaps[part] = gaps / spread
            scaled.residuals[part] = values[:n].T
            scaled.held_out[part] = values[n:].T
        return scaled

    def strongest_first(self) -> Integers:
        """The positions of the features that vary within the classes, by falling gap."""
        varying = np.flatnonzero(self.residuals.any(axis=1))
        return varying[np.argsort(-np.abs(self.gaps[varying]), kind="stable")]

    def take(self, features: Integers) -> "ScaledFeatures":
        return ScaledFeatures(
            self.residuals[features], self.gaps[features], self.inflation, self.held_out[features]
        )


class Scores(NamedTuple):
    """A value for each subset."""

    errors: Integers  # or SINGULAR
    squared_error: Floats  # of the left-out probabilities, as a mean
    validation_errors: Integers

    @classmethod
    def blank(cls, count: int) -> Self:
        return cls(np.full(count, SINGULAR), np.ones(count), np.zeros(count, dtype=int))


def score_subsets(features: ScaledFeatures, subsets: Integers) -> Scores:
    """Score each row of feature positions. This is the plain form of `score_quickly`."""
    scores = Scores.blank(len(subsets))
    n = len(features.inflation)
    c = features.inflation
    for part in blocks(len(subsets), _BLOCK // n):
        h, t, D, held_t, is_singular = _running_sums(features, subsets[part])
        top = D + t * (2 + c * t) + h * (1 - c * D - c**2)
        bottom = 1 - c * h
        is_decided = (np.abs(top) > _TIE * (h + D)) & (bottom > COLLINEAR)
        log_odds = (n - 3) / 2 * np.divide(top, bottom, out=np.zeros_like(top), where=is_decided)
        scores.errors[part] = np.where(is_singular, SINGULAR, (log_odds <= 0).sum(axis=1))
        scores.squared_error[part] = np.where(is_singular, 1, (expit(-log_odds) ** 2).mean(axis=1))
        scores.validation_errors[part] = (held_t + D / 2 <= _TIE * D).sum(axis=1)
    return scores


def _running_sums(
    features: ScaledFeatures, subsets: Integers
) -> tuple[Floats, Floats, Floats, Floats, Mask]:
    """A row for each subset of h, t, D and the validation rows' t; and whether it is singular."""
    n = len(features.inflation)
    basis: list[Floats] = []
    is_singular = np.zeros(len(subsets), dtype=bool)
    for column in subsets.T:
        # The validation rows and the gap are carried along, and only training rows are measured.
        added = np.column_stack(
            [features.residuals[column], features.held_out[column], features.gaps[column]]
        )
        for earlier in basis:
            added -= np.vecdot(earlier[:, :n], added[:, :n])[:, None] * earlier
        left = np.vecdot(added[:, :n], added[:, :n])
        is_singular |= left <= COLLINEAR
        basis.append(added / np.sqrt(np.maximum(left, COLLINEAR))[:, None])
    h = np.sum([each[:, :n] ** 2 for each in basis], axis=0)
    t = np.sum([each * each[:, -1:] for each in basis], axis=0)
    return h, t[:, :n], t[:, -1:], t[:, n:-1], is_singular


def score_quickly(features: ScaledFeatures, subsets: Integers, bar: float = np.inf) -> Scores:
    """`score_subsets`, compiled. Rows that begin alike share that part of the work.

    Errors are always exact. The squared error is 1 for a subset whose errors plus squared error
    exceed `bar`, and its validation errors are counted only if it makes no training error.
    """
    scores = Scores.blank(len(subsets))
    size = subsets.shape[1]
    n = len(features.inflation)
    padding = -n % 16  # of zeros, so that vector loops have no remainder
    sums = _Sums(
        basis=np.zeros((size, n + padding)),
        h=np.zeros((size + 1, n + padding)),
        t=np.zeros((size + 1, n + padding)),
        overlaps=np.empty((size, size)),
        steps=np.empty(size),
        inflation=np.append(features.inflation, np.ones(padding)),
        tops=np.empty(n + padding),
        weights=np.empty(size),
        margins=np.empty(features.held_out.shape[1]),
    )
    subsets = np.ascontiguousarray(subsets, dtype=np.int32)
    _fill_scores(scores, features, sums, subsets, float(bar))
    return scores


def scorer_is_loaded() -> bool:
    """Whether this process has already waited for `score_quickly`'s kernel."""
    return _fill_scores.is_loaded


class _Sums(NamedTuple):
    """The kernel's working arrays. Those of two dimensions have a row for each feature added."""

    basis: Floats
    h: Floats
    t: Floats
    overlaps: Floats  # with each earlier row of the basis; the diagonal holds one over the length
    steps: Floats  # the gap along each row of the basis
    inflation: Floats
    tops: Floats
    weights: Floats
    margins: Floats


@kernel(fastmath={"reassoc", "contract"})
def _fill_scores(
    scores: Scores, features: ScaledFeatures, sums: _Sums, subsets: Integers, bar: float
) -> None:
    count, size = subsets.shape
    n = len(features.inflation)
    ready = 0  # how many features of the last subset are in the sums
    for s in range(count):
        level = 0
        while level < ready and subsets[s, level] == subsets[s - 1, level]:
            level += 1
        while level < size and _add_feature(sums, features, subsets[s, level], level):
            level += 1
        ready = level
        if level < size:
            continue
        D = 0.0
        for k in range(size):
            D += sums.steps[k] * sums.steps[k]
        errors = _count_errors(sums, D, n)
        scores.errors[s] = errors
        if errors <= bar:
            allowed = (bar - errors) * (1 + 1e-9) + 1e-9 * errors  # rounding must not lose a tie
            scores.squared_error[s] = _squared_error(sums, n, allowed)
        if len(sums.margins) and (errors == 0 or scores.squared_error[s] < 1):
            scores.validation_errors[s] = _validation_errors(sums, features, subsets, s, D)


@_inlined
def _add_feature(sums: _Sums, features: ScaledFeatures, feature: int, level: int) -> bool:
    """Orthogonalise a feature against those before it. False if they leave nothing of it."""
    basis = sums.basis
    width = basis.shape[1]
    gap = features.gaps[feature]
    for i in range(len(features.inflation)):
        basis[level, i] = features.residuals[feature, i]
    for k in range(level):
        overlap = 0.0
        for i in range(width):
            overlap += basis[k, i] * basis[level, i]
        for i in range(width):
            basis[level, i] -= overlap * basis[k, i]
        sums.overlaps[level, k] = overlap
        gap -= overlap * sums.steps[k]
    left = 0.0
    for i in range(width):
        left += basis[level, i] * basis[level, i]
    scale = 1 / np.sqrt(left)
    step = gap * scale
    sums.overlaps[level, level] = scale
    sums.steps[level] = step
    for i in range(width):
        z = basis[level, i] * scale if left > COLLINEAR else 0.0
        basis[level, i] = z
        sums.h[level + 1, i] = sums.h[level, i] + z * z
        sums.t[level + 1, i] = sums.t[level, i] + z * step
    return left > COLLINEAR


@_inlined
def _count_errors(sums: _Sums, D: float, n: int) -> int:
    """Fill in the log-odds' numerators, and count the rows that are wrong."""
    size = len(sums.steps)
    errors = 0
    for i in range(len(sums.tops)):
        c, h, t = sums.inflation[i], sums.h[size, i], sums.t[size, i]
        top = D + t * (2 + c * t) + h * (1 - c * D - c * c)
        is_decided = (abs(top) > _TIE * (h + D)) & (1 - c * h > COLLINEAR)
        sums.tops[i] = top if is_decided else 0.0
        errors += (sums.tops[i] <= 0) & (i < n)
    return errors


@_inlined
def _squared_error(sums: _Sums, n: int, allowed: float) -> float:
    """The mean squared error; or 1, as soon as it is more than is allowed."""
    total = 0.0
    i = 0
    while i < n and total <= allowed * n:
        bottom = max(1 - sums.inflation[i] * sums.h[len(sums.steps), i], COLLINEAR)
        miss = 1 / (1 + np.exp((n - 3) / 2 * sums.tops[i] / bottom))
        total += miss * miss
        i += 1
    return total / n if total <= allowed * n else 1.0


@_inlined
def _validation_errors(
    sums: _Sums, features: ScaledFeatures, subsets: Integers, s: int, D: float
) -> int:
    size = len(sums.steps)
    for i in range(len(sums.margins)):
        sums.margins[i] = D / 2
    for k in range(size - 1, -1, -1):  # back-substitution gives the features' own weights
        weight = sums.steps[k]
        for later in range(k + 1, size):
            weight -= sums.overlaps[later, k] * sums.weights[later]
        weight *= sums.overlaps[k, k]
        sums.weights[k] = weight
        feature = subsets[s, k]
        for i in range(len(sums.margins)):
            sums.margins[i] += weight * features.held_out[feature, i]
    errors = 0
    for i in range(len(sums.margins)):
        errors += sums.margins[i] <= _TIE * D
    return errors

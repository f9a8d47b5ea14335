"""A fast test that discards most random subsets, of any size, before they are scored.

A row that LDA gets wrong when trained on everything is wrong when left out too. Here LDA is fitted
in single precision, and a row counts as wrong only if its margin is below zero by more than
rounding could explain. So no subset within the budget is lost, nor one that may be singular.
"""

import numpy as np
from numpy.typing import NDArray

from msnb._fitting import Integers
from msnb._jit import kernel
from msnb.parallel import blocks
from msnb.selection._loo import ScaledFeatures

Singles = NDArray[np.float32]

_ROUNDING = 2.0**-24  # of one step in single precision
_BLOCK = 400_000  # correlations that are held at a time


class Sieve:
    """The features in single precision."""

    def __init__(self, features: ScaledFeatures) -> None:
        p, n = features.residuals.shape
        self.n_rows = n
        varies = features.residuals.any(axis=1)
        self.gaps = np.where(varies, features.gaps, np.nan).astype(np.float32)
        # Samples of zeros are never wrong, and leave the vector loops no remainder.
        self.residuals = _aligned_zeros(p, n + -n % 32)
        self.residuals[:, :n] = features.residuals

    def survivors(self, subsets: Integers, budget: int) -> Integers:
        """The subsets that may make no more than `budget` leave-one-out errors."""
        parts = blocks(len(subsets), _BLOCK // subsets.shape[1] ** 2)
        return subsets[np.concatenate([self._errors(subsets[part]) for part in parts]) <= budget]

    def _errors(self, subsets: Integers) -> Integers:
        """For each subset, how many rows it surely gets wrong."""
        count, size = subsets.shape
        subsets = subsets.astype(np.uint32)
        scatter = np.empty((size, size, count), np.float32)
        _correlate(scatter, self.residuals, subsets)
        gaps = self.gaps.take(subsets.T)
        rounding = size * (self.n_rows + 4 * size) * _ROUNDING  # of the scatter's norm, at most
        with np.errstate(all="ignore"):  # a singular subset's limit is NaN, so no row is wrong
            weights, amplification = _solve(scatter, gaps)
            distance = (weights * gaps).sum(axis=0)
            doubt = (
                2 * rounding * np.sqrt((weights**2).sum(axis=0) * amplification * (2 + distance))
            )
            limits = np.where(amplification * rounding < 0.5, -distance / 2 - doubt, np.nan)
        errors = np.empty(count, np.int32)
        margins = _aligned_zeros(1, self.residuals.shape[1])[0]
        _count_below(errors, margins, self.residuals, subsets, weights, limits)
        return errors


def _aligned_zeros(rows: int, columns: int) -> Singles:
    """Zeros that begin on a line of the processor's cache: the kernels run a third faster."""
    room = np.zeros(rows * columns + 16, np.float32)
    start = -room.ctypes.data % 64 // room.itemsize
    return room[start : start + rows * columns].reshape(rows, columns)


def _solve(scatter: Singles, gaps: Singles) -> tuple[Singles, Singles]:
    """LDA's weights, and a bound on the norm of the scatter's inverse. Subsets are the last axis.

    The scatter, whose diagonal is one, is given below it, and becomes its Cholesky factor.
    """
    size = len(gaps)
    weights = gaps.copy()
    growth = np.ones_like(gaps)  # bounds each row of the factor's inverse
    unexplained = np.ones_like(gaps)  # of each feature's scatter, by those before it
    scales = np.empty_like(gaps)
    for j in range(size):
        scales[j] = 1 / np.sqrt(unexplained[j])
        weights[j] *= scales[j]
        growth[j] *= scales[j]
        column = scatter[j + 1 :, j]
        column *= scales[j]
        unexplained[j + 1 :] -= column**2
        weights[j + 1 :] -= column * weights[j]
        growth[j + 1 :] += np.abs(column) * growth[j]
        for k in range(j + 1, size - 1):
            scatter[k + 1 :, k] -= scatter[k + 1 :, j] * scatter[k, j]
    for j in reversed(range(size)):
        weights[j] *= scales[j]
        weights[:j] -= scatter[j, :j] * weights[j]
    return weights, (growth**2).sum(axis=0)


@kernel(fastmath={"reassoc", "contract"})
def _correlate(scatter: Singles, residuals: Singles, subsets: NDArray[np.uint32]) -> None:
    for s in range(len(subsets)):
        for j in range(subsets.shape[1]):
            for k in range(j):
                one, other = subsets[s, j], subsets[s, k]
                product = np.float32(0)
                for i in range(residuals.shape[1]):
                    product += residuals[one, i] * residuals[other, i]
                scatter[j, k, s] = product


@kernel(fastmath={"contract"})
def _count_below(
    counts: Integers,
    sums: Singles,
    residuals: Singles,
    subsets: NDArray[np.uint32],
    weights: Singles,
    limits: Singles,
) -> None:
    for s in range(len(subsets)):
        for i in range(len(sums)):
            sums[i] = 0
        for j in range(subsets.shape[1]):
            weight, feature = weights[j, s], subsets[s, j]
            for i in range(len(sums)):
                sums[i] += weight * residuals[feature, i]
        count = np.int32(0)
        for i in range(len(sums)):
            count = np.int32(count + np.int32(sums[i] < limits[s]))
        counts[s] = count

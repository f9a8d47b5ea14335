"""A fast lower bound on the errors of a subset with each other feature added: its children.

The formula is that of `_loo`. Here the overlaps with the parent are one matrix product, and the
kernel takes many children to an instruction. That keeps fewer digits, so a row counts as wrong only
by more than rounding could explain, and never in a child that is nearly singular.
"""

from typing import NamedTuple, Self

import numpy as np

from msnb._fitting import Floats, Integers
from msnb._jit import kernel
from msnb.selection._loo import ScaledFeatures

_LEAST_DETERMINANT = 1e-6  # of a child's correlations; it leaves about nine digits
_DOUBT = 1e-6  # of the terms of the log-odds


class _Parent(NamedTuple):
    basis: Floats  # a row for each sample
    h: Floats
    t: Floats
    inflation: Floats
    rows: Integers  # those that are tested

    @classmethod
    def of(cls, basis: Floats, gaps: Floats, inflation: Floats) -> Self:
        t = basis @ gaps
        # The best children get right nearly every row that their parent finds easy.
        n_tested = len(t) // 2 if len(gaps) else len(t)
        return cls(basis, np.vecdot(basis, basis), t, inflation, np.argsort(t)[:n_tested])


class _Added(NamedTuple):
    """The last axis is the added feature."""

    residuals: Floats
    overlaps: Floats  # with the parent's basis
    scales: Floats  # one over the length of what the parent leaves of the feature
    steps: Floats  # the gap along that
    D: Floats


def sure_errors(features: ScaledFeatures, parents: Integers) -> Integers:
    """By parent and added feature, a number of leave-one-out errors that is never too high."""
    residuals = np.ascontiguousarray(features.residuals.T)
    varies = np.vecdot(features.residuals, features.residuals) > 0
    errors = np.zeros((len(parents), len(features.gaps)), dtype=int)
    bases, triangles = np.linalg.qr(features.residuals[parents].mT)
    along_bases = np.linalg.solve(triangles.mT, features.gaps[parents, None])[:, :, 0]
    determinants = triangles.diagonal(0, 1, 2).prod(axis=1) ** 2
    for counts, basis, gaps, determinant in zip(
        errors, bases, along_bases, determinants, strict=True
    ):
        overlaps = basis.T @ residuals
        left = 1 - np.einsum("ij,ij->j", overlaps, overlaps)
        is_sound = varies & (left * determinant > _LEAST_DETERMINANT)
        scales = 1 / np.sqrt(np.where(is_sound, left, 1))
        steps = (features.gaps - gaps @ overlaps) * scales
        _count_wrong(
            counts,
            _Parent.of(basis, gaps, features.inflation),
            _Added(residuals, overlaps, scales, steps, gaps @ gaps + steps**2),
            np.empty(len(counts)),
        )
        counts[~is_sound] = 0
    return errors


@kernel(fastmath={"contract"})
def _count_wrong(counts: Integers, parent: _Parent, added: _Added, rest: Floats) -> None:
    for row in parent.rows:
        for j in range(len(rest)):
            rest[j] = added.residuals[row, j]
        for k in range(len(added.overlaps)):
            along = parent.basis[row, k]
            for j in range(len(rest)):
                rest[j] -= along * added.overlaps[k, j]
        c, parent_h, parent_t = parent.inflation[row], parent.h[row], parent.t[row]
        for j in range(len(rest)):
            z = rest[j] * added.scales[j]
            h, t, D = parent_h + z * z, parent_t + z * added.steps[j], added.D[j]
            top = D + t * (2 + c * t) + h * (1 - c * D - c * c)
            counts[j] += top < -_DOUBT * (1 + D)

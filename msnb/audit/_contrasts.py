"""Testing one feature at a time, against what shuffled labels give."""

from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np
from scipy.special import betaincc, chdtri

from msnb.parallel import blocks
from msnb.splits import Subjects, holdout_masks, subject_means

_SHUFFLES = 200
_HALVES = 100
_CONTENDERS = 8  # only a shuffle's strongest features can be its most stable
_BLOCK_VALUES = 2_000_000


class Tests(NamedTuple):
    """Each column's p-value and stability, and the stability that shuffled labels reach."""

    p_values: np.ndarray
    stability: np.ndarray
    chance_stability: float


@dataclass(frozen=True, eq=False)
class Contrasts:
    """How the classes are compared, given one row for each subject and class.

    Attributes
    ----------
    stratum : ndarray
        Rows are compared, and labels shuffled, only within a stratum. A subject who is in several
        classes is a stratum alone, and all others share one.
    """

    codes: np.ndarray
    groups: np.ndarray | None
    stratum: np.ndarray

    @classmethod
    def of(cls, codes: np.ndarray, groups: np.ndarray | None) -> Self:
        subjects = Subjects(codes, groups)
        is_paired = subjects.carries.sum(axis=1)[subjects.of_row] > 1
        stratum = np.unique_inverse(np.where(is_paired, subjects.of_row, -1))[1]
        return cls(codes, groups, stratum)

    def centred(self, values: np.ndarray) -> np.ndarray:
        """Each column less its mean in each stratum. Gaps stay gaps."""
        order = self.stratum.argsort(kind="stable")
        starts = np.unique(self.stratum[order], return_index=True)[1]
        known = ~np.isnan(values)
        totals = np.add.reduceat(np.where(known, values, 0)[order], starts)
        counts = np.add.reduceat(known[order], starts, dtype=float)
        return values - (totals / np.maximum(counts, 1))[self.stratum]

    def differences(self, values: np.ndarray, is_own: np.ndarray) -> np.ndarray:
        """For each column, the mean of the rows marked in `is_own` less that of the others."""
        marks = self.centred(np.where(np.isnan(values), np.nan, is_own))
        with np.errstate(invalid="ignore"):
            return np.nansum(marks * values, axis=0) / np.nansum(marks**2, axis=0)

    def test(self, Z: np.ndarray, rng: np.random.Generator) -> Tests:
        """Whether each column of standard scores differs between the classes."""
        Z = self.centred(Z)
        lengths = np.linalg.norm(Z, axis=0)
        Z /= np.where(lengths > 1e-9, lengths, np.inf)
        axes, sizes, _ = np.linalg.svd(
            self.centred(np.eye(self.codes.max() + 1)[self.codes]), full_matrices=False
        )
        basis = axes[:, sizes > 1e-6].T
        freedom = len(Z) - self.stratum.max() - 1
        shuffles = self._shuffles(rng)
        explained = _explained(basis[None], Z)[0]
        by_chance = _explained(basis[:, shuffles].swapaxes(0, 1), Z)
        p_values = _p_values(explained, by_chance, len(basis), freedom)

        halves = holdout_masks(self.codes, self.groups, _HALVES, 0.5, rng)
        in_halves = halves[:, None] * basis
        in_halves /= np.sqrt(np.square(in_halves).sum(axis=(1, 2), keepdims=True) / len(basis))
        # With very many features the bar rises, so that chance lets about twenty pass.
        enough = chdtri(len(basis), min(0.05, 20 / Z.shape[1])) / freedom
        contenders = np.argsort(-by_chance, axis=1)[:, :_CONTENDERS]
        most_stable = [
            (_explained(in_halves, Z[:, columns][rows.argsort()]) >= enough).mean(axis=0).max()
            for rows, columns in zip(shuffles, contenders, strict=True)
        ]
        stability = (_explained(in_halves, Z) >= enough).mean(axis=0)
        return Tests(p_values, stability, float(np.quantile(most_stable, 0.95, method="higher")))

    def _shuffles(self, rng: np.random.Generator) -> np.ndarray:
        """For each shuffle, the row whose label each row takes."""
        shuffles = np.empty((_SHUFFLES, len(self.codes)), dtype=int)
        shuffles[:, self.stratum.argsort()] = (self.stratum + rng.random(shuffles.shape)).argsort()
        return shuffles


def compare_columns(
    Z: np.ndarray, codes: np.ndarray, groups: np.ndarray | None, rng: np.random.Generator
) -> tuple[Tests, Contrasts]:
    """Test every column, and say how the sizes of its differences are to be measured.

    Pairs beside a third class, such as patients before and after treatment and healthy controls,
    need a second test, between subjects. Each column then has the surer of its two results.
    """
    contrasts = Contrasts.of(codes, groups)
    within = contrasts.test(Z, rng)
    subjects = Subjects(codes, groups)
    arms = [members for members in subjects.strata() if len(members) > 1]
    if len(subjects.classes) == 2 or len(subjects) == len(codes) or len(arms) < 2:
        return within, contrasts
    arm_of_subject = np.full(len(subjects), -1)
    for number, members in enumerate(arms):
        arm_of_subject[members] = number
    rows = arm_of_subject[subjects.of_row] >= 0
    arm = arm_of_subject[subjects.of_row[rows]]
    means, first_rows = subject_means(Z[rows], arm, subjects.of_row[rows])
    between = Contrasts.of(arm[first_rows], None).test(means, rng)
    both = Tests(
        np.minimum(2 * np.minimum(within.p_values, between.p_values), 1),
        np.where(within.p_values < between.p_values, within.stability, between.stability),
        max(within.chance_stability, between.chance_stability),
    )
    return both, Contrasts.of(codes, None)


def _explained(bases: np.ndarray, Z: np.ndarray) -> np.ndarray:
    """The share of each unit column that each basis explains: R squared, by basis and column."""
    n_bases, n_axes, n_rows = bases.shape
    flat = bases.reshape(-1, n_rows)
    parts = [
        np.square(flat @ Z[:, block]).reshape(n_bases, n_axes, -1).sum(axis=1)
        for block in blocks(Z.shape[1], _BLOCK_VALUES // len(flat))
    ]
    return np.hstack(parts)


def _p_values(
    explained: np.ndarray, by_chance: np.ndarray, n_axes: int, freedom: int
) -> np.ndarray:
    """The F test's, or the share of shuffled results that are as strong if that is larger.

    The F test alone finds false markers among sparse or skewed features.
    """
    if freedom <= n_axes:
        return np.ones(len(explained))
    by_formula = betaincc(n_axes / 2, (freedom - n_axes) / 2, explained.clip(0, 1))
    ordered = np.sort(by_chance[:, by_chance.any(axis=0)], axis=None)
    as_strong = len(ordered) - ordered.searchsorted(explained - 1e-12)
    return np.maximum(by_formula, as_strong / max(len(ordered), 1)).clip(np.finfo(float).tiny, 1)

"""Preparing a table, in plain arrays. Nothing here sees a label or depends on the unit."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from msnb._medians import column_medians

WIDE = 50  # with fewer features, a sample's overall level is a feature like any other
_MOST_DEVIATIONS = 4  # so that one wild value cannot rule a sample
_JUDGED_COLUMNS = 500


@dataclass(frozen=True, eq=False)
class Standardiser:
    """Each feature in standard deviations from its mean. A gap stands at the mean.

    A feature that never varied has an infinite `spread`, and so drops out.
    """

    centre: np.ndarray
    spread: np.ndarray

    @classmethod
    def learn(cls, values: np.ndarray) -> Self:
        known = ~np.isnan(values)
        counts = known.sum(axis=0)
        centre = np.where(known, values, 0).sum(axis=0) / np.maximum(counts, 1)
        offsets = np.where(known, values - centre, 0)
        spread = np.sqrt(np.einsum("ij,ij->j", offsets, offsets) / np.maximum(counts - 1, 1))
        return cls(centre, np.where(spread > 1e-9 * np.abs(centre), spread, np.inf))

    def apply(self, values: np.ndarray) -> np.ndarray:
        scores = (values - self.centre) / self.spread
        scores[np.isnan(scores)] = 0
        return scores.clip(-_MOST_DEVIATIONS, _MOST_DEVIATIONS, out=scores)


@dataclass(frozen=True, eq=False)
class TableScale:
    """The scale on which a table's values are compared.

    Attributes
    ----------
    logged : ndarray
        Which columns are intensities, and so are logged.
    zero_is_gap : bool
        Whether zero means "not detected", as it does unless values are often negative.
    reference : ndarray
        The median sample, to which each sample's overall level is matched (Dieterle 2006).
        It is NaN for the columns that take no part, which may be all.
    """

    logged: np.ndarray
    zero_is_gap: bool
    reference: np.ndarray

    @classmethod
    def learn(cls, X: np.ndarray, normalise: bool = True) -> Self:
        negative = (X < 0).mean(axis=0)
        logged = negative < 0.25
        if logged.mean() < 0.5 or _looks_logged(X[:, np.flatnonzero(logged)[_every(logged.sum())]]):
            logged[:] = False
        zero_is_gap = bool(logged.any() or negative.mean() < 0.05)
        plain = cls(logged, zero_is_gap, np.full(X.shape[1], np.nan))
        if not normalise or X.shape[1] < WIDE:
            return plain
        values = plain.apply(X)
        if not logged.any() and not _share_a_unit(values):
            return plain
        reference = column_medians(values)
        if logged.any():
            reference[~logged] = np.nan
        return cls(logged, zero_is_gap, reference)

    def apply(self, X: np.ndarray) -> np.ndarray:
        """Logged and normalised values, with NaN wherever nothing was detected."""
        values = self.unnormalised(X)
        levels = self.levels(values)[:, None]
        if not self.logged.any() or self.logged.all():
            return values - levels
        return np.where(self.logged, values - levels, values / np.exp(levels))

    def unnormalised(self, X: np.ndarray) -> np.ndarray:
        values = np.where(self.gaps(X), np.nan, X)
        return np.log(values, out=values, where=self.logged)

    def gaps(self, X: np.ndarray) -> np.ndarray:
        gaps = np.isnan(X)
        if self.zero_is_gap:
            gaps |= (X == 0) | ((X < 0) & self.logged)
        return gaps

    def levels(self, unnormalised: np.ndarray) -> np.ndarray:
        """How far each sample lies above the reference: the log of its median quotient."""
        if np.isnan(self.reference).all():
            return np.zeros(len(unnormalised))
        return np.nan_to_num(column_medians((unnormalised - self.reference).T))


@dataclass(frozen=True, eq=False)
class TablePreparation:
    """Raw values to standard scores, followed by whether each gappy feature was detected.

    Attributes
    ----------
    gappy : ndarray
        The columns that two or more training samples lacked, and two or more had.
    detected_share : ndarray
        The share of training samples that had each of those.
    """

    scale: TableScale
    standardiser: Standardiser
    gappy: np.ndarray
    detected_share: np.ndarray

    @classmethod
    def learn(cls, X: np.ndarray, normalise: bool = True) -> tuple[Self, np.ndarray]:
        """The preparation, and the prepared values of the rows that it was learned from."""
        scale = TableScale.learn(X, normalise)
        values = scale.apply(X)
        detected = (~np.isnan(values)).sum(axis=0)
        gappy = np.flatnonzero((detected >= 2) & (detected <= len(X) - 2))
        preparation = cls(scale, Standardiser.learn(values), gappy, detected[gappy] / len(X))
        return preparation, preparation._scores(values)

    @property
    def sources(self) -> np.ndarray:
        """The raw column behind each prepared one."""
        return np.concatenate([np.arange(len(self.scale.logged)), self.gappy])

    def values(self, X: np.ndarray) -> np.ndarray:
        """A column for each raw one, before standardising, with NaN where it was not detected."""
        return self.scale.apply(X)

    def apply(self, X: np.ndarray) -> np.ndarray:
        return self._scores(self.values(X))

    def _scores(self, values: np.ndarray) -> np.ndarray:
        # One scale for all, or a feature that two samples lack would count for a great deal.
        detection = 2 * (~np.isnan(values[:, self.gappy]) - self.detected_share)
        return np.hstack([self.standardiser.apply(values), detection])


def _every(count: int) -> slice:
    return slice(None, None, max(1, count // _JUDGED_COLUMNS))


def _looks_logged(X: np.ndarray) -> bool:
    """Whether values span a narrow range, and a log would only make them more lopsided."""
    positive = np.where(X > 0, X, np.nan)
    found = positive[~np.isnan(positive)]
    if not len(found):
        return True
    middle, top = np.quantile(found, [0.5, 0.99])
    return bool(top < 6 * middle and _skew(positive) + _skew(np.log(positive)) <= 0)


def _skew(values: np.ndarray) -> float:
    """The typical column's skewness."""
    scores = Standardiser.learn(values).apply(values)
    cubes = (scores * scores * scores).sum(axis=0)
    return float(np.median(cubes / np.maximum((scores != 0).sum(axis=0), 1)))


def _share_a_unit(values: np.ndarray) -> bool:
    """Whether columns vary about equally, so that one shift can suit them all."""
    spreads = Standardiser.learn(values).spread
    spreads = spreads[np.isfinite(spreads)]
    return len(spreads) > 0 and bool(np.quantile(spreads, 0.9) < 5 * np.quantile(spreads, 0.1))

"""Recognising a training sample without holding its values or its name."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from msnb._dataset import Dataset
from msnb._errors import InputError
from msnb.audit._matching import Inputs
from msnb.audit._tables import Standardiser, TableScale

_MOST_FEATURES = 512
_MOST_SUMS = 32
_NEIGHBOUR = 6  # far enough along to lie beyond a sample's own replicates
_MOST_DIMENSIONS = 12
_CAUTION = 0.7  # dimensions are lowered by this, since they vary from place to place
_MOST_OTHER_FEATURES = 96
# A false discovery rate, and how many matches it must find: a crowd of faint ones is no accident.
_STANDARDS = ((0.002, 1), (0.1, 8))
_BLOCK_ROWS = 200


@dataclass(frozen=True, eq=False)
class Fingerprints:
    """A few random sums of each training sample's standard scores.

    There are fewer sums than features, so the values cannot be worked back. Rounding moves the
    sums only a little, which a hash would not allow.

    Attributes
    ----------
    columns, standardiser, mixing
        Which features are summed, on what scale, and with which weights.
    prints : ndarray of shape (n_distinct_samples, n_sums)
        Sorted, so that their order says nothing.
    dimension : float
        How many ways the prints really vary, which says how rare a close one is by chance.
    repeated : float
        The chance that a stranger has a training sample's very values, as coarse scores may.
    """

    columns: np.ndarray
    standardiser: Standardiser
    mixing: np.ndarray
    prints: np.ndarray
    dimension: float
    repeated: float

    @classmethod
    def learn(cls, values: np.ndarray) -> Self | None:
        """None if there are too few features or samples for a print to mean anything."""
        columns = _fullest_columns(np.isnan(values), _MOST_FEATURES)
        standardiser = Standardiser.learn(values[:, columns])
        n_sums = min(_MOST_SUMS, 2 * int(np.isfinite(standardiser.spread).sum()) // 3)
        if not n_sums:
            return None
        mixing = np.linalg.qr(np.random.default_rng(0).standard_normal((len(columns), n_sums)))[0]
        sums = standardiser.apply(values[:, columns]) @ mixing
        prints = np.unique(sums.round(9), axis=0)
        if len(prints) < 3:
            return None
        some = prints[:: max(1, len(prints) // _BLOCK_ROWS)]
        dimension = _dimension(_nearest(some, prints, _NEIGHBOUR + 1)[:, 1:])
        repeated = _chance_of_repeating(values[:, columns], len(prints))
        return cls(columns, standardiser, mixing, prints, min(dimension, n_sums), repeated)

    def recognises(self, values: np.ndarray) -> np.ndarray:
        """Which samples lie closer to a training sample than chance would put them."""
        sums = self.standardiser.apply(values[:, self.columns]) @ self.mixing
        distances = _nearest(sums, self.prints, _NEIGHBOUR)
        # Each nearer neighbour of a stranger falls evenly within the ball out to the last one.
        n_present = (~np.isnan(values[:, self.columns])).sum(axis=1)
        dimensions = np.minimum(self.dimension, _CAUTION * n_present)
        closeness = (distances[:, 0] / distances[:, -1]) ** dimensions
        p_values = np.maximum((distances.shape[1] - 1) * closeness, self.repeated)
        ordered = np.sort(p_values)
        found = np.zeros(len(values), dtype=bool)
        for rate, least in _STANDARDS:  # after Benjamini and Hochberg (1995)
            allowed = rate * np.arange(1, len(ordered) + 1) / len(ordered)
            matches = p_values <= ordered[ordered <= allowed].max(initial=-1)
            if matches.sum() >= least:
                found |= matches
        # Where equal values are common, only far too many of them are telling.
        is_equal = (distances[:, 0] < 1e-6) & (n_present > 0)
        by_chance = min(2 * self.repeated, 1) * len(values)
        if is_equal.sum() > by_chance + 4 * np.sqrt(by_chance) + 2:
            found |= is_equal
        return found


@dataclass(frozen=True, eq=False)
class RestOfStudy:
    """Some features beside a panel's, which are too few to know a rounded or an empty sample by.

    New data need not have them.
    """

    inputs: Inputs
    scale: TableScale
    most_gaps: float
    fingerprints: Fingerprints

    @classmethod
    def learn(cls, train: Dataset) -> Self | None:
        gaps = np.isnan(train.X) | (train.X == 0)
        columns = np.sort(_fullest_columns(gaps, _MOST_OTHER_FEATURES))
        scale = TableScale.learn(train.X[:, columns], normalise=False)
        values = scale.apply(train.X[:, columns])
        most_gaps = float(np.isnan(values).mean(axis=1).max())
        fingerprints = Fingerprints.learn(values)
        if fingerprints is None:
            return None
        return cls(Inputs.of(train, columns), scale, most_gaps, fingerprints)

    def recognises(self, new: Dataset) -> np.ndarray | None:
        """Which samples are training samples, or None if the data do not give these features."""
        values = self._values(new)
        if values is None or self._is_lacking(values).mean() > 0.5:
            return None
        return self.fingerprints.recognises(values)

    def is_lacking(self, new: Dataset) -> np.ndarray:
        """Which samples have these features' columns, and little in them."""
        values = self._values(new)
        return np.zeros(len(new.X), dtype=bool) if values is None else self._is_lacking(values)

    def _is_lacking(self, values: np.ndarray) -> np.ndarray:
        return np.isnan(values).mean(axis=1) > (1 + self.most_gaps) / 2

    def _values(self, new: Dataset) -> np.ndarray | None:
        try:
            return self.scale.apply(self.inputs.find(new, study=""))
        except InputError:
            return None


def _fullest_columns(gaps: np.ndarray, count: int) -> np.ndarray:
    """Those with the fewest gaps, and among equals a fixed random choice."""
    shuffled = np.random.default_rng(0).permutation(gaps.shape[1])
    return shuffled[np.argsort(gaps.sum(axis=0)[shuffled], kind="stable")[:count]]


def _chance_of_repeating(values: np.ndarray, n_distinct: int) -> float:
    """By how often each column repeats itself and, if all are coarse, how often rows do."""
    n = len(values)
    counts = [np.unique(column, return_counts=True)[1] for column in values.T]
    by_columns = n * np.prod([(each * (each - 1)).sum() / (n * (n - 1)) for each in counts])
    is_coarse = all(len(each) < n / 2 for each in counts)
    return float(min(1, max(by_columns, 1 - n_distinct / n if is_coarse else 0)))


def _nearest(rows: np.ndarray, prints: np.ndarray, count: int) -> np.ndarray:
    """The distances from each row to its nearest prints, rising."""
    count = min(count, len(prints))
    lengths = np.square(prints).sum(axis=1)
    distances = []
    for start in range(0, len(rows), _BLOCK_ROWS):
        block = rows[start : start + _BLOCK_ROWS]
        nearest = np.argpartition(lengths - 2 * block @ prints.T, count - 1, axis=1)[:, :count]
        distances.append(np.linalg.norm(block[:, None] - prints[nearest], axis=2))
    return np.sort(np.concatenate(distances), axis=1)


def _dimension(distances: np.ndarray) -> float:
    """After Levina and Bickel (2004), by the median row."""
    each = (distances.shape[1] - 1) / np.log(distances[:, -1:] / distances).sum(axis=1).clip(1e-9)
    return float(min(_CAUTION * np.median(each), _MOST_DIMENSIONS))

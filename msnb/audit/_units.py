"""What a permutation test moves labels between, and the labellings that it may try."""

import math
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
import pandas as pd
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

MOST_UNITS = 1200  # more would add little to a test's power, and its memory is quadratic
ENUMERATED_BELOW = 1000


@dataclass(frozen=True, eq=False)
class Units:
    """One mean row for each subject and class.

    Attributes
    ----------
    scores, deviations : ndarray of shape (n_units, n_features)
        The means of the standard scores, and of their absolute values.
    labels, subjects : ndarray of shape (n_units,)
    of_row : ndarray
        The unit of each of the study's rows, or -1 if it takes no part.
    answer_classes : tuple or None
        If the scores are a locked model's log odds, the class of each column. Nothing is fitted.
    """

    scores: np.ndarray
    deviations: np.ndarray
    labels: np.ndarray
    subjects: np.ndarray
    of_row: np.ndarray
    answer_classes: tuple | None = None

    @classmethod
    def of(cls, Z: np.ndarray, y: np.ndarray, groups: np.ndarray | None) -> Self:
        """In an order that comes from the values alone, so that the file's order cannot matter."""
        shuffled = np.random.default_rng(0).permutation(len(Z))  # or ties would follow the classes
        key = np.sin(1000 * np.einsum("ij,ij->i", Z, Z + 1) / Z.shape[1]).round(6)
        order = shuffled[key[shuffled].argsort(kind="stable")]
        subjects = numbered(order if groups is None else groups[order])
        place_in_class = pd.Series(subjects).groupby(y[order]).rank(method="dense").to_numpy()
        room = _room_in_each_class(pd.Series(subjects).groupby(y[order]).nunique().to_numpy())
        taken = np.isin(subjects, subjects[place_in_class <= room])
        rows = order[taken]
        of_row = np.full(len(Z), -1)
        of_row[rows] = np.arange(len(rows))
        scores = Z[rows].astype(np.float32)
        each_row = cls(scores, np.abs(scores), y[rows], np.arange(len(rows)), of_row)
        return each_row.joined(subjects[taken])

    def __len__(self) -> int:
        return len(self.labels)

    @property
    def codes(self) -> np.ndarray:
        """The classes, numbered as they come, so that their names cannot matter."""
        return numbered(self.labels)

    @property
    def is_paired(self) -> np.ndarray:
        """Whether each unit's subject is in another class too."""
        return np.bincount(self.subjects)[self.subjects] > 1

    def joined(self, groups: np.ndarray) -> Self:
        """With each group as one subject, along with any that a subject links it to."""
        subjects = connected(self.subjects, groups)
        unit = numbered(subjects, self.labels)
        first = np.unique(unit, return_index=True)[1]
        if len(first) == len(self):
            return replace(self, subjects=subjects)
        shares = np.eye(len(first), dtype=np.float32)[:, unit]
        shares /= shares.sum(axis=1, keepdims=True)
        return replace(
            self,
            scores=shares @ self.scores,
            deviations=shares @ self.deviations,
            labels=self.labels[first],
            subjects=subjects[first],
            of_row=self.by_row(unit),
        )

    def take(self, positions: np.ndarray) -> Self:
        new_position = np.full(len(self), -1)
        new_position[positions] = np.arange(len(positions))
        return replace(
            self,
            scores=self.scores[positions],
            deviations=self.deviations[positions],
            labels=self.labels[positions],
            subjects=numbered(self.subjects[positions]),
            of_row=self.by_row(new_position),
        )

    def of_classes(self, classes: tuple) -> Self:
        return self.take(np.flatnonzero(pd.Index(self.labels).isin(classes)))

    def by_row(self, numbers: np.ndarray) -> np.ndarray:
        """A number for each unit as one for each of the study's rows; -1 if it takes no part."""
        return np.append(numbers, -1)[self.of_row]

    def by_unit(self, values: pd.Series) -> pd.Series:
        """A value for each row as one for each unit: the mean, or all of its levels in one text."""
        inside = self.of_row >= 0
        unit = self.of_row[inside]
        if len(unit) == len(self):
            return values[inside].set_axis(unit).sort_index()
        if values.dtype.kind == "f":
            return values[inside].groupby(unit).mean()
        return values[inside].groupby(unit).agg(lambda own: " + ".join(sorted(set(own))))

    def strata(self, levels: np.ndarray | None = None) -> np.ndarray:
        """The sets that labels may move within. A subject in several classes swaps its own."""
        own = np.where(self.is_paired, self.subjects, -1)
        return numbered(own) if levels is None else numbered(own, levels)


def numbered(*columns: np.ndarray) -> np.ndarray:
    """Each distinct row of the columns as a number from 0, in order of appearance."""
    numbers = np.zeros(len(columns[0]), dtype=int)
    for column in columns:
        codes = pd.factorize(np.asarray(column), use_na_sentinel=False)[0]
        numbers = pd.factorize(numbers * len(numbers) + codes)[0]
    return numbers


def connected(*groupings: np.ndarray) -> np.ndarray:
    """The finest grouping that keeps together whatever any of these does."""
    rows = np.arange(len(groupings[0]))
    pairs = []
    for grouping in map(numbered, groupings):
        first_of_group = np.unique(grouping, return_index=True)[1]
        pairs.append(np.column_stack([rows, first_of_group[grouping]]))
    return linked(np.vstack(pairs), len(rows))


def linked(pairs: np.ndarray, n_rows: int) -> np.ndarray:
    """A group for each row, which the two rows of each pair share."""
    links = coo_array((np.ones(len(pairs)), tuple(pairs.T)), shape=(n_rows, n_rows))
    return numbered(connected_components(links, directed=False)[1])


def _room_in_each_class(sizes: np.ndarray) -> int:
    """The most subjects of a class that can take part, so that small classes do so in full."""
    limits = np.arange(1, MOST_UNITS + 1)
    return int(limits[np.minimum(sizes, limits[:, None]).sum(axis=1) <= MOST_UNITS].max(initial=2))


def cross_counts(strata: np.ndarray, codes: np.ndarray) -> np.ndarray:
    """How many units of each class (columns) each stratum (rows) holds."""
    counts = np.zeros((strata.max() + 1, codes.max() + 1), dtype=int)
    np.add.at(counts, (strata, codes), 1)
    return counts


def count_labellings(codes: np.ndarray, strata: np.ndarray) -> int:
    """In how many ways the labels can be dealt out within the strata."""
    total = 1
    for counts in cross_counts(strata, codes).tolist():
        total *= math.factorial(sum(counts)) // math.prod(map(math.factorial, counts))
    return total


def draw_labellings(
    codes: np.ndarray, strata: np.ndarray, count: int, random_state: int | None
) -> np.ndarray:
    """A row for the real labels, then `count` permutations, or all the others if they are few."""
    rng = np.random.default_rng(random_state)
    in_order = np.argsort(strata, kind="stable")

    def draw(size: int) -> np.ndarray:
        drawn = np.empty((size, len(codes)), dtype=np.int16)
        drawn[:, in_order] = codes[(strata + rng.random((size, len(codes)))).argsort(axis=1)]
        return drawn

    possible = count_labellings(codes, strata)
    if possible >= ENUMERATED_BELOW:
        return np.vstack([codes.astype(np.int16), draw(count)])
    found = {tuple(codes.tolist()): None}
    while len(found) < possible:
        found |= dict.fromkeys(map(tuple, draw(possible).tolist()))
    return np.array(list(found), dtype=np.int16)


def least_p_value(labellings: np.ndarray) -> float:
    """The share that are the real labels, or those with the classes' names exchanged."""
    real = labellings[0]
    first_of_class = np.unique(real, return_index=True)[1]
    return float((labellings == labellings[:, first_of_class[real]]).all(axis=1).mean())

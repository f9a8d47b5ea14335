"""Whether a model has grounds to answer: a new sample must look as the training samples did.

Probabilities cannot say so themselves, since they only grow more extreme far from every class.
So the model remembers how much of its samples was there, how far they lay from their classes,
and how much their values varied. Another unit, a shifted axis or a lost column upsets one of these.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from msnb._resampling import out_of_fold
from msnb.audit._model_rules import Reading, class_means
from msnb.splits import Subjects, kfold_splits

REJECTED_SHARE = 0.05  # of fresh samples, for distance
_MOST_DEVIATIONS = 10  # so that a few wild training values cannot open the gate to anything
_FEW_SAMPLES = 40  # below this, a limit is better fitted than counted
_LEAST_CONTRAST = 0.4  # as a share of the flattest training sample's
_CHANCE_ZEROS = 2  # so many values of a sample may be zero by rounding


@dataclass(frozen=True, eq=False)
class Territory:
    """Where the training samples lay. It holds no sample's own values.

    Attributes
    ----------
    means : ndarray of shape (n_classes, n_features)
    class_sizes : ndarray
        The subjects behind each mean.
    spread : ndarray
        Each feature's standard deviation within classes; infinite if it never varied.
    whitener : ndarray or None
        Gives Mahalanobis distances, in format 1.
    detected : ndarray of shape (n_classes, n_features)
        The share of each class in which each feature had a value.
    evidence : ndarray
        The log odds that each feature typically adds to a sample's own class.
    most_lost : ndarray
        The most that a training sample had of each of the `losses`.
    max_distance, least_contrast : float
        The limits of `distances` and of `Reading.contrast`.
    """

    means: np.ndarray
    class_sizes: np.ndarray
    spread: np.ndarray
    whitener: np.ndarray | None
    detected: np.ndarray
    evidence: np.ndarray
    most_lost: np.ndarray
    max_distance: float = np.inf
    least_contrast: float = 0

    @classmethod
    def learn(
        cls, reading: Reading, codes: np.ndarray, groups: np.ndarray | None, evidence: np.ndarray
    ) -> Self:
        """From training samples. `max_distance` needs held-out ones: see `learn_territory`."""
        values = reading.values
        present = ~np.isnan(values)
        means = class_means(values, codes)
        squares = np.nansum((values - means[codes]) ** 2, axis=0)
        # A little of the difference between classes, for a feature that is constant within them.
        squares += means.var(axis=0)
        spread = np.sqrt(squares / np.maximum(present.sum(axis=0) - len(means), 1))
        spread[spread <= 1e-9 * np.abs(means).max(axis=0)] = np.inf
        sizes, detected = Subjects(codes, groups).per_class, class_means(present, codes)
        draft = cls(means, sizes, spread, None, detected, evidence, most_lost=np.zeros(0))
        return replace(
            draft,
            most_lost=draft.losses(reading).max(axis=0),
            least_contrast=_LEAST_CONTRAST * float(reading.contrast.min()),
        )

    @property
    def importance(self) -> np.ndarray:
        """Each feature's share in the answers. Squares, since many weak features cancel out."""
        return _shares(self.evidence**2)

    def distances(self, values: np.ndarray) -> np.ndarray:
        """To the nearest class, half in all features and half in those that count."""
        weights = (self.importance + _shares(self.detected.mean(axis=0))) / 2
        squares = []
        for mean in self.means:
            offsets = np.nan_to_num(values - mean)
            if self.whitener is None:
                deviations = np.minimum(np.abs(offsets) / self.spread, _MOST_DEVIATIONS)
                squares.append(deviations**2 @ weights)
            else:
                squares.append(np.square(offsets @ self.whitener).sum(axis=1))
        return np.sqrt(np.min(squares, axis=0))

    def losses(self, reading: Reading) -> np.ndarray:
        """The share of each sample that is gone, in six columns.

        Gaps and blanks are weighed by importance, and by how usual it is to have a value. Then
        come zeros, by importance, and 1 for a flat sample.
        """
        usual = _shares(self.detected.mean(axis=0) ** 2)
        weights = np.column_stack([self.importance, usual])
        gaps, blanks = np.isnan(reading.values) @ weights, reading.blank @ weights
        zeros = reading.zero @ self.importance
        zeros[reading.zero.sum(axis=1) <= _CHANCE_ZEROS] = 0
        return np.column_stack([gaps, blanks, zeros, reading.flat])

    def is_empty(self, reading: Reading) -> np.ndarray:
        """Which samples have lost over half of what the gappiest training sample had."""
        beyond = self.losses(reading) > (1 + self.most_lost) / 2 + 1e-9
        return beyond.any(axis=1) | reading.blank.all(axis=1)

    def is_far(self, reading: Reading) -> np.ndarray:
        """Which samples are unlike every class."""
        too_flat = reading.contrast < self.least_contrast
        return (self.distances(reading.values) > self.max_distance) | too_flat

    def could_be_overturned(self, reading: Reading) -> np.ndarray:
        """Which answers rest on less than the sample lacks, if it lacks more than is usual."""
        unusual = (self.losses(reading) > self.most_lost + 1e-9).any(axis=1)
        runner_up, top = np.sort(reading.probabilities, axis=1)[:, -2:].T
        lacking = np.isnan(reading.values) @ self.evidence
        return unusual & (runner_up > top * np.exp(-lacking))


def learn_territory(
    seen: Reading,
    evidence: np.ndarray,
    codes: np.ndarray,
    groups: np.ndarray | None,
    relearn: Callable[[np.ndarray, np.ndarray | None], tuple[Reading, np.ndarray]],
) -> Territory:
    """The territory of a rule, with its limit set by samples that were held out of everything.

    `relearn(rows, groups)` fits the rule on those rows, and gives its reading of all rows and its
    evidence.
    """

    def held_out_distances(train: np.ndarray, test: np.ndarray) -> np.ndarray:
        own_groups = None if groups is None else groups[train]
        own, own_evidence = relearn(train, own_groups)
        territory = Territory.learn(own.take(train), codes[train], own_groups, own_evidence)
        return territory.distances(own.values[test])

    n_folds = 10 if len(Subjects(codes, groups)) < _FEW_SAMPLES else 5
    distances = out_of_fold(held_out_distances, kfold_splits(codes, groups, n_folds))
    territory = Territory.learn(seen, codes, groups, evidence)
    return replace(territory, max_distance=_distance_limit(distances))


def _distance_limit(held_out: np.ndarray) -> float:
    """The distance that a twentieth of fresh samples will pass, from those of held-out samples."""
    n = len(held_out)
    if n >= _FEW_SAMPLES:
        return float(np.quantile(held_out, 1 - REJECTED_SHARE, method="weibull"))
    # The cube root of a sum of squares is nearly normal (Wilson and Hilferty 1931).
    roots = held_out ** (2 / 3)
    student = 1.645 + 1.6 / max(n - 1.7, 0.3)  # the 95th percentile of t, to within 3%
    return float((roots.mean() + student * roots.std(ddof=1) * np.sqrt(1 + 1 / n)) ** 1.5)


def _shares(weights: np.ndarray) -> np.ndarray:
    return weights / (weights.sum() or 1)

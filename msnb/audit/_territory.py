"""Whether a model has grounds to answer: a new sample must look as the training samples did.

Probabilities cannot say so themselves, since they only grow more extreme far from every class.
So the model remembers how much of its samples was there, how far they lay from their classes,
and how much their values varied. Another unit, a shifted axis or a lost column upsets one of these.
"""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from msnb.audit._model_rules import Reading, class_means

REJECTED_SHARE = 0.05  # of fresh samples, for distance
_MOST_DEVIATIONS = 10  # so that a few wild training values cannot open the gate to anything
_FEW_SAMPLES = 40  # below this, a limit is better fitted than counted
_LEAST_CONTRAST = 0.4  # as a share of the flattest training sample's
CONTRAST_FEATURES = 10  # with fewer, a sound sample may be nearly flat


@dataclass(frozen=True, eq=False)
class Territory:
    """Where the training samples lay. It holds no sample's own values.

    Attributes
    ----------
    means : ndarray of shape (n_classes, n_features)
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
        The limits of `distances` and `contrasts`.
    """

    means: np.ndarray
    spread: np.ndarray
    whitener: np.ndarray | None
    detected: np.ndarray
    evidence: np.ndarray
    most_lost: np.ndarray
    max_distance: float = np.inf
    least_contrast: float = 0

    @classmethod
    def learn(cls, reading: Reading, codes: np.ndarray, evidence: np.ndarray) -> Self:
        """From training samples. `max_distance` needs held-out ones: see `distance_limit`."""
        values = reading.values
        present = ~np.isnan(values)
        means = class_means(values, codes)
        squares = np.nansum((values - means[codes]) ** 2, axis=0)
        # A little of the difference between classes, for a feature that is constant within them.
        squares += means.var(axis=0)
        spread = np.sqrt(squares / np.maximum(present.sum(axis=0) - len(means), 1))
        spread[spread <= 1e-9 * np.abs(means).max(axis=0)] = np.inf
        draft = cls(means, spread, None, class_means(present, codes), evidence, np.zeros(0))
        return replace(
            draft,
            most_lost=draft.losses(reading).max(axis=0),
            least_contrast=_LEAST_CONTRAST * float(contrasts(values).min()),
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
        """The share of each sample that is gone, in four columns.

        They are its gaps and its blanks, weighed by importance and then by how usual a value is.
        """
        usual = _shares(self.detected.mean(axis=0) ** 2)
        weights = np.column_stack([self.importance, usual])
        return np.hstack([np.isnan(reading.values) @ weights, reading.blank @ weights])

    def is_empty(self, reading: Reading) -> np.ndarray:
        """Which samples have lost over half of what the gappiest training sample had."""
        return (self.losses(reading) > (1 + self.most_lost) / 2 + 1e-9).any(axis=1)

    def is_far(self, reading: Reading) -> np.ndarray:
        """Which samples are unlike every class."""
        too_flat = contrasts(reading.values) < self.least_contrast
        return (self.distances(reading.values) > self.max_distance) | too_flat

    def could_be_overturned(self, reading: Reading) -> np.ndarray:
        """Which answers rest on less than the sample lacks, if it lacks more than is usual."""
        unusual = (self.losses(reading) > self.most_lost + 1e-9).any(axis=1)
        runner_up, top = np.sort(reading.probabilities, axis=1)[:, -2:].T
        lacking = np.isnan(reading.values) @ self.evidence
        return unusual & (runner_up > top * np.exp(-lacking))


def contrasts(values: np.ndarray) -> np.ndarray:
    """The standard deviation of each sample's values, or zero if there are too few to judge."""
    if values.shape[1] < CONTRAST_FEATURES:
        return np.zeros(len(values))
    counts = np.maximum((~np.isnan(values)).sum(axis=1), 1)
    centres = np.nansum(values, axis=1) / counts
    return np.sqrt(np.nansum((values - centres[:, None]) ** 2, axis=1) / counts)


def distance_limit(held_out: np.ndarray) -> float:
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

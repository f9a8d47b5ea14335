"""What a saved model computes: from raw values, in its own columns, to probabilities."""

from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np

from msnb import preprocessing
from msnb.audit._spectra import Cleaning, SpectraPreparation, bridge_gaps
from msnb.audit._tables import TablePreparation
from msnb.audit._views import AveragedViews


class Reading(NamedTuple):
    """What a rule made of some samples. Each array has a row for each sample.

    Attributes
    ----------
    values : ndarray
        The features on the scale on which they are compared; NaN if missing or not detected.
    blank : ndarray
        Which of them the file gave no number for. A zero is a measurement; a blank is none.
    probabilities : ndarray
        A column for each class.
    """

    values: np.ndarray
    blank: np.ndarray
    probabilities: np.ndarray

    def take(self, rows: np.ndarray) -> "Reading":
        return Reading(self.values[rows], self.blank[rows], self.probabilities[rows])


@dataclass(frozen=True, eq=False)
class MethodRule:
    """The fitted parts of the audit's `method`, which do here what they do in the pipeline."""

    cleaning: Cleaning | None
    preparation: TablePreparation | SpectraPreparation
    views: AveragedViews

    def read(self, X: np.ndarray) -> Reading:
        return self.read_cleaned(*self.clean(X))

    def clean(self, X: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The step that learns nothing, and which of its results stand on blanks."""
        if self.cleaning is None:
            return X, np.isnan(X)
        return self.cleaning.apply(X), _merged_blanks(X, self.cleaning.merge)

    def read_cleaned(self, cleaned: np.ndarray, blank: np.ndarray) -> Reading:
        probabilities = self.views.probabilities(self.preparation.apply(cleaned))
        values = np.where(blank, np.nan, self.preparation.values(cleaned))
        return Reading(values, blank, probabilities)

    def value_names(self, features: np.ndarray) -> np.ndarray:
        return features if self.cleaning is None else self.cleaning.merged_axis

    def refitted(self, cleaned: np.ndarray, codes: np.ndarray, groups: np.ndarray | None) -> Self:
        """The same method, learned from other rows."""
        preparation: TablePreparation | SpectraPreparation
        if self.cleaning is None:
            preparation, scores = TablePreparation.learn(cleaned)
        else:
            mass_axis = self.cleaning.merged_axis if self.cleaning.is_mass else None
            preparation, scores = SpectraPreparation.learn(cleaned, mass_axis)
        return type(self)(self.cleaning, preparation, AveragedViews.learn(scores, codes, groups))

    def evidence(self, cleaned: np.ndarray, codes: np.ndarray) -> np.ndarray:
        """The log odds that each feature typically adds to a sample's own class."""
        scores = self.preparation.apply(cleaned)
        by_level = typical_evidence(class_means(scores, codes), self.views.weights)
        by_spread = typical_evidence(class_means(np.abs(scores), codes), self.views.spread_weights)
        return np.bincount(self.preparation.sources, by_level + by_spread)


@dataclass(frozen=True, eq=False)
class Format1Rule:
    """Shrinkage LDA on up to 50 features. What this computes must never change.

    Attributes
    ----------
    axis : ndarray or None
        Of spectra.
    log, knee, baseline_window, normalise, merge
        The preprocessing, which is of each sample alone.
    columns, medians : ndarray
        Which preprocessed features are used, and what fills a missing one.
    """

    axis: np.ndarray | None
    log: bool
    knee: float | None
    baseline_window: int
    normalise: bool
    merge: int
    columns: np.ndarray
    medians: np.ndarray
    coef: np.ndarray
    intercept: np.ndarray

    def read(self, X: np.ndarray) -> Reading:
        """A sample that is mostly missing, or a flat spectrum, gets NaN for its probabilities."""
        usable = np.isnan(X).mean(axis=1) <= 0.5
        if self.axis is not None:
            usable &= np.fmax.reduce(X, axis=1) > np.fmin.reduce(X, axis=1)
        values = np.full((len(X), len(self.columns)), np.nan)
        if usable.any():
            values[usable] = self._preprocessed(X[usable])[:, self.columns]
        scores = np.where(np.isnan(values), self.medians, values) @ self.coef.T + self.intercept
        odds = np.exp(scores - scores.max(axis=1, keepdims=True))
        odds[~usable] = np.nan
        blank = _merged_blanks(X, self.merge)[:, self.columns]
        values[blank] = np.nan
        return Reading(values, blank, odds / odds.sum(axis=1, keepdims=True))

    def value_names(self, features: np.ndarray) -> np.ndarray:
        if self.axis is None:
            return features[self.columns]
        return preprocessing.merge_neighbours(self.axis, self.merge)[self.columns]

    def _preprocessed(self, X: np.ndarray) -> np.ndarray:
        values = bridge_gaps(X)
        if self.log:
            values = preprocessing.mirrored_log(values, self.knee)
        if self.axis is None:
            return np.where(np.isnan(X), np.nan, values)
        if self.baseline_window:
            delta = 0.01 * np.ptp(self.axis)
            values = values - preprocessing.lowess_baseline(
                self.axis, values, self.baseline_window, delta=delta
            )
        if self.normalise:
            values = preprocessing.normalise_area(values, self.axis)
        return preprocessing.merge_neighbours(values, self.merge)


def class_means(values: np.ndarray, codes: np.ndarray) -> np.ndarray:
    """A row for each class. Where a class has only gaps, the mean of all samples stands in."""
    members = np.eye(codes.max() + 1)[codes].T
    sums, counts = members @ np.nan_to_num(values), members @ ~np.isnan(values)
    overall = sums.sum(axis=0) / np.maximum(counts.sum(axis=0), 1)
    return np.where(counts > 0, sums / np.maximum(counts, 1), overall)


def typical_evidence(means: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """What each feature adds to a class's log odds against another's, at that class's mean."""
    offsets = means - means.mean(axis=0)
    return np.abs((offsets * weights.T).sum(axis=0)) / (len(means) - 1)


def _merged_blanks(X: np.ndarray, merge: int) -> np.ndarray:
    return np.logical_and.reduceat(np.isnan(X), np.arange(0, X.shape[1], merge), axis=1)

"""What a saved model computes: from raw values, in its own columns, to probabilities."""

from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np

from msnb import preprocessing
from msnb.audit._panel_rule import PanelRule
from msnb.audit._spectra import Cleaning, SpectraPreparation, bridge_gaps
from msnb.audit._tables import TablePreparation
from msnb.audit._views import AveragedViews

CONTRAST_FEATURES = 10  # with fewer, a sound sample may be nearly flat
_FLAT_VALUES = 3  # fewer may well be equal
_BRIDGED_POINTS = 4  # a spectrum's gap of up to so many points loses next to nothing


class Reading(NamedTuple):
    """What a rule made of some samples. Each array has a row for each sample.

    Attributes
    ----------
    values : ndarray
        The features on the scale on which they are compared; NaN if missing or not detected.
    blank, zero : ndarray
        For which of them the file gave no number, and for which it gave zero.
    flat : ndarray
        Whether all that the file gave is one number.
    contrast : ndarray
        How much the sample varies from feature to feature.
    probabilities : ndarray
        A column for each class.
    """

    values: np.ndarray
    blank: np.ndarray
    zero: np.ndarray
    flat: np.ndarray
    contrast: np.ndarray
    probabilities: np.ndarray

    @classmethod
    def of_table(cls, X: np.ndarray, values: np.ndarray, probabilities: np.ndarray) -> Self:
        return cls(values, np.isnan(X), X == 0, _is_flat(X), _contrasts(values), probabilities)

    @classmethod
    def of_spectra(
        cls, X: np.ndarray, values: np.ndarray, probabilities: np.ndarray, merge: int
    ) -> Self:
        """Contrast is judged on the raw points, since preparing scales it away."""
        blank, zero = _stretches(np.isnan(X), merge), _stretches(X == 0, merge)
        whole = bridge_gaps(X)
        contrast = _contrasts(whole) / (np.abs(whole).mean(axis=1) + 1e-300)
        values = np.where(blank, np.nan, values)
        return cls(values, blank, zero, _is_flat(X), contrast, probabilities)

    def take(self, rows: np.ndarray) -> Self:
        return type(self)(*(each[rows] for each in self))


@dataclass(frozen=True, eq=False)
class MethodRule:
    """The fitted parts of the audit's `method`, which do here what they do in the pipeline."""

    cleaning: Cleaning | None
    preparation: TablePreparation | SpectraPreparation
    views: AveragedViews

    def read(self, X: np.ndarray) -> Reading:
        return self.read_cleaned(X, self.clean(X))

    def clean(self, X: np.ndarray) -> np.ndarray:
        """The step that learns nothing, and so need not be repeated."""
        return X if self.cleaning is None else self.cleaning.apply(X)

    def read_cleaned(self, X: np.ndarray, cleaned: np.ndarray) -> Reading:
        values = self.preparation.values(cleaned)
        probabilities = self.views.probabilities(self.preparation.apply(cleaned))
        if self.cleaning is None:
            return Reading.of_table(X, values, probabilities)
        return Reading.of_spectra(X, values, probabilities, self.cleaning.merge)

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
class FewFeaturesRule:
    """A panel, which reads its own raw columns and no others."""

    panel: PanelRule

    def read(self, X: np.ndarray) -> Reading:
        values = np.where(self.panel.gaps(X), np.nan, self.panel.values(X))
        return Reading.of_table(X, values, self.panel.probabilities(X))

    def value_names(self, features: np.ndarray) -> np.ndarray:
        return features

    def evidence(self, X: np.ndarray, codes: np.ndarray) -> np.ndarray:
        """The log odds that each feature typically adds to a sample's own class."""
        return typical_evidence(class_means(self.panel.values(X), codes), self.panel.weights)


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
        blank, zero = np.isnan(X), X == 0
        if self.axis is not None:
            blank, zero = (_stretches(each, self.merge) for each in (blank, zero))
        blank, zero = blank[:, self.columns], zero[:, self.columns]
        values[blank] = np.nan
        probabilities = odds / odds.sum(axis=1, keepdims=True)
        return Reading(values, blank, zero, _is_flat(X), _contrasts(values), probabilities)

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


def _is_flat(X: np.ndarray) -> np.ndarray:
    varies = np.fmax.reduce(X, axis=1) > np.fmin.reduce(X, axis=1)
    return ~varies & ((~np.isnan(X)).sum(axis=1) >= _FLAT_VALUES)


def _contrasts(values: np.ndarray) -> np.ndarray:
    """The standard deviation of each row, or zero if it is too short to judge."""
    if values.shape[1] < CONTRAST_FEATURES:
        return np.zeros(len(values))
    counts = np.maximum((~np.isnan(values)).sum(axis=1), 1)
    centres = np.nansum(values, axis=1) / counts
    return np.sqrt(np.nansum((values - centres[:, None]) ** 2, axis=1) / counts)


def _stretches(marked: np.ndarray, merge: int) -> np.ndarray:
    """Which merged points of spectra lie inside a long run of marked ones."""
    padded = np.pad(marked, [(0, 0), (_BRIDGED_POINTS // 2,) * 2], mode="edge")
    inside = marked.copy()
    for start in range(_BRIDGED_POINTS + 1):
        inside &= padded[:, start : start + marked.shape[1]]
    return inside[:, ::merge]

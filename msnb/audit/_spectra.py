"""Preparing spectra, in plain arrays. Nothing here sees a label or depends on the unit."""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np

from msnb import preprocessing
from msnb.audit._tables import Standardiser

_MERGED_POINTS = 5000
_MOST_DRIFT = 0.005  # as a share of the mass
_MOST_STEPS = 60  # of drift that are tried, each way
_REFERENCE_ROWS = 30


@dataclass(frozen=True, eq=False)
class Cleaning:
    """Takes the background out of each spectrum alone, so that none can inform another.

    Attributes
    ----------
    axis : ndarray
        The positions of the raw points.
    is_mass : bool
        Mass spectra are logged and lose a LOWESS baseline. Others become their Savitzky-Golay
        second derivative, turned so that peaks point up.
    """

    axis: np.ndarray
    is_mass: bool

    @property
    def merge(self) -> int:
        """How many raw points are averaged into one."""
        return max(1, len(self.axis) // _MERGED_POINTS)

    @property
    def window(self) -> int:
        """The baseline's window in raw points, or the derivative's in merged ones."""
        if self.is_mass:
            return min(1000, max(50, len(self.axis) // 10))
        return min(41, max(7, len(self.merged_axis) // 40)) | 1

    @cached_property
    def merged_axis(self) -> np.ndarray:
        return preprocessing.merge_neighbours(self.axis, self.merge)

    def apply(self, X: np.ndarray) -> np.ndarray:
        X = bridge_gaps(X)
        if self.is_mass:
            X = preprocessing.mirrored_log(X)
            X -= preprocessing.lowess_baseline(self.axis, X, self.window)
            return preprocessing.merge_neighbours(X, self.merge)
        from scipy.signal import savgol_filter  # slow to import

        merged = preprocessing.merge_neighbours(X, self.merge)
        return -savgol_filter(merged, self.window, polyorder=3, deriv=2)


def bridge_gaps(X: np.ndarray) -> np.ndarray:
    """Spectra with a straight line across each run of missing points."""
    gappy = np.flatnonzero(np.isnan(X.sum(axis=1)))
    if not len(gappy):
        return X
    X = X.copy()
    points = np.arange(X.shape[1])
    for row in gappy:
        known = ~np.isnan(X[row])
        X[row] = np.interp(points, points[known], X[row, known]) if known.any() else 1
    return X


@dataclass(frozen=True, eq=False)
class Alignment:
    """Moves mass spectra onto a reference, by a shift that changes linearly with the mass."""

    axis: np.ndarray
    reference: np.ndarray

    @classmethod
    def learn(cls, axis: np.ndarray, X: np.ndarray) -> Self:
        # Drift blurs the mean, so one typical spectrum leads, and the aligned mean follows.
        few = X[:: max(1, len(X) // _REFERENCE_ROWS)]
        typical = few[np.square(few - few.mean(axis=0)).sum(axis=1).argmin()]
        return cls(axis, cls(axis, typical).apply(few).mean(axis=0))

    def apply(self, X: np.ndarray) -> np.ndarray:
        order = np.argsort(self.axis, kind="stable")
        low, high = self._half_masses
        low_shifts, high_shifts = (self.drifts(X) * self._half_masses).T
        slopes = (high_shifts - low_shifts) / max(high - low, 1e-9)
        aligned = np.empty_like(X)
        for row, spectrum in enumerate(X):
            shifts = low_shifts[row] + slopes[row] * (self.axis - low)
            aligned[row] = np.interp(self.axis + shifts, self.axis[order], spectrum[order])
        return aligned

    def drifts(self, X: np.ndarray) -> np.ndarray:
        """How far the lower and the upper peaks of each row lie too high, as a share of mass."""
        tried = self._tried_drifts
        found = []
        for columns, templates in zip(self._halves, self._templates, strict=True):
            match = X[:, columns] @ templates.T
            found.append(np.interp(_top_positions(match), np.arange(len(tried)), tried))
        return np.column_stack(found)

    @cached_property
    def _tried_drifts(self) -> np.ndarray:
        """In steps that move no peak by more than half a point."""
        spacings = np.abs(np.gradient(self.axis)) / np.maximum(np.abs(self.axis), 1e-9)
        step = max(np.quantile(spacings, 0.05) / 2, 1e-9)
        count = int(np.clip(_MOST_DRIFT / step, 2, _MOST_STEPS))
        return step * np.arange(-count, count + 1)

    @cached_property
    def _halves(self) -> tuple[np.ndarray, np.ndarray]:
        """The columns below and above the mass that parts the reference's peaks evenly."""
        order = np.argsort(self.axis, kind="stable")
        steepness = np.cumsum(np.gradient(self.reference[order]) ** 2)
        middle = np.clip(
            steepness.searchsorted(steepness[-1] / 2), len(order) // 5, len(order) * 4 // 5
        )
        return order[:middle], order[middle:]

    @cached_property
    def _half_masses(self) -> np.ndarray:
        weights = np.gradient(self.reference) ** 2 + 1e-300
        return np.array([np.average(self.axis[at], weights=weights[at]) for at in self._halves])

    @cached_property
    def _templates(self) -> list[np.ndarray]:
        """For each half, the reference as each tried drift would show it."""
        order = np.concatenate(self._halves)
        templates = []
        for columns in self._halves:
            positions = self.axis[columns] / (1 + self._tried_drifts[:, None])
            moved = np.interp(positions, self.axis[order], self.reference[order])
            moved -= moved.mean(axis=1, keepdims=True)
            templates.append(moved / (np.linalg.norm(moved, axis=1, keepdims=True) + 1e-300))
        return templates


def _top_positions(match: np.ndarray) -> np.ndarray:
    """Where each row peaks, between columns. A row with no peak inside gets the middle."""
    best = match.argmax(axis=1)
    inner = best.clip(1, match.shape[1] - 2)
    left, top, right = (match[np.arange(len(match)), inner + step] for step in (-1, 0, 1))
    offsets = (right - left) / (2 * np.maximum(2 * top - left - right, 1e-300))
    return np.where(best == inner, inner + offsets.clip(-1, 1), match.shape[1] // 2)


@dataclass(frozen=True, eq=False)
class SpectraPreparation:
    """Cleaned spectra to standard scores: aligned if they are mass spectra, then scaled alike.

    Attributes
    ----------
    profile : ndarray
        The mean training spectrum. Each one is divided by its projection on this.
    """

    alignment: Alignment | None
    profile: np.ndarray
    standardiser: Standardiser

    @classmethod
    def learn(cls, X: np.ndarray, mass_axis: np.ndarray | None) -> tuple[Self, np.ndarray]:
        """The preparation, and the standard scores of the rows that it was learned from."""
        alignment = None
        if mass_axis is not None:
            alignment = Alignment.learn(mass_axis, X)
            X = alignment.apply(X)
        profile = X.mean(axis=0)
        values = _scaled(X, profile)
        standardiser = Standardiser.learn(values)
        return cls(alignment, profile, standardiser), standardiser.apply(values)

    @property
    def sources(self) -> np.ndarray:
        """The cleaned column behind each prepared one."""
        return np.arange(len(self.profile))

    def values(self, X: np.ndarray) -> np.ndarray:
        """The spectra just before standardising."""
        if self.alignment is not None:
            X = self.alignment.apply(X)
        return _scaled(X, self.profile)

    def apply(self, X: np.ndarray) -> np.ndarray:
        return self.standardiser.apply(self.values(X))


def _scaled(X: np.ndarray, profile: np.ndarray) -> np.ndarray:
    size = np.linalg.norm(profile) + 1e-300
    # A spectrum unlike the profile projects on it by little, and must not be blown up for that.
    lengths = np.maximum(X @ profile / size, np.linalg.norm(X, axis=1) / 2)
    return X * (size / np.where(lengths > 0, lengths, np.inf))[:, None]

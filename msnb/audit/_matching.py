"""Finding a model's features among the columns of new data."""

from collections import Counter
from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd

from msnb._dataset import Dataset
from msnb._errors import InputError, listing
from msnb.io import PEAK_BIN, bin_peaks, key, same_axis

_MOST_STEPS = 5  # of the training axis, that a value may be interpolated over
_SLIPS = np.r_[-20:0, 1:21]  # in bins, that peak lists are tried at
_LEAST_PEAKS = 3  # that must fall into place for a slip to be believed


@dataclass(frozen=True, eq=False)
class Inputs:
    """What a model reads.

    Attributes
    ----------
    kind : str
        As in `Dataset`.
    features : ndarray
        Names of columns, or positions on the axis.
    peak_lists : bool
        Whether the features are bins of peaks, so that one that is absent was not detected.
    reach : ndarray or None
        How far from each position of spectra the nearest measured point may be.
    """

    kind: str
    features: np.ndarray
    peak_lists: bool
    reach: np.ndarray | None

    @classmethod
    def of(cls, data: Dataset, columns: np.ndarray | slice) -> Self:
        """Some columns of a study."""
        if data.kind == "table":
            names = np.array(_told_apart(data.features.tolist()))
            return cls(data.kind, names[columns], data.peak_lists, None)
        steps = np.abs(np.gradient(data.axis)) if len(data.axis) > 1 else np.zeros(1)
        return cls(data.kind, data.axis[columns], data.peak_lists, _MOST_STEPS * steps[columns])

    def find(self, new: Dataset, study: str) -> np.ndarray:
        """The new samples' values of these features. `study` is named in errors."""
        if self.kind == "table":
            return self._by_name(new, study)
        return self._by_axis(new)

    def is_misplaced(self, new: Dataset, weights: np.ndarray) -> np.ndarray:
        """Which peak lists show the model's peaks, each with its weight, at the wrong masses.

        A class may be known by the peaks that it lacks, and so does a list that has slipped.
        Such a list has no peaks to show it by, so the file as a whole is judged too.
        """
        if not self.peak_lists:
            return np.zeros(len(new.X), dtype=bool)
        masses, heights = bin_peaks([new.axis] * len(new.X), list(new.X))
        theirs, ours = pd.Index(_bin_numbers(masses)), _bin_numbers(self.features)
        has_peak = np.column_stack([heights > 0, np.zeros(len(heights), dtype=bool)])
        shown = []
        for slip in (0, *_SLIPS):
            found = has_peak[:, theirs.get_indexer(ours + slip)]  # -1 finds the empty last column
            is_believed = (found.sum(axis=1) >= _LEAST_PEAKS) | (slip == 0)
            shown.append(np.where(is_believed, found @ weights / (weights.sum() or 1), 0))
        shares = np.column_stack(shown)
        fullest = np.sort(shares, axis=0)[-max(1, len(shares) // 4) :].mean(axis=0, keepdims=True)
        return _fits_better_slipped(shares, least=0.7) | _fits_better_slipped(fullest, least=0.1)

    def _by_name(self, new: Dataset, study: str) -> np.ndarray:
        if self.peak_lists:
            names, X = bin_peaks([new.axis] * len(new.X), list(new.X))
        else:  # a reader that did not know the model may have taken a feature for a covariate
            others = new.covariates.select_dtypes("number")
            names = np.array([*new.features, *others.columns], dtype=object)
            X = np.hstack([new.X, others.to_numpy(dtype=float)]) if others.size else new.X
        found = _positions(self.features, _told_apart(names.tolist()))
        if (found < 0).any() and not self.peak_lists:
            raise InputError(
                f"'{new.name}' lacks {(found < 0).sum()} of the model's {len(found)} features: "
                f"{listing(self.features[found < 0], 4)}. Give data measured as '{study}' was."
            )
        return np.where(found < 0, 0, X[:, found])

    def _by_axis(self, new: Dataset) -> np.ndarray:
        axis = self.features
        if same_axis(axis, new.axis) and self._within_reach(np.abs(axis - new.axis)).all():
            return new.X
        order = np.argsort(new.axis, kind="stable")
        theirs, slack = new.axis[order], 0.01 * np.ptp(axis)
        if theirs[0] > axis.min() + slack or theirs[-1] < axis.max() - slack:
            raise InputError(
                f"'{new.name}' covers {theirs[0]:.6g} to {theirs[-1]:.6g}, and the model needs "
                f"{axis.min():.6g} to {axis.max():.6g}. Give the axis in the same unit, or audit "
                "again with a --range that both cover."
            )
        X = np.array([np.interp(axis, theirs, row[order]) for row in new.X])
        nearest = np.interp(axis, theirs, np.arange(len(theirs))).round().astype(int)
        X[:, ~self._within_reach(np.abs(axis - theirs[nearest]))] = np.nan
        return X

    def _within_reach(self, distances: np.ndarray) -> np.ndarray:
        return distances <= (np.inf if self.reach is None else self.reach)


def _bin_numbers(masses: np.ndarray) -> np.ndarray:
    return np.round(np.log(masses) / np.log1p(PEAK_BIN)).astype(int)


def _fits_better_slipped(shares: np.ndarray, least: float) -> np.ndarray:
    """For rows of the share found in place, and then at each slip."""
    best, by_chance = shares[:, 1:].max(axis=1), np.quantile(shares[:, 1:], 0.85, axis=1)
    return (best > least) & (best > 2 * shares[:, 0]) & (best > 1.5 * by_chance)


def _told_apart(names: list[object]) -> list[object]:
    """A name's second column becomes 'name (2)', as it does when a file is read."""
    counts: Counter[object] = Counter()
    distinct = []
    for name in names:
        counts[name] += 1
        distinct.append(name if counts[name] == 1 else f"{name} ({counts[name]})")
    return distinct


def _positions(wanted: np.ndarray, names: list[object]) -> np.ndarray:
    """Where each wanted name is, or -1. No column serves twice, so CD4+ cannot pass for CD4-."""
    exact = {str(name): position for position, name in enumerate(names)}
    found = np.array([exact.pop(str(name), -1) for name in wanted])
    if (found < 0).any():
        loose = {_loosely(name): position for name, position in reversed(exact.items())}
        found[found < 0] = [loose.pop(_loosely(name), -1) for name in wanted[found < 0]]
    return found


def _loosely(name: object) -> str:
    """A name without what files change in it: its case, its punctuation, or 1 into 1.0."""
    try:
        return f"{float(str(name).replace(',', '.')):.10g}"
    except ValueError:
        return key(name)

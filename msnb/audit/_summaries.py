"""Summaries of each raw sample that could stand in for the class."""

import numpy as np
import pandas as pd

from msnb._dataset import Dataset
from msnb._medians import column_medians
from msnb.audit._rival_values import SUMMARY, Rival
from msnb.audit._spectra import SpectraPreparation, bridge_gaps
from msnb.audit._tables import WIDE, Standardiser, TablePreparation, TableScale

LEVEL, BACKGROUND = "overall intensity", "background"
GAPS, MASS_SHIFT = "share of missing values", "mass calibration"

_LEAST_CHANGE = 0.05  # in a log summary: classes that differ by less are not explained by it
_MOST_SET_APART = 0.25  # of the features


def summary_rivals(
    raw: Dataset, cleaned: np.ndarray, preparation: TablePreparation | SpectraPreparation
) -> list[Rival]:
    """What the handling of a sample changes throughout: its level, gaps, background and masses."""
    if raw.X.shape[1] < WIDE:
        summaries = {}
        if raw.X.shape[1] >= 10 and np.isnan(raw.X).any():
            summaries[GAPS] = _gap_shares(np.isnan(raw.X), raw.y)
    elif isinstance(preparation, TablePreparation):
        summaries = _of_table(raw, preparation.scale)
    else:
        summaries = _of_spectra(raw, cleaned, preparation)
    return [
        Rival(name, SUMMARY, pd.Series(values.round(9), raw.samples.index))
        for name, values in summaries.items()
        if np.ptp(values) > 0
    ]


def _of_table(raw: Dataset, scale: TableScale) -> dict[str, np.ndarray]:
    gaps = scale.gaps(raw.X)
    summaries = {GAPS: _gap_shares(gaps, raw.y)}
    if scale.logged.any() and not _are_proportions(raw.X):
        amounts = np.where(gaps, 0, raw.X)[:, scale.logged]
        ratios = (amounts / (amounts.mean(axis=0) + 1e-300)).clip(max=10)
        ordinary = ~_stand_out(ratios, raw.y)
        levels = np.log(ratios[:, ordinary].mean(axis=1) + 1e-9)
        summaries[LEVEL] = _if_it_differs(levels, raw.y)
    elif not scale.logged.any():
        values = scale.unnormalised(raw.X)
        usual_spread = np.median(Standardiser.learn(values).spread)
        summaries[LEVEL] = _if_it_differs(scale.levels(values) / usual_spread / 4, raw.y)
    return summaries


def _of_spectra(
    raw: Dataset, cleaned: np.ndarray, preparation: SpectraPreparation
) -> dict[str, np.ndarray]:
    X = np.abs(bridge_gaps(raw.X[:, :: max(1, raw.X.shape[1] // 2000)]))
    floor = 1e-9 * X.mean()
    # Medians, so that a few peaks that really differ do not move them.
    middles = column_medians(X.T) + floor
    roughness = column_medians(np.abs(np.diff(X)).T) + floor
    summaries = {BACKGROUND: _if_it_differs(np.log(middles / roughness), raw.y)}
    if not _are_proportions(raw.X):
        summaries[LEVEL] = _if_it_differs(np.log(middles / middles.mean()), raw.y)
    if preparation.alignment is not None:
        parts_per_thousand = 1000 * preparation.alignment.drifts(cleaned).mean(axis=1)
        summaries[MASS_SHIFT] = _if_it_differs(parts_per_thousand, raw.y)
    return summaries


def _gap_shares(gaps: np.ndarray, y: np.ndarray) -> np.ndarray:
    """Features that one class has and another lacks are the signal, and are not counted."""
    differences = np.ptp(_class_means(gaps, y), axis=0)
    limit = max(0.5, np.quantile(differences, 1 - _MOST_SET_APART))
    return gaps[:, differences <= limit].mean(axis=1)


def _stand_out(ratios: np.ndarray, y: np.ndarray) -> np.ndarray:
    """The features whose change between classes is unlike the general one."""
    changes = np.log(_class_means(ratios, y) + 1e-3)
    unusual = np.abs(changes - np.median(changes, axis=1, keepdims=True)).max(axis=0)
    return unusual > max(4 * np.median(unusual), np.quantile(unusual, 1 - _MOST_SET_APART))


def _class_means(values: np.ndarray, y: np.ndarray) -> np.ndarray:
    return np.array([values[y == label].mean(axis=0) for label in np.unique(y)])


def _if_it_differs(summary: np.ndarray, y: np.ndarray) -> np.ndarray:
    if np.ptp(_class_means(summary, y)) < _LEAST_CHANGE and summary.std() < _LEAST_CHANGE:
        return np.zeros(len(y))
    return summary


def _are_proportions(X: np.ndarray) -> bool:
    """Then one feature's rise is every other's fall, and the level tells nothing more."""
    totals = np.nansum(X, axis=1)
    return bool(totals.std() <= 0.005 * abs(totals.mean()))

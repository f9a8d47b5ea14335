"""Uncertainty that reflects the number of subjects rather than the number of splits.

In each function, splits run along the first axis.
"""

import numpy as np
from scipy.special import stdtr, stdtrit

from msnb import metrics

Interval = tuple[np.ndarray, np.ndarray]


def mean_interval(per_split: np.ndarray, test_to_train: float) -> Interval:
    """Nadeau and Bengio's (2003) interval for a mean over splits, which allows for overlap."""
    quantile = stdtrit(max(len(per_split) - 1, 1), (1 + metrics.LEVEL) / 2)
    half = quantile * _standard_error(per_split, test_to_train)
    return per_split.mean(axis=0) - half, per_split.mean(axis=0) + half


def difference_p_value(gaps: np.ndarray, test_to_train: float) -> np.ndarray:
    """The same authors' corrected t-test, two-sided, that the mean difference is zero."""
    t = np.abs(gaps.mean(axis=0)) / np.maximum(_standard_error(gaps, test_to_train), 1e-12)
    return 2 * stdtr(len(gaps) - 1, -t)


def share_interval(per_split: np.ndarray, test_to_train: float, n_subjects: float) -> Interval:
    """For an error or a sensitivity: no narrower than Wilson's, as it would be near 0 and 1."""
    floor = metrics.wilson(per_split.mean(axis=0), n_subjects)
    return _widest(mean_interval(per_split, test_to_train), floor)


def auc_interval(per_split: np.ndarray, test_to_train: float, class_sizes: np.ndarray) -> Interval:
    """For an AUC: no narrower than Newcombe's, as it would be near 1."""
    floor = metrics.newcombe(per_split.mean(axis=0), class_sizes)
    return _widest(mean_interval(per_split, test_to_train), floor)


def _standard_error(per_split: np.ndarray, test_to_train: float) -> np.ndarray:
    if len(per_split) < 2:
        return np.full(per_split.shape[1:], np.inf)
    return per_split.std(axis=0, ddof=1) * np.sqrt(1 / len(per_split) + test_to_train)


def _widest(first: Interval, second: Interval) -> Interval:
    return np.minimum(first[0], second[0]).clip(0, 1), np.maximum(first[1], second[1]).clip(0, 1)

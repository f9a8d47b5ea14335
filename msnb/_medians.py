"""Medians of columns, and the one way that gaps are filled with them."""

import numpy as np

_BLOCK_VALUES = 100_000  # small enough for the processor's cache


def column_medians(X: np.ndarray) -> np.ndarray:
    """Medians that pass over missing values, several times faster than NumPy's."""
    medians = np.empty(X.shape[1])
    width = max(1, _BLOCK_VALUES // len(X))
    for start in range(0, X.shape[1], width):
        ranked = X[:, start : start + width].T.copy()
        ranked.sort()  # which puts NaN last
        present = len(X) - np.isnan(ranked).sum(axis=1)
        columns = np.arange(len(ranked))
        lower = ranked[columns, (present - 1) // 2]
        upper = ranked[columns, present // 2]
        medians[start : start + width] = (lower + upper) / 2
    return medians


def fill_gaps(X: np.ndarray, medians: np.ndarray) -> np.ndarray:
    """X with each missing value replaced by its column's median, or zero if that has none."""
    return np.where(np.isnan(X), np.nan_to_num(medians), X)

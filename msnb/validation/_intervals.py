"""Uncertainty that reflects the number of subjects rather than the number of splits."""

import numpy as np
from scipy.special import ndtri, stdtrit

LEVEL = 0.95


def standard_error(per_split: np.ndarray, test_to_train: float) -> np.ndarray:
    """Nadeau and Bengio's, which allows for overlap. Splits run along the first axis."""
    if len(per_split) < 2:
        return np.full(per_split.shape[1:], np.inf)
    return per_split.std(axis=0, ddof=1) * np.sqrt(1 / len(per_split) + test_to_train)


def margin(per_split: np.ndarray, test_to_train: float) -> np.ndarray:
    quantile = stdtrit(max(len(per_split) - 1, 1), (1 + LEVEL) / 2)
    return quantile * standard_error(per_split, test_to_train)


def wilson(error: np.ndarray, n: float) -> tuple[np.ndarray, np.ndarray]:
    z2 = ndtri((1 + LEVEL) / 2) ** 2
    half = np.sqrt(z2 * (error * (1 - error) / n + z2 / (4 * n * n)))
    low, high = ((error + z2 / (2 * n) + sign * half) / (1 + z2 / n) for sign in (-1, 1))
    return np.minimum(low, error), np.maximum(high, error)


def error_interval(
    per_split: np.ndarray, test_to_train: float, n_subjects: float
) -> tuple[np.ndarray, np.ndarray]:
    """Nadeau and Bengio's interval, and no narrower than Wilson's, as it would be near zero."""
    mean, half = per_split.mean(axis=0), margin(per_split, test_to_train)
    low, high = wilson(mean, n_subjects)
    return np.minimum(mean - half, low).clip(0, 1), np.maximum(mean + half, high).clip(0, 1)


def effective_subjects(per_class: np.ndarray) -> float:
    """How many subjects a balanced error is worth."""
    return float(len(per_class) ** 2 / (1 / per_class).sum())

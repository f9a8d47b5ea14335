"""The resampling schemes that a comparison offers."""

import math

import numpy as np

from msnb._errors import check_count
from msnb.splits import Split, Subjects, bootstrap_splits, holdout_splits, kfold_splits
from msnb.validation._held_out import HeldOut

SCHEMES = ("holdout", "kfold", ".632+")


def draw_splits(
    scheme: str,
    codes: np.ndarray,
    groups: np.ndarray | None,
    n_splits: int,
    test_size: float,
    n_folds: int,
    rng: np.random.Generator,
) -> tuple[list[Split], str]:
    """A scheme's splits, and a few words that describe them."""
    if scheme == "holdout":
        splits = holdout_splits(codes, groups, n_splits, test_size, rng)
        return splits, f"{n_splits} holdout splits"
    if scheme == "kfold":
        check_count("n_folds", n_folds, least=2)
        n_folds = min(n_folds, Subjects(codes, groups).per_class.min())
        repeats = math.ceil(n_splits / n_folds)
        splits = [
            fold for _ in range(repeats) for fold in kfold_splits(codes, groups, n_folds, rng)
        ]
        return splits, f"{repeats} x {n_folds}-fold cross-validation"
    return bootstrap_splits(codes, groups, n_splits, rng), f".632+ on {n_splits} bootstrap samples"


def plus_632(out_of_bag: HeldOut, refit: HeldOut) -> tuple[np.ndarray, np.ndarray]:
    """Balanced and counting errors, scaled to a mean of Efron and Tibshirani's (1997) estimate.

    `refit` has one split, which trains and tests on every row.
    """
    shares = np.bincount(refit.codes) / len(refit.codes)
    balanced_chance = 1 - 1 / len(shares)
    counting_chance = 1 - shares[refit.outcomes[0].answers].mean(axis=1)
    return (
        _corrected(out_of_bag.balanced_errors, refit.balanced_errors[0], balanced_chance),
        _corrected(out_of_bag.counting_errors, refit.counting_errors[0], counting_chance),
    )


def _corrected(errors: np.ndarray, apparent: np.ndarray, chance: float | np.ndarray) -> np.ndarray:
    mean = errors.mean(axis=0)
    excess = np.maximum(np.minimum(mean, chance) - apparent, 0)
    overfit = excess / np.maximum(chance - apparent, 1e-12)
    estimate = 0.368 * apparent + 0.632 * mean
    estimate += excess * 0.368 * 0.632 * overfit / (1 - 0.368 * overfit)
    scaled = errors * estimate / np.maximum(mean, 1e-12)
    return np.where(mean > 0, scaled, estimate)

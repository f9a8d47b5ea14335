"""Balanced error, AUC and their intervals, on plain arrays.

Samples run along the last axis, so that many classifiers or permutations are scored in one call.
Classes are given as `codes`: their positions in `Dataset.classes`. Intervals are at 95%.
"""

from itertools import combinations
from statistics import NormalDist
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from msnb.splits import subject_means

__all__ = [
    "Estimate", "auc", "balanced_error", "class_errors", "confusion_counts", "delong",
    "effective_subjects", "mean_auc", "midranks", "newcombe", "pair_aucs", "roc_curve", "wilson",
]  # fmt: skip

Floats = NDArray[np.float64]

LEVEL = 0.95
_Z = NormalDist().inv_cdf((1 + LEVEL) / 2)


class Estimate(NamedTuple):
    """A value, and the `low` and `high` ends of its 95% interval."""

    value: float
    low: float
    high: float


def class_errors(answers: ArrayLike, codes: ArrayLike, n_classes: int | None = None) -> Floats:
    """The share of each class that was given another's name.

    Parameters
    ----------
    answers : array of shape (..., n_samples)
        The predicted codes.
    codes : array of shape (n_samples,)
        The true codes.
    n_classes : int, optional
        Needed only if the last classes may have no sample.

    Returns
    -------
    array of shape (..., n_classes)
        NaN for a class with no sample.
    """
    codes = np.asarray(codes)
    members = codes[:, None] == np.arange(n_classes or int(codes.max()) + 1)
    wrong = np.asarray(answers) != codes
    with np.errstate(invalid="ignore"):
        return wrong @ members.astype(float) / members.sum(axis=0)


def balanced_error(answers: ArrayLike, codes: ArrayLike) -> Floats:
    """The mean error of the classes that are present, so that a small one counts in full.

    Parameters
    ----------
    answers, codes : array
        As for `class_errors`.

    Returns
    -------
    float, or an array of shape (...)

    Examples
    --------
    >>> float(balanced_error([0, 0, 0, 0], [0, 0, 0, 1]))
    0.5
    """
    return np.nanmean(class_errors(answers, codes), axis=-1)


def confusion_counts(answers: ArrayLike, codes: ArrayLike, n_classes: int) -> NDArray[np.int_]:
    """How many samples of each true class (rows) were given each class (columns).

    Parameters
    ----------
    answers, codes : array of shape (n_samples,)
        The predicted and the true codes.
    n_classes : int
        How many classes there are.

    Returns
    -------
    array of shape (n_classes, n_classes)
    """
    counts = np.zeros((n_classes, n_classes), dtype=int)
    np.add.at(counts, (np.asarray(codes), np.asarray(answers)), 1)
    return counts


def midranks(values: ArrayLike) -> Floats:
    """Ranks from 1 along the last axis, as `scipy.stats.rankdata` gives without its slow import.

    Parameters
    ----------
    values : array of shape (..., n_samples)
        With no NaN.

    Returns
    -------
    array of the same shape
        Equal values share the mean of their ranks.
    """
    values = np.asarray(values)
    order = values.argsort(axis=-1)
    ordered = np.take_along_axis(values, order, axis=-1)
    starts_run = np.ones(values.shape, dtype=bool)
    starts_run[..., 1:] = ordered[..., 1:] != ordered[..., :-1]
    starts = np.flatnonzero(starts_run)
    lengths = np.diff(starts, append=values.size)
    shared = starts % max(values.shape[-1], 1) + (lengths + 1) / 2
    ranks = np.empty(values.shape)
    np.put_along_axis(ranks, order, shared.repeat(lengths).reshape(values.shape), axis=-1)
    return ranks


def auc(scores: ArrayLike, is_positive: ArrayLike) -> Floats:
    """The area under the ROC curve: the chance that a positive sample outscores a negative one.

    Parameters
    ----------
    scores : array of shape (..., n_samples)
        Higher for the positive class. A tie counts as half.
    is_positive : boolean array of shape (..., n_samples)
        Broadcast against `scores`, so that each row may have its own labels.

    Returns
    -------
    float, or an array of shape (...)
        NaN where a class has no sample.

    Examples
    --------
    >>> float(auc([0.1, 0.4, 0.35, 0.8], [False, False, True, True]))
    0.75
    """
    is_positive = np.asarray(is_positive, dtype=bool)
    n_positive = is_positive.sum(axis=-1)
    n_negative = is_positive.shape[-1] - n_positive
    rank_sum = np.where(is_positive, midranks(scores), 0).sum(axis=-1)
    with np.errstate(invalid="ignore"):
        return (rank_sum - n_positive * (n_positive + 1) / 2) / (n_positive * n_negative)


def roc_curve(scores: ArrayLike, is_positive: ArrayLike, false_positive_rates: ArrayLike) -> Floats:
    """The height of the ROC curve at given places, so that several curves can be averaged.

    Parameters
    ----------
    scores, is_positive : array of shape (n_samples,)
        As for `auc`. Both classes must be present.
    false_positive_rates : array
        Each is one minus a specificity.

    Returns
    -------
    array
        The sensitivity at each rate.

    Examples
    --------
    >>> roc_curve([0.1, 0.4, 0.35, 0.8], [False, False, True, True], [0, 0.5])
    array([0.5, 1. ])
    """
    is_positive = np.asarray(is_positive, dtype=bool)
    level = np.unique_inverse(-np.asarray(scores))[1] + 1  # the curve starts at level 0
    hits = np.bincount(level, is_positive).cumsum()
    false_alarms = np.bincount(level, ~is_positive).cumsum()
    rates = np.asarray(false_positive_rates, dtype=float)
    return np.interp(rates, false_alarms / false_alarms[-1], hits / hits[-1])


def pair_aucs(scores: ArrayLike, codes: ArrayLike) -> Floats:
    """The AUC of each pair of classes (Hand and Till 2001): the mean by the scores of either.

    Parameters
    ----------
    scores : array of shape (..., n_samples, n_classes)
        Each sample's score for each class.
    codes : array of shape (n_samples,)
        The true codes.

    Returns
    -------
    array of shape (..., n_pairs)
        In the order of `itertools.combinations`; NaN if a class of the pair has no sample.
    """
    scores = np.asarray(scores)
    codes = np.asarray(codes)
    areas = []
    for first, second in combinations(range(scores.shape[-1]), 2):
        rows = (codes == first) | (codes == second)
        either = [
            auc(scores[..., code][..., rows], codes[rows] == code) for code in (first, second)
        ]
        areas.append(np.mean(either, axis=0))
    return np.stack(areas, axis=-1)


def mean_auc(scores: ArrayLike, codes: ArrayLike) -> Floats:
    """The mean AUC over the pairs of classes that are present; with two classes, the usual AUC.

    Parameters
    ----------
    scores, codes : array
        As for `pair_aucs`.

    Returns
    -------
    float, or an array of shape (...)
    """
    return np.nanmean(pair_aucs(scores, codes), axis=-1)


def delong(scores: ArrayLike, codes: ArrayLike, groups: ArrayLike | None = None) -> Estimate:
    """The AUC of a locked model on an independent cohort, with DeLong's (1988) interval.

    It equals R's `pROC::ci.auc`, unless that would have no width, as at an AUC of 1: then it is
    `newcombe`'s. It is too narrow for resampled scores, whose interval a `Comparison` gives.

    Parameters
    ----------
    scores : array of shape (n_samples,) or (n_samples, n_classes)
        The positive class's score, or a column for each class, which gives the mean over pairs.
    codes : array of shape (n_samples,)
        The true codes; booleans will do for two classes. At least two classes must be present.
    groups : array of shape (n_samples,), optional
        Each row's subject. Its replicates are averaged, and if it is in several classes, their
        covariance is allowed for (Obuchowski 1997).

    Returns
    -------
    Estimate
    """
    scores = np.asarray(scores, dtype=float)
    if scores.ndim == 1:
        scores = np.column_stack([-scores, scores])
    codes = np.asarray(codes, dtype=int)
    subjects = np.arange(len(codes)) if groups is None else np.unique_inverse(groups)[1]
    scores, first_rows = subject_means(scores, codes, subjects)
    codes = codes[first_rows]
    area = float(mean_auc(scores, codes))
    influence = np.bincount(subjects[first_rows], _auc_influence(scores, codes))
    half = _Z * float(np.linalg.norm(influence))
    sizes = np.unique_counts(codes).counts
    if half < 1e-12 or sizes.min() < 2:
        low, high = newcombe(area, sizes)
        return Estimate(area, float(low), float(high))
    return Estimate(area, max(area - half, 0), min(area + half, 1))


def _auc_influence(scores: Floats, codes: NDArray[np.int_]) -> Floats:
    """How far each row pulls the mean AUC, scaled so that the squares sum to its variance."""
    present = np.unique(codes)
    influence = np.zeros(len(codes))
    for own in present:
        for other in present[present != own]:
            rows = np.flatnonzero((codes == own) | (codes == other))
            ranks = midranks(scores[rows, own])
            for code, sign in [(own, 1), (other, -1)]:
                side = codes[rows] == code
                # The share of the opposite class that lies below each row: its placement.
                below = (ranks[side] - midranks(ranks[side])) / (~side).sum()
                scale = np.sqrt(max(len(below) * (len(below) - 1), 1))
                influence[rows[side]] += sign * (below - below.mean()) / scale
    return influence / (len(present) * (len(present) - 1))


def wilson(share: ArrayLike, n: ArrayLike) -> tuple[Floats, Floats]:
    """Wilson's (1927) score interval for a share, which keeps its width at 0 and at 1.

    Parameters
    ----------
    share : float or array
        An error, a sensitivity or the like.
    n : float or array
        The subjects that it was measured on; for a balanced error, `effective_subjects`.

    Returns
    -------
    low, high : float or array
    """
    share = np.asarray(share, dtype=float)
    pull = _Z**2 / np.asarray(n)
    centre = (share + pull / 2) / (1 + pull)
    half = np.sqrt(pull * share * (1 - share) + pull**2 / 4) / (1 + pull)
    return np.clip(centre - half, 0, share), np.clip(centre + half, share, 1)


def newcombe(area: ArrayLike, class_sizes: ArrayLike) -> tuple[Floats, Floats]:
    """Newcombe's (2006) score interval for an AUC, which is to it what Wilson's is to a share.

    Parameters
    ----------
    area : float or array
        The AUC, or its mean over pairs.
    class_sizes : array of shape (n_classes,)
        The subjects in each class.

    Returns
    -------
    low, high : float or array
    """
    area = np.asarray(area, dtype=float)
    sizes = np.asarray(class_sizes, dtype=float)
    if len(sizes) > 2:
        sizes = np.full(2, effective_subjects(sizes) / 2)
    # Hanley and McNeil's variance at each possible true AUC gives the estimates that it allows.
    true = np.linspace(0, 1, 2001)
    shape = (1 - true) / (2 - true) + true / (1 + true)
    variance = true * (1 - true) * (1 + (sizes.mean() - 1) * shape) / sizes.prod()
    highest = true + _Z * np.sqrt(variance)
    rising = slice(0, int(highest.argmax()) + 1)
    low = np.interp(area, highest[rising], true[rising])
    high = 1 - np.interp(1 - area, highest[rising], true[rising])
    return low, high


def effective_subjects(class_sizes: ArrayLike) -> float:
    """How many subjects a balanced error is worth.

    Parameters
    ----------
    class_sizes : array of shape (n_classes,)
        The subjects in each class.

    Returns
    -------
    float
        Their total if the classes are equal, and less otherwise.
    """
    sizes = np.asarray(class_sizes)
    return float(len(sizes) ** 2 / (1 / sizes).sum())


def equal_class_weights(codes: NDArray[np.integer]) -> Floats:
    """Row weights that sum to one, and give every class the same share of that."""
    counts = np.bincount(codes)
    return 1 / (len(counts) * counts[codes])

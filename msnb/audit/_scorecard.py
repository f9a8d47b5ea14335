"""A classifier's four measures, and whether they fell short of what was expected."""

from dataclasses import dataclass
from math import hypot
from typing import Self

import numpy as np
import pandas as pd

from msnb.metrics import Estimate, delong, effective_subjects, wilson
from msnb.splits import subject_means

_LEAST_PROBABILITY = 1e-300


@dataclass(frozen=True)
class Scorecard:
    """How well a classifier does, with 95% intervals.

    Attributes
    ----------
    auc, balanced_error : Estimate
        With more than two classes, the AUC is the mean over their pairs.
    sensitivity, specificity : Estimate
        For the second of two classes; with more, means over the classes. Resampling gives them
        no interval, so there `low` is 0 and `high` is 1.
    """

    auc: Estimate
    balanced_error: Estimate
    sensitivity: Estimate
    specificity: Estimate

    @classmethod
    def of_estimate(cls, row: pd.Series) -> Self:
        """From resampling: a row of `Comparison.summary`, or a panel's estimate."""
        return cls(
            Estimate(*map(float, row[["auc", "auc_low", "auc_high"]])),
            Estimate(*map(float, row[["balanced_error", "low", "high"]])),
            Estimate(float(row["sensitivity"]), 0, 1),
            Estimate(float(row["specificity"]), 0, 1),
        )

    @classmethod
    def of_answers(
        cls, probabilities: np.ndarray, codes: np.ndarray, groups: np.ndarray | None = None
    ) -> Self:
        """From a locked model's answers for samples of two classes or more.

        A subject counts once in each of its classes, however many rows it has there.
        """
        area = delong(log_odds(probabilities), codes, groups)
        confusion, sizes = confusion_shares(probabilities.argmax(axis=1), codes, groups)
        present = np.flatnonzero(sizes)
        confusion, sizes = confusion[np.ix_(present, present)], sizes[present]
        recalls, worth = confusion.diagonal(), effective_subjects(sizes)
        error = share_of(1 - recalls.mean(), worth)
        if probabilities.shape[1] == 2:
            return cls(area, error, share_of(recalls[1], sizes[1]), share_of(recalls[0], sizes[0]))
        false_alarms = (confusion.sum(axis=0) - recalls) / (len(present) - 1)
        sensitivity = share_of(recalls.mean(), worth)
        return cls(area, error, sensitivity, share_of(1 - false_alarms.mean(), worth))


def shortfalls(found: Scorecard, stored: Scorecard) -> list[str]:
    """A sentence for each of the AUC and the balanced error that is significantly worse."""
    sentences = []
    if is_below(found.auc, stored.auc):
        sentences.append(
            f"The AUC is {found.auc.value:.2f}, significantly below the {stored.auc.value:.2f} "
            "that was estimated in training."
        )
    if is_below(stored.balanced_error, found.balanced_error):
        sentences.append(
            f"The balanced error is {found.balanced_error.value:.0%}, significantly above the "
            f"{stored.balanced_error.value:.0%} that was estimated in training."
        )
    return sentences


def is_below(first: Estimate, second: Estimate) -> bool:
    """Whether the 95% interval of the difference, by Newcombe's (1998) method, is below zero."""
    margin = hypot(first.high - first.value, second.value - second.low)
    return second.value - first.value > margin


def log_odds(probabilities: np.ndarray) -> np.ndarray:
    """Each class against the rest, which still ranks where a probability has rounded to one."""
    others = probabilities @ (1 - np.eye(probabilities.shape[1]))
    return np.log(probabilities + _LEAST_PROBABILITY) - np.log(others + _LEAST_PROBABILITY)


def confusion_shares(
    answers: np.ndarray, codes: np.ndarray, groups: np.ndarray | None
) -> tuple[np.ndarray, np.ndarray]:
    """The share of each class's subjects (rows) that got each answer, and how many it has."""
    one_hot = np.eye(max(answers.max(), codes.max()) + 1)
    by_subject, first_rows = subject_means(one_hot[answers], codes, groups)
    members = one_hot[codes[first_rows]]
    sizes = members.sum(axis=0)
    return members.T @ by_subject / np.maximum(sizes, 1)[:, None], sizes


def share_of(share: float, n_subjects: float) -> Estimate:
    """A share with Wilson's interval."""
    share = float(np.clip(share, 0, 1))
    low, high = wilson(share, n_subjects)
    return Estimate(share, float(low), float(high))

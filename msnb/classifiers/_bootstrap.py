"""The robust classifier: LDA averaged over many half splits, each weighted by its quality."""

from typing import Any, Self

import numpy as np

from msnb._errors import NotEstimableError, check_count
from msnb._fitting import UsesGroups, checked_classes
from msnb._jit import kernel
from msnb.classifiers._base import ProbabilityClassifier, softmax, standardiser
from msnb.parallel import blocks, stop_if_abandoned
from msnb.splits import Subjects, holdout_masks

CRISP = 0.75
_RIDGE = 1e-7  # of a feature's variance; keeps a half with copied features solvable


def crispness(probabilities: np.ndarray) -> float:
    """The share of rows whose top probability is at least 0.75."""
    return float((probabilities.max(axis=1) >= CRISP).mean())


def quality(probabilities: np.ndarray, codes: np.ndarray) -> float:
    """Q: Cohen's kappa, clipped at zero, times the root of the crispness."""
    log_odds = np.log(np.maximum(probabilities, 1e-300)).T[None].copy()
    return float(_qualities(log_odds, codes, np.zeros((1, len(codes)), dtype=bool))[0])


class BootstrapLDA(UsesGroups, ProbabilityClassifier):
    """Fit LDA on half of the subjects, score it by Q on the rest, and average with those weights.

    The halves set the weights, so they validate nothing. After `fit`:
    coef_, intercept_: log-odds of each later class against the first, at equal priors.
    coef_std_: the weighted spread of those coefficients over the rounds.
    quality_: each round's Q.
    samples_per_feature_: subjects for each feature; Somorjai asks for five to ten.
    """

    def __init__(self, n_rounds: int = 10_000, random_state: int | None = None) -> None:
        self.n_rounds, self.random_state = n_rounds, random_state

    def fit(self, X: Any, y: Any, groups: Any = None) -> Self:
        check_count("n_rounds", self.n_rounds)
        X, codes = checked_classes(self, X, y)
        halves = holdout_masks(codes, groups, self.n_rounds, 0.5, self.random_state)
        (n, p), room = X.shape, halves.sum(axis=1).min() - len(self.classes_)
        if p > room:
            raise NotEstimableError(
                f"Half of these {n} samples can carry {room} features in LDA, not {p}. "
                "Select fewer features first."
            )
        centre, scale = standardiser(X)
        Z = (X - centre) / scale
        parts = blocks(self.n_rounds, 200_000 // (p * p + n * len(self.classes_)))
        rounds = [_fit_halves(Z, codes, halves[part]) for part in parts]
        slopes, offsets, self.quality_ = map(np.concatenate, zip(*rounds, strict=True))
        weights = self.quality_ if self.quality_.any() else None
        mean = np.average(slopes, 0, weights)
        self.coef_ = mean / scale
        self.coef_std_ = np.sqrt(np.average((slopes - mean) ** 2, 0, weights)) / scale
        self.intercept_ = np.average(offsets, 0, weights) - self.coef_ @ centre
        self.samples_per_feature_ = len(Subjects(codes, groups)) / p
        return self

    def crispness(self, X: Any) -> float:
        """The share of these rows that get a probability of at least 0.75."""
        return crispness(self.predict_proba(X))

    def describe(self) -> str:
        enough = "which meets" if self.samples_per_feature_ >= 5 else "short of"
        return (
            f"{self.n_rounds:,} half splits had a mean quality of {self.quality_.mean():.2f}. "
            f"There are {self.samples_per_feature_:.1f} subjects for each feature, {enough} the "
            "five to ten that a robust classifier needs."
        )

    def _scores(self, X: np.ndarray) -> np.ndarray:
        return softmax(np.pad(X @ self.coef_.T + self.intercept_, ((0, 0), (1, 0))))


def _fit_halves(
    Z: np.ndarray, codes: np.ndarray, halves: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Every round's LDA at once: sums over a half are products with its mask."""
    stop_if_abandoned()
    (n, p), masks = Z.shape, halves.astype(float)
    members = (codes[:, None] == np.arange(codes.max() + 1)).astype(float)
    counts = masks @ members
    sums = (masks @ (members[:, :, None] * Z[:, None]).reshape(n, -1)).reshape(len(masks), -1, p)
    means = sums / counts[:, :, None]
    scatter = _second_moments(Z, masks) - sums.transpose(0, 2, 1) @ means
    freedom = counts.sum(axis=1) - members.shape[1]
    covariance = scatter / freedom[:, None, None] + _RIDGE * np.eye(p)
    gaps = means[:, 1:] - means[:, :1]
    slopes = np.linalg.solve(covariance, gaps.transpose(0, 2, 1)).transpose(0, 2, 1)
    offsets = -(slopes * (means[:, 1:] + means[:, :1])).sum(axis=2) / 2
    log_odds = np.zeros((*counts.shape, n))
    log_odds[:, 1:] = (slopes.reshape(-1, p) @ Z.T).reshape(len(masks), -1, n) + offsets[:, :, None]
    return slopes, offsets, _qualities(log_odds, codes, halves)


def _second_moments(Z: np.ndarray, masks: np.ndarray) -> np.ndarray:
    n, p = Z.shape
    if p > len(masks):  # wide: the products of all pairs of columns would outweigh the rounds
        return np.array([(Z.T * mask) @ Z for mask in masks])
    return (masks @ (Z[:, :, None] * Z[:, None]).reshape(n, -1)).reshape(-1, p, p)


@kernel
def _qualities(log_odds: np.ndarray, codes: np.ndarray, trained: np.ndarray) -> np.ndarray:
    n_rounds, n_classes, n = log_odds.shape
    found, said, true = np.zeros(n_rounds), np.empty(n_classes), np.empty(n_classes)
    sure = np.log((1 - CRISP) / CRISP)
    for each in range(n_rounds):
        said[:] = true[:] = 0
        tested = right = crisp = 0
        for row in range(n):
            if trained[each, row]:
                continue
            top, runner_up = 0, -np.inf
            for code in range(1, n_classes):
                runner_up = max(runner_up, min(log_odds[each, code, row], log_odds[each, top, row]))
                top = code if log_odds[each, code, row] > log_odds[each, top, row] else top
            is_crisp = runner_up - log_odds[each, top, row] <= sure
            if n_classes > 2 and is_crisp:
                odds = 0.0
                for code in range(n_classes):
                    odds += np.exp(log_odds[each, code, row] - log_odds[each, top, row])
                is_crisp = odds * CRISP <= 1
            said[top] += 1
            true[codes[row]] += 1
            tested, right, crisp = tested + 1, right + (top == codes[row]), crisp + is_crisp
        by_luck = 0.0
        for code in range(n_classes):
            by_luck += said[code] * true[code] / tested
        found[each] = max(0.0, (right - by_luck) / (tested - by_luck)) * np.sqrt(crisp / tested)
    return found

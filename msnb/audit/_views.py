"""The audit's classifier, in plain arrays: ridge regressions on several views, averaged.

No one feature count suits every study. Fifty lose a lone marker among noise, and miss a faint
change in everything. So each view gets a say, by how well it does on inner held-out rows.
"""

from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np

from msnb._resampling import out_of_fold
from msnb.metrics import effective_subjects, equal_class_weights
from msnb.splits import Subjects, kfold_splits


class View(NamedTuple):
    """The best `per_class` features for each class, or `at_least` in all if that is more."""

    per_class: int
    at_least: float
    penalty: float  # as a share of a row's mean squared length
    prior: float  # its say before the evidence
    of_spread: bool = False  # whether it looks at absolute deviations


VIEWS = (
    View(1, 0, penalty=0.3, prior=0.4),
    View(5, 0, penalty=1.5, prior=0.8),
    View(25, 0, penalty=1, prior=1),
    View(0, 500, penalty=0.6, prior=1),
    View(0, np.inf, penalty=0.15, prior=2),
    View(10, 0, penalty=1.5, prior=0.1, of_spread=True),
)
_TRUST = 1.5  # a view's say grows by e to this power with each standard error of evidence
_CHANCE_EVIDENCE = 3.1  # standard errors, which the best of the views may reach on noise


@dataclass(frozen=True, eq=False)
class AveragedViews:
    """Log odds that are linear in the standard scores and in their absolute values.

    Attributes
    ----------
    weights, spread_weights : ndarray of shape (n_features, n_classes)
        Of the scores, and of their absolute values.
    intercept : ndarray of shape (n_classes,)
        Probabilities assume that the classes are equally common.
    """

    weights: np.ndarray
    spread_weights: np.ndarray
    intercept: np.ndarray

    @classmethod
    def learn(cls, Z: np.ndarray, codes: np.ndarray, groups: np.ndarray | None = None) -> Self:
        """Fit on standard scores, class positions and, if rows share them, subjects."""
        sizes = Subjects(codes, groups).per_class

        def scores_of_views(train: np.ndarray, test: np.ndarray) -> np.ndarray:
            ridges = _fit_views(Z[train], codes[train])
            return np.stack([ridge.scores(Z[test]) for ridge in ridges], axis=1)

        ridges = _fit_views(Z, codes)
        if sizes.min() >= 2:
            held_out = out_of_fold(scores_of_views, kfold_splits(codes, groups))
            says = _says(held_out, codes, sizes)
            mixing, intercept = _calibration(np.einsum("rvk,v->rk", held_out, says), codes, sizes)
        else:  # nothing can be held out, so the answers stay timid
            says = np.array([view.prior for view in VIEWS]) / len(VIEWS)
            mixing, intercept = np.eye(len(sizes)), np.zeros(len(sizes))
        weights = np.zeros((Z.shape[1], len(sizes)))
        spread_weights = np.zeros_like(weights)
        for ridge, say in zip(ridges, says, strict=True):
            own = spread_weights if ridge.of_spread else weights
            own[ridge.columns] += say * ridge.weights @ mixing
            intercept = intercept + say * ridge.intercept @ mixing
        return cls(weights, spread_weights, intercept)

    def log_odds(self, Z: np.ndarray) -> np.ndarray:
        return Z @ self.weights + np.abs(Z) @ self.spread_weights + self.intercept

    def probabilities(self, Z: np.ndarray) -> np.ndarray:
        return shares(self.log_odds(Z))


class _Ridge(NamedTuple):
    columns: np.ndarray | slice
    weights: np.ndarray
    intercept: np.ndarray
    of_spread: bool

    def scores(self, Z: np.ndarray) -> np.ndarray:
        values = Z[:, self.columns]
        return (np.abs(values) if self.of_spread else values) @ self.weights + self.intercept


def _fit_views(Z: np.ndarray, codes: np.ndarray) -> list[_Ridge]:
    n_classes = codes.max() + 1
    counts = [max(view.per_class * n_classes, view.at_least) for view in VIEWS]
    most = max([count for count in counts if count < Z.shape[1]], default=0)
    deviations = np.abs(Z)
    by_level = best_features(Z, codes, int(most))
    by_spread = best_features(deviations, codes, int(most))
    ridges = []
    for view, count in zip(VIEWS, counts, strict=True):
        values, best = (deviations, by_spread) if view.of_spread else (Z, by_level)
        columns = best[: int(count)] if count < Z.shape[1] else slice(None)
        weights, intercept = ridge(values[:, columns], codes, view.penalty)
        ridges.append(_Ridge(columns, weights, intercept, view.of_spread))
    return ridges


def best_features(Z: np.ndarray, codes: np.ndarray, count: int) -> np.ndarray:
    """The columns in which each class in turn stands out most, by a moderated t statistic."""
    members = np.eye(codes.max() + 1)[codes]
    sizes = members.sum(axis=0)
    means = members.T @ Z / sizes[:, None]
    squares = np.einsum("ij,ij->j", Z, Z) - sizes @ means**2
    spread = np.sqrt(np.maximum(squares, 0) / len(Z))
    # A feature that is still within classes by luck must not outrank all others.
    standing = np.abs(means - means.mean(axis=0)) / (spread + 0.1 * spread.mean() + 1e-12)
    if len(sizes) == 2:
        return np.argsort(-standing[0])[:count]
    in_turn = np.argsort(-standing, axis=1)[:, :count].T.ravel()
    first_seen = np.sort(np.unique(in_turn, return_index=True)[1])
    return in_turn[first_seen[:count]]


def ridge(Z: np.ndarray, codes: np.ndarray, penalty: float) -> tuple[np.ndarray, np.ndarray]:
    """The weights and intercepts of a ridge regression on the classes, weighed equally."""
    row_weights = equal_class_weights(codes)
    centre = row_weights @ Z
    roots = np.sqrt(row_weights)[:, None]
    rows = (Z - centre) * roots
    targets = _targets(codes) * roots
    is_wide = Z.shape[1] > len(Z)
    products = rows @ rows.T if is_wide else rows.T @ rows
    products.flat[:: len(products) + 1] += penalty * products.trace() / len(Z) + 1e-12
    if is_wide:
        weights = rows.T @ np.linalg.solve(products, targets)
    else:
        weights = np.linalg.solve(products, rows.T @ targets)
    return weights, -centre @ weights


def _targets(codes: np.ndarray) -> np.ndarray:
    n_classes = codes.max() + 1
    return np.eye(n_classes)[codes] - 1 / n_classes


def _evidence(
    scores: np.ndarray, codes: np.ndarray, sizes: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """For scores by row, view and class: Fisher's z of each view's fit, and its scores' size."""
    row_weights = equal_class_weights(codes)
    agreement = np.einsum("rvk,rk->v", scores, _targets(codes) * row_weights[:, None])
    size = np.sqrt(row_weights @ np.square(scores).sum(axis=2)) + 1e-12
    correlation = agreement / size / np.sqrt(1 - 1 / len(sizes))
    return np.arctanh(correlation.clip(-0.97, 0.97)) * np.sqrt(effective_subjects(sizes)), size


def _says(held_out: np.ndarray, codes: np.ndarray, sizes: np.ndarray) -> np.ndarray:
    """What each view's scores are multiplied by."""
    evidence, size = _evidence(held_out, codes, sizes)
    says = np.array([view.prior for view in VIEWS]) * np.exp(_TRUST * (evidence - evidence.max()))
    return np.where(size > 1e-9, says / says.sum() / size, 0)


def _calibration(
    scores: np.ndarray, codes: np.ndarray, sizes: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """The matrix and intercepts that turn held-out scores into calibrated log odds."""
    means, covariance = _class_clouds(scores, codes, sizes)
    whitener = np.linalg.inv(np.linalg.cholesky(covariance)).T
    centre = means.mean(axis=0)
    # LDA on the scores uncovers a class that lies between others (Hastie et al. 1994).
    contrasts, lengths, directions = np.linalg.svd((means - centre) @ whitener)

    def discriminant(kept: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        mixing = whitener @ (contrasts * lengths * kept @ directions).T
        return mixing, -centre @ mixing - contrasts**2 @ (lengths**2 * kept) / 2

    # The views' says were chosen on these same rows, so what noise would reach is discounted.
    evidence = lengths * np.sqrt(effective_subjects(sizes) / len(sizes))
    kept = np.maximum(1 - (_CHANCE_EVIDENCE / np.maximum(evidence, 1e-9)) ** 4, 0.05)
    mixing, intercept = discriminant(kept / kept.max())
    factor = kept.max() * temperature(scores @ mixing + intercept, codes, sizes)
    return factor * mixing, factor * intercept


def temperature(log_odds: np.ndarray, codes: np.ndarray, sizes: np.ndarray) -> float:
    """The factor that calibrates held-out log odds, given the subjects in each class."""
    # Targets stop short of one, as Platt's do, so that a small study never claims certainty.
    own = ((sizes + 0.1) / (sizes + 0.2))[codes, None]
    is_own = np.eye(len(sizes), dtype=bool)[codes]
    wanted = np.where(is_own, own, (1 - own) / (len(sizes) - 1))
    temperatures = np.geomspace(0.02, 3, 40)
    tried = temperatures[:, None, None] * (log_odds - log_odds.max(axis=1, keepdims=True))
    fits = (tried * wanted).sum(axis=2) - np.log(np.exp(tried).sum(axis=2))
    return float(temperatures[(fits @ equal_class_weights(codes)).argmax()])


def _class_clouds(
    scores: np.ndarray, codes: np.ndarray, sizes: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """The mean scores of each class, and their pooled covariance.

    Means are drawn towards the targets, and the covariance towards a sphere, by a few rows' worth.
    """
    n_classes = len(sizes)
    corners = np.eye(n_classes) - 1 / n_classes
    means = np.eye(n_classes)[codes].T @ scores / np.bincount(codes)[:, None]
    slope = (means * corners).sum() / (n_classes - 1)
    kept = (sizes / (sizes + 3))[:, None]
    # Held-out scores of noise lean the wrong way, which is no reason to turn the answers round.
    means = kept * (means - slope * corners) + max(slope, 0.05) * corners
    offsets = scores - means[codes]
    covariance = offsets.T @ offsets / len(scores)
    sphere = np.eye(n_classes) * (covariance.trace() / (n_classes - 1) + 1e-6)
    trusted = sizes.mean() / (sizes.mean() + 10)
    return means, trusted * covariance + (1 - trusted) * sphere


def shares(log_odds: np.ndarray) -> np.ndarray:
    odds = np.exp(log_odds - log_odds.max(axis=1, keepdims=True))
    return odds / odds.sum(axis=1, keepdims=True)

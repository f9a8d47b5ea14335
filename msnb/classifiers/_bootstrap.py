"""The robust classifier: LDA averaged over many half splits, each weighted by its quality."""

from typing import Self

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import softmax

from msnb._errors import NotEstimableError, check_count
from msnb._fitting import Floats, Integers, Mask, UsesGroups, as_subjects, checked_classes
from msnb.classifiers._base import ProbabilityClassifier, standardiser
from msnb.classifiers._discriminants import COLLINEAR, feature_scales
from msnb.parallel import blocks, run_tasks
from msnb.splits import Subjects, holdout_masks

CRISP = 0.75
_BLOCK = 200_000  # numbers in each array of a block of rounds


def crispness(probabilities: Floats) -> float:
    """The share of rows whose top probability is at least 0.75."""
    return float((probabilities.max(axis=1) >= CRISP).mean())


def quality(probabilities: Floats, codes: Integers) -> float:
    """Q: Cohen's kappa, clipped at zero, times the root of the crispness."""
    log_odds = np.log(np.maximum(probabilities, 1e-300)).T[:, None]
    return float(_qualities(log_odds, codes, np.ones((1, len(codes)), dtype=bool))[0])


class BootstrapLDA(UsesGroups, ProbabilityClassifier):
    """Somorjai's robust classifier: a weighted mean of LDAs, each fitted on half of the subjects.

    A round's weight is its quality Q on the other half: Cohen's kappa times the root of the
    crispness. The halves set the weights, so they validate nothing.

    Parameters
    ----------
    n_rounds : int
        The number of half splits. More make the mean steadier.
    random_state : int, optional
        Seeds the splits.

    Attributes
    ----------
    coef_, intercept_ : ndarray
        The log-odds of each later class against the first, at equal priors.
    coef_std_ : ndarray
        The weighted spread of those coefficients over the rounds.
    quality_ : ndarray of shape (n_rounds,)
        Each round's Q.
    samples_per_feature_ : float
        Subjects for each feature; Somorjai asks for five to ten.

    Examples
    --------
    >>> import msnb
    >>> iris = msnb.datasets.load("iris")
    >>> model = BootstrapLDA(200, random_state=0).fit(iris.X, iris.y)
    >>> model.samples_per_feature_, model.crispness(iris.X) > 0.9
    (37.5, True)
    """

    def __init__(self, n_rounds: int = 10_000, random_state: int | None = None) -> None:
        self.n_rounds = n_rounds
        self.random_state = random_state

    def fit(self, X: ArrayLike, y: ArrayLike, groups: ArrayLike | None = None) -> Self:
        """Fit and weigh every round.

        Parameters
        ----------
        X, y : array-like
            The training rows and their classes.
        groups : array-like, optional
            Each row's subject. A subject's rows fall in the same half.

        Returns
        -------
        self
        """
        check_count("n_rounds", self.n_rounds)
        X, codes = checked_classes(self, X, y)
        subjects = as_subjects(groups)
        halves = holdout_masks(codes, subjects, self.n_rounds, 0.5, self.random_state)
        n, p = X.shape
        room = halves.sum(axis=1).min() - len(self.classes_)
        if p > room:
            raise NotEstimableError(
                f"Half of these {n} samples can carry {room} features in LDA, not {p}. "
                "Select fewer features first."
            )
        centre, scale = standardiser(X)
        parts = blocks(self.n_rounds, _BLOCK // (p * p + n * len(self.classes_)))
        tasks = [halves[part] for part in parts]
        shared = (X - centre) / scale, codes
        rounds = run_tasks(_fit_halves, tasks, shared, n_jobs=1, description="Rounds")
        slopes, offsets, self.quality_ = map(np.concatenate, zip(*rounds, strict=True))

        weights = self.quality_ if self.quality_.any() else None
        mean = np.average(slopes, 0, weights)
        self.coef_ = mean / scale
        self.coef_std_ = np.sqrt(np.average((slopes - mean) ** 2, 0, weights)) / scale
        self.intercept_ = np.average(offsets, 0, weights) - self.coef_ @ centre
        self.samples_per_feature_ = len(Subjects(codes, subjects)) / p
        return self

    def crispness(self, X: ArrayLike) -> float:
        """Measure how decided the answers are.

        Parameters
        ----------
        X : array-like of shape (n_samples, n_features)
            The rows to classify.

        Returns
        -------
        float
            The share of them that get a probability of at least 0.75.
        """
        return crispness(self.predict_proba(X))

    def describe(self) -> str:
        """Describe the fit.

        Returns
        -------
        str
            The rounds' mean quality, and whether there are enough subjects for each feature.
        """
        enough = "which meets" if self.samples_per_feature_ >= 5 else "short of"
        return (
            f"{self.n_rounds:,} half splits had a mean quality of {self.quality_.mean():.2f}. "
            f"There are {self.samples_per_feature_:.1f} subjects for each feature, {enough} the "
            "five to ten that a robust classifier needs."
        )

    def _scores(self, X: Floats) -> Floats:
        log_odds = X @ self.coef_.T + self.intercept_
        return softmax(np.column_stack([np.zeros(len(X)), log_odds]), axis=1)


def _fit_halves(halves: Mask, Z: Floats, codes: Integers) -> tuple[Floats, Floats, Floats]:
    """The slopes, offsets and quality of `LDA("equal")` on each half, all at once."""
    means, covariances = _moments(halves.astype(float), Z, codes)
    slopes = _solve(covariances, means)
    midpoints = (means[:, 1:] + means[:, :1]) / 2
    offsets = -(slopes * midpoints).sum(axis=2)
    log_odds = np.zeros((means.shape[1], *halves.shape))
    log_odds[1:] = slopes.transpose(1, 0, 2) @ Z.T + offsets.T[:, :, None]
    return slopes, offsets, _qualities(log_odds, codes, ~halves)


def _moments(masks: Floats, Z: Floats, codes: Integers) -> tuple[Floats, Floats]:
    """Each half's class means and covariance. A sum over a half is a product with its mask."""
    n, p = Z.shape
    members = np.eye(codes.max() + 1)[codes]
    counts = masks @ members
    by_class = members[:, :, None] * Z[:, None]
    sums = np.tensordot(masks, by_class, axes=1)
    means = sums / counts[:, :, None]
    if p > len(masks):  # the products of all pairs of columns would outweigh the rounds
        products = np.array([(Z.T * mask) @ Z for mask in masks])
    else:
        products = (masks @ (Z[:, :, None] * Z[:, None]).reshape(n, -1)).reshape(-1, p, p)
    scatter = products - sums.transpose(0, 2, 1) @ means
    # What that subtraction leaves of a constant feature is rounding.
    varies = scatter.diagonal(0, 1, 2) > 1e-12 * products.diagonal(0, 1, 2)
    scatter[~(varies[:, :, None] & varies[:, None])] = 0
    freedom = counts.sum(axis=1) - members.shape[1]
    return means, scatter / freedom[:, None, None]


def _solve(covariances: Floats, means: Floats) -> Floats:
    """Each round's slopes for the later classes against the first, under LDA's rule."""
    between = np.ptp(means, axis=1)
    between[between < 1e-12] = 0  # rounding, on standardised features
    scale, flat = feature_scales(np.sqrt(covariances.diagonal(0, 1, 2)), between)
    identity = np.eye(scale.shape[1])
    correlations = covariances / (scale[:, :, None] * scale[:, None])
    correlations = np.where(flat[:, :, None] | flat[:, None], identity, correlations)
    inverses = np.linalg.inv(correlations + 1e-13 * identity)  # so that a singular one cannot raise
    singular = np.abs(inverses.diagonal(0, 1, 2)).sum(axis=1) >= 1 / COLLINEAR
    if singular.any():
        variances, vectors = np.linalg.eigh(correlations[singular])
        variances[variances <= COLLINEAR] = np.inf
        inverses[singular] = vectors / variances[:, None] @ vectors.transpose(0, 2, 1)
    gaps = (means[:, 1:] - means[:, :1]) / scale[:, None]
    return gaps @ inverses / scale[:, None]


def _qualities(log_odds: Floats, codes: Integers, tested: Mask) -> Floats:
    """Each round's Q on the rows that it tests, from log-odds by class, round and row."""
    top = log_odds.max(axis=0)
    if len(log_odds) == 2:  # the same test, without the time that exp takes
        is_crisp = np.abs(log_odds[1] - log_odds[0]) >= np.log(CRISP / (1 - CRISP))
    else:
        is_crisp = np.exp(log_odds - top).sum(axis=0) * CRISP <= 1
    n_tested = _count(tested)
    right = np.zeros(len(tested))
    by_luck = np.zeros(len(tested))
    undecided = tested.copy()
    for code, own in enumerate(log_odds):
        said = undecided & (own == top)
        undecided &= ~said
        is_member = (codes == code).astype(np.float32)  # products count quicker than sums do
        right += said @ is_member
        by_luck += _count(said) * (tested @ is_member) / n_tested
    kappa = (right - by_luck) / (n_tested - by_luck)
    return np.maximum(kappa, 0) * np.sqrt(_count(is_crisp & tested) / n_tested)


def _count(masks: Mask) -> Floats:
    return (masks @ np.ones(masks.shape[1], np.float32)).astype(float)

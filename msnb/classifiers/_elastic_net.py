"""Elastic-net logistic regression.

scikit-learn's own (`LogisticRegression` by SAGA) takes seconds for each penalty on a wide table.
So this takes glmnet's route: Newton steps, each solved by scikit-learn's coordinate descent.
"""

import warnings
from typing import Self

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import expit, log_expit, log_softmax
from sklearn import config_context

from msnb._errors import InputError
from msnb._fitting import Floats, Integers, Mask, UsesGroups, checked_classes
from msnb.classifiers._base import ProbabilityClassifier, standardiser, tuning_folds
from msnb.metrics import equal_class_weights
from msnb.parallel import stop_if_abandoned
from msnb.splits import Split

_PATH = np.geomspace(1, 0.01, 16)  # the penalties tried, as shares of one that keeps no feature
_MOST_STEPS = 50
_ROUGH, _FINE = 0.3, 1e-3  # the change in log-odds at which Newton's steps stop


class ElasticNet(UsesGroups, ProbabilityClassifier):
    """Logistic regression with the elastic-net penalty (Zou and Hastie 2005), as R's `glmnet`.

    Features are standardised and classes weigh equally. With more than two classes, each is
    fitted against the rest under the same penalty.

    Parameters
    ----------
    l1_ratio : float
        glmnet's alpha, above 0 and up to 1, the lasso. Higher keeps fewer features.
    penalty : float, optional
        glmnet's lambda. Higher keeps fewer features. By default it is the one with the least
        deviance in five folds of whole subjects, which `cv.glmnet` calls `lambda.min`.
    random_state : int, optional
        Seeds those folds.

    Attributes
    ----------
    penalty_ : float
        The penalty used.
    coef_, intercept_ : ndarray
        The log-odds of each class against the rest; with two classes, of the second alone.

    Examples
    --------
    >>> import msnb
    >>> data = msnb.datasets.load("srbct").select(classes=["EWS", "RMS"])
    >>> model = ElasticNet(random_state=0).fit(data.X, data.y)
    >>> int((model.coef_ != 0).sum()) < 100
    True
    """

    def __init__(
        self, l1_ratio: float = 0.5, penalty: float | None = None, random_state: int | None = None
    ) -> None:
        self.l1_ratio = l1_ratio
        self.penalty = penalty
        self.random_state = random_state

    def fit(self, X: ArrayLike, y: ArrayLike, groups: ArrayLike | None = None) -> Self:
        """Choose the penalty, and fit with it on all rows.

        Parameters
        ----------
        X, y : array-like
            The training rows and their classes.
        groups : array-like, optional
            Each row's subject. A subject's rows fall in the same fold.

        Returns
        -------
        self
        """
        if not 0 < self.l1_ratio <= 1:
            raise InputError(f"l1_ratio is above 0 and at most 1, not {self.l1_ratio!r}.")
        if self.penalty is not None and not self.penalty > 0:
            raise InputError(f"penalty must be above 0, or None to tune it, not {self.penalty!r}.")
        X, codes = checked_classes(self, X, y)
        weights = equal_class_weights(codes)
        centre, scale = standardiser(X)
        Z = (X - centre) / scale
        spread = np.sqrt(weights @ Z**2 - (weights @ Z) ** 2)  # glmnet standardises by weight
        spread[spread == 0] = 1
        Z /= spread

        pulls = [(weights * (side - weights @ side)) @ Z for side in _sides(codes)]
        penalties = _PATH * max(np.abs(pulls).max() / self.l1_ratio, 1e-6)
        self.penalty_ = self.penalty or self._tune(
            Z, codes, penalties, tuning_folds(codes, groups, self.random_state)
        )
        fits = [_Logistic(Z, side, weights, self.l1_ratio) for side in _sides(codes)]
        for fit in fits:
            for penalty in penalties[penalties > self.penalty_]:
                fit.solve(penalty, _ROUGH)
            fit.solve(self.penalty_, _FINE)
        self.coef_ = np.array([fit.coef for fit in fits]) / (scale * spread)
        self.intercept_ = np.array([fit.intercept for fit in fits]) - self.coef_ @ centre
        return self

    def _tune(self, Z: Floats, codes: Integers, penalties: Floats, folds: list[Split]) -> float:
        if not folds:
            return float(penalties[len(penalties) // 2])
        deviances = np.zeros(len(penalties))
        weights = equal_class_weights(codes)
        for train, test in folds:
            known, held_out = Z[train], Z[test]
            own_weights = equal_class_weights(codes[train])
            fits = [_Logistic(known, s, own_weights, self.l1_ratio) for s in _sides(codes[train])]
            for index, penalty in enumerate(penalties):
                stop_if_abandoned()
                for fit in fits:
                    fit.solve(penalty, _ROUGH)
                log_odds = np.column_stack([held_out @ fit.coef + fit.intercept for fit in fits])
                of_truth = _log_probabilities(log_odds)[np.arange(len(test)), codes[test]]
                deviances[index] -= weights[test] @ of_truth
        return float(penalties[deviances.argmin()])

    def _scores(self, X: Floats) -> Floats:
        return np.exp(_log_probabilities(X @ self.coef_.T + self.intercept_))


def _sides(codes: Integers) -> list[Mask]:
    """Each class against the rest. Of two classes, the second says it all."""
    n_classes = codes.max() + 1
    return [codes == code for code in ([1] if n_classes == 2 else range(n_classes))]


def _log_probabilities(log_odds: Floats) -> Floats:
    if log_odds.shape[1] == 1:
        log_odds = np.hstack([-log_odds, log_odds])
    return log_softmax(log_expit(log_odds), axis=1)


class _Logistic:
    """One class against the rest, solved for falling penalties, each from the last solution."""

    def __init__(self, Z: Floats, side: Mask, weights: Floats, l1_ratio: float) -> None:
        self.Z = Z
        self.side = side
        self.weights = weights
        self.l1_ratio = l1_ratio
        self.coef = np.zeros(Z.shape[1])
        self.intercept = float(np.log(weights[side].sum() / weights[~side].sum()))
        self.log_odds = np.full(len(Z), self.intercept)

    def solve(self, penalty: float, tolerance: float) -> None:
        for _ in range(_MOST_STEPS):
            before = self.log_odds
            self._step(penalty, tolerance)
            if np.abs(self.log_odds - before).max() < tolerance:
                return

    def _step(self, penalty: float, tolerance: float) -> None:
        """Solve the weighted least squares that stands for the likelihood near the current fit."""
        from sklearn.linear_model import enet_path

        fitted = expit(self.log_odds)
        variance = np.maximum(fitted * (1 - fitted), 1e-5)
        misfit = self.side - fitted
        # Only a feature that is in, or whose pull exceeds the penalty, can be in next.
        pulls = np.abs((self.weights * misfit) @ self.Z)
        active = np.flatnonzero((self.coef != 0) | (pulls > penalty * self.l1_ratio))
        columns = self.Z[:, active]
        target = self.log_odds + misfit / variance
        weights = self.weights * variance
        column_means = weights @ columns / weights.sum()
        target_mean = weights @ target / weights.sum()
        root = np.sqrt(weights * len(weights))
        if len(active):
            with config_context(skip_parameter_validation=True), warnings.catch_warnings():
                warnings.simplefilter("ignore")  # a step need not converge: another follows
                self.coef[active] = enet_path(
                    np.asfortranarray((columns - column_means) * root[:, None]),
                    (target - target_mean) * root,
                    l1_ratio=self.l1_ratio,
                    alphas=np.array([penalty]),
                    precompute=False,
                    coef_init=self.coef[active],
                    check_input=False,
                    tol=tolerance / 100,
                )[1][:, 0]
        self.intercept = target_mean - column_means @ self.coef[active]
        self.log_odds = self.intercept + columns @ self.coef[active]

"""Two-class classification as regression."""

from typing import Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.preprocessing import StandardScaler

from msnb._fitting import Floats, TwoClasses, UsesGroups, as_subjects, checked_classes
from msnb.classifiers._base import MarginClassifier, out_of_fold_scores
from msnb.classifiers._discriminants import ShrinkageLDA
from msnb.splits import kfold_splits


def linear_regressor(robust: bool) -> Pipeline:
    """Least squares, or Huber's loss, under which a wild row loses its pull."""
    from sklearn.linear_model import HuberRegressor, LinearRegression

    return make_pipeline(
        StandardScaler(), HuberRegressor(max_iter=2000) if robust else LinearRegression()
    )


class RegressionClassifier(TwoClasses, UsesGroups, MarginClassifier):
    """Regression on labels of -1 and +1, after Somorjai. Least squares gives LDA's direction.

    Parameters
    ----------
    robust : bool
        Use Huber's loss, so that a wrongly labelled row loses its pull.
    fuzzy : bool
        First soften each label halfway towards its out-of-fold probability.
    random_state : int, optional
        Seeds those folds.

    Attributes
    ----------
    coef_ : ndarray of shape (n_features,)
        The slopes, in the features' own units.
    targets_, residuals_ : ndarray of shape (n_samples,)
        What was regressed on, and what is left of it. A large residual exposes a doubtful label.
    """

    def __init__(
        self, robust: bool = False, fuzzy: bool = False, random_state: int | None = None
    ) -> None:
        self.robust = robust
        self.fuzzy = fuzzy
        self.random_state = random_state

    def fit(self, X: ArrayLike, y: ArrayLike, groups: ArrayLike | None = None) -> Self:
        """Fit the regression, and put the threshold midway between the classes.

        Parameters
        ----------
        X, y : array-like
            The training rows and their two classes.
        groups : array-like, optional
            Each row's subject. A subject's rows fall in the same fold.

        Returns
        -------
        self
        """
        X, codes = checked_classes(self, X, y)
        membership = codes.astype(float)
        if self.fuzzy:
            folds = kfold_splits(codes, as_subjects(groups), 5, self.random_state)
            membership += out_of_fold_scores(ShrinkageLDA(), X, codes, groups, folds)[:, 1]
            membership /= 2
        self.targets_ = 2 * membership - 1
        self.regressor_ = linear_regressor(self.robust).fit(X, self.targets_)
        self.coef_ = self.regressor_[-1].coef_ / self.regressor_[0].scale_
        fitted = self.regressor_.predict(X)
        self.residuals_ = self.targets_ - fitted
        # Midway between the classes, as LDA at equal priors is; zero would favour the larger one.
        middle = np.median if self.robust else np.mean
        self.threshold_ = (middle(fitted[codes == 0]) + middle(fitted[codes == 1])) / 2
        return self

    def _scores(self, X: Floats) -> Floats:
        margins = self.regressor_.predict(X) - self.threshold_
        return np.column_stack([-margins, margins]) / 2

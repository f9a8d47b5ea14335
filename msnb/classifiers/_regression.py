"""Two-class classification as regression."""

from typing import Any, Self

import numpy as np
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from msnb._fitting import TwoClasses, UsesGroups, checked_classes
from msnb.classifiers._base import MarginClassifier, out_of_fold_scores
from msnb.classifiers._discriminants import ShrinkageLDA
from msnb.splits import kfold_splits


def linear_regressor(robust: bool) -> Any:
    """Least squares, or Huber's loss, under which a wild row loses its pull."""
    from sklearn.linear_model import HuberRegressor, LinearRegression

    return make_pipeline(
        StandardScaler(), HuberRegressor(max_iter=2000) if robust else LinearRegression()
    )


class RegressionClassifier(TwoClasses, UsesGroups, MarginClassifier):
    """Regress on labels of -1 and +1. Least squares gives LDA's direction.

    robust: use Huber's loss; `residuals_` then exposes rows that do not fit their label.
    fuzzy: soften each label halfway towards its out-of-fold probability before regressing.
    """

    def __init__(
        self, robust: bool = False, fuzzy: bool = False, random_state: int | None = None
    ) -> None:
        self.robust, self.fuzzy, self.random_state = robust, fuzzy, random_state

    def fit(self, X: Any, y: Any, groups: Any = None) -> Self:
        X, codes = checked_classes(self, X, y)
        membership = codes.astype(float)
        if self.fuzzy:
            folds = kfold_splits(codes, groups, 5, self.random_state)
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

    def _scores(self, X: np.ndarray) -> np.ndarray:
        margins = self.regressor_.predict(X) - self.threshold_
        return np.column_stack([-margins, margins]) / 2

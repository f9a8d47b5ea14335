"""The Statistical Classification Strategy, put together from its parts."""

from typing import Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, clone
from sklearn.pipeline import Pipeline, make_pipeline

from msnb._errors import check_count
from msnb._fitting import UsesGroups, as_subjects, checked_classes, fit_clone
from msnb.classifiers import BootstrapLDA, ProbabilityClassifier
from msnb.selection import RegionSelector, SubsetSelector, TopFeatures
from msnb.splits import Subjects
from msnb.strategy._fusion import Fusion
from msnb.strategy._pairs import PairClassifier

_SUBJECTS_PER_FEATURE = 5


class _Member(UsesGroups, ProbabilityClassifier):
    """A selector and a classifier, with the selector's `parameter` set by what the rows support."""

    def __init__(
        self, selector: BaseEstimator, parameter: str, most: int, classifier: BaseEstimator
    ) -> None:
        self.selector = selector
        self.parameter = parameter
        self.most = most
        self.classifier = classifier

    def fit(self, X: ArrayLike, y: ArrayLike, groups: ArrayLike | None = None) -> Self:
        check_count("n_features", self.most)
        X, codes = checked_classes(self, X, y)
        subjects = as_subjects(groups)
        supported = max(1, len(Subjects(codes, subjects)) // _SUBJECTS_PER_FEATURE)
        count = min(self.most, supported, X.shape[1])
        selector = clone(self.selector).set_params(**{self.parameter: count})
        self.pipeline_ = fit_clone(make_pipeline(selector, self.classifier), X, codes, subjects)
        return self

    def _scores(self, X: np.ndarray) -> np.ndarray:
        return self.pipeline_.predict_proba(X)


def strategy_pipeline(
    axis: ArrayLike | None = None,
    n_features: int = 5,
    n_rounds: int = 5000,
    max_error: float = 0.1,
    min_crispness: float = 0.8,
    random_state: int | None = None,
) -> PairClassifier:
    """For each pair of classes: a few features, the robust classifier, and fusion if needed.

    This is Somorjai's Statistical Classification Strategy. It selects its own features, so
    compare it with `n_features=None`.

    Parameters
    ----------
    axis : array, optional
        With an axis the features are regions; without one they are a grown subset.
    n_features : int
        The most for each member, and never over one for every five subjects (slide 15).
    n_rounds : int
        The half splits that each `BootstrapLDA` averages.
    max_error, min_crispness : float
        Two more members join only if the first falls short of these, out of fold. See `Fusion`.
    random_state : int, optional
        Seeds every stage.

    Returns
    -------
    PairClassifier
        Unfitted.

    Examples
    --------
    >>> import msnb
    >>> iris = msnb.datasets.load("iris").select(classes=["setosa", "virginica"])
    >>> model = strategy_pipeline(n_features=2, n_rounds=100, random_state=0)
    >>> count_features(model.fit(iris.X, iris.y))
    2
    """
    if axis is None:
        selectors: list[tuple[BaseEstimator, str]] = [
            (SubsetSelector(beam=5), "size"),
            (TopFeatures(), "n_features"),
            (SubsetSelector(n_random=20_000), "size"),
        ]
    else:
        statistics = "mean", "mean", "variance"
        selectors = [(RegionSelector(statistic=by, axis=axis), "n_regions") for by in statistics]
    members = [_Member(*each, n_features, BootstrapLDA(n_rounds)) for each in selectors]
    fusion = Fusion(members, n_folds=3, max_error=max_error, min_crispness=min_crispness)
    return PairClassifier(fusion, random_state=random_state)


def count_features(fitted: BaseEstimator) -> int:
    """How many different columns or regions a fitted model reads.

    Parameters
    ----------
    fitted : estimator
        A `PairClassifier`, a `Fusion`, or a pipeline that begins with one of msnb's selectors.

    Returns
    -------
    int
    """
    return len(_features(fitted))


def _features(fitted: BaseEstimator) -> set[object]:
    if isinstance(fitted, _Member):
        return _features(fitted.pipeline_)
    if isinstance(fitted, Pipeline):
        return _features(fitted[0])
    if isinstance(fitted, PairClassifier | Fusion):
        return set().union(*map(_features, fitted.estimators_))
    if isinstance(fitted, RegionSelector):
        return {(fitted.statistic, *region) for region in fitted.regions_}
    return set(getattr(fitted, "columns_", np.arange(fitted.n_features_in_)))

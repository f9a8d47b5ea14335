"""The Statistical Classification Strategy, put together from its parts."""

from typing import Any, Self

import numpy as np
from sklearn import clone
from sklearn.pipeline import Pipeline, make_pipeline

from msnb._errors import check_count
from msnb._fitting import UsesGroups, checked_classes, fit_clone
from msnb.classifiers import BootstrapLDA, ProbabilityClassifier
from msnb.selection import RegionSelector, SubsetSelector, TopFeatures
from msnb.splits import Subjects
from msnb.strategy._fusion import Fusion
from msnb.strategy._pairs import PairClassifier

_SUBJECTS_PER_FEATURE = 5


class _Member(UsesGroups, ProbabilityClassifier):
    """A selector and a classifier, with the selector's `parameter` set by what the rows support."""

    def __init__(self, selector: Any, parameter: str, most: int, classifier: Any) -> None:
        self.selector, self.parameter = selector, parameter
        self.most, self.classifier = most, classifier

    def fit(self, X: Any, y: Any, groups: Any = None) -> Self:
        check_count("n_features", self.most)
        X, codes = checked_classes(self, X, y)
        supported = max(1, len(Subjects(codes, groups)) // _SUBJECTS_PER_FEATURE)
        count = {self.parameter: min(self.most, supported, X.shape[1])}
        steps = make_pipeline(clone(self.selector).set_params(**count), self.classifier)
        self.pipeline_ = fit_clone(steps, X, codes, groups)
        return self

    def _scores(self, X: np.ndarray) -> np.ndarray:
        return self.pipeline_.predict_proba(X)


def strategy_pipeline(
    axis: Any = None,
    n_features: int = 5,
    n_rounds: int = 5000,
    max_error: float = 0.1,
    min_crispness: float = 0.8,
    random_state: int | None = None,
) -> PairClassifier:
    """For each pair of classes: a few features, the robust classifier, and fusion if needed.

    With an axis the features are regions; without one they are a grown subset. There are at
    most `n_features`, and at most one for every five subjects, as slide 15 asks. Two more members
    join only if the first is inaccurate or fuzzy out of fold, on training rows alone.
    It selects its own features, so compare it with `n_features=None`.
    """
    if axis is None:
        selectors: list[tuple[Any, str]] = [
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


def count_features(fitted: Any) -> int:
    """How many different columns or regions a fitted model reads."""
    return len(_features(fitted))


def _features(fitted: Any) -> set:
    if isinstance(fitted, _Member):
        return _features(fitted.pipeline_)
    if isinstance(fitted, Pipeline):
        return _features(fitted[0])
    if isinstance(fitted, PairClassifier | Fusion):
        return set().union(*map(_features, fitted.estimators_))
    if isinstance(fitted, RegionSelector):
        return {(fitted.statistic, *region) for region in fitted.regions_}
    return set(getattr(fitted, "columns_", np.arange(fitted.n_features_in_)))

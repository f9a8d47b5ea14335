"""The Statistical Classification Strategy, put together from its parts."""

from typing import Any

import numpy as np
from sklearn.pipeline import Pipeline, make_pipeline

from msnb.classifiers import BootstrapLDA
from msnb.selection import RegionSelector, SubsetSelector, TopFeatures
from msnb.strategy._fusion import Fusion
from msnb.strategy._pairs import PairClassifier


def strategy_pipeline(
    axis: Any = None,
    n_features: int = 5,
    n_rounds: int = 5000,
    max_error: float = 0.1,
    min_crispness: float = 0.8,
    random_state: int | None = None,
) -> PairClassifier:
    """For each pair of classes: a few features, the robust classifier, and fusion if needed.

    With an axis the features are regions; without one they are a grown subset. Two more members
    join only if the first is inaccurate or fuzzy out of fold, on training rows alone.
    It selects its own features, so compare it with `n_features=None`.
    """
    if axis is None:
        selectors: list[Any] = [
            SubsetSelector(n_features, beam=5),
            TopFeatures(n_features),
            SubsetSelector(n_features, n_random=20_000),
        ]
    else:
        selectors = [RegionSelector(n_features, by, axis) for by in ("mean", "mean", "variance")]
    members = [make_pipeline(selector, BootstrapLDA(n_rounds)) for selector in selectors]
    fusion = Fusion(members, n_folds=3, max_error=max_error, min_crispness=min_crispness)
    return PairClassifier(fusion, random_state=random_state)


def count_features(fitted: Any) -> int:
    """How many different columns or regions a fitted model reads."""
    return len(_features(fitted))


def _features(fitted: Any) -> set:
    if isinstance(fitted, Pipeline):
        return _features(fitted[0])
    if isinstance(fitted, PairClassifier | Fusion):
        return set().union(*map(_features, fitted.estimators_))
    if isinstance(fitted, RegionSelector):
        return {(fitted.statistic, *region) for region in fitted.regions_}
    return set(getattr(fitted, "columns_", np.arange(fitted.n_features_in_)))

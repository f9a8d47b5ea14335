"""The one way that estimators are fitted, so that subjects reach every step that splits rows."""

from typing import Any

import numpy as np
from sklearn import clone, config_context
from sklearn.utils.metadata_routing import get_routing_for_object


class UsesGroups:
    """Mixin for an estimator whose `fit(X, y, groups=None)` splits its rows."""

    __metadata_request__fit = {"groups": True}  # noqa: RUF012


def fit_clone(estimator: Any, X: np.ndarray, y: np.ndarray, groups: np.ndarray | None) -> Any:
    """Fit a fresh copy of the estimator, passing `groups` if any part of it asks for them."""
    model = clone(estimator)
    if groups is not None:
        # The flag belongs to the thread, so it is set here, inside the task.
        with config_context(enable_metadata_routing=True):
            if _consumes_groups(model):
                return model.fit(X, y, groups=groups)
    return model.fit(X, y)


def seeded(estimator: Any, seed: int) -> Any:
    """A copy of the estimator in which every `random_state` left as None is set."""
    unset = [
        name
        for name, value in estimator.get_params().items()
        if name.split("__")[-1] == "random_state" and value is None
    ]
    return clone(estimator).set_params(**dict.fromkeys(unset, seed)) if unset else estimator


def _consumes_groups(model: Any) -> bool:
    try:
        return bool(get_routing_for_object(model).consumes("fit", ["groups"]))
    except NotImplementedError:  # AdaBoost and others that scikit-learn cannot route through
        return False

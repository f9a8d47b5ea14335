"""The one way that estimators are fitted, so that subjects reach every step that splits rows."""

from typing import Any

import numpy as np
from sklearn import clone, config_context
from sklearn.utils import ClassifierTags
from sklearn.utils.metadata_routing import get_routing_for_object
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, validate_data

from msnb._errors import NotEstimableError


def checked_rows(estimator: Any, X: Any, fitting: bool = False, **checks: Any) -> np.ndarray:
    """X as a float matrix that suits the estimator."""
    if not fitting and not hasattr(estimator, "n_features_in_"):
        check_is_fitted(estimator, "n_features_in_")
    # scikit-learn's check takes as long as a small fit, so plainly good arrays skip it.
    plain = type(X) is np.ndarray and X.dtype == np.float64 and X.ndim == 2 and X.size > 0
    if plain and not hasattr(estimator, "feature_names_in_") and np.isfinite(X.sum()):
        if fitting:
            estimator.n_features_in_ = X.shape[1]
        if estimator.n_features_in_ == X.shape[1]:
            return np.ascontiguousarray(X)
    return validate_data(estimator, X, reset=fitting, dtype=np.float64, order="C", **checks)


def checked_classes(estimator: Any, X: Any, y: Any) -> tuple[np.ndarray, np.ndarray]:
    """X for fitting, and y as positions in `classes_`, which this sets."""
    if type(y) is np.ndarray and y.dtype.kind in "iU" and y.shape == getattr(X, "shape", ())[:1]:
        X = checked_rows(estimator, X, fitting=True)
    else:
        X, y = validate_data(estimator, X, y, dtype=np.float64, order="C")
        check_classification_targets(y)
    estimator.classes_, codes = np.unique(y, return_inverse=True)
    name, count = type(estimator).__name__, len(estimator.classes_)
    if count < 2:
        raise NotEstimableError(f"{name} needs two or more classes, and was given one class.")
    if count > 2 and isinstance(estimator, TwoClasses):
        raise NotEstimableError(
            f"Only binary classification is supported. {name} was given {count} classes: "
            "choose two, or put it inside strategy.PairClassifier."
        )
    return X, codes


class TwoClasses:
    """Mixin for an estimator that takes exactly two classes."""

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()  # type: ignore[misc]
        tags.classifier_tags = ClassifierTags(multi_class=False)
        tags.target_tags.required = True
        return tags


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


def groups_of(groups: Any, rows: np.ndarray) -> np.ndarray | None:
    return None if groups is None else np.asarray(groups)[rows]


def seeded(estimator: Any, seed: int | None) -> Any:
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

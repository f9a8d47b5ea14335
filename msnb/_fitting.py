"""The one way that estimators are fitted, so that subjects reach every step that splits rows."""

from typing import TypeVar

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn import clone, config_context
from sklearn.base import BaseEstimator
from sklearn.utils import ClassifierTags, Tags
from sklearn.utils.metadata_routing import get_routing_for_object
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, validate_data

from msnb._errors import NotEstimableError

Floats = NDArray[np.floating]
Integers = NDArray[np.integer]
Mask = NDArray[np.bool_]
Estimator = TypeVar("Estimator", bound=BaseEstimator)


def checked_rows(
    estimator: BaseEstimator, X: ArrayLike, fitting: bool = False, **checks: object
) -> Floats:
    """X as a float matrix that suits the estimator. `checks` go to `sklearn.utils.check_array`."""
    if not fitting and not hasattr(estimator, "n_features_in_"):
        check_is_fitted(estimator, "n_features_in_")
    # scikit-learn's check takes as long as a small fit, so plainly good arrays skip it.
    if type(X) is np.ndarray and _is_plain(X) and not hasattr(estimator, "feature_names_in_"):
        if fitting:
            estimator.n_features_in_ = X.shape[1]
        if estimator.n_features_in_ == X.shape[1]:
            return np.ascontiguousarray(X)
    return validate_data(estimator, X, reset=fitting, dtype=np.float64, order="C", **checks)


def _is_plain(X: np.ndarray) -> bool:
    return X.dtype == np.float64 and X.ndim == 2 and X.size > 0 and bool(np.isfinite(X.sum()))


def checked_classes(
    estimator: BaseEstimator, X: ArrayLike, y: ArrayLike
) -> tuple[Floats, Integers]:
    """X for fitting, and y as positions in `classes_`, which this sets."""
    if type(y) is np.ndarray and y.dtype.kind in "iU" and y.shape == getattr(X, "shape", ())[:1]:
        rows = checked_rows(estimator, X, fitting=True)
    else:
        rows, y = validate_data(estimator, X, y, dtype=np.float64, order="C")
        check_classification_targets(y)
    estimator.classes_, codes = np.unique(y, return_inverse=True)
    name = type(estimator).__name__
    n_classes = len(estimator.classes_)
    if n_classes < 2:
        raise NotEstimableError(f"{name} needs two or more classes, and was given one class.")
    if n_classes > 2 and isinstance(estimator, TwoClasses):
        raise NotEstimableError(
            f"Only binary classification is supported. {name} was given {n_classes} classes: "
            "choose two, or put it inside strategy.PairClassifier."
        )
    return rows, codes


class TwoClasses:
    """Mixin for an estimator that takes exactly two classes."""

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()  # type: ignore[misc]
        tags.classifier_tags = ClassifierTags(multi_class=False)
        tags.target_tags.required = True
        return tags


class UsesGroups:
    """Mixin for an estimator whose `fit(X, y, groups=None)` splits its rows."""

    __metadata_request__fit = {"groups": True}  # noqa: RUF012


def fit_clone(
    estimator: Estimator, X: np.ndarray, y: np.ndarray, groups: ArrayLike | None
) -> Estimator:
    """Fit a fresh copy of the estimator, passing `groups` if any part of it asks for them."""
    model = clone(estimator)
    if groups is not None:
        # The flag belongs to the thread, so it is set here, inside the task.
        with config_context(enable_metadata_routing=True):
            if _consumes_groups(model):
                return model.fit(X, y, groups=groups)
    return model.fit(X, y)


def as_subjects(groups: ArrayLike | None) -> np.ndarray | None:
    """The `groups` given to `fit`, as `msnb.splits` takes them."""
    return None if groups is None else np.asarray(groups)


def groups_of(groups: ArrayLike | None, rows: np.ndarray) -> np.ndarray | None:
    """The subjects of these rows, if there are any."""
    return None if groups is None else np.asarray(groups)[rows]


def seeded(estimator: Estimator, seed: int | None) -> Estimator:
    """A copy of the estimator in which every `random_state` left as None is set."""
    unset = [
        name
        for name, value in estimator.get_params().items()
        if name.split("__")[-1] == "random_state" and value is None
    ]
    return clone(estimator).set_params(**dict.fromkeys(unset, seed)) if unset else estimator


def _consumes_groups(model: BaseEstimator) -> bool:
    try:
        return bool(get_routing_for_object(model).consumes("fit", ["groups"]))
    except NotImplementedError:  # AdaBoost and others that scikit-learn cannot route through
        return False

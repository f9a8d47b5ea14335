"""Classifiers by name."""

from collections.abc import Mapping
from typing import Any

from sklearn.pipeline import Pipeline

from msnb._errors import InputError, check_choice
from msnb.classifiers._bootstrap import BootstrapLDA
from msnb.classifiers._discriminants import LDA, QDA, ShrinkageLDA, StabilisedLDA
from msnb.classifiers._neighbours import SVM, NearestNeighbour
from msnb.classifiers._trees import Bagging, Boosting, Forest, Tree

_BY_NAME = {
    "lda": LDA,
    "qda": QDA,
    "slda": StabilisedLDA,
    "knn": NearestNeighbour,
    "tree": Tree,
    "bagging": Bagging,
    "boosting": Boosting,
    "svm": SVM,
    "forest": Forest,
    "shrinkage-lda": ShrinkageLDA,
    "bootstrap-lda": BootstrapLDA,
}
WU_CLASSIFIERS = tuple(_BY_NAME)[:9]


def make_classifier(classifier: Any) -> Any:
    """The estimator that a name stands for. An estimator stands for itself."""
    if isinstance(classifier, str):
        check_choice("classifier", classifier, _BY_NAME)
        return _BY_NAME[classifier]()
    if isinstance(classifier, type) or not hasattr(classifier, "fit"):
        raise InputError(f"{classifier!r} is not a classifier. Give a name or an instance of one.")
    return classifier


def named_classifiers(classifiers: Any) -> dict[str, Any]:
    """Estimators by name, from one or a list of names and estimators, or from a mapping."""
    if not isinstance(classifiers, Mapping):
        listed = classifiers if isinstance(classifiers, list | tuple) else [classifiers]
        classifiers = {}
        for each in listed:
            name, each = each if isinstance(each, tuple) else (_name_of(each), each)
            taken = sum(other.split(" (")[0] == name for other in classifiers)
            classifiers[f"{name} ({taken + 1})" if taken else name] = each
    if not classifiers:
        raise InputError("Name at least one classifier.")
    return {name: make_classifier(each) for name, each in classifiers.items()}


def _name_of(classifier: Any) -> str:
    if isinstance(classifier, Pipeline):
        return _name_of(classifier[-1])
    return classifier if isinstance(classifier, str) else type(classifier).__name__

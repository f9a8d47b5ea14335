"""Classifiers by name."""

from collections.abc import Mapping, Sequence
from typing import TypeAlias

from sklearn.base import BaseEstimator
from sklearn.pipeline import Pipeline

from msnb._errors import InputError, check_choice
from msnb.classifiers._bootstrap import BootstrapLDA
from msnb.classifiers._discriminants import LDA, QDA, ShrinkageLDA, StabilisedLDA
from msnb.classifiers._elastic_net import ElasticNet
from msnb.classifiers._neighbours import SVM, NearestNeighbour
from msnb.classifiers._pls import PLSDA
from msnb.classifiers._trees import Bagging, Boosting, Forest, Tree

ClassifierLike: TypeAlias = str | BaseEstimator
Classifiers: TypeAlias = (
    ClassifierLike
    | Sequence[ClassifierLike | tuple[str, ClassifierLike]]
    | Mapping[str, ClassifierLike]
)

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
    "plsda": PLSDA,
    "elastic-net": ElasticNet,
}
WU_CLASSIFIERS = tuple(_BY_NAME)[:9]
"""The names of the nine classifiers that Wu compares."""


def make_classifier(classifier: ClassifierLike) -> BaseEstimator:
    """Make the estimator that a name stands for.

    Parameters
    ----------
    classifier : str or estimator
        One of `WU_CLASSIFIERS`, "shrinkage-lda", "bootstrap-lda", "plsda" or "elastic-net". An
        estimator stands for itself.

    Returns
    -------
    estimator
        Unfitted and with its defaults, if it was named.

    Examples
    --------
    >>> make_classifier("plsda")
    PLSDA()
    """
    if isinstance(classifier, str):
        check_choice("classifier", classifier, _BY_NAME)
        return _BY_NAME[classifier]()
    if isinstance(classifier, type) or not hasattr(classifier, "fit"):
        raise InputError(f"{classifier!r} is not a classifier. Give a name or an instance of one.")
    return classifier


def named_classifiers(classifiers: Classifiers) -> dict[str, BaseEstimator]:
    """Estimators by name, from one or a list of names and estimators, or from a mapping."""
    if isinstance(classifiers, Mapping):
        named = dict(classifiers)
    else:
        named = {}
        for each in classifiers if isinstance(classifiers, list | tuple) else [classifiers]:
            name, classifier = each if isinstance(each, tuple) else (_name_of(each), each)
            taken = sum(other.split(" (")[0] == name for other in named)
            named[f"{name} ({taken + 1})" if taken else name] = classifier
    if not named:
        raise InputError("Name at least one classifier.")
    return {name: make_classifier(each) for name, each in named.items()}


def _name_of(classifier: ClassifierLike) -> str:
    if isinstance(classifier, str):
        return classifier
    if isinstance(classifier, Pipeline):
        return _name_of(classifier[-1])
    return type(classifier).__name__

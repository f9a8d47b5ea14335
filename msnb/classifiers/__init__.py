"""Single estimators."""

from msnb.classifiers._discriminants import LDA, QDA, ShrinkageLDA, StabilisedLDA
from msnb.classifiers._named import WU_CLASSIFIERS, make_classifier
from msnb.classifiers._neighbours import SVM, NearestNeighbour
from msnb.classifiers._trees import Bagging, Boosting, Forest, Tree

__all__ = [
    "LDA", "QDA", "SVM", "WU_CLASSIFIERS", "Bagging", "Boosting", "Forest", "NearestNeighbour",
    "ShrinkageLDA", "StabilisedLDA", "Tree", "make_classifier",
]  # fmt: skip

"""Single estimators."""

from msnb.classifiers._bootstrap import BootstrapLDA
from msnb.classifiers._discriminants import LDA, QDA, ShrinkageLDA, StabilisedLDA
from msnb.classifiers._named import WU_CLASSIFIERS, make_classifier
from msnb.classifiers._neighbours import SVM, NearestNeighbour
from msnb.classifiers._regression import RegressionClassifier
from msnb.classifiers._trees import Bagging, Boosting, Forest, Tree

__all__ = [
    "LDA", "QDA", "SVM", "WU_CLASSIFIERS", "Bagging", "Boosting", "BootstrapLDA", "Forest",
    "NearestNeighbour", "RegressionClassifier", "ShrinkageLDA", "StabilisedLDA",
    "Tree", "make_classifier",
]  # fmt: skip

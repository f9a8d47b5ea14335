"""Single estimators."""

from msnb.classifiers._base import (
    MarginClassifier as MarginClassifier,
    ProbabilityClassifier as ProbabilityClassifier,
    out_of_fold_scores as out_of_fold_scores,
    predict_with_scores as predict_with_scores,
    standardiser as standardiser,
)
from msnb.classifiers._bootstrap import (
    CRISP as CRISP,
    BootstrapLDA,
    crispness as crispness,
    quality as quality,
)
from msnb.classifiers._discriminants import (
    COLLINEAR as COLLINEAR,
    LDA,
    QDA,
    ShrinkageLDA,
    StabilisedLDA,
    whitener as whitener,
)
from msnb.classifiers._elastic_net import ElasticNet
from msnb.classifiers._named import (
    WU_CLASSIFIERS,
    ClassifierLike as ClassifierLike,
    Classifiers as Classifiers,
    make_classifier,
    named_classifiers as named_classifiers,
)
from msnb.classifiers._neighbours import (
    SVM,
    NearestNeighbour,
    squared_distances as squared_distances,
)
from msnb.classifiers._pls import PLSDA
from msnb.classifiers._regression import RegressionClassifier, linear_regressor as linear_regressor
from msnb.classifiers._trees import Bagging, Boosting, Forest, Tree

__all__ = [
    "LDA", "PLSDA", "QDA", "SVM", "WU_CLASSIFIERS", "Bagging", "Boosting", "BootstrapLDA",
    "ElasticNet", "Forest", "NearestNeighbour", "RegressionClassifier", "ShrinkageLDA",
    "StabilisedLDA", "Tree", "make_classifier",
]  # fmt: skip

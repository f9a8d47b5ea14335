"""Wu's whole comparison against R and scikit-learn, each on two cores."""

import warnings

import numpy as np
from joblib import Parallel, delayed
from scipy.stats import ttest_ind
from sklearn import discriminant_analysis as discriminants, ensemble
from sklearn.decomposition import PCA
from sklearn.feature_selection import f_classif
from sklearn.multiclass import OneVsRestClassifier
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC
from sklearn.tree import DecisionTreeClassifier

import msnb
from benchmarks import studies
from benchmarks.harness import Figure, Ratio, peak_megabytes, r_seconds, seconds
from msnb.splits import holdout_masks
from msnb.validation import compare_classifiers

COUNTS = (10, 20, 30, 50, 100, 300)
R_STACK = """
suppressMessages({library(MASS); library(ipred); library(class); library(rpart); library(e1071)
  library(ranger); library(gbm); library(parallel)})
y <- factor(y)
score <- function(x, y) {
  n <- as.vector(table(y)); m <- rowsum(x, y) / n; v <- (rowsum(x^2, y) - n * m^2) / (n - 1)
  if (nlevels(y) == 2) abs(m[1, ] - m[2, ]) / sqrt(colSums(v / n))
  else colSums(n * sweep(m, 2, colMeans(x))^2) / colSums(v * (n - 1))
}
one <- function(s) {
  train <- masks[s, ] > 0; z <- y[train]; top <- order(-score(X[train, ], z))
  for (k in c(10, 20, 30, 50, 100, 300)) {
    a <- X[train, top[1:k]]; b <- X[!train, top[1:k]]
    colnames(a) <- colnames(b) <- paste0("v", 1:k)
    try(predict(lda(a, z), b), TRUE); try(predict(qda(a, z), b), TRUE)
    try(predict(slda(z, scale(a)), scale(b)), TRUE); knn(a, b, z)
    predict(rpart(z ~ ., data.frame(a), xval = 0, maxsurrogate = 0, maxcompete = 0), data.frame(b))
    predict(svm(a, z), b)
    for (forest in list(c(25, k), c(500, floor(sqrt(k)))))
      predict(ranger(x = a, y = z, num.trees = forest[1], mtry = forest[2], num.threads = 1,
                     oob.error = FALSE), b, num.threads = 1)
    two <- nlevels(z) == 2
    predict(gbm.fit(a, if (two) as.integer(z) - 1 else z, n.trees = 100, bag.fraction = 1,
      distribution = if (two) "adaboost" else "multinomial", n.minobsinnode = 1, shrinkage = 1,
      verbose = FALSE), b, n.trees = 100)
  }
  TRUE
}
"""


def warm_up():
    """Makes a worker import this module, so that the peer is not charged for it."""


def sklearn_split(X, y, train):
    warnings.simplefilter("ignore")
    two = y.max() == 1
    sides = X[train & (y == 0)], X[train & (y == 1)]
    score = ttest_ind(*sides, equal_var=False)[0] if two else f_classif(X[train], y[train])[0]
    top = np.argsort(-np.abs(np.nan_to_num(score)))
    for count in COUNTS:
        a, b = X[train][:, top[:count]], X[~train][:, top[:count]]
        models = [
            discriminants.LinearDiscriminantAnalysis(),
            make_pipeline(StandardScaler(), PCA(0.9), discriminants.LinearDiscriminantAnalysis()),
            KNeighborsClassifier(1),
            DecisionTreeClassifier(min_samples_split=20, min_samples_leaf=7),
            ensemble.BaggingClassifier(n_estimators=25),
            OneVsRestClassifier(ensemble.AdaBoostClassifier(n_estimators=100)),
            make_pipeline(StandardScaler(), SVC(gamma="auto")),
            ensemble.RandomForestClassifier(500),
        ]
        if count < np.bincount(y[train]).min():
            models.append(discriminants.QuadraticDiscriminantAnalysis(reg_param=1e-3))
        for model in models:
            model.fit(a, y[train]).predict(b)


def against_r(name, data, n_splits):
    y = np.unique(data.y, return_inverse=True)[1]
    masks = holdout_masks(y, None, n_splits, 1 / 3, 0)
    compare_classifiers(data, n_features=10, n_splits=2)
    ours = seconds(lambda: compare_classifiers(data, n_splits=n_splits), 1, warm_up=False)
    timed = "stopifnot(all(sapply(mclapply(seq_len(nrow(masks)), one, mc.cores = 2), isTRUE)))"
    theirs = r_seconds(R_STACK, timed, X=data.X, y=y, masks=masks)
    return Ratio(f"Nine classifiers, {n_splits} splits, {name}", "R", ours, theirs, 10)


def against_sklearn(name, data, n_splits):
    y = np.unique(data.y, return_inverse=True)[1]
    masks = holdout_masks(y, None, n_splits, 1 / 3, 0)
    ours = seconds(lambda: compare_classifiers(data, n_splits=n_splits), 1)
    with Parallel(2) as pool:
        pool(delayed(warm_up)() for _ in range(8))
        tasks = [delayed(sklearn_split)(data.X, y, mask) for mask in masks]
        theirs = seconds(lambda: pool(tasks), 1, warm_up=False)
    return Ratio(f"Nine classifiers, {n_splits} splits, {name}", "scikit-learn", ours, theirs, 10)


def run():
    ovarian = msnb.datasets.load("ovarian").select(axis_range=(2000, None))
    yield against_r("ovarian", ovarian, 50)
    yield against_sklearn("ovarian", ovarian, 6)
    for name, n_splits in {
        "250 x 15,000, no signal": 6,
        "250 x 15,000, eight classes": 6,
        "2,500 x 500": 2,
    }.items():
        yield against_r(name, studies.SHAPES[name](), n_splits)
    wu = (
        "import msnb; data = msnb.datasets.load('yale-simulated')\n"
        "steps = msnb.preprocessing.wu_pipeline(data.axis)\n"
        "msnb.validation.compare_classifiers(data, preprocess=steps)"
    )
    yield Figure(
        "Peak memory of Wu's protocol on raw yale-simulated", peak_megabytes(wu), "MB", 1500
    )

"""The robust classifier's speed, and the strategy beside its rivals on every real study."""

import sys
import time

import numpy as np
from joblib import Parallel, delayed
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.metrics import cohen_kappa_score

import msnb
from benchmarks.harness import Ratio, seconds
from msnb.classifiers import BootstrapLDA, make_classifier
from msnb.splits import holdout_splits
from msnb.strategy import count_features, strategy_pipeline
from msnb.validation import compare_classifiers

REAL = ("srbct", "leukemia", "serum-maldi", "iris", "ovarian", "prostate", "prostate-evms", "cns")


def sklearn_rounds(X, y, splits):
    for train, test in splits:
        lda = LinearDiscriminantAnalysis(priors=[0.5, 0.5]).fit(X[train], y[train])
        probabilities = lda.predict_proba(X[test])
        cohen_kappa_score(y[test], probabilities.argmax(axis=1))
        np.mean(probabilities.max(axis=1) >= 0.75)


def against_sklearn(name, data, pool):
    X, y = data.X[:, :: data.X.shape[1] // 5][:, :5], (data.y == data.classes[1]).astype(int)
    halves = holdout_splits(y, None, 10_000, 0.5)
    theirs = seconds(
        lambda: pool(delayed(sklearn_rounds)(X, y, halves[n::2]) for n in (0, 1)), 1, False
    )
    ours = seconds(lambda: BootstrapLDA(10_000).fit(X, y))
    return Ratio(f"10,000 bootstrap rounds on 5 features, {name}", "scikit-learn", ours, theirs, 50)


def rivals(name, data):
    train, row = data.training(), {"Study": f"`{name}`"}
    models = {each: make_classifier(each) for each in ("forest", "svm", "shrinkage-lda")}
    models["strategy"] = strategy_pipeline(None if data.kind == "table" else data.axis)
    for label, model in models.items():
        start = time.perf_counter()
        best = compare_classifiers(data, {label: model}, None, 20).best
        took, used = time.perf_counter() - start, data.X.shape[1]
        if label == "strategy":
            fitted = model.set_params(random_state=0).fit(train.X, train.y, train.groups)
            used = count_features(fitted)
        elif label == "forest":
            used = (
                model.set_params(random_state=0).fit(train.X, train.y).feature_importances_ > 0
            ).sum()
        error = f"{best.balanced_error:.1%} ({best.low:.0%}-{best.high:.0%})"
        row[label] = f"{error}; {used:,}; {took:.1f} s"
    return row


def run():
    with Parallel(2) as pool:
        pool(delayed(sklearn_rounds)(None, None, []) for _ in range(8))
        yield against_sklearn("ovarian", msnb.datasets.load("ovarian"), pool)
    for name in REAL:
        try:
            yield rivals(name, msnb.datasets.load(name))
        except msnb.datasets.DownloadError:
            print(f"{name} is not at hand, and is left out.", file=sys.stderr)

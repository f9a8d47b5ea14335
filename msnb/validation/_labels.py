"""Doubtful labels, and regression in place of classification."""

import warnings
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from sklearn.feature_selection import SelectKBest, r_regression
from sklearn.pipeline import make_pipeline

from msnb._dataset import Dataset
from msnb._errors import InputError, NotEstimableError, check_choice, check_count, listing
from msnb._results import Result
from msnb.classifiers import linear_regressor, standardiser
from msnb.parallel import run_tasks
from msnb.preprocessing import ImputeMedians, apply
from msnb.splits import Split, kfold_splits
from msnb.validation._compare import compare_classifiers
from msnb.validation._comparison import Comparison

_USUALLY = 0.8
_CLUSTER_FEATURES = 500


@dataclass(frozen=True, kw_only=True, repr=False, eq=False)
class LabelDoubts(Result):
    """Training samples, the most doubtful first. Every column but `class` is model-labelled.

    suspects: how often each was missed when held out, its mean probability of its own class, the
        class suggested instead, and the commonest class in its cluster, found without labels.
    fuzzy_labels: mean held-out probabilities of each class.
    """

    suspects: pd.DataFrame
    fuzzy_labels: pd.DataFrame
    balanced_error: float

    def headline(self) -> str:
        usual = self.suspects[self.suspects["miss_rate"] >= _USUALLY]
        if usual.empty:
            return f"No sample is misclassified {_USUALLY:.0%} of the times that it is held out."
        backed = (usual["cluster_class"] == usual["suggested"]).sum()
        sentence = (
            f"Misclassified at least {_USUALLY:.0%} of the times that they are held out: "
            f"{listing(usual['sample'], 5)}. Clustering agrees on {backed} of these {len(usual)}."
        )
        if self.balanced_error > 0.2:
            sentence += " The classes overlap so much that many would be missed with true labels."
        return sentence

    def table(self) -> pd.DataFrame:
        return self.suspects.head(10)


def doubtful_labels(
    data: Dataset,
    classifier: Any = "shrinkage-lda",
    n_features: int | Sequence[int | None] | None = (5, 15, 50),
    n_splits: int = 50,
    preprocess: Any = None,
    *,
    ranker: str = "each-class",
    random_state: int | None = 0,
    n_jobs: int | None = -1,
) -> LabelDoubts:
    """Rank samples by how firmly classifiers that never saw them reject their labels.

    Of several feature counts the most accurate judges, so `balanced_error` is a little low.
    """
    options: dict[str, Any] = {"ranker": ranker, "random_state": random_state, "n_jobs": n_jobs}
    held_out = compare_classifiers(data, [classifier], n_features, n_splits, preprocess, **options)
    return doubts_from(held_out, apply(preprocess, data.training(), n_jobs))


def doubts_from(held_out: Comparison, train: Dataset) -> LabelDoubts:
    fuzzy, table = held_out.mean_scores(), held_out.miss_rates().sort_index()
    own = fuzzy.to_numpy()[np.arange(len(table)), fuzzy.columns.get_indexer(table["class"])]
    table = table.assign(
        own_probability=own,
        suggested=fuzzy.columns[fuzzy.fillna(0).to_numpy().argmax(axis=1)],
        cluster_class=_cluster_classes(train),
    )
    return LabelDoubts(
        simulated=train.simulated,
        suspects=table.sort_values(
            ["miss_rate", "own_probability"], ascending=[False, True], ignore_index=True
        ),
        fuzzy_labels=fuzzy,
        balanced_error=float(held_out.best.balanced_error),
    )


def _cluster_classes(data: Dataset) -> np.ndarray:
    from sklearn.cluster import KMeans

    X = data.X[:, np.argsort(data.X.var(axis=0))[-_CLUSTER_FEATURES:]]
    centre, scale = standardiser(X)
    # More clusters than classes, since a class is seldom one round cloud.
    finder = KMeans(min(2 * len(data.classes), len(X)), n_init=5, random_state=0)
    with warnings.catch_warnings(action="ignore"):  # copies leave it short of distinct rows
        clusters = finder.fit_predict((X - centre) / scale)
    return pd.Series(data.y).groupby(clusters).transform(lambda y: y.mode()[0]).to_numpy()


@dataclass(frozen=True, kw_only=True, repr=False, eq=False)
class Regression(Result):
    """Each training sample's target, and its prediction by a fit that did not see its subject."""

    predictions: pd.DataFrame
    r_squared: float

    def headline(self) -> str:
        far = self.predictions["sample"][self.predictions["outlier"]]
        outliers = f"Far from the fit: {listing(far)}." if len(far) else "No sample is far from it."
        return f"Out of fold, the regression has R squared {self.r_squared:.2f}. {outliers}"


def regress(
    data: Dataset,
    target: Any = None,
    n_features: int = 5,
    robust: bool = True,
    n_folds: int = 10,
    *,
    random_state: int | None = 0,
    n_jobs: int | None = -1,
) -> Regression:
    """Regress a column of `data.samples`, or a value for each sample, on the best few features.

    With no target, the two classes are -1 and +1. Features are chosen inside the folds.
    """
    check_count("n_features", n_features)
    if target is None:
        data.require_two_classes("Regression on the labels")
        target = np.where(data.y == data.classes[1], 1, -1)
    elif isinstance(target, str):
        check_choice("sample column", target, data.samples.columns)
        target = data.samples[target]
    elif isinstance(target, pd.Series) and target.index.isin(data.samples.index).all():
        target = target.reindex(data.samples.index)
    values = pd.to_numeric(pd.Series(np.asarray(target)), errors="coerce").to_numpy(dtype=float)
    if len(values) != len(data.y) or not np.isfinite(values[data.is_training]).all():
        raise InputError(f"The target needs a number for each of the {len(data.y)} samples.")
    values, data = values[data.is_training], data.training()
    if not np.ptp(values):
        raise NotEstimableError("The target is the same for every sample. Choose one that varies.")

    def predict(fold: Split) -> np.ndarray:
        selector = SelectKBest(
            lambda X, y: np.abs(r_regression(X, y)), k=min(n_features, data.X.shape[1])
        )
        model = make_pipeline(ImputeMedians(), selector, linear_regressor(robust))
        return model.fit(data.X[fold[0]], values[fold[0]]).predict(data.X[fold[1]])

    strata = data.y if len(data.classes) > 1 else values > np.median(values)
    folds = kfold_splits(strata, data.groups, n_folds, random_state)
    predicted = np.empty(len(values))
    for (_, test), answers in zip(folds, run_tasks(predict, folds, n_jobs=n_jobs), strict=True):
        predicted[test] = answers
    residuals = values - predicted
    offsets = np.abs(residuals - np.median(residuals))
    table = {
        "sample": data.samples.index,
        "class": data.y,
        "target": values,
        "predicted": predicted,
    }
    outlier = offsets > 3 * 1.4826 * np.median(offsets)
    return Regression(
        simulated=data.simulated,
        predictions=pd.DataFrame(table).assign(residual=residuals, outlier=outlier),
        r_squared=float(1 - np.mean(residuals**2) / values.var()),
    )

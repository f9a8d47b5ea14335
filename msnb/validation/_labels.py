"""Doubtful labels."""

import warnings
from dataclasses import dataclass

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator

from msnb._dataset import Dataset
from msnb._errors import listing
from msnb._results import Result
from msnb.classifiers import standardiser
from msnb.preprocessing import apply
from msnb.validation._comparison import Comparison
from msnb.validation._estimation import compare_classifiers
from msnb.validation._procedure import Classifier, FeatureCounts

_USUALLY = 0.8
_CLUSTER_FEATURES = 500


@dataclass(frozen=True, kw_only=True, repr=False, eq=False)
class LabelDoubts(Result):
    """Training samples, the most doubtful first. Every column but `class` is model-labelled.

    Attributes
    ----------
    suspects : DataFrame
        How often each was missed when held out, its mean probability of its own class, the class
        suggested instead, and the commonest class in its cluster, found without labels.
    fuzzy_labels : DataFrame
        Mean held-out probabilities of each class.
    balanced_error : float
        That of the classifier which judged them.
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
    classifier: Classifier = "shrinkage-lda",
    n_features: FeatureCounts = (5, 15, 50),
    n_splits: int = 50,
    preprocess: BaseEstimator | None = None,
    *,
    ranker: str = "each-class",
    random_state: int | None = 0,
    n_jobs: int | None = -1,
) -> LabelDoubts:
    """Rank samples by how firmly classifiers that never saw them reject their labels.

    Parameters
    ----------
    data : Dataset
        The raw study.
    classifier : name or estimator
        The judge. It should give probabilities.
    n_features : int, None, or a list of them
        Of several counts the most accurate judges, so the `balanced_error` is a little low.
    n_splits, preprocess, ranker, random_state, n_jobs : optional
        As for `compare_classifiers`.

    Returns
    -------
    LabelDoubts
    """
    held_out = compare_classifiers(
        data,
        [classifier],
        n_features,
        n_splits,
        preprocess,
        ranker=ranker,
        random_state=random_state,
        n_jobs=n_jobs,
    )
    return doubts_from(held_out, apply(preprocess, data.training(), n_jobs).imputed())


def doubts_from(held_out: Comparison, train: Dataset) -> LabelDoubts:
    """The doubts of a comparison's best cell. `train` holds its rows, prepared for clustering."""
    fuzzy = held_out.mean_scores()
    table = held_out.miss_rates().sort_index()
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

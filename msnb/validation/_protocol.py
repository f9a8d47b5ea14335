"""What happens inside one split. Every error estimate in msnb goes through here."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from msnb._dataset import Dataset
from msnb._errors import InputError, check_choice, check_count, naming_rows
from msnb._fitting import fit_clone, groups_of, seeded
from msnb.classifiers import named_classifiers, predict_with_scores
from msnb.preprocessing import compute_once, features_after
from msnb.selection import RANKERS, rank_features
from msnb.splits import Split, Subjects


class Outcome(NamedTuple):
    """One split's answers for the held-out rows. A cell is a classifier at a feature count."""

    test: np.ndarray
    answers: np.ndarray  # cell x row, as class positions
    scores: np.ndarray  # cell x row x class
    failures: dict[int, str]  # by cell
    chosen: pd.Index  # features, best first


@dataclass(frozen=True)
class Protocol:
    """Fit the learned steps, rank, fit the classifiers, and only then look at held-out rows."""

    classifiers: dict[str, Any]
    counts: tuple[int, ...]
    ranker: str | None  # None if the columns are in order already
    learned: Any
    features: pd.Index
    names: pd.Index
    groups: np.ndarray | None

    @property
    def cells(self) -> pd.MultiIndex:
        levels = [list(self.classifiers), self.counts]
        return pd.MultiIndex.from_product(levels, names=["classifier", "n_features"])

    def run(self, X: np.ndarray, codes: np.ndarray, split: Split, seed: int) -> Outcome:
        train, test = split
        groups = groups_of(self.groups, train)
        if groups is None and (np.diff(train) == 0).any():
            groups = train  # a bootstrap's copies of a row stay together in inner splits
        y, features = codes[train], self.features
        if self.learned is not None:
            with naming_rows(self.names[train]):
                fitted = fit_clone(seeded(self.learned, seed), X[train], y, groups)
            with naming_rows(self.names):
                X = np.ascontiguousarray(fitted.transform(X), dtype=float)
            features = features_after(fitted, features)
            features = features if len(features) == X.shape[1] else pd.RangeIndex(X.shape[1])
        ranked = [count for count in self.counts if count < X.shape[1]]
        best = np.arange(0 if self.ranker else X.shape[1])
        if ranked and self.ranker:
            best = rank_features(X, codes, max(ranked), self.ranker, train, seed)
        n_cells = len(self.classifiers) * len(self.counts)
        answers = np.zeros((n_cells, len(test)), dtype=np.int16)
        scores, failures = np.zeros((*answers.shape, codes.max() + 1), dtype=np.float32), {}
        models = [seeded(each, seed) for each in self.classifiers.values()]
        for column, count in enumerate(self.counts):
            kept = X.take(best[:count], axis=1) if count < X.shape[1] else X
            known, held_out = kept[train], kept[test]
            for row, model in enumerate(models):
                cell = row * len(self.counts) + column
                try:
                    fitted = fit_clone(model, known, y, groups)
                    answers[cell], scores[cell] = predict_with_scores(fitted, held_out)
                except ValueError as error:
                    failures[cell] = " ".join(str(error).split())
        return Outcome(test, answers, scores, failures, features[best])


def prepare(
    data: Dataset,
    classifiers: Any,
    n_features: int | Sequence[int | None] | None,
    ranker: str,
    preprocess: Any,
    n_jobs: int | None,
) -> tuple[Dataset, np.ndarray, Protocol]:
    """The training rows after the steps that learn nothing, their class positions, and the rest."""
    if not isinstance(data, Dataset):
        raise InputError("Analyses take a Dataset. Make one with msnb.Dataset(X, y) or msnb.read.")
    check_choice("ranker", ranker, RANKERS)
    asked = list(n_features) if np.iterable(n_features) else [n_features]
    if not asked:
        raise InputError("Give at least one feature count, or None for all features.")
    for count in asked:
        check_count("n_features", 1 if count is None else count)
    models, data = named_classifiers(classifiers), data.training()
    Subjects(data.y, data.groups).require(2, "an error estimate")
    data, learned = compute_once(data, preprocess, n_jobs)
    width = data.X.shape[1]
    counts = tuple(sorted({int(min(count or width, width)) for count in asked}))
    protocol = Protocol(
        models, counts, ranker, learned, data.features, data.samples.index, data.groups
    )
    return data, pd.Index(data.classes).get_indexer(data.y), protocol


def run_split(
    task: tuple[Split, int], X: np.ndarray, codes: np.ndarray, protocol: Protocol
) -> Outcome:
    return protocol.run(X, codes, *task)


def class_errors(outcome: Outcome, codes: np.ndarray) -> np.ndarray:
    """The share of each class that each cell missed."""
    truth = codes[outcome.test]
    members = truth[:, None] == np.arange(codes.max() + 1)
    with np.errstate(invalid="ignore"):
        return (outcome.answers != truth) @ members.astype(float) / members.sum(axis=0)


def miss_rates(outcomes: Sequence[Outcome], codes: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """How often each cell missed each row when it was held out, and how often that was."""
    misses, times = np.zeros((len(outcomes[0].answers), len(codes))), np.zeros(len(codes), int)
    for outcome in outcomes:
        misses[:, outcome.test] += outcome.answers != codes[outcome.test]
        times[outcome.test] += 1
    return misses / np.maximum(times, 1), times


def balanced_mean(misses: np.ndarray, codes: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """Balanced errors from rows' miss rates: a row for each set of row weights, a column a cell."""
    members = codes[:, None] == np.arange(codes.max() + 1)
    class_weights = (weights @ members.astype(float))[:, codes]
    shares = np.divide(weights, class_weights, out=np.zeros(weights.shape), where=weights > 0)
    return shares @ misses.T / np.maximum(shares.sum(axis=1, keepdims=True), 1)

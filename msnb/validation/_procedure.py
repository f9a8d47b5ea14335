"""What happens inside one split. Every error estimate in msnb goes through here."""

import sys
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import product, takewhile
from typing import NamedTuple, TypeAlias

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator, OneToOneFeatureMixin
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.utils import get_tags

from msnb._dataset import Dataset
from msnb._errors import InputError, NotEstimableError, check_choice, check_count, naming_rows
from msnb._fitting import fit_clone, groups_of, seeded
from msnb.classifiers import named_classifiers, predict_with_scores
from msnb.preprocessing import ImputeMedians, RowwiseStep, compute_once, features_after
from msnb.splits import Subjects

Classifier: TypeAlias = str | BaseEstimator
Classifiers: TypeAlias = Classifier | Sequence[Classifier] | Mapping[str, Classifier]
FeatureCounts = int | Sequence[int | None] | None

ALL_FEATURES = sys.maxsize


class Outcome(NamedTuple):
    """One split's answers for the held-out rows. A cell is a classifier at a feature count."""

    train: np.ndarray
    test: np.ndarray
    answers: np.ndarray  # cell x row, as class positions
    scores: np.ndarray  # cell x row x class
    failures: dict[int, str]  # by cell
    width: int  # how many features the preprocessing left to choose from
    chosen: pd.Index  # features, best first


@dataclass(frozen=True)
class Procedure:
    """Fit the learned steps, rank, fit the classifiers, and only then look at held-out rows."""

    classifiers: dict[str, BaseEstimator]
    counts: tuple[int, ...]
    ranker: str | None  # None if the columns are in order already
    learned: Pipeline | None
    features: pd.Index
    names: pd.Index
    groups: np.ndarray | None
    has_gaps: bool

    def run(
        self, train: np.ndarray, test: np.ndarray, seed: int, X: np.ndarray, codes: np.ndarray
    ) -> Outcome:
        groups = groups_of(self.groups, train)
        if groups is None and (np.diff(train) == 0).any():
            groups = train  # a bootstrap's copies of a row stay together in inner splits
        cells = list(product(self.classifiers, self.counts))
        answers = np.zeros((len(cells), len(test)), dtype=np.int16)
        scores = np.zeros((len(cells), len(test), codes.max() + 1))
        try:
            X, features = self._preprocess(X, codes, train, groups, seed)
        except NotEstimableError as error:
            failures = dict.fromkeys(range(len(cells)), str(error))
            return Outcome(train, test, answers, scores, failures, X.shape[1], self.features[:0])
        filled = X
        if self.has_gaps and np.isnan(X.sum()):
            filled = ImputeMedians().fit(X[train]).transform(X)
        best = self._rank(filled, codes, train, seed)
        failures = {}
        models = {name: seeded(model, seed) for name, model in self.classifiers.items()}
        for cell, (name, count) in enumerate(cells):
            values = X if filled is X or _takes_gaps(models[name]) else filled
            if count < X.shape[1]:
                values = values.take(best[:count], axis=1)
            try:
                fitted = fit_clone(models[name], values[train], codes[train], groups)
                answers[cell], scores[cell] = _checked_answers(fitted, values[test])
            except (InterruptedError, MemoryError):
                raise
            except Exception as error:  # a user's estimator may raise anything
                failures[cell] = _reason(error)
        return Outcome(train, test, answers, scores, failures, X.shape[1], features[best])

    def _preprocess(
        self,
        X: np.ndarray,
        codes: np.ndarray,
        train: np.ndarray,
        groups: np.ndarray | None,
        seed: int,
    ) -> tuple[np.ndarray, pd.Index]:
        """All rows after the steps that learn from the training rows, and their features."""
        if self.learned is None:
            return X, self.features
        with naming_rows(self.names[train]):
            fitted = fit_clone(seeded(self.learned, seed), X[train], codes[train], groups)
        with naming_rows(self.names):
            X = np.ascontiguousarray(fitted.transform(X), dtype=float)
        if self.counts[0] < X.shape[1]:  # only a ranking needs the names, which can be slow
            features = features_after(fitted, self.features)
            if len(features) == X.shape[1]:
                return X, features
        return X, pd.RangeIndex(X.shape[1])

    def _rank(self, X: np.ndarray, codes: np.ndarray, train: np.ndarray, seed: int) -> np.ndarray:
        """As many of the best columns as any cell needs."""
        if self.ranker is None:
            return np.arange(X.shape[1])
        needed = [count for count in self.counts if count < X.shape[1]]
        if not needed:
            return np.arange(0)
        from msnb.selection import rank_features  # slow to load, and the audit ranks for itself

        return rank_features(X, codes, max(needed), self.ranker, train, seed)


def prepare(
    data: Dataset,
    classifiers: Classifiers,
    n_features: FeatureCounts,
    ranker: str,
    preprocess: BaseEstimator | None,
    n_jobs: int | None,
) -> tuple[Dataset, np.ndarray, Procedure]:
    """The training rows after the steps that learn nothing, their class positions, and the rest."""
    if not isinstance(data, Dataset):
        raise InputError("Analyses take a Dataset. Make one with msnb.Dataset(X, y) or msnb.read.")
    counts = _checked_counts(n_features)
    if counts != {ALL_FEATURES}:
        from msnb.selection import RANKERS

        check_choice("ranker", ranker, RANKERS)
    models = named_classifiers(classifiers)
    data = data.training()
    Subjects(data.y, data.groups).require(2, "an error estimate")
    if preprocess is None and counts == {ALL_FEATURES} and len(models) == 1:
        ((name, model),) = models.items()
        preprocess, models[name] = _without_rowwise_steps(model)
    learned = None
    if preprocess is not None:
        data, learned = compute_once(data, preprocess, n_jobs)
    if learned is None:
        counts = {min(count, data.X.shape[1]) for count in counts}
    procedure = Procedure(
        classifiers=models,
        counts=tuple(sorted(counts)),
        ranker=ranker,
        learned=learned,
        features=data.features,
        names=data.samples.index,
        groups=data.groups,
        has_gaps=bool(np.isnan(data.X.sum())),
    )
    return data, pd.Index(data.classes).get_indexer(data.y), procedure


def _checked_counts(n_features: FeatureCounts) -> set[int]:
    asked = list(n_features) if np.iterable(n_features) else [n_features]
    if not asked:
        raise InputError("Give at least one feature count, or None for all features.")
    counts = [ALL_FEATURES if count is None else count for count in asked]
    for count in counts:
        check_count("n_features", count)
    return set(map(int, counts))


def _without_rowwise_steps(model: BaseEstimator) -> tuple[Pipeline | None, BaseEstimator]:
    """A pipeline's leading steps that can be computed once, and the rest of it."""
    if not isinstance(model, Pipeline):
        return None, model
    steps = [step for _, step in model.steps]
    leading = list(takewhile(lambda step: isinstance(step, RowwiseStep), steps))
    if not leading:
        return None, model
    return make_pipeline(*leading), model[len(leading) :]


def _takes_gaps(model: BaseEstimator) -> bool:
    if isinstance(model, Pipeline):
        # A scaler or selector allows gaps only to hand them on, so the next step decides.
        first = model[0]
        hands_on = isinstance(first, OneToOneFeatureMixin) or hasattr(first, "get_support")
        if hands_on and len(model) > 1:
            return _takes_gaps(first) and _takes_gaps(model[1:])
        return _takes_gaps(first)
    return hasattr(model, "__sklearn_tags__") and get_tags(model).input_tags.allow_nan


def _checked_answers(fitted: BaseEstimator, X: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    answers, scores = predict_with_scores(fitted, X)
    if np.isnan(scores).any():
        raise NotEstimableError("Its scores are not numbers. Try fewer features, or scale them.")
    return answers, scores


def _reason(error: Exception) -> str:
    message = " ".join(str(error).split())
    if isinstance(error, ValueError) and message:
        return message
    return f"{type(error).__name__}: {message}".removesuffix(": ")

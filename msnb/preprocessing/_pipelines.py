"""Whole pipelines, and how analyses divide them into what is done once and in each split."""

from itertools import takewhile
from typing import Any

import numpy as np
import pandas as pd
from sklearn import clone
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.utils import get_tags

from msnb._dataset import Dataset
from msnb._errors import InputError, naming_rows
from msnb._fitting import fit_clone
from msnb.parallel import blocks, run_tasks
from msnb.preprocessing._baseline import RemoveBaseline
from msnb.preprocessing._learned import ImputeMedians, NormaliseToMedian
from msnb.preprocessing._peaks import PeakFeatures
from msnb.preprocessing._rowwise import Log, RowwiseStep


def wu_pipeline(axis: Any, window: int = 1000, peaks: bool = True) -> Pipeline:
    """Log, LOWESS baseline, median-profile normalisation and, if asked, peak features."""
    steps = [Log(), RemoveBaseline(axis, window=window), NormaliseToMedian()]
    return make_pipeline(*steps, *[PeakFeatures(axis)] * peaks)


def apply(preprocess: Any, data: Dataset, n_jobs: int | None = -1) -> Dataset:
    """The study after a pipeline fitted on its training rows, for looking at.

    To estimate an error, give the analysis the raw study and `preprocess=` instead.
    """
    data, learned = compute_once(data, preprocess, n_jobs)
    if learned is None:
        return data
    train = data.training()
    with naming_rows(train.samples.index):
        fitted = fit_clone(learned, train.X, train.y, train.groups)
    with naming_rows(data.samples.index):
        return _with_values(data, fitted.transform(data.X), features_after(fitted, data.features))


def compute_once(
    data: Dataset, preprocess: Any, n_jobs: int | None = -1
) -> tuple[Dataset, Pipeline | None]:
    """Apply the leading steps that learn nothing, and return the rest, for fitting in splits."""
    steps = _flattened(preprocess)
    takes_gaps = bool(steps) and get_tags(steps[0]).input_tags.allow_nan
    if np.isnan(data.X.sum()) and not takes_gaps:
        steps.insert(0, ImputeMedians())
    once = [clone(step) for step in takewhile(lambda s: isinstance(s, RowwiseStep), steps)]
    learned = make_pipeline(*steps[len(once) :]) if len(once) < len(steps) else None
    if not once:
        return data, learned
    first = data.X[:1]
    with naming_rows(data.samples.index):
        for step in once:
            first = step.fit_transform(first)
    X = np.empty((len(data.X), first.shape[1]))

    def fill(block: slice) -> None:
        rows = data.X[block]
        with naming_rows(data.samples.index[block]):
            for step in once:
                rows = step.transform(rows)
        X[block] = rows

    tasks = blocks(len(X), 500_000 // data.X.shape[1])
    list(run_tasks(fill, tasks, n_jobs=n_jobs, description="Preprocessing"))
    done = _with_values(data, X, features_after(make_pipeline(*once), data.features))
    return done.replace(notes=[*data.notes, *filter(None, [once[0].note(data.X)])]), learned


def features_after(fitted: Any, features: pd.Index) -> pd.Index:
    """The names or positions of the columns that a fitted pipeline puts out."""
    for step in _flattened(fitted):
        if hasattr(step, "axis_"):
            features = pd.Index(step.axis_)
        elif hasattr(step, "get_support"):
            features = features[step.get_support()]
        elif hasattr(step, "get_feature_names_out"):
            names = features.astype(str).to_numpy(dtype=object)
            made = step.get_feature_names_out(names)
            features = features if np.array_equal(made, names) else pd.Index(made)
    return features


def _with_values(data: Dataset, X: np.ndarray, features: pd.Index) -> Dataset:
    on_axis = len(features) == X.shape[1] and features.dtype.kind == "f"
    names = features if len(features) == X.shape[1] else None
    return data.replace(X=X, features=names, kind=data.kind if on_axis else "table")


def _flattened(preprocess: Any) -> list[Any]:
    if isinstance(preprocess, Pipeline):
        return [part for _, step in preprocess.steps for part in _flattened(step)]
    if preprocess is None or preprocess == "passthrough":
        return []
    if not hasattr(preprocess, "transform"):
        raise InputError(
            f"preprocess must be a transformer or a pipeline, not {preprocess!r}. "
            "For Wu's, pass msnb.preprocessing.wu_pipeline(data.axis)."
        )
    return [preprocess]

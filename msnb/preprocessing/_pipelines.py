"""Whole pipelines, and how analyses divide them into what is done once and in each split."""

from itertools import takewhile

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, clone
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


def wu_pipeline(axis: ArrayLike, window: int = 1000, peaks: bool = True) -> Pipeline:
    """Make the pipeline of Wu et al.: log, LOWESS baseline, normalisation and peak features.

    Parameters
    ----------
    axis : array of shape (n_points,)
        The positions of the columns.
    window : int
        The baseline's scale, in points.
    peaks : bool
        Whether to end with one feature for each shared peak. Otherwise every point is kept.

    Returns
    -------
    Pipeline
        Unfitted, for an analysis's `preprocess=` or for `apply`.

    Examples
    --------
    >>> list(wu_pipeline(np.arange(5000), peaks=False).named_steps)
    ['log', 'removebaseline', 'normalisetomedian']
    """
    steps = [Log(), RemoveBaseline(axis, window=window), NormaliseToMedian()]
    if peaks:
        steps.append(PeakFeatures(axis))
    return make_pipeline(*steps)


def apply(preprocess: BaseEstimator | None, data: Dataset, n_jobs: int | None = -1) -> Dataset:
    """Preprocess a study in order to look at it, fitting on its training rows.

    To estimate an error, give the analysis the raw study and `preprocess=` instead.

    Parameters
    ----------
    preprocess : transformer or Pipeline
        It is cloned. Missing values are imputed first, unless its first step takes them.
    data : Dataset
    n_jobs : int
        Cores to use; -1 is all.

    Returns
    -------
    Dataset
        The same samples, with the pipeline's features.

    Examples
    --------
    >>> apply(Log(), Dataset([[1, 1], [1, np.e]], ["a", "b"])).X
    array([[0., 0.],
           [0., 1.]])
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
    data: Dataset, preprocess: BaseEstimator | None, n_jobs: int | None = -1
) -> tuple[Dataset, Pipeline | None]:
    """Apply the leading steps that learn nothing, and hand back the rest for fitting in splits.

    Parameters
    ----------
    data, preprocess, n_jobs
        As for `apply`.

    Returns
    -------
    data : Dataset
        The study after the leading `RowwiseStep`s.
    learned : Pipeline or None
        The other steps, unfitted.
    """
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
    if note := once[0].note(data.X):
        done = done.replace(notes=[*data.notes, note])
    return done, learned


def features_after(fitted: BaseEstimator | None, features: pd.Index) -> pd.Index:
    """Name the columns that a fitted pipeline puts out.

    Parameters
    ----------
    fitted : transformer or Pipeline
    features : Index
        The names or positions of the columns that go in.

    Returns
    -------
    Index
    """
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


def _flattened(preprocess: BaseEstimator | None) -> list[BaseEstimator]:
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

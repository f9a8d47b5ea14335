"""Measuring error against the size of the training set."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator

from msnb._dataset import Dataset
from msnb._errors import InputError, NotEstimableError
from msnb.metrics import effective_subjects
from msnb.parallel import blocks, task_seeds
from msnb.splits import Split, Subjects, bootstrap_counts, holdout_splits
from msnb.validation._held_out import HeldOut, resample
from msnb.validation._intervals import share_interval
from msnb.validation._power_law import AT_CHANCE, TAILS, LearningCurve, fit_power_law
from msnb.validation._procedure import Classifier, FeatureCounts, prepare

_BOOTSTRAPS = 300


def learning_curve(
    data: Dataset,
    classifier: Classifier = "svm",
    n_features: FeatureCounts = (10, 30, 100),
    train_sizes: Sequence[int] | None = None,
    n_splits: int = 50,
    preprocess: BaseEstimator | None = None,
    *,
    ranker: str = "welch",
    random_state: int | None = 0,
    n_jobs: int | None = -1,
) -> LearningCurve:
    """Holdout error at several numbers of training subjects, with selection inside each split.

    The inverse power law is that of the supplement to Wu et al. (2003).

    Parameters
    ----------
    data : Dataset
        The raw study.
    classifier : name or estimator
        LDA suits this badly: its error peaks where samples equal features.
    n_features : int, None, or a list of them
        Each count gets its own curve.
    train_sizes : list of int, optional
        At least four numbers of subjects. By default seven, up to 80% of the study.
    n_splits : int
        Splits at each size.
    preprocess, ranker, random_state, n_jobs : optional
        As for `compare_classifiers`.

    Returns
    -------
    LearningCurve

    Examples
    --------
    >>> import msnb
    >>> curve = learning_curve(msnb.datasets.noise(40, 100), "lda", 2, n_splits=10)
    >>> curve.sentence(0.1)
    'No sample size is quoted for a balanced error of 10%: the error does not beat chance.'
    """
    data, codes, procedure = prepare(data, [classifier], n_features, ranker, preprocess, n_jobs)
    rng = np.random.default_rng(random_state)
    designs = _splits_by_size(data.y, data.groups, train_sizes, n_splits, rng)
    splits = [split for design in designs.values() for split in design]
    everything = resample(procedure, data.X, codes, splits, rng, n_jobs)
    by_size = {
        size: replace(everything, outcomes=everything.outcomes[block])
        for size, block in zip(designs, blocks(len(splits), n_splits), strict=True)
    }
    counts = everything.cells(procedure)["n_features"]
    points = pd.concat(_points(part, size, counts) for size, part in by_size.items())
    weights = bootstrap_counts(codes, data.groups, _BOOTSTRAPS, task_seeds(rng, 1)[0])
    redrawn = np.stack([part.reweighted_errors(weights) for part in by_size.values()], axis=2)
    chance = 1 - 1 / len(data.classes)
    rows = []
    fits = {}
    for cell, count in counts.items():
        flag = everything.failures.get(cell, "").rstrip(".")
        if not flag:
            fitted, flag = _fit(points.loc[cell], redrawn[:, cell], chance)
        if not flag:
            fits[count] = fitted
        rows.append({"n_features": count, **_parameters(fits.get(count)), "flag": flag})
    return LearningCurve(
        simulated=data.simulated,
        points=points.sort_values(["n_features", "n_train"], ignore_index=True),
        parameters=pd.DataFrame(rows),
        classifier=next(iter(procedure.classifiers)),
        chance=chance,
        _fits=fits,
    )


def _splits_by_size(
    y: np.ndarray,
    groups: np.ndarray | None,
    asked: Sequence[int] | None,
    n_splits: int,
    rng: np.random.Generator,
) -> dict[int, list[Split]]:
    """Holdout splits, by the number of training subjects that stratifying really leaves them."""
    subjects = Subjects(y, groups)
    designs = {}
    for size in _sizes(asked, subjects):
        splits = holdout_splits(y, groups, n_splits, 1 - size / len(subjects), rng)
        trained = [len(np.unique(subjects.of_row[train])) for train, _ in splits]
        designs[round(float(np.mean(trained)))] = splits
    if len(designs) < 4:
        raise NotEstimableError(
            f"A learning curve needs four training sizes, and {len(subjects)} subjects allow "
            f"{len(designs)} here. Add subjects, or spread train_sizes out."
        )
    return designs


def _points(held_out: HeldOut, size: int, counts: pd.Series) -> pd.DataFrame:
    """Each cell's error at one training size."""
    errors = held_out.balanced_errors[:, counts.index]
    # Small training sets hardly overlap, so the allowance for that stops growing.
    overlap = min(held_out.test_to_train, 0.5)
    low, high = share_interval(errors, overlap, effective_subjects(held_out.subjects.per_class))
    return counts.to_frame().assign(
        n_train=size, balanced_error=errors.mean(axis=0), low=low, high=high
    )


def _fit(points: pd.DataFrame, redrawn: np.ndarray, chance: float) -> tuple[np.ndarray, str]:
    """The power law of one curve and of each bootstrap of it, and any reason to distrust them."""
    sizes = points["n_train"].to_numpy()
    errors = points["balanced_error"].to_numpy()
    curves = np.vstack([errors, errors + redrawn - redrawn.mean(axis=0)])
    weights = 1 / (redrawn.var(axis=0) + 1e-5)
    flag = _flag(sizes, curves, points["high"], chance)
    return fit_power_law(sizes, curves, weights, chance), flag


def _parameters(fits: np.ndarray | None) -> dict[str, float]:
    row = {}
    for column, name in enumerate(["a", "alpha", "b"]):
        values = [np.nan] if fits is None else fits[:, column]
        row[name] = values[0]
        row[f"{name}_low"], row[f"{name}_high"] = np.percentile(values, TAILS)
    return row


def _sizes(asked: Sequence[int] | None, subjects: Subjects) -> list[int]:
    n = len(subjects)
    if asked is None or not len(asked):
        subjects.require(5, "a learning curve")
        shares = np.geomspace(max(0.12, 2 / subjects.per_class.min()), 0.8, 7)
        return sorted(set(np.round(shares * n).astype(int).tolist()))
    if not all(len(subjects.classes) < size < n for size in asked):
        raise InputError(f"train_sizes count subjects, and must be below the {n} that there are.")
    return sorted(set(asked))


def _flag(sizes: np.ndarray, curves: np.ndarray, upper: pd.Series, chance: float) -> str:
    if upper.iloc[-2:].min() >= chance:
        return AT_CHANCE
    rises = curves[:, None, :] - curves[:, :, None]
    if np.triu(np.percentile(rises, 1, axis=0) > 0.02).any():
        return "the curve rises, so no power law fits it"
    if np.polyfit(np.log(sizes), curves[0], 1)[0] > -1e-9:
        return "the curve does not fall, so no power law fits it"
    return ""

"""Wu's protocol: every classifier at every feature count, on the same splits."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator

from msnb._dataset import Dataset
from msnb._errors import NotEstimableError, check_choice, check_count
from msnb.classifiers import WU_CLASSIFIERS
from msnb.parallel import task_seeds
from msnb.preprocessing import apply
from msnb.splits import Split, checked_splits
from msnb.validation._comparison import Comparison
from msnb.validation._held_out import HeldOut, resample
from msnb.validation._procedure import Classifiers, FeatureCounts, Procedure, prepare
from msnb.validation._schemes import SCHEMES, draw_splits, plus_632

FEATURE_COUNTS = (10, 20, 30, 50, 100, 300)


def compare_classifiers(
    data: Dataset,
    classifiers: Classifiers = WU_CLASSIFIERS,
    n_features: FeatureCounts = FEATURE_COUNTS,
    n_splits: int = 50,
    preprocess: BaseEstimator | None = None,
    *,
    ranker: str = "welch",
    scheme: str = "holdout",
    test_size: float = 1 / 3,
    n_folds: int = 5,
    splits: Sequence[Split] | None = None,
    select_outside: bool = False,
    random_state: int | None = 0,
    n_jobs: int | None = -1,
) -> Comparison:
    """Estimate each classifier's error, with everything that learns fitted inside each split.

    This is the protocol of Wu et al. (2003), with stratified splits that keep subjects whole.

    Parameters
    ----------
    data : Dataset
        The raw study. Rows set aside for validation take no part. Missing values are filled with
        each split's training medians, except for a step that takes them (the `allow_nan` tag).
    classifiers : name, estimator, or a list or dict of them
        One that raises an error gets no estimate, and the result gives the reason.
    n_features : int, None, or a list of them
        How many ranked features to keep. None, or more than there are, keeps all.
    n_splits : int
        More splits steady the estimate, but do not narrow its interval much.
    preprocess : transformer or Pipeline, optional
        Comes before the ranking. Its leading rowwise steps are computed once.
    ranker : str
        One of `msnb.selection.RANKERS`.
    scheme : {"holdout", "kfold", ".632+"}
        Repeated holdout, K-fold repeated to reach `n_splits` folds, or the .632+ bootstrap.
    test_size : float
        The share of subjects that a holdout split holds out.
    n_folds : int
        K, for "kfold".
    splits : list of (train, test), optional
        Your own splits, in place of a scheme: positions among the rows of `data.training()`.
    select_outside : bool
        Rank on all samples first. That is the classic mistake, offered for teaching.
    random_state : int or None
        Seeds the splits and the classifiers.
    n_jobs : int or None
        Cores to use; -1 for all.

    Returns
    -------
    Comparison

    Examples
    --------
    >>> import msnb
    >>> noise = msnb.datasets.noise(40, 200)
    >>> best = compare_classifiers(noise, "lda", 5, n_splits=20).best
    >>> bool(best.low < 0.5 < best.high)
    True
    """
    check_choice("scheme", scheme, SCHEMES)
    check_count("n_splits", n_splits)
    train, codes, procedure = prepare(data, classifiers, n_features, ranker, preprocess, n_jobs)
    rng = np.random.default_rng(random_state)
    is_632 = splits is None and scheme == ".632+"
    if splits is None:
        splits, design = draw_splits(scheme, codes, train.groups, n_splits, test_size, n_folds, rng)
    else:
        splits = checked_splits(splits, train.y, train.groups)
        design = f"{len(splits)} given splits"
    if select_outside:
        train, procedure = _selected_outside(train, codes, procedure, random_state, n_jobs)
        design += ", with features chosen on all samples, which is optimistic"
    held_out = resample(procedure, train.X, codes, splits, rng, n_jobs)
    balanced = held_out.balanced_errors
    counting = held_out.counting_errors
    if is_632:
        everything = np.arange(len(codes))
        refit = resample(procedure, train.X, codes, [(everything, everything)], rng, n_jobs)
        balanced, counting = plus_632(held_out, refit)
        held_out.failures.update(refit.failures)
    cells = held_out.cells(procedure)
    if cells.index.isin(held_out.failures).all():
        reason = held_out.failures[cells.index[0]]
        raise NotEstimableError(f"No classifier could be fitted. {reason}")
    return Comparison(
        simulated=train.simulated,
        errors=_by_split(cells, held_out, balanced, counting),
        summary=cells.join(held_out.summary(balanced, counting)).reset_index(drop=True),
        classes=train.classes,
        study_classes=train.study_classes,
        design=design,
        notes=[note for note in train.notes if note not in data.notes],
        _names=train.samples.index,
        _held_out=held_out,
        _positions=cells.index.to_numpy(),
        _seed=task_seeds(rng, 1)[0],
    )


def _selected_outside(
    train: Dataset, codes: np.ndarray, procedure: Procedure, seed: int | None, n_jobs: int | None
) -> tuple[Dataset, Procedure]:
    """The study cut down to its best features, in order, as judged on all of its rows."""
    from msnb.selection import rank_features  # slow to load

    train = apply(procedure.learned, train, n_jobs).imputed()
    count = min(max(procedure.counts), train.X.shape[1])
    best = rank_features(train.X, codes, count, str(procedure.ranker), None, seed)
    train = train.replace(X=train.X[:, best], features=train.features[best])
    return train, replace(procedure, ranker=None, learned=None, features=train.features)


def _by_split(
    cells: pd.DataFrame, held_out: HeldOut, balanced: np.ndarray, counting: np.ndarray
) -> pd.DataFrame:
    """A row for each cell and split."""
    n_splits = len(balanced)
    measures = {"counting_error": counting, "balanced_error": balanced, "auc": held_out.aucs}
    table = cells.loc[cells.index.repeat(n_splits)].reset_index(drop=True)
    table["repeat"] = np.tile(np.arange(n_splits), len(cells))
    for name, values in measures.items():
        table[name] = values[:, cells.index].T.ravel()
    return table

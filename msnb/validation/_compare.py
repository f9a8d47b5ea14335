"""Wu's protocol: every classifier at every feature count, on the same splits."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from msnb._dataset import Dataset
from msnb._errors import NotEstimableError, check_choice, check_count
from msnb.classifiers import WU_CLASSIFIERS
from msnb.parallel import run_tasks, task_seeds
from msnb.preprocessing import apply
from msnb.selection import rank_features
from msnb.splits import Subjects, bootstrap_splits, holdout_splits, kfold_splits
from msnb.validation._comparison import Comparison, summarise
from msnb.validation._protocol import Outcome, class_errors, prepare, run_split

FEATURE_COUNTS = (10, 20, 30, 50, 100, 300)
SCHEMES = ("holdout", "kfold", ".632+")


def compare_classifiers(
    data: Dataset,
    classifiers: Any = WU_CLASSIFIERS,
    n_features: int | Sequence[int | None] | None = FEATURE_COUNTS,
    n_splits: int = 50,
    preprocess: Any = None,
    *,
    ranker: str = "welch",
    scheme: str = "holdout",
    test_size: float = 1 / 3,
    n_folds: int = 5,
    select_outside: bool = False,
    random_state: int | None = 0,
    n_jobs: int | None = -1,
) -> Comparison:
    """Estimate each classifier's error, with everything that learns fitted inside each split.

    classifiers: names and scikit-learn estimators, in a list or a dict by name.
    n_features: how many ranked features to keep. None, or more than there are, keeps all.
    scheme: repeated "holdout" of `test_size`; "kfold", repeated to reach `n_splits` folds; or the
        ".632+" bootstrap.
    select_outside: rank on all samples first. That is the classic mistake, offered for teaching.
    """
    check_choice("scheme", scheme, SCHEMES)
    check_count("n_splits", n_splits)
    known_notes = getattr(data, "notes", ())
    data, codes, protocol = prepare(data, classifiers, n_features, ranker, preprocess, n_jobs)
    rng = np.random.default_rng(random_state)
    if select_outside:
        data = apply(protocol.learned, data, n_jobs)
        best = rank_features(data.X, codes, max(protocol.counts), ranker, None, random_state)
        data = data.replace(X=data.X[:, best], features=data.features[best])
        protocol = replace(protocol, ranker=None, learned=None, features=data.features)
    if scheme == "holdout":
        splits = holdout_splits(codes, data.groups, n_splits, test_size, rng)
        design = f"{n_splits} holdout splits"
    elif scheme == "kfold":
        check_count("n_folds", n_folds, least=2)
        n_folds = min(n_folds, Subjects(codes, data.groups).per_class.min())
        repeats = -(-n_splits // n_folds)
        splits = [s for _ in range(repeats) for s in kfold_splits(codes, data.groups, n_folds, rng)]
        design = f"{repeats} x {n_folds}-fold cross-validation"
    else:
        everything = np.arange(len(codes))
        splits = [*bootstrap_splits(codes, data.groups, n_splits, rng), (everything, everything)]
        design = f".632+ on {n_splits} bootstrap samples"
    tasks = list(zip(splits, task_seeds(rng, len(splits)), strict=True))
    shared = data.X, codes, protocol
    outcomes = list(
        run_tasks(run_split, tasks, shared, n_jobs=n_jobs, description="Splits", portable=True)
    )
    failures = {cell: why for outcome in outcomes[::-1] for cell, why in outcome.failures.items()}
    if len(failures) == len(protocol.cells):
        raise NotEstimableError(f"No classifier could be fitted. {failures[0]}")
    refit = outcomes.pop() if scheme == ".632+" else None
    by_class = np.array([class_errors(outcome, codes) for outcome in outcomes])
    counting = np.array([(o.answers != codes[o.test]).mean(axis=1) for o in outcomes])
    balanced = np.nanmean(by_class, axis=2)
    if refit is not None:
        balanced, counting = _plus_632(balanced, counting, refit, codes)
    if select_outside:
        design += ", with features chosen on all samples, which is optimistic"
    notes = [note for note in data.notes if note not in known_notes]
    seed = task_seeds(rng, 1)[0]
    return summarise(
        data, codes, protocol, outcomes, failures, by_class, balanced, counting, design, notes, seed
    )


def _plus_632(
    balanced: np.ndarray, counting: np.ndarray, refit: Outcome, codes: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Out-of-bag errors, scaled so that their mean is Efron and Tibshirani's .632+ estimate."""

    def corrected(out_of_bag: np.ndarray, apparent: np.ndarray, chance: Any) -> np.ndarray:
        mean = out_of_bag.mean(axis=0)
        excess = np.maximum(np.minimum(mean, chance) - apparent, 0)
        overfit = excess / np.maximum(chance - apparent, 1e-12)
        estimate = 0.368 * apparent + 0.632 * mean
        estimate += excess * 0.368 * 0.632 * overfit / (1 - 0.368 * overfit)
        scaled = out_of_bag * estimate / np.maximum(mean, 1e-12)
        return np.where(mean > 0, scaled, estimate)

    shares = np.bincount(codes) / len(codes)
    unrelated = 1 - shares[refit.answers].mean(axis=1)
    return (
        corrected(balanced, class_errors(refit, codes).mean(axis=1), 1 - 1 / len(shares)),
        corrected(counting, (refit.answers != codes).mean(axis=1), unrelated),
    )

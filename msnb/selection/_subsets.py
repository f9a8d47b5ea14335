"""Subset search by leave-one-out LDA, and what luck alone would find."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import pandas as pd

from msnb._dataset import Dataset
from msnb._errors import InputError, NotEstimableError, check_count
from msnb._fitting import TwoClasses, UsesGroups, checked_classes
from msnb._results import Result
from msnb.parallel import run_tasks, task_seeds
from msnb.selection._engine import Tally, grow, search
from msnb.selection._loo import Problem
from msnb.selection._ranking import Selector
from msnb.splits import permutation_p_value, permute_labels, subject_means


@dataclass(frozen=True, kw_only=True, repr=False, eq=False)
class SubsetSearch(Result):
    """Subsets ranked on training rows: by errors, then by the left-out probabilities.

    counts: the exact number of subsets with each number of leave-one-out errors.
    n_perfect: those with no error on training or validation rows.
    n_singular: those skipped because their features are constant or collinear.
    best: features, their 1-based feature_numbers, and errors. Validation errors never rank.
    """

    counts: pd.Series
    best: pd.DataFrame
    n_perfect: int
    n_subsets: int
    n_singular: int
    size: int
    n_train: int
    n_validation: int

    def headline(self) -> str:
        sentence = (
            f"Of {self.n_subsets:,} subsets of {self.size}, {self.counts[0]:,} make no "
            f"leave-one-out error on {self.n_train} training subjects"
        )
        if self.n_validation:
            sentence += f", and {self.n_perfect:,} of those none on {self.n_validation} others"
        return sentence + (f". {self.n_singular:,} were singular." if self.n_singular else ".")

    def table(self) -> pd.DataFrame:
        return self.best.head(5).drop(columns=[] if self.n_validation else "validation_errors")


def search_subsets(
    data: Dataset,
    size: int = 2,
    max_errors: int = 0,
    n_random: int | None = None,
    keep: int = 1000,
    *,
    random_state: int | None = 0,
    n_jobs: int | None = -1,
) -> SubsetSearch:
    """Score every subset of `size` features, or `n_random` distinct ones, by leave-one-out LDA."""
    data, problem = _posed(data)
    seed = task_seeds(random_state, 1)[0]
    return _result(data, search(problem, size, max_errors, keep, n_random, seed, n_jobs))


def grow_subsets(
    data: Dataset,
    size: int = 5,
    beam: int = 50,
    max_errors: int = 0,
    keep: int = 1000,
    *,
    n_jobs: int | None = -1,
) -> SubsetSearch:
    """Grow the best `beam` subsets by one feature at a time. The counts are of the last step."""
    data, problem = _posed(data)
    return _result(data, grow(problem, size, beam, max_errors, keep, n_jobs))


class SubsetSelector(TwoClasses, UsesGroups, Selector):
    """Keep the best subset: of all, of `n_random`, or of those grown with a `beam`.

    With `shortest`, growth stops as soon as a subset makes no leave-one-out error.
    """

    def __init__(
        self,
        size: int = 2,
        n_random: int | None = None,
        beam: int | None = None,
        shortest: bool = False,
        random_state: int | None = None,
        n_jobs: int | None = -1,
    ) -> None:
        self.size, self.n_random, self.beam = size, n_random, beam
        self.shortest, self.random_state, self.n_jobs = shortest, random_state, n_jobs

    def fit(self, X: Any, y: Any, groups: Any = None) -> Self:
        if self.beam and self.n_random:
            raise InputError("Give n_random or beam, not both.")
        X, codes = checked_classes(self, X, y)
        X, first = subject_means(X, codes, groups)
        problem, seed = Problem.of(X, codes[first] == 1), task_seeds(self.random_state, 1)[0]
        if self.beam:
            tally = grow(problem, self.size, self.beam, 0, 1, self.n_jobs, self.shortest)
        else:
            tally = search(problem, self.size, 0, 1, self.n_random, seed, self.n_jobs)
        if not len(tally.subsets):
            raise NotEstimableError("Every subset is singular. Choose a smaller size.")
        self.columns_, self.loo_errors_ = tally.subsets[0], int(tally.scores[0, 0])
        return self


@dataclass(frozen=True, kw_only=True, repr=False, eq=False)
class ChanceCensus(Result):
    """A search with the real labels beside the same search with permuted ones.

    `observed`, and each row of `permuted`, hold the fewest errors, the number of subsets that
    reach it, and the number that are near perfect: within `max_errors`.
    """

    observed: pd.Series
    permuted: pd.DataFrame
    p_value: float
    max_errors: int
    size: int

    def headline(self) -> str:
        real, luck = self.observed, self.permuted.median()
        return (
            f"With the real labels the best subsets of {self.size} make {real.fewest_errors} "
            f"leave-one-out errors, and {real.n_at_fewest:,} do that well. With permuted labels "
            f"the medians are {luck.fewest_errors:g} and {luck.n_at_fewest:,g}: "
            f"p = {self.p_value:.3g} over {len(self.permuted)} permutations."
        )


def chance_census(
    data: Dataset,
    size: int = 2,
    max_errors: int = 1,
    n_random: int | None = None,
    n_permutations: int = 99,
    *,
    random_state: int | None = 0,
    n_jobs: int | None = -1,
) -> ChanceCensus:
    """Repeat a search under permuted labels. Fewer errors win, and then more subsets."""
    check_count("n_permutations", n_permutations)
    data, _ = _posed(data.training())
    is_second = data.y == data.classes[1]
    seed, *seeds = task_seeds(random_state, 1 + n_permutations)
    shared = data.X, is_second, data.groups, (size, max_errors, 1, n_random, seed)
    rows = run_tasks(
        _census_row, [None, *seeds], shared, n_jobs=n_jobs, description="Searches", portable=True
    )
    table = pd.DataFrame(list(rows), columns=["fewest_errors", "n_at_fewest", "n_near_perfect"])
    real, luck = table.iloc[0], table.iloc[1:].reset_index(drop=True)
    as_good = (luck.fewest_errors < real.fewest_errors) | (
        (luck.fewest_errors == real.fewest_errors) & (luck.n_at_fewest >= real.n_at_fewest)
    )
    return ChanceCensus(
        simulated=data.simulated,
        observed=real,
        permuted=luck,
        p_value=permutation_p_value(as_good),
        max_errors=max_errors,
        size=size,
    )


def _census_row(
    seed: int | None, X: np.ndarray, labels: np.ndarray, groups: np.ndarray | None, settings: tuple
) -> tuple[int, int, int]:
    labels = labels if seed is None else permute_labels(labels, groups, seed)
    tally = search(Problem.of(X, labels), *settings)
    fewest = int(tally.scores[0, 0]) if len(tally.scores) else len(X)
    return fewest, int(tally.counts[fewest]), int(tally.counts[: tally.max_errors + 1].sum())


def _posed(data: Dataset) -> tuple[Dataset, Problem]:
    data.require_two_classes("A subset search")
    data = data.imputed().by_subject()
    return data, Problem.of(data.X, data.y == data.classes[1], data.is_training)


def _result(data: Dataset, tally: Tally) -> SubsetSearch:
    subsets, names = np.sort(tally.subsets), data.features.to_numpy(dtype=object)
    best = {
        "features": list(map(tuple, names[subsets].tolist())),
        "feature_numbers": list(map(tuple, (subsets + 1).tolist())),
        "loo_errors": tally.scores[:, 0].astype(int),
        "squared_error": tally.scores[:, 1],
        "validation_errors": tally.scores[:, 2].astype(int),
    }
    errors = pd.RangeIndex(tally.max_errors + 1, name="loo_errors")
    return SubsetSearch(
        simulated=data.simulated,
        counts=pd.Series(tally.counts, name="subsets").reindex(errors, fill_value=0),
        best=pd.DataFrame(best),
        n_perfect=tally.n_perfect,
        n_subsets=tally.n_subsets,
        n_singular=tally.n_singular,
        size=subsets.shape[1],
        n_train=int(data.is_training.sum()),
        n_validation=int((~data.is_training).sum()),
    )

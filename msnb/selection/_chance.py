"""What a subset search finds by luck alone."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from math import comb

import numpy as np
import pandas as pd

from msnb._dataset import Dataset
from msnb._errors import check_count
from msnb._fitting import Floats, Integers, Mask
from msnb._results import Result
from msnb.parallel import run_tasks, task_seeds
from msnb.selection._loo import ScaledFeatures, scorer_is_loaded
from msnb.selection._pair_counts import count_in_numpy, count_on_few_rows
from msnb.selection._search import empty_tally, search
from msnb.selection._subsets import scaled_study
from msnb.splits import permutation_p_value, permute_labels

_SMALL = 1e9  # pairs times rows times searches, which NumPy gets through in about a second
_FEW_ROWS = 11  # from twelve on, the screen is quicker

_Counter = Callable[[ScaledFeatures, int], Integers]


@dataclass(frozen=True, kw_only=True, repr=False, eq=False)
class ChanceCensus(Result):
    """A search with the real labels beside the same search with permuted ones.

    Attributes
    ----------
    observed : Series
        With the real labels: fewest_errors; n_at_fewest, the subsets that make so few; and
        n_near_perfect, those within `max_errors`.
    permuted : DataFrame
        The same, with a row for each permutation.
    p_value : float
        How often permuted labels do as well: by fewer errors, and then by more subsets.
    max_errors, size : int
        As they were given.
    simulated : bool
        Whether the study was.
    """

    observed: pd.Series
    permuted: pd.DataFrame
    p_value: float
    max_errors: int
    size: int

    def headline(self) -> str:
        """The real labels against the permuted ones, in a sentence."""
        real, luck = self.observed, self.permuted.median()
        return (
            f"With the real labels the best subsets of {self.size} make {real.fewest_errors} "
            f"leave-one-out errors, and {real.n_at_fewest:,} do that well. With permuted labels "
            f"the medians are {luck.fewest_errors:g} and {luck.n_at_fewest:,.10g}: "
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
    """Repeat a subset search under permuted labels, to see what luck alone would find.

    On few subjects luck too finds a perfect pair. So fewer errors win, and then more subsets.

    Parameters
    ----------
    data : Dataset
        A study of two classes. Only its training rows are used.
    size, n_random
        As for `search_subsets`. Every search tries the same subsets.
    max_errors : int
        The most errors with which a subset counts as near perfect.
    n_permutations : int
        The p-value is at least one over one more than this.
    random_state : int, optional
        Seeds the permutations and the random subsets.
    n_jobs : int
        Cores to use; -1 for all.

    Returns
    -------
    ChanceCensus

    Examples
    --------
    >>> from msnb.datasets import load
    >>> two = load("iris").select(classes=["versicolor", "virginica"])
    >>> chance_census(two, n_permutations=19).p_value
    0.05
    """
    check_count("n_permutations", n_permutations)
    data, features = scaled_study(data.training())
    empty_tally(features, size, max_errors, 1)  # so that bad settings are refused at once
    is_second = data.y == data.classes[1]
    seed, *seeds = task_seeds(random_state, 1 + n_permutations)
    labels = np.array([is_second, *(permute_labels(is_second, data.groups, s) for s in seeds)])
    # Few subjects can be divided in few ways, and it does not matter which class is the second.
    divisions, division_of = np.unique(labels != labels[:, :1], axis=0, return_inverse=True)
    counter = _counter(data.X.shape, len(divisions), size, n_random, seed)
    shared = data.X, counter, max_errors
    rows = run_tasks(
        _census_row, divisions, shared, n_jobs=n_jobs, description="Searches", portable=True
    )
    table = pd.DataFrame(
        np.array(list(rows))[division_of.ravel()],
        columns=["fewest_errors", "n_at_fewest", "n_near_perfect"],
    )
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


def _counter(
    shape: tuple[int, ...], n_searches: int, size: int, n_random: int | None, seed: int
) -> _Counter:
    """The quickest way to count subsets by their errors. Each gives the same counts."""
    n, p = shape
    if size == 2 and n_random is None:
        # On few rows the work is in scoring the many good pairs, which takes as long as 50 rows.
        if comb(p, 2) * max(n, 50) * n_searches <= _SMALL and not scorer_is_loaded():
            return count_in_numpy
        if n <= _FEW_ROWS:
            return count_on_few_rows
    return partial(_count_by_search, size=size, n_random=n_random, seed=seed)


def _count_by_search(
    features: ScaledFeatures, max_errors: int, size: int, n_random: int | None, seed: int
) -> Integers:
    return search(features, size, max_errors, 1, n_random, seed).counts


def _census_row(
    is_second: Mask, X: Floats, counter: _Counter, max_errors: int
) -> tuple[int, int, int]:
    counts = counter(ScaledFeatures.of(X, is_second), max_errors)
    fewest = int(np.flatnonzero(counts).min(initial=len(X)))
    return fewest, int(counts[fewest]), int(counts[: max_errors + 1].sum())

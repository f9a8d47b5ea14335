"""Is an error better than chance?"""

from collections.abc import Sequence
from dataclasses import dataclass
from fractions import Fraction

import numpy as np
from scipy.special import gammaln, logsumexp
from sklearn.base import BaseEstimator

from msnb._dataset import Dataset
from msnb._errors import InputError, NotEstimableError, check_count
from msnb._results import Result
from msnb.parallel import blocks, run_tasks, task_seeds
from msnb.splits import holdout_splits, permutation_p_value, permute_labels
from msnb.validation._held_out import HeldOut, resample
from msnb.validation._procedure import Classifiers, FeatureCounts, Procedure, prepare


def chance_p_value(
    error: float, class_sizes: Sequence[int], balanced: bool = True, log10: bool = False
) -> float:
    """The exact chance that guessing does this well or better, on independent test samples.

    Each class's errors are binomial, as in the supplement to Wu et al. (2003). Resampled errors
    are not independent: use `permutation_test` for those.

    Parameters
    ----------
    error : float
        The share of errors, from 0 to 1.
    class_sizes : (int, int)
        The test samples of each class.
    balanced : bool
        Whether `error` is the mean of the two classes' errors, or a plain count over all.
    log10 : bool
        Return the exact logarithm. Otherwise a p-value too small for a float is the smallest one.

    Returns
    -------
    float

    Examples
    --------
    >>> f"{chance_p_value(0.25, (93, 77)):.3g}"
    '1.57e-11'
    """
    if len(class_sizes) != 2:
        raise InputError("The exact p-value needs two class sizes. For more, use permutation_test.")
    for size in class_sizes:
        check_count("A class size", size)
    if not 0 <= error <= 1:
        raise InputError(f"The error is a share between 0 and 1, such as 0.25, not {error}.")
    first, second = map(int, class_sizes)
    # Whole numbers decide what counts as "this well": a float can fall just short of a tie.
    limit = Fraction(float(error)).limit_denominator(10**9)
    if balanced:
        budget = int(2 * limit * first * second)
        allowed = (budget - second * np.arange(first + 1)) // first
        at_most = np.logaddexp.accumulate(_log_coin_tosses(second))
        terms = (_log_coin_tosses(first) + at_most[allowed.clip(0, second)])[allowed >= 0]
    else:
        terms = _log_coin_tosses(first + second)[: int(limit * (first + second)) + 1]
    log_p = min(0.0, float(logsumexp(terms)))
    return float(log_p / np.log(10) if log10 else max(np.exp(log_p), np.finfo(float).tiny))


def _log_coin_tosses(n: int) -> np.ndarray:
    heads = np.arange(n + 1)
    return gammaln(n + 1) - gammaln(heads + 1) - gammaln(n - heads + 1) - n * np.log(2)


@dataclass(frozen=True, kw_only=True, repr=False, eq=False)
class PermutationTest(Result):
    """The balanced error with the real labels, and with each permutation of them.

    Attributes
    ----------
    observed : float
        With the real labels.
    permuted : array
        With each permutation.
    p_value : float
        The share of all these labellings, the real one included, that did as well or better.
    """

    observed: float
    permuted: np.ndarray
    p_value: float

    def headline(self) -> str:
        return (
            f"The balanced error is {self.observed:.1%} with the real labels and "
            f"{self.permuted.mean():.1%} on average with {len(self.permuted)} permutations of "
            f"them: p = {self.p_value:.3g}, where the least possible is "
            f"{1 / (1 + len(self.permuted)):.3g}."
        )


def permutation_test(
    data: Dataset,
    classifier: Classifiers = "shrinkage-lda",
    n_features: FeatureCounts = 50,
    n_permutations: int = 199,
    n_splits: int = 10,
    preprocess: BaseEstimator | None = None,
    *,
    ranker: str = "welch",
    test_size: float = 1 / 3,
    random_state: int | None = 0,
    n_jobs: int | None = -1,
) -> PermutationTest:
    """Repeat the whole pipeline, splits and selection included, with subjects' labels permuted.

    Given several classifiers or feature counts, picking the best is part of what is repeated.

    Parameters
    ----------
    data : Dataset
        The raw study. In a paired design, labels are swapped within subjects.
    classifier, n_features : optional
        One or several of each, as for `compare_classifiers`.
    n_permutations : int
        The least possible p-value is 1 / (1 + n_permutations).
    n_splits : int
        Holdout splits for the real labels, and again for each permutation.
    preprocess, ranker, test_size, random_state, n_jobs : optional
        As for `compare_classifiers`.

    Returns
    -------
    PermutationTest

    Examples
    --------
    >>> import msnb
    >>> permutation_test(msnb.datasets.load("iris"), "lda", None, n_permutations=19).p_value
    0.05
    """
    check_count("n_permutations", n_permutations)
    data, codes, procedure = prepare(data, classifier, n_features, ranker, preprocess, n_jobs)
    real_seed, *seeds = task_seeds(random_state, 1 + n_permutations)
    rng = np.random.default_rng(real_seed)
    splits = holdout_splits(codes, data.groups, n_splits, test_size, rng)
    real = resample(procedure, data.X, codes, splits, rng, n_jobs)
    observed = _lowest_error(real)
    if np.isnan(observed):
        raise NotEstimableError(real.failures[0])
    tasks = [seeds[block] for block in blocks(len(seeds), 4 if procedure.learned is None else 1)]
    shared = data.X, codes, procedure, n_splits, test_size
    done = run_tasks(
        _permuted_errors, tasks, shared, n_jobs=n_jobs, description="Permutations", portable=True
    )
    # A permutation that cannot be fitted counts against the real labels.
    permuted = np.nan_to_num(np.concatenate(list(done)), nan=observed)
    return PermutationTest(
        simulated=data.simulated,
        observed=observed,
        permuted=permuted,
        p_value=permutation_p_value(permuted <= observed + 1e-12),
    )


def _permuted_errors(
    seeds: list[int],
    X: np.ndarray,
    codes: np.ndarray,
    procedure: Procedure,
    n_splits: int,
    test_size: float,
) -> list[float]:
    errors = []
    for seed in seeds:
        rng = np.random.default_rng(seed)
        labels = permute_labels(codes, procedure.groups, rng)
        splits = holdout_splits(labels, procedure.groups, n_splits, test_size, rng)
        errors.append(_lowest_error(resample(procedure, X, labels, splits, rng, n_jobs=1)))
    return errors


def _lowest_error(held_out: HeldOut) -> float:
    """The best cell's balanced error; NaN if none could be fitted."""
    return float(np.fmin.reduce(held_out.balanced_errors.mean(axis=0)))

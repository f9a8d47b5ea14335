"""Is an error better than chance?"""

from collections.abc import Sequence
from dataclasses import dataclass
from fractions import Fraction
from typing import Any

import numpy as np
from scipy.special import gammaln, logsumexp

from msnb._dataset import Dataset
from msnb._errors import InputError, NotEstimableError, check_count
from msnb._results import Result
from msnb.parallel import blocks, run_tasks, task_seeds
from msnb.splits import holdout_splits, permutation_p_value, permute_labels
from msnb.validation._protocol import Protocol, class_errors, prepare


def chance_p_value(
    error: float, class_sizes: Sequence[int], balanced: bool = True, log10: bool = False
) -> float:
    """The exact chance that guessing does this well or better, on independent test samples.

    Resampled errors are not independent: use `permutation_test` for those. A p-value too small
    for a float is returned as the smallest one; `log10=True` gives its exact logarithm.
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
    """The balanced error with the real labels, and with each permutation of them."""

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
    classifier: Any = "shrinkage-lda",
    n_features: int | Sequence[int | None] | None = 50,
    n_permutations: int = 199,
    n_splits: int = 10,
    preprocess: Any = None,
    *,
    ranker: str = "welch",
    test_size: float = 1 / 3,
    random_state: int | None = 0,
    n_jobs: int | None = -1,
) -> PermutationTest:
    """Repeat the whole pipeline, splits and selection included, with subjects' labels permuted.

    Given several classifiers or feature counts, picking the best is part of what is repeated.
    """
    check_count("n_permutations", n_permutations)
    data, codes, protocol = prepare(data, classifier, n_features, ranker, preprocess, n_jobs)
    runs = list(enumerate(task_seeds(random_state, 1 + n_permutations)))
    tasks = [runs[block] for block in blocks(len(runs), 4 if protocol.learned is None else 1)]
    shared = data.X, codes, protocol, n_splits, test_size
    done = run_tasks(
        _errors, tasks, shared, n_jobs=n_jobs, description="Permutations", portable=True
    )
    errors = np.concatenate(list(done))
    # A permutation that cannot be fitted counts against the real labels.
    as_good = ~(errors[1:] > errors[0] + 1e-12)
    return PermutationTest(
        simulated=data.simulated,
        observed=float(errors[0]),
        permuted=np.nan_to_num(errors[1:], nan=errors[0]),
        p_value=permutation_p_value(as_good),
    )


def _errors(
    runs: list[tuple[int, int]],
    X: np.ndarray,
    codes: np.ndarray,
    protocol: Protocol,
    n_splits: int,
    test_size: float,
) -> list[float]:
    found = []
    for number, seed in runs:
        rng = np.random.default_rng(seed)
        labels = permute_labels(codes, protocol.groups, rng) if number else codes
        splits = holdout_splits(labels, protocol.groups, n_splits, test_size, rng)
        seeds = task_seeds(rng, n_splits)
        outcomes = [protocol.run(X, labels, *each) for each in zip(splits, seeds, strict=True)]
        errors = np.mean([class_errors(o, labels).mean(axis=1) for o in outcomes], axis=0)
        failures = {cell: why for outcome in outcomes for cell, why in outcome.failures.items()}
        errors = np.delete(errors, list(failures))
        if not number and not len(errors):
            raise NotEstimableError(failures[0])
        found.append(float(errors.min()) if len(errors) else np.nan)
    return found

"""The one loop over splits. It lies below the estimators, since some of them resample too."""

from collections.abc import Callable, Sequence
from typing import TypeVar

import numpy as np
from numpy.typing import NDArray

from msnb.parallel import run_tasks, task_seeds
from msnb.splits import Seed, Split

T = TypeVar("T")


def run_splits(
    task: Callable[..., T],
    splits: Sequence[Split],
    shared: tuple[object, ...] = (),
    *,
    random_state: Seed = 0,
    n_jobs: int | None = -1,
    description: str = "Splits",
) -> list[T]:
    """Call a function on each split, with a seed of its own, on all cores or the active cluster.

    The results do not depend on the number of workers. Inside another task it runs serially.

    Parameters
    ----------
    task : callable
        Called as ``task(train, test, seed, *shared)``. It must have no side effects.
    splits : sequence of (train, test)
        Row positions, as the functions of `msnb.splits` give them.
    shared : tuple
        Further arguments. Large arrays belong here, so that a cluster is sent them once.
    random_state : int, Generator or None
        The source of the seeds.
    n_jobs : int or None
        Cores to use; -1 for all.
    description : str
        The progress bar's label.

    Returns
    -------
    list
        What the task returned for each split, in order.

    Examples
    --------
    >>> from msnb.splits import kfold_splits
    >>> y = np.repeat([0, 1], 6)
    >>> run_splits(lambda train, test, seed: len(test), kfold_splits(y, n_folds=3))
    [4, 4, 4]
    """
    seeds = task_seeds(random_state, len(splits))
    calls = [(task, split, seed) for split, seed in zip(splits, seeds, strict=True)]
    done = run_tasks(_call, calls, shared, n_jobs=n_jobs, description=description, portable=True)
    return list(done)


def out_of_fold(
    predict: Callable[[NDArray[np.intp], NDArray[np.intp]], NDArray[np.float64]],
    folds: Sequence[Split],
    n_jobs: int | None = 1,
) -> NDArray[np.float64]:
    """Each row's value from `predict(train, test)`, in the one fold that holds it out."""
    parts = run_tasks(lambda fold: predict(*fold), folds, n_jobs=n_jobs, description="Folds")
    held_out = np.concatenate([test for _, test in folds])
    return np.concatenate(list(parts))[held_out.argsort()]


def _call(call: tuple[Callable[..., T], Split, int], *shared: object) -> T:
    task, (train, test), seed = call
    return task(train, test, seed, *shared)

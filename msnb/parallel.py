"""The one way that work is spread, with progress."""

import threading
from collections.abc import Callable, Iterator, Sequence
from functools import cache
from typing import Any, TypeVar

import joblib
import numpy as np
from threadpoolctl import ThreadpoolController
from tqdm import tqdm

T = TypeVar("T")

_this_thread = threading.local()


def run_tasks(
    function: Callable[..., T],
    tasks: Sequence[Any],
    shared: tuple[Any, ...] = (),
    *,
    n_jobs: int | None = -1,
    description: str = "Working",
) -> Iterator[T]:
    """Yield `function(task, *shared)` for each task, in order.

    Large arrays go in `shared`. Neither the tasks nor their seeds may depend on `n_jobs`.
    A call from inside a task runs serially and silently, so work never nests.
    """
    if getattr(_this_thread, "in_task", False):
        yield from (function(task, *shared) for task in tasks)
        return
    spread = joblib.Parallel(n_jobs, prefer="threads", return_as="generator", batch_size=1)
    # One BLAS thread a task: cores are not oversubscribed, and sums keep their order.
    with _thread_pools().limit(limits=1):
        results = spread(joblib.delayed(_as_task)(function, task, *shared) for task in tasks)
        yield from tqdm(results, description, total=len(tasks), delay=1, leave=False)


def task_seeds(random_state: int | np.random.Generator | None, count: int) -> list[int]:
    """One seed for each task, fixed before any of them runs."""
    return np.random.default_rng(random_state).integers(2**31 - 1, size=count).tolist()


def blocks(count: int, size: int) -> list[slice]:
    """Cut `range(count)` into runs of at most `size`."""
    size = max(1, size)
    return [slice(start, min(start + size, count)) for start in range(0, count, size)]


def _as_task(function: Callable[..., T], *arguments: Any) -> T:
    _this_thread.in_task = True
    try:
        return function(*arguments)
    finally:
        _this_thread.in_task = False


@cache
def _thread_pools() -> ThreadpoolController:
    import scipy.linalg  # noqa: F401  (its own BLAS must be loaded to be found)

    return ThreadpoolController()

"""The one way that work is spread, with progress."""

import sys
import threading
import warnings
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from functools import cache
from typing import Any, TypeVar

import joblib
import numpy as np
from threadpoolctl import ThreadpoolController
from tqdm import tqdm

from msnb._errors import InputError

T = TypeVar("T")

_this_thread = threading.local()


def run_tasks(
    function: Callable[..., T],
    tasks: Iterable[Any],
    shared: tuple[Any, ...] = (),
    *,
    n_jobs: int | None = -1,
    description: str = "Working",
    portable: bool = False,
    total: int | None = None,
) -> Iterator[T]:
    """Yield `function(task, *shared)` for each task, in order.

    Large arrays go in `shared`. Neither the tasks nor their seeds may depend on `n_jobs`.
    Tasks run on threads, or on the active cluster if they are `portable`: free of side effects.
    Given their `total`, they are taken from the iterable only as workers come free.
    A call from inside a task runs serially and silently, so work never nests.
    """
    if getattr(_this_thread, "in_task", False):
        for task in tasks:
            stop_if_abandoned()
            yield function(task, *shared)
        return
    if total is None:
        total = len(tasks := list(tasks))
    if n_jobs == 0:
        raise InputError("n_jobs is a number of cores, or -1 for all of them; it cannot be 0.")
    client = getattr(joblib.parallel.get_active_backend()[0], "client", None) if portable else None
    if client is None:
        n_jobs = n_jobs if total > 1 else 1
    else:
        # Submitted data outlive the workers that hold them, as scattered data do not.
        with warnings.catch_warnings(action="ignore"):  # Dask advises scattering
            shared = tuple(client.submit(_unbox, _Box(each), pure=False) for each in shared)
    backend = "threading" if client is None else None
    spread = joblib.Parallel(n_jobs, backend, return_as="generator", batch_size=1)
    abandoned: list[bool] = []
    calls = (joblib.delayed(_as_task)((function, task, abandoned), *shared) for task in tasks)
    with _thread_pools().limit(limits=1):
        results = spread(calls)
        try:
            yield from _progress(results, description, total)
        finally:
            abandoned.append(True)
            with warnings.catch_warnings(action="ignore"):  # joblib counts the cancelled tasks
                results.close()


def stop_if_abandoned() -> None:
    """End this task if its caller was interrupted. Threads cannot be stopped from outside."""
    if getattr(_this_thread, "abandoned", None):
        raise InterruptedError


@contextmanager
def cluster(scheduler: str | None, timeout: float = 5) -> Iterator[None]:
    """Run the long analyses in this block on a Dask scheduler. With no address, run them here."""
    if not scheduler:
        yield
        return
    try:
        from distributed import Client
    except ImportError:
        raise InputError("A cluster needs Dask: install msnb with its 'cluster' extra.") from None
    try:
        client = Client(scheduler, timeout=timeout, set_as_default=False)
    except (OSError, ValueError) as error:
        raise InputError(
            f"No Dask scheduler answers at '{scheduler}'. Check the address and that it is "
            "running, or leave it out to work on this machine."
        ) from error
    with client, joblib.parallel_config("dask", client=client, wait_for_workers_timeout=600):
        yield


def task_seeds(random_state: int | np.random.Generator | None, count: int) -> list[int]:
    """One seed for each task, fixed before any of them runs."""
    return np.random.default_rng(random_state).integers(2**31 - 1, size=count).tolist()


def blocks(count: int, size: int) -> list[slice]:
    """Cut `range(count)` into runs of at most `size`."""
    size = max(1, size)
    return [slice(start, min(start + size, count)) for start in range(0, count, size)]


def is_live() -> bool:
    """Whether a person is running this notebook cell: papermill's requests allow no input."""
    kernel = _kernel()
    return kernel is not None and bool(kernel.get_parent().get("content", {}).get("allow_stdin"))


def announce(message: str) -> None:
    """Tell whoever is waiting."""
    if not getattr(_this_thread, "in_task", False) and (stream := _progress_stream()):
        print(message, file=stream, flush=True)


def _kernel() -> Any:
    shell = sys.modules["IPython"].get_ipython() if "IPython" in sys.modules else None
    return getattr(shell, "kernel", None)


def _progress_stream() -> Any:
    if _kernel() is None:
        return sys.stderr
    return sys.stdout if is_live() else None


def _progress(results: Iterator[T], description: str, total: int) -> Iterator[T]:
    stream = _progress_stream()
    pause = 10 if stream is sys.stderr and not stream.isatty() else 0.1  # a log keeps every update
    options = {"delay": max(1, pause / 5), "mininterval": pause, "disable": stream is None}
    yield from tqdm(results, description, total, False, stream, **options)


def _as_task(call: tuple[Callable[..., T], Any, list[bool]], *shared: Any) -> T:
    # One BLAS thread a task: cores are not oversubscribed, and sums keep their order.
    _thread_pools().limit(limits=1)
    function, task, _this_thread.abandoned = call
    _this_thread.in_task = True
    try:
        return function(task, *shared)
    finally:
        _this_thread.in_task, _this_thread.abandoned = False, None


class _Box:
    """Keeps Dask from searching a value for tasks of its own."""

    def __init__(self, value: Any) -> None:
        self.value = value


def _unbox(box: _Box) -> Any:
    return box.value


def _thread_pools() -> ThreadpoolController:
    return _pools_loaded_with("scipy.linalg" in sys.modules, "sklearn" in sys.modules)


@cache
def _pools_loaded_with(*_libraries: bool) -> ThreadpoolController:
    return ThreadpoolController()

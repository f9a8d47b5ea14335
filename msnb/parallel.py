"""The one way that work is spread, with progress.

Nearly every module imports this one, so its libraries are imported where they are used.
"""

from __future__ import annotations

import sys
import threading
import warnings
from collections import deque
from collections.abc import Callable, Generator, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager
from dataclasses import dataclass
from functools import cache
from typing import TYPE_CHECKING, Generic, Protocol, TextIO, TypeVar

from msnb._errors import InputError

if TYPE_CHECKING:
    import numpy as np
    from distributed import Client
    from ipykernel.kernelbase import Kernel
    from threadpoolctl import ThreadpoolController

T = TypeVar("T")
T_co = TypeVar("T_co", covariant=True)

_QUEUED = 3  # tasks in hand for each worker, so that one slow task leaves no other worker idle
_WAIT_FOR_WORKERS = 600  # seconds


class _Future(Protocol[T_co]):
    """A thread's or Dask's."""

    def result(self) -> T_co: ...


class _ThreadState(threading.local):
    # Set while the thread runs a task. The task's caller appends to it on giving up.
    abandoned: list[bool] | None = None


_this_thread = _ThreadState()


@dataclass
class _Call(Generic[T]):
    """One task, and the function to run on it."""

    function: Callable[..., T]
    task: object
    abandoned: list[bool]

    def run(self, *shared: object) -> T:
        # One BLAS thread a task: cores are not oversubscribed, and sums keep their order.
        _thread_pools().limit(limits=1)
        _this_thread.abandoned = self.abandoned
        try:
            return self.function(self.task, *shared)
        finally:
            _this_thread.abandoned = None


def run_tasks(
    function: Callable[..., T],
    tasks: Iterable[object],
    shared: tuple[object, ...] = (),
    *,
    n_jobs: int | None = -1,
    description: str = "Working",
    portable: bool = False,
    total: int | None = None,
) -> Iterator[T]:
    """Yield `function(task, *shared)` for each task, in order.

    A call from inside a task runs serially and silently, so work never nests.

    Parameters
    ----------
    function : callable
        The work. It should release the GIL, as kernels and BLAS do.
    tasks : iterable
        Neither the tasks nor their seeds may depend on `n_jobs`.
    shared : tuple
        What every task needs, such as large arrays. A cluster is sent each value once.
    n_jobs : int or None
        The number of threads; -1 for one on each core.
    description : str
        The label of the progress bar.
    portable : bool
        Whether the tasks are free of side effects, and so may run on the active cluster.
    total : int, optional
        The number of tasks. Given that, they are taken from the iterable as workers come free.

    Yields
    ------
    object
        What `function` returns.
    """
    if _this_thread.abandoned is not None:
        for task in tasks:
            stop_if_abandoned()
            yield function(task, *shared)
        return
    if n_jobs == 0:
        raise InputError("n_jobs is a number of cores, or -1 for all of them; it cannot be 0.")
    if total is None:
        tasks = list(tasks)
        total = len(tasks)
    abandoned: list[bool] = []
    calls = (_Call(function, task, abandoned) for task in tasks)
    client = _active_client() if portable else None
    if client is not None:
        results = _on_cluster(client, calls, shared)
    elif total > 1 and count_threads(n_jobs) > 1:
        results = _on_threads(count_threads(n_jobs), calls, shared)
    else:
        results = (call.run(*shared) for call in calls)
    with _thread_pools().limit(limits=1), closing(results):
        try:
            yield from _progress(results, description, total)
        finally:
            abandoned.append(True)


def count_threads(n_jobs: int | None) -> int:
    """The number of threads that `n_jobs` stands for, by joblib's convention."""
    if n_jobs is None or n_jobs > 0:
        return n_jobs or 1
    return max(_count_cores() + 1 + n_jobs, 1)


def stop_if_abandoned() -> None:
    """End this task if its caller was interrupted. Threads cannot be stopped from outside."""
    if _this_thread.abandoned:
        raise InterruptedError


@contextmanager
def cluster(scheduler: str | None, timeout: float = 5) -> Iterator[None]:
    """Run the long analyses in this `with` block on a Dask cluster. Results do not change.

    Parameters
    ----------
    scheduler : str or None
        The scheduler's address. With none, the analyses run on this machine.
    timeout : float
        How many seconds to wait for the scheduler to answer.

    Examples
    --------
    >>> import msnb
    >>> with cluster(None):
    ...     found = msnb.selection.search_subsets(msnb.datasets.noise(20, 10))
    >>> found.n_subsets
    45
    """
    if not scheduler:
        yield
        return
    import joblib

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
    with client, joblib.parallel_config("dask", client=client):
        yield


def task_seeds(random_state: int | np.random.Generator | None, count: int) -> list[int]:
    """One seed for each task, fixed before any of them runs."""
    from numpy.random import default_rng

    return default_rng(random_state).integers(2**31 - 1, size=count).tolist()


def blocks(count: int, size: int) -> list[slice]:
    """Cut `range(count)` into runs of at most `size`."""
    size = max(1, size)
    return [slice(start, min(start + size, count)) for start in range(0, count, size)]


def is_live() -> bool:
    """Whether a person is running this notebook cell: papermill's requests allow no input."""
    kernel = _notebook_kernel()
    return kernel is not None and bool(kernel.get_parent().get("content", {}).get("allow_stdin"))


def announce(message: str) -> None:
    """Tell whoever is waiting. Inside a task nothing is said."""
    stream = _progress_stream()
    if stream is not None and _this_thread.abandoned is None:
        print(message, file=stream, flush=True)


def _on_threads(
    n_threads: int, calls: Iterator[_Call[T]], shared: tuple[object, ...]
) -> Generator[T, None, None]:
    pool = ThreadPoolExecutor(n_threads)
    try:
        yield from _in_order((pool.submit(call.run, *shared) for call in calls), n_threads)
    finally:
        pool.shutdown(wait=False, cancel_futures=True)


def _on_cluster(
    client: Client, calls: Iterator[_Call[T]], shared: tuple[object, ...]
) -> Generator[T, None, None]:
    if not client.nthreads():
        announce("Waiting for the cluster's first worker...")
        try:
            client.wait_for_workers(1, timeout=_WAIT_FOR_WORKERS)
        except TimeoutError:
            raise InputError("No worker joined the cluster. Start one, and run again.") from None
    # Submitted data outlive the workers that hold them, as scattered data do not.
    with warnings.catch_warnings(action="ignore"):  # Dask advises scattering
        sent = [client.submit(_Box(each).open, pure=False) for each in shared]
    futures = (client.submit(call.run, *sent, pure=False) for call in calls)
    yield from _in_order(futures, 2 * sum(client.nthreads().values()))  # twice, to hide latency


def _in_order(futures: Iterator[_Future[T]], n_workers: int) -> Iterator[T]:
    """The results of futures, each of which is submitted when it is taken from the iterator."""
    pending: deque[_Future[T]] = deque()
    for future in futures:
        pending.append(future)
        if len(pending) >= _QUEUED * n_workers:
            yield pending.popleft().result()
    while pending:
        yield pending.popleft().result()


@dataclass
class _Box:
    """Keeps Dask from searching a value for tasks of its own."""

    value: object

    def open(self) -> object:
        return self.value


def _active_client() -> Client | None:
    if "distributed" not in sys.modules:
        return None
    from joblib.parallel import get_active_backend

    return getattr(get_active_backend()[0], "client", None)


@cache
def _count_cores() -> int:
    from joblib import cpu_count  # unlike `os`, it heeds a container's limits

    return cpu_count()


def _shell() -> object:
    return sys.modules["IPython"].get_ipython() if "IPython" in sys.modules else None


def _notebook_kernel() -> Kernel | None:
    return getattr(_shell(), "kernel", None)


def _progress_stream() -> TextIO | None:
    if _notebook_kernel() is None:
        return getattr(_shell(), "progress_stream", sys.stderr)  # a command's shell has its own
    return sys.stdout if is_live() else None


def _progress(results: Iterator[T], description: str, total: int) -> Iterable[T]:
    stream = _progress_stream()
    if stream is None:
        return results
    from tqdm import tqdm

    is_log = stream is sys.stderr and not stream.isatty()  # a log keeps every update
    pause = 1.5 if is_log else 0.1
    return tqdm(results, description, total, leave=False, file=stream, delay=1, mininterval=pause)


def _thread_pools() -> ThreadpoolController:
    return _pools_loaded_with("scipy.linalg" in sys.modules, "sklearn" in sys.modules)


@cache
def _pools_loaded_with(*_libraries: bool) -> ThreadpoolController:
    """A controller knows only the libraries that were loaded when it was made."""
    from threadpoolctl import ThreadpoolController

    return ThreadpoolController()

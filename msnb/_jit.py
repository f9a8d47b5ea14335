"""The one way that kernels are compiled: on first use, serial, without the GIL, and cached."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cached_property, partial, update_wrapper
from threading import Event, Thread
from types import FunctionType
from typing import Generic, Literal, ParamSpec, Protocol, TypedDict, TypeVar, Unpack, cast, overload

from msnb.parallel import announce

P = ParamSpec("P")
R = TypeVar("R", covariant=True)

_PATIENCE = 0.25  # seconds
_announced: set[str] = set()


class _CacheStatistics(Protocol):
    cache_misses: dict[object, int]


class Dispatcher(Protocol[P, R]):
    """What `numba.njit` returns."""

    stats: _CacheStatistics

    def __call__(self, *args: P.args, **kwargs: P.kwargs) -> R: ...


class Options(TypedDict, total=False):
    """The options of `numba.njit` that kernels use."""

    fastmath: bool | set[str]
    forceinline: bool
    inline: Literal["always", "never"]
    no_cpython_wrapper: bool


class Kernel(Generic[P, R]):
    """A function that numba compiles at its first call. Until then, numba is not even imported."""

    def __init__(self, function: Callable[P, R], **options: Unpack[Options]) -> None:
        self.function = function
        self.options = options
        self.is_loaded = False
        update_wrapper(self, function)

    def __call__(self, *args: P.args, **kwargs: P.kwargs) -> R:
        if self.is_loaded:
            return self.compiled(*args, **kwargs)
        with _announcing_compilation(self.compiled, self.function.__module__):
            result = self.compiled(*args, **kwargs)
        self.is_loaded = True
        return result

    @cached_property
    def compiled(self) -> Dispatcher[P, R]:
        """numba's version of the function."""
        import numba

        # numba can call only its own functions, so it gets those in place of the kernels named.
        names = dict(self.function.__globals__)
        for name in self.function.__code__.co_names:
            if isinstance(names.get(name), Kernel):
                names[name] = names[name].compiled
        linked = FunctionType(self.function.__code__, names, argdefs=self.function.__defaults__)
        jit = partial(
            numba.njit, nogil=True, error_model="numpy", no_cfunc_wrapper=True, **self.options
        )
        try:
            return cast("Dispatcher[P, R]", jit(cache=True)(linked))
        except RuntimeError:  # no folder is writable, so each process compiles for itself
            return cast("Dispatcher[P, R]", jit()(linked))


@overload
def kernel(function: Callable[P, R], /) -> Kernel[P, R]: ...


@overload
def kernel(**options: Unpack[Options]) -> Callable[[Callable[P, R]], Kernel[P, R]]: ...


def kernel(
    function: Callable[P, R] | None = None, /, **options: Unpack[Options]
) -> Kernel[P, R] | Callable[[Callable[P, R]], Kernel[P, R]]:
    """Decorate a kernel, bare or with `numba.njit` options.

    A kernel should call only kernels of its own file: numba's cache watches no other.
    """
    return partial(Kernel, **options) if function is None else Kernel(function)


@contextmanager
def _announcing_compilation(dispatcher: Dispatcher, module: str) -> Iterator[None]:
    """Print a line, once for each module, if numba is kept waiting by a kernel not in its cache."""
    returned = Event()

    def watch() -> None:
        while not returned.wait(_PATIENCE) and module not in _announced:
            if dispatcher.stats.cache_misses:
                _announced.add(module)
                subject = module.removeprefix("msnb.").replace("._", ": ")
                announce(f"Compiling, on first use only ({subject})...")

    Thread(target=watch, daemon=True).start()
    try:
        yield
    finally:
        returned.set()

"""The one way that kernels are compiled: serial, without the GIL, cached where possible."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numba


def kernel(function: Callable[..., Any] | None = None, **options: Any) -> Any:
    """Decorate a kernel, bare or with `numba.njit` options."""
    if function is None:
        return partial(kernel, **options)
    jit = partial(numba.njit, nogil=True, error_model="numpy", **options)
    try:
        return jit(cache=True)(function)
    except RuntimeError:  # no folder is writable, so each process compiles for itself
        return jit()(function)

"""Is my classifier real? Honest classification of biomedical spectra and microarrays."""

from importlib import import_module
from typing import Any

_HOMES = {"Dataset": "_dataset", "InputError": "_errors", "read": "io"}
_MODULES = (
    "audit", "classifiers", "datasets", "io", "parallel", "plots", "preprocessing", "rdp",
    "reports", "selection", "splits", "strategy", "validation", "widgets",
)  # fmt: skip


def __getattr__(name: str) -> Any:
    # Names load on first use: scikit-learn and numba take longer to import than `--help` may.
    if name in _HOMES:
        return getattr(import_module(f"msnb.{_HOMES[name]}"), name)
    if name in _MODULES:
        return import_module(f"msnb.{name}")
    if name == "__version__":
        return import_module("importlib.metadata").version("msnb")
    raise AttributeError(f"module 'msnb' has no attribute {name!r}")


def __dir__() -> list[str]:
    return sorted([*_HOMES, *_MODULES, "__version__"])

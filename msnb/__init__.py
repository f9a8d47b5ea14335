"""Is my classifier real? Honest classification of biomedical spectra and microarrays."""

from importlib import import_module
from typing import TYPE_CHECKING

__all__ = [
    "Dataset", "InputError", "audit", "classifiers", "datasets", "io", "metrics", "parallel",
    "plots", "preprocessing", "rdp", "read", "reports", "selection", "splits", "strategy",
    "validation", "widgets",
]  # fmt: skip
__version__: str

if TYPE_CHECKING:
    from msnb import (
        audit,
        classifiers,
        datasets,
        io,
        metrics,
        parallel,
        plots,
        preprocessing,
        rdp,
        reports,
        selection,
        splits,
        strategy,
        validation,
        widgets,
    )  # fmt: skip
    from msnb._dataset import Dataset
    from msnb._errors import InputError
    from msnb.io import read
else:
    # Names load on first use: scikit-learn and numba take longer to import than `--help` may.
    _HOMES = {"Dataset": "_dataset", "InputError": "_errors", "read": "io"}

    def __getattr__(name: str) -> object:
        if name in _HOMES:
            return getattr(import_module(f"msnb.{_HOMES[name]}"), name)
        if name in __all__:
            return import_module(f"msnb.{name}")
        if name == "__version__":
            return import_module("importlib.metadata").version("msnb")
        raise AttributeError(f"module 'msnb' has no attribute {name!r}")

    def __dir__() -> list[str]:
        return [*__all__, "__version__"]

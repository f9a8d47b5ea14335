"""Notebooks to browsable reports."""

from importlib import import_module
from typing import Any

_HOMES = {
    "Page": "_page", "open_study": "_page", "preprocessing_named": "_page", "two_classes": "_page",
    "copy_notebooks": "_notebooks", "run_audit": "_report", "run_notebooks": "_report",
    "write_report": "_report",
}  # fmt: skip
__all__ = sorted(_HOMES)


def __getattr__(name: str) -> Any:
    # A notebook needs no papermill, and the command that runs it needs no scikit-learn.
    if name not in _HOMES:
        raise AttributeError(f"module 'msnb.reports' has no attribute {name!r}")
    return getattr(import_module(f"msnb.reports.{_HOMES[name]}"), name)

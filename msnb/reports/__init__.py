"""Notebooks to browsable reports."""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from msnb.reports._command_page import CommandPage
    from msnb.reports._lab import copy_notebooks
    from msnb.reports._page import Page
    from msnb.reports._preprocess import preprocessing_named
    from msnb.reports._report import run_notebooks, write_report
    from msnb.reports._studies import open_study, reading_options, two_classes
    from msnb.reports._study_commands import run_audit, run_validation

__all__ = [
    "CommandPage", "Page", "copy_notebooks", "open_study", "preprocessing_named", "reading_options",
    "run_audit", "run_notebooks", "run_validation", "two_classes", "write_report",
]  # fmt: skip

_HOMES = {
    "CommandPage": "_command_page",
    "Page": "_page",
    "copy_notebooks": "_lab",
    "open_study": "_studies",
    "preprocessing_named": "_preprocess",
    "reading_options": "_studies",
    "run_audit": "_study_commands",
    "run_validation": "_study_commands",
    "run_notebooks": "_report",
    "two_classes": "_studies",
    "write_report": "_report",
}


def __getattr__(name: str) -> object:
    # A notebook needs no papermill, and the command that runs it needs no scikit-learn.
    if name not in _HOMES:
        raise AttributeError(f"module 'msnb.reports' has no attribute {name!r}")
    return getattr(import_module(f"msnb.reports.{_HOMES[name]}"), name)

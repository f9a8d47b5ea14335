"""Notebooks to browsable reports."""

from typing import TYPE_CHECKING

from msnb._lazy import lazy_names

__all__ = [
    "CommandPage", "Page", "checklist", "copy_notebooks", "keep_two_classes",
    "open_study", "pairs_table", "preprocessing_named", "principal_components", "reading_options",
    "roles_table", "run_audit", "run_notebooks", "run_validation", "strongest_rival", "study_facts",
    "two_classes", "write_report",
]  # fmt: skip

if TYPE_CHECKING:
    from msnb.reports._audit_page import (
        pairs_table,
        principal_components,
        roles_table,
        strongest_rival,
        study_facts,
    )
    from msnb.reports._checklist import checklist
    from msnb.reports._command_page import CommandPage
    from msnb.reports._lab import copy_notebooks
    from msnb.reports._page import Page
    from msnb.reports._preprocess import preprocessing_named
    from msnb.reports._report import run_notebooks, write_report
    from msnb.reports._studies import keep_two_classes, open_study, reading_options, two_classes
    from msnb.reports._study_commands import run_audit, run_validation
else:
    # A notebook needs no papermill, and the command that runs it needs no scikit-learn.
    _NAMES_BY_MODULE = {
        "_audit_page": [
            "pairs_table",
            "principal_components",
            "roles_table",
            "strongest_rival",
            "study_facts",
        ],
        "_checklist": ["checklist"],
        "_command_page": ["CommandPage"],
        "_lab": ["copy_notebooks"],
        "_page": ["Page"],
        "_preprocess": ["preprocessing_named"],
        "_report": ["run_notebooks", "write_report"],
        "_studies": ["keep_two_classes", "open_study", "reading_options", "two_classes"],
        "_study_commands": ["run_audit", "run_validation"],
    }
    __getattr__, __dir__ = lazy_names(__name__, _NAMES_BY_MODULE)

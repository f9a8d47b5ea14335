"""Checks on a user's study, the verdict, and the saved model."""

from typing import TYPE_CHECKING

from msnb._lazy import lazy_names
from msnb.audit._commands import command_arguments, command_line as command_line

__all__ = [
    "Audit",
    "Markers",
    "Model",
    "Panel",
    "Performance",
    "SignalTest",
    "Validation",
    "audit",
    "command_arguments",
    "method",
]

if TYPE_CHECKING:
    from msnb.audit._audit import Audit
    from msnb.audit._markers import Markers
    from msnb.audit._method import method
    from msnb.audit._model import Model
    from msnb.audit._panel import Panel
    from msnb.audit._performance import Performance
    from msnb.audit._run import audit
    from msnb.audit._signal import SignalTest
    from msnb.audit._validation import Validation
else:
    # A saved model needs no scikit-learn.
    __getattr__, __dir__ = lazy_names(
        __name__,
        {
            "_audit": ["Audit"],
            "_markers": ["Markers"],
            "_method": ["method"],
            "_model": ["Model"],
            "_panel": ["Panel"],
            "_performance": ["Performance"],
            "_run": ["audit"],
            "_signal": ["SignalTest"],
            "_validation": ["Validation"],
        },
    )

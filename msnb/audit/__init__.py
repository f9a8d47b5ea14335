"""Checks on a user's study, the verdict, and the saved model."""

from importlib import import_module
from typing import TYPE_CHECKING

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
    # Names load on first use, since a saved model needs no scikit-learn.
    _HOMES = {
        "Audit": "_audit",
        "Validation": "_validation",
        "audit": "_run",
        "Markers": "_markers",
        "Panel": "_panel",
        "Performance": "_performance",
        "SignalTest": "_signal",
        "method": "_method",
        "Model": "_model",
    }

    def __getattr__(name: str) -> object:
        if name not in _HOMES:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)

    def __dir__() -> list[str]:
        return __all__

"""Checks on a user's study, the verdict, and the saved model."""

from msnb.audit._audit import Audit, audit, command_arguments
from msnb.audit._model import Model

__all__ = ["Audit", "Model", "audit", "command_arguments"]

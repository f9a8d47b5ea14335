"""Plots with controls."""

from msnb.widgets._live import Controls, controls

__all__ = ["Controls", "controls"]

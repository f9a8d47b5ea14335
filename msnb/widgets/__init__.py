"""Plots with controls."""

from msnb.widgets._live import Controls, controls, is_live

__all__ = ["Controls", "controls", "is_live"]

"""Plots with controls."""

from msnb.widgets._explorer import RDPExplorer, explore
from msnb.widgets._live import Controls, controls

__all__ = ["Controls", "RDPExplorer", "controls", "explore"]

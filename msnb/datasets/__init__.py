"""The named studies, and the simulator."""

from msnb.datasets._catalogue import NAMES, load
from msnb.datasets._designs import DESIGNS, Design, simulate_design
from msnb.datasets._download import DownloadError, cache_folder
from msnb.datasets._simulate import Simulation, noise, simulate_spectra

__all__ = [
    "DESIGNS",
    "NAMES",
    "Design",
    "DownloadError",
    "Simulation",
    "cache_folder",
    "load",
    "noise",
    "simulate_design",
    "simulate_spectra",
]

"""The named studies, and the simulator."""

from msnb.datasets._catalogue import NAMES, load
from msnb.datasets._download import DownloadError, cache_folder
from msnb.datasets._simulate import Simulation, noise, simulate_spectra

__all__ = [
    "NAMES",
    "DownloadError",
    "Simulation",
    "cache_folder",
    "load",
    "noise",
    "simulate_spectra",
]

"""Files to a Dataset."""

from msnb.io._read import read
from msnb.io._spectra import Spectrum, read_spectra

__all__ = ["Spectrum", "read", "read_spectra"]

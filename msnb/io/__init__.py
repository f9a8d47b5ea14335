"""Files to a Dataset."""

from msnb.io._axes import (
    PEAK_BIN as PEAK_BIN,
    PEAK_NOTE as PEAK_NOTE,
    bin_peaks as bin_peaks,
    same_axis as same_axis,
)
from msnb.io._block import describes_subject as describes_subject
from msnb.io._files import File as File, open_zip as open_zip, reading as reading
from msnb.io._names import key as key
from msnb.io._read import read
from msnb.io._spectra import read_spectra, spectra_in as spectra_in
from msnb.io._spectrum import Spectrum

__all__ = ["Spectrum", "read", "read_spectra"]

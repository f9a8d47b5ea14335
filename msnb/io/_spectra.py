"""The formats of spectra, and which reader takes each."""

from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

import numpy as np

from msnb._errors import InputError
from msnb._output import find_input
from msnb.io._bruker import read_bruker
from msnb.io._files import File, reading
from msnb.io._jcamp import read_jcamp
from msnb.io._mzml import read_mzml, read_mzxml
from msnb.io._spectrum import Spectrum
from msnb.io._text_spectrum import read_text_spectrum

TEXT = (".csv", ".tsv", ".txt", ".dat", ".asc", ".xy", ".dpt", ".tab", ".prn")

# The formats that describe themselves, by suffix or by whole name.
_READERS: dict[str, Callable[[File], list[Spectrum]]] = {
    **dict.fromkeys((".jdx", ".dx", ".jcm", ".jcamp"), read_jcamp),
    ".mzml": read_mzml,
    ".mzxml": read_mzxml,
    "fid": read_bruker,
}


def read_spectra(path: str | Path, decimal: str | None = None) -> list[Spectrum]:
    """Read the spectra in one file, as they were stored.

    Parameters
    ----------
    path : str or Path
        Two-column text, mzML, mzXML or JCAMP-DX, gzipped or not, or a Bruker flex `fid`.
    decimal : {".", ","}, optional
        The decimal mark of a text file that leaves it open.

    Returns
    -------
    list of Spectrum
        In the file's order, without empty scans and UV traces.
    """
    spectra = spectra_in(File.on_disk(find_input(path, "file")), decimal)
    return [spectrum for spectrum in spectra if len(spectrum.axis)]


def is_spectrum_file(file: File) -> bool:
    return file.suffix in TEXT or _format(file) in _READERS


def spectra_in(file: File, decimal: str | None = None) -> list[Spectrum]:
    """A file's scans on rising axes. Empty ones keep their place, so that numbers stay true."""
    if not is_spectrum_file(file):
        raise InputError(f"'{file.path}' is not a spectrum that msnb reads. Export it as mzML.")
    with reading(file.path, f"{_format(file).lstrip('.')} file"), np.errstate(all="ignore"):
        if file.suffix in TEXT:
            stored = read_text_spectrum(file, decimal)
        else:
            stored = _READERS[_format(file)](file)
        spectra = [_rising(file, spectrum) for spectrum in stored]
    if not any(len(spectrum.axis) for spectrum in spectra):
        raise InputError(f"'{file.path}' holds no spectrum. Export it again, or remove it.")
    return spectra


def _format(file: File) -> str:
    return "fid" if file.path.name == "fid" else file.suffix


def _rising(file: File, spectrum: Spectrum) -> Spectrum:
    axis = np.asarray(spectrum.axis, dtype=float)
    intensity = np.asarray(spectrum.intensity, dtype=float)
    if axis.shape != intensity.shape:
        raise InputError(
            f"'{file.path}' has {len(axis)} positions and {len(intensity)} intensities. "
            "It is cut short: export it again, or remove it."
        )
    if not np.isfinite(axis).all() or np.isinf(intensity).any():
        raise InputError(
            f"'{file.path}' holds infinite values or missing positions. Export it again, or "
            "remove it."
        )
    if (np.diff(axis) < 0).any():
        order = np.argsort(axis, kind="stable")
        axis, intensity = axis[order], intensity[order]
    return replace(spectrum, axis=axis, intensity=intensity)

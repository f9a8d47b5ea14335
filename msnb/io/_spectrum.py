"""One spectrum, as every reader of spectra gives it."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field

import numpy as np

INTENSITY_UNIT = "intensity unit (YUNITS)"
_UNIT_SPELLINGS = {
    "1/cm": r"(1/cm|cm\^?-1|wavenumbers?)",
    "nm": r"(nm|nanomet(er|re)s?)",
    "µm": r"([uµμ]m|micromet(er|re)s?|microns?)",
    "m/z": r"(m/z|mass units|amu|da|daltons?)",
    "absorbance": r"(a|abs|absorbance)( units)?",
    "transmittance": r"%? ?(t|transmittance|transmission)",
    "arbitrary units": r"(arbitrary( units?)?|a\.u\.)",
    "relative intensity": r"relative (abundance|intensity)",
}


@dataclass(frozen=True)
class Spectrum:
    """One spectrum, as it was stored.

    Parameters
    ----------
    axis, intensity : ndarray of shape (n_points,)
        The positions, rising, and the value at each. NaN is a point marked as invalid.
    kind : {"mass-spectra", "spectra", "table"}
        "table" is a list of picked peaks.
    acquired : str
        When it was measured, if the file says.
    axis_label : str, optional
        The axis and its unit, for figures.
    settings : mapping
        What the file states of its polarity, units and the like. A study's spectra must agree.
    scan_range : (low, high), optional
        For a format that may leave zeros out, the range that was measured. An end that the file
        does not state is infinite.
    """

    axis: np.ndarray
    intensity: np.ndarray
    kind: str
    acquired: str = ""
    axis_label: str | None = None
    settings: Mapping[str, str] = field(default_factory=dict)
    scan_range: tuple[float, float] | None = None


def with_scale(unit: str, intensity: np.ndarray) -> str:
    """Files say 'transmittance' both of a fraction and of a percentage."""
    return "percent transmittance" if unit == "transmittance" and (intensity > 5).any() else unit


def usual_unit(text: str) -> str:
    """A unit in one spelling: 'cm-1', '1/CM' and 'Wavenumber (1/cm)' are all '1/cm'."""
    said = " ".join(text.casefold().split())
    in_brackets = re.findall(r"[(\[]([^()\[\]]+)[)\]]$", said)
    for unit, spellings in _UNIT_SPELLINGS.items():
        if any(re.fullmatch(spellings, each) for each in [said, *in_brackets]):
            return unit
    return said

"""Bruker flex MALDI-TOF: counts in a `fid`, and their calibration in the `acqu` beside it."""

import re
from pathlib import PurePosixPath

import numpy as np

from msnb._errors import InputError
from msnb.io._files import File
from msnb.io._spectrum import Spectrum

_METHOD_FOLDER = re.compile(r"\d+s?(lin|ref).*|s(lin|ref)", re.IGNORECASE)
_SPOT_FOLDER = re.compile(r"\d+_[A-Z]{1,2}\d+")


def read_bruker(fid: File) -> list[Spectrum]:
    """The one spectrum of a `fid`."""
    acqu = fid.beside("acqu") or fid.beside("acqus")
    if acqu is None:
        raise InputError(
            f"'{fid.path}' has no 'acqu' or 'acqus' beside it. Copy the whole spot folder."
        )
    fields = re.findall(r"##\$(\w+)=([^#]*)", acqu.text())
    setting = {name: value.partition("$$")[0].strip("<> \t\r\n") for name, value in fields}
    _refuse_other_kinds(fid, setting)

    def number(name: str) -> float:
        try:
            return float(setting[name].replace(",", "."))
        except (KeyError, ValueError):
            raise InputError(f"'{acqu.path}' gives no number for {name}. Copy it again.") from None

    counts = _counts(fid, int(number("TD")), "<i4" if number("BYTORDA") == 0 else ">i4")
    if number("ML1") <= 0:
        raise InputError(f"'{fid.path}' has no mass calibration. Calibrate it, and save it again.")
    time = number("DELAY") + number("DW") * np.arange(len(counts))
    a, b, c = number("ML3"), np.sqrt(1e12 / number("ML1")), number("ML2") - time
    root = -2 * c / (b + np.sqrt(b * b - 4 * a * c))  # in a form that allows a = 0
    mass = root * np.abs(root)  # negative before the flight starts, so that the axis rises
    correction = re.search(
        r"VectorDouble\s+\d+([-+\d.eE\s]+)c2", setting.get("HPCStr", "").replace(",", ".")
    )
    if setting.get("HPClUse") == "yes" and correction:
        inside = (mass >= number("HPClBLo")) & (mass <= number("HPClBHi"))
        coefficients = np.array(correction[1].split(), dtype=float)
        mass[inside] -= np.polynomial.polynomial.polyval(mass[inside], coefficients)
    stated = {
        "polarity": {"0": "negative", "1": "positive"}.get(setting.get("POLARI", ""), ""),
        "mode": {"0": "linear", "1": "reflector"}.get(setting.get("AQOP_m", ""), ""),
    }
    return [Spectrum(mass, counts, "mass-spectra", setting.get("AQ_DATE", ""), settings=stated)]


def name_and_spot(fid: PurePosixPath) -> tuple[PurePosixPath, PurePosixPath]:
    """What a spectrum is called, and its spot's folder.

    The layout is spot/replicate/1SLin/fid or, from older software, spot_1SLin/fid.
    """
    replicate = fid.parent.parent
    is_numbered = replicate.name.isdigit()
    if _METHOD_FOLDER.fullmatch(fid.parent.name) or (
        is_numbered and _SPOT_FOLDER.fullmatch(replicate.parent.name)
    ):
        return replicate, replicate.parent if is_numbered else replicate
    if spot := _SPOT_FOLDER.match(fid.parent.name):
        return fid.parent, fid.parent.with_name(spot[0])
    return fid.parent, fid.parent


def _refuse_other_kinds(fid: File, setting: dict[str, str]) -> None:
    if "NUC1" in setting and "ML1" not in setting:
        raise InputError(
            f"'{fid.path}' is an NMR FID, not a MALDI spectrum. Transform and phase it in your "
            "NMR software, and export the spectrum as JCAMP-DX or text."
        )
    if setting.get("SPType", "0") != "0" or ".LIFT" in str(fid.path):
        raise InputError(
            f"'{fid.path}' is a LIFT or PSD spectrum of one ion's fragments, which the ordinary "
            "calibration would give wrong masses. Move it out of the study."
        )
    if "CTOF2" in setting.get("NTBCal", ""):
        raise InputError(
            f"'{fid.path}' uses Bruker's cubic calibration (CTOF2), which msnb cannot apply. "
            "Export the spectra as mzML."
        )


def _counts(fid: File, declared: int, number_type: str) -> np.ndarray:
    """Instruments store a few points more or fewer than they declare."""
    content = fid.content()
    stored = len(content) // 4
    if declared - stored > max(16, declared / 10):
        raise InputError(
            f"'{fid.path}' holds {stored:,} of its {declared:,} points, so it is cut short. "
            "Copy it again, or remove it."
        )
    return np.frombuffer(content, number_type, min(stored, max(declared, 0)))

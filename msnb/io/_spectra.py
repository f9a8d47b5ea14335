"""The spectra in one file: two-column text, mzML, mzXML, JCAMP-DX or Bruker flex."""

import re
from collections.abc import Callable
from contextlib import redirect_stdout
from dataclasses import dataclass, replace
from functools import cache, partial
from io import BytesIO, StringIO
from pathlib import Path
from typing import Any

import numpy as np

from msnb._errors import InputError
from msnb.io._axes import in_order, is_peak_list, kind_of_axis
from msnb.io._files import File, inflate, reading
from msnb.io._grid import NUMBER, find_separator, split_lines

TEXT = (".csv", ".tsv", ".txt", ".dat", ".asc", ".xy", ".dpt", ".tab", ".prn")
_FIRST_POINT = re.compile(rf'^[ \t"]*{NUMBER}[ \t"]*[,;|\t ][ \t"]*{NUMBER}.*', re.MULTILINE)


@dataclass(frozen=True)
class Spectrum:
    """One spectrum on a rising axis. `kind` is "table" for a list of picked peaks."""

    axis: np.ndarray
    intensity: np.ndarray
    kind: str
    acquired: str = ""
    axis_label: str | None = None


class NoPointsError(InputError):
    """A text file with no pair of numbers in it, which may be someone's notes."""


def read_spectra(path: str | Path) -> list[Spectrum]:
    """The spectra in one file, as they were stored. For Bruker data, give the `fid`."""
    file = Path(path)
    return spectra_in(File.on_disk(file), File.on_disk(file.with_name("acqu")))


def is_spectrum_file(file: File) -> bool:
    return file.suffix in _READERS or file.path.name == "fid"


def spectra_in(file: File, acqu: File | None = None) -> list[Spectrum]:
    if file.path.name == "fid":
        if acqu is None:
            raise InputError(f"'{file.path}' has no 'acqu' beside it. Copy the whole spot folder.")
        with reading(file.path, "Bruker spectrum"):
            spectra = [_read_bruker(file, acqu)]
    elif file.suffix in _READERS:
        with reading(file.path, f"{file.suffix[1:]} file"):
            spectra = _READERS[file.suffix](file)
    else:
        raise InputError(f"'{file.path}' is not a spectrum that msnb reads. Export it as mzML.")
    if not spectra:
        raise InputError(f"'{file.path}' holds no spectrum. Export it again, or remove it.")
    return [_rising(file, spectrum) for spectrum in spectra]


def _rising(file: File, spectrum: Spectrum) -> Spectrum:
    axis, intensity = (
        np.asarray(each, dtype=float) for each in (spectrum.axis, spectrum.intensity)
    )
    if not len(axis) or axis.shape != intensity.shape:
        raise InputError(
            f"'{file.path}' has {len(axis)} positions and {len(intensity)} intensities. "
            "It is cut short: export it again, or remove it."
        )
    if not np.isfinite(axis).all() or np.isinf(intensity).any():
        raise InputError(f"'{file.path}' holds infinite values. Export it again, or remove it.")
    order = np.argsort(axis, kind="stable")
    return replace(spectrum, axis=axis[order], intensity=intensity[order])


def _read_text(file: File) -> list[Spectrum]:
    text = file.text()
    if "\r" in text:
        text = text.replace("\r\n", "\n").replace("\r", "\n")
    first = _FIRST_POINT.search(text)
    if first is None:
        raise NoPointsError(
            f"'{file.path}' holds no pairs of numbers. Export it again, or remove it."
        )
    heading, body = text[: first.start()], text[first.start() :]
    separator = find_separator(body[:300].splitlines()[:-1] or [first[0]])
    plain = body
    if separator != "," or '","' in first[0]:
        plain = plain.replace('","', " ").replace(",", ".")
    for mark in (separator, '"'):
        plain = plain.replace(mark, " ")
    try:
        points = np.loadtxt(plain.split("\n"), ndmin=2)
    except ValueError:
        points = np.empty((0, 0))
    if points.shape[1] != 2:
        points = _cell_by_cell(file, [""] * heading.count("\n") + body.split("\n"))
    if points.shape[1] != 2:
        raise InputError(
            f"'{file.path}' has {points.shape[1]} columns of numbers. Keep only the position and "
            "the intensity, and do not use a comma both between them and for decimals."
        )
    axis, intensity = points.T
    if not in_order(axis) and in_order(intensity) and not is_peak_list(intensity):
        axis, intensity = intensity, axis
    return [Spectrum(axis, intensity, kind_of_axis(np.sort(axis), heading))]


def _cell_by_cell(file: File, lines: list[str]) -> np.ndarray:
    """The table reader is slower, but knows thousands marks and remarks, and finds a bad line."""
    grid = split_lines(str(file.path), [line.partition("#")[0] for line in lines])
    values = grid.numbers()[0]
    points = values[:, ~np.isnan(values[0])]
    for index, has_gap in enumerate(np.isnan(points).any(axis=1)):
        if has_gap or any(grid.row(index)[values.shape[1] :]):
            raise InputError(
                f"'{file.path}' line {grid.lines[index]} is not a position and an intensity: "
                f"'{lines[grid.lines[index] - 1][:40]}'. Mend that line, or export the file again."
            )
    return points


def _read_xml(file: File, is_mzml: bool) -> list[Spectrum]:
    from pyteomics import mzml, mzxml  # slow to import, and few studies need it

    content = file.content()
    if b"<!ENTITY" in content:
        raise InputError(
            f"'{file.path}' declares XML entities, as no instrument does. Export it again."
        )
    options = {"use_index": False, "read_schema": False, "huge_tree": True}
    if is_mzml:
        reader = mzml.MzML(BytesIO(content), cv=_vocabulary(), **options)
        reader.cv = None  # terms newer than the bundled vocabulary would raise
    else:
        reader = mzxml.MzXML(BytesIO(content), **options)
    bounded = {"zlib compression": partial(inflate, file.path)}
    reader.compression_type_map = reader.compression_type_map | bounded
    scans = list(reader)
    if any(int(scan.get("ms level", scan.get("msLevel", 1))) > 1 for scan in scans):
        raise InputError(
            f"'{file.path}' is an LC-MS run with scans at several MS levels, not a profile of one "
            "sample. Make a feature table from it first, and read that."
        )
    started = re.search(rb'startTimeStamp="([^"]*)"', content)
    whole_file = re.search(rb'<dataProcessing[^>]*centroided="([01])"', content)

    def kind(scan: dict[str, Any]) -> str:
        picked = scan.get("centroided", whole_file and whole_file[1] == b"1")
        if "centroid spectrum" in scan or "profile spectrum" in scan:
            picked = "centroid spectrum" in scan
        if picked is None:
            picked = is_peak_list(scan["m/z array"])
        return "table" if picked else "mass-spectra"

    acquired = started[1].decode() if started else ""
    return [Spectrum(s["m/z array"], s["intensity array"], kind(s), acquired) for s in scans]


@cache
def _vocabulary() -> Any:
    """The copy inside psims. Without one, pyteomics downloads its own."""
    from psims.controlled_vocabulary import OBOCache

    offline = OBOCache(enabled=False, use_remote=False)
    return offline.load("http://purl.obolibrary.org/obo/ms/psi-ms.obo")


def _read_jcamp(file: File) -> list[Spectrum]:
    import jcamp

    text = file.text()
    if "##END" not in text.upper():
        raise InputError(f"'{file.path}' has no ##END line, so it is cut short. Copy it again.")
    with redirect_stdout(StringIO()):  # it prints its doubts
        record = jcamp.read(StringIO(text, newline=None))
    spectra = []
    for block in record.get("children") or [record]:
        units = str(block.get("xunits", "")).lower()
        kind = "mass-spectra" if units == "m/z" else "spectra"
        kind = "table" if "peak table" in block else kind
        label = {"1/cm": "Wavenumber (1/cm)", "nanometers": "Wavelength (nm)"}.get(units, units)
        if len(block["x"]):
            spectra.append(Spectrum(block["x"], block["y"], kind, axis_label=label or None))
    return spectra


def _read_bruker(fid: File, acqu: File) -> Spectrum:
    fields = re.findall(r"^##\$(\w+)=([^#]*)", acqu.text(), re.MULTILINE)
    setting = {name: " ".join(value.split()).strip("<> ") for name, value in fields}
    if "CTOF2" in setting.get("NTBCal", ""):
        raise InputError(
            f"'{fid.path}' uses Bruker's cubic calibration (CTOF2), which msnb cannot apply. "
            "Export the spectra as mzML."
        )
    counts = np.frombuffer(fid.content(), "<i4" if int(setting["BYTORDA"]) == 0 else ">i4")
    time = float(setting["DELAY"]) + float(setting["DW"]) * np.arange(int(setting["TD"]))
    a = float(setting["ML3"])
    b = np.sqrt(1e12 / float(setting["ML1"]))
    c = float(setting["ML2"]) - time
    mass = (2 * c / (b + np.sqrt(b * b - 4 * a * c))) ** 2  # the root in a form that allows a = 0
    correction = re.search(r"VectorDouble \d+ (.+?) c2", setting.get("HPCStr", ""))
    if setting.get("HPClUse") == "yes" and correction:
        inside = (mass >= float(setting["HPClBLo"])) & (mass <= float(setting["HPClBHi"]))
        polynomial = np.polynomial.Polynomial(np.array(correction[1].split(), dtype=float))
        mass[inside] -= polynomial(mass[inside])
    return Spectrum(mass, counts, "mass-spectra", setting.get("AQ_DATE", ""))


_READERS: dict[str, Callable[[File], list[Spectrum]]] = {
    **dict.fromkeys(TEXT, _read_text),
    **dict.fromkeys((".jdx", ".dx", ".jcm", ".jcamp"), _read_jcamp),
    ".mzml": partial(_read_xml, is_mzml=True),
    ".mzxml": partial(_read_xml, is_mzml=False),
}

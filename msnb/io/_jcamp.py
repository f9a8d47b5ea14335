"""JCAMP-DX: labelled records, in blocks that each hold a table of points."""

import re
from collections.abc import Iterator

import numpy as np

from msnb._errors import InputError
from msnb.io._axes import is_peak_list
from msnb.io._files import File
from msnb.io._jcamp_tables import TableError, assigned_peaks, even_values, pairs
from msnb.io._spectrum import INTENSITY_UNIT, Spectrum, usual_unit, with_scale

MOST_POINTS = 10_000_000  # in a file, since a repeat count packs any number into a few bytes
_PROFILES = ("XYDATA", "XYPOINTS")
_PEAKS = ("PEAKTABLE", "PEAKASSIGNMENTS")
_AXIS_LABELS = {"1/cm": "Wavenumber (1/cm)", "nm": "Wavelength (nm)"}
_DECIMAL_COMMA = re.compile(r"(?<=\d),(?=\d)")

Block = dict[str, str]


def read_jcamp(file: File) -> list[Spectrum]:
    """A file's spectra or, if it has none, its peak tables."""
    try:
        blocks = list(_blocks(file))
        if sum(abs(_number(block, "NPOINTS", 0)) for block in blocks) > MOST_POINTS:
            raise InputError(
                f"'{file.path}' declares more than {MOST_POINTS:,} points, the limit for a "
                "JCAMP-DX file. Export each spectrum by itself."
            )
        for wanted in (_PROFILES, ("PEAKTABLE",), ("PEAKASSIGNMENTS",)):
            tables = [(block, label) for block in blocks for label in wanted if label in block]
            if tables:
                return [_spectrum(block, label) for block, label in tables]
    except TableError as error:
        raise InputError(f"'{file.path}' {error}. Copy or export it again.") from None
    return []


def _records(text: str) -> list[tuple[str, str]]:
    """Each '##LABEL= value', without comments. Case, spaces and dashes in a label mean nothing."""
    text = re.sub(r"\$\$.*", "", text.replace("\r\n", "\n").replace("\r", "\n"))
    found = []
    for record in re.split(r"\n[ \t]*##", "\n" + text)[1:]:
        label, _, value = record.partition("=")
        found.append((re.sub(r"[\s/_-]", "", label).upper(), value.strip()))
    return found


def _blocks(file: File) -> Iterator[Block]:
    """A block runs from ##TITLE to ##END. A link block holds others, and has no table itself."""
    labelled = _records(file.text())
    if not labelled:
        raise InputError(f"'{file.path}' is not JCAMP-DX. Give it its real extension.")
    block: Block = {}
    for label, value in labelled:
        if label in ("DATATYPE", "NTUPLES") and re.search(r"\bFID\b", value.upper()):
            raise InputError(
                f"'{file.path}' is an NMR FID, not a spectrum. Transform and phase it in your "
                "NMR software, and export the spectrum."
            )
        if label == "END":
            yield block
            block = {}
        elif label == "DATATABLE":
            _add_page(file, block, value)
        elif label in (*_PROFILES, *_PEAKS) and label in block:
            raise TableError("has two tables of points in one block")
        elif label == "TITLE" and block.get("DATATYPE", "").upper() == "LINK":
            block = {label: value}
        else:
            block[label] = value
    if block.keys() & {"TITLE", *_PROFILES, *_PEAKS}:
        raise TableError("has no ##END line, so it is cut short")


def _add_page(file: File, block: Block, table: str) -> None:
    """Restate a page of NTUPLES in the labels of a simple block."""
    heading = table.partition("\n")[0].upper()
    symbols = [symbol.strip() for symbol in block.get("SYMBOL", "").upper().split(",")]
    x, y = [*re.findall(r"[A-Z]\d*", heading), "", ""][:2]
    if y == "I" and "R" in symbols:  # the imaginary half of an NMR spectrum
        return
    if any(label in block for label in (*_PROFILES, *_PEAKS)):
        raise InputError(
            f"'{file.path}' is a series of scans (NTUPLES), not one spectrum. Export one "
            "spectrum for each sample."
        )
    if x not in symbols or y not in symbols:
        raise TableError("has a data table whose variables ##SYMBOL does not list")
    for label, attribute, symbol in [
        ("FIRSTX", "FIRST", x),
        ("LASTX", "LAST", x),
        ("NPOINTS", "VARDIM", x),
        ("XFACTOR", "FACTOR", x),
        ("YFACTOR", "FACTOR", y),
        ("XUNITS", "UNITS", x),
        ("YUNITS", "UNITS", y),
    ]:
        by_symbol = dict(zip(symbols, block.get(attribute, "").split(","), strict=False))
        if value := by_symbol.get(symbol, "").strip():
            block[label] = value
    block["PEAKTABLE" if "PEAKS" in heading else "XYDATA"] = table


def _spectrum(block: Block, label: str) -> Spectrum:
    axis, stored = _points(block, label)
    intensity = stored * _number(block, "YFACTOR", 1)
    units = {name: usual_unit(block.get(f"{name}UNITS", "")) for name in "XY"}
    is_mass = units["X"] == "m/z" if units["X"] else "MASS" in block.get("DATATYPE", "").upper()
    if label in _PEAKS or (is_mass and is_peak_list(axis)):
        kind = "table"
    else:
        kind = "mass-spectra" if is_mass else "spectra"
    return Spectrum(
        axis,
        intensity,
        kind,
        axis_label=_AXIS_LABELS.get(units["X"], units["X"]) or None,
        settings={
            "axis unit (XUNITS)": units["X"],
            INTENSITY_UNIT: with_scale(units["Y"], intensity),
        },
    )


def _points(block: Block, label: str) -> tuple[np.ndarray, np.ndarray]:
    """A comma parts numbers, but some programs write it for decimals too. ##NPOINTS tells."""
    form, _, table = block[label].partition("\n")
    readings = [table]
    if _DECIMAL_COMMA.search(table):
        readings.append(_DECIMAL_COMMA.sub(".", table))
        if any(_DECIMAL_COMMA.search(block.get(name, "")) for name in ("FIRSTX", "LASTX")):
            readings.reverse()
        elif "NPOINTS" not in block and re.search(
            r"\d,\d+[,;]\s+-?\d+,\d+[,;]?\s*\n", table + "\n"
        ):
            raise TableError("may have decimal commas, and has no ##NPOINTS to tell")
    problems = []
    for reading in readings:
        try:
            axis, intensity = _decode(block, label, form.upper(), reading)
        except TableError as problem:
            problems.append(problem)
        else:
            return axis, intensity
    raise problems[0]


def _decode(block: Block, label: str, form: str, table: str) -> tuple[np.ndarray, np.ndarray]:
    if "++" in form:
        intensity = even_values(table, int(_number(block, "NPOINTS")))
        axis = np.linspace(_number(block, "FIRSTX"), _number(block, "LASTX"), len(intensity))
    else:
        width = 3 if re.search(r"XY[WM]", form) else 2
        axis, intensity = assigned_peaks(table) if "ASSIGN" in label else pairs(table, width)
        axis = axis * _number(block, "XFACTOR", 1)
    declared = _number(block, "NPOINTS", len(axis))
    if declared != len(axis):
        raise TableError(f"declares {declared:,.0f} points (##NPOINTS) and holds {len(axis):,}")
    return axis, intensity


def _number(block: Block, label: str, default: float | None = None) -> float:
    text = block.get(label, "").partition("\n")[0]
    if not text and default is not None:
        return default
    try:
        return float(text.replace(",", ".").replace(" ", ""))
    except ValueError:
        raise TableError(f"gives no number for ##{label}") from None

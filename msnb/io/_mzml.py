"""The open XML formats of mass spectra: mzML, and the older mzXML."""

import re
from base64 import b64decode
from collections.abc import Iterator
from io import BytesIO
from xml.etree.ElementTree import Element, iterparse

import numpy as np

from msnb._errors import InputError
from msnb.io import _numpress
from msnb.io._axes import is_peak_list
from msnb.io._files import File, inflate
from msnb.io._sparse import lies_on_a_grid
from msnb.io._spectrum import Spectrum

_NUMBER_TYPES = {
    "64-bit float": "<f8", "32-bit float": "<f4", "16-bit float": "<f2",
    "64-bit integer": "<i8", "32-bit integer": "<i4",
}  # fmt: skip
_NUMPRESS = {
    "ms-numpress linear prediction compression": _numpress.linear_prediction,
    "ms-numpress positive integer compression": _numpress.positive_integer,
    "ms-numpress short logged float compression": _numpress.short_logged_float,
}
_MALDI = re.compile(r"maldi|matrix.assisted|surface.enhanced|seldi", re.IGNORECASE)
_FEWEST_SCANS_OF_A_RUN = 3

Terms = dict[str, str]


def read_mzml(file: File) -> list[Spectrum]:
    """Every scan, in order. One with no mass spectrum, such as a UV trace, has no points."""
    groups: dict[str, Terms] = {}
    spectra, times = [], set()
    acquired, on_spots = "", False
    for event, tag, element in _elements(file):
        if event == "start":
            acquired = element.get("startTimeStamp", acquired)
        elif tag == "referenceableParamGroup":
            groups[element.get("id", "")] = _terms(element, groups)
        elif tag == "instrumentConfiguration":
            on_spots |= any(map(_MALDI.search, _terms(element, groups)))
        elif tag == "spectrum":
            terms = _terms(element, groups)
            _refuse_fragments(file, terms.get("ms level"))
            spectra.append(_mzml_scan(file, element, terms, groups, acquired))
            if len(spectra[-1].axis) and not element.get("spotID"):
                times.add(terms.get("scan start time", terms.get("scan time")))
            if not on_spots:
                _refuse_timed_scans(file, times)
            element.clear()
    return spectra


def read_mzxml(file: File) -> list[Spectrum]:
    """Every scan, in order."""
    spectra, times = [], set()
    centroided, on_spots = None, False
    for event, tag, element in _elements(file):
        if tag == "dataProcessing":
            centroided = element.get("centroided", centroided)
        elif tag == "msIonisation":
            on_spots |= bool(_MALDI.search(element.get("value", "")))
        elif tag == "scan" and event == "end":
            _refuse_fragments(file, element.get("msLevel"))
            spectra.append(_mzxml_scan(file, element, element.get("centroided", centroided)))
            if len(spectra[-1].axis) and not on_spots:
                times.add(element.get("retentionTime"))
                _refuse_timed_scans(file, times)
            element.clear()
    return spectra


def _elements(file: File) -> Iterator[tuple[str, str, Element]]:
    content = file.content().lstrip()
    if b"<!ENTITY" in content:
        raise InputError(
            f"'{file.path}' declares XML entities, as no instrument does. Export it again."
        )
    for event, element in iterparse(BytesIO(content), events=("start", "end")):
        yield event, element.tag.rpartition("}")[2], element


def _refuse_fragments(file: File, level: str | None) -> None:
    if level and int(level) > 1:
        raise InputError(
            f"'{file.path}' holds fragment (MS/MS) scans, as an LC-MS run does, and is not a "
            "profile of one sample. Make a feature table from it first, and read that."
        )


def _refuse_timed_scans(file: File, times: set[str | None]) -> None:
    if len(times - {None}) >= _FEWEST_SCANS_OF_A_RUN:
        raise InputError(
            f"'{file.path}' is an LC-MS run or an infusion: its scans follow one another in time, "
            "and are not samples. Make a feature table from it, or export one averaged spectrum."
        )


def _terms(element: Element, groups: dict[str, Terms]) -> Terms:
    """The vocabulary terms within an element, and those of the groups that it refers to."""
    terms = {}
    for part in element.iter():
        if part.tag.endswith("cvParam"):
            terms[part.get("name", "").lower()] = part.get("value", "")
        elif part.tag.endswith("referenceableParamGroupRef"):
            terms |= groups.get(part.get("ref", ""), {})
    return terms


def _mzml_scan(
    file: File, scan: Element, terms: Terms, groups: dict[str, Terms], acquired: str
) -> Spectrum:
    arrays = {"m/z array": np.empty(0), "intensity array": np.empty(0)}
    if "m/z array" in terms:
        for array in scan.iterfind(".//{*}binaryDataArray"):
            array_terms = _terms(array, groups)
            for name in arrays.keys() & array_terms.keys():
                arrays[name] = _decode(file, array.findtext("{*}binary", ""), array_terms)
    axis, intensity = arrays.values()
    if "centroid spectrum" in terms or "profile spectrum" in terms:
        picked = "centroid spectrum" in terms
    else:
        picked = _looks_picked(axis)
    window = [terms.get(f"scan window {end} limit") for end in ("lower", "upper")]
    polarity = [sign for sign in ("positive", "negative") if f"{sign} scan" in terms]
    return Spectrum(
        axis,
        intensity,
        "table" if picked else "mass-spectra",
        acquired,
        settings={"polarity": " and ".join(polarity)},
        scan_range=_range(*window),
    )


def _decode(file: File, text: str, terms: Terms) -> np.ndarray:
    packed = b64decode(text)
    methods = [
        method for term in terms if "compression" in term for method in term.split(" followed by ")
    ]
    if unknown := set(methods) - {"no compression", "zlib compression", *_NUMPRESS}:
        raise InputError(
            f"'{file.path}' uses {min(unknown)}, which msnb does not read. Convert it again with "
            "zlib, numpress or no compression."
        )
    if "zlib compression" in methods:
        packed = inflate(file.path, packed)
    if not packed:
        return np.empty(0)
    for method in methods:
        if method in _NUMPRESS:
            return _NUMPRESS[method](packed)
    for term, number_type in _NUMBER_TYPES.items():
        if term in terms:
            return np.frombuffer(packed, number_type)
    raise ValueError("an array does not say what type of number it holds")


def _mzxml_scan(file: File, scan: Element, centroided: str | None) -> Spectrum:
    arrays: dict[str, np.ndarray] = {}
    for peaks in scan.iterfind("{*}peaks"):
        packed = b64decode(peaks.text or "") if scan.get("peaksCount") != "0" else b""
        if peaks.get("compressionType") == "zlib":
            packed = inflate(file.path, packed)
        values = np.frombuffer(packed, ">f8" if peaks.get("precision") == "64" else ">f4")
        content = peaks.get("contentType", "m/z-int")
        if content == "m/z-int":
            arrays |= {"m/z": values[::2], "intensity": values[1::2]}
        else:
            arrays[content] = values
    axis = arrays.get("m/z", np.empty(0))
    picked = _looks_picked(axis) if centroided is None else centroided in ("1", "true")
    return Spectrum(
        axis,
        arrays.get("intensity", np.empty(0)),
        "table" if picked else "mass-spectra",
        settings={"polarity": {"+": "positive", "-": "negative"}.get(scan.get("polarity", ""), "")},
        scan_range=_range(scan.get("startMz"), scan.get("endMz")),
    )


def _looks_picked(axis: np.ndarray) -> bool:
    return is_peak_list(axis) and not lies_on_a_grid(axis)


def _range(low: str | None, high: str | None) -> tuple[float, float]:
    if low and high and float(low) < float(high):
        return float(low), float(high)
    return -np.inf, np.inf

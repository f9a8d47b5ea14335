"""A folder or archive of spectra as one study."""

import re

import pandas as pd

from msnb._errors import InputError, listing
from msnb.io._axes import PEAK_NOTE
from msnb.io._bruker import name_and_spot
from msnb.io._files import File
from msnb.io._layout import Place, read_layout, sample_folders
from msnb.io._measurements import Measurements, Options
from msnb.io._spectra import is_spectrum_file, spectra_in
from msnb.io._spectrum import Spectrum
from msnb.io._stacking import on_one_axis
from msnb.io._text_spectrum import NoPointsError
from msnb.parallel import run_tasks

PAPERWORK = re.compile(r"read ?me|licen[cs]e|notes?$|changelog|manifest|(md5|sha\d+)sums?", re.I)


def read_folder(name: str, files: list[File], options: Options) -> Measurements:
    notes: list[str] = []
    places, spectra = _read_files(files, options, notes)
    if not spectra:
        raise InputError(
            f"'{name}' holds no spectra (text, mzML, mzXML, Bruker flex or JCAMP-DX). "
            "Give the folder that has them, or a table by its own name."
        )
    paths = [place.path for place in places]
    axis, X, kind = on_one_axis(paths, spectra, options.kind, notes)
    names, defaults = read_layout(places)
    if "split" in defaults:
        notes.append("The folders give the split.")
    if "subject" in defaults:
        notes.append("Spectra from one spot or one file count as one subject, unless one is given.")
    if all(spectrum.acquired for spectrum in spectra):
        defaults["acquired"] = [spectrum.acquired for spectrum in spectra]
    return Measurements(
        X,
        axis,
        pd.DataFrame(index=names),
        kind,
        notes,
        axis_label=spectra[0].axis_label,
        paths=paths,
        defaults=defaults,
        peak_lists=PEAK_NOTE in notes,
        sample_folders=sample_folders(places) if options.labelled else None,
    )


def _read_files(
    files: list[File], options: Options, notes: list[str]
) -> tuple[list[Place], list[Spectrum]]:
    wanted, ignored = _sort_out(files, options)
    deepest = max((len(file.path.parts) for file in wanted), default=0)

    def read_one(file: File) -> list[Spectrum]:
        try:
            return spectra_in(file, options.decimal)
        except NoPointsError:
            if file.suffix == ".txt" or len(file.path.parts) < deepest:
                return []
            raise

    places, spectra, empty = [], [], []
    # Parsing text holds the GIL, so a second thread would only contend for it.
    contents = run_tasks(read_one, wanted, n_jobs=1, description="Reading")
    for file, scans in zip(wanted, contents, strict=True):
        if not scans:
            ignored.append(str(file.path))
        several = sum(len(scan.axis) > 0 for scan in scans) > 1
        for number, scan in enumerate(scans, 1):
            if len(scan.axis):
                places.append(_place(file, f"#{number}" if several else ""))
                spectra.append(scan)
            else:
                empty.append(f"{file.stem}#{number}")
    if ignored:
        notes.append(f"Not spectra, so ignored: {listing(ignored)}.")
    if empty:
        notes.append(f"Empty scans and UV traces, left out: {listing(empty)}.")
    return places, spectra


def _sort_out(files: list[File], options: Options) -> tuple[list[File], list[str]]:
    """The files to read, and the names of those that someone might miss."""
    bruker = {file.path.parent for file in files if file.path.name == "fid"}
    sheet = options.metadata.name if options.metadata else None
    wanted, ignored = [], []
    for file in files:
        if file.path.name == sheet or (file.path.name != "fid" and bruker & set(file.path.parents)):
            continue
        if is_spectrum_file(file) and not PAPERWORK.match(file.stem.name):
            wanted.append(file)
        else:
            ignored.append(str(file.path))
    return wanted, ignored


def _place(file: File, scan: str) -> Place:
    if file.path.name != "fid":
        return Place(f"{file.stem}{scan}", file.stem)
    name, spot = name_and_spot(file.path)
    return Place(str(name) if name.name else "fid", spot, is_spot=True)

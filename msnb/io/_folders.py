"""A folder or archive of spectra as one matrix."""

import re
from collections import Counter
from dataclasses import dataclass
from pathlib import PurePosixPath

import numpy as np
import pandas as pd

from msnb._errors import InputError, listing
from msnb.io._axes import PEAK_NOTE, bin_peaks, same_axis, shared_axis
from msnb.io._files import File
from msnb.io._measurements import Measurements, Options
from msnb.io._spectra import NoPointsError, Spectrum, is_spectrum_file, spectra_in
from msnb.parallel import run_tasks

_PAPERWORK = re.compile(r"read ?me|licen[cs]e|notes?$|changelog|manifest|(md5|sha\d+)sums?", re.I)
_BRUKER_DEPTH = 4  # spot/replicate/1SLin/fid


@dataclass(frozen=True)
class _Entry:
    path: str
    folders: tuple[str, ...]
    subject: str
    spectrum: Spectrum


def read_folder(name: str, files: list[File], options: Options) -> Measurements:
    entries, ignored = _read_entries(files, options)
    if not entries:
        raise InputError(
            f"'{name}' holds no spectra (text, mzML, mzXML, Bruker flex or JCAMP-DX). "
            "Give the folder that has them, or a table by its own name."
        )
    notes = [f"Not spectra, so ignored: {listing(ignored)}."] if ignored else []
    paths, spectra = [e.path for e in entries], [e.spectrum for e in entries]
    axis, X, kind = _on_one_axis(paths, spectra, options.kind, notes)
    depth = _wrappers([entry.folders for entry in entries])
    labels = ["".join(entry.folders[depth : depth + 1]) for entry in entries]
    names = [
        "/".join(PurePosixPath(e.path).parts[depth + bool(label) :])
        for e, label in zip(entries, labels, strict=True)
    ]
    if len(set(names)) < len(names):
        names = ["/".join(PurePosixPath(path).parts[depth:]) for path in paths]
    defaults = {"label": labels} if any(labels) else {}
    if len({entry.subject for entry in entries}) < len(entries):
        defaults["subject"] = [entry.subject for entry in entries]
        notes.append("Spectra from one spot or one file count as one subject, unless one is given.")
    if all(spectrum.acquired for spectrum in spectra):
        defaults["acquired"] = [spectrum.acquired for spectrum in spectra]
    details = pd.DataFrame(index=names)
    label, binned = spectra[0].axis_label, PEAK_NOTE in notes
    return Measurements(X, axis, details, kind, notes, label, paths, defaults, binned)


def _read_entries(files: list[File], options: Options) -> tuple[list[_Entry], list[str]]:
    by_path = {file.path: file for file in files}
    bruker = {file.path.parent for file in files if file.path.name == "fid"}
    sheet = options.metadata.name if options.metadata else None
    wanted, ignored = [], []
    for file in files:
        if file.path.name == sheet or (file.path.name != "fid" and bruker & set(file.path.parents)):
            continue
        if is_spectrum_file(file) and not _PAPERWORK.match(file.stem.name):
            wanted.append(file)
        else:
            ignored.append(str(file.path))
    deepest = max((len(file.path.parts) for file in wanted), default=0)

    def read_one(file: File) -> list[Spectrum]:
        try:
            return spectra_in(file, by_path.get(file.path.with_name("acqu")))
        except NoPointsError:
            if file.suffix == ".txt" or len(file.path.parts) < deepest:
                return []
            raise

    entries = []
    # Parsing text holds the GIL, so a second thread would only contend for it.
    for file, spectra in zip(
        wanted, run_tasks(read_one, wanted, n_jobs=1, description="Reading"), strict=True
    ):
        path, folders, subject = str(file.stem), file.path.parent.parts, str(file.stem)
        if file.path.name == "fid":
            path = "/".join(file.path.parts[:-2]) or "fid"
            folders = file.path.parts[:-_BRUKER_DEPTH]
            subject = "/".join(file.path.parts[: 1 - _BRUKER_DEPTH]) or path
        if not spectra:
            ignored.append(str(file.path))
        for number, spectrum in enumerate(spectra, 1):
            entry_path = f"{path}#{number}" if len(spectra) > 1 else path
            entries.append(_Entry(entry_path, folders, subject, spectrum))
    return entries, ignored


def _wrappers(folders: list[tuple[str, ...]]) -> int:
    """How many folders wrap the whole study, as an archive's own often does."""
    agree = [len(set(level)) == 1 for level in zip(*folders, strict=False)]
    shared = [*agree, False].index(False)
    return max(0, min(shared, max(map(len, folders)) - 1))


def _on_one_axis(
    paths: list[str], spectra: list[Spectrum], asked: str | None, notes: list[str]
) -> tuple[np.ndarray, np.ndarray, str]:
    axes, intensities = [s.axis for s in spectra], [s.intensity for s in spectra]
    kinds = [spectrum.kind for spectrum in spectra]
    kind = asked or Counter(kinds).most_common(1)[0][0]
    if all(same_axis(axes[0], axis) for axis in axes):
        return axes[0], np.array(intensities), kind
    if asked is None and "table" in kinds and len(set(kinds)) > 1:
        profile = next(path for path, each in zip(paths, kinds, strict=True) if each != "table")
        raise InputError(
            f"'{paths[kinds.index('table')]}' is a list of peaks, or cut short, and '{profile}' is "
            "a whole profile. Export all spectra in the same way."
        )
    if kind == "table" or set(kinds) == {"table"}:
        notes.append(PEAK_NOTE)
        return *bin_peaks(axes, intensities), "table"
    axis = shared_axis(paths, axes)
    notes.append(
        "The axes differ, so the spectra were interpolated over the range that they share."
    )
    X = np.empty((len(spectra), len(axis)))
    for row, spectrum in zip(X, spectra, strict=True):
        row[:] = np.interp(axis, spectrum.axis, spectrum.intensity)
    return axis, X, kind

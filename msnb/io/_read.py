"""`read`: from a path to the reader that suits it."""

from collections.abc import Collection, Sequence
from pathlib import Path

import numpy as np

from msnb._dataset import KINDS, Dataset
from msnb._errors import InputError, check_choice, listing
from msnb.io._files import File, is_collection, list_files
from msnb.io._folders import read_folder
from msnb.io._grid import EXCEL, read_grid
from msnb.io._measurements import Measurements, Options
from msnb.io._names import key
from msnb.io._sheet import read_sheet
from msnb.io._spectra import TEXT, is_spectrum_file
from msnb.io._study import assemble
from msnb.io._tables import read_table


def read(
    path: str | Path,
    label: str | None = None,
    subject: str | None = None,
    batch: str | None = None,
    metadata: str | Path | None = None,
    *,
    drop: Sequence[str] = (),
    covariates: Sequence[str] = (),
    measurements: Sequence[str] = (),
    positive: str | None = None,
    samples_in: str | None = None,
    kind: str | None = None,
    decimal: str | None = None,
    sheet: str | None = None,
    labelled: bool = True,
    known_features: Collection[str] = (),
) -> Dataset:
    """Read a table, or a folder or archive of spectra. The Dataset shows what was understood.

    label, subject, batch: columns of the table or of the sample sheet. The subject may also be
        a regular expression on sample names, whose first group is the subject.
    metadata: a sample sheet, matched by sample name, or the CLS file of a GCT table.
    drop: columns to leave out.
    samples_in, kind, decimal, sheet: settle what the file leaves open: "rows" or "columns";
        "mass-spectra", "spectra" or "table"; "." or ","; the sheet of a workbook.
    labelled: False reads new samples, whose classes are unknown.
    known_features: names to expect, which tell which way round an unlabelled table is.
    """
    for name, value, choices in [
        ("samples_in", samples_in, ("rows", "columns")),
        ("kind", kind, KINDS),
        ("decimal mark", decimal, (".", ",")),
    ]:
        if value is not None:
            check_choice(name, value, choices)
    source, sheet_path = _existing(path), _existing(metadata) if metadata else None
    options = Options(
        label=label,
        subject=subject,
        batch=batch,
        metadata=sheet_path,
        drop=_as_tuple(drop),
        covariates=_as_tuple(covariates),
        measurements=_as_tuple(measurements),
        samples_in=samples_in,
        kind=kind,
        decimal=decimal,
        sheet=sheet,
        labelled=labelled,
        known_features=frozenset(map(key, known_features)),
    )
    is_sheet = sheet_path is not None and sheet_path.suffix.lower() != ".cls"
    rows = read_sheet(sheet_path) if sheet_path and is_sheet else None
    file = File.on_disk(source)
    if is_collection(source):
        found = read_folder(source.name, list_files(source), options)
    elif is_spectrum_file(file) and file.suffix not in TEXT:
        found = read_folder(source.name, [file], options)
    elif file.suffix in (*TEXT, *EXCEL, ".gct", ""):
        grid = read_grid(file, sheet)
        if not labelled and grid.is_one_spectrum():
            found = read_folder(source.name, [file], options)
        else:
            found = read_table(grid, source, rows, options)
    else:
        raise InputError(
            f"msnb does not read '{file.suffix}' files such as '{source.name}'. Give a CSV, TSV, "
            "Excel, GCT or GEO table, or a folder or archive of spectra."
        )
    data = _noting_recodes(assemble(source.name, found, rows, options), found)
    return data.with_positive(positive) if labelled else data


def _as_tuple(names: Sequence[str] | None) -> tuple[str, ...]:
    return (names,) if isinstance(names, str) else tuple(map(str, names or ()))


def recodes_label(data: Dataset) -> np.ndarray:
    """Which columns take one value in each class, and not the same in all."""
    first = [np.flatnonzero(data.y == label)[0] for label in data.classes]
    columns = np.flatnonzero(np.ptp(data.X[first], axis=0) > 0)
    for row, label in zip(data.X, data.y, strict=True):
        columns = columns[row[columns] == data.X[first[data.classes.index(label)], columns]]
    return columns if len(data.y) >= 3 * len(first) else columns[:0]


def _noting_recodes(data: Dataset, found: Measurements) -> Dataset:
    if found.kind != "table" or not len(columns := recodes_label(data)):
        return data
    note = (
        f"{listing(data.features[columns])} only restate(s) the class; "
        "leave out what is no measurement with drop= (--drop)."
    )
    return data.replace(notes=(*data.notes, note))


def _existing(path: str | Path) -> Path:
    found = Path(path).expanduser()
    if not str(path) or not found.exists():
        raise InputError(f"There is no file or folder '{path}'. Check the path.")
    return found.absolute() if found.name not in ("", "..") else found.resolve()

"""The readers of studies, and which of them takes a path. A new format is a function and a row."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from msnb._errors import InputError
from msnb.io._files import File, is_collection, list_files
from msnb.io._folders import PAPERWORK, read_folder
from msnb.io._gct import add_classes, read_gct
from msnb.io._geo import read_geo
from msnb.io._grid import Grid
from msnb.io._measurements import Measurements, Options
from msnb.io._orientation import read_table
from msnb.io._sheet import Sheet
from msnb.io._spectra import TEXT, is_spectrum_file
from msnb.io._workbook import WORKBOOKS, read_grid

TABLES = (*TEXT, *WORKBOOKS, ".gct", ".counts", "")


@dataclass(frozen=True)
class Reader:
    """A format of tables, known by its first cell: a spreadsheet may save it under any suffix."""

    name: str
    suffixes: tuple[str, ...]
    first_cell: str
    read: Callable[[Grid, Sheet | None, Options], Measurements]


# The first that fits is used. Formats of single spectra have their rows in _spectra.py.
READERS = (
    Reader("GCT", TABLES, r"#1[.,][23]$", read_gct),
    Reader("GEO series matrix", TABLES, r"!(Series|Sample)_", read_geo),
    Reader("CSV, TSV, Excel", TABLES, r"", read_table),
)


def read_measurements(path: Path, options: Options) -> tuple[Measurements, Sheet | None]:
    """What a table, a spectrum, a folder or an archive holds, and its sample sheet."""
    if is_collection(path):
        files = list_files(path)
        table = _only_table(files, options)
    else:
        files = [File.on_disk(path)]
        table = files[0] if _is_table(files[0]) else None
        if table is None and not is_spectrum_file(files[0]):
            raise InputError(
                f"msnb does not read '{files[0].suffix}' files such as '{path.name}'. Give a table "
                f"({', '.join(reader.name for reader in READERS)}), or a folder or archive of "
                "spectra."
            )
    grid = None if table is None else read_grid(table, options.sheet)
    sheet = _sample_sheet(path, grid, options)
    may_be_spectrum = not options.labelled or is_collection(path)
    if (
        table is None
        or grid is None
        or (may_be_spectrum and table.suffix in TEXT and grid.is_one_spectrum())
    ):
        return read_folder(path.name, files, options), sheet
    reader = next(
        reader
        for reader in READERS
        if table.suffix in reader.suffixes and re.match(reader.first_cell, grid.row(0)[0])
    )
    found = reader.read(grid, sheet, options)
    if options.labelled and (classes := _cls_file(path, table, files, reader, options)):
        add_classes(found, classes)
    return found, sheet


def _is_table(file: File) -> bool:
    return file.suffix in TABLES and file.path.name != "fid"


def _only_table(files: list[File], options: Options) -> File | None:
    """The table of an archive or folder that holds nothing else to read."""
    sheet = options.metadata.name if options.metadata else None
    readable = [
        file
        for file in files
        if ((_is_table(file) and file.suffix) or is_spectrum_file(file))
        and file.path.name != sheet
        and not PAPERWORK.match(file.stem.name)
    ]
    return readable[0] if len(readable) == 1 and _is_table(readable[0]) else None


def _sample_sheet(path: Path, grid: Grid | None, options: Options) -> Sheet | None:
    if options.metadata is None or options.metadata.suffix.lower() == ".cls":
        return None
    if grid is not None and grid.others and options.metadata == path:
        return Sheet.among(grid.others)
    own = read_grid(File.on_disk(options.metadata))
    return Sheet.among([own, *own.others])


def _cls_file(
    path: Path, table: File, files: list[File], reader: Reader, options: Options
) -> File | None:
    """The CLS file that was given, or else that of a GCT table's own name."""
    if options.metadata is not None:
        return File.on_disk(options.metadata) if options.metadata.suffix.lower() == ".cls" else None
    if reader.read is not read_gct:
        return None
    beside = files if is_collection(path) else map(File.on_disk, sorted(path.parent.iterdir()))
    wanted = f"{table.stem.name}.cls".lower()
    return next((file for file in beside if file.path.name.lower() == wanted), None)

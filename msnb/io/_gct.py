"""GenePattern's GCT tables (1.2 and 1.3), and the CLS files of their classes."""

from dataclasses import replace

import numpy as np

from msnb._errors import InputError, listing
from msnb.io._columns import turned
from msnb.io._files import File
from msnb.io._grid import GAP, Grid
from msnb.io._measurements import Measurements, Options
from msnb.io._sheet import Sheet
from msnb.io._table import measurements_of

_ABSENT = "-666"  # in annotations; among the values it is a number like any other


def read_gct(grid: Grid, sheet: Sheet | None, options: Options) -> Measurements:
    """Line 2 gives the numbers of genes and samples and, in 1.3, of the annotations of each."""
    sizes = list(filter(None, grid.row(1))) if len(grid.rows) > 3 else []
    if len(sizes) not in (2, 4) or not all(size.isdecimal() and len(size) < 10 for size in sizes):
        raise InputError(
            f"'{grid.name}' begins as a GCT file, but lacks the numbers of genes and samples in "
            "line 2, or the table under them. Export it again."
        )
    n_genes, n_samples, n_gene_notes, n_sample_notes = [*map(int, sizes), 1, 0][:4]
    body = grid.take_rows(range(2, len(grid.rows)))
    first, width = 1 + n_gene_notes, body.rows[0].rstrip(GAP + " ").count(GAP) + 1
    held = len(body.rows) - 1 - n_sample_notes, width - first
    if held != (n_genes, n_samples) or min(held) < 1:
        raise InputError(
            f"'{grid.name}' declares {n_genes} genes and {n_samples} samples, and holds "
            f"{held[0]} and {held[1]}. If it was edited, correct line 2; otherwise copy it again."
        )
    check_row_lengths(body, width, 1 + n_sample_notes)
    table = turned(body, 0, range(first, width), range(1, first), options)
    table.name_column = 0
    table.declared_block = np.arange(len(body.rows)) > n_sample_notes
    if table.annotations is not None:
        table.annotations = table.annotations.mask(table.annotations.isin([_ABSENT, -666]))
    found = measurements_of(table, replace(options, kind=options.kind or "table"))
    found.details = found.details.mask(found.details == _ABSENT, "")
    return found


def check_row_lengths(grid: Grid, width: int, start: int) -> None:
    """Refuse a row, from `start` on, whose cells cannot be the `width` that the format says."""
    for row, line in zip(grid.rows[start:], grid.lines[start:], strict=True):
        is_short = grid.separator and row.count(GAP) + 1 < width
        if is_short or row.rstrip(GAP + " ").count(GAP) + 1 > width:
            raise InputError(
                f"'{grid.name}' line {line} has {row.count(GAP) + 1} cells and the header has "
                f"{width}. Mend that line, or copy the file again."
            )


def add_classes(found: Measurements, file: File) -> None:
    """Give the samples the classes of a CLS file, which lists them in order."""
    lines = [line.strip() for line in file.text().splitlines() if line.strip()]
    if lines and lines[0].lower() == "#numeric":
        raise InputError(f"'{file.path}' gives numbers, not classes. Use a categorical CLS file.")
    listed = lines[1].lstrip("# \t") if len(lines) > 2 else ""
    names = _fields(listed)
    labels = [label for line in lines[2:] for label in _fields(line)]
    seen = list(dict.fromkeys(labels))
    if len(labels) != len(found.X) or len(seen) > len(names):
        raise InputError(
            f"'{file.path}' gives {len(labels)} labels in {len(seen)} classes and names "
            f"{len(names)}, and the table has {len(found.X)} samples. Use its own CLS file."
        )
    by_appearance = dict(zip(seen, names, strict=False))
    meaning = _by_name_or_number(seen, names) or by_appearance
    if meaning != by_appearance and seen[0].isdecimal() and seen[0] not in names:
        found.notes.append(
            f"In '{file.path}', the codes {listing(meaning)} were read by their number, as "
            f"{listing(meaning.values())}. GSEA would take them in order of appearance, as "
            f"{listing(by_appearance.values())}; if that is meant, write the names in line 3."
        )
    found.details = found.details.assign(**{"class": [meaning[label] for label in labels]})


def _fields(line: str) -> list[str]:
    return [field.strip() for field in line.split("\t" if "\t" in line else None) if field.strip()]


def _by_name_or_number(seen: list[str], names: list[str]) -> dict[str, str] | None:
    spellings = [
        {name: name for name in names},
        {name.casefold(): name for name in names},
        *({str(code): name for code, name in enumerate(names, start)} for start in (0, 1)),
    ]
    for meaning in spellings:
        for spell in (str, str.casefold):
            if all(spell(label) in meaning for label in seen):
                return {label: meaning[spell(label)] for label in seen}
    return None

"""Which way round a plain table is, and so which reader takes it."""

import math
from collections.abc import Callable, Sequence

import pandas as pd

from msnb._errors import InputError, listing
from msnb.io._columns import read_matched_columns, read_unmatched_columns, with_quantities
from msnb.io._grid import Grid, find_table
from msnb.io._long import read_long
from msnb.io._matching import Match
from msnb.io._measurements import Measurements, Options
from msnb.io._names import (
    AXIS_HEADING,
    FEATURE_HEADING,
    heading_key,
    is_number,
    kept_apart,
    key,
    label_candidates,
    role_of,
)
from msnb.io._paired_axes import read_paired_axes
from msnb.io._sheet import Sheet
from msnb.io._table import Table, measurements_of

_HEADER = -1  # as a place for names, beside the numbers of columns
_NEAR_AN_EDGE = 30  # how far in the classes and the names are looked for


def read_table(grid: Grid, sheet: Sheet | None, options: Options) -> Measurements:
    """A table that does not describe itself. A sheet settles its layout; or else its classes do."""
    whole, grid = grid, find_table(grid)
    above = [whole.row(index) for index in range(whole.lines.index(grid.lines[0]))[-3:]]
    if found := read_paired_axes(grid, above, options) or read_long(grid, options):
        return found
    grid = with_quantities(grid, above)
    if sheet is not None:
        return _read_by_sheet(grid, sheet, options)
    if (options.samples_in or _guess_samples_in(grid, options)) == "columns":
        return read_unmatched_columns(grid, options)
    return measurements_of(Table.of(grid, options.decimal), options)


def _read_by_sheet(grid: Grid, sheet: Sheet, options: Options) -> Measurements:
    header = grid.row(0)
    merits: dict[int, float] = {}
    matches: dict[int, list[Match]] = {}
    for place in _places_for_names(grid, options):
        # Thousands of genes cannot beat a place that has matched, and would take long to try.
        size = len(header) if place == _HEADER else len(grid.rows) - 1
        most = min(size, len(sheet.cells))
        if max(merits.values(), default=0) > most * math.sqrt(most / size):
            continue
        names = header if place == _HEADER else grid.column(place)[1:]
        column, matches[place] = sheet.best_matches([[name] for name in names])
        if matches[place]:
            match = matches[place][0]
            sureness = sheet.weight(column) * (0.9 if match.decoration else 1)
            merits[place] = sureness * match.count * math.sqrt(len(match.rows) / size)
    if not merits:
        raise InputError(
            f"No column of '{sheet.name}' has the sample names of '{grid.name}', whose headings "
            f"end with {listing(header[-3:])} and whose rows begin with "
            f"{listing(grid.some_rows(4).column(0)[1:4])}. Add a column that has them."
        )
    best = [place for place in merits if merits[place] == max(merits.values())]
    if best == [_HEADER]:
        return read_matched_columns(grid, matches[_HEADER], options)
    if _HEADER in best:
        raise InputError(
            f"In '{grid.name}', both the headings and the rows match the names in '{sheet.name}'. "
            "Say where the samples are with samples_in='rows' or 'columns' (--samples-in)."
        )
    table = Table.of(grid, options.decimal)
    table.name_column = max(best, key=lambda index: heading_key(header[index]).startswith("sample"))
    return measurements_of(table, options)


def _places_for_names(grid: Grid, options: Options) -> list[int]:
    """The header and the columns that could hold the samples' names, the shorter first."""
    header, roles = grid.row(0), ("name", "subject", "order")
    columns = [i for i in _edges(len(header)) if i < 3 or role_of(header[i]) in roles]
    if options.samples_in is not None:
        return columns if options.samples_in == "rows" else [_HEADER]
    return [_HEADER, *columns] if len(header) < len(grid.rows) else [*columns, _HEADER]


def _edges(size: int) -> list[int]:
    return sorted({*range(size)[:_NEAR_AN_EDGE], *range(size)[-_NEAR_AN_EDGE:]})


def _guess_samples_in(grid: Grid, options: Options) -> str:
    header, first_column = grid.row(0), grid.column(0)
    if options.known_features:
        starts = grid.some_rows(100).columns(range(min(len(header), 4)))
        down = max(len(options.known_features.intersection(map(key, cells))) for cells in starts)
        across = len(options.known_features.intersection(map(key, header)))
        if across != down:
            return "rows" if across > down else "columns"

    some = grid.some_rows(100) if len(header) < 2000 else grid.some_rows(10)
    by_rows = _label_evidence(header, some.columns, options)
    by_columns = _label_evidence(first_column, lambda rows: list(map(grid.row, rows)), options)
    corner, on_axis = heading_key(header[0]), _count_numbers(header)
    if corner.startswith(("lipid", "metabolite")) and by_rows[1] == ["Class"] and not options.label:
        return "columns"  # a chemical class
    if min(by_rows[0], by_columns[0]) < 2 <= max(by_rows[0], by_columns[0]):
        return "rows" if by_rows[0] > by_columns[0] else "columns"
    names_features = FEATURE_HEADING.fullmatch(corner) or corner == "row id"
    if (names_features or AXIS_HEADING.search(header[0])) and on_axis < len(header) / 2:
        return "columns"
    if by_rows[0] != by_columns[0]:
        return "rows" if by_rows[0] > by_columns[0] else "columns"
    if by_rows[0] and options.labelled:
        raise InputError(
            f"In '{grid.name}', samples could be in rows (classes in {listing(by_rows[1])}) or in "
            f"columns (classes in {listing(by_columns[1])}). Say which with samples_in='rows' or "
            "'columns' (--samples-in)."
        )
    has_axis_down = role_of(header[0]) is None or not corner
    return "columns" if has_axis_down and _count_numbers(first_column) > len(header) else "rows"


def _count_numbers(cells: list[str]) -> int:
    step = max(1, len(cells) // 100)
    return step * sum(map(is_number, cells[::step]))


def _label_evidence(
    headings: list[str], columns_of: Callable[[Sequence[int]], list[list[str]]], options: Options
) -> tuple[int, list[str]]:
    """How surely one of these headings stands over classes (0 to 3), and which."""
    asked = heading_key(options.label) if options.label else None
    words = [i for i, heading in enumerate(headings) if not heading[-1:].isdigit()]
    named = [
        i for i in words if role_of(headings[i]) == "label" or heading_key(headings[i]) == asked
    ]
    indices = sorted({*_edges(len(headings)), *named[:_NEAR_AN_EDGE]})
    columns = [cells[1:] for cells in columns_of(indices)]
    size = max(map(len, columns))
    plausible = {
        heading: cells + [""] * (size - len(cells))
        for heading, cells in zip(kept_apart(headings[i] for i in indices), columns, strict=True)
        if _could_be_classes(heading, cells, asked)
    }
    sureness, names = label_candidates(pd.DataFrame(plausible, dtype=object), options.label)
    if sureness == 2 and not any(map(is_number, plausible[names[0]])):
        return 3, names  # words are surer than codes
    return sureness, names


def _could_be_classes(heading: str, cells: list[str], asked: str | None) -> bool:
    filled = list(filter(None, cells))
    if heading_key(heading) == asked or role_of(heading) == "label":
        return len(set(filled)) <= max(0.7 * len(filled), 1)
    return not any(map(is_number, filled[:5]))

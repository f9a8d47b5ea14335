"""Rows of cells as text, and where among them the table is."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise
from operator import itemgetter

import numpy as np

from msnb._errors import InputError
from msnb.io._names import FEATURE_HEADING, heading_key, is_number, role_of

GAP = "\x1f"  # joins a row's cells: one string a row takes an eighth of the memory of a list
_NEAR = 12  # rows either side of the header that may belong with it


@dataclass(frozen=True)
class Grid:
    """The rows of a file that are not empty, with their line numbers."""

    name: str
    rows: list[str]
    lines: list[int]
    separator: str = ""  # none in a workbook
    notes: tuple[str, ...] = ()
    others: tuple["Grid", ...] = ()  # a workbook's other sheets
    is_square: bool = False  # whether every row is known to be as wide as the first

    @classmethod
    def of(cls, name: str, numbered_rows: Iterable[tuple[int, str]], separator: str = "") -> "Grid":
        """The grid of those rows that hold anything."""
        rows, lines = [], []
        for line, row in numbered_rows:
            if row and not row.isspace():
                rows.append(row)
                lines.append(line)
        return cls(name, rows, lines, separator)

    @property
    def width(self) -> int:
        return self.rows[0].count(GAP) + 1

    def row(self, index: int) -> list[str]:
        return [cell.strip() for cell in self.rows[index].split(GAP)]

    def column(self, index: int) -> list[str]:
        if index == 0:
            return [row.partition(GAP)[0].strip() for row in self.rows]
        return self.columns([index])[0]

    def columns(self, indices: Sequence[int]) -> list[list[str]]:
        """The cells of several columns, in one pass over the rows."""
        if not len(indices):
            return []
        picked = (row.split(GAP) for row in self.take_columns(indices).rows)
        return [list(map(str.strip, column)) for column in zip(*picked, strict=True)]

    def take_rows(self, indices: Iterable[int]) -> "Grid":
        kept = list(indices)
        return replace(self, rows=[self.rows[i] for i in kept], lines=[self.lines[i] for i in kept])

    def take_columns(self, indices: Sequence[int]) -> "Grid":
        """Some columns. The widest stretch that is not wanted is never split into cells."""
        width = max(self.width, max(indices) + 1)
        edges = [-1, *sorted(indices), width]
        before, after = max(pairwise(edges), key=lambda pair: pair[1] - pair[0])
        n_head, n_tail = before + 1, width - after
        pick = itemgetter(*(index if index < n_head else index - width for index in indices))
        rows = []
        for row in self.rows:
            cells = row.split(GAP, n_head)
            if n_tail and (self.is_square or row.count(GAP) + 1 == width):
                cells += row.rsplit(GAP, n_tail)
            elif n_tail or len(cells) < n_head:
                cells = (row.split(GAP) + [""] * width)[:width]
            rows.append(GAP.join(pick(cells)) if len(indices) > 1 else pick(cells))
        return replace(self, rows=rows, is_square=True)

    def some_rows(self, count: int) -> "Grid":
        """The first rows, and about as many more from all the way down."""
        total = len(self.rows)
        spread = range(0, total, max(1, total // count))
        return self.take_rows(sorted({*range(min(count, total)), *spread}))

    def is_one_spectrum(self) -> bool:
        """Whether the middle of the file is pairs of numbers."""
        if FEATURE_HEADING.fullmatch(heading_key(self.row(0)[0])):
            return False
        middle = len(self.rows) // 2
        rows = [list(filter(None, self.row(i))) for i in range(len(self.rows))[middle : middle + 3]]
        pairs = [len(row) == 2 and all(map(is_number, row)) for row in rows]
        return 2 * sum(pairs) > len(pairs)


def find_table(grid: Grid) -> Grid:
    """The table itself, header first: titles above it and remarks within it are left out."""
    spread = range(0, len(grid.rows), max(1, len(grid.rows) // 12))
    filled = [_n_filled(grid.rows[index]) for index in spread]
    width = int(np.percentile(filled, 75, method="higher"))
    if width < 2 or len(grid.rows) < 2:
        raise InputError(
            f"'{grid.name}' holds no table. It needs a header and rows of two or more cells."
        )
    first = next((i for i in range(len(grid.rows)) if _could_be_header(grid, i, width)), 0)
    body = [i for i in range(first + 1, len(grid.rows)) if not _is_remark(grid, i)]
    if not body:
        raise InputError(f"'{grid.name}' has a header and no rows under it. Export it again.")
    table = grid.take_rows([first, *body])
    if table.rows[0].startswith(GAP):  # it may begin in a later column
        margin = min(len(row) - len(row.lstrip(GAP)) for row in table.rows)
        if margin:
            table = replace(table, rows=[row[margin:] for row in table.rows])
    return _squared(_without_grouping_row(_classes_under_header(table, grid)))


def _n_filled(row: str) -> int:
    cells = row.split(GAP)
    return len(cells) - cells.count("") - cells.count(" ")


def _could_be_header(grid: Grid, index: int, width: int) -> bool:
    filled = _n_filled(grid.rows[index])
    if filled >= max(2, width - 1):
        return True
    if grid.rows[index].startswith("#") or filled <= max(1, width / 2):
        return False
    # A title with a few separators in it gives way to a fuller row of text.
    below = grid.row(min(index + 1, len(grid.rows) - 1))
    return _n_filled(GAP.join(below)) < width or any(map(is_number, below))


def _is_remark(grid: Grid, index: int) -> bool:
    row = grid.rows[index]
    if row.startswith("#"):
        return _n_filled(row) < max(2, _n_filled(grid.rows[index - 1]) / 2)
    return not row.lstrip("-=_ " + GAP)


def _classes_under_header(table: Grid, grid: Grid) -> Grid:
    """Move rows that describe the samples from over the headings to under them.

    MS-DIAL indents such rows, with titles like 'Class'. The title goes to the first column.
    """
    start = grid.lines.index(table.lines[0])
    top = grid.take_rows(range(len(grid.rows))[max(0, start - _NEAR) : start + _NEAR])
    margins = [len(row) - len(row.lstrip(GAP)) for row in top.rows]
    titles = [row.lstrip(GAP).partition(GAP)[0] for row in top.rows]
    labels = [i for i, title in enumerate(titles) if margins[i] and role_of(title) == "label"]
    if not labels or not _has_repeats(top.row(labels[0])):
        return table
    margin = margins[labels[0]]
    described = [index for index in range(len(margins)) if margins[index] == margin]
    header = described[-1] + 1
    if described != list(range(described[0], header)) or header + 1 >= len(margins):
        return table
    if not all(cell and not is_number(cell) for cell in top.row(header)[: margin + 1]):
        return table
    body = table.take_rows(i for i, line in enumerate(table.lines) if line > top.lines[header])
    moved = [titles[i] + top.rows[i].replace(titles[i], "", 1) for i in described]
    lines = [top.lines[index] for index in (header, *described)]
    return replace(table, rows=[top.rows[header], *moved, *body.rows], lines=lines + body.lines)


def _has_repeats(cells: list[str]) -> bool:
    filled = list(filter(None, cells))
    return len(set(filled)) < len(filled)


def _without_grouping_row(table: Grid) -> Grid:
    """Deal with a row that groups the headings under it: samples by class, or features by kind."""
    first, second = table.row(0), table.row(1)
    is_grouping = len(set(first)) <= len(first) / 2 and len(set(second)) >= 0.9 * len(second)
    if len(table.rows) < 3 or not is_grouping:
        return table
    if FEATURE_HEADING.fullmatch(heading_key(second[0])) and not first[0]:
        turned = table.take_rows([1, 0, *range(2, len(table.rows))])
        turned.rows[1] = "Class" + turned.rows[1]
        return turned
    if role_of(first[0]) != "label" and any(role_of(cell) == "label" for cell in second[:20]):
        return table.take_rows(range(1, len(table.rows)))
    return table


def _squared(table: Grid) -> Grid:
    """The table with a heading for every cell. A row that may have lost its place is refused."""
    counts = [row.count(GAP) + 1 for row in table.rows]
    if not table.separator:
        return _with_header(table, table.rows[0] + GAP * (max(counts) - counts[0]))
    usual = Counter(counts[1:]).most_common(1)[0][0]
    full = (row for row, count in zip(table.rows, counts, strict=True) if count == usual)
    if usual == counts[0] + 1 and not all(row.rstrip(" ").endswith(GAP) for row in full):
        table = _with_header(table, GAP + table.rows[0])  # R writes no heading over the row names
    width = table.width
    needed = _last_column_of_numbers(table) + 1
    for index in range(1, len(table.rows)):
        if counts[index] > width and any(table.row(index)[width:]):
            remedy = "If a cell holds the separator, put it in quotes"
        elif counts[index] < needed and any(map(is_number, table.row(index)[1:])):
            remedy = "If the file is cut short, export it again; otherwise add the empty cells"
        else:
            continue
        raise InputError(
            f"'{table.name}' line {table.lines[index]} has {counts[index]} cells and the header "
            f"has {width}. {remedy}."
        )
    return replace(table, is_square=set(counts[1:]) == {width})


def _with_header(table: Grid, header: str) -> Grid:
    return replace(table, rows=[header, *table.rows[1:]])


def _last_column_of_numbers(table: Grid) -> int:
    """Rows may stop short of columns of notes, but not of this one."""
    some, last = table.some_rows(5), 0
    for index in range(1, len(some.rows)):
        cells = some.rows[index].split(GAP)[: table.width]
        last = next((i for i in range(len(cells) - 1, last, -1) if is_number(cells[i])), last)
    return last

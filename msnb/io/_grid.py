"""Delimited text and Excel sheets as rows of cells, and cells as numbers."""

import csv
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from io import BytesIO

import numpy as np
from python_calamine import CalamineWorkbook

from msnb._errors import InputError, check_choice
from msnb.io._files import File, check_values, open_zip, reading

EXCEL = (".xlsx", ".xlsm", ".xlsb", ".xls", ".ods")
NUMBER = r"[-+−]?(?:\d+(?:[.,]\d+)?|\.\d+|\d+\.)(?:[eE][-+−]?\d+)?"
_GAP = "\x1f"  # joins a row's cells: one string a row takes an eighth of the memory of a list
_MISSING = {"", "na", "n/a", "#n/a", "n.a.", "nan", "null", "none", "nd", "n.d.", "-", ".", "?"}


@dataclass(frozen=True)
class Grid:
    """The rows of a file that are not empty, with their line numbers."""

    name: str
    rows: list[str]
    lines: list[int]
    separator: str = ""
    notes: tuple[str, ...] = ()

    def row(self, index: int) -> list[str]:
        return [cell.strip() for cell in self.rows[index].split(_GAP)]

    def column(self, index: int) -> list[str]:
        heads = (row.split(_GAP, index + 1) for row in self.rows)
        return [cells[index].strip() if index < len(cells) else "" for cells in heads]

    def part(self, rows: Iterable[int]) -> "Grid":
        kept = list(rows)
        return replace(self, rows=[self.rows[i] for i in kept], lines=[self.lines[i] for i in kept])

    def is_one_spectrum(self) -> bool:
        last = [list(filter(None, self.row(i))) for i in range(len(self.rows))[-3:]]
        return all(len(row) == 2 and all(re.fullmatch(NUMBER, c) for c in row) for row in last)

    def from_header(self) -> "Grid":
        """The table itself: titles above it and remarks within it are left out."""
        filled = [sum(map(bool, self.row(i))) for i in range(min(len(self.rows), 200))]
        width = np.percentile(filled, 75, method="higher")
        if width < 2 or len(self.rows) < 2:
            raise InputError(
                f"'{self.name}' holds no table. It needs a header and rows of two or more cells."
            )
        header = next(
            i
            for i, count in enumerate(filled)
            if count > max(1, width / 2) and (count >= width - 1 or self.rows[i][0] != "#")
        )
        body = [i for i in range(header + 1, len(self.rows)) if not self._is_remark(i)]
        if not body:
            raise InputError(f"'{self.name}' has a header and no rows under it. Export it again.")
        table = self.part([header, *body])
        while all(row.startswith(_GAP) for row in table.rows):  # it began in a later column
            table.rows[:] = [row[1:] for row in table.rows]
        table._square()
        return table

    def numbers(self, decimal: str | None = None) -> tuple[np.ndarray, np.ndarray]:
        """Each cell's value, and whether it is text: neither a number nor a missing value."""
        shape = len(self.rows), self.rows[0].count(_GAP) + 1
        check_values(self.name, *shape)
        values, is_text = np.full(shape, np.nan), np.zeros(shape, dtype=bool)
        swaps = self._number_swaps(decimal)
        for index, row in enumerate(self.rows):
            for old, new in swaps:
                row = row.replace(old, new)
            cells = row.split(_GAP)[: shape[1]]
            parsed: list[float] = []
            remaining = map(float, cells)
            while len(parsed) < len(cells):
                try:
                    parsed.extend(remaining)
                except ValueError:
                    is_text[index, len(parsed)] = cells[len(parsed)].strip().lower() not in _MISSING
                    parsed.append(np.nan)
            values[index, : len(parsed)] = parsed
        return values, is_text

    def _is_remark(self, index: int) -> bool:
        row = self.rows[index]
        is_comment = row.startswith("#") and row.count(_GAP) < self.rows[index - 1].count(_GAP) / 2
        return is_comment or not row.strip("-=_ " + _GAP)

    def _square(self) -> None:
        lengths = [row.rstrip(_GAP + " ").count(_GAP) for row in self.rows]
        if self.rows[0].count(_GAP) + 1 == min(lengths[1:]) == max(lengths):
            self.rows[0] = _GAP + self.rows[0]  # R writes no heading over the row names
            return
        needed, allowed = lengths[0], self.rows[0].count(_GAP)
        for row, length, line in zip(self.rows, lengths, self.lines, strict=True):
            if length > allowed or (0 < row.count(_GAP) < needed):
                raise InputError(
                    f"'{self.name}' line {line} has {length + 1} cells and the header has "
                    f"{needed + 1}. The file is cut short or a cell holds the separator: "
                    "mend that line, or export the file again."
                )

    def _number_swaps(self, decimal: str | None) -> list[tuple[str, str]]:
        # Python would read the name 1_2 as twelve. Unbreakable spaces mark thousands.
        swaps = [("_", "x"), ("−", "-"), ("\xa0", ""), ("\u202f", "")]
        with_commas = [row for row in self.rows if "," in row]

        def first(pattern: str, rows: list[str] = with_commas) -> str | None:
            cell = re.compile(rf"(?:^|{_GAP}) *[-+−]?({pattern})(?:[eE][-+]?\d+)? *(?:{_GAP}|$)")
            sample = rows[:: max(1, len(rows) // 200)]
            return next((m[1] for row in sample if (m := cell.search(row[:100_000]))), None)

        if decimal == "," or (decimal is None and first(r"\d{1,3}(?:\.\d{3})+,\d+")):
            return [*swaps, (".", ""), (",", ".")]
        if decimal == "." or first(r"\d{1,3}(?:,\d{3})+\.\d+|\d{1,3}(?:,\d{3}){2,}"):
            return [*swaps, (",", "")]
        if self.separator == ";" or first(r"\d+,(?:\d{1,2}|\d{4,})|(?:0|\d{4,}),\d+"):
            return [*swaps, (",", ".")]
        if unclear := first(r"\d{1,3},\d{3}"):
            raise InputError(
                f"In '{self.name}', the comma in '{unclear}' could mark decimals or thousands. "
                "Name the decimal mark with decimal=',' or decimal='.' (--decimal)."
            )
        return swaps


def read_grid(file: File, sheet: str | None = None) -> Grid:
    name = str(file.path)
    if file.suffix in EXCEL:
        with reading(name, "workbook"):
            cells, notes = _largest_sheet(file, sheet)
        return replace(_grid(name, enumerate(cells, 1)), notes=notes)
    lines = file.text().splitlines(keepends=True)
    if lines and re.fullmatch(r'"?sep=.?"?\s*', lines[0], re.IGNORECASE):  # Excel's own hint
        lines[0] = ""
    return split_lines(name, lines)


def split_lines(name: str, lines: list[str]) -> Grid:
    separator = find_separator(lines)
    with reading(name, "table"):
        return replace(_grid(name, _split(lines, separator)), separator=separator)


def find_separator(lines: list[str]) -> str:
    """The separator that cuts the most numbers out of a sample of the lines."""
    sample = [line[:4000] for line in lines[:: max(1, len(lines) // 12)] if line.strip()]

    def merit(separator: str) -> tuple[int, bool, float]:
        rows = [line.split(separator.strip(" ") or None) for line in sample]
        cells = [cell.strip().strip('"') for row in rows if len(row) > 1 for cell in row]
        found = sum(bool(re.fullmatch(NUMBER, cell)) for cell in cells)
        return found, 2 * sum(len(row) > 1 for row in rows) > len(rows), found / max(len(cells), 1)

    best = max("\t;,|", key=merit)
    # Spaces also stand inside names, so they separate only where nothing else does so well.
    if merit(best)[1] and not any(re.fullmatch(rf"\s*{NUMBER}( +{NUMBER})+\s*", x) for x in sample):
        return best
    return max(best + " ", key=merit)


def _split(lines: list[str], separator: str) -> Iterator[tuple[int, list[str]]]:
    def consumed() -> Iterator[str]:
        for index, line in enumerate(lines):
            lines[index] = ""  # a large file is held once, not twice
            yield line.strip() if separator == " " else line

    reader = csv.reader(consumed(), delimiter=separator, skipinitialspace=True)
    return ((reader.line_num, cells) for cells in reader)


def _grid(name: str, numbered: Iterable[tuple[int, list[str]]]) -> Grid:
    rows, lines = [], []
    for line, cells in numbered:
        if (row := _GAP.join(cells)).strip():
            rows.append(row)
            lines.append(line)
    if not rows:
        raise InputError(f"'{name}' is empty. Export it again.")
    return Grid(name, rows, lines)


def _largest_sheet(file: File, wanted: str | None) -> tuple[Iterator[list[str]], tuple[str, ...]]:
    content = file.content()
    if file.suffix != ".xls":
        open_zip(file.path, content)
    book = CalamineWorkbook.from_filelike(BytesIO(content))
    if wanted is not None:
        check_choice("sheet", wanted, book.sheet_names)
    sheets = map(book.get_sheet_by_name, [wanted] if wanted else book.sheet_names)
    sheet = max(sheets, key=lambda each: each.height * each.width)
    chosen = wanted is None and len(book.sheet_names) > 1
    notes = (f"Read the largest sheet, '{sheet.name}'; sheet= (--sheet) picks another.",) * chosen
    return (list(map(_cell_text, row)) for row in sheet.to_python(skip_empty_area=False)), notes


def _cell_text(value: object) -> str:
    return repr(value).removesuffix(".0") if isinstance(value, float) else str(value)

"""Excel and OpenDocument workbooks, as a Grid."""

import re
import zipfile
from collections.abc import Sequence
from dataclasses import replace
from io import BytesIO

from python_calamine import (
    CalamineSheet,
    CalamineWorkbook,
    CellError,
    SheetTypeEnum,
    SheetVisibleEnum,
)

from msnb._errors import InputError, check_choice, listing
from msnb.io._delimited import read_delimited
from msnb.io._files import File, open_zip, reading
from msnb.io._grid import GAP, Grid

WORKBOOKS = (".xlsx", ".xlsm", ".xlsb", ".xls", ".ods")
_ZIP, _OLE = b"PK", b"\xd0\xcf\x11\xe0"
_SMALL_AREA = 2_000_000  # cells of a sheet's rectangle, each of which takes 32 bytes even if empty
_FAR_ROWS, _FAR_COLUMNS = 1000, 100  # so many empty ones part a stray cell from the table
_FILLED_CELL = re.compile(rb'<(?:\w+:)?c (?=[^>]*?\br="([A-Z]{1,3})(\d{1,9})")[^>]*(?<!/)>')
_UNCALCULATED = re.compile(rb"</f>(?:<v ?/>|<v></v>)?</c>")


def read_grid(file: File, sheet: str | None = None) -> Grid:
    """The cells of a text file or of a workbook's sheet, by default the one with most numbers."""
    content = file.content() if file.suffix in WORKBOOKS else b""
    # Many programs name their text '.xls'.
    if not content or (file.suffix == ".xls" and not content.startswith((_ZIP, _OLE))):
        return read_delimited(file)
    name, notes = str(file.path), list[str]()
    with reading(name, "workbook"):
        if content.startswith(_ZIP):
            content = _checked(name, content, notes)
        book = CalamineWorkbook.from_filelike(BytesIO(content))
        has_merges = file.suffix != ".ods"
        grids = {
            title: _cells(
                name, book.get_sheet_by_name(title, load_merged_cells=has_merges), has_merges
            )
            for title in _visible_sheets(book, sheet)
        }
    filled = [title for title in grids if grids[title].rows]
    if not filled or (sheet is not None and sheet not in filled):
        raise InputError(f"'{name}' is empty. Export it again, or name another sheet.")
    chosen = sheet or max(filled, key=lambda title: _size(grids[title]))
    if sheet is None and len(filled) > 1:
        notes.append(f"Read the largest sheet, '{chosen}'; sheet= (--sheet) picks another.")
    others = tuple(replace(grids[title], name=title) for title in filled if title != chosen)
    return replace(grids[chosen], notes=tuple(notes), others=others)


def _visible_sheets(book: CalamineWorkbook, wanted: str | None) -> list[str]:
    sheets = [each for each in book.sheets_metadata if each.typ == SheetTypeEnum.WorkSheet]
    if wanted is not None:
        check_choice("sheet", wanted, [each.name for each in sheets])
    return [s.name for s in sheets if s.visible == SheetVisibleEnum.Visible or s.name == wanted]


def _size(grid: Grid) -> int:
    """How many cells are numbers, or begin as numbers do; a row of text counts for one."""
    some = grid.some_rows(20).rows
    numbers = sum(1 + len(re.findall(rf"{GAP}-?\d", row)) for row in some)
    return numbers * len(grid.rows) // len(some)


def _cells(name: str, sheet: CalamineSheet, has_merges: bool) -> Grid:
    rows = list(map(_as_text, sheet.to_python(preserve_errors=True)))
    top, left = sheet.start or (0, 0)
    for (first_row, first), (last_row, last) in sheet.merged_cell_ranges if has_merges else []:
        merged = rows[max(0, first_row - top) : max(0, last_row - top + 1)]
        start, stop = first - left, last - left + 1
        if not merged or not 0 <= start < len(merged[0]):
            continue
        if stop - start > 1 and sum(map(bool, merged[0])) == 1:  # a title
            continue
        for row in merged:
            row[start:stop] = [merged[0][start]] * len(row[start:stop])
    return Grid.of(name, enumerate((GAP.join(row).rstrip(GAP) for row in rows), top + 1))


def _as_text(row: Sequence[object]) -> list[str]:
    return [
        repr(cell).removesuffix(".0") if type(cell) is float else _other_text(cell) for cell in row
    ]


def _other_text(cell: object) -> str:
    if isinstance(cell, str):
        # A space after text such as '4.040' tells it from a number, whose point is a decimal one.
        return f"{cell} " if cell[-4:-3] == "." else cell
    return cell.value if isinstance(cell, CellError) else str(cell)


def _checked(name: str, content: bytes, notes: list[str]) -> bytes:
    """An .xlsx file without its stray cells. These, and formulas with no value, are noted."""
    archive = open_zip(name, content)
    mended, uncalculated = {}, 0
    for part in archive.namelist():
        if re.search(r"worksheets/[^/]+\.xml$", part):
            xml = archive.read(part)
            uncalculated += len(_UNCALCULATED.findall(xml))
            if _area(xml) > max(_SMALL_AREA, len(xml)):
                mended[part] = _without_far_cells(name, xml, notes)
    if uncalculated:
        notes.append(
            f"{uncalculated:,} formulas have no stored value, and read as empty; a spreadsheet "
            "stores their values when it saves the file."
        )
    if not mended:
        return content
    copy = BytesIO()
    with zipfile.ZipFile(copy, "w") as target:
        for part in set(archive.namelist()):
            target.writestr(part, mended.get(part) or archive.read(part))
    return copy.getvalue()


def _area(xml: bytes) -> int:
    """At least the number of cells in the rectangle from A1 that holds all of a sheet."""
    letters = set(re.findall(rb' r="([A-Z]{2,3})', xml))
    rows = re.findall(rb'row [^>]*?\br="(\d{1,9})"', xml)
    return max(map(_column_number, letters), default=26) * max(map(int, rows), default=1)


def _column_number(letters: bytes) -> int:
    return sum((letter - ord("A") + 1) * 26**power for power, letter in enumerate(letters[::-1]))


def _without_far_cells(name: str, xml: bytes, notes: list[str]) -> bytes:
    cells = list(_FILLED_CELL.finditer(xml))
    last_row = _end_of_run({int(cell[2]) for cell in cells}, _FAR_ROWS)
    last_column = _end_of_run(set(map(_column_number, {cell[1] for cell in cells})), _FAR_COLUMNS)
    far = [c for c in cells if int(c[2]) > last_row or _column_number(c[1]) > last_column]
    places = listing((cell[1] + cell[2]).decode() for cell in far or cells[-1:])
    if len(far) > 100 or last_row * last_column > max(_SMALL_AREA, 4 * len(xml)):
        raise InputError(
            f"'{name}' has cells scattered as far as {places}. Copy the table into a new workbook."
        )
    for cell in reversed(far):
        end = xml.index(b"c>", cell.end()) + len(b"c>")
        xml = xml[: cell.start()] + xml[end:]
    if far:
        notes.append(f"Ignored, as far from the table: cells {places}.")
    return xml


def _end_of_run(used: set[int], gap: int) -> int:
    """The last of the numbers that come before the first wide gap."""
    end = min(used, default=0)
    for number in sorted(used):
        if number > end + gap:
            break
        end = number
    return end

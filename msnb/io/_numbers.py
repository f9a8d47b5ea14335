"""Cells of text as numbers, in whichever way the file writes them."""

import re
import unicodedata
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import lru_cache
from io import BytesIO
from itertools import pairwise

import numpy as np
import pandas as pd

from msnb._errors import InputError
from msnb.io._files import check_values
from msnb.io._grid import GAP, Grid

NUMBER, EMPTY, TEXT, NOT_DETECTED, ERROR = range(5)

_EMPTY = {
    "", "na", "n/a", "#n/a", "n.a.", "n.a", "<na>", "nan", "null", "none", "nd", "n.d.", "n.d",
    "n/d", "-", "--", "–", "—", ".", "?", "missing",
}  # fmt: skip
_NOT_DETECTED = re.compile(
    r"[<≤]=? ?(-?[\d.]+(e[-+]?\d+)?|l?lo[dq]|[mi]?[dqr]l|oor|min|limit)( .*)?"
    r"|b\.?(l\.?[qd]|[dq]\.?l|lo[dq])\.?|l?lo[dq]|oor ?<|n[./]?[fq]\.?|filtered|undetermined"
    r"|(un|not |non-?)detect(ed|able)?|not (found|quantified)|below .*|no peak"
)
_ERROR = re.compile(r"#[a-z/0_]+[!?]|#n/?[avd]|#+")  # '#DIV/0!', in any language
# With spaces or apostrophes between its thousands, a percent sign, or as an upper limit.
_DRESSED_NUMBER = re.compile(
    r"([>≥]=? ?)?(?P<number>[-+]?(\d{1,3}([ '’]\d{3})+|\d+)(\.\d*)?(e[-+]?\d+)?)"
    r"(?P<percent>\s?%)?"
)
_NAME = re.compile(r"[A-Za-z_|]+\d")
_PLAIN_CELL = re.compile(r"-?\d+\.?\d*(e[-+]?\d+)?|na|nan|", re.IGNORECASE)
_EDGE = 50  # columns at either end, among which names and classes are expected
_BATCH = 500_000  # cells


@dataclass(frozen=True)
class Cells:
    """Each cell's value, which is NaN unless its kind is NUMBER."""

    values: np.ndarray
    kinds: np.ndarray


def parse(grid: Grid, decimal: str | None = None) -> Cells:
    """The cells of a grid, as wide as its first row."""
    shape = len(grid.rows), grid.width
    check_values(grid.name, *shape)
    values, kinds = np.full(shape, np.nan), np.zeros(shape, dtype=np.uint8)
    plain = _plain_spelling(grid, decimal)
    start, stop = _plain_stretch(grid, plain)
    step = max(1, _BATCH // shape[1])
    for first in range(0, shape[0], step):
        regular = {}  # rows cut into the cells before the stretch, the stretch, and those after
        for index, row in enumerate(map(plain, grid.rows[first : first + step]), first):
            cells = row.split(GAP, start)
            if stop < shape[1]:
                cells[-1:] = cells[-1].rsplit(GAP, shape[1] - stop)
            if (grid.is_square or row.count(GAP) + 1 == shape[1]) and _is_all_plain(cells[start]):
                regular[index] = cells
            else:
                cells = row.split(GAP)[: shape[1]]
                values[index, : len(cells)], kinds[index, : len(cells)] = _cell_by_cell(cells)
        rows, columns = list(regular), [*range(start + 1), *range(stop, shape[1])]
        for column, part in zip(columns, zip(*regular.values(), strict=True), strict=False):
            if column == start:
                values[rows, start:stop], kinds[rows, start:stop] = _in_bulk(part)
            else:
                values[rows, column], kinds[rows, column] = _mostly_names(part)
    kinds[np.isnan(values) & (kinds == NUMBER)] = EMPTY
    return Cells(values, kinds)


def _plain_stretch(grid: Grid, plain: Callable[[str], str]) -> tuple[int, int]:
    """The widest run of columns of plain numbers in the last rows, as (start, stop)."""
    texts = {0, grid.width}
    for row in grid.rows[-2:]:
        cells = plain(row).split(GAP)[: grid.width]
        edges = {*range(len(cells))[:_EDGE], *range(len(cells))[-_EDGE:]}
        texts |= {index for index in edges if not _PLAIN_CELL.fullmatch(cells[index])}
    before, stop = max(pairwise(sorted(texts)), key=lambda pair: pair[1] - pair[0])
    return min(before + 1, stop - 1), stop


def _is_all_plain(cells: str) -> bool:
    return not cells.encode().translate(None, b"0123456789.-+eENAna" + GAP.encode())


def _in_bulk(rows: Sequence[str]) -> tuple[np.ndarray, np.ndarray]:
    """Rows of plain numbers, through pandas' parser, which is thrice as fast as `float`."""
    text = GAP.join(["0", *rows, "0"])  # as one column, so that width costs nothing
    try:
        column = pd.read_csv(
            BytesIO(text.encode()),
            lineterminator=GAP,
            header=None,
            dtype=float,
            skip_blank_lines=False,
        )
        values, kinds = column.to_numpy(), np.full(len(column), NUMBER, dtype=np.uint8)
    except ValueError:  # a date, say
        values, kinds = _cell_by_cell(text.split(GAP))
    return values[1:-1].reshape(len(rows), -1), kinds[1:-1].reshape(len(rows), -1)


def _mostly_names(cells: Sequence[str]) -> tuple[np.ndarray, np.ndarray]:
    values, kinds = np.full(len(cells), np.nan), np.full(len(cells), TEXT, dtype=np.uint8)
    others = [index for index, cell in enumerate(cells) if not _NAME.match(cell)]
    values[others], kinds[others] = _cell_by_cell([cells[index] for index in others])
    return values, kinds


def _cell_by_cell(cells: list[str]) -> tuple[np.ndarray, np.ndarray]:
    values: list[float] = []
    kinds = np.full(len(cells), NUMBER, dtype=np.uint8)
    if "_" in "".join(cells):
        cells = [cell.replace("_", "x") for cell in cells]  # Python reads the name 1_2 as twelve
    remaining = map(float, cells)
    while len(values) < len(cells):
        try:
            values.extend(remaining)
        except ValueError:
            value, kinds[len(values)] = _other_cell(cells[len(values)])
            values.append(value)
    return np.array(values), kinds


@lru_cache(maxsize=256)
def _other_cell(cell: str) -> tuple[float, int]:
    """The value and kind of a cell that `float` does not take."""
    said = unicodedata.normalize("NFKC", cell).strip().lower().replace("−", "-")
    if said in _EMPTY:
        return np.nan, EMPTY
    if number := _DRESSED_NUMBER.fullmatch(said):
        digits = re.sub(r"[^-+.\de]", "", number["number"])
        return float(digits) / (100 if number["percent"] else 1), NUMBER
    if _NOT_DETECTED.fullmatch(said):
        return np.nan, NOT_DETECTED
    return np.nan, ERROR if _ERROR.fullmatch(said) else TEXT


def _plain_spelling(grid: Grid, decimal: str | None) -> Callable[[str], str]:
    """What rewrites a row with decimal points and no thousands marks."""
    thousands = {".": ",", ",": ".", None: ""}[decimal] or _thousands_mark(grid)
    if thousands == ",":
        return lambda row: re.sub(r",(?=\d{3}(?!\d))", "", row) if "," in row else row
    if thousands == "." and grid.separator:
        return lambda row: re.sub(r"\.(?=\d{3}(?!\d))(?<!\b0\.)", "", row).replace(",", ".")
    if thousands == ".":  # a workbook's own numbers keep their decimal points
        return lambda row: re.sub(r"\.(?=\d{3}(\.\d{3})*[, ])(?<!\b0\.)", "", row).replace(",", ".")
    return lambda row: row.replace(",", ".")


def _thousands_mark(grid: Grid) -> str:
    """The comma, the point, or nothing if either marks decimals. What is unclear is asked."""
    commas, dots = _rows_with(grid, ","), _rows_with(grid, ".")
    if _find(r"\d{1,3}(\.\d{3})+,\d+", commas):
        return "."
    if _find(r"\d{1,3}(,\d{3})+\.\d+", commas):
        return ","
    comma_is_decimal = _find(_decimal(","), commas)
    dot_is_decimal = not grid.separator or _find(_decimal(r"\."), dots)
    if comma_is_decimal:
        return "" if dot_is_decimal and grid.separator else "."
    if _find(r"[1-9]\d{0,2}(,\d{3}){2,}", commas) and grid.separator != ";":
        return ","
    if not dot_is_decimal and _find(r"[1-9]\d{0,2}(\.\d{3}){2,}", dots):
        return "."
    unclear = _find(r"\d{1,3},\d{3}", commas)
    if unclear and grid.separator == ";" and not _beside_whole_numbers(grid, ","):
        unclear = None
    if not unclear and not dot_is_decimal and grid.separator != ",":
        unclear = _beside_whole_numbers(grid, r"\.")
    if unclear:
        raise InputError(
            f"In '{grid.name}', the mark in '{unclear}' could part decimals or thousands. "
            "Name the decimal mark with decimal=',' or decimal='.' (--decimal)."
        )
    return ""


def _decimal(mark: str) -> str:
    """Numbers in which the mark cannot be one of thousands."""
    whole = r"(\d+|\d{1,3}([ '’\xa0\u202f]\d{3})+)"
    return rf"({whole}?{mark}(\d{{1,2}}|\d{{4,}})|(0|\d{{4,}}){mark}\d+|\d{mark}\d+[eE][-+]?\d+)"


def _rows_with(grid: Grid, mark: str) -> list[str]:
    rows = [row for row in grid.rows if mark in row]
    return [row[:20_000] for row in rows[:: max(1, len(rows) // 200)]]


def _find(pattern: str, rows: list[str]) -> str | None:
    """The first cell that is such a number."""
    cell = re.compile(rf"{GAP} *[-+−]?({pattern})([eE][-+]?\d+)? *%?{GAP}")
    return next((match[1] for row in rows if (match := cell.search(f"{GAP}{row}{GAP}"))), None)


def _beside_whole_numbers(grid: Grid, mark: str) -> str | None:
    """A cell such as 2.626, if one such as 980 shares both a row and a column with the like."""
    some = grid.some_rows(50)
    rows = [some.row(index)[:200] for index in range(1, len(some.rows))]
    pattern = re.compile(rf"-?\d{{1,3}}{mark}\d{{3}}")
    marked = [
        (i, j) for i, row in enumerate(rows) for j, c in enumerate(row) if pattern.fullmatch(c)
    ]
    columns = {j for _, j in marked}
    for row in (rows[i] for i in sorted({i for i, _ in marked})):
        if any(re.fullmatch(r"-?[1-9]\d{0,2}", row[j]) for j in columns if j < len(row)):
            return next(cell for cell in row if pattern.fullmatch(cell))
    return None

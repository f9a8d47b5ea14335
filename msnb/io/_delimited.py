"""Text with a separator between its cells, as a Grid."""

import csv
import re
from collections import Counter
from collections.abc import Iterator

from msnb._errors import InputError
from msnb.io._files import File
from msnb.io._grid import GAP, Grid
from msnb.io._names import is_number

_SEPARATORS = "\t;,|"  # of equally good ones, the earlier is less likely to stand inside a cell
_QUOTED = re.compile(r'"[^"]*"')


def read_delimited(file: File) -> Grid:
    text = file.text()
    lines = text.split("\n" if "\n" in text else "\r")
    del text  # a large file is held once, not twice
    name = str(file.path)
    if re.fullmatch(r'"?sep=.?"?\s*', lines[0], re.IGNORECASE):  # Excel's own hint
        lines[0] = ""
    if re.match(r"\s*<(\?xml|!doctype|html|table)", lines[0], re.IGNORECASE):
        raise InputError(
            f"'{name}' is a web page or XML. Open it in a spreadsheet and save it as CSV or .xlsx."
        )
    separator = _find_separator(lines)
    grid = Grid.of(name, _split(name, lines, separator), separator)
    if not grid.rows:
        raise InputError(f"'{name}' is empty. Export it again.")
    return grid


def _find_separator(lines: list[str]) -> str:
    """Of the separators that most lines have equally often, that which cuts out most numbers."""
    spread = lines[:: -max(1, len(lines) // 400)]
    filled = [line for line in spread if line.strip("\r\t;,| ") and not line.startswith("#")]
    sample = filled[:: max(1, len(filled) // 20)] or [""]
    unquoted = [_QUOTED.sub("", line) for line in sample]

    def is_regular(separator: str) -> bool:
        count, n_lines = Counter(line.count(separator) for line in unquoted).most_common(1)[0]
        return count > 0 and 2 * n_lines > len(sample)

    def numbers(separator: str | None) -> list[bool]:
        cells = (cell for line in sample for cell in line[:2000].split(separator))
        return [is_number(cell.strip().strip('"')) for cell in cells]

    common = [each for each in _SEPARATORS if 2 * sum(each in x for x in unquoted) > len(sample)]
    if "\t" in common and any(numbers("\t")):
        return "\t"
    candidates = list(filter(is_regular, common)) or common
    by_spaces = numbers(None)
    if not candidates:
        return max(_SEPARATORS + " ", key=lambda each: sum(each in line for line in unquoted))
    top = lines[:20]  # a decimal comma is in every row, but not in the header
    best = max(candidates, key=lambda each: (sum(numbers(each)), sum(each in x for x in top)))
    # Spaces also stand inside names, so they separate only where nothing else does so well.
    if sum(by_spaces) > max(sum(numbers(best)) + len(sample) / 2, len(by_spaces) / 2):
        return " "
    return best


def _split(name: str, lines: list[str], separator: str) -> Iterator[tuple[int, str]]:
    """Each line's number and its cells, joined by GAP. `lines` is emptied on the way."""

    def consumed() -> Iterator[tuple[int, str]]:
        for index, line in enumerate(lines):
            lines[index] = ""
            for part in line.split("\r") if "\r" in line else (line,):
                if part:
                    yield index + 1, part.strip() if separator == " " else part

    remaining = consumed()
    for number, line in remaining:
        if '"' not in line:
            yield (
                number,
                GAP.join(line.split()) if separator == " " else line.replace(separator, GAP),
            )
            continue
        continued = _continued(line, remaining)
        try:
            cells = next(csv.reader(continued, delimiter=separator, skipinitialspace=True))
        except csv.Error:
            raise InputError(
                f"'{name}' line {number} opens a quotation mark that is not closed (within 131,072 "
                "characters). Close it, or remove it."
            ) from None
        yield number, GAP.join(cells)


def _continued(line: str, remaining: Iterator[tuple[int, str]]) -> Iterator[str]:
    """A line, and as many more as a quoted cell of several lines asks for."""
    yield line
    for _, text in remaining:
        yield " " + text
    raise csv.Error("the file ends within a cell")

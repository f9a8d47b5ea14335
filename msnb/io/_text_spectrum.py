"""A spectrum as two columns of text, with whatever an instrument writes above and below them."""

import csv
import re
from collections import Counter
from dataclasses import replace
from itertools import groupby, takewhile

import numpy as np

from msnb._errors import InputError
from msnb.io._axes import in_order, is_peak_list, kind_of_axis
from msnb.io._files import File
from msnb.io._sparse import omits_zeros
from msnb.io._spectrum import INTENSITY_UNIT, Spectrum, with_scale

_NUMBER = r"[-+−]?(?:\d{1,3}(?:[ '’\xa0\u202f]\d{3})+[\d.,]*|[.,]?\d[\d.,]*(?<!,))(?:e[-+−]?\d+)?"
_IS_NUMBER = re.compile(_NUMBER, re.IGNORECASE)
_IS_VALUE = re.compile(rf"{_NUMBER}|[-+]?inf|nan|#?n/?a", re.IGNORECASE)
_PLAIN_NUMBER = re.compile(r"-?\d+\.?\d*(e[-+]?\d+)?", re.IGNORECASE)
_NOT_AVAILABLE = re.compile(r"#?\bn/?a\b", re.IGNORECASE)
_GROUPING = re.compile(r"(?<=\d)[ '’\xa0\u202f](?=\d{3}\b)")  # as in 1 250
_ONLY_DECIMAL = {
    mark: re.compile(rf"[{mark}]((?!\d{{3}}\b)|(?<=\b0.)|(?<=\d{{4}}.)|(?<=[{other}]\d{{3}}.))")
    for mark, other in (".,", ",.")
}
_NO_POSITION = re.compile(r"|nan|-?inf(inity)?|n/?a|#\w+[!/].*", re.IGNORECASE)
_LONGEST_LINE = 1000  # that is looked at
_LINE_OF_TEXT = re.compile(r'\n[ \t"]*[^-+−\d\s.,;|"#]')
_STARTS_WITH_NUMBER = re.compile(r'^[ \t"]*[-+−]?[.,]?\d.*', re.MULTILINE)
_SEPARATORS = ("\t", ";", "|", " ", ", ", ",")
_INTENSITY_UNITS = {
    "absorbance": re.compile(r"\babs(orbance)?\b", re.IGNORECASE),
    "transmittance": re.compile(r"\btransmittance\b|% ?T\b", re.IGNORECASE),
}


class NoPointsError(InputError):
    """A text file with no pair of numbers in it, which may be someone's notes."""


def read_text_spectrum(file: File, decimal: str | None = None) -> list[Spectrum]:
    """The one spectrum of a text file."""
    text = file.text()
    if "\r" in text:
        text = text.replace("\r\n", "\n").replace("\r", "\n")
    separator = _separator(text)
    if separator is None:
        raise NoPointsError(
            f"'{file.path}' holds no pairs of numbers. Export it again, or remove it."
        )
    start = next(m.start() for m in _STARTS_WITH_NUMBER.finditer(text) if _point(m[0], separator))
    ends_in_a_point = _point(text[-200:].rstrip().rpartition("\n")[2], separator)
    footer = None if ends_in_a_point else _LINE_OF_TEXT.search(text, start)
    end = footer.start() if footer else len(text)
    points = _plain_points(file, text[start:end], separator, decimal)
    if points is None or _are_more_points(text[end:].split("\n"), separator, points[:, 0]):
        points = _points_among_text(file, text.split("\n"), separator, decimal)
    axis, intensity = _two_columns(file, points)
    heading = text[:start].rstrip()
    last_heading = heading.rpartition("\n")[2]
    if _has_lost_its_position(last_heading, separator, axis):
        raise _bad_line(file, heading.split("\n"), heading.count("\n") + 1)
    units = [unit for unit, said in _INTENSITY_UNITS.items() if said.search(last_heading)]
    kind = kind_of_axis(np.sort(axis, kind="stable"), heading)
    settings = {INTENSITY_UNIT: with_scale(" or ".join(units), intensity)}
    spectrum = Spectrum(axis, intensity, kind, settings=settings)
    return [replace(spectrum, kind="mass-spectra") if omits_zeros(spectrum) else spectrum]


def _separator(text: str) -> str | None:
    """What parts the numbers in most of a few lines from all through the file."""
    found = (_STARTS_WITH_NUMBER.search(text, len(text) * part // 9) for part in range(9))
    lines = [match[0] for match in found if match]
    merits = [sum(bool(_point(line, each)) for line in lines) for each in _SEPARATORS]
    return _SEPARATORS[np.argmax(merits)] if any(merits) else None


def _cells(line: str, separator: str) -> list[str]:
    line = re.split(r"\s#\s", line[:_LONGEST_LINE])[0]
    if separator == ",":  # which quotes may hide
        cells = next(csv.reader([line], skipinitialspace=True), [])
    else:
        cells = line.replace('"', "").split(None if separator == " " else separator)
    return [cell.strip() for cell in cells]


def _point(line: str, separator: str) -> list[str]:
    """The cells of numbers with which a line begins, if there are two or more."""
    numbers = list(takewhile(_IS_VALUE.fullmatch, filter(None, _cells(line, separator))))
    return numbers if len(numbers) > 1 and _IS_NUMBER.fullmatch(numbers[0]) else []


def _has_lost_its_position(line: str, separator: str, axis: np.ndarray) -> bool:
    """Whether a line is like 'n/a,12.5', and not a heading like 'Points,40' or pandas' ',0'."""
    first, second, *_ = [*_cells(line, separator), "", ""]
    if not _IS_NUMBER.fullmatch(second) or (first, second) == ("", "0"):
        return False
    numbers = re.findall(r"(?<!\w)\d+", first)[:1]
    return bool(_NO_POSITION.fullmatch(first)) or _are_more_points(numbers, separator, axis)


def _plain_points(file: File, body: str, separator: str, decimal: str | None) -> np.ndarray | None:
    """The quick way, for lines of numbers, which may all end in a remark."""
    first = body.partition("\n")[0]
    width = len(_point(first, separator))
    columns = range(width) if any(_cells(first, separator)[width:]) else None
    if separator == "," and re.match(r'\s*"[-+]?\d+,\d', body):  # commas within quoted numbers
        body = body.replace('",', " ").replace(',"', " ")
    elif separator == "," and '"' in body and re.search(r'"[-+]?\d+,\d', body):
        return None
    elif separator != " ":
        if _GROUPING.search(body[:2000] + body[-2000:]):
            return None
        body = body.replace(separator, " ")
    try:
        body = _with_decimal_points(file, body.replace('"', " "), separator, decimal)
        return np.loadtxt(body.split("\n"), usecols=columns, ndmin=2)
    except ValueError:  # a doubtful mark too, since it may lie in a footer
        return None


def _with_decimal_points(file: File, body: str, separator: str, decimal: str | None) -> str:
    """Numbers as Python writes them. A mark parts decimals if somewhere it can do nothing else."""
    marks = [mark for mark in ".," if mark in body]
    decimals = [decimal] if decimal else [m for m in marks if _ONLY_DECIMAL[m].search(body)]
    if marks and not decimals:
        columns = zip(*map(str.split, body.strip().splitlines()), strict=False)
        if any(map(_mixes_whole_numbers, columns)) or ("," in marks and separator != ";"):
            raise InputError(
                f"In '{file.path}', the '{marks[-1]}' in numbers could part decimals or thousands. "
                "Name the decimal mark with decimal=',' or decimal='.' (--decimal)."
            )
        decimals = marks
    for mark in set(marks) - set(decimals):
        body = re.sub(rf"[{mark}](?<!\b0.)(?<!\d{{4}}.)(?=\d{{3}}\b)", "", body)
    return body.replace(",", ".").replace("−", "-")


def _mixes_whole_numbers(column: tuple[str, ...]) -> bool:
    """Whether a column has both the likes of 980 and of 2.626."""
    whole = [cell.lstrip("-").isdigit() for cell in column if cell[-1].isdigit()]
    return any(whole) and not all(whole)


def _points_among_text(
    file: File, lines: list[str], separator: str, decimal: str | None
) -> np.ndarray:
    """The longest run of points. What is around it is a header or a footer, unless it fits on."""
    cells = {
        number: _point(line, separator)
        for number, line in enumerate(lines, 1)
        if line.strip(' \t,;|"') and not line.lstrip().startswith("#")
    }
    runs = [list(run) for has, run in groupby(cells, lambda number: bool(cells[number])) if has]
    main = max(runs, key=len)
    width, _ = Counter(len(cells[number]) for number in main).most_common(1)[0]
    if len(cells[main[0]]) != width and len(main) > 5:  # a header that is all numbers
        main = main[1:]
    if odd := [number for number in main if len(cells[number]) != width]:
        raise _bad_line(file, lines, odd[0])
    body = "\n".join(_GROUPING.sub("", "\t".join(cells[number])) for number in main)
    rows = _with_decimal_points(file, body, separator, decimal).split("\n")
    points = np.empty((len(main), width))
    for index, row in enumerate(rows):
        try:
            points[index] = [float(cell) for cell in _NOT_AVAILABLE.sub("nan", row).split("\t")]
        except ValueError:
            raise _bad_line(file, lines, main[index]) from None

    above = [number for number in cells if number < main[0]]
    below = [number for number in cells if number > main[-1]]
    # Above the points a lone number is often their count. Below, the file was cut there.
    pairs_above = [lines[number - 1] for number in above if separator in lines[number - 1].strip()]
    if _are_more_points(pairs_above, separator, points[:, 0]):
        raise _bad_line(file, lines, above[-1])
    if _are_more_points([lines[number - 1] for number in below], separator, points[:, 0]):
        raise _bad_line(file, lines, below[0])
    return points


def _are_more_points(lines: list[str], separator: str, axis: np.ndarray) -> bool:
    """Whether lines begin with positions that carry the axis on, or with a second axis."""
    firsts = [line.strip().split(separator)[0].strip(' "').replace(",", ".") for line in lines]
    positions = np.array(list(filter(_PLAIN_NUMBER.fullmatch, firsts)), dtype=float)
    beyond = np.maximum(positions - axis.max(), axis.min() - positions)
    reach = 3 * np.abs(np.diff(axis)).max(initial=0)
    adjoin = ((beyond > 0) & (beyond <= reach)).any()
    lie_further_on = (beyond > 0).sum() >= 5 and in_order(positions)
    are_as_many = sum(bool(_point(line, separator)) for line in lines) >= max(3, len(axis) / 2)
    return bool(adjoin or lie_further_on or are_as_many)


def _bad_line(file: File, lines: list[str], number: int) -> InputError:
    return InputError(
        f"'{file.path}' line {number} stands among the points, and is not a position and an "
        f"intensity: '{lines[number - 1][:40]}'. Mend that line, and keep one spectrum in a file."
    )


def _two_columns(file: File, points: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    if points.shape[1] == 3 and points[0, 0] in (0, 1) and (np.diff(points[:, 0]) == 1).all():
        points = points[:, 1:]  # R and pandas number the rows
    if points.shape[1] != 2:
        raise InputError(
            f"'{file.path}' has {points.shape[1]} columns of numbers. Keep only the position and "
            "the intensity, and do not use a comma both between them and for decimals."
        )
    if _is_heading(points):
        points = points[1:]
    axis, intensity = points.T
    if not in_order(axis) and in_order(intensity) and not is_peak_list(intensity):
        return intensity, axis
    return axis, intensity


def _is_heading(points: np.ndarray) -> bool:
    """Whether the first row is whole numbers, such as '0,1', far off an otherwise smooth axis."""
    if len(points) < 6 or (points[0] % 1).any():
        return False
    steps = np.abs(np.diff(points[:, 0]))
    is_smooth = in_order(points[1:, 0]) and not is_peak_list(points[1:, 0])
    spans_zeros = not points[:2, 1].any()
    return bool(is_smooth and steps[0] > 20 * steps[1:].max() > 0 and not spans_zeros)

"""The data tables of JCAMP-DX, after McDonald and Wilks 1988, Appl Spectrosc 42:151."""

import re
from contextlib import suppress
from dataclasses import dataclass, field

import numpy as np

# In the compressed forms a letter stands for a number's sign and first digit, and says whether
# that number is a value, a difference from the last value, or how often the last item occurs.
_VALUE = dict(zip("@ABCDEFGHIabcdefghi", [*range(10), *range(-1, -10, -1)], strict=True))
_DIFFERENCE = dict(zip("%JKLMNOPQRjklmnopqr", _VALUE.values(), strict=True))
_REPEAT = dict(zip("STUVWXYZs", range(1, 10), strict=True))

_PLAIN_ITEM = re.compile(r"[-+]?(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?|[^\s,;]")
_COMPRESSED_ITEM = re.compile(r"[-+]?\d*\.\d+[eE][-+]\d+|[^\s,;][\d.]*")


class TableError(ValueError):
    """Why a table cannot be decoded, as the end of a sentence about its file."""


@dataclass
class _Lines:
    """The lines of a table as they are decoded."""

    positions: list[float] = field(default_factory=list)
    values: list[float] = field(default_factory=list)
    checks: list[int] = field(default_factory=list)  # the values that repeat the line before


def even_values(table: str, n_points: int) -> np.ndarray:
    """The values of an (X++(Y..Y)) table, in which each line begins with a position."""
    lines = None
    if not re.search(r"[@%A-DF-Za-df-s]", table):
        with suppress(TableError):
            lines = _plain_lines(table)
    # 'E' is both an exponent and a compressed 5, so there the count of points decides.
    if lines is None or (len(lines.values) != n_points and "e" in table.lower()):
        lines = _compressed_lines(table, n_points)
    steps = np.diff(lines.positions)
    if (steps > 0).any() and (steps < 0).any():
        raise TableError("has data lines that are out of order")
    return _without_checks(lines, n_points)


def pairs(table: str, width: int) -> np.ndarray:
    """Positions and values, in two rows, from a table that has `width` items for each point."""
    items = re.findall(r"[^\s,;()]+", table)
    if len(items) % width:
        raise TableError("has a position without its intensity")
    return np.array([[_number(item) for item in items[column::width]] for column in (0, 1)])


def assigned_peaks(table: str) -> np.ndarray:
    """Positions and heights, in two rows, from entries such as '(27.0, 1.0,, <7>)'."""
    entries = re.findall(r"\(([^,()]+),([^,()]*)", re.sub(r"<[^<>]*>", "", table))
    points = [(_number(position), _number(height.strip() or "?")) for position, height in entries]
    return np.reshape(points, (-1, 2)).T


def _number(item: str) -> float:
    try:
        return np.nan if item == "?" else float(item)
    except ValueError:
        raise TableError(f"has '{item[:20]}' among its numbers") from None


def _plain_lines(table: str) -> _Lines:
    lines = _Lines()
    for line in table.splitlines():
        if items := _PLAIN_ITEM.findall(line):
            lines.positions.append(_number(items[0]))
            lines.values.extend(map(_number, items[1:]))
    return lines


def _compressed_lines(table: str, n_points: int) -> _Lines:
    lines = _Lines()
    values = lines.values
    difference: float | None = None  # of the last item, if it was one
    for line in table.splitlines():
        items = _COMPRESSED_ITEM.findall(line)
        if len(items) < 2:
            continue
        lines.positions.append(_number(items[0]))
        if items[1][0] in _REPEAT or items[1][0] in _DIFFERENCE:
            if not values:
                raise TableError("has data that begin with no value")
        elif difference is not None:
            lines.checks.append(len(values))
        for item in items[1:]:
            letter, digits = item[0], item[1:]
            if letter in _DIFFERENCE:
                difference = _number(f"{_DIFFERENCE[letter]}{digits}")
                values.append(values[-1] + difference)
            elif letter in _REPEAT:
                count = _number(f"{_REPEAT[letter]}{digits}")
                if len(values) + count - 1 > n_points + len(lines.positions):
                    raise TableError(f"has more points than the {n_points:,} that it declares")
                for _ in range(int(count) - 1):
                    values.append(values[-1] + (difference or 0))
            else:
                difference = None
                values.append(_number(f"{_VALUE[letter]}{digits}" if letter in _VALUE else item))
    return lines


def _without_checks(lines: _Lines, n_points: int) -> np.ndarray:
    """After a line that ends in a difference, the next begins with the same value again."""
    values, checks = np.array(lines.values), np.array(lines.checks, dtype=int)
    failed = checks[np.abs(values[checks] - values[checks - 1]) > 1e-6]
    if len(failed) and len(values) == n_points:  # the program that wrote it gives no checks
        return values
    for check in failed:
        is_placeholder = check == len(values) - 1 and values[check] == 0  # as SpectraFile writes
        if not is_placeholder:
            raise TableError(
                f"fails its own check: a data line ends in {values[check - 1]:.10g}, and the "
                f"next gives that value as {values[check]:.10g}"
            )
    return np.delete(values, checks)

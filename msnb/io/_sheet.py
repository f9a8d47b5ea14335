"""Sample sheets, and which sample each of their rows describes."""

from collections import Counter
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass

import pandas as pd

from msnb._errors import InputError, listing
from msnb.io._grid import Grid, find_table
from msnb.io._matching import Match, match_decorated, match_plainly, sample_key
from msnb.io._measurements import Measurements, Options
from msnb.io._names import find_column, heading_key, is_number, kept_apart, role_of


@dataclass(frozen=True)
class Sheet:
    """A sample sheet: its file's name, and its cells as text."""

    name: str
    cells: pd.DataFrame

    @classmethod
    def of(cls, grid: Grid) -> "Sheet":
        table = find_table(grid)
        columns = table.columns(range(table.width))
        if (
            table.width > len(table.rows)
            and _has_label(columns[0])
            and not _has_label(table.row(0))
        ):
            columns = list(map(list, zip(*columns, strict=True)))  # a column for each sample
        headings = kept_apart(column[0] for column in columns)
        cells = dict(zip(headings, (column[1:] for column in columns), strict=True))
        return cls(grid.name, pd.DataFrame(cells, dtype=object).drop_duplicates(ignore_index=True))

    @classmethod
    def among(cls, grids: Sequence[Grid]) -> "Sheet":
        """The first of a workbook's sheets that has a heading for classes, or else its first."""
        for grid in grids:
            with suppress(InputError):  # a sheet of notes holds no table
                sheet = cls.of(grid)
                if _has_label(sheet.cells):
                    return sheet
        return cls.of(grids[0])

    def best_matches(self, aliases: Sequence[Sequence[str]]) -> tuple[str, list[Match]]:
        """The column that names most samples, and its equally good ways of doing so.

        Each sample has a list of aliases, of which the last is its own name.
        """
        names = [each[-1] for each in aliases]
        found = {c: [match_plainly(aliases, self.cells[c].tolist())] for c in self.cells}
        most = max(self.weight(column) * found[column][0].count for column in found)
        if most < min(len(names), len(self.cells)):
            for column in filter(self._could_be_decorated, found):
                decorated = match_decorated(names, self.cells[column].tolist())
                count = max((match.count for match in decorated), default=0)
                if count > max(found[column][0].count, 1):
                    found[column] = _distinct([m for m in decorated if m.count == count])
        column = max(found, key=lambda each: self.weight(each) * found[each][0].count)
        return column, found[column] if found[column][0].count else []

    def weight(self, column: str) -> float:
        """How far a column's matches count: run orders and row numbers match by accident."""
        if role_of(column) == "name" and heading_key(column).startswith(("sample", "file", "spec")):
            return 1.0
        if not self._holds_numbers(column):
            return 0.99 if role_of(column) == "name" else 0.98
        return 0.5 if role_of(column) in ("name", "subject") and heading_key(column) else 0.25

    def _holds_numbers(self, column: str) -> bool:
        return all(map(is_number, filter(None, self.cells[column].tolist())))

    def _could_be_decorated(self, column: str) -> bool:
        return self.weight(column) >= 0.5 and self.cells[column].nunique() > len(self.cells) * 0.8


def _has_label(headings: Iterable[str]) -> bool:
    return "label" in map(role_of, headings)


def _distinct(matches: list[Match]) -> list[Match]:
    by_rows: dict[frozenset[tuple[int, int]], Match] = {}
    for match in matches:
        by_rows.setdefault(frozenset(match.rows.items()), match)
    return list(by_rows.values())


def join_sheet(found: Measurements, sheet: Sheet, options: Options) -> pd.DataFrame:
    """The sheet's row for each sample, matched by name and never by position."""
    names = [str(each) for each in found.details.index]
    aliases = [_aliases(name, path) for name, path in zip(names, found.paths or names, strict=True)]
    column, matches = sheet.best_matches(aliases)
    if len(matches) != 1:
        raise InputError(
            f"No column of '{sheet.name}' has the sample names, such as {listing(names, 3)}. "
            "Add one that gives them in full."
        )
    rows, entries = matches[0].rows, sheet.cells[column].tolist()
    if role_of(column) is None and sample_key(column) in map(sample_key, names):
        raise InputError(
            f"'{sheet.name}' begins with the sample '{column}', not with headings. "
            "Add a first row such as 'Sample,Group'."
        )
    repeats = Counter(map(sample_key, entries))
    if clashing := {entries[row] for row in rows.values() if repeats[sample_key(entries[row])] > 1}:
        raise InputError(
            f"'{sheet.name}' has differing rows for {listing(sorted(clashing))}. Keep one row for "
            "each sample, naming files by their path where names repeat."
        )
    if absent := [name for position, name in enumerate(names) if position not in rows]:
        found.notes.append(f"Not in '{sheet.name}': {listing(absent, 50)}.")
    if unused := list(filter(None, sheet.cells[column].drop(list(rows.values())))):
        found.notes.append(f"In '{sheet.name}' but not in the data: {listing(unused, 50)}.")

    matched = [entries[rows[i]] if i in rows else name for i, name in enumerate(names)]
    if matches[0].count < len(rows):
        found.notes.append(f"Samples that share a row of '{sheet.name}' count as one subject.")
        found.defaults["subject"] = matched
    elif found.paths is None and matches[0].decoration:
        names = matched
    elif found.paths and "#" in "".join(names):
        found.defaults.pop("subject", None)  # the sheet tells a file's spectra apart
    joined = sheet.cells.reindex([rows.get(i) for i in range(len(names))]).fillna("")
    declared = map(heading_key, options.not_measurements)
    if role_of(column) in (None, "name") and heading_key(column) not in declared:
        joined = joined.drop(columns=column)
    own = found.details[[c for c in found.details if find_column(joined, c) is None]]
    return pd.concat([joined.set_axis(own.index), own], axis=1).set_axis(names)


def _aliases(name: str, path: str) -> list[str]:
    """A sample's path, its name, and then the file and folders that hold it, nearest first."""
    if "/" not in path and "#" not in path:
        return [path, name]
    parts = path.split("/")
    holders = [
        path.split("#")[0].split("/"),
        *(parts[:end] for end in range(len(parts) - 1, 0, -1)),
    ]
    tails = ["/".join(each[start:]) for each in [parts, *holders] for start in range(len(each))]
    return [path, name, *tails, name]

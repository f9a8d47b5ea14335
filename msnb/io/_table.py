"""A table with its samples in rows, parted into measurements and what describes the samples."""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field

import numpy as np
import pandas as pd

from msnb._errors import InputError, listing
from msnb._roles import MEASUREMENT, Role, is_identifier, is_technical, typed
from msnb.io._axes import in_order, is_peak_list
from msnb.io._block import find_measurements
from msnb.io._features import annotations_from_sheets, axis_or_names, is_no_analyte, with_names
from msnb.io._grid import Grid
from msnb.io._measurements import Measurements, Options
from msnb.io._names import AXIS_HEADING, heading_key, kept_apart, key, role_of
from msnb.io._numbers import EMPTY, ERROR, NOT_DETECTED, NUMBER, TEXT, parse

_MOST_OTHER_COLUMNS = 1000


@dataclass
class Table:
    """The cells of a grid, turned if need be so that a row is a sample."""

    grid: Grid
    is_turned: bool
    headings: list[str]
    positions: np.ndarray  # the headings as numbers
    values: np.ndarray
    kinds: np.ndarray
    notes: list[str] = field(default_factory=list)
    axis_title: str = ""  # what the headings are, if the first of them does not say
    name_column: int | None = None
    declared_block: np.ndarray | None = None  # the measurements, where the format says which
    annotations: pd.DataFrame | None = None  # a row for each heading

    @classmethod
    def of(cls, grid: Grid, decimal: str | None, is_turned: bool = False) -> "Table":
        cells = parse(grid, decimal)
        values, kinds = (
            (cells.values.T, cells.kinds.T) if is_turned else (cells.values, cells.kinds)
        )
        headings = grid.column(0) if is_turned else grid.row(0)
        return cls(grid, is_turned, headings, values[0], values[1:], kinds[1:], list(grid.notes))

    def text(self, columns: Sequence[int]) -> list[list[str]]:
        """The cells of some columns, as the file has them."""
        if not self.is_turned:
            return [cells[1:] for cells in self.grid.columns(columns)]
        size = len(self.values)
        return [(self.grid.row(index)[1:] + [""] * size)[:size] for index in columns]

    def line(self, row: int, column: int) -> int:
        return self.grid.lines[column if self.is_turned else row + 1]


def measurements_of(table: Table, options: Options) -> Measurements:
    """What the table holds. Its `notes` gain what was understood."""
    _take_axis_row(table)
    is_value = (table.kinds == NUMBER) | (table.kinds == NOT_DETECTED)
    is_text = table.kinds == TEXT
    measured = _measured_columns(table, is_value, is_text, options)
    dropped = measured & _named(table.headings, options.drop)
    has_values = (is_value & measured).any(axis=1)
    if not (has_values.any() or options.known_features) or not (measured & ~dropped).any():
        raise InputError(
            f"'{table.grid.name}' holds no columns of numbers. Give a table of measurements."
        )
    is_sample = has_values
    if not options.labelled:  # a new sample must be answered for, even if it is empty
        is_sample = has_values | (
            (table.kinds != EMPTY).any(axis=1) & ~(is_text & measured).any(axis=1)
        )
    _refuse_stray_text(table, is_text & (measured & ~dropped), has_values)

    has_cells = (is_value | is_text).any(axis=0)
    details = _details(table, np.flatnonzero((~measured & has_cells) | dropped))
    roles = {table.headings[index]: Role(MEASUREMENT) for index in np.flatnonzero(dropped)}
    details = _by_sample_name(table, details, is_sample, roles, options)
    if left_out := details.index[~is_sample & is_text.any(axis=1)].tolist():
        table.notes.append(f"Left out, holding no numbers: {listing(left_out, 50)}.")
    if empty := [
        table.headings[i] for i in np.flatnonzero(~measured & ~has_cells) if table.headings[i]
    ]:
        table.notes.append(f"Left out, as empty: {listing(empty, 20)}.")
    columns = _analytes(table, np.flatnonzero(measured & ~dropped), options)
    _refuse_missing_headings(table, details, columns)
    found = _block(table, np.flatnonzero(is_sample), columns, details[is_sample], options)
    found.roles = roles
    return found


def _named(
    headings: list[str], names: Sequence[str], spelling: Callable[[str], str] = heading_key
) -> np.ndarray:
    """Which headings are among the names: as typed, or failing that as `spelling` has them."""
    exact = set(names).intersection(headings)
    found = np.array([heading in exact for heading in headings])
    if loose := {spelling(name) for name in names if name not in exact}:
        found |= [spelling(heading) in loose for heading in headings]
    return found


def _take_axis_row(table: Table) -> None:
    """Use a row of positions under the header, such as Raman shifts, as the headings."""
    if len(table.values) < 2 or np.isfinite(table.positions).mean() > 0.5:
        return
    on_axis = np.isfinite(table.values[0])
    axis, below = table.values[0, on_axis], table.values[1, on_axis]
    if len(np.unique(axis)) < max(5, len(axis)) or not in_order(axis):
        return
    titles = [cells[0] for cells in table.text(np.flatnonzero(table.kinds[0] == TEXT)[:2].tolist())]
    is_named = any(AXIS_HEADING.search(title) for title in titles)
    if not is_named and (
        len(axis) < 20 or len(titles) > 1 or in_order(below) or is_peak_list(axis)
    ):
        return
    table.positions = np.where(on_axis, table.values[0], np.nan)
    for index in np.flatnonzero(on_axis):
        table.headings[index] = f"{table.positions[index]:.12g}"
    table.axis_title = " ".join([*titles, "axis"])
    table.values[0], table.kinds[0] = np.nan, EMPTY
    table.notes.append("The axis is the row under the header.")


def _measured_columns(
    table: Table, is_value: np.ndarray, is_text: np.ndarray, options: Options
) -> np.ndarray:
    headings = table.headings
    n_values, n_texts = is_value.sum(axis=0), is_text.sum(axis=0)
    declared = _named(headings, options.not_measurements)
    names_samples = np.zeros(len(headings), dtype=bool)
    if table.is_turned or table.name_column is not None:
        names_samples[table.name_column or 0] = True
    if table.declared_block is not None:
        measured = table.declared_block.copy()
    else:
        is_other = n_texts > n_values
        for index in np.flatnonzero(is_other & (n_values > 1))[:50].tolist():
            is_other[index] = not _is_numbers_and_one_word(table, index)
        numeric = ~is_other & (n_values > 0) & ~declared & ~names_samples
        is_other |= declared & ~_named(headings, options.covariates)
        measured = find_measurements(headings, table.values, numeric, is_other)
        if not options.labelled:  # new samples may all lack a feature
            for index in np.flatnonzero(n_values + n_texts == 0):
                measured[index] = role_of(headings[index]) is None
    for name in options.measurements:
        named = _named(headings, [name])
        if not n_values[named].any():
            raise InputError(
                f"'{table.grid.name}' has no column of numbers '{name}' to be a measurement. "
                "Check the name."
            )
        measured |= named
    if options.known_features:
        measured |= [key(heading) in options.known_features for heading in headings]
    return measured & ~declared & ~names_samples


def _is_numbers_and_one_word(table: Table, column: int) -> bool:
    """Whether a column looks like an analyte that mostly has some word for 'not detected'."""
    cells, kinds = np.array(table.text([column])[0], dtype=object), table.kinds[:, column]
    numbers = cells[kinds == NUMBER]
    return len(set(cells[kinds == TEXT])) == 1 and len(set(numbers)) == len(numbers)


def _refuse_stray_text(table: Table, is_stray: np.ndarray, rows: np.ndarray) -> None:
    is_stray[~rows] = False
    if is_stray.any():
        row, column = map(int, np.unravel_index(is_stray.argmax(), is_stray.shape))
        raise InputError(
            f"'{table.grid.name}' line {table.line(row, column)} has "
            f"'{table.text([column])[0][row]}' for '{table.headings[column]}', which otherwise "
            "holds numbers. Make it a number or leave it empty, or leave that feature out with "
            "drop= (--drop)."
        )


def _details(table: Table, columns: np.ndarray) -> pd.DataFrame:
    """The columns that are no features, as text."""
    if len(columns) > _MOST_OTHER_COLUMNS:
        raise InputError(
            f"'{table.grid.name}' has {len(columns):,} columns that hold no measurements, such as "
            f"{listing([table.headings[i] for i in columns[-3:]])}. Remove them; or, if the table "
            "was read the wrong way round, give samples_in= (--samples-in)."
        )
    texts = table.text(columns.tolist())
    for index, cells in zip(columns, texts, strict=True):
        if role_of(table.headings[index]) is None:  # 1,234.5 as the measurements were read
            for row in np.flatnonzero(table.kinds[:, index] == NUMBER):
                if not cells[row].isalnum() and index != 0:
                    cells[row] = f"{table.values[row, index]:.15g}"
    headings = kept_apart(table.headings[index] for index in columns)
    details = dict(zip(headings, texts, strict=True))
    return pd.DataFrame(details, index=range(len(table.values)), dtype=object)


def _by_sample_name(
    table: Table,
    details: pd.DataFrame,
    is_sample: np.ndarray,
    roles: dict[str, Role],
    options: Options,
) -> pd.DataFrame:
    """The details under their samples' names, which leave the columns unless they have a role."""
    if table.name_column is not None:
        column: str | None = table.headings[table.name_column]
    else:
        column = _guess_name_column(
            details[is_sample].drop(columns=list(roles), errors="ignore"), options
        )
    given = details[column].tolist() if column in details else [""] * len(details)
    details = details.set_axis([name or f"sample {row + 1}" for row, name in enumerate(given)])
    if column is None or column not in details or role_of(column) == "subject":
        return details
    if heading_key(column) in map(heading_key, options.not_measurements):
        return details
    roles[column] = Role("name")
    return details.drop(columns=column)


def _guess_name_column(details: pd.DataFrame, options: Options) -> str | None:
    def could_name(heading: str) -> bool:
        values = typed(details[heading])
        if role_of(heading) not in (None, "subject", "order"):
            return False
        if values.dtype != object:
            return role_of(heading) == "subject" or (
                role_of(heading) is None and is_identifier(heading, values)
            )
        return role_of(heading) == "order" or not is_technical(heading)

    declared = {heading_key(name) for name in (options.label, *options.covariates) if name}
    headings = [str(heading) for heading in details if heading_key(heading) not in declared]
    named = [heading for heading in headings if role_of(heading) == "name"]
    proper = [heading for heading in named if heading_key(heading).startswith("sample")]
    first = [heading for heading in headings[:1] if could_name(heading)]
    for heading in proper + named + first:
        if details[heading].nunique() > len(details) / 2:
            return heading
    unique = (
        h for h in headings[:5] if details[h].is_unique and len(details) > 3 and could_name(h)
    )
    return next(iter(proper), None) or next(unique, None)


def _analytes(table: Table, columns: np.ndarray, options: Options) -> np.ndarray:
    if np.isfinite(table.positions[columns]).all() and table.annotations is None:
        return columns
    aside = is_no_analyte(table.headings, table.annotations)
    for index in np.flatnonzero(aside) if options.known_features or options.measurements else []:
        heading = table.headings[index]
        aside[index] = (
            key(heading) not in options.known_features and heading not in options.measurements
        )
    if aside[columns].all() or not aside[columns].any():
        return columns
    names = [table.headings[index] for index in columns[aside[columns]]]
    table.notes.append(
        f"Set aside, as decoys, contaminants or totals: {len(names):,} features, "
        f"{listing([name[:40] for name in names], 3)}."
    )
    return columns[~aside[columns]]


def _refuse_missing_headings(table: Table, details: pd.DataFrame, columns: np.ndarray) -> None:
    echoed = [heading for heading in details if heading and heading in set(details[heading])]
    positions = table.positions[columns]
    if echoed and np.isfinite(positions).all() and not in_order(positions):
        raise InputError(
            f"'{table.grid.name}' begins with a sample, not with headings: '{echoed[0]}' "
            "stands where one should. Put the headings in the first row or column."
        )


def _block(
    table: Table, rows: np.ndarray, columns: np.ndarray, details: pd.DataFrame, options: Options
) -> Measurements:
    headings = [table.headings[index] for index in columns]
    if repeated := [heading for heading, count in Counter(headings).items() if count > 1]:
        table.notes.append(f"Repeated feature headings, all kept: {listing(sorted(repeated))}.")
    title = table.axis_title or table.headings[0]
    features, kind = axis_or_names(
        table.grid.name, headings, table.positions[columns], title, options.kind
    )
    if kind != "table":
        order = np.argsort(features, kind="stable")
        columns, features = columns[order], features[order]
    X, kinds = table.values[np.ix_(rows, columns)], table.kinds[np.ix_(rows, columns)]
    if n_below := np.count_nonzero(kinds == NOT_DETECTED):
        # Zero stands for 'not detected' only on a scale that has nothing below it.
        value, reading = (np.nan, "missing") if (X < 0).any() else (0.0, "0")
        X[kinds == NOT_DETECTED] = value
        table.notes.append(f"{n_below:,} values were not detected, and read as {reading}.")
    if n_errors := np.count_nonzero(kinds == ERROR):
        table.notes.append(f"{n_errors:,} cells hold spreadsheet errors, and read as missing.")
    if table.annotations is not None:
        annotations: pd.DataFrame | None = table.annotations.iloc[columns]
    else:
        annotations = annotations_from_sheets(table.grid.others, features)
    if annotations is not None:
        annotations = with_names(annotations, features)
    return Measurements(X, features, details, kind, table.notes, annotations=annotations)

"""Long tables, which have a row for each sample and feature, made wide."""

import re
from dataclasses import replace

import numpy as np
import pandas as pd

from msnb._errors import InputError
from msnb.io._block import describes_subject
from msnb.io._columns import quantity_rank
from msnb.io._features import read_annotations
from msnb.io._files import check_values
from msnb.io._grid import GAP, Grid
from msnb.io._measurements import Measurements, Options
from msnb.io._names import AXIS_HEADING, FEATURE_HEADING, heading_key, is_number, role_of
from msnb.io._table import Table, measurements_of

_WIDEST = 100
_RUN = re.compile(r"(r )?(run|(raw )?file ?(name)?|replicate ?name)|sample( ?(id|name))?")
_VALUE = re.compile(
    r"\b(values?|conc(entration)?|counts?|expression|npx|signal|response|amount|level|tpm|fpkm"
    r"|absorbance|normali[sz]ed|result|ct|cq)\b"
)


def read_long(grid: Grid, options: Options) -> Measurements | None:
    """The table pivoted, or None if it is not a long one."""
    header = grid.row(0)
    if not 3 <= len(header) <= _WIDEST or options.samples_in is not None:
        return None
    values = _value_columns(grid, options)
    features = _feature_columns(header, values, options) if values else []
    samples = _sample_columns(grid, values) if features else []
    if not samples:
        return None
    codes = _codes(grid, sorted({*samples, *features, *values}))
    samples.sort(key=lambda index: (not _names_runs(header[index]), -codes[index].max()))
    pairs = [
        (sample, feature)
        for feature in features
        for sample in samples
        if _cross(codes[sample], codes[feature], _fewest_features(header, feature, values))
    ]
    for sample, feature in pairs:
        cell = codes[sample] * (codes[feature].max() + 1) + codes[feature]
        for value in values:
            if _determines(cell, codes[value]) and not _determines(codes[sample], codes[value]):
                return _pivot(grid, (sample, feature, value), options)
    if not pairs or not _names_features(header[pairs[0][1]]):
        return None
    if by_visit := _with_runs(grid, pairs[0][0]):
        return read_long(by_visit, options)
    raise InputError(
        f"'{grid.name}' is a long table with several values of '{header[values[0]]}' for one "
        f"'{header[pairs[0][0]]}' and '{header[pairs[0][1]]}'. Give each run its own name in a "
        "column 'Run', or pivot it. If each row is a sample, give samples_in='rows' (--samples-in)."
    )


def _with_runs(grid: Grid, sample: int) -> Grid | None:
    """The table with a column 'Run' that tells a subject's visits apart, if it lacks only that."""
    header = grid.row(0)
    visits = [
        index
        for index, heading in enumerate(header)
        if (describes_subject(heading) or role_of(heading) == "label")
        and not _names_values(heading)
    ]
    if not visits or role_of(header[sample]) != "subject" or any(map(_names_runs, header)):
        return None
    names = [row.replace(GAP, " ") for row in grid.take_columns([sample, *visits]).rows]
    names[0] = "Run"
    return replace(
        grid, rows=[name + GAP + row for name, row in zip(names, grid.rows, strict=True)]
    )


def _codes(grid: Grid, columns: list[int]) -> dict[int, np.ndarray]:
    """Each column's cells, numbered in order of first appearance."""
    codes = {}
    for start in range(0, len(columns), 8):  # a few at a time, since a cell takes 60 bytes
        some = columns[start : start + 8]
        for index, cells in zip(some, grid.columns(some), strict=True):
            codes[index] = pd.factorize(np.array(cells[1:], dtype=object))[0]
    return codes


def _names_features(heading: str) -> bool:
    return bool(FEATURE_HEADING.fullmatch(heading_key(heading)) or AXIS_HEADING.match(heading))


def _names_runs(heading: str) -> bool:
    return bool(_RUN.fullmatch(heading_key(heading)))


def _names_values(heading: str) -> bool:
    said = heading_key(heading)
    return quantity_rank(said) < quantity_rank("") or bool(_VALUE.search(said))


def _value_columns(grid: Grid, options: Options) -> list[int]:
    """The columns that could hold the measurements, the likeliest first."""
    columns = grid.some_rows(20).columns(range(grid.width))
    keys = [heading_key(cells[0]) for cells in columns]
    numeric = [
        index
        for index, cells in enumerate(columns)
        if any(map(is_number, cells[1:]))
        and keys[index] not in map(heading_key, options.not_measurements)
        and role_of(cells[0]) is None
        and not _names_features(cells[0])
        and not (describes_subject(cells[0]) and not _names_values(cells[0]))
    ]
    if asked := [i for i in numeric if keys[i] in map(heading_key, options.measurements)]:
        return asked
    if len(numeric) == 1:
        return numeric
    named = [index for index in numeric if _names_values(keys[index])]
    if len({re.sub(r"\d+", "", keys[index]) for index in named}) < len(named) - 2:
        return []  # 'Intensity 1' to 'Intensity 30' are the columns of a wide table
    return sorted(named, key=lambda index: quantity_rank(keys[index]))


def _feature_columns(header: list[str], values: list[int], options: Options) -> list[int]:
    declared = set(map(heading_key, options.not_measurements))
    keys = {i: heading_key(heading) for i, heading in enumerate(header) if i not in values}
    free = [index for index in keys if keys[index] not in declared]
    named = [index for index in free if _names_features(header[index])]
    if named or len(values) > 1 or len(header) > 8:
        return named
    return [i for i in free if role_of(header[i]) is None or keys[i] in ("name", "target")]


def _sample_columns(grid: Grid, values: list[int]) -> list[int]:
    """The columns that could name the samples: headed so or first, and full of repeats."""
    header = grid.row(0)
    columns = [
        index
        for index, heading in enumerate(header)
        if (index == 0 or _names_runs(heading) or role_of(heading) in ("name", "subject"))
        and index not in values
        and not _names_features(heading)
    ]
    return [
        index
        for index, cells in zip(columns, grid.some_rows(2000).columns(columns), strict=True)
        if cells[1:].count("") <= 0.05 * len(cells) and len(set(cells)) < 0.7 * len(cells)
    ]


def _fewest_features(header: list[str], feature: int, values: list[int]) -> int:
    """The less the headings say, the more features it takes: a few may be a patient's visits."""
    if _names_features(header[feature]):
        return 2 if len(values) == 1 else 5
    return 5 if _names_values(header[values[0]]) else 20


def _cross(samples: np.ndarray, features: np.ndarray, fewest: int) -> bool:
    """Whether each sample has several features, and most features have several samples."""
    n_samples, n_features = samples.max() + 1, features.max() + 1
    n_pairs = len(pd.unique(samples * n_features + features))
    is_shared = n_pairs >= 1.5 * n_features or n_samples == 1
    return bool(n_features >= fewest and n_pairs >= 1.5 * n_samples and is_shared)


def _determines(cause: np.ndarray, effect: np.ndarray) -> bool:
    """Whether rows that agree in one column of codes agree in the other."""
    codes = pd.factorize(cause)[0]
    return bool((effect == effect[_first_rows(codes)][codes]).all())


def _first_rows(codes: np.ndarray) -> np.ndarray:
    return np.unique(codes, return_index=True)[1]


def _pivot(grid: Grid, chosen: tuple[int, int, int], options: Options) -> Measurements:
    """The wide table of the columns `chosen` for the sample, the feature and the value."""
    sample, feature, value = chosen
    header, codes = grid.row(0), _codes(grid, list(range(grid.width)))
    rest = [index for index in codes if index not in chosen]
    of_features = [i for i in rest if codes[i].any() and _determines(codes[feature], codes[i])]
    of_samples = [index for index in rest if _determines(codes[sample], codes[index])]
    samples = grid.take_rows([0, *(_first_rows(codes[sample]) + 1)])
    features = grid.take_rows([0, *(_first_rows(codes[feature]) + 1)])
    check_values(grid.name, len(samples.rows), len(features.rows))
    cells = np.full((len(samples.rows), len(features.rows) - 1), "", dtype=object)
    cells[0] = features.column(feature)[1:]
    cells[codes[sample] + 1, codes[feature]] = grid.column(value)[1:]
    details = samples.take_columns([sample, *of_samples])
    rows = [GAP.join([start, *row]) for start, row in zip(details.rows, cells, strict=True)]

    table = Table.of(replace(details, rows=rows), options.decimal)
    table.name_column, table.axis_title = 0, header[feature]
    n_details = 1 + len(of_samples)
    table.declared_block = np.arange(len(table.headings)) >= n_details
    if of_features:  # the header's row is empty, and stands for each column of details
        positions = [0] * n_details + list(range(1, len(features.rows)))
        table.annotations = read_annotations(features, of_features).iloc[positions]
    table.notes.append(
        f"A long table: each '{header[sample]}' is a sample, each '{header[feature]}' a feature, "
        f"and '{header[value]}' their value. measurements= (--measurement) picks another value; "
        "samples_in='rows' (--samples-in) reads each row as a sample."
    )
    others = tuple(m for m in options.measurements if heading_key(m) != heading_key(header[value]))
    return measurements_of(table, replace(options, measurements=others))

"""Tables of samples by features, either way round: plain, GCT and GEO."""

import re
from dataclasses import replace
from functools import cached_property
from pathlib import Path

import numpy as np
import pandas as pd

from msnb._errors import InputError, listing
from msnb._roles import MEASUREMENT, Role
from msnb.io._axes import in_order, kind_of_axis
from msnb.io._block import find_measurements
from msnb.io._files import File, reading
from msnb.io._grid import Grid
from msnb.io._measurements import Measurements, Options
from msnb.io._names import heading_key, kept_apart, key, label_candidates, role_of
from msnb.io._sheet import sample_key

_MOST_TEXT_COLUMNS = 1000


class _Layout:
    """A table taken one way round. Here a "row" is a sample, and row 0 holds the headings."""

    def __init__(
        self, grid: Grid, cells: tuple[np.ndarray, np.ndarray], samples_in: str, options: Options
    ) -> None:
        self.grid, self.samples_in, self.options = grid, samples_in, options
        turned = samples_in == "columns"
        self.values, self.is_text = (each.T if turned else each for each in cells)
        self._column = grid.row if turned else grid.column
        self.headings = grid.column(0) if turned else grid.row(0)
        self.is_number = ~np.isnan(self.values[1:])
        self.is_feature = self._find_features()
        self.is_sample = (self.is_number & self.is_feature).any(axis=1)

    def column(self, index: int) -> list[str]:
        cells = self._column(index)[1 : len(self.values)]
        return cells + [""] * (len(self.values) - 1 - len(cells))

    @cached_property
    def details(self) -> pd.DataFrame:
        """Every column that is not a feature, for every row."""
        others = np.flatnonzero(~self.is_feature & (self.is_number | self.is_text[1:]).any(axis=0))
        if len(others) > _MOST_TEXT_COLUMNS:
            others = others[:0]
        headings = kept_apart(self.headings[index] for index in others)
        columns = dict(zip(headings, map(self.column, others.tolist()), strict=True))
        return pd.DataFrame(columns, index=range(len(self.is_number)), dtype=object)

    @cached_property
    def name_column(self) -> str | None:
        def distinct(column: str) -> bool:
            return self.details[column].nunique() > self.is_sample.sum() / 2

        named = [c for c in self.details if role_of(c) == "name" and c != self.options.label]
        first = [c for c in self.details.columns[:1] if role_of(c) in (None, "subject")]
        proper = [c for c in named if heading_key(c).startswith("sample")]
        return next(iter([*filter(distinct, proper + named + first), *proper]), None)

    @property
    def names(self) -> list[str]:
        given = self.details[self.name_column] if self.name_column is not None else None
        rows = range(len(self.is_number))
        return [(given is not None and given[i]) or f"sample {i + 1}" for i in rows]

    def merit(self, sheet_keys: set[str], known: set[str]) -> tuple[int, int, int]:
        """The evidence for this way round: known features, samples in the sheet, a label."""
        if not self.is_sample.any():
            return -1, 0, 0
        in_sheet = len(sheet_keys.intersection(map(sample_key, self.names))) if sheet_keys else 0
        sureness = label_candidates(self.details[self.is_sample], self.options.label)[0]
        return (
            len(known.intersection(map(key, self.headings))) if known else 0,
            in_sheet * (self.name_column is not None),
            sureness,
        )

    def measurements(self) -> Measurements:
        if not self.is_sample.any():
            raise InputError(
                f"'{self.grid.name}' holds no columns of numbers. Give a table of measurements."
            )
        self._refuse_stray_text()
        if not self.options.labelled and self.samples_in == "rows":
            self.is_sample |= self.is_text[1:].any(axis=1) & ~self.is_text[1:, self.is_feature].any(
                1
            )
        names, notes = np.array(self.names), list(self.grid.notes)
        if self.samples_in == "columns":
            notes.append("Samples are in columns.")
        if blank := names[~self.is_sample & self.is_text[1:].any(axis=1)].tolist():
            notes.append(f"Left out, holding no numbers: {listing(blank, 50)}.")
        details = self.details.set_axis(names)[self.is_sample]
        if self.name_column is not None and role_of(self.name_column) != "subject":
            asked_for = (self.options.label, self.options.subject, self.options.batch)
            if heading_key(self.name_column) not in map(heading_key, filter(None, asked_for)):
                details = details.drop(columns=self.name_column)
                self.roles[self.name_column] = Role("name")
        columns = np.flatnonzero(self.is_feature)
        self._refuse_missing_headings(details, self.values[0, columns])
        features, kind = self._features(columns, notes)
        if kind != "table":
            order = np.argsort(features, kind="stable")
            columns, features = columns[order], features[order]
        X = self.values[np.ix_(np.flatnonzero(self.is_sample) + 1, columns)]
        return Measurements(X, features, details, kind, notes, roles=self.roles)

    def _find_features(self) -> np.ndarray:
        numbers, texts = self.is_number.sum(axis=0), self.is_text[1:].sum(axis=0)
        options = self.options
        numeric = (numbers >= texts) & (numbers > 0)
        keys = pd.Index(list(map(heading_key, self.headings)))
        declared = keys.isin(list(map(heading_key, options.not_measurements)))
        is_other = declared | (texts > numbers)
        found = find_measurements(self.headings, self.values[1:], numeric & ~declared, is_other)
        found |= keys.isin(list(map(heading_key, options.measurements)))
        if options.known_features:
            found |= [key(heading) in options.known_features for heading in self.headings]
        found |= (numbers + texts == 0) & (not options.labelled) & (keys != "")
        dropped = found & keys.isin(list(map(heading_key, options.drop)))
        self.roles = {self.headings[i]: Role(MEASUREMENT) for i in np.flatnonzero(dropped)}
        return found & ~dropped

    def _features(self, columns: np.ndarray, notes: list[str]) -> tuple[np.ndarray, str]:
        headings, axis = [self.headings[i] for i in columns], self.values[0, columns]
        kind = self.options.kind
        if kind not in (None, "table") and np.isnan(axis).any():  # such as R's X1000.5
            digits = [re.search(r"\d+(\.\d+)?", heading) for heading in headings]
            if not all(digits):
                raise InputError(
                    f"The features of '{self.grid.name}' are names, not positions on an axis. "
                    "Use the kind 'table'."
                )
            axis = np.array([float(match[0]) for match in digits if match])
        if repeated := sorted(set(pd.Index(headings)[pd.Index(headings).duplicated()])):
            notes.append(f"Repeated feature headings, all kept: {listing(repeated)}.")
        if np.isfinite(axis).all():
            if kind is None and in_order(axis):
                return axis, kind_of_axis(np.sort(axis), self.headings[0])
            if kind not in (None, "table"):
                return axis, kind
        return np.array(kept_apart(headings), dtype=object), "table"

    def _refuse_missing_headings(self, details: pd.DataFrame, headings: np.ndarray) -> None:
        echoed = [column for column in details if column and column in set(details[column])]
        if echoed and np.isfinite(headings).all() and not in_order(headings):
            raise InputError(
                f"'{self.grid.name}' begins with a sample, not with headings: '{echoed[0]}' "
                "stands where one should. Put the headings in the first row or column."
            )

    def _refuse_stray_text(self) -> None:
        stray = self.is_text[1:] & self.is_feature
        stray[~self.is_sample] = False
        if stray.any():
            row, column = np.unravel_index(stray.argmax(), stray.shape)
            line = self.grid.lines[column if self.samples_in == "columns" else row + 1]
            raise InputError(
                f"'{self.grid.name}' line {line} has '{self.column(int(column))[row]}' for "
                f"'{self.headings[column]}', which otherwise holds numbers. Make it a number or "
                "leave it empty, or leave that feature out with drop= (--drop)."
            )


def read_table(
    grid: Grid, path: Path, sheet: pd.DataFrame | None, options: Options
) -> Measurements:
    corner = grid.row(0)[0]
    if corner.startswith(("!Series_", "!Sample_")):
        return _read_geo(grid, options)
    if re.fullmatch(r"#1[.,][23]", corner):
        return _read_gct(grid, path, options)
    grid = grid.from_header()
    cells = grid.numbers(options.decimal)
    ways = [options.samples_in] if options.samples_in else ["rows", "columns"]
    layouts = [_Layout(grid, cells, way, options) for way in ways]
    keys = set() if sheet is None else set(map(sample_key, sheet.to_numpy().ravel())) - {""}
    merits = [layout.merit(keys, set(options.known_features)) for layout in layouts]
    if len(layouts) == 2 and merits[0] == merits[1] > (0, 0, 0):
        by_rows, by_columns = (label_candidates(x.details, options.label)[1] for x in layouts)
        raise InputError(
            f"In '{grid.name}', samples could be in rows (classes in {listing(by_rows)}) or in "
            f"columns (classes in {listing(by_columns)}). Say which with samples_in='rows' or "
            "'columns' (--samples-in)."
        )
    if len(layouts) == 2 and merits[0] == merits[1] and not options.labelled:
        on_axis = [np.isfinite(layout.values[0]).sum() for layout in layouts]
        return layouts[int(on_axis[1] > max(on_axis[0], len(layouts[0].headings)))].measurements()
    chosen = layouts[merits.index(max(merits))]
    return chosen.measurements()


def _genes_in_rows(grid: Grid, options: Options) -> Measurements:
    options = replace(options, kind="table")
    layout = _Layout(grid, grid.numbers(options.decimal), "columns", options)
    layout.is_sample &= [heading_key(cell) != "description" for cell in layout.column(0)]
    layout.is_text[1:][~layout.is_sample] = False
    found = layout.measurements()
    found.details.index = pd.Index(layout.column(0))[layout.is_sample]
    found.details = found.details.drop(columns=layout.headings[0], errors="ignore")
    return found


def _read_gct(grid: Grid, path: Path, options: Options) -> Measurements:
    with reading(grid.name, "GCT file"):
        genes, samples, _, annotations = [*map(int, filter(None, grid.row(1))), 0, 0][:4]
    table = grid.part(range(2, len(grid.rows))).from_header()
    found = _genes_in_rows(table, options)
    if len(table.rows) != 1 + annotations + genes or len(found.X) < samples:
        raise InputError(
            f"'{grid.name}' declares {genes} genes and {samples} samples, and holds "
            f"{len(table.rows) - 1 - annotations} and {len(found.X)}. Copy it again."
        )
    found.X, found.details = found.X[-samples:], found.details.iloc[-samples:]
    stem = File.on_disk(path).stem.name.lower()
    beside = (f for f in sorted(path.parent.iterdir()) if f.name.lower() == f"{stem}.cls")
    classes = options.metadata or next(beside, None)
    if classes and classes.suffix.lower() == ".cls" and options.labelled:
        found.details = found.details.assign(**{"class": _read_cls(classes, samples)})
    return found


def _read_cls(path: Path, n_samples: int) -> list[str]:
    lines = [line for line in File.on_disk(path).text().splitlines() if line.strip()]
    names = lines[1].lstrip("# \t").split() if len(lines) > 2 else []
    labels = " ".join(lines[2:]).split()
    seen = list(dict.fromkeys(labels))
    if len(labels) != n_samples or len(seen) > len(names):
        raise InputError(
            f"'{path.name}' gives {len(labels)} labels in {len(seen)} classes and names "
            f"{len(names)}, and the GCT file has {n_samples} samples. Use its own CLS file."
        )
    if set(seen) <= set(names):
        return labels
    if set(seen) <= set(map(str, range(len(names)))):  # codes count from 0, as in GenePattern
        return [names[int(label)] for label in labels]
    return [names[seen.index(label)] for label in labels]


def _read_geo(grid: Grid, options: Options) -> Measurements:
    starts = grid.column(0)
    if not {"!series_matrix_table_begin", "!series_matrix_table_end"} <= set(starts):
        raise InputError(f"'{grid.name}' ends before its table does. Download it again.")
    begin, end = (starts.index(f"!series_matrix_table_{edge}") for edge in ("begin", "end"))
    accessions = grid.row(begin + 1)[1:]
    traits: dict[str, dict[str, str]] = {}
    for index, start in enumerate(starts[:begin]):
        for accession, cell in zip(accessions, grid.row(index)[1:], strict=False):
            if start.startswith("!Sample_characteristics") and cell:
                # Samples list their characteristics in any order, so a row may mix them.
                trait, _, value = (
                    cell.partition(":") if ":" in cell else ("characteristics", "", cell)
                )
                traits.setdefault(trait.strip().lower(), {})[accession] = value.strip()
            elif start in ("!Sample_title", "!Sample_source_name_ch1"):
                traits.setdefault(start.split("_")[1], {})[accession] = cell
    if end - begin < 3:
        raise InputError(
            f"'{grid.name}' describes {len(accessions)} samples ({listing(traits)}), but its "
            "table of values is empty. Read the series' supplementary table instead."
        )
    found = _genes_in_rows(grid.part(range(begin + 1, end)).from_header(), options)
    found.details = pd.DataFrame(traits).reindex(found.details.index).fillna("")
    return found

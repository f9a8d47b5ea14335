"""What a table's features are: points on an axis or names, analytes or not, and their notes."""

import csv
import re
from collections.abc import Sequence
from contextlib import suppress
from io import BytesIO

import numpy as np
import pandas as pd

from msnb._errors import InputError
from msnb.io._axes import in_order, kind_of_axis
from msnb.io._grid import GAP, Grid, find_table
from msnb.io._names import AXIS_HEADING, FEATURE_HEADING, heading_key, kept_apart

_NO_ANALYTE = re.compile(
    r"(REV|CON)__|(rev|decoy|DECOY|contam|Cont)_|__(no_feature|ambiguous|too_low|not_al|alignment)"
    r"|N_(unmapped|multimapping|noFeature|ambiguous)$|(?i:(grand )?total|sum)$"
)
_FLAG = re.compile(r"reverse|(potential )?contaminant|only identified by site|(is )?decoy")
# The best first.
_NAME_HEADINGS = (
    r"(pg )?(genes?|gene ?(names?|symbols?)|symbol|(pr|hgnc) (gene )?symbol)",
    r"(metabolite|compound|lipid|molecule)( ?name)?|row identity.*|label|name",
    r"(pg )?protein ?names?|description",
)
_LIST = re.compile(r"(\d+|True|False);(\d|True|False)")
_LONGEST_NOTE = 300  # characters a cell
_ROW_END = "\x1e"  # since a workbook's cell may hold several lines


def is_no_analyte(headings: Sequence[str], annotations: pd.DataFrame | None) -> np.ndarray:
    """Which features are decoys, contaminants or totals, by name or by a column that flags them."""
    found = np.array([_NO_ANALYTE.match(heading) is not None for heading in headings])
    for heading, flags in [] if annotations is None else annotations.items():
        if _FLAG.fullmatch(heading_key(heading)):
            found |= flags.isin(["+", "True", "TRUE", "true", True]).to_numpy()
    return found


def axis_or_names(
    name: str, headings: list[str], positions: np.ndarray, title: str, kind: str | None
) -> tuple[np.ndarray, str]:
    """The features and the kind of data. `title` is what the table calls its headings."""
    if kind not in (None, "table"):
        if np.isfinite(positions).all():
            return positions, str(kind)
        digits = [re.search(r"\d+(\.\d+)?", heading) for heading in headings]  # R's X1000.5
        if not all(digits):
            raise InputError(
                f"The features of '{name}' are names, not positions on an axis. "
                "Use the kind 'table'."
            )
        return np.array([float(match[0]) for match in digits if match]), str(kind)
    is_sorted = np.isfinite(positions).all() and in_order(positions)
    if kind is None and is_sorted and not _are_identifiers(positions, title):
        return positions, kind_of_axis(np.sort(positions), title)
    return np.array(kept_apart(headings), dtype=object), "table"


def _are_identifiers(positions: np.ndarray, title: str) -> bool:
    if AXIS_HEADING.search(title) or (np.floor(positions) < positions).any():
        return False
    if FEATURE_HEADING.fullmatch(heading_key(title)) or heading_key(title) == "row id":
        return True
    steps = np.abs(np.diff(positions))
    uneven = len(steps) > 0 and (np.abs(steps - np.median(steps)) > 1).mean() > 0.2
    return bool(uneven or 0 <= positions.min() <= 1 or positions.min() >= 100_000)


def read_annotations(grid: Grid, columns: Sequence[int]) -> pd.DataFrame:
    """Columns that describe the features, with a row for each row of the grid, its header too."""
    some = dict(zip(columns, grid.some_rows(50).columns(columns), strict=True))
    kept = [index for index in columns if some[index][0] and not _is_bulk(some[index])]
    if not kept:
        return pd.DataFrame(index=range(len(grid.rows)))
    rows = grid.take_columns(kept).rows
    rows[0] = GAP * (len(kept) - 1)
    annotations = pd.read_csv(
        BytesIO(_ROW_END.join([*rows, ""]).encode()),
        sep=GAP,
        lineterminator=_ROW_END,
        names=kept_apart(some[index][0] for index in kept),
        quoting=csv.QUOTE_NONE,
        skip_blank_lines=False,
        skipinitialspace=True,
        low_memory=False,
        decimal="," if grid.separator == ";" else ".",
    )
    return annotations.reindex(range(len(grid.rows)))


def _is_bulk(cells: list[str]) -> bool:
    """Whether a column is spectra or lists of scan numbers, which can be most of a file."""
    n_lists = sum(_LIST.match(cell) is not None for cell in cells)
    return n_lists > len(cells) / 10 or sum(map(len, cells)) > _LONGEST_NOTE * len(cells)


def annotations_from_sheets(sheets: Sequence[Grid], features: np.ndarray) -> pd.DataFrame | None:
    """The rows of a workbook's other sheet that has a column of the features, if one has."""
    names = set(features.tolist())
    for sheet in sheets:
        with suppress(InputError):  # a sheet of notes holds no table
            table = find_table(sheet)
            for index, cells in enumerate(table.columns(range(min(table.width, 5)))):
                if len(names.intersection(cells[1:])) > 0.8 * len(names) and table.width < 100:
                    others = [column for column in range(table.width) if column != index]
                    rows = read_annotations(table, others).set_axis(cells)
                    return rows[~rows.index.duplicated()].reindex(features)
    return None


def with_names(annotations: pd.DataFrame, features: np.ndarray) -> pd.DataFrame:
    """The annotations with a column `name`, if any of them gives the features' own names."""
    annotations = annotations.reset_index(drop=True)
    texts = [heading for heading in annotations if annotations[heading].dtype.kind == "O"]
    for pattern in _NAME_HEADINGS:
        for heading in texts:
            names = annotations[heading].astype(object).fillna("")
            absent = names.isin(["", "na", "NA", "null", "Unknown", "unknown", "---"])
            if re.fullmatch(pattern, heading_key(heading)) and not absent.all():
                return annotations.assign(name=names.mask(absent, features.astype(str)))
    return annotations

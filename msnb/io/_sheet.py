"""Sample sheets, and which sample each of their rows describes."""

import re
from pathlib import Path

import pandas as pd

from msnb._errors import InputError, listing
from msnb.io._files import File
from msnb.io._grid import read_grid
from msnb.io._measurements import Measurements, Options
from msnb.io._names import find_column, kept_apart, key, role_of

_EXTENSION = re.compile(r"\.(csv|tsv|txt|dat|asc|xy|dpt|mzml|mzxml|jdx|dx|jcm|cel)(\.gz)?$")


def read_sheet(path: Path) -> pd.DataFrame:
    grid = read_grid(File.on_disk(path)).from_header()
    columns = [grid.column(index) for index in range(len(grid.row(0)))]
    headings = kept_apart(column[0] for column in columns)
    return pd.DataFrame({h: column[1:] for h, column in zip(headings, columns, strict=True)})


def sample_key(name: str) -> str:
    return _EXTENSION.sub("", key(name).replace("\\", "/").removeprefix("./"))


def join_sheet(found: Measurements, sheet: pd.DataFrame, options: Options) -> pd.DataFrame:
    """The sheet's row for each sample, matched by name and never by position."""
    names = [str(each) for each in found.details.index]
    aliases = [_aliases(name, path) for name, path in zip(names, found.paths or names, strict=True)]

    def matches(column: str) -> list[str | None]:
        keys = set(map(sample_key, sheet[column]))
        return [next((alias for alias in each if alias in keys), None) for each in aliases]

    def merit(column: str) -> tuple[int, bool]:
        return len(set(matches(column)) - {None}), role_of(column) == "name"

    column = max(sheet, key=merit)
    matched, title = matches(column), Path(options.metadata or "").name
    if not any(matched):
        raise InputError(
            f"No column of '{title}' has the sample names, such as {listing(names, 3)}. Add one."
        )
    rows = sheet.set_axis(list(map(sample_key, sheet[column]))).drop_duplicates()
    if clashing := sorted(set(rows.index[rows.index.duplicated()]) & set(matched)):
        raise InputError(
            f"'{title}' has differing rows for {listing(clashing)}. Keep one row for each "
            "sample, naming files by their path where names repeat."
        )
    rows = rows[~rows.index.duplicated()]
    if absent := [name for name, match in zip(names, matched, strict=True) if match is None]:
        found.notes.append(f"Not in '{title}': {listing(absent, 50)}.")
    if unused := [name for name in rows.loc[~rows.index.isin(matched), column] if name]:
        found.notes.append(f"In '{title}' but not in the data: {listing(unused, 50)}.")
    if len(set(matched)) == len(matched) and found.paths and "#" in "".join(names):
        found.defaults.pop("subject", None)  # the sheet tells a file's spectra apart
    joined = rows.reindex(matched).fillna("").set_axis(found.details.index)
    if role_of(column) in (None, "name") and column not in (options.subject, options.label):
        joined = joined.drop(columns=column)
    own = [c for c in found.details if find_column(joined, c) is None]
    return pd.concat([joined, found.details[own]], axis=1)


def _aliases(name: str, path: str) -> list[str]:
    """A sample's path, its name, and then the file and folders that hold it, nearest first."""
    parts = path.split("/")
    holders = [path.split("#")[0].split("/")] + [
        parts[:end] for end in range(len(parts) - 1, 0, -1)
    ]
    tails = ["/".join(each[start:]) for each in [parts, *holders] for start in range(len(each))]
    return [sample_key(alias) for alias in [path, name, *tails]]

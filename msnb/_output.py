"""Finding a user's files, and writing results so that none is half written and text stays text."""

from __future__ import annotations

import os
from pathlib import Path
from typing import TYPE_CHECKING
from uuid import uuid4

from msnb._errors import InputError

if TYPE_CHECKING:
    import pandas as pd

STARTED_IN = "MSNB_STARTED_IN"  # the variable in which `msnb lab` keeps where it was typed


def find_input(path: str | Path, what: str = "file or folder", remedy: str = "") -> Path:
    """The path of an input: from this folder, or else from where `msnb lab` was typed."""
    given = Path(path).expanduser()
    folders = dict.fromkeys([Path.cwd(), Path(os.environ.get(STARTED_IN) or Path.cwd())])
    for folder in folders:
        if str(path) and (folder / given).exists():
            return folder / given
    where = "" if given.is_absolute() else " in " + " or ".join(f"'{each}'" for each in folders)
    raise InputError(f"There is no {what} '{path}'{where}. {remedy or 'Check the path.'}")


def write_atomically(path: Path, content: bytes | str) -> None:
    """Write one file that the caller of a function has named. Commands use `OutputFolder`."""
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = path.with_name(f".{uuid4().hex}.partial")
    try:
        partial.write_bytes(content.encode() if isinstance(content, str) else content)
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)


def as_csv(table: pd.DataFrame) -> str:
    """A DataFrame as CSV in which a spreadsheet takes no text for a formula."""

    def defused(value: object) -> object:
        risky = isinstance(value, str) and value.startswith(("=", "+", "-", "@", "\t", "\r"))
        return f"'{value}" if risky else value

    safe = table.map(defused).rename(index=defused, columns=defused)
    return safe.to_csv(index=has_row_names(table), lineterminator="\n")


def has_row_names(table: pd.DataFrame) -> bool:
    return table.index.names != [None] or table.index.dtype.kind != "i"

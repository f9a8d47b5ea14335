"""Writing results so that none is left half written, and text stays text."""

from pathlib import Path
from typing import Any
from uuid import uuid4


def write_atomically(path: Path, content: bytes | str) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = path.with_name(f".{uuid4().hex}.partial")
    try:
        partial.write_bytes(content.encode() if isinstance(content, str) else content)
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)


def as_csv(table: Any) -> str:
    """A DataFrame as CSV in which a spreadsheet takes no text for a formula."""

    def defused(value: Any) -> Any:
        risky = isinstance(value, str) and value.startswith(("=", "+", "-", "@", "\t", "\r"))
        return f"'{value}" if risky else value

    safe = table.map(defused).rename(index=defused, columns=defused)
    return safe.to_csv(index=has_row_names(table), lineterminator="\n")


def has_row_names(table: Any) -> bool:
    return table.index.names != [None] or table.index.dtype.kind != "i"

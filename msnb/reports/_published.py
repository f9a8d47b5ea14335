"""Figures that the sources print, to set beside those that a notebook computes."""

import tomllib
from collections.abc import Mapping
from importlib.resources import files

from msnb._errors import check_choice

COLUMNS = ("source", "quantity", "published", "computed", "why they differ")
Row = tuple[str, str, object, object, str]


def published_rows(study: str, computed: Mapping[str, object]) -> list[Row]:
    """A row for each computed figure that a source prints for this named study.

    The keys are those of `published.toml`. A value of None was not computed, and gets no row.
    """
    entries = tomllib.loads(files(__package__).joinpath("published.toml").read_text("utf-8"))
    rows: list[Row] = []
    for key, value in computed.items():
        check_choice("published figure", key, entries)
        entry = entries[key]
        if value is None or entry.get("study", study) != study:
            continue
        shown = format(value, entry["format"]) if "format" in entry else str(value)
        why = "They agree." if shown == str(entry["published"]) else entry.get("why", "Not known.")
        rows.append((entry["source"], entry["quantity"], entry["published"], shown, why))
    return rows

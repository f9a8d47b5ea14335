"""GEO series matrix files."""

import re
from collections import Counter, defaultdict
from dataclasses import replace

import numpy as np
import pandas as pd

from msnb._errors import InputError, listing
from msnb.io._columns import turned
from msnb.io._gct import check_row_lengths
from msnb.io._grid import GAP, Grid
from msnb.io._measurements import Measurements, Options
from msnb.io._names import kept_apart
from msnb.io._sheet import Sheet
from msnb.io._table import measurements_of

_BEGIN, _END = "!series_matrix_table_begin", "!series_matrix_table_end"
_CHARACTERISTIC = re.compile(r"!Sample_characteristics(?:_ch(\d))?")
_FIELDS = {"!Sample_title": "title", "!Sample_source_name_ch1": "source"}
_TECHNICAL_FIELDS = {
    "!Sample_platform_id": "platform",
    "!Sample_submission_date": "submission date",
}


def read_geo(grid: Grid, sheet: Sheet | None, options: Options) -> Measurements:
    """The table between its two marks, and a column for each of the samples' characteristics."""
    starts = grid.column(0)
    if _BEGIN not in starts or _END not in starts[starts.index(_BEGIN) :]:
        raise InputError(f"'{grid.name}' ends before its table does. Download it again.")
    begin = starts.index(_BEGIN)
    end = starts.index(_END, begin)
    body = grid.take_rows(range(begin + 1, end + 1))
    accessions = body.rows[0].rstrip(GAP).split(GAP)[1:]
    described = _descriptions(grid.take_rows(range(begin)), accessions)
    if len(body.rows) < 3 or not accessions:
        raise InputError(
            f"'{grid.name}' describes {len(accessions)} samples ({listing(described)}), but its "
            "table of values is empty. Read the series' supplementary table instead."
        )
    body = body.take_rows(range(len(body.rows) - 1))
    check_row_lengths(body, len(accessions) + 1, 1)
    table = turned(body, 0, range(1, len(accessions) + 1), [], options)
    table.name_column = 0
    table.declared_block = np.arange(len(body.rows)) > 0
    found = measurements_of(table, replace(options, kind=options.kind or "table"))
    own = found.details.drop(columns=list(described), errors="ignore")
    rows = described[~described.index.duplicated()].reindex(own.index).fillna("")
    found.details = pd.concat([rows, own], axis=1)
    return found


def _descriptions(head: Grid, accessions: list[str]) -> pd.DataFrame:
    rows = [head.row(index) for index in range(len(head.rows))]
    samples = next((row[1:] for row in rows if row[0] == "!Sample_geo_accession"), accessions)
    # A column is a key, a channel, and which of that key's mentions in a sample it holds.
    columns: dict[tuple[str, int, int], list[str]] = defaultdict(lambda: [""] * len(samples))
    mentions = Counter[tuple[str, int, int]]()
    for title, *cells in rows:
        characteristic = _CHARACTERISTIC.fullmatch(title)
        for sample, cell in enumerate(cells[: len(samples)]):
            if characteristic:  # samples list these in any order, so a row may mix them
                pairs, channel = _pairs(cell), int(characteristic[1] or 1)
            elif title in _FIELDS or (title in _TECHNICAL_FIELDS and len(set(cells) - {""}) > 1):
                pairs, channel = [((_FIELDS | _TECHNICAL_FIELDS)[title], cell)], 1
            else:
                break
            for name, value in pairs:
                mentions[name, channel, sample] += 1
                columns[name, channel, mentions[name, channel, sample]][sample] = value
    return pd.DataFrame(
        dict(zip(_headings(columns), columns.values(), strict=True)), index=samples, dtype=object
    )


def _pairs(cell: str) -> list[tuple[str, str]]:
    """The keys and values in 'age: 41', in 'age: 41; sex: F', or in a bare 'tumour'."""
    parts = cell.split(";")
    if not all(":" in part for part in parts):
        parts = [cell] if cell else []
    pairs = [part.split(":", 1) if ":" in part else ["characteristics", part] for part in parts]
    return [(name.strip().lower(), value.strip()) for name, value in pairs]


def _headings(columns: dict[tuple[str, int, int], list[str]]) -> list[str]:
    """A key's plain name goes to the first channel in which it varies: the other is a reference."""
    varies = {column: len(set(values)) > 1 for column, values in columns.items()}
    main: dict[str, int] = {}
    for name, channel, _ in sorted(columns, key=lambda column: (not varies[column], column[1])):
        main.setdefault(name, channel)
    return kept_apart(
        name if channel == main[name] else f"{name} (channel {channel})"
        for name, channel, _ in columns
    )

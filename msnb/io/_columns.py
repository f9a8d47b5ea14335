"""Tables with a column for each sample, among others that describe the features."""

import re
from collections.abc import Sequence
from dataclasses import replace

from msnb._errors import InputError, listing
from msnb.io._features import read_annotations
from msnb.io._grid import GAP, Grid
from msnb.io._matching import Match
from msnb.io._measurements import Measurements, Options
from msnb.io._names import AXIS_HEADING, heading_key, is_number, key, role_of
from msnb.io._numbers import NUMBER, TEXT, parse
from msnb.io._table import Table, measurements_of

# What programs report for each sample, the best first.
_QUANTITIES = [
    re.compile(rf"\b({pattern})\b")
    for pattern in (
        r"(max ?)?lfq( intensity)?",
        r"norm(ali[sz]ed)? (abundance|area|intensity)|abundances? \(?normali[sz]ed",
        r"reporter intensity corrected",
        r"quantity|abundance|(peak )?area",
        r"(?<!unique )(?<!total )intensity",
        r"ibaq|(peak )?height",
    )
]
_PLACEHOLDER = re.compile(r"(V|Var|X)?\d+")
_RETENTION = re.compile(r"\b(rt|rtmed|retention|ri)\b")
_DESCRIBES_FEATURE = re.compile(
    r"(row |average |gene |transcript |effective |neutral |mol |sequence |exact |monoisotopic )?"
    r"(m/?z(med|min|max)?|mass|weight|mw|rt(med|min|max)?|retention (time|index)|ri|ccs|charge"
    r"|length|start|end|stop|chr(om(osome)?)?|strand|score|id|index|idx|entrez.*|gene ?id|npeaks"
    r"|mean|average|avg|median|sum|total|sd|stdev|cv|rsd|fdr|padj|(adj )?[pq] ?val(ue)?"
    r"|log ?2? ?(fc|fold ?change)|fold ?change|base ?mean|reverse|(potential )?contaminant"
    r"|only identified by site|n (proteotypic )?sequences|wave ?(number|length)|raman shift|ppm)"
    r" ?([\[(].*)?|row .*|correlation group id|annotation network number"
    r"|identified by n=|neutral m mass"
)


def quantity_rank(words: str) -> int:
    """Where a quantity stands among the known ones; an unknown one comes last."""
    ranks = (rank for rank, pattern in enumerate(_QUANTITIES) if pattern.search(words))
    return next(ranks, len(_QUANTITIES))


def with_quantities(grid: Grid, above: list[list[str]]) -> Grid:
    """Prefix repeated headings with the quantity that stands over each run of them.

    Progenesis lists the samples under 'Normalised abundance', and again under 'Raw abundance'.
    """
    header = grid.row(0)
    for titles in above if len(set(header)) < len(header) else []:
        named = [
            title for title in titles if title and quantity_rank(title.lower()) < len(_QUANTITIES)
        ]
        if len(set(named)) > 1:
            title = ""
            for index, heading in enumerate(header):
                if index < len(titles) and titles[index]:
                    title = titles[index]
                if title in named:
                    header[index] = f"{title} {heading}"
            return replace(grid, rows=[GAP.join(header), *grid.rows[1:]])
    return grid


def read_matched_columns(grid: Grid, matches: list[Match], options: Options) -> Measurements:
    """The table whose sample columns are those that a sheet names."""
    header = grid.row(0)
    asked = {heading_key(name): name for name in options.measurements}
    chosen = [match for match in matches if match.decoration in asked]
    if chosen:
        rest = tuple(name for name in asked.values() if name != asked[chosen[0].decoration])
        options = replace(options, measurements=rest)
    else:
        best = min(quantity_rank(match.decoration) for match in matches)
        chosen = [match for match in matches if quantity_rank(match.decoration) == best]
    if len(chosen) > 1:
        raise InputError(
            f"'{grid.name}' has several columns for each sample: "
            f"{listing(match.decoration for match in chosen)}. Name the quantity to read with "
            "measurements= (--measurement), or give the headings in full in the sample sheet."
        )
    samples = sorted(chosen[0].rows)
    per_sample = {index for match in matches for index in match.rows}
    others = [index for index in range(len(header)) if index not in per_sample]
    found = read_columns(grid, samples, others, options)
    if len(matches) > 1:
        found.notes.append(
            f"Read the '{chosen[0].decoration}' columns; measurements= (--measurement) picks "
            "another quantity."
        )
    patterns = {_pattern(header[index]) for index in samples}
    unnamed = [header[index] for index in others if _pattern(header[index]) in patterns]
    if found.annotations is not None and not chosen[0].decoration:
        numeric = found.annotations.select_dtypes("number").columns
        unnamed += [h for h in numeric if h not in unnamed and not _describes_feature(h)]
    if unnamed:
        found.notes.append(
            f"Not in the sample sheet, so taken to describe the features: {listing(unnamed, 50)}."
        )
    return found


def read_unmatched_columns(grid: Grid, options: Options) -> Measurements:
    """The table whose sample columns have to be told from the others without a sheet."""
    header, some = grid.row(0), grid.some_rows(100)
    kinds = parse(some, options.decimal or ".").kinds[1:, 1:]
    kinds = kinds[(kinds == NUMBER).any(axis=1)]
    is_text = (kinds == TEXT).sum(axis=0) > (kinds == NUMBER).sum(axis=0)
    labels = _label_row(grid, options)
    samples = [
        index
        for index in range(1, len(header))
        if not is_text[index - 1] and (labels[index] or not _describes_feature(header[index]))
    ]
    if labelled := [index for index in samples if labels[index]]:
        patterns = {_pattern(header[index]) for index in labelled}
        samples = [i for i in samples if i >= labelled[0] or _pattern(header[i]) in patterns]
    else:
        samples = _best_quantity(header, samples)
    samples = [index for index in samples if not _is_summary(some, index)]
    return read_columns(grid, samples, sorted(set(range(len(header))) - set(samples)), options)


def read_columns(
    grid: Grid, samples: Sequence[int], others: Sequence[int], options: Options
) -> Measurements:
    """`others` are the columns that describe the features; one of them names them."""
    if not samples or not others:
        raise InputError(
            f"'{grid.name}' needs a column that names the features, and a column of numbers for "
            "each sample. Export it so, or give samples_in='rows' (--samples-in)."
        )
    names = _feature_column(grid, others, options)
    table = turned(grid, names, samples, [index for index in others if index != names], options)
    header = grid.row(0)
    if options.kind is None and any(_RETENTION.search(heading_key(header[i])) for i in others):
        options = replace(options, kind="table")  # an m/z with a retention time is no axis
    return measurements_of(table, options)


def turned(
    grid: Grid, names: int, samples: Sequence[int], others: Sequence[int], options: Options
) -> Table:
    """The sample columns as a Table, under the features' `names`, with `others` as annotations."""
    annotations = read_annotations(grid, others) if others else None
    wanted = [names, *samples]
    block = grid if wanted == list(range(grid.width)) else grid.take_columns(wanted)
    table = Table.of(block, options.decimal, is_turned=True)
    for row, heading in enumerate(table.headings):
        if row and not heading:
            # The first column may have the title of a row of classes. A last row may be totals.
            unnamed = f"line {grid.lines[row]}" if row + 1 < len(grid.rows) else ""
            table.headings[row] = (grid.row(row)[0] if names < samples[0] else "") or unnamed
    table.annotations = annotations
    table.notes.append("Samples are in columns.")
    return table


def _pattern(heading: str) -> str:
    return re.sub(r"\d+", "#", heading)


def _describes_feature(heading: str) -> bool:
    return not heading or _DESCRIBES_FEATURE.fullmatch(heading_key(heading)) is not None


def _label_row(grid: Grid, options: Options) -> list[str]:
    """The classes under each heading, if a row near the top or the bottom gives them."""
    total = len(grid.rows)
    near = grid.take_rows(i for i in range(1, total) if i < 30 or i > total - 10)
    for index, title in enumerate(near.column(0) if near.rows else []):
        is_asked = options.label is not None and heading_key(title) == heading_key(options.label)
        if is_asked or (role_of(title) == "label" and heading_key(title) != "y"):
            return near.row(index) + [""] * grid.width
    return [""] * grid.width


def _best_quantity(header: list[str], columns: list[int]) -> list[int]:
    """The columns of the best quantity, where each is headed by that and a sample's name."""
    for pattern in _QUANTITIES:
        keys = {index: heading_key(header[index]) for index in columns}
        named = [i for i in columns if pattern.search(keys[i]) and pattern.sub("", keys[i]).strip()]
        if named:
            return named
    return columns


def _is_summary(grid: Grid, index: int) -> bool:
    """Whether a column is a class's mean or deviation, as MS-DIAL adds after the samples."""
    top = grid.take_rows(range(1, min(6, len(grid.rows)))).column(index)
    return "Average" in top or "Stdev" in top


def _feature_column(grid: Grid, others: Sequence[int], options: Options) -> int:
    """The first column, unless it only counts the rows or another has the expected names."""
    candidates = list(others[:8])
    cells = dict(zip(candidates, grid.some_rows(100).columns(candidates), strict=True))
    known = {i: len(options.known_features.intersection(map(key, cells[i]))) for i in candidates}
    if any(known.values()):
        return max(candidates, key=lambda index: known[index])
    first, second = candidates[0], candidates[min(1, len(candidates) - 1)]
    # Rows near the top may describe the samples, so judge by the last ones.
    title, last = cells[second][0], cells[second][-5:]
    if not all(_PLACEHOLDER.fullmatch(cell) for cell in cells[first][-5:]) or len(set(last)) < 5:
        return first
    if heading_key(cells[first][0]) not in ("", "id", "index", "idx", "no", "unnamed: 0", "pixel"):
        return first
    if all(map(is_number, last)):
        is_axis = not title or AXIS_HEADING.search(title)
        return second if is_axis and len(others) == 2 else first
    return first if heading_key(cells[first][0]) == "id" else second

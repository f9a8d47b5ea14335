"""Measurements and whatever is known of each sample, made into a Dataset."""

import re
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from msnb._dataset import Dataset
from msnb._errors import InputError, listing
from msnb.io._files import File
from msnb.io._grid import read_grid
from msnb.io._names import find_column, kept_apart, key, label_candidates, one_spelling, role_of

UNLABELLED = "unlabelled"
_SPLITS = {
    "train": "train", "training": "train", "validation": "validation", "valid": "validation",
    "val": "validation", "test": "validation", "testing": "validation", "holdout": "validation",
}  # fmt: skip
_EXTENSION = re.compile(r"\.(csv|tsv|txt|dat|asc|xy|dpt|mzml|mzxml|jdx|dx|jcm|cel)(\.gz)?$")


@dataclass(frozen=True)
class Options:
    """The arguments of `read`."""

    label: str | None = None
    subject: str | None = None
    batch: str | None = None
    metadata: Path | None = None
    drop: tuple[str, ...] = ()
    samples_in: str | None = None
    kind: str | None = None
    decimal: str | None = None
    sheet: str | None = None
    labelled: bool = True


@dataclass
class Measurements:
    """What a reader found. `details` holds text, with a row for each sample under its name."""

    X: np.ndarray
    features: Any
    details: pd.DataFrame
    kind: str
    notes: list[str] = field(default_factory=list)
    axis_label: str | None = None
    paths: list[str] | None = None  # by which a sheet may also name the samples
    defaults: dict[str, list[str]] = field(default_factory=dict)  # by role, from the layout


def read_sheet(path: Path) -> pd.DataFrame:
    grid = read_grid(File.on_disk(path)).from_header()
    columns = [grid.column(index) for index in range(len(grid.row(0)))]
    headings = kept_apart(column[0] for column in columns)
    return pd.DataFrame({h: column[1:] for h, column in zip(headings, columns, strict=True)})


def sample_key(name: str) -> str:
    return _EXTENSION.sub("", key(name).replace("\\", "/").removeprefix("./"))


def assemble(
    name: str, found: Measurements, sheet: pd.DataFrame | None, options: Options
) -> Dataset:
    details, notes = found.details, found.notes
    if sheet is not None:
        details = _join_sheet(found, sheet, options)
    details = details.drop(columns=[c for d in options.drop if (c := find_column(details, d))])
    labels, label_column = _labels(name, details, found, options)
    details = details.drop(columns=[label_column] if label_column else [])
    keep = np.array([bool(label) for label in labels])
    if not keep.any():
        raise InputError(f"No sample of '{name}' has a label. Fill in the label column.")
    if not keep.all():
        notes.append(f"Set aside, with no label: {listing(details.index[~keep], 50)}.")
    defaults = {role: np.array(values)[keep] for role, values in found.defaults.items()}
    y, X = np.array(labels)[keep], found.X if keep.all() else found.X[keep]
    samples = _samples(name, details[keep], y, defaults, options, notes)
    if missing := int(np.isnan(X).sum()):
        notes.append(f"{missing:,} missing values will be imputed from training rows.")
    return Dataset(
        X,
        y,
        found.features,
        samples,
        kind=options.kind or found.kind,
        name=name,
        notes=notes,
        axis_label=found.axis_label,
    )


def _labels(
    name: str, details: pd.DataFrame, found: Measurements, options: Options
) -> tuple[list[str], str | None]:
    if not options.labelled:
        return [UNLABELLED] * len(details), None
    others = [find_column(details, c) for c in (options.subject, options.batch) if c]
    sureness, columns = label_candidates(
        details.drop(columns=list(filter(None, others))), options.label
    )
    if sureness < 2 and options.label is None and "label" in found.defaults:
        found.notes.append("Classes come from the subfolders.")
        return one_spelling(found.defaults["label"]), None
    if len(columns) > 1:
        raise InputError(
            f"In '{name}', the classes could be in {listing(columns)}. "
            "Name the column with label= (--label)."
        )
    if not columns:
        wanted = f"no column '{options.label}'" if options.label else "no class labels"
        there = f" (it has {listing(details, 20)})" if len(details.columns) else ""
        raise InputError(
            f"'{name}' has {wanted}{there}. Name the column with label= (--label), give a sample "
            "sheet with metadata= (--metadata), or put spectra in one subfolder for each class."
        )
    found.notes.append(f"Classes come from '{columns[0]}'.")
    return one_spelling(details[columns[0]]), columns[0]


def _samples(
    name: str,
    details: pd.DataFrame,
    y: np.ndarray,
    defaults: dict[str, np.ndarray],
    options: Options,
    notes: list[str],
) -> pd.DataFrame:
    names = [str(each) for each in details.index]
    roles: dict[str, Any] = {role: defaults[role] for role in defaults if role != "label"}
    used = []
    for role in ("subject", "batch", "split", "acquired", "order"):
        wanted = getattr(options, role, None)
        columns = [c for c in details if role_of(c) == role and any(details[c])]
        if role == "split":
            columns += [c for c in details if set(map(key, details[c])) <= set(_SPLITS)]
        column = find_column(details, wanted) if wanted else next(iter(columns), None)
        if column is not None:
            roles[role] = one_spelling(details[column])
            used.append(column)
            notes.append(f"'{column}' gives the {role.replace('acquired', 'time')}.")
        elif role == "subject" and wanted:
            roles[role] = _subjects_by_pattern(name, wanted, names, details)
        elif wanted:
            raise InputError(
                f"'{name}' has no column '{wanted}' for the {role}. Choose from {listing(details)}."
            )
    if len(set(names)) < len(names):
        repeated = pd.Index(names)[pd.Index(names).duplicated()].unique()
        notes.append(f"Repeated sample names, kept apart: {listing(repeated, 50)}.")
        # Rows that share a name and a class are likely one subject, so no split parts them.
        roles.setdefault("subject", [f"{n} ({label})" for n, label in zip(names, y, strict=True)])
    if "subject" in roles:
        roles["subject"] = [subject or None for subject in roles["subject"]]
    if "split" in roles:
        roles["split"] = [_SPLITS.get(key(split), split) for split in roles["split"]]
    rest = details.drop(columns=used)
    if aside := [column for column in rest if any(rest[column])]:
        notes.append(f"Set aside, not features: {listing(aside, 50)}.")
    # A leftover column must not be taken for one that has a meaning.
    rest = rest[aside].rename(columns=lambda c: f"{c} (set aside)" if c in _RESERVED else c)
    return rest.set_axis(kept_apart(names)).assign(**roles)


_RESERVED = ("subject", "batch", "split", "acquired", "order")


def _subjects_by_pattern(
    name: str, pattern: str, names: list[str], details: pd.DataFrame
) -> list[str]:
    try:
        matches = [re.search(pattern, each) for each in names]
    except re.error:
        matches = [None] * len(names)
    if unmatched := [each for each, match in zip(names, matches, strict=True) if not match]:
        columns = f" ({listing(details)})" if len(details.columns) else ""
        raise InputError(
            f"The subject '{pattern}' is not a column of '{name}'{columns}, nor a pattern that "
            f"matches {listing(unmatched, 3)}. Give a column, or a pattern such as '^(.+)_\\d+$'."
        )
    return one_spelling(match[bool(match.re.groups)] or "" for match in matches if match)


def _join_sheet(found: Measurements, sheet: pd.DataFrame, options: Options) -> pd.DataFrame:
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

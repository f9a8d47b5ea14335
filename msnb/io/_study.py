"""Measurements and whatever is known of each sample, made into a Dataset."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from itertools import compress

import numpy as np
import pandas as pd

from msnb._dataset import Dataset
from msnb._errors import InputError, listing
from msnb._roles import (
    COVARIATE,
    TECHNICAL,
    UNLABELLED,
    Role,
    is_identifier,
    is_technical,
    row_roles,
    typed,
)
from msnb.io._layout import add_folder_subjects
from msnb.io._measurements import Measurements, Options
from msnb.io._names import (
    find_column,
    heading_key,
    kept_apart,
    label_candidates,
    one_spelling,
    role_of,
    split_side,
)
from msnb.io._sheet import Sheet, join_sheet

# The columns of `Dataset.samples` that have a meaning, and what a note calls each.
_STANDARD = {
    "subject": "subject",
    "batch": "batch",
    "split": "split",
    "acquired": "time",
    "order": "order",
}
_ROLE_NOTES = {
    TECHNICAL: "Technical columns",
    COVARIATE: "Covariates, not features",
    "name": "Identifiers, not features",
}


def assemble(name: str, found: Measurements, sheet: Sheet | None, options: Options) -> Dataset:
    """Give every column and row its role. What was understood is added to `found.notes`."""
    details = found.details if sheet is None else join_sheet(found, sheet, options)
    _check_covariates(name, details, options)
    labels = _labels(name, details, found, options)
    add_folder_subjects(found, labels)
    details = details.drop(columns=[h for h, role in found.roles.items() if role.role == "label"])
    samples = _samples(name, details, labels, found, options)
    if missing := int(np.isnan(found.X).sum()):
        found.notes.append(f"{missing:,} missing values will be imputed from training rows.")
    data = Dataset(
        found.X,
        labels,
        found.features,
        samples,
        kind=options.kind or found.kind,
        name=name,
        notes=found.notes,
        axis_label=found.axis_label,
        roles=found.roles,
        annotations=found.annotations,
        peak_lists=found.peak_lists,
    ).without(options.drop)
    return data.with_rows_set_aside() if options.labelled else data


def _check_covariates(name: str, details: pd.DataFrame, options: Options) -> None:
    for column in options.covariates:
        if find_column(details, column) is None:
            raise InputError(f"'{name}' has no column '{column}' for a covariate. Check the name.")


def _without(details: pd.DataFrame, names: Sequence[str | None]) -> pd.DataFrame:
    columns = [find_column(details, name) for name in names if name]
    return details.drop(columns=[column for column in columns if column is not None])


def _labels(name: str, details: pd.DataFrame, found: Measurements, options: Options) -> list[str]:
    if not options.labelled:
        return [UNLABELLED] * len(details)
    if options.label is None:
        taken = [options.subject, options.batch, *options.drop, *options.covariates]
        details = _without(details, taken)
    sureness, columns = label_candidates(details, options.label)
    if sureness < 2 and options.label is None and "label" in found.defaults:
        found.notes.append("Classes come from the subfolders.")
        return one_spelling(found.defaults["label"])
    groupings = {tuple(pd.factorize(np.array(one_spelling(details[c])))[0]) for c in columns}
    if len(groupings) > 1:
        raise InputError(
            f"In '{name}', the classes could be in {listing(columns)}. "
            "Name the column with label= (--label)."
        )
    if not columns:
        wanted = f"no column '{options.label}'" if options.label else "no class labels"
        there = f" (it has {listing(details, 20)})" if len(details.columns) else ""
        there += f" for its samples, {listing(details.index, 3)}"
        raise InputError(
            f"'{name}' has {wanted}{there}. Name the column with label= (--label), give a sample "
            "sheet with metadata= (--metadata), or put spectra in one subfolder for each class."
        )
    columns.sort(key=lambda column: typed(details[column]).dtype != object)  # words before codes
    found.notes.append(f"Classes come from '{columns[0]}'.")
    found.roles[columns[0]] = Role("label", declared=options.label is not None)
    return one_spelling(details[columns[0]])


def _samples(
    name: str, details: pd.DataFrame, labels: list[str], found: Measurements, options: Options
) -> pd.DataFrame:
    """The file's own columns, and beside them the standard ones that analyses look for."""
    names = [str(each) for each in details.index]
    details = details[[heading for heading in details if any(details[heading])]]
    sources = _standard_columns(name, details, found, options)
    standard = {role: values for role, values in found.defaults.items() if role != "label"}
    standard |= {role: one_spelling(details[column]) for role, column in sources.items()}
    if options.subject and "subject" not in sources:
        standard["subject"] = _subjects_by_pattern(name, options.subject, names, details)
    in_study = row_roles(np.array(labels), details) == ""
    if repeated := _repeated(names):
        found.notes.append(f"Repeated sample names, kept apart: {listing(repeated, 50)}.")
    if not _repeated(compress(standard.get("subject", []), in_study)):
        standard.pop("subject", None)
        if column := sources.pop("subject", None):
            found.roles[column] = Role("name")
            found.notes.append(f"'{column}' differs in every row, so it declares no subjects.")
        # Rows that share a name and a class are likely one subject; a lone pair may be a slip.
        if len(_repeated(compress(names, in_study))) > 1:
            standard["subject"] = [f"{n} ({c})" for n, c in zip(names, labels, strict=True)]
    if "split" in standard:
        standard["split"] = [split_side(side) or side for side in standard["split"]]
    found.notes += [f"'{column}' gives the {_STANDARD[role]}." for role, column in sources.items()]

    # A column that is only called 'batch', say, must not be taken for the standard one.
    reserved = {"subject", "split", *standard}
    renamed = {h: f"{h} column" for h in details if h in reserved and sources.get(h) != h}
    for heading in details:
        role = found.roles.pop(heading, None) or _role(heading, details[heading], options)
        found.roles[renamed.get(heading, heading)] = role
    details = details.rename(columns=renamed)
    found.notes += _role_notes({h: found.roles[h] for h in details if h not in sources.values()})
    samples = details.set_axis(kept_apart(names)).assign(**standard)
    if "subject" in standard:
        samples["subject"] = samples["subject"].mask(samples["subject"] == "")
    return samples


def _role_notes(roles: dict[str, Role]) -> list[str]:
    notes = []
    for role, what in _ROLE_NOTES.items():
        if headings := [heading for heading in roles if roles[heading].role == role]:
            notes.append(f"{what}: {listing(headings, 50)}.")
    return notes


def _repeated(values: Iterable[str]) -> list[str]:
    return [value for value, count in Counter(values).items() if value and count > 1]


def _standard_columns(
    name: str, details: pd.DataFrame, found: Measurements, options: Options
) -> dict[str, str]:
    """The column that gives each of the subject, batch, split, time and order, if one does."""
    free = _without(details, [*options.covariates, options.subject, options.batch])
    declared = {"subject": options.subject, "batch": options.batch}
    sources = {}
    for role in _STANDARD:
        wanted = declared.get(role)
        column = find_column(details, wanted) if wanted else _guess_column(role, free, options)
        if column is not None:
            sources[role] = column
            kind = role if role in ("subject", "split") else TECHNICAL
            found.roles[column] = Role(kind, declared=bool(wanted))
        elif wanted and role == "batch":
            raise InputError(
                f"'{name}' has no column '{wanted}' for the batch. Choose from {listing(details)}."
            )
    return sources


def _guess_column(role: str, details: pd.DataFrame, options: Options) -> str | None:
    if role in ("subject", "split") and not options.labelled:
        return None  # new samples are not resampled, so these may have gaps
    if role in ("subject", "split"):  # a technical column counts even if it is dropped
        details = _without(details, options.drop)
    columns = [heading for heading in details if role_of(heading) == role]
    if role == "subject":
        columns.sort(key=lambda heading: not _repeated(details[heading].tolist()))
    if role == "order":  # a 'Run' of text names the runs
        columns = [heading for heading in columns if typed(details[heading]).dtype != object]
    if role == "split":
        columns += [heading for heading in details if _holds_sides(details[heading])]
    return next(iter(columns), None)


def _holds_sides(column: pd.Series) -> bool:
    """Whether a column mostly says train or test. Dataset names any row that says neither."""
    levels = column[column != ""].value_counts()
    if len(levels) > 12:
        return False
    sides = levels.groupby([split_side(str(level)) or "" for level in levels.index]).sum()
    return bool({"train", "validation"} <= set(sides.index) and sides.get("", 0) < len(column) / 3)


def _role(heading: str, column: pd.Series, options: Options) -> Role:
    if heading_key(heading) in map(heading_key, options.covariates):
        return Role(TECHNICAL if is_technical(heading) else COVARIATE, declared=True)
    values = typed(column)
    is_unique_text = values.dtype == object and values.is_unique and len(values) > 3
    if is_technical(heading) and not (is_unique_text and heading_key(heading) in ("run", "run id")):
        return Role(TECHNICAL)
    return Role("name" if is_unique_text or is_identifier(heading, values) else COVARIATE)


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
    group = 1 if re.compile(pattern).groups else 0
    return one_spelling(match[group] or "" for match in matches if match)

"""Checks on the samples: how many, how sound, and how independent."""

import re
from collections import Counter
from collections.abc import Iterator

import numpy as np
import pandas as pd
from scipy.sparse.csgraph import connected_components
from scipy.special import ndtr

from msnb._dataset import Dataset
from msnb._errors import NotEstimableError, listing
from msnb.audit._findings import (
    CAUTION,
    NOT_CHECKED,
    PASSED,
    SERIOUS,
    WIDE,
    Case,
    Finding,
    row_correlations,
)
from msnb.audit._recipe import beats_chance, quoted
from msnb.splits import Subjects
from msnb.validation import chance_p_value, miss_rates

_STEM_PATTERNS = (r"^(.+)[-_. #/][^-_. #/]{1,5}$", r"^(.*\d)[A-Za-z]$")
_MOST_HELD_OUT = 150  # rows of each class


def without_empty(data: Dataset) -> tuple[Dataset, Finding]:
    """Set aside samples that hold one value throughout."""
    if data.kind == "table" and data.X.shape[1] < WIDE:
        empty = np.isnan(data.X).all(axis=1)
    else:
        empty = ~(np.fmax.reduce(data.X, axis=1) > np.fmin.reduce(data.X, axis=1))
    if empty.all():
        raise NotEstimableError(
            f"Every sample of '{data.name}' is flat or empty. Check the export."
        )
    if not empty.any():
        return data, Finding("empty-samples", PASSED, "No sample is empty.")
    message = f"Flat or empty, and so left out: {listing(data.samples.index[empty], 20)}."
    return data.take(~empty), Finding("empty-samples", CAUTION, message)


def join_copies(data: Dataset) -> tuple[Dataset, Finding]:
    """Make copies one subject, and take copies of training samples out of the validation set."""
    n, p = data.X.shape
    if p < WIDE or n < 7:
        return data, Finding("copies", NOT_CHECKED, f"It needs {WIDE} features and 7 samples.")
    distances = np.sqrt(np.maximum(1 - row_correlations(data.imputed().X), 0))
    np.fill_diagonal(distances, np.inf)
    # Raw spectra all correlate highly, so "close" is judged against each row's fifth nearest.
    close = distances < np.maximum(np.partition(distances, 4)[:, [4]] / 4, 1e-6)
    subject = Subjects(data.y, data.groups).of_row
    together = subject[:, None] == subject
    pairs = np.argwhere(np.triu((close | close.T) & ~(together & (data.y[:, None] == data.y))))
    if not len(pairs):
        return data, Finding("copies", PASSED, "No sample is a copy of another.")
    names, joined = data.samples.index, connected_components(close | together, directed=False)[1]
    leaked = ~data.is_training & np.isin(joined, joined[data.is_training])
    clashes = int((data.y[pairs[:, 0]] != data.y[pairs[:, 1]]).sum())
    message = (
        f"{len(pairs)} pair(s) of samples are copies or near copies: "
        f"{listing([f'{names[a]} = {names[b]}' for a, b in pairs], 20)}. "
        "Each pair stays on one side of every split."
    )
    if leaked.any():
        message += f" Left out of the validation score: {listing(names[leaked])}."
    if clashes:
        message += f" In {clashes} the labels differ, so one label is wrong: correct the file."
    kept = data.take(~leaked)
    kept = kept.replace(samples=kept.samples.assign(subject=joined[~leaked]))
    return kept, Finding("copies", SERIOUS if clashes else CAUTION, message)


def check_design(data: Dataset) -> Iterator[Finding]:
    subjects, p = Subjects(data.y, data.groups), data.X.shape[1]
    sizes = ", ".join(f"{c} {n}" for c, n in zip(subjects.classes, subjects.per_class, strict=True))
    message = f"{len(subjects)} subjects for {p:,} features is {len(subjects) / p:.2g} a feature."
    if len(subjects) < 5 * p:
        message += " That is below five, so only errors on held-out samples mean anything."
    if few := subjects.per_class.min() < 10:
        message += " A class has under ten subjects, so every estimate is rough."
    yield Finding("sample-size", CAUTION if few else PASSED, message)
    uneven = subjects.per_class.max() > 3 * subjects.per_class.min()
    warning = " Plain accuracy would flatter; every error here weighs the classes equally."
    yield Finding(
        "balance", CAUTION if uneven else PASSED, f"Subjects: {sizes}.{warning * int(uneven)}"
    )
    if data.groups is None:
        yield Finding("mixed-subjects", NOT_CHECKED, "No subjects were declared.")
        return
    mixed = subjects.carries.sum(axis=1) > 1
    if 0 < mixed.mean() < 0.5:
        names = data.samples["subject"][mixed[subjects.of_row]].unique()
        message = f"Only {listing(names)} carry more than one label. Check them for a mistake."
        yield Finding("mixed-subjects", CAUTION, message)
    else:
        design = "The design is paired." if mixed.any() else "Each subject has one label."
        yield Finding("mixed-subjects", PASSED, design)


def check_quality(case: Case) -> Iterator[Finding]:
    raw, names = case.raw, case.raw.samples.index
    if raw.kind != "table":
        at_top = np.nanmax(raw.X, axis=1, keepdims=True) == raw.X
        flat_topped = (at_top[:, 2:] & at_top[:, 1:-1] & at_top[:, :-2]).sum(axis=1) >= 2
        if flat_topped.any():
            message = (
                f"Peaks are cut off flat, as by a full detector, in {listing(names[flat_topped])}."
            )
            yield Finding("saturation", CAUTION, message)
        else:
            yield Finding("saturation", PASSED, "No spectrum has a peak that is cut off flat.")
    if len(names) < 10:
        yield Finding("outliers", NOT_CHECKED, "It needs ten samples.")
        return
    X, far = case.prepared.imputed().X, np.zeros(len(names), dtype=bool)
    for label in raw.classes:
        rows = np.flatnonzero(raw.y == label)
        centre = (raw.y == label) @ X / len(rows)
        distances = np.array([np.linalg.norm(X[row] - centre) for row in rows])
        typical = np.median(distances)
        far[rows] = distances > typical + max(7.5 * np.median(np.abs(distances - typical)), typical)
    if far.any():
        message = (
            f"Far from the rest of their class, but kept: {listing(names[far])}. Look at them."
        )
        yield Finding("outliers", CAUTION, message)
    else:
        yield Finding("outliers", PASSED, "No sample lies far from the rest of its class.")


def check_hidden_replicates(case: Case) -> Iterator[Finding]:
    check, data = "hidden-replicates", case.prepared
    if case.declared_subjects:
        yield Finding(check, PASSED, "Subjects were declared, and no split parts them.")
        return
    pattern, stems = _shared_stems(data)
    options = ("--subject", pattern or "COLUMN")
    hint = f" The names fall into {len(set(stems))} groups, as replicates' do." if pattern else ""
    if not case.has_signal:
        message = f"There is no signal that replicates could explain.{hint}"
        yield (
            Finding(check, CAUTION, message, options)
            if pattern
            else Finding(check, NOT_CHECKED, message)
        )
        return
    if pattern:
        grouped = case.pipeline.estimate(data.replace(samples=data.samples.assign(subject=stems)))
        hint += f" With each group as one subject the error is {quoted(grouped)}."
    error, p_value = _error_without_neighbours(case)
    message = (
        f"With each sample's three closest matches also kept out of training, the error is "
        f"{error:.0%} (p = {p_value:.2g}, counting samples as if they came in pairs).{hint}"
    )
    if p_value > 0.05 or (pattern and not beats_chance(grouped)):
        advice = " The signal may rest on repeated measurements of the same subjects: declare them."
        yield Finding(check, SERIOUS, message + advice, options)
    else:
        yield (
            Finding(check, CAUTION, message, options)
            if pattern
            else Finding(check, PASSED, message)
        )


def _error_without_neighbours(case: Case) -> tuple[float, float]:
    data = case.prepared
    likeness = row_correlations(data.imputed().X, standardise=True)
    subject = Subjects(data.y, data.groups).of_row
    np.fill_diagonal(likeness, np.inf)
    splits = []
    for label in data.classes:
        rows = np.flatnonzero(data.y == label)
        for row in rows[:: -(-len(rows) // _MOST_HELD_OUT)]:
            barred = subject[np.argsort(-likeness[row], kind="stable")[:4]]
            splits.append((np.flatnonzero(~np.isin(subject, barred)), np.array([row])))
    codes, outcomes = case.held_out(splits)
    tested = np.bincount([codes[o.test[0]] for o in outcomes], minlength=len(data.classes))
    if tested.min() < 2:
        raise NotEstimableError("A class is too small to leave out four samples at a time.")
    error = float(np.mean(np.bincount(codes, miss_rates(outcomes, codes)[0][0]) / tested))
    if len(tested) == 2:
        return error, chance_p_value(error, (tested // 2).tolist())
    chance = 1 - 1 / len(tested)
    spread = np.sqrt(chance * (1 - chance) * (2 / tested).sum()) / len(tested)
    return error, float(ndtr((error - chance) / spread))


def _shared_stems(data: Dataset) -> tuple[str, list[str]]:
    """A pattern that puts the names into many small groups of one class each, and those groups."""
    for pattern in _STEM_PATTERNS:
        matches = [re.search(pattern, str(name)) for name in data.samples.index]
        stems = [match[1] for match in matches if match]
        sizes = list(Counter(stems).values())
        if len(stems) == len(matches) and np.median(sizes) >= 2:
            labels = pd.Series(data.y).groupby(stems).unique()
            if labels.map(len).max() == 1 and labels.str[0].value_counts().min() >= 3:
                return pattern, stems
    return "", []

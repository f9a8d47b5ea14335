"""Checks on the samples: how many, and how sound."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from msnb._dataset import Dataset
from msnb._errors import NotEstimableError, listing
from msnb.audit._evidence import Evidence
from msnb.audit._findings import CAUTION, NOT_CHECKED, PASSED, Finding
from msnb.audit._tables import WIDE
from msnb.splits import Subjects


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


def without_row_numbers(data: Dataset) -> Dataset:
    """Drop features that only count the rows. In a file sorted by class, they would tell it."""
    X = data.X[data.is_training]
    if data.features.dtype.kind == "f" or len(X) < 10:
        return data
    counting = []
    for column in np.flatnonzero((X[:10] % 1 == 0).all(axis=0)):
        steps = np.diff(X[:, column])
        if (steps > 0).all() or (steps < 0).all() or (np.diff(np.sort(X[:, column])) == 1).all():
            counting.append(str(data.features[column]))
    if not 0 < len(counting) < min(X.shape[1], 4):
        return data
    note = f"Left out, since it only numbers the rows: {listing(counting)}."
    return data.without(counting).replace(notes=[*data.notes, note])


def check_sizes(evidence: Evidence) -> Iterator[Finding]:
    subjects = Subjects(evidence.raw.y, evidence.raw.groups)
    sizes, n_features = subjects.per_class, evidence.raw.X.shape[1]
    message = f"There are {len(subjects)} subjects for {n_features:,} features."
    if sizes.min() < 10:
        message += " A class has under ten subjects, so every estimate is rough."
    yield Finding("sample-size", CAUTION if sizes.min() < 10 else PASSED, message)
    counts = ", ".join(f"{c} {n}" for c, n in zip(subjects.classes, sizes, strict=True))
    if sizes.max() > 3 * sizes.min():
        advice = "Plain accuracy would flatter; every error here weighs the classes equally."
        yield Finding("balance", CAUTION, f"Subjects: {counts}. {advice}")
    else:
        yield Finding("balance", PASSED, f"Subjects: {counts}.")


def check_mixed_subjects(evidence: Evidence) -> Iterator[Finding]:
    check, data = "mixed-subjects", evidence.raw
    if evidence.declared_groups is None:
        yield Finding(check, NOT_CHECKED, "No subjects were declared.")
        return
    subjects = Subjects(data.y, evidence.declared_groups)
    mixed = subjects.carries.sum(axis=1) > 1
    if not mixed.any():
        yield Finding(check, PASSED, "Each subject has one label.")
    elif mixed.mean() >= 0.5:
        yield Finding(check, PASSED, "The design is paired.")
    else:
        names = listing(data.samples["subject"][mixed[subjects.of_row]].unique())
        message = f"Only {names} carry more than one label. Check them for a mistake."
        yield Finding(check, CAUTION, message)


def check_saturation(evidence: Evidence) -> Iterator[Finding]:
    if "clean" not in evidence.pipeline.named_steps:
        return
    X, names = evidence.raw.X, evidence.raw.samples.index
    at_top = np.nanmax(X, axis=1, keepdims=True) == X
    flat_topped = (at_top[:, 2:] & at_top[:, 1:-1] & at_top[:, :-2]).sum(axis=1) >= 2
    if flat_topped.any():
        message = (
            f"Peaks are cut off flat, as by a full detector, in {listing(names[flat_topped])}."
        )
        yield Finding("saturation", CAUTION, message)
    else:
        yield Finding("saturation", PASSED, "No spectrum has a peak that is cut off flat.")


def check_outliers(evidence: Evidence) -> Iterator[Finding]:
    y, names = evidence.raw.y, evidence.raw.samples.index
    if len(y) < 10:
        yield Finding("outliers", NOT_CHECKED, "It needs ten samples.")
        return
    centres = pd.DataFrame(evidence.scores).groupby(y).transform("mean").to_numpy()
    distances = np.linalg.norm(evidence.scores - centres, axis=1)
    typical = np.median(distances)
    far = distances > typical + max(7.5 * np.median(np.abs(distances - typical)), typical / 2)
    if far.any():
        message = f"Far from the rest of their class, but kept: {listing(names[far])}."
        yield Finding("outliers", CAUTION, f"{message} Look at them.")
    else:
        yield Finding("outliers", PASSED, "No sample lies far from the rest of its class.")

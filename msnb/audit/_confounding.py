"""Checks for anything but biology that tells the classes apart."""

import re
from collections.abc import Iterator
from dataclasses import replace

import numpy as np
import pandas as pd
from scipy.special import ndtr

from msnb._dataset import Dataset
from msnb._errors import NotEstimableError
from msnb.audit._findings import CAUTION, NOT_CHECKED, PASSED, SERIOUS, WIDE, Case, Finding
from msnb.audit._recipe import beats_chance, quoted
from msnb.io import recodes_label
from msnb.parallel import blocks
from msnb.selection import midranks
from msnb.splits import Subjects, subject_means
from msnb.validation import Outcome

EMPTY_BELOW = 20  # m/z


def check_leaking_columns(case: Case) -> Iterator[Finding]:
    check, data = "leaking-column", case.raw.imputed()
    if data.features.dtype.kind == "f":
        yield Finding(check, PASSED, "Every feature is a point on an axis, not a named column.")
        return
    why = dict.fromkeys(recodes_label(data).tolist(), "only restates the class")
    why |= dict.fromkeys(_running_numbers(data.X), "is an identifier or the run order")
    areas = _separation(data)
    areas[list(why)] = 0
    # Real genes separate classes too, but they do it in company.
    if areas.max() >= 0.99 and (areas > 0.9).sum() == 1 and len(areas) > 1:
        why[int(areas.argmax())] = "separates the classes alone, and no other comes close"
    if not why:
        yield Finding(check, PASSED, "No column gives the label away.")
        return
    named = {str(data.features[column]): reason for column, reason in why.items()}
    message = " ".join(f"Column '{name}' {reason}." for name, reason in list(named.items())[:8])
    others = np.setdiff1d(np.arange(len(areas)), list(why))
    if case.has_signal and len(others):
        without = case.prepared.select(feature_numbers=(others + 1).tolist())
        errors = (quoted(case.pipeline.estimate(each)) for each in (case.prepared, without))
        message += " The error is {} as it stands, and {} without.".format(*errors)
    yield Finding(
        check, SERIOUS, message, tuple(part for name in named for part in ("--drop", name))
    )


def _running_numbers(X: np.ndarray) -> list[int]:
    found = []
    for column in np.flatnonzero((X[:10] % 1 == 0).all(axis=0)) if len(X) >= 10 else ():
        steps = np.diff(X[:, column])
        in_order = (steps > 0).all() or (steps < 0).all()
        if in_order or (np.diff(np.sort(X[:, column])) == 1).all():
            found.append(int(column))
    return found


def _separation(data: Dataset) -> np.ndarray:
    """Each column's best area under the ROC curve, for any class against the rest."""
    members = (data.y == np.array(data.classes)[:, None]).astype(float)
    sizes, n = members.sum(axis=1, keepdims=True), len(data.y)
    sums = np.hstack([members @ midranks(data.X[:, part]) for part in blocks(data.X.shape[1], 500)])
    areas = (sums - sizes * (sizes + 1) / 2) / (sizes * (n - sizes))
    return np.maximum(areas, 1 - areas).max(axis=0)


def check_batch(case: Case) -> Iterator[Finding]:
    data = case.prepared
    if "batch" not in data.samples:
        yield Finding("batch", NOT_CHECKED, "No batches were declared.", ("--batch", "COLUMN"))
        return
    batch, names = pd.factorize(data.samples["batch"].fillna(""))
    if len(names) == 1:
        yield Finding("batch", PASSED, "All samples come from one batch.")
        return
    counts = pd.crosstab(batch, data.y)
    make_up = "; ".join(
        f"{names[index]}: " + ", ".join(f"{n} {label}" for label, n in row.items() if n)
        for index, row in counts.head(6).iterrows()
    ) + ("; and more" if len(names) > 6 else "")
    mixed = np.flatnonzero((counts > 0).sum(axis=1) > 1)
    subject = Subjects(data.y, data.groups).of_row
    splits = [
        (np.flatnonzero(~np.isin(subject, subject[batch == each])), np.flatnonzero(batch == each))
        for each in mixed
    ]
    codes, outcomes = case.held_out(splits)
    if not outcomes:
        message = (
            f"Class and batch cannot be told apart ({make_up}), so any difference may come from "
            "the batches. Only new runs with the classes mixed can settle that."
        )
        yield Finding("batch", SERIOUS, message)
    elif not case.has_signal:
        yield Finding(
            "batch", NOT_CHECKED, f"There is no signal to carry across batches ({make_up})."
        )
    else:
        error, area, p_value = _within_batches(outcomes, codes, subject)
        message = (
            f"With whole batches held out ({make_up}), the error within them is {error:.0%} and "
            f"the area under the ROC curve {area:.2f} (p = {p_value:.2g})."
        )
        advice = " The signal does not carry over to a new batch; it may be the batches' own."
        yield (
            Finding("batch", SERIOUS, message + advice)
            if p_value > 0.05
            else Finding("batch", PASSED, message)
        )


def _within_batches(
    outcomes: list[Outcome], codes: np.ndarray, subject: np.ndarray
) -> tuple[float, float, float]:
    """Classes are compared inside each batch: pooled, a shift between batches passes for signal."""
    excess = variance = pairs = 0.0
    errors = []
    for outcome in outcomes:
        truth = codes[outcome.test]
        errors.append(pd.Series(outcome.answers[0] != truth).groupby(truth).mean().mean())
        logs = np.log(np.maximum(outcome.scores[0].astype(float), 1e-45))
        scores, first = subject_means(logs, truth, subject[outcome.test])
        present = np.unique(truth)
        for code in present[int(len(present) == 2) :]:
            odds = scores[:, code] - scores[:, present[present != code]].max(axis=1)
            own, n = truth[first] == code, len(first)
            contrasts = own.sum() * (n - own.sum())
            excess += (midranks(odds[:, None])[own] - (n + 1) / 2).sum()
            variance, pairs = variance + contrasts * (n + 1) / 12, pairs + contrasts
    return float(np.mean(errors)), 0.5 + excess / pairs, float(ndtr(-excess / np.sqrt(variance)))


def check_run_order(case: Case) -> Iterator[Finding]:
    data = case.raw
    source, order = _run_order(data)
    units = subject_means(order[:, None], data.y, data.groups)
    labels = data.y[units[1]][
        np.lexsort([np.random.default_rng(0).random(len(units[1])), units[0][:, 0]])
    ]
    rng = np.random.default_rng(0)
    shuffled = rng.permuted(np.tile(np.unique(labels, return_inverse=True)[1], (999, 1)), axis=1)
    changes, by_luck = (labels[1:] != labels[:-1]).sum(), (np.diff(shuffled) != 0).sum(axis=1)
    message = (
        f"In order of {source}, the class changes at {changes} of {len(labels) - 1} steps; a "
        f"random order would give about {by_luck.mean():.0f}."
    )
    if (by_luck <= changes).mean() < 0.01:
        advice = (
            " The classes were run in blocks, so drift in the instrument could pass for biology."
        )
        yield Finding("run-order", CAUTION, message + advice)
    else:
        yield Finding("run-order", PASSED, message)


def _run_order(data: Dataset) -> tuple[str, np.ndarray]:
    samples = data.samples
    numbers = [re.findall(r"\d+", str(name)) for name in samples.index]
    candidates = {}
    if "order" in samples:
        candidates["the run"] = pd.to_numeric(samples["order"], errors="coerce")
    if "acquired" in samples:
        times = pd.to_datetime(samples["acquired"], errors="coerce", utc=True, format="ISO8601")
        candidates["acquisition"] = (times - times.min()).dt.total_seconds()
    if all(numbers) and not all(re.fullmatch(r"sample \d+", str(name)) for name in samples.index):
        last = pd.Series([float(found[-1]) for found in numbers])
        candidates["the numbers in their names"] = last.where(~last.duplicated())
    for source, order in candidates.items():
        if order.notna().all() and order.nunique() > 1:
            return source, order.to_numpy(dtype=float)
    raise NotEstimableError("No acquisition times, run order or file numbers were found.")


def check_intensity(case: Case) -> Iterator[Finding]:
    data = case.raw
    if data.X.shape[1] < WIDE:
        raise NotEstimableError(f"It needs {WIDE} features.")
    totals = data.replace(X=data.imputed().X.sum(axis=1)[:, None], features=["total"], kind="table")
    estimate = case.pipeline.estimate(totals)
    message = f"Each sample's total alone gives an error of {quoted(estimate)}."
    if beats_chance(estimate):
        yield Finding("overall-intensity", CAUTION, f"{message} Dilution could pass for markers.")
    else:
        yield Finding("overall-intensity", PASSED, message)


def check_empty_region(case: Case, whole: Dataset) -> Iterator[Finding]:
    """`whole` is the study before any range was chosen: leaving the region out cures nothing."""
    check = "empty-region"
    if whole.kind != "mass-spectra":
        return
    columns = np.flatnonzero(whole.axis < EMPTY_BELOW)
    if len(columns) < WIDE:
        raise NotEstimableError(f"The spectra have under {WIDE} points below m/z {EMPTY_BELOW}.")
    rows = whole.samples.index.get_indexer(case.raw.samples.index)
    region = case.raw.replace(X=whole.X[np.ix_(rows, columns)], features=whole.features[columns])
    test = replace(case.pipeline, ranker="each-class").permute(region)
    message = (
        f"The {len(columns)} raw points of the low-mass region below m/z {EMPTY_BELOW}, where no "
        f"analyte can be, give an error of {test.observed:.0%} (p = {test.p_value:.2g})."
    )
    if test.p_value > 0.05:
        yield Finding(check, PASSED, message)
        return
    message += " So the classes differ in how they were prepared or run."
    if case.raw.axis.min() >= EMPTY_BELOW:
        yield Finding(
            check, CAUTION, f"{message} That region is left out, but the cause may reach the rest."
        )
    else:
        start = 2000 if whole.axis.max() > 8000 else EMPTY_BELOW
        options = "--range", str(start), str(int(np.ceil(whole.axis.max())))
        yield Finding(check, SERIOUS, f"{message} See what is left without that region.", options)

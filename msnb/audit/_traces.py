"""Traces of what was done to a table before it came here."""

from collections.abc import Iterator

import numpy as np
import pandas as pd
from scipy.special import fdtrc, ndtri

from msnb import _roles
from msnb._errors import listing
from msnb.audit._evidence import Evidence
from msnb.audit._findings import CAUTION, NOT_CHECKED, PASSED, SERIOUS, Finding, drop_options
from msnb.audit._tables import Standardiser
from msnb.audit._units import numbered
from msnb.metrics import auc
from msnb.parallel import blocks

_LEAST_FEATURES = 30
_MOST_LEAKS = 5  # more such columns are markers in company
_BEYOND_BIOLOGY = 7  # standard deviations between classes, in one feature alone


def check_leaking_columns(evidence: Evidence) -> Iterator[Finding]:
    """Real markers come in company, or with the spread of living things."""
    check, data = "leaking-column", evidence.raw.imputed()
    if "clean" in evidence.pipeline.named_steps or data.X.shape[1] == 1:
        yield Finding(check, PASSED, "The features are points on an axis, or there is only one.")
        return
    areas, distances = _separation(data.X, data.y)
    strong, n_classes = np.flatnonzero(areas > 0.9), len(data.classes)
    n_values = {column: len(set(data.X[:, column])) for column in strong}
    leaks = [
        column
        for column in strong
        if n_values[column] == len(set(zip(data.X[:, column], data.y, strict=True))) == n_classes
    ]
    few_values = min(2 * n_classes, np.median([len(set(other)) for other in data.X.T[:50]]) / 3)
    odd = [c for c in strong if distances[c] > _BEYOND_BIOLOGY or n_values[c] <= few_values]
    if len(strong) - len(odd) <= min(_MOST_LEAKS, len(areas) // 10):
        leaks = sorted({*leaks, *odd})
    if 0 < len(leaks) <= _MOST_LEAKS:
        names = [str(name) for name in data.features[leaks]]
        message = (
            f"Too close to the class for a measurement, and perhaps worked out from it: "
            f"{listing(names)}. Drop that, and see what the other columns show."
        )
        yield Finding(check, SERIOUS, message, drop_options(names))
    elif len(strong) == 1 and areas.max() >= 0.99:
        name = str(data.features[strong[0]])
        message = (
            f"'{name}' alone separates the classes, and no other column comes close. That is a "
            "fine marker if it was measured blind, and no result if it helped to decide the class."
        )
        yield Finding(check, CAUTION, message, drop_options([name]))
    else:
        yield Finding(check, PASSED, "No column gives the class away.")


def _separation(X: np.ndarray, y: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each column's best AUC for a class against the rest, and its classes' range in SDs."""
    members = (y == np.unique(y)[:, None])[:, None, :]
    parts = blocks(X.shape[1], 1_000_000 // members.size)
    areas = np.hstack([auc(X[:, part].T, members) for part in parts])
    by_class = pd.DataFrame(X).groupby(y)
    spread = np.sqrt(by_class.var().mean().to_numpy())
    distances = np.ptp(by_class.mean().to_numpy(), axis=0) / (spread + 1e-300)
    return np.maximum(areas, 1 - areas).max(axis=0), distances


def check_preselection(evidence: Evidence) -> Iterator[Finding]:
    """A table cut down to its best features lacks dull ones (Ambroise and McLachlan 2002)."""
    check, data = "preselection", evidence.raw
    if "clean" in evidence.pipeline.named_steps:
        return
    values = evidence.units.scores[:, : data.X.shape[1]].astype(float)
    values = values[:, values.std(axis=0) > 0]
    if values.shape[1] < _LEAST_FEATURES or len(values) < len(data.classes) + 4:
        message = (
            f"It needs {_LEAST_FEATURES} features. Were these chosen with the classes in view?"
        )
        yield Finding(check, NOT_CHECKED, message)
        return
    ratios, freedom = _f_ratios(values, evidence.units.codes)
    sizes = -ndtri(fdtrc(*freedom, ratios) / 2)  # a t statistic's size, for any number of classes
    dull = (sizes < 1).mean()
    message = f"{dull:.0%} of the features hardly differ between the classes."
    middling = ((sizes >= 1) & (sizes < 2)).sum()
    has_hole = dull < 0.03 or (middling >= 20 and dull * len(sizes) < middling / 5)
    # Where nearly everything differs hugely, as between tissues, choosing adds nothing.
    if not has_hole or np.median(sizes) > 4:
        yield Finding(check, PASSED, message)
        return
    message += (
        " Whole studies have many more, so these seem to have been chosen with the classes in "
        "view, which makes even noise look good. Audit the table as it was before that choice."
    )
    yield Finding(check, SERIOUS, message)


def _f_ratios(
    values: np.ndarray, levels: np.ndarray, given: np.ndarray | None = None
) -> tuple[np.ndarray, tuple[int, int]]:
    """Each column's F for the levels, beyond what `given` explains, and the degrees of freedom."""
    known = np.ones((len(values), 1)) if given is None else np.eye(given.max() + 1)[given]
    left_over, ranks = [], []
    for design in (known, np.hstack([known, np.eye(levels.max() + 1)[levels]])):
        left_over.append(np.square(values - design @ (np.linalg.pinv(design) @ values)).sum(axis=0))
        ranks.append(int(np.linalg.matrix_rank(design)))
    between, within = ranks[1] - ranks[0], len(values) - ranks[1]
    explained = np.maximum(left_over[0] - left_over[1], 0) / max(between, 1)
    return explained / (left_over[1] / max(within, 1) + 1e-12), (between, within)


def check_batch_correction(evidence: Evidence) -> Iterator[Finding]:
    """Told the class, it leaves batches more alike than chance allows (Nygaard et al. 2016)."""
    check, units = "batch-correction", evidence.units
    values = units.scores[:, : evidence.cleaned.X.shape[1]].astype(float)
    values = values[:, values.std(axis=0) > 0]
    tested = []
    for rival in evidence.rivals:
        levels = numbered(units.by_unit(rival.values).to_numpy())
        is_batch = rival.role == _roles.TECHNICAL and 0 < levels.max() < len(units) / 3
        if not is_batch or values.shape[1] < _LEAST_FEATURES:
            continue
        within_classes, freedom = _f_ratios(values, levels, units.codes)
        if not freedom[0]:
            continue
        tested.append(rival.name)
        # A correction that was not told the class, or batches with even classes, do no harm.
        if within_classes.mean() < min(0.4, _f_ratios(values, levels)[0].mean() / 1.1):
            message = (
                f"Within each class, the levels of '{rival.name}' are more alike than chance "
                f"allows (mean F {within_classes.mean():.2f}, not 1). A batch correction that was "
                "told the class does that, and can make a signal from noise. Audit the values as "
                "they were before it."
            )
            yield Finding(check, SERIOUS, message)
            return
    if tested:
        yield Finding(
            check, PASSED, f"No correction that used the class shows in {listing(tested)}."
        )
    else:
        message = (
            "Were the values corrected for batch, with the class in the model? Without a batch "
            "column that leaves no trace, and it can make a signal from noise."
        )
        yield Finding(check, NOT_CHECKED, message)


def check_filled_gaps(evidence: Evidence) -> Iterator[Finding]:
    """Gaps that were filled from a sample's own class leave ties that never cross the classes."""
    if "clean" in evidence.pipeline.named_steps:
        return
    units, data = evidence.units, evidence.raw
    one_row_each = np.unique(units.of_row, return_index=True)[1][-len(units) :]
    X = data.X[one_row_each][:, :: max(1, data.X.shape[1] // 500)]
    X = X[:, pd.DataFrame(X).nunique() >= max(8, len(X) / 3)]  # counts and scores tie anyway
    if not X.size:
        return
    by_class = pd.DataFrame(X).groupby(units.codes)
    # Each class may well have its own floor or ceiling.
    X = np.where((by_class.transform("min") < X) & (by_class.transform("max") > X), X, np.nan)
    order = X.argsort(axis=0)
    ranked, codes = np.take_along_axis(X, order, axis=0), units.codes[order]
    is_tie = ranked[1:] == ranked[:-1]
    is_own = is_tie & (codes[1:] == codes[:-1])
    if is_own.any(axis=0).sum() < 5 or is_own.sum() < max(0.95 * is_tie.sum(), 20):
        yield Finding("filled-gaps", PASSED, "No gap seems to have been filled from its own class.")
        return
    message = (
        f"In {is_own.any(axis=0).mean():.0%} of the features, samples of one class share the very "
        "same value. Gaps seem to have been filled class by class, which writes the class into "
        "the values. Audit the table with its gaps left empty."
    )
    yield Finding("filled-gaps", SERIOUS, message)


def check_synthetic_rows(evidence: Evidence) -> Iterator[Finding]:
    """SMOTE's rows lie on the line between two others (Vandewiele et al. 2021)."""
    check, data = "synthetic-rows", evidence.raw
    if data.X.shape[1] < 8:
        yield Finding(check, NOT_CHECKED, "It needs eight features.")
        return
    X = data.X[:, :: max(1, data.X.shape[1] // 500)]
    is_mixture = np.zeros(len(X), dtype=bool)
    for values in (X, np.log(np.where(X > 0, X, np.nan))):
        standardiser = Standardiser.learn(values)
        scores = np.nan_to_num((values - standardiser.centre) / standardiser.spread)
        if "clean" in evidence.pipeline.named_steps:
            scores = np.diff(scores, n=2)  # or the gain alone would put spectra in a line
        for label in data.classes:
            rows = np.flatnonzero(data.y == label)
            is_mixture[rows] |= _lie_between_others(scores[rows])
    if is_mixture.sum() < 2:
        yield Finding(check, PASSED, "No sample is a mixture of two others.")
        return
    message = (
        f"{is_mixture.sum()} samples are mixtures of two others, as oversampling such as SMOTE "
        f"makes them: {listing(data.samples.index[is_mixture], 10)}. A classifier is then tested "
        "on what it was trained on. Audit the measured samples alone: they need not be balanced."
    )
    yield Finding(check, SERIOUS, message)


def _lie_between_others(scores: np.ndarray) -> np.ndarray:
    """Whether some row lies dead opposite one of each row's three nearest. 200 rows are tried."""
    lengths = np.einsum("ij,ij->i", scores, scores)
    found = np.zeros(len(scores), dtype=bool)
    for row in range(0, len(scores), 1 + len(scores) // 200):
        to_row = scores @ scores[row]
        distances = np.sqrt(np.maximum(lengths + lengths[row] - 2 * to_row, 0))
        distances[distances <= 1e-4 * distances.max()] = np.inf  # itself, and copies
        near = np.argpartition(distances, min(3, len(scores) - 1))[:3]
        products = scores[near] @ scores.T - to_row[near, None] - to_row + lengths[row]
        found[row] = (products / distances[near, None] / distances).min() < -0.998
    return found

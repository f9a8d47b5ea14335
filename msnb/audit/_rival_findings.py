"""What the tests of the rivals mean, in a clinician's words."""

import re
from collections.abc import Iterator

import numpy as np
import pandas as pd

from msnb import _roles
from msnb._dataset import EMPTY_BELOW
from msnb._errors import listing
from msnb.audit._evidence import Evidence
from msnb.audit._findings import CAUTION, NOT_CHECKED, PASSED, SERIOUS, Finding, drop_options
from msnb.audit._rival_values import SUMMARY, Rival
from msnb.audit._rivals import TOGETHER, RivalTest, association
from msnb.audit._signal import SIGNAL_LEVEL
from msnb.audit._summaries import BACKGROUND, GAPS, LEVEL, MASS_SHIFT
from msnb.audit._tables import WIDE, Standardiser
from msnb.audit._units import Units

_CHECK_OF = {
    LEVEL: "overall-intensity",
    BACKGROUND: "overall-intensity",
    GAPS: "missing-values",
    MASS_SHIFT: "mass-calibration",
    TOGETHER: "rivals-together",
}
_NEW_RUN = (
    "The difference may still be real. Measuring some of each class together would settle it."
)
_ASK = (
    "If a column follows from the disease or defines it, as an assay or a symptom score does, it "
    "is no rival: drop it. If not, only a study matched on it can settle this."
)
_REMEDIES = {
    "batch": _NEW_RUN,
    "run-order": f"Instruments drift, and drift could pass for biology. {_NEW_RUN}",
    "covariate": _ASK,
    "overall-intensity": "Dilution, the amount loaded or a background such as fluorescence could "
    "pass for markers. A new run with equal amounts and the classes mixed would settle it.",
    "missing-values": f"A poorer sample or run loses more features. {_NEW_RUN}",
    "mass-calibration": f"The classes seem to have had different calibrations. {_NEW_RUN}",
    "rivals-together": "No one of them accounts for it, but together they may.",
}


def check_rivals(evidence: Evidence) -> Iterator[Finding]:
    """One finding for each kind of rival."""
    by_check: dict[str, list[RivalTest]] = {}
    for result in evidence.rival_tests:
        by_check.setdefault(_check_of(result.rival), []).append(result)
    for check, results in by_check.items():
        yield _finding(check, results, evidence)
    if "batch" not in by_check:
        message = "No site, batch or plate is recorded. If there were several, add that column."
        yield Finding("batch", NOT_CHECKED, message)
    if "run-order" not in by_check:
        yield _order_of_names(evidence)


def _check_of(rival: Rival) -> str:
    if rival.role == _roles.TECHNICAL:
        return "run-order" if rival.is_numeric else "batch"
    return "covariate" if rival.role == _roles.COVARIATE else _CHECK_OF[rival.name]


def _finding(check: str, results: list[RivalTest], evidence: Evidence) -> Finding:
    failed = [each for each in results if each.status == SERIOUS]
    linked = [each for each in results if each.test or each.status != PASSED]
    if not linked:
        names = listing([each.rival.name for each in results], 12)
        return Finding(check, PASSED, f"The classes do not differ in {names}.")
    if check == "rivals-together" and linked[0].test is None:
        return Finding(check, NOT_CHECKED, "Too few samples are alike in all the rivals at once.")
    if not failed:
        return Finding(check, CAUTION, _survived(linked, evidence))
    sentences = [*(_failed(each, evidence) for each in failed[:8]), _REMEDIES[check]]
    if hinges_on := failed[0].hinges_on:
        sentences += [f"That hinges on {listing(hinges_on, 20)}.", _ASK]
    elif check == "rivals-together":
        sentences.append("A study matched on them would settle it.")
    # One command for all, so that following it does not lead to the next.
    columns = _to_drop(evidence.rival_tests) if check == "covariate" or hinges_on else []
    return Finding(check, SERIOUS, " ".join(sentences), drop_options(columns))


def _to_drop(results: list[RivalTest]) -> list[str]:
    columns: list[str] = []
    for result in results:
        if result.status == SERIOUS:
            columns += result.rival.droppable
        columns += result.hinges_on
    return list(dict.fromkeys(columns))


def _survived(results: list[RivalTest], evidence: Evidence) -> str:
    names = [_named(each, evidence, with_make_up=len(results) <= 2) for each in results]
    opening = f"The classes differ in {', '.join(names)}."
    p_values = [each.test.p_value for each in results if each.test]
    if not p_values:
        return opening
    if len(p_values) == 1:
        return f"{opening} {_how(results[0])}, the signal remains (p = {p_values[0]:.2g})."
    return f"{opening} Allowing for each, the signal remains (p at most {max(p_values):.2g})."


def _failed(result: RivalTest, evidence: Evidence) -> str:
    who = " and ".join(map(str, result.classes)) or "The classes"
    opening = f"{who} differ in {_named(result, evidence, with_make_up=True)}"
    if result.test is None:
        return f"{opening}, so completely that the signal cannot be told from that."
    return f"{opening}. {_how(result)}, the signal cannot be shown (p = {result.test.p_value:.2g})."


def _how(result: RivalTest) -> str:
    if result.allowance is not None and result.allowance.of_whole_levels:
        return "With each of those held out whole"
    return "Among samples that are alike in that"


def _named(result: RivalTest, evidence: Evidence, with_make_up: bool) -> str:
    rival = result.rival
    if rival.name == TOGETHER:
        return "several things at once"
    if rival.role == SUMMARY:
        return f"their {rival.name}"
    make_up = _make_up(rival, evidence.raw.y, result.classes) if with_make_up else ""
    return f"'{rival.name}'{make_up}"


def _make_up(rival: Rival, y: np.ndarray, classes: tuple) -> str:
    """Each class's usual value, in brackets, where that is short and means something."""
    shown = classes or pd.unique(y).tolist()
    if len(shown) > 3 or (rival.is_numeric and rival.role != _roles.COVARIATE):
        return ""
    if rival.is_numeric:
        parts = [f"{label}: median {rival.values[y == label].median():.4g}" for label in shown]
    elif rival.values.nunique() <= 4:
        parts = []
        for label in shown:
            counts = rival.values[y == label].value_counts()
            parts.append(f"{label}: " + ", ".join(f"{n} {level}" for level, n in counts.items()))
    else:
        return ""
    return f" ({'; '.join(parts)})"


def _order_of_names(evidence: Evidence) -> Finding:
    """Numbers in names are a weak guess at the run order, so this is never more than a caution."""
    names = evidence.raw.samples.index.astype(str)
    numbers = pd.Series(names).str.extract(r"(\d+)\D*$", expand=False).astype(float)
    made_up = all(re.fullmatch(r"sample \d+", name) for name in names)
    if made_up or numbers.isna().any() or not numbers.is_unique:
        message = "No date or run order is recorded. If you have it, add that column."
        return Finding("run-order", NOT_CHECKED, message)
    units = evidence.units
    if association(units.by_unit(numbers), units, evidence.tester.random_state) > 0.01:
        return Finding("run-order", PASSED, "The classes are mixed along the numbers in the names.")
    message = (
        "The numbers in the sample names put the classes in blocks. If they were run in that "
        "order, drift could pass for biology: add the real run order as a column."
    )
    return Finding("run-order", CAUTION, message)


def check_empty_region(evidence: Evidence) -> Iterator[Finding]:
    """The raw points are tested: normalising would spread a true signal into them."""
    region = evidence.raw.empty_region()
    if region is None:
        return
    if region.shape[1] < WIDE:
        message = f"The spectra have under {WIDE} points below m/z {EMPTY_BELOW}."
        yield Finding("empty-region", NOT_CHECKED, message)
        return
    points = region.to_numpy()
    units = Units.of(Standardiser.learn(points).apply(points), evidence.raw.y, evidence.raw.groups)
    test = evidence.tester.test(units, level=SIGNAL_LEVEL)
    where = f"The {points.shape[1]} points below m/z {EMPTY_BELOW}, where no analyte can be,"
    if not test.has_signal:
        message = f"{where} do not tell the classes apart (p = {test.p_value:.2g})."
        yield Finding("empty-region", PASSED if test.is_possible else NOT_CHECKED, message)
        return
    message = (
        f"{where} tell the classes apart (AUC {test.observed:.2f}, p = {test.p_value:.2g}). So the "
        "classes were prepared or run differently, and that can reach every part of the spectrum: "
        "leaving the region out cures nothing. Only a new run with the classes mixed can settle it."
    )
    yield Finding("empty-region", SERIOUS, message)


def check_class_again(evidence: Evidence) -> Iterator[Finding]:
    """Say what bare labels stand for: 0 against 1 may be Male against Female."""
    data = evidence.raw
    sentences = []
    for heading in data.roles.index[data.roles["role"] == _roles.CLASS_AGAIN]:
        levels = [data.covariates[heading][data.y == label].dropna() for label in data.classes]
        meanings = [listing(own.unique(), 3) for own in levels]
        if all(map(len, levels)) and meanings != [listing([label]) for label in data.classes]:
            sentences.append(f"By the column '{heading}', this compares {' with '.join(meanings)}.")
    if sentences:
        yield Finding("class-again", PASSED, " ".join(sentences))

"""The verdict and the methods, in words."""

from importlib.metadata import version

import pandas as pd
from sklearn.pipeline import Pipeline

from msnb import _roles
from msnb._dataset import Dataset
from msnb._errors import listing
from msnb.audit._evidence import NOT_TOLD_APART, TOO_SMALL, Evidence
from msnb.audit._findings import NOT_CHECKED, PASSED, SERIOUS
from msnb.audit._rivals import RUN_LENGTH, TOGETHER
from msnb.audit._signal import CHECK_LEVEL, N_FOLDS, SIGNAL_LEVEL
from msnb.splits import Subjects
from msnb.validation import Comparison

_TITLES = {
    "supported": "Supported: the classes can be told apart in these data.",
    "partial": "Partly supported: some of the classes can be told apart, and some cannot.",
    "suspect": "Suspect: the classes seem to differ, but perhaps for the wrong reason.",
    "no-evidence": "No evidence that the classes can be told apart.",
}
_ONE_STUDY = (
    "This is one study, not a validation in another cohort, and a test for clinical use would "
    "need one."
)
_FLATTERED_BY = 0.02  # a smaller rise in the error is within the splits' own noise


def explanation(verdict: str, checks: pd.DataFrame, evidence: Evidence) -> list[str]:
    """A title, then a paragraph for each point."""
    title = _TITLES[verdict]
    if verdict == "no-evidence" and not evidence.signal.is_possible:
        title = "No evidence: the study is too small to test."
    paragraphs = [_meaning(verdict, checks, evidence), strength(verdict, evidence)]
    paragraphs += checks.loc[checks["check"] == "class-again", "message"].tolist()
    if dropped := dropped_columns(evidence.raw):
        paragraphs.append(
            f"Dropped at your request, and so not allowed for: {listing(dropped, 20)}."
        )
    return [title, *paragraphs]


def dropped_columns(data: Dataset) -> list[str]:
    """A technical column still counts, whoever drops it."""
    roles = data.roles
    return roles.index[roles["dropped"] & (roles["role"] != _roles.TECHNICAL)].tolist()


def _meaning(verdict: str, checks: pd.DataFrame, evidence: Evidence) -> str:
    if verdict == "suspect":
        serious = checks.loc[checks["status"] == SERIOUS, "title"].str.lower()
        reason = f"Do not rely on the figures until this is settled: {'; '.join(serious)}."
        failed = [each for each in evidence.rival_tests if each.status == SERIOUS]
        names = [name for each in failed for name in each.hinges_on or [each.rival.name]]
        if names and names != [TOGETHER]:
            reason += f" The signal cannot be separated from {listing(names, 6)}."
        return reason
    if verdict == "no-evidence" and not evidence.signal.is_possible:
        needed = "eight pairs" if evidence.units.is_paired.any() else "five subjects in each class"
        return f"So few subjects could be split perfectly by luck. A test needs at least {needed}."
    if verdict == "no-evidence":
        return (
            "This does not prove that there is no difference: a larger study, or other "
            "measurements, might find one."
        )
    sentences = ["Nothing else in the files accounts for the signal."]
    if verdict == "partial":
        sentences.insert(0, f"These could not be told apart: {_pairs(evidence, NOT_TOLD_APART)}.")
    if untested := _pairs(evidence, TOO_SMALL):
        sentences.append(f"These have too few subjects to test: {untested}.")
    if (checks.loc[checks["check"] == "batch", "status"] == NOT_CHECKED).any():
        sentences.append("No site or batch is recorded, so none could be ruled out.")
    return " ".join([*sentences, _ONE_STUDY])


def _pairs(evidence: Evidence, status: str) -> str:
    pairs = evidence.pairs[evidence.pairs["status"] == status]
    return "; ".join(f"{pair.first} and {pair.second}" for pair in pairs.itertuples())


def strength(verdict: str, evidence: Evidence) -> str:
    """The error, within a rival's levels first if that is higher, and the test."""
    estimate = evidence.estimate
    if estimate is None:
        return "The study is too small to estimate an error: each class needs three subjects."
    sentences = []
    error = estimate.best.balanced_error
    survived = evidence.rival_table[evidence.rival_table["status"] == PASSED]
    flattering = survived[survived["error_after"] > error + _FLATTERED_BY]
    opening = "On samples that it had not seen"
    if verdict in ("supported", "partial") and len(flattering):
        worst = flattering.loc[flattering["error_after"].idxmax()]
        error = worst.error_after
        name = f"'{worst.rival}'" if worst.role != "all" else "its rivals together"
        sentences.append(f"Allowing for {name}, the classifier was wrong {error:.1%} of the time.")
        opening = "Without that allowance, on samples that it had not seen"
    if verdict in ("supported", "partial"):
        share = error / estimate.chance
        word = "strong" if share < 0.25 else "moderate" if share < 0.55 else "weak"
        sentences.insert(0, f"The signal is {word}.")
    sentences.append(
        f"{opening}, the classifier was wrong {_quoted(estimate)} of the time, with each class "
        f"weighed equally; guessing is wrong {estimate.chance:.0%} of the time."
    )
    if evidence.units.is_paired.mean() > 0.5:
        sentences.append(
            "That error is for one sample alone. The test compares each subject's own samples, "
            f"and ranks {evidence.signal.observed:.0%} of those pairs the right way round."
        )
    return " ".join([*sentences, evidence.signal.headline()])


def _quoted(estimate: Comparison) -> str:
    best = estimate.best
    return f"{best.balanced_error:.1%} (95% interval {best.low:.1%} to {best.high:.1%})"


def preparation(pipeline: Pipeline) -> str:
    """What the fitted method does to the raw values."""
    if "clean" in pipeline.named_steps:
        cleaning = pipeline["clean"].cleaning_
        merged = f" Points were averaged in runs of {cleaning.merge}." if cleaning.merge > 1 else ""
        if cleaning.is_mass:
            return (
                "The data were taken for mass spectra. Each was logged, and a LOWESS baseline over "
                f"{cleaning.window} points was subtracted.{merged} Spectra were aligned to the "
                "training mean and scaled by their projection on it."
            )
        return (
            f"The data were taken for spectra.{merged} Each became its Savitzky-Golay second "
            f"derivative over {cleaning.window} points, scaled by its projection on the training "
            "mean."
        )
    fitted = pipeline["prepare"].preparation_
    logged = "logged" if fitted.scale.logged.any() else "not logged"
    sentences = [f"The data were taken for a table of features, and the values were {logged}."]
    if pd.notna(fitted.scale.reference).any():
        sentences.append("Each sample was normalised by its median quotient (Dieterle 2006).")
    if len(fitted.gappy):
        gaps = "Zeros and missing values" if fitted.scale.zero_is_gap else "Missing values"
        sentences.append(
            f"{gaps} counted as not detected: they took the training mean, and whether a feature "
            "was detected was a feature too."
        )
    return " ".join(sentences)


def methods(evidence: Evidence) -> str:
    """A paragraph for a paper."""
    train, estimate, test = evidence.raw, evidence.estimate, evidence.signal
    libraries = ", ".join(f"{name} {version(name)}" for name in ("numpy", "scipy", "scikit-learn"))
    samples = "simulated samples" if train.simulated else "samples"
    paragraph = (
        f"We analysed {len(train.y)} {samples} from {len(Subjects(train.y, train.groups))} "
        f"subjects in {len(train.classes)} classes, with {train.X.shape[1]:,} features, using msnb "
        f"{version('msnb')} ({libraries}; random seed {evidence.tester.random_state}). "
        f"{preparation(evidence.pipeline)}"
    )
    if estimate is None:
        return f"{paragraph} The study was too small for an error estimate."
    best = estimate.best
    rivals = listing([rival.name for rival in evidence.rivals], 30) or "none was recorded"
    return (
        f"{paragraph} One classifier was fixed beforehand: class-weighted ridge regressions on "
        "the standardised values of a few, some, many and all features, and on their absolute "
        "deviations, weighted and calibrated by inner cross-validation. Its performance was "
        f"estimated on {len(estimate.splits)} stratified splits that each held out a third of the "
        "subjects, with every step that learns repeated inside each split. Intervals are Nadeau "
        "and Bengio's, widened to a score interval where that is wider. Significance came from "
        f"{len(test.permuted)} permutations of the subjects' labels, with the best {N_FOLDS}-fold "
        f"held-out AUC of five simpler classifiers as the statistic, at a level of {SIGNAL_LEVEL}. "
        f"Where a rival explanation ({rivals}) was associated with the class, the signal had to "
        f"keep p <= {CHECK_LEVEL} with labels permuted within its levels, within runs of about "
        f"{RUN_LENGTH} neighbours, or between whole levels. The balanced error was "
        f"{_quoted(estimate)} and the AUC {best.auc:.2f} ({best.auc_low:.2f} to "
        f"{best.auc_high:.2f}), p = {test.p_value:.3g}."
    )

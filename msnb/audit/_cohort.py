"""Scoring a locked model on a second cohort."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from msnb._dataset import Dataset
from msnb._errors import InputError, listing
from msnb.audit import _cohort_tables as tables
from msnb.audit._copies import find_copies
from msnb.audit._method import method
from msnb.audit._rival_values import Rival
from msnb.audit._rivals import rivals_of_scores
from msnb.audit._scorecard import Scorecard, confusion_shares, log_odds, share_of
from msnb.audit._summaries import summary_rivals
from msnb.audit._tables import WIDE
from msnb.audit._units import connected, linked
from msnb.audit._validation import Validation
from msnb.io import describes_subject, key
from msnb.splits import subject_means

if TYPE_CHECKING:
    from msnb.audit._model import Model


def validate(
    model: Model, cohort: Dataset, arguments: Sequence[str], random_state: int | None
) -> Validation:
    """What `Model.validate` gives."""
    classes = [label for label in model.classes if label != model.positive]
    if model.positive is not None:
        classes.append(model.positive)
    all_codes = _codes(cohort, classes, model.study)
    answers, seen = model.examine(cohort)
    answers.insert(1, "true_class", np.array(classes, dtype=object)[all_codes])
    answered = answers["class"].notna().to_numpy()
    _require_two_classes(cohort, all_codes[answered], answered)
    if (recognised := _recognised(model, cohort, seen.values)) is not None:
        answers["in_training"] = answered & recognised

    seen, codes = seen.take(answered), all_codes[answered]
    scored = _as_one_study(cohort.take(answered), model).replace(y=np.array(classes)[codes])
    scored, summaries, copies = _examined_by_itself(scored)
    positions = np.array([model.classes.index(label) for label in classes])
    probabilities = seen.probabilities[:, positions]
    of_subjects, first_rows = subject_means(probabilities, codes, scored.groups)
    subject_codes = codes[first_rows]
    risks = tables.at_cohort_shares(of_subjects, subject_codes)
    subject_values = subject_means(seen.values, codes, scored.groups)[0]
    names = model.rule.value_names(model.features)
    scores = Scorecard.of_answers(probabilities, codes, scored.groups)
    in_own_order = log_odds(probabilities)[:, [classes.index(label) for label in scored.classes]]
    rivals = rivals_of_scores(scored, in_own_order, random_state, summaries)
    return Validation(
        simulated=model.simulated or cohort.simulated,
        model=model,
        cohort=cohort,
        arguments=tuple(arguments),
        classes=tuple(classes),
        answers=answers,
        copies=copies,
        scores=scores,
        by_class=_by_class(probabilities, codes, scored.groups, classes),
        roc=tables.roc_table(of_subjects, subject_codes, classes),
        calibration=tables.calibration_bins(risks, subject_codes, classes),
        calibration_fits=tables.calibration_fits(risks, subject_codes, classes),
        shifts=tables.shifted_features(
            model.territory, subject_values, positions[subject_codes], names
        ),
        rivals=rivals.assign(auc_before=scores.auc.value),
    )


def _codes(cohort: Dataset, classes: list[object], study: str) -> np.ndarray:
    """Each row's position in the model's classes. Letter case does not count, nor 1 against 1.0."""
    spellings = [_spelling(label) for label in classes]
    code_of = {each: code for code, each in enumerate(spellings) if spellings.count(each) == 1}
    exact = {str(label): code for code, label in enumerate(classes)}
    found = {
        label: exact.get(str(label), code_of.get(_spelling(label))) for label in cohort.classes
    }
    if unknown := [label for label, code in found.items() if code is None]:
        raise InputError(
            f"'{cohort.name}' has the class {listing(unknown)}, and the model of '{study}' knows "
            f"only {listing(classes)}. Spell the classes as the model does, or keep only its own "
            "with --classes."
        )
    return np.array([found[label] for label in cohort.y.tolist()])


def _spelling(label: object) -> str:
    # Punctuation stays, or ER+ would be ER-.
    return str(label).strip().casefold().removesuffix(".0")


def _recognised(model: Model, cohort: Dataset, values: np.ndarray) -> np.ndarray | None:
    """Which samples the model was trained on, by the best prints that the cohort allows."""
    if model.rest_of_study is not None:
        recognised = model.rest_of_study.recognises(cohort)
        if recognised is not None:
            return recognised
    return None if model.fingerprints is None else model.fingerprints.recognises(values)


def _require_two_classes(cohort: Dataset, codes: np.ndarray, answered: np.ndarray) -> None:
    if len(np.unique(codes)) >= 2:
        return
    if answered.all():
        raise InputError(
            f"'{cohort.name}' holds only {listing(cohort.classes)}, and a validation needs two "
            "classes. To classify its samples, use msnb predict."
        )
    raise InputError(
        f"{(~answered).sum()} of the {len(answered)} samples of '{cohort.name}' are flat or lack "
        "most of what the model reads, which leaves fewer than two classes to score. Check that "
        "its columns are filled in, in the model's units, and that any masses are calibrated."
    )


def _by_class(
    probabilities: np.ndarray, codes: np.ndarray, groups: np.ndarray | None, classes: list[object]
) -> pd.DataFrame:
    confusion, sizes = confusion_shares(probabilities.argmax(axis=1), codes, groups)
    rows = [
        (classes[code], int(sizes[code]), *share_of(confusion[code, code], sizes[code]))
        for code in np.flatnonzero(sizes)
    ]
    return pd.DataFrame(rows, columns=["class", "subjects", "right", "low", "high"])


def _as_one_study(cohort: Dataset, model: Model) -> Dataset:
    """With no split, and with age and the like as covariates even beside a panel's few columns."""
    samples = cohort.samples.drop(columns="split", errors="ignore")
    if cohort.kind == "table" and cohort.X.shape[1] < WIDE:
        used = {key(feature) for feature in model.features}
        for name, values in zip(cohort.features, cohort.X.T, strict=True):
            if key(name) not in used and describes_subject(str(name)):
                samples[str(name)] = values
    return cohort.replace(samples=samples)


def _examined_by_itself(cohort: Dataset) -> tuple[Dataset, list[Rival], list[str]]:
    """The cohort with copies as one subject, the summaries of its raw samples, and the copies.

    This prepares it as an audit would. The model's answers owe nothing to that.
    """
    steps = method(cohort).named_steps
    cleaned = steps["clean"].fit_transform(cohort.X) if "clean" in steps else cohort.X
    pairs = find_copies(cohort, steps["prepare"].fit_transform(cleaned), n_jobs=1)[0]
    summaries = summary_rivals(cohort, cleaned, steps["prepare"].preparation_)
    if len(pairs):
        subjects = linked(pairs, len(cohort.y))
        if cohort.groups is not None:
            subjects = connected(subjects, cohort.groups)
        cohort = cohort.replace(samples=cohort.samples.assign(subject=subjects))
    names = cohort.samples.index
    return cohort, summaries, [f"{names[first]} = {names[second]}" for first, second in pairs]

"""Scoring a locked model on a second cohort."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from msnb._dataset import Dataset
from msnb._errors import InputError, listing
from msnb.audit import _cohort_tables as tables
from msnb.audit._method import method
from msnb.audit._rival_values import summary_rivals
from msnb.audit._rivals import rivals_of_scores
from msnb.audit._scorecard import Scorecard, confusion_shares, log_odds, share_of
from msnb.audit._tables import WIDE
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

    scored, seen, codes = cohort.take(answered), seen.take(answered), all_codes[answered]
    positions = np.array([model.classes.index(label) for label in classes])
    probabilities = seen.probabilities[:, positions]
    of_subjects, first_rows = subject_means(probabilities, codes, scored.groups)
    subject_codes = codes[first_rows]
    risks = tables.at_cohort_shares(of_subjects, subject_codes)
    subject_values = subject_means(seen.values, codes, scored.groups)[0]
    names = model.rule.value_names(model.features)
    labelled = _with_covariates(scored, model).replace(y=np.array(classes)[codes])
    scores = Scorecard.of_answers(probabilities, codes, scored.groups)
    rivals = _rivals(labelled, log_odds(probabilities), classes, random_state)
    return Validation(
        simulated=model.simulated or cohort.simulated,
        model=model,
        cohort=cohort,
        arguments=tuple(arguments),
        classes=tuple(classes),
        answers=answers,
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
    """Each row's position in the model's classes. Letter case does not count, nor 1 against '1'."""
    loose = {str(label).strip().casefold(): code for code, label in enumerate(classes)}
    exact = {str(label): code for code, label in enumerate(classes)}
    code_of = {
        label: exact.get(str(label), loose.get(str(label).strip().casefold()))
        for label in cohort.classes
    }
    if unknown := [label for label, code in code_of.items() if code is None]:
        raise InputError(
            f"'{cohort.name}' has the class {listing(unknown)}, and the model of '{study}' knows "
            f"only {listing(classes)}. Spell the classes as the model does, or keep only its own "
            "with --classes."
        )
    return np.array([code_of[label] for label in cohort.y.tolist()])


def _recognised(model: Model, cohort: Dataset, values: np.ndarray) -> np.ndarray | None:
    """Which samples the model was trained on, by the best prints that the cohort allows."""
    if model.study_fingerprints is not None:
        recognised = model.study_fingerprints.recognises(cohort)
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


def _with_covariates(cohort: Dataset, model: Model) -> Dataset:
    """Beside a panel's few columns, a reader cannot tell that age is no measurement."""
    if cohort.kind != "table" or cohort.X.shape[1] >= WIDE:
        return cohort
    used = {key(feature) for feature in model.features}
    others = {
        str(name): values
        for name, values in zip(cohort.features, cohort.X.T, strict=True)
        if key(name) not in used and describes_subject(str(name))
    }
    return cohort.replace(samples=cohort.samples.assign(**others))


def _rivals(
    cohort: Dataset, scores: np.ndarray, classes: list[object], random_state: int | None
) -> pd.DataFrame:
    """The cohort's columns and the summaries of its raw samples, as an audit would try them."""
    whole = cohort.replace(samples=cohort.samples.drop(columns="split", errors="ignore"))
    steps = method(whole).named_steps
    cleaned = steps["clean"].fit_transform(whole.X) if "clean" in steps else whole.X
    summaries = summary_rivals(whole, cleaned, steps["prepare"].fit(cleaned).preparation_)
    in_own_order = scores[:, [classes.index(label) for label in whole.classes]]
    return rivals_of_scores(whole, in_own_order, random_state, summaries)

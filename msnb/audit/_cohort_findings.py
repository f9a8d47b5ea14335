"""What a reader must know about a second cohort, beside its figures."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING

import pandas as pd

from msnb import _roles
from msnb._errors import listing
from msnb.audit._commands import command_line
from msnb.audit._findings import CAUTION, SERIOUS

if TYPE_CHECKING:
    from msnb.audit._validation import Validation

_MANY_STRANGERS = 0.2  # four times the usual share of distance rejects
_Row = tuple[str, str, str, str]  # check, status, title, message


def cohort_findings(result: Validation) -> pd.DataFrame:
    """The serious findings, which keep a cohort from confirming, and then the cautions."""
    rows = [*_serious_findings(result), *_cautions(result)]
    table = pd.DataFrame(rows, columns=["check", "status", "title", "message"])
    table["command"] = ""
    if result.arguments and (covariates := _explaining(result, _roles.COVARIATE)):
        drops = [word for name in covariates for word in ("--drop", name)]
        command = command_line(["msnb", "validate", *result.arguments, *drops])
        table.loc[table["check"] == "rivals", "command"] = command
    return table


def _explaining(result: Validation, role: str | None = None) -> list[str]:
    """The rivals, of any role or of one, that the model's answers do not survive."""
    serious = result.rivals[result.rivals["status"] == SERIOUS]
    return [each.rival for each in serious.itertuples() if role in (None, each.role)]


def _serious_findings(result: Validation) -> Iterator[_Row]:
    if shared := result.training_samples:
        message = (
            f"{len(shared)} of the samples match ones that the model was trained on: "
            f"{listing(shared, 5)}. They flatter every figure. Leave them out, and "
            "validate again."
        )
        yield "training-samples", SERIOUS, "Samples from the training study", message
    if explaining := _explaining(result):
        message = (
            f"The classes also differ in {listing(explaining)}, and the model cannot be shown "
            "to tell them apart among samples that are alike in that. The difference may be "
            "real: a cohort in which the classes are matched would settle it."
        )
        if _explaining(result, _roles.COVARIATE):
            message += (
                " Does a covariate follow from the disease, or define it? Only then, leave it "
                "out with --drop."
            )
        yield "rivals", SERIOUS, "Another explanation", message
    if result.absent_classes:
        message = (
            f"The cohort has no usable sample of {listing(result.absent_classes)}, so it tests "
            "only a part of the model, and its figures cannot be set against those of training."
        )
        yield "absent-classes", SERIOUS, "Classes that were not tested", message


def _cautions(result: Validation) -> Iterator[_Row]:
    rejects, n_samples = result.rejects, len(result.answers)
    if result.model.verdict != "supported":
        message = (
            f"The audit of '{result.model.study}' was {result.model.verdict}. A flaw that both "
            "cohorts share would pass here too."
        )
        yield "model-verdict", CAUTION, "The training study", message
    if rejects["distance"] > max(3, _MANY_STRANGERS * n_samples):
        message = (
            f"{rejects['distance']} of {n_samples} samples are unlike the training samples, "
            "where about 5% would be usual. Check the units and how they were measured."
        )
        yield "rejects", CAUTION, "Unfamiliar samples", message
    if unscored := int(result.answers["class"].isna().sum()):
        message = f"{unscored} of {n_samples} samples are flat or too incomplete to be scored."
        yield "empty-samples", CAUTION, "Empty samples", message
    if result.copies:
        message = f"These samples are copies, and count as one: {listing(result.copies)}."
        yield "copies", CAUTION, "Copies of a sample", message
    lacks = []
    if result.model.estimate is None:
        lacks.append("holds no estimate to compare with")
    if result.training_samples is None:
        lacks.append("cannot recognise its training samples, so check that none is here")
    if lacks:
        yield "not-checked", CAUTION, "Not checked", f"This model {', and '.join(lacks)}."

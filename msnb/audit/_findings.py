"""What a check reports."""

from dataclasses import dataclass

SERIOUS, CAUTION, PASSED, NOT_CHECKED = "serious", "caution", "passed", "not checked"

TITLES = {
    "batch": "Site or batch",
    "run-order": "Date or order of measurement",
    "covariate": "Other differences between the subjects",
    "overall-intensity": "Overall intensity or background",
    "missing-values": "Missing values",
    "mass-calibration": "Mass calibration",
    "rivals-together": "Several explanations at once",
    "empty-region": "Signal where no analyte can be",
    "hidden-replicates": "Repeated measurements of one subject",
    "copies": "Copies of a sample",
    "leaking-column": "A column that gives the class away",
    "preselection": "Features chosen beforehand",
    "synthetic-rows": "Synthetic samples",
    "filled-gaps": "Gaps filled class by class",
    "batch-correction": "Earlier batch correction",
    "validation-set": "The validation set",
    "class-again": "What the classes are",
    "sample-size": "Size of the study",
    "balance": "Sizes of the classes",
    "mixed-subjects": "Subjects in more than one class",
    "empty-samples": "Empty samples",
    "saturation": "Saturated peaks",
    "outliers": "Outlying samples",
}


@dataclass(frozen=True)
class Finding:
    """A check's outcome. `options` are those of the audit that would settle it."""

    check: str
    status: str
    message: str
    options: tuple[str, ...] = ()


def drop_options(columns: list[str]) -> tuple[str, ...]:
    return tuple(word for column in columns for word in ("--drop", column))

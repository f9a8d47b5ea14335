"""What a study's columns, rows and classes stand for."""

import re
from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
import pandas as pd

TECHNICAL, COVARIATE, CLASS_AGAIN = "technical", "covariate", "class again"
MEASUREMENT = "measurement"
QC, BLANK, UNLABELLED = "qc", "blank", "unlabelled"

_TECHNICAL_WORDS = re.compile(
    r"\b(batch|plate|site|cent(re|er)|cohort|cage|litter|operator|technician|instrument|machine"
    r"|scanner|date|day|acquired|acquisition|run|order|injection|hospital|clinic|institution"
    r"|lab|laboratory|lane|flow ?cell|chip|slide|well|rack|tray|lot|kit|biobank|platform"
    r"|seq(uence)?|position|vial|(batch|plate|run)(id|no|date|order))(e?s)?\b"
)
# "Tumour site" and "date of diagnosis" describe the patient, not the laboratory.
_PATIENT_WORDS = re.compile(
    r"\b(tumou?r|primary|metasta\w+|lesion|relapse|diagnosis|birth|death|onset|surgery|per)\b"
)
_CLASS_WORDS = re.compile(
    r"\b(diagnos\w+|dx|sub ?type|sub ?class|class\w*|label|outcome|phenotype|disease|condition"
    r"|histolog\w+|patholog\w+|stage|grade|health ?state|case|target)\b"
    r"|^(sub ?|study |treatment )?(group|status|type|category)( (code|name|id))?$"
    r"|^(tumou?r|cancer|cell|sample) (type|group)$"
)
_IDENTIFIER_WORDS = re.compile(
    r"\b(u?id|idx|index|no|nr|num|number|\w*code|row|subject|patient|sample|record|unnamed)\b|^$"
)
_SAMPLE_TYPE = re.compile(r"\b(type|role|kind|category|class|group)\b")
_QC = re.compile(
    r"((pool(ed)?|study|long term) )?(s?qc|quality control)s?( (pool(ed)?|sample)s?)?( ?\d+)?"
    r"|pool(ed)?( samples?)?"
)
_BLANK = re.compile(r"(\w+ )?(blanks?|blk)( samples?)?( ?\d+)?")
_NOT_AVAILABLE = {"", "na", "n a", "nan"}
_HEALTHY = re.compile(
    r"\b(controls?|ctrls?|ctl|cntrl|normal|healthy|hc|hd|hv|he|nc|cn|wt|wild ?type|well|sham"
    r"|vehicle|placebo|mock|reference|un(treated|affected|infected|exposed))\b"
)
_NEGATED = re.compile(r"^(no|non|not|without)\b|^non")
_MILD = re.compile(r"\b(benign|neg|negative|absent|false|free|baseline|before|pre)\b")


@dataclass(frozen=True)
class Role:
    """What one column of a study is.

    Parameters
    ----------
    role : str
        "label", "name", "subject", "split", "technical", "covariate" or "measurement".
    declared : bool
        Whether the user said so. Otherwise it was guessed.
    dropped : bool
        Whether the user asked to leave the column out.
    """

    role: str
    declared: bool = False
    dropped: bool = False


def words(text: object) -> str:
    """Text as lower-case words: 'RunDate', 'run_date' and 'Run date' are all 'run date'."""
    parted = re.sub(r"(?<=[a-z])(?=[A-Z0-9])", " ", str(text))
    return " ".join(re.findall(r"[^\W_]+", parted.casefold()))


def is_technical(heading: object) -> bool:
    """Whether a heading names how, where or when a sample was handled."""
    said = words(heading)
    return bool(_TECHNICAL_WORDS.search(said)) and not _PATIENT_WORDS.search(said)


def guess_role(heading: object) -> Role:
    """The role of a column of `Dataset.samples`, from its heading."""
    if heading in ("subject", "split"):
        return Role(str(heading), declared=True)
    if is_technical(heading):
        return Role(TECHNICAL, declared=heading in ("batch", "acquired", "order"))
    return Role(COVARIATE)


def typed(column: pd.Series) -> pd.Series:
    """A column as numbers if that is what it holds, with NaN wherever nothing is known."""
    if column.dtype.kind in "fiubM":
        return column
    text = column.astype(object).where(column.notna(), "").astype(str).str.strip()
    absent = text.str.casefold().isin(["", "na", "n/a", "#n/a", "nan", "null", "-", "?"])
    text = text.astype(object).mask(absent)
    # A limit, such as an age of '>89', stands for its number.
    bare = text.str.replace(",", ".").str.lstrip("<>=≤≥ ") if text.notna().any() else text
    numbers = pd.to_numeric(bare, errors="coerce")
    return numbers if numbers.notna().sum() == text.notna().sum() else text


def is_identifier(heading: object, values: pd.Series) -> bool:
    """Whether a column only numbers the rows, and so says nothing about them."""
    if values.dtype.kind not in "fiu" or not values.is_unique or (values % 1 != 0).any():
        return False
    if _IDENTIFIER_WORDS.search(words(heading)):
        return True
    counts_up = values.max() - values.min() == len(values) - 1
    return len(values) >= 8 and bool(counts_up or values.min() >= 100_000)


def restates_class(heading: object, values: pd.Series, y: np.ndarray) -> bool:
    """Whether a covariate is the class again, rather than something that could explain it."""
    known = values.notna().to_numpy()
    if not known.any():
        return False
    if len(set(y[known])) < len(set(y)):
        return True  # such as a stage, which controls do not have
    labels_by_level = pd.Series(y[known]).groupby(values[known].to_numpy()).unique()
    if labels_by_level.map(len).max() > 1 or len(labels_by_level) > known.sum() / 2:
        return False
    if _CLASS_WORDS.search(words(heading)):
        return True
    if all(words(level) == words(labels[0]) for level, labels in labels_by_level.items()):
        return True
    bare_codes = all(re.fullmatch(r"-?\d+(\.0)?|True|False", str(label)) for label in set(y))
    return bare_codes and len(labels_by_level) <= 2 * len(set(y))


def row_roles(y: np.ndarray, samples: pd.DataFrame) -> np.ndarray:
    """For each row "qc", "blank" or "unlabelled", or "" if it is one of the study's samples."""
    labels = pd.Series(y, dtype=object).astype(str)
    roles = _instrument_roles(labels)
    for heading in samples:
        if _SAMPLE_TYPE.search(words(heading)):
            roles = np.where(roles == "", _instrument_roles(samples[heading].astype(str)), roles)
    absent = [label for label in labels.unique() if _reads_as_absent(label)]
    others = labels[(roles == "") & ~labels.isin(absent)]
    if others.nunique() < 2:  # then 'NA' may be a class, such as noradrenaline
        absent = [label for label in absent if not label.strip()]
    return np.where((roles == "") & labels.isin(absent), UNLABELLED, roles)


def _reads_as_absent(label: str) -> bool:
    return words(label) in _NOT_AVAILABLE - {""} or label.strip() in ("", "?")


def _instrument_roles(values: pd.Series) -> np.ndarray:
    roles = {}
    for value in values.unique():
        if _QC.fullmatch(words(value)):
            roles[value] = QC
        elif _BLANK.fullmatch(words(value)):
            roles[value] = BLANK
    return np.array([roles.get(value, "") for value in values], dtype=object)


def controls_first(classes: Iterable[object]) -> tuple[object, ...]:
    """The classes with the healthiest-sounding first, so that the disease is the positive one."""
    return tuple(sorted(classes, key=_illness))


def _illness(label: object) -> int:
    said = words(label)
    negated = bool(_NEGATED.search(said))
    if _HEALTHY.search(said):
        return 3 if re.match(r"(no|non|not) (healthy|normal|control)$", said) else 0
    if negated or _MILD.search(said) or str(label).rstrip(") ").endswith(("-", "−")):
        return 1
    return 2

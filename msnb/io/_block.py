"""Which numeric columns are the block that the instrument gave, and which stand apart from it."""

import re
from collections import Counter
from collections.abc import Sequence

import numpy as np

from msnb._roles import is_technical, words
from msnb.io._names import role_of

_FEW = 15  # so many columns can stand beside a block; more are part of it
_SMALLEST_FAMILY = 4  # columns named alike, as m1 to m4, that make a block
_LARGE_FAMILY = 12  # beside so many, another name can be enough to stand apart
_LARGE_TABLE = 50  # so many columns of numbers are a block whatever they are called

_PERSON = (
    r"age|sex|gender|male|female|bmi|body mass index|(body ?)?weight|height|waist|race|ethnicity"
    r"|smok(er|ing)|pack ?years|alcohol|(ajcc |tnm |[tnm] ?)?stage|grade|gleason|ecog|karnofsky"
    r"|mmse|moca|apache|sofa|menopaus\w+|parity|pregnancies|education|survival|follow ?up|os|pfs"
    r"|dfs|rfs|event|censor\w*|dead|death|relapse|recurrence|response|duration|severity|score"
    r"|tumou?r size|diabetes|hypertension|medication|treatment|therapy|status|blood pressure"
    r"|[sd]bp|systolic|diastolic|heart rate|fasting|years?|months?"
)
_DESIGN = r"time|time ?point|visit|week|hours?|dose|dilution|rep|replicate|passage|storage|rin|pmi"
# These are also metabolites and genes, so they only show that a whole table is clinical.
_ASSAYS = (
    r"glucose|insulin|cholesterol|chol|[hl]dl|triglycerides?|albumin|bilirubin|creatinine|urea"
    r"|crp|esr|psa|cea|afp|ca ?(125|19 9)|hb ?a ?1c|ha?emoglobin|platelets?|[wr]bc|alt|ast|alp"
    r"|ggt|ldh|e ?gfr|sodium|potassium|calcium|ferritin|troponin|tsh"
)
_UNIT = r"( (in )?(y|yrs?|years?|months?|days?|h|min|kg|kg m ?2|cm|mm ?hg))?"
_IS_PERSON = re.compile(
    rf"(age( at .*)?|sex|gender|bmi|weight|height|stage|grade|smoker|smoking|mmse){_UNIT}"
)
_IS_TECHNICAL = re.compile(r"(site|cent(re|er)|cohort|hospital|operator|day)( (id|no|number))?")
_SAYS_COVARIATE = re.compile(rf"\b({_PERSON}|{_DESIGN})\b")
_SAYS_DESIGN = re.compile(rf"\b({_DESIGN})\b")
_SAYS_CLINICAL = re.compile(rf"\b({_PERSON}|{_ASSAYS})\b")
_SAYS_IDENTIFIER = re.compile(r"\b(u?id|idx|index|nr|number|barcode|accession|mrn|record)$")
_MARKED = re.compile(r"^[_#*@$]|[\[(][^\])]*(/[mdµμu]?l|mmhg|years|kg)[\])]$", re.IGNORECASE)
_CODE = re.compile(r"[A-Za-z|]+\d")
_UNIDENTIFIED = re.compile(r"unk|unid|x ?-", re.IGNORECASE)  # beside which named ones belong
# An accession, a probe, a formula, or a row with no name.
_ANALYTE = re.compile(r"\d{4}|^[A-Z]\d[A-Z\d]{4}|_[as]t$|^(Y|NO|line \d+)$")
_VARYING_PART = re.compile(r"-?\d[\d.,]*(?:e[-+]?\d+)?|(?<=^[a-z])[A-Z]$")


def find_measurements(
    headings: Sequence[str], values: np.ndarray, numeric: np.ndarray, is_other: np.ndarray
) -> np.ndarray:
    """Which of the `numeric` columns are measurements.

    A column stands apart by its heading, its place or its kind of value. Beyond the usual words,
    a heading counts only near an edge or over unlike values: 'KIT' and 'Rack1' are also genes.
    `values` has samples in rows. `is_other` marks columns of text, or with a declared role.
    """
    family = _largest_family(headings, numeric)
    others = np.flatnonzero(numeric & ~family).tolist()
    if not others:
        return numeric
    some = values[:: max(1, len(values) // 40)]
    whole = ~(np.floor(some) < some).any(axis=0)
    varies = np.fmax.reduce(some, axis=0) > np.fmin.reduce(some, axis=0)
    unlike = whole & varies & (whole[numeric].mean() < 0.5) & (len(values) >= 6)
    doubtful = unlike | _near_an_edge(numeric)
    if len(others) > _LARGE_TABLE:  # skip the thousands whose names are codes
        others = [i for i in others if doubtful[i] or not _CODE.match(headings[i])]
    said = {index: words(headings[index]) for index in others}

    measured = numeric.copy()
    for index in others:
        if doubtful[index] or role_of(headings[index]) or _IS_TECHNICAL.fullmatch(said[index]):
            measured[index] = not _is_bookkeeping(headings[index], values[:, index])
    if not _has_block(measured, family, whole, said):
        return measured

    marked = [index for index in others if _MARKED.search(headings[index])]
    if len(marked) <= min(2 * _FEW, numeric.sum() / 4):
        measured[marked] = False
    for index, heading in said.items():
        if _IS_PERSON.fullmatch(heading) or (doubtful[index] and _is_covariate(heading, said)):
            measured[index] = False
    strangers = _strangers(headings, family, measured & ~family)
    measured &= ~(strangers & (unlike | ~_between(family)))
    fences = is_other | (numeric & ~measured)
    return _without_outskirts(measured, family, unlike & (whole[numeric].mean() < 0.2), fences)


def describes_subject(heading: str) -> bool:
    """Whether a heading speaks of the person or the design, as age and dose do."""
    return _SAYS_COVARIATE.search(words(heading)) is not None


def _has_few_levels(known: np.ndarray) -> bool:
    """Whether numbers repeat as the codes of groups do."""
    return len(np.unique(known)) <= max(2, min(len(known) / 2, 50))


def _largest_family(headings: Sequence[str], numeric: np.ndarray) -> np.ndarray:
    """The columns named on one pattern (m1, m2; gA, gB; 400.5, 401), if most of them are."""
    if len(headings) > 1000:
        step = len(headings) // 500 + 1
        if not _largest_family(headings[::step], numeric[::step]).any():
            return np.zeros_like(numeric)
    patterns = [_VARYING_PART.sub("#", heading) for heading in headings]
    counts = Counter(pattern for pattern, ok in zip(patterns, numeric, strict=True) if ok)
    commonest, size = counts.most_common(1)[0] if counts else ("", 0)
    if size < max(_SMALLEST_FAMILY, numeric.sum() / 2) or "#" not in commonest:
        return np.zeros_like(numeric)
    shared = {commonest} | {pattern for pattern in counts if counts[pattern] >= _LARGE_FAMILY}
    return numeric & np.array([pattern in shared for pattern in patterns])


def _strangers(headings: Sequence[str], family: np.ndarray, others: np.ndarray) -> np.ndarray:
    """Which other columns stand apart by name alone, as PISA does from M1 to M69.

    The family must be plainly one: positions, a series, or nearly the whole of a large table.
    IL2 to IL23 are none of those, and TNF belongs with them.
    """
    size, strangers = int(family.sum()), np.zeros_like(others)
    if size < _LARGE_FAMILY or not 0 < others.sum() <= max(_FEW, size / 3):
        return strangers
    members = [headings[index] for index in np.flatnonzero(family)[:1000]]
    numbers = {int(digits) for name in members for digits in re.findall(r"\d{1,9}", name)[-1:]}
    is_series = bool(numbers) and len(numbers) >= 0.9 * (max(numbers) - min(numbers) + 1)
    is_positions = _VARYING_PART.fullmatch(members[0]) is not None
    is_nearly_all = others.sum() <= _FEW and size >= max(_LARGE_TABLE, 20 * others.sum())
    if (is_positions or is_series or is_nearly_all) and not _UNIDENTIFIED.match(members[0]):
        beginnings = {name[:3] for name in members}
        for index in np.flatnonzero(others).tolist():
            is_akin = headings[index][:3] in beginnings or _ANALYTE.search(headings[index])
            strangers[index] = is_positions or not is_akin
    return strangers


def _near_an_edge(numeric: np.ndarray) -> np.ndarray:
    place = np.cumsum(numeric)
    return (place <= _FEW) | (place > place[-1] - _FEW)


def _between(mask: np.ndarray) -> np.ndarray:
    """True from the first to the last True of the mask."""
    return np.logical_or.accumulate(mask) & np.logical_or.accumulate(mask[::-1])[::-1]


def _is_bookkeeping(heading: str, column: np.ndarray) -> bool:
    """Whether heading and values agree on a label, a name, a technical or a design column."""
    known, said, role = column[np.isfinite(column)], words(heading), role_of(heading)
    whole = bool((np.floor(known) == known).all())
    if whole and len(known) >= 8 and (np.diff(np.sort(known)) == 1).all():
        return True  # a running number
    if role == "label":  # 'Y' may be yttrium
        return _has_few_levels(known)
    if said == "no":  # or nitric oxide
        return whole and bool((np.diff(known) > 0).all())
    if role is not None or _IS_TECHNICAL.fullmatch(said):
        return True
    if is_technical(heading):
        return _has_few_levels(known) or sum(map(str.isalpha, said.split())) > 1
    if _SAYS_IDENTIFIER.search(said):
        return whole and len(np.unique(known)) == len(known)
    return bool(_SAYS_DESIGN.search(said)) and _has_few_levels(known)


def _has_block(
    measured: np.ndarray, family: np.ndarray, whole: np.ndarray, said: dict[int, str]
) -> bool:
    """Whether there are many like columns, as there are not in a table of clinical findings."""
    if family.any() or measured.sum() >= _LARGE_TABLE:
        return True
    clinical = [index for index in said if measured[index] and _SAYS_CLINICAL.search(said[index])]
    rest = measured.copy()
    rest[clinical] = False
    alike = max(whole[rest].sum(), (~whole[rest]).sum())
    return bool(alike >= max(10, 0.9 * rest.sum()) and len(clinical) < measured.sum() / 3)


def _is_covariate(heading: str, said: dict[int, str]) -> bool:
    """Whether a heading has a clinical word, which the block's own headings do not share."""
    found = _SAYS_COVARIATE.search(heading)
    return found is not None and sum(found[0] in other.split() for other in said.values()) <= 4


def _without_outskirts(
    measured: np.ndarray, family: np.ndarray, unlike: np.ndarray, fences: np.ndarray
) -> np.ndarray:
    """Leave out the few columns that others cut off from the block, and unlike ones at its ends."""
    if not measured.any():
        return measured
    runs = np.cumsum(fences)
    cut_off = measured & ~family & (runs != np.bincount(runs[measured]).argmax())
    if cut_off.sum() <= min(_FEW, measured.sum() / 5):
        measured = measured & ~cut_off
    return measured & _between(measured & (family | ~unlike))

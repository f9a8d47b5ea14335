"""What people call their columns and classes."""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterable

import pandas as pd

from msnb._roles import is_technical, typed

ROLES = {
    "label": r"(class|group|label|diagnosis|status|outcome|condition|phenotype|disease|target|y"
    r"|category|species|type)( ?(label|name|state|status))?|(sample|tumou?r) ?(type|group|class)",
    "subject": r"(subject|patient|donor|individual|participant|animal)( ?(id|no|number|code))?",
    "batch": r"(batch|plate)( ?(id|no|number))?",
    "acquired": r"acquired|(acquisition|run) ?(date|time)|date",
    "order": r"(run|injection|acquisition)( ?(order|no|number))?|order",
    "split": r"split|partition",
    "name": r"(sample|file|spectrum)s?( ?(id|name|no|number|code))?|name|.* id|id|index|row|no"
    r"|unnamed:? 0|",
}
AXIS_HEADING = re.compile(
    r"wave ?(number|length)|raman|shift|\bppm\b|m/z|\bm\.?z\b|\bmass\b|dalton|\bnm\b|cm\W*1|1/cm"
    r"|frequency|\baxis\b|^x$",
    re.IGNORECASE,
)
FEATURE_HEADING = re.compile(
    r"(pg |eg |majority |leading )?(gene|protein|metabolite|compound|analyte|lipid|feature|peptide"
    r"|precursor|molecule|transcript|probe( ?set)?|otu|asv|taxon|marker|assay|variable|entrez"
    r"|ensembl|uniprot|alignment)s?( ?(group|gene))?s?( ?(id|name|symbol|accession)s?)?"
    r"|id ref|symbol"
)
_NUMBER = re.compile(
    r"[-+−]?(\d{1,3}([ '’\xa0\u202f.,]\d{3})+|\d+|(?=[.,]\d))([.,]\d*)?([eE][-+−]?\d+)?"
)
_WHOLE = re.compile(r"(-?\d+)[.,]0+")
_PUNCTUATION = str.maketrans("_.#-", "    ")
_WEAK_LABEL = re.compile(r"sample ?type|y")  # as often a fluid, a QC or a coordinate
_SIDES = {
    "train": re.compile(r"train(ing)?( ?(set|data|cohort))?"),
    "validation": re.compile(r"(val|valid(ation)?|test(ing)?|hold ?out)( ?(set|data|cohort))?"),
}
_ANY_ROLE = re.compile(
    "(?:" + "|".join(f"(?P<{role}>{pattern})" for role, pattern in ROLES.items()) + r")(?: \(\d\))?"
)
_TYPE_WORDS = {
    "string", "str", "text", "char", "character", "float", "float64", "double", "real", "int",
    "int64", "integer", "number", "numeric", "continuous", "discrete", "factor", "category",
}  # fmt: skip


def is_number(text: str) -> bool:
    """Whether text is a number, with whichever marks for decimals and thousands."""
    return _NUMBER.fullmatch(text.strip()) is not None


def key(text: object) -> str:
    """Text as it is compared: whatever the case, the spacing and the spelling of a number."""
    folded = " ".join(unicodedata.normalize("NFKC", str(text)).casefold().split())
    whole = _WHOLE.fullmatch(folded)
    return whole[1] if whole else folded


def heading_key(text: object) -> str:
    """A heading as it is compared: 'Run_order', 'run.order' and 'Run order' are one."""
    return " ".join(key(text).translate(_PUNCTUATION).split())


def role_of(heading: str) -> str | None:
    """Which of ROLES a heading names, even as the second of its kind: 'Group (2)'."""
    match = _ANY_ROLE.fullmatch(heading_key(heading))
    return match.lastgroup if match else None


def split_side(word: str) -> str | None:
    """Whether a word means "train", "validation" or neither."""
    return next((side for side in _SIDES if _SIDES[side].fullmatch(heading_key(word))), None)


def one_spelling(values: Iterable[str]) -> list[str]:
    """Each value in its commonest spelling, whatever the case, the spacing or a full stop."""
    tidy = [" ".join(unicodedata.normalize("NFC", value).split()) for value in values]
    commonest: dict[str, str] = {}
    for spelling, _ in Counter(tidy).most_common():
        commonest.setdefault(key(spelling).rstrip("."), spelling)
    return [commonest[key(value).rstrip(".")] for value in tidy]


def kept_apart(names: Iterable[str]) -> list[str]:
    """Names made unique as 'x', 'x (2)', which cannot be taken for a number."""
    names = list(names)
    if len(set(names)) == len(names):
        return names
    taken, seen, unique = set(names), Counter[str](), []
    for name in names:
        seen[name] += 1
        while seen[name] > 1 and f"{name} ({seen[name]})" in taken:
            seen[name] += 1
        unique.append(name if seen[name] == 1 else f"{name} ({seen[name]})")
    return unique


def find_column(details: pd.DataFrame, wanted: str) -> str | None:
    """The column that the user means, in whatever case and punctuation it was typed."""
    alike = [column for column in details if heading_key(column) == heading_key(wanted)]
    return wanted if wanted in alike else next(iter(alike), None)


def label_candidates(details: pd.DataFrame, wanted: str | None) -> tuple[int, list[str]]:
    """The columns that could hold the classes, and how sure that is (2, 1 or 0)."""
    if wanted is not None:
        column = find_column(details, wanted)
        return (0, []) if column is None else (2, [column])
    counts = {c: Counter(filter(None, map(key, details[c].tolist()))) for c in details}
    usable = [c for c in details if counts[c] and not set(counts[c]) <= _TYPE_WORDS]
    if named := [c for c in usable if role_of(c) == "label"]:
        named = [c for c in named if len(counts[c]) > 1] or named
        if any(heading_key(c) in ("class", "group", "label", "diagnosis") for c in named):
            named = [c for c in named if not _WEAK_LABEL.fullmatch(heading_key(c))]
        return 2, named
    grouping = [
        c
        for c in usable
        if role_of(c) in (None, "name")
        and not is_technical(c)
        and not all(map(split_side, counts[c]))
        and typed(details[c]).dtype == object
        and 2 <= len(counts[c]) <= len(details) / 2
        and counts[c].most_common(2)[1][1] > 1
        and heading_key(c) not in ("", "unit", "units")
    ]
    return int(bool(grouping)), grouping

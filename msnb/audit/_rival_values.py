"""The columns of a study that could stand in for the class."""

import re
from dataclasses import dataclass
from itertools import combinations

import pandas as pd

from msnb import _roles
from msnb._dataset import Dataset

SUMMARY = "summary"
MISSING = "(missing)"

_IN_ORDER = re.compile(
    r"\b(date|day|week|month|year|time|acqui\w+|order|injection|run)|(date|order)\b"
)
_DATE = r"\d{1,4}[-/. ]\w{1,9}[-/. ]\d{1,4}(?!\d)"
_CLOCK = r"(\d\d?):(\d\d)"
_WELL = r"([A-P])[-: ]?(\d\d?)$"
_NUMBER = r"(\d+(?:[.,]\d+)?)"


@dataclass(frozen=True, eq=False)
class Rival:
    """A column, or a summary of each raw sample. Its values are floats, or else text."""

    name: str
    role: str
    values: pd.Series
    droppable: tuple[str, ...] = ()  # the covariates behind it

    @property
    def is_numeric(self) -> bool:
        return self.values.dtype.kind == "f"


def recorded_rivals(data: Dataset) -> list[Rival]:
    """The technical columns, dropped or not, and the covariates."""
    roles = data.roles["role"]
    rivals = []
    for heading, values in data.covariates.items():
        role = roles[heading]
        if role not in (_roles.TECHNICAL, _roles.COVARIATE):
            continue
        droppable = (str(heading),) if role == _roles.COVARIATE else ()
        for part, comparable in _comparable(str(heading), role, values).items():
            rivals.append(Rival(f"{heading}{part}", role, comparable, droppable))
    return rivals


def combinations_of(rivals: list[Rival]) -> list[Rival]:
    """Each two rivals of a few levels as one: cases may be the men here and the women there."""
    simple = [each for each in rivals if each.role != SUMMARY and 1 < each.values.nunique() <= 4]
    combined = []
    for first, second in combinations(simple[:8], 2):
        droppable = first.droppable + second.droppable
        levels = [
            f"{one} and {other}" for one, other in zip(first.values, second.values, strict=True)
        ]
        values = pd.Series(levels, first.values.index, dtype=object)
        role = _roles.COVARIATE if droppable else _roles.TECHNICAL
        combined.append(Rival(f"{first.name} with {second.name}", role, values, droppable))
    return combined


def _comparable(heading: str, role: str, values: pd.Series) -> dict[str, pd.Series]:
    """A column as numbers wherever nearness means something, by what to add to its heading.

    Plate 2 is no nearer to plate 3 than to plate 9, but day 2 is nearer to day 3.
    """
    is_code = role == _roles.TECHNICAL and not _IN_ORDER.search(_roles.words(heading))
    repeats = values.nunique() <= len(values) / 2
    if values.dtype.kind in "fiu" and not (is_code and repeats):
        return {"": values.astype(float)}
    text = values.astype(object).where(values.notna(), MISSING).astype(str).astype(object)
    known = text[text != MISSING]
    if not len(known):
        return {}
    if _mostly(known, _DATE) and (days := _days(known[known.str.match(_DATE)])) is not None:
        return {"": days.reindex(text.index)}
    if _mostly(known, _CLOCK):
        hours, minutes = (part.astype(float) for _, part in text.str.extract(_CLOCK).items())
        return {"": hours + minutes / 60}
    if role == _roles.TECHNICAL and _mostly(known, _WELL) and _has_rows(known):
        letters, numbers = (part for _, part in text.str.extract(_WELL).items())
        rows = letters.map(ord, na_action="ignore").astype(float)
        return {", row": rows, ", column": numbers.astype(float)}
    # Such as '54 years', 'Day 12' or 'run_0045', perhaps with a few that say 'unknown'.
    is_like_the_rest = _likest(text.str.replace(_NUMBER, "#", n=1, regex=True))
    is_quantity = role == _roles.TECHNICAL or _mostly(known, rf"[<>~ ]*{_NUMBER}")
    if is_quantity and is_like_the_rest[known.index].mean() >= 0.8 and not (is_code and repeats):
        numbers = text.str.extract(_NUMBER, expand=False).str.replace(",", ".").astype(float)
        if numbers[is_like_the_rest].nunique() > 2:
            return {"": numbers.where(is_like_the_rest)}
    return {"": text.groupby(text.str.casefold().to_numpy()).transform("first")}  # one spelling


def _mostly(text: pd.Series, pattern: str) -> bool:
    return bool(text.str.match(pattern).mean() >= 0.8)


def _has_rows(wells: pd.Series) -> bool:
    """B1, B2 and B3 are batches, and A1, B1 and C1 may be wells."""
    return bool(wells.str[0].nunique() > 2 and wells.nunique() > 12)


def _likest(shapes: pd.Series) -> pd.Series:
    """Whether each text has the commonest shape that holds a number."""
    with_number = shapes[shapes.str.contains("#", regex=False)].str.strip("<>~ ")
    return shapes.str.strip("<>~ ").isin(with_number.mode()[:1])


def _days(text: pd.Series) -> pd.Series | None:
    """Days since the first. Of the two ways to read 03/04, that which keeps the dates closer."""
    readings = []
    for day_first in (False, True):
        times = pd.to_datetime(text, errors="coerce", utc=True, format="mixed", dayfirst=day_first)
        if times.notna().all():
            readings.append((times - times.min()).dt.total_seconds() / 86_400)
    return min(readings, key=lambda days: days.std(ddof=0), default=None)

"""Which entry of a sample sheet each sample's name stands for."""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Iterator, Sequence
from dataclasses import dataclass

from msnb.io._names import key

Parts = tuple[str, ...]
_SUFFIX = re.compile(
    r"\.(csv|tsv|txt|dat|asc|xy|dpt|mzml|mzxml|mgf|cdf|jdx|dx|jcm|cel|raw|d|wiff2?|lcd|dia|abf"
    r"|htrms|[bs]am|cram|fastq|fq|idat)(\.gz)?(?=$|[ .:])"
)


@dataclass(frozen=True)
class Match:
    """One way in which names match a sheet's column."""

    rows: dict[int, int]  # from the position of a name to that of its entry
    decoration: str = ""  # the words that stand beside each name, such as 'lfq intensity'

    @property
    def count(self) -> int:
        return len(set(self.rows.values()))


def sample_key(name: str) -> str:
    """A name or path, whatever its case, its slashes and its suffix."""
    return _SUFFIX.sub("", key(name).replace("\\", "/").removeprefix("./"))


def parts_of(name: str) -> Parts:
    """Runs of letters and of digits: 'S_007.raw' and 's7' are both ('s', '7')."""
    runs = re.findall(r"\d+|[^\W\d_]+|\+|-$", sample_key(name))
    return tuple(run.lstrip("0") or "0" for run in runs[:60])


def match_plainly(aliases: Sequence[Sequence[str]], entries: Sequence[str]) -> Match:
    """Match each name by the first of its aliases that is an entry, exactly or else loosely."""
    rows = _look_up(aliases, entries, sample_key, {})
    taken = set(rows.values())
    left = ["" if row in taken else entry for row, entry in enumerate(entries)]
    if len(rows) < len(aliases) and any(left):
        loose = Counter(_file_parts(entry) for entry in set(left))
        left = [entry if loose[_file_parts(entry)] == 1 else "" for entry in left]
        rows = _look_up(aliases, left, _file_parts, rows)
    return Match(rows)


def match_decorated(names: Sequence[str], entries: Sequence[str]) -> list[Match]:
    """The matches in which one side is part of the other, one for each decoration."""
    matches = []
    for parts in (_file_parts, parts_of):
        ours, theirs = list(map(parts, names)), list(map(parts, entries))
        matches += _containing(ours, theirs)
        for match in _containing(theirs, ours):
            if match.count == len(match.rows):
                matches.append(Match({name: row for row, name in match.rows.items()}))
    return matches


def _file_parts(name: str) -> Parts:
    """The parts of a name, without the folders if it is a path."""
    is_path = "\\" in name or name.startswith(("/", "./")) or _SUFFIX.search(name.lower())
    return parts_of(re.split(r"[\\/]", name.rstrip("\\/"))[-1] if is_path else name)


def _look_up(
    aliases: Sequence[Sequence[str]],
    entries: Sequence[str],
    spelling: Callable[[str], Hashable],
    found: dict[int, int],
) -> dict[int, int]:
    row_of = {spelling(entry): row for row, entry in enumerate(entries) if entry}
    rows = dict(found)
    for position, each in enumerate(aliases):
        for alias in each if position not in found else ():
            if (spelled := spelling(alias)) and spelled in row_of:
                rows[position] = row_of[spelled]
                break
    return rows


def _containing(longer: list[Parts], shorter: list[Parts]) -> list[Match]:
    counts = Counter(shorter)
    row_of = {parts: row for row, parts in enumerate(shorter) if parts and counts[parts] == 1}
    sizes = sorted({len(parts) for parts in row_of}, reverse=True)
    families: dict[tuple[str, str], dict[int, int]] = defaultdict(dict)
    anywhere = []
    for position, parts in enumerate(longer):
        for start, stop in _longest_within(parts, row_of, sizes):
            families[_masked(parts[:start]), _masked(parts[stop:])][position] = row_of[
                parts[start:stop]
            ]
            anywhere.append((position, row_of[parts[start:stop]]))
    matches = [Match(rows, _words(around)) for around, rows in families.items()]
    # Decorations may differ, as in case_S1 and control_S2, if every name then has one reading.
    if len(anywhere) == len(dict(anywhere)) == len({row for _, row in anywhere}):
        matches.append(Match(dict(anywhere)))
    return matches


def _longest_within(
    parts: Parts, known: dict[Parts, int], sizes: list[int]
) -> Iterator[tuple[int, int]]:
    for size in sizes:
        starts = [i for i in range(len(parts) - size + 1) if parts[i : i + size] in known]
        if starts:
            yield from ((start, start + size) for start in starts)
            return


def _masked(parts: Parts) -> str:
    return " ".join("#" if part.isdigit() else part for part in parts)


def _words(around: tuple[str, str]) -> str:
    """A decoration without its numbering: 'Area: S1 (F3)' has 'area'."""
    return " ".join(re.sub(r"(\b\w )?#", "", " ".join(around)).split())

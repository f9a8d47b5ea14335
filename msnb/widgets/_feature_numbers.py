"""Feature numbers as they are typed in the explorer."""

import re
from collections.abc import Sequence
from itertools import groupby

from msnb._errors import InputError


def read_numbers(text: str, n_features: int) -> list[int]:
    """The numbers in a text such as "1, 5, 20-30". There are none in "all"."""
    if text.strip().lower() == "all":
        return []
    numbers: list[int] = []
    for part in re.findall(r"[^\s,;]+", re.sub(r"\s*-\s*", "-", text)):
        span = re.fullmatch(r"(\d{1,9})(?:-(\d{1,9}))?", part)
        if not span or not 1 <= int(span[1]) <= int(span[2] or span[1]) <= n_features:
            raise InputError(f"Give feature numbers from 1 to {n_features}, not '{part}'.")
        numbers += range(int(span[1]), int(span[2] or span[1]) + 1)
    return list(dict.fromkeys(numbers))


def write_numbers(numbers: Sequence[int]) -> str:
    """The numbers as `read_numbers` takes them, with each run of three or more as a span."""
    parts = []
    for _, places in groupby(enumerate(numbers), key=lambda place: place[1] - place[0]):
        run = [str(number) for _, number in places]
        parts += run if len(run) < 3 else [f"{run[0]}-{run[-1]}"]
    return ", ".join(parts)

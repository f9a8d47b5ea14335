"""Errors that are the user's to fix, and the wording that they share."""

from collections.abc import Collection, Iterable, Iterator
from contextlib import contextmanager
from numbers import Integral
from typing import Any


class InputError(ValueError):
    """Bad input. The message names the cause and the remedy, and is shown with no traceback."""


class NotEstimableError(InputError):
    """The method cannot be fitted on these rows. Analyses record the reason and carry on."""


class BadRowsError(InputError):
    """Rows that a step cannot use. Steps know only positions, so analyses add the names."""

    def __init__(self, rows: list[int], problem: str) -> None:
        super().__init__(rows, problem)
        self.rows, self.problem = rows, problem

    def __str__(self) -> str:
        return f"The spectra in rows {listing(self.rows)} (from 0) {self.problem}."


@contextmanager
def naming_rows(names: Any) -> Iterator[None]:
    try:
        yield
    except BadRowsError as error:
        raise InputError(f"The spectra {listing(names[error.rows])} {error.problem}.") from None


def listing(items: Iterable[object], most: int = 8) -> str:
    """Quote the first few items for a message, and count the rest."""
    names = [f"'{item}'" for item in items]
    rest = f" and {len(names) - most} more" if len(names) > most else ""
    return ", ".join(names[:most]) + rest


def check_choice(name: str, value: object, choices: Collection[object]) -> None:
    if value not in list(choices):
        raise InputError(f"There is no {name} '{value}'. Choose from {listing(choices, 20)}.")


def check_count(name: str, value: object, least: int = 1) -> None:
    if isinstance(value, bool) or not isinstance(value, Integral) or int(value) < least:
        raise InputError(f"{name} must be a whole number of at least {least}, not {value!r}.")

"""Errors that are the user's to fix, and the wording that they share."""

from collections.abc import Collection, Iterable
from numbers import Integral


class InputError(ValueError):
    """Bad input. The message names the cause and the remedy, and is shown with no traceback."""


class NotEstimableError(InputError):
    """The method cannot be fitted on these rows. Analyses record the reason and carry on."""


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

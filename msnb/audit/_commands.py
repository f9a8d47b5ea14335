"""Commands that are printed as advice, so that they run as printed."""

import os
import re
import shlex
from collections.abc import Sequence
from pathlib import Path

_FLAGS = {
    "axis_range": "--range",
    "covariates": "--covariate",
    "measurements": "--measurement",
    "random_state": "--seed",
}
_REPEATED = ("--drop", "--covariate", "--measurement")
_NOT_ONE_VALUE = ("--range", "--overwrite")


def command_arguments(path: str | Path, **options: object) -> list[str]:
    """The arguments of a command that stand for a study and its options.

    Parameters
    ----------
    path : str or Path
        The study's file, folder or name.
    **options
        Options of `msnb.read` and `audit`, and ``classes`` and ``out``. Empty ones are left out,
        and so is the usual seed, 0.

    Returns
    -------
    list of str
        Unquoted words, for `command_line` or for `audit`'s ``arguments``.

    Examples
    --------
    >>> command_arguments("study.csv", drop=["Age", "Sex"], label="", random_state=3)
    ['study.csv', '--drop', 'Age', '--drop', 'Sex', '--seed', '3']
    """
    arguments = [f"./{path}" if str(path).startswith("-") else str(path)]
    for name, value in options.items():
        if value or (name == "positive" and value == 0):
            flag = _FLAGS.get(name, f"--{name.replace('_', '-')}")
            arguments += _option(flag, value if isinstance(value, list | tuple) else [value])
    return arguments


def command_line(arguments: Sequence[str], windows: bool = os.name == "nt") -> str:
    """A command as it must be typed.

    Parameters
    ----------
    arguments : sequence of str
        Its words. A value that begins with a dash is joined to its option.
    windows : bool
        Quote for the Windows command prompt, not for a POSIX shell. By default, as this machine.

    Returns
    -------
    str

    Examples
    --------
    >>> command_line(["msnb", "audit", "R&D.csv", "--drop", "-logP"], windows=True)
    'msnb audit "R&D.csv" --drop=-logP'
    """
    words: list[str] = []
    awaits_value = False
    for argument in map(str, arguments):
        if awaits_value and argument.startswith("-"):
            words[-1] += f"={argument}"
        else:
            words.append(argument)
        is_flag = not awaits_value and argument.startswith("--")
        awaits_value = is_flag and argument not in _NOT_ONE_VALUE
    return " ".join(map(_quoted_for_windows if windows else shlex.quote, words))


def _option(flag: str, values: Sequence[object]) -> list[str]:
    if flag == "--range":
        return [flag, *("none" if end is None else f"{end:.10g}" for end in values)]
    words = [str(value) for value in values]
    if flag in _REPEATED or any(word.startswith("-") for word in words):
        return [part for word in words for part in (flag, word)]
    return [flag, *words]


def _quoted_for_windows(word: str) -> str:
    # subprocess.list2cmdline quotes for the program alone; the prompt acts on & ^ < > | first.
    if re.fullmatch(r"[\w.:/\\=+-]+", word):
        return word
    # The prompt expands %NAME% even inside quotes, so each % is escaped outside them.
    parts = [re.sub(r'(\\+)(?="|$)', r"\1\1", part).replace('"', '""') for part in word.split("%")]
    return "^%".join(f'"{part}"' for part in parts)

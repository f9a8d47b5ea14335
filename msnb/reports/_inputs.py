"""The files that a notebook's parameters name, and what tells one study from another."""

import hashlib
from collections.abc import Iterator, Mapping
from contextlib import suppress
from pathlib import Path

import msnb
from msnb._errors import InputError
from msnb._output import find_input

_NAMING_THE_STUDY = ("dataset", "metadata", "model", "sheet")
_OPENING = 65_536  # bytes


def input_paths(parameters: Mapping[str, object]) -> dict[str, Path]:
    """The files that parameters name, and the folder if `dataset` names one, by parameter."""
    paths = {}
    for name, value in parameters.items():
        with suppress(InputError, OSError, ValueError, RuntimeError):  # no path, or not a valid one
            path = find_input(str(value))
            if path.is_file() or (name == "dataset" and value not in msnb.datasets.NAMES):
                paths[name] = path
    return paths


def study_identity(parameters: Mapping[str, object]) -> str:
    """A study is known by what its files hold, so other options make no other study."""
    paths, digest = input_paths(parameters), hashlib.sha256()
    for name in _NAMING_THE_STUDY:
        if name in paths:
            for part in _contents(paths[name]):
                digest.update(part)
        elif parameters.get(name):
            digest.update(ascii(parameters[name]).encode())
    return digest.hexdigest()


def _contents(path: Path) -> Iterator[bytes]:
    """All of a file. Of a folder, which may be huge, each file's name, size and opening."""
    if path.is_file():
        with path.open("rb") as stream:
            yield hashlib.file_digest(stream, "sha256").digest()
        return
    for file in sorted(path.rglob("*")):
        relative = file.relative_to(path)
        if file.is_file() and not any(part.startswith(".") for part in relative.parts):
            yield ascii((relative.parts, file.stat().st_size)).encode()
            with file.open("rb") as stream:
                yield stream.read(_OPENING)

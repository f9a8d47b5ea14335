"""The one way that a command writes: only over its own files, and all at once or not at all."""

import hashlib
import json
import os
import shutil
import tempfile
import time
from collections.abc import Callable, Collection, Iterable, Mapping
from contextlib import suppress
from dataclasses import asdict, dataclass, field
from pathlib import Path

from msnb._errors import InputError

_WORKSHOP = ".msnb-writing"  # holds a change while it is made, and keeps other commands out
_ABANDONED_AFTER = 5  # seconds in which nothing happened there
_JUPYTERS_OWN = ("kernelspec", "language_info", "widgets")


@dataclass(frozen=True)
class Manifest:
    """What a command wrote into a folder: each file's fingerprint, and which study it was about."""

    files: dict[str, str] = field(default_factory=dict)
    study: str = ""


class OutputFolder:
    """Where one command puts its results. Make it, and `check` it, before the work starts.

    Parameters
    ----------
    path : str or Path
        The folder, which need not exist.
    command : str
        Whose results these are. One command's files are not another's to replace.
    inputs : collection of Path
        Files and folders that must not be written over or into.
    study : str, optional
        What identifies the study. Results about any other are left alone.
    overwrite : bool
        Replace this command's results about another study too.
    recognise : callable, optional
        Gives the Manifest of a folder that has none stored.
    """

    def __init__(
        self,
        path: str | Path,
        command: str,
        *,
        inputs: Collection[Path] = (),
        study: str = "",
        overwrite: bool = False,
        recognise: Callable[[Path], Manifest] | None = None,
    ) -> None:
        self.path = Path(path).expanduser()
        self.command = command
        self.inputs = inputs
        self.study = study
        self.overwrite = overwrite
        self._recognise = recognise
        self._manifest_name = f".msnb-{command}.json"
        self._wait_for_others()
        self._earlier = self._read_manifest()

    def is_free(self, name: str) -> bool:
        """Whether there is no such file, or it is still as this command left it."""
        return not os.path.lexists(self.path / name) or self._is_ours(name)

    def check(self, names: Iterable[str]) -> None:
        """Refuse, unless files of these names can be written and nothing of the user's is lost."""
        for each in self.inputs:
            if self.path.resolve().is_relative_to(each.resolve()):
                raise InputError(f"The results would land in '{each}'. Choose another --out.")
        for name in names:
            self._check_file(name)
        is_other_study = self._earlier.study != self.study and not self.overwrite
        if is_other_study and any(map(self._is_ours, self._earlier.files)):
            raise InputError(
                f"'{self.path}' holds the {self.command} of another study, or of an earlier "
                "version of these files. Choose another --out, or replace it with --overwrite."
            )
        nearest = next(each for each in (self.path, *self.path.absolute().parents) if each.exists())
        try:
            tempfile.TemporaryFile(dir=nearest).close()
        except OSError as error:
            raise InputError(
                f"'{self.path}' cannot be written ({error.strerror}). Choose another folder."
            ) from None

    def write(self, files: Mapping[str, bytes], renews: Callable[[str], bool]) -> None:
        """Write all of the files, or none.

        Earlier files for which `renews(name)` is true are removed if they are not among the new
        ones, since they would mislead.
        """
        workshop = self.path / _WORKSHOP
        folders = {each for name in [*files, _WORKSHOP] for each in (self.path / name).parents}
        new_folders = [folder for folder in folders if not folder.exists()]
        try:
            self._enter(workshop)
            try:
                self._replace(files, renews)
            finally:
                _close(workshop)
        finally:
            for folder in sorted(new_folders, reverse=True):
                with suppress(OSError):  # it holds results
                    folder.rmdir()

    def _replace(self, files: Mapping[str, bytes], renews: Callable[[str], bool]) -> None:
        self._earlier = self._read_manifest()  # things may have changed during the work
        self.check(files)
        ours = {name: mark for name, mark in self._earlier.files.items() if self._is_ours(name)}
        stale = [name for name in ours if renews(name) and not self._is_input(self.path / name)]
        kept = {name: mark for name, mark in ours.items() if name not in stale}
        marks = {name: fingerprint(name, content) for name, content in files.items()}
        manifest = json.dumps(asdict(Manifest(kept | marks, self.study)), indent=1).encode()
        _swap(self.path, {self._manifest_name: manifest, **files}, stale)

    def _check_file(self, name: str) -> None:
        target = self.path / name
        if self._is_input(target):
            raise InputError(
                f"The results would replace the input '{target}'. Choose another --out."
            )
        if target.parent.exists() and not target.parent.is_dir():
            raise InputError(f"'{target.parent}' is a file, not a folder. Choose another --out.")
        if not self.is_free(name):
            why = f"is not from an earlier {self.command}"
            if name in self._earlier.files:
                why = "has been changed since msnb wrote it"
            raise InputError(
                f"'{target}' {why}, so it will not be replaced. Move it, or use another folder."
            )

    def _is_input(self, path: Path) -> bool:
        return path.exists() and any(map(path.samefile, self.inputs))

    def _is_ours(self, name: str) -> bool:
        path = self.path / name
        if name not in self._earlier.files or path.is_symlink() or not path.is_file():
            return False
        if not path.resolve().is_relative_to(self.path.resolve()):
            return False
        return fingerprint(name, path.read_bytes()) == self._earlier.files[name]

    def _read_manifest(self) -> Manifest:
        stored = self.path / self._manifest_name
        if not stored.is_file():
            return self._recognise(self.path) if self._recognise else Manifest()
        try:
            return Manifest(**json.loads(stored.read_bytes()))
        except (ValueError, TypeError):
            raise InputError(f"'{stored}' is damaged. Use another folder.") from None

    def _enter(self, workshop: Path) -> None:
        self.path.mkdir(parents=True, exist_ok=True)
        while True:
            with suppress(FileExistsError):
                workshop.mkdir()
                return
            self._wait_for_others()

    def _wait_for_others(self) -> None:
        """Let another command finish writing, or undo the change that a killed one began."""
        workshop = self.path / _WORKSHOP
        with suppress(FileNotFoundError, NotADirectoryError):
            while abs(time.time() - workshop.stat().st_mtime) < _ABANDONED_AFTER:
                time.sleep(0.05)
            _close(workshop)


def fingerprint(name: str, content: bytes) -> str:
    """What changes when a file is edited. Jupyter rewrites a notebook that was merely opened."""
    if name.endswith(".ipynb"):
        with suppress(ValueError, KeyError, TypeError, AttributeError):  # not a notebook any more
            content = _as_authored(json.loads(content))
    return hashlib.sha256(content).hexdigest()


def _as_authored(notebook: dict) -> bytes:
    cells = [
        ["".join(cell["source"]), cell["metadata"].get("tags") or [], len(cell.get("outputs", []))]
        for cell in notebook["cells"]
    ]
    notes = {key: value for key, value in notebook["metadata"].items() if key not in _JUPYTERS_OWN}
    return json.dumps([cells, notes], sort_keys=True).encode()


def _swap(folder: Path, files: Mapping[str, bytes], stale: Iterable[str]) -> None:
    """All old files leave before a new one arrives, so that not even a crash can mix them.

    The last of the files is the first to leave and the last to arrive.
    """
    workshop = folder / _WORKSHOP
    names = [name for name in stale if name not in files] + list(files)
    arriving = {name: workshop / f"new-{n}" for n, name in enumerate(names) if name in files}
    for name, new in arriving.items():
        new.write_bytes(files[name])
    plan = [(name, fingerprint(name, files[name]) if name in files else "") for name in names]
    (workshop / "draft").write_text(json.dumps(plan))
    (workshop / "draft").replace(workshop / "plan")
    for number, name in reversed(list(enumerate(names))):
        if (folder / name).exists():
            (folder / name).replace(workshop / f"old-{number}")
    for name, new in arriving.items():
        (folder / name).parent.mkdir(exist_ok=True)
        new.replace(folder / name)
    (workshop / "plan").unlink()  # the change now stands


def _close(workshop: Path) -> None:
    """Undo a change that is unfinished, and clear up. This too may be interrupted and repeated."""
    if (workshop / "plan").exists():
        plan = list(enumerate(json.loads((workshop / "plan").read_text())))
        for number, (name, mark) in reversed(plan):
            target, new = workshop.parent / name, workshop / f"new-{number}"
            has_arrived = not new.exists() and target.is_file()
            if has_arrived and fingerprint(name, target.read_bytes()) == mark:
                target.replace(new)
        for number, (name, _) in plan:
            target, old = workshop.parent / name, workshop / f"old-{number}"
            if old.exists() and not os.path.lexists(target):
                old.replace(target)
        (workshop / "plan").unlink()
    shutil.rmtree(workshop)

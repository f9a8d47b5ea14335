"""Fetching a study's files into the cache, each whole or not at all."""

import os
from collections.abc import Callable
from dataclasses import dataclass
from hashlib import sha256
from pathlib import Path
from urllib.parse import quote

from platformdirs import user_cache_dir

from msnb._errors import InputError
from msnb._output import write_atomically
from msnb.parallel import run_tasks

HOST = "https://raw.githubusercontent.com"
_TIMEOUT = (5, 30)  # seconds to connect, and to wait for more bytes


class DownloadError(InputError):
    """A study's files are neither in the cache nor to be had."""


@dataclass(frozen=True)
class Remote:
    """A file at a pinned commit. One with no known hash must pass `check` instead."""

    name: str
    address: str
    sha256: str | None = None
    check: Callable[[str, bytes], object] | None = None

    @property
    def url(self) -> str:
        return f"{HOST}/{quote(self.address)}"

    def matches(self, content: bytes) -> bool:
        return self.sha256 is None or self.sha256 == sha256(content).hexdigest()


def cache_folder() -> Path:
    """Find where downloads are kept.

    Returns
    -------
    Path
        `MSNB_DATA` if it is set, or else the system's cache for this user.
    """
    return Path(os.environ.get("MSNB_DATA") or user_cache_dir("msnb")).expanduser()


def fetch(study: str, files: list[Remote]) -> list[Path]:
    """The files' paths in the cache, downloading those that are missing or damaged."""
    folder = cache_folder() / study
    if missing := _missing(files, folder):
        try:
            _download(missing, folder)
        except (OSError, InputError) as error:
            missing = _missing(missing, folder)
            cause = type(error).__name__ if len(str(error)) > 120 else error
            raise DownloadError(
                f"{len(missing)} of the {len(files)} files of '{study}' are missing or damaged, "
                f"and were not downloaded ({cause}). Running again resumes. Or put them in "
                f"'{folder}', starting with '{missing[0].name}' from {missing[0].url}, or set "
                "MSNB_DATA to another cache."
            ) from error
    return [folder / file.name for file in files]


def _missing(files: list[Remote], folder: Path) -> list[Remote]:
    def is_whole(file: Remote) -> bool:
        path = folder / file.name
        return path.is_file() and file.matches(path.read_bytes())

    return [file for file in files if not is_whole(file)]


def _download(files: list[Remote], folder: Path) -> None:
    if os.environ.get("MSNB_OFFLINE", "0") not in ("", "0"):
        raise ConnectionError("MSNB_OFFLINE is set")
    from msnb.datasets._session import patient_session  # slow to import

    def download_one(file: Remote) -> None:
        response = session.get(file.url, timeout=_TIMEOUT)
        if not response.ok:
            raise ConnectionError(f"the host answered {response.status_code} {response.reason}")
        if not file.matches(response.content):
            raise ConnectionError(f"the host sent another file for '{file.name}'")
        if file.check:  # or an error page would be cached for good
            file.check(file.name, response.content)
        write_atomically(folder / file.name, response.content)

    folder.mkdir(parents=True, exist_ok=True)
    with patient_session() as session:
        # A task cannot announce a wait, so the tasks only pace the bar.
        for file in run_tasks(lambda file: file, files, n_jobs=1, description="Downloading"):
            download_one(file)

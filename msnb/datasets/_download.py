"""Fetching a study's files into the cache, whole or not at all."""

import os
from collections.abc import Callable
from dataclasses import dataclass
from hashlib import sha256
from pathlib import Path
from urllib.parse import quote

import pooch

from msnb._errors import InputError
from msnb.parallel import run_tasks

HOST = "https://raw.githubusercontent.com"
_TIMEOUT = 5


class DownloadError(InputError):
    """A study's files are neither in the cache nor to be had."""


@dataclass(frozen=True)
class Remote:
    """A file at a pinned commit. One with no known hash must pass `check` instead."""

    name: str
    address: str
    sha256: str | None = None
    check: Callable[[Path], object] | None = None

    @property
    def url(self) -> str:
        return f"{HOST}/{quote(self.address)}"


def cache_folder() -> Path:
    """Where downloads are kept: `MSNB_DATA`, or else the system's cache for this user."""
    return Path(os.environ.get("MSNB_DATA") or pooch.os_cache("msnb")).expanduser()


def fetch(study: str, files: list[Remote]) -> list[Path]:
    """The files' paths in the cache, downloading those that are missing or damaged."""
    folder = cache_folder() / study
    missing = [file for file in files if not _is_whole(folder / file.name, file)]
    if missing:
        try:
            if os.environ.get("MSNB_OFFLINE", "0") not in ("", "0"):
                raise ConnectionError("MSNB_OFFLINE is set")
            pooch.get_logger().setLevel("WARNING")
            list(
                run_tasks(_download, missing, (folder,), n_jobs=1, description=f"Fetching {study}")
            )
        except (OSError, ValueError) as error:
            missing = [file for file in missing if not _is_whole(folder / file.name, file)]
            cause = type(error).__name__ if len(str(error)) > 120 else error
            raise DownloadError(
                f"{len(missing)} of the {len(files)} files of '{study}' are missing or damaged, "
                f"and were not downloaded ({cause}). Put them in '{folder}', starting with "
                f"'{missing[0].name}' from {missing[0].url}, or set MSNB_DATA to another cache."
            ) from error
    return [folder / file.name for file in files]


def _is_whole(path: Path, file: Remote) -> bool:
    return path.is_file() and file.sha256 in (None, sha256(path.read_bytes()).hexdigest())


def _download(file: Remote, folder: Path) -> None:
    def checked(url: str, partial_file: str, _: object) -> None:
        pooch.HTTPDownloader(timeout=_TIMEOUT)(url, partial_file, None)
        if file.check:  # or an error page would be cached for good
            file.check(Path(partial_file))

    target = folder / file.name
    pooch.retrieve(file.url, file.sha256, target.name, target.parent, downloader=checked)

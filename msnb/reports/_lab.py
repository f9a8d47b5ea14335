"""The user's own copy of the notebooks."""

import sys
from pathlib import Path

from msnb._errors import listing
from msnb.reports import _first_release, _notebooks
from msnb.reports._folder import OutputFolder, fingerprint


def copy_notebooks(folder: str | Path) -> list[Path]:
    """Copy the series into a folder, as `msnb lab` does.

    An untouched copy from an earlier version is refreshed. One that was edited or run is kept.

    Parameters
    ----------
    folder : str or Path
        Made if it does not exist.

    Returns
    -------
    list of Path
        The copies, in order.
    """
    out = OutputFolder(folder, "lab", recognise=_first_release.copied_notebooks)
    series = {path.name: path.read_bytes() for path in _notebooks.bundled()}
    unlike = [name for name in series if not _holds(out.path / name, series[name])]
    if renewed := {name: series[name] for name in unlike if out.is_free(name)}:
        out.write(renewed, renews=renewed.__contains__)
    if kept := [name for name in unlike if name not in renewed]:
        print(
            f"Kept as you left them: {listing(kept, 15)}. Rename one to get a fresh copy.",
            file=sys.stderr,
        )
    return [out.path / name for name in series]


def _holds(path: Path, content: bytes) -> bool:
    if not path.is_file():
        return False
    return fingerprint(path.name, path.read_bytes()) == fingerprint(path.name, content)

"""Studies by name."""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

from msnb._dataset import Dataset
from msnb._errors import InputError, listing
from msnb.datasets import _bundled, _remote
from msnb.datasets._download import DownloadError
from msnb.datasets._simulate import noise, simulate_spectra
from msnb.io import read

_SELDI: dict[str, Any] = {
    "n_points": _remote.SELDI_POINTS,
    "axis_range": (0, _remote.SELDI_END),
    "n_peaks": 200,
}
_DESIGNS: dict[str, dict[str, Any]] = {
    "yale": {
        "class_sizes": {"control": 77, "cancer": 93},
        "n_points": 91_360,
        "axis_range": (800, 3500),
        "n_peaks": 400,
        "n_markers": 5,
        "effect": 0.8,
    },
    "ovarian": {
        "class_sizes": {"control": 91, "cancer": 162},
        "n_markers": 8,
        "effect": 1.6,
        "artefact": 4.5,
    }
    | _SELDI,
    "prostate": {"class_sizes": {"control": 63, "cancer": 69}, "n_markers": 10, "effect": 1.8}
    | _SELDI,
}


def _simulated(design: str) -> Dataset:
    return simulate_spectra(**_DESIGNS[design], name=f"{design}-simulated").data


_LOADERS: dict[str, Callable[[], Dataset]] = {
    "srbct": _bundled.srbct,
    "srbct-unknown": partial(_bundled.srbct, unknown=True),
    "leukemia": _bundled.leukemia,
    "serum-maldi": _bundled.serum_maldi,
    "iris": _bundled.iris,
    "ovarian": _remote.ovarian,
    "prostate": _remote.prostate,
    "prostate-evms": _remote.prostate_evms,
    "cns": _remote.cns,
    "noise": noise,
    **{f"{design}-simulated": partial(_simulated, design) for design in _DESIGNS},
}
NAMES = tuple(_LOADERS)

_STAND_INS: dict[str, dict[str, Any]] = {
    "ovarian": _DESIGNS["ovarian"],
    "prostate": _DESIGNS["prostate"],
    "prostate-evms": {
        "class_sizes": {"control": 82, "bph": 77, "cancer": 167},
        "n_points": 779,
        "replicates": 2,
    },
    "cns": {"class_sizes": {"A": 42, "C": 60}, "n_points": 7129},
}


def load(name: str | Path, stand_in: bool = False, **options: Any) -> Dataset:
    """Load a study by name. Anything else goes to `msnb.read`, with the options.

    With `stand_in=True`, a named study that cannot be downloaded gives way to a simulated one of
    the same design, which says so. A path never does.
    """
    if not isinstance(name, str) or name not in _LOADERS:
        if not Path(name).expanduser().exists():
            raise InputError(
                f"'{name}' is neither a file, a folder nor one of the named studies: "
                f"{listing(NAMES, 20)}."
            )
        return read(name, **options)
    if given := [option for option, value in options.items() if value]:
        raise InputError(f"{listing(given)} applies to files, and '{name}' is a named study.")
    try:
        return _LOADERS[name]()
    except DownloadError:
        if not stand_in:
            raise
        data = simulate_spectra(**_STAND_INS[name], name=f"{name}-simulated").data
        note = f"It stands in for '{name}', which could not be downloaded."
        return data.replace(notes=[note])

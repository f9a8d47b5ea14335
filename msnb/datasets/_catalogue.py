"""Studies by name."""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

from msnb._dataset import Dataset
from msnb._errors import InputError, listing
from msnb._output import find_input
from msnb.datasets import _alzheimer, _bundled, _remote
from msnb.datasets._download import DownloadError
from msnb.datasets._options import OPTIONS, with_options
from msnb.datasets._simulate import noise, simulate_spectra
from msnb.io import read

_seldi = partial(simulate_spectra, n_points=_remote.SELDI_POINTS, axis_range=(0, _remote.SELDI_END))
_SPECTRA = {
    "yale": partial(
        simulate_spectra, {"control": 77, "cancer": 93}, 91_360, (800, 3500), 400, effect=0.8
    ),
    "ovarian": partial(
        _seldi, {"control": 91, "cancer": 162}, n_peaks=200, n_markers=8, effect=1.6, artefact=4.5
    ),
    "prostate": partial(
        _seldi, {"control": 63, "cancer": 69}, n_peaks=200, n_markers=10, effect=1.8
    ),
    "prostate-evms": partial(
        simulate_spectra, {"control": 82, "bph": 77, "cancer": 167}, 779, replicates=2
    ),
    "cns": partial(simulate_spectra, {"A": 42, "C": 60}, 7129),
}


def _simulated(study: str) -> Dataset:
    if study == "csf-alzheimer":
        return _alzheimer.simulated()
    return _SPECTRA[study](name=f"{study}-simulated").data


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
    "csf-alzheimer": _remote.csf_alzheimer,
    "noise": noise,
    "yale-simulated": partial(_simulated, "yale"),
    "ovarian-simulated": partial(_simulated, "ovarian"),
    "prostate-simulated": partial(_simulated, "prostate"),
    "csf-alzheimer-simulated": partial(_simulated, "csf-alzheimer"),
}
NAMES = tuple(_LOADERS)


def load(name: str | Path, stand_in: bool = False, **options: Any) -> Dataset:
    """Load a study by name, downloading it on first use. Anything else goes to `msnb.read`.

    Parameters
    ----------
    name : str or Path
        One of `NAMES`, or a file or folder.
    stand_in : bool
        Whether a named study that cannot be downloaded gives way to a simulated one of the same
        design, which says so. A path never does.
    **options
        The options of `msnb.read`. A named study takes `batch`, `covariates`, `measurements`,
        `drop`, `positive` and `kind`.

    Returns
    -------
    Dataset

    Examples
    --------
    >>> load("srbct").X.shape
    (83, 2308)
    """
    if not isinstance(name, str) or name not in _LOADERS:
        remedy = f"The named studies are {listing(NAMES, 20)}."
        return read(find_input(name, "file, folder or named study", remedy=remedy), **options)
    given = {option: value for option, value in options.items() if value}
    if for_files := [option for option in given if option not in OPTIONS]:
        raise InputError(f"{listing(for_files)} applies to files, and '{name}' is a named study.")
    try:
        data = _LOADERS[name]()
    except DownloadError:
        if not stand_in:
            raise
        note = f"It stands in for '{name}', which could not be downloaded."
        data = _simulated(name).replace(notes=[note])
    return with_options(data, **given)

"""Studies that are downloaded on first use."""

import warnings
from collections.abc import Callable
from functools import cache
from pathlib import Path, PurePosixPath

import numpy as np
import pandas as pd

from msnb._dataset import Dataset
from msnb._errors import InputError
from msnb.datasets import _alzheimer
from msnb.datasets._bundled import DATA
from msnb.datasets._download import Remote, fetch
from msnb.io import File, Spectrum, read, spectra_in
from msnb.parallel import run_tasks

SELDI_POINTS = 15_154
SELDI_END = 19_995.513

_OVARIAN = "hsongchoi/Projects/57d80eb77d0e4569294d9626e7d312312d5d4b7c/ovarian/Data"
_PROSTATE = (
    "dwz92/A-Review-of-the-Fused-Lasso-Sparsity-and-Smoothness/"
    "869e61e5e7317f6eaf49ab40934c1e8539114669/JNCI_Data_7-3-02"
)
_EVMS = "cran/msProstate/411d3f81cb62bc8bba5558fe0471e8b873ddbf8f/data"
_CSF = "MannLabs/OmicLearn/31c9b92230290c08fa935ad38aee8ce95b0fc803/omiclearn/data"
_CNS = {
    "A": "lawrennd/nppca/f376d77387bc274c6a8e06454c3c52b204ccf8ef/data",
    "C": "thequsam/ELEC409/5ee31d72cc4a2c274076fe5a41ee101ef2a04e4f",
}


def _hashed(study: str, folder: str, prefix: str = "") -> list[Remote]:
    rows = (line.split("\t") for line in (DATA / "checksums.tsv").read_text().splitlines())
    names = {path.split("/")[1]: sha for path, sha in rows if path.startswith(f"{study}/{prefix}")}
    return [Remote(name, f"{folder}/{name}", sha) for name, sha in names.items()]


def _seldi_spectrum(name: str, content: bytes) -> Spectrum:
    spectrum = spectra_in(File(PurePosixPath(name), lambda: content))[0]
    if len(spectrum.axis) != SELDI_POINTS or abs(spectrum.axis[-1] - SELDI_END) > 0.01:
        raise InputError(f"'{name}' is not one of the study's spectra. Delete it and load again.")
    return spectrum


def _seldi_study(
    name: str, paths: list[Path], labels: list[str], intensity_of: Callable[[Path], np.ndarray]
) -> Dataset:
    axis = _seldi_spectrum(paths[0].name, paths[0].read_bytes()).axis
    X = np.array(list(run_tasks(intensity_of, paths, description="Reading")))
    return Dataset(X, labels, axis, [path.stem for path in paths], kind="mass-spectra", name=name)


@cache  # most notebooks load this study, and the hashes are checked each time
def _ovarian_intensity(path: Path) -> np.ndarray:
    # The hashes vouch for the layout, and pandas' parser leaves the GIL to the other cores.
    return pd.read_csv(path, usecols=[1], dtype=float, na_filter=False).to_numpy().ravel()


def ovarian() -> Dataset:
    paths = fetch("ovarian", _hashed("ovarian", _OVARIAN))
    labels = ["control" if path.name.startswith("Control") else "cancer" for path in paths]
    note = "Raw SELDI spectra, NCI/FDA set 8-7-02 (Petricoin et al.)."
    return _seldi_study("ovarian", paths, labels, _ovarian_intensity).replace(notes=[note])


def prostate_files() -> list[Remote]:
    middling = ["c 4-10 1"]
    middling += [f"c4-10 {n}" for n in (3, 7, 14, *range(21, 27))]
    middling += [f"c4 -10 {n}" for n in (2, 4, 5, 6, *range(8, 14), *range(15, 21))]
    paths = [f"No Evidence of Disease PSA Less 1/N{n}.CSV" for n in range(1, 64)]
    paths += [f"Prostate Cancer PSA Greater 10/c{n}.csv" for n in range(1, 44)]
    paths += [f"Prostate Cancer PSA 4-10/{name}.csv" for name in middling]
    return [Remote(p.split("/")[1], f"{_PROSTATE}/{p}", check=_seldi_spectrum) for p in paths]


def prostate() -> Dataset:
    def intensity_of(path: Path) -> np.ndarray:
        return _seldi_spectrum(path.name, path.read_bytes()).intensity

    paths = fetch("prostate", prostate_files())
    labels = ["control" if path.name.startswith("N") else "cancer" for path in paths]
    note = "Baseline-subtracted SELDI spectra, NCI/FDA set 7-3-02 (Petricoin et al. 2002)."
    return _seldi_study("prostate", paths, labels, intensity_of).replace(notes=[note])


def prostate_evms() -> Dataset:
    import rdata

    (path,) = fetch("prostate-evms", _hashed("prostate-evms", _EVMS))
    with warnings.catch_warnings(action="ignore"):  # the file does not name its encoding
        study = rdata.read_rda(path)["Prostate2000Peaks"]
    labels = ["cancer" if label == "pca" else label for label in study["type"]]
    men = [f"man {row // 2 + 1}" for row in range(len(labels))]
    names = [man + "ab"[row % 2] for row, man in enumerate(men)]
    return Dataset(
        study["intensity"].to_numpy().T,
        labels,
        study["mz"],
        pd.DataFrame({"subject": men}, index=names),
        kind="table",
        name="prostate-evms",
        notes=["SELDI peaks from Adam et al. 2002. Consecutive rows are inferred to be one man."],
        axis_label="m/z",
    )


def cns() -> Dataset:
    files = [_hashed("cns", folder, f"Dataset_{label}")[0] for label, folder in _CNS.items()]
    paths = fetch("cns", files)
    parts = {label: read(path, labelled=False) for label, path in zip(_CNS, paths, strict=True)}
    rows = [(label, name) for label, part in parts.items() for name in part.samples.index]
    return Dataset(
        np.vstack([part.X for part in parts.values()]),
        [label for label, _ in rows],
        parts["A"].features,
        [f"{label}:{name}" for label, name in rows],
        name="cns",
        notes=["Datasets A and C of Pomeroy et al. 2002, unlogged. Seven arrays are in both."],
    )


def csf_alzheimer() -> Dataset:
    (path,) = fetch("csf-alzheimer", _hashed("csf-alzheimer", _CSF))
    return _alzheimer.from_workbook(path)

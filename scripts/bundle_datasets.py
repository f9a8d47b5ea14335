"""Convert the bundled studies from the packages named in msnb/datasets/data/README.md.

python scripts/bundle_datasets.py khan2001.rda yeoh-2002-v2_database.txt

The MALDI spectra are read from R's MALDIquant, which must be installed.
"""

import subprocess
import sys
from io import StringIO
from pathlib import Path

import numpy as np
import pandas as pd
import rdata

OUT = Path(__file__).parent.parent / "msnb" / "datasets" / "data"
EXPORT_SPECTRA = """
suppressMessages(library(MALDIquant)); data(fiedler2009subset)
for (s in fiedler2009subset)
  cat(metaData(s)$fullName, metaData(s)$acquisitionDate, intensity(s), "\\n", sep = "\\t")
cat("mass", "", sprintf("%.17g", mass(s)), "\\n", sep = "\\t")
"""


def whole(values: np.ndarray, scale: int) -> np.ndarray:
    """Decimals as the integers that they were printed from, which pack far better."""
    scaled = np.round(values * scale)
    assert np.allclose(scaled / scale, values, rtol=1e-12, atol=0)
    return scaled.astype(np.int32)


def save(name: str, **arrays: object) -> None:
    plain = {
        key: np.array(v.tolist()) if v.dtype == object else v
        for key, v in ((key, np.asarray(value)) for key, value in arrays.items())
    }
    np.savez_compressed(OUT / f"{name}.npz", **plain)


khan = rdata.read_rda(sys.argv[1])["khan2001"]
samples, clones = (np.asarray(names) for names in khan["x"].coords.values())
save(
    "srbct",
    ratios_e4=whole(np.exp(khan["x"].to_numpy()), 10_000),
    labels=khan["y"],
    samples=samples,
    clones=clones,
    descriptions=khan["descr"],
)

yeoh = pd.read_csv(sys.argv[2], sep="\t", header=None, index_col=0, dtype=str)
save(
    "leukemia",
    values_e1=whole(yeoh.iloc[1:].to_numpy(dtype=float).T, 10),
    labels=yeoh.iloc[0],
    probes=yeoh.index[1:],
)

exported = subprocess.check_output(["Rscript", "-e", EXPORT_SPECTRA], text=True)
rows = pd.read_csv(StringIO(exported), sep="\t", header=None, float_precision="round_trip")
spectra = rows.iloc[:, 2:-1].to_numpy(dtype=float)
save(
    "serum-maldi",
    count_steps=np.diff(whole(spectra[:-1], 1), prepend=0).astype(np.int32),
    mass=spectra[-1],
    samples=rows[0][:-1],
    acquired=rows[1][:-1],
)

"""Baselines, reading and raw spectra to features, against R and MALDIquant."""

import tempfile
from pathlib import Path

import numpy as np
import pandas as pd

import msnb
from benchmarks import studies
from benchmarks.harness import Ratio, r_seconds, seconds
from msnb.preprocessing import apply, lowess_baseline, wu_pipeline

LOWESS = (
    "parallel::mclapply(seq_len(ncol(Y)), function(i) lowess(x, Y[, i], f = f)$y[1], mc.cores = 2)"
)
QUANT = "suppressMessages({library(MALDIquant); library(MALDIquantForeign)})"
SPECTRA = "spectra <- lapply(seq_len(ncol(Y)), function(i) createMassSpectrum(x, Y[, i]))"
FEATURES = """
spectra <- transformIntensity(spectra, method = "log", mc.cores = cores)
spectra <- removeBaseline(spectra, method = "SNIP", mc.cores = cores)
spectra <- calibrateIntensity(spectra, method = "PQN")
peaks <- binPeaks(detectPeaks(spectra, mc.cores = cores))
intensityMatrix(filterPeaks(peaks, minFrequency = 0.5), spectra)
"""


def spectra(n, p):
    sizes = {"a": n // 2, "b": n // 2}
    return msnb.datasets.simulate_spectra(sizes, p, n_peaks=p // 100 + 5, random_state=5).data


def best_of_one_or_two_cores(setup, timed, **arrays):
    return min(r_seconds(f"{QUANT}; cores <- {n}; {setup}", timed, **arrays) for n in (1, 2))


def against_lowess(name, data):
    logs = np.log(data.X + 1)
    ours = seconds(lambda: lowess_baseline(data.axis, logs))
    theirs = r_seconds("f <- min(1, 1000 / length(x))", LOWESS, x=data.axis, Y=logs.T)
    return Ratio(f"LOWESS, {name}", "R", ours, theirs, 3)


def against_maldiquant(name, data):
    ours = seconds(lambda: apply(wu_pipeline(data.axis), data))
    theirs = best_of_one_or_two_cores(SPECTRA, FEATURES, x=data.axis, Y=data.X.T)
    yield Ratio(f"Raw spectra to peak features, {name}", "MALDIquant", ours, theirs)
    with tempfile.TemporaryDirectory() as folder:
        for sample, label, row in zip(data.samples.index, data.y, data.X, strict=True):
            Path(folder, label).mkdir(exist_ok=True)
            points = np.column_stack([data.axis, row])
            np.savetxt(
                Path(folder, label, f"{sample}.csv"),
                points,
                "%.8g",
                ",",
                header="mz,i",
                comments="",
            )
        ours = seconds(lambda: msnb.read(folder), 1)
        timed = (
            f"importCsv('{folder}', header = TRUE, sep = ',', verbose = FALSE, mc.cores = cores)"
        )
        yield Ratio(
            f"Reading a folder, {name}", "MALDIquant", ours, best_of_one_or_two_cores("", timed)
        )


def run():
    yield against_lowess("ovarian, 253 x 15,154", msnb.datasets.load("ovarian"))
    yield against_lowess("yale-simulated, 170 x 91,360", msnb.datasets.load("yale-simulated"))
    for n, p in [(40, 500), (250, 15_000), (60, 90_000)]:
        data = spectra(n, p)
        yield against_lowess(f"{n} x {p:,}", data)
        yield from against_maldiquant(f"{n} x {p:,}", data)
    data = studies.table(250, 15_000)
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "table.csv")
        frame = pd.DataFrame(data.X.round(5), data.samples.index, data.features)
        pd.concat([pd.Series(data.y, frame.index, name="class"), frame], axis=1).to_csv(path)
        theirs = r_seconds("", f"read.csv('{path}')")
        yield Ratio("Reading a table, 250 x 15,000", "R", seconds(lambda: msnb.read(path)), theirs)

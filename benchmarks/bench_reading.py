"""Reading tables against pandas, in fresh processes: wide, tall, and a MaxQuant table of 500 MB."""

import tempfile
from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks.harness import Figure, Ratio, python_numbers

QUANTITIES = ("Peptides", "Unique peptides", "Intensity", "iBAQ", "LFQ intensity", "MS/MS count")


def timed(imports, call):
    """Seconds of processor time for the call, and the process's peak megabytes."""
    start = "import time; start = time.process_time()"
    return python_numbers(f"{imports}\n{start}\n{call}\nprint(time.process_time() - start)")[-2:]


def against_pandas(work, path, sheet=None, separator=","):
    metadata = sheet and str(sheet)
    ours, peak = timed("from msnb.io import read", f"read({str(path)!r}, metadata={metadata!r})")
    theirs, _ = timed("import pandas", f"pandas.read_csv({str(path)!r}, sep={separator!r})")
    return Ratio(work, "pandas", ours, theirs, target=0.5), peak


def write_plain(path, n, p, samples_in):
    """A simulated table with its classes."""
    values = np.random.default_rng(0).lognormal(5, 1, (n, p)).round(3)
    rows = [["Sample", "Group", *(f"g{j}" for j in range(p))]]
    rows += [[f"s{i}", "ab"[i % 2], *map(str, row)] for i, row in enumerate(values.tolist())]
    lines = rows if samples_in == "rows" else zip(*rows, strict=True)
    path.write_text("".join(",".join(line) + "\n" for line in lines))


def write_maxquant(path, sheet, megabytes, n):
    """A simulated proteinGroups.txt, which repeats 500 rows under new names, and its sheet."""
    rng, names = np.random.default_rng(0), [f"S{i}" for i in range(n)]
    pd.DataFrame({"Sample": names, "Group": ["a", "b"] * (n // 2)}).to_csv(sheet, index=False)
    columns = [f"{quantity} {name}" for quantity in QUANTITIES for name in names]
    header = ["Protein IDs", "Gene names", "Score", *columns, "Reverse", "id", "MS/MS IDs"]
    scales = np.repeat([1, 1, 17, 14, 17, 2], n)
    rows = []
    for _ in range(500):
        values = (rng.lognormal(scales, 1) * (rng.random(len(scales)) > 0.3)).astype(np.int64)
        scans = ";".join(map(str, rng.integers(0, 10**6, 200)))
        rows.append(["GENE", "31.5", *map(str, values), "", "7", scans])
    rows = ["\t".join(row) for row in rows]
    with path.open("w") as file:
        file.write("\t".join(header) + "\n")
        for number in range(int(megabytes * 2**20 / np.mean(list(map(len, rows))))):
            file.write(f"P{number:06};Q{number}\t{rows[number % len(rows)]}\n")


def run():
    with tempfile.TemporaryDirectory() as folder:
        path, sheet = Path(folder, "table.txt"), Path(folder, "samples.csv")
        for n, p, samples_in in [(250, 15_000, "rows"), (100, 50_000, "columns")]:
            write_plain(path, n, p, samples_in)
            yield against_pandas(f"Reading {n} x {p:,}, samples in {samples_in}", path)[0]
        for n in (100, 12):
            write_maxquant(path, sheet, 500, n)
            work = f"a MaxQuant table of 500 MB and {n} samples"
            ratio, peak = against_pandas(f"Reading {work}", path, sheet, "\t")
            yield ratio
            yield Figure(f"Peak memory for {work}", peak, "MB", 1500)

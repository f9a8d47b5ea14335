"""Print the tables of ratios: `python -m benchmarks [NAME...]`.

Each `bench_NAME.py` has a `run()` that yields rows: a `Ratio`, a `Figure`, or a dict of cells.
"""

import sys
from importlib import import_module
from itertools import groupby
from pathlib import Path


def main(names):
    known = sorted(path.stem[len("bench_") :] for path in Path(__file__).parent.glob("bench_*"))
    if unknown := set(names) - set(known):
        sys.exit(f"No benchmark {', '.join(unknown)}. Choose from {', '.join(known)}.")
    for name in names or known:
        print(f"\n## {name.capitalize()}", flush=True)
        found = import_module(f"benchmarks.bench_{name}").run()
        rows = [row if isinstance(row, dict) else row.cells() for row in found]
        for columns, alike in groupby(sorted(rows, key=len, reverse=True), tuple):
            print()
            for cells in (columns, ["---"] * len(columns), *(row.values() for row in alike)):
                print("|", " | ".join(cells), "|", flush=True)


if __name__ == "__main__":  # Dask's workers import this module
    main(sys.argv[1:])

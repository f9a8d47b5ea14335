"""Print the table of ratios: `python -m benchmarks [NAME...]`.

Each `bench_NAME.py` has a `run()` that yields `Ratio` and `Figure` rows.
"""

import sys
from importlib import import_module
from pathlib import Path

from benchmarks.harness import Ratio


def cells(row):
    if isinstance(row, Ratio):
        ratio = row.theirs / row.ours
        shown = f"{ratio:,.0f}x" if ratio >= 20 else f"{ratio:.1f}x"
        goal = f"{row.target:,g}x" + ("" if ratio >= row.target else ", **missed**")
        return row.work, f"{row.ours:.3g} s", f"{row.peer}: {row.theirs:.3g} s", shown, goal
    goal = ""
    if row.limit is not None:
        goal = f"under {row.limit:,.4g}" + ("" if row.value <= row.limit else ", **missed**")
    return row.work, f"{row.value:,.4g} {row.unit}", "", "", goal


if __name__ == "__main__":  # Dask's workers import this module
    known = sorted(
        path.stem.removeprefix("bench_") for path in Path(__file__).parent.glob("bench_*")
    )
    if unknown := set(sys.argv[1:]) - set(known):
        sys.exit(f"No benchmark {', '.join(unknown)}. Choose from {', '.join(known)}.")
    for name in sys.argv[1:] or known:
        print(f"\n### {name}\n\n| Work | msnb | Peer | Ratio | Goal |\n|---|---|---|---|---|")
        for row in import_module(f"benchmarks.bench_{name}").run():
            print("|", " | ".join(cells(row)), "|", flush=True)

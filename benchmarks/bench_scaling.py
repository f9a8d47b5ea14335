"""Time and memory as studies grow, each in a fresh process, and a cluster's cost for each task."""

import operator

import numpy as np

from benchmarks.harness import Figure, marked, python_numbers, rounded, seconds
from msnb.parallel import cluster, run_tasks

SIZES = [(250, 15_000), (1000, 50_000)]
WORK = {
    "Nine classifiers, 4 splits": "msnb.validation.compare_classifiers(data, n_splits=4)",
    "19 permutations": "msnb.validation.permutation_test(data, n_permutations=19)",
    "Learning curve, 5 splits": "msnb.validation.learning_curve(data, n_splits=5)",
    "100,000 random sets of 4": "msnb.selection.search_subsets(data, 4, n_random=10**5)",
    "Census of reference pairs": "msnb.rdp.census(data)",
    "Five regions": "msnb.selection.RegionSelector(random_state=0).fit(data.X, data.y)",
}
AUDIT = "report = msnb.audit.audit(data); report.model; report.census(); report.view()"
# The small study first, so that loading the libraries and kernels is not counted as work.
PROGRAM = """
import time, msnb
from benchmarks.studies import table
for data in (table(40, 1500), table({n}, {p})):
    start = time.perf_counter()
    {code}
print(time.perf_counter() - start)
"""
CONSTANT = 400  # MB, of which Python and the libraries take about 250


def measure(work, code, sizes):
    row = {"Work": work}
    for n, p in sizes:
        took, peak = python_numbers(PROGRAM.format(n=n, p=p, code=code))
        is_missed = peak > 3 * 8 * n * p / 2**20 + CONSTANT
        row[f"{n:,} x {p:,}"] = marked(f"{rounded(took)} s, {peak:,.0f} MB", is_missed)
    return row


def cluster_overhead():
    from distributed import LocalCluster

    options = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0", "threads_per_worker": 1}
    with LocalCluster(n_workers=2, **options) as local, cluster(local.scheduler_address):
        shared = (np.zeros(10**7),)
        few, many = (
            seconds(lambda n=n: list(run_tasks(operator.is_, range(n), shared, portable=True)), 1)
            for n in (100, 1100)
        )
    return Figure("Each further empty task on Dask, two workers", many - few, "ms")


def run():
    for work, code in WORK.items():
        yield measure(work, code, SIZES)
    yield measure("Audit", AUDIT, [(1000, 5000), (100, 50_000)])
    yield cluster_overhead()

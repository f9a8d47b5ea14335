"""The census of reference pairs against a NumPy loop, and the explorer's redraw."""

import time

import numpy as np
from scipy.spatial.distance import cdist

from benchmarks import studies
from benchmarks.harness import Figure, Ratio, seconds
from msnb.rdp import census
from msnb.widgets import RDPExplorer


def numpy_census(data):
    is_second = data.y == data.classes[1]
    sides = [
        np.vstack([data.X[rows], data.X[rows].mean(axis=0)]) for rows in (~is_second, is_second)
    ]
    (firsts, seconds_), across = (cdist(side, data.X) ** 2 for side in sides), cdist(*sides)
    errors = []
    for first, lengths in zip(firsts, across, strict=True):
        for second, length in zip(seconds_, lengths, strict=True):
            in_order = is_second[np.argsort((first - second + length**2) / (2 * length))]
            errors.append((np.cumsum(in_order) + (~in_order).sum() - np.cumsum(~in_order)).min())
    return errors


def against_numpy(name, data):
    ours, theirs = seconds(lambda: census(data), 1), seconds(lambda: numpy_census(data), 1, False)
    return Ratio(
        f"Census of {len(census(data).pairs):,} pairs, {name}", "NumPy loop", ours, theirs, 10
    )


def redraw_milliseconds(data):
    explorer, times = RDPExplorer(data), []
    for name in data.samples.index[5:25]:
        start = time.perf_counter()
        explorer.references[0].value = name
        explorer.canvas.get_diff_image()
        times.append(time.perf_counter() - start)
    return 1000 * np.median(times)


def run():
    yield against_numpy("1,000 x 500", studies.table(1000, 500))
    took = redraw_milliseconds(studies.slide_partition())
    yield Figure("Median explorer redraw in the kernel, ovarian", took, "ms", 150)

"""What an axis says about its data, and how spectra come to share one."""

import re
from collections import Counter
from collections.abc import Sequence

import numpy as np

from msnb._errors import InputError
from msnb.io._files import check_values

PEAK_BIN = 1e-3  # a peak list's bins are this share of the mass wide
PEAK_NOTE = f"Peak lists were summed into fixed bins {PEAK_BIN:.1%} of the mass wide."


def in_order(values: np.ndarray) -> bool:
    steps = np.diff(values)
    return bool((steps >= 0).all() or (steps <= 0).all())


def is_peak_list(axis: np.ndarray) -> bool:
    """Whether gaps jump about, as between picked peaks, or change slowly, as in a profile."""
    steps = np.diff(np.unique(axis))
    if len(steps) < 2:
        return False
    jumps = np.abs(np.diff(steps)) / np.minimum(steps[:-1], steps[1:])
    return bool((jumps > 1.05).mean() > 0.25)


def kind_of_axis(axis: np.ndarray, heading: str = "") -> str:
    """Mass spectra say so in a heading, or have the widening steps of a flight tube."""
    if len(axis) < 5 or is_peak_list(axis):
        return "table"
    if re.search(r"m/z|\bm\.?z\b|\bmass\b|dalton", heading, re.IGNORECASE):
        return "mass-spectra"
    positive = axis[axis > 0]
    if len(positive) < 500:
        return "spectra"
    even = np.linspace(0, 1, len(positive))

    def bend(values: np.ndarray) -> float:
        return np.abs((values - values[0]) / (values[-1] - values[0]) - even).max()

    return "mass-spectra" if bend(np.sqrt(positive)) < bend(positive) / 10 else "spectra"


def same_axis(first: np.ndarray, second: np.ndarray) -> bool:
    """Whether two axes are equal but for rounding."""
    if first.shape != second.shape:
        return False
    gap = np.abs(first - second).max()
    return bool(gap == 0 or (len(first) > 1 and gap <= 0.1 * np.median(np.abs(np.diff(first)))))


def bin_peaks(
    axes: Sequence[np.ndarray], intensities: Sequence[np.ndarray]
) -> tuple[np.ndarray, np.ndarray]:
    """Peak lists on a grid that owes nothing to the data, so no sample informs another."""
    width = np.log1p(PEAK_BIN)
    bins = [np.round(np.log(np.maximum(axis, PEAK_BIN)) / width) for axis in axes]
    used = np.unique(np.concatenate(bins))
    X = [
        np.bincount(used.searchsorted(b), i, len(used))
        for b, i in zip(bins, intensities, strict=True)
    ]
    return np.exp(used * width).round(6), np.array(X)


def shared_axis(names: Sequence[str], axes: Sequence[np.ndarray]) -> np.ndarray:
    """A typical spectrum's own points within the range that all of them cover."""
    starts, ends = np.array([(axis[0], axis[-1]) for axis in axes]).T
    typical_span = np.median(ends - starts)
    usual, count = Counter((len(a), a[0], a[-1]) for a in axes).most_common(1)[0]
    shortest = int(np.argmin(ends - starts))
    cut_short = (
        count > max(1, len(axes) / 2)
        and axes[shortest][0] == usual[1]
        and ends[shortest] - starts[shortest] < 0.9 * typical_span
    )
    if cut_short or ends.min() - starts.max() < typical_span / 2:
        odd = int(np.argmax(np.abs(starts - np.median(starts)) + np.abs(ends - np.median(ends))))
        raise InputError(
            f"'{names[odd]}' covers {starts[odd]:.6g} to {ends[odd]:.6g}, and the study "
            f"{np.median(starts):.6g} to {np.median(ends):.6g}. It is cut short or belongs "
            "elsewhere: export it again, or remove it."
        )
    inside = [axis[(axis >= starts.max()) & (axis <= ends.min())] for axis in axes]
    axis = sorted(inside, key=len)[len(inside) // 2]
    check_values(names[0], len(axes), len(axis))
    return axis

"""Spectra as the rows of one matrix."""

from collections import Counter
from collections.abc import Sequence

import numpy as np

from msnb._errors import InputError
from msnb.io._axes import PEAK_NOTE, bin_peaks, same_axis, shared_axis
from msnb.io._files import check_values
from msnb.io._sparse import covering_axis, omits_zeros, with_flanking_zeros
from msnb.io._spectrum import Spectrum


def on_one_axis(
    names: Sequence[str], spectra: Sequence[Spectrum], asked: str | None, notes: list[str]
) -> tuple[np.ndarray, np.ndarray, str]:
    """The axis, the matrix and its kind. What had to be done is added to `notes`."""
    _check_settings(names, spectra)
    axes = [spectrum.axis for spectrum in spectra]
    intensities = [spectrum.intensity for spectrum in spectra]
    kinds = [spectrum.kind for spectrum in spectra]
    kind = asked or Counter(kinds).most_common(1)[0][0]
    all_alike = all(same_axis(axes[0], axis) for axis in axes)
    # On one axis only a gap with no zero beside it needs mending.
    doubtful = [each for each in spectra if not all_alike or each.intensity.all()]
    if "table" not in (kind, *kinds) and any(map(omits_zeros, doubtful)):
        notes.append("Runs of zeros were left out of the files, and are read as zeros.")
        return *_with_zeros(names, spectra), kind
    if all_alike:
        return axes[0], np.array(intensities), kind
    if asked is None and "table" in kinds and len(set(kinds)) > 1:
        profile = next(name for name, each in zip(names, kinds, strict=True) if each != "table")
        raise InputError(
            f"'{names[kinds.index('table')]}' is a list of peaks, or cut short, and '{profile}' is "
            "a whole profile. Export all spectra in the same way."
        )
    if kind == "table" or set(kinds) == {"table"}:
        notes.append(PEAK_NOTE)
        return *bin_peaks(axes, intensities), "table"
    axis = shared_axis(names, axes)
    notes.append(
        "The axes differ, so the spectra were interpolated over the range that they share."
    )
    return axis, _interpolated(axis, axes, intensities), kind


def _check_settings(names: Sequence[str], spectra: Sequence[Spectrum]) -> None:
    first: dict[str, tuple[str, str]] = {}
    for name, spectrum in zip(names, spectra, strict=True):
        for setting, value in spectrum.settings.items():
            if not value:
                continue
            other, expected = first.setdefault(setting, (name, value))
            if value != expected:
                raise InputError(
                    f"The {setting} of '{other}' is {expected}, and that of '{name}' is {value}, "
                    f"so they cannot be compared. Export all spectra with one {setting}."
                )


def _with_zeros(names: Sequence[str], spectra: Sequence[Spectrum]) -> tuple[np.ndarray, np.ndarray]:
    """Every point at which some spectrum has a value, within the range that all were scanned."""
    axes, intensities = zip(*map(with_flanking_zeros, spectra), strict=True)
    lows, highs = np.array([_scanned(spectrum) for spectrum in spectra]).T
    ends = np.array([lows.max(), highs.min()])
    axis = covering_axis(axes)
    axis = axis[(axis >= ends[0]) & (axis <= ends[1])]
    typical_span = np.median([own[-1] - own[0] for own in axes])
    if not len(axis) or ends[1] - ends[0] < typical_span / 2:
        raise InputError(
            f"'{names[lows.argmax()]}' starts at {ends[0]:.6g}, and '{names[highs.argmin()]}' ends "
            f"at {ends[1]:.6g}. One is cut short or belongs elsewhere: replace or remove it."
        )
    axis = np.union1d(axis, ends[np.isfinite(ends)])  # so that a model sees what was scanned
    check_values(names[0], len(spectra), len(axis))
    return axis, _interpolated(axis, axes, intensities, outside=0)


def _scanned(spectrum: Spectrum) -> tuple[float, float]:
    low, high = spectrum.scan_range or (-np.inf, np.inf)
    if omits_zeros(spectrum) or not spectrum.intensity[[0, -1]].any():
        return low, high
    return max(low, spectrum.axis[0]), min(high, spectrum.axis[-1])


def _interpolated(
    axis: np.ndarray,
    axes: Sequence[np.ndarray],
    intensities: Sequence[np.ndarray],
    outside: float | None = None,
) -> np.ndarray:
    X = np.empty((len(axes), len(axis)))
    for row, own_axis, intensity in zip(X, axes, intensities, strict=True):
        row[:] = np.interp(axis, own_axis, intensity, outside, outside)
    return X

"""Profile mass spectra that were stored without their runs of zeros."""

from collections.abc import Sequence

import numpy as np

from msnb.io._spectrum import Spectrum

# An analyser's step grows as a power of the mass: quadrupole, flight tube, a log scale,
# Orbitrap and ion cyclotron.
_POWERS = (0, 0.5, 1, 1.5, 2)


def omits_zeros(spectrum: Spectrum) -> bool:
    """Whether the axis jumps over a stretch in which there was no signal."""
    is_zero = spectrum.intensity == 0
    if len(is_zero) < 4 or not (is_zero.any() or spectrum.scan_range):
        return False
    steps = np.diff(spectrum.axis)
    wider_neighbour = np.maximum(np.append(steps[1:], 0), np.append(0, steps[:-1]))
    jumps = (steps > 2.5 * wider_neighbour) & (wider_neighbour > 0)
    if not jumps.any():
        return False
    if not is_zero.any():
        return _omits_every_zero(spectrum)
    between_zeros = is_zero[:-1] & is_zero[1:]
    often_even = (np.abs(np.diff(steps)) <= 0.25 * steps[1:]).mean() > 0.25
    return bool(often_even and (jumps & between_zeros).sum() > jumps.sum() / 2)


def lies_on_a_grid(axis: np.ndarray) -> bool:
    """Whether uneven points are some of a profile's, and not the centres of picked peaks."""
    if len(axis) < 50 or not _rises_above_zero(axis):
        return False
    unit = _sampling_steps(axis)
    multiples = np.diff(axis) / unit[1:]
    near = multiples[multiples < 20]
    are_isotopes = np.abs(unit - 1).max() < 0.02
    return bool((np.abs(near - near.round()) < 0.1).mean() > 0.95 and not are_isotopes)


def _rises_above_zero(axis: np.ndarray) -> bool:
    return bool(axis[0] > 0 and (np.diff(axis) > 0).all())


def with_flanking_zeros(spectrum: Spectrum) -> tuple[np.ndarray, np.ndarray]:
    """The points, with a zero one step into each gap, so that a line between points is true."""
    axis, intensity = spectrum.axis, spectrum.intensity
    if len(axis) < 2 or not _omits_every_zero(spectrum) or not omits_zeros(spectrum):
        return axis, intensity
    unit = _sampling_steps(axis)
    left_out = (np.diff(axis) / unit[1:]).round() - 1
    after = (axis + unit)[np.append(left_out >= 1, True)]
    before = (axis - unit)[np.append(True, left_out >= 2)]
    positions = np.concatenate([axis, after, before])
    order = positions.argsort()
    return positions[order], np.pad(intensity, (0, len(positions) - len(axis)))[order]


def covering_axis(axes: Sequence[np.ndarray]) -> np.ndarray:
    """The points of the fullest spectrum and, where it has none, those of the others."""
    covering, *others = sorted(axes, key=len, reverse=True)
    for axis in others:
        steps = np.diff(axis, prepend=-np.inf, append=np.inf)
        own_step = np.minimum(steps[:-1], steps[1:]) if len(axis) > 1 else 0
        places = covering.searchsorted(axis)
        bounded = np.concatenate([[-np.inf], covering, [np.inf]])
        distance = np.minimum(axis - bounded[places], bounded[places + 1] - axis)
        new = distance > 0.6 * own_step
        covering = np.insert(covering, places[new], axis[new])
    return covering


def _omits_every_zero(spectrum: Spectrum) -> bool:
    """Most converters keep a zero on each side of a peak. Bruker's keeps none."""
    may_omit = spectrum.scan_range is not None
    return may_omit and bool((spectrum.intensity > 0).all()) and _rises_above_zero(spectrum.axis)


def _sampling_steps(axis: np.ndarray) -> np.ndarray:
    """The step that the instrument took at each point."""
    steps, middles = np.diff(axis), (axis[:-1] + axis[1:]) / 2
    best_fit, best = -1.0, axis
    for power in _POWERS:
        scaled = steps / middles**power
        smallest = np.quantile(scaled, 0.05, method="lower")
        unit = np.median(scaled[scaled < 1.5 * smallest])
        fit = np.exp(-np.abs(scaled / unit - 1) / 0.02).sum()  # about how many steps it explains
        if fit > best_fit:
            best_fit, best = fit, unit * axis**power
    return best

"""Studies whose truth is known."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pandas as pd

from msnb._dataset import Dataset
from msnb._errors import InputError, check_count
from msnb.splits import Seed

_PEAK_SPREAD = 0.25  # SD of a peak's log height between people
_REPLICATE_SPREAD = 0.03
_POINT_NOISE = 0.04  # SD of a point's log intensity
_ARTEFACT_END = 20  # m/z


@dataclass(frozen=True)
class Simulation:
    """Simulated spectra, with their truth.

    Attributes
    ----------
    data : Dataset
        The spectra.
    markers : DataFrame
        The peaks that differ between classes: `position`, `width` (an SD on the axis), `effect`.
    best_error : float
        The error of a classifier that knew the markers' true heights.
    """

    data: Dataset
    markers: pd.DataFrame
    best_error: float


class _Peaks(NamedTuple):
    """In points."""

    centres: np.ndarray
    widths: np.ndarray


def simulate_spectra(
    class_sizes: Mapping[str, int] | None = None,
    n_points: int = 5000,
    axis_range: tuple[float, float] = (1000, 10_000),
    n_peaks: int = 60,
    n_markers: int = 5,
    effect: float = 1.5,
    replicates: int = 1,
    batch_effect: float = 0.0,
    confounding: float = 0.0,
    drift: float = 0.1,
    random_state: Seed = 0,
    name: str = "simulated",
    *,
    artefact: float = 0.0,
) -> Simulation:
    """Simulate time-of-flight spectra: a baseline, peaks that widen with mass, noise and gain.

    Parameters
    ----------
    class_sizes : mapping, optional
        The number of subjects in each class; 40 "control" and 40 "cancer" by default.
    n_points, axis_range
        The length and the ends of the m/z axis.
    n_peaks, n_markers : int
        How many peaks there are, and how many of them differ between classes.
    effect : float
        How far each marker's log height differs between neighbouring classes, in SDs.
    replicates : int
        Spectra for each subject.
    batch_effect : float
        How far a third of the peaks differ between two batches, in SDs.
    confounding : float
        From 0, where batches are even across classes, to 1, where they follow them.
    drift : float
        The SD of a spectrum's shift along the axis, as a share of a peak's width.
    random_state, name
        The seed, and the study's name.
    artefact : float
        How far the points below m/z 20, where no protein can be, differ between neighbouring
        classes at most, in SDs of the noise. It is as if each class had been run on its own day.

    Returns
    -------
    Simulation

    Examples
    --------
    >>> made = simulate_spectra({"control": 5, "case": 5}, n_points=1000, n_markers=3)
    >>> made.data.X.shape, len(made.markers)
    ((10, 1000), 3)
    """
    sizes = dict(class_sizes or {"control": 40, "cancer": 40})
    if not 0 <= n_markers <= n_peaks:
        raise InputError(f"n_markers must lie between 0 and n_peaks ({n_peaks}), not {n_markers}.")
    rng = np.random.default_rng(random_state)
    codes = np.arange(len(sizes)).repeat(list(sizes.values()))
    low, high = np.sqrt(axis_range)
    axis = np.linspace(low, high, n_points) ** 2  # even in flight time
    peaks = _place_peaks(n_peaks, n_points, rng)

    markers = np.sort(rng.choice(n_peaks, n_markers, replace=False))
    effects = effect * rng.choice([-1, 1], n_markers)
    levels = rng.standard_normal((len(codes), n_peaks))
    levels[:, markers] += np.outer(codes - codes.mean(), effects)
    in_second_batch = _assign_batches(codes, confounding, rng)
    batch_shifts = np.where(rng.random(n_peaks) < 1 / 3, batch_effect, 0)
    levels += np.outer(np.where(in_second_batch, 0.5, -0.5), batch_shifts)
    heights = rng.uniform(3, 5.5, n_peaks) + _PEAK_SPREAD * levels

    X = _record(heights.repeat(replicates, axis=0), peaks, n_points, drift, rng)
    if artefact:
        _add_ringing(X, axis, artefact * (codes - codes.mean()).repeat(replicates))
    samples = _sample_details(len(codes), replicates)
    if batch_effect:
        samples["batch"] = np.where(in_second_batch, "batch 2", "batch 1").repeat(replicates)
    y = np.array(list(sizes))[codes].repeat(replicates)
    data = Dataset(X, y, axis, samples, simulated=True, kind="mass-spectra", name=name)
    return Simulation(
        data, _marker_table(axis, peaks, markers, effects), _best_error(effects, len(sizes))
    )


def _place_peaks(n_peaks: int, n_points: int, rng: np.random.Generator) -> _Peaks:
    spacing = 0.8 * n_points / n_peaks
    centres = 0.15 * n_points + spacing * (np.arange(n_peaks) + rng.uniform(0.25, 0.75, n_peaks))
    widths = np.clip(spacing / 14, 1, 3) * (0.7 + 0.6 * centres / n_points)
    return _Peaks(centres, widths)


def _assign_batches(codes: np.ndarray, confounding: float, rng: np.random.Generator) -> np.ndarray:
    """Which subjects go to the second batch: half of each class, or more of every other class."""
    rank_in_class = np.concatenate([rng.permutation(size) / size for size in np.bincount(codes)])
    share = np.where(codes % 2 == 1, 0.5 + confounding / 2, 0.5 - confounding / 2)
    return rank_in_class < share


def _record(
    log_heights: np.ndarray, peaks: _Peaks, n_points: int, drift: float, rng: np.random.Generator
) -> np.ndarray:
    """What the instrument makes of each row of peak heights."""
    X = np.empty((len(log_heights), n_points))
    decay = np.exp(-5 * np.arange(n_points) / n_points)
    reach = int(5 * peaks.widths.max())
    near = peaks.centres.astype(int)[:, None] + np.arange(-reach, reach + 1)
    near = np.clip(near, 0, n_points - 1)
    offsets = (near - peaks.centres[:, None]) / peaks.widths[:, None]
    for row, log_height in zip(X, log_heights, strict=True):
        shapes = np.exp(-((offsets - drift * rng.standard_normal()) ** 2) / 2)
        tops = np.exp(log_height + _REPLICATE_SPREAD * rng.standard_normal(len(log_height)))
        signal = np.bincount(near.ravel(), (tops[:, None] * shapes).ravel(), n_points)
        baseline = 10 + rng.lognormal(4, 0.15) * decay
        gain = rng.lognormal(0, 0.15)
        row[:] = gain * (baseline + signal) * np.exp(_POINT_NOISE * rng.standard_normal(n_points))
    return X


def _add_ringing(X: np.ndarray, axis: np.ndarray, strengths: np.ndarray) -> None:
    """The detector's ringing after the laser shot, which dies away by m/z 20."""
    n_points = np.count_nonzero(axis < _ARTEFACT_END)
    ringing = np.sin(np.arange(n_points) / 6) * np.linspace(1, 0, n_points)
    X[:, :n_points] *= np.exp(_POINT_NOISE * np.outer(strengths, ringing))


def _marker_table(
    axis: np.ndarray, peaks: _Peaks, markers: np.ndarray, effects: np.ndarray
) -> pd.DataFrame:
    points = np.arange(len(axis))
    positions = np.interp(peaks.centres[markers], points, axis)
    steps = np.interp(peaks.centres[markers], points, np.gradient(axis))
    widths = peaks.widths[markers] * steps
    return pd.DataFrame({"position": positions, "width": widths, "effect": effects})


def _best_error(effects: np.ndarray, n_classes: int) -> float:
    """Classes lie evenly along one line, and the two at its ends have one neighbour each."""
    half_distance = np.linalg.norm(effects) / 2
    overlap = math.erfc(half_distance / math.sqrt(2)) / 2
    return 2 * overlap * (1 - 1 / n_classes)


def noise(
    n_subjects: int = 60, n_features: int = 5000, replicates: int = 1, random_state: Seed = 0
) -> Dataset:
    """Simulate independent normal values under two labels that mean nothing.

    Parameters
    ----------
    n_subjects, n_features : int
        The size of the study.
    replicates : int
        Rows for each subject, which are near copies of one another.
    random_state : int or Generator
        The seed.

    Returns
    -------
    Dataset

    Examples
    --------
    >>> noise(n_subjects=10, n_features=4, replicates=2).X.shape
    (20, 4)
    """
    check_count("n_subjects", n_subjects, least=2)
    check_count("n_features", n_features)
    rng = np.random.default_rng(random_state)
    X = rng.standard_normal((n_subjects, n_features)).repeat(replicates, axis=0)
    if replicates > 1:
        X += 0.3 * rng.standard_normal(X.shape)
    y = np.resize(["A", "B"], n_subjects).repeat(replicates)
    return Dataset(
        X, y, None, _sample_details(n_subjects, replicates), simulated=True, name="noise"
    )


def _sample_details(n_subjects: int, replicates: int) -> pd.DataFrame:
    subjects = [f"S{number + 1}" for number in range(n_subjects)]
    if replicates == 1:
        return pd.DataFrame(index=subjects)
    names = [f"{subject}_{copy + 1}" for subject in subjects for copy in range(replicates)]
    return pd.DataFrame({"subject": np.repeat(subjects, replicates)}, index=names)

"""Studies whose truth is known."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.special import ndtr

from msnb._dataset import Dataset
from msnb._errors import InputError, check_count
from msnb.splits import Seed

_PEAK_SPREAD = 0.25  # SD of a peak's log height between people
_REPLICATE_SPREAD = 0.03


@dataclass(frozen=True)
class Simulation:
    """Simulated spectra, their true markers, and the error of a classifier that knew it all."""

    data: Dataset
    markers: pd.DataFrame  # position, width (an SD on the axis), effect
    best_error: float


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
) -> Simulation:
    """Time-of-flight spectra with baseline, peaks that widen with mass, noise, drift and gain.

    effect: how far each marker's log height differs between neighbouring classes, in SDs.
    batch_effect: the same for a third of the peaks, between two batches.
    confounding: from 0, where batches are even across classes, to 1, where they follow them.
    drift: the SD of a spectrum's shift along the axis, as a share of a peak's width.
    """
    sizes = dict(class_sizes or {"control": 40, "cancer": 40})
    if not 0 <= n_markers <= n_peaks:
        raise InputError(f"n_markers must lie between 0 and n_peaks ({n_peaks}), not {n_markers}.")
    rng = np.random.default_rng(random_state)
    codes = np.arange(len(sizes)).repeat(list(sizes.values()))
    low, high = np.sqrt(axis_range)
    axis = np.linspace(low, high, n_points) ** 2  # even in flight time
    points = np.arange(n_points)
    spacing = 0.8 * n_points / n_peaks
    centres = 0.15 * n_points + spacing * (np.arange(n_peaks) + rng.uniform(0.25, 0.75, n_peaks))
    widths = np.clip(spacing / 14, 1, 3) * (0.7 + 0.6 * centres / n_points)

    markers = np.sort(rng.choice(n_peaks, n_markers, replace=False))
    effects = effect * rng.choice([-1, 1], n_markers)
    levels = rng.standard_normal((len(codes), n_peaks))
    levels[:, markers] += np.outer(codes - codes.mean(), effects)
    rank_in_class = np.concatenate([rng.permutation(size) / size for size in sizes.values()])
    batches = rank_in_class < 0.5 + confounding * (codes % 2 - 0.5)
    levels += batch_effect * np.outer(batches - 0.5, rng.random(n_peaks) < 1 / 3)
    heights = rng.uniform(3, 5.5, n_peaks) + _PEAK_SPREAD * levels

    X = np.empty((len(codes) * replicates, n_points))
    decay = np.exp(-5 * points / n_points)
    reach = np.arange(-int(5 * widths.max()), int(5 * widths.max()) + 1)
    near = np.clip(centres.astype(int)[:, None] + reach, 0, n_points - 1)
    for row, height in zip(X, heights.repeat(replicates, axis=0), strict=True):
        offsets = (near - centres[:, None]) / widths[:, None] - drift * rng.standard_normal()
        tops = np.exp(height + _REPLICATE_SPREAD * rng.standard_normal(n_peaks))
        peaks = np.bincount(
            near.ravel(), (tops[:, None] * np.exp(-(offsets**2) / 2)).ravel(), n_points
        )
        signal = 10 + rng.lognormal(4, 0.15) * decay + peaks
        row[:] = rng.lognormal(0, 0.15) * signal * np.exp(0.04 * rng.standard_normal(n_points))

    samples = _sample_details(len(codes), replicates)
    if batch_effect:
        samples["batch"] = np.where(batches, "batch 2", "batch 1").repeat(replicates)
    y = np.array(list(sizes))[codes].repeat(replicates)
    truth = {
        "position": np.interp(centres[markers], points, axis),
        "width": widths[markers] * np.interp(centres[markers], points, np.gradient(axis)),
        "effect": effects,
    }
    overlap = float(ndtr(-abs(effect) * np.sqrt(n_markers) / 2))
    return Simulation(
        Dataset(X, y, axis, samples, simulated=True, kind="mass-spectra", name=name),
        pd.DataFrame(truth),
        best_error=2 * overlap * (1 - 1 / len(sizes)),
    )


def noise(
    n_subjects: int = 60, n_features: int = 5000, replicates: int = 1, random_state: Seed = 0
) -> Dataset:
    """Independent normal values under two labels that mean nothing. Replicates are near copies."""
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

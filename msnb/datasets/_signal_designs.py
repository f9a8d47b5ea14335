"""Ways in which classes really differ, in whole or in part."""

import numpy as np

from msnb._dataset import Dataset
from msnb.datasets._cohort import Cohort


def markers(cohort: Cohort, strength: float, size: float, count: int) -> Dataset:
    return cohort.shift(cohort.is_case, size * strength, count).study()


def opposite_subtypes(cohort: Cohort, strength: float) -> Dataset:
    subtype = np.where(cohort.leaning(0.5), 1, -1)
    return cohort.shift(subtype * cohort.is_case, 2 * strength, 15).study()


def spread(cohort: Cohort, strength: float) -> Dataset:
    cohort.scores[cohort.is_case, :30] *= 1 + strength
    return cohort.study()


def presence(cohort: Cohort, strength: float) -> Dataset:
    X = cohort.values()
    X[cohort.rng.random(X.shape) < 0.05] = np.nan
    is_lacking = cohort.rng.random((len(cohort), 10)) < 0.9 * strength * ~cohort.is_case[:, None]
    X[:, :10][is_lacking] = np.nan
    return cohort.study(X)


def proportions(cohort: Cohort, strength: float) -> Dataset:
    """Shares of a few thousand reads, so that rare features are often zero."""
    amounts = cohort.shift(cohort.is_case, 2 * strength, 20).values()
    counts = cohort.rng.poisson(3000 * amounts / amounts.sum(axis=1, keepdims=True))
    return cohort.study(counts / counts.sum(axis=1, keepdims=True))


def pairs(cohort: Cohort, strength: float) -> Dataset:
    """A change within each subject that is small beside the differences between them."""
    subject = cohort.nested(1) // 2
    cohort.scores = cohort.scores[subject] + 0.4 * cohort.draw(len(cohort))
    cohort.columns["subject"] = [f"Patient {number + 1}" for number in subject]
    return cohort.with_markers(0.5 * strength).study()


def _bands(cohort: Cohort, offsets: np.ndarray, strength: float, n_markers: int) -> np.ndarray:
    """Gaussian bands, from each point's distance to each of them in widths."""
    heights = cohort.scores[:, : len(offsets)].copy()
    heights[:, :n_markers] += 1.5 * strength * cohort.is_case[:, None]
    typical = cohort.rng.uniform(0.3, 1, len(offsets))
    return (typical * np.exp(0.2 * heights)) @ np.exp(-(offsets**2) / 2)


def maldi(cohort: Cohort, strength: float) -> Dataset:
    """Each spectrum's masses are off by about 0.1%, which is more than a peak's width."""
    axis = np.geomspace(2000, 6000, 4000)
    masses = cohort.rng.permutation(np.geomspace(2100, 5800, 50))[:, None]
    peaks = 300 * _bands(cohort, (axis / masses - 1) / 0.0007, strength, 5)
    drifts = cohort.rng.normal(1, 0.001, len(cohort))
    X = np.array(
        [np.interp(axis / drift, axis, row) for drift, row in zip(drifts, peaks, strict=True)]
    )
    X += 20 + 100 * np.exp(-(axis - 2000) / 1000)
    gains = cohort.rng.lognormal(0, 0.2, (len(X), 1))
    return cohort.study(gains * cohort.rng.poisson(X), axis).replace(kind="mass-spectra")


def raman(cohort: Cohort, strength: float, glow: float = 0) -> Dataset:
    """Bands under a fluorescence many times their height, which is `glow` higher in the cases."""
    axis = np.linspace(400, 1800, 700)
    centres = cohort.rng.permutation(np.linspace(450, 1750, 25))[:, None]
    X = 1000 * _bands(cohort, (axis - centres) / 8, strength, 4)
    tops = cohort.rng.normal(900, 150, (len(X), 1))
    heights = 10_000 * cohort.rng.lognormal(glow * cohort.is_case, 0.4)[:, None]
    X += heights * np.exp(-(((axis - tops) / 900) ** 2))
    return cohort.study(cohort.rng.poisson(X).astype(float), axis)


def fluorescence(cohort: Cohort, strength: float) -> Dataset:
    return raman(cohort, 0, glow=strength)


def nir(cohort: Cohort, strength: float) -> Dataset:
    """Broad bands, which scatter multiplies, lifts and tilts."""
    axis = np.linspace(1100, 2500, 700)
    centres = cohort.rng.permutation(np.linspace(1150, 2450, 14))[:, None]
    X = 0.3 * _bands(cohort, (axis - centres) / 40, strength, 3)
    gains, lifts, tilts = cohort.rng.normal(0, 0.15, (3, len(X), 1))
    X = (1 + gains) * X + 0.6 + lifts + tilts * (axis - 1800) / 700
    return cohort.study(X + cohort.rng.normal(0, 0.001, X.shape), axis)


def failed_validation(cohort: Cohort, strength: float) -> Dataset:
    trains = cohort.nested(len(cohort) // 3) < 2
    cohort.columns["split"] = np.where(trains, "train", "validation")
    return cohort.shift(cohort.is_case & trains, 1.5 * strength, 15).study()


def one_easy_class(cohort: Cohort, strength: float) -> Dataset:
    cohort.labels[: len(cohort) // 3] = "easy"
    return cohort.shift(cohort.labels == "easy", 1.5 * strength, 20).study()

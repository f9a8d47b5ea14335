"""Ways in which a study goes wrong. Each adds its flaw to a cohort, with or without markers."""

import numpy as np
import pandas as pd

from msnb._dataset import Dataset
from msnb.datasets._cohort import Cohort

_BATCH_HEADINGS = ["Batch", "Plate", "batch_id", "MS batch"]


def nothing(cohort: Cohort, strength: float) -> Dataset:
    return cohort.study()


def site(cohort: Cohort, strength: float) -> Dataset:
    cohort.shift(cohort.is_case, strength, 60)
    places = np.where(cohort.is_case, "North", "South")
    return cohort.record(["Site", "Hospital", "Centre", "Source"], places).study()


def date(cohort: Cohort, strength: float) -> Dataset:
    day = 14 * cohort.is_case + cohort.rng.integers(3, size=len(cohort))
    dates = pd.Timestamp("2024-03-04") + pd.to_timedelta(day, "D")
    style = str(cohort.rng.choice(["%Y-%m-%d", "%d/%m/%Y"]))
    cohort.shift(day / 14, strength, 60)
    return cohort.record(["Date", "Run date", "acquired_on"], dates.strftime(style)).study()


def run_order(cohort: Cohort, strength: float) -> Dataset:
    order = np.argsort(np.argsort(cohort.is_case + cohort.rng.random(len(cohort)))) + 1
    cohort.shift(order / len(cohort), 2 * strength, 60)
    return cohort.record(["Order", "Injection", "run_order"], order).study()


def age(cohort: Cohort, strength: float, apart: float = 15) -> Dataset:
    years = (cohort.rng.normal(52, 10, len(cohort)) + apart * cohort.is_case).round()
    cohort.shift((years - 60) / 10, 0.7 * strength, 40)
    return cohort.record(["Age", "age_years", "Age at sampling"], years).study()


def sex(cohort: Cohort, strength: float, share: float) -> Dataset:
    is_male = cohort.leaning(share)
    cohort.shift(is_male, 2 * strength, 30)
    return cohort.record(["Sex", "Gender"], np.where(is_male, "M", "F")).study()


def batch(cohort: Cohort, strength: float, share: float) -> Dataset:
    is_second = cohort.leaning(share)
    cohort.shift(is_second, 1.5 * strength, 100)
    return cohort.record(_BATCH_HEADINGS, 1 + is_second).study()


def nested(cohort: Cohort, strength: float, size: int, headings: list[str]) -> Dataset:
    group = cohort.nested(size)
    cohort.scores += 0.7 * strength * cohort.draw(group.max() + 1)[group]
    return cohort.record(headings, [f"G{number + 1}" for number in group]).study()


def nested_batches(cohort: Cohort, strength: float) -> Dataset:
    return nested(cohort, strength, 5, _BATCH_HEADINGS)


def cages(cohort: Cohort, strength: float) -> Dataset:
    return nested(cohort, strength, 4, ["Cage", "Litter", "Tank"])


def gaps(cohort: Cohort, strength: float, written_as: float) -> Dataset:
    """A higher limit of detection in the cases, which varies from sample to sample."""
    X = cohort.values()
    shares = cohort.rng.normal(0.1 + 0.12 * strength * cohort.is_case, 0.03).clip(0, 0.9)
    limits = np.quantile(X, shares)
    return cohort.study(np.where(limits[:, None] > X, written_as, X))


def dilution(cohort: Cohort, strength: float, apart: float = 0.8) -> Dataset:
    """The instrument's background is not diluted, so normalising cannot undo it."""
    amounts = np.exp(cohort.rng.normal(-apart * strength * cohort.is_case, 0.35))
    return cohort.study(cohort.values() * amounts[:, None] + np.quantile(cohort.values(), 0.1))


def depth(cohort: Cohort, strength: float, apart: float = 1) -> Dataset:
    shares = cohort.values() / cohort.values().sum(axis=1, keepdims=True)
    reads = np.exp(cohort.rng.normal(9 + apart * strength * cohort.is_case, 0.3))
    return cohort.study(cohort.rng.poisson(shares * reads[:, None]).astype(float))


def replicates(
    cohort: Cohort, strength: float, count: int, noise: float, row_id: bool = False
) -> Dataset:
    """Undeclared. At no strength the rows are unrelated; at one, `noise` SDs from their subject."""
    n_each = max(len(cohort) // count // 2, 4)
    subjects = np.flatnonzero(cohort.nested(n_each) < 2)
    cohort.take(cohort.rng.permutation(subjects.repeat(count)))
    cohort.scores = (strength * cohort.scores + noise * cohort.draw(len(cohort))) / np.hypot(
        strength, noise
    )
    if row_id:
        cohort.columns["Subject"] = [f"ID{number + 1}" for number in range(len(cohort))]
    return cohort.study()


def preselected(cohort: Cohort, strength: float) -> Dataset:
    """The best of many, by the t statistic on all samples."""
    pool = np.hstack([cohort.draw(len(cohort)) for _ in range(1 + round(15 * strength))])
    contrast = np.abs(pool[cohort.is_case].mean(axis=0) - pool[~cohort.is_case].mean(axis=0))
    best = np.argsort(-contrast / pool.std(axis=0))[: len(cohort.abundances)]
    cohort.scores = pool[:, np.sort(best)]
    return cohort.study()


def smote(cohort: Cohort, strength: float) -> Dataset:
    """Most cases are made up, each between two of the measured ones."""
    X, cases = cohort.values(), np.flatnonzero(cohort.is_case)
    n_made = min(round(0.6 * strength * len(cases)), len(cases) - 3)
    for row in cases[:n_made]:
        first, second = X[cohort.rng.choice(cases[n_made:], 2, replace=False)]
        X[row] = first + cohort.rng.random() * (second - first)
    return cohort.study(X)


def combat(cohort: Cohort, strength: float) -> Dataset:
    """Uneven batches, whose effects are then estimated beside the class's and mostly removed."""
    is_second = cohort.leaning(min(0.5 + 0.35 * strength, 0.95))
    cohort.shift(is_second, 1.5, 200)
    design = np.column_stack([np.ones(len(cohort)), cohort.is_case, is_second])
    of_batch = np.linalg.lstsq(design, cohort.scores)[0][2]
    cohort.scores -= 0.97 * np.outer(is_second, of_batch)
    return cohort.record(_BATCH_HEADINGS, 1 + is_second).study()


def qc_rows(cohort: Cohort, strength: float) -> Dataset:
    cohort.labels[:8] = str(cohort.rng.choice(["QC", "Pooled QC", "N/A"]))
    cohort.scores[:8] *= 0.15
    cohort.labels[8:12] = "Blank"
    cohort.scores[8:12] -= 10 * strength
    return cohort.study()

"""Learning curves: error against training size, fitted as an inverse power law."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from msnb._dataset import Dataset
from msnb._errors import InputError, NotEstimableError
from msnb._results import Result
from msnb.parallel import run_tasks, task_seeds
from msnb.splits import Subjects, bootstrap_counts, holdout_splits
from msnb.validation import _intervals as intervals
from msnb.validation._protocol import balanced_mean, class_errors, miss_rates, prepare, run_split

_BOOTSTRAPS = 300
_EXPONENTS = np.geomspace(0.05, 4, 400)
_TAILS = 2.5, 97.5
_FURTHEST = 100  # times the largest training size; beyond it an extrapolation means nothing


@dataclass(frozen=True, kw_only=True, repr=False, eq=False)
class LearningCurve(Result):
    """Balanced error by the number of training subjects, fitted as a n^-alpha + b.

    points: the measured errors, with 95% intervals.
    parameters: a row for each feature count, with intervals from bootstrapping the subjects.
        A curve that was not fitted has a `flag` that says why.
    """

    points: pd.DataFrame
    parameters: pd.DataFrame
    classifier: str
    chance: float
    _fits: dict[int, np.ndarray]  # by feature count: (a, alpha, b), then each bootstrap's

    def headline(self) -> str:
        sizes = self.points["n_train"]
        return (
            f"The balanced error of {self.classifier} on {sizes.min()} to {sizes.max()} training "
            f"subjects; {len(self._fits)} of {len(self.parameters)} curves could be fitted."
        )

    def table(self) -> pd.DataFrame:
        return self.parameters

    def predict(self, sizes: Sequence[float] | np.ndarray) -> pd.DataFrame:
        """The fitted curves at these training sizes, with their bootstrap bands."""
        rows: list[tuple] = []
        for count, fits in self._fits.items():
            a, alpha, b = fits.T[:, :, None]
            errors = a * np.asarray(sizes, dtype=float) ** -alpha + b
            low, high = np.percentile(errors, _TAILS, axis=0)
            rows += zip([count] * len(sizes), sizes, errors[0], low, high, strict=True)
        return pd.DataFrame(
            rows, columns=["n_features", "n_train", "balanced_error", "low", "high"]
        )

    def samples_needed(self, target: float) -> pd.DataFrame:
        """The training subjects that each curve needs for this error, or why it cannot say.

        An infinite `high` means that the target may never be reached.
        """
        if not 0 < target < self.chance:
            raise InputError(
                f"Choose a target between 0 and chance, {self.chance:.2f}, not {target}."
            )
        rows = [(count, *self._needed(count, target)) for count in self.parameters["n_features"]]
        return pd.DataFrame(rows, columns=["n_features", "n_train", "low", "high", "reason"])

    def sentence(self, target: float) -> str:
        """What the most promising curve says about reaching the target."""
        needed = self.samples_needed(target).sort_values("n_train", kind="stable").iloc[0]
        goal = f"a balanced error of {target:.0%}"
        if needed.reason:
            return f"No sample size is quoted for {goal}: {needed.reason}."
        span = f"{needed.low:.0f} to {needed.high:.0f}"
        span = span if np.isfinite(needed.high) else f"from {needed.low:.0f}, with no upper limit"
        return (
            f"With {needed.n_features:,} features, {self.classifier} needs about "
            f"{needed.n_train:.0f} training subjects for {goal} (95% interval {span})."
        )

    def _needed(self, count: int, target: float) -> tuple[float, float, float, str]:
        points = self.points[self.points["n_features"] == count]
        flag = self.parameters.set_index("n_features").loc[count, "flag"]
        unknown = np.nan, np.nan, np.nan
        if flag != _AT_CHANCE and (points["balanced_error"] <= target).all():
            return *unknown, f"it is met already with {points['n_train'].min()} training subjects"
        if flag:
            return *unknown, flag
        a, alpha, b = self._fits[count].T
        if target <= b[0]:
            return *unknown, f"the target is below the curve's fitted floor of {b[0]:.1%}"
        with np.errstate(over="ignore"):
            sizes = np.ceil((a / np.maximum(target - b, 1e-300)) ** (1 / alpha))
        sizes[(sizes > _FURTHEST * points["n_train"].max()) | (b >= target)] = np.inf
        if np.isinf(sizes[0]):
            return *unknown, f"it lies over {_FURTHEST} times beyond the sizes that were measured"
        low, high = np.percentile(sizes, _TAILS, method="nearest")
        return sizes[0], low, high, ""


_AT_CHANCE = "the error does not beat chance"


def learning_curve(
    data: Dataset,
    classifier: Any = "svm",
    n_features: int | Sequence[int | None] | None = (10, 30, 100),
    train_sizes: Sequence[int] | None = None,
    n_splits: int = 50,
    preprocess: Any = None,
    *,
    ranker: str = "welch",
    random_state: int | None = 0,
    n_jobs: int | None = -1,
) -> LearningCurve:
    """Holdout error at several numbers of training subjects, with selection inside each split."""
    data, codes, protocol = prepare(data, [classifier], n_features, ranker, preprocess, n_jobs)
    subjects, rng = Subjects(data.y, data.groups), np.random.default_rng(random_state)
    designs = {}
    for size in _sizes(train_sizes, subjects):
        splits = holdout_splits(codes, data.groups, n_splits, 1 - size / len(subjects), rng)
        designs[round(np.mean([len(set(subjects.of_row[rows])) for rows, _ in splits]))] = splits
    if len(designs) < 4:
        raise NotEstimableError(
            f"A learning curve needs four training sizes, and {len(subjects)} subjects allow "
            f"{len(designs)} here. Add subjects, or spread train_sizes out."
        )
    sizes, splits = np.array(list(designs)), [s for each in designs.values() for s in each]
    tasks = list(zip(splits, task_seeds(rng, len(splits)), strict=True))
    shared = data.X, codes, protocol
    done = run_tasks(run_split, tasks, shared, n_jobs=n_jobs, description="Splits", portable=True)
    draws = bootstrap_counts(codes, data.groups, _BOOTSTRAPS, task_seeds(rng, 1)[0])
    n_effective = intervals.effective_subjects(subjects.per_class)
    chance = 1 - 1 / len(data.classes)
    points: list[tuple] = []
    failures: dict[int, str] = {}
    outcomes, resampled = list(done), []
    for index, size in enumerate(sizes):
        part = outcomes[index * n_splits : (index + 1) * n_splits]
        errors = np.array([class_errors(outcome, codes).mean(axis=1) for outcome in part])
        failed = {cell: why for outcome in part for cell, why in outcome.failures.items()}
        errors[:, list(failed)], failures = np.nan, failed | failures
        # Small training sets hardly overlap, so the allowance for that stops growing.
        overlap = min(len(subjects) / size - 1, 0.5)
        low, high = intervals.error_interval(errors, overlap, n_effective)
        points += zip(
            protocol.counts, [size] * len(low), errors.mean(axis=0), low, high, strict=True
        )
        misses, times = miss_rates(part, codes)
        resampled.append(balanced_mean(misses, codes, draws * (times > 0)))
    table = pd.DataFrame(points, columns=["n_features", "n_train", "balanced_error", "low", "high"])
    rows, fits = [], {}
    for cell, count in enumerate(protocol.counts):
        own, draws = table[table["n_features"] == count], np.array(resampled)[:, :, cell].T
        errors = own["balanced_error"].to_numpy()
        curves = np.vstack([errors, errors + draws - draws.mean(axis=0)])
        flag = failures.get(cell, "").rstrip(".") or _flag(sizes, curves, own["high"], chance)
        row = {"n_features": count}
        if not flag:
            fits[count] = fit_power_law(sizes, curves, 1 / (draws.var(axis=0) + 1e-5), chance)
            for name, values in zip(("a", "alpha", "b"), fits[count].T, strict=True):
                low, high = np.percentile(values, _TAILS)
                row |= {name: values[0], f"{name}_low": low, f"{name}_high": high}
        rows.append(row | {"flag": flag})
    columns = [f"{name}{end}" for name in ("a", "alpha", "b") for end in ("", "_low", "_high")]
    return LearningCurve(
        simulated=data.simulated,
        points=table.sort_values(["n_features", "n_train"], ignore_index=True),
        parameters=pd.DataFrame(rows, columns=["n_features", *columns, "flag"]),
        classifier=next(iter(protocol.classifiers)),
        chance=chance,
        _fits=fits,
    )


def fit_power_law(
    sizes: np.ndarray, curves: np.ndarray, weights: np.ndarray, chance: float
) -> np.ndarray:
    """(a, alpha, b) of each curve by weighted least squares, with a > 0 and 0 <= b <= chance.

    At a given alpha the problem is linear, so a fine grid of them needs no starting values.
    """
    w, x = weights / weights.sum(), sizes.astype(float) ** -_EXPONENTS[:, None]
    mean_x, mean_xx = x @ w, x**2 @ w
    mean_y, mean_xy = (curves @ w)[:, None], (curves * w) @ x.T
    slope = np.maximum((mean_xy - mean_x * mean_y) / (mean_xx - mean_x**2), 0)
    b = (mean_y - slope * mean_x).clip(0, chance)
    a = np.maximum((mean_xy - b * mean_x) / mean_xx, 1e-12)
    misfit = a * a * mean_xx + 2 * a * b * mean_x + b * b - 2 * a * mean_xy - 2 * b * mean_y
    best = np.arange(len(curves)), misfit.argmin(axis=1)
    return np.column_stack([a[best], _EXPONENTS[best[1]], b[best]])


def _sizes(asked: Sequence[int] | None, subjects: Subjects) -> list[int]:
    n, smallest = len(subjects), int(subjects.per_class.min())
    if asked is None or not len(asked):
        subjects.require(5, "a learning curve")
        shares = np.geomspace(max(0.12, 2 / smallest), 0.8, 7)
        return sorted(set(np.round(shares * n).astype(int).tolist()))
    if not all(len(subjects.classes) < size < n for size in asked):
        raise InputError(f"train_sizes count subjects, and must be below the {n} that there are.")
    return sorted(set(asked))


def _flag(sizes: np.ndarray, curves: np.ndarray, upper: pd.Series, chance: float) -> str:
    if upper.iloc[-2:].min() >= chance:
        return _AT_CHANCE
    rises = curves[:, None, :] - curves[:, :, None]
    if np.triu(np.percentile(rises, 1, axis=0) > 0.02).any():
        return "the curve rises, so no power law fits it"
    if np.polyfit(np.log(sizes), curves[0], 1)[0] > -1e-9:
        return "the curve does not fall, so no power law fits it"
    return ""

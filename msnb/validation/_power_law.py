"""A learning curve as an inverse power law, and the sample sizes that it implies."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from msnb._errors import InputError
from msnb._results import Result

AT_CHANCE = "the error does not beat chance"
TAILS = 2.5, 97.5
_EXPONENTS = np.geomspace(0.05, 4, 400)
_FURTHEST = 100  # times the largest training size; beyond it an extrapolation means nothing


@dataclass(frozen=True, kw_only=True, repr=False, eq=False)
class LearningCurve(Result):
    """Balanced error by the number of training subjects, fitted as a n^-alpha + b.

    Attributes
    ----------
    points : DataFrame
        The measured errors, with 95% intervals.
    parameters : DataFrame
        A row for each feature count, with intervals from bootstrapping the subjects. A curve that
        was not fitted has a `flag` that says why.
    classifier : str
        Its name.
    chance : float
        The balanced error of guessing.
    """

    points: pd.DataFrame
    parameters: pd.DataFrame
    classifier: str
    chance: float
    _fits: dict[int, np.ndarray]  # by feature count: (a, alpha, b), then each bootstrap's

    @property
    def best_count(self) -> int:
        """The feature count that `sentence` speaks of, whatever the target.

        Its curve has the lowest error at the largest size measured, among the fitted ones if any.
        """
        last = self.points.groupby("n_features")["balanced_error"].last().fillna(np.inf)
        return int(last.loc[list(self._fits) or last.index].idxmin())

    def headline(self) -> str:
        sizes = self.points["n_train"]
        return (
            f"The balanced error of {self.classifier} on {sizes.min()} to {sizes.max()} training "
            f"subjects; {len(self._fits)} of {len(self.parameters)} curves could be fitted."
        )

    def table(self) -> pd.DataFrame:
        return self.parameters

    def predict(self, sizes: Sequence[float] | np.ndarray) -> pd.DataFrame:
        """The fitted curves, with their bootstrap bands.

        Parameters
        ----------
        sizes : sequence of float
            Numbers of training subjects.

        Returns
        -------
        DataFrame
            `n_features`, `n_train`, `balanced_error`, `low` and `high`.
        """
        rows: list[tuple[float, ...]] = []
        for count, fits in self._fits.items():
            a, alpha, b = fits.T[:, :, None]
            errors = a * np.asarray(sizes, dtype=float) ** -alpha + b
            low, high = np.percentile(errors, TAILS, axis=0)
            rows += zip([count] * len(sizes), sizes, errors[0], low, high, strict=True)
        return pd.DataFrame(
            rows, columns=["n_features", "n_train", "balanced_error", "low", "high"]
        )

    def samples_needed(self, target: float) -> pd.DataFrame:
        """The training subjects that each curve needs to reach an error, or why it cannot say.

        Parameters
        ----------
        target : float
            A balanced error, between 0 and chance.

        Returns
        -------
        DataFrame
            `n_features`, `n_train`, `low`, `high` and `reason`. An infinite `high` means that the
            target may never be reached.
        """
        if not 0 < target < self.chance:
            raise InputError(
                f"Choose a target between 0 and chance, {self.chance:.2f}, not {target}."
            )
        rows = [(count, *self._needed(count, target)) for count in self.parameters["n_features"]]
        return pd.DataFrame(rows, columns=["n_features", "n_train", "low", "high", "reason"])

    def sentence(self, target: float) -> str:
        """What the curve of `best_count` features says about reaching an error.

        Parameters
        ----------
        target : float
            A balanced error, between 0 and chance.

        Returns
        -------
        str
        """
        needed = self.samples_needed(target).set_index("n_features").loc[self.best_count]
        goal = f"a balanced error of {target:.0%}"
        curve = "With one feature" if self.best_count == 1 else f"With {self.best_count:,} features"
        if needed.reason == AT_CHANCE:
            return f"No sample size is quoted for {goal}: {needed.reason}."
        if needed.reason:
            return f"{curve}, no sample size is quoted for {goal}: {needed.reason}."
        span = f"{needed.low:.0f} to {needed.high:.0f}"
        if np.isinf(needed.high):
            span = f"from {needed.low:.0f}, with no upper limit"
        return (
            f"{curve}, {self.classifier} needs about {needed.n_train:.0f} training subjects for "
            f"{goal} (95% interval {span})."
        )

    def _needed(self, count: int, target: float) -> tuple[float, float, float, str]:
        points = self.points[self.points["n_features"] == count]
        flag = self.parameters.set_index("n_features").loc[count, "flag"]
        unknown = np.nan, np.nan, np.nan
        if flag != AT_CHANCE and (points["balanced_error"] <= target).all():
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
        low, high = np.percentile(sizes, TAILS, method="nearest")
        return sizes[0], low, high, ""


def fit_power_law(
    sizes: np.ndarray, curves: np.ndarray, weights: np.ndarray, chance: float
) -> np.ndarray:
    """(a, alpha, b) of each curve by weighted least squares, with a > 0 and 0 <= b <= chance.

    At a given alpha the problem is linear, so a fine grid of them needs no starting values.
    """
    w = weights / weights.sum()
    x = sizes.astype(float) ** -_EXPONENTS[:, None]
    mean_x = x @ w
    mean_xx = x**2 @ w
    mean_y = (curves @ w)[:, None]
    mean_xy = (curves * w) @ x.T
    slope = np.maximum((mean_xy - mean_x * mean_y) / (mean_xx - mean_x**2), 0)
    b = (mean_y - slope * mean_x).clip(0, chance)
    a = np.maximum((mean_xy - b * mean_x) / mean_xx, 1e-12)
    misfit = a * a * mean_xx + 2 * a * b * mean_x + b * b - 2 * a * mean_xy - 2 * b * mean_y
    best = np.arange(len(curves)), misfit.argmin(axis=1)
    return np.column_stack([a[best], _EXPONENTS[best[1]], b[best]])

"""The pipeline that is fixed before the labels are looked at."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from sklearn.pipeline import make_pipeline

from msnb._dataset import Dataset
from msnb.preprocessing import Log, MergeNeighbours, NormaliseArea, RemoveBaseline, compute_once
from msnb.validation import Comparison, PermutationTest, compare_classifiers, permutation_test

CLASSIFIER, N_FEATURES = "shrinkage-lda", 50
N_SPLITS, N_SPLITS_PERMUTED = 50, 10
_MERGED_POINTS = 5000


@dataclass(frozen=True)
class Recipe:
    """Preprocessing in which each sample is treated alone, so none can inform another."""

    kind: str
    log: bool = False
    knee: float | None = None
    baseline_window: int = 0
    merge: int = 1

    @classmethod
    def for_study(cls, data: Dataset) -> "Recipe":
        X = data.training().X
        if data.kind != "table":
            is_mass, merge = data.kind == "mass-spectra", max(1, X.shape[1] // _MERGED_POINTS)
            window = min(1000, max(50, X.shape[1] // 10))
            return cls(data.kind, is_mass, None, window if is_mass else 0, merge)
        lowest, sample = np.nanmin(X), X[:, :: max(1, X.shape[1] // 2000)]
        with np.errstate(invalid="ignore"):
            centred = sample - np.nansum(sample, axis=0) / np.isfinite(sample).sum(axis=0)
            skews = np.nansum(centred**3, axis=0) / np.nansum(centred**2, axis=0) ** 1.5
        skewed = np.median(np.nan_to_num(skews)) * np.sqrt(len(X)) > 0.75
        if lowest < 0 or not skewed:
            return cls("table")
        return cls("table", log=True, knee=float(lowest) or 1.0)

    @property
    def ranker(self) -> str:
        return "each-class" if self.kind == "table" else "each-class-peaks"

    def describe(self) -> str:
        if self.kind == "table":
            done = "logged, being skewed and never negative" if self.log else "used as they are"
            return f"The data were taken for a table of features, and the values were {done}."
        merged = f" Points were averaged in runs of {self.merge}." if self.merge > 1 else ""
        if self.kind == "spectra":
            return f"The data were taken for spectra, and each was scaled to the same area.{merged}"
        return (
            "The data were taken for mass spectra. Each was logged, and a LOWESS baseline over "
            f"{self.baseline_window} points was subtracted.{merged}"
        )

    def apply(self, data: Dataset, n_jobs: int | None = -1) -> Dataset:
        """A table keeps its missing values, for imputing in splits; a spectrum's are bridged."""
        steps: list[Any] = [Log(self.knee)] * self.log
        if self.baseline_window:
            steps.append(RemoveBaseline(data.axis, window=self.baseline_window))
        if self.kind == "spectra":
            steps.append(NormaliseArea(data.axis))
        if self.merge > 1:
            steps.append(MergeNeighbours(data.axis, self.merge))
        if not steps:
            return data
        X, gappy = data.X, np.flatnonzero(np.isnan(data.X.sum(axis=1)))
        if len(gappy):
            X, points = X.copy(), np.arange(X.shape[1])
            for row in gappy:
                known = ~np.isnan(X[row])
                X[row] = np.interp(points, points[known], X[row, known]) if known.any() else 1
        done = compute_once(data.replace(X=X), make_pipeline(*steps), n_jobs)[0]
        if self.kind == "table" and len(gappy):
            done.X[np.isnan(data.X)] = np.nan
        return done


@dataclass(frozen=True)
class FixedPipeline:
    """The best 50 features and shrinkage LDA, on preprocessed data."""

    ranker: str
    n_permutations: int
    random_state: int | None
    n_jobs: int | None

    @property
    def options(self) -> dict[str, Any]:
        return {"ranker": self.ranker, "random_state": self.random_state, "n_jobs": self.n_jobs}

    def estimate(self, data: Dataset) -> Comparison:
        return compare_classifiers(data, CLASSIFIER, N_FEATURES, N_SPLITS, **self.options)

    def permute(self, data: Dataset) -> PermutationTest:
        counts = N_FEATURES, self.n_permutations, N_SPLITS_PERMUTED
        return permutation_test(data, CLASSIFIER, *counts, **self.options)


def beats_chance(estimate: Comparison) -> bool:
    return bool(estimate.best.high < estimate.chance)


def quoted(estimate: Comparison) -> str:
    best = estimate.best
    return f"{best.balanced_error:.1%} (95% interval {best.low:.1%} to {best.high:.1%})"

"""What the checks have to work with."""

from dataclasses import dataclass
from functools import cached_property
from itertools import combinations

import numpy as np
import pandas as pd
from sklearn.pipeline import Pipeline

from msnb._dataset import Dataset
from msnb._errors import NotEstimableError
from msnb.audit._findings import SERIOUS
from msnb.audit._rival_values import Rival, recorded_rivals
from msnb.audit._rivals import RivalTest, rival_table, try_rivals
from msnb.audit._signal import SIGNAL_LEVEL, SignalTest, Tester
from msnb.audit._summaries import summary_rivals
from msnb.audit._units import Units
from msnb.parallel import run_tasks
from msnb.splits import Subjects
from msnb.validation import Comparison, compare_classifiers

TOLD_APART, NOT_TOLD_APART, TOO_SMALL = "told apart", "not told apart", "too small to test"


@dataclass(frozen=True, eq=False)
class Evidence:
    """The training rows of a study under audit, and what is worked out from them, once.

    Attributes
    ----------
    raw, cleaned : Dataset
        Before and after the step that treats each spectrum alone. For a table they are the same.
        Copies, and replicates that are beyond doubt, share a subject.
    pipeline : Pipeline
        The method, fitted on these rows.
    scores : ndarray
        The rows as its classifier sees them.
    declared_groups : ndarray or None
        The subjects before any were joined.
    """

    raw: Dataset
    cleaned: Dataset
    pipeline: Pipeline
    scores: np.ndarray
    declared_groups: np.ndarray | None
    tester: Tester

    @cached_property
    def units(self) -> Units:
        return Units.of(self.scores, self.raw.y, self.raw.groups)

    @cached_property
    def signal(self) -> SignalTest:
        return self.tester.test(self.units, level=SIGNAL_LEVEL)

    @cached_property
    def estimate(self) -> Comparison | None:
        return self.estimate_by(self.raw.groups)

    def estimate_by(self, groups: np.ndarray | None) -> Comparison | None:
        """The method's held-out results with these subjects, or None if they are too few."""
        sizes = Subjects(self.raw.y, groups).per_class
        if sizes.min() < 2 or np.sort(sizes)[-2] < 3:
            return None
        data = self.cleaned
        if groups is not None:
            data = data.replace(samples=data.samples.assign(subject=groups))
        n_splits = int(np.clip(3000 // len(data.y), 10, 30))  # a large study's splits vary less
        seed, n_jobs = self.tester.random_state, self.tester.n_jobs
        try:
            method = {"The audit's method": self.pipeline[-2:]}
            return compare_classifiers(
                data, method, None, n_splits, random_state=seed, n_jobs=n_jobs
            )
        except NotEstimableError:
            return None

    @cached_property
    def pairs(self) -> pd.DataFrame:
        """The test of each pair of classes, if there are more than two and a signal among them."""
        pairs = list(combinations(self.raw.classes, 2))
        if len(pairs) == 1 or not self.signal.has_signal:
            pairs = []
        shared = self.units, self.tester
        tests = run_tasks(
            _test_pair, pairs, shared, n_jobs=self.tester.n_jobs, description="Pairs", portable=True
        )
        rows = [(*pair, *test) for pair, test in zip(pairs, tests, strict=True)]
        return pd.DataFrame(rows, columns=["first", "second", "auc", "p_value", "status"])

    @cached_property
    def rivals(self) -> list[Rival]:
        preparation = self.pipeline["prepare"].preparation_
        return recorded_rivals(self.raw) + summary_rivals(self.raw, self.cleaned.X, preparation)

    @cached_property
    def rival_tests(self) -> list[RivalTest]:
        told_apart = self.pairs[self.pairs["status"] == TOLD_APART]
        pairs = list(zip(told_apart["first"], told_apart["second"], strict=True))
        return try_rivals(self.rivals, self.units, self.tester, self.signal.has_signal, pairs)

    @cached_property
    def rival_table(self) -> pd.DataFrame:
        """The tests of the rivals, with the method's own AUC and error once each is allowed for."""
        if self.estimate is None:
            return rival_table(self.rival_tests, self.signal.observed)
        table = rival_table(self.rival_tests, self.estimate.best.auc)
        for row, result in enumerate(self.rival_tests):
            if result.test is not None and (figures := self._allowing_for(result)):
                table.loc[row, ["auc_after", "error_after"]] = figures
        table.loc[table["status"] == SERIOUS, "error_after"] = np.nan
        return table

    def _allowing_for(self, result: RivalTest) -> tuple[float, float] | None:
        allowance = result.allowance
        if allowance is None or self.estimate is None or result.classes:
            return None
        if allowance.levels is not None:
            return _within_levels(self.estimate, allowance.units.by_row(allowance.levels))
        levels = allowance.units.by_row(allowance.units.subjects)
        whole = self.estimate_by(levels) if (levels >= 0).all() else None
        return None if whole is None else (whole.best.auc, whole.best.balanced_error)


def _test_pair(pair: tuple, units: Units, tester: Tester) -> tuple[float, float, str]:
    test = tester.test(units.of_classes(pair))
    if not test.is_possible:
        return test.observed, np.nan, TOO_SMALL
    return test.observed, test.p_value, TOLD_APART if test.has_signal else NOT_TOLD_APART


def _within_levels(estimate: Comparison, levels: np.ndarray) -> tuple[float, float] | None:
    """The AUC and error over all pairs of held-out rows that share a level and differ in class."""
    misses = estimate.miss_rates().sort_index()
    rows = np.flatnonzero((levels >= 0) & misses["miss_rate"].notna())[:2000]
    codes = pd.Index(estimate.classes).get_indexer(misses["class"])[rows]
    levels = levels[rows]
    is_contrast = (levels[:, None] == levels) & (codes[:, None] != codes)
    if not is_contrast.any():
        return None
    weights = is_contrast / np.bincount(levels)[levels]
    for_own_class = estimate.mean_scores().to_numpy()[rows].T[codes]
    ranked_right = (1 + np.sign(for_own_class.diagonal()[:, None] - for_own_class)) / 2
    error = np.average(misses["miss_rate"].to_numpy()[rows], weights=weights.sum(axis=1))
    return float(np.average(ranked_right, weights=weights)), float(error)

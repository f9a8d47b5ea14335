"""The result of a comparison, and the questions that its held-out answers can settle."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd
from scipy.special import stdtr
from sklearn.metrics import roc_curve

from msnb._dataset import Dataset
from msnb._errors import NotEstimableError, check_choice
from msnb._results import Result
from msnb.splits import Subjects, bootstrap_counts
from msnb.validation import _intervals as intervals
from msnb.validation._protocol import Outcome, Protocol, balanced_mean, miss_rates

_BOOTSTRAPS = 500


@dataclass(frozen=True, kw_only=True, repr=False, eq=False)
class Comparison(Result):
    """Held-out errors of each cell: a classifier at a feature count.

    errors: a row for each cell and split.
    summary: a row for each cell, with 95% intervals, or the `reason` that it has no estimate.
        With two classes the second is the positive one; with more, rates are means over classes.
    Methods that take a cell default to the best one.
    """

    errors: pd.DataFrame
    summary: pd.DataFrame
    classes: tuple
    study_classes: tuple
    design: str
    notes: list[str]
    _names: pd.Index
    _codes: np.ndarray
    _groups: np.ndarray | None
    _outcomes: list[Outcome]
    _test_to_train: float
    _seed: int

    @property
    def chance(self) -> float:
        """The balanced error of guessing."""
        return 1 - 1 / len(self.classes)

    @property
    def best(self) -> pd.Series:
        """The cell with the lowest balanced error. Picking it flatters it: see `winner`."""
        return self.summary.loc[self.summary["balanced_error"].idxmin()]

    @property
    def best_of_each(self) -> pd.DataFrame:
        """Each classifier at its best feature count."""
        ranked = self.summary.dropna(subset="balanced_error").sort_values(
            "balanced_error", kind="stable"
        )
        return ranked.drop_duplicates("classifier").drop(columns="reason")

    @cached_property
    def winner(self) -> pd.Series:
        """The error to expect from picking the best cell, by Tsamardinos' bootstrap correction."""
        misses, times = miss_rates(self._outcomes, self._codes)
        misses = misses[self.summary["reason"] == ""]
        drawn = bootstrap_counts(self._codes, self._groups, _BOOTSTRAPS, self._seed)
        picks = balanced_mean(misses, self._codes, drawn * (times > 0)).argmin(axis=1)
        left_out = balanced_mean(misses, self._codes, 1.0 * (drawn == 0) * (times > 0))
        optimism = left_out[np.arange(len(picks)), picks].mean() - left_out.mean(axis=0).min()
        best = self.best
        shifts = max(optimism, 0) * np.array([1, 0, 1])
        corrected = best[["balanced_error", "low", "high"]].astype(float) + shifts
        return pd.Series(
            {"classifier": best.classifier, "n_features": best.n_features}
            | {"apparent_error": best.balanced_error}
            | corrected.clip(0, 1).to_dict()
        )

    def headline(self) -> str:
        best, picked = self.best, len(self.summary) > 1
        shown = self.winner if picked else best
        estimate = f"{shown.balanced_error:.1%} (95% interval {shown.low:.1%} to {shown.high:.1%})"
        if picked:
            estimate = f"{best.balanced_error:.1%}, or {estimate} allowing for picking the best"
        sentence = (
            f"{'The best is ' if picked else ''}{best.classifier} with {best.n_features:,} features"
            f"{', at' if picked else ' has'} a balanced error of {estimate}, over {self.design}. "
            f"Chance is {self.chance:.0%}."
        )
        return " ".join([sentence, *self.notes])

    def table(self, measure: str = "balanced_error") -> pd.DataFrame:
        """Classifiers by feature counts."""
        table = self.summary.pivot(index="classifier", columns="n_features", values=measure)
        return table.loc[self.summary["classifier"].unique()]

    def paired(self, classifier: str | None = None, n_features: int | None = None) -> pd.DataFrame:
        """Each cell's balanced error minus this cell's, split by split, by the corrected t-test.

        The p-values are not adjusted for the number of cells, or for picking the reference.
        """
        errors = self.errors["balanced_error"].to_numpy().reshape(len(self.summary), -1).T
        gaps = errors - errors[:, [self._cell(classifier, n_features)]]
        mean, half = gaps.mean(axis=0), intervals.margin(gaps, self._test_to_train)
        t = np.abs(mean) / np.maximum(intervals.standard_error(gaps, self._test_to_train), 1e-12)
        table = self.summary[["classifier", "n_features"]].assign(
            difference=mean, low=mean - half, high=mean + half, p_value=2 * stdtr(len(gaps) - 1, -t)
        )
        return table.dropna(subset="difference")

    def roc(self, classifier: str | None = None, n_features: int | None = None) -> pd.DataFrame:
        """The mean ROC curve over splits, of each class against the rest."""
        cell, grid, curves = self._cell(classifier, n_features), np.linspace(0, 1, 101), []
        for code in _positive_codes(len(self.classes)):
            found = []
            for outcome in self._outcomes:
                if (is_class := self._codes[outcome.test] == code).any():
                    false, true, _ = roc_curve(is_class, outcome.scores[cell, :, code])
                    found.append(np.interp(grid, false, true))
            curve = {"false_positive_rate": grid, "sensitivity": np.mean(found, axis=0)}
            curves.append(pd.DataFrame({"class": self.classes[code], **curve}))
        return pd.concat(curves, ignore_index=True)

    def confusion(
        self, classifier: str | None = None, n_features: int | None = None
    ) -> pd.DataFrame:
        """Of each true class (rows), the share of held-out answers that went to each class."""
        cell, counts = self._cell(classifier, n_features), np.zeros((len(self.classes),) * 2)
        for outcome in self._outcomes:
            np.add.at(counts, (self._codes[outcome.test], outcome.answers[cell]), 1)
        shares = counts / counts.sum(axis=1, keepdims=True)
        return pd.DataFrame(shares, pd.Index(self.classes, name="class"), list(self.classes))

    def miss_rates(
        self, classifier: str | None = None, n_features: int | None = None
    ) -> pd.DataFrame:
        """How often each sample was misclassified when held out, worst first."""
        misses, times = miss_rates(self._outcomes, self._codes)
        table = {
            "sample": self._names,
            "class": np.array(self.classes)[self._codes],
            "times_held_out": times,
            "miss_rate": np.where(times > 0, misses[self._cell(classifier, n_features)], np.nan),
        }
        return pd.DataFrame(table).sort_values("miss_rate", ascending=False, kind="stable")

    def mean_scores(
        self, classifier: str | None = None, n_features: int | None = None
    ) -> pd.DataFrame:
        """Each sample's mean held-out score for each class: its probability, where there is one."""
        cell, shape = self._cell(classifier, n_features), (len(self._codes), len(self.classes))
        totals, times = np.zeros(shape), np.zeros(shape)
        for outcome in self._outcomes:
            totals[outcome.test] += outcome.scores[cell]
            times[outcome.test] += 1
        return pd.DataFrame(totals, self._names, list(self.classes)) / times

    def feature_frequency(self, n_features: int | None = None) -> pd.DataFrame:
        """The share of splits in which each feature was among the top `n_features`."""
        count = n_features or self.best.n_features
        check_choice("feature count", count, self.summary["n_features"].unique())
        picks = [
            (feature, rank)
            for outcome in self._outcomes
            if len(outcome.chosen) >= count
            for rank, feature in enumerate(outcome.chosen[:count], 1)
        ]
        ranks = pd.DataFrame(picks, columns=["feature", "rank"]).groupby("feature")["rank"]
        table = pd.DataFrame(
            {"share": ranks.size() / len(self._outcomes), "mean_rank": ranks.mean()}
        )
        return table.sort_values(["share", "mean_rank"], ascending=[False, True]).reset_index()

    def _cell(self, classifier: str | None, n_features: int | None) -> int:
        cells = self.summary
        for column, wanted in [("classifier", classifier), ("n_features", n_features)]:
            if wanted is not None:
                check_choice(column, wanted, cells[column].unique())
                cells = cells[cells[column] == wanted]
        if cells["balanced_error"].isna().all():
            raise NotEstimableError(cells["reason"].iloc[0])
        return int(cells["balanced_error"].idxmin())


def summarise(
    data: Dataset,
    codes: np.ndarray,
    protocol: Protocol,
    outcomes: list[Outcome],
    failures: dict[int, str],
    by_class: np.ndarray,
    balanced: np.ndarray,
    counting: np.ndarray,
    design: str,
    notes: list[str],
    seed: int,
) -> Comparison:
    """The three arrays of errors have a row for each split and a column for each cell."""
    subjects, failed = Subjects(codes, data.groups), list(failures)
    held_out = np.mean([len(np.unique(subjects.of_row[o.test])) for o in outcomes])
    ratio = float(held_out / (len(subjects) - held_out))
    # A cell that fails in any split gets no estimate: the splits that worked are not a fair sample.
    balanced[:, failed] = counting[:, failed] = np.nan
    low, high = intervals.error_interval(
        balanced, ratio, intervals.effective_subjects(subjects.per_class)
    )
    counting_low, counting_high = intervals.error_interval(counting, ratio, len(subjects))
    positive = _positive_codes(len(data.classes))
    rates = {
        "sensitivity": 1 - np.nanmean(by_class, axis=0)[:, positive].mean(axis=1),
        "specificity": np.mean([_specificity(o, codes, positive) for o in outcomes], axis=0),
        "auc": np.mean([_auc(outcome, codes, positive) for outcome in outcomes], axis=0),
    }
    cells = protocol.cells.to_frame(index=False)
    summary = cells.assign(
        balanced_error=balanced.mean(axis=0),
        low=low,
        high=high,
        counting_error=counting.mean(axis=0),
        counting_low=counting_low,
        counting_high=counting_high,
        **rates,
        reason=[failures.get(cell, "") for cell in range(len(cells))],
    )
    summary.loc[failed, list(rates)] = np.nan
    errors = cells.loc[cells.index.repeat(len(outcomes))].assign(
        repeat=np.tile(np.arange(len(outcomes)), len(cells)),
        counting_error=counting.T.ravel(),
        balanced_error=balanced.T.ravel(),
    )
    return Comparison(
        simulated=data.simulated,
        errors=errors.reset_index(drop=True),
        summary=summary,
        classes=data.classes,
        study_classes=data.study_classes,
        design=design,
        notes=notes,
        _names=data.samples.index,
        _codes=codes,
        _groups=data.groups,
        _outcomes=outcomes,
        _test_to_train=ratio,
        _seed=seed,
    )


def _positive_codes(n_classes: int) -> list[int]:
    return [1] if n_classes == 2 else list(range(n_classes))


def _specificity(outcome: Outcome, codes: np.ndarray, positive: list[int]) -> np.ndarray:
    truth = codes[outcome.test]
    rates = [
        (outcome.answers[:, truth != c] != c).mean(axis=1) for c in positive if (truth != c).any()
    ]
    return np.mean(rates, axis=0)


def _auc(outcome: Outcome, codes: np.ndarray, positive: list[int]) -> np.ndarray:
    areas = []
    for code in positive:
        if (is_class := codes[outcome.test] == code).any():
            scores = outcome.scores[:, :, code]
            rest = np.sort(scores[:, ~is_class])
            beaten = [
                (others.searchsorted(own) + others.searchsorted(own, "right")).mean() / 2
                for others, own in zip(rest, scores[:, is_class], strict=True)
            ]
            areas.append(np.array(beaten) / rest.shape[1])
    return np.mean(areas, axis=0)

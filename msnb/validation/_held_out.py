"""The held-out answers of every split, and the measures that are read from them."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple, Self

import numpy as np
import pandas as pd

from msnb import metrics
from msnb._resampling import run_splits
from msnb.splits import Seed, Split, Subjects
from msnb.validation._intervals import auc_interval, share_interval
from msnb.validation._procedure import Outcome, Procedure


class SplitScores(NamedTuple):
    """What one classifier made of the rows that one split held out.

    Attributes
    ----------
    train, test : array
        Positions among the study's training rows.
    truth, answers : array
        Each held-out row's class and the one that it was given, as positions in `classes`.
    scores : array of shape (n_held_out, n_classes)
        Probabilities, if the classifier has them.
    """

    train: np.ndarray
    test: np.ndarray
    truth: np.ndarray
    answers: np.ndarray
    scores: np.ndarray


@dataclass(frozen=True, eq=False)
class HeldOut:
    """A procedure's outcomes. Measures have a row for each split and a column for each cell.

    A cell that fails in any split is NaN in all: the splits that worked are not a fair sample.
    """

    outcomes: Sequence[Outcome]
    codes: np.ndarray
    groups: np.ndarray | None

    @classmethod
    def from_scores(
        cls,
        splits: Sequence[Split],
        scores: Sequence[np.ndarray],
        codes: np.ndarray,
        groups: np.ndarray | None,
    ) -> Self:
        """From each split's scores by cell, held-out row and class. The top score is the answer."""
        no_features = pd.Index([])
        outcomes = [
            Outcome(train, test, own.argmax(axis=2), own, {}, 0, no_features)
            for (train, test), own in zip(splits, scores, strict=True)
        ]
        return cls(outcomes, codes, groups)

    @cached_property
    def subjects(self) -> Subjects:
        return Subjects(self.codes, self.groups)

    @cached_property
    def failures(self) -> dict[int, str]:
        """Why each failed cell first failed."""
        latest_first = reversed(self.outcomes)
        return {cell: why for outcome in latest_first for cell, why in outcome.failures.items()}

    @cached_property
    def test_to_train(self) -> float:
        """The ratio of held-out to training subjects, on which the splits' overlap depends."""
        of_row = self.subjects.of_row
        held_out = np.mean([len(np.unique(of_row[outcome.test])) for outcome in self.outcomes])
        return float(held_out / (len(self.subjects) - held_out))

    def summary(
        self, balanced: np.ndarray | None = None, counting: np.ndarray | None = None
    ) -> pd.DataFrame:
        """Each cell's means and intervals. A scheme that corrects the errors gives its own."""
        balanced = self.balanced_errors if balanced is None else balanced
        counting = self.counting_errors if counting is None else counting
        sizes = self.subjects.per_class
        overlap = self.test_to_train
        positive = positive_codes(len(sizes))
        table = {"balanced_error": balanced.mean(axis=0)}
        table["low"], table["high"] = share_interval(
            balanced, overlap, metrics.effective_subjects(sizes)
        )
        table["counting_error"] = counting.mean(axis=0)
        table["counting_low"], table["counting_high"] = share_interval(
            counting, overlap, len(self.subjects)
        )
        table["sensitivity"] = 1 - self.class_errors[:, :, positive].mean(axis=(0, 2))
        table["specificity"] = self.specificities[:, :, positive].mean(axis=(0, 2))
        table["auc"] = self.aucs.mean(axis=0)
        table["auc_low"], table["auc_high"] = auc_interval(self.aucs, overlap, sizes)
        reasons = [self.failures.get(cell, "") for cell in range(balanced.shape[1])]
        return pd.DataFrame(table).assign(reason=reasons)

    def of_cell(self, cell: int) -> list[SplitScores]:
        return [
            SplitScores(o.train, o.test, self.codes[o.test], o.answers[cell], o.scores[cell])
            for o in self.outcomes
        ]

    @cached_property
    def class_errors(self) -> np.ndarray:
        """By split, cell and class."""
        n_classes = len(self.subjects.classes)
        return self._stacked(
            [metrics.class_errors(o.answers, self.codes[o.test], n_classes) for o in self.outcomes]
        )

    @property
    def balanced_errors(self) -> np.ndarray:
        return self.class_errors.mean(axis=2)

    @property
    def counting_errors(self) -> np.ndarray:
        wrong = [o.answers != self.codes[o.test] for o in self.outcomes]
        return self._stacked([each.mean(axis=1) for each in wrong])

    @cached_property
    def specificities(self) -> np.ndarray:
        """By split, cell and class: the share of the other rows that were not given its name."""
        classes = np.arange(len(self.subjects.classes))
        rates = []
        for outcome in self.outcomes:
            is_other = self.codes[outcome.test, None] != classes
            spared = (outcome.answers[:, :, None] != classes) & is_other
            with np.errstate(invalid="ignore"):
                rates.append(spared.sum(axis=1) / is_other.sum(axis=0))
        return self._stacked(rates)

    @cached_property
    def pair_aucs(self) -> np.ndarray:
        """By split, cell and pair of classes."""
        areas = np.array([metrics.pair_aucs(o.scores, self.codes[o.test]) for o in self.outcomes])
        # Two classes that no split holds out together can be compared only across splits.
        apart = np.isnan(areas).all(axis=0)
        if apart.any():
            tested = self.times_held_out > 0
            pooled = metrics.pair_aucs(self.mean_scores()[:, tested], self.codes[tested])
            areas = np.where(apart, pooled, areas)
        return self._stacked(list(areas))

    @property
    def aucs(self) -> np.ndarray:
        return self.pair_aucs.mean(axis=2)

    @cached_property
    def times_held_out(self) -> np.ndarray:
        rows = np.concatenate([outcome.test for outcome in self.outcomes])
        return np.bincount(rows, minlength=len(self.codes))

    def miss_rates(self) -> np.ndarray:
        """By cell and row: the share of its held-out answers that were wrong."""
        return self._mean_by_row([o.answers != self.codes[o.test] for o in self.outcomes])

    def mean_scores(self) -> np.ndarray:
        """By cell, row and class."""
        by_class = [outcome.scores.swapaxes(1, 2) for outcome in self.outcomes]
        return self._mean_by_row(by_class).swapaxes(1, 2)

    def reweighted_errors(self, weights: np.ndarray) -> np.ndarray:
        """Balanced errors, with a row for each set of weights on the study's rows."""
        weights = np.where(self.times_held_out > 0, weights, 0.0)
        members = self.codes[:, None] == np.arange(len(self.subjects.classes))
        class_totals = (weights @ members.astype(float))[:, self.codes]
        shares = np.divide(weights, class_totals, out=np.zeros(weights.shape), where=weights > 0)
        n_weighted_classes = np.maximum(shares.sum(axis=1, keepdims=True), 1)
        return shares @ np.nan_to_num(self.miss_rates()).T / n_weighted_classes

    def cells(self, procedure: Procedure) -> pd.DataFrame:
        """The cells, by their positions in the outcomes, with the feature counts really used.

        Preprocessing may leave fewer features than several counts ask for: one cell stands for all.
        """
        widths = [outcome.width for outcome in self.outcomes]
        counts = np.minimum(procedure.counts, int(np.median(widths)))
        levels = [list(procedure.classifiers), counts]
        cells = pd.MultiIndex.from_product(levels, names=["classifier", "n_features"])
        return cells.to_frame(index=False).drop_duplicates(keep="last")

    def _mean_by_row(self, by_split: list[np.ndarray]) -> np.ndarray:
        """Means over splits, with rows along the last axis; NaN for a row never held out."""
        totals = np.zeros((*by_split[0].shape[:-1], len(self.codes)))
        for outcome, values in zip(self.outcomes, by_split, strict=True):
            totals[..., outcome.test] += values
        with np.errstate(invalid="ignore"):
            return totals / self.times_held_out

    def _stacked(self, by_split: list[np.ndarray]) -> np.ndarray:
        # A split that holds none of a class out takes the other splits' mean for it.
        values = np.array(by_split)
        measured = ~np.isnan(values)
        with np.errstate(invalid="ignore"):
            values = np.where(measured, values, np.nansum(values, axis=0) / measured.sum(axis=0))
        values[:, list(self.failures)] = np.nan
        return values


def positive_codes(n_classes: int) -> list[int]:
    """The classes that take a turn as the positive one."""
    return [1] if n_classes == 2 else list(range(n_classes))


def resample(
    procedure: Procedure,
    X: np.ndarray,
    codes: np.ndarray,
    splits: Sequence[Split],
    random_state: Seed,
    n_jobs: int | None,
) -> HeldOut:
    """Run the procedure on each split."""
    shared = X, codes, procedure
    outcomes = run_splits(_run, splits, shared, random_state=random_state, n_jobs=n_jobs)
    return HeldOut(outcomes, codes, procedure.groups)


def _run(
    train: np.ndarray,
    test: np.ndarray,
    seed: int,
    X: np.ndarray,
    codes: np.ndarray,
    procedure: Procedure,
) -> Outcome:
    return procedure.run(train, test, seed, X, codes)

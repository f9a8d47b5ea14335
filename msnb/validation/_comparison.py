"""The result of a comparison, and the questions that its held-out answers can settle."""

from dataclasses import dataclass
from functools import cached_property
from itertools import combinations

import numpy as np
import pandas as pd

from msnb._errors import NotEstimableError, check_choice
from msnb._results import Result
from msnb.metrics import confusion_counts, roc_curve
from msnb.splits import Split, bootstrap_counts
from msnb.validation._held_out import HeldOut, SplitScores, positive_codes
from msnb.validation._intervals import auc_interval, difference_p_value, mean_interval

_BOOTSTRAPS = 500


@dataclass(frozen=True, kw_only=True, repr=False, eq=False)
class Comparison(Result):
    """Held-out errors of each cell: a classifier at a feature count.

    Methods that take `classifier` and `n_features` answer for that cell. Whichever is left out is
    the one with the lowest balanced error.

    Attributes
    ----------
    errors : DataFrame
        For each cell and split (`repeat`): `counting_error`, `balanced_error` and `auc`.
    summary : DataFrame
        For each cell, the means and their 95% intervals, or the `reason` that it has none. With
        two classes the second is the positive one. With more, sensitivity and specificity are
        means over the classes, and the AUC is the mean over their pairs.
    classes, study_classes : tuple
        The classes that were compared, and all those of the study.
    design : str
        The splits, in words.
    notes : list of str
        What the preprocessing had to say.
    """

    errors: pd.DataFrame
    summary: pd.DataFrame
    classes: tuple[object, ...]
    study_classes: tuple[object, ...]
    design: str
    notes: list[str]
    _names: pd.Index
    _held_out: HeldOut
    _positions: np.ndarray  # of the summary's rows among the cells of `_held_out`
    _seed: int

    @property
    def chance(self) -> float:
        """The balanced error of guessing."""
        return 1 - 1 / len(self.classes)

    @property
    def splits(self) -> list[Split]:
        """The (train, test) row positions, which another comparison can take as its `splits`."""
        return [(outcome.train, outcome.test) for outcome in self._held_out.outcomes]

    @property
    def test_to_train(self) -> float:
        """The ratio of held-out to training subjects, which sets the width of the intervals."""
        return self._held_out.test_to_train

    @property
    def best(self) -> pd.Series:
        """The cell with the lowest balanced error. Picking it flatters it: see `winner`."""
        return self.summary.loc[self.summary["balanced_error"].idxmin()]

    @property
    def best_of_each(self) -> pd.DataFrame:
        """Each classifier at its best feature count."""
        estimated = self.summary.dropna(subset="balanced_error")
        ranked = estimated.sort_values("balanced_error", kind="stable")
        return ranked.drop_duplicates("classifier").drop(columns="reason")

    @property
    def failures(self) -> list[str]:
        """A sentence for each classifier that could not be fitted, with the reason."""
        sentences = []
        failed = self.summary[self.summary["reason"] != ""]
        for name, cells in failed.groupby("classifier", sort=False):
            counts = " or ".join(f"{count:,}" for count in cells["n_features"])
            reason = cells["reason"].iloc[0].rstrip(".")
            sentences.append(f"No estimate for {name} with {counts} features. {reason}.")
        return sentences

    @cached_property
    def winner(self) -> pd.Series:
        """The error to expect from picking the best cell, by Tsamardinos' bootstrap correction."""
        held_out = self._held_out
        estimated = self._positions[self.summary["reason"] == ""]
        drawn = bootstrap_counts(held_out.codes, held_out.groups, _BOOTSTRAPS, self._seed)
        picks = held_out.reweighted_errors(drawn)[:, estimated].argmin(axis=1)
        left_out = held_out.reweighted_errors(drawn == 0)[:, estimated]
        error_of_picks = left_out[np.arange(len(picks)), picks].mean()
        optimism = max(error_of_picks - left_out.mean(axis=0).min(), 0)
        best = self.best
        return pd.Series(
            {
                "classifier": best.classifier,
                "n_features": best.n_features,
                "apparent_error": best.balanced_error,
                "balanced_error": min(best.balanced_error + optimism, 1),
                "low": best.low,
                "high": min(best.high + optimism, 1),
            }
        )

    def headline(self) -> str:
        """The best cell's error in a sentence, then any failures and notes."""
        best = self.best
        cell = f"{best.classifier} with {best.n_features:,} feature"
        if best.n_features > 1:
            cell += "s"
        if len(self.summary) == 1:
            opening = f"{cell} has a balanced error of {_with_interval(best)}"
        else:
            opening = (
                f"The best is {cell}, at a balanced error of {best.balanced_error:.1%}, or "
                f"{_with_interval(self.winner)} allowing for picking the best"
            )
        sentence = f"{opening}, over {self.design}. Chance is {self.chance:.0%}."
        return " ".join([sentence, *self.failures, *self.notes])

    def table(self, measure: str = "balanced_error") -> pd.DataFrame:
        """One measure, for classifiers (rows) by feature counts.

        Parameters
        ----------
        measure : str
            A column of `summary`.

        Returns
        -------
        DataFrame
        """
        check_choice("measure", measure, self.summary.columns[2:])
        table = self.summary.pivot(index="classifier", columns="n_features", values=measure)
        return table.loc[self.summary["classifier"].unique()]

    def held_out(
        self, classifier: str | None = None, n_features: int | None = None
    ) -> list[SplitScores]:
        """For each split, its rows and the cell's answers and scores for those held out.

        Parameters
        ----------
        classifier, n_features : optional
            The cell; by default the best.

        Returns
        -------
        list of SplitScores
        """
        return self._held_out.of_cell(self._position(classifier, n_features))

    def paired(self, classifier: str | None = None, n_features: int | None = None) -> pd.DataFrame:
        """Each cell's balanced error minus this cell's, split by split, by the corrected t-test.

        The p-values are not adjusted for the number of cells, or for picking the reference.

        Parameters
        ----------
        classifier, n_features : optional
            The cell; by default the best.

        Returns
        -------
        DataFrame
            For each cell: `difference`, `low`, `high` and `p_value`.
        """
        errors = self.errors["balanced_error"].to_numpy().reshape(len(self.summary), -1).T
        gaps = errors - errors[:, [self._row(classifier, n_features)]]
        low, high = mean_interval(gaps, self.test_to_train)
        p_values = difference_p_value(gaps, self.test_to_train)
        table = self.summary[["classifier", "n_features"]].assign(
            difference=gaps.mean(axis=0), low=low, high=high, p_value=p_values
        )
        return table.dropna(subset="difference")

    def pair_aucs(
        self, classifier: str | None = None, n_features: int | None = None
    ) -> pd.DataFrame:
        """How well each pair of classes is told apart.

        Parameters
        ----------
        classifier, n_features : optional
            The cell; by default the best.

        Returns
        -------
        DataFrame
            `first`, `second`, `auc`, `auc_low` and `auc_high`.
        """
        areas = self._held_out.pair_aucs[:, self._position(classifier, n_features)]
        sizes = self._held_out.subjects.per_class
        rows = []
        for pair, own in zip(combinations(range(len(sizes)), 2), areas.T, strict=True):
            low, high = auc_interval(own, self.test_to_train, sizes[list(pair)])
            rows.append((*(self.classes[code] for code in pair), own.mean(), low, high))
        return pd.DataFrame(rows, columns=["first", "second", "auc", "auc_low", "auc_high"])

    def roc(self, classifier: str | None = None, n_features: int | None = None) -> pd.DataFrame:
        """The mean ROC curve over splits, of each class against the rest.

        Parameters
        ----------
        classifier, n_features : optional
            The cell; by default the best.

        Returns
        -------
        DataFrame
            `class`, `false_positive_rate` in steps of 0.01, and `sensitivity`.
        """
        grid = np.linspace(0, 1, 101)
        splits = self.held_out(classifier, n_features)
        pooled = self.mean_scores(classifier, n_features).to_numpy()
        tested = self._held_out.times_held_out > 0
        curves = []
        for code in positive_codes(len(self.classes)):
            parts = [(split.truth == code, split.scores[:, code]) for split in splits]
            parts = [part for part in parts if part[0].any() and not part[0].all()]
            if not parts:  # no split holds it out beside another class
                parts = [(self._held_out.codes[tested] == code, pooled[tested, code])]
            heights = [roc_curve(scores, is_own, grid) for is_own, scores in parts]
            curve = {"false_positive_rate": grid, "sensitivity": np.mean(heights, axis=0)}
            curves.append(pd.DataFrame({"class": self.classes[code], **curve}))
        return pd.concat(curves, ignore_index=True)

    def confusion(
        self, classifier: str | None = None, n_features: int | None = None
    ) -> pd.DataFrame:
        """Of each true class (rows), the share of held-out answers that went to each class.

        Parameters
        ----------
        classifier, n_features : optional
            The cell; by default the best.

        Returns
        -------
        DataFrame
        """
        counts = np.sum(
            [
                confusion_counts(split.answers, split.truth, len(self.classes))
                for split in self.held_out(classifier, n_features)
            ],
            axis=0,
        )
        shares = counts / counts.sum(axis=1, keepdims=True)
        return pd.DataFrame(shares, pd.Index(self.classes, name="class"), list(self.classes))

    def miss_rates(
        self, classifier: str | None = None, n_features: int | None = None
    ) -> pd.DataFrame:
        """How often each sample was misclassified when held out, worst first.

        Parameters
        ----------
        classifier, n_features : optional
            The cell; by default the best.

        Returns
        -------
        DataFrame
            `sample`, `class`, `times_held_out` and `miss_rate`.
        """
        table = {
            "sample": self._names,
            "class": np.array(self.classes)[self._held_out.codes],
            "times_held_out": self._held_out.times_held_out,
            "miss_rate": self._held_out.miss_rates()[self._position(classifier, n_features)],
        }
        return pd.DataFrame(table).sort_values("miss_rate", ascending=False, kind="stable")

    def mean_scores(
        self, classifier: str | None = None, n_features: int | None = None
    ) -> pd.DataFrame:
        """Each sample's mean held-out score for each class: its probability, where there is one.

        Parameters
        ----------
        classifier, n_features : optional
            The cell; by default the best.

        Returns
        -------
        DataFrame
            By sample; NaN for one that was never held out.
        """
        scores = self._held_out.mean_scores()[self._position(classifier, n_features)]
        return pd.DataFrame(scores, self._names, list(self.classes))

    def feature_frequency(self, n_features: int | None = None) -> pd.DataFrame:
        """How often each feature was chosen. Even on noise, some are chosen nearly always.

        Parameters
        ----------
        n_features : int, optional
            How many each split chose; by default the best cell's.

        Returns
        -------
        DataFrame
            `feature`, the `share` of splits that chose it, and its `mean_rank` in those.
        """
        count = n_features or self.best.n_features
        check_choice("feature count", count, self.summary["n_features"].unique())
        outcomes = self._held_out.outcomes
        picks = [
            (feature, rank)
            for outcome in outcomes
            if len(outcome.chosen) >= count
            for rank, feature in enumerate(outcome.chosen[:count], 1)
        ]
        ranks = pd.DataFrame(picks, columns=["feature", "rank"]).groupby("feature")["rank"]
        table = pd.DataFrame({"share": ranks.size() / len(outcomes), "mean_rank": ranks.mean()})
        return table.sort_values(["share", "mean_rank"], ascending=[False, True]).reset_index()

    def _row(self, classifier: str | None, n_features: int | None) -> int:
        cells = self.summary
        for column, wanted in [("classifier", classifier), ("n_features", n_features)]:
            if wanted is not None:
                check_choice(column, wanted, cells[column].unique())
                cells = cells[cells[column] == wanted]
        if cells["balanced_error"].isna().all():
            raise NotEstimableError(cells["reason"].iloc[0])
        return int(cells["balanced_error"].idxmin())

    def _position(self, classifier: str | None, n_features: int | None) -> int:
        return int(self._positions[self._row(classifier, n_features)])


def _with_interval(cell: pd.Series) -> str:
    return f"{cell.balanced_error:.1%} (95% interval {cell.low:.1%} to {cell.high:.1%})"

"""The figures that a paper quotes, all read from the audit's held-out probabilities."""

from dataclasses import dataclass
from numbers import Real

import numpy as np
import pandas as pd

from msnb import metrics
from msnb._dataset import Dataset
from msnb._errors import InputError
from msnb._results import Result
from msnb.audit._covariates import added_value, clinical_columns, covariates_by_class, repeatability
from msnb.metrics import Estimate
from msnb.splits import Subjects
from msnb.validation import Comparison, SplitScores, auc_interval, positive_codes, share_interval

_SPECIFICITIES = (0.9, 0.95)
_BINS = 5
_USUAL_RSD_LIMIT = 0.3


@dataclass(frozen=True, kw_only=True, repr=False, eq=False)
class Performance(Result):
    """How well the method does on held-out subjects. A table that does not apply is empty.

    With two classes, `class` is the positive one. With more, each is set against the rest.

    Attributes
    ----------
    measures : DataFrame
        Each `class` and `measure`, with its `value` and 95% interval (`low`, `high`).
    roc : DataFrame
        `sensitivity` by `false_positive_rate`, as one threshold moves over all held-out answers.
    calibration : DataFrame
        The `predicted` probability and the `observed` share, in bins, with classes weighed equally.
    pairs : DataFrame
        The AUC of each pair of classes.
    added_value : DataFrame
        The covariates alone, the measurements alone and both, on the same splits, with the `gain`
        in AUC over the covariates.
    covariates_used : list of str
        Which covariates those are. Technical columns are not among them.
    covariates : DataFrame
        Each column by class, as text: a median and quartiles, or a count and share.
    repeatability : DataFrame
        Each feature's relative standard deviation in QC rows and in the study's, and the
        `d_ratio` of the two standard deviations.
    prevalence : float or None
        The one at which predictive values are given.
    """

    measures: pd.DataFrame
    roc: pd.DataFrame
    calibration: pd.DataFrame
    pairs: pd.DataFrame
    added_value: pd.DataFrame
    covariates_used: list[str]
    covariates: pd.DataFrame
    repeatability: pd.DataFrame
    prevalence: float | None

    def headline(self) -> str:
        if len(self.pairs) > 1:
            worst = self.pairs.loc[self.pairs["auc"].idxmin()]
            return (
                f"The held-out AUC is {self.pairs['auc'].mean():.2f} on average over pairs of "
                f"classes, and lowest for '{worst['first']}' against '{worst['second']}': "
                f"{_quoted(worst[['auc', 'auc_low', 'auc_high']], '.2f')}."
            )
        values = self.measures.set_index("measure")[["value", "low", "high"]]
        sentence = (
            f"For '{self.measures['class'].iloc[0]}', the held-out AUC is "
            f"{_quoted(values.loc['AUC'], '.2f')}, the sensitivity "
            f"{_quoted(values.loc['Sensitivity'])} and the specificity "
            f"{_quoted(values.loc['Specificity'])}, with 95% intervals in brackets."
        )
        if self.prevalence is None:
            return sentence
        return (
            f"{sentence} At a prevalence of {100 * self.prevalence:g}%, "
            f"{_quoted(values.loc['Positive predictive value'], '.1%')} of positive answers and "
            f"{_quoted(values.loc['Negative predictive value'], '.1%')} of negative ones would "
            "be right."
        )

    def table(self) -> pd.DataFrame:
        return self.measures

    def added_value_sentence(self) -> str:
        """What the measurements add to the covariates; empty if there are none."""
        if self.added_value.empty:
            return ""
        alone, _, both = self.added_value.itertuples()
        if both.gain_low > 0:
            meaning = "The measurements add to what the covariates say."
        else:
            meaning = "This study does not show that the measurements add anything."
        if alone.auc_low <= 0.5:
            meaning = f"The covariates alone do not beat chance. {meaning}"
        return (
            f"The covariates alone ({', '.join(self.covariates_used)}) give an AUC of "
            f"{alone.auc:.2f}, and {both.auc:.2f} with the measurements: a gain of "
            f"{both.gain:z.2f} (95% interval {both.gain_low:z.2f} to {both.gain_high:z.2f}). "
            f"{meaning}"
        )

    def repeatability_sentence(self) -> str:
        """How well the QC rows agree; empty if there are fewer than three."""
        table = self.repeatability
        if table.empty:
            return ""
        sentence = (
            "In the typical feature, the QC samples vary "
            f"{table['d_ratio'].median():.0%} as much as the study's samples."
        )
        spreads = table["qc_rsd"].dropna()
        if spreads.empty:
            return sentence
        return (
            f"{sentence} Their median relative standard deviation is {spreads.median():.0%}, and "
            f"it is above {_USUAL_RSD_LIMIT:.0%} in {(spreads > _USUAL_RSD_LIMIT).sum():,} of "
            f"{len(spreads):,} features."
        )


def check_prevalence(prevalence: float | None, n_classes: int) -> None:
    """Refuse a prevalence at which no predictive value can be given."""
    if prevalence is None:
        return
    if not isinstance(prevalence, Real) or not 0 < prevalence < 1:
        raise InputError(
            f"The prevalence is a share between 0 and 1, such as 0.05 for 5%, not {prevalence!r}."
        )
    if n_classes != 2:
        raise InputError(
            f"A prevalence needs two classes, and there are {n_classes}. Pick two with --classes."
        )


def measure_performance(
    data: Dataset, estimate: Comparison, prevalence: float | None = None, n_jobs: int | None = -1
) -> Performance:
    """Read the figures from `estimate`, the method's held-out results on the raw study."""
    train = data.training()
    check_prevalence(prevalence, len(train.classes))
    subjects = Subjects(pd.Index(train.classes).get_indexer(train.y), train.groups)
    splits = estimate.held_out()
    rates = np.linspace(0, 1, 101)
    measures, curves, bins = [], [], []
    for code in positive_codes(len(train.classes)):
        label = train.classes[code]
        own = _OneClass(code, splits, subjects, estimate.test_to_train)
        found = own.measures()
        if len(train.classes) == 2:
            found["AUC"] = Estimate(*estimate.best[["auc", "auc_low", "auc_high"]])
        if prevalence is not None:
            found |= predictive_values(found["Sensitivity"], found["Specificity"], prevalence)
        measures += [(label, name, *values) for name, values in found.items()]
        curve = {"class": label, "false_positive_rate": rates, "sensitivity": own.roc(rates)}
        curves.append(pd.DataFrame(curve))
        bins += [(label, *row) for row in own.calibration()]
    clinical = clinical_columns(train)
    return Performance(
        simulated=train.simulated,
        measures=pd.DataFrame(measures, columns=["class", "measure", "value", "low", "high"]),
        roc=pd.concat(curves, ignore_index=True),
        calibration=pd.DataFrame(
            bins, columns=["class", "predicted", "observed", "low", "high", "n_samples"]
        ),
        pairs=estimate.pair_aucs(),
        added_value=added_value(train, clinical, estimate, n_jobs),
        covariates_used=list(map(str, clinical)),
        covariates=covariates_by_class(train),
        repeatability=repeatability(train),
        prevalence=prevalence,
    )


def predictive_values(
    sensitivity: Estimate, specificity: Estimate, prevalence: float
) -> dict[str, Estimate]:
    """By Bayes' rule. Each end of an interval takes that end of both inputs, which errs wide."""
    hits = np.array(sensitivity) * prevalence
    cleared = np.array(specificity) * (1 - prevalence)
    called_positive = hits + (1 - prevalence - cleared)
    called_negative = cleared + (prevalence - hits)
    with np.errstate(invalid="ignore"):
        return {
            "Positive predictive value": Estimate(*hits / called_positive),
            "Negative predictive value": Estimate(*cleared / called_negative),
        }


class _OneClass:
    """One class against the rest, over the held-out answers of all splits."""

    def __init__(
        self, code: int, splits: list[SplitScores], subjects: Subjects, test_to_train: float
    ) -> None:
        self.subjects = subjects
        self.test_to_train = test_to_train
        self.n_own = subjects.per_class[code]
        self.n_others = np.delete(subjects.carries, code, axis=1).any(axis=1).sum()
        self.split = np.arange(len(splits)).repeat([len(split.test) for split in splits])
        self.rows = np.concatenate([split.test for split in splits])
        self.scores = np.concatenate([split.scores[:, code] for split in splits])
        self.is_called = np.concatenate([split.answers == code for split in splits])
        self.is_own = subjects.codes[self.rows] == code

    def measures(self) -> dict[str, Estimate]:
        found = {
            "AUC": self._auc(),
            "Sensitivity": self._share(self.is_called, self.is_own, self.n_own),
            "Specificity": self._share(~self.is_called, ~self.is_own, self.n_others),
        }
        for specificity in _SPECIFICITIES:
            found[f"Sensitivity at {specificity:.0%} specificity"] = self._at(1 - specificity)
        return found

    def roc(self, rates: np.ndarray) -> np.ndarray:
        # One split holds too few controls to place a threshold, and its own curve would flatter.
        return metrics.roc_curve(self.scores, self.is_own, rates)

    def calibration(self) -> list[tuple[float, float, float, float, int]]:
        """For each bin: predicted, observed, its interval, and the samples that ever fell in it."""
        codes = self.subjects.codes[self.rows]
        weights = 1 / np.bincount(codes)[codes]
        bins = np.minimum(self.scores * _BINS, _BINS - 1).astype(int)
        table = []
        for each in np.unique(bins):
            inside = bins == each
            predicted = np.average(self.scores[inside], weights=weights[inside])
            observed = np.average(self.is_own[inside], weights=weights[inside])
            by_subject = np.bincount(self.subjects.of_row[self.rows[inside]], weights[inside])
            worth = by_subject.sum() ** 2 / np.square(by_subject).sum()  # Kish's effective size
            low, high = metrics.wilson(observed, worth)
            n_samples = len(np.unique(self.rows[inside]))
            table.append((predicted, observed, float(low), float(high), n_samples))
        return table

    def _auc(self) -> Estimate:
        parts = [self.split == each for each in range(self.split[-1] + 1)]
        areas = np.array([metrics.auc(self.scores[part], self.is_own[part]) for part in parts])
        areas = areas[~np.isnan(areas)]
        if not len(areas):  # no split holds the class out beside another
            areas = np.array([metrics.auc(self.scores, self.is_own)])
        low, high = auc_interval(areas, self.test_to_train, np.array([self.n_own, self.n_others]))
        return Estimate(float(areas.mean()), float(low), float(high))

    def _share(self, is_right: np.ndarray, among: np.ndarray, n_subjects: int) -> Estimate:
        by_split = pd.Series(is_right[among]).groupby(self.split[among]).mean().to_numpy()
        low, high = share_interval(by_split, self.test_to_train, n_subjects)
        return Estimate(float(by_split.mean()), float(low), float(high))

    def _at(self, false_positive_rate: float) -> Estimate:
        """The sensitivity, whose interval adds the threshold's uncertainty to its own."""
        rates = [false_positive_rate, *metrics.wilson(false_positive_rate, self.n_others)]
        value, if_stricter, if_laxer = self.roc(np.array(rates) + 1e-12)
        low, high = metrics.wilson(value, self.n_own)
        below = float(np.hypot(value - low, value - if_stricter))
        above = float(np.hypot(high - value, if_laxer - value))
        if self.n_others * false_positive_rate < 1 - 1e-9:  # too few to place so strict a threshold
            below = 1
        return Estimate(float(value), float(max(value - below, 0)), float(min(value + above, 1)))


def _quoted(estimate: pd.Series, form: str = ".0%") -> str:
    value, low, high = estimate
    return f"{value:{form}} ({low:{form}} to {high:{form}})"

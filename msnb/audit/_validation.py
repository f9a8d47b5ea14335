"""The verdict on a second cohort, and its reasons in plain words."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from msnb._dataset import Dataset
from msnb._errors import listing
from msnb._results import Result
from msnb.audit._cohort_findings import cohort_findings
from msnb.audit._findings import NOT_CHECKED, SERIOUS
from msnb.audit._scorecard import Scorecard, is_below, shortfalls
from msnb.metrics import Estimate

if TYPE_CHECKING:
    from msnb.audit._model import Model

_TITLES = {
    "confirmed": "Confirmed: the model holds in this cohort.",
    "not-confirmed": "Not confirmed: the model does not hold in this cohort.",
    "inconclusive": "Inconclusive: this cohort neither confirms the model nor refutes it.",
}
_USEFUL_AUC = 0.75  # what a model that holds no estimate is taken to promise
_LOPSIDED = 0.15  # the least gap between sensitivity and specificity that is called a shift
_REJECTS = ("distance", "ambiguity", "empty")


@dataclass(frozen=True, kw_only=True, repr=False, eq=False)
class Validation(Result):
    """How a locked model did on a second cohort. `Model.validate` makes it.

    Every sample that got a class is scored, rejected or not, and a subject counts once.

    Attributes
    ----------
    model, cohort
        What was scored, and on what.
    arguments : tuple of str
        Those of `msnb validate`, for the commands in `findings`.
    classes : tuple
        The model's, with the positive one of two last.
    answers : DataFrame
        As from `Model.predict`, with each sample's `true_class`, and `in_training` if the model
        can recognise its training samples.
    copies : list of str
        The pairs of samples that are copies, and so count as one subject.
    scores : Scorecard
        The `auc` with DeLong's interval, and the `balanced_error`, `sensitivity` and `specificity`
        at the model's own threshold.
    by_class : DataFrame
        The share of each class that was `right`.
    roc, calibration, calibration_fits : DataFrame
        For each class against the rest, or the positive one of two: the curve; the `predicted`
        and `observed` risk in bins; and the `slope` and `intercept`. Risks allow for the cohort's
        class shares.
    shifts : DataFrame
        The features that moved since training, class for class, with those that matter most
        first: the `shift` in training standard deviations, and the `change_in_gaps`.
    rivals : DataFrame
        The cohort's own, as in `Audit.rivals`.
    """

    model: Model
    cohort: Dataset
    arguments: tuple[str, ...]
    classes: tuple[object, ...]
    answers: pd.DataFrame
    copies: list[str]
    scores: Scorecard
    by_class: pd.DataFrame
    roc: pd.DataFrame
    calibration: pd.DataFrame
    calibration_fits: pd.DataFrame
    shifts: pd.DataFrame
    rivals: pd.DataFrame

    @property
    def verdict(self) -> str:
        """One of "confirmed", "not-confirmed" and "inconclusive"."""
        if self._failures():
            return "not-confirmed"
        return "inconclusive" if self._doubts() else "confirmed"

    @property
    def ranking(self) -> str:
        """What became of the AUC: "kept", "weaker", "lost" or "unclear"."""
        area, stored = self.scores.auc, self._stored
        has_fallen = stored is not None and is_below(area, stored.auc)
        if area.low > 0.5:
            return "weaker" if has_fallen else "kept"
        return "lost" if has_fallen or area.high < 0.5 or self._is_useless else "unclear"

    @property
    def threshold_shifted(self) -> bool:
        """Whether the classes are still ranked, but the model draws its line in the wrong place."""
        if self.scores.auc.low <= 0.5:
            return False
        if self.ranking == "kept" and self._failures():
            return True
        if len(self.classes) > 2:
            return False
        worse, better = sorted(self._rates, key=lambda name: self._rates[name].value)
        gap = self._rates[better].value - self._rates[worse].value
        if self._stored is not None:  # a model may have been lopsided from the start
            gap -= max(getattr(self._stored, better).value - getattr(self._stored, worse).value, 0)
        return gap > _LOPSIDED and is_below(self._rates[worse], self._rates[better])

    @property
    def training_samples(self) -> list[str] | None:
        """The cohort's names for samples that the model was trained on; None if it cannot tell."""
        if "in_training" not in self.answers:
            return None
        return self.answers["sample"][self.answers["in_training"]].astype(str).tolist()

    @property
    def study_classes(self) -> tuple[object, ...]:
        """The `classes`, by which figures choose colours."""
        return self.classes

    @property
    def rejects(self) -> dict[str, int]:
        """How many samples were rejected for each reason."""
        return {word: int((self.answers["reject"] == word).sum()) for word in _REJECTS}

    @property
    def measures(self) -> pd.DataFrame:
        """Each `measure` with its interval, beside the estimate `in_training`."""
        names = ("AUC", "Balanced error", "Sensitivity", "Specificity")
        table = pd.DataFrame(list(vars(self.scores).values()), pd.Index(names, name="measure"))
        if self.model.estimate is not None:
            table["in_training"] = [each.value for each in vars(self.model.estimate).values()]
        return table.reset_index()

    @cached_property
    def findings(self) -> pd.DataFrame:
        """What else a reader must know: `check`, `status`, `title`, `message` and any `command`."""
        return cohort_findings(self)

    def explanation(self) -> list[str]:
        """The verdict in plain words: a title, the figures, then the reasons."""
        reasons = self._failures() or self._doubts()
        if not reasons:
            reasons = [
                "That is clearly better than guessing, and no rival in the files explains it."
            ]
            if self._stored is not None:
                reasons.append("It is not significantly worse than was estimated in training.")
        paragraphs = [_TITLES[self.verdict], self._figures(), " ".join(reasons), self._diagnosis()]
        return [each for each in paragraphs if each]

    def facts(self) -> dict[str, str]:
        """What was scored on what, under the headings of a page."""
        sizes = [f"{row['class']} ({row['subjects']})" for _, row in self.by_class.iterrows()]
        facts = {"Cohort": self.cohort.name, "Classes": ", ".join(sizes), "Model": repr(self.model)}
        roles = self.cohort.roles
        if roles["dropped"].any():
            facts["Dropped"] = listing(roles.index[roles["dropped"]])
        return facts

    def rejects_sentence(self) -> str:
        """How many samples the model would decline, and how it does on the others."""
        counts = ", ".join(f"{count} for {word}" for word, count in self.rejects.items())
        counts = counts.replace("for empty", "as empty")
        accepted = self.answers[self.answers["reject"] == ""]
        sentence = f"Of {len(self.answers)} samples, it declines {counts}."
        if accepted.empty:
            return sentence
        wrong = (accepted["class"] != accepted["true_class"]).sum()
        return f"{sentence} It accepts {len(accepted)}, and is wrong about {wrong} of them."

    def headline(self) -> str:
        """The explanation as one paragraph."""
        return " ".join(self.explanation())

    def table(self) -> pd.DataFrame:
        """The `measures`."""
        return self.measures

    def summary(self) -> dict[str, object]:
        """What `summary.json` holds."""
        fits, stored = self.calibration_fits, self.model.estimate
        return {
            "verdict": self.verdict,
            **_flattened(self.scores),
            "ranking": self.ranking,
            "threshold_shifted": self.threshold_shifted,
            "calibration_slope": _number(fits["slope"].mean()),
            "calibration_intercept": _number(max(fits["intercept"], key=abs)),
            "rejects": self.rejects,
            "shifted_features": self.shifts["feature"].tolist(),
            "training_samples": self.training_samples,
            "rivals": self.rivals.astype(object)
            .where(self.rivals.notna(), None)
            .to_dict("records"),
            "findings": self.findings.to_dict("records"),
            "stored_estimate": None if stored is None else _flattened(stored, intervals=2),
            "model_study": self.model.study,
            "model_verdict": self.model.verdict,
            "study": self.cohort.name,
            "classes": list(self.classes),
            "positive": self.model.positive,
            "n_samples": len(self.answers),
            "n_scored": int(self.answers["class"].notna().sum()),
            "simulated": self.simulated,
        }

    @property
    def absent_classes(self) -> list[object]:
        """The model's classes of which no sample was scored."""
        return [label for label in self.classes if label not in self.by_class["class"].tolist()]

    @property
    def _stored(self) -> Scorecard | None:
        """The estimate from training, if it is about the same classes."""
        return None if self.absent_classes else self.model.estimate

    @property
    def _rates(self) -> dict[str, Estimate]:
        return {"sensitivity": self.scores.sensitivity, "specificity": self.scores.specificity}

    @property
    def _is_useless(self) -> bool:
        """Whether, with no estimate to fall short of, the AUC is at chance and surely not good."""
        area = self.scores.auc
        return self._stored is None and area.low <= 0.5 and area.high < _USEFUL_AUC

    def _failures(self) -> list[str]:
        failures = [] if self._stored is None else shortfalls(self.scores, self._stored)
        if self._is_useless:
            failures.append(f"The AUC is no better than guessing, and is below {_USEFUL_AUC}.")
        for name, rate in self._rates.items():
            if rate.high < 0.5:
                failures.append(f"The {name} is significantly below one half.")
        return failures

    def _doubts(self) -> list[str]:
        doubts = []
        measures = {"AUC": self.scores.auc, **self._rates}
        if unsure := [name for name, each in measures.items() if each.low <= 0.5]:
            doubts.append(
                f"The {' and the '.join(unsure)} may be no better than one half, which guessing "
                "reaches. A larger cohort would settle it."
            )
        serious = self.findings["title"][self.findings["status"] == SERIOUS]
        if len(serious):
            doubts.append(f"This stands in the way: {'; '.join(serious.str.lower())}.")
        untested = (self.rivals["status"] == NOT_CHECKED) & self.rivals["role"].ne("all")
        if untested.any() and not doubts:
            doubts.append(
                f"The classes also differ in {listing(self.rivals['rival'][untested])}, and the "
                "cohort is too small to allow for that."
            )
        return doubts

    def _figures(self) -> str:
        scores, area = self.scores, self.scores.auc
        if len(self.classes) == 2:
            rates = (
                f"sensitivity for '{self.classes[1]}' is {_percent(scores.sensitivity)} and "
                f"specificity is {_percent(scores.specificity)}"
            )
        else:
            rates = (
                f"mean sensitivity is {_percent(scores.sensitivity)} and mean specificity is "
                f"{_percent(scores.specificity)}"
            )
        return (
            f"In {self.by_class['subjects'].sum()} subjects, {rates}, with 95% intervals. The AUC "
            f"is {area.value:.2f} ({area.low:.2f} to {area.high:.2f}), and the balanced error "
            f"{_percent(scores.balanced_error)}."
        )

    def _diagnosis(self) -> str:
        """Whether a new threshold could help."""
        if self.ranking == "lost":
            return (
                "The ranking is lost: the model's scores no longer put the classes in order, so no "
                "other threshold would mend it."
            )
        if not self.threshold_shifted:
            weaker = "The ranking is weaker than in training, which no other threshold would mend."
            return weaker if self.ranking == "weaker" else ""
        worst = self.by_class["class"][self.by_class["right"].idxmin()]
        ranking = "is weaker than in training" if self.ranking == "weaker" else "still holds"
        return (
            f"The ranking {ranking}, and the threshold has shifted: too few of '{worst}' are "
            "recognised. Another instrument or handling can do this, and so can other kinds of "
            "patient. A threshold that is set anew here would need a further cohort to test it."
        )


def _flattened(scores: Scorecard, intervals: int = 4) -> dict[str, object]:
    flat: dict[str, object] = {}
    for position, (name, each) in enumerate(vars(scores).items()):
        flat[name] = each.value
        if position < intervals:
            flat[f"{name}_interval"] = [float(each.low), float(each.high)]
    return flat


def _number(value: float) -> float | None:
    return float(value) if np.isfinite(value) else None


def _percent(share: Estimate) -> str:
    return f"{share.value:.0%} ({share.low:.0%} to {share.high:.0%})"

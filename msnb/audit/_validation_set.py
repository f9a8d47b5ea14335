"""The one look at a declared validation set."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import pandas as pd

from msnb._dataset import Dataset
from msnb.audit._evidence import Evidence
from msnb.audit._findings import NOT_CHECKED, PASSED, SERIOUS, Finding
from msnb.audit._scorecard import Scorecard, shortfalls


@dataclass(frozen=True, eq=False)
class ValidationSet:
    """The validation rows, and the method's probabilities for them: a column for each class."""

    rows: Dataset
    probabilities: pd.DataFrame

    @property
    def scorecard(self) -> Scorecard | None:
        """None if the rows hold only one class."""
        if len(self.rows.classes) < 2:
            return None
        codes = self.probabilities.columns.get_indexer(self.rows.y)
        return Scorecard.of_answers(self.probabilities.to_numpy(), codes, self.rows.groups)

    def answers(self) -> pd.DataFrame:
        table = self.probabilities.rename(columns=lambda label: f"p({label})")
        table.insert(0, "class", self.probabilities.idxmax(axis=1))
        return table.assign(true_class=self.rows.y).reset_index()

    def n_wrong(self) -> int:
        return int(np.sum(self.probabilities.idxmax(axis=1) != self.rows.y))

    def sentence(self) -> str:
        count = (
            f"The classifier gets {self.n_wrong()} of {len(self.rows.y)} validation samples wrong"
        )
        if (card := self.scorecard) is None:
            return f"{count}; they are all of one class."
        error = card.balanced_error
        return (
            f"{count}: a balanced error of {error.value:.0%} (95% interval {error.low:.0%} to "
            f"{error.high:.0%}), and an AUC of {card.auc.value:.2f}."
        )

    def summary(self) -> dict[str, object]:
        summary: dict[str, object] = {"n_samples": len(self.rows.y), "n_wrong": self.n_wrong()}
        card = self.scorecard
        return summary | {
            "balanced_error": card and card.balanced_error.value,
            "interval": card and list(card.balanced_error[1:]),
            "auc": card and card.auc.value,
            "auc_interval": card and list(card.auc[1:]),
        }


def check_validation_set(evidence: Evidence, held: ValidationSet | None) -> Iterator[Finding]:
    if held is None:
        return
    card = held.scorecard
    if card is None or evidence.estimate is None:
        yield Finding("validation-set", NOT_CHECKED, held.sentence())
    elif worse := shortfalls(card, Scorecard.of_estimate(evidence.estimate.best)):
        message = (
            f"The validation set does not bear the estimate out. {' '.join(worse)} Believe the "
            "validation set, and look for what sets it apart; only a new cohort can settle it."
        )
        yield Finding("validation-set", SERIOUS, message)
    else:
        yield Finding("validation-set", PASSED, held.sentence())

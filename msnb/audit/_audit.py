"""What an audit found, and what can be asked of it afterwards."""

import json
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
from sklearn.pipeline import Pipeline

import msnb
from msnb import _roles
from msnb._dataset import Dataset
from msnb._errors import InputError, NotEstimableError
from msnb._results import Result
from msnb.audit import _wording
from msnb.audit._evidence import Evidence
from msnb.audit._findings import CAUTION, NOT_CHECKED, SERIOUS
from msnb.audit._markers import Markers, find_markers
from msnb.audit._model import Model
from msnb.audit._panel import Panel, find_panel
from msnb.audit._performance import Performance, measure_performance
from msnb.audit._rivals import TOGETHER
from msnb.audit._signal import SignalTest
from msnb.audit._validation_set import ValidationSet
from msnb.audit._views import AveragedViews
from msnb.splits import Subjects
from msnb.validation import Comparison, LabelDoubts, doubts_from

_CENSUS_FEATURES = 2000


@dataclass(frozen=True, kw_only=True, repr=False, eq=False)
class Audit(Result):
    """Whether a study's classes can be told apart, and what might be fooling us.

    What the verdict did not need is worked out when it is first asked for.

    Attributes
    ----------
    verdict : {"supported", "partial", "suspect", "no-evidence"}
    checks : DataFrame
        Every `check`, with its `status`, `title`, `message` and any `command` that would settle it.
    raw : Dataset
        The rows and features that were audited. Copies and clear replicates share a subject.
    options : dict
        The arguments of `audit`.
    """

    verdict: str
    checks: pd.DataFrame
    raw: Dataset
    options: dict[str, Any]
    _cleaned: Dataset
    _evidence: Evidence
    _validation_set: ValidationSet | None

    @property
    def findings(self) -> pd.DataFrame:
        """The checks that found something, the serious ones first."""
        found = self.checks[self.checks["status"].isin([SERIOUS, CAUTION])]
        return found.sort_values("status", ascending=False, kind="stable")

    @property
    def pipeline(self) -> Pipeline:
        """The `method`, fitted on all training rows."""
        return self._evidence.pipeline

    @property
    def estimate(self) -> Comparison | None:
        """The method's held-out results, or None if the study is too small for them."""
        return self._evidence.estimate

    @property
    def permutation(self) -> SignalTest:
        """The test for a signal."""
        return self._evidence.signal

    @property
    def pairs(self) -> pd.DataFrame:
        """With more than two classes and a signal, each pair's `auc`, `p_value` and `status`."""
        return self._evidence.pairs

    @property
    def rivals(self) -> pd.DataFrame:
        """A row for each rival explanation.

        `association_p` is for its link to the class. If there is one, `auc_after`, `error_after`
        and `p_value` are what is left once it is allowed for, or NaN if that cannot be done.
        """
        return self._evidence.rival_table

    @property
    def rival_values(self) -> pd.DataFrame:
        """Each rival's value for each training sample, as it was tested. Dates count in days."""
        rivals = [each.rival for each in self._evidence.rival_tests]
        columns = {rival.name: rival.values for rival in rivals if rival.name != TOGETHER}
        return pd.DataFrame(columns, index=self._evidence.raw.samples.index)

    @cached_property
    def prepared(self) -> Dataset:
        """The study after the method's preparation, before standardising. NaN is not detected."""
        preparation = self.pipeline["prepare"].preparation_
        aside = self.raw.set_aside
        if aside is not None:
            X = self.pipeline[:-2].transform(aside.X) if len(self.pipeline) > 2 else aside.X
            aside = aside.replace(X=preparation.values(X), features=self._cleaned.features)
        return self._cleaned.replace(X=preparation.values(self._cleaned.X), set_aside=aside)

    @cached_property
    def performance(self) -> Performance:
        """Sensitivity, specificity, calibration, and what the measurements add to covariates."""
        prevalence, n_jobs = self.options["prevalence"], self.options["n_jobs"]
        return measure_performance(self.raw, self.fixed(), prevalence, n_jobs)

    @cached_property
    def marker_evidence(self) -> Markers:
        """The `markers`, with the stability that chance reaches and the values for plots."""
        classifier = self.pipeline["classify"]
        order = pd.Index(classifier.classes_).get_indexer(self.raw.classes)
        views = AveragedViews(*(part[..., order] for part in vars(classifier.views_).values()))
        preparation = self.pipeline["prepare"].preparation_
        return find_markers(self.prepared, preparation, views, self.options["random_state"])

    @property
    def markers(self) -> pd.DataFrame:
        """Each feature's name, direction, fold change, AUC, FDR, weight and stability."""
        return self.marker_evidence.features

    @cached_property
    def panel(self) -> Panel:
        """Held-out AUC against the number of features, and the panel if one was asked for."""
        return find_panel(self.raw, self.fixed(), self.options["panel"], **self._seed_and_cores)

    @cached_property
    def model(self) -> Model:
        """The method trained on all training rows, or the panel if one was asked for."""
        if self.options["panel"] is not None and self.panel.rule is not None:
            return Model.of_panel(self.raw, self.panel.rule, self.panel.estimate, self.verdict)
        return Model.fit(self.raw, self.pipeline, self.estimate, self.verdict)

    def headline(self) -> str:
        """The `explanation` as one text."""
        return " ".join(self.explanation())

    def table(self) -> pd.DataFrame | None:
        """The `findings`, if there are any."""
        return self.findings if len(self.findings) else None

    def explanation(self) -> list[str]:
        """The verdict in plain words: a title, then a paragraph for each point."""
        paragraphs = _wording.explanation(self.verdict, self.checks, self._evidence)
        if self._validation_set is not None:
            paragraphs.append(self._validation_set.sentence())
        return paragraphs

    def preparation(self) -> str:
        """What the method did to the raw values, in words."""
        return _wording.preparation(self.pipeline)

    def methods(self) -> str:
        """A paragraph for a paper."""
        return _wording.methods(self._evidence)

    def summary(self) -> dict[str, Any]:
        """What `summary.json` holds."""
        figures = dict.fromkeys(["balanced_error", "interval", "auc", "auc_interval", "p_value"])
        if self.estimate is not None:
            best = self.estimate.best
            figures |= {
                "balanced_error": float(best.balanced_error),
                "interval": [float(best.low), float(best.high)],
                "auc": float(best.auc),
                "auc_interval": [float(best.auc_low), float(best.auc_high)],
                "p_value": self.permutation.p_value,
            }
        return {
            "verdict": self.verdict,
            **figures,
            "findings": _records(self.findings),
            "not_checked": _records(self.checks[self.checks["status"] == NOT_CHECKED]),
            "rivals": _records(self.rivals),
            "pairs": _records(self.pairs),
            "validation": self._validation_set and self._validation_set.summary(),
            "study": self.raw.name,
            "kind": self.raw.kind,
            "classes": list(self.raw.classes),
            "positive": self.raw.positive,
            "n_samples": len(self.raw.y),
            "n_subjects": len(Subjects(self.raw.y, self.raw.groups)),
            "n_features": self.raw.X.shape[1],
            "simulated": self.simulated,
            "options": self._options_used(),
        }

    def fixed(self) -> Comparison:
        """The `estimate`, or a `NotEstimableError` if there is none."""
        if self.estimate is None:
            raise NotEstimableError(_wording.strength(self.verdict, self._evidence))
        return self.estimate

    def validation(self) -> tuple[str, pd.DataFrame]:
        """The method's one look at the declared validation set: a sentence, and its answers."""
        if self._validation_set is None:
            raise NotEstimableError("No validation set was declared, in a column named 'split'.")
        return self._validation_set.sentence(), self._validation_set.answers()

    def doubts(self) -> LabelDoubts:
        """The samples whose labels the method rejects most."""
        return doubts_from(self.fixed(), self.prepared.training().imputed())

    def census(self, n_permutations: int = 99) -> "msnb.selection.ChanceCensus":
        """The chance census of pairs, for the two largest classes and the most varied features.

        Parameters
        ----------
        n_permutations : int
            How often the search is repeated with shuffled labels.
        """
        train = self.prepared.training().select(classes=self.raw.largest_classes()).imputed()
        varied = np.sort(np.argsort(-train.X.var(axis=0), kind="stable")[:_CENSUS_FEATURES])
        train = train.select(feature_numbers=(varied + 1).tolist())
        size = min(2, len(varied))
        return msnb.selection.chance_census(
            train, size, n_permutations=n_permutations, **self._seed_and_cores
        )

    def view(self) -> "msnb.rdp.Projection":
        """The plane of all features, from the most typical sample of the two largest classes.

        Those references are not chosen to separate, so the view and its KS tests do not flatter.
        """
        data = self.prepared.imputed()
        references = []
        for label in self.raw.largest_classes():
            rows = np.flatnonzero(data.is_training & (data.y == label))
            distances = np.linalg.norm(data.X[rows] - data.X[rows].mean(axis=0), axis=1)
            references.append(data.samples.index[rows[distances.argmin()]])
        try:
            return msnb.rdp.project(data, references)
        except InputError as error:
            raise NotEstimableError(str(error)) from error

    @property
    def _seed_and_cores(self) -> dict[str, Any]:
        return {name: self.options[name] for name in ("random_state", "n_jobs")}

    def _options_used(self) -> dict[str, Any]:
        roles = self.raw.roles
        options = {name: value for name, value in self.options.items() if name != "n_jobs"}
        for role in ("label", "subject", _roles.TECHNICAL, _roles.COVARIATE):
            options[role] = roles.index[(roles["role"] == role) & ~roles["dropped"]].tolist()
        return options | {"drop": roles.index[roles["dropped"]].tolist()}


def _records(table: pd.DataFrame) -> list[dict[str, Any]]:
    """Rows as plain values, with None for NaN."""
    return json.loads(table.to_json(orient="records"))

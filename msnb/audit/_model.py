"""A locked model: made by an audit, saved, loaded and applied to new samples."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from msnb._dataset import Dataset
from msnb._output import find_input, write_atomically
from msnb.audit._fingerprints import Fingerprints, RestOfStudy
from msnb.audit._matching import Inputs
from msnb.audit._model_file import pack, unpack
from msnb.audit._model_rules import FewFeaturesRule, Format1Rule, MethodRule, Reading
from msnb.audit._panel_rule import NestedPanels, PanelRule
from msnb.audit._scorecard import Scorecard
from msnb.audit._tables import TableScale
from msnb.audit._territory import Territory, learn_territory
from msnb.io import read, reading

if TYPE_CHECKING:
    from sklearn.pipeline import Pipeline

    from msnb.audit._validation import Validation
    from msnb.validation import Comparison

_MIN_PROBABILITY = 0.75


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class Model:
    """An audit's classifier, trained on all training rows and then locked.

    Get one from `Audit.model` or `Model.load`.

    Attributes
    ----------
    study, verdict : str
        The study that it was trained on, and the audit's verdict on that.
    simulated : bool
        Whether that study was simulated.
    classes : list
        In the order of the probabilities.
    positive : object
        The class that sensitivity is about, or None with more than two.
    estimate : Scorecard or None
        Its `auc`, `balanced_error`, `sensitivity` and `specificity` on held-out training rows.
        Format 1 has none, nor has a study that was too small.
    min_probability : float
        An answer is ambiguous if no class reaches this.
    inputs, rule, territory, fingerprints, rest_of_study
        What it reads, what it computes, which samples it will answer for, how it knows a training
        sample again, and what a panel remembers of other features.

    Examples
    --------
    >>> import msnb
    >>> iris = msnb.datasets.load("iris")
    >>> model = Model.fit(iris, msnb.audit.method(iris).fit(iris.X, iris.y), None, "supported")
    >>> model.predict(iris).loc[0, ["class", "reject"]].tolist()
    ['setosa', '']
    >>> set(model.predict(iris.replace(X=iris.X * 10))["reject"])
    {'distance'}
    """

    study: str
    verdict: str
    simulated: bool
    classes: list[object]
    positive: object
    estimate: Scorecard | None
    min_probability: float
    inputs: Inputs
    rule: MethodRule | FewFeaturesRule | Format1Rule
    territory: Territory
    fingerprints: Fingerprints | None
    rest_of_study: RestOfStudy | None = None

    @classmethod
    def fit(
        cls, data: Dataset, pipeline: Pipeline, estimate: Comparison | None, verdict: str
    ) -> Model:
        """Lock the audit's method, and learn which samples it has grounds to answer for.

        Parameters
        ----------
        data : Dataset
            The raw study. Its validation rows are not used.
        pipeline : Pipeline
            `method(data)`, fitted on the training rows.
        estimate : Comparison or None
            The method's held-out results, against which a second cohort is judged.
        verdict : str
            The audit's.

        Returns
        -------
        Model
        """
        train, steps = data.training(), pipeline.named_steps
        cleaning = steps["clean"].cleaning_ if "clean" in steps else None
        rule = MethodRule(cleaning, steps["prepare"].preparation_, steps["classify"].views_)
        classes, codes = np.unique(train.y, return_inverse=True)
        cleaned = rule.clean(train.X)

        def relearn(rows: np.ndarray, groups: np.ndarray | None) -> tuple[Reading, np.ndarray]:
            own = rule.refitted(cleaned[rows], codes[rows], groups)
            return own.read_cleaned(train.X, cleaned), own.evidence(cleaned[rows], codes[rows])

        seen, evidence = rule.read_cleaned(train.X, cleaned), rule.evidence(cleaned, codes)
        return cls(
            study=train.name,
            verdict=verdict,
            simulated=train.simulated,
            classes=classes.tolist(),
            positive=train.positive,
            estimate=None if estimate is None else Scorecard.of_estimate(estimate.best),
            min_probability=_MIN_PROBABILITY,
            inputs=Inputs.of(train, slice(None)),
            rule=rule,
            territory=learn_territory(seen, evidence, codes, train.groups, relearn),
            fingerprints=Fingerprints.learn(seen.values),
        )

    @classmethod
    def of_panel(cls, data: Dataset, panel: PanelRule, estimate: pd.Series, verdict: str) -> Model:
        """Lock a panel, which then needs only its own features.

        Parameters
        ----------
        data, verdict
            As for `fit`.
        panel : PanelRule
            The `rule` of `Audit.panel`.
        estimate : Series
            The panel's own `estimate`.

        Returns
        -------
        Model
        """
        train, rule = data.training(), FewFeaturesRule(panel)
        codes = pd.Index(train.classes).get_indexer(train.y)

        def relearn(rows: np.ndarray, _: np.ndarray | None) -> tuple[Reading, np.ndarray]:
            scale, size = TableScale.learn(train.X[rows], normalise=False), len(panel.columns)
            panels = NestedPanels.learn(scale.unnormalised(train.X[rows]), codes[rows], size)
            own = FewFeaturesRule(panels.rule(scale, size, temperature=1))
            chosen = train.X[:, own.panel.columns]
            return own.read(chosen), own.evidence(chosen[rows], codes[rows])

        X = train.X[:, panel.columns]
        seen = rule.read(X)
        return cls(
            study=train.name,
            verdict=verdict,
            simulated=train.simulated,
            classes=list(train.classes),
            positive=train.positive,
            estimate=Scorecard.of_estimate(estimate),
            min_probability=_MIN_PROBABILITY,
            inputs=Inputs.of(train, panel.columns),
            rule=rule,
            territory=learn_territory(seen, rule.evidence(X, codes), codes, train.groups, relearn),
            fingerprints=Fingerprints.learn(seen.values),
            rest_of_study=RestOfStudy.learn(train),
        )

    @classmethod
    def load(cls, path: str | Path) -> Model:
        """Open a saved model. No code is run from the file.

        Parameters
        ----------
        path : str or Path
            A file of format 1 or 2.

        Returns
        -------
        Model
        """
        file = find_input(path, "model file", "Give the model.npz of an audit.")
        with reading(path, "msnb model"):
            model = cls(**unpack(file))
            model._check_parts()
        return model

    @property
    def features(self) -> np.ndarray:
        """The names of the columns that it needs, or their positions on the axis."""
        return self.inputs.features

    @property
    def reading_options(self) -> dict[str, Any]:
        """What tells `msnb.read` to look for its features."""
        return {"kind": self.inputs.kind, "known_features": [str(each) for each in self.features]}

    def to_bytes(self) -> bytes:
        """The content of its file."""
        return pack(vars(self))

    def save(self, path: str | Path) -> None:
        """Write it in format 2, whole or not at all.

        Parameters
        ----------
        path : str or Path
            The file, usually `model.npz`.
        """
        write_atomically(Path(path), self.to_bytes())

    def predict(self, new: Dataset | str | Path, **options: Any) -> pd.DataFrame:
        """Classify new samples, each by itself, and say which answers should not be used.

        Parameters
        ----------
        new : Dataset, str or Path
            Raw samples. Columns are matched by name, and spectra by their axis.
        **options
            For `msnb.read`, if a path is given.

        Returns
        -------
        DataFrame
            For each `sample`: its `class`, a column `p(CLASS)` for each class, and `reject`:
            "empty", "distance", "ambiguity" or "". `imputed` is the share of the model's
            features that were missing or not detected, and `imputed_weight` their share of its
            evidence. `simulated` is there if the model or the samples are.
        """
        return self.examine(self._opened(new, labelled=False, **options))[0]

    def validate(
        self,
        cohort: Dataset | str | Path,
        *,
        arguments: Sequence[str] = (),
        random_state: int | None = 0,
        **options: Any,
    ) -> Validation:
        """Score the model on a labelled second cohort, refitting nothing.

        Parameters
        ----------
        cohort : Dataset, str or Path
            Raw samples of two or more of the model's classes. All its rows are scored.
        arguments : sequence of str
            Those of `msnb validate`, with which findings print the command that settles them.
        random_state : int or None
            Seeds the tests of the cohort's own rivals.
        **options
            For `msnb.read`, if a path is given.

        Returns
        -------
        Validation
            With the `verdict`: "confirmed", "not-confirmed" or "inconclusive".
        """
        from msnb.audit._cohort import validate  # which loads more than predicting needs

        return validate(self, self._opened(cohort, **options), arguments, random_state)

    def examine(self, new: Dataset) -> tuple[pd.DataFrame, Reading]:
        """Classify new samples, and give the values behind the answers too.

        Parameters
        ----------
        new : Dataset
            Raw samples.

        Returns
        -------
        answers : DataFrame
            As from `predict`.
        reading : Reading
            The prepared `values`, and the `probabilities` even of samples that were empty.
        """
        X = self.inputs.find(new, self.study)
        seen = self.rule.read(X)
        gaps = np.isnan(seen.values)
        empty = np.isnan(seen.probabilities[:, 0]) | self.territory.is_empty(seen)
        if self.rest_of_study is not None:
            # One class may lack all of a panel, but then it has the study's other features.
            empty |= gaps.all(axis=1) & self.rest_of_study.is_lacking(new)
        unsure = seen.probabilities.max(axis=1) < self.min_probability
        unsure |= self.territory.could_be_overturned(seen)
        far = self.territory.is_far(seen) | self.inputs.is_misplaced(new, self.territory.evidence)
        probabilities = seen.probabilities.copy()
        if not isinstance(self.rule, Format1Rule):  # which keeps every number that it ever gave
            probabilities[empty] = np.nan
        best = pd.Series(np.array(self.classes, dtype=object)[probabilities.argmax(axis=1)])
        lacking = gaps if self.inputs.kind == "table" else np.isnan(X)
        answers = pd.DataFrame(
            {
                "sample": new.samples.index,
                "class": best.mask(np.isnan(probabilities[:, 0])),
                **{f"p({label})": probabilities[:, at] for at, label in enumerate(self.classes)},
                "reject": np.select([empty, far, unsure], ["empty", "distance", "ambiguity"], ""),
                "imputed": lacking.mean(axis=1).round(6),
                "imputed_weight": (gaps @ self.territory.importance).round(4),
            }
        )
        if self.simulated or new.simulated:
            answers["simulated"] = True
        return answers, seen

    def __repr__(self) -> str:
        count = "one feature" if len(self.features) == 1 else f"{len(self.features):,} features"
        source = f"the simulated study '{self.study}'" if self.simulated else f"'{self.study}'"
        return f"Reads {count}; trained on {source}, whose verdict was {self.verdict}"

    def _opened(self, new: Dataset | str | Path, **options: Any) -> Dataset:
        if isinstance(new, Dataset):
            return new
        return read(new, **(self.reading_options | options))

    def _check_parts(self) -> None:
        """Answer for one made-up sample, so that parts that do not fit are found at once."""
        ramp = np.linspace(1, 2, len(self.features))[None]
        seen = self.rule.read(ramp)
        self.territory.is_empty(seen)
        self.territory.is_far(seen)
        if seen.probabilities.shape[1] != len(self.classes) or np.isnan(seen.probabilities).any():
            raise ValueError("its weights give no probability for each class")

"""Running the checks, and the verdict."""

import os
import shlex
import subprocess
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property, partial
from importlib.metadata import version
from typing import Any

import numpy as np
import pandas as pd

from msnb._dataset import Dataset
from msnb._errors import InputError, NotEstimableError, check_count, listing
from msnb._fitting import fit_clone
from msnb._results import Result
from msnb.audit import _confounding, _samples
from msnb.audit._findings import CAUTION, NOT_CHECKED, SERIOUS, Case, Finding
from msnb.audit._method import method
from msnb.audit._model import Model
from msnb.audit._recipe import (
    N_SPLITS,
    N_SPLITS_PERMUTED,
    FixedPipeline,
    Recipe,
    beats_chance,
    quoted,
)
from msnb.rdp import Projection, project
from msnb.selection import ChanceCensus, chance_census
from msnb.splits import Subjects
from msnb.validation import (
    Comparison,
    LabelDoubts,
    PermutationTest,
    doubts_from,
    effective_subjects,
    wilson,
)

_CENSUS_FEATURES = 2000


@dataclass(frozen=True, kw_only=True, repr=False, eq=False)
class Audit(Result):
    """Whether a study's classes can be told apart, and what might be fooling us.

    verdict: "supported", "suspect" or "no-evidence".
    checks: every check, with its status, message and the command that would settle it.
    raw, prepared: the rows that were used, before and after preprocessing.
    estimate, permutation: the fixed pipeline's, or None if the study is too small for them.
    """

    verdict: str
    checks: pd.DataFrame
    raw: Dataset
    prepared: Dataset
    recipe: Recipe
    pipeline: FixedPipeline
    estimate: Comparison | None
    permutation: PermutationTest | None

    @property
    def findings(self) -> pd.DataFrame:
        """The checks that found something, the serious ones first."""
        found = self.checks[self.checks["status"].isin([SERIOUS, CAUTION])]
        return found.sort_values("status", ascending=False, kind="stable")

    def headline(self) -> str:
        return " ".join(self.explanation())

    def table(self) -> pd.DataFrame | None:
        return self.findings if len(self.findings) else None

    def explanation(self) -> list[str]:
        """The verdict in plain words: a title, then a paragraph for each point."""
        serious = self.findings["check"][self.findings["status"] == SERIOUS].str.replace("-", " ")
        title, meaning = {
            "supported": (
                "Supported: the classes can be told apart in these data.",
                "No check found a serious flaw. This is one study, not a validation in another "
                "cohort, and a test for clinical use would need one.",
            ),
            "suspect": (
                "Suspect: the classes can be told apart, but perhaps for the wrong reason.",
                f"Do not rely on the figure until this is settled: {', '.join(serious)}.",
            ),
            "no-evidence": (
                "No evidence that the classes can be told apart.",
                "This does not prove that there is no difference: a larger study, or other "
                "measurements, might find one.",
            ),
        }[self.verdict]
        skipped = self.checks["check"][self.checks["status"] == NOT_CHECKED].str.replace("-", " ")
        not_run = [f"These checks could not run: {', '.join(skipped)}."] if len(skipped) else []
        return [title, self._strength(), meaning, *not_run]

    def summary(self) -> dict[str, Any]:
        """What `summary.json` holds."""
        best = None if self.estimate is None else self.estimate.best
        return {
            "verdict": self.verdict,
            "balanced_error": None if best is None else float(best.balanced_error),
            "interval": None if best is None else [float(best.low), float(best.high)],
            "p_value": None if self.permutation is None else self.permutation.p_value,
            "findings": self.findings.to_dict("records"),
            "not_checked": self.checks[self.checks["status"] == NOT_CHECKED].to_dict("records"),
            "study": self.raw.name,
            "kind": self.raw.kind,
            "classes": list(self.raw.classes),
            "n_samples": len(self.raw.y),
            "n_subjects": len(Subjects(self.raw.y, self.raw.groups)),
            "n_features": self.raw.X.shape[1],
            "simulated": self.simulated,
        }

    def fixed(self) -> Comparison:
        """The fixed pipeline's held-out results."""
        if self.estimate is None:
            raise NotEstimableError(self._strength())
        return self.estimate

    def doubts(self) -> LabelDoubts:
        """The samples whose labels the fixed pipeline rejects most."""
        return doubts_from(self.fixed(), self.prepared.training().imputed())

    @cached_property
    def model(self) -> Model:
        train = self.raw.training()
        fitted = fit_clone(method(train), train.X, train.y, train.groups)
        return Model.fit(self.raw, fitted, self.estimate, self.verdict)

    def validation(self) -> tuple[str, pd.DataFrame]:
        """The model's one look at the declared validation set: a sentence, and its answers."""
        if self.raw.is_training.all():
            raise NotEstimableError("No validation set was declared, in a column named 'split'.")
        held = self.raw.take(~self.raw.is_training)
        answers = self.model.predict(held).assign(true_class=held.y)
        wrong = answers["class"] != answers["true_class"]
        error = wrong.groupby(held.y).mean().mean()
        low, high = wilson(error, effective_subjects(Subjects(held.y, held.groups).per_class))
        return (
            f"The model gets {wrong.sum()} of {len(wrong)} validation samples wrong: a balanced "
            f"error of {error:.0%} (95% interval {low:.0%} to {high:.0%})."
        ), answers

    def census(self, n_permutations: int = 99) -> ChanceCensus:
        """The chance census of pairs, for the two largest classes and the most varied features."""
        train = self.prepared.training().select(classes=self.raw.largest_classes()).imputed()
        varied = np.sort(np.argsort(-train.X.var(axis=0), kind="stable")[:_CENSUS_FEATURES])
        train = train.select(feature_numbers=(varied + 1).tolist())
        options = {name: self.pipeline.options[name] for name in ("random_state", "n_jobs")}
        return chance_census(train, min(2, len(varied)), n_permutations=n_permutations, **options)

    def view(self) -> Projection:
        """The plane of all features, from the most typical sample of the two largest classes.

        Those references are not chosen to separate, so the view and its KS tests do not flatter.
        """
        data, references = self.prepared.imputed(), []
        for label in self.raw.largest_classes():
            members = data.is_training & (data.y == label)
            centre, rows = members @ data.X / members.sum(), np.flatnonzero(members)
            nearest = np.argmin([np.linalg.norm(data.X[row] - centre) for row in rows])
            references.append(data.samples.index[rows[nearest]])
        try:
            return project(data, references)
        except InputError as error:
            raise NotEstimableError(str(error)) from error

    def methods(self) -> str:
        """A paragraph for a paper."""
        train, seed = self.raw.training(), self.pipeline.random_state
        libraries = ", ".join(
            f"{n} {version(n)}" for n in ("numpy", "scipy", "scikit-learn", "numba")
        )
        paragraph = (
            f"We analysed {len(train.y)} {'simulated ' * self.simulated}samples from "
            f"{len(Subjects(train.y, train.groups))} subjects in {len(train.classes)} classes, "
            f"with {train.X.shape[1]:,} features, using msnb {version('msnb')} ({libraries}; "
            f"random seed {seed}). {self.recipe.describe()}"
        )
        if self.estimate is None or self.permutation is None:
            return f"{paragraph} The study was too small for an error estimate."
        peaks = ", passing over points outranked by a neighbour" * (train.kind != "table")
        return (
            f"{paragraph} One pipeline was fixed beforehand: up to {self.estimate.best.n_features} "
            f"features, ranked by each class's t statistic in turn{peaks}, and linear discriminant "
            "analysis with Ledoit-Wolf shrinkage at equal priors. Its balanced error was estimated "
            f"on {N_SPLITS} stratified splits that each held out a third of the subjects, with "
            "imputation, ranking and fitting repeated inside every split. The 95% interval is "
            "Nadeau and Bengio's, widened to Wilson's where that is wider. Significance came from "
            f"{len(self.permutation.permuted)} permutations of the subjects' labels, each with "
            f"{N_SPLITS_PERMUTED} new splits. The balanced error was {quoted(self.estimate)}, "
            f"p = {self.permutation.p_value:.3g}."
        )

    def _strength(self) -> str:
        if self.estimate is None or self.permutation is None:
            return "The study is too small to estimate an error: each class needs three subjects."
        share = self.estimate.best.balanced_error / self.estimate.chance
        word = "strong" if share < 0.25 else "moderate" if share < 0.55 else "weak"
        n, p = len(self.permutation.permuted), self.permutation.p_value
        return (
            f"{f'The signal is {word}. ' * (self.verdict != 'no-evidence')}On samples that it had "
            f"not seen, the classifier was wrong {quoted(self.estimate)} of the time, with each "
            f"class weighed equally; guessing is wrong {self.estimate.chance:.0%} of the time. "
            f"Shuffled labels did as well in {round(p * (n + 1)) - 1} of {n} tries (p = {p:.2g})."
        )


def audit(
    data: Dataset,
    axis_range: Sequence[float | None] | None = None,
    n_permutations: int = 199,
    *,
    arguments: Sequence[str] = ("PATH",),
    random_state: int | None = 0,
    n_jobs: int | None = -1,
) -> Audit:
    """Audit a raw study. `arguments` begin the commands that are printed to settle findings."""
    check_count("n_permutations", n_permutations, least=19)
    whole, declared = data, data.groups is not None
    data, empty = _samples.without_empty(data.select(axis_range=axis_range))
    if untrained := set(whole.classes) - set(data.y[data.is_training].tolist()):
        raise InputError(
            f"{listing(untrained)} has no usable training sample. Leave it out with --classes."
        )
    Subjects(data.training().y, data.training().groups).require(2, "an audit")
    results = [*_samples.check_design(data.training()), empty]
    data, copies = _samples.join_copies(data)
    results.append(copies)
    recipe = Recipe.for_study(data)
    prepared = recipe.apply(data, n_jobs)
    pipeline = FixedPipeline(recipe.ranker, n_permutations, random_state, n_jobs)
    try:
        estimate, permutation = pipeline.estimate(prepared), pipeline.permute(prepared)
        has_signal = permutation.p_value <= 0.05 and beats_chance(estimate)
    except NotEstimableError as error:
        estimate, permutation, has_signal = None, None, False
        results.append(Finding("error-estimate", NOT_CHECKED, str(error)))
    case = Case(data.training(), prepared.training(), pipeline, has_signal, declared)
    checks: dict[str, Callable[[Case], Iterator[Finding]]] = {
        "outliers": _samples.check_quality,
        "hidden-replicates": _samples.check_hidden_replicates,
        "leaking-column": _confounding.check_leaking_columns,
        "batch": _confounding.check_batch,
        "run-order": _confounding.check_run_order,
        "overall-intensity": _confounding.check_intensity,
        "empty-region": partial(_confounding.check_empty_region, whole=whole),
    }
    for name, check in checks.items():
        try:
            results += check(case)
        except NotEstimableError as error:
            results.append(Finding(name, NOT_CHECKED, str(error)))
    join = subprocess.list2cmdline if os.name == "nt" else shlex.join
    rows = [
        (
            f.check,
            f.status,
            f.message,
            join(["msnb", "audit", *arguments, *f.options]) * bool(f.options),
        )
        for f in results
    ]
    flawed = any(finding.status == SERIOUS for finding in results)
    return Audit(
        simulated=data.simulated,
        verdict="no-evidence" if not has_signal else "suspect" if flawed else "supported",
        checks=pd.DataFrame(rows, columns=["check", "status", "message", "command"]),
        raw=data,
        prepared=prepared,
        recipe=recipe,
        pipeline=pipeline,
        estimate=estimate,
        permutation=permutation,
    )


def command_arguments(path: str, **options: Any) -> list[str]:
    """The arguments of `msnb audit` that stand for these options of `read` and `audit`."""
    arguments = [str(path)]
    for name, value in options.items():
        flag = "--range" if name == "axis_range" else f"--{name.replace('_', '-')}"
        if name == "drop":
            arguments += [part for column in value for part in (flag, column)]
        elif value:
            arguments += [flag, *map(str, value if isinstance(value, list | tuple) else [value])]
    return arguments

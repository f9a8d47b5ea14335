"""Running the checks, and the rule that turns them into a verdict."""

from collections.abc import Callable, Iterable, Sequence
from functools import partial

import numpy as np
import pandas as pd
from sklearn.pipeline import Pipeline

from msnb._dataset import Dataset
from msnb._errors import InputError, check_count, listing
from msnb._fitting import fit_clone
from msnb.audit import _kin, _rival_findings, _samples, _traces
from msnb.audit._audit import Audit
from msnb.audit._commands import command_line
from msnb.audit._copies import find_copies
from msnb.audit._evidence import NOT_TOLD_APART, Evidence
from msnb.audit._findings import SERIOUS, TITLES, Finding
from msnb.audit._method import method
from msnb.audit._panel import check_panel
from msnb.audit._performance import check_prevalence
from msnb.audit._signal import LEAST_PERMUTATIONS, Tester
from msnb.audit._units import connected, linked
from msnb.audit._validation_set import ValidationSet, check_validation_set
from msnb.preprocessing import compute_once
from msnb.splits import Subjects

Check = Callable[[Evidence], Iterable[Finding]]
CHECKS: list[Check] = [
    _rival_findings.check_rivals,
    _rival_findings.check_empty_region,
    _rival_findings.check_class_again,
    _traces.check_leaking_columns,
    _traces.check_preselection,
    _traces.check_synthetic_rows,
    _traces.check_filled_gaps,
    _traces.check_batch_correction,
    _samples.check_sizes,
    _samples.check_mixed_subjects,
    _samples.check_saturation,
    _samples.check_outliers,
]
# These are serious only where they have found a seeming signal of their own.
_OWN_SIGNAL = ("hidden-replicates", "empty-region")


def audit(
    data: Dataset,
    axis_range: Sequence[float | None] | None = None,
    n_permutations: int = LEAST_PERMUTATIONS,
    *,
    panel: int | str | None = None,
    prevalence: float | None = None,
    arguments: Sequence[str] = ("PATH",),
    random_state: int | None = 0,
    n_jobs: int | None = -1,
) -> Audit:
    """Ask whether a study's classes can be told apart, and whether anything else explains it.

    Parameters
    ----------
    data : Dataset
        The raw study.
    axis_range : (low, high), optional
        The part of the axis to audit.
    n_permutations : int
        For each test. A signal needs p <= 0.01, so fewer than 999 count as 999.
    panel : int or "auto", optional
        Make `model` a panel of so many features, or of the fewest that are about as good as all.
    prevalence : float, optional
        The positive class's share of those who would be tested, for predictive values.
    arguments : sequence of str
        They begin the commands that are printed to settle findings; see `command_arguments`.
    random_state, n_jobs : int or None
        The seed, and the cores to use.

    Returns
    -------
    Audit

    Examples
    --------
    >>> import msnb
    >>> audit(msnb.datasets.load("iris")).verdict
    'supported'
    >>> audit(msnb.datasets.noise(40, 300)).verdict
    'no-evidence'
    """
    check_count("n_permutations", n_permutations, least=19)
    data, empty = _usable(data, axis_range)
    check_panel(panel, data.X.shape[1])
    check_prevalence(prevalence, len(data.classes))
    tester = Tester(max(n_permutations, LEAST_PERMUTATIONS), random_state, n_jobs, data.simulated)

    declared_groups = data.training().groups
    pipeline = method(data)
    cleaned = _cleaned(data, pipeline, n_jobs)
    scores = pipeline["prepare"].fit(cleaned.training().X).transform(cleaned.X)
    pairs, copies = find_copies(data, scores, n_jobs)
    kin = _kin.clear_kin(data.training(), scores[data.is_training])
    kept, data = _with_subjects_joined(data, pairs, kin)
    cleaned = cleaned.take(kept).replace(samples=data.samples)
    scores = scores[kept]

    train = data.training()
    fitted = fit_clone(pipeline["classify"], scores[data.is_training], train.y, train.groups)
    pipeline.set_params(classify=fitted)
    evidence = Evidence(
        train, cleaned.training(), pipeline, scores[data.is_training], declared_groups, tester
    )
    held = _validation_set(data, scores, pipeline)
    checks: list[Check] = [
        *CHECKS,
        partial(_kin.check_hidden_replicates, found=kin),
        partial(check_validation_set, held=held),
    ]
    findings = [*(finding for check in checks for finding in check(evidence)), copies, empty]
    return Audit(
        simulated=data.simulated,
        verdict=_verdict(evidence, findings),
        checks=_as_table(findings, arguments),
        raw=data,
        options={
            "axis_range": None if axis_range is None else list(axis_range),
            "n_permutations": tester.n_permutations,
            "panel": panel,
            "prevalence": prevalence,
            "random_state": random_state,
            "n_jobs": n_jobs,
        },
        _cleaned=cleaned,
        _evidence=evidence,
        _validation_set=held,
    )


def _verdict(evidence: Evidence, findings: list[Finding]) -> str:
    serious = [finding.check for finding in findings if finding.status == SERIOUS]
    if not evidence.signal.has_signal and not set(serious) & set(_OWN_SIGNAL):
        return "no-evidence"
    if serious:
        return "suspect"
    if (evidence.pairs["status"] == NOT_TOLD_APART).any():
        return "partial"
    return "supported"


def _usable(data: Dataset, axis_range: Sequence[float | None] | None) -> tuple[Dataset, Finding]:
    """The rows and features to audit, and the finding on empty samples."""
    if not isinstance(data, Dataset):
        raise InputError("An audit takes a Dataset. Make one with msnb.Dataset(X, y) or msnb.read.")
    whole = data.with_rows_set_aside().select(axis_range=axis_range)
    data, empty = _samples.without_empty(_samples.without_row_numbers(whole))
    if untrained := set(whole.classes) - set(data.y[data.is_training].tolist()):
        raise InputError(
            f"{listing(untrained)} has no usable training sample. Leave it out with --classes."
        )
    train = data.training()
    Subjects(train.y, train.groups).require(2, "an audit")
    return data, empty


def _cleaned(data: Dataset, pipeline: Pipeline, n_jobs: int | None) -> Dataset:
    """The study after the step that learns nothing, which then need not run in each split."""
    if "clean" not in pipeline.named_steps:
        return data
    return compute_once(data, pipeline["clean"].fit(data.X[:1]), n_jobs)[0]


def _with_subjects_joined(
    data: Dataset, copies: np.ndarray, kin: _kin.Kin | None
) -> tuple[np.ndarray, Dataset]:
    """Which rows stay, and those rows with copies and kin as one subject.

    A validation row that is a training subject's is left out, and joins nothing.
    """
    if not len(copies) and kin is None:
        return np.ones(len(data.y), dtype=bool), data
    trains = data.is_training
    kept = np.ones(len(trains), dtype=bool)
    kept[copies[~trains[copies[:, 0]], 0]] = False
    groupings = [
        Subjects(data.y, data.groups).of_row,
        linked(copies[kept[copies[:, 0]]], len(kept)),
    ]
    if kin is not None:
        own = -1 - np.arange(len(kept))
        own[trains] = kin.groups
        groupings.append(own)
        kept &= trains | ~_kin.share_a_mark(data, kin)
    subjects = connected(*groupings)
    names = data.samples.get("subject", data.samples.index.to_series()).to_numpy()
    first_names = names[np.unique(subjects, return_index=True)[1]]
    return kept, data.replace(samples=data.samples.assign(subject=first_names[subjects])).take(kept)


def _validation_set(data: Dataset, scores: np.ndarray, pipeline: Pipeline) -> ValidationSet | None:
    if data.is_training.all():
        return None
    rows = data.take(~data.is_training)
    probabilities = pipeline["classify"].predict_proba(scores[~data.is_training])
    table = pd.DataFrame(probabilities, rows.samples.index, pipeline["classify"].classes_)
    return ValidationSet(rows, table.reindex(columns=pd.Index(data.classes)))


def _as_table(findings: list[Finding], arguments: Sequence[str]) -> pd.DataFrame:
    rows = []
    for finding in findings:
        command = ""
        if finding.options:
            command = command_line(["msnb", "audit", *arguments, *finding.options])
        rows.append(
            (finding.check, finding.status, TITLES[finding.check], finding.message, command)
        )
    return pd.DataFrame(rows, columns=["check", "status", "title", "message", "command"])

"""What a check reports, and what it has to work with."""

from dataclasses import dataclass

import numpy as np

from msnb._dataset import Dataset
from msnb.audit._recipe import CLASSIFIER, N_FEATURES, FixedPipeline
from msnb.parallel import blocks, run_tasks
from msnb.splits import Split
from msnb.validation import Outcome, prepare, run_split

SERIOUS, CAUTION, PASSED, NOT_CHECKED = "serious", "caution", "passed", "not checked"
WIDE = 50  # with fewer features, rows are alike by chance and a total is a feature like any other


@dataclass(frozen=True)
class Finding:
    """A check's outcome. `options` are those of the audit that would settle it."""

    check: str
    status: str
    message: str
    options: tuple[str, ...] = ()


@dataclass(frozen=True)
class Case:
    """The training rows of a study under audit. Copies have been made one subject."""

    raw: Dataset
    prepared: Dataset
    pipeline: FixedPipeline
    has_signal: bool
    declared_subjects: bool

    def held_out(self, splits: list[Split]) -> tuple[np.ndarray, list[Outcome]]:
        """The class positions, and the fixed pipeline's outcome on each split that it can fit."""
        ranker, n_jobs = self.pipeline.ranker, self.pipeline.n_jobs
        data, codes, protocol = prepare(self.prepared, CLASSIFIER, N_FEATURES, ranker, None, n_jobs)
        n_classes = len(data.classes)
        tasks = [(s, 0) for s in splits if np.bincount(codes[s[0]], minlength=n_classes).min() > 1]
        shared = data.X, codes, protocol
        done = run_tasks(run_split, tasks, shared, n_jobs=n_jobs, description="Checking")
        return codes, [outcome for outcome in done if not outcome.failures]


def row_correlations(X: np.ndarray, standardise: bool = False) -> np.ndarray:
    """Pearson's r between rows, without a second copy of X. A constant row has r = 0."""
    products, sums = np.zeros((len(X), len(X))), np.zeros(len(X))
    origin = 0 if standardise else X.mean(axis=1, keepdims=True)
    for part in blocks(X.shape[1], 4_000_000 // len(X)):
        Z = X[:, part] - origin
        if standardise:
            Z -= Z.mean(axis=0)
            Z /= np.where((spread := Z.std(axis=0)) > 1e-12 * np.abs(X[0, part]), spread, np.inf)
        products += Z @ Z.T
        sums += Z.sum(axis=1)
    products -= np.outer(sums, sums) / X.shape[1]
    lengths = np.sqrt(np.where(np.diag(products) > 0, np.diag(products), np.inf))
    return products / np.outer(lengths, lengths)

"""Scoring every pair of candidate references, on arrays."""

from typing import NamedTuple, Self

import numpy as np
import pandas as pd

from msnb._jit import kernel
from msnb.parallel import blocks, run_tasks
from msnb.rdp._distances import Metric, check_share
from msnb.rdp._separators import best_cuts, errors_at

_VALUES_IN_A_PART = 400_000  # so that a part fits the cache
_PARTS_IN_A_TASK = 40  # a part is too quick to be worth a thread


class Candidates(NamedTuple):
    """Each class's training rows and then its centroid, with squared distances to every row."""

    pool: np.ndarray  # every row, and the two centroids
    rows: np.ndarray  # of the candidates in the pool
    to_rows: np.ndarray
    across: np.ndarray  # plain distances from the first class's candidates to the second's

    @classmethod
    def of(
        cls,
        X: np.ndarray,
        is_second: np.ndarray,
        train: np.ndarray,
        metric: Metric,
        n_jobs: int | None,
    ) -> Self:
        members = np.array([train & ~is_second, train & is_second])
        centroids = members.astype(float) @ X / members.sum(axis=1, keepdims=True)
        pool = np.vstack([X, centroids])
        first = np.append(np.flatnonzero(members[0]), len(X))
        second = np.append(np.flatnonzero(members[1]), len(X) + 1)
        rows = np.concatenate([first, second])
        distances = metric.from_rows(pool, rows, n_jobs)
        across = np.ascontiguousarray(distances[: len(first), second])
        across[across < 1e-7 * across.max()] = 0  # copies, but for rounding
        return cls(pool, rows, distances[:, : len(X)] ** 2, across)

    @property
    def n_first(self) -> int:
        return len(self.across)

    def for_rows(self, rows: np.ndarray) -> Self:
        return self._replace(to_rows=self.to_rows.compress(rows, axis=1))

    def shares(self, firsts: slice) -> np.ndarray:
        """Where the rows fall along each pair's axis: 0 at one reference and 1 at the other."""
        across = self.across[firsts]
        shares = np.empty((across.size, self.to_rows.shape[1]))
        _fill_shares(shares, self.to_rows[firsts], self.to_rows[self.n_first :], across)
        return shares

    def parts(self) -> list[slice]:
        """Runs of the first class's candidates."""
        values_each = self.across.shape[1] * self.to_rows.shape[1]
        return blocks(self.n_first, _VALUES_IN_A_PART // values_each)


@kernel
def _fill_shares(
    shares: np.ndarray, to_first: np.ndarray, to_second: np.ndarray, across: np.ndarray
) -> None:
    for a in range(len(to_first)):
        for b in range(len(to_second)):
            pair = a * len(to_second) + b
            length = across[a, b]
            scale = 0.5 / (length * length) if length > 0 else 0.0
            for row in range(shares.shape[1]):
                shares[pair, row] = 0.5 + scale * (to_first[a, row] - to_second[b, row])


def score_pairs(
    candidates: Candidates,
    is_second: np.ndarray,
    train: np.ndarray,
    beta: float | None = None,
    n_jobs: int | None = 1,
) -> pd.DataFrame:
    """A row for each pair of candidates, by position, best first as training rows judge them."""
    if beta is not None:
        check_share("beta", beta)
    groups = [
        candidates.for_rows(split & side)
        for split in (train, ~train)
        for side in (~is_second, is_second)
    ]

    def score(parts: list[slice]) -> np.ndarray:
        return np.hstack([_scores([each.shares(part) for each in groups], beta) for part in parts])

    parts = candidates.parts()
    tasks = [parts[block] for block in blocks(len(parts), _PARTS_IN_A_TASK)]
    scores = np.hstack(list(run_tasks(score, tasks, n_jobs=n_jobs, description="Census")))
    errors, held_errors, margins, held_margins, clearance = scores
    order = np.lexsort([-clearance, errors])
    lengths = candidates.across.ravel()
    first, second = np.divmod(order, candidates.across.shape[1])
    return pd.DataFrame(
        {
            "first": first,
            "second": second + candidates.n_first,
            "train_errors": errors[order].astype(int),
            "validation_errors": held_errors[order].astype(int),
            "train_margin": (margins * lengths)[order],
            "validation_margin": (held_margins * lengths)[order],
        }
    )


def _scores(shares: list[np.ndarray], beta: float | None) -> np.ndarray:
    """Rows of errors and margins, in training and validation, and of the margin over the span."""
    first, second, held_first, held_second = shares
    errors, cuts, margins = best_cuts(first, second)
    if beta is not None:
        cuts = np.full(len(cuts), 1 - beta)
        errors = errors_at(first, second, cuts)
    held_errors = errors_at(held_first, held_second, cuts)
    held_margins = np.full(len(cuts), np.nan)
    if held_first.size and held_second.size:
        held_margins = held_second.min(axis=1) - held_first.max(axis=1)
    spans = np.maximum(first[:, -1], second[:, -1]) - np.minimum(first[:, 0], second[:, 0])
    clearance = np.divide(margins, spans, out=np.full(len(cuts), -1.0), where=spans > 0)
    return np.array([errors, held_errors, margins, held_margins, clearance])

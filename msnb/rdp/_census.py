"""Every pair of references, one from each class, and how well its axis separates them."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import chain
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from msnb._dataset import Dataset
from msnb._errors import InputError
from msnb._jit import kernel
from msnb._results import Result
from msnb.parallel import blocks, run_tasks
from msnb.rdp._distances import Metric, check_share
from msnb.rdp._separators import at_most, best_cuts

_PARTS_IN_A_TASK = 40  # a part fits the cache, and is too quick to be worth a thread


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
    ) -> "Candidates":
        sides = np.array([train & ~is_second, train & is_second])
        pool = np.vstack([X, sides.astype(float) @ X / sides.sum(axis=1, keepdims=True)])
        first, second = (
            np.append(np.flatnonzero(side), len(X) + i) for i, side in enumerate(sides)
        )
        distances = metric.from_rows(pool, rows := np.concatenate([first, second]), n_jobs)
        across = np.ascontiguousarray(distances[: len(first), second])
        across[across < 1e-7 * across.max()] = 0  # copies, but for rounding
        return cls(pool, rows, distances[:, : len(X)] ** 2, across)

    @property
    def n_first(self) -> int:
        return len(self.across)

    def for_rows(self, rows: np.ndarray) -> "Candidates":
        return self._replace(to_rows=self.to_rows.compress(rows, axis=1))

    def shares(self, firsts: slice) -> np.ndarray:
        """Where the rows fall along each pair's axis: 0 at one reference and 1 at the other."""
        return _shares(self.to_rows[firsts], self.to_rows[self.n_first :], self.across[firsts])

    def parts(self) -> list[slice]:
        return blocks(self.n_first, 400_000 // (self.across.shape[1] * self.to_rows.shape[1]))


@kernel
def _shares(to_first: np.ndarray, to_second: np.ndarray, across: np.ndarray) -> np.ndarray:
    shares = np.empty((across.size, to_first.shape[1]))
    for a in range(len(to_first)):
        for b in range(len(to_second)):
            pair, scale = a * len(to_second) + b, 0.5 / across[a, b] ** 2 if across[a, b] else 0.0
            for row in range(shares.shape[1]):
                shares[pair, row] = 0.5 + scale * (to_first[a, row] - to_second[b, row])
    return shares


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

    sides = ~is_second, is_second
    groups = [candidates.for_rows(rows & side) for rows in (train, ~train) for side in sides]

    def score(part: slice) -> tuple[np.ndarray, ...]:
        first, second, held_first, held_second = (group.shares(part) for group in groups)
        errors, cuts, margins = best_cuts(first, second)
        if beta is not None:
            cuts = np.full(len(cuts), 1 - beta)
            errors = _errors(first, second, cuts)
        held_margins = np.full(len(cuts), np.nan)
        if held_first.size and held_second.size:
            held_margins = held_second.min(axis=1) - held_first.max(axis=1)
        spans = np.maximum(first[:, -1], second[:, -1]) - np.minimum(first[:, 0], second[:, 0])
        clearance = np.divide(margins, spans, out=np.full(len(cuts), -1.0), where=spans > 0)
        return errors, _errors(held_first, held_second, cuts), margins, held_margins, clearance

    parts = candidates.parts()
    tasks = [parts[block] for block in blocks(len(parts), _PARTS_IN_A_TASK)]
    done = run_tasks(lambda own: list(map(score, own)), tasks, n_jobs=n_jobs, description="Census")
    scored = chain.from_iterable(done)
    errors, held, margins, held_margins, clearance = map(np.concatenate, zip(*scored, strict=True))
    order, lengths = np.lexsort([-clearance, errors]), candidates.across.ravel()
    first, second = np.divmod(order, candidates.across.shape[1])
    return pd.DataFrame(
        {
            "first": first,
            "second": second + candidates.n_first,
            "train_errors": errors[order],
            "validation_errors": held[order],
            "train_margin": (margins * lengths)[order],
            "validation_margin": (held_margins * lengths)[order],
        }
    )


def _errors(first: np.ndarray, second: np.ndarray, cuts: np.ndarray) -> np.ndarray:
    return (first > cuts[:, None]).sum(axis=1) + (second <= cuts[:, None]).sum(axis=1)


@dataclass(frozen=True, kw_only=True, repr=False, eq=False)
class Census(Result):
    """Reference pairs ranked on training rows: by errors, then by margin over the axis' span."""

    pairs: pd.DataFrame
    metric: str
    n_validation: int

    @property
    def n_error_free(self) -> int:
        """Pairs with no error on training rows."""
        return int((self.pairs["train_errors"] == 0).sum())

    @property
    def n_perfect(self) -> int:
        """Pairs with no error on training or validation rows."""
        return int((self.pairs["train_errors"] + self.pairs["validation_errors"] == 0).sum())

    def references(self, rank: int = 0) -> tuple[Any, Any]:
        return self.pairs["first"].iloc[rank], self.pairs["second"].iloc[rank]

    def headline(self) -> str:
        held = f", and {self.n_perfect:,} of those none in validation" if self.n_validation else ""
        return (
            f"Under the {self.metric} metric, {self.n_error_free:,} of {len(self.pairs):,} "
            f"reference pairs make no training error{held}."
        )

    def table(self) -> pd.DataFrame:
        unused = [] if self.n_validation else ["validation_errors", "validation_margin"]
        return self.pairs.head(5).drop(columns=unused)


def census(
    data: Dataset,
    metric: str = "euclidean",
    alpha: float = 0.5,
    beta: float | None = None,
    *,
    n_jobs: int | None = -1,
) -> Census:
    """Count each pair's errors under the best upright separator, or one at 1 - beta of the axis."""
    data, is_second = two_classes(data), data.y == data.classes[-1]
    train = data.is_training
    candidates = Candidates.of(data.X, is_second, train, fit_metric(data, metric, alpha), n_jobs)
    pairs, names = score_pairs(candidates, is_second, train, beta, n_jobs), candidate_names(data)
    return Census(
        simulated=data.simulated,
        pairs=pairs.assign(first=names[pairs["first"]], second=names[pairs["second"]]),
        metric=metric,
        n_validation=int((~train).sum()),
    )


def search_alpha_beta(
    data: Dataset,
    alphas: Sequence[float] | None = None,
    betas: Sequence[float] | None = None,
    *,
    n_jobs: int | None = -1,
) -> pd.DataFrame:
    """The fewest training errors of any pair at each alpha and beta, and how many pairs make them.

    The metric is Anderson and Bahadur's. The best setting comes first.
    """
    data, is_second = two_classes(data).training(), data.training().y == data.classes[1]
    steps = np.linspace(0, 1, 101).round(2)
    levels = np.unique(steps if betas is None else betas)[::-1]
    for beta in levels:
        check_share("beta", beta)

    def score(alpha: float) -> pd.DataFrame:
        metric = fit_metric(data, "anderson-bahadur", alpha)
        candidates, errors = Candidates.of(data.X, is_second, data.is_training, metric, 1), []
        sides = candidates.for_rows(~is_second), candidates.for_rows(is_second)
        for part in candidates.parts():
            first, second = (np.sort(side.shares(part)) for side in sides)
            errors.append(first.shape[1] - at_most(first, 1 - levels) + at_most(second, 1 - levels))
        by_pair = np.vstack(errors)
        fewest = by_pair.min(axis=0)
        found = {"train_errors": fewest, "n_pairs": (by_pair == fewest).sum(axis=0)}
        return pd.DataFrame({"alpha": alpha, "beta": levels, **found})

    tried = run_tasks(
        score, steps if alphas is None else alphas, n_jobs=n_jobs, description="Alpha"
    )
    grid = pd.concat(tried)
    return grid.sort_values(["train_errors", "n_pairs"], ascending=[True, False], ignore_index=True)


def two_classes(data: Dataset) -> Dataset:
    data.require_two_classes("The relative distance plane")
    if absent := set(data.classes) - set(data.y[data.is_training].tolist()):
        raise InputError(f"Class '{absent.pop()}' has no training samples. Give it some.")
    return data.imputed()


def fit_metric(data: Dataset, metric: str, alpha: float) -> Metric:
    first, second = (data.is_training & (data.y == label) for label in data.classes[:2])
    return Metric.fit(metric, alpha, data.X, first, second)


def centroid_name(label: Any) -> str:
    return f"{label} centroid"


def candidate_names(data: Dataset) -> np.ndarray:
    names = [
        [*data.samples.index[data.is_training & (data.y == label)], centroid_name(label)]
        for label in data.classes
    ]
    return np.array([name for side in names for name in side], dtype=object)

"""Running a search: cutting it into tasks, and keeping only the counts and the best."""

import time
from collections.abc import Callable, Iterable, Iterator
from math import comb
from typing import Any

import numpy as np
from joblib import effective_n_jobs

from msnb._errors import InputError, NotEstimableError, check_count
from msnb.parallel import announce, blocks, run_tasks, stop_if_abandoned
from msnb.selection._loo import SINGULAR, Problem, score_subsets
from msnb.selection._sampling import subsets_at
from msnb.selection._screen import MIDDLES, survivors, tiles_of

# The work in a task, in subsets times rows.
_SCREENED, _SCORED = 1e10, 1e8
_MOST_UNSCREENED = 10**9
_TRIAL = 2  # seconds of work before the rest is forecast


class Tally:
    """Counts by errors, exact up to `budget`, and the best `keep` subsets so far.

    `bar` is a score (errors plus squared error) that `keep` subsets are known to reach.
    """

    def __init__(self, n: int, size: int, max_errors: int, keep: int, bar: float = np.inf) -> None:
        self.max_errors, self.keep, self.bar = max_errors, keep, bar
        self.counts = np.zeros(n + 1, dtype=np.int64)
        self.n_subsets = self.n_singular = self.n_perfect = 0
        self.subsets: np.ndarray = np.empty((0, size), dtype=np.int32)
        self.scores = np.empty((0, 3))  # errors, squared error, validation errors

    @property
    def budget(self) -> int:
        return max(self.max_errors, int(min(self.bar, len(self.counts))))

    def fresh(self) -> "Tally":
        size = self.subsets.shape[1]
        return Tally(len(self.counts) - 1, size, self.max_errors, self.keep, self.bar)

    def score(self, problem: Problem, subsets: np.ndarray) -> None:
        stop_if_abandoned()
        errors, squared, validation = score_subsets(problem, subsets, self.bar)
        self.counts += np.bincount(errors[errors >= 0], minlength=len(self.counts))
        self.n_singular += int((errors == SINGULAR).sum())
        self.n_perfect += int(((errors == 0) & (validation == 0)).sum())
        good = (squared < 1) & (errors >= 0)
        self._hold(subsets[good], np.column_stack([errors[good], squared[good], validation[good]]))

    def add(self, other: "Tally") -> None:
        self.counts += other.counts
        self.n_singular += other.n_singular
        self.n_perfect += other.n_perfect
        self._hold(other.subsets, other.scores)

    def _hold(self, subsets: np.ndarray, scores: np.ndarray) -> None:
        if not len(subsets):
            return
        subsets, scores = np.vstack([self.subsets, subsets]), np.vstack([self.scores, scores])
        totals = scores[:, 0] + scores[:, 1]
        if len(totals) >= self.keep:
            self.bar = min(self.bar, np.partition(totals, self.keep - 1)[self.keep - 1])
            near = totals <= self.bar * (1 + 1e-9)
            subsets, scores = subsets[near], scores[near]
        # Ties go by the features, so the order in which tasks end cannot matter.
        best = np.lexsort([*np.sort(subsets).T[::-1], scores[:, 1], scores[:, 0]])[: self.keep]
        self.subsets, self.scores = subsets[best], scores[best]


def search(
    problem: Problem,
    size: int,
    max_errors: int = 0,
    keep: int = 1,
    n_random: int | None = None,
    seed: int = 0,
    n_jobs: int | None = 1,
) -> Tally:
    """Score every subset of this size, or `n_random` distinct ones."""
    tally = _start(problem, size, max_errors, keep)
    p, n = problem.residuals.shape
    if n_random is not None:
        check_count("n_random", n_random)
    tally.n_subsets = total = min(comb(p, size), n_random or comb(p, size))
    if size in (2, 3) and total == comb(p, size):
        return _search_all(problem, size, tally, n_jobs)
    if total > _MOST_UNSCREENED and n_random is None:
        raise InputError(
            f"There are {total:.3g} subsets of {size} features, too many to try. "
            "Give n_random, or use grow_subsets."
        )
    step = max(1000, int(_SCORED / n / size))
    tasks = (slice(start, min(start + step, total)) for start in range(0, total, step))
    shared = problem, size, seed if total < comb(p, size) else None
    return _run(_score_numbered, tasks, -(-total // step), shared, tally, n_jobs)


def grow(
    problem: Problem,
    size: int,
    beam: int,
    max_errors: int = 0,
    keep: int = 1,
    n_jobs: int | None = 1,
    shortest: bool = False,
) -> Tally:
    """From the best single features, add every feature to the best `beam` subsets, in turn."""
    check_count("beam", beam)
    _start(problem, size, max_errors, keep)
    p, n = problem.residuals.shape
    tally = search(problem, 1, max_errors, keep if size == 1 else beam, n_jobs=n_jobs)
    for level in range(2, size + 1):
        if shortest and tally.counts[0]:
            break
        parents = tally.subsets
        tally = _start(problem, level, max_errors, keep if level == size else beam)
        tasks = blocks(len(parents), int(_SCORED / n / p))
        _run(_score_children, tasks, len(tasks), (problem, parents), tally, n_jobs)
        tally.n_subsets = int(tally.counts.sum()) + tally.n_singular
    return tally


def _start(problem: Problem, size: int, max_errors: int, keep: int) -> Tally:
    check_count("size", size)
    check_count("max_errors", max_errors, least=0)
    check_count("keep", keep)
    p, n = problem.residuals.shape
    if size > min(p, n - 3):
        raise NotEstimableError(
            f"Subsets of {size} need that many features and {size + 3} training subjects, and "
            f"there are n_features={p} and {n}. Choose a smaller size."
        )
    return Tally(n, size, max_errors, keep)


def _search_all(problem: Problem, size: int, tally: Tally, n_jobs: int | None) -> Tally:
    # Strong features go first: they set a low bar early, and as heads they foretell the errors.
    varying = np.flatnonzero(problem.residuals.any(axis=1))
    order = varying[np.argsort(-np.abs(problem.gaps[varying]), kind="stable")]
    problem, p, n = problem.take(order), len(order), len(problem.inflation)
    tally.n_singular = tally.n_subsets - comb(p, size)
    if p < size:
        return tally
    pilot, n_tried = tally.fresh(), min(comb(p, size), 2000 + 5 * tally.keep)
    pilot.score(problem, subsets_at(p, size, slice(0, n_tried), None)[:, ::-1])
    tally.bar = pilot.bar
    bands = [range(start, min(start + MIDDLES, p)) for start in range(0, p, MIDDLES)]
    if size == 2:
        parts = blocks(len(bands), int(_SCREENED / 10 / MIDDLES / p / n))
        tasks: Iterable[Any] = [[(None, band) for band in bands[part]] for part in parts]
        n_tasks = len(parts)
    else:
        steps = [np.clip(int(_SCREENED / MIDDLES / (p - b.start) / n), 1, 2048) for b in bands]
        n_tasks = sum(-(-band.stop // step) for band, step in zip(bands, steps, strict=True))
        tasks = (
            [(range(start, min(start + step, band.stop)), band)]
            for band, step in zip(bands, steps, strict=True)
            for start in range(0, band.stop, step)
        )
    _run(_screen_and_score, tasks, n_tasks, (problem, tiles_of(problem)), tally, n_jobs)
    tally.subsets = order[tally.subsets]
    return tally


def _run(
    work: Callable[..., Tally],
    tasks: Iterable[Any],
    n_tasks: int,
    shared: tuple[Any, ...],
    tally: Tally,
    n_jobs: int | None,
) -> Tally:
    # Each task starts from the bar as it then stands. That saves work and changes no result.
    with_bar = ((task, tally.fresh()) for task in tasks)
    done: Iterator[Tally] = run_tasks(
        work, with_bar, shared, n_jobs=n_jobs, description="Subsets", portable=True, total=n_tasks
    )
    ends, fewest = [time.perf_counter()], 4 * effective_n_jobs(n_jobs)
    for part in done:
        tally.add(part)
        ends.append(time.perf_counter())
        if len(ends) > fewest and ends[-1] - ends[0] > _TRIAL:
            pace = np.diff(ends[len(ends) // 2 :]).mean()  # the first tasks are the slowest
            if (seconds := pace * (n_tasks - len(ends))) > 10:
                took = _duration(seconds)
                announce(f"Searching {tally.n_subsets:,} subsets will take about {took}.")
            break
    for part in done:
        tally.add(part)
    return tally


def _duration(seconds: float) -> str:
    units = {"days": 86_400, "hours": 3600, "minutes": 60, "seconds": 1}
    return next(f"{seconds / n:.0f} {unit}" for unit, n in units.items() if seconds >= 2 * n)


def _screen_and_score(task: tuple[Any, Tally], problem: Problem, tiles: np.ndarray) -> Tally:
    parts, tally = task
    for heads, middles in parts:
        stop_if_abandoned()
        budget = [tally.budget]
        for subsets in survivors(problem, tiles, heads, middles, budget):
            tally.score(problem, subsets)
            budget[0] = tally.budget
    return tally


def _score_numbered(
    task: tuple[slice, Tally], problem: Problem, size: int, seed: int | None
) -> Tally:
    numbers, tally = task
    subsets = subsets_at(len(problem.gaps), size, numbers, seed)
    for part in np.split(subsets, [2 * tally.keep + 1000, 20 * tally.keep + 10_000]):
        tally.score(problem, part)  # the first parts lower the bar for the rest
    return tally


def _score_children(task: tuple[slice, Tally], problem: Problem, parents: np.ndarray) -> Tally:
    block, tally = task
    for index in range(block.start, block.stop):
        parent, is_new = parents[index], np.ones(len(problem.gaps), dtype=bool)
        # A child that also extends an earlier parent was scored there.
        extra = ~np.isin(parents[:index], parent)
        is_new[parent] = is_new[parents[:index][extra & (extra.sum(axis=1) == 1)[:, None]]] = False
        added = np.flatnonzero(is_new)
        tally.score(problem, np.column_stack([np.tile(parent, (len(added), 1)), added]))
    return tally

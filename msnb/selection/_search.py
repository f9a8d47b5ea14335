"""Running a search: cutting it into tasks, and keeping only the counts and the best."""

import time
from collections.abc import Callable, Iterable
from math import ceil, comb
from typing import TypeVar

import numpy as np

from msnb._errors import InputError, NotEstimableError, check_count
from msnb._fitting import Floats, Integers, Mask
from msnb.parallel import announce, blocks, count_threads, run_tasks, stop_if_abandoned
from msnb.selection._children import sure_errors
from msnb.selection._loo import SINGULAR, ScaledFeatures, score_quickly
from msnb.selection._sampling import subsets_at
from msnb.selection._screen import NO_HEAD, Tiles, survivors
from msnb.selection._sift import Sieve

Task = TypeVar("Task")

# The work in a task, in subsets times rows.
_SCREENED_PAIRS, _SCREENED_TRIPLES, _SCORED = 2e9, 1e10, 1e8
_MIDDLES = 128  # middle features whose correlations are computed together
_MOST_HEADS = 512
_MOST_UNSCREENED = 10**9
_FEWEST_SIFTED = 100_000  # subsets; fewer are not worth loading two more kernels
_TRIAL = 2  # seconds of work before the rest is forecast


class Tally:
    """Counts by errors, exact up to `budget()`, and the best `keep` subsets so far.

    `bar` is a score (errors plus squared error) that `keep` subsets are known to reach.
    """

    def __init__(self, n: int, size: int, max_errors: int, keep: int, bar: float = np.inf) -> None:
        self.max_errors = max_errors
        self.keep = keep
        self.bar = bar
        self.counts = np.zeros(n + 1, dtype=np.int64)
        self.n_subsets = 0
        self.n_singular = 0
        self.n_perfect = 0
        self.subsets: Integers = np.empty((0, size), dtype=np.int32)
        self.scores: Floats = np.empty((0, 3))  # errors, squared error, validation errors

    def budget(self) -> int:
        """The most errors with which a subset still matters."""
        return max(self.max_errors, int(min(self.bar, len(self.counts))))

    def fresh(self) -> "Tally":
        """An empty tally with the same bar."""
        size = self.subsets.shape[1]
        return Tally(len(self.counts) - 1, size, self.max_errors, self.keep, self.bar)

    def score(self, features: ScaledFeatures, subsets: Integers) -> None:
        stop_if_abandoned()
        errors, squared, validation = score_quickly(features, subsets, self.bar)
        self.counts += np.bincount(errors[errors != SINGULAR], minlength=len(self.counts))
        self.n_singular += int((errors == SINGULAR).sum())
        self.n_perfect += int(((errors == 0) & (validation == 0)).sum())
        good = squared < 1
        self._hold(subsets[good], np.column_stack([errors[good], squared[good], validation[good]]))

    def add(self, other: "Tally") -> None:
        self.counts += other.counts
        self.n_subsets += other.n_subsets
        self.n_singular += other.n_singular
        self.n_perfect += other.n_perfect
        self._hold(other.subsets, other.scores)

    def _hold(self, subsets: Integers, scores: Floats) -> None:
        if not len(subsets):
            return
        subsets = np.vstack([self.subsets, subsets])
        scores = np.vstack([self.scores, scores])
        totals = scores[:, 0] + scores[:, 1]
        if len(totals) >= self.keep:
            self.bar = min(self.bar, np.partition(totals, self.keep - 1)[self.keep - 1])
            near = totals <= self.bar * (1 + 1e-9)
            subsets, scores = subsets[near], scores[near]
        # Ties go by the features, so the order in which tasks end cannot matter.
        best = np.lexsort([*np.sort(subsets).T[::-1], scores[:, 1], scores[:, 0]])[: self.keep]
        self.subsets, self.scores = subsets[best], scores[best]


def search(
    features: ScaledFeatures,
    size: int,
    max_errors: int = 0,
    keep: int = 1,
    n_random: int | None = None,
    seed: int = 0,
    n_jobs: int | None = 1,
) -> Tally:
    """Score every subset of this size, or `n_random` distinct ones."""
    tally = empty_tally(features, size, max_errors, keep)
    p, n = features.residuals.shape
    n_possible = comb(p, size)
    if n_random is None and size > 3 and n_possible > _MOST_UNSCREENED:
        raise InputError(
            f"There are {n_possible:.3g} subsets of {size} features, too many to try. "
            "Give n_random, or use grow_subsets."
        )
    if n_random is not None:
        check_count("n_random", n_random)
    tally.n_subsets = min(n_possible, n_random or n_possible)
    is_exhaustive = tally.n_subsets == n_possible
    if is_exhaustive and size in (2, 3):
        return _screen_all(features, size, tally, n_jobs)
    step = max(1000, int(_SCORED / n / size))
    starts = range(0, tally.n_subsets, step)
    tasks = (slice(start, min(start + step, starts.stop)) for start in starts)
    sieve = Sieve(features) if size > 1 and tally.n_subsets > _FEWEST_SIFTED else None
    shared = features, sieve, size, None if is_exhaustive else seed
    return _run(_score_numbered, tasks, len(starts), shared, tally, n_jobs)


def grow(
    features: ScaledFeatures,
    size: int,
    beam: int,
    max_errors: int = 0,
    keep: int = 1,
    n_jobs: int | None = 1,
    shortest: bool = False,
) -> Tally:
    """From the best single features, add every feature to the best `beam` subsets, in turn."""
    check_count("beam", beam)
    empty_tally(features, size, max_errors, keep)  # so that bad settings are refused at once
    p, n = features.residuals.shape
    parents: Integers = np.empty((1, 0), dtype=np.int32)  # the subset with no features
    for level in range(1, size + 1):
        tally = empty_tally(features, level, max_errors, keep if level == size else beam)
        tasks = blocks(len(parents), int(_SCORED / n / p))
        _run(_score_children, tasks, len(tasks), (features, parents), tally, n_jobs)
        if shortest and tally.counts[0]:
            break
        parents = tally.subsets
    return tally


def empty_tally(features: ScaledFeatures, size: int, max_errors: int, keep: int) -> Tally:
    """Check a search's settings, and start its tally."""
    check_count("size", size)
    check_count("max_errors", max_errors, least=0)
    check_count("keep", keep)
    p, n = features.residuals.shape
    if size > min(p, n - 3):
        raise NotEstimableError(
            f"Subsets of {size} need that many features and {size + 3} training subjects, and "
            f"there are n_features={p} and {n}. Choose a smaller size."
        )
    return Tally(n, size, max_errors, keep)


def _screen_all(features: ScaledFeatures, size: int, tally: Tally, n_jobs: int | None) -> Tally:
    order = features.strongest_first()
    features = features.take(order)
    p, n = features.residuals.shape
    tally.n_singular = tally.n_subsets - comb(p, size)
    if p < size:
        return tally
    # Subsets of the strongest features set a low bar before the search starts.
    pilot = tally.fresh()
    n_tried = min(comb(p, size), min(p // 6, 2000) + 5 * tally.keep)
    pilot.score(features, subsets_at(p, size, slice(0, n_tried), None)[:, ::-1])
    tally.bar = pilot.bar
    tasks, n_tasks = _pair_tasks(p, n) if size == 2 else _triple_tasks(p, n)
    _run(_screen_and_score, tasks, n_tasks, (features, Tiles.of(features, size)), tally, n_jobs)
    tally.subsets = order[tally.subsets]
    return tally


def _pair_tasks(p: int, n: int) -> tuple[Iterable[tuple[range, range]], int]:
    """Each task's heads and middles, and the number of tasks."""
    parts = blocks(p, _MIDDLES * ceil(_SCREENED_PAIRS / _MIDDLES / p / n))
    return [(NO_HEAD, range(p)[part]) for part in parts], len(parts)


def _triple_tasks(p: int, n: int) -> tuple[Iterable[tuple[range, range]], int]:
    """As `_pair_tasks`. There can be millions, so they are made as they are needed."""
    first_heads = {}
    for part in blocks(p, _MIDDLES):
        n_heads = ceil(_SCREENED_TRIPLES / _MIDDLES / (p - part.start) / n)
        first_heads[range(p)[part]] = range(0, part.stop, min(n_heads, _MOST_HEADS))
    tasks = (
        (range(first, min(first + firsts.step, firsts.stop)), middles)
        for middles, firsts in first_heads.items()
        for first in firsts
    )
    return tasks, sum(map(len, first_heads.values()))


def _run(
    work: Callable[..., Tally],
    tasks: Iterable[Task],
    n_tasks: int,
    shared: tuple[object, ...],
    tally: Tally,
    n_jobs: int | None,
) -> Tally:
    """Add every task's tally to this one, and say how long a long search will take."""
    # Each task starts from the bar as it then stands. That saves work and changes no result.
    with_bar = ((task, tally.fresh()) for task in tasks)
    done = run_tasks(
        work, with_bar, shared, n_jobs=n_jobs, description="Subsets", portable=True, total=n_tasks
    )
    ends = [time.perf_counter()]
    for part in done:
        tally.add(part)
        ends.append(time.perf_counter())
        if len(ends) > 4 * count_threads(n_jobs) and ends[-1] - ends[0] > _TRIAL:
            pace = np.diff(ends[len(ends) // 2 :]).mean()  # the first tasks are the slowest
            seconds = pace * (n_tasks - len(ends))
            if seconds > 10:
                took = _duration(seconds)
                announce(f"Searching {tally.n_subsets:,} subsets will take about {took}.")
            break
    for part in done:
        tally.add(part)
    return tally


def _duration(seconds: float) -> str:
    units = {"days": 86_400, "hours": 3600, "minutes": 60, "seconds": 1}
    return next(f"{seconds / n:.0f} {unit}" for unit, n in units.items() if seconds >= 2 * n)


def _screen_and_score(
    task: tuple[tuple[range, range], Tally], features: ScaledFeatures, tiles: Tiles
) -> Tally:
    (heads, middles), tally = task
    for part in blocks(len(middles), _MIDDLES):
        stop_if_abandoned()
        for subsets in survivors(tiles, heads, middles[part], tally.budget):
            tally.score(features, subsets)
    return tally


def _score_numbered(
    task: tuple[slice, Tally],
    features: ScaledFeatures,
    sieve: Sieve | None,
    size: int,
    seed: int | None,
) -> Tally:
    numbers, tally = task
    subsets = subsets_at(len(features.gaps), size, numbers, seed)
    for part in np.split(subsets, [2 * tally.keep + 1000, 20 * tally.keep + 10_000]):
        if sieve is not None and len(part):
            part = sieve.survivors(part, tally.budget())
        if len(part):
            tally.score(features, part)  # the first parts lower the bar for the rest
    return tally


def _score_children(
    task: tuple[slice, Tally], features: ScaledFeatures, parents: Integers
) -> Tally:
    block, tally = task
    is_new = np.array([_is_new(parents, index, features) for index in range(len(parents))[block]])
    tally.n_subsets = int(is_new.sum())
    fewest = sure_errors(features, parents[block])
    for errors in np.flatnonzero(np.bincount(fewest[is_new])):
        if errors > tally.budget():  # which falls as the best children are scored
            break
        own, added = np.divmod(np.flatnonzero(is_new & (fewest == errors)), is_new.shape[1])
        tally.score(features, np.column_stack([parents[block][own], added]))
    return tally


def _is_new(parents: Integers, index: int, features: ScaledFeatures) -> Mask:
    """Which features, added to this parent, make a child that no earlier parent has."""
    parent, earlier = parents[index], parents[:index]
    is_extra = (earlier[:, :, None] != parent).all(axis=2)
    # An earlier parent that differs by one feature has already made the child with both.
    siblings = is_extra.sum(axis=1) == 1
    is_new = np.ones(len(features.gaps), dtype=bool)
    is_new[parent] = False
    is_new[earlier[siblings][is_extra[siblings]]] = False
    return is_new

"""Subsets by number, so that distinct random ones need no memory of those already drawn."""

from math import comb, exp, lgamma

import numpy as np
from numpy.typing import NDArray

from msnb._fitting import Integers

_MOST_NUMBERED = 2**62


def subsets_at(p: int, size: int, numbers: slice, seed: int | None) -> Integers:
    """A run of all the subsets, in their natural order or in one that the seed shuffles.

    Beyond 2**62 subsets they are drawn independently: a million repeat one with odds of 1e-7.
    """
    total = comb(p, size)
    if total >= _MOST_NUMBERED:
        rng = np.random.default_rng([seed or 0, numbers.start])
        return _draw(p, size, numbers.stop - numbers.start, rng)
    ranks = np.arange(numbers.start, numbers.stop, dtype=np.uint64)
    if seed is not None:
        ranks = _shuffled(ranks, total, seed)
    return _unrank(ranks.astype(np.int64), p, size)


def _shuffled(ranks: NDArray[np.uint64], total: int, seed: int) -> NDArray[np.uint64]:
    """A Feistel cipher permutes the numbers of so many bits; it repeats until under `total`."""
    keys = np.random.default_rng(seed).integers(2**63, size=8, dtype=np.uint64)
    half = (total.bit_length() + 1) // 2
    mask = 2**half - 1
    pending = np.arange(len(ranks))
    while len(pending):
        high, low = ranks[pending] >> half, ranks[pending] & mask
        for key in keys:
            mixed = (low + key) * 0x9E3779B97F4A7C15
            mixed = (mixed ^ (mixed >> 32)) * 0xD6E8FEB86659FD93
            high, low = low, high ^ ((mixed >> 32) & mask)
        ranks[pending] = (high << half) | low
        pending = pending[ranks[pending] >= total]
    return ranks


def _unrank(ranks: Integers, p: int, size: int) -> Integers:
    """The combinatorial number system: a rank is a sum of binomials of the falling positions."""
    binomials = [np.ones(p + 1, dtype=np.int64)]
    for _ in range(size):
        sums = np.cumsum(np.append(0, binomials[-1][:-1]))
        sums[np.logical_or.accumulate(sums >= _MOST_NUMBERED)] = _MOST_NUMBERED  # and overflows
        binomials.append(sums)
    places = []
    for k in range(size, 0, -1):
        # comb(m, k) is a little under (m - (k - 1) / 2)^k / k!, so this guess is never too high.
        guess = ranks ** (1 / k) * exp(lgamma(k + 1) / k) + (k - 1) / 2
        positions = (guess * (1 - 1e-12)).astype(int)
        while (is_short := binomials[k][positions + 1] <= ranks).any():
            positions += is_short
        ranks = ranks - binomials[k][positions]
        places.append(positions)
    return np.stack(places, axis=1, dtype=np.int32)


def _draw(p: int, size: int, count: int, rng: np.random.Generator) -> Integers:
    """Floyd's algorithm, for many subsets at once."""
    places: list[Integers] = []
    for highest in range(p - size, p):
        picks = rng.integers(highest + 1, size=count)
        for earlier in places:
            picks[picks == earlier] = highest
        places.append(picks)
    return np.stack(places, axis=1, dtype=np.int32)

"""Subsets by number, so that distinct random ones need no memory of those already drawn."""

from math import comb

import numpy as np

from msnb._jit import kernel

_MOST_NUMBERED = 2**62


def subsets_at(p: int, size: int, numbers: slice, seed: int | None) -> np.ndarray:
    """A run of all the subsets, in their natural order or in one that the seed shuffles.

    Beyond 2**62 subsets they are drawn independently: a million repeat one with odds of 1e-7.
    """
    total, count = comb(p, size), numbers.stop - numbers.start
    if total >= _MOST_NUMBERED:
        return _draw(
            p, size, np.random.default_rng([seed or 0, numbers.start]).random((count, size))
        )
    ranks = np.arange(numbers.start, numbers.stop, dtype=np.uint64)
    if seed is not None:
        keys = np.random.default_rng(seed).integers(2**63, size=8, dtype=np.uint64)
        _shuffle(ranks, np.uint64(total), np.uint64((total.bit_length() + 1) // 2), keys)
    return _unrank(ranks.astype(np.int64), p, size)


@kernel
def _shuffle(ranks: np.ndarray, total: np.uint64, half: np.uint64, keys: np.ndarray) -> None:
    """A Feistel cipher permutes the numbers of 2 `half` bits; it repeats until under `total`."""
    mask = (np.uint64(1) << half) - np.uint64(1)
    for i in range(len(ranks)):
        while True:
            high, low = ranks[i] >> half, ranks[i] & mask
            for key in keys:
                mixed = (low + key) * np.uint64(0x9E3779B97F4A7C15)
                mixed = (mixed ^ (mixed >> np.uint64(32))) * np.uint64(0xD6E8FEB86659FD93)
                high, low = low, high ^ ((mixed >> np.uint64(32)) & mask)
            ranks[i] = (high << half) | low
            if ranks[i] < total:
                break


@kernel
def _unrank(ranks: np.ndarray, p: int, size: int) -> np.ndarray:
    binomials = np.zeros((size + 1, p), np.int64)
    binomials[0] = 1
    for k in range(1, size + 1):
        for j in range(1, p):
            binomials[k, j] = min(binomials[k, j - 1] + binomials[k - 1, j - 1], _MOST_NUMBERED - 1)
    subsets = np.empty((len(ranks), size), np.int32)
    for i in range(len(ranks)):
        rank = ranks[i]
        for k in range(size, 0, -1):
            low, span = 0, p
            while span > 1:
                low += (span // 2) * (binomials[k, low + span // 2] <= rank)
                span -= span // 2
            subsets[i, size - k] = low
            rank -= binomials[k, low]
    return subsets


@kernel
def _draw(p: int, size: int, uniform: np.ndarray) -> np.ndarray:
    pool, subsets = np.arange(p), np.empty((len(uniform), size), np.int32)
    for i in range(len(uniform)):
        for k in range(size):
            pick = k + int(uniform[i, k] * (p - k))
            pool[k], pool[pick] = pool[pick], pool[k]
            subsets[i, k] = pool[k]
    return subsets

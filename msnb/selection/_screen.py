"""A fast test that discards nearly all pairs and triples before they are scored.

A row that LDA gets wrong when trained on everything is wrong when left out too. Its margin is a
weighted sum of its two or three values, which the kernels take in 16-bit integers, many subsets to
an instruction. A row counts as wrong only if its margin is below zero by more than rounding could
explain, so no subset within the budget of errors is lost. Nor is a singular one: margins are taken
times the determinant, and none is below -1/2.

A triple is (head, middle, last), or a, b and c, in rising positions. A pair has no head. Features
must be in order of falling gaps.
"""

from collections.abc import Callable, Iterator
from typing import NamedTuple, Self

import numpy as np

from msnb._fitting import Floats, Integers
from msnb._jit import kernel
from msnb.classifiers import COLLINEAR
from msnb.selection._loo import ScaledFeatures

NO_HEAD = range(-1, 0)
_LANES = 256  # last features that are tested together: a tile
_TILES_IN_CACHE = 8
_BATCH = 50_000  # subsets
_BUCKETS = 32
_TOP = 16_000  # the integer that stands for a feature's largest value
# Where each array starts among the lanes' integers. As one array, they provably never overlap.
_ON_A, _ON_B, _ON_C, _LIMIT, _WRONG = range(0, 5 * _LANES, _LANES)

_Four = tuple[int, int, int, int]
_Span = tuple[np.uint32, np.uint32]  # of lanes
_inlined = kernel(forceinline=True, no_cpython_wrapper=True, fastmath=True)


class Tiles(NamedTuple):
    """The features as the kernels read them, padded to whole tiles and to rows in fours."""

    residuals: Floats  # signed so that gaps are positive
    gaps: Floats  # in single precision, as is the next
    largest: Floats  # of this and later features' values, measured from midway between the classes
    values: Integers  # by feature and row, with that largest as _TOP
    tiled: Integers  # the same, by tile, row and lane
    n_features: int
    rounding: np.float32  # how far a correlation's rounding can move a weight, for each unit of gap

    @classmethod
    def of(cls, features: ScaledFeatures, size: int) -> Self:
        p, n = features.residuals.shape
        # A pair's correlation is much of its cost. Triples share theirs, and need more digits.
        precision = np.float32 if size == 2 else np.float64
        rounding = np.float32(1e-6 + n * np.finfo(precision).epsneg)
        residuals: Floats = np.zeros((p + -p % _LANES, n), precision)
        residuals[:p] = features.residuals
        residuals[np.flatnonzero(features.gaps < 0)] *= -1
        gaps = np.zeros(len(residuals), np.float32)
        gaps[:p] = np.abs(features.gaps)
        centred = residuals.astype(np.float32, copy=False) + gaps[:, None] / 2
        largest = np.maximum.accumulate(np.abs(centred).max(axis=1)[::-1])[::-1] + np.float32(1e-9)
        values = np.zeros((len(residuals), n + -n % 4), np.int16)
        values[:, :n] = np.rint(centred * (_TOP / largest[:, None]))
        tiled = _aligned(values.size).reshape(-1, values.shape[1], _LANES)
        tiled[:] = values.reshape(-1, _LANES, values.shape[1]).transpose(0, 2, 1)
        return cls(residuals, gaps, largest, values, tiled, p, rounding)


def _aligned(size: int) -> Integers:
    """Empty integers that start on a line of the processor's cache."""
    room = np.empty(size + 32, np.int16)
    return room[-room.ctypes.data % 64 // 2 :][:size]


class _Block(NamedTuple):
    """Runs of heads, middles and lasts; the correlations between them; and working arrays."""

    first_head: int
    first_middle: int
    first_last: int
    ab: Floats
    ac: Floats
    bc: Floats
    lanes: Integers
    orders: Integers  # of the rows, for each middle
    buckets: Integers  # each row's
    starts: Integers  # of each bucket in the order
    found: Integers


def survivors(
    tiles: Tiles, heads: range, middles: range, budget: Callable[[], int]
) -> Iterator[Integers]:
    """Batches of the subsets that may be within a budget, which may fall between batches."""
    n_rows = tiles.values.shape[1]
    width = _TILES_IN_CACHE * _LANES
    a = tiles.residuals[heads.start : heads.stop]  # none, for pairs
    b = tiles.residuals[middles.start : middles.stop]
    lanes = _aligned(5 * _LANES)
    orders = np.empty((len(middles), n_rows), np.uint32)
    counting = np.empty(n_rows, np.uint32), np.empty(_BUCKETS + 1, np.uint32)
    found = np.empty((_BATCH + len(middles) * _LANES, 3), np.int32)
    # The kernel reads no residuals, and without them one compilation serves both precisions.
    for_kernel = tiles._replace(residuals=tiles.gaps)
    for first in range(middles.start - middles.start % _LANES, tiles.n_features, width):
        c = tiles.residuals[first : first + width]
        ab, ac, bc = (each.astype(np.float32, copy=False) for each in (a @ b.T, a @ c.T, b @ c.T))
        block = _Block(
            heads.start, middles.start, first, ab, ac, bc, lanes, orders, *counting, found
        )
        n_visits = len(heads) * len(c) // _LANES
        visit = 0
        while visit < n_visits:
            most = min(budget(), 30_000)  # counts have 16 bits too
            visit, count = _screen(for_kernel, block, visit, n_visits, most)
            if count:
                yield found[:count, 1:] if heads == NO_HEAD else found[:count]


@kernel(fastmath=True)
def _screen(tiles: Tiles, block: _Block, visit: int, n_visits: int, budget: int) -> tuple[int, int]:
    """Take each head to each tile until a batch is found. Returns the next visit and the count."""
    n_middles, width = block.bc.shape
    n_tiles = width // _LANES
    ordered_for = -2  # no head yet
    count = 0
    while visit < n_visits and count < _BATCH:
        head = block.first_head + visit // n_tiles
        tile = block.first_last // _LANES + visit % n_tiles
        visit += 1
        stop = min(_LANES, tiles.n_features - tile * _LANES)
        for middle in range(max(head + 1, block.first_middle), block.first_middle + n_middles):
            if head != ordered_for:
                _order_rows(tiles, block, head, middle)
            start = max(0, middle + 1 - tile * _LANES)
            at = head, middle, tile
            if start >= stop or _fewest_errors(tiles, block, at, start, stop, budget) > budget:
                continue
            for lane in range(np.uint32(start), np.uint32(stop)):
                if block.lanes[_WRONG + lane] <= budget:
                    block.found[count, 0] = head
                    block.found[count, 1] = middle
                    block.found[count, 2] = tile * _LANES + lane
                    count += 1
        ordered_for = head
    return visit, count


@_inlined
def _order_rows(tiles: Tiles, block: _Block, head: int, middle: int) -> None:
    """Sort the rows roughly, from those that head and middle alone get most wrong."""
    first = max(head, 0)
    gap_a, gap_b = tiles.gaps[first], tiles.gaps[middle]
    on_a, on_b = np.float32(0), gap_b
    ab = np.float32(0)
    if head >= 0:
        ab = block.ab[head - block.first_head, middle - block.first_middle]
        on_a, on_b = gap_a - ab * gap_b, gap_b - ab * gap_a
    n_rows = block.orders.shape[1]
    variance = (on_a * on_a + on_b * on_b + 2 * ab * on_a * on_b) / n_rows
    scale = 4 / (_TOP * np.sqrt(max(variance, 1e-30)))  # four buckets to a standard deviation
    on_a = np.float32(on_a * tiles.largest[first] * scale)
    on_b = np.float32(on_b * tiles.largest[middle] * scale)
    for row in range(n_rows):
        margin = on_a * np.float32(tiles.values[first, row])
        margin += on_b * np.float32(tiles.values[middle, row])
        nearest = min(max(margin + np.float32(12), np.float32(0)), np.float32(_BUCKETS - 1))
        block.buckets[row] = np.int32(nearest)
    for bucket in range(_BUCKETS + 1):
        block.starts[bucket] = 0
    for row in range(n_rows):
        block.starts[block.buckets[row] + np.uint32(1)] += 1
    for bucket in range(_BUCKETS):
        block.starts[bucket + 1] += block.starts[bucket]
    for row in range(n_rows):
        place = block.starts[block.buckets[row]]
        block.starts[block.buckets[row]] = place + 1
        block.orders[middle - block.first_middle, place] = row


@_inlined
def _fewest_errors(
    tiles: Tiles, block: _Block, at: tuple[int, int, int], start: int, stop: int, budget: int
) -> int:
    """Count sure errors in these lanes of a tile, until all are over the budget."""
    head, middle, tile = at
    # Whole vectors leave no remainder, and unsigned positions need no check for negative ones.
    span = np.uint32(start - start % 16), np.uint32(stop + -stop % 16)
    if head < 0:
        _weigh_pairs(tiles, block, middle, tile, span)
    else:
        _weigh_triples(tiles, block, at, span)
    for lane in range(start - start % 16, start):
        block.lanes[_WRONG + lane] = budget + 1
    for lane in range(stop, stop + -stop % 16):
        block.lanes[_WRONG + lane] = budget + 1
    fewest = 0
    place = 0
    while fewest <= budget and place < block.orders.shape[1]:
        own = middle - block.first_middle
        rows = _four(block.orders, own, (place, place + 1, place + 2, place + 3))
        if head < 0:
            fewest = _test_pairs(tiles, block.lanes, middle, tile, rows, span)
        else:
            fewest = _test_triples(tiles, block.lanes, at, rows, span)
        place += 4
    return fewest


@_inlined
def _weigh_pairs(tiles: Tiles, block: _Block, middle: int, tile: int, span: _Span) -> None:
    """Each lane's weight over the middle's, which is the larger; and its room for rounding."""
    one = np.float32(1)
    gap_b, top_b = tiles.gaps[middle], tiles.largest[middle]
    doubt = np.float32(4) * tiles.rounding * gap_b * top_b + np.float32(COLLINEAR)
    own = np.uint32(middle - block.first_middle)
    last, column = np.uint32(tile * _LANES), np.uint32(tile * _LANES - block.first_last)
    for lane in range(span[0], span[1]):
        gap_c, bc = tiles.gaps[last + lane], block.bc[own, column + lane]
        scale = one / max(top_b * (gap_b - bc * gap_c), doubt)
        on_c = tiles.largest[last + lane] * (gap_c - bc * gap_b) * scale
        block.lanes[_ON_C + lane] = np.int32(min(max(on_c, -one), one) * np.float32(32_767))
        block.lanes[_LIMIT + lane] = np.int32(np.float32(-4) - doubt * scale * np.float32(_TOP))
        block.lanes[_WRONG + lane] = 0


@_inlined
def _test_pairs(
    tiles: Tiles, lanes: Integers, middle: int, tile: int, rows: _Four, span: _Span
) -> int:
    """Add the errors of four rows to each lane's count, and return the lowest count."""
    b0, b1, b2, b3 = _four(tiles.values, middle, rows)
    fewest = np.int16(2**15 - 1)
    for lane in range(span[0], span[1]):
        on_c, limit, wrong = lanes[_ON_C + lane], lanes[_LIMIT + lane], lanes[_WRONG + lane]
        c = tiles.tiled
        wrong = _add(wrong, _add(b0 >> 1, _times(on_c, c[tile, rows[0], lane])) < limit)
        wrong = _add(wrong, _add(b1 >> 1, _times(on_c, c[tile, rows[1], lane])) < limit)
        wrong = _add(wrong, _add(b2 >> 1, _times(on_c, c[tile, rows[2], lane])) < limit)
        wrong = _add(wrong, _add(b3 >> 1, _times(on_c, c[tile, rows[3], lane])) < limit)
        lanes[_WRONG + lane] = wrong
        fewest = min(fewest, wrong)
    return int(fewest)


@_inlined
def _weigh_triples(tiles: Tiles, block: _Block, at: tuple[int, int, int], span: _Span) -> None:
    """Each lane's three weights, and its room for rounding."""
    head, middle, tile = at
    own_a, own_b = np.uint32(head - block.first_head), np.uint32(middle - block.first_middle)
    last, column = np.uint32(tile * _LANES), np.uint32(tile * _LANES - block.first_last)
    gap_a, top_a, top_b = tiles.gaps[head], tiles.largest[head], tiles.largest[middle]
    doubt = np.float32(3) * tiles.rounding * (gap_a + np.float32(2) * tiles.gaps[middle])
    doubt = doubt * (top_a + top_b + top_b) + np.float32(COLLINEAR)
    # From here on, gaps, variances and the covariance are what the head leaves of them.
    ab = block.ab[own_a, own_b]
    gap_b = tiles.gaps[middle] - ab * gap_a
    bb = np.float32(1) - ab * ab
    for lane in range(span[0], span[1]):
        ac = block.ac[own_a, column + lane]
        gap_c = tiles.gaps[last + lane] - ac * gap_a
        bc = block.bc[own_b, column + lane] - ab * ac
        cc = np.float32(1) - ac * ac
        on_b = cc * gap_b - bc * gap_c
        on_c = bb * gap_c - bc * gap_b
        on_a = top_a * ((bb * cc - bc * bc) * gap_a - ab * on_b - ac * on_c)
        on_b *= top_b
        on_c *= tiles.largest[last + lane]
        scale = np.float32(32_000) / (abs(on_a) + abs(on_b) + abs(on_c) + doubt)
        block.lanes[_ON_A + lane] = np.int32(on_a * scale)
        block.lanes[_ON_B + lane] = np.int32(on_b * scale)
        block.lanes[_ON_C + lane] = np.int32(on_c * scale)
        # Each of three products also loses up to 1.5 to the integers' own rounding.
        limit = np.float32(-6) - doubt * scale * np.float32(_TOP / 2**16)
        block.lanes[_LIMIT + lane] = np.int32(limit)
        block.lanes[_WRONG + lane] = 0


@_inlined
def _test_triples(
    tiles: Tiles, lanes: Integers, at: tuple[int, int, int], rows: _Four, span: _Span
) -> int:
    """As `_test_pairs`."""
    head, middle, tile = at
    a0, a1, a2, a3 = _four(tiles.values, head, rows)
    b0, b1, b2, b3 = _four(tiles.values, middle, rows)
    fewest = np.int16(2**15 - 1)
    for lane in range(span[0], span[1]):
        rule = lanes[_ON_A + lane], lanes[_ON_B + lane], lanes[_ON_C + lane], lanes[_LIMIT + lane]
        wrong = lanes[_WRONG + lane]
        # The compiler would widen values that are the same in every lane to 32 bits, and halve
        # the speed. It cannot see that this changes nothing.
        zero = wrong >> 15
        c = tiles.tiled
        wrong = _add(wrong, _is_wrong(rule, a0 ^ zero, b0 ^ zero, c[tile, rows[0], lane]))
        wrong = _add(wrong, _is_wrong(rule, a1 ^ zero, b1 ^ zero, c[tile, rows[1], lane]))
        wrong = _add(wrong, _is_wrong(rule, a2 ^ zero, b2 ^ zero, c[tile, rows[2], lane]))
        wrong = _add(wrong, _is_wrong(rule, a3 ^ zero, b3 ^ zero, c[tile, rows[3], lane]))
        lanes[_WRONG + lane] = wrong
        fewest = min(fewest, wrong)
    return int(fewest)


@_inlined
def _is_wrong(rule: _Four, a: int, b: int, c: int) -> bool:
    on_a, on_b, on_c, limit = rule
    return bool(_add(_add(_times(on_a, a), _times(on_b, b)), _times(on_c, c)) < limit)


@_inlined
def _four(values: Integers, feature: int, rows: _Four) -> _Four:
    r0, r1, r2, r3 = rows
    return values[feature, r0], values[feature, r1], values[feature, r2], values[feature, r3]


@_inlined
def _times(weight: int, value: int) -> np.int16:
    """The high half of the product, which is one instruction."""
    return np.int16(np.int32(weight * np.int16(value)) >> 16)


@_inlined
def _add(first: np.int16 | int, second: np.int16 | int) -> np.int16:
    """numba would widen the sum to 64 bits."""
    return np.int16(first + second)

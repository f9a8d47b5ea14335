"""A fast test that discards nearly all pairs and triples before they are scored.

A row that LDA gets wrong when trained on everything (2t + D <= 0) is wrong left out too, and that
margin is linear in the last feature. It is computed in single precision, with a bound on the
rounding, so a subset is discarded only if it is surely over the error budget.
"""

from collections.abc import Iterator

import numpy as np

from msnb._jit import kernel
from msnb.selection._loo import COLLINEAR, Problem

LANES = 256  # last features tested together
MIDDLES = 64  # second-to-last features that share each visit to those lanes
_BATCH = 100_000
_BUCKETS = 32


def tiles_of(problem: Problem) -> np.ndarray:
    """The residuals as (tile, row, lane), padded to whole tiles and to rows in fours."""
    p, n = problem.residuals.shape
    tiles = np.zeros((-(-p // LANES), n + -n % 4, LANES), dtype=np.float32)
    for start, tile in zip(range(0, p, LANES), tiles, strict=True):
        part = problem.residuals[start : start + LANES]
        tile[:n, : len(part)] = part.T
    return tiles


def survivors(
    problem: Problem, tiles: np.ndarray, heads: range | None, middles: range, budget: list[int]
) -> Iterator[np.ndarray]:
    """Batches of (head, middle, last), rising, or of (middle, last), that may be within budget.

    The caller may lower `budget[0]` between batches.
    """
    residuals, n = problem.residuals, len(problem.inflation)
    first_tile = middles.start // LANES
    tiles = tiles[first_tile:]

    def correlations(features: range) -> np.ndarray:
        return residuals[features.start : features.stop].astype(np.float32) @ tiles[:, :n]

    with_middles = correlations(middles)
    with_heads = np.zeros_like(with_middles[:, :1]) if heads is None else correlations(heads)
    head, stop = (-1, 0) if heads is None else (heads.start, heads.stop)
    found = np.empty((_BATCH + len(middles) * len(residuals), 3), dtype=np.int32)
    shared = residuals, problem.gaps, tiles, first_tile, with_heads, with_middles
    while head < stop:
        head, count = _screen(*shared, head, stop, middles.start, budget[0], found)
        for start in range(0, count, _BATCH):
            yield found[start : min(start + _BATCH, count), (heads is None) :]


@kernel(fastmath={"reassoc", "contract"})
def _prepare(
    residuals: np.ndarray,
    gaps: np.ndarray,
    head: int,
    middle: int,
    order: np.ndarray,
    terms: np.ndarray,
    constants: np.ndarray,
    work: np.ndarray,
) -> None:
    """Each row's margin and basis values under head and middle alone, worst rows first."""
    n, has_head, first = residuals.shape[1], 1.0 * (head >= 0), max(head, 0)
    overlap = 0.0
    for i in range(n):
        overlap += has_head * residuals[first, i] * residuals[middle, i]
    # A singular start gets so wide a rounding bound that scoring sees, and counts, every subset.
    scale = 1 / np.sqrt(max(1 - overlap**2, COLLINEAR**2))
    head_step = has_head * gaps[first]
    step = (gaps[middle] - overlap * head_step) * scale
    distance = head_step**2 + step**2
    per_bucket = 2 * np.sqrt(n / (distance + 1e-300))
    for i in range(n):
        work[1, i] = has_head * residuals[first, i]
        work[2, i] = (residuals[middle, i] - overlap * work[1, i]) * scale
        work[0, i] = 2 * (work[1, i] * head_step + work[2, i] * step) + distance
        work[3, i] = min(max(work[0, i] * per_bucket + 12, 0.0), _BUCKETS - 1.0)
    starts = work[4]
    starts[: _BUCKETS + 1] = 0
    for i in range(n):
        starts[int(work[3, i]) + 1] += 1
    for bucket in range(_BUCKETS):
        starts[bucket + 1] += starts[bucket]
    for i in range(n):
        place = int(starts[int(work[3, i])])
        starts[int(work[3, i])] += 1
        order[place] = i
        terms[place, 0], terms[place, 1], terms[place, 2] = work[0, i], work[1, i], work[2, i]
    for padding in range(n, len(order)):  # rows that can never count as errors
        order[padding], terms[padding, 0], terms[padding, 1], terms[padding, 2] = padding, 0, 0, 0
    rounding = (2e-6 + 2e-7 * np.sqrt(n)) * (1 + 3 * scale * has_head)
    reach = abs(head_step) + abs(step)
    constants[0], constants[1], constants[2], constants[3] = overlap, scale, head_step, step
    constants[4], constants[5], constants[6] = 2 * rounding, reach, 2 * reach + distance
    constants[7] = scale**2 * 100 * COLLINEAR >= 1


@kernel(fastmath=True)
def _screen(
    residuals: np.ndarray,
    gaps: np.ndarray,
    tiles: np.ndarray,
    first_tile: int,
    with_heads: np.ndarray,
    with_middles: np.ndarray,
    head: int,
    stop: int,
    first_middle: int,
    budget: int,
    found: np.ndarray,
) -> tuple[int, int]:
    """Screen heads until a batch of survivors is found. Returns the next head and their number."""
    (p, n), n_rows, n_middles = residuals.shape, tiles.shape[1], with_middles.shape[1]
    orders = np.empty((n_middles, n_rows), np.uint32)
    terms = np.empty((n_middles, n_rows, 3), np.float32)
    constants, work = np.empty((n_middles, 8), np.float32), np.empty((5, n + _BUCKETS + 1))
    last_gaps, wrong = np.zeros(len(tiles) * LANES, np.float32), np.empty(LANES, np.int32)
    last_gaps[: p - first_tile * LANES] = gaps[first_tile * LANES :]
    left = np.empty(LANES, np.float32)
    pull = np.empty(LANES, np.float32)
    lift = np.empty(LANES, np.float32)
    on_head, on_middle = np.empty(LANES, np.float32), np.empty(LANES, np.float32)
    one, count, over = np.float32(1), 0, np.int32(budget + 1)
    while head < stop and count < _BATCH:
        skipped, head_row = max(0, head + 1 - first_middle), with_heads.shape[1] - (stop - head)
        for m in range(skipped, n_middles):
            _prepare(
                residuals, gaps, head, first_middle + m, orders[m], terms[m], constants[m], work
            )
        for tile in range(len(tiles)):
            base, offset = (first_tile + tile) * LANES, np.uint64(tile * LANES)
            for m in range(skipped, n_middles):
                lowest, highest = np.int32(first_middle + m + 1 - base), np.int32(p - base)
                overlap, scale, head_step = constants[m, 0], constants[m, 1], constants[m, 2]
                step, rounding, reach = constants[m, 3], constants[m, 4], constants[m, 5]
                largest_margin, is_singular = constants[m, 6], constants[m, 7] > 0
                for j in range(LANES):
                    a, last_gap = with_heads[tile, head_row, j], last_gaps[offset + np.uint64(j)]
                    b = (with_middles[tile, m, j] - overlap * a) * scale
                    gap = last_gap - a * head_step - b * step
                    slack = largest_margin + (one + abs(gap)) * (reach + abs(last_gap)) + abs(gap)
                    left[j], pull[j] = one - a * a - b * b, gap + gap
                    on_head[j], on_middle[j] = (gap + gap) * a, (gap + gap) * b
                    lift[j] = gap * gap + rounding * slack
                    wrong[j] = 0 if (np.int32(j) >= lowest) & (np.int32(j) < highest) else over
                fewest = np.int32(0)
                for r in range(0, 0 if is_singular else n_rows, 4):
                    i0, i1 = orders[m, r], orders[m, r + 1]
                    i2, i3 = orders[m, r + 2], orders[m, r + 3]
                    m0, a0, b0 = terms[m, r, 0], terms[m, r, 1], terms[m, r, 2]
                    m1, a1, b1 = terms[m, r + 1, 0], terms[m, r + 1, 1], terms[m, r + 1, 2]
                    m2, a2, b2 = terms[m, r + 2, 0], terms[m, r + 2, 1], terms[m, r + 2, 2]
                    m3, a3, b3 = terms[m, r + 3, 0], terms[m, r + 3, 1], terms[m, r + 3, 2]
                    fewest = over
                    for j in range(LANES):
                        v, g, k, a, b = left[j], pull[j], lift[j], on_head[j], on_middle[j]
                        total = np.int32(
                            wrong[j]
                            + (m0 * v + g * tiles[tile, i0, j] + k < a0 * a + b0 * b)
                            + (m1 * v + g * tiles[tile, i1, j] + k < a1 * a + b1 * b)
                            + (m2 * v + g * tiles[tile, i2, j] + k < a2 * a + b2 * b)
                            + (m3 * v + g * tiles[tile, i3, j] + k < a3 * a + b3 * b)
                        )
                        wrong[j], fewest = total, min(fewest, total)
                    if fewest >= over:
                        break
                if fewest < over:
                    for j in range(LANES):
                        if wrong[j] < over:
                            found[count, 0], found[count, 1] = head, first_middle + m
                            found[count, 2] = base + j
                            count += 1
        head += 1
    return head, count

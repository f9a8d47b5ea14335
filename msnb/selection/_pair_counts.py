"""Counting pairs by their errors, where the chance census is better off without a full search.

A small study is counted in NumPy, in less time than numba takes to load. On a handful of subjects
so many pairs are near perfect that no screen helps, so a kernel counts their errors outright.
"""

from math import comb

import numpy as np

from msnb._fitting import Floats, Integers
from msnb._jit import kernel
from msnb.parallel import blocks, stop_if_abandoned
from msnb.selection._loo import SINGULAR, ScaledFeatures, score_quickly, score_subsets
from msnb.selection._sampling import subsets_at

_BLOCK = 150_000  # values that NumPy works on at a time
_BATCH = 1_000_000  # pairs between looks for an interrupt
_LANES = 512
_R, _GAP, _LEFT, _WRONG, _CLOSEST = range(0, 5 * _LANES, _LANES)  # where each array starts


def count_in_numpy(features: ScaledFeatures, max_errors: int) -> Integers:
    """Pairs by their errors: exact up to `max_errors`, and up to the fewest that any makes."""
    features = features.take(features.strongest_first())
    p, n = features.residuals.shape
    budget = _first_budget(features, max_errors)
    residuals = features.residuals * np.where(features.gaps < 0, -1, 1)[:, None]
    gaps = np.abs(features.gaps)
    values = (residuals + gaps[:, None] / 2).T.astype(np.float32, order="C")
    rounding = np.float32(1e-5) * np.abs(values).max(initial=0)
    survivors = [np.empty((0, 2), dtype=int)]
    for own in blocks(p, _BLOCK // (n * p + 1)):
        # A row that LDA gets wrong when trained on everything is wrong when left out too.
        later = slice(own.start, p)
        correlations = residuals[own] @ residuals[later].T
        on_first = gaps[own, None] - correlations * gaps[later]
        on_second = gaps[later] - correlations * gaps[own, None]
        is_clear = on_first > 1e-6 * gaps[own, None]
        ratio = np.divide(on_second, on_first, out=np.full_like(on_first, np.nan), where=is_clear)
        pulls = values[:, None, later] * ratio.astype(np.float32)  # by row, first and second
        is_wrong = pulls < -values[:, own, None] - rounding
        sure_errors = is_wrong.view(np.uint8).sum(axis=0, dtype=np.min_scalar_type(n))
        first, second = np.nonzero(sure_errors <= budget)
        survivors.append(np.column_stack([first, second])[first < second] + own.start)
    return _histogram(score_subsets(features, np.vstack(survivors)).errors, n)


def count_on_few_rows(features: ScaledFeatures, max_errors: int) -> Integers:
    """As `count_in_numpy`, by a kernel. Pairs that single precision leaves in doubt are scored."""
    features = features.take(features.strongest_first())
    p, n = features.residuals.shape
    budget = min(_first_budget(features, max_errors), n)
    counts = np.zeros(n + 1, dtype=np.int64)
    by_row = features.residuals.T.astype(np.float32, order="C")
    shared = by_row, features.gaps.astype(np.float32), features.inflation.astype(np.float32)
    lanes = np.empty(5 * _LANES, np.float32)
    doubtful = np.empty((_BATCH + p, 2), np.int32)
    for own in blocks(p, _BATCH // (p + 1)):
        stop_if_abandoned()
        count = _count(*shared, (own.start, own.stop), lanes, counts[: budget + 1], doubtful)
        counts += _histogram(score_quickly(features, doubtful[:count], bar=-1).errors, n)
    return counts


def _first_budget(features: ScaledFeatures, max_errors: int) -> int:
    """No pair matters that makes more errors than the best pair of strong features."""
    p, n = features.residuals.shape
    pairs = subsets_at(p, 2, slice(0, min(comb(p, 2), 200)), None)[:, ::-1]
    errors = score_subsets(features, pairs).errors
    return max(max_errors, int(errors[errors != SINGULAR].min(initial=n)))


def _histogram(errors: Integers, n: int) -> Integers:
    return np.bincount(errors[errors != SINGULAR], minlength=n + 1)


@kernel(fastmath=True)
def _count(
    by_row: Floats,
    gaps: Floats,
    inflation: Floats,
    firsts: tuple[int, int],
    lanes: Floats,
    counts: Integers,
    doubtful: Integers,
) -> int:
    """Add the clear pairs of these first features to `counts`. Returns how many are doubtful."""
    n_doubtful = 0
    for first in range(firsts[0], firsts[1]):
        for start in range(first + 1, len(gaps), _LANES):
            width = np.uint32(min(_LANES, len(gaps) - start))
            _fill_lanes(by_row, gaps, inflation, first, np.uint32(start), width, lanes)
            # Every term of the log-odds is within a few times this square, and rounding with it.
            doubt = np.float32(5e-5 * (1 + abs(gaps[first]) + abs(gaps[start])) ** 2)
            for errors in range(len(counts)):
                count = np.int32(0)
                for lane in range(width):
                    is_clear = lanes[_CLOSEST + lane] > doubt
                    is_match = lanes[_WRONG + lane] == np.float32(errors)
                    count = np.int32(count + (is_clear & is_match))
                counts[errors] += count
            has_doubt = False
            for lane in range(width):
                has_doubt |= lanes[_CLOSEST + lane] <= doubt
            if not has_doubt:
                continue
            for lane in range(width):
                if lanes[_CLOSEST + lane] <= doubt:
                    doubtful[n_doubtful, 0] = first
                    doubtful[n_doubtful, 1] = start + lane
                    n_doubtful += 1
    return n_doubtful


@kernel(forceinline=True, no_cpython_wrapper=True, fastmath=True)
def _fill_lanes(
    by_row: Floats,
    gaps: Floats,
    inflation: Floats,
    first: int,
    start: np.uint32,
    width: np.uint32,
    lanes: Floats,
) -> None:
    """Each second feature's errors, and how close any row comes to a tie or to being singular.

    The formula is that of `_loo`. Times the scatter that the first feature leaves of the second,
    it is a quadratic in what is left of the row's residual (e) and of the gap.
    """
    zero, one, two = np.float32(0), np.float32(1), np.float32(2)
    for lane in range(width):
        lanes[_R + lane] = zero
    for row in range(len(by_row)):
        z = by_row[row, first]
        for lane in range(width):
            lanes[_R + lane] += z * by_row[row, start + lane]
    step = gaps[first]
    for lane in range(width):
        r = lanes[_R + lane]
        lanes[_GAP + lane] = gaps[start + lane] - r * step
        lanes[_LEFT + lane] = one - r * r
        lanes[_WRONG + lane] = zero
        lanes[_CLOSEST + lane] = one
    for row in range(len(by_row)):
        z, c = by_row[row, first], inflation[row]
        h, t, D = z * z, z * step, step * step
        on_square, on_product, room = one - c * D - c * c, two + two * c * t, one - c * h
        alone = D + t * (two + c * t) + h * on_square
        for lane in range(width):
            gap, left = lanes[_GAP + lane], lanes[_LEFT + lane]
            e = by_row[row, start + lane] - z * lanes[_R + lane]
            top = alone * left + gap * (room * gap + on_product * e) + on_square * (e * e)
            bottom = room * left - c * (e * e)
            lanes[_WRONG + lane] += one if top < zero else zero
            lanes[_CLOSEST + lane] = min(lanes[_CLOSEST + lane], abs(top), bottom)

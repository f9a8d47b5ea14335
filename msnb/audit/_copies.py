"""Samples that are in a study twice."""

import numpy as np

from msnb._dataset import Dataset
from msnb._errors import listing
from msnb.audit._findings import CAUTION, NOT_CHECKED, PASSED, SERIOUS, Finding
from msnb.audit._tables import WIDE
from msnb.parallel import blocks, run_tasks

_NEIGHBOUR = 5  # "close" is under a quarter of the distance to the fifth nearest row


def find_copies(
    data: Dataset, scores: np.ndarray, n_jobs: int | None
) -> tuple[np.ndarray, Finding]:
    """Pairs of row positions that are copies, the second always a training row, and the finding.

    They are judged on prepared `scores`, since raw values are ruled by the largest feature.
    """
    if data.X.shape[1] < WIDE or data.is_training.sum() < _NEIGHBOUR + 2:
        message = f"It needs {WIDE} features and {_NEIGHBOUR + 2} samples."
        return np.empty((0, 2), dtype=int), Finding("copies", NOT_CHECKED, message)
    tasks = blocks(len(scores), 2_000_000 // len(scores))
    shared = scores, np.flatnonzero(data.is_training), scores[data.is_training]
    pairs = np.vstack(list(run_tasks(_close, tasks, shared, n_jobs=n_jobs, description="Copies")))
    both_train = data.is_training[pairs[:, 0]]
    pairs[both_train] = np.sort(pairs[both_train], axis=1)
    pairs = np.unique(pairs, axis=0)
    if data.groups is not None:
        pairs = pairs[data.groups[pairs[:, 0]] != data.groups[pairs[:, 1]]]
    if not len(pairs):
        return pairs, Finding("copies", PASSED, "No sample is a copy of another.")
    names = data.samples.index
    shown = listing([f"{names[min(pair)]} = {names[max(pair)]}" for pair in pairs], 20)
    message = (
        f"{len(pairs)} pair(s) of samples are copies or near copies: {shown}. Each pair stays on "
        "one side of every split, and a copy of a training sample is no part of the validation."
    )
    clashes = int((data.y[pairs[:, 0]] != data.y[pairs[:, 1]]).sum())
    if 0 < clashes < len(data.y) / 4:  # more would be a paired design
        message += f" In {clashes} the labels differ: check the file for a wrong label."
        return pairs, Finding("copies", SERIOUS, message)
    return pairs, Finding("copies", CAUTION, message)


def _close(block: slice, scores: np.ndarray, trained: np.ndarray, known: np.ndarray) -> np.ndarray:
    """For some rows, the pairs that they make with the `trained` rows, whose scores are `known`."""
    rows = np.arange(len(scores))[block]
    squares = -2 * scores[block] @ known.T
    squares += np.einsum("ij,ij->i", known, known)
    squares += np.einsum("ij,ij->i", scores[block], scores[block])[:, None]
    typical = squares.mean(axis=1)
    squares[np.isin(rows, trained), np.flatnonzero(np.isin(trained, rows))] = np.inf
    may_have_one = squares.min(axis=1) <= typical / 4  # which spares sorting most rows
    rows, squares = rows[may_have_one], squares[may_have_one]
    usual = np.partition(squares, _NEIGHBOUR - 1)[:, [_NEIGHBOUR - 1]]
    is_close = squares <= np.maximum(usual / 4**2, 1e-9)
    # A few links tie any number of identical rows together.
    is_close &= is_close.cumsum(axis=1) <= _NEIGHBOUR
    first, second = np.nonzero(is_close)
    return np.column_stack([rows[first], trained[second]])

"""What the tree grower takes, works in and gives."""

from typing import NamedTuple, Self

import numpy as np

from msnb._fitting import Floats, Integers
from msnb._jit import kernel

_MIXED = -1  # in place of a class


class SortedColumns(NamedTuple):
    """The training rows, with a row here for each feature."""

    values: Floats
    rows: Integers  # in the order of their values
    ranks: Integers  # of each row
    tops: Integers  # for each rank, the highest one with the same value
    runs: Integers  # each row's run of neighbours of one class, or of tied values of several

    @classmethod
    def of(cls, X: Floats, codes: Integers) -> Self:
        values = X.T.copy()
        rows = values.argsort().astype(np.uint32)
        columns = cls(values, rows, *np.empty((3, *rows.shape), np.uint32))
        _fill_ranks(columns, codes.astype(np.int64))
        return columns


class Rules(NamedTuple):
    """How a tree grows."""

    n_candidates: int  # features tried at each node
    least_to_split: int = 2
    least_in_leaf: int = 1
    most_nodes: int = 2**30
    deviance: bool = False


class Workspace(NamedTuple):
    """The grower's working arrays."""

    codes: Integers
    totals: Floats
    spans: Integers  # where each node's rows start and stop in `members`
    members: Integers
    candidates: Integers
    random_state: Integers
    shares: Floats  # boosting's weights
    weights: Integers
    packed: Integers  # a row's weight, in the high half of the bits if it is of class 1
    in_run: Integers  # the same, added up for each run; all zero between sweeps
    sums: Integers
    halves: Integers  # the same memory, as a sum for each class
    gains: Integers
    in_order: Integers
    bits: Integers
    on_left: Floats

    @classmethod
    def of(cls, codes: Integers, p: int, most_nodes: int, seed: int) -> Self:
        n, n_classes = len(codes), int(codes.max()) + 1
        sums = np.zeros(n + 8, np.int64)
        return cls(
            codes=codes.astype(np.uint32),
            totals=np.empty((most_nodes, n_classes)),
            spans=np.empty((most_nodes, 2), np.uint32),
            members=np.empty(n + 1, np.uint32),
            candidates=np.arange(p, dtype=np.uint32),
            random_state=np.array([seed], np.uint64),
            shares=np.full(n, 1 / n),
            weights=np.ones(n, np.int64),
            packed=np.empty(n, np.int64),
            in_run=np.zeros(n, np.int64),
            sums=sums,
            halves=sums.view(np.int32),
            gains=np.empty(n + 8, np.int32),
            in_order=np.empty(n, np.uint32),
            bits=np.zeros(n // 64 + 1, np.uint64),
            on_left=np.empty(n_classes),
        )


class Nodes(NamedTuple):
    """Trees, one after another. A node's children are `left` and `left + 1`; a leaf has left 0."""

    feature: Integers
    threshold: Floats
    left: Integers
    label: Integers

    @classmethod
    def empty(cls, count: int) -> Self:
        feature, left, label = np.empty((3, count), np.uint32)
        return cls(feature, np.empty(count), left, label)

    def first(self, count: int) -> "Nodes":
        return Nodes._make(each[:count].copy() for each in self)


class Grown(NamedTuple):
    """Some trees."""

    nodes: Nodes
    roots: Integers
    says: Floats  # in the vote
    importance: Floats  # each feature's total gain
    totals: Floats  # of each class's weight, in each node of the last tree

    def votes(self, X: Floats, n_labels: int) -> Floats:
        """For each row and label, the share of the vote."""
        votes = np.zeros((len(X), n_labels))
        X = np.require(X, None, ["C", "W"])  # any other layout would be compiled anew
        _add_votes(votes, self.nodes, self.roots, self.says, X, np.empty((2, len(X)), np.uint32))
        return votes / self.says.sum()


@kernel
def _fill_ranks(columns: SortedColumns, codes: Integers) -> None:
    values, rows = columns.values, columns.rows
    p, n = values.shape
    for feature in range(p):
        run, run_code = -1, _MIXED
        rank = 0
        while rank < n:
            first = rows[feature, rank]
            code = codes[first]
            top = rank
            while top + 1 < n and values[feature, rows[feature, top + 1]] == values[feature, first]:
                top += 1
                code = code if codes[rows[feature, top]] == code else _MIXED
            run += (code != run_code) | (code == _MIXED)
            run_code = code
            for tied in range(rank, top + 1):
                columns.ranks[feature, rows[feature, tied]] = tied
                columns.tops[feature, tied] = top
                columns.runs[feature, rows[feature, tied]] = run
            rank = top + 1


@kernel
def _add_votes(
    votes: Floats, nodes: Nodes, roots: Integers, says: Floats, X: Floats, work: Integers
) -> None:
    """All rows go down a tree level by level, so that no branch hangs on where one ends."""
    at, moving = work[0], work[1]  # each row's node, and the rows that are not yet in a leaf
    for tree in range(len(roots)):
        for row in range(len(X)):
            at[row] = roots[tree]
            moving[row] = row
        n_moving = np.uint32(len(X) if nodes.left[roots[tree]] else 0)
        while n_moving:
            count = np.uint32(0)
            for i in range(n_moving):
                own = moving[i]
                node = at[own]
                goes_right = X[own, nodes.feature[node]] > nodes.threshold[node]
                child = np.uint32(nodes.left[node] + goes_right)
                at[own] = child
                moving[count] = own
                count = np.uint32(count + (nodes.left[child] > 0))
            n_moving = count
        for row in range(len(X)):
            votes[row, nodes.label[at[row]]] += says[tree]

"""What the tree grower takes and what it gives: sorted columns, and trees that vote."""

from typing import NamedTuple, Self

import numpy as np

from msnb._fitting import Floats, Integers
from msnb._jit import kernel


class SortedColumns(NamedTuple):
    """The training rows, with a row here for each feature."""

    values: Floats
    rows: Integers  # in the order of their values
    ranks: Integers  # of each row
    tops: Integers  # for each rank, the highest one with the same value

    @classmethod
    def of(cls, X: Floats) -> Self:
        values = X.T.copy()
        rows = values.argsort().astype(np.uint32)
        ranks, tops = np.empty_like(rows), np.empty_like(rows)
        _fill_ranks(values, rows, ranks, tops)
        return cls(values, rows, ranks, tops)


class Nodes(NamedTuple):
    """Trees, one after another. A node's children are `left` and `left + 1`; a leaf has left 0."""

    feature: Integers
    threshold: Floats
    left: Integers
    label: Integers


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
def _fill_ranks(values: Floats, rows: Integers, ranks: Integers, tops: Integers) -> None:
    p, n = values.shape
    for feature in range(p):
        top, above = n - 1, np.inf
        for rank in range(n - 1, -1, -1):
            row = rows[feature, rank]
            if values[feature, row] < above:
                top, above = rank, values[feature, row]
            ranks[feature, row] = rank
            tops[feature, rank] = top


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

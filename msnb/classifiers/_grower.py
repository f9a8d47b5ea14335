"""The one tree grower, behind the tree, bagging, boosting and the forest.

Each feature is sorted once. A node puts its rows in a feature's order by setting a bit at each
row's rank and reading the bits back, so that nothing is sorted again.
"""

from typing import NamedTuple

import numpy as np

from msnb._jit import kernel

_GINI, _GINI_OF_TWO, _DEVIANCE = range(3)


class Ranked(NamedTuple):
    """The training rows, with a row here for each feature."""

    values: np.ndarray  # rising
    rows: np.ndarray  # behind each of those values
    ranks: np.ndarray  # of each row
    codes: np.ndarray

    @classmethod
    def of(cls, X: np.ndarray, codes: np.ndarray) -> "Ranked":
        values = X.T.copy()
        rows = values.argsort().astype(np.uint32)
        values.sort()
        ranks = np.empty_like(rows)
        np.put_along_axis(ranks, rows, np.arange(len(X), dtype=np.uint32), axis=1)
        return cls(values, rows, ranks, codes.astype(np.uint32))


class Rules(NamedTuple):
    n_candidates: int
    least_to_split: int = 2
    least_in_leaf: int = 1
    most_nodes: int = 2**30
    deviance: bool = False


class Nodes(NamedTuple):
    """Trees, a row for each. A node's children are `left` and `left + 1`; a leaf has left 0."""

    feature: np.ndarray
    threshold: np.ndarray
    left: np.ndarray
    label: np.ndarray

    @classmethod
    def empty(cls, n_trees: int, n_nodes: int) -> "Nodes":
        kinds = np.int32, np.float64, np.int32, np.int32
        return cls(*(np.zeros((n_trees, n_nodes), dtype=kind) for kind in kinds))


@kernel
def grow(
    data: Ranked,
    weights: np.ndarray,
    rules: Rules,
    rng: np.random.Generator,
    nodes: Nodes,
    tree: int,
    totals: np.ndarray,
    importance: np.ndarray,
) -> int:
    """Grow one tree on the rows with weight, and count its nodes. Fills their class `totals`."""
    values, _, ranks, codes = data
    n_features, n = values.shape
    n_classes = totals.shape[1]
    members, spans = np.empty(n, np.uint32), np.empty((len(totals), 2), np.int64)
    bits, in_order = np.zeros((n + 63) // 64, np.uint64), np.empty(n, np.uint32)
    candidates, on_left = np.arange(n_features), np.empty(n_classes)
    count = 0
    for row in range(n):
        members[count] = row
        count += weights[row] > 0
    spans[0, 0], spans[0, 1] = 0, count
    node, n_nodes = -1, 1
    while node + 1 < n_nodes:
        node += 1
        start, size = spans[node, 0], spans[node, 1] - spans[node, 0]
        rows, total = members[start : start + size], totals[node]
        total[:] = 0
        for i in range(size):
            total[codes[rows[i]]] += weights[rows[i]]
        weight, purity, label = 0.0, 0.0, 0
        for code in range(n_classes):
            weight += total[code]
            purity += _purity(total[code], rules.deviance)
            label = code if total[code] > total[label] else label
        nodes.label[tree, node], nodes.left[tree, node] = label, 0
        if size < rules.least_to_split or total[label] == weight or n_nodes >= rules.most_nodes:
            continue

        scan = data, weights, in_order, size, rules.least_in_leaf, total, on_left
        best, best_feature, below, above = 1e-12 * weight, -1, 0, 0
        for attempt in range(rules.n_candidates):
            if rules.n_candidates < n_features:
                pick = attempt + int(rng.random() * (n_features - attempt))
                candidates[attempt], candidates[pick] = candidates[pick], candidates[attempt]
            feature = candidates[attempt]
            _order(rows, ranks, feature, bits, in_order)
            # With its criterion as a constant, each call compiles to a tight loop.
            if rules.deviance:
                best, at = _best_cut(_DEVIANCE, scan, feature, weight, purity, best)
            elif n_classes == 2:
                best, at = _best_cut(_GINI_OF_TWO, scan, feature, weight, purity, best)
            else:
                best, at = _best_cut(_GINI, scan, feature, weight, purity, best)
            if at >= 0:
                best_feature, below, above = feature, in_order[at], in_order[at + 1]
                if not rules.deviance and best > weight - purity / weight:
                    break  # both sides are pure
        if best_feature < 0:
            continue

        low, high = values[best_feature, below], values[best_feature, above]
        nodes.threshold[tree, node] = (low + high) / 2 if (low + high) / 2 < high else low
        nodes.feature[tree, node], nodes.left[tree, node] = best_feature, n_nodes
        importance[best_feature] += best
        cut = 0
        for i in range(size):
            row = rows[i]
            rows[i], rows[cut] = rows[cut], row
            cut += ranks[best_feature, row] <= below
        spans[n_nodes, 0], spans[n_nodes, 1] = start, start + cut
        spans[n_nodes + 1, 0], spans[n_nodes + 1, 1] = start + cut, start + size
        n_nodes += 2
    return n_nodes


@kernel(forceinline=True)
def _best_cut(
    criterion: int, scan: tuple, feature: int, weight: float, purity: float, best: float
) -> tuple[float, int]:
    """The gain to beat after trying one feature's cuts, and the cut that raised it, or -1."""
    data, weights, in_order, size, least_in_leaf, total, on_left = scan
    unsplit = purity - _purity(weight, True) if criterion == _DEVIANCE else purity / weight
    left_weight, left_purity, right_purity = 0.0, 0.0, purity
    surplus, second_share, at = 0.0, total[1] / weight, -1
    for code in range(len(on_left)):
        on_left[code] = 0
    for i in range(size - least_in_leaf):
        rank = in_order[i]
        row = data.rows[feature, rank]
        code, moved = data.codes[row], weights[row]
        left_weight += moved
        right_weight = weight - left_weight
        bottom = left_weight * right_weight
        if criterion == _GINI_OF_TWO:
            surplus += moved * (code - second_share)
            top = 2 * weight * surplus * surplus
        else:
            left, right = on_left[code], total[code] - on_left[code]
            on_left[code] = left + moved
            if criterion == _GINI:
                left_purity += moved * (2 * left + moved)
                right_purity -= moved * (2 * right - moved)
                top = left_purity * right_weight + right_purity * left_weight - unsplit * bottom
            else:
                left_purity += _purity(left + moved, True) - _purity(left, True)
                right_purity += _purity(right - moved, True) - _purity(right, True)
                sides = _purity(left_weight, True) + _purity(right_weight, True)
                top, bottom = left_purity + right_purity - sides - unsplit, 1.0
        if (
            top > best * bottom
            and i + 1 >= least_in_leaf
            and data.values[feature, rank] < data.values[feature, in_order[i + 1]]
            and right_weight > 1e-9 * weight
        ):
            best, at = top / bottom + 1e-12 * weight, i  # so that the first of equals stays
    return best, at


@kernel(forceinline=True)
def _order(
    rows: np.ndarray, ranks: np.ndarray, feature: int, bits: np.ndarray, in_order: np.ndarray
) -> None:
    if len(rows) == len(in_order):
        for i in range(len(rows)):
            in_order[i] = i
        return
    for i in range(len(rows)):
        rank = np.uint64(ranks[feature, rows[i]])
        bits[rank >> np.uint64(6)] |= np.uint64(1) << (rank & np.uint64(63))
    count = np.uint64(0)
    for index in range(len(bits)):
        word, bits[index] = bits[index], 0
        while word:
            in_order[count] = np.uint64(64 * index) + np.uint64(
                (np.float64(word & (~word + np.uint64(1))).view(np.int64) >> 52) - 1023
            )
            word &= word - np.uint64(1)
            count += np.uint64(1)


@kernel
def _purity(weight: float, deviance: bool) -> float:
    if deviance:
        return weight * np.log(weight) if weight > 0 else 0.0
    return weight * weight


@kernel
def grow_on_bootstraps(
    data: Ranked,
    rules: Rules,
    rng: np.random.Generator,
    nodes: Nodes,
    totals: np.ndarray,
    importance: np.ndarray,
) -> int:
    """Fill every row of `nodes`, and return the size of the largest tree."""
    n, largest = len(data.codes), 0
    weights = np.empty(n)
    for tree in range(len(nodes.left)):
        weights[:] = 0
        for _ in range(n):
            weights[int(rng.random() * n)] += 1
        largest = max(largest, grow(data, weights, rules, rng, nodes, tree, totals, importance))
    return largest


@kernel
def boost(
    X: np.ndarray,
    data: Ranked,
    rules: Rules,
    rng: np.random.Generator,
    nodes: Nodes,
    totals: np.ndarray,
    importance: np.ndarray,
) -> np.ndarray:
    """Discrete AdaBoost for two classes. Returns each stump's say."""
    n = len(X)
    weights, says, wrong = np.full(n, 1 / n), np.zeros(len(nodes.left)), np.empty(n, np.bool_)
    for tree in range(len(says)):
        grow(data, weights, rules, rng, nodes, tree, totals, importance)
        error = 0.0
        for row in range(n):
            wrong[row] = nodes.label[tree, leaf(nodes, tree, X, row)] != data.codes[row]
            error += weights[row] * wrong[row]
        if error <= 0 or error >= 0.5:
            says[tree] = 1.0 if error <= 0 or tree == 0 else 0.0
            break
        boost = (1 - error) / error
        says[tree] = np.log(boost)
        for row in range(n):
            weights[row] *= (boost if wrong[row] else 1.0) / (1 - error + error * boost)
    return says


@kernel(inline="always")
def leaf(nodes: Nodes, tree: int, X: np.ndarray, row: int) -> int:
    node = 0
    while nodes.left[tree, node]:
        goes_right = X[row, nodes.feature[tree, node]] > nodes.threshold[tree, node]
        node = nodes.left[tree, node] + goes_right
    return node


@kernel
def tally(nodes: Nodes, says: np.ndarray, X: np.ndarray, n_labels: int) -> np.ndarray:
    """For each row and label, the total say of the trees that choose it."""
    votes = np.zeros((len(X), n_labels))
    for tree in range(len(says)):
        for row in range(len(X)):
            votes[row, nodes.label[tree, leaf(nodes, tree, X, row)]] += says[tree]
    return votes

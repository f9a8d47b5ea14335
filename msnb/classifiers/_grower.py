"""The one tree grower, behind the tree, bagging, boosting and the forest.

Each feature is sorted once, and a node finds a feature's best cut in one of three ways. In
general it puts its rows in order by setting a bit at each one's rank and reading the bits back.
For two classes by Gini, a large node sweeps over the runs of one class, and a tiny one compares
all pairs of rows; neither has a branch that the processor could mispredict.
"""

import numpy as np

from msnb._fitting import Floats, Integers
from msnb._jit import kernel
from msnb.classifiers._tree_arrays import Grown, Nodes, Rules, SortedColumns, Workspace

ALL_ROWS, BOOTSTRAPS, BOOSTING = range(3)  # how the rows are weighed for each tree
_WHOLE = 2**30  # the sum of the rows' weights, where they are not counts
_TIE = 1e-12  # of a node's weight: the first of equal cuts stays

_inlined = kernel(forceinline=True, no_cpython_wrapper=True)


def grow(
    columns: SortedColumns,
    codes: Integers,
    rules: Rules,
    weighing: int,
    n_trees: int,
    seed: int = 0,
) -> Grown:
    """Grow trees. Boosting may stop at fewer."""
    p, n = columns.values.shape
    most_nodes = min(2 * n, rules.most_nodes)
    nodes = Nodes.empty(n_trees * most_nodes)
    work = Workspace.of(codes, p, most_nodes, seed)
    roots, says, importance = np.empty(n_trees, np.uint32), np.ones(n_trees), np.zeros(p)
    n_trees, n_nodes = _grow_trees(columns, rules, nodes, work, weighing, roots, says, importance)
    totals = work.totals[: n_nodes - roots[n_trees - 1]]
    return Grown(nodes.first(n_nodes), roots[:n_trees], says[:n_trees], importance, totals)


@kernel
def _grow_trees(
    columns: SortedColumns,
    rules: Rules,
    nodes: Nodes,
    work: Workspace,
    weighing: int,
    roots: Integers,
    says: Floats,
    importance: Floats,
) -> tuple[int, int]:
    """Fill in the nodes and the last three arrays. Returns the numbers of trees and of nodes."""
    n_nodes = 0
    for tree in range(len(roots)):
        _weigh_rows(work, weighing)
        root = n_nodes
        roots[tree] = root
        n_nodes += 1
        node = root
        while node < n_nodes:
            own = node - root
            label, weight = _add_up(work, own)
            feature, below, gain = -1, 0, 0.0
            if work.totals[own, label] < weight and n_nodes - root < rules.most_nodes:
                feature, below, gain = _best_split(columns, rules, work, own, weight)
            nodes.label[node] = label
            nodes.feature[node] = max(feature, 0)
            nodes.threshold[node] = 0
            nodes.left[node] = 0
            if feature >= 0:
                nodes.threshold[node] = _divide(columns, work, own, n_nodes - root, feature, below)
                nodes.left[node] = n_nodes
                importance[feature] += gain
                n_nodes += 2
            node += 1
        if weighing == BOOSTING:
            error = _boost(columns, nodes, work, root)
            if error <= 0 or error >= 0.5:  # a perfect stump is the last, and so is a useless one
                says[tree] = 1 if error <= 0 or tree == 0 else 0
                return tree + 1, n_nodes
            says[tree] = np.log((1 - error) / error)
    return len(roots), n_nodes


@_inlined
def _weigh_rows(work: Workspace, weighing: int) -> None:
    """Give each row its weight, and put those that have any in the root."""
    n = len(work.codes)
    if weighing == BOOTSTRAPS:
        for row in range(n):
            work.weights[row] = 0
        for _ in range(n):
            work.weights[np.uint32(_random_below(n, work.random_state))] += 1
    count = np.uint32(0)
    for row in range(n):
        if weighing == BOOSTING:
            work.weights[row] = work.shares[row] * _WHOLE
        work.packed[row] = work.weights[row] << (32 if work.codes[row] else 0)
        work.members[count] = row
        count = np.uint32(count + (work.weights[row] > 0))
    work.spans[0, 0] = 0
    work.spans[0, 1] = count


@_inlined
def _boost(columns: SortedColumns, nodes: Nodes, work: Workspace, root: int) -> float:
    """Move half of the weight to the rows that this stump gets wrong. Returns its error."""
    is_wrong = work.in_order
    error = 0.0
    for row in range(len(is_wrong)):
        goes_right = columns.values[nodes.feature[root], row] > nodes.threshold[root]
        leaf = nodes.left[root] + goes_right if nodes.left[root] else root
        is_wrong[row] = nodes.label[leaf] != work.codes[row]
        error += work.shares[row] if is_wrong[row] else 0.0
    for row in range(len(is_wrong)):
        work.shares[row] /= 2 * error if is_wrong[row] else 2 * (1 - error)
    return error


@_inlined
def _add_up(work: Workspace, node: int) -> tuple[int, float]:
    """Fill in a node's class totals. Returns its heaviest class and its weight."""
    if len(work.on_left) == 2:
        both = 0
        for i in range(work.spans[node, 0], work.spans[node, 1]):
            both += work.packed[work.members[i]]
        work.totals[node, 0] = np.int32(both)
        work.totals[node, 1] = both >> 32
    else:
        for code in range(len(work.on_left)):
            work.totals[node, code] = 0
        for i in range(work.spans[node, 0], work.spans[node, 1]):
            row = work.members[i]
            work.totals[node, work.codes[row]] += work.weights[row]
    label = 0
    weight = 0.0
    for code in range(len(work.on_left)):
        weight += work.totals[node, code]
        label = code if work.totals[node, code] > work.totals[node, label] else label
    return label, weight


@_inlined
def _best_split(
    columns: SortedColumns, rules: Rules, work: Workspace, node: int, weight: float
) -> tuple[int, int, float]:
    """The best candidate feature, or -1; the highest rank that goes left; and the gain."""
    p, n = columns.values.shape
    start, stop = work.spans[node, 0], work.spans[node, 1]
    size = np.int64(stop) - np.int64(start)
    is_plain = len(work.on_left) == 2 and rules.least_in_leaf == 1 and not rules.deviance
    by_pairs = is_plain and size * size <= min(n, 900)
    by_sweep = is_plain and not by_pairs and size * 13 >= n
    totals = np.int32(work.totals[node, 0]), np.int32(work.totals[node, 1])
    unit = 2 / weight  # of the two quick ways' gains
    perfect = unit * totals[0] * totals[1] * (1 - 1e-6) if is_plain else np.inf
    best_feature, best_rank, best = -1, 0, _TIE * weight
    attempt = 0
    while attempt < rules.n_candidates and best < perfect and size >= rules.least_to_split:
        feature = _next_candidate(work, attempt, rules.n_candidates < p)
        if by_pairs:
            gain, rank = _cut_by_pairs(columns, work, feature, node, totals)
            gain *= unit
        elif by_sweep:
            gain, rank = _cut_by_sweep(columns, work, feature, node, totals, best / unit)
            gain *= unit
        else:
            _put_in_order(columns, work, feature, start, stop)
            gain, rank = _cut_in_order(columns, rules, work, feature, node, weight, best)
        if gain > best and rank >= 0:
            best_feature, best_rank, best = int(np.int64(feature)), rank, gain
        attempt += 1
    return best_feature, best_rank, best


@_inlined
def _next_candidate(work: Workspace, attempt: int, at_random: bool) -> int:
    if at_random:
        pick = attempt + _random_below(len(work.candidates) - attempt, work.random_state)
        chosen = work.candidates[pick]
        work.candidates[pick] = work.candidates[attempt]
        work.candidates[attempt] = chosen
    return work.candidates[attempt]


@_inlined
def _gini_gain(first: np.int32, second: np.int32, totals: tuple[np.int32, np.int32]) -> np.int32:
    """For two classes, from their weights on the left: a float's bits, which sort as it does."""
    left_0, right_0 = np.float32(first), np.float32(np.int32(totals[0] - first))
    left_1, right_1 = np.float32(second), np.float32(np.int32(totals[1] - second))
    surplus = left_0 * right_1 - left_1 * right_0
    sides = (left_0 + left_1) * (right_0 + right_1) + np.float32(1e-9)
    return np.float32(surplus * surplus / sides).view(np.int32)


@_inlined
def _cut_by_pairs(
    columns: SortedColumns,
    work: Workspace,
    feature: int,
    node: int,
    totals: tuple[np.int32, np.int32],
) -> tuple[float, int]:
    start = work.spans[node, 0]
    size = np.uint32(work.spans[node, 1] - start)
    for i in range(size):
        row = work.members[start + i]
        work.in_order[i] = columns.tops[feature, columns.ranks[feature, row]]
        work.sums[i] = work.packed[row]
    best = 0  # a gain above its rank, so that one comparison keeps both
    for i in range(size):
        on_left = 0
        for j in range(size):
            on_left += work.sums[j] & -np.int64(work.in_order[j] <= work.in_order[i])
        bits = _gini_gain(np.int32(on_left), np.int32(on_left >> 32), totals)
        best = max(best, int((np.int64(bits) << 32) | np.uint32(~work.in_order[i])))
    return np.float64(np.int32(best >> 32).view(np.float32)), ~best & 0xFFFFFFFF


@_inlined
def _cut_by_sweep(
    columns: SortedColumns,
    work: Workspace,
    feature: int,
    node: int,
    totals: tuple[np.int32, np.int32],
    best: float,
) -> tuple[float, int]:
    """The best cut is never inside a run of one class, so only their ends are tried."""
    n = len(work.codes)
    for i in range(work.spans[node, 0], work.spans[node, 1]):
        row = work.members[i]
        work.in_run[columns.runs[feature, row]] += work.packed[row]
    last = columns.runs[feature, columns.rows[feature, n - 1]]
    on_left = 0
    for run in range(last + 1):
        on_left += work.in_run[run]
        work.in_run[run] = 0
        work.sums[run] = on_left
    n_tried = (last + 7) & ~7  # whole vectors
    top = np.int32(0)
    for run in range(n_tried):
        bits = _gini_gain(work.halves[2 * run], work.halves[2 * run + 1], totals)
        bits = np.int32(bits & -np.int32(np.uint32(run) < last))
        work.gains[run] = bits
        top = max(top, bits)
    gain = np.float64(np.int32(top).view(np.float32))
    winner = np.uint32(0)
    while gain > best and work.gains[winner] < top:
        winner = np.uint32(winner + 1)
    n_left = np.int32(0)
    for each in range(n if gain > best else 0):
        n_left = np.int32(n_left + (columns.runs[feature, each] <= winner))
    return gain, int(n_left - 1)


@_inlined
def _put_in_order(
    columns: SortedColumns, work: Workspace, feature: int, start: int, stop: int
) -> None:
    """Fill `in_order` with the node's rising ranks."""
    one = np.uint64(1)
    for i in range(start, stop):
        rank = np.uint64(columns.ranks[feature, work.members[i]])
        work.bits[rank >> np.uint64(6)] |= one << (rank & np.uint64(63))
    count = np.uint64(0)
    for index in range(len(work.bits)):
        word = work.bits[index]
        work.bits[index] = 0
        while word:
            # The position of the lowest bit is its exponent as a float.
            exponent = (np.float64(word & (~word + one)).view(np.int64) >> 52) - 1023
            work.in_order[count] = 64 * index + exponent
            word &= word - one
            count += one


@_inlined
def _cut_in_order(
    columns: SortedColumns,
    rules: Rules,
    work: Workspace,
    feature: int,
    node: int,
    weight: float,
    best: float,
) -> tuple[float, int]:
    """The gain of the feature's best cut and the rank below it, if that beats `best`."""
    on_left, on_right = 0.0, 0.0  # each side's purity
    for code in range(len(work.on_left)):
        work.on_left[code] = 0
        on_right += _purity(work.totals[node, code], rules.deviance)
    unsplit = on_right - _purity(weight, True) if rules.deviance else on_right / weight
    left_weight, best_rank = 0.0, 0
    for i in range(np.int64(work.spans[node, 1] - work.spans[node, 0]) - rules.least_in_leaf):
        rank = work.in_order[i]
        row = columns.rows[feature, rank]
        code, moved = work.codes[row], np.float64(work.weights[row])
        left = work.on_left[code]
        right = work.totals[node, code] - left
        work.on_left[code] = left + moved
        left_weight += moved
        right_weight = weight - left_weight
        if rules.deviance:
            on_left += _purity(left + moved, True) - _purity(left, True)
            on_right += _purity(right - moved, True) - _purity(right, True)
            sides = _purity(left_weight, True) + _purity(right_weight, True)
            top, bottom = on_left + on_right - sides - unsplit, 1.0
        else:
            on_left += moved * (2 * left + moved)
            on_right -= moved * (2 * right - moved)
            bottom = left_weight * right_weight
            top = on_left * right_weight + on_right * left_weight - unsplit * bottom
        if (
            top > best * bottom
            and i + 1 >= rules.least_in_leaf
            and columns.tops[feature, rank] < work.in_order[i + 1]
        ):
            best, best_rank = top / bottom + _TIE * weight, int(np.int64(rank))
    return best, best_rank


@_inlined
def _purity(weight: float, deviance: bool) -> float:
    if deviance:
        return weight * np.log(weight) if weight > 0 else 0.0
    return weight * weight


@_inlined
def _divide(
    columns: SortedColumns, work: Workspace, node: int, child: int, feature: int, below: int
) -> float:
    """Share a node's rows between a child and the next. Returns the threshold between them."""
    start, stop = work.spans[node, 0], work.spans[node, 1]
    n_left, n_right = np.uint64(0), np.uint64(0)
    highest, lowest = 0, len(work.in_order)  # rank, on the left and on the right
    for i in range(start, stop):
        row = work.members[i]
        rank = int(np.int64(columns.ranks[feature, row]))
        work.members[start + n_left] = row
        work.in_order[n_right] = row
        n_left += np.uint64(rank <= below)
        n_right += np.uint64(rank > below)
        all_if_right = (below - rank) >> 63  # an `if` here would be mispredicted half of the time
        highest = max(highest, rank & ~all_if_right)
        lowest = min(lowest, (rank | ~all_if_right) & 0xFFFFFFFF)
    middle = start + n_left
    for i in range(n_right):
        work.members[middle + i] = work.in_order[i]
    work.spans[child, 0], work.spans[child, 1] = start, middle
    work.spans[child + 1, 0], work.spans[child + 1, 1] = middle, stop
    low = columns.values[feature, columns.rows[feature, highest]]
    high = columns.values[feature, columns.rows[feature, lowest]]
    halfway = (low + high) / 2
    return halfway if halfway < high else low


@_inlined
def _random_below(count: int, state: Integers) -> int:
    """By SplitMix64, which takes a fraction of the time of a call to NumPy's generator."""
    state[0] += np.uint64(0x9E3779B97F4A7C15)
    bits = (state[0] ^ (state[0] >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    bits = (bits ^ (bits >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return int(np.int64(((bits >> np.uint64(32)) * np.uint64(count)) >> np.uint64(32)))

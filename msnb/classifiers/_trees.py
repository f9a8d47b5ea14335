"""Classification trees, alone and in ensembles, with the defaults of their R originals."""

from math import isqrt

import numpy as np

from msnb._errors import check_choice, check_count
from msnb._fitting import Floats, Integers
from msnb.classifiers._base import ProbabilityClassifier
from msnb.classifiers._grower import ALL_ROWS, BOOSTING, BOOTSTRAPS, grow
from msnb.classifiers._tree_arrays import Rules, SortedColumns


class Tree(ProbabilityClassifier):
    """One classification tree, grown and pruned as by R's `rpart`.

    Parameters
    ----------
    criterion : {"gini", "deviance"}
        The impurity that each split lowers.
    min_split, min_leaf : int
        The fewest rows in a node that is split, and in a leaf.
    complexity : float
        A subtree stays if it saves more than this share of the root's errors for each split in it.
    """

    def __init__(
        self,
        criterion: str = "gini",
        min_split: int = 20,
        min_leaf: int = 7,
        complexity: float = 0.01,
    ) -> None:
        self.criterion = criterion
        self.min_split = min_split
        self.min_leaf = min_leaf
        self.complexity = complexity

    def _fit(self, X: Floats, codes: Integers) -> None:
        check_choice("criterion", self.criterion, ("gini", "deviance"))
        check_count("min_leaf", self.min_leaf)
        by_deviance = self.criterion == "deviance"
        rules = Rules(X.shape[1], int(self.min_split), int(self.min_leaf), deviance=by_deviance)
        self.trees_ = grow(SortedColumns.of(X, codes), codes, rules, ALL_ROWS, n_trees=1)
        totals = self.trees_.totals
        self._prune(errors=totals.sum(axis=1) - totals.max(axis=1))
        self.trees_.nodes.label[:] = np.arange(len(totals))  # its own row of `shares_`
        self.shares_ = totals / totals.sum(axis=1, keepdims=True)

    def _prune(self, errors: Floats) -> None:
        left = self.trees_.nodes.left
        price = self.complexity * errors[0]
        costs = errors.copy()
        for node in np.flatnonzero(left)[::-1]:
            if_split = costs[left[node]] + costs[left[node] + 1] + price
            if if_split < costs[node] - 1e-9:
                costs[node] = if_split
            else:
                left[node] = 0

    def _scores(self, X: Floats) -> Floats:
        return self.trees_.votes(X, len(self.shares_)) @ self.shares_


class Forest(ProbabilityClassifier):
    """Breiman's random forest: unpruned trees that try floor(sqrt(p)) features at each node.

    Parameters
    ----------
    n_trees : int
        More make the votes steadier.
    random_state : int, optional
        Seeds the bootstrap samples and the choice of features.

    Attributes
    ----------
    feature_importances_ : ndarray of shape (n_features,)
        Each feature's share of the fall in Gini impurity.
    """

    def __init__(self, n_trees: int = 500, random_state: int | None = None) -> None:
        self.n_trees = n_trees
        self.random_state = random_state

    def _n_candidates(self, n_features: int) -> int:
        return isqrt(n_features)

    def _fit(self, X: Floats, codes: Integers) -> None:
        check_count("n_trees", self.n_trees)
        seed = int(np.random.default_rng(self.random_state).integers(2**63))
        rules = Rules(self._n_candidates(X.shape[1]))
        self.trees_ = grow(SortedColumns.of(X, codes), codes, rules, BOOTSTRAPS, self.n_trees, seed)
        gains = self.trees_.importance
        self.feature_importances_ = gains / (gains.sum() or 1)

    def _scores(self, X: Floats) -> Floats:
        return self.trees_.votes(X, len(self.classes_))


class Bagging(Forest):
    """Unpruned trees on bootstrap samples, as R's `ipred::bagging`.

    Parameters
    ----------
    n_trees : int
        More make the votes steadier.
    random_state : int, optional
        Seeds the bootstrap samples.
    """

    def __init__(self, n_trees: int = 25, random_state: int | None = None) -> None:
        super().__init__(n_trees, random_state)

    def _n_candidates(self, n_features: int) -> int:
        return n_features


class Boosting(ProbabilityClassifier):
    """Freund and Schapire's discrete AdaBoost, on stumps.

    With more than two classes, each is boosted against the rest: a stump can name only two, and
    boosting them on all at once (SAMME) may cycle.

    Parameters
    ----------
    n_rounds : int
        The most stumps. More fit the training rows more closely.
    """

    def __init__(self, n_rounds: int = 100) -> None:
        self.n_rounds = n_rounds

    def _fit(self, X: Floats, codes: Integers) -> None:
        check_count("n_rounds", self.n_rounds)
        columns = SortedColumns.of(X, codes)
        stump = Rules(X.shape[1], most_nodes=3)
        self.boosters_ = []
        for code in [1] if len(self.classes_) == 2 else range(len(self.classes_)):
            against_rest = (codes == code).astype(int)
            self.boosters_.append(grow(columns, against_rest, stump, BOOSTING, self.n_rounds))

    def _scores(self, X: Floats) -> Floats:
        votes = [each.votes(X, 2) for each in self.boosters_]
        if len(votes) == 1:
            return votes[0]
        shares = np.column_stack([each[:, 1] for each in votes]) + 1e-12  # all may say "the rest"
        return shares / shares.sum(axis=1, keepdims=True)

"""Classification trees, alone and in ensembles, with the defaults of their R originals."""

from math import isqrt

import numpy as np

from msnb._errors import check_choice, check_count
from msnb.classifiers._base import ProbabilityClassifier
from msnb.classifiers._grower import Nodes, Ranked, Rules, boost, grow, grow_on_bootstraps, tally


class Tree(ProbabilityClassifier):
    """One tree as `rpart` grows it, by "gini" or "deviance", and pruned from the leaves.

    A subtree stays if it saves more than `complexity` of the root's errors for each split in it.
    """

    def __init__(
        self,
        criterion: str = "gini",
        min_split: int = 20,
        min_leaf: int = 7,
        complexity: float = 0.01,
    ) -> None:
        self.criterion, self.complexity = criterion, complexity
        self.min_split, self.min_leaf = min_split, min_leaf

    def _fit(self, X: np.ndarray, codes: np.ndarray) -> None:
        check_choice("criterion", self.criterion, ("gini", "deviance"))
        check_count("min_leaf", self.min_leaf)
        n, p = X.shape
        rules = Rules(p, self.min_split, self.min_leaf, deviance=self.criterion == "deviance")
        nodes, totals = Nodes.empty(1, 2 * n), np.empty((2 * n, len(self.classes_)))
        unused = np.random.default_rng(0)
        size = grow(Ranked.of(X, codes), np.ones(n), rules, unused, nodes, 0, totals, np.zeros(p))
        totals, children = totals[:size], nodes.left[0]
        cost = totals.sum(axis=1) - totals.max(axis=1)
        price = self.complexity * cost[0]
        for node in np.flatnonzero(children)[::-1]:
            split = cost[children[node]] + cost[children[node] + 1] + price
            if split < cost[node] - 1e-9:
                cost[node] = split
            else:
                children[node] = 0
        nodes.label[0] = np.arange(2 * n)  # a leaf answers with its own row of `shares_`
        self.nodes_, self.shares_ = nodes, totals / totals.sum(axis=1, keepdims=True)

    def _scores(self, X: np.ndarray) -> np.ndarray:
        return tally(self.nodes_, np.ones(1), X, len(self.shares_)) @ self.shares_


class _Vote(ProbabilityClassifier):
    """Trees that each cast a hard vote. The scores are shares of the vote."""

    nodes_: Nodes
    says_: np.ndarray

    def _scores(self, X: np.ndarray) -> np.ndarray:
        return tally(self.nodes_, self.says_, X, len(self.classes_)) / self.says_.sum()


class Forest(_Vote):
    """Breiman's random forest: unpruned trees that try floor(sqrt(p)) features at each node."""

    def __init__(self, n_trees: int = 500, random_state: int | None = None) -> None:
        self.n_trees, self.random_state = n_trees, random_state

    def _n_candidates(self, n_features: int) -> int:
        return isqrt(n_features)

    def _fit(self, X: np.ndarray, codes: np.ndarray) -> None:
        check_count("n_trees", self.n_trees)
        n, p = X.shape
        nodes, totals = Nodes.empty(self.n_trees, 2 * n), np.empty((2 * n, len(self.classes_)))
        rules, rng = Rules(self._n_candidates(p)), np.random.default_rng(self.random_state)
        gains = np.zeros(p)
        largest = grow_on_bootstraps(Ranked.of(X, codes), rules, rng, nodes, totals, gains)
        self.nodes_ = Nodes(*(part[:, :largest].copy() for part in nodes))
        self.says_, self.feature_importances_ = np.ones(self.n_trees), gains / (gains.sum() or 1)


class Bagging(Forest):
    """Unpruned trees on bootstrap samples, as `ipred::bagging`."""

    def __init__(self, n_trees: int = 25, random_state: int | None = None) -> None:
        super().__init__(n_trees, random_state)

    def _n_candidates(self, n_features: int) -> int:
        return n_features


class Boosting(_Vote):
    """Discrete AdaBoost on stumps."""

    def __init__(self, n_rounds: int = 100) -> None:
        self.n_rounds = n_rounds

    def _fit(self, X: np.ndarray, codes: np.ndarray) -> None:
        check_count("n_rounds", self.n_rounds)
        p, unused = X.shape[1], np.random.default_rng(0)
        self.nodes_, totals = Nodes.empty(self.n_rounds, 3), np.empty((3, len(self.classes_)))
        stump = Rules(p, most_nodes=3)
        self.says_ = boost(X, Ranked.of(X, codes), stump, unused, self.nodes_, totals, np.zeros(p))

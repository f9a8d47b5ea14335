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


class Forest(ProbabilityClassifier):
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
        self.feature_importances_ = gains / (gains.sum() or 1)

    def _scores(self, X: np.ndarray) -> np.ndarray:
        n_trees = len(self.nodes_.left)
        return tally(self.nodes_, np.ones(n_trees), X, len(self.classes_)) / n_trees


class Bagging(Forest):
    """Unpruned trees on bootstrap samples, as `ipred::bagging`."""

    def __init__(self, n_trees: int = 25, random_state: int | None = None) -> None:
        super().__init__(n_trees, random_state)

    def _n_candidates(self, n_features: int) -> int:
        return n_features


class Boosting(ProbabilityClassifier):
    """Discrete AdaBoost on stumps, for each class against the rest if there are more than two.

    A stump can name only two classes, and boosting them on all at once (SAMME) may cycle.
    """

    def __init__(self, n_rounds: int = 100) -> None:
        self.n_rounds = n_rounds

    def _fit(self, X: np.ndarray, codes: np.ndarray) -> None:
        check_count("n_rounds", self.n_rounds)
        ranked, p, unused = Ranked.of(X, codes), X.shape[1], np.random.default_rng(0)
        stump, totals = Rules(p, most_nodes=3), np.empty((3, 2))
        self.boosters_ = []
        for code in [1] if len(self.classes_) == 2 else range(len(self.classes_)):
            nodes, own = Nodes.empty(self.n_rounds, 3), (codes == code).astype(np.uint32)
            says = boost(X, ranked._replace(codes=own), stump, unused, nodes, totals, np.zeros(p))
            self.boosters_.append((nodes, says))

    def _scores(self, X: np.ndarray) -> np.ndarray:
        votes = [tally(nodes, says, X, 2) / says.sum() for nodes, says in self.boosters_]
        if len(votes) == 1:
            return votes[0]
        shares = np.column_stack([each[:, 1] for each in votes]) + 1e-12  # all may say "the rest"
        return shares / shares.sum(axis=1, keepdims=True)

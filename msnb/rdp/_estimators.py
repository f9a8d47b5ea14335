"""The mapping as a scikit-learn transformer, and classification in the plane."""

from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.utils import ClassifierTags

from msnb._errors import InputError, check_choice, check_count
from msnb._fitting import TwoClasses, checked_classes, checked_rows
from msnb.classifiers import MarginClassifier
from msnb.rdp._census import Candidates, score_pairs
from msnb.rdp._distances import Metric, embed
from msnb.rdp._projection import separate

_GOOD_PAIRS = 0.1  # the share of the census from which a second axis is taken


class RDPMap(TransformerMixin, BaseEstimator):
    """Map rows by their distances to references that are chosen from the training rows.

    references: "best", the census' pair at this `rank`; "centroids" of all classes;
        "unsupervised", the pair along whose axis the rows spread most, with no use of labels;
        "orthogonal", which gives positions on the best pair's axis and on the good axis most
        nearly at right angles to it; or positions of training rows.
    """

    def __init__(
        self, references: Any = "best", metric: str = "euclidean", alpha: float = 0.5, rank: int = 0
    ) -> None:
        self.references, self.metric, self.alpha, self.rank = references, metric, alpha, rank

    def fit(self, X: Any, y: Any = None) -> Self:
        rule = self._rule()
        check_choice(
            "rule for references",
            rule,
            ("best", "centroids", "unsupervised", "orthogonal", "given"),
        )
        check_count("rank", self.rank, least=0)
        if y is None and not self._needs_labels():
            X = checked_rows(self, X, fitting=True)
            every = np.ones(len(X), dtype=bool)
            self.metric_ = Metric.fit(self.metric, self.alpha, X, every, every)
        else:
            X, codes = checked_classes(self, X, y)
            if len(self.classes_) > 2 and self._needs_two_classes():
                raise InputError(
                    f"These references or this metric need two classes, not {len(self.classes_)}. "
                    "Use references='centroids', or put the pipeline inside PairClassifier."
                )
            self.metric_ = Metric.fit(self.metric, self.alpha, X, codes == 0, codes == 1)
        if rule == "given":
            self.references_ = X[list(self.references)]
        elif rule == "unsupervised":
            self.references_ = X[_widest_axis(self.metric_.from_rows(X, np.arange(len(X))) ** 2)]
        elif rule == "centroids":
            self.references_ = np.array(
                [X[codes == code].mean(axis=0) for code in np.unique(codes)]
            )
        else:
            self.references_ = self._from_census(X, codes == 1)
        return self

    def transform(self, X: Any) -> np.ndarray:
        X = checked_rows(self, X)
        if self._rule() != "orthogonal":
            return self._embed(X, self.references_)
        return np.column_stack(
            [self._embed(X, pair)[:, 0] for pair in np.split(self.references_, 2)]
        )

    def _embed(self, X: np.ndarray, references: np.ndarray) -> np.ndarray:
        between = self.metric_.between
        return embed(between(X, references), between(references, references))[0]

    def _rule(self) -> str:
        return self.references if isinstance(self.references, str) else "given"

    def _needs_two_classes(self) -> bool:
        return self._rule() in ("best", "orthogonal") or self.metric == "anderson-bahadur"

    def _needs_labels(self) -> bool:
        return self._rule() == "centroids" or self._needs_two_classes()

    def _from_census(self, X: np.ndarray, is_second: np.ndarray) -> np.ndarray:
        train = np.ones(len(X), dtype=bool)
        candidates = Candidates.of(X, is_second, train, self.metric_, 1)
        pairs = score_pairs(candidates, is_second, train)[["first", "second"]].to_numpy()
        a, b = chosen = pairs[min(self.rank, len(pairs) - 1)]
        if self._rule() == "orthogonal":
            points = candidates.pool[candidates.rows]
            good = pairs[: max(2, int(_GOOD_PAIRS * len(pairs)))]
            from_a, from_b = self.metric_.between(points[[a, b]], points) ** 2
            along = np.diff((from_a - from_b)[good])[:, 0]
            lengths = candidates.across[good[:, 0], good[:, 1] - candidates.n_first]
            chosen = np.append(chosen, good[np.argmin(np.abs(along) / np.maximum(lengths, 1e-300))])
        return candidates.pool[candidates.rows[chosen]]

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.target_tags.required = self._needs_labels()
        if self._needs_two_classes():
            tags.classifier_tags = ClassifierTags(multi_class=False)
        return tags


def _widest_axis(squares: np.ndarray) -> list[int]:
    if len(squares) < 2:
        raise InputError("References need two samples, and there is 1 sample.")
    covariance = np.cov(squares)
    spread = np.diag(covariance)[:, None] + np.diag(covariance) - 2 * covariance
    variance = np.divide(
        spread, squares, out=np.zeros_like(spread), where=squares > 1e-12 * squares.max()
    )
    return list(np.divmod(variance.argmax(), len(squares)))


class RDPClassifier(TwoClasses, MarginClassifier):
    """A straight separator in the plane of `RDPMap`, placed as `project` places it.

    leave_two_out: place it without the reference samples, which lie on the right side for free.
    """

    def __init__(
        self,
        references: Any = "best",
        metric: str = "euclidean",
        alpha: float = 0.5,
        beta: float | None = None,
        rotation: float | str = 0.0,
        rank: int = 0,
        leave_two_out: bool = False,
    ) -> None:
        self.references, self.metric, self.alpha, self.beta = references, metric, alpha, beta
        self.rotation, self.rank, self.leave_two_out = rotation, rank, leave_two_out

    def _fit(self, X: np.ndarray, codes: np.ndarray) -> None:
        self.map_ = RDPMap(self.references, self.metric, self.alpha, self.rank).fit(X, codes)
        references, rows = self.map_.references_, np.ones(len(X), dtype=bool)
        if self.leave_two_out and np.bincount(codes).min() > len(references):
            rows = ~np.any([(point == X).all(axis=1) for point in references], axis=0)
        sides = [None, None] if self.map_._rule() in ("given", "unsupervised") else [0, 1]
        length = self.map_.metric_.between(references[:1], references[1:2])[0, 0]
        coordinates = self.map_.transform(X[rows])
        self.separator_ = separate(
            coordinates, codes[rows] == 1, sides, length, self.beta, self.rotation
        )
        self.scale_ = (coordinates @ self.separator_.normal).std() or 1.0

    def _scores(self, X: np.ndarray) -> np.ndarray:
        sides = (self.separator_.side(self.map_.transform(X)) / self.scale_).clip(-1e6, 1e6)
        return np.column_stack([-sides, sides]) / 2

"""The mapping as a scikit-learn transformer, and classification in the plane."""

from collections.abc import Sequence
from typing import Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.utils import ClassifierTags, Tags

from msnb._errors import InputError, check_choice, check_count
from msnb._fitting import TwoClasses, checked_classes, checked_rows
from msnb.classifiers import MarginClassifier
from msnb.rdp._candidates import Candidates, score_pairs
from msnb.rdp._distances import Metric, embed
from msnb.rdp._separators import place_separator

_RULES = ("best", "centroids", "unsupervised", "orthogonal", "given")
_GOOD_PAIRS = 0.1  # the share of the census from which a second axis is taken


class RDPMap(TransformerMixin, BaseEstimator):
    """Map rows by their distances to references that are chosen from the training rows.

    Parameters
    ----------
    references : str or sequence of int
        "best", the pair of the `census` at this `rank`; "centroids" of all classes;
        "unsupervised", the pair along whose axis the rows spread most, with no use of labels;
        "orthogonal", which gives positions on the best pair's axis and on the good axis most
        nearly at right angles to it (slide 76); or positions of training rows.
    metric, alpha
        The distance, as for `project`.
    rank : int
        Which pair of the census to take; 0 is the best.

    Attributes
    ----------
    references_ : ndarray
        The chosen references, in rows.

    Examples
    --------
    >>> RDPMap([0, 1]).fit_transform([[0, 0], [0, 5], [4, 3]]).round(6)[2]
    array([3., 4.])
    """

    def __init__(
        self,
        references: str | Sequence[int] = "best",
        metric: str = "euclidean",
        alpha: float = 0.5,
        rank: int = 0,
    ) -> None:
        self.references = references
        self.metric = metric
        self.alpha = alpha
        self.rank = rank

    def fit(self, X: ArrayLike, y: ArrayLike | None = None) -> Self:
        """Choose the references from the rows `X`, and their classes `y` if the rule needs them."""
        rule = self._rule()
        check_choice("rule for references", rule, _RULES)
        check_count("rank", self.rank, least=0)
        if y is None and not self._needs_labels():
            rows = checked_rows(self, X, fitting=True)
            codes = np.zeros(len(rows), dtype=int)
        else:
            rows, codes = checked_classes(self, X, y)  # type: ignore[arg-type]  # it refuses None
        if codes.max() > 1 and self._needs_two_classes():
            raise InputError(
                f"These references or this metric need two classes, not {len(self.classes_)}. "
                "Use references='centroids', or put the pipeline inside PairClassifier."
            )
        self.metric_ = Metric.fit(self.metric, self.alpha, rows, codes == 0, codes == 1)
        if rule == "given":
            self.references_ = rows[np.asarray(self.references)]
        elif rule == "unsupervised":
            distances = self.metric_.from_rows(rows, np.arange(len(rows)))
            self.references_ = rows[_widest_axis(distances**2)]
        elif rule == "centroids":
            means = [rows[codes == code].mean(axis=0) for code in np.unique(codes)]
            self.references_ = np.array(means)
        else:
            self.references_ = self._from_census(rows, codes == 1)
        return self

    def transform(self, X: ArrayLike) -> np.ndarray:
        """The coordinates of the rows `X`."""
        rows = checked_rows(self, X)
        if self._rule() != "orthogonal":
            return self._embed(rows, self.references_)
        pairs = np.split(self.references_, 2)
        return np.column_stack([self._embed(rows, pair)[:, 0] for pair in pairs])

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
        chosen = pairs[min(self.rank, len(pairs) - 1)]
        points = candidates.pool[candidates.rows]
        if self._rule() != "orthogonal":
            return points[chosen]
        good = pairs[: max(2, int(_GOOD_PAIRS * len(pairs)))]
        from_first, from_second = self.metric_.between(points[chosen], points) ** 2
        along = from_first - from_second  # each candidate's place on the chosen axis, scaled
        lengths = candidates.across[good[:, 0], good[:, 1] - candidates.n_first]
        cosines = np.abs(along[good[:, 1]] - along[good[:, 0]]) / np.maximum(lengths, 1e-300)
        return points[np.append(chosen, good[cosines.argmin()])]

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.target_tags.required = self._needs_labels()
        if self._needs_two_classes():
            tags.classifier_tags = ClassifierTags(multi_class=False)
        return tags


def _widest_axis(squares: np.ndarray) -> list[int]:
    """The two rows along whose axis all rows vary most, from their squared distances."""
    if len(squares) < 2:
        raise InputError("References need two samples, and there is 1 sample.")
    covariance = np.cov(squares)
    spread = np.diag(covariance)[:, None] + np.diag(covariance) - 2 * covariance
    apart = squares > 1e-12 * squares.max()
    variance = np.divide(spread, squares, out=np.zeros_like(spread), where=apart)
    return list(np.divmod(variance.argmax(), len(squares)))


class RDPClassifier(TwoClasses, MarginClassifier):
    """A straight separator in the plane of `RDPMap`, placed as `project` places it (slide 76).

    Parameters
    ----------
    references, metric, alpha, rank
        As for `RDPMap`.
    beta, rotation
        The separator's place and tilt, as for `project`.
    leave_two_out : bool
        Place it without the reference samples, which lie on the right side for free.

    Attributes
    ----------
    map_ : RDPMap
        The fitted mapping.
    separator_ : (normal, offset)
        Rows with ``map_.transform(X) @ normal > offset`` go to the second class.
    """

    def __init__(
        self,
        references: str | Sequence[int] = "best",
        metric: str = "euclidean",
        alpha: float = 0.5,
        beta: float | None = None,
        rotation: float | str = 0.0,
        rank: int = 0,
        leave_two_out: bool = False,
    ) -> None:
        self.references = references
        self.metric = metric
        self.alpha = alpha
        self.beta = beta
        self.rotation = rotation
        self.rank = rank
        self.leave_two_out = leave_two_out

    def _fit(self, X: np.ndarray, codes: np.ndarray) -> None:
        self.map_ = RDPMap(self.references, self.metric, self.alpha, self.rank).fit(X, codes)
        references = self.map_.references_
        rows = np.ones(len(X), dtype=bool)
        if self.leave_two_out and np.bincount(codes).min() > len(references):
            rows = ~np.any([(point == X).all(axis=1) for point in references], axis=0)
        sides = (None, None) if self.map_._rule() in ("given", "unsupervised") else (0, 1)
        length = self.map_.metric_.between(references[:1], references[1:2])[0, 0]
        coordinates = self.map_.transform(X[rows])
        self.separator_ = place_separator(
            coordinates, codes[rows] == 1, sides, length, self.beta, self.rotation
        )
        self.scale_ = (coordinates @ self.separator_.normal).std() or 1.0

    def _scores(self, X: np.ndarray) -> np.ndarray:
        sides = (self.separator_.side(self.map_.transform(X)) / self.scale_).clip(-1e6, 1e6)
        return np.column_stack([-sides, sides]) / 2

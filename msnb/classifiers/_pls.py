"""Partial least squares discriminant analysis."""

import warnings
from typing import Self

import numpy as np
from numpy.typing import ArrayLike

from msnb._errors import NotEstimableError, check_count
from msnb._fitting import Floats, Integers, UsesGroups, checked_classes
from msnb.classifiers._base import ProbabilityClassifier, standardiser, tuning_folds
from msnb.classifiers._discriminants import LDA, principal_axes
from msnb.metrics import equal_class_weights
from msnb.splits import Split

_MOST_COMPONENTS = 10  # that are tried, unless there are more classes than that


class PLSDA(UsesGroups, ProbabilityClassifier):
    """PLS-DA: partial least squares on the class indicators, then LDA on its components.

    Features are standardised, and the components are those of R's `pls::plsr`. LDA at equal
    priors weighs the classes equally, as the largest fitted indicator would not (Boulesteix 2004).

    Parameters
    ----------
    n_components : int, optional
        More fit the training rows more closely. By default it is the number, up to ten, with the
        least balanced error in five folds of whole subjects; the fewest, where they tie.
    random_state : int, optional
        Seeds those folds.

    Attributes
    ----------
    n_components_ : int
        The number used. It is never more than the training rows can carry.
    vip_ : ndarray of shape (n_features,)
        Each feature's variable importance in projection (Wold). Their squares average 1, so some
        exceed 1 on pure noise too: they rank the features, and test nothing.
    centre_, rotations_ : ndarray
        The components of new rows are `(X - centre_) @ rotations_`.

    Examples
    --------
    >>> import msnb
    >>> iris = msnb.datasets.load("iris")
    >>> model = PLSDA(n_components=2).fit(iris.X, iris.y)
    >>> model.vip_.round(1).tolist()
    [0.9, 0.9, 1.1, 1.1]
    """

    def __init__(self, n_components: int | None = None, random_state: int | None = None) -> None:
        self.n_components = n_components
        self.random_state = random_state

    def fit(self, X: ArrayLike, y: ArrayLike, groups: ArrayLike | None = None) -> Self:
        """Choose the number of components, and fit them on all rows.

        Parameters
        ----------
        X, y : array-like
            The training rows and their classes.
        groups : array-like, optional
            Each row's subject. A subject's rows fall in the same fold.

        Returns
        -------
        self
        """
        X, codes = checked_classes(self, X, y)
        self.centre_, scale = standardiser(X)
        Z = (X - self.centre_) / scale
        # PLS is blind to rotation, and on its principal axes a wide table is only as wide as tall.
        _, axes = principal_axes(Z)
        rotated = Z @ axes
        if self.n_components is None:
            count = _tune(rotated, codes, tuning_folds(codes, groups, self.random_state))
        else:
            check_count("n_components", self.n_components)
            count = self.n_components
        weights, rotations, explained = _components(rotated, codes, count)
        if not len(explained):
            raise NotEstimableError("No feature's mean differs between the training classes.")
        self.n_components_ = len(explained)
        self.rotations_ = axes @ rotations / scale[:, None]
        self.vip_ = np.sqrt(X.shape[1] * (axes @ weights) ** 2 @ explained / explained.sum())
        self.discriminant_ = LDA("equal").fit(rotated @ rotations, codes)
        return self

    def _scores(self, X: Floats) -> Floats:
        return self.discriminant_.predict_proba((X - self.centre_) @ self.rotations_)


def _components(Z: Floats, codes: Integers, count: int) -> tuple[Floats, Floats, Floats]:
    """The weights and rotations of up to `count` components, and how much each explains."""
    from sklearn.cross_decomposition import PLSRegression

    n_classes = codes.max() + 1
    indicators = codes if n_classes == 2 else np.eye(n_classes)[codes]
    centred = Z - Z.mean(axis=0)
    count = min(count, len(Z) - n_classes, len(principal_axes(centred)[0]))
    if count < 1 or np.abs(centred.T @ indicators).max() < 1e-9:
        return np.empty((Z.shape[1], 0)), np.empty((Z.shape[1], 0)), np.empty(0)
    with warnings.catch_warnings(action="ignore"):  # it warns when fewer components fit exactly
        pls = PLSRegression(count, scale=False, tol=1e-10).fit(centred, indicators)
    explained = (pls.x_scores_**2).sum(axis=0) * (pls.y_loadings_**2).sum(axis=0)
    useful = explained > 0
    return pls.x_weights_[:, useful], pls.x_rotations_[:, useful], explained[useful]


def _tune(Z: Floats, codes: Integers, folds: list[Split]) -> int:
    """The number of components with the least balanced error. One fit gives every smaller one."""
    n_classes = int(codes.max()) + 1
    if not folds:
        return n_classes - 1
    errors = np.zeros(max(_MOST_COMPONENTS, n_classes))
    weights = equal_class_weights(codes)
    for train, test in folds:
        scores = Z @ _components(Z[train], codes[train], len(errors))[1]
        for index in range(len(errors) if scores.size else 0):
            leading = scores[:, : index + 1]
            answers = LDA("equal").fit(leading[train], codes[train]).predict(leading[test])
            errors[index] += weights[test] @ (answers != codes[test])
    return int(errors.round(12).argmin()) + 1

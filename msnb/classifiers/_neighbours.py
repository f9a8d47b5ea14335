"""Classifiers that work from distances: the nearest neighbour and the radial SVM."""

import numpy as np
from sklearn import config_context

from msnb._fitting import Floats, Integers
from msnb.classifiers._base import MarginClassifier, standardiser


def squared_distances(A: Floats, B: Floats) -> Floats:
    """Between the rows of A and of B, which should be near the origin to keep their digits.

    scikit-learn's `euclidean_distances` checks its input for longer than this takes on a split.
    """
    squares = A @ B.T
    squares *= -2
    squares += np.einsum("ij,ij->i", A, A)[:, None]
    squares += np.einsum("ij,ij->i", B, B)
    return np.maximum(squares, 0, out=squares)


class NearestNeighbour(MarginClassifier):
    """The class of the nearest training row, as R's `class::knn` with k = 1.

    Distances are Euclidean, on the features as they are given.
    """

    def _fit(self, X: Floats, codes: Integers) -> None:
        order = np.argsort(codes, kind="stable")
        self.origin_ = X[0].copy()
        self.rows_ = X[order] - self.origin_
        self.class_starts_ = codes[order].searchsorted(np.arange(len(self.classes_)))

    def _scores(self, X: Floats) -> Floats:
        squares = squared_distances(X - self.origin_, self.rows_)
        nearest = np.sqrt(np.minimum.reduceat(squares, self.class_starts_, axis=1))
        return -nearest / np.maximum(nearest.sum(axis=1, keepdims=True), np.finfo(float).tiny)


class SVM(MarginClassifier):
    """An SVM as R's `e1071::svm`: standardised features, a radial kernel, and gamma 1/p.

    Parameters
    ----------
    cost : float
        The price of a row inside the margin. Higher fits the training rows more closely.
    """

    def __init__(self, cost: float = 1.0) -> None:
        self.cost = cost

    def _fit(self, X: Floats, codes: Integers) -> None:
        from sklearn.svm import SVC

        self.centre_, self.scale_ = standardiser(X)
        self.rows_ = (X - self.centre_) / self.scale_
        # BLAS builds the kernel matrix several times faster than libsvm does.
        machine = SVC(C=self.cost, kernel="precomputed")
        with config_context(assume_finite=True, skip_parameter_validation=self.cost == 1):
            self.machine_ = machine.fit(self._kernel(self.rows_), codes)

    def _kernel(self, Z: Floats) -> Floats:
        squares = squared_distances(Z, self.rows_)
        return np.exp(np.divide(squares, -Z.shape[1], out=squares), out=squares)

    def _scores(self, X: Floats) -> Floats:
        machine = self.machine_
        likeness = self._kernel((X - self.centre_) / self.scale_)
        if len(self.classes_) > 2:
            return machine.decision_function(likeness)
        margins = likeness[:, machine.support_] @ machine.dual_coef_[0] + machine.intercept_
        return np.column_stack([-margins, margins]) / 2

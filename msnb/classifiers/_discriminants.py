"""Linear and quadratic discriminants, with the conventions of R's MASS and ipred."""

from contextlib import suppress

import numpy as np

from msnb._errors import NotEstimableError, check_choice
from msnb.classifiers._base import ProbabilityClassifier, softmax, standardiser

_COLLINEAR = 1e-8  # MASS's tolerance, as a variance of standardised features
_LEAST_SHRINKAGE = 0.05  # Ledoit and Wolf's estimate falls to zero on very few samples


def principal_axes(Z: np.ndarray, least: float = _COLLINEAR) -> tuple[np.ndarray, np.ndarray]:
    """The eigenvalues of Z'Z above `least`, and their vectors, by way of the smaller square."""
    wide = Z.shape[1] > Z.shape[0]
    variances, vectors = np.linalg.eigh(Z @ Z.T if wide else Z.T @ Z)
    variances, vectors = variances[variances > least], vectors[:, variances > least]
    return variances, Z.T @ (vectors / np.sqrt(variances)) if wide else vectors


def class_means(X: np.ndarray, codes: np.ndarray) -> np.ndarray:
    members = codes == np.arange(codes.max() + 1)[:, None]
    return members @ X / members.sum(axis=1)[:, None]


class LDA(ProbabilityClassifier):
    """Linear discriminant analysis as `MASS::lda`: collinear directions are dropped.

    priors: the class "shares" of the training rows, or "equal".
    """

    def __init__(self, priors: str = "shares") -> None:
        self.priors = priors

    def _fit(self, X: np.ndarray, codes: np.ndarray) -> None:
        check_choice("priors", self.priors, ("shares", "equal"))
        counts = np.bincount(codes)
        if len(X) <= len(counts):
            raise NotEstimableError("LDA needs more samples than classes. Add samples.")
        centred = X - X[0]
        means = class_means(centred, codes)
        residuals = (centred - means[codes]) / np.sqrt(len(X) - len(counts))
        within, between = np.sqrt((residuals**2).sum(axis=0)), np.ptp(means, axis=0)
        # A feature that is constant within each class separates them: it must not drop out.
        flat = within <= 1e-6 * between
        scale = np.where(flat, np.where(between > 0, 1e-2 * between, np.inf), within)
        grand_mean = counts @ means / len(X)
        offsets = (means - grand_mean) / scale
        directions = np.where(flat, offsets, self._solve(residuals / scale * ~flat, offsets))
        self.means_, self.scale_, self.coef_ = means + X[0], scale, directions / scale
        self.intercept_ = -(directions * offsets).sum(axis=1) / 2 - self.coef_ @ (grand_mean + X[0])
        if self.priors == "shares":
            self.intercept_ += np.log(counts / len(X))

    def _solve(self, Z: np.ndarray, offsets: np.ndarray) -> np.ndarray:
        """The offsets times the inverse of Z'Z, the correlation within classes."""
        if Z.shape[1] < len(Z):
            with suppress(np.linalg.LinAlgError):
                root = np.linalg.inv(np.linalg.cholesky(Z.T @ Z))
                if (root**2).sum() < 1 / _COLLINEAR:  # so no direction is collinear
                    return offsets @ root.T @ root
        variances, vectors = principal_axes(Z)
        return offsets @ vectors / variances @ vectors.T

    def _scores(self, X: np.ndarray) -> np.ndarray:
        return softmax(X @ self.coef_.T + self.intercept_)


class ShrinkageLDA(LDA):
    """LDA with correlations shrunk towards zero by Ledoit and Wolf's rule. Any width will do."""

    def __init__(self, priors: str = "equal") -> None:
        self.priors = priors

    def _solve(self, Z: np.ndarray, offsets: np.ndarray) -> np.ndarray:
        self.shrinkage_, square = shrinkage(Z)
        keep, wide = 1 - self.shrinkage_, Z.shape[1] > len(Z)
        shrunk = keep * square + self.shrinkage_ * np.eye(len(square))
        self._residuals = Z
        if not wide:
            return np.linalg.solve(shrunk, offsets.T).T
        return (offsets - keep * np.linalg.solve(shrunk, Z @ offsets.T).T @ Z) / self.shrinkage_

    def whitener(self) -> np.ndarray:
        """The square matrix after which Euclidean distances are Mahalanobis ones."""
        Z, weight = self._residuals, self.shrinkage_
        root = np.linalg.cholesky((1 - weight) * Z.T @ Z + weight * np.eye(Z.shape[1]))
        return np.linalg.inv(root).T / self.scale_[:, None]


def shrinkage(Z: np.ndarray) -> tuple[float, np.ndarray]:
    """Ledoit and Wolf's weight for the correlation Z'Z, and the smaller of Z'Z and ZZ'."""
    square = Z @ Z.T if Z.shape[1] > len(Z) else Z.T @ Z
    size, lengths = (square**2).sum(), (Z**2).sum(axis=1)
    noise, signal = lengths @ lengths - size / len(Z), size - lengths.sum()
    return (min(1, max(_LEAST_SHRINKAGE, noise / signal)) if signal > 1e-9 else 1.0), square


class StabilisedLDA(LDA):
    """LDA on the correlation's principal components with eigenvalue above 1 (`ipred::slda`)."""

    def _fit(self, X: np.ndarray, codes: np.ndarray) -> None:
        centre, scale = standardiser(X)
        Z = (X - centre) / scale
        variances, vectors = principal_axes(Z / np.sqrt(len(X) - 1), least=1 - 1e-9)
        if not len(variances):
            raise NotEstimableError("Every feature is constant in the training rows.")
        super()._fit(Z @ vectors, codes)
        self.coef_ = self.coef_ @ vectors.T / scale
        self.intercept_ -= self.coef_ @ centre


class QDA(ProbabilityClassifier):
    """Quadratic discriminant analysis as `MASS::qda`, whatever the units of the features."""

    def _fit(self, X: np.ndarray, codes: np.ndarray) -> None:
        counts = np.bincount(codes)
        if counts.min() <= X.shape[1]:
            raise NotEstimableError(
                f"QDA needs more samples than features in each class, and the smallest has "
                f"{counts.min()} for {X.shape[1]}. Use fewer features."
            )
        self.gaussians_ = []
        for code, count in enumerate(counts):
            centre, scale = standardiser(rows := X[codes == code])
            variances, vectors = principal_axes((rows - centre) / scale / np.sqrt(count - 1), 1e-13)
            if len(variances) < X.shape[1]:
                raise NotEstimableError(
                    "QDA found features that are constant or collinear within a class. "
                    "Use fewer features."
                )
            constant = np.log(count / len(X)) - np.log(scale).sum() - np.log(variances).sum() / 2
            self.gaussians_.append(
                (centre, vectors / np.sqrt(variances) / scale[:, None], constant)
            )

    def _scores(self, X: np.ndarray) -> np.ndarray:
        densities = [
            constant - (((X - centre) @ whiten) ** 2).sum(axis=1) / 2
            for centre, whiten, constant in self.gaussians_
        ]
        return softmax(np.column_stack(densities))

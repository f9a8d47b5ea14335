"""Linear and quadratic discriminants, with the conventions of R's MASS and ipred.

The one rule for singular data is here. With each feature scaled to unit variance within classes,
a direction whose variance is at most `COLLINEAR` is collinear. LDA drops such directions. What
needs every direction refuses the features: a Mahalanobis distance, the subset search and, at a
tolerance of its own, QDA.
"""

from contextlib import suppress

import numpy as np
from scipy.special import softmax

from msnb._errors import NotEstimableError, check_choice
from msnb._fitting import Floats, Integers, Mask
from msnb.classifiers._base import ProbabilityClassifier, standardiser

COLLINEAR = 1e-8  # MASS's tolerance, as a variance
_QDA_COLLINEAR = 1e-13  # `MASS::qda` accepts far less, and Wu's table needs it
_LEAST_SHRINKAGE = 0.05  # Ledoit and Wolf's estimate falls to zero on very few samples


def principal_axes(Z: Floats, least: float = COLLINEAR) -> tuple[Floats, Floats]:
    """The eigenvalues of Z'Z above `least`, and their vectors, by way of the smaller square."""
    wide = Z.shape[1] > Z.shape[0]
    variances, vectors = np.linalg.eigh(Z @ Z.T if wide else Z.T @ Z)
    kept = variances > least
    if wide:
        return variances[kept], Z.T @ (vectors[:, kept] / np.sqrt(variances[kept]))
    return variances[kept], vectors[:, kept]


def whitener(residuals: Floats, least: float = COLLINEAR) -> Floats:
    """A matrix A for which AA' is the inverse of the covariance `residuals.T @ residuals`.

    A has a column for each direction that is not collinear, so it is square unless the covariance
    is singular.
    """
    spread = np.linalg.norm(residuals, axis=0)
    scale = np.where(spread > 0, spread, np.inf)
    Z = residuals / scale
    if Z.shape[1] < len(Z):
        with suppress(np.linalg.LinAlgError):  # several times quicker, where it applies
            root = np.linalg.inv(np.linalg.cholesky(Z.T @ Z))
            if (root**2).sum() < 1 / least:  # the sum of the inverse eigenvalues
                return root.T / scale[:, None]
    variances, vectors = principal_axes(Z, least)
    return vectors / np.sqrt(variances) / scale[:, None]


def feature_scales(within: Floats, between: Floats) -> tuple[Floats, Mask]:
    """Each feature's scale, from its spread within and between classes, and whether it is flat.

    A flat feature is constant within each class. If it differs between them it separates them,
    and must not drop out: it counts as independent of the rest, with a small spread.
    """
    flat = within <= 1e-6 * between
    if_flat = np.where(between > 0, 1e-2 * between, np.inf)
    return np.where(flat, if_flat, within), flat


class LDA(ProbabilityClassifier):
    """Linear discriminant analysis, as R's `MASS::lda`. Collinear directions are dropped.

    Parameters
    ----------
    priors : {"shares", "equal"}
        The classes' shares of the training rows, or the same for each.

    Attributes
    ----------
    coef_, intercept_ : ndarray
        Each class's score, `X @ coef_.T + intercept_`. Differences of scores are log-odds.
    means_ : ndarray of shape (n_classes, n_features)
        The class means.

    Examples
    --------
    >>> LDA().fit([[0], [1], [4], [5]], ["a", "a", "b", "b"]).predict([[2], [3]]).tolist()
    ['a', 'b']
    """

    def __init__(self, priors: str = "shares") -> None:
        self.priors = priors

    def _fit(self, X: Floats, codes: Integers) -> None:
        check_choice("priors", self.priors, ("shares", "equal"))
        counts = np.bincount(codes)
        if len(X) <= len(counts):
            raise NotEstimableError("LDA needs more samples than classes. Add samples.")
        origin = X[0]  # measured from here, a large offset costs no digits
        members = codes == np.arange(len(counts))[:, None]
        shifted = X - origin
        means = members @ shifted / counts[:, None]
        residuals = (shifted - means[codes]) / np.sqrt(len(X) - len(counts))
        scale, flat = feature_scales(np.linalg.norm(residuals, axis=0), np.ptp(means, axis=0))
        residuals[:, flat] = 0
        grand_mean = counts @ means / len(X)
        offsets = (means - grand_mean) / scale
        directions = np.where(flat, offsets, self._solve(residuals / scale, offsets))

        self.means_ = means + origin
        self.scale_ = scale
        self.coef_ = directions / scale
        at_grand_mean = -(directions * offsets).sum(axis=1) / 2
        self.intercept_ = at_grand_mean - self.coef_ @ (grand_mean + origin)
        if self.priors == "shares":
            self.intercept_ += np.log(counts / len(X))

    def _solve(self, Z: Floats, offsets: Floats) -> Floats:
        """The offsets times the inverse of Z'Z, the correlation within classes."""
        whiten = whitener(Z)
        return offsets @ whiten @ whiten.T

    def _scores(self, X: Floats) -> Floats:
        return softmax(X @ self.coef_.T + self.intercept_, axis=1)


class ShrinkageLDA(LDA):
    """LDA with the correlations shrunk towards zero, which takes any number of features.

    The amount is Ledoit and Wolf's (2004), and at least 0.05.

    Parameters
    ----------
    priors : {"equal", "shares"}
        The same for each class, or their shares of the training rows.

    Attributes
    ----------
    shrinkage_ : float
        From 0, plain LDA, to 1, independent features. The other attributes are `LDA`'s.
    """

    def __init__(self, priors: str = "equal") -> None:
        self.priors = priors

    def whitener(self) -> Floats:
        """Give the matrix after which Euclidean distances are Mahalanobis ones.

        Returns
        -------
        ndarray of shape (n_features, n_features)
            Multiply rows by it.
        """
        correlation = self._residuals.T @ self._residuals
        root = np.linalg.cholesky(self._shrunk(correlation))
        return np.linalg.inv(root).T / self.scale_[:, None]

    def _solve(self, Z: Floats, offsets: Floats) -> Floats:
        wide = Z.shape[1] > len(Z)
        square = Z @ Z.T if wide else Z.T @ Z
        self.shrinkage_ = _ledoit_wolf(Z, square)
        self._residuals = Z
        if not wide:
            return np.linalg.solve(self._shrunk(square), offsets.T).T
        # Woodbury's identity, so that no matrix is features by features.
        explained = np.linalg.solve(self._shrunk(square), Z @ offsets.T).T @ Z
        return (offsets - (1 - self.shrinkage_) * explained) / self.shrinkage_

    def _shrunk(self, square: Floats) -> Floats:
        return (1 - self.shrinkage_) * square + self.shrinkage_ * np.eye(len(square))


def _ledoit_wolf(Z: Floats, square: Floats) -> float:
    """The shrinkage for the correlation Z'Z, given that or ZZ'."""
    size = (square**2).sum()
    lengths = (Z**2).sum(axis=1)
    noise = lengths @ lengths - size / len(Z)
    signal = size - lengths.sum()
    if signal <= 1e-9:
        return 1.0
    return float(np.clip(noise / signal, _LEAST_SHRINKAGE, 1))


class StabilisedLDA(LDA):
    """LDA on the correlation's principal components with eigenvalue above 1, as `ipred::slda`.

    Parameters
    ----------
    priors : {"shares", "equal"}
        The classes' shares of the training rows, or the same for each.
    """

    def _fit(self, X: Floats, codes: Integers) -> None:
        centre, scale = standardiser(X)
        Z = (X - centre) / scale
        variances, vectors = principal_axes(Z / np.sqrt(len(X) - 1), least=1 - 1e-9)
        if not len(variances):
            raise NotEstimableError("Every feature is constant in the training rows.")
        super()._fit(Z @ vectors, codes)
        self.coef_ = self.coef_ @ vectors.T / scale
        self.intercept_ -= self.coef_ @ centre


class QDA(ProbabilityClassifier):
    """Quadratic discriminant analysis, as R's `MASS::qda`, whatever the units of the features.

    Every class needs more samples than there are features, and no collinear ones.
    """

    def _fit(self, X: Floats, codes: Integers) -> None:
        counts = np.bincount(codes)
        if counts.min() <= X.shape[1]:
            raise NotEstimableError(
                f"QDA needs more samples than features in each class, and the smallest has "
                f"{counts.min()} for {X.shape[1]}. Use fewer features."
            )
        self.gaussians_ = []
        for code, count in enumerate(counts):
            rows = X[codes == code]
            centre, _ = standardiser(rows)
            whiten = whitener((rows - centre) / np.sqrt(count - 1), _QDA_COLLINEAR)
            if whiten.shape[1] < X.shape[1]:
                raise NotEstimableError(
                    "QDA found features that are constant or collinear within a class. "
                    "Use fewer features."
                )
            constant = np.log(count / len(X)) + np.linalg.slogdet(whiten).logabsdet
            self.gaussians_.append((centre, whiten, constant))

    def _scores(self, X: Floats) -> Floats:
        log_densities = [
            constant - (((X - centre) @ whiten) ** 2).sum(axis=1) / 2
            for centre, whiten, constant in self.gaussians_
        ]
        return softmax(np.column_stack(log_densities), axis=1)

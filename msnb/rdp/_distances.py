"""The four metrics, and coordinates that keep the distances to a few references."""

from dataclasses import dataclass

import numpy as np
from scipy.spatial.distance import cdist

from msnb._errors import InputError, NotEstimableError, check_choice
from msnb.parallel import blocks, run_tasks

METRICS = ("euclidean", "cityblock", "chebyshev", "anderson-bahadur")


@dataclass(frozen=True)
class Metric:
    """A distance. Anderson and Bahadur's is Euclidean after whitening by the training rows."""

    name: str
    whitener: np.ndarray | None = None

    @classmethod
    def fit(
        cls, name: str, alpha: float, X: np.ndarray, first: np.ndarray, second: np.ndarray
    ) -> "Metric":
        """`first` and `second` mark the two classes' training rows of X."""
        check_choice("metric", name, METRICS)
        check_share("alpha", alpha)
        if name != "anderson-bahadur":
            return cls(name)
        first, second = X[first], X[second]
        p, singular = first.shape[1], min(len(first), len(second)) < 2
        if not singular and p <= len(first) + len(second) - 2:
            S1, S2 = (np.atleast_2d(np.cov((rows - rows[0]).T)) for rows in (first, second))
            S = alpha * S1 + (1 - alpha) * S2
            scale = np.sqrt(np.diag(S))
            if scale.all():
                variances, vectors = np.linalg.eigh(S / np.outer(scale, scale))
                if variances[0] > 1e-10:
                    return cls("euclidean", vectors / np.sqrt(variances) / scale[:, None])
        raise NotEstimableError(
            f"The covariance of {p:,} features is singular on {len(first)} + {len(second)} "
            "training samples. Select a few features first, or choose another metric."
        )

    def between(self, A: np.ndarray, B: np.ndarray, n_jobs: int | None = 1) -> np.ndarray:
        """The distance from each row of A to each row of B."""
        if self.whitener is not None:
            A, B = (A - B[0]) @ self.whitener, (B - B[0]) @ self.whitener
        parts = blocks(len(A), 100_000_000 // B.size)
        rows = run_tasks(lambda part: cdist(A[part], B, self.name), parts, n_jobs=n_jobs)
        return np.vstack(list(rows))

    def from_rows(self, X: np.ndarray, rows: np.ndarray, n_jobs: int | None = 1) -> np.ndarray:
        """The distance from each of these rows of X to every row, by BLAS where that pays."""
        if self.name != "euclidean" or self.whitener is not None or X.shape[1] <= 64:
            return self.between(X[rows], X, n_jobs)

        def product(part: slice) -> np.ndarray:
            centred = X[:, part] - X[0, part]
            return centred @ centred.T

        n_jobs = n_jobs if X.size * len(X) > 2e9 else 1  # threads cost more than a small product
        products = sum(run_tasks(product, blocks(X.shape[1], 1000), n_jobs=n_jobs), np.zeros(1))
        lengths = np.diag(products)
        return np.sqrt(np.maximum(lengths[rows, None] + lengths - 2 * products[rows], 0))


def check_share(name: str, value: float) -> None:
    if not 0 <= value <= 1:
        raise InputError(f"{name} lies between 0 and 1, and cannot be {value}.")


def embed(to_references: np.ndarray, among: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """k coordinates from the distances to k references, and whether each row keeps them.

    The first reference is the origin, the second lies on the first axis, and so on. The last
    coordinate is the height above the references' span; it is zero where no height would do.
    """
    base = among[0, 1:] ** 2
    gram = (base[:, None] + base - among[1:, 1:] ** 2) / 2
    if not base.all() or np.linalg.eigvalsh(gram / np.sqrt(np.outer(base, base)))[0] < 1e-12:
        flaw = "coincide" if len(among) == 2 else "lie too flat, or do not embed,"
        raise InputError(f"The references {flaw} under this metric. Choose others.")
    squares = to_references**2
    products = (squares[:, :1] + base - squares[:, 1:]) / 2
    along = np.linalg.solve(np.linalg.cholesky(gram), products.T).T
    height = squares[:, 0] - (along**2).sum(axis=1)
    keeps = height >= -1e-9 * (squares[:, 0] + base.max())
    return np.column_stack([along, np.sqrt(np.maximum(height, 0))]), keeps

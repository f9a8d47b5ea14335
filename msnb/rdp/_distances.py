"""The four metrics, and coordinates that keep the distances to a few references."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from msnb._errors import InputError, NotEstimableError, check_choice
from msnb.parallel import blocks, run_tasks

METRICS = ("euclidean", "cityblock", "chebyshev", "anderson-bahadur")

_WIDE = 64  # features, beyond which a matrix product is the quicker way to Euclidean distances


@dataclass(frozen=True)
class Metric:
    """A distance. Anderson and Bahadur's is Euclidean after whitening by the training rows."""

    name: str
    whitener: np.ndarray | None = None

    @classmethod
    def fit(
        cls, name: str, alpha: float, X: np.ndarray, first: np.ndarray, second: np.ndarray
    ) -> Self:
        """`first` and `second` mark the two classes' training rows of X."""
        check_choice("metric", name, METRICS)
        check_share("alpha", alpha)
        if name != "anderson-bahadur":
            return cls(name)
        whitener = _whitener(X[first], X[second], alpha)
        if whitener is None:
            one_sided = f" At alpha {alpha:g}, only one class counts." if alpha in (0, 1) else ""
            raise NotEstimableError(
                f"The covariance of {X.shape[1]:,} features is singular on {first.sum()} + "
                f"{second.sum()} training samples.{one_sided} Select a few features first, or "
                "choose another metric."
            )
        return cls("euclidean", whitener)

    def between(self, A: np.ndarray, B: np.ndarray, n_jobs: int | None = 1) -> np.ndarray:
        """The distance from each row of A to each row of B."""
        from scipy.spatial.distance import cdist

        if self.whitener is not None:
            origin = B[0]
            A = (A - origin) @ self.whitener
            B = (B - origin) @ self.whitener
        parts = blocks(len(A), 100_000_000 // B.size)
        rows = run_tasks(
            lambda part: cdist(A[part], B, self.name), parts, n_jobs=n_jobs, description="Distances"
        )
        return np.vstack(list(rows))

    def from_rows(self, X: np.ndarray, rows: np.ndarray, n_jobs: int | None = 1) -> np.ndarray:
        """The distance from each of these rows of X to every row."""
        if self.name != "euclidean" or self.whitener is not None or X.shape[1] <= _WIDE:
            return self.between(X, X[rows], n_jobs).T.copy()

        def product(columns: slice) -> np.ndarray:
            centred = X[:, columns] - X[rows[0], columns]
            return centred @ centred.T

        if X.size * len(X) < 2e9:
            n_jobs = 1  # threads cost more than a small product
        products = np.zeros((len(X), len(X)))
        for part in run_tasks(product, blocks(X.shape[1], 1000), n_jobs=n_jobs):
            products += part
        lengths = np.diag(products)
        return np.sqrt(np.maximum(lengths[rows, None] + lengths - 2 * products[rows], 0))


def _whitener(first: np.ndarray, second: np.ndarray, alpha: float) -> np.ndarray | None:
    """W such that W W' inverts alpha S1 + (1 - alpha) S2, or None if that is singular."""
    if min(len(first), len(second)) < 2 or first.shape[1] > len(first) + len(second) - 2:
        return None
    from msnb.classifiers import whitener  # only this metric waits for scikit-learn

    residuals = []
    for rows, share in ((first, alpha), (second, 1 - alpha)):
        shifted = rows - rows[0]  # exactly zero in a constant feature
        residuals.append((shifted - shifted.mean(axis=0)) * np.sqrt(share / (len(rows) - 1)))
    whiten = whitener(np.vstack(residuals))
    return whiten if whiten.shape[1] == first.shape[1] else None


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
        raise NotEstimableError(f"The references {flaw} under this metric. Choose others.")
    squares = to_references**2
    products = (squares[:, :1] + base - squares[:, 1:]) / 2
    along = np.linalg.solve(np.linalg.cholesky(gram), products.T).T
    squared_height = squares[:, 0] - (along**2).sum(axis=1)
    keeps = squared_height >= -1e-9 * (squares[:, 0] + base.max())
    return np.column_stack([along, np.sqrt(np.maximum(squared_height, 0))]), keeps

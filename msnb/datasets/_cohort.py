"""The makings of a simulated study, which a design then gives its signal or its flaw."""

from typing import Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from msnb._dataset import Dataset

_N_FACTORS = 5
_SHARED = 0.3  # of a feature's variance, from factors that it shares with others
_LOG_SPREAD = 0.4


class Cohort:
    """Cases and controls in a random order, with correlated log-normal features and no signal.

    Attributes
    ----------
    scores : ndarray
        The log values in standard deviations, to which a design adds its effects.
    columns : dict
        What else the file records of each sample.
    """

    def __init__(self, rng: np.random.Generator, n_rows: int = 0, n_features: int = 300) -> None:
        n_rows = n_rows or int(rng.choice([60, 72, 80]))
        self.rng = rng
        self.is_case = rng.permutation(np.arange(n_rows) % 2 == 1)
        self.labels = np.where(self.is_case, "case", "control").astype(object)
        self.names = [f"S{number + 1:03}" for number in range(n_rows)]
        self.columns: dict[str, ArrayLike] = {}
        self.abundances = rng.normal(8, 1.5, n_features)
        self._loadings = rng.normal(0, np.sqrt(_SHARED / _N_FACTORS), (_N_FACTORS, n_features))
        self.scores = self.draw(n_rows)

    def __len__(self) -> int:
        return len(self.labels)

    def draw(self, n_rows: int) -> np.ndarray:
        """The scores of new subjects."""
        own = self.rng.standard_normal((n_rows, len(self.abundances))) * np.sqrt(1 - _SHARED)
        return own + self.rng.standard_normal((n_rows, _N_FACTORS)) @ self._loadings

    def shift(self, by_row: np.ndarray, size: float, count: int) -> Self:
        """Move `count` features up or down by `size` SDs for each unit of `by_row`."""
        columns = self.rng.choice(len(self.abundances), count, replace=False)
        self.scores[:, columns] += np.outer(by_row, size * self.rng.choice([-1, 1], count))
        return self

    def with_markers(self, strength: float) -> Self:
        return self.shift(self.is_case, strength, 10)

    def leaning(self, share: float) -> np.ndarray:
        """True for this share of the cases, and for the rest's share of the controls."""
        places = pd.Series(self.rng.random(len(self))).groupby(self.is_case).rank(pct=True)
        return places.to_numpy() <= np.where(self.is_case, share, 1 - share)

    def nested(self, size: int) -> np.ndarray:
        """Numbered groups of this size, each of one class."""
        place = pd.Series(self.is_case).groupby(self.is_case).cumcount().to_numpy()
        return 2 * (place // size) + self.is_case

    def record(self, headings: list[str], values: ArrayLike) -> Self:
        """Add a column, under one of the headings that people give it."""
        self.columns[str(self.rng.choice(headings))] = values
        return self

    def take(self, rows: np.ndarray) -> Self:
        """Keep these rows, which may repeat. They get new names."""
        self.scores, self.is_case = self.scores[rows], self.is_case[rows]
        self.labels = self.labels[rows]
        self.names = [f"S{number + 1:03}" for number in range(len(rows))]
        self.columns = {name: np.asarray(values)[rows] for name, values in self.columns.items()}
        return self

    def values(self) -> np.ndarray:
        return np.exp(self.abundances + _LOG_SPREAD * self.scores)

    def study(self, X: np.ndarray | None = None, axis: np.ndarray | None = None) -> Dataset:
        """The study of these values, by default its own. With an axis, they are spectra."""
        X = self.values() if X is None else X
        features = [f"P{number + 1:04}" for number in range(X.shape[1])] if axis is None else axis
        samples = pd.DataFrame(self.columns, index=self.names)
        return Dataset(X, self.labels, features, samples, simulated=True)

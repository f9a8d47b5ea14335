"""Surrogate samples: made up from a class's training rows, and never tested on."""

import math
from collections.abc import Callable
from typing import Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator

from msnb._dataset import Dataset
from msnb._errors import InputError, NotEstimableError, check_choice, check_count
from msnb._fitting import UsesGroups, checked_classes, fit_clone, seeded
from msnb.classifiers import ProbabilityClassifier, make_classifier, squared_distances
from msnb.strategy import probabilities

Generator = np.random.Generator
_NEIGHBOURS = 2


def _noise(X: np.ndarray, parents: np.ndarray, spread: float, rng: Generator) -> np.ndarray:
    """Raudys' noise along the directions to a row's nearest neighbours."""
    centred = X - X.mean(axis=0)
    k = min(_NEIGHBOURS, len(X) - 1)
    squares = squared_distances(centred, centred)
    np.fill_diagonal(squares, np.inf)
    pulls = spread / k * rng.standard_normal((len(parents), k))
    weights = np.zeros((len(parents), len(X)))
    np.put_along_axis(weights, squares.argsort()[parents, :k], -pulls, axis=1)
    weights[np.arange(len(parents)), parents] = 1 + pulls.sum(axis=1)
    return weights @ X


def _convex(X: np.ndarray, parents: np.ndarray, spread: float, rng: Generator) -> np.ndarray:
    """Breiman's mixtures of two rows, which stay within the convex hull."""
    partners = (parents + rng.integers(1, len(X), len(parents))) % len(X)
    share = rng.uniform(0, spread / 2, (len(parents), 1))
    return (1 - share) * X[parents] + share * X[partners]


def _gaussian(X: np.ndarray, parents: np.ndarray, spread: float, rng: Generator) -> np.ndarray:
    """The class's mean and covariance. Random sums of residuals need no p x p matrix."""
    weights = rng.standard_normal((len(parents), len(X))) / np.sqrt(len(X) - 1)
    return X.mean(axis=0) + weights @ (X - X.mean(axis=0))


def _permutation(X: np.ndarray, parents: np.ndarray, spread: float, rng: Generator) -> np.ndarray:
    """Each feature's own values, shuffled apart from the other features."""
    shuffles = [rng.permuted(X, axis=0) for _ in range(math.ceil(len(parents) / len(X)))]
    return np.vstack(shuffles)[: len(parents)]


def _cdf(X: np.ndarray, parents: np.ndarray, spread: float, rng: Generator) -> np.ndarray:
    """Each feature drawn from its own distribution function, joined up between the values."""
    ranked = np.sort(X, axis=0)
    made = np.empty((len(parents), X.shape[1]))
    columns = np.arange(X.shape[1])
    for row in made:
        place = (rng.random(len(row)) * len(X) - 0.5).clip(0, len(X) - 1)
        below = np.minimum(place.astype(int), len(X) - 2)
        low = ranked[below, columns]
        row[:] = low + (place - below) * (ranked[below + 1, columns] - low)
    return made


_GENERATORS: dict[str, Callable[[np.ndarray, np.ndarray, float, Generator], np.ndarray]] = {
    "noise": _noise,
    "convex": _convex,
    "gaussian": _gaussian,
    "permutation": _permutation,
    "cdf": _cdf,
}
SURROGATES = tuple(_GENERATORS)


def _generate(
    X: np.ndarray, y: np.ndarray, method: str, copies: int, spread: float, seed: int | None
) -> tuple[np.ndarray, np.ndarray]:
    """The surrogates, and for each a real row of its class."""
    check_choice("surrogate method", method, SURROGATES)
    check_count("copies", copies)
    if not 0 <= spread <= 2:
        raise InputError(f"spread lies between 0 and 2, and cannot be {spread}.")
    rng = np.random.default_rng(seed)
    parents = np.tile(np.arange(len(X)), copies)
    made = np.empty((len(parents), X.shape[1]))
    for label in np.unique(y):
        rows = X[y == label]
        if len(rows) < 2:
            raise NotEstimableError(f"Class '{label}' has 1 sample, and surrogates need two.")
        own = np.tile(np.arange(len(rows)), copies)
        made[y[parents] == label] = _GENERATORS[method](rows, own, spread, rng)
    return made, parents


def make_surrogates(
    data: Dataset, method: str, copies: int = 1, spread: float = 1.0, random_state: int | None = 0
) -> Dataset:
    """Make up samples like each class's training rows (Somorjai's slide 67).

    Parameters
    ----------
    data : Dataset
        The study, already preprocessed.
    method : {"noise", "convex", "gaussian", "permutation", "cdf"}
        Noise towards near neighbours; mixtures of two rows; the class's mean and covariance; each
        feature shuffled; or each feature drawn from its own distribution.
    copies : int
        Surrogates for each training row.
    spread : float
        From 0 to 2: the size of the noise, or twice the largest share of a mixture's partner.
    random_state : int or None
        Seeds the draws.

    Returns
    -------
    Dataset
        The surrogates alone, marked as simulated.

    Examples
    --------
    >>> import msnb
    >>> make_surrogates(msnb.datasets.load("iris"), "convex", copies=2).X.shape
    (300, 4)
    """
    train = data.training().imputed()
    X, parents = _generate(train.X, train.y, method, copies, spread, random_state)
    names = [f"surrogate {number + 1}" for number in range(len(X))]
    name = f"{method} surrogates of {data.name}"
    return train.replace(
        X=X, y=train.y[parents], samples=names, simulated=True, name=name, notes=()
    )


def check_surrogates(
    data: Dataset, copies: int = 1, metric: str = "euclidean", random_state: int | None = 0
) -> pd.DataFrame:
    """Test each kind of surrogate against the real rows, along the axis between the centroids.

    Parameters
    ----------
    data : Dataset
        A study of two classes, already preprocessed.
    copies, random_state : optional
        As for `make_surrogates`.
    metric : str
        One of `msnb.rdp.METRICS`.

    Returns
    -------
    DataFrame
        For each `method` and `class`, the Kolmogorov-Smirnov statistic `ks` and its `p_value`.
    """
    from msnb.rdp import centroid_name, project  # slow to load, and only this needs it

    train = data.training().imputed()
    tables = []
    train.require_two_classes("A check on the reference axis")
    for method in SURROGATES:
        made = make_surrogates(train, method, copies, random_state=random_state)
        tests = project(train, list(map(centroid_name, train.classes)), metric, new=made).ks()[1:]
        tables.append(
            pd.DataFrame({"method": method, "class": train.classes, **tests[["ks", "p_value"]]})
        )
    return pd.concat(tables, ignore_index=True)


class WithSurrogates(UsesGroups, ProbabilityClassifier):
    """Enlarge the training rows with surrogates inside `fit`, where no test set can meet them.

    Parameters
    ----------
    estimator : name or estimator
        Fitted on the real rows and the surrogates together.
    method, copies, spread, random_state : optional
        As for `make_surrogates`.
    """

    def __init__(
        self,
        estimator: str | BaseEstimator = "lda",
        method: str = "convex",
        copies: int = 2,
        spread: float = 1.0,
        random_state: int | None = None,
    ) -> None:
        self.estimator = estimator
        self.method = method
        self.copies = copies
        self.spread = spread
        self.random_state = random_state

    def fit(self, X: ArrayLike, y: ArrayLike, groups: ArrayLike | None = None) -> Self:
        """Make the surrogates, and fit the estimator.

        Parameters
        ----------
        X, y : array
            The training rows and their classes.
        groups : array, optional
            Each row's subject, which inner splits keep whole.

        Returns
        -------
        self
        """
        X, codes = checked_classes(self, X, y)
        made, parents = _generate(
            X, codes, self.method, self.copies, self.spread, self.random_state
        )
        rows = np.concatenate([np.arange(len(X)), parents])
        # In an estimator's inner splits, a surrogate goes with the subject that it was made for.
        subjects = rows if groups is None else np.asarray(groups)[rows]
        model = seeded(make_classifier(self.estimator), self.random_state)
        self.estimator_ = fit_clone(model, np.vstack([X, made]), codes[rows], subjects)
        return self

    def _scores(self, X: np.ndarray) -> np.ndarray:
        return probabilities(self.estimator_, X)

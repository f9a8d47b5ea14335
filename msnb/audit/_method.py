"""The one pipeline that is resampled, described and saved, as scikit-learn steps."""

from typing import Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.pipeline import Pipeline
from sklearn.utils import Tags

from msnb._dataset import Dataset
from msnb._fitting import UsesGroups, checked_classes, checked_rows
from msnb.audit._spectra import Cleaning, SpectraPreparation, bridge_gaps
from msnb.audit._tables import WIDE, TablePreparation
from msnb.audit._views import AveragedViews
from msnb.classifiers import ProbabilityClassifier
from msnb.preprocessing import RowwiseStep, checked_axis


def method(data: Dataset) -> Pipeline:
    """The audit's pipeline, from raw values to calibrated probabilities.

    It is fixed before any label is seen, and whatever it adapts, it adapts inside `fit`.

    Parameters
    ----------
    data : Dataset
        The study, whose kind and axis choose the preparation.

    Returns
    -------
    Pipeline
        Unfitted, with the steps "clean" (for spectra only), "prepare" and "classify".

    Examples
    --------
    >>> import msnb
    >>> iris = msnb.datasets.load("iris")
    >>> method(iris).fit(iris.X, iris.y).predict(iris.X[:1]).tolist()
    ['setosa']
    """
    classify = ("classify", AverageViews())
    if not is_continuous(data):
        return Pipeline([("prepare", PrepareTable()), classify])
    is_mass = data.kind == "mass-spectra"
    mass_axis = Cleaning(data.axis, is_mass).merged_axis if is_mass else None
    clean = ("clean", CleanSpectra(data.axis, is_mass))
    return Pipeline([clean, ("prepare", PrepareSpectra(mass_axis)), classify])


def is_continuous(data: Dataset) -> bool:
    """Whether rows are curves. Peaks that were picked already are a table, whatever their axis."""
    if data.kind == "table" or data.X.shape[1] < WIDE:
        return False
    rows = np.flatnonzero(data.is_training)
    curve = bridge_gaps(data.X[rows[:: max(1, len(rows) // 50)]]).mean(axis=0)
    steps = np.abs(np.diff(curve)).mean()
    return bool(steps < 0.6 * np.abs(curve[10:] - curve[:-10]).mean())


class _TakesGaps:
    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()  # type: ignore[misc]
        tags.input_tags.allow_nan = True
        return tags

    def _rows(self, X: ArrayLike, fitting: bool = False) -> np.ndarray:
        return checked_rows(self, X, fitting, ensure_all_finite="allow-nan")


class CleanSpectra(_TakesGaps, RowwiseStep):
    """Take the background out of each spectrum. Once fitted, `cleaning_` holds the arrays."""

    def __init__(self, axis: np.ndarray | None = None, is_mass: bool = True) -> None:
        self.axis = axis
        self.is_mass = is_mass

    def fit(self, X: ArrayLike, y: object = None) -> Self:
        axis = checked_axis(self.axis, self._rows(X, fitting=True))
        self.cleaning_ = Cleaning(axis, self.is_mass)
        self.axis_ = self.cleaning_.merged_axis
        return self

    def transform(self, X: ArrayLike) -> np.ndarray:
        return self.cleaning_.apply(self._rows(X))


class _Prepare(_TakesGaps, TransformerMixin, BaseEstimator):
    preparation_: TablePreparation | SpectraPreparation

    def fit(self, X: ArrayLike, y: object = None) -> Self:
        self.fit_transform(X)
        return self

    def transform(self, X: ArrayLike) -> np.ndarray:
        return self.preparation_.apply(self._rows(X))


class PrepareTable(_Prepare):
    """Log, normalise and standardise a table. Once fitted, `preparation_` holds the arrays."""

    def __init__(self, normalise: bool = True) -> None:
        self.normalise = normalise

    def fit_transform(self, X: ArrayLike, y: object = None) -> np.ndarray:
        rows = self._rows(X, fitting=True)
        self.preparation_, scores = TablePreparation.learn(rows, self.normalise)
        return scores


class PrepareSpectra(_Prepare):
    """Align, scale and standardise spectra. Once fitted, `preparation_` holds the arrays."""

    def __init__(self, mass_axis: np.ndarray | None = None) -> None:
        self.mass_axis = mass_axis

    def fit_transform(self, X: ArrayLike, y: object = None) -> np.ndarray:
        rows = self._rows(X, fitting=True)
        self.preparation_, scores = SpectraPreparation.learn(rows, self.mass_axis)
        return scores


class AverageViews(UsesGroups, ProbabilityClassifier):
    """Ridge regressions on several views, averaged. Once fitted, `views_` holds the arrays."""

    def fit(self, X: ArrayLike, y: ArrayLike, groups: ArrayLike | None = None) -> Self:
        rows, codes = checked_classes(self, X, y)
        self.views_ = AveragedViews.learn(
            rows, codes, None if groups is None else np.asarray(groups)
        )
        return self

    def _scores(self, X: np.ndarray) -> np.ndarray:
        return self.views_.probabilities(X)

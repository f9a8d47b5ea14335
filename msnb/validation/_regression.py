"""Regression in place of classification."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from sklearn.feature_selection import SelectKBest, r_regression
from sklearn.pipeline import make_pipeline

from msnb._dataset import Dataset
from msnb._errors import InputError, NotEstimableError, check_choice, check_count, listing
from msnb._resampling import out_of_fold
from msnb._results import Result
from msnb.classifiers import linear_regressor
from msnb.preprocessing import ImputeMedians
from msnb.splits import kfold_splits

_SD_PER_MAD = 1.4826


@dataclass(frozen=True, kw_only=True, repr=False, eq=False)
class Regression(Result):
    """Each training sample's target, and its prediction by a fit that did not see its subject.

    Attributes
    ----------
    predictions : DataFrame
        By sample, with its `residual`. An `outlier` lies three robust SDs from the others.
    r_squared : float
        The share of the target's variance that the predictions explain; below 0 on noise.
    """

    predictions: pd.DataFrame
    r_squared: float

    def headline(self) -> str:
        far = self.predictions["sample"][self.predictions["outlier"]]
        outliers = f"Far from the fit: {listing(far)}." if len(far) else "No sample is far from it."
        return f"Out of fold, the regression has R squared {self.r_squared:.2f}. {outliers}"


def regress(
    data: Dataset,
    target: str | ArrayLike | None = None,
    n_features: int = 5,
    robust: bool = True,
    n_folds: int = 10,
    *,
    random_state: int | None = 0,
    n_jobs: int | None = -1,
) -> Regression:
    """Regress a target on the best few features, which are chosen inside the folds.

    Parameters
    ----------
    data : Dataset
        The study, already preprocessed.
    target : str or array, optional
        A column of `data.samples`, or a value for each sample. By default the two classes, as -1
        and +1 (Somorjai's slide 19).
    n_features : int
        How many of the features most correlated with the target to use.
    robust : bool
        Keep outliers from pulling the fit, so that they stand out.
    n_folds : int
        Folds of whole subjects.
    random_state, n_jobs : optional
        As for `compare_classifiers`.

    Returns
    -------
    Regression
    """
    check_count("n_features", n_features)
    values = _training_values(data, target)
    data = data.training()

    def predict(train: np.ndarray, test: np.ndarray) -> np.ndarray:
        selector = SelectKBest(_correlation_sizes, k=min(n_features, data.X.shape[1]))
        model = make_pipeline(ImputeMedians(), selector, linear_regressor(robust))
        return model.fit(data.X[train], values[train]).predict(data.X[test])

    strata = data.y if len(data.classes) > 1 else values > np.median(values)
    folds = kfold_splits(strata, data.groups, n_folds, random_state)
    predicted = out_of_fold(predict, folds, n_jobs)
    residuals = values - predicted
    offsets = np.abs(residuals - np.median(residuals))
    table = {
        "sample": data.samples.index,
        "class": data.y,
        "target": values,
        "predicted": predicted,
        "residual": residuals,
        "outlier": offsets > 3 * _SD_PER_MAD * np.median(offsets),
    }
    return Regression(
        simulated=data.simulated,
        predictions=pd.DataFrame(table),
        r_squared=float(1 - np.mean(residuals**2) / values.var()),
    )


def _training_values(data: Dataset, target: str | ArrayLike | None) -> np.ndarray:
    if target is None:
        data.require_two_classes("Regression on the labels")
        target = np.where(data.y == data.classes[1], 1, -1)
    elif isinstance(target, str):
        check_choice("sample column", target, data.samples.columns)
        target = data.samples[target]
    elif isinstance(target, pd.Series) and target.index.isin(data.samples.index).all():
        target = target.reindex(data.samples.index)
    values = pd.to_numeric(pd.Series(np.asarray(target)), errors="coerce").to_numpy(dtype=float)
    if len(values) != len(data.y) or not np.isfinite(values[data.is_training]).all():
        raise InputError(f"The target needs a number for each of the {len(data.y)} samples.")
    values = values[data.is_training]
    if not np.ptp(values):
        raise NotEstimableError("The target is the same for every sample. Choose one that varies.")
    return values


def _correlation_sizes(X: np.ndarray, target: np.ndarray) -> np.ndarray:
    return np.abs(r_regression(X, target))

"""The fixed pipeline as plain arrays: saved, loaded and applied to new samples."""

import json
from dataclasses import asdict, dataclass
from io import BytesIO
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from msnb._dataset import Dataset
from msnb._errors import InputError, listing
from msnb._output import write_atomically
from msnb.audit._recipe import N_FEATURES, Recipe
from msnb.classifiers import softmax
from msnb.io import PEAK_NOTE, File, bin_peaks, key, open_zip, read, reading, same_axis
from msnb.preprocessing import ImputeMedians
from msnb.strategy import Neighbourhood, RejectClassifier, reject_reasons

FORMAT, VERSION = "msnb-model", 1
_ARRAYS = ("features", "columns", "medians", "coef", "intercept", "means", "whitener")


@dataclass(frozen=True, eq=False)
class Model:
    """The audit's classifier, trained on all training rows.

    features: the whole axis of spectra, or the names of the table columns that are used.
    columns: which of the preprocessed features are used, in the order of the other arrays.
    """

    recipe: Recipe
    classes: list[Any]
    study: str
    verdict: str
    simulated: bool
    peak_lists: bool
    max_distance: float
    min_probability: float
    features: np.ndarray
    columns: np.ndarray
    medians: np.ndarray
    coef: np.ndarray
    intercept: np.ndarray
    means: np.ndarray
    whitener: np.ndarray

    @classmethod
    def fit(cls, prepared: Dataset, features: pd.Index, recipe: Recipe, verdict: str) -> "Model":
        """`features` are the study's own, before preprocessing."""
        train = prepared.training()
        fitted = RejectClassifier(n_features=N_FEATURES, ranker=recipe.ranker)
        fitted.fit(train.imputed().X, train.y, train.groups)
        columns, means, whitener = fitted.neighbourhood_
        medians = ImputeMedians().fit(train.X[:, columns]).medians_
        if recipe.kind == "table":
            features, columns = features[columns], np.arange(len(columns))
        return cls(
            recipe,
            fitted.classes_.tolist(),
            train.name,
            verdict,
            train.simulated,
            PEAK_NOTE in train.notes,
            fitted.max_distance_,
            fitted.min_probability,
            np.array(features.tolist()),
            columns,
            medians,
            fitted.estimator_.coef_,
            fitted.estimator_.intercept_,
            means,
            whitener,
        )

    def to_bytes(self) -> bytes:
        header = {name: value for name, value in vars(self).items() if name not in _ARRAYS}
        header |= {"format": FORMAT, "version": VERSION, "recipe": asdict(self.recipe)}
        arrays, buffer = {name: getattr(self, name) for name in _ARRAYS}, BytesIO()
        np.savez_compressed(buffer, header=np.array(json.dumps(header)), **arrays)
        return buffer.getvalue()

    def save(self, path: str | Path) -> None:
        write_atomically(Path(path), self.to_bytes())

    @classmethod
    def load(cls, path: str | Path) -> "Model":
        if not Path(path).is_file():
            raise InputError(f"There is no model file '{path}'. Give the model.npz of an audit.")
        with reading(path, "msnb model"):
            content = File.on_disk(Path(path)).content()
            open_zip(path, content)
            stored = np.load(BytesIO(content), allow_pickle=False)
            header = json.loads(stored["header"].item())
            if (header.pop("format"), version := header.pop("version")) != (FORMAT, VERSION):
                raise InputError(
                    f"'{path}' is a model of format {version}, not {VERSION}. Upgrade msnb."
                )
            header["recipe"] = Recipe(**header["recipe"])
            return cls(**header, **{name: stored[name] for name in _ARRAYS})

    def predict(self, new: Dataset | str | Path, **options: Any) -> pd.DataFrame:
        """Each sample's class, probabilities and any reject. A path is read with the options."""
        if not isinstance(new, Dataset):
            names = list(map(str, self.features))
            new = read(new, kind=self.recipe.kind, labelled=False, known_features=names, **options)
        values = self._by_name(new) if self.recipe.kind == "table" else self._by_axis(new)
        matched = new.replace(X=values, features=self.features, kind=self.recipe.kind)
        usable = np.isnan(values).mean(axis=1) <= 0.5
        if self.recipe.kind != "table":
            usable &= np.fmax.reduce(values, axis=1) > np.fmin.reduce(values, axis=1)
        X = np.tile(self.medians, (len(values), 1))
        if usable.any():
            prepared = self.recipe.apply(matched.take(usable)).X[:, self.columns]
            X[usable] = np.where(np.isnan(prepared), self.medians, prepared)
        odds = softmax(X @ self.coef.T + self.intercept)
        distances = Neighbourhood(np.arange(X.shape[1]), self.means, self.whitener).distances(X)
        reject = reject_reasons(
            distances > self.max_distance, odds.max(axis=1) < self.min_probability
        )
        table = pd.DataFrame(odds, columns=[f"p({label})" for label in self.classes])
        table.insert(0, "class", np.array(self.classes, dtype=object)[odds.argmax(axis=1)])
        table = table.where(pd.Series(usable), axis=0).assign(
            reject=np.where(usable, reject, "empty")
        )
        table.insert(0, "sample", new.samples.index)
        return table.assign(simulated=True) if self.simulated or new.simulated else table

    def _by_name(self, new: Dataset) -> np.ndarray:
        X, features = new.X, new.features
        if self.peak_lists:
            features, X = bin_peaks([new.axis] * len(X), list(X))
        position: dict[str, int] = {}
        for spelling in (_loosely, str):  # an exact name outranks one that differs in case
            position |= {spelling(name): i for i, name in reversed(list(enumerate(features)))}
        found = np.array(
            [position.get(str(f), position.get(_loosely(f), -1)) for f in self.features]
        )
        if (found < 0).any() and not self.peak_lists:
            raise InputError(
                f"'{new.name}' lacks {(found < 0).sum()} of the model's {len(found)} features: "
                f"{listing(self.features[found < 0], 4)}. Give data measured as '{self.study}' was."
            )
        return np.where(found < 0, 0, X[:, found])

    def _by_axis(self, new: Dataset) -> np.ndarray:
        order, axis = np.argsort(new.axis, kind="stable"), self.features
        theirs, slack = new.axis[order], 0.01 * np.ptp(axis)
        if same_axis(axis, new.axis):
            return new.X
        if theirs[0] > axis.min() + slack or theirs[-1] < axis.max() - slack:
            raise InputError(
                f"'{new.name}' covers {theirs[0]:.6g} to {theirs[-1]:.6g}, and the model needs "
                f"{axis.min():.6g} to {axis.max():.6g}. Audit again with a --range that both cover."
            )
        return np.array([np.interp(axis, theirs, row[order]) for row in new.X])


def _loosely(name: object) -> str:
    try:
        return f"{float(str(name).replace(',', '.')):.10g}"
    except ValueError:
        return key(name)

"""What can serve as a reference in a study: a sample, or the centroid of a class."""

from collections.abc import Hashable
from typing import NamedTuple

import numpy as np

from msnb._dataset import Dataset
from msnb._errors import InputError, listing
from msnb.rdp._distances import Metric


class Reference(NamedTuple):
    """A point to measure distances from, and its class."""

    point: np.ndarray
    label: Hashable


def centroid_name(label: Hashable) -> str:
    """What the mean of a class's training samples is called as a reference."""
    return f"{label} centroid"


def find_reference(data: Dataset, name: Hashable) -> Reference:
    if name in data.samples.index:
        row = data.samples.index.get_loc(name)
        return Reference(data.X[row], data.y[row])
    for label in data.classes:
        rows = training_rows(data, label)
        if name == centroid_name(label) and rows.any():
            return Reference(data.X[rows].mean(axis=0), label)
    raise InputError(
        f"There is no reference '{name}'. Name a sample, such as {listing(data.samples.index, 2)}, "
        f"or a centroid, such as '{centroid_name(data.classes[0])}'."
    )


def candidate_names(data: Dataset) -> np.ndarray:
    """Each class's training samples and then its centroid, in the order of `Candidates`."""
    names = []
    for label in data.classes:
        names += [*data.samples.index[training_rows(data, label)], centroid_name(label)]
    return np.array(names, dtype=object)


def training_rows(data: Dataset, label: Hashable) -> np.ndarray:
    return data.is_training & (data.y == label)


def separable_pair(data: Dataset) -> Dataset:
    """The study with its gaps filled, if it has two classes and both have training samples."""
    data.require_two_classes("The relative distance plane")
    for label in data.classes:
        if not training_rows(data, label).any():
            raise InputError(f"Class '{label}' has no training samples. Give it some.")
    return data.imputed()


def fit_metric(data: Dataset, metric: str, alpha: float) -> Metric:
    first, second = (training_rows(data, label) for label in data.classes)
    return Metric.fit(metric, alpha, data.X, first, second)

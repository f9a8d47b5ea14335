"""Mapping a study by its distances to references."""

from collections.abc import Hashable, Iterable, Sequence

import numpy as np
import pandas as pd

from msnb._dataset import Dataset
from msnb._errors import InputError
from msnb.rdp._census import census
from msnb.rdp._distances import check_share, embed
from msnb.rdp._projection import Projection
from msnb.rdp._references import find_reference, fit_metric, separable_pair, training_rows
from msnb.rdp._separators import place_separator


def project(
    data: Dataset,
    references: Iterable[Hashable] | None = None,
    metric: str = "euclidean",
    alpha: float = 0.5,
    beta: float | None = None,
    rotation: float | str = 0.0,
    *,
    classes: Sequence[Hashable] | None = None,
    new: Dataset | None = None,
) -> Projection:
    """Map every sample by its distances to two or more references (Somorjai's slides 39-65).

    Parameters
    ----------
    data : Dataset
        The study. The metric and the separator are fitted on its training rows.
    references : sequence, optional
        Sample names, or "<class> centroid". By default, the best pair of the `census`. A
        validation sample that is named here counts as a training one, as do its replicates.
    metric : {"euclidean", "cityblock", "chebyshev", "anderson-bahadur"}
        The distance. The last needs fewer features than training samples.
    alpha : float
        The weight of the first class's covariance in Anderson and Bahadur's metric.
    beta : float, optional
        Put the separator at 1 - beta of the way between the references, not where it does best.
    rotation : float or "best"
        Tilt the separator by so many degrees, or by the angle with the fewest training errors.
    classes : sequence, optional
        The two to separate, where there are more. By default, those of the references.
    new : Dataset, optional
        Further samples to place, which play no part in anything.

    Returns
    -------
    Projection

    Examples
    --------
    >>> from msnb.datasets import load
    >>> view = project(load("iris"), ["setosa centroid", "versicolor centroid"])
    >>> view.coordinates.shape, view.train_errors
    ((150, 2), 0)
    """
    if not isinstance(data, Dataset):
        raise InputError("project takes a Dataset. For arrays, use RDPMap.")
    data = data.imputed()
    names = _checked_names(references)
    pair = pair_to_separate(data, names, classes)
    names = names or list(census(pair, metric, alpha, beta).references())
    found = [find_reference(data, name) for name in names]
    anchors = np.array([reference.point for reference in found])

    distance = fit_metric(pair, metric, alpha)
    samples, blocks = _samples_to_place(data, names, new)
    to_anchors = np.vstack([distance.between(X, anchors) for X in blocks])
    among = distance.between(anchors, anchors)
    coordinates, embeds = embed(to_anchors, among)

    is_second = (samples["class"] == pair.classes[1]).to_numpy()
    counted = samples["class"].isin(pair.classes).to_numpy()
    train = counted & (samples["split"] == "train").to_numpy()
    side_of = {label: position for position, label in enumerate(pair.classes)}
    sides = [side_of.get(reference.label) for reference in found]
    separator = place_separator(
        coordinates[train], is_second[train], sides, among[0, 1], beta, rotation
    )
    side = separator.side(coordinates)

    axes = _axis_names(len(names))
    return Projection(
        simulated=data.simulated or (new is not None and new.simulated),
        coordinates=pd.DataFrame(coordinates, samples.index, axes),
        samples=samples.assign(side=side, wrong=counted & ((side > 0) != is_second), embeds=embeds),
        references=pd.DataFrame(embed(among, among)[0], pd.Index(names, name="reference"), axes),
        separator=separator,
        classes=pair.classes,
        study_classes=data.study_classes,
        metric=metric,
    )


def discriminant(data: Dataset, alpha: float = 0.5, beta: float = 0.5) -> pd.Series:
    """The generalised discriminant of slide 49: [x - (beta m1 + (1 - beta) m2)]' S^-1 (m1 - m2).

    Parameters
    ----------
    data : Dataset
        A study of two classes. The means and S come from its training rows.
    alpha : float
        S is alpha S1 + (1 - alpha) S2.
    beta : float
        Raising it moves the boundary towards the first class's mean.

    Returns
    -------
    Series
        By sample. A positive value means the first class.
    """
    check_share("beta", beta)
    data = separable_pair(data)
    first, second = (data.X[training_rows(data, label)].mean(axis=0) for label in data.classes)
    whitener = fit_metric(data, "anderson-bahadur", alpha).whitener
    assert whitener is not None
    boundary = beta * first + (1 - beta) * second
    values = (data.X - boundary) @ whitener @ ((first - second) @ whitener)
    return pd.Series(values, data.samples.index, name="discriminant")


def pair_to_separate(
    data: Dataset, references: Sequence[Hashable], classes: Sequence[Hashable] | None
) -> Dataset:
    """The two classes that were asked for, or else those of the references, or the first two."""
    if classes is None:
        labels = [find_reference(data, name).label for name in references]
        of_interest = list(dict.fromkeys([*labels, *data.classes]))[:2]
        classes = [label for label in data.classes if label in of_interest]
    return separable_pair(data if tuple(classes) == data.classes else data.select(classes=classes))


def _checked_names(references: Iterable[Hashable] | None) -> list[Hashable]:
    names = [] if references is None else list(references)
    if len(names) == 1 or isinstance(references, str):
        raise InputError("Give two or more references, or none for the best pair.")
    if len(set(names)) < len(names):
        raise InputError("The same reference was chosen twice. Choose different ones.")
    return names


def _samples_to_place(
    data: Dataset, references: list[Hashable], new: Dataset | None
) -> tuple[pd.DataFrame, list[np.ndarray]]:
    """The class and split of each sample, and the matrices that hold them."""
    is_reference = data.samples.index.isin(references)
    if (subjects := data.groups) is not None:
        is_reference = np.isin(subjects, subjects[is_reference])
    split = np.where(data.is_training | is_reference, "train", "validation")
    samples = pd.DataFrame({"class": data.y, "split": split}, data.samples.index)
    if new is None:
        return samples, [data.X]
    if not new.features.equals(data.features) or np.isnan(new.X.sum()):
        raise InputError("New samples need the study's features, with no value missing.")
    further = pd.DataFrame({"class": new.y, "split": "new"}, new.samples.index)
    return pd.concat([samples, further]), [data.X, new.X]


def _axis_names(count: int) -> list[str]:
    if count <= 3:
        return list("xyz"[:count])
    return [f"x{number}" for number in range(1, count + 1)]

"""A study seen from a few references."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from msnb._dataset import Dataset
from msnb._errors import InputError, listing
from msnb._results import Result
from msnb.rdp._census import census, centroid_name, fit_metric, two_classes
from msnb.rdp._distances import check_share, embed
from msnb.rdp._separators import Separator, place_separator


@dataclass(frozen=True, kw_only=True, repr=False, eq=False)
class Projection(Result):
    """Coordinates that keep every sample's distances to the references.

    samples: class, split ("train", "validation" or "new"), the signed distance from the separator,
        whether that is the wrong side, and whether the distances embed.
    classes: the two that the separator divides. Others are shown and never counted.
    """

    coordinates: pd.DataFrame
    samples: pd.DataFrame
    references: pd.DataFrame
    separator: Separator
    classes: tuple
    study_classes: tuple
    metric: str

    @property
    def train_errors(self) -> int:
        return int(self.samples["wrong"][self._rows("train")].sum())

    @property
    def validation_errors(self) -> int:
        return int(self.samples["wrong"][self._rows("validation")].sum())

    def margin_edges(self, split: str = "train") -> tuple[float, float]:
        """How far the first class reaches towards the second, and where the second begins."""
        first, second = (self.samples["side"][self._rows(split, label)] for label in self.classes)
        return first.max(), second.min()

    def margin(self, split: str = "train") -> float:
        """The gap between the classes across the separator; negative where they overlap."""
        return float(np.diff(self.margin_edges(split))[0])

    def on_axis(self, split: str, label: Any) -> np.ndarray:
        return self.coordinates.to_numpy()[self._rows(split, label), 0]

    def ks(self) -> pd.DataFrame:
        """Kolmogorov-Smirnov tests on the reference axis: between classes, and within each.

        References that were chosen to separate the classes make the p-values descriptive only.
        """
        from scipy.stats import ks_2samp

        first, second = self.classes
        pairs = {f"{first} against {second}": (("train", first), ("train", second))} | {
            f"{label}: train against {split}": (("train", label), (split, label))
            for split in ("validation", "new")
            for label in self.classes
        }
        rows = []
        for name, sides in pairs.items():
            one, other = (self.on_axis(*side) for side in sides)
            if len(other):
                test = ks_2samp(one, other)
                rows.append((name, len(one), len(other), test.statistic, test.pvalue))
        return pd.DataFrame(rows, columns=["comparison", "n_first", "n_second", "ks", "p_value"])

    def headline(self) -> str:
        counts = [
            f"{errors} of {self._rows(split).sum()} {name} samples "
            f"(margin {self.margin(split):.3g})"
            for split, name, errors in [
                ("train", "training", self.train_errors),
                ("validation", "validation", self.validation_errors),
            ]
            if self._rows(split).any()
        ]
        sentence = (
            f"From {' and '.join(map(str, self.references.index))}, the separator gets wrong "
            f"{' and '.join(counts).replace(' (margin nan)', '')}."
        )
        if flattened := int((~self.samples["embeds"]).sum()):
            sentence += f" The distances of {flattened} samples do not embed; they have no height."
        return sentence

    def _rows(self, split: str, label: Any = None) -> np.ndarray:
        labels = self.classes if label is None else [label]
        in_split = self.samples["split"].to_numpy() == split
        return in_split & self.samples["class"].isin(labels).to_numpy()


def project(
    data: Dataset,
    references: Sequence[Any] | None = None,
    metric: str = "euclidean",
    alpha: float = 0.5,
    beta: float | None = None,
    rotation: float | str = 0.0,
    *,
    classes: Sequence[Any] | None = None,
    new: Dataset | None = None,
) -> Projection:
    """Map every sample by its distances to two or more references.

    references: sample names, or "<class> centroid". By default, the census' best pair. A
        validation sample that serves as a reference counts as a training one.
    beta: put the separator at 1 - beta of the way between the references, not where it does best.
    rotation: tilt it by so many degrees, or by the "best" angle.
    classes: the two to separate, where there are more. By default, those of the references.
    new: further samples to place, which play no part in anything.
    """
    if not isinstance(data, Dataset):
        raise InputError("project takes a Dataset. For arrays, use RDPMap.")
    data, names = data.imputed(), list(references) if references is not None else []
    if len(names) == 1 or isinstance(references, str):
        raise InputError("Give two or more references, or none for the best pair.")
    if len(set(names)) < len(names):
        raise InputError("The same reference was chosen twice. Choose different ones.")
    labels = [_reference(data, name)[1] for name in names]
    if classes is None:
        of_interest = list(dict.fromkeys([*labels, *data.classes]))[:2]
        classes = [label for label in data.classes if label in of_interest]
    pair = two_classes(data if tuple(classes) == data.classes else data.select(classes=classes))
    names = names or list(census(pair, metric, alpha, beta).references())
    points, labels = map(list, zip(*(_reference(data, name) for name in names), strict=True))
    distance, anchors = fit_metric(pair, metric, alpha), np.array(points)
    is_training = data.is_training | data.samples.index.isin(names)
    samples = pd.DataFrame(
        {"class": data.y, "split": np.where(is_training, "train", "validation")}, data.samples.index
    )
    to_anchors, among = distance.between(data.X, anchors), distance.between(anchors, anchors)
    if new is not None:
        if not new.features.equals(data.features) or np.isnan(new.X.sum()):
            raise InputError("New samples need the study's features, with no value missing.")
        to_anchors = np.vstack([to_anchors, distance.between(new.X, anchors)])
        samples = pd.concat(
            [samples, pd.DataFrame({"class": new.y, "split": "new"}, new.samples.index)]
        )
    coordinates, embeds = embed(to_anchors, among)
    is_second = (samples["class"] == pair.classes[1]).to_numpy()
    counted = samples["class"].isin(pair.classes).to_numpy()
    train = counted & (samples["split"] == "train").to_numpy()
    sides = [pair.classes.index(label) if label in pair.classes else None for label in labels]
    separator = separate(coordinates[train], is_second[train], sides, among[0, 1], beta, rotation)
    side = separator.side(coordinates)
    axes = (
        list("xyz"[: len(names)]) if len(names) <= 3 else [f"x{i + 1}" for i in range(len(names))]
    )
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


def separate(
    coordinates: np.ndarray,
    is_second: np.ndarray,
    sides: Sequence[int | None],
    length: float,
    beta: float | None,
    rotation: float | str,
) -> Separator:
    """The separator of training rows. `sides` says which class each reference is of, if either."""
    if beta is not None:
        check_share("beta", beta)
    x = coordinates[:, 0]
    rising = sides[1] if set(sides[:2]) == {0, 1} else x[is_second].mean() >= x[~is_second].mean()
    through = None if beta is None else (1 - beta) * length
    return place_separator(coordinates, is_second, 1.0 if rising else -1.0, rotation, through)


def discriminant(data: Dataset, alpha: float = 0.5, beta: float = 0.5) -> pd.Series:
    """[x - (beta m1 + (1 - beta) m2)]' S^-1 (m1 - m2) of each sample; positive means class 1."""
    check_share("beta", beta)
    data = two_classes(data)
    first, second = (_reference(data, centroid_name(label))[0] for label in data.classes)
    whitener = fit_metric(data, "anderson-bahadur", alpha).whitener
    assert whitener is not None
    values = (
        (data.X - beta * first - (1 - beta) * second) @ whitener @ ((first - second) @ whitener)
    )
    return pd.Series(values, data.samples.index, name="discriminant")


def _reference(data: Dataset, name: Any) -> tuple[np.ndarray, Any]:
    if name in data.samples.index:
        row = data.samples.index.get_loc(name)
        return data.X[row], data.y[row]
    for label in data.classes:
        if name == centroid_name(label) and (rows := data.is_training & (data.y == label)).any():
            return data.X[rows].mean(axis=0), label
    raise InputError(
        f"There is no reference '{name}'. Name a sample, such as {listing(data.samples.index, 2)}, "
        f"or a centroid, such as '{centroid_name(data.classes[0])}'."
    )

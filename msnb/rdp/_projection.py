"""A study as seen from a few references."""

from collections.abc import Hashable
from dataclasses import dataclass

import numpy as np
import pandas as pd

from msnb._results import Result
from msnb.rdp._separators import Separator


@dataclass(frozen=True, kw_only=True, repr=False, eq=False)
class Projection(Result):
    """Coordinates that keep every sample's distances to the references.

    Attributes
    ----------
    coordinates : DataFrame
        By sample: x, y and, for a third reference, z.
    samples : DataFrame
        By sample: class, split ("train", "validation" or "new"), side (the signed distance from
        the separator), wrong (whether that is the wrong side), and whether its distances embed.
    references : DataFrame
        The references' own coordinates.
    separator : (normal, offset)
        Points with ``coordinates @ normal > offset`` go to the second class.
    classes : tuple
        The two that the separator divides. Others are shown and never counted.
    study_classes : tuple
        All the classes of the study, which fix their colours.
    metric : str
        The distance that was used.
    """

    coordinates: pd.DataFrame
    samples: pd.DataFrame
    references: pd.DataFrame
    separator: Separator
    classes: tuple[Hashable, ...]
    study_classes: tuple[Hashable, ...]
    metric: str

    @property
    def train_errors(self) -> int:
        """Training samples on the wrong side of the separator."""
        return self._errors("train")

    @property
    def validation_errors(self) -> int:
        """Validation samples on the wrong side of the separator."""
        return self._errors("validation")

    @property
    def n_validation(self) -> int:
        """How many validation samples the two separated classes have."""
        return int(self._rows("validation").sum())

    @property
    def rotation(self) -> float:
        """The separator's tilt from the upright, in degrees."""
        across, up = self.separator.normal[:2]
        return round(float(np.degrees(np.arctan(up / across))), 6)

    def margin_edges(self, split: str = "train") -> tuple[float, float]:
        """How far the first class of a `split` reaches, and where the second begins."""
        first, second = (self.samples["side"][self._rows(split, label)] for label in self.classes)
        return first.max(), second.min()

    def margin(self, split: str = "train") -> float:
        """The gap between the classes of a `split`; negative where they overlap."""
        across = self.coordinates @ self.separator.normal
        first, second = (across[self._rows(split, label)] for label in self.classes)
        return float(second.min() - first.max())

    def on_axis(self, split: str, label: Hashable) -> np.ndarray:
        """Where the samples of one `split` and class `label` lie along the reference axis."""
        return self.coordinates.to_numpy()[self._rows(split, label), 0]

    def farthest(self) -> Hashable:
        """The training sample farthest from the references' span: a good one to add to them."""
        return self.coordinates.iloc[self._rows("train"), -1].idxmax()

    def to_frame(self) -> pd.DataFrame:
        """`samples` and `coordinates` side by side."""
        return pd.concat([self.samples, self.coordinates], axis=1)

    def ks(self) -> pd.DataFrame:
        """Kolmogorov-Smirnov tests on the reference axis: between classes, and within each.

        References that were chosen to separate the classes make the p-values descriptive only.

        Returns
        -------
        DataFrame
            comparison, n_first, n_second, ks and p_value.
        """
        from scipy.stats import ks_2samp

        first, second = self.classes
        training = {label: self.on_axis("train", label) for label in self.classes}
        comparisons = {f"{first} against {second}": (training[first], training[second])}
        for split in ("validation", "new"):
            for label in self.classes:
                name = f"{label}: train against {split}"
                comparisons[name] = training[label], self.on_axis(split, label)
        rows = []
        for name, (one, other) in comparisons.items():
            if len(other):
                test = ks_2samp(one, other)
                rows.append((name, len(one), len(other), test.statistic, test.pvalue))
        return pd.DataFrame(rows, columns=["comparison", "n_first", "n_second", "ks", "p_value"])

    def headline(self) -> str:
        """The references, errors and margins, in a sentence."""
        counts = []
        for split, name in [("train", "training"), ("validation", "validation")]:
            if size := self._rows(split).sum():
                margin = self.margin(split)
                gap = f" (margin {margin:.3g})" if np.isfinite(margin) else ""
                counts.append(f"{self._errors(split)} of {size} {name} samples{gap}")
        *others, last = map(str, self.references.index)
        names = f"{', '.join(others)} and {last}"
        sentence = f"From {names}, the separator gets wrong {' and '.join(counts)}."
        if flattened := int((~self.samples["embeds"]).sum()):
            sentence += f" The distances of {flattened} samples do not embed; they have no height."
        return sentence

    def _errors(self, split: str) -> int:
        return int(self.samples["wrong"].to_numpy()[self._rows(split)].sum())

    def _rows(self, split: str, label: Hashable = None) -> np.ndarray:
        labels = self.classes if label is None else [label]
        in_split = self.samples["split"].to_numpy() == split
        return in_split & self.samples["class"].isin(labels).to_numpy()

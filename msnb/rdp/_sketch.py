"""Where the parts of a projection go on paper, whatever draws them."""

from collections.abc import Hashable, Iterator
from dataclasses import dataclass

import numpy as np

from msnb.rdp._projection import Projection

_LEAST_IN_ZOOM = 6  # samples


@dataclass(frozen=True)
class Cloud:
    """The samples of one class and split."""

    label: Hashable
    split: str
    rows: np.ndarray

    @property
    def name(self) -> str:
        return str(self.label) if self.split == "train" else f"{self.label}, {self.split}"


class Sketch:
    """A projection in two dimensions. With three or more references it is seen edge-on."""

    def __init__(self, view: Projection, zoom: bool = False) -> None:
        self.view = view
        self.zoom = zoom
        self.points = view.coordinates.to_numpy()
        self.anchors = view.references.to_numpy()
        self.normal = view.separator.normal
        self.axis_labels = "Along the reference axis", "Distance from the axis"
        if len(self.normal) > 2:
            along = plane_directions(self.points, self.normal)[0]
            directions = np.column_stack([self.normal, along])
            self.points = self.points @ directions
            self.anchors = self.anchors @ directions
            self.normal = np.array([1.0, 0.0])
            self.axis_labels = "Across the separating plane", "Along the separating plane"

    def clouds(self) -> Iterator[Cloud]:
        """Those of the two separated classes come first."""
        labels = self.view.samples["class"].to_numpy()
        splits = self.view.samples["split"].to_numpy()
        for label in dict.fromkeys([*self.view.classes, *labels]):
            for split in ("train", "validation", "new"):
                rows = (labels == label) & (splits == split)
                if rows.any():
                    yield Cloud(label, split, rows)

    def captions(self) -> np.ndarray:
        """What to say of each sample when it is pointed at."""
        samples = self.view.samples
        details = zip(samples.index, samples["class"], samples["split"], strict=True)
        return np.array([f"{name}: {label}, {split}" for name, label, split in details])

    def lines(self) -> dict[str, np.ndarray]:
        """The separator and the edges of the margins that exist, as (lines, two ends, x and y)."""
        sides = {"separator": np.zeros(1)}
        for split in ("train", "validation"):
            sides[f"{split} margin"] = np.array(self.view.margin_edges(split))
        offset = self.view.separator.offset
        if not np.isfinite(offset):  # it calls everything one class
            return {}
        reach = 2 * np.abs(np.vstack([self.points, self.anchors])).max()
        ends = np.outer([-reach, reach], [self.normal[1], -self.normal[0]])
        return {
            name: np.outer(offset + each[np.isfinite(each)], self.normal)[:, None] + ends
            for name, each in sides.items()
            if np.isfinite(each).any()
        }

    def limits(self) -> tuple[np.ndarray, np.ndarray]:
        """The lower left and upper right corners."""
        inside = self._near_margin() if self.zoom else np.vstack([self.points, self.anchors])
        low = inside.min(axis=0)
        high = inside.max(axis=0)
        pad = 0.06 * np.where(high > low, high - low, 1)
        return low - pad, high + pad

    def _near_margin(self) -> np.ndarray:
        """The samples nearest the separator, and all within either margin."""
        gaps = np.abs(self.view.samples["side"].to_numpy())
        nearest = np.sort(gaps)[: max(_LEAST_IN_ZOOM, len(gaps) // 8)]
        edges = np.nan_to_num([self.view.margin_edges(split) for split in ("train", "validation")])
        return self.points[gaps <= max(nearest[-1], np.abs(edges).max())]


def plane_directions(points: np.ndarray, normal: np.ndarray) -> np.ndarray:
    """The two directions at right angles to `normal` along which the points spread most."""
    centred = points - points.mean(axis=0)
    flattened = centred - np.outer(centred @ normal, normal)
    return np.linalg.svd(flattened, full_matrices=False).Vh[:2]

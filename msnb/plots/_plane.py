"""The relative distance plane."""

from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np
import pandas as pd
from matplotlib import colormaps
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from msnb._errors import InputError
from msnb.plots._style import GREY, MARKERS, class_colours, new_figure, plain, side_legend
from msnb.rdp import Projection

_MARKERS = MARKERS | {"new": "x"}
_LINES = {"train": "-", "validation": "--", "new": ":"}


class PlaneView:
    """A plane's artists on one axes. `show` moves them, which is twice as fast as plotting anew."""

    def __init__(self, axes: Any) -> None:
        self.axes, self.clouds = axes, dict[tuple[Any, str], Line2D]()
        (self.separator,) = axes.plot([], [], color="black", linewidth=1, label="separator")
        self.margins = {
            split: axes.plot([], [], style, color=GREY, linewidth=0.8, label=f"{split} margin")[0]
            for split, style in [("train", "--"), ("validation", ":")]
        }
        ring = {"fillstyle": "none", "markersize": 11, "color": "black", "zorder": 3}
        (self.wrong,) = axes.plot([], [], "o", label="wrong side", markeredgewidth=0.7, **ring)
        (self.references,) = axes.plot([], [], "s", label="reference", markeredgewidth=1.5, **ring)

    def show(self, view: Projection, zoom: bool = False) -> None:
        self.points, self.anchors, normal = _flattened(view)
        for cloud in self.clouds.values():
            cloud.set_data([], [])
        for label, split, rows, style in _clouds(view):
            if (label, split) not in self.clouds:
                (self.clouds[label, split],) = self.axes.plot([], [], **style)
            self.clouds[label, split].set_data(*self.points[rows].T)
        self.wrong.set_data(*self.points[view.samples["wrong"]].T)
        self.references.set_data(*self.anchors.T)
        everything, offset = np.vstack([self.points, self.anchors]), view.separator.offset
        reach = 2 * np.abs(everything).max() * np.array([normal[1], -normal[0]])

        def lines(*sides: float) -> np.ndarray:
            ends = [
                (offset + side) * normal + way * reach for side in sides for way in (-1, 1, np.nan)
            ]
            return np.array(ends).T

        with np.errstate(invalid="ignore"):  # a separator at infinity calls everything one class
            self.separator.set_data(*lines(0))
            for split, line in self.margins.items():
                line.set_data(*lines(*view.margin_edges(split)))
        if zoom:
            sides = np.abs(view.samples["side"].to_numpy())
            edges = np.nan_to_num([view.margin_edges(split) for split in self.margins])
            everything = self.points[
                sides <= max(np.sort(sides)[: max(6, len(sides) // 8)][-1], np.abs(edges).max())
            ]
        low, high = everything.min(axis=0), everything.max(axis=0)
        pad = 0.06 * np.where(high > low, high - low, 1)
        self.axes.set(
            xlim=(low[0] - pad[0], high[0] + pad[0]), ylim=(low[1] - pad[1], high[1] + pad[1])
        )
        flat = view.coordinates.shape[1] == 2
        self.axes.set_xlabel("Along the reference axis" if flat else "Across the separating plane")
        self.axes.set_ylabel("Distance from the axis" if flat else "Along the separating plane")

    def handles(self) -> list[Line2D]:
        """The artists that now show something, for a legend."""
        artists = [
            *self.clouds.values(),
            self.references,
            self.wrong,
            self.separator,
            *self.margins.values(),
        ]
        return [each for each in artists if np.isfinite(np.asarray(each.get_xdata(), float)).any()]


def plane(views: Projection | Mapping[str, Projection], zoom: bool = False) -> Figure:
    """One projection, or a titled panel for each. Three or more references are seen edge-on."""
    if isinstance(views, Projection):
        views = {" and ".join(map(str, views.references.index)): views}
    columns = 2 if len(views) == 4 else min(len(views), 3)
    rows, simulated = -(-len(views) // columns), any(view.simulated for view in views.values())
    size = (8.5, 4.6) if len(views) == 1 else (2.4 + 3.3 * columns, 0.4 + 3.3 * rows)
    figure, panels = new_figure(simulated, rows, columns, size, squeeze=False)
    handles: dict[Any, Line2D] = {}
    for axes, (title, view) in zip(panels.flat, views.items(), strict=False):
        (drawn := PlaneView(axes)).show(view, zoom)
        errors = f"Errors: {view.train_errors} in training"
        if (view.samples["split"] == "validation").any():
            errors += f", {view.validation_errors} in validation"
        axes.set_title(f"{plain(title)}\n{errors}", fontsize="medium")
        handles |= {handle.get_label(): handle for handle in drawn.handles()}
    for unused in panels.flat[len(views) :]:
        unused.remove()
    side_legend(figure, list(handles.values()))
    return figure


def plane_3d(view: Projection) -> Figure:
    """A projection on three references, and its separating plane."""
    if view.coordinates.shape[1] != 3:
        raise InputError("A view in three dimensions needs three references.")
    figure, axes = new_figure(view.simulated, size=(8, 5.2), subplot_kw={"projection": "3d"})
    points, (normal, offset) = view.coordinates.to_numpy(), view.separator
    for _, _, rows, style in _clouds(view):
        axes.plot(*points[rows].T, **style)
    axes.plot(
        *view.references.to_numpy().T,
        "s",
        color="black",
        fillstyle="none",
        markersize=10,
        label="reference",
    )
    if np.isfinite(offset):
        directions = _within_plane(points, normal)
        (left, near), (right, far) = np.percentile(points @ directions.T, [0, 100], axis=0)
        corners = (
            offset * normal
            + np.array([[[left, near], [left, far]], [[right, near], [right, far]]]) @ directions
        )
        axes.plot_surface(*corners.transpose(2, 0, 1), color=GREY, alpha=0.2)
    axes.view_init(18, np.degrees(np.arctan2(normal[1], normal[0])) - 80)
    axes.set(xlabel="x", ylabel="y", zlabel="z")
    axes.locator_params(nbins=4)
    side_legend(figure, axes)
    return figure


def reference_axis(view: Projection) -> Figure:
    """Histograms and distribution functions of the two classes along the reference axis."""
    figure, (left, right) = new_figure(view.simulated, 1, 2, size=(10, 3.4), sharex=True)
    bins = np.histogram_bin_edges(view.coordinates.iloc[:, 0], 24)
    for label, split, _, style in _clouds(view):
        if label in view.classes:
            line = {"color": style["color"], "linestyle": _LINES[split]}
            left.hist(view.on_axis(split, label), bins, histtype="step", linewidth=1.3, **line)
            right.ecdf(view.on_axis(split, label), label=style["label"], **line)
    left.set(xlabel="Along the reference axis", ylabel="Samples")
    right.set(xlabel="Along the reference axis", ylabel="Share at or below")
    side_legend(figure, right)
    return figure


def alpha_beta(grid: pd.DataFrame, simulated: bool = False) -> Figure:
    """The fewest training errors at each alpha and beta, with the best setting starred."""
    figure, axes = new_figure(simulated, size=(6.5, 4))
    table, best = grid.pivot(index="beta", columns="alpha", values="train_errors"), grid.iloc[0]
    limits = {"vmin": best.train_errors - 0.5, "vmax": best.train_errors + 5.5}
    mesh = axes.pcolormesh(
        table.columns, table.index, table, cmap=colormaps["viridis_r"].resampled(6), **limits
    )
    figure.colorbar(
        mesh,
        label="Fewest training errors of any pair",
        extend="max",
        ticks=best.train_errors + np.arange(6),
    )
    axes.plot(best.alpha, best.beta, "*", color="black", markersize=12, clip_on=False)
    axes.set(
        xlabel="alpha: weight of the first class's covariance",
        ylabel="beta: place of the separator",
    )
    return figure


def _clouds(view: Projection) -> Iterator[tuple[Any, str, np.ndarray, dict[str, Any]]]:
    labels, splits = view.samples["class"].to_numpy(), view.samples["split"].to_numpy()
    for label in dict.fromkeys([*view.classes, *labels]):
        for split, marker in _MARKERS.items():
            if (rows := (labels == label) & (splits == split)).any():
                style = {
                    "color": class_colours(view).get(label, GREY),
                    "label": plain(label if split == "train" else f"{label}, {split}"),
                    "marker": marker,
                    "markersize": 5.5,
                    "linestyle": "",
                    "alpha": 0.8,
                }
                yield label, split, rows, style


def _flattened(view: Projection) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Samples, references and the separator's normal in two dimensions."""
    points = view.coordinates.to_numpy()
    anchors = view.references.to_numpy()
    normal = view.separator.normal
    if points.shape[1] == 2:
        return points, anchors, normal
    axes = np.column_stack([normal, _within_plane(points, normal)[0]])
    return points @ axes, anchors @ axes, np.array([1.0, 0.0])


def _within_plane(points: np.ndarray, normal: np.ndarray) -> np.ndarray:
    centred = points - points.mean(axis=0)
    return np.linalg.svd(centred - np.outer(centred @ normal, normal), full_matrices=False)[2][:2]

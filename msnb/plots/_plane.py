"""The relative distance plane."""

import math
from collections.abc import Mapping

import numpy as np
import pandas as pd
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from msnb._errors import InputError
from msnb.plots._style import GREY, MARKERS, class_colours, new_figure, plain, side_legend
from msnb.rdp import Cloud, Projection, Sketch, plane_directions

_MARKERS = MARKERS | {"new": "x"}
_LINES = {"train": "-", "validation": "--", "new": ":"}


class PlaneView:
    """A plane's artists on one axes. `show` moves them, which is twice as fast as plotting anew."""

    def __init__(self, axes: Axes) -> None:
        self.axes = axes
        self.clouds: dict[str, Line2D] = {}
        self.lines = {
            "separator": Line2D([], [], color="black", linewidth=1),
            "train margin": Line2D([], [], color=GREY, linewidth=0.8, linestyle="--"),
            "validation margin": Line2D([], [], color=GREY, linewidth=0.8, linestyle=":"),
        }
        self.rings = {"reference": _ring("s", 1.5), "wrong side": _ring("o", 0.7)}
        for label, artist in (self.lines | self.rings).items():
            artist.set_label(label)
            axes.add_line(artist)

    def show(self, view: Projection, zoom: bool = False) -> None:
        """Draw `view` in place of the last one; with `zoom`, only its margin."""
        sketch = Sketch(view, zoom)
        self.sketch = sketch
        for artist in (*self.clouds.values(), *self.lines.values()):
            artist.set_data([], [])
        for cloud in sketch.clouds():
            if cloud.name not in self.clouds:
                self.clouds[cloud.name] = self.axes.plot([], [], **_cloud_style(view, cloud))[0]
            self.clouds[cloud.name].set_data(*sketch.points[cloud.rows].T)
        self.rings["wrong side"].set_data(*sketch.points[view.samples["wrong"]].T)
        self.rings["reference"].set_data(*sketch.anchors.T)
        for name, segments in sketch.lines().items():
            breaks = np.full((len(segments), 1, 2), np.nan)
            self.lines[name].set_data(*np.hstack([segments, breaks]).reshape(-1, 2).T)
        (left, bottom), (right, top) = sketch.limits()
        across, up = sketch.axis_labels
        self.axes.set(xlim=(left, right), ylim=(bottom, top), xlabel=across, ylabel=up)

    def handles(self) -> list[Line2D]:
        """The artists that now show something, for a legend."""
        artists = [*self.clouds.values(), *self.rings.values(), *self.lines.values()]
        return [artist for artist in artists if np.size(artist.get_xdata())]


def plane(views: Projection | Mapping[str, Projection], zoom: bool = False) -> Figure:
    """Draw samples in the relative distance plane, with the separator and its margins.

    Parameters
    ----------
    views : Projection, or a mapping of titles to them
        One panel each. A view from three or more references is seen edge-on.
    zoom : bool
        Draw only the samples near the separator.

    Returns
    -------
    Figure
    """
    if isinstance(views, Projection):
        views = {" and ".join(map(str, views.references.index)): views}
    columns = 2 if len(views) == 4 else min(len(views), 3)
    rows = math.ceil(len(views) / columns)
    size = (8.5, 4.6) if len(views) == 1 else (2.4 + 3.3 * columns, 0.4 + 3.3 * rows)
    simulated = any(view.simulated for view in views.values())
    figure, panels = new_figure(simulated, rows, columns, size, squeeze=False)
    handles = {}
    for axes, (title, view) in zip(panels.flat, views.items(), strict=False):
        drawn = PlaneView(axes)
        drawn.show(view, zoom)
        errors = f"Errors: train {view.train_errors}"
        if view.n_validation:
            errors += f", validation {view.validation_errors}"
        axes.set_title(f"{plain(title)}\n{errors}", fontsize="medium")
        axes.locator_params(nbins=5)
        handles.update({handle.get_label(): handle for handle in drawn.handles()})
    for unused in panels.flat[len(views) :]:
        unused.remove()
    side_legend(figure, list(handles.values()))
    return figure


def plane_3d(view: Projection) -> Figure:
    """Draw samples in three dimensions, with the plane that separates them.

    Parameters
    ----------
    view : Projection
        A view from three references.

    Returns
    -------
    Figure
    """
    if view.coordinates.shape[1] != 3:
        raise InputError("A view in three dimensions needs three references.")
    figure, axes = new_figure(view.simulated, size=(8, 5.2), subplot_kw={"projection": "3d"})
    points = view.coordinates.to_numpy()
    normal, offset = view.separator
    for cloud in Sketch(view).clouds():
        axes.plot(*points[cloud.rows].T, **_cloud_style(view, cloud))
    anchors = view.references.to_numpy()
    axes.plot(*anchors.T, "ks", fillstyle="none", markersize=10, label="reference")
    if np.isfinite(offset):
        directions = plane_directions(points, normal)
        (left, near), (right, far) = np.percentile(points @ directions.T, [0, 100], axis=0)
        in_plane = np.array([[[left, near], [left, far]], [[right, near], [right, far]]])
        corners = offset * normal + in_plane @ directions
        axes.plot_surface(*corners.transpose(2, 0, 1), color=GREY, alpha=0.2)
    axes.view_init(18, np.degrees(np.arctan2(normal[1], normal[0])) - 80)
    axes.set(xlabel="x", ylabel="y", zlabel="z")
    axes.locator_params(nbins=4)
    side_legend(figure, axes)
    return figure


def reference_axis(view: Projection) -> Figure:
    """Draw histograms and distribution functions of two classes along the reference axis.

    Parameters
    ----------
    view : Projection
        Its training, validation and new samples get a line each.

    Returns
    -------
    Figure
    """
    figure, (left, right) = new_figure(view.simulated, 1, 2, size=(10, 3.4), sharex=True)
    along = view.coordinates.to_numpy()[:, 0]
    bins = np.histogram_bin_edges(along, 24)
    for cloud in Sketch(view).clouds():
        if cloud.label in view.classes:
            line = {"color": class_colours(view)[cloud.label], "linestyle": _LINES[cloud.split]}
            left.hist(along[cloud.rows], bins, histtype="step", linewidth=1.3, **line)
            right.ecdf(along[cloud.rows], label=plain(cloud.name), **line)
    left.set(xlabel="Along the reference axis", ylabel="Samples")
    left.locator_params(axis="y", integer=True)
    right.set(xlabel="Along the reference axis", ylabel="Share at or below")
    side_legend(figure, right)
    return figure


def alpha_beta(grid: pd.DataFrame, simulated: bool = False) -> Figure:
    """Draw the fewest training errors at each alpha and beta, with the best setting starred.

    Parameters
    ----------
    grid : DataFrame
        From `msnb.rdp.search_alpha_beta`.
    simulated : bool
        Say on the figure that the data are simulated.

    Returns
    -------
    Figure
    """
    figure, axes = new_figure(simulated, size=(6.5, 4))
    table = grid.pivot(index="beta", columns="alpha", values="train_errors")
    best = grid.iloc[0]
    levels = best.train_errors + np.arange(6)
    shades = colormaps["viridis_r"].resampled(len(levels))
    mesh = axes.pcolormesh(table.columns, table.index, table, cmap=shades)
    mesh.set_clim(levels[0] - 0.5, levels[-1] + 0.5)
    figure.colorbar(mesh, label="Fewest training errors of any pair", extend="max", ticks=levels)
    axes.plot(best.alpha, best.beta, "k*", markersize=12, clip_on=False)
    axes.set_xlabel("alpha: weight of the first class's covariance")
    axes.set_ylabel("beta: place of the separator")
    return figure


def _ring(marker: str, width: float) -> Line2D:
    ring = Line2D([], [], linestyle="", color="black", marker=marker, fillstyle="none")
    ring.set(markersize=11, markeredgewidth=width, zorder=3)
    return ring


def _cloud_style(view: Projection, cloud: Cloud) -> dict:
    return {
        "color": class_colours(view).get(cloud.label, GREY),
        "label": plain(cloud.name),
        "marker": _MARKERS[cloud.split],
        "markersize": 5.5,
        "linestyle": "",
        "alpha": 0.8,
    }

"""The features that differ between the classes."""

from __future__ import annotations

from collections.abc import Hashable, Mapping
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from msnb.plots._style import GREY, new_figure, top_legend
from msnb.plots._text import feature_labels, plain

if TYPE_CHECKING:
    from msnb.audit import Markers

_FDR = 0.05
_MOST_VECTOR_POINTS = 1500  # more make a file that a drawing program opens slowly
_PANELS_ACROSS = 3


def volcano(markers: Markers, palette: Mapping[Hashable, str], n_numbered: int = 6) -> Figure:
    """Draw each feature's p-value against the size of its change.

    Parameters
    ----------
    markers : Markers
        An audit's ``marker_evidence``.
    palette : mapping
        Each class's colour. A feature within a 5% false discovery rate gets its class's.
    n_numbered : int
        How many of the surest get the numbers that they have in `best_markers`.

    Returns
    -------
    Figure
    """
    about = "Volcano plot of all features"
    figure, axes = new_figure(markers.simulated, size=(5.4, 3.8), about=about)
    table = markers.features
    is_found = table["fdr"] <= _FDR
    change, quantity = table["difference"], "Difference from the other samples, as prepared"
    if table["fold_change"].notna().mean() >= 0.5:
        change, quantity = np.log2(table["fold_change"]), "log2 fold change over the other samples"
    # A feature that one class lacks has no true change, and must not vanish from the plot.
    is_off_scale = is_found & (change.isna() | table["direction"].str.startswith("detected"))
    edge = 1.15 * np.nan_to_num(change[~is_off_scale].abs().max(), nan=1)
    is_up = table["direction"].isin(["higher", "detected more"])
    change = change.mask(is_off_scale, np.where(is_up, edge, -edge))
    height = -np.log10(table["p_value"].clip(lower=1e-300))

    def draw(chosen: pd.Series, marker: str, **style: Any) -> None:
        if chosen.any():
            style |= {"markeredgewidth": 0, "rasterized": len(table) > _MOST_VECTOR_POINTS}
            axes.plot(change[chosen], height[chosen], marker, **style)

    draw(~is_found, ".", color="#aaaaaa", label="FDR over 5%")
    size = 9 if is_found.sum() < 200 else 5
    for label, colour in palette.items():
        own = is_found & (table["class"] == label)
        draw(own & ~is_off_scale, ".", color=colour, markersize=size, label=plain(label))
        draw(own & is_off_scale, "D", color=colour, markersize=4)
    if is_off_scale.any():
        axes.plot([], [], "D", color=GREY, markersize=4, label="differs in detection (at the edge)")
    best = markers.best(n_numbered).index
    _number_points(axes, change[best][is_found], height[best][is_found])
    axes.axvline(0, color=GREY, linewidth=0.5)
    axes.set(xlabel=quantity, ylabel="-log10 of the p-value")
    top_legend(figure, axes)
    return figure


def best_markers(markers: Markers, palette: Mapping[Hashable, str], n: int = 6) -> Figure:
    """Draw every training sample's value of the surest features, with each class's median.

    Parameters
    ----------
    markers : Markers
        An audit's ``marker_evidence``.
    palette : mapping
        Each class's colour, in the order to draw them.
    n : int
        How many features.

    Returns
    -------
    Figure
    """
    values, best = markers.values(n), markers.best(n)
    columns = min(len(best), _PANELS_ACROSS)
    rows = -(-len(best) // columns)
    about = "The values of the surest features in each class"
    size = 5.8, 0.3 + 2 * rows
    figure, panels = new_figure(markers.simulated, rows, columns, size, about, squeeze=False)
    labels = feature_labels(best["name"])
    for place, (_, own) in enumerate(values.groupby("feature", sort=False)):
        axes = panels.flat[place]
        _strips(axes, own, palette)
        axes.set_title(f"{place + 1}.\N{NO-BREAK SPACE}{labels[place]}", size="small")
    for axes in panels.flat[len(best) :]:
        axes.remove()
    figure.supylabel(markers.value_label, size="medium")
    top_legend(figure, panels.flat[0])
    return figure


def _strips(axes: Axes, values: pd.DataFrame, palette: Mapping[Hashable, str]) -> None:
    """A strip of points for each class, and below it how many samples had no value."""
    jitter = np.random.default_rng(0)
    classes = [label for label in palette if (values["class"] == label).any()]
    gaps = []
    for place, label in enumerate(classes):
        own = values.loc[values["class"] == label, "value"].to_numpy()
        detected = own[~np.isnan(own)]
        spots = place + jitter.uniform(-0.25, 0.25, len(detected))
        axes.plot(spots, detected, ".", color=palette[label], markeredgewidth=0, label=plain(label))
        if len(detected):
            axes.plot([place - 0.35, place + 0.35], [np.median(detected)] * 2, color="black")
        gaps.append(len(own) - len(detected))
    axes.set(xlim=(-0.6, len(classes) - 0.4), xticks=[])
    axes.yaxis.set_major_locator(MaxNLocator(4, steps=[1, 2, 5, 10]))
    if any(gaps):
        axes.set_xlabel(f"not detected: {', '.join(map(str, gaps))}", size="small")


def _number_points(axes: Axes, across: pd.Series, up: pd.Series) -> None:
    """Numbers beside points, each moved down as far as it takes to clear those before it."""
    gap_across = 0.06 * np.ptp(axes.get_xlim())
    gap_up = 0.05 * np.ptp(axes.get_ylim())
    taken: list[tuple[float, float]] = []
    line = {"arrowstyle": "-", "color": GREY, "linewidth": 0.5, "shrinkA": 0}
    for number, (x, y) in enumerate(zip(across, up, strict=True), 1):
        left, level = x - np.sign(x) * gap_across, y
        while any(abs(left - a) < gap_across and abs(level - b) < gap_up for a, b in taken):
            level -= gap_up / 4
        taken.append((left, level))
        text = axes.annotate(
            str(number), (x, y), (left, level), ha="center", va="center", size=8, arrowprops=line
        )
        text.set_in_layout(False)

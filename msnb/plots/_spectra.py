"""Spectra, and what was found along their axis."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from msnb import preprocessing
from msnb._dataset import Dataset
from msnb.plots._style import ACCENT, GREY, PALETTE, class_colours, new_figure, plain, side_legend

if TYPE_CHECKING:
    from msnb.selection import RegionSelector

_MOST_SPECTRA = 16


def spectra(stages: Mapping[str, Dataset], axis_range: Sequence[float] | None = None) -> Figure:
    """Draw up to sixteen spectra, in a panel for each stage of their preparation.

    Parameters
    ----------
    stages : mapping of str to Dataset
        The study at each stage. The stage's name labels its y axis.
    axis_range : (low, high), optional
        The part of the axis to show.

    Returns
    -------
    Figure
    """
    first = next(iter(stages.values()))
    size = 9, 1 + 2 * len(stages)
    figure, panels = new_figure(first.simulated, len(stages), 1, size, sharex=True, squeeze=False)
    for axes, (stage, whole) in zip(panels[:, 0], stages.items(), strict=True):
        data = whole.select(axis_range=axis_range)
        per_class = max(1, _MOST_SPECTRA // len(data.classes))
        for label in data.classes:
            rows = np.flatnonzero(data.y == label)[:per_class]
            colour = class_colours(data)[label]
            lines = axes.plot(data.axis, data.X[rows].T, color=colour, linewidth=0.6, alpha=0.7)
            lines[0].set_label(plain(label))
        axes.set_ylabel(plain(stage))
    axes.set_xlabel(plain(first.axis_label))
    side_legend(figure, axes)
    return figure


def baselines(data: Dataset, window: int = 1000, methods: Sequence[str] = ("lowess",)) -> Figure:
    """Draw the first spectrum under each method's baseline, and what the first method leaves.

    Parameters
    ----------
    data : Dataset
        Spectra, after a log.
    window : int
        The baseline's scale, in points.
    methods : sequence of {"lowess", "snip", "asls"}
        As for `msnb.preprocessing.RemoveBaseline`.

    Returns
    -------
    Figure
    """
    figure, (top, bottom) = new_figure(data.simulated, 2, 1, size=(9, 5), sharex=True)
    y = data.imputed().X[0]
    found = [preprocessing.estimate_baseline(data.axis, y, method, window) for method in methods]
    top.plot(data.axis, y, color=PALETTE[7], linewidth=0.6, label=plain(data.samples.index[0]))
    for colour, method, baseline in zip(PALETTE[2:], methods, found, strict=False):
        top.plot(data.axis, baseline, color=colour, label=method)
    bottom.plot(data.axis, y - found[0], color=PALETTE[2], linewidth=0.6)
    top.set(ylabel="Log intensity", title=f"Window of {min(window, len(y)):,} points")
    bottom.set(xlabel=plain(data.axis_label), ylabel=f"Less the {methods[0]} baseline")
    side_legend(figure, top)
    return figure


def peaks(data: Dataset, shared: np.ndarray, axis_range: Sequence[float] | None = None) -> Figure:
    """Draw the first spectrum's own peaks, and the positions that enough spectra share.

    Parameters
    ----------
    data : Dataset
        Normalised spectra.
    shared : ndarray
        Positions on the axis, such as `PeakFeatures.axis_`.
    axis_range : (low, high), optional
        The part of the axis to show.

    Returns
    -------
    Figure
    """
    figure, axes = new_figure(data.simulated, size=(9, 3.5))
    data = data.select(axis_range=axis_range)
    y = data.X[0]
    own = preprocessing.find_peaks(y)
    shown = shared[(shared >= data.axis.min()) & (shared <= data.axis.max())]
    axes.plot(data.axis, y, color=PALETTE[0], linewidth=0.8, label=plain(data.samples.index[0]))
    axes.plot(data.axis[own], y[own], ".", color=ACCENT, label="its peaks")
    across = axes.get_xaxis_transform()
    axes.vlines(shown, 0, 1, GREY, linewidth=0.5, alpha=0.6, transform=across, label="shared peaks")
    axes.set(xlabel=plain(data.axis_label), ylabel="Normalised log intensity")
    side_legend(figure, axes)
    return figure


def class_means(data: Dataset, regions: RegionSelector | None = None) -> Figure:
    """Draw each class's mean training spectrum.

    Parameters
    ----------
    data : Dataset
        Spectra.
    regions : RegionSelector, optional
        Fitted on them. Its regions are shaded, and a second panel shows the search's progress.

    Returns
    -------
    Figure
    """
    if regions is None:
        figure, axes = new_figure(data.simulated, size=(9, 3.2))
    else:
        figure, (axes, history) = new_figure(data.simulated, 2, 1, (9, 5.4), height_ratios=[3, 2])
        _draw_regions(axes, history, data.axis, regions)
    X = data.imputed().X
    for label, colour in class_colours(data).items():
        members = data.is_training & (data.y == label)
        if members.any():
            mean = members @ X / members.sum()
            axes.plot(data.axis, mean, color=colour, linewidth=0.8, label=plain(label))
    axes.set(xlabel=plain(data.axis_label), ylabel="Mean intensity")
    side_legend(figure, axes)
    return figure


def _draw_regions(axes: Axes, history: Axes, axis: np.ndarray, regions: RegionSelector) -> None:
    spans = [
        axes.axvspan(axis[start], axis[stop - 1], color=PALETTE[2], alpha=0.4, linewidth=1.5)
        for start, stop in regions.regions_
    ]
    spans[0].set_label("regions")
    history.plot(regions.history_["best"], "-", color="black", label="best")
    history.plot(regions.history_["median"], ":", color="black", label="median")
    history.set(xlabel="Generation", ylabel="Fitness (lower is better)")
    history.legend(frameon=False, ncols=2)

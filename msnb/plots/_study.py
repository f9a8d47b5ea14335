"""What a study looks like before any classifier, and what might stand in for its classes."""

from __future__ import annotations

from collections.abc import Hashable, Mapping
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import PercentFormatter

from msnb.plots._style import ACCENT, GREY, MARKERS, PALETTE, colours, new_figure, top_legend
from msnb.plots._text import feature_labels, plain

if TYPE_CHECKING:
    from msnb.audit import SignalTest

_MOST_LEVELS = 12
_MOST_RIVALS = 12
_USUAL_RSD_LIMIT = 0.3


def score_plot(
    scores: pd.DataFrame,
    colour_by: pd.Series,
    palette: Mapping[Hashable, str] | None = None,
    simulated: bool = False,
) -> Figure:
    """Draw samples on two principal components.

    Parameters
    ----------
    scores : DataFrame
        By sample. Its last two columns are the components, and their headings label the axes.
        Its `set` is "train", "validation" or "QC".
    colour_by : Series
        By sample: numbers, or levels such as the classes. Its name titles the legend.
    palette : mapping, optional
        The colour of each level.
    simulated : bool
        Say so on the figure.

    Returns
    -------
    Figure
    """
    about = f"Principal component scores of the samples, coloured by {colour_by.name}"
    figure, axes = new_figure(simulated, size=(5.4, 3.8), about=about)
    across, up = scores.columns[-2:]
    points, values = scores[[across, up]].to_numpy(), colour_by.reindex(scores.index)
    title = plain(colour_by.name)
    is_qc = (scores["set"] == "QC").to_numpy()
    is_known = values.notna().to_numpy() & ~is_qc
    if palette is None and values.dtype.kind == "f" and values.nunique() > 2:
        size = _disk_area(len(points))
        drawn = axes.scatter(*points[is_known].T, size, values[is_known], linewidths=0)
        figure.colorbar(drawn, label=title)
        title = ""
    else:
        _draw_levels(axes, scores[is_known], values[is_known], palette)
    if (unknown := ~is_known & ~is_qc).any():
        axes.plot(*points[unknown].T, ".", color="#bbbbbb", label="no value")
    if is_qc.any():
        axes.plot(*points[is_qc].T, "x", color="black", markersize=5, label="QC")
    axes.set(xlabel=across, ylabel=up)
    if axes.get_legend_handles_labels()[0]:
        top_legend(figure, axes, title)
    return figure


def repeatability(table: pd.DataFrame, simulated: bool = False) -> Figure:
    """Draw how much the features vary in QC samples.

    Parameters
    ----------
    table : DataFrame
        An audit's ``performance.repeatability``.
    simulated : bool
        Say so on the figure.

    Returns
    -------
    Figure
    """
    about = "Histogram of the features' variation in the QC samples"
    figure, axes = new_figure(simulated, size=(5.4, 3), about=about)
    bins = np.linspace(0, 1, 26).tolist()
    if table["qc_rsd"].notna().any():
        for column, name, colour in [("study_rsd", "study", GREY), ("qc_rsd", "QC", PALETTE[0])]:
            counts = np.histogram(table[column].dropna().clip(upper=1), bins)[0]
            axes.stairs(counts, bins, fill=name == "QC", color=colour, label=f"{name} samples")
        axes.axvline(_USUAL_RSD_LIMIT, color=ACCENT, linestyle=":", label="usual limit")
        axes.set_xlabel("Relative standard deviation (last bar: or more)")
        top_legend(figure, axes)
    else:
        axes.stairs(np.histogram(table["d_ratio"].dropna().clip(upper=1), bins)[0], bins, fill=True)
        axes.set_xlabel("QC variation as a share of the study's (last bar: or more)")
    axes.set(ylabel="Features", xlim=(0, 1))
    axes.xaxis.set_major_formatter(PercentFormatter(1))
    return figure


def signal_test(test: SignalTest) -> Figure:
    """Draw the held-out AUC with the real labels among those with shuffled ones.

    Parameters
    ----------
    test : SignalTest
        An audit's ``permutation``.

    Returns
    -------
    Figure
    """
    about = "Histogram of the held-out AUC with shuffled labels, and a line at the real one"
    figure, axes = new_figure(test.simulated, size=(5.4, 2.6), about=about)
    counts, edges = np.histogram(test.permuted, bins=20)
    axes.stairs(counts, edges, fill=True, color=PALETTE[7], label="shuffled labels")
    axes.axvline(test.observed, color=ACCENT, linewidth=2, label="real labels")
    axes.set(xlabel="Held-out AUC of the test's best view", ylabel="Shuffles", xlim=(None, 1.01))
    top_legend(figure, axes)
    return figure


def rivals(table: pd.DataFrame, simulated: bool = False) -> Figure:
    """Draw the AUC before and after each rival explanation is allowed for.

    Parameters
    ----------
    table : DataFrame
        Rows of an audit's ``rivals``. The twelve most closely linked to the class are drawn.
    simulated : bool
        Say so on the figure.

    Returns
    -------
    Figure
    """
    table = table[table["association_p"].rank(method="first") <= _MOST_RIVALS]
    about = "The held-out AUC before and after allowing for each rival explanation"
    figure, axes = new_figure(simulated, size=(5.8, 1.1 + 0.36 * len(table)), about=about)
    places = np.arange(len(table))
    before, after = table["auc_before"].to_numpy(), table["auc_after"].to_numpy()
    is_lost, is_tested = (table["status"] == "serious").to_numpy(), ~np.isnan(after)
    axes.hlines(places[is_tested], before[is_tested], after[is_tested], color="#bbbbbb", zorder=1)
    axes.plot(before, places, "o", color=GREY, fillstyle="none", markersize=9, label="before")
    for chosen, style, colour, label in [
        (is_tested & ~is_lost, "o", PALETTE[2], "after: signal remains"),
        (is_tested & is_lost, "X", ACCENT, "after: no signal shown"),
    ]:
        if chosen.any():
            axes.plot(after[chosen], places[chosen], style, color=colour, label=label)
    for place in places[is_lost & ~is_tested]:
        axes.text(0.51, place, "cannot be told apart", color=ACCENT, va="center", size="small")
    axes.axvline(0.5, color=GREY, linestyle=":", label="chance")
    axes.set_yticks(places, feature_labels(table["rival"], 24))
    lowest = np.nanmin([0.5, *before, *after])
    axes.set(xlabel="Held-out AUC", xlim=(lowest - 0.03, 1.02), ylim=(len(table) - 0.5, -0.5))
    top_legend(figure, axes)
    return figure


def _disk_area(n_points: int) -> float:
    return float(np.clip(3000 / n_points, 6, 30))


def _draw_levels(
    axes: Axes, scores: pd.DataFrame, levels: pd.Series, palette: Mapping[Hashable, str] | None
) -> None:
    """Disks for training and triangles for validation. Very many levels get no legend."""
    is_named = palette is not None or levels.nunique() <= _MOST_LEVELS
    if palette is None:
        distinct = sorted(levels.unique(), key=str)
        # The first two colours stand for the classes in the figure beside this one.
        palette = dict(zip(distinct, colours(len(distinct) + 2)[2:], strict=True))
    size = np.sqrt(_disk_area(len(scores)))
    for level, colour in palette.items():
        label = plain(f"{level:g}" if isinstance(level, float) else level) if is_named else None
        for name, marker in MARKERS.items():
            points = scores[(levels == level) & (scores["set"] == name)].iloc[:, -2:].to_numpy()
            if len(points):
                style = {"color": colour, "markersize": size, "markeredgewidth": 0, "alpha": 0.85}
                axes.plot(*points.T, marker, label=label, **style)
                label = None
    if (scores["set"] == "validation").any():
        axes.plot([], [], MARKERS["validation"], color=GREY, label="validation")

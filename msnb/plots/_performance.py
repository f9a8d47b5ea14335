"""How well the audit's method does, and how few features it needs."""

from __future__ import annotations

from collections.abc import Hashable, Mapping
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from msnb.plots._style import ACCENT, GREY, PALETTE, count_axis, new_figure, top_legend
from msnb.plots._text import plain

if TYPE_CHECKING:
    from msnb.audit import Panel


def roc_curves(
    table: pd.DataFrame, palette: Mapping[Hashable, str], simulated: bool = False
) -> Figure:
    """Draw the ROC curve of each class in a table.

    Parameters
    ----------
    table : DataFrame
        `class`, `false_positive_rate` and `sensitivity`, as in an audit's ``performance.roc``.
    palette : mapping
        Each class's colour.
    simulated : bool
        Say so on the figure.

    Returns
    -------
    Figure
    """
    figure, axes = new_figure(simulated, size=(4.4, 4.1), about="ROC curve")
    for label, curve in table.groupby("class", sort=False):
        points = np.vstack([[0, 0], curve[["false_positive_rate", "sensitivity"]]])
        axes.plot(*points.T, color=palette[label], label=plain(label))
    axes.plot([0, 1], [0, 1], ":", color=GREY, label="chance")
    axes.set(xlabel="1 - specificity", ylabel="Sensitivity")
    top_legend(figure, axes)
    return figure


def calibration(
    table: pd.DataFrame, palette: Mapping[Hashable, str], simulated: bool = False
) -> Figure:
    """Draw how often a class was right against the probability that it was given.

    Parameters
    ----------
    table : DataFrame
        `class`, `predicted`, `observed`, `low` and `high`, as in ``performance.calibration``.
        Intervals are drawn if there is one class.
    palette : mapping
        Each class's colour.
    simulated : bool
        Say so on the figure.

    Returns
    -------
    Figure
    """
    figure, axes = new_figure(simulated, size=(4.4, 4.1), about="Calibration curve")
    for label, bins in table.groupby("class", sort=False):
        colour = palette[label]
        axes.plot(bins["predicted"], bins["observed"], "o-", color=colour, label=plain(label))
        if len(bins) == len(table):
            axes.vlines(bins["predicted"], bins["low"], bins["high"], color=colour, linewidth=1)
    axes.plot([0, 1], [0, 1], ":", color=GREY, label="perfect")
    axes.set(xlabel="Predicted probability", ylabel="Observed share")
    top_legend(figure, axes)
    return figure


def panel_sizes(panel: Panel) -> Figure:
    """Draw the held-out AUC of panels against their size, beside that of the full method.

    Parameters
    ----------
    panel : Panel
        An audit's ``panel``.

    Returns
    -------
    Figure
    """
    about = "The held-out AUC of panels of each size, with 95% intervals"
    figure, axes = new_figure(panel.simulated, size=(5.4, 3.3), about=about)
    curve, whole = panel.curve, panel.all_features
    axes.plot(curve["size"], curve["auc"], "o-", color=PALETTE[0], markersize=4, label="panels")
    axes.vlines(curve["size"], curve["auc_low"], curve["auc_high"], color=PALETTE[0], linewidth=1)
    axes.axhline(whole["auc"], color=GREY, linestyle="--", label="all features")
    axes.axhspan(whole["auc_low"], whole["auc_high"], color=GREY, alpha=0.12, linewidth=0)
    if panel.estimate is not None:
        axes.plot(panel.size, panel.estimate["auc"], "D", color=ACCENT, label="saved panel")
    axes.axhline(0.5, color=GREY, linestyle=":", label="chance")
    largest = curve["size"].max()
    ticks = [size for size in (1, 2, 3, 5, 10, 20, 30, 50, 100) if size <= largest]
    count_axis(axes, ticks, "Features in the panel")
    axes.set(ylabel="Held-out AUC", ylim=(None, 1.01))
    top_legend(figure, axes)
    return figure

"""Estimates of a classifier's error."""

from __future__ import annotations

from collections.abc import Mapping
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import PercentFormatter
from numpy.typing import ArrayLike

from msnb.plots._style import (
    GREY,
    PALETTE,
    SHAPES,
    class_colours,
    colours,
    count_axis,
    error_axis,
    new_figure,
    side_legend,
)
from msnb.plots._text import feature_labels, plain, wrapped

if TYPE_CHECKING:
    from msnb.validation import Comparison, LearningCurve


def errors_by_method(result: Comparison) -> Figure:
    """Draw each classifier's mean balanced error against the number of features.

    Parameters
    ----------
    result : Comparison
        From `msnb.validation.compare_classifiers`.

    Returns
    -------
    Figure
    """
    figure, axes = new_figure(result.simulated, size=(7.5, 4.2))
    table = result.table()
    palette = colours(len(table))
    for index, (name, row) in enumerate(table.iterrows()):
        label = plain(name) if row.notna().any() else f"{plain(name)} (no estimate)"
        axes.plot(row, color=palette[index], marker=SHAPES[index % len(SHAPES)], label=label)
    count_axis(axes, table.columns, "Number of features")
    error_axis(axes, result.chance if table.max().max() > result.chance / 2 else None)
    side_legend(figure, axes)
    return figure


def best_of_each(result: Comparison) -> Figure:
    """Draw each classifier at its best feature count: every split, the mean and its interval.

    Parameters
    ----------
    result : Comparison
        From `msnb.validation.compare_classifiers`.

    Returns
    -------
    Figure
    """
    best = result.best_of_each
    figure, axes = new_figure(result.simulated, size=(max(6.5, 0.95 * len(best)), 4.2))
    jitter = np.random.default_rng(0)
    by_cell = result.errors.groupby(["classifier", "n_features"])["balanced_error"]
    labels = []
    for place, cell in enumerate(best.itertuples()):
        errors = by_cell.get_group((cell.classifier, cell.n_features))
        spots = place + jitter.uniform(-0.25, 0.25, len(errors))
        axes.plot(spots, errors, ".", color=PALETTE[6], alpha=0.6)
        name = wrapped(plain(cell.classifier), 13)
        labels.append(f"{name}\n{cell.n_features:,}\n{cell.balanced_error:.1%}")
    _mean_and_interval(axes, np.arange(len(best)), best, "black")
    axes.set_xticks(range(len(best)), labels)
    axes.set_xlabel("Classifier, features given to it, and mean error\n(bars: 95% intervals)")
    axes.set_xlim(-0.6, len(best) - 0.4)
    near_chance = best["high"].max() > result.chance / 2
    error_axis(axes, result.chance if near_chance else None)
    if near_chance:
        side_legend(figure, axes)
    return figure


def protocols(results: Mapping[str, Comparison], classifier: str | None = None) -> Figure:
    """Draw one classifier's error and interval under several ways of estimating it.

    Parameters
    ----------
    results : mapping of str to Comparison
        Each protocol's name and result.
    classifier : str, optional
        By default the best under the first protocol.

    Returns
    -------
    Figure
    """
    first = next(iter(results.values()))
    figure, axes = new_figure(any(each.simulated for each in results.values()), size=(8, 4))
    classifier = classifier or first.best.classifier
    palette = colours(len(results))
    for index, (name, result) in enumerate(results.items()):
        cells = result.summary[result.summary["classifier"] == classifier]
        places = cells["n_features"] * _nudge(index, len(results), 1.04)
        _mean_and_interval(axes, places, cells, palette[index], plain(name), linestyle="-")
    count_axis(axes, first.table().columns, f"Number of features given to {plain(classifier)}")
    error_axis(axes, first.chance)
    side_legend(figure, axes)
    return figure


def roc(result: Comparison, classifier: str | None = None, n_features: int | None = None) -> Figure:
    """Draw the mean ROC curve of the positive class, or of each of several against the rest.

    Parameters
    ----------
    result : Comparison
        From `msnb.validation.compare_classifiers`.
    classifier, n_features : optional
        The cell to draw. By default the best.

    Returns
    -------
    Figure
    """
    figure, axes = new_figure(result.simulated, size=(6, 4))
    for label, curve in result.roc(classifier, n_features).groupby("class", sort=False):
        points = np.vstack([[0, 0], curve[["false_positive_rate", "sensitivity"]]])
        axes.plot(
            *points.T, color=class_colours(result)[label], label=f"{plain(label)} as positive"
        )
    axes.plot([0, 1], [0, 1], ":", color=GREY, label="chance")
    axes.set(xlabel="1 - specificity", ylabel="Sensitivity", aspect="equal")
    side_legend(figure, axes)
    return figure


def feature_frequency(result: Comparison, n_features: int | None = None, most: int = 15) -> Figure:
    """Draw the share of splits in which each feature was chosen.

    Parameters
    ----------
    result : Comparison
        From `msnb.validation.compare_classifiers`.
    n_features : int, optional
        How many were chosen in each split. By default as many as the best cell has.
    most : int
        How many features to show.

    Returns
    -------
    Figure
    """
    table = result.feature_frequency(n_features).head(most)[::-1]
    count = n_features or result.best.n_features
    figure, axes = new_figure(result.simulated, size=(6.5, 1.2 + 0.24 * len(table)))
    axes.barh(range(len(table)), table["share"], color=PALETTE[0])
    axes.set_yticks(range(len(table)), feature_labels(table["feature"]))
    axes.set_xlabel(f"Share of splits in which it was among the top {count:,}")
    axes.set(ylabel="Feature", xlim=(0, 1))
    axes.xaxis.set_major_formatter(PercentFormatter(1))
    return figure


def confusion(table: pd.DataFrame, simulated: bool = False) -> Figure:
    """Draw a confusion matrix, shaded by each cell's share of its row.

    Parameters
    ----------
    table : DataFrame
        Counts or shares, with true classes in rows and answers in columns.
    simulated : bool
        Say so on the figure.

    Returns
    -------
    Figure
    """
    import seaborn as sns  # slow to import

    figure, axes = new_figure(simulated, size=(2.5 + 0.6 * len(table), 2 + 0.45 * len(table)))
    form = "d" if table.to_numpy().dtype.kind == "i" else ".0%"
    names = feature_labels(table.index)
    shares = table.div(table.sum(axis=1), axis=0).to_numpy()
    sns.heatmap(shares, annot=table, fmt=form, cmap="Blues", vmin=0, vmax=1, cbar=False, ax=axes)
    axes.set_xticks(np.arange(len(names)) + 0.5, names, rotation=30, ha="right")
    axes.set_yticks(np.arange(len(names)) + 0.5, names, rotation=0)
    axes.set(xlabel="Answer", ylabel="True class")
    return figure


def learning_curve(result: LearningCurve, target: float | None = None) -> Figure:
    """Draw measured errors with their intervals, and the fits out to four times the size.

    Parameters
    ----------
    result : LearningCurve
        From `msnb.validation.learning_curve`.
    target : float, optional
        An error to mark with a line.

    Returns
    -------
    Figure
    """
    figure, axes = new_figure(result.simulated, size=(8, 4.2))
    sizes = sorted(result.points["n_train"].unique())
    fitted = result.predict(np.geomspace(sizes[0], 4 * sizes[-1], 80))
    curves = result.points.groupby("n_features")
    for index, (count, points) in enumerate(curves):
        colour = colours(len(curves))[index]
        fit = fitted[fitted["n_features"] == count]
        label = "1 feature" if count == 1 else f"{count:,} features"
        if fit.empty:
            label += " (no fit)"
        else:
            axes.plot(fit["n_train"], fit["balanced_error"], color=colour)
            axes.fill_between(
                fit["n_train"], fit["low"], fit["high"], color=colour, alpha=0.12, linewidth=0
            )
        places = points["n_train"] * _nudge(index, len(curves), 1.02)
        _mean_and_interval(axes, places, points, colour, label)
    if target is not None:
        axes.axhline(target, color="black", linestyle="--", label="target")
    beyond = [] if fitted.empty else [2 * sizes[-1], 4 * sizes[-1]]
    count_axis(axes, sizes + beyond, "Training subjects")
    error_axis(axes, result.chance)
    side_legend(figure, axes, plain(result.classifier))
    return figure


def reject_curve(curve: pd.DataFrame, simulated: bool = False) -> Figure:
    """Draw the error among accepted samples as each rule rejects more.

    Parameters
    ----------
    curve : DataFrame
        From `msnb.strategy.RejectClassifier.reject_curve`.
    simulated : bool
        Say so on the figure.

    Returns
    -------
    Figure
    """
    figure, axes = new_figure(simulated, size=(7, 3.6))
    for colour, (rule, points) in zip(PALETTE, curve.groupby("rule", sort=False), strict=False):
        rejected, error = points["rejected"], points["error"]
        axes.plot(rejected, error, ".-", color=colour, label=rule, clip_on=False)
    axes.set(xlabel="Share of samples rejected", xlim=(0, 1))
    axes.xaxis.set_major_formatter(PercentFormatter(1))
    error_axis(axes, label="Error among those accepted")
    side_legend(figure, axes, "Rejecting by")
    return figure


def _nudge(index: int, count: int, step: float) -> float:
    """A factor that sets series side by side on a logarithmic axis."""
    return step ** (index - (count - 1) / 2)


def _mean_and_interval(
    axes: Axes,
    places: ArrayLike,
    cells: pd.DataFrame,
    colour: str,
    label: str | None = None,
    linestyle: str = "",
) -> None:
    mean = cells["balanced_error"]
    spans = np.maximum([mean - cells["low"], cells["high"] - mean], 0)
    form = f"o{linestyle}"
    axes.errorbar(
        places, mean, spans, fmt=form, color=colour, label=label, markersize=5, elinewidth=1
    )

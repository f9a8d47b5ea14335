"""Error estimates, and how they stand against chance."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator, PercentFormatter

from msnb.plots._style import (
    ACCENT,
    GREY,
    PALETTE,
    class_colours,
    colours,
    count_axis,
    error_axis,
    feature_label,
    new_figure,
    plain,
    side_legend,
)
from msnb.selection import ChanceCensus
from msnb.validation import Comparison, LearningCurve, PermutationTest, chance_p_value


def errors_by_method(result: Comparison) -> Figure:
    """Each classifier's mean balanced error against the number of features."""
    figure, axes = new_figure(result.simulated, size=(7.5, 4.2))
    table = result.table()
    for index, (colour, (name, row)) in enumerate(
        zip(colours(len(table)), table.iterrows(), strict=True)
    ):
        axes.plot(row, color=colour, marker="osD^vP*Xh"[index % 9], label=plain(name))
    count_axis(axes, table.columns, "Number of features")
    error_axis(axes, result.chance if table.max().max() > result.chance / 2 else None)
    side_legend(figure, axes)
    return figure


def best_of_each(result: Comparison) -> Figure:
    """Each classifier at its best feature count: every split, the mean and its interval."""
    best = result.best_of_each
    figure, axes = new_figure(result.simulated, size=(max(6.5, 0.95 * len(best)), 4.2))
    jitter, cells = np.random.default_rng(0), result.errors.groupby(["classifier", "n_features"])
    for place, cell in enumerate(best.itertuples()):
        errors = cells.get_group((cell.classifier, cell.n_features))
        spots = place + jitter.uniform(-0.25, 0.25, len(errors))
        axes.plot(spots, errors["balanced_error"], ".", color=PALETTE[6], alpha=0.6)
    _mean_and_interval(axes, np.arange(len(best)), best, color="black", linestyle="")
    labels = [
        f"{plain(c.classifier)}\n{c.n_features:,}\n{c.balanced_error:.1%}"
        for c in best.itertuples()
    ]
    axes.set_xticks(range(len(best)), labels)
    axes.set(
        xlabel="Classifier, features given to it, and mean error (bars: 95% intervals)",
        xlim=(-0.6, len(best) - 0.4),
    )
    error_axis(axes, result.chance if best["high"].max() > result.chance / 2 else None)
    return figure


def protocols(results: Mapping[str, Comparison], classifier: str | None = None) -> Figure:
    """One classifier's error and interval under several ways of estimating it."""
    first = next(iter(results.values()))
    figure, axes = new_figure(any(each.simulated for each in results.values()), size=(8, 4))
    classifier = classifier or first.best.classifier
    for index, (colour, name) in enumerate(zip(colours(len(results)), results, strict=True)):
        cells = results[name].summary.loc[lambda table: table["classifier"] == classifier]
        nudge = 1.04 ** (index - (len(results) - 1) / 2)
        _mean_and_interval(
            axes, cells["n_features"] * nudge, cells, color=colour, label=plain(name)
        )
    count_axis(axes, first.table().columns, f"Number of features given to {plain(classifier)}")
    error_axis(axes, first.chance)
    side_legend(figure, axes)
    return figure


def roc(result: Comparison, classifier: str | None = None, n_features: int | None = None) -> Figure:
    figure, axes = new_figure(result.simulated, size=(6, 4))
    for label, curve in result.roc(classifier, n_features).groupby("class", sort=False):
        points = np.vstack([[0, 0], curve[["false_positive_rate", "sensitivity"]]])
        axes.plot(*points.T, color=class_colours(result)[label], label=plain(label))
    axes.plot([0, 1], [0, 1], ":", color=GREY, label="chance")
    axes.set(xlabel="1 - specificity", ylabel="Sensitivity", aspect="equal")
    side_legend(figure, axes, "Detecting")
    return figure


def feature_frequency(result: Comparison, n_features: int | None = None, most: int = 15) -> Figure:
    """How often the most chosen features were chosen."""
    table = result.feature_frequency(n_features).head(most)[::-1]
    figure, axes = new_figure(result.simulated, size=(7, 1.2 + 0.22 * len(table)))
    axes.barh(range(len(table)), table["share"], color=PALETTE[0])
    axes.set_yticks(range(len(table)), list(map(feature_label, table["feature"])))
    axes.set(xlabel="Share of splits in which it was chosen", ylabel="Feature", xlim=(0, 1))
    axes.xaxis.set_major_formatter(PercentFormatter(1))
    return figure


def confusion(table: pd.DataFrame, simulated: bool = False) -> Figure:
    """True classes in rows, answers in columns."""
    import seaborn as sns  # slow to import

    figure, axes = new_figure(simulated, size=(2.5 + 0.6 * len(table), 2 + 0.45 * len(table)))
    form = "d" if table.to_numpy().dtype.kind == "i" else ".0%"
    names = list(map(plain, table.index))
    shares = table.div(table.sum(axis=1), axis=0).to_numpy()
    sns.heatmap(shares, annot=table, fmt=form, cmap="Blues", vmin=0, vmax=1, cbar=False, ax=axes)
    axes.set_xticks(np.arange(len(names)) + 0.5, names, rotation=30, ha="right")
    axes.set_yticks(np.arange(len(names)) + 0.5, names, rotation=0)
    axes.set(xlabel="Answer", ylabel="True class")
    return figure


def p_values(class_sizes: Sequence[int], error: float) -> Figure:
    """The exact p-value of every error, balanced and counting, with one error marked."""
    figure, axes = new_figure(False, size=(7.5, 4))
    errors = np.linspace(min(0.1, error), max(0.5, error), 161)
    for colour, name in zip(PALETTE, ("balanced", "counting"), strict=False):
        logs = [
            chance_p_value(e, class_sizes, name == "balanced", log10=True) for e in [*errors, error]
        ]
        axes.step(
            errors, logs[:-1], color=colour, where="post", label=f"{name}: p = {10 ** logs[-1]:.2g}"
        )
        axes.plot(error, logs[-1], "o", color=colour)
    axes.axhline(np.log10(0.05), color=GREY, linestyle=":", label="p = 0.05")
    axes.set(
        xlabel="Error on {} + {} independent samples".format(*class_sizes),
        ylabel="log10 of the p-value",
    )
    axes.xaxis.set_major_formatter(PercentFormatter(1, decimals=0))
    side_legend(figure, axes)
    return figure


def permutations(test: PermutationTest) -> Figure:
    figure, axes = new_figure(test.simulated, size=(7.5, 3.2))
    axes.hist(test.permuted, bins=20, color=PALETTE[7], label="permuted labels")
    axes.axvline(
        test.observed, color=ACCENT, linewidth=2, label=f"real labels\np = {test.p_value:.2g}"
    )
    axes.set(xlabel="Balanced error", ylabel="Permutations", xlim=(-0.01, None))
    axes.xaxis.set_major_formatter(PercentFormatter(1, decimals=0))
    side_legend(figure, axes)
    return figure


def chance_census(result: ChanceCensus) -> Figure:
    """What the search found, beside what luck alone gives it."""
    figure, (left, right) = new_figure(result.simulated, 1, 2, size=(9, 3.4))
    errors = result.permuted["fewest_errors"].value_counts()
    left.bar(errors.index, errors, color=PALETTE[7], label="permuted labels")
    left.axvline(
        result.observed.fewest_errors,
        color=ACCENT,
        linewidth=2,
        label=f"real labels\np = {result.p_value:.2g}",
    )
    left.set(xlabel="Fewest leave-one-out errors", ylabel="Permutations")
    left.xaxis.set_major_locator(MaxNLocator(integer=True, min_n_ticks=1))
    counts, real = result.permuted["n_near_perfect"], result.observed.n_near_perfect
    top = max(10, counts.max(), real) * 1.5
    right.hist(counts, [-0.25, 0.25, 0.75, *np.geomspace(1.5, top, 20)], color=PALETTE[7])
    right.axvline(real, color=ACCENT, linewidth=2)
    right.set_xscale("symlog", linthresh=1, linscale=0.5)
    right.set(
        xlabel=f"Subsets of {result.size} with at most {result.max_errors} error(s)",
        xlim=(-0.5, top),
    )
    side_legend(figure, left)
    return figure


def learning_curve(result: LearningCurve, target: float | None = None) -> Figure:
    """Measured errors with their intervals, and the fitted curves out to four times the size."""
    figure, axes = new_figure(result.simulated, size=(8, 4.2))
    sizes = result.points["n_train"].unique()
    fitted = result.predict(np.geomspace(sizes.min(), 4 * sizes.max(), 80))
    curves = result.points.groupby("n_features")
    for index, (colour, (count, points)) in enumerate(
        zip(colours(len(curves)), curves, strict=True)
    ):
        fit, nudge = fitted[fitted["n_features"] == count], 1.02 ** (index - (len(curves) - 1) / 2)
        label = f"{count:,} features{'' if len(fit) else ' (no fit)'}"
        _mean_and_interval(
            axes, points["n_train"] * nudge, points, color=colour, linestyle="", label=label
        )
        if len(fit):
            axes.plot(fit["n_train"], fit["balanced_error"], color=colour)
            axes.fill_between(
                fit["n_train"], fit["low"], fit["high"], color=colour, alpha=0.12, linewidth=0
            )
    if target is not None:
        axes.axhline(target, color="black", linestyle="--", label="target")
    count_axis(
        axes,
        [*sizes, *(sizes.max() * np.array([2, 4] if len(fitted) else [], int))],
        "Training subjects",
    )
    error_axis(axes, result.chance)
    side_legend(figure, axes)
    return figure


def reject_curve(curve: pd.DataFrame, simulated: bool = False) -> Figure:
    figure, axes = new_figure(simulated, size=(7, 3.6))
    for colour, (rule, points) in zip(PALETTE, curve.groupby("rule", sort=False), strict=False):
        axes.plot(
            points["rejected"], points["error"], ".-", color=colour, label=rule, clip_on=False
        )
    axes.set(xlabel="Share of samples rejected", xlim=(0, 1))
    axes.xaxis.set_major_formatter(PercentFormatter(1))
    error_axis(axes, label="Error among those accepted")
    side_legend(figure, axes, "Rejecting by")
    return figure


def _mean_and_interval(axes: Any, places: Any, cells: pd.DataFrame, **style: Any) -> None:
    mean = cells["balanced_error"]
    spans = np.maximum([mean - cells["low"], cells["high"] - mean], 0)
    axes.errorbar(places, mean, spans, marker="o", markersize=5, elinewidth=1, **style)

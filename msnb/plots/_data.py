"""Spectra and samples, and what was found in them."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from matplotlib.figure import Figure

from msnb._dataset import Dataset
from msnb.classifiers import BootstrapLDA
from msnb.plots._style import (
    ACCENT,
    GREY,
    MARKERS,
    PALETTE,
    class_colours,
    feature_label,
    new_figure,
    plain,
    side_legend,
)
from msnb.preprocessing import estimate_baseline, find_peaks
from msnb.selection import RegionSelector
from msnb.validation import LabelDoubts, Regression

_MOST_SPECTRA = 16


def spectra(stages: Mapping[str, Dataset], axis_range: tuple[float, float] | None = None) -> Figure:
    """Up to sixteen spectra, in a panel for each stage. The stage's name labels its y axis."""
    first = next(iter(stages.values()))
    size = 9, 1 + 2 * len(stages)
    figure, panels = new_figure(first.simulated, len(stages), 1, size, sharex=True, squeeze=False)
    for axes, (stage, data) in zip(panels[:, 0], stages.items(), strict=True):
        data = data.select(axis_range=axis_range)
        for label in data.classes:
            rows = np.flatnonzero(data.y == label)[: max(1, _MOST_SPECTRA // len(data.classes))]
            lines = axes.plot(
                data.axis,
                data.X[rows].T,
                color=class_colours(data)[label],
                linewidth=0.6,
                alpha=0.7,
            )
            lines[0].set_label(plain(label))
        axes.set_ylabel(stage)
    axes.set_xlabel(plain(first.axis_label))
    side_legend(figure, axes)
    return figure


def baselines(data: Dataset, window: int = 1000, methods: tuple[str, ...] = ("lowess",)) -> Figure:
    """The first spectrum under each method's baseline, and what the first method leaves."""
    figure, (top, bottom) = new_figure(data.simulated, 2, 1, size=(9, 5), sharex=True)
    y = data.imputed().X[0]
    found = {method: estimate_baseline(data.axis, y, method, window) for method in methods}
    top.plot(data.axis, y, color=PALETTE[7], linewidth=0.6, label=plain(data.samples.index[0]))
    for colour, (method, baseline) in zip(PALETTE[2:], found.items(), strict=False):
        top.plot(data.axis, baseline, color=colour, label=method)
    bottom.plot(data.axis, y - found[methods[0]], color=PALETTE[2], linewidth=0.6)
    top.set(ylabel="Log intensity", title=f"Window of {window:,} points")
    bottom.set(xlabel=plain(data.axis_label), ylabel=f"Less the {methods[0]} baseline")
    side_legend(figure, top)
    return figure


def peaks(
    data: Dataset, shared: np.ndarray, axis_range: tuple[float, float] | None = None
) -> Figure:
    """The first spectrum's own peaks, and the positions that enough spectra share."""
    figure, axes = new_figure(data.simulated, size=(9, 3.5))
    data = data.select(axis_range=axis_range)
    y, shown = data.X[0], shared[(shared >= data.axis.min()) & (shared <= data.axis.max())]
    axes.plot(data.axis, y, color=PALETTE[0], linewidth=0.8, label=plain(data.samples.index[0]))
    axes.plot(data.axis[find_peaks(y)], y[find_peaks(y)], ".", color=ACCENT, label="its peaks")
    across = axes.get_xaxis_transform()
    axes.vlines(shown, 0, 1, GREY, linewidth=0.5, alpha=0.6, transform=across, label="shared peaks")
    axes.set(xlabel=plain(data.axis_label), ylabel="Normalised log intensity")
    side_legend(figure, axes)
    return figure


def class_means(data: Dataset, regions: RegionSelector | None = None) -> Figure:
    """Each class's mean training spectrum, with a selector's regions and its fitness history."""
    if regions is None:
        figure, axes = new_figure(data.simulated, size=(9, 3.2))
    else:
        figure, (axes, history) = new_figure(data.simulated, 2, 1, (9, 5.4), height_ratios=[3, 2])
        for index, (start, stop) in enumerate(regions.regions_):
            label = None if index else "regions"
            axes.axvspan(
                *data.axis[[start, stop - 1]],
                color=PALETTE[2],
                alpha=0.4,
                linewidth=1.5,
                label=label,
            )
        for name, style in [("best", "-"), ("median", ":")]:
            history.plot(regions.history_[name], style, color="black", label=name)
        history.set(xlabel="Generation", ylabel="Fitness (lower is better)")
        history.legend(frameon=False, ncols=2)
    X = data.imputed().X
    for label in data.classes:
        members = data.is_training & (data.y == label)
        mean = members @ X / members.sum()
        axes.plot(
            data.axis, mean, color=class_colours(data)[label], linewidth=0.8, label=plain(label)
        )
    axes.set(xlabel=plain(data.axis_label), ylabel="Mean intensity")
    side_legend(figure, axes)
    return figure


def scatter(
    data: Dataset, views: Mapping[str, Any], names: Any = ("First coordinate", "Second coordinate")
) -> Figure:
    """The samples in a panel for each set of two coordinates, such as principal components."""
    figure, panels = new_figure(
        data.simulated, 1, len(views), (1.8 + 3.2 * len(views), 3.6), squeeze=False
    )
    splits = {"train": data.is_training, "validation": ~data.is_training}
    x_name, y_name = map(feature_label, names)
    for axes, (title, points) in zip(panels[0], views.items(), strict=True):
        for label in data.classes:
            for split, rows in splits.items():
                if len(own := np.asarray(points)[rows & (data.y == label)]):
                    name = plain(label if split == "train" else f"{label}, validation")
                    axes.plot(
                        *own.T[:2],
                        MARKERS[split],
                        color=class_colours(data)[label],
                        markersize=5,
                        alpha=0.8,
                        label=name,
                    )
        axes.set(title=plain(title), xlabel=x_name, ylabel=y_name)
    side_legend(figure, axes)
    return figure


def robust_classifier(model: BootstrapLDA, data: Dataset) -> Figure:
    """Its coefficients with their spread, and the probabilities that it gives. Two classes."""
    figure, (left, right) = new_figure(data.simulated, 1, 2, size=(9.5, 3.5))
    scale, places = data.training().X.std(axis=0), np.arange(data.X.shape[1])
    left.errorbar(
        model.coef_[0] * scale, places, xerr=model.coef_std_[0] * scale, fmt="o", color="black"
    )
    left.axvline(0, color=GREY, linestyle=":")
    left.set_yticks(places, list(map(feature_label, data.features)))
    left.set(xlabel="Log-odds for each SD, with the SD over rounds", ylabel=plain(data.axis_label))
    shown = data if data.is_training.all() else data.take(~data.is_training)
    odds = model.predict_proba(shown.X)[:, list(model.classes_).index(data.classes[1])]
    right.axvspan(0.25, 0.75, color="#eeeeee", label="not crisp")
    palette = [class_colours(data)[label] for label in data.classes]
    parts = [odds[shown.y == label] for label in data.classes]
    right.hist(
        parts,
        np.linspace(0, 1, 21),
        color=palette,
        stacked=True,
        label=list(map(plain, data.classes)),
    )
    rows = "Training" if shown is data else "Validation"
    right.set(xlabel=f"Probability of {plain(data.classes[1])}", ylabel=f"{rows} samples")
    side_legend(figure, right)
    return figure


def distances(groups: Mapping[str, Any], limit: float, simulated: bool = False) -> Figure:
    """Each group's distances to the nearest known class, and where rejection begins."""
    figure, axes = new_figure(simulated, size=(8, 1.4 + 0.6 * len(groups)))
    jitter = np.random.default_rng(0)
    for place, values in enumerate(groups.values()):
        axes.plot(
            values, place + jitter.uniform(-0.2, 0.2, len(values)), "o", color=GREY, alpha=0.7
        )
    axes.axvline(limit, color=ACCENT, label="rejected\nbeyond this")
    axes.set_yticks(range(len(groups)), list(map(plain, groups)))
    axes.set(xlabel="Mahalanobis distance to the nearest class", ylim=(len(groups) - 0.5, -0.5))
    side_legend(figure, axes)
    return figure


def suspects(doubts: LabelDoubts, known: Any = (), most: int = 15) -> Figure:
    """The most doubtful samples. Those `known` to be wrongly labelled are marked."""
    table = doubts.suspects.head(most)[::-1]
    figure, axes = new_figure(doubts.simulated, size=(7.5, 1.2 + 0.24 * len(table)))
    marked = table["sample"].isin(list(known)).to_numpy()
    for colour, name, rows in zip(
        (PALETTE[0], ACCENT), ("as labelled", "flipped on purpose"), (~marked, marked), strict=True
    ):
        if rows.any():
            axes.barh(np.flatnonzero(rows), table["miss_rate"][rows], color=colour, label=name)
    axes.set_yticks(range(len(table)), list(map(feature_label, table["sample"])))
    axes.set(xlabel="Share of held-out answers that went against the label", xlim=(0, 1))
    if marked.any():
        side_legend(figure, axes)
    return figure


def regression(result: Regression, data: Dataset) -> Figure:
    """Out-of-fold predictions against the target, with the outliers ringed."""
    figure, axes = new_figure(result.simulated, size=(7, 3.8))
    table = result.predictions
    for label, own in table.groupby("class", sort=False):
        axes.plot(
            own["predicted"],
            own["target"],
            "o",
            color=class_colours(data)[label],
            alpha=0.7,
            label=plain(label),
        )
    if len(far := table[table["outlier"]]):
        axes.plot(
            far["predicted"],
            far["target"],
            "o",
            color="black",
            fillstyle="none",
            markersize=12,
            label="outlier",
        )
    axes.axline((table["target"].mean(),) * 2, slope=1, color=GREY, linestyle=":")
    axes.set(xlabel="Prediction, out of fold", ylabel="Target")
    side_legend(figure, axes)
    return figure

"""Single samples, and what a classifier makes of them."""

from __future__ import annotations

from collections.abc import Collection, Hashable, Mapping, Sequence
from typing import TYPE_CHECKING

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator, PercentFormatter
from numpy.typing import ArrayLike

from msnb._dataset import Dataset
from msnb.plots._style import ACCENT, GREY, MARKERS, PALETTE, class_colours, new_figure, side_legend
from msnb.plots._text import feature_label, feature_labels, plain

if TYPE_CHECKING:
    from msnb.classifiers import BootstrapLDA
    from msnb.validation import LabelDoubts, Regression


def scatter(
    data: Dataset,
    views: Mapping[str, ArrayLike],
    names: Sequence[Hashable] = ("First coordinate", "Second coordinate"),
) -> Figure:
    """Draw the samples in a panel for each pair of coordinates, such as principal components.

    Parameters
    ----------
    data : Dataset
        Gives each sample's class and split.
    views : mapping of str to array of shape (n_samples, 2)
        Each panel's title and coordinates. Further columns are ignored.
    names : (x, y)
        The labels of the axes.

    Returns
    -------
    Figure
    """
    size = 1.8 + 3.2 * len(views), 3.6
    figure, panels = new_figure(data.simulated, 1, len(views), size, squeeze=False)
    splits = {"train": data.is_training, "validation": ~data.is_training}
    x_name, y_name = feature_labels(names)
    for axes, (title, points) in zip(panels[0], views.items(), strict=True):
        for label in data.classes:
            style = {"color": class_colours(data)[label], "markersize": 5, "alpha": 0.8}
            for split, rows in splits.items():
                own = np.asarray(points)[rows & (data.y == label)]
                name = label if split == "train" else f"{label}, validation"
                if len(own):
                    axes.plot(own[:, 0], own[:, 1], MARKERS[split], label=plain(name), **style)
        axes.set(title=plain(title), xlabel=x_name, ylabel=y_name)
    side_legend(figure, axes)
    return figure


def robust_classifier(model: BootstrapLDA, data: Dataset) -> Figure:
    """Draw the coefficients with their spread, and the probabilities, for the positive class.

    Parameters
    ----------
    model : BootstrapLDA
        Fitted on the training rows of `data`.
    data : Dataset
        Two classes. The probabilities are those of its validation rows, if it has any.

    Returns
    -------
    Figure
    """
    data.require_two_classes("This figure")
    figure, (left, right) = new_figure(data.simulated, 1, 2, size=(9.5, 3.5))
    scale = data.training().X.std(axis=0)
    slopes = model.coef_[0] * scale
    if model.classes_[1] != data.positive:
        slopes = -slopes
    places = np.arange(len(slopes))
    left.errorbar(slopes, places, xerr=model.coef_std_[0] * scale, fmt="o", color="black")
    left.axvline(0, color=GREY, linestyle=":")
    left.set_yticks(places, feature_labels(data.features))
    left.set_xlabel(f"Log-odds of {plain(data.positive)} for each SD\n(bars: SD over rounds)")
    left.set_ylabel(plain(data.axis_label))
    _draw_probabilities(right, model, data)
    side_legend(figure, right)
    return figure


def _draw_probabilities(axes: Axes, model: BootstrapLDA, data: Dataset) -> None:
    shown, rows = data, "Training samples"
    if not data.is_training.all():
        shown, rows = data.take(~data.is_training), "Validation samples"
    probabilities = model.predict_proba(shown.X)[:, list(model.classes_).index(data.positive)]
    axes.axvspan(0.25, 0.75, color="#eeeeee", label="not crisp")
    axes.hist(
        [probabilities[shown.y == label] for label in data.classes],
        np.linspace(0, 1, 21).tolist(),
        color=[class_colours(data)[label] for label in data.classes],
        stacked=True,
        label=[plain(label) for label in data.classes],
    )
    axes.yaxis.set_major_locator(MaxNLocator(integer=True))
    axes.set(xlabel=f"Probability of {plain(data.positive)}", ylabel=rows)


def distances(groups: Mapping[str, ArrayLike], limit: float, simulated: bool = False) -> Figure:
    """Draw each group's distances to the nearest known class, and where rejection begins.

    Parameters
    ----------
    groups : mapping of str to array
        The distances of each group of samples.
    limit : float
        A `RejectClassifier`'s `max_distance_`.
    simulated : bool
        Say so on the figure.

    Returns
    -------
    Figure
    """
    figure, axes = new_figure(simulated, size=(8, 1.4 + 0.6 * len(groups)))
    jitter = np.random.default_rng(0)
    for place, values in enumerate(groups.values()):
        heights = place + jitter.uniform(-0.2, 0.2, np.shape(values))
        axes.plot(values, heights, "o", color=GREY, alpha=0.7)
    axes.axvline(limit, color=ACCENT, label="rejected\nbeyond this")
    axes.set_yticks(range(len(groups)), [plain(name) for name in groups])
    axes.set(xlabel="Mahalanobis distance to the nearest class", ylim=(len(groups) - 0.5, -0.5))
    side_legend(figure, axes)
    return figure


def suspects(doubts: LabelDoubts, known: Collection[Hashable] = (), most: int = 15) -> Figure:
    """Draw how often the most doubtful samples were misclassified.

    Parameters
    ----------
    doubts : LabelDoubts
        From `msnb.validation.doubtful_labels`.
    known : collection
        Names of samples whose labels were flipped on purpose, to mark.
    most : int
        How many samples to show.

    Returns
    -------
    Figure
    """
    table = doubts.suspects.head(most)[::-1]
    figure, axes = new_figure(doubts.simulated, size=(7.5, 1.2 + 0.24 * len(table)))
    flipped = table["sample"].isin(list(known)).to_numpy()
    kinds = [("as labelled", ~flipped, PALETTE[7]), ("flipped on purpose", flipped, ACCENT)]
    for name, rows, colour in kinds:
        if rows.any():
            axes.barh(np.flatnonzero(rows), table["miss_rate"][rows], color=colour, label=name)
    axes.set_yticks(range(len(table)), feature_labels(table["sample"]))
    axes.set(xlabel="Share of held-out answers that went against the label", xlim=(0, 1))
    axes.xaxis.set_major_formatter(PercentFormatter(1))
    if flipped.any():
        side_legend(figure, axes)
    return figure


def regression(result: Regression, data: Dataset) -> Figure:
    """Draw out-of-fold predictions against the target, with the outliers ringed.

    Parameters
    ----------
    result : Regression
        From `msnb.validation.regress`.
    data : Dataset
        The study that it was fitted on.

    Returns
    -------
    Figure
    """
    figure, axes = new_figure(result.simulated, size=(7, 3.8))
    table = result.predictions
    for label, colour in class_colours(data).items():
        own = table[table["class"] == label]
        if len(own):
            style = {"color": colour, "alpha": 0.7, "label": plain(label)}
            axes.plot(own["predicted"], own["target"], "o", **style)
    far = table[table["outlier"]]
    if len(far):
        ring = {"color": "black", "fillstyle": "none", "markersize": 12}
        axes.plot(far["predicted"], far["target"], "o", label="outlier", **ring)
    middle = table["target"].mean()
    axes.axline((middle, middle), slope=1, color=GREY, linestyle=":")
    axes.set(xlabel="Prediction, out of fold", ylabel="Target")
    if np.array_equal(table["target"], np.where(table["class"] == data.positive, 1, -1)):
        axes.set_ylabel(f"Label (+1 is {feature_label(data.positive)})")
    side_legend(figure, axes)
    return figure

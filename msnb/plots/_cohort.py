"""A locked model in a second cohort."""

from __future__ import annotations

from collections.abc import Hashable, Mapping
from typing import TYPE_CHECKING

import numpy as np
from matplotlib.figure import Figure

from msnb.plots._style import GREY, PALETTE, new_figure, top_legend
from msnb.plots._text import feature_labels, plain, wrapped

if TYPE_CHECKING:
    from msnb.audit import Validation


def cohort_scores(validation: Validation, palette: Mapping[Hashable, str]) -> Figure:
    """Draw each sample's score by its true class, and the model's threshold.

    Classes that overlap have lost their ranking. Classes that stand apart on one side of the line
    have only a shifted threshold.

    Parameters
    ----------
    validation : Validation
        From `Model.validate`. With more than two classes, a sample's score is that of its own
        class against the best other.
    palette : mapping
        Each class's colour.

    Returns
    -------
    Figure
    """
    classes, answers = validation.classes, validation.answers.dropna(subset="class")
    size = 5.4, 1.1 + 0.7 * len(classes)
    figure, axes = new_figure(validation.simulated, size=size, about="Each sample's score")
    logs = np.log(answers[[f"p({label})" for label in classes]].to_numpy(dtype=float) + 1e-300)
    jitter = np.random.default_rng(0).uniform(-0.25, 0.25, len(answers))
    for code, label in enumerate(classes):
        rows = (answers["true_class"] == label).to_numpy()
        own = 1 if len(classes) == 2 else code
        scores = logs[rows, own] - np.delete(logs[rows], own, axis=1).max(axis=1, initial=-np.inf)
        axes.scatter(scores, code + jitter[rows], s=18, color=palette[label], alpha=0.75, lw=0)
    axes.axvline(0, color=GREY, linestyle="--", label="the model's threshold")
    axes.set_yticks(range(len(classes)), [wrapped(plain(label), 16) for label in classes])
    towards = f"of {plain(classes[1])}" if len(classes) == 2 else "of the true class"
    axes.set(xlabel=f"Log odds {towards}", ylabel="True class", ylim=(len(classes) - 0.5, -0.5))
    top_legend(figure, axes)
    return figure


def cohort_shifts(validation: Validation, count: int = 10) -> Figure:
    """Draw how far the shifted features that matter most have moved since training.

    Parameters
    ----------
    validation : Validation
        From `Model.validate`.
    count : int
        How many features to draw.

    Returns
    -------
    Figure
    """
    shifts = validation.shifts.head(count)
    size = 5.4, 1.0 + 0.3 * len(shifts)
    figure, axes = new_figure(validation.simulated, size=size, about="The features that shifted")
    axes.barh(range(len(shifts)), shifts["shift"], color=PALETTE[0])
    axes.set_yticks(range(len(shifts)), feature_labels(shifts["feature"]))
    axes.axvline(0, color=GREY, linewidth=1)
    axes.set(xlabel="Shift (training SDs)", ylim=(len(shifts) - 0.4, -0.6))
    return figure

"""What all figures share."""

from typing import Any

import seaborn as sns
from matplotlib.figure import Figure

from msnb._dataset import Dataset
from msnb._results import SIMULATED

PALETTE = sns.color_palette("colorblind").as_hex()
GREY = "#666666"
MARKERS = {"train": "o", "validation": "^"}


def new_figure(
    simulated: bool,
    rows: int = 1,
    columns: int = 1,
    size: tuple[float, float] = (7, 4),
    **grid: Any,
) -> tuple[Figure, Any]:
    """A figure outside pyplot's state, and its axes. Simulated data say so on it."""
    figure = Figure(figsize=size, dpi=110, layout="constrained")
    axes = figure.subplots(rows, columns, **grid)
    for each in figure.axes:
        each.spines[["top", "right"]].set_visible(False)
    if simulated:
        figure.supxlabel(SIMULATED, x=0.995, ha="right", color=PALETTE[3], fontsize="small")
    return figure, axes


def colours(count: int) -> list[str]:
    return PALETTE[:count] if count <= len(PALETTE) else sns.color_palette("husl", count).as_hex()


def class_colours(data: Dataset) -> dict[Any, str]:
    """One colour for each class, the same in every part of the study."""
    return dict(zip(data.study_classes, colours(len(data.study_classes)), strict=True))


def plain(text: object) -> str:
    """A user's text as matplotlib must be given it, to be drawn as it is."""
    # A legend drops labels that start with an underscore; a zero-width space hides it.
    escaped = str(text).replace("$", r"\$")
    return f"\u200b{escaped}" if escaped.startswith("_") else escaped

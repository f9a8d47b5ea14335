"""What all figures share."""

from io import BytesIO
from typing import Any

from matplotlib import colormaps
from matplotlib.colors import to_hex
from matplotlib.figure import Figure
from matplotlib.ticker import PercentFormatter

from msnb._results import SIMULATED

PALETTE = [
    "#0173b2", "#de8f05", "#029e73", "#cc78bc", "#d55e00",
    "#ca9161", "#56b4e9", "#949494", "#000000",
]  # fmt: skip
ACCENT, GREY = "#d55e00", "#666666"
MARKERS = {"train": "o", "validation": "^"}


class Plot(Figure):
    """A figure that shows itself in a notebook, whichever backend is active."""

    def _repr_png_(self) -> bytes:
        return as_png(self)


def new_figure(
    simulated: bool,
    rows: int = 1,
    columns: int = 1,
    size: tuple[float, float] = (7, 4),
    **grid: Any,
) -> tuple[Figure, Any]:
    """A figure outside pyplot's state, and its axes. Simulated data say so on it."""
    figure = Plot(figsize=size, dpi=110, layout="constrained")
    axes = figure.subplots(rows, columns, **grid)
    for each in figure.axes:
        each.spines[["top", "right"]].set_visible(False)
    if simulated:
        figure.supxlabel(SIMULATED, x=0.995, ha="right", color=ACCENT, fontsize="small")
    return figure, axes


def colours(count: int) -> list[str]:
    """Seaborn's colours for the colour-blind, while they last."""
    if count <= len(PALETTE):
        return PALETTE[:count]
    return [to_hex(colormaps["turbo"]((index + 0.5) / count)) for index in range(count)]


def class_colours(data: Any) -> dict[Any, str]:
    """One colour for each class of a Dataset or result, the same in every part of the study."""
    return dict(zip(data.study_classes, colours(len(data.study_classes)), strict=True))


def plain(text: object) -> str:
    """A user's text as matplotlib must be given it, to be drawn as it is."""
    # A legend drops labels that start with an underscore; a zero-width space hides it.
    escaped = str(text).replace("$", r"\$")
    return f"\u200b{escaped}" if escaped.startswith("_") else escaped


def feature_label(feature: object) -> str:
    text = f"{feature:.6g}" if isinstance(feature, float) else str(feature)
    return plain(text if len(text) <= 36 else f"{text[:35]}…")


def side_legend(figure: Figure, axes: Any, title: str | None = None) -> None:
    """The legend of these axes or artists, to the right of everything, where it hides nothing."""
    handles = axes if isinstance(axes, list) else axes.get_legend_handles_labels()[0]
    place: dict[str, Any] = {"loc": "outside right center", "frameon": False}
    figure.legend(handles=handles, title=title, **place)


def error_axis(axes: Any, chance: float | None = None, label: str = "Balanced error") -> None:
    axes.yaxis.set_major_formatter(PercentFormatter(1, decimals=0))
    axes.yaxis.get_major_locator().set_params(steps=[1, 2, 5, 10])
    if chance is not None:
        axes.axhline(chance, color=GREY, linestyle=":", label="chance")
    axes.set(ylabel=label, ylim=(0, max(0.1, axes.get_ylim()[1])))


def count_axis(axes: Any, ticks: Any, label: str) -> None:
    """A logarithmic x axis that is ticked at these counts."""
    axes.set(xscale="log", xlabel=label)
    axes.set_xticks(ticks, [f"{tick:,}" for tick in ticks])
    axes.minorticks_off()


def as_png(figure: Figure) -> bytes:
    buffer = BytesIO()
    figure.savefig(buffer, format="png")
    return buffer.getvalue()

"""What all figures share."""

from base64 import b64encode
from collections.abc import Hashable, Iterable, Sequence
from io import BytesIO
from typing import Any, Protocol

import matplotlib as mpl
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.backend_bases import RendererBase
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.colors import to_hex
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator, PercentFormatter

from msnb._results import SIMULATED
from msnb.plots._text import (
    feature_label as feature_label,
    feature_labels as feature_labels,
    fit_text,
    plain as plain,
    wrapped as wrapped,
)

PALETTE = [
    "#0173b2", "#de8f05", "#029e73", "#cc78bc", "#d55e00",
    "#ca9161", "#56b4e9", "#949494", "#000000",
]  # fmt: skip
ACCENT = "#d55e00"
GREY = "#666666"
MARKERS = {"train": "o", "validation": "^"}
SHAPES = "osD^vP*Xh"


class HasClasses(Protocol):
    """A Dataset, or a result that remembers its study's classes."""

    @property
    def study_classes(self) -> Sequence[Hashable]: ...


class Plot(Figure):
    """A figure that fits its text, describes itself, and shows itself under any backend."""

    def draw(self, renderer: RendererBase) -> None:
        fit_text(self)
        super().draw(renderer)

    def __repr__(self) -> str:
        return alt_text(self)

    def _repr_mimebundle_(self, **_: object) -> tuple[dict[str, str], dict[str, object]]:
        bundle = {"image/png": b64encode(as_png(self)).decode(), "text/plain": repr(self)}
        return bundle, {"image/png": {"alt": repr(self)}}


def new_figure(
    simulated: bool,
    rows: int = 1,
    columns: int = 1,
    size: tuple[float, float] = (7, 4),
    about: str = "",
    **grid: Any,
) -> tuple[Figure, Any]:
    """A figure in msnb's style, outside pyplot's state.

    When it is drawn, long legends and labels wrap, and each letter finds a font that has it.

    Parameters
    ----------
    simulated : bool
        Say on the figure that its data are simulated.
    rows, columns : int
        The grid of panels.
    size : (float, float)
        Width and height in inches.
    about : str
        A sentence that opens its alternative text, which goes on to name the axes and the legend.
    **grid
        Passed to `matplotlib.figure.Figure.subplots`.

    Returns
    -------
    figure : Figure
    axes : Axes, or an array of them
    """
    figure = Plot(figsize=size, dpi=110, layout="constrained")
    figure.set_label(about)
    axes = figure.subplots(rows, columns, **grid)
    for each in figure.axes:
        each.spines[["top", "right"]].set_visible(False)
    if simulated:
        figure.supxlabel(SIMULATED, x=0.995, ha="right", color=ACCENT, fontsize="small")
    return figure, axes


def alt_text(figure: Figure) -> str:
    """What a figure shows, for those who cannot see it."""
    panels = []
    for axes in figure.axes:
        quantities = " against ".join(filter(None, [axes.get_ylabel(), axes.get_xlabel()]))
        panels.append(": ".join(filter(None, [axes.get_title(), quantities])))
    legends = [*figure.legends, *filter(None, (axes.get_legend() for axes in figure.axes))]
    entries = [text.get_text() for legend in legends for text in legend.get_texts()]
    shown = f"It shows {'; '.join(entries)}" if entries else ""
    sentences = [figure.get_supxlabel(), str(figure.get_label()), *dict.fromkeys(panels), shown]
    text = " ".join(f"{each.rstrip('.')}." for each in sentences if each)
    return " ".join(text.replace(r"\$", "$").replace("\u200b", "").split())


def colours(count: int) -> list[str]:
    """Seaborn's colours for the colour-blind, while they last."""
    if count <= len(PALETTE):
        return PALETTE[:count]
    return [to_hex(mpl.colormaps["turbo"]((index + 0.5) / count)) for index in range(count)]


def class_colours(data: HasClasses) -> dict[Hashable, str]:
    """One colour for each class, the same in every part of the study.

    Parameters
    ----------
    data : Dataset or result
        Anything that knows the study's classes.

    Returns
    -------
    dict
        A colour by class, for a plot's `palette`.
    """
    return dict(zip(data.study_classes, colours(len(data.study_classes)), strict=True))


def side_legend(figure: Figure, axes: Axes | Sequence[Artist], title: str | None = None) -> None:
    """The legend of these axes or artists, to the right of everything, where it hides nothing."""
    handles = axes.get_legend_handles_labels()[0] if isinstance(axes, Axes) else axes
    figure.legend(handles=handles, title=title, loc="outside right center", frameon=False)


def top_legend(figure: Figure, axes: Axes, title: str | None = None) -> None:
    """The legend above a narrow figure, which grows to hold it, so that it reads on a phone."""
    handles, labels = axes.get_legend_handles_labels()
    letters = int((figure.get_figwidth() - 0.6) * 11)
    columns = max(1, min(len(labels), letters // (max(map(len, labels), default=0) + 6)))
    labels = [wrapped(label, letters) for label in labels]
    heading = wrapped(title or "", letters)
    figure.legend(
        handles, labels, title=heading, ncols=columns, loc="outside upper center", frameon=False
    ).set_gid("top")
    lines = sum(label.count("\n") + 1 for label in labels) / columns + len(heading.splitlines())
    figure.set_figheight(figure.get_figheight() + 0.22 * lines)


def error_axis(axes: Axes, chance: float | None = None, label: str = "Balanced error") -> None:
    """A y axis of percentages from zero, with a line at chance if it is given."""
    axes.yaxis.set_major_formatter(PercentFormatter(1, decimals=0))
    axes.yaxis.set_major_locator(MaxNLocator("auto", steps=[1, 2, 5, 10]))
    if chance is not None:
        axes.axhline(chance, color=GREY, linestyle=":", label="chance")
    axes.set(ylabel=label, ylim=(0, max(0.1, axes.get_ylim()[1])))


def count_axis(axes: Axes, ticks: Iterable[int], label: str) -> None:
    """A logarithmic x axis that is ticked at these counts."""
    counts = list(ticks)
    axes.set(xscale="log", xlabel=label)
    axes.set_xticks(counts, [f"{count:,}" for count in counts])
    axes.minorticks_off()


def as_png(figure: Figure) -> bytes:
    """The figure as a notebook shows it."""
    if isinstance(figure, Plot):
        fit_text(figure)  # before the canvas is made, since a long legend makes it taller
    buffer = BytesIO()
    own_canvas = figure.canvas
    try:
        # `savefig` would go through the whole figure twice, the first time only to lay it out.
        FigureCanvasAgg(figure).print_png(buffer)
    finally:
        figure.set_canvas(own_canvas)
    return buffer.getvalue()

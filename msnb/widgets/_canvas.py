"""The explorer's picture, which knows what sample is under the pointer."""

from collections.abc import Callable, Hashable, Sequence

import numpy as np
from IPython import get_ipython
from matplotlib.backend_bases import MouseEvent
from matplotlib.lines import Line2D

from msnb.plots import ACCENT, PlaneView, new_figure
from msnb.rdp import Projection

_REACH = 12  # pixels from a point that still count as on it


class PlaneCanvas:
    """A live figure in a fixed layout, so that a new view only moves its artists."""

    def __init__(self, simulated: bool) -> None:
        from ipympl.backend_nbagg import Canvas, FigureManager

        if (shell := get_ipython()) is not None:  # the import took over the notebook's backend
            shell.run_line_magic("matplotlib", "inline")
        self.figure, self._axes = new_figure(simulated, size=(8, 4))
        self.figure.set(layout_engine="none", dpi=100)
        self._axes.set_position((0.09, 0.13, 0.64, 0.85))
        self._plane = PlaneView(self._axes)
        self._in_legend: list[Line2D] = []
        self._marks = self._axes.plot([], [], "s", color=ACCENT, fillstyle="none", markersize=14)[0]

        self.widget = Canvas(self.figure)
        # A picture sent as widget state before the browser is ready leaves the canvas blank.
        self.widget.syncing_data_url = False
        FigureManager(self.widget, 0).resize(*self.widget.get_width_height())
        for extra in ("header_visible", "footer_visible", "toolbar_visible", "resizable"):
            setattr(self.widget, extra, False)

    def show(self, view: Projection, zoom: bool) -> None:
        self._names = view.samples.index
        self._plane.show(view, zoom)
        handles = self._plane.handles()
        if handles != self._in_legend:
            self._in_legend = handles
            place = {"loc": "center left", "bbox_to_anchor": (1, 0.5)}
            self._axes.legend(handles=handles, frameon=False, fontsize="small", **place)
        self.mark([])

    def mark(self, names: Sequence[Hashable]) -> None:
        """Put a square around each of these samples, and around no other."""
        self._marks.set_data(*self._plane.sketch.points[self._names.isin(names)].T)
        self.widget.draw()

    def caption(self, name: Hashable) -> str:
        return self._plane.sketch.captions()[self._names.get_loc(name)]

    def on(self, event_name: str, action: Callable[[Hashable], None]) -> None:
        """At each such mouse event, call `action` with the sample under the pointer, or None."""
        self.widget.mpl_connect(event_name, lambda event: action(self._sample_at(event)))

    def _sample_at(self, event: MouseEvent) -> Hashable:
        if event.inaxes != self._axes:
            return None
        pixels = self._axes.transData.transform(self._plane.sketch.points)
        gaps = np.linalg.norm(pixels - [event.x, event.y], axis=1)
        if gaps.min() > _REACH * self.widget.device_pixel_ratio:
            return None
        return self._names[gaps.argmin()]

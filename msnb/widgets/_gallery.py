"""The best views of the plane as HTML that needs neither Python nor a script."""

from contextlib import suppress
from itertools import count
from pathlib import Path

import numpy as np
from matplotlib.ticker import MaxNLocator

from msnb._dataset import Dataset
from msnb._errors import NotEstimableError
from msnb.plots import class_colours
from msnb.rdp import Projection, Sketch, ViewSettings

_N_VIEWS = 10
_LOWER_LEFT = np.array([70, 370])  # of the axes, in the picture's pixels
_UPPER_RIGHT = np.array([690, 30])
_TEMPLATE = Path(__file__).with_name("gallery.html.j2")
_serial_numbers = count(1)  # keep apart the buttons of two galleries on one page


def gallery(data: Dataset, settings: ViewSettings) -> dict[str, str]:
    """The views from the best pairs of references under `settings`, as a bundle to display."""
    import jinja2

    ranked = settings.census(data)
    chosen = settings.select(data)
    fixed = settings.replace(classes=settings.pair(data).classes, feature_numbers=())
    views = {}
    for rank in range(min(_N_VIEWS, len(ranked.pairs))):
        with suppress(NotEstimableError):  # references that coincide have no axis
            view = fixed.replace(references=ranked.references(rank)).project(chosen)
            views[rank + 1] = _in_pixels(view, settings.zoom)
    template = jinja2.Template(
        _TEMPLATE.read_text("utf-8"), autoescape=True, trim_blocks=True, lstrip_blocks=True
    )
    html = template.render(
        id=f"msnb-views-{next(_serial_numbers)}",
        views=views,
        metric=settings.metric,
        n_pairs=len(ranked.pairs),
        simulated=data.simulated,
        lower_left=_LOWER_LEFT,
        upper_right=_UPPER_RIGHT,
    )
    return {"text/html": html, "text/plain": ranked.headline()}


def _in_pixels(view: Projection, zoom: bool) -> dict[str, object]:
    """What the template draws of one view."""
    sketch = Sketch(view, zoom)
    low, high = sketch.limits()

    def pixels(points: np.ndarray) -> np.ndarray:
        return (_LOWER_LEFT + (points - low) / (high - low) * (_UPPER_RIGHT - _LOWER_LEFT)).round(1)

    def visible(points: np.ndarray) -> np.ndarray:
        return np.all((low <= points) & (points <= high), axis=1)

    def ticks(axis: int) -> dict[str, float]:
        values = np.asarray(MaxNLocator(7, steps=[1, 2, 5, 10]).tick_values(low[axis], high[axis]))
        values = values[(low[axis] <= values) & (values <= high[axis])]
        return {f"{value:.6g}": pixels(np.full(2, value))[axis] for value in values}

    places = pixels(sketch.points)
    inside = visible(sketch.points)
    texts = sketch.captions()
    clouds = []
    for cloud in sketch.clouds():
        rows = cloud.rows & inside
        samples = list(zip(texts[rows], places[rows].tolist(), strict=True))
        clouds.append((cloud, class_colours(view)[cloud.label], samples))
    return {
        "headline": view.headline(),
        "clouds": clouds,
        "wrong": places[view.samples["wrong"].to_numpy() & inside],
        "anchors": pixels(sketch.anchors[visible(sketch.anchors)]),
        "lines": {name: pixels(ends) for name, ends in sketch.lines().items()},
        "x_ticks": ticks(0),
        "y_ticks": ticks(1),
        "axis_labels": sketch.axis_labels,
    }

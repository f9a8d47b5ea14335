"""The clickable relative distance plane."""

import json
import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from html import escape
from itertools import count
from pathlib import Path
from typing import Any

import ipywidgets as w
import numpy as np
from IPython import get_ipython
from IPython.display import display

from msnb import plots
from msnb._dataset import Dataset
from msnb._errors import InputError
from msnb._results import as_html
from msnb.parallel import is_live
from msnb.plots import ACCENT, PlaneView, as_png, new_figure
from msnb.rdp import METRICS, Census, Projection, census, centroid_name, project

_REACH = 12  # pixels from a point that still count as on it
_WIDE = {"style": {"description_width": "initial"}}


class RDPExplorer(w.VBox):
    """Click samples, or choose them, to see the study from other references.

    It opens on the best pair unless given references. `view` is the projection on show, and
    `settings` holds what made it.
    """

    def __init__(
        self,
        data: Dataset,
        references: Sequence[Any] | None = None,
        metric: str = "euclidean",
        alpha: float = 0.5,
        beta: float | None = None,
        rotation: float = 0.0,
        classes: Sequence[Any] | None = None,
        feature_numbers: Sequence[int] | None = None,
    ) -> None:
        self.data, self._picked, self._quiet = data.imputed(), list[Any](), False
        self._censuses: dict[str, Census] = {}
        self._selected: tuple[list[int], Dataset] = [], self.data
        if classes is None:
            classes = data.classes if len(data.classes) <= 2 else data.largest_classes()
            if references:
                classes = project(self._features(feature_numbers or []), references).classes
        self.data.select(classes=classes).require_two_classes("The explorer")
        self._build_controls(classes, feature_numbers or [], metric, alpha, beta, rotation)
        self._build_canvas()
        self._show(list(references or self._census().references()))
        super().__init__(self._rows())

    def code(self) -> str:
        """The line that draws this view again, from `data`."""
        settings = dict(self.settings)
        numbers = settings.pop("feature_numbers")
        study = f"data.select(feature_numbers={numbers})" if numbers else "data"
        arguments = ", ".join(f"{name}={value!r}" for name, value in settings.items())
        return f"msnb.plots.plane(msnb.rdp.project({study}, {arguments}), zoom={self.zoom.value})"

    def _build_controls(
        self,
        classes: Sequence[Any],
        numbers: Sequence[int],
        metric: str,
        alpha: float,
        beta: float | None,
        rotation: float,
    ) -> None:
        names = [*map(centroid_name, self.data.classes), *self.data.samples.index]
        self.references = [
            w.Dropdown(options=names, description=f"Reference {n}", **_WIDE) for n in (1, 2, 3)
        ]
        self.classes = [
            w.Dropdown(options=self.data.classes, value=label, description=f"Class {n}", **_WIDE)
            for n, label in enumerate(classes, 1)
        ]
        self.features = w.Text(
            ", ".join(map(str, numbers)),
            description="Features",
            placeholder="all, or numbers: 1, 5, 20-30",
            continuous_update=False,
            **_WIDE,
        )
        self.metric = w.Dropdown(options=METRICS, value=metric, description="Metric", **_WIDE)
        self.alpha = w.FloatSlider(alpha, min=0, max=1, step=0.01, description="alpha", **_WIDE)
        self.beta = w.FloatSlider(
            0.5 if beta is None else beta, min=0, max=1, step=0.01, description="beta", **_WIDE
        )
        self.rotation = w.FloatSlider(
            rotation, min=-89, max=89, step=1, description="Rotation", readout_format=".0f", **_WIDE
        )
        self.by_hand = w.Checkbox(
            beta is not None, description="Place the separator by beta", indent=False
        )
        self.zoom = w.Checkbox(description="Zoom to the margin", indent=False)
        self.three = w.Checkbox(description="Three references", indent=False)
        self.rank = w.BoundedIntText(
            1, min=1, max=10**9, description="Best pair no.", layout={"width": "13em"}, **_WIDE
        )
        self.status, self.message, self.hover, self.note = (w.HTML() for _ in range(4))
        self.hover.layout.height = "2.2em"
        for control in (
            *self.references,
            self.features,
            self.metric,
            self.alpha,
            self.rotation,
            self.by_hand,
            self.zoom,
            self.three,
        ):
            control.observe(self._guarded(self._show_chosen), "value")
        for control in self.classes:
            control.observe(self._guarded(lambda: self._step(1)), "value")
        self.beta.observe(self._guarded(self._place_by_hand), "value")
        self.rank.observe(self._guarded(lambda: self._step(self.rank.value)), "value")
        actions: dict[str, Callable[[], None]] = {
            "Previous pair": lambda: self._step(self.rank.value - 1),
            "Next pair": lambda: self._step(self.rank.value + 1),
            "Best pair": lambda: self._step(1),
            "Save figure": self._save,
            "Show code": self._show_code,
        }
        self.buttons = {
            name: w.Button(description=name, layout={"width": "8.5em"}) for name in actions
        }
        for name, action in actions.items():
            self.buttons[name].on_click(self._guarded(action))

    def _build_canvas(self) -> None:
        from ipympl.backend_nbagg import Canvas, FigureManager

        if (shell := get_ipython()) is not None:  # the import took over the notebook's backend
            shell.run_line_magic("matplotlib", "inline")
        self.figure, axes = new_figure(self.data.simulated, size=(8, 4))
        self.figure.set(layout_engine="none", dpi=100)
        axes.set_position((0.09, 0.13, 0.64, 0.85))
        self._plane, self._legend_of = PlaneView(axes), list[Any]()
        (self._pending,) = axes.plot([], [], "s", color=ACCENT, fillstyle="none", markersize=14)
        self.canvas = Canvas(self.figure)
        # A picture sent as widget state before the browser is ready leaves the canvas blank.
        self.canvas.syncing_data_url = False
        FigureManager(self.canvas, 0).resize(*self.canvas.get_width_height())
        self.canvas.header_visible = self.canvas.footer_visible = False
        self.canvas.toolbar_visible = self.canvas.resizable = False
        self.canvas.mpl_connect(
            "button_press_event", lambda e: self._guarded(lambda: self._click(e))()
        )
        self.canvas.mpl_connect("motion_notify_event", self._hover)

    def _rows(self) -> list[w.Widget]:
        rows = [
            [*self.classes, self.features],
            self.references,
            [self.metric, self.alpha, self.three, self.zoom],
            [self.beta, self.by_hand, self.rotation],
            [self.rank, *self.buttons.values()],
        ]
        for control in (*self.classes, self.features, *self.references, self.metric):
            control.layout.width = "20em"
        for box in (self.by_hand, self.zoom, self.three):
            box.layout = {"width": "auto", "margin": "2px 1.5em 2px 4px"}
        boxes = [w.HBox(row, layout={"flex_flow": "row wrap"}) for row in rows]
        return [*boxes, self.canvas, self.hover, self.message, self.status, self.note]

    def _guarded(self, action: Callable[[], None]) -> Callable[..., None]:
        """A callback under which a bad choice gets a sentence and leaves the view alone."""

        def callback(*_event: Any) -> None:
            if self._quiet:
                return
            try:
                self.message.value = ""
                action()
            except (InputError, OSError) as error:
                self.message.value = f'<b style="color: {ACCENT}">{as_html(str(error))}</b>'

        return callback

    @contextmanager
    def _quietly(self) -> Iterator[None]:
        self._quiet = True
        try:
            yield
        finally:
            self._quiet = False

    def _chosen(self) -> dict[str, Any]:
        classes = [control.value for control in self.classes]
        if classes[0] == classes[1]:
            raise InputError("Choose two different classes.")
        return {
            "classes": classes,
            "feature_numbers": _numbers(self.features.value, self.data.X.shape[1]),
            "metric": self.metric.value,
            "alpha": self.alpha.value,
            "beta": self.beta.value if self.by_hand.value else None,
        }

    def _features(self, numbers: Sequence[int]) -> Dataset:
        if list(numbers) != self._selected[0]:
            self._selected = list(numbers), self.data.select(feature_numbers=numbers or None)
        return self._selected[1]

    def _census(self) -> Census:
        chosen = self._chosen()
        if repr(chosen) not in self._censuses:
            pair = self._features(chosen["feature_numbers"]).select(classes=chosen["classes"])
            self._censuses = {
                repr(chosen): census(pair, chosen["metric"], chosen["alpha"], chosen["beta"])
            }
        return self._censuses[repr(chosen)]

    def _show(self, references: list[Any]) -> None:
        settings = {"references": references, **self._chosen(), "rotation": self.rotation.value}
        options = {name: value for name, value in settings.items() if name != "feature_numbers"}
        self.view: Projection = project(self._features(settings["feature_numbers"]), **options)
        self.settings, self._picked, self.note.value = settings, [], ""
        with self._quietly():
            for control, name in zip(self.references, references, strict=False):
                control.value = name
            self.three.value = in_space = len(references) > 2
        self.references[2].disabled = not in_space
        self.beta.disabled = self.by_hand.disabled = self.rotation.disabled = in_space
        self.alpha.disabled = self.metric.value != "anderson-bahadur"
        self._plane.show(self.view, self.zoom.value)
        self._pending.set_data([], [])
        if (handles := self._plane.handles()) != self._legend_of:
            self._legend_of = handles
            self._plane.axes.legend(
                handles=handles,
                loc="center left",
                bbox_to_anchor=(1, 0.5),
                frameon=False,
                fontsize="small",
            )
        caveat = " References chosen to separate make these p-values descriptive only."
        tests = "; ".join(
            f"{test.comparison} {test.ks:.2f} (p = {test.p_value:.2g})"
            for test in self.view.ks().itertuples()
        )
        self.status.value = as_html(self.view.headline()) + as_html(f"KS: {tests}.{caveat}")
        self.canvas.draw()

    def _show_chosen(self) -> None:
        first, second, third = (control.value for control in self.references)
        if self.three.value and self.references[2].disabled:  # just switched on
            height = self.view.coordinates["y"][self.view.samples["split"] == "train"]
            third = height.idxmax()
        self._show([first, second, third][: 2 + self.three.value])

    def _place_by_hand(self) -> None:
        with self._quietly():
            self.by_hand.value = True
        self._show_chosen()

    def _step(self, rank: int) -> None:
        pairs = self._census()
        with self._quietly():
            self.rank.value = min(max(rank, 1), len(pairs.pairs))
        self._show(list(pairs.references(self.rank.value - 1)))
        self.note.value = as_html(pairs.headline())

    def _under(self, event: Any) -> int | None:
        if event.inaxes is not self._plane.axes:
            return None
        pixels = self._plane.axes.transData.transform(self._plane.points)
        gaps = np.hypot(*(pixels - [event.x, event.y]).T)
        return int(gaps.argmin()) if gaps.min() <= _REACH * self.canvas.device_pixel_ratio else None

    def _hover(self, event: Any) -> None:
        text = ""
        if (row := self._under(event)) is not None:
            sample = self.view.samples.iloc[row]
            text = as_html(f"{sample.name}: {sample['class']}, {sample['split']}")
        self.hover.value = text

    def _click(self, event: Any) -> None:
        if (row := self._under(event)) is None:
            return
        picked, self._picked = [*self._picked, self.view.samples.index[row]], []
        if len(picked) == 2 + self.three.value:
            self._pending.set_data([], [])
            try:
                self._show(picked)
            except InputError:
                self.canvas.draw()
                raise
            return
        self._picked = picked
        self._pending.set_data(*self._plane.points[self.view.samples.index.get_indexer(picked)].T)
        self.message.value = as_html(f"Picked {picked[-1]}. Now click the next reference.")
        self.canvas.draw()

    def _save(self) -> None:
        path = next(p for n in count(1) if not (p := Path(f"rdp-{n}.png")).exists())
        plots.plane(self.view, self.zoom.value).savefig(path, dpi=300)
        self.note.value = as_html(f"Saved {path.resolve()}")

    def _show_code(self) -> None:
        parameters = json.dumps(self.settings, ensure_ascii=False, default=str)
        self.note.value = (
            '<div class="tex2jax_ignore mathjax_ignore" style="line-height: 1.4">'
            f"<p><code>{escape(self.code())}</code></p>"
            f"<p>For papermill's <code>-y</code>: <code>{escape(parameters)}</code></p></div>"
        )

    def _repr_mimebundle_(self, **options: Any) -> dict[str, Any]:
        if is_live():
            return super()._repr_mimebundle_(**options)
        return {"image/png": as_png(plots.plane(self.view)), "text/plain": self.view.headline()}


def explore(data: Dataset, **settings: Any) -> None:
    """Show an `RDPExplorer` in a live notebook, and nothing in a batch run."""
    if is_live():
        display(RDPExplorer(data, **settings))


def _numbers(text: str, n_features: int) -> list[int]:
    numbers: list[int] = []
    for part in re.findall(r"[^\s,;]+", re.sub(r"\s*-\s*", "-", text.lower().replace("all", ""))):
        span = re.fullmatch(r"(\d+)(?:-(\d+))?", part)
        if not span or not 1 <= int(span[1]) <= int(span[2] or span[1]) <= n_features:
            raise InputError(f"Give feature numbers from 1 to {n_features}, not '{part}'.")
        numbers += range(int(span[1]), int(span[2] or span[1]) + 1)
    return numbers

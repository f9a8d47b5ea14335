"""The explorer's controls: how they are laid out, and how they show a view's settings."""

from collections.abc import Hashable

import ipywidgets as w

from msnb._dataset import Dataset
from msnb.rdp import METRICS, Census, ViewSettings, centroid_name
from msnb.widgets._feature_numbers import write_numbers
from msnb.widgets._live import LiveBox

_BUTTONS = "Previous pair", "Next pair", "Best pair", "Save figure", "Show code"


class ExplorerPanel(LiveBox):
    """Controls above a canvas, and lines of text below it. They do nothing by themselves."""

    def __init__(self, data: Dataset, canvas: w.Widget) -> None:
        names = [*map(centroid_name, data.classes), *data.samples.index]
        self.classes = [_menu(f"Class {number}", list(data.classes)) for number in (1, 2)]
        self.references = [_menu(f"Reference {number}", names) for number in (1, 2, 3)]
        self.metric = _menu("Metric", list(METRICS))
        typed = w.Text(placeholder="all, or numbers: 1, 5, 20-30", continuous_update=False)
        self.features = _labelled(typed, "Features")
        self.alpha = _labelled(w.FloatSlider(0.5, min=0, max=1, step=0.01), "alpha")
        self.beta = _labelled(w.FloatSlider(0.5, min=0, max=1, step=0.01), "beta")
        degrees = w.FloatSlider(min=-89, max=89, step=1, readout_format=".0f")
        self.rotation = _labelled(degrees, "Rotation")
        self.by_hand = _checkbox("Place the separator by beta")
        self.zoom = _checkbox("Zoom to the margin")
        self.three = _checkbox("Three references")
        self.buttons = {
            name: w.Button(description=name, layout={"width": "8.5em"}) for name in _BUTTONS
        }
        self.rank = _labelled(w.BoundedIntText(), "Best pair no.", "12em")
        self.out_of = w.Label()
        self.hover = w.HTML(layout={"height": "2.2em"})
        self.message = w.HTML()
        self.status = w.HTML()
        self.note = w.HTML()
        self._following = False

        rows = [
            [*self.classes, self.features],
            self.references,
            [self.metric, self.alpha, self.three, self.zoom],
            [self.beta, self.rotation, self.by_hand],
            [*self.buttons.values(), self.rank, self.out_of],
        ]
        boxes = [w.HBox(row, layout={"flex_flow": "row wrap"}) for row in rows]
        super().__init__([*boxes, canvas, self.hover, self.message, self.status, self.note])

    def _follow(self, settings: ViewSettings, ranked: Census) -> None:
        """Set every control to what `settings` say. Meanwhile `_following` is true."""
        in_space = len(settings.references) > 2
        rank = ranked.rank_of(settings.references)
        if rank is None and settings.beta is None:  # the mirror image has the same errors
            rank = ranked.rank_of(settings.references[::-1])
        values = {
            **dict(zip(self.classes, settings.classes, strict=True)),
            **dict(zip(self.references, [*settings.references, None], strict=False)),
            self.features: write_numbers(settings.numbers),
            self.metric: settings.metric,
            self.alpha: settings.alpha,
            self.beta: self.beta.value if settings.beta is None else settings.beta,
            self.by_hand: settings.beta is not None,
            self.rotation: settings.rotation,
            self.zoom: settings.zoom,
            self.three: in_space,
            self.rank: 0 if rank is None else rank + 1,
        }
        self._following = True
        try:
            self.rank.max = len(ranked.pairs)
            for control, value in values.items():
                control.value = value
        finally:
            self._following = False
        self.out_of.value = "(not a ranked pair)" if rank is None else f"of {len(ranked.pairs):,}"
        self.alpha.disabled = settings.metric != "anderson-bahadur"
        self.references[2].disabled = not in_space
        for control in (self.beta, self.by_hand, self.rotation):
            control.disabled = in_space


def _labelled(control: w.ValueWidget, description: str, width: str = "20em") -> w.ValueWidget:
    control.description = description
    control.style.description_width = "initial"
    control.layout.width = width
    return control


def _menu(description: str, choices: list[Hashable]) -> w.Dropdown:
    return _labelled(w.Dropdown(options=choices), description)


def _checkbox(description: str) -> w.Checkbox:
    layout = {"width": "auto", "margin": "2px 1.5em 2px 4px"}
    return w.Checkbox(description=description, indent=False, layout=layout)

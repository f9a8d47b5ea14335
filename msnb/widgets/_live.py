"""Controls on a plot function, built only when someone is there to use them."""

from collections.abc import Callable
from typing import Any

import ipywidgets
from IPython.display import display
from matplotlib.figure import Figure

from msnb._errors import InputError
from msnb._results import as_html
from msnb.parallel import is_live
from msnb.plots import as_png


class Controls(ipywidgets.VBox):
    """Redraws `draw(**values)` when a control moves. A bad choice leaves the last figure."""

    def __init__(self, draw: Callable[..., Figure], **inputs: ipywidgets.ValueWidget) -> None:
        self.draw, self.inputs = draw, inputs
        self.message, self.image = ipywidgets.HTML(), ipywidgets.Image()
        self.image.layout.align_self = "flex-start"
        super().__init__([*inputs.values(), self.message, self.image])
        for control in inputs.values():
            control.style.description_width = "initial"
            control.layout.width = "32em"
            if control.has_trait("continuous_update"):
                control.continuous_update = False
            control.observe(self.redraw, "value")
        self.redraw()

    def redraw(self, _change: Any = None) -> None:
        try:
            figure = self.draw(**{name: control.value for name, control in self.inputs.items()})
        except InputError as error:
            self.message.value = as_html(str(error))
        else:
            self.message.value, self.image.value = "", as_png(figure)


def controls(draw: Callable[..., Figure], **inputs: Any) -> None:
    """Show controls for `draw` in a live notebook, and nothing in a batch run.

    Each input is `(label, start, low, high, step)` for a slider or `(label, start, choices)`.
    """
    if is_live():
        display(Controls(draw, **{name: _control(*spec) for name, spec in inputs.items()}))


def _control(label: str, start: Any, *limits: Any) -> ipywidgets.ValueWidget:
    if len(limits) == 1:
        return ipywidgets.Dropdown(description=label, value=start, options=limits[0])
    low, high, step = limits
    slider = ipywidgets.IntSlider if isinstance(step, int) else ipywidgets.FloatSlider
    return slider(start, min=min(low, start), max=max(high, start), step=step, description=label)

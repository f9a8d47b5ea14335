"""Controls on a plot function, built only when someone is there to use them."""

from collections.abc import Callable, Sequence

import ipywidgets
from IPython.display import display
from matplotlib.figure import Figure

from msnb._errors import InputError
from msnb._results import as_html
from msnb.parallel import is_live
from msnb.plots import as_png

_RUN_THE_CELL = "The controls here need Python. Run this cell, and those above it, to use them."
# A saved notebook keeps no widget, and Jupyter puts "model not found" in its place. The style shows
# the sentence instead of that, and hides it above a widget that is alive.
_STAND_IN = f"""<style>
.jp-OutputArea-child:has(.msnb-run):has(+ .jp-OutputArea-child .msnb-live),
.jp-OutputArea-child:has(.msnb-run) + .jp-OutputArea-child:not(:has(.msnb-live)) {{ display: none }}
</style><p class="msnb-run"><i>{_RUN_THE_CELL}</i></p>"""


class LiveBox(ipywidgets.VBox):
    """A box of widgets that, in a reopened notebook, says to run its cell."""

    def _ipython_display_(self) -> None:
        self.add_class("msnb-live")
        display({"text/html": _STAND_IN, "text/plain": _RUN_THE_CELL}, raw=True)
        display(self._repr_mimebundle_() | {"text/plain": ""}, raw=True)


class Controls(LiveBox):
    """A figure that is drawn again when a control moves. A bad choice leaves the last figure.

    Parameters
    ----------
    draw : callable
        Takes the controls' values by name, and returns a Figure.
    **inputs : widget
        The controls.
    """

    def __init__(self, draw: Callable[..., Figure], **inputs: ipywidgets.ValueWidget) -> None:
        self.draw = draw
        self.inputs = inputs
        self.message = ipywidgets.HTML()
        self.image = ipywidgets.Image(layout={"align_self": "flex-start"})
        super().__init__([*inputs.values(), self.message, self.image])
        for control in inputs.values():
            control.style.description_width = "initial"
            control.layout.width = "32em"
            if control.has_trait("continuous_update"):
                control.continuous_update = False
            control.observe(lambda _change: self.redraw(), "value")
        self.redraw()

    def redraw(self) -> None:
        """Draw the figure for the controls' present values."""
        try:
            figure = self.draw(**{name: control.value for name, control in self.inputs.items()})
        except InputError as error:
            self.message.value = as_html(str(error))
        else:
            self.message.value = ""
            self.image.value = as_png(figure)


def controls(draw: Callable[..., Figure], **inputs: Sequence[object]) -> None:
    """Show `Controls` in a live notebook, and nothing in a batch run.

    Parameters
    ----------
    draw : callable
        Takes the controls' values by name, and returns a Figure.
    **inputs : tuple
        ``(label, start, low, high, step)`` for a slider, or ``(label, start, choices)``.
    """
    if is_live():
        widgets = {
            name: _menu(*parts) if len(parts) == 3 else _slider(*parts)  # type: ignore[arg-type]
            for name, parts in inputs.items()
        }
        display(Controls(draw, **widgets))


def _menu(label: str, start: object, choices: Sequence[object]) -> ipywidgets.Dropdown:
    return ipywidgets.Dropdown(description=label, value=start, options=choices)


def _slider(
    label: str, start: float, low: float, high: float, step: float
) -> ipywidgets.ValueWidget:
    slider = ipywidgets.IntSlider if isinstance(step, int) else ipywidgets.FloatSlider
    return slider(start, min=min(low, start), max=max(high, start), step=step, description=label)

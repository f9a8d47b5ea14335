"""A figure as an output that holds it for print, drawn here or in another process."""

from __future__ import annotations

import pickle
import warnings
from base64 import b64decode, b64encode
from typing import TYPE_CHECKING

from msnb.reports._records import RECORD, SVG, Json

if TYPE_CHECKING:
    from matplotlib.figure import Figure

# Only ever between a command and its own kernel: no notebook is stored with it, or read for it.
DRAWING = "application/vnd.msnb.undrawn"


def draw(figure: Figure, name: str) -> Json:
    """The output that shows a figure, and carries it as `name`.svg and `name`.pdf."""
    from msnb.plots import for_print

    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")  # the reader's fonts draw the SVG
        files = for_print(figure)
    record = {"kind": "figure", "name": name, "pdf": b64encode(files["pdf"]).decode()}
    return {SVG: files["svg"].decode(), "text/plain": repr(figure), RECORD: record}


def to_send(figure: Figure, name: str) -> Json:
    """The output that asks the command to draw a figure."""
    return {DRAWING: b64encode(pickle.dumps((figure, name))).decode()}


def draw_sent(sent: str) -> Json:
    return draw(*pickle.loads(b64decode(sent)))


def draw_a_blank() -> None:
    """Load the backends and the fonts, so that the first real figure need not wait for them."""
    from msnb.plots import new_figure

    draw(new_figure(simulated=True)[0], "blank")

"""The clickable relative distance plane."""

import json
from collections.abc import Callable, Hashable, Mapping
from html import escape
from itertools import count
from pathlib import Path

import ipywidgets as w
import numpy as np
from IPython import get_ipython
from IPython.display import display

from msnb._dataset import Dataset
from msnb._errors import InputError
from msnb._results import as_html
from msnb.parallel import is_live
from msnb.plots import ACCENT, plane
from msnb.rdp import Census, Projection, ViewSettings
from msnb.widgets._canvas import PlaneCanvas
from msnb.widgets._feature_numbers import read_numbers
from msnb.widgets._gallery import gallery
from msnb.widgets._panel import ExplorerPanel


class RDPExplorer(ExplorerPanel):
    """Click samples, or choose them, to see a study from other references.

    In a batch run it shows the best views instead, for a reader to step through without Python.

    Parameters
    ----------
    data : Dataset
        The study, with all its features.
    settings : ViewSettings, optional
        The view to open on. By default, the two largest classes from their best pair.
    source : mapping, optional
        The notebook's other parameters that made `data`, such as `dataset` and `random_state`.
    **changes
        Fields of `settings`, such as ``metric="cityblock"``.

    Attributes
    ----------
    settings : ViewSettings
        What is on show. The controls, `code` and `parameters` all follow it.
    view : Projection
        The same, computed.

    Examples
    --------
    >>> from msnb.datasets import load
    >>> explorer = RDPExplorer(load("iris"), feature_numbers=[3, 4])
    >>> explorer.metric.value = "cityblock"
    >>> explorer.parameters()["metric"]
    'cityblock'
    """

    def __init__(
        self,
        data: Dataset,
        settings: ViewSettings | None = None,
        source: Mapping[str, object] | None = None,
        **changes: object,
    ) -> None:
        self.data = data
        self._source = dict(source or {})
        self._picked: list[Hashable] = []
        self._censuses: dict[ViewSettings, Census] = {}
        self._picture = PlaneCanvas(data.simulated)
        self.figure = self._picture.figure
        self.canvas = self._picture.widget
        super().__init__(data, self.canvas)
        self._show(_opening_settings(data, settings, changes))
        self._follow(self.settings, self._census())
        self._connect()

    def code(self) -> str:
        """Python that draws this view again, from the notebook's variable that holds the study."""
        return self.settings.code(_variable_holding(self.data))

    def parameters(self) -> dict[str, object]:
        """The parameters with which papermill draws this view again."""
        return self._source | self.settings.parameters()

    def _connect(self) -> None:
        actions: dict[w.Widget, Callable[[], None]] = {
            self.features: self._choose_features,
            self.metric: lambda: self._change(metric=self.metric.value),
            self.alpha: lambda: self._change(alpha=round(self.alpha.value, 6)),
            self.beta: self._place_by_hand,
            self.by_hand: self._switch_placing,
            self.rotation: lambda: self._change(rotation=self.rotation.value),
            self.zoom: lambda: self._change(zoom=self.zoom.value),
            self.three: self._switch_third_reference,
            self.rank: lambda: self._step(self.rank.value),
            **dict.fromkeys(self.classes, self._choose_classes),
            **dict.fromkeys(self.references, self._choose_references),
        }
        for control, action in actions.items():
            control.observe(lambda _change, action=action: self._attempt(action), "value")
        clicks: dict[str, Callable[[], None]] = {
            "Previous pair": lambda: self._step(self.rank.value - 1),
            "Next pair": lambda: self._step(self.rank.value + 1),
            "Best pair": lambda: self._step(1),
            "Save figure": self._save,
            "Show code": self._show_code,
        }
        for name, action in clicks.items():
            self.buttons[name].on_click(lambda _button, action=action: self._attempt(action))
        self._picture.on("button_press_event", self._click)
        self._picture.on("motion_notify_event", self._name_sample)

    def _attempt(self, action: Callable[[], None]) -> None:
        """A bad choice gets a sentence, and its control goes back to what is on show."""
        if self._following:
            return
        self.message.value = ""
        try:
            action()
        except (InputError, OSError) as error:
            self.message.value = f'<b style="color: {ACCENT}">{as_html(str(error))}</b>'
        self._follow(self.settings, self._census())

    def _change(self, **changes: object) -> None:
        self._show(self.settings.replace(**changes))

    def _show(self, settings: ViewSettings) -> None:
        view = settings.project(self.data)
        self.view = view
        self.settings = settings.replace(classes=view.classes, references=view.references.index)
        if settings.rotation == "best":
            self.settings = self.settings.replace(rotation=view.rotation)
        self._picked = []
        self._picture.show(view, settings.zoom)
        self.status.value = "".join(map(as_html, _sentences(self.data, view)))
        self.note.value = ""

    def _census(self) -> Census:
        key = self.settings.replace(references=(), rotation=0.0, zoom=False)
        if key not in self._censuses:
            self._censuses = {key: key.census(self.data)}
        return self._censuses[key]

    def _step(self, rank: int) -> None:
        ranked = self._census()
        self._change(references=ranked.references(np.clip(rank, 1, len(ranked.pairs)) - 1))
        self.note.value = as_html(ranked.headline())

    def _choose_classes(self) -> None:
        classes = [menu.value for menu in self.classes]
        if classes[0] == classes[1]:  # the other menu's class was chosen, so they change places
            classes = list(reversed(self.settings.classes))
        self._change(classes=classes, references=())

    def _choose_features(self) -> None:
        self._change(feature_numbers=read_numbers(self.features.value, self.data.X.shape[1]))

    def _choose_references(self) -> None:
        self._change(references=[menu.value for menu in self.references if not menu.disabled])

    def _switch_third_reference(self) -> None:
        references = list(self.settings.references[:2])
        if self.three.value:
            references.append(self.view.farthest())
        self._change(references=references)

    def _place_by_hand(self) -> None:
        self._change(beta=round(self.beta.value, 6))

    def _switch_placing(self) -> None:
        if self.by_hand.value:
            self._place_by_hand()
        else:
            self._change(beta=None)

    def _click(self, name: Hashable) -> None:
        if name is not None:
            self._attempt(lambda: self._pick(name))

    def _pick(self, name: Hashable) -> None:
        picked = [*self._picked, name]
        if len(picked) < len(self.settings.references):
            self._picked = picked
            self._picture.mark(picked)
            self.message.value = as_html(f"Picked {name}. Now click the next reference.")
            return
        try:
            self._change(references=picked)
        except InputError:
            self._picked = []
            self._picture.mark([])
            raise

    def _name_sample(self, name: Hashable) -> None:
        self.hover.value = "" if name is None else as_html(self._picture.caption(name))

    def _save(self) -> None:
        paths = (Path(f"rdp-{number}.png") for number in count(1))
        path = next(each for each in paths if not each.exists())
        plane(self.view, self.settings.zoom).savefig(path, dpi=300)
        self.note.value = as_html(f"Saved {path.resolve()}")

    def _show_code(self) -> None:
        parameters = json.dumps(self.parameters(), ensure_ascii=False, default=str)
        block = '<pre style="white-space: pre-wrap; line-height: 1.4; user-select: all">'
        self.note.value = (
            '<div class="tex2jax_ignore mathjax_ignore">'
            f"<b>To paste in a cell</b>{block}{escape(self.code())}</pre>"
            f"<b>For papermill's -y or -f</b>{block}{escape(parameters)}</pre></div>"
        )

    def _ipython_display_(self) -> None:
        if is_live():
            super()._ipython_display_()
        else:
            display(gallery(self.data, self.settings), raw=True)


def explore(
    data: Dataset,
    settings: ViewSettings | None = None,
    source: Mapping[str, object] | None = None,
    **changes: object,
) -> None:
    """Show an `RDPExplorer` in a live notebook. In a batch run, show the best views.

    Parameters
    ----------
    data, settings, source, **changes
        As for `RDPExplorer`.
    """
    if is_live():
        display(RDPExplorer(data, settings, source, **changes))
    else:
        display(gallery(data, _opening_settings(data, settings, changes)), raw=True)


def _opening_settings(
    data: Dataset, settings: ViewSettings | None, changes: Mapping[str, object]
) -> ViewSettings:
    settings = (settings or ViewSettings()).replace(**changes)
    if not settings.classes and not settings.references:
        return settings.replace(classes=data.largest_classes())
    return settings


def _sentences(data: Dataset, view: Projection) -> list[str]:
    tests = "; ".join(
        f"{test.comparison} {test.ks:.2f} (p = {test.p_value:.2g})"
        for test in view.ks().itertuples()
    )
    caveat = "References chosen to separate make these p-values descriptive only."
    sentences = [view.headline(), f"KS: {tests}. {caveat}"]
    for name in view.references.index.intersection(data.samples.index[~data.is_training]):
        sentences.append(f"{name} is a validation sample. As a reference it counts as training.")
    return sentences


def _variable_holding(data: Dataset) -> str:
    """The notebook's name for this very study, which is given one if it has none."""
    shell = get_ipython()
    if shell is None:
        return "data"
    for name, value in shell.user_ns.items():
        if value is data and not name.startswith("_"):
            return name
    names = (f"explored_{number}" for number in count(1))
    name = next(each for each in names if each not in shell.user_ns)
    shell.push({name: data})
    return name

"""How a notebook opens its study and shows its results.

Everything travels inside the notebook's outputs, so plain papermill keeps it too.
"""

from base64 import b64encode
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from html import escape
from typing import Any

import pandas as pd
from IPython.display import display
from matplotlib.figure import Figure

from msnb import datasets
from msnb._dataset import Dataset
from msnb._errors import InputError, NotEstimableError, check_choice
from msnb._output import as_csv
from msnb._results import SIMULATED, as_html
from msnb.plots import as_png
from msnb.reports._records import RECORD

# Over its whole range, the ovarian study is too easy to learn anything from.
_HARD_RANGES = {"ovarian": (2000, None), "ovarian-simulated": (2000, None)}
_USUAL_PAIRS = {
    "iris": ("versicolor", "virginica"),
    "srbct": ("EWS", "BL"),
    "prostate-evms": ("control", "cancer"),
}
_VERDICT_COLOURS = {"supported": "#029e73", "suspect": "#d55e00", "no-evidence": "#666666"}


def open_study(
    dataset: str,
    classes: Sequence[Any] = (),
    axis_range: Sequence[float | None] = (),
    hard_range: bool = False,
    stand_in: bool = True,
    **options: Any,
) -> Dataset:
    """A study from a notebook's parameters, in which empty values mean "as usual".

    hard_range: with no range given, keep the part of a named study that is worth teaching from.
    """
    data = datasets.load(str(dataset), stand_in, **{k: v for k, v in options.items() if v})
    usual = _HARD_RANGES.get(dataset) if hard_range else None
    return data.select(_as_labels(data, classes) or None, axis_range or usual)


def two_classes(data: Dataset, classes: Sequence[Any] = ()) -> list[Any]:
    """The classes asked for; else the pair that the sources show; else the two largest."""
    usual = _USUAL_PAIRS.get(data.name, ())
    pair = _as_labels(data, classes) or (usual if set(usual) <= set(data.classes) else ())
    chosen = data.select(classes=pair or data.largest_classes(), feature_numbers=[1])
    chosen.require_two_classes("This notebook")
    return list(chosen.classes)


def preprocessing_named(name: str, data: Dataset) -> Any:
    """The pipeline that a notebook's `preprocess` parameter stands for."""
    from msnb.preprocessing import Log, wu_pipeline

    check_choice("preprocess", name, ("none", "log", "wu", "wu-points"))
    if name.startswith("wu"):
        return wu_pipeline(data.axis, peaks=name == "wu")
    return Log() if name == "log" else None


def _as_labels(data: Dataset, classes: Sequence[Any]) -> list[Any]:
    """Parameters arrive as numbers or in another case than the file's."""
    if isinstance(classes, str):
        raise InputError(f"classes is a list, not the text '{classes}'. With papermill, use -y.")
    labels = {str(label).casefold(): label for label in data.classes}
    return [labels.get(str(label).casefold(), label) for label in classes]


class Page:
    """Shows a study, and then the sentences, figures and tables about it."""

    def __init__(self, data: Dataset | None = None, show: bool = True) -> None:
        self.simulated = data is not None and data.simulated
        if data is not None and show:
            self.study(data)

    def study(self, data: Dataset) -> None:
        self._show(data._repr_html_(), repr(data), kind="data", name=data.name)

    def say(self, text: str) -> None:
        """Show a computed sentence."""
        display({"text/html": as_html(text), "text/plain": text}, raw=True)

    def finding(self, text: str) -> None:
        """Show what the notebook found. The report's index repeats it."""
        text = self._marked(text)
        self._show(f'<div style="font-weight: 600">{as_html(text)}</div>', text, kind="finding")

    def verdict(self, report: Any) -> None:
        """Show an audit's verdict, and each finding with the command that settles it."""
        title, *paragraphs = report.explanation()
        items = "".join(
            f"<li><b>{escape(f.check.replace('-', ' ').capitalize())} ({f.status}).</b> "
            + escape(f.message)
            + (f"<br><code>{escape(f.command)}</code>" if f.command else "")
            + "</li>"
            for f in report.findings.itertuples()
        )
        html = (
            f'<div class="tex2jax_ignore mathjax_ignore" style="padding: 0.2em 1.2em; '
            f'border-left: 8px solid {_VERDICT_COLOURS[report.verdict]}">'
            f'<p style="font-size: 1.4em"><b>{escape(self._marked(title))}</b></p>'
            f"{''.join(map(as_html, paragraphs))}<ul>{items}</ul></div>"
        )
        self._show(html, self._marked(report.headline()), kind="finding")

    def figure(self, figure: Figure, main: bool = False) -> None:
        """Show a figure. The report's index repeats the main one."""
        bundle = {"image/png": b64encode(as_png(figure)).decode(), "text/plain": "Figure"}
        display(bundle | {RECORD: {"kind": "figure", "main": main}}, raw=True)

    def table(self, table: pd.DataFrame, name: str, caption: str = "", rows: int = 12) -> None:
        """Show a table's first rows, or none. A report writes all of it to `<name>.csv`."""
        if 0 < rows < len(table):
            caption = f"{caption} First {rows} of {len(table):,} rows."
        shown = table.head(rows).rename(
            columns=lambda c: c.replace("_", " ") if str(c).islower() else c
        )
        html = as_html(self._marked(caption), shown, max_rows=rows) if rows else ""
        marked = table.assign(simulated=True) if self.simulated else table
        self._file(f"{name}.csv", as_csv(marked).encode("utf-8-sig"), html)

    def attach(self, name: str, content: bytes | str) -> None:
        """Have the report write a file."""
        self._file(name, content.encode() if isinstance(content, str) else content, "")

    def published(self, *rows: tuple[str, str, Any, Any, str]) -> None:
        """Show a source's figures beside those just computed, unless the data are simulated.

        Each row is (source, quantity, published, computed, why they differ).
        """
        if self.simulated:
            self.say("These data are simulated, so nothing here reproduces a published figure.")
        elif rows:
            columns = ["source", "quantity", "published", "computed", "why they differ"]
            table = pd.DataFrame([list(map(str, row)) for row in rows], columns=columns)
            html = as_html("Published beside computed.", table)
            self._show(html, table.to_string(), kind="published", rows=table.to_numpy().tolist())

    @contextmanager
    def unless_too_small(self) -> Iterator[None]:
        """Give the reason, and carry on, if the study cannot support what this block does."""
        try:
            yield
        except NotEstimableError as error:
            self.say(f"Not done. {error}")

    def _marked(self, text: str) -> str:
        return f"{SIMULATED}. {text}" if self.simulated else text

    def _file(self, name: str, content: bytes, html: str) -> None:
        self._show(html, name, kind="file", name=name, content=b64encode(content).decode())

    def _show(self, html: str, text: str, /, **record: Any) -> None:
        record["simulated"] = self.simulated
        display({"text/html": html, "text/plain": text, RECORD: record}, raw=True)

"""How the notebook of `msnb audit` or `msnb validate` shows its results to a reviewer."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from datetime import date
from html import escape
from typing import TYPE_CHECKING

import pandas as pd
from IPython import get_ipython
from IPython.display import display

from msnb._dataset import Dataset
from msnb._results import SIMULATED
from msnb.parallel import is_live
from msnb.reports import _drawing
from msnb.reports._cells import NEEDS_A_STEP
from msnb.reports._page import Page
from msnb.reports._tables import NO_FORMULAS, table_html

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_GREEN, _AMBER, _RED, _GREY = "#029e73", "#de8f05", "#d55e00", "#666666"
_COLOURS = {
    "supported": _GREEN,
    "confirmed": _GREEN,
    "partial": _AMBER,
    "inconclusive": _AMBER,
    "suspect": _RED,
    "not-confirmed": _RED,
    "no-evidence": _GREY,
}


class CommandPage(Page):
    """A `Page` that opens with a verdict, and keeps every figure for print.

    Parameters
    ----------
    data : Dataset
        The study. Nothing is shown until `verdict` is called.
    """

    def __init__(self, data: Dataset) -> None:
        super().__init__(data, show=False)
        self._study_name = data.name

    def verdict(
        self,
        verdict: str,
        explanation: Sequence[str],
        facts: Mapping[str, str],
        findings: pd.DataFrame | None = None,
    ) -> None:
        """Show the first screen. A command also prints it at once.

        Parameters
        ----------
        verdict : str
            Such as "supported" or "not-confirmed", which sets the colour.
        explanation : sequence of str
            A title, the reason, and any further paragraphs.
        facts : mapping
            What was analysed, each under a heading of a word or two. Today's date is added.
        findings : DataFrame, optional
            Each with its status, title, message, and the command that would settle it, if any.
        """
        title, *paragraphs = explanation
        rows = [] if findings is None else findings.to_dict("records")
        facts = {**facts, "Date": date.today().isoformat()}
        heading = f"{SIMULATED}. {title}" if self.simulated else title
        html = (
            f'<div class="verdict {NO_FORMULAS}" style="overflow-wrap: anywhere">'
            f'<h1 style="font-size: 1.35em; margin: 0; padding: 0.3em 0.6em; '
            f'border-left: 8px solid {_COLOURS[verdict]}; background: {_COLOURS[verdict]}18">'
            f"{escape(heading)}</h1>{_facts_html(facts)}"
            + "".join(f'<p style="margin: 0.6em 0">{escape(each)}</p>' for each in paragraphs)
            + "".join(map(_finding_html, rows))
            + "</div>"
        )
        headline = " ".join([heading, *paragraphs[:1]])
        text = "\n".join([heading, *paragraphs, *map(_finding_text, rows)])
        page_title = f"{next(iter(facts.values()))}: {verdict.replace('-', ' ')}"
        self._show(html, text, kind="verdict", title=page_title, headline=headline)
        self._show("", self._study_name, kind="data", name=self._study_name)  # for the index

    def figure(self, figure: Figure, name: str = "", caption: str = "") -> None:  # type: ignore[override]
        """Show a figure under a caption, and have it written as SVG and PDF.

        Parameters
        ----------
        figure : Figure
            Its ``repr`` is the picture's alternative text.
        name : str
            The files are ``<name>.svg`` and ``<name>.pdf``.
        caption : str
            A sentence above it.
        """
        if caption:
            display({"text/html": _caption_html(caption), "text/plain": caption}, raw=True)
        if is_live() or not name:
            super().figure(figure)
        elif getattr(get_ipython(), "draws_elsewhere", False):
            display(_drawing.to_send(figure, name), raw=True)
        else:
            display(_drawing.draw(figure, name), raw=True)

    def text(self, text: str, name: str) -> None:
        """Show a paragraph, or several lines as they are spaced, and have it written to a file.

        Parameters
        ----------
        text : str
            Nothing in it is taken for markup.
        name : str
            The file is ``<name>.txt``.
        """
        tag = "pre" if "\n" in text else "p"
        html = f'<{tag} class="{NO_FORMULAS}">{escape(text)}</{tag}>'
        self._file(f"{name}.txt", f"{text}\n".encode(), html)

    def table(
        self,
        table: pd.DataFrame,
        name: str,
        caption: str = "",
        rows: int = 50,
        shown: pd.DataFrame | None = None,
    ) -> None:
        """Show a table under a caption, and have all of it written as CSV.

        Parameters
        ----------
        table : DataFrame
            The table.
        name : str
            The file is ``<name>.csv``.
        caption : str
            A sentence above it.
        rows : int
            How many of its first rows to show; 0 shows nothing.
        shown : DataFrame, optional
            The part of it to show, if not its first rows.
        """
        if shown is not None:
            html = self._table_html(shown, caption, len(shown))
            display({"text/html": html, "text/plain": repr(shown)}, raw=True)
            rows = 0
        super().table(table, name, caption, rows)

    def _not_done(self, reason: str) -> None:
        if reason != NEEDS_A_STEP:  # the reviewer has been told why that step was not done
            super()._not_done(reason)

    def _table_html(self, table: pd.DataFrame, caption: str, rows: int) -> str:
        sentences = [f"{SIMULATED}."] if self.simulated else []
        sentences.append(caption)
        if "class" in table and len(table) > 1 and table["class"].nunique() == 1:
            label = f"'{table['class'].iloc[0]}'"
            sentences.append("" if label in caption else f"Each row is about {label}.")
            table = table.drop(columns="class")
        if rows < len(table):
            sentences.append(f"These are the first {rows} of {len(table):,} rows.")
        return _caption_html(" ".join(filter(None, sentences))) + table_html(table.head(rows))


def _caption_html(caption: str) -> str:
    return f'<p class="caption {NO_FORMULAS}">{escape(caption)}</p>' if caption else ""


def _facts_html(facts: Mapping[str, str]) -> str:
    rows = "".join(
        f'<span style="color: #555">{escape(name)}</span><span>{escape(str(value))}</span>'
        for name, value in facts.items()
    )
    return (
        '<div class="facts" style="display: grid; grid-template-columns: max-content 1fr; '
        f'gap: 0 0.8em; margin: 0.7em 0; font-size: 0.88em; line-height: 1.4">{rows}</div>'
    )


def _finding_title(finding: Mapping[str, str]) -> str:
    return f"{finding['title'].rstrip('.')} ({finding['status']})."


def _finding_html(finding: Mapping[str, str]) -> str:
    command = f"<br><code>{escape(finding['command'])}</code>" if finding.get("command") else ""
    title = escape(_finding_title(finding))
    return f'<p class="finding"><b>{title}</b> {escape(finding["message"])}{command}</p>'


def _finding_text(finding: Mapping[str, str]) -> str:
    command = f"\n    {finding['command']}" if finding.get("command") else ""
    return f"- {_finding_title(finding)} {finding['message']}{command}"

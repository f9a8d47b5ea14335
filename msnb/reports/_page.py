"""How a notebook shows its results.

Everything travels inside the notebook's outputs, so plain papermill keeps it too.
"""

from __future__ import annotations

from base64 import b64encode
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

import pandas as pd

from msnb._dataset import Dataset
from msnb._errors import NotEstimableError
from msnb._output import as_csv
from msnb._results import SIMULATED, as_html
from msnb.parallel import is_live
from msnb.reports._published import COLUMNS, Row, published_rows
from msnb.reports._records import RECORD

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_MOST_ROWS = 16


class Page:
    """Shows a study in a notebook, and marks for the report what is found about it.

    From here on, a table that a cell displays says if the study is simulated, and a report writes
    it to ``<its variable>.csv``. A cell that the study is too small for says why in place of a
    traceback, and the run goes on. In a notebook with two studies, the later Page takes over.

    Parameters
    ----------
    data : Dataset, optional
        The study that the following cells are about.
    show : bool
        Show its description and classes now.
    """

    def __init__(self, data: Dataset | None = None, show: bool = True) -> None:
        from IPython import get_ipython

        from msnb.reports._cells import UndoneCells, show_tables

        self.simulated = data is not None and data.simulated
        if shell := get_ipython():
            show_tables(shell, self._displayed_table)
            UndoneCells(shell, self._not_done)
        if data is not None and show:
            self.study(data)

    def study(self, data: Dataset) -> None:
        """Show the description and classes of `data`. The report's index names it.

        Parameters
        ----------
        data : Dataset
            The study.
        """
        self._show(data._repr_html_(), repr(data), kind="data", name=data.name)

    def say(self, text: str) -> None:
        """Show `text`, a computed sentence. Nothing in it is taken for markup.

        Parameters
        ----------
        text : str
            Plain text, which may hold the user's own names.
        """
        _display({"text/html": as_html(text), "text/plain": text})

    def finding(self, text: str) -> None:
        """Show `text` as what the notebook found. The report's index repeats it.

        Parameters
        ----------
        text : str
            Plain text. It gains a mark if the study is simulated.
        """
        text = self._marked(text)
        self._show(f'<div style="font-weight: 600">{as_html(text)}</div>', text, kind="finding")

    def figure(self, figure: Figure, main: bool = False) -> None:
        """Show a figure from the middle of a cell. At the end of one it shows itself.

        Parameters
        ----------
        figure : Figure
            Its ``repr`` is the picture's alternative text.
        main : bool
            Have the report's index repeat it, as the cell tag ``main-figure`` does.
        """
        from msnb.plots import as_png

        picture = b64encode(as_png(figure)).decode()
        record = {"kind": "figure", "main": main}
        _display({"image/png": picture, "text/plain": repr(figure), RECORD: record})

    def table(self, table: pd.DataFrame, name: str, caption: str = "", rows: int = 12) -> None:
        """Show a table under a caption, and have the report write all of it.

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
        """
        html = self._table_html(table, caption, rows) if rows else ""
        marked = table.assign(simulated=True) if self.simulated else table
        self._file(f"{name}.csv", as_csv(marked).encode("utf-8-sig"), html)

    def save(self, **tables: pd.DataFrame) -> None:
        """Have the report write each of `tables` to ``<its keyword>.csv``, and show nothing.

        Parameters
        ----------
        **tables : DataFrame
            Each under the name of its file.
        """
        for name, table in tables.items():
            self.table(table, name, rows=0)

    def attach(self, name: str, content: bytes | str) -> None:
        """Have the report write `content` to a file called `name`.

        Parameters
        ----------
        name : str
            With its suffix.
        content : bytes or str
            Text is written as UTF-8.
        """
        self._file(name, content.encode() if isinstance(content, str) else content, "")

    def published(self, *rows: Row, study: str = "", **computed: object) -> None:
        """Show a source's figures beside those just computed, unless the data are simulated.

        The report's index gathers them.

        Parameters
        ----------
        *rows : (source, quantity, published, computed, why they differ)
            Figures from a source of your own.
        study : str
            The notebook's `dataset`. Figures about another study are left out.
        **computed
            Values for the figures that msnb holds, by their keys in ``reports/published.toml``.
        """
        cells = [list(map(str, row)) for row in (*rows, *published_rows(study, computed))]
        if not cells:
            return
        if self.simulated:
            self.say("These data are simulated, so they reproduce no published figure.")
            return
        table = pd.DataFrame(cells, columns=COLUMNS)
        html = as_html("Published beside computed.", table)
        self._show(html, table.to_string(), kind="published", rows=cells)

    def require(self, condition: object, reason: str) -> None:
        """Leave the rest of this cell undone, and give the `reason`, unless `condition` holds.

        Parameters
        ----------
        condition : object
            True if the study can support the cell.
        reason : str
            A sentence for the reader.
        """
        if not condition:
            raise NotEstimableError(reason)

    @contextmanager
    def unless_too_small(self) -> Iterator[None]:
        """Give the reason, and go on with the cell, if the study cannot support this block."""
        try:
            yield
        except NotEstimableError as error:
            self._not_done(str(error))

    def _not_done(self, reason: str) -> None:
        text = f"Not done. {reason}"
        self._show(as_html(text), text, kind="undone")

    def _displayed_table(self, table: pd.DataFrame, name: str) -> None:
        # No report is made of a live notebook, where a table may be a whole study.
        if name and not is_live():
            self.table(table, name, rows=_MOST_ROWS)
        else:
            html = self._table_html(table, "", _MOST_ROWS)
            _display({"text/html": html, "text/plain": repr(table)})

    def _table_html(self, table: pd.DataFrame, caption: str, rows: int) -> str:
        if rows < len(table):
            caption = f"{caption} First {rows} of {len(table):,} rows."
        shown = table.head(rows).rename(columns=_heading)
        return as_html(self._marked(caption), shown, max_rows=rows)

    def _marked(self, text: str) -> str:
        return f"{SIMULATED}. {text}" if self.simulated else text

    def _file(self, name: str, content: bytes, html: str) -> None:
        self._show(html, name, kind="file", name=name, content=b64encode(content).decode())

    def _show(self, html: str, text: str, /, **record: object) -> None:
        record["simulated"] = self.simulated
        _display({"text/html": html, "text/plain": text, RECORD: record})


def _heading(column: object) -> object:
    return column.replace("_", " ") if isinstance(column, str) and column.islower() else column


def _display(bundle: dict[str, object]) -> None:
    from IPython.display import display

    display(bundle, raw=True)

"""How a notebook shows its results, so that a report can collect them.

Everything travels inside the notebook's outputs, under `RECORD`, so plain papermill keeps it too.
"""

from base64 import b64encode
from typing import Any

import pandas as pd
from IPython.display import display
from matplotlib.figure import Figure

from msnb._dataset import Dataset
from msnb._results import SIMULATED, as_html
from msnb.widgets._live import as_png

RECORD = "application/vnd.msnb+json"


class Page:
    """The sentences, figures and tables of one notebook about one study."""

    def __init__(self, data: Dataset | None = None) -> None:
        self.data = data
        self.simulated = data is not None and data.simulated
        if data is not None:
            record = {"kind": "data", "name": data.name}
            self._show(data._repr_html_(), repr(data), record)

    def say(self, text: str) -> None:
        """Show a computed sentence as plain text."""
        display({"text/html": as_html(text), "text/plain": text}, raw=True)

    def finding(self, text: str) -> None:
        """Show what the notebook found. The report's index repeats it."""
        text = self._marked(text)
        self._show(f"<strong>{as_html(text)}</strong>", text, {"kind": "finding", "text": text})

    def figure(self, figure: Figure, main: bool = False) -> None:
        """Show a figure. The report's index repeats the main one."""
        bundle = {"image/png": b64encode(as_png(figure)).decode(), "text/plain": "Figure"}
        record = {"kind": "figure", "main": main, "simulated": self.simulated}
        display(bundle | {RECORD: record}, raw=True)

    def table(self, table: pd.DataFrame, name: str, caption: str = "", rows: int = 20) -> None:
        """Show a table's first rows. A report writes all of it to `<name>.csv`."""
        if len(table) > rows:
            caption = f"{caption} (first {rows} of {len(table):,} rows)"
        html = as_html(self._marked(caption), table.head(rows), max_rows=rows)
        marked = table.assign(simulated=True) if self.simulated else table
        self._show(html, caption, {"kind": "table", "name": name, "csv": as_csv(marked)})

    def published(self, *rows: tuple[str, str, Any, Any, str]) -> None:
        """Show a source's figures beside those just computed, unless the data are simulated.

        Each row is (source, quantity, published, computed, why they differ).
        """
        if self.simulated:
            self.say("These data are simulated, so nothing here reproduces a published figure.")
            return
        columns = ["source", "quantity", "published", "computed", "why they differ"]
        table = pd.DataFrame(rows, columns=columns, dtype=object).astype(str)
        record = {"kind": "published", "rows": table.to_dict("records")}
        self._show(as_html("Published beside computed", table), table.to_string(), record)

    def _marked(self, text: str) -> str:
        return f"{SIMULATED}. {text}" if self.simulated else text

    def _show(self, html: str, text: str, record: dict[str, Any]) -> None:
        record = record | {"simulated": self.simulated}
        display({"text/html": html, "text/plain": text, RECORD: record}, raw=True)


def as_csv(table: pd.DataFrame) -> str:
    """CSV in which a spreadsheet takes no text for a formula."""

    def defused(value: Any) -> Any:
        risky = isinstance(value, str) and value.startswith(("=", "+", "-", "@", "\t", "\r"))
        return f"'{value}" if risky else value

    numbered = table.index.names == [None] and table.index.dtype.kind == "i"
    safe = table.map(defused).rename(index=defused, columns=defused)
    return safe.to_csv(index=not numbered, lineterminator="\n")

"""What every analysis returns."""

from dataclasses import dataclass
from html import escape

import pandas as pd

from msnb._output import has_row_names

SIMULATED = "Simulated data"


@dataclass(frozen=True, kw_only=True, repr=False, eq=False)
class Result:
    """Tidy tables, shown as one sentence and the table that matters most."""

    simulated: bool

    def headline(self) -> str:
        """The result in a sentence."""
        raise NotImplementedError

    def table(self) -> pd.DataFrame | None:
        """The table to show under the headline."""
        return None

    def _caption(self) -> str:
        return f"{SIMULATED}. {self.headline()}" if self.simulated else self.headline()

    def __repr__(self) -> str:
        table = self.table()
        return self._caption() if table is None else f"{self._caption()}\n{table!r}"

    def _repr_html_(self) -> str:
        table = self.table()
        return as_html(self._caption(), table)


def as_html(caption: str, table: pd.DataFrame | None = None, max_rows: int = 30) -> str:
    """Text and a table as HTML in which nothing is taken for markup or for a formula."""
    body = ""
    if table is not None:
        with pd.option_context("display.max_colwidth", None):
            body = table.to_html(
                index=has_row_names(table),
                max_rows=max_rows,
                max_cols=30,
                na_rep="–",
                float_format=_short_number,
                border=0,
            )
    return f'<div class="tex2jax_ignore mathjax_ignore"><p>{escape(caption)}</p>{body}</div>'


def _short_number(value: float) -> str:
    text = f"{value:.3g}" if abs(value) < 100 else f"{value:.6g}"
    return text.replace("inf", "∞")

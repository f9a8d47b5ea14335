"""Tables as a reviewer reads them: plain headings, and each interval beside its value."""

from html import escape

import numpy as np
import pandas as pd

from msnb._output import has_row_names

NO_FORMULAS = "tex2jax_ignore mathjax_ignore"  # the classes that keep Jupyter from typesetting $

_LETTERS_ON_A_PHONE = 42
_LONGEST_WORD = 14
_SENTENCE = 60  # letters
_ABBREVIATIONS = ("auc", "fdr", "qc", "rsd", "ks")
_HEADINGS = {
    "p_value": "p",
    "association_p": "Link to the class (p)",
    "n_samples": "Samples",
    "n_features": "Features",
    "title": "Check",
}


def table_html(table: pd.DataFrame) -> str:
    """A table that the report's style fits to a phone or to paper, with no column hidden."""
    columns = _columns_as_text(table.reset_index(drop=not has_row_names(table)))
    headings = [heading for heading, _ in columns]
    head = "".join(f"<th{_breaks(each)}>{escape(each)}</th>" for each in headings)
    rows = []
    for row in zip(*(texts for _, texts in columns), strict=True):
        cells = [
            f'<td data-heading="{escape(heading)}"{_breaks(text)}>{escape(text)}</td>'
            for heading, text in zip(headings, row, strict=True)
        ]
        rows.append(f"<tr>{''.join(cells)}</tr>")
    letters = sum(_least_letters([heading, *texts]) for heading, texts in columns)
    width = "wide" if letters > _LETTERS_ON_A_PHONE else ""
    return (
        f'<table class="results {width} {NO_FORMULAS}">'
        f"<thead><tr>{head}</tr></thead><tbody>{''.join(rows)}</tbody></table>"
    )


def _columns_as_text(table: pd.DataFrame) -> list[tuple[str, list[str]]]:
    """Each heading and its cells. Columns `low` and `high` join the one before; empty ones go."""
    names = list(map(str, table.columns))
    columns = []
    place = 0
    while place < len(names):
        heading = _heading(names[place])
        if [name.rpartition("_")[2] for name in names[place + 1 : place + 3]] == ["low", "high"]:
            estimates = table.iloc[:, place : place + 3].to_numpy(dtype=float)
            columns.append((f"{heading} (95% interval)", [_estimate(*each) for each in estimates]))
            place += 3
        else:
            columns.append((heading, [_cell(value) for value in table.iloc[:, place]]))
            place += 1
    return [(heading, texts) for heading, texts in columns if any(texts)]


def _heading(name: str) -> str:
    if name in _HEADINGS:
        return _HEADINGS[name]
    if not (name.islower() and name.isidentifier()):
        return name  # the user's own
    heading = " ".join(word.upper() if word in _ABBREVIATIONS else word for word in name.split("_"))
    return heading[0].upper() + heading[1:]


def _estimate(value: float, low: float, high: float) -> str:
    if np.isnan(value):
        return ""
    # A predictive value of 0.998 must not read as certain.
    form = "z.3f" if high - low < 0.05 else "z.2f"
    if np.isnan(low + high):
        return f"{value:{form}}"
    return f"{value:{form}} ({low:{form}} to {high:{form}})"


def _cell(value: object) -> str:
    if isinstance(value, bool | np.bool_):
        return "yes" if value else "no"
    if pd.isna(value):
        return ""
    if not isinstance(value, float | np.floating):
        return str(value)
    return f"{value:.3g}" if abs(float(value)) < 100 else f"{value:.6g}"


def _least_letters(texts: list[str]) -> int:
    """About how wide a column must be to be read with ease, with its margins."""
    if any(len(text) > _SENTENCE for text in texts):
        return _SENTENCE // 2
    longest_word = max(len(word) for text in texts for word in ["", *text.split()])
    return min(longest_word, _LONGEST_WORD) + 2


def _breaks(text: str) -> str:
    """Only a long word may be broken across lines: a number must stay whole."""
    if len(text) > _SENTENCE and " " in text:
        return ' class="text prose"'
    is_long = any(len(word) > _LONGEST_WORD for word in text.split())
    return ' class="text"' if is_long else ""

"""An audit's verdict as HTML."""

from __future__ import annotations

from html import escape
from typing import TYPE_CHECKING

from msnb._results import as_html

if TYPE_CHECKING:
    from msnb.audit import Audit

_COLOURS = {
    "supported": "#029e73",
    "partial": "#de8f05",
    "suspect": "#d55e00",
    "no-evidence": "#666666",
}


def verdict_html(report: Audit, prefix: str = "") -> str:
    """The verdict after `prefix`, and each finding with the command that settles it."""
    title, *paragraphs = report.explanation()
    items = "".join(
        f"<li><b>{escape(f.check.replace('-', ' ').capitalize())} ({f.status}).</b> "
        + escape(f.message)
        + (f"<br><code>{escape(f.command)}</code>" if f.command else "")
        + "</li>"
        for f in report.findings.itertuples()
    )
    return (
        f'<div class="tex2jax_ignore mathjax_ignore" style="padding: 0.2em 1.2em; '
        f'border-left: 8px solid {_COLOURS[report.verdict]}">'
        f'<p style="font-size: 1.4em"><b>{escape(prefix + title)}</b></p>'
        f"{''.join(map(as_html, paragraphs))}<ul>{items}</ul></div>"
    )

"""Pages that need no network and no script."""

import re
from collections.abc import Collection
from pathlib import Path
from typing import Any

import jinja2
from latex2mathml.converter import convert
from nbconvert import HTMLExporter
from nbconvert.filters.markdown_mistune import IPythonRenderer, MarkdownWithMath
from pygments.formatters import HtmlFormatter
from traitlets.config import Config

from msnb.reports._records import records

_TEMPLATES = Path(__file__).parent / "templates"
_STATIC = [
    "text/html", "text/markdown", "image/svg+xml", "text/latex", "image/png", "image/jpeg",
    "text/plain",
]  # fmt: skip


class _Prose(IPythonRenderer):
    """Formulas become MathML, and a link to a notebook leads to its page if there is one."""

    pages: Collection[str] = ()

    def inline_math(self, body: str) -> str:
        return convert(body)

    def block_math(self, body: str) -> str:
        return convert(body, display="block")

    def link(self, text: str, url: str, title: str | None = None) -> str:
        if not re.fullmatch(r"[\w.-]+\.ipynb", url):
            return super().link(text, url, title)
        name = url.removesuffix(".ipynb")
        return super().link(text, f"{name}.html", title) if name in self.pages else text


def title_of(notebook: Any) -> str:
    prose = "\n".join(cell.source for cell in notebook.cells if cell.cell_type == "markdown")
    return heading[1] if (heading := re.search(r"^# (.+)", prose, re.MULTILINE)) else "Notebook"


def page(notebook: Any, files: list[tuple[str, str]], pages: Collection[str] = ()) -> str:
    """`pages` are the other notebooks in the report, which has an index if there are any."""
    renderer = _Prose(escape=False)
    renderer.pages = pages
    exporter = HTMLExporter(
        template_name="base",
        raw_template=(_TEMPLATES / "page.html.j2").read_text("utf-8"),
        filters={"prose": MarkdownWithMath(renderer=renderer).render},
        config=Config({"NbConvertBase": {"display_data_priority": _STATIC}}),
        default_preprocessors=[],
    )
    resources = {
        "title": title_of(notebook),
        "style": _style() + HtmlFormatter().get_style_defs(".highlight"),
        "simulated": any(record["simulated"] for record in records(notebook, "data")),
        "files": files,
        "has_index": bool(pages),
    }
    return exporter.from_notebook_node(notebook, resources)[0]


def index(entries: list[dict[str, Any]]) -> str:
    template = jinja2.Template((_TEMPLATES / "index.html.j2").read_text("utf-8"), autoescape=True)
    published = [(entry["name"], row) for entry in entries for row in entry.get("published", [])]
    return template.render(entries=entries, published=published, style=_style())


def _style() -> str:
    return (_TEMPLATES / "style.css").read_text("utf-8")

"""Markdown and code as HTML that needs no script."""

import re
from collections.abc import Collection

import mistune
from latex2mathml.converter import convert
from mistune.core import InlineState

_FORMULA = r"\$\$(?P<displayed>[\s\S]+?)\$\$|\$(?P<in_line>[^$\s](?:[^$]*[^$\s\\])?)\$"


class _Renderer(mistune.HTMLRenderer):
    """Formulas become MathML, and a link to a notebook leads to its page if there is one."""

    def __init__(self, pages: Collection[str]) -> None:
        super().__init__(escape=False)
        self.pages = pages

    def formula(self, text: str, display: str) -> str:
        return convert(text, display=display)

    def link(self, text: str, url: str, title: str | None = None) -> str:
        if not re.fullmatch(r"[\w.-]+\.ipynb", url):
            return super().link(text, url, title)
        name = url.removesuffix(".ipynb")
        return super().link(text, f"{name}.html", title) if name in self.pages else text

    def heading(self, text: str, level: int, **attrs: object) -> str:
        anchor = re.sub(r"<[^>]*>|[\"&]", "", text).replace(" ", "-")  # as Jupyter names it
        return super().heading(text, level, id=anchor)


def prose_renderer(pages: Collection[str] = ()) -> mistune.Markdown:
    """A function from Markdown to HTML. `pages` are the notebooks that links may lead to."""
    markdown = mistune.create_markdown(
        renderer=_Renderer(pages), plugins=["table", "strikethrough"]
    )
    markdown.inline.register("formula", _FORMULA, _parse_formula, before="link")
    return markdown


def highlighted(source: str) -> str:
    from pygments import highlight
    from pygments.formatters import HtmlFormatter
    from pygments.lexers import PythonLexer

    return highlight(source, PythonLexer(), HtmlFormatter())


def code_style() -> str:
    from pygments.formatters import HtmlFormatter

    return HtmlFormatter().get_style_defs(".highlight")


def _parse_formula(_: mistune.InlineParser, match: re.Match[str], state: InlineState) -> int:
    display = "block" if match["displayed"] else "inline"
    text = match["displayed"] or match["in_line"]
    state.append_token({"type": "formula", "raw": text, "attrs": {"display": display}})
    return match.end()

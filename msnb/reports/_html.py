"""Pages that need no network."""

import re
from base64 import b64encode
from collections.abc import Callable, Collection, Mapping
from html import escape
from pathlib import Path

import jinja2

from msnb.reports._notebooks import parameter_defaults
from msnb.reports._prose import code_style, highlighted, prose_renderer
from msnb.reports._records import SVG, Json, attached_files, failure, records, tags

_TEMPLATES = jinja2.Environment(
    loader=jinja2.FileSystemLoader(Path(__file__).parent / "templates"), autoescape=True
)
_PICTURES = (SVG, "image/png", "image/jpeg")
_COLOUR_CODES = re.compile(r"\x1b\[[\d;]*[A-Za-z]")

Prose = Callable[[str], object]


def notebook_page(notebook: Json, name: str, pages: Collection[str]) -> str:
    """A whole notebook, with its code folded. `pages` are the notebooks in its report."""
    prose, parts = prose_renderer(pages), []
    for cell in notebook["cells"]:
        if cell["cell_type"] == "markdown":
            parts.append(prose(cell["source"]))
        elif cell["cell_type"] == "code":
            parts.append(_code(cell))
            parts += [_output(output, prose) for output in cell["outputs"]]
    return _TEMPLATES.get_template("page.html.j2").render(
        title=_title(notebook),
        parts=parts,
        code_style=code_style(),
        simulated=any(record["simulated"] for record in records(notebook, "data")),
        files=_links(notebook, f"{name}/"),
        has_index=True,
    )


def command_page(notebook: Json) -> str:
    """A notebook's prose and results alone: no code, and nothing that was merely printed."""
    prose, parts = prose_renderer(), []
    for cell in notebook["cells"]:
        if cell["cell_type"] == "markdown":
            parts.append(prose(cell["source"]))
        parts += [_output(each, prose) for each in cell.get("outputs", []) if "data" in each]
    verdicts = records(notebook, "verdict")
    title = verdicts[0]["title"] if verdicts else _title(notebook)
    page = _TEMPLATES.get_template("page.html.j2")
    return page.render(title=title, parts=parts, files=_links(notebook, ""))


def index(notebooks: Mapping[str, Json]) -> str:
    """The page that leads to each of these executed notebooks."""
    differing = _differing_parameters(notebooks)
    entries = [
        _entry(name, each) | {"parameters": differing[name]} for name, each in notebooks.items()
    ]
    published = [(entry["name"], row) for entry in entries for row in entry.get("published", [])]
    page = _TEMPLATES.get_template("index.html.j2")
    return page.render(title="msnb report", entries=entries, published=published)


def _entry(name: str, notebook: Json) -> Json:
    if stop := failure(notebook):
        return {"name": name, "failure": stop}
    figures = sorted(records(notebook, "figure"), key=lambda record: not record["main"])
    findings = [record["headline"] for record in records(notebook, "verdict")]
    findings += [record["output"]["text/plain"] for record in records(notebook, "finding")]
    return {
        "name": name,
        "title": _title(notebook),
        "files": _links(notebook, f"{name}/"),
        "studies": records(notebook, "data"),
        "findings": findings,
        "figure": _picture(figures[0]["output"]) if figures else "",
        "published": [row for record in records(notebook, "published") for row in record["rows"]],
    }


def _differing_parameters(notebooks: Mapping[str, Json]) -> dict[str, Json]:
    """For each run, its values of the parameters that differ among the runs of its notebook."""
    values = {}
    for name, notebook in notebooks.items():
        given = notebook["metadata"]["papermill"].get("parameters", {})
        try:
            values[name] = parameter_defaults(notebook) | given
        except SyntaxError:  # IPython's own syntax
            values[name] = given
    differing = {}
    for name, own in values.items():
        runs = [
            values[other] for other in values if _title(notebooks[other]) == _title(notebooks[name])
        ]
        differing[name] = {
            key: own[key] for key in own if any(run.get(key) != own[key] for run in runs)
        }
    return differing


def _title(notebook: Json) -> str:
    prose = "\n".join(
        cell["source"] for cell in notebook["cells"] if cell["cell_type"] == "markdown"
    )
    heading = re.search(r"^# (.+)", prose, re.MULTILINE)
    return heading[1] if heading else "Notebook"


def _links(notebook: Json, folder: str) -> list[tuple[str, str]]:
    return [(name, folder + name) for name in attached_files(notebook)]


def _code(cell: Json) -> str:
    """Code is folded, unless it is the lesson. Bookkeeping is left out."""
    if "bookkeeping" in tags(cell):
        return ""
    state = " open" if "by-hand" in tags(cell) else ""
    code = highlighted(cell["source"])
    return f'<details class="code"{state}><summary>Code</summary>{code}</details>'


def _output(output: Json, prose: Prose) -> str:
    bundle = output.get("data", {})
    if "text/html" in bundle:
        html = bundle["text/html"]
    elif any(kind in bundle for kind in _PICTURES):
        html = _picture(bundle)
    elif text := bundle.get("text/markdown") or bundle.get("text/latex"):
        html = prose(text)
    else:
        text = bundle.get("text/plain") or output.get("text") or output.get("evalue", "")
        html = f"<pre>{escape(_COLOUR_CODES.sub('', text), quote=False)}</pre>"
    return f'<div class="output">{html}</div>' if html else ""


def _picture(bundle: Json) -> str:
    kind = next(kind for kind in _PICTURES if kind in bundle)
    content = b64encode(bundle[SVG].encode()).decode() if kind == SVG else bundle[kind].strip()
    description = bundle.get("text/plain", "")
    if re.fullmatch(r"(<.*>)?", description):  # Python's name for it, such as <Figure size ...>
        description = "A figure from the code above"
    return f'<img alt="{escape(description)}" src="data:{kind};base64,{escape(content)}">'
